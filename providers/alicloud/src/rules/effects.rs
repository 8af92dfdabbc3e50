//! How a difference between a spec and the cloud is settled.

use std::collections::BTreeSet;

use anykube_core::provider::{Change, Effect};
use anykube_core::{Edit, NodePool};
use serde_json::Value;

use crate::logs::LOGS;
use crate::options::fields;

pub(super) fn of(change: &Change<'_>) -> Option<Effect> {
    let Edit { path, from, to, .. } = change.edit;
    match (path.strip_prefix("options."), change.pool, change.addon) {
        // An add-on's option only steers its removal.
        (Some(_), _, Some(_)) => Some(Effect::Nothing),
        (Some(option), Some(pool), _) => Some(pool_option_effect(option, from, to, pool)),
        (Some(option), None, _) => Some(cluster_option_effect(option, from, to)),
        (None, None, None) if path == "tags" => {
            let (key, _) = to.as_object()?.iter().find(|(key, value)| *value == "" && from[key] != "")?;
            Some(Effect::Refused(format!(
                "only a new cluster can get a tag without a value: give `{key}` one"
            )))
        }
        _ => None,
    }
}

/// Whether two values of an option differ only in their spelling.
fn equivalent(option: &str, from: &Value, to: &Value, unordered: &[&str]) -> bool {
    let set = |list: &Value| {
        list.as_array().map(|items| items.iter().map(Value::to_string).collect::<BTreeSet<_>>())
    };
    (from.is_null() && *to == false) || (unordered.contains(&option) && set(from) == set(to))
}

fn cluster_option_effect(option: &str, from: &Value, to: &Value) -> Effect {
    let modifiable = fields::CLUSTER.iter().any(|field| field.option == option && !field.modify.is_empty());
    match option {
        // These are fixed at creation, and a reply that lacks one does not say that it is off.
        _ if from.is_null() && !modifiable && !option.starts_with(LOGS) => Effect::NotCompared,
        _ if equivalent(
            option,
            from,
            to,
            &["vswitchIds", "maintenanceWindow.weekdays", "controlPlaneLogs.components"],
        ) =>
        {
            Effect::Nothing
        }
        _ if modifiable || option.starts_with(LOGS) => Effect::InPlace,
        "publicEndpoint" => Effect::Refused(
            "the public endpoint is an EIP of your own: bind or unbind it in the console, then plan again"
                .into(),
        ),
        _ => Effect::Replace,
    }
}

fn pool_option_effect(option: &str, from: &Value, to: &Value, pool: &NodePool) -> Effect {
    match option {
        _ if equivalent(option, from, to, &["securityGroupIds"]) => Effect::Nothing,
        // A password cannot be read, but a pool with a key pair has none.
        "passwordFrom" if !pool.options.values().contains_key("keyPair") => Effect::NotCompared,
        "ramRole" | "securityHardeningOs" | "socEnabled" => Effect::Replace,
        _ => Effect::InPlace,
    }
}
