//! The body of a cluster's PUT.

use anykube_core::provider::{marks, text};
use anykube_core::{CreateCluster, ExposeSecret, Options, Result, Version};
use serde_json::{Value, json};

use crate::ClusterOptions;
use crate::names::usual_dns_prefix;
use crate::options::fields::{self, LOAD_BALANCER, at, remove, set};

/// The options for a load balancer's three kinds of address, and the API's names for them.
pub(crate) const OUTBOUND_ADDRESSES: [(&str, &str); 3] = [
    ("managedOutboundIps", "managedOutboundIPs"),
    ("outboundIpIds", "outboundIPs"),
    ("outboundIpPrefixIds", "outboundIPPrefixes"),
];

pub(crate) fn creation(request: &CreateCluster, version: &Version) -> Result<Value> {
    let spec = &request.spec;
    let mut tags = spec.tags.clone().unwrap_or_default();
    tags.extend(marks::of_cluster(
        Some(&request.owner),
        spec.protect == Some(true),
    ));
    let mut body = json!({
        "location": spec.location,
        "tags": tags,
        "identity": {"type": "SystemAssigned"},
        "properties": {
            "kubernetesVersion": version,
            "dnsPrefix": usual_dns_prefix(&spec.name),
            "agentPoolProfiles": super::pool::profiles(request, version)?,
        },
    });
    lay_options(&spec.options, &mut body);
    // With no way out, nodes can get their images only from a registry that AKS fills for them.
    if *at(&body, "properties.networkProfile.outboundType") == "none" {
        set(
            &mut body,
            "properties.bootstrapProfile.artifactSource",
            "Cache".into(),
        );
    }
    let windows = spec.options.get::<ClusterOptions>()?.windows;
    if let Some(file) = windows.and_then(|it| it.password_from) {
        let password = text::read_secret(&file)?;
        let path = "properties.windowsProfile.adminPassword";
        set(&mut body, path, password.expose_secret().into());
    }
    super::addon::add_to_creation(spec, &mut body)?;
    Ok(body)
}

/// A cluster's reply as the body of an update that changes nothing, with its unknown fields intact.
pub(crate) fn unchanged(mut whole: Value) -> Value {
    // AKS would apply the pools' counts and versions, which may be stale by now.
    remove(&mut whole, "properties.agentPoolProfiles");
    // It reads back without its secret.
    remove(&mut whole, "properties.servicePrincipalProfile");
    // Resource Manager refuses the ids that it has filled in.
    if let Some(Value::Object(assigned)) = whole.pointer_mut("/identity/userAssignedIdentities") {
        for ids in assigned.values_mut() {
            *ids = json!({});
        }
    }
    whole
}

/// Lays the options that are stated over a cluster's body.
pub(crate) fn lay_options(options: &Options, body: &mut Value) {
    let mut options = json!(options.values());
    // The profile itself would turn it on.
    if *at(&options, "entra.enabled") == false {
        remove(&mut options, "entra");
    }
    clear_displaced_addresses(&mut options, body);
    fields::write(&options, body);

    if let Some(identity) = options["identity"].as_str() {
        body["identity"] = if identity.eq_ignore_ascii_case("SystemAssigned") {
            json!({"type": "SystemAssigned"})
        } else {
            json!({"type": "UserAssigned", "userAssignedIdentities": {identity: {}}})
        };
    }
    for (option, needed, usual) in [
        ("tier", "sku.name", "Base"),
        (
            "linux.sshPublicKeys",
            "properties.linuxProfile.adminUsername",
            "azureuser",
        ),
    ] {
        if !at(&options, option).is_null() && at(body, needed).is_null() {
            set(body, needed, usual.into());
        }
    }
}

/// Whether an option for outbound addresses asks for any.
pub(crate) fn gives_addresses(value: &Value) -> bool {
    !value.is_null() && *value != json!([])
}

/// AKS takes one kind of outbound address, and a load balancer only with its outbound type.
fn clear_displaced_addresses(options: &mut Value, body: &mut Value) {
    let wanted = at(options, "network.loadBalancer").clone();
    let outbound_type = at(options, "network.outboundType");
    let is_unused = outbound_type.is_string() && *outbound_type != "loadBalancer";
    if is_unused && outbound_type != at(body, "properties.networkProfile.outboundType") {
        remove(body, LOAD_BALANCER);
    }
    let states_a_kind = OUTBOUND_ADDRESSES
        .iter()
        .any(|(it, _)| gives_addresses(&wanted[it]));
    for (option, field) in OUTBOUND_ADDRESSES {
        if states_a_kind && !gives_addresses(&wanted[option]) {
            remove(options, &format!("network.loadBalancer.{option}"));
            remove(body, &format!("{LOAD_BALANCER}.{field}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::convert::cluster::typed;

    #[test]
    fn an_update_keeps_unknown_fields_and_drops_pools_and_displaced_addresses() {
        let mut body = unchanged(json!({"new": 1, "properties": {
            "agentPoolProfiles": [{"name": "web", "count": 3}],
            "servicePrincipalProfile": {"clientId": "msi"},
            "networkProfile": {"new": 2, "loadBalancerProfile": {
                "managedOutboundIPs": {"count": 1},
                "backendPoolType": "nodeIP",
            }},
        }}));
        let options = typed(json!({
            "network": {"loadBalancer": {"outboundIpIds": ["/ip"]}},
            "autoscaler": {"scaleDownUtilizationThreshold": 0.6},
            "entra": {"enabled": false},
        }));

        lay_options(&options, &mut body);

        let expected = json!({"new": 1, "properties": {
            "networkProfile": {"new": 2, "loadBalancerProfile": {
                "outboundIPs": {"publicIPs": [{"id": "/ip"}]},
                "backendPoolType": "nodeIP",
            }},
            "autoScalerProfile": {"scale-down-utilization-threshold": "0.6"},
        }});
        assert_eq!(body, expected);
    }
}
