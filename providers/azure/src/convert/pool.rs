//! Agent pools as models.

pub(crate) mod options;
pub(crate) mod sysctls;

use anykube_core::provider::marks;
use anykube_core::{Cluster, ClusterSpec, NodePool, Phase, Scaling, Taint, TaintEffect};
use serde_json::{Value, json};

use crate::wire::pool::Pool;

/// The label and the taint that AKS gives each spot pool.
pub(crate) const SPOT_LABEL: (&str, &str) = ("kubernetes.azure.com/scalesetpriority", "spot");
pub(crate) const SPOT_TAINT: &str = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule";

/// The keys in a pool's details.
const TYPE: &str = "type";
const STOPPED: &str = "stopped";
pub(crate) const SNAPSHOT: &str = "snapshot";

/// Whether a label is AKS's own. Those are hidden and kept.
pub(crate) fn is_azures_label(key: &str) -> bool {
    key.starts_with("kubernetes.azure.com/")
}

/// The taint that a spec would state. `None` for one that is hidden and kept: spot's own, and any
/// in a form that is new to us.
pub(crate) fn visible_taint(text: &str) -> Option<Taint> {
    if text == SPOT_TAINT {
        return None;
    }
    let (pair, effect) = text.rsplit_once(':')?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    Some(Taint::new(key, value, TaintEffect::from_name(effect)?))
}

/// Whether it was stopped by itself, so that starting its cluster may leave it so.
pub(crate) fn is_stopped_alone(pool: &NodePool) -> bool {
    pool.details
        .get(STOPPED)
        .is_some_and(|with| with == "alone")
}

/// Whether it reads as empty only because it or its cluster is stopped.
pub(crate) fn hides_its_size(pool: &NodePool) -> bool {
    pool.details.contains_key(STOPPED) && pool.count == Some(0)
}

/// Whether it has no `count` and `vmSize` to write, but a list of machines of several types.
pub(crate) fn is_sized_otherwise(pool: &NodePool) -> bool {
    let kind = pool.details.get(TYPE).and_then(Value::as_str);
    kind.is_some_and(|kind| kind.eq_ignore_ascii_case("VirtualMachines"))
}

pub(crate) fn pool(found: &Pool, cluster_is_stopped: bool) -> NodePool {
    let is_stopped = cluster_is_stopped || found.says("/powerState/code", "Stopped");
    let state = super::state(
        found.text("/provisioningState"),
        if is_stopped { "Stopped" } else { "Running" },
        &found.fields["status"]["provisioningError"],
    );
    let mut pool = NodePool::new(found.name.as_str(), &found.name, state);
    if !found.text("/vmSize").is_empty() {
        pool.machine_types.push(found.text("/vmSize").into());
    }
    pool.version = found.text("/currentOrchestratorVersion").parse().ok();
    pool.options = options::read(found).into();

    let marked = marks::read(found.pairs("tags"));
    pool.marks = marked.marks;
    pool.tags = marked.rest;
    pool.labels = found.pairs("nodeLabels");
    pool.labels.retain(|key, _| !is_azures_label(key));
    pool.taints = found.taints().filter_map(visible_taint).collect();

    for (key, pointer) in [
        (TYPE, "/type"),
        ("nodeImageVersion", "/nodeImageVersion"),
        (SNAPSHOT, "/creationData/sourceResourceId"),
    ] {
        if !found.text(pointer).is_empty() {
            pool.details.insert(key.into(), found.text(pointer).into());
        }
    }
    if is_stopped {
        let with = if cluster_is_stopped {
            "with its cluster"
        } else {
            "alone"
        };
        pool.details.insert(STOPPED.into(), with.into());
    }
    fill_size(&mut pool, found, is_stopped);
    if pool.state.phase == Phase::Stopped && !cluster_is_stopped {
        let warning = "it is stopped; `az aks nodepool start` starts it";
        pool.warnings.push(warning.into());
    }
    pool
}

fn fill_size(pool: &mut NodePool, found: &Pool, is_stopped: bool) {
    if is_sized_otherwise(pool) {
        let warning = "it is of the type `VirtualMachines`, whose size anykube does not manage";
        pool.warnings.push(warning.into());
        return;
    }
    pool.count = found.number("count");
    if found.autoscales() {
        if let Some(max) = found.number("maxCount") {
            let min = found.number("minCount").unwrap_or(0);
            pool.scaling = Some(Scaling::Auto { min, max });
        }
        return;
    }
    // Such a zero says nothing of the size that the pool will start with.
    let is_off = is_stopped
        || found.says("/provisioningState", "Starting")
        || found.says("/provisioningState", "Stopping");
    if !(is_off && pool.count == Some(0)) {
        pool.scaling = pool.count.map(Scaling::Fixed);
    }
}

/// Leaves out the pools' options and the add-ons that a new cluster would get anyway.
pub(crate) fn refine_export(cluster: &Cluster, spec: &mut ClusterSpec) {
    let usual = json!({
        "osType": "Linux",
        "kubeletDiskType": "OS",
        "scaleDownMode": "Delete",
        "evictionPolicy": "Delete",
        "spotMaxPrice": -1.0,
        "upgradeSettings": {"maxSurge": "10%", "maxUnavailable": "0"},
    });
    for pool in &mut spec.node_pools {
        let values = pool.options.values();
        pool.options = pool.options.filter(|key| values[key] != usual[key]);
    }
    super::addon::refine_export(cluster, spec);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(mut fields: Value) -> NodePool {
        fields["name"] = "web".into();
        pool(&Pool::try_from(fields).unwrap(), false)
    }

    #[test]
    fn only_a_running_pools_zero_is_its_size() {
        for (state, power, scaling) in [
            ("Succeeded", "Running", Some(Scaling::Fixed(0))),
            ("Succeeded", "Stopped", None),
            ("Starting", "Running", None),
        ] {
            let power = json!({"code": power});
            let fields = json!({"provisioningState": state, "powerState": power, "count": 0});
            assert_eq!(converted(fields).scaling, scaling, "{state}, {power}");
        }
    }

    #[test]
    fn what_is_missing_is_unknown() {
        let pool = converted(json!({"count": null, "vmSize": "", "nodeTaints": null}));
        assert_eq!((pool.count, pool.scaling, pool.version), (None, None, None));
        assert!(pool.machine_types.is_empty());
        assert_eq!(pool.state.phase, Phase::Unknown);
    }

    #[test]
    fn a_taint_may_lack_its_value() {
        let expected = Some(Taint::new("a", "", TaintEffect::NoExecute));
        assert_eq!(visible_taint("a:NoExecute"), expected);
        assert_eq!(visible_taint("a=:NoExecute"), expected);
        assert_eq!(visible_taint("a=b:Sometimes"), None);
    }
}
