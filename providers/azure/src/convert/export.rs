//! Trimming an exported cluster to what somebody chose.

use anykube_core::ClusterSpec;
use anykube_core::provider::json::is_subset;
use serde_json::{Value, json};

use super::cluster::typed;
use crate::names::{usual_dns_prefix, usual_node_group};
use crate::options::fields::{at, remove};

/// Leaves out what a new cluster would get anyway, and what AKS generated.
pub(crate) fn refine(spec: &mut ClusterSpec) {
    let mut options = json!(spec.options.values());
    let text = |path| {
        at(&options, path)
            .as_str()
            .unwrap_or_default()
            .to_lowercase()
    };
    let node_group = text("nodeResourceGroup");
    let usual_group = usual_node_group(&text("resourceGroup"), &spec.name, &spec.location);
    let is_generated = text("kubeletIdentity.resourceId").contains(&format!("/{node_group}/"));

    if is_generated {
        remove(&mut options, "kubeletIdentity");
    }
    if node_group == usual_group.to_lowercase() {
        remove(&mut options, "nodeResourceGroup");
    }
    // It is of use only at creation, and then only with its password, which AKS never shows.
    remove(&mut options, "windows");
    let mut usual = usual(&spec.name);
    // These belong together, so a network that is unusual in any of them keeps them all.
    if !is_subset(&usual["network"], &options["network"]) {
        for key in ["plugin", "pluginMode", "serviceCidr", "dnsServiceIp"] {
            remove(&mut usual["network"], key);
        }
    }
    leave_out(&mut options, &usual);
    spec.options = typed(options);
}

/// Takes from `found` each value that is the `usual` one, and then each object that is empty.
fn leave_out(found: &mut Value, usual: &Value) {
    let Some(fields) = found.as_object_mut() else {
        return;
    };
    fields.retain(|key, value| {
        leave_out(value, &usual[key]);
        *value != usual[key] && *value != json!({}) && *value != json!([])
    });
}

/// The settings of a new cluster that states none.
fn usual(name: &str) -> Value {
    json!({
        "tier": "Free",
        "supportPlan": "KubernetesOfficial",
        "dnsPrefix": usual_dns_prefix(name),
        "identity": "SystemAssigned",
        "network": {
            "plugin": "azure",
            "pluginMode": "overlay",
            "policy": "none",
            "dataplane": "azure",
            "podCidr": "10.244.0.0/16",
            "serviceCidr": "10.0.0.0/16",
            "dnsServiceIp": "10.0.0.10",
            "outboundType": "loadBalancer",
            "loadBalancer": {"managedOutboundIps": 1},
        },
        "apiServer": {"private": false, "privateDnsZone": "system"},
        "entra": {"azureRbac": false},
        "rbac": true,
        "disableLocalAccounts": false,
        "oidcIssuer": false,
        "upgradeChannel": "none",
        "nodeOsUpgradeChannel": "NodeImage",
    })
}
