//! What can be judged of an agent pool offline.

mod faults;
mod modes;
mod split;
mod successor;
mod surge;

use std::collections::{BTreeMap, BTreeSet};

use anykube_core::provider::{Change, Effect};
use anykube_core::{Edit, Field, NodePool};
use serde_json::Value;

pub(crate) use self::faults::{check, conflicts};
pub(crate) use self::modes::{creation_faults, first_call, is_system};
pub(crate) use self::split::{needs_several_writes, split};
pub(crate) use self::successor::{successor, successor_names};
pub(crate) use self::surge::with_other_at_zero;
use crate::convert::pool::{SPOT_LABEL, SPOT_TAINT, is_sized_otherwise, is_stopped_alone};
use crate::marks;

pub(crate) const CLUSTER_IS_STOPPED: &str =
    "AKS changes nothing in a stopped cluster; set `state: running` to start it first";
pub(crate) const POOL_IS_STOPPED: &str =
    "the pool is stopped; start it first, with `az aks nodepool start`";

/// The options whose change gives each Linux node a new image.
const ROLLING: [&str; 2] = ["osSku", "fips"];

pub(crate) fn effect(change: &Change<'_>) -> Option<Effect> {
    Some(effect_on(change.pool?, change.edit))
}

fn effect_on(pool: &NodePool, edit: &Edit) -> Effect {
    let Edit { from, to, .. } = edit;
    match edit.kind() {
        Field::Scaling if is_sized_otherwise(pool) => {
            Effect::Refused("resize a pool of the type `VirtualMachines` with az".into())
        }
        // A stopped pool hides its fixed size, but not whether it has bounds.
        Field::Scaling if is_stopped_alone(pool) && (from.is_object() || to.is_object()) => {
            Effect::Refused(POOL_IS_STOPPED.into())
        }
        Field::Scaling if pool.scaling.is_none() && pool.count.is_some() => Effect::NotCompared,
        Field::Scaling if is_stopped_alone(pool) => Effect::Refused(POOL_IS_STOPPED.into()),
        Field::MachineType if pool.machine_types.is_empty() => Effect::NotCompared,
        Field::MachineType if is_same_text(&from[0], &to[0]) => Effect::Nothing,
        Field::MachineType => Effect::Replace,
        Field::Labels if is_spot(pool) && labels(from) == labels(to) => Effect::Nothing,
        Field::Taints if is_spot(pool) && taints(from) == taints(to) => Effect::Nothing,
        Field::Tags if marks::are_same(from, to) => Effect::Nothing,
        Field::Options => option_effect(pool, edit),
        _ => Effect::InPlace,
    }
}

fn option_effect(pool: &NodePool, edit: &Edit) -> Effect {
    let option = edit.option().unwrap_or_default();
    let is_linux = pool
        .options
        .values()
        .get("osType")
        .is_none_or(|os| os == "Linux");
    match option {
        _ if means_the_same(pool, edit) => Effect::Nothing,
        "mode" if edit.from == "Gateway" || edit.to == "Gateway" => Effect::Replace,
        "mode" | "upgradeSettings" | "scaleDownMode" => Effect::InPlace,
        "osSku" if !can_migrate(&edit.from) || !can_migrate(&edit.to) => Effect::Replace,
        _ if is_linux && ROLLING.contains(&option) => Effect::Rolling,
        _ => Effect::Replace,
    }
}

/// AKS moves a pool only among the Ubuntu and Azure Linux images. One that names none has Ubuntu.
fn can_migrate(os_sku: &Value) -> bool {
    let name = os_sku.as_str().unwrap_or("Ubuntu").to_lowercase();
    name.starts_with("ubuntu") || name.starts_with("azurelinux")
}

fn means_the_same(pool: &NodePool, edit: &Edit) -> bool {
    let option = edit.path.trim_start_matches("options.");
    match (&edit.from, &edit.to) {
        // What AKS leaves out has its default.
        (Value::Null, to) => match option {
            "kubeletConfig.cpuCfsQuota" | "kubeletConfig.failSwapOn" => *to == true,
            "osType" => *to == "Linux",
            "kubeletDiskType" => *to == "OS",
            "gpuDriver" => *to == "Install",
            "scaleDownMode" => *to == "Delete",
            "evictionPolicy" => is_spot(pool) && *to == "Delete",
            "spotMaxPrice" => is_spot(pool) && *to == -1.0,
            "upgradeSettings.maxUnavailable" => *to == "0",
            _ => *to == false,
        },
        // A price has five decimal places, and may be kept less exactly.
        (Value::Number(from), Value::Number(to)) => {
            let pair = from.as_f64().zip(to.as_f64());
            pair.is_some_and(|(from, to)| (from - to).abs() < 0.000_005)
        }
        (Value::Array(_), Value::Array(_)) => texts(&edit.from) == texts(&edit.to),
        (from, to) => is_same_text(from, to),
    }
}

fn is_spot(pool: &NodePool) -> bool {
    pool.options.values().get("spot") == Some(&Value::Bool(true))
}

/// Azure's words, machine types and resource ids all ignore case.
fn is_same_text(a: &Value, b: &Value) -> bool {
    let pair = a.as_str().zip(b.as_str());
    pair.is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
}

fn texts(list: &Value) -> BTreeSet<&str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).collect()
}

/// A spec may state spot's own taint, as Terraform has to.
fn taints(list: &Value) -> BTreeSet<&str> {
    let mut taints = texts(list);
    taints.remove(SPOT_TAINT);
    taints
}

/// Likewise for its label.
fn labels(map: &Value) -> BTreeMap<&String, &Value> {
    let pairs = map.as_object().into_iter().flatten();
    pairs.filter(|(key, _)| *key != SPOT_LABEL.0).collect()
}
