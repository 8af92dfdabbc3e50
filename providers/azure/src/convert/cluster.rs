//! A cluster's reply as a model.

use anykube_core::provider::marks;
use anykube_core::provider::reply::{details, unless_default};
use anykube_core::{Cluster, ClusterRef, Error, ErrorKind, Options, Phase, Result, State};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::names::{Located, parse};
use crate::options::fields;
use crate::{ClusterOptions, wire};

/// The detail that says where nodes get their images, unless that is Microsoft's own registry.
pub(crate) const ARTIFACT_SOURCE: &str = "artifactSource";

/// The subscription and place of a cluster, spelt as Azure has them.
pub(crate) fn place(found: &wire::Cluster) -> Result<(&str, Located<'_>)> {
    let Some((subscription, located)) = parse(&found.id) else {
        let message = format!("the reply has `{}` as a cluster's id", found.id);
        return Err(Error::new(ErrorKind::Transport, message));
    };
    let name = found.name.as_str();
    Ok((subscription, Located { name, ..located }))
}

pub(crate) fn reference(found: &wire::Cluster) -> Result<ClusterRef> {
    let (subscription, located) = place(found)?;
    Ok(located.reference(subscription, &found.region()))
}

/// The cluster with its pools and add-ons, but without its maintenance windows.
pub(crate) fn cluster(found: &wire::Cluster) -> Result<Cluster> {
    let properties = &found.properties;
    let reference = reference(found)?;
    let marked = marks::read(found.tags());

    let mut cluster = Cluster::new(reference.id, &found.name, found.region(), state(found));
    cluster.scope = reference.scope;
    cluster.failed_and_stopped = is_failed_and_stopped(found);
    let current = properties.current_kubernetes_version.parse().ok();
    cluster.version = current.or_else(|| properties.kubernetes_version.parse().ok());
    let public = unless_default(properties.fqdn.as_str());
    let private = unless_default(properties.private_fqdn.as_str());
    cluster.endpoint = public.or(private).map(|host| format!("https://{host}:443"));
    cluster.created = found.system_data.created_at.parse().ok();
    cluster.uid = unless_default(properties.resource_uid.clone());
    cluster.owner = marked.marks.owner;
    cluster.protected = marked.protected;
    cluster.tags = marked.rest;
    cluster.options = options(found, place(found)?.1.group);
    let source = properties.bootstrap_profile["artifactSource"].as_str();
    cluster.details = details([
        ("privateFqdn", private),
        (
            "oidcIssuerUrl",
            properties.oidc_issuer_profile["issuerURL"].as_str(),
        ),
        ("principalId", found.identity["principalId"].as_str()),
        ("sku", found.sku["name"].as_str()),
        (
            ARTIFACT_SOURCE,
            source.filter(|it| !it.eq_ignore_ascii_case("Direct")),
        ),
    ]);

    // The pools of a cluster that is being started have no nodes yet either.
    let is_starting = properties
        .provisioning_state
        .eq_ignore_ascii_case("Starting");
    let mut pools = Vec::new();
    for pool in &properties.agent_pool_profiles {
        pools.push(super::pool::pool(pool, found.is_stopped() || is_starting));
    }
    cluster.node_pools = Some(pools);
    cluster.addons = Some(super::addon::addons(found));
    Ok(cluster)
}

pub(crate) fn state(found: &wire::Cluster) -> State {
    let it = &found.properties;
    super::state(
        &it.provisioning_state,
        &it.power_state.code,
        &it.status.provisioning_error,
    )
}

/// As after a failed stop or start. It takes no update, so it cannot be written back.
pub(crate) fn is_failed_and_stopped(found: &wire::Cluster) -> bool {
    found.is_stopped() && state(found).phase == Phase::Failed
}

fn options(found: &wire::Cluster, group: &str) -> Options {
    let mut values = fields::read(&found.settings());
    values["resourceGroup"] = group.into();
    values["identity"] = identity(&found.identity).into();
    typed(values)
}

/// `None` for a cluster with a service principal.
fn identity(identity: &Value) -> Option<&str> {
    if identity["type"]
        .as_str()?
        .eq_ignore_ascii_case("SystemAssigned")
    {
        return Some("SystemAssigned");
    }
    let assigned = identity["userAssignedIdentities"].as_object()?;
    assigned.keys().next().map(String::as_str)
}

/// These values as options. One that is not of its type costs only its own option.
pub(crate) fn typed(mut values: Value) -> Options {
    if let Ok(options) = ClusterOptions::deserialize(&values) {
        return options.into();
    }
    if let Some(all) = values.as_object_mut() {
        all.retain(|key, value| ClusterOptions::deserialize(&json!({key: value})).is_ok());
    }
    ClusterOptions::deserialize(&values)
        .unwrap_or_default()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(mut fields: Value) -> Cluster {
        let group = "/subscriptions/s/resourcegroups/Shop";
        let id = format!("{group}/providers/Microsoft.ContainerService/managedClusters/prod");
        fields["id"] = id.into();
        fields["name"] = "prod".into();
        fields["location"] = "East US".into();
        cluster(&serde_json::from_value(fields).unwrap()).unwrap()
    }

    #[test]
    fn words_read_in_any_case_and_a_new_one_costs_only_itself() {
        let seen = read(json!({"sku": {"tier": "standard"}, "properties": {
            "provisioningState": "Hibernating",
            "networkProfile": {"networkPlugin": "Azure", "networkPolicy": "new"},
            "autoScalerProfile": {"max-empty-bulk-delete": "many", "scan-interval": 10},
        }}));
        assert_eq!(seen.state.phase, Phase::Unknown);
        assert_eq!(seen.location, "eastus");
        let expected = json!({
            "resourceGroup": "Shop",
            "tier": "Standard",
            "network": {"plugin": "azure"},
            "disableLocalAccounts": false,
        });
        assert_eq!(json!(seen.options.values()), expected);
    }

    #[test]
    fn any_field_may_be_null() {
        let seen = read(
            json!({"tags": {"bare": null}, "identity": null, "properties": {
                "provisioningState": "Succeeded",
                "powerState": null,
                "agentPoolProfiles": null,
                "addonProfiles": null,
                "networkProfile": null,
                "status": {"provisioningError": null},
            }}),
        );
        assert!(seen.state.is_ready());
        assert_eq!(seen.tags["bare"], "");
        assert_eq!(seen.version, None);
    }
}
