//! What can be judged of a node pool offline.

mod faults;
pub(crate) mod size;
mod split;
mod successor;

use std::collections::BTreeSet;

use anykube_core::provider::{Change, Effect};
use anykube_core::{Edit, Field, NodePool};
use serde_json::Value;

pub(crate) use self::faults::{check, conflicts};
pub(crate) use self::split::{check_update, split, writes};
pub(crate) use self::successor::{successor, upgrade_settings};
use crate::PoolOptions;
use crate::convert::pool::HIDDEN_TAINTS;

/// The options that change without disturbing a node.
const IN_PLACE: [&str; 5] = [
    "upgradeSettings",
    "nodeDrainConfig",
    "management",
    "networkTags",
    "locationPolicy",
];

/// The options that roll the nodes, in one call with the machine type.
const DISK: [&str; 2] = ["diskSizeGb", "diskType"];

/// The other options that roll the nodes, each in a call of its own.
const ROLLING: [&str; 5] = [
    "imageType",
    "workloadMetadata",
    "kubeletConfig",
    "linuxNodeConfig",
    "privateNodes",
];

const ZONES: &str = "nodeLocations";

/// The scopes that GKE adds to those of a request, for its logs and metrics.
const ADDED_SCOPES: [&str; 3] = [
    "https://www.googleapis.com/auth/logging.write",
    "https://www.googleapis.com/auth/monitoring",
    "https://www.googleapis.com/auth/monitoring.write",
];

/// Whether a name has the form `[FAMILY-]custom-CPUS-MIB[-ext]`. Compute Engine lists none of
/// these.
pub(crate) fn is_custom_machine_type(name: &str) -> bool {
    let name = name.strip_suffix("-ext").unwrap_or(name);
    let parts: Vec<&str> = name.split('-').collect();
    let (["custom", cpus, memory] | [_, "custom", cpus, memory]) = parts[..] else {
        return false;
    };
    let shares_a_core = matches!(cpus, "micro" | "small" | "medium");
    (shares_a_core || cpus.parse::<u32>().is_ok()) && memory.parse::<u32>().is_ok()
}

pub(crate) fn deletion_warning(pool: &NodePool) -> Option<String> {
    let drain = pool.options.get::<PoolOptions>().ok()?.node_drain_config;
    if drain.and_then(|it| it.respect_pdb_during_node_pool_deletion) == Some(true) {
        return None;
    }
    Some(format!(
        "deleting pool {} ignores disruption budgets, unless an earlier apply sets its \
         `nodeDrainConfig.respectPdbDuringNodePoolDeletion` or `--drain` empties it first \
         (see docs/draining.md)",
        pool.name
    ))
}

pub(crate) fn effect(change: &Change<'_>) -> Option<Effect> {
    let pool = change.pool?;
    let edit = change.edit;
    match edit.kind() {
        Field::Scaling => size::effect(edit, pool),
        Field::MachineType | Field::Tags => Some(Effect::Rolling),
        Field::Taints => has_wanted_taints(edit, pool).then_some(Effect::Nothing),
        Field::Options => Some(option_effect(edit)),
        _ => None,
    }
}

pub(super) fn texts(list: &Value) -> BTreeSet<&str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).collect()
}

/// A spec may state a taint that is hidden as Google's own.
fn has_wanted_taints(edit: &Edit, pool: &NodePool) -> bool {
    let mut wanted = texts(&edit.to);
    if let Some(hidden) = pool.details.get(HIDDEN_TAINTS) {
        for taint in texts(hidden) {
            wanted.remove(taint);
        }
    }
    wanted == texts(&edit.from)
}

fn option_effect(edit: &Edit) -> Effect {
    let option = edit.option().unwrap_or_default();
    if means_the_same(option, edit) {
        Effect::Nothing
    } else if option == ZONES {
        // In place, GKE would end a zone's nodes before any other zone had more.
        if texts(&edit.to).is_superset(&texts(&edit.from)) {
            Effect::InPlace
        } else {
            Effect::Replace
        }
    } else if IN_PLACE.contains(&option) {
        Effect::InPlace
    } else if DISK.contains(&option) || ROLLING.contains(&option) {
        Effect::Rolling
    } else {
        Effect::Replace
    }
}

fn means_the_same(option: &str, edit: &Edit) -> bool {
    let Edit { from, to, .. } = edit;
    match (from, to) {
        // Replies leave out `false` and zero, but the kubelet's switches are on while unset.
        (Value::Null, Value::Bool(false)) => option != "kubeletConfig",
        (Value::Null, Value::Number(number)) => {
            option == "localSsdCount" && number.as_u64() == Some(0)
        }
        (Value::Array(_), Value::Array(_)) if option == "oauthScopes" => {
            let (seen, wanted) = (texts(from), texts(to));
            let mut extra = seen.difference(&wanted);
            seen.is_superset(&wanted) && extra.all(|scope| ADDED_SCOPES.contains(scope))
        }
        (Value::Array(_), Value::Array(_)) if option != "accelerators" => texts(from) == texts(to),
        (Value::String(from), Value::String(to)) if option == "imageType" => {
            from.eq_ignore_ascii_case(to)
        }
        _ => false,
    }
}
