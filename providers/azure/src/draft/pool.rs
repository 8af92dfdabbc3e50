//! Pools as request bodies. Each function gives what goes under a pool's `properties`.

#[cfg(test)]
mod tests;

use anykube_core::provider::json::merge;
use anykube_core::provider::marks;
use anykube_core::{
    CreateCluster, CreateNodePool, Error, NodePoolUpdate, Result, Scaling, Tags, Taint, Version,
};
use serde_json::{Value, json};

use crate::convert::pool::{SPOT_LABEL, SPOT_TAINT, is_azures_label, options, visible_taint};
use crate::options::pool::PoolOptions;
use crate::rules::pool::{conflicts, creation_faults, first_call, with_other_at_zero};
use crate::wire::pool::Pool;

/// What AKS reports and no write sets. A `nodeImageVersion` would ask for a rollback.
const REPORTED: [&str; 6] = [
    "eTag",
    "provisioningState",
    "status",
    "currentOrchestratorVersion",
    "nodeImageVersion",
    "virtualMachineNodesStatus",
];

/// What a successor takes from its request alone, or starts without.
const NOT_INHERITED: [&str; 11] = [
    "orchestratorVersion",
    "enableAutoScaling",
    "minCount",
    "maxCount",
    "powerState",
    "tags",
    "nodeLabels",
    "nodeTaints",
    "scaleSetEvictionPolicy",
    "spotMaxPrice",
    // A snapshot holds a node image of an older version.
    "creationData",
];

/// The `agentPoolProfiles` of a new cluster.
pub(crate) fn profiles(request: &CreateCluster, version: &Version) -> Result<Value> {
    Error::check(creation_faults(&request.spec))?;
    let first = first_call(&request.spec);
    if first.len() < request.spec.node_pools.len() {
        let error = Error::invalid("AKS takes no spot or Windows pool in a cluster's create call");
        return Err(error.with_hint("add those afterwards, as an apply does"));
    }
    let mut profiles = Vec::new();
    for spec in first {
        let request = CreateNodePool::new(spec, &request.owner);
        let mut profile = created(&request, version.as_str(), None)?;
        profile["name"] = request.spec.name.into();
        profiles.push(profile);
    }
    Ok(profiles.into())
}

/// A new pool at `version`. A successor also gets those fields of the `old` pool that no option
/// stands for, and its System role unless the request states a mode.
pub(crate) fn created(
    request: &CreateNodePool,
    version: &str,
    old: Option<&Pool>,
) -> Result<Value> {
    let spec = &request.spec;
    Error::check(conflicts("pool", spec))?;
    let (Some(machine_type), Some(scaling)) = (spec.machine_types.first(), spec.scaling) else {
        return Err(Error::invalid("a new pool needs a machine type and a size"));
    };
    let mut body = json!({"type": "VirtualMachineScaleSets", "mode": "User", "osType": "Linux"});
    if let Some(old) = old {
        merge(&mut body, &inherited(old));
        if old.is_system() {
            body["mode"] = "System".into();
        }
    }
    let stated = with_other_at_zero(spec.options.get()?);
    merge(&mut body, &options::fields(&stated));
    if body["osType"] != "Windows" {
        remove(&mut body, &["windowsProfile"]);
    }
    if body["mode"] != "Gateway" {
        remove(&mut body, &["gatewayProfile"]);
    }
    if body["enableNodePublicIP"] != true {
        remove(&mut body, &["nodePublicIPPrefixID"]);
    }
    body["vmSize"] = machine_type.as_str().into();
    if !version.is_empty() {
        body["orchestratorVersion"] = version.into();
    }
    set_scaling(&mut body, scaling);
    body["count"] = scaling.clamp(request.count.unwrap_or(0)).into();

    // AKS gives a new pool its own labels, and refuses them in a request.
    body["nodeLabels"] = json!(spec.labels.clone().unwrap_or_default());
    let mut taints = old.map(hidden_taints).unwrap_or_default();
    taints.retain(|taint| taint != SPOT_TAINT);
    add_taints(&mut taints, spec.taints.as_deref().unwrap_or_default());
    body["nodeTaints"] = taints.into();
    let mut tags = spec.tags.clone().unwrap_or_default();
    tags.extend(marks::of_pool(&request.marks));
    body["tags"] = json!(tags);
    suit_spot(&mut body);
    Ok(body)
}

fn inherited(old: &Pool) -> Value {
    let mut fields = options::other_fields(old);
    remove(&mut fields, &REPORTED);
    remove(&mut fields, &NOT_INHERITED);
    fields
}

/// The pool as it was read, with its count and the version that was last asked for.
pub(crate) fn unchanged(found: &Pool) -> Value {
    let mut body = found.fields.clone();
    remove(&mut body, &REPORTED);
    // Without a version, AKS might choose the control plane's.
    let running = found.text("/currentOrchestratorVersion");
    if found.text("/orchestratorVersion").is_empty() && !running.is_empty() {
        body["orchestratorVersion"] = running.into();
    }
    suit_spot(&mut body);
    body
}

/// The pool as it was read, with `update` laid over it. Only a fixed size changes its count.
pub(crate) fn updated(found: &Pool, update: &NodePoolUpdate) -> Result<Value> {
    let mut body = unchanged(found);
    merge(&mut body, &options::fields(&changeable(update)?));
    if let Some(scaling) = update.scaling {
        set_scaling(&mut body, scaling);
    }
    if let Some(stated) = &update.labels {
        let mut labels = azures_labels(found);
        labels.extend(stated.clone());
        body["nodeLabels"] = json!(labels);
    }
    if let Some(stated) = &update.taints {
        let mut taints = hidden_taints(found);
        add_taints(&mut taints, stated);
        body["nodeTaints"] = taints.into();
    }
    if update.tags.is_some() || update.marks.is_some() {
        body["tags"] = json!(tags_after(found.pairs("tags"), update));
    }
    suit_spot(&mut body);
    Ok(body)
}

/// An update's other options mean what the pool has, and AKS may refuse another spelling.
fn changeable(update: &NodePoolUpdate) -> Result<PoolOptions> {
    let stated = with_other_at_zero(update.options.get()?);
    Ok(PoolOptions {
        mode: stated.mode,
        upgrade_settings: stated.upgrade_settings,
        scale_down_mode: stated.scale_down_mode,
        os_sku: stated.os_sku,
        fips: stated.fips,
        ..PoolOptions::default()
    })
}

fn set_scaling(body: &mut Value, scaling: Scaling) {
    match scaling {
        Scaling::Fixed(count) => {
            body["enableAutoScaling"] = false.into();
            body["count"] = count.into();
            remove(body, &["minCount", "maxCount"]);
        }
        Scaling::Auto { min, max } => {
            body["enableAutoScaling"] = true.into();
            body["minCount"] = min.into();
            body["maxCount"] = max.into();
        }
    }
}

fn azures_labels(found: &Pool) -> Tags {
    let mut labels = found.pairs("nodeLabels");
    labels.retain(|key, _| is_azures_label(key));
    labels
}

fn hidden_taints(found: &Pool) -> Vec<String> {
    let hidden = found.taints().filter(|text| visible_taint(text).is_none());
    hidden.map(Into::into).collect()
}

fn add_taints(taints: &mut Vec<String>, stated: &[Taint]) {
    let stated = stated.iter().map(Taint::to_string);
    taints.extend(stated.filter(|taint| taint != SPOT_TAINT));
}

fn tags_after(mut tags: Tags, update: &NodePoolUpdate) -> Tags {
    if let Some(stated) = &update.tags {
        tags.retain(|key, _| marks::is_mark(key));
        tags.extend(stated.clone());
    }
    if let Some(stated) = &update.marks {
        let replaced = [marks::OWNER, marks::POOL, marks::REPLACES];
        tags.retain(|key, _| !replaced.iter().any(|mark| mark.eq_ignore_ascii_case(key)));
        tags.extend(marks::of_pool(stated));
    }
    tags
}

/// A write that lacks a spot pool's own label or taint removes it, and one with a surge is refused.
fn suit_spot(body: &mut Value) {
    let priority = body.get("scaleSetPriority").and_then(Value::as_str);
    if !priority.is_some_and(|priority| priority.eq_ignore_ascii_case("Spot")) {
        return;
    }
    let (key, value) = SPOT_LABEL;
    merge(body, &json!({"nodeLabels": {key: value}}));
    let mut taints = body["nodeTaints"].as_array().cloned().unwrap_or_default();
    if taints.iter().all(|taint| *taint != SPOT_TAINT) {
        taints.push(SPOT_TAINT.into());
    }
    body["nodeTaints"] = taints.into();
    if let Some(settings) = body.get_mut("upgradeSettings") {
        remove(settings, &["maxSurge", "maxUnavailable"]);
    }
}

fn remove(object: &mut Value, keys: &[&str]) {
    if let Value::Object(fields) = object {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
}
