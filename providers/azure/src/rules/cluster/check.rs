//! The faults in a cluster's own fields.

use std::net::IpAddr;

use anykube_core::provider::names::is_dns_label;
use anykube_core::{ClusterSpec, Fault, Options};
use serde_json::{Value, json};

use super::windows;
use crate::draft::cluster::{OUTBOUND_ADDRESSES, gives_addresses};
use crate::names::{LONGEST_NODE_GROUP, dns_prefix_fault, group_fault, is_same, name_fault, parse};
use crate::options::fields::at;
use crate::{ClusterOptions, marks};

/// The owner and the protection.
const MARKS: usize = 2;

pub(crate) fn check(want: &ClusterSpec) -> Vec<Fault> {
    let mut faults = Vec::from_iter(name_fault(&want.name));
    if !is_dns_label(&want.location) {
        let fault = Fault::new("location", format!("unknown location `{}`", want.location));
        faults.push(fault.hint("write a region in lower case without spaces, such as eastus"));
    }
    if let Some(tags) = &want.tags {
        faults.extend(marks::faults("tags", tags, MARKS));
    }
    // Core reports options of the wrong type.
    let Ok(options) = want.options.get::<ClusterOptions>() else {
        return faults;
    };
    let field = "options.resourceGroup";
    if let Some(group) = &options.resource_group {
        faults.extend(group_fault(field, group));
        faults.extend(id_fault(want, group));
    } else {
        let fault = Fault::new(field, "an AKS cluster needs a resource group");
        faults.push(fault.hint("name one that exists, from `az group list`"));
    }
    if let Some(group) = &options.node_resource_group {
        faults.extend(node_group_fault(group));
    }
    faults.extend(options.dns_prefix.as_deref().and_then(dns_prefix_fault));
    faults.extend(ignored_tag_faults(want));
    faults.extend(windows::faults(&options));

    let values = json!(want.options.values());
    faults.extend(value_faults(&values));
    faults.extend(omissions(&values));
    faults
}

/// Ids are compared as they are written, so another spelling would make the cluster look gone.
fn id_fault(want: &ClusterSpec, group: &str) -> Option<Fault> {
    let id = want.id.as_ref()?.as_str();
    let (_, located) = parse(id)?;
    if !is_same(located.group, group) {
        let fault = Fault::new(
            "id",
            format!("this id is not in the resource group {group}"),
        );
        return Some(fault.hint("correct the id or `options.resourceGroup`"));
    }
    let lower = id.to_lowercase();
    let fault = Fault::new("id", "an AKS cluster's id is written in lower case");
    (id != lower).then(|| fault.hint(format!("write {lower}")))
}

fn node_group_fault(group: &str) -> Option<Fault> {
    let field = "options.nodeResourceGroup";
    if group.chars().count() > LONGEST_NODE_GROUP {
        let message = format!("this name has at most {LONGEST_NODE_GROUP} characters");
        return Some(Fault::new(field, message));
    }
    group_fault(field, group)
}

fn ignored_tag_faults(want: &ClusterSpec) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (index, pattern) in marks::ignored_patterns(&want.options).enumerate() {
        if pattern.is_empty() || pattern.strip_suffix('*').unwrap_or(pattern).contains('*') {
            let message = "write a tag's key, or its start followed by `*`";
            faults.push(Fault::new(format!("options.ignoredTags[{index}]"), message));
        }
    }
    faults
}

fn is_range(text: &str) -> bool {
    let Some((address, bits)) = text.split_once('/') else {
        return false;
    };
    match (address.parse::<IpAddr>(), bits.parse::<u8>()) {
        (Ok(IpAddr::V4(_)), Ok(bits)) => bits <= 32,
        (Ok(IpAddr::V6(_)), Ok(bits)) => bits <= 128,
        _ => false,
    }
}

fn is_address(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

fn is_resource_id(text: &str) -> bool {
    text.to_ascii_lowercase().starts_with("/subscriptions/")
}

/// Options that hold a text or a list of texts, how each is tested, and what it has to be.
type TextRule = (&'static [&'static str], fn(&str) -> bool, &'static str);

const TEXT_RULES: [TextRule; 6] = [
    (
        &["network.podCidr", "network.serviceCidr"],
        is_range,
        "a range such as 10.0.0.0/16",
    ),
    (&["network.dnsServiceIp"], is_address, "an IP address"),
    (
        &["apiServer.authorizedIpRanges"],
        |text| is_range(text) || is_address(text),
        "an IP address or a range",
    ),
    (
        &[
            "diskEncryptionSetId",
            "kubeletIdentity.resourceId",
            "network.loadBalancer.outboundIpIds",
            "network.loadBalancer.outboundIpPrefixIds",
        ],
        is_resource_id,
        "a resource id",
    ),
    (
        &["identity"],
        |text| text == "SystemAssigned" || is_resource_id(text),
        "`SystemAssigned` or an identity's resource id",
    ),
    (
        &["apiServer.privateDnsZone"],
        |text| is_same(text, "system") || is_same(text, "none") || is_resource_id(text),
        "`system`, `none` or a zone's resource id",
    ),
];

fn value_faults(options: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (paths, is_valid, what) in TEXT_RULES {
        for path in paths {
            let value = at(options, path);
            let list = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            let mut texts = list.iter().filter_map(Value::as_str);
            if let Some(text) = texts.find(|text| !is_valid(text)) {
                let message = format!("`{text}` is not {what}");
                faults.push(Fault::new(format!("options.{path}"), message));
            }
        }
    }
    for (path, least, most) in [
        ("autoscaler.scaleDownUtilizationThreshold", 0.0, 1.0),
        ("autoscaler.maxTotalUnreadyPercentage", 0.0, 100.0),
        ("network.loadBalancer.managedOutboundIps", 1.0, 100.0),
        ("network.loadBalancer.allocatedOutboundPorts", 0.0, 64000.0),
        ("network.loadBalancer.idleTimeoutInMinutes", 4.0, 120.0),
    ] {
        if at(options, path)
            .as_f64()
            .is_some_and(|it| !(least..=most).contains(&it))
        {
            let message = format!("this is from {least} to {most}");
            faults.push(Fault::new(format!("options.{path}"), message));
        }
    }
    faults
}

/// The objects that are stated without a field that they need.
fn omissions(options: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    let kubelet = options["kubeletIdentity"].as_object();
    if kubelet.is_some_and(|fields| fields.len() < 3) {
        let message = "this needs `resourceId`, `clientId` and `objectId`";
        faults.push(Fault::new("options.kubeletIdentity", message));
    }
    let entra = &options["entra"];
    let says_more = entra.as_object().is_some_and(|fields| fields.len() > 1);
    if entra.is_object() && (entra["enabled"].is_null() || entra["enabled"] == false && says_more) {
        faults.push(Fault::new(
            "options.entra",
            "these settings need `enabled: true`",
        ));
    }
    if *at(options, "linux.sshPublicKeys") == json!([]) {
        faults.push(Fault::new(
            "options.linux.sshPublicKeys",
            "this needs a key",
        ));
    }
    faults
}

/// The options that exclude each other. These are not in [`check`], which also sees an update laid
/// over the present settings.
pub(crate) fn contradictions(options: &Options) -> Vec<Fault> {
    let options = json!(options.values());
    let balancer = at(&options, "network.loadBalancer");
    let kinds = OUTBOUND_ADDRESSES
        .iter()
        .filter(|(it, _)| gives_addresses(&balancer[it]));
    if kinds.count() < 2 {
        return Vec::new();
    }
    let message = "give one of `managedOutboundIps`, `outboundIpIds` and `outboundIpPrefixIds`";
    vec![Fault::new("options.network.loadBalancer", message)]
}
