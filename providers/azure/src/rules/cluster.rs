//! What a difference in a cluster costs, and how an update splits into writes.

mod check;
mod windows;

use std::collections::BTreeSet;

use anykube_core::provider::{Change, Effect};
use anykube_core::{Cluster, ClusterUpdate, Edit, Field};
use serde_json::Value;

pub(crate) use self::check::{check, contradictions};
use super::AzureRules;
use crate::names::is_same;
use crate::options::fields::WINDOWS;
use crate::{ClusterOptions, marks};

pub(crate) fn effect(change: &Change<'_>) -> Option<Effect> {
    let Edit { from, to, .. } = change.edit;
    let is_respelt = match change.edit.kind() {
        Field::Name => is_same(from.as_str()?, to.as_str()?),
        Field::Tags => marks::are_same(from, to),
        _ => false,
    };
    if is_respelt {
        return Some(Effect::Nothing);
    }
    let path = change.edit.path.strip_prefix("options.")?;
    Some(option_effect(path, from, to))
}

fn option_effect(path: &str, from: &Value, to: &Value) -> Effect {
    match path {
        "ignoredTags" => Effect::Nothing,
        "windows.passwordFrom" => Effect::NotCompared,
        _ if means_the_same(path, from, to) => Effect::Nothing,

        "network.policy" if *to == "none" && *from != "cilium" => Effect::Rolling,

        // These go only one way.
        "network.plugin" if *from == "kubenet" && *to == "azure" => Effect::Rolling,
        "network.policy" if from.is_null() || *from == "none" => Effect::Rolling,
        "network.policy" | "network.dataplane" if *to == "cilium" => Effect::Rolling,
        "network.dataplane" if from.is_null() => Effect::InPlace,
        "network.pluginMode" => Effect::Rolling,
        "network.podCidr" if from.is_null() => Effect::InPlace,
        "oidcIssuer" | "entra.enabled" if *to == true => Effect::InPlace,
        "linux.adminUsername" if from.is_null() => Effect::NewNodesOnly,

        "resourceGroup"
        | "dnsPrefix"
        | "nodeResourceGroup"
        | "diskEncryptionSetId"
        | "rbac"
        | "oidcIssuer"
        | "entra.enabled"
        | "network.plugin"
        | "network.policy"
        | "network.dataplane"
        | "network.podCidr"
        | "network.serviceCidr"
        | "network.dnsServiceIp"
        | "apiServer.private"
        | "apiServer.privateDnsZone"
        | "linux.adminUsername"
        | "windows.adminUsername" => Effect::Replace,
        "linux.sshPublicKeys" => Effect::NewNodesOnly,
        _ if path.starts_with("kubeletIdentity.") => Effect::Rolling,
        _ => Effect::InPlace,
    }
}

fn means_the_same(path: &str, from: &Value, to: &Value) -> bool {
    match (from, to) {
        // AKS leaves out what is off. The autoscaler's switches may be on by default.
        (Value::Null, _) if path.starts_with("autoscaler.") => false,
        (Value::Null, Value::String(word)) => word.eq_ignore_ascii_case("none") || word == "+00:00",
        (Value::Null, _) => *to == false || *to == 0,
        (Value::String(seen), Value::String(wanted)) => is_same(seen, wanted),
        (Value::Array(seen), Value::Array(wanted)) => items(path, seen) == items(path, wanted),
        _ => false,
    }
}

/// No list has an order, and only a key has a case.
fn items(path: &str, list: &[Value]) -> BTreeSet<String> {
    let mut items = BTreeSet::new();
    for item in list {
        items.insert(match item.as_str() {
            Some(key) if path == "linux.sshPublicKeys" => key.trim().to_owned(),
            Some(text) => text.trim_end_matches("/32").to_lowercase(),
            None => format!("{} {}", item["start"], item["end"]),
        });
    }
    items
}

/// One write to the cluster, and one for each maintenance window, less what reads back already.
pub(crate) fn split(update: ClusterUpdate, seen: &Cluster) -> Vec<ClusterUpdate> {
    if update.options.get::<ClusterOptions>().is_err() {
        return vec![update];
    }
    let options = update.options.clone();
    let mut parts = vec![update.options(options.filter(|key| !WINDOWS.contains(&key)))];
    for window in WINDOWS {
        parts.push(ClusterUpdate::default().options(options.filter(|key| key == window)));
    }
    parts.retain(|part| !part.reads_back(&AzureRules, seen));
    parts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn some_settings_go_only_one_way() {
        for (path, old, new, effect) in [
            (
                "network.plugin",
                json!("kubenet"),
                json!("azure"),
                Effect::Rolling,
            ),
            (
                "network.policy",
                json!("none"),
                json!("cilium"),
                Effect::Rolling,
            ),
            (
                "network.policy",
                json!("calico"),
                json!("cilium"),
                Effect::Rolling,
            ),
            (
                "network.dataplane",
                json!("azure"),
                json!("cilium"),
                Effect::Rolling,
            ),
            ("oidcIssuer", json!(false), json!(true), Effect::InPlace),
            ("entra.enabled", json!(false), json!(true), Effect::InPlace),
        ] {
            assert_eq!(option_effect(path, &old, &new), effect, "{path}");
            assert_eq!(option_effect(path, &new, &old), Effect::Replace, "{path}");
        }
    }

    #[test]
    fn other_spellings_are_no_difference() {
        let ranges = "apiServer.authorizedIpRanges";
        for (path, seen, wanted) in [
            ("resourceGroup", json!("SHOP"), json!("shop")),
            ("apiServer.private", json!(null), json!(false)),
            ("upgradeChannel", json!(null), json!("none")),
            (
                ranges,
                json!(["192.0.2.1", "10.0.0.0/8"]),
                json!(["10.0.0.0/8", "192.0.2.1/32"]),
            ),
        ] {
            assert_eq!(
                option_effect(path, &seen, &wanted),
                Effect::Nothing,
                "{path}"
            );
        }
        let path = "autoscaler.skipNodesWithSystemPods";
        assert_eq!(
            option_effect(path, &json!(null), &json!(false)),
            Effect::InPlace
        );
    }
}
