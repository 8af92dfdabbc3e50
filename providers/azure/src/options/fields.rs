//! Where the API keeps each cluster option. Reads and writes go by the same table.

use anykube_core::provider::json::merge;
use serde_json::{Value, json};

use self::Form::{Plain, Quoted, Word, Wrapped};
use super::words::{
    Expander, NetworkDataplane, NetworkPlugin, NetworkPluginMode, NetworkPolicy,
    NodeOsUpgradeChannel, OutboundType, SupportPlan, Tier, UpgradeChannel,
};

/// The options that are resources of their own, and those resources' names.
pub(crate) const WINDOWS: [&str; 3] = [
    "maintenanceWindow",
    "autoUpgradeWindow",
    "nodeOsUpgradeWindow",
];
pub(crate) const WINDOW_NAMES: [&str; 3] = [
    "default",
    "aksManagedAutoUpgradeSchedule",
    "aksManagedNodeOSUpgradeSchedule",
];

/// How the API's value differs from the option's.
#[derive(Clone, Copy)]
enum Form {
    Plain,
    /// One of these words, which may read back in another case.
    Word(&'static [&'static str]),
    /// A number or switch that the API holds as text.
    Quoted,
    /// A list of texts, each of which the API holds under this key of an object.
    Wrapped(&'static str),
}

/// Options that the API keeps in one object.
struct Section {
    /// How the options' paths begin.
    prefix: &'static str,
    /// The object's path in a cluster.
    object: &'static str,
    /// The rest of each option's path, and its path in the object.
    fields: &'static [(&'static str, &'static str, Form)],
}

#[rustfmt::skip]
const SECTIONS: &[Section] = &[
    Section { prefix: "", object: "sku", fields: &[("tier", "tier", Word(Tier::WORDS))] },
    Section { prefix: "", object: "properties", fields: &[
        ("supportPlan", "supportPlan", Word(SupportPlan::WORDS)),
        ("dnsPrefix", "dnsPrefix", Plain),
        ("nodeResourceGroup", "nodeResourceGroup", Plain),
        ("diskEncryptionSetId", "diskEncryptionSetID", Plain),
        ("rbac", "enableRBAC", Plain),
        ("disableLocalAccounts", "disableLocalAccounts", Plain),
        ("oidcIssuer", "oidcIssuerProfile.enabled", Plain),
        ("linux.adminUsername", "linuxProfile.adminUsername", Plain),
        ("linux.sshPublicKeys", "linuxProfile.ssh.publicKeys", Wrapped("keyData")),
        ("windows.adminUsername", "windowsProfile.adminUsername", Plain),
    ] },
    Section { prefix: "", object: "properties.autoUpgradeProfile", fields: &[
        ("upgradeChannel", "upgradeChannel", Word(UpgradeChannel::WORDS)),
        ("nodeOsUpgradeChannel", "nodeOSUpgradeChannel", Word(NodeOsUpgradeChannel::WORDS)),
    ] },
    Section { prefix: "kubeletIdentity.", object: "properties.identityProfile", fields: &[
        ("resourceId", "kubeletidentity.resourceId", Plain),
        ("clientId", "kubeletidentity.clientId", Plain),
        ("objectId", "kubeletidentity.objectId", Plain),
    ] },
    Section { prefix: "network.", object: "properties.networkProfile", fields: &[
        ("plugin", "networkPlugin", Word(NetworkPlugin::WORDS)),
        ("pluginMode", "networkPluginMode", Word(NetworkPluginMode::WORDS)),
        ("policy", "networkPolicy", Word(NetworkPolicy::WORDS)),
        ("dataplane", "networkDataplane", Word(NetworkDataplane::WORDS)),
        ("podCidr", "podCidr", Plain),
        ("serviceCidr", "serviceCidr", Plain),
        ("dnsServiceIp", "dnsServiceIP", Plain),
        ("outboundType", "outboundType", Word(OutboundType::WORDS)),
    ] },
    Section { prefix: "network.loadBalancer.", object: LOAD_BALANCER, fields: &[
        ("managedOutboundIps", "managedOutboundIPs.count", Plain),
        ("outboundIpIds", "outboundIPs.publicIPs", Wrapped("id")),
        ("outboundIpPrefixIds", "outboundIPPrefixes.publicIPPrefixes", Wrapped("id")),
        ("allocatedOutboundPorts", "allocatedOutboundPorts", Plain),
        ("idleTimeoutInMinutes", "idleTimeoutInMinutes", Plain),
    ] },
    Section { prefix: "apiServer.", object: "properties.apiServerAccessProfile", fields: &[
        ("private", "enablePrivateCluster", Plain),
        ("privateDnsZone", "privateDNSZone", Plain),
        ("publicFqdn", "enablePrivateClusterPublicFQDN", Plain),
        ("authorizedIpRanges", "authorizedIPRanges", Plain),
    ] },
    Section { prefix: "entra.", object: "properties.aadProfile", fields: &[
        ("enabled", "managed", Plain),
        ("azureRbac", "enableAzureRBAC", Plain),
        ("adminGroupIds", "adminGroupObjectIDs", Plain),
        ("tenantId", "tenantID", Plain),
    ] },
    Section { prefix: "autoscaler.", object: "properties.autoScalerProfile", fields: &[
        ("balanceSimilarNodeGroups", "balance-similar-node-groups", Quoted),
        ("daemonsetEvictionForEmptyNodes", "daemonset-eviction-for-empty-nodes", Plain),
        ("daemonsetEvictionForOccupiedNodes", "daemonset-eviction-for-occupied-nodes", Plain),
        ("ignoreDaemonsetsUtilization", "ignore-daemonsets-utilization", Plain),
        ("expander", "expander", Word(Expander::WORDS)),
        ("maxEmptyBulkDelete", "max-empty-bulk-delete", Quoted),
        ("maxGracefulTerminationSec", "max-graceful-termination-sec", Quoted),
        ("maxNodeProvisionTime", "max-node-provision-time", Plain),
        ("maxTotalUnreadyPercentage", "max-total-unready-percentage", Quoted),
        ("newPodScaleUpDelay", "new-pod-scale-up-delay", Plain),
        ("okTotalUnreadyCount", "ok-total-unready-count", Quoted),
        ("scanInterval", "scan-interval", Plain),
        ("scaleDownDelayAfterAdd", "scale-down-delay-after-add", Plain),
        ("scaleDownDelayAfterDelete", "scale-down-delay-after-delete", Plain),
        ("scaleDownDelayAfterFailure", "scale-down-delay-after-failure", Plain),
        ("scaleDownUnneededTime", "scale-down-unneeded-time", Plain),
        ("scaleDownUnreadyTime", "scale-down-unready-time", Plain),
        ("scaleDownUtilizationThreshold", "scale-down-utilization-threshold", Quoted),
        ("skipNodesWithLocalStorage", "skip-nodes-with-local-storage", Quoted),
        ("skipNodesWithSystemPods", "skip-nodes-with-system-pods", Quoted),
    ] },
];

pub(crate) const LOAD_BALANCER: &str = "properties.networkProfile.loadBalancerProfile";

/// The options that a cluster's JSON shows.
pub(crate) fn read(cluster: &Value) -> Value {
    let mut options = json!({});
    for section in SECTIONS {
        let object = at(cluster, section.object);
        for (option, field, form) in section.fields {
            let value = form.read(at(object, field));
            if !value.is_null() {
                set(&mut options, &format!("{}{option}", section.prefix), value);
            }
        }
    }
    options
}

/// Lays the options that are stated over a cluster's JSON.
pub(crate) fn write(options: &Value, cluster: &mut Value) {
    for section in SECTIONS {
        for (option, field, form) in section.fields {
            let value = at(options, &format!("{}{option}", section.prefix));
            if !value.is_null() {
                set(
                    cluster,
                    &format!("{}.{field}", section.object),
                    form.write(value),
                );
            }
        }
    }
}

/// The one of `words` that `value` is in any letter case, or null.
pub(crate) fn word_in(words: &'static [&'static str], value: &Value) -> Value {
    Word(words).read(value)
}

impl Form {
    /// Null for what is absent or cannot be read.
    fn read(self, value: &Value) -> Value {
        match (self, value) {
            (_, Value::String(text)) if text.is_empty() => Value::Null,
            (Word(words), Value::String(text)) => {
                json!(words.iter().find(|word| word.eq_ignore_ascii_case(text)))
            }
            (Quoted, Value::String(text)) => text.to_lowercase().parse().unwrap_or_default(),
            (Wrapped(key), Value::Array(items)) => items.iter().map(|it| it[key].clone()).collect(),
            _ => value.clone(),
        }
    }

    fn write(self, value: &Value) -> Value {
        match (self, value) {
            (Quoted, _) => value.to_string().into(),
            (Wrapped(key), Value::Array(items)) => {
                items.iter().map(|it| json!({key: it})).collect()
            }
            _ => value.clone(),
        }
    }
}

/// The value at a dotted path, or null.
pub(crate) fn at<'a>(mut value: &'a Value, path: &str) -> &'a Value {
    for key in path.split('.') {
        value = &value[key];
    }
    value
}

/// Lays a value over what is at a dotted path.
pub(crate) fn set(target: &mut Value, path: &str, mut value: Value) {
    for key in path.rsplit('.') {
        value = Value::from_iter([(key, value)]);
    }
    merge(target, &value);
}

/// Takes away what is at a dotted path.
pub(crate) fn remove(target: &mut Value, path: &str) {
    let Some(object) = target.as_object_mut() else {
        return;
    };
    let Some((key, rest)) = path.split_once('.') else {
        object.remove(path);
        return;
    };
    if let Some(inner) = object.get_mut(key) {
        remove(inner, rest);
    }
}
