//! Add-ons in a cluster's request body.

use anykube_core::provider::json::merge;
use anykube_core::{AddonSpec, ClusterSpec, Error, Result};
use serde_json::{Value, json};

use crate::convert::addon::plain_text;
use crate::rules::addon::{config_faults, kind_of};
use crate::wire::addon::{Kind, MONITORING, spelling};

/// Switches the spec's add-ons on or off in the whole `body` of a new cluster.
pub(crate) fn add_to_creation(spec: &ClusterSpec, body: &mut Value) -> Result<()> {
    for addon in &spec.addons {
        let kind = kind_of(addon)?;
        if addon.enabled {
            switch_on(kind, &wanted_values(kind, addon)?, body);
        } else if kind.is_on(&Value::Null) {
            switch_off(kind, body);
        }
    }
    Ok(())
}

/// The spec's values, with those of its file. They are checked here, as no plan sees into the file.
pub(crate) fn wanted_values(kind: &Kind, spec: &AddonSpec) -> Result<Value> {
    let config = spec.wanted_config()?;
    let values = config.map_or_else(|| json!({}), |config| config.expose().clone());
    Error::check(config_faults("config", kind, &values))?;
    Ok(values)
}

/// Turns an add-on on in a cluster's `body`. Its other values stay, those that AKS added too.
pub(crate) fn switch_on(kind: &Kind, values: &Value, body: &mut Value) {
    let entry = entry(kind, body);
    if kind.is_mesh() {
        entry["mode"] = "Istio".into();
    } else {
        entry["enabled"] = true.into();
    }
    if !kind.is_profile() {
        merge(entry, values);
        return;
    }
    for (key, value) in values.as_object().into_iter().flatten() {
        if !value.is_null() {
            let config = object(&mut entry["config"]);
            let key = spelling(config, key).to_owned();
            config[key] = plain_text(value).into();
        }
    }
    match_container_insights(kind, body);
}

pub(crate) fn switch_off(kind: &Kind, body: &mut Value) {
    let entry = entry(kind, body);
    if kind.is_mesh() {
        entry["mode"] = "Disabled".into();
    } else if kind.is_profile() {
        *entry = json!({"enabled": false});
    } else {
        entry["enabled"] = false.into();
    }
    match_container_insights(kind, body);
}

/// Keeps AKS's second view of the monitoring add-on, if the cluster has it, from contradicting the
/// first.
fn match_container_insights(kind: &Kind, body: &mut Value) {
    if kind.name != MONITORING {
        return;
    }
    let profile = entry(kind, body).clone();
    let path = "/properties/azureMonitorProfile/containerInsights";
    let Some(insights) = body.pointer_mut(path).filter(|it| it.is_object()) else {
        return;
    };
    insights["enabled"] = profile["enabled"].clone();
    let config = &profile["config"];
    let workspace = config[spelling(config, "logAnalyticsWorkspaceResourceID")].as_str();
    // After a blank id, Resource Manager refuses every write of the cluster.
    if let Some(id) = workspace.filter(|id| !id.is_empty()) {
        insights["logAnalyticsWorkspaceResourceId"] = id.into();
    }
}

/// The add-on's entry, under the spelling that the cluster has for it.
fn entry<'a>(kind: &Kind, body: &'a mut Value) -> &'a mut Value {
    let properties = object(&mut object(body)["properties"]);
    let member = object(&mut properties[kind.member]);
    if kind.is_mesh() {
        return member;
    }
    let key = spelling(member, kind.name).to_owned();
    object(&mut member[key])
}

fn object(value: &mut Value) -> &mut Value {
    if !value.is_object() {
        *value = json!({});
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_keeps_its_spellings_and_other_values_and_gets_texts() {
        let config = json!({"useaadauth": "false", "added": "by AKS"});
        let profiles = json!({"OmsAgent": {"enabled": false, "config": config}});
        let mut body = json!({"properties": {"addonProfiles": profiles}});

        let kind = Kind::named("omsagent").unwrap();
        switch_on(kind, &json!({"useAADAuth": true}), &mut body);

        let config = json!({"useaadauth": "true", "added": "by AKS"});
        let expected = json!({"OmsAgent": {"enabled": true, "config": config}});
        assert_eq!(body["properties"]["addonProfiles"], expected);
    }
}
