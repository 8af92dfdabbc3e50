//! Whether a cluster is healthy, as later waves need it to be.

use super::pool_view::PoolView;
use crate::{ClusterSpec, Edit, Field, Node, NodePool, Phase, RunState, Scaling};

/// The pools whose health is the cluster's. Other people's do not count.
pub(crate) fn wanted_pools<'a>(view: PoolView<'a>, spec: &ClusterSpec) -> Vec<&'a NodePool> {
    let by_name = view.by_name();
    let pools = spec.node_pools.iter();
    pools
        .flat_map(|want| by_name.standing(&want.name))
        .collect()
}

/// That the pool may still have old nodes, if so.
pub(crate) fn failed_roll(pool: &NodePool) -> Option<String> {
    let reason = pool.failed_roll.as_ref()?;
    let name = &pool.name;
    Some(format!(
        "pool {name} may still have old nodes, as its last update did not finish ({reason})"
    ))
}

/// Whether an update of a failed pool may remove the cause, such as a size beyond the quota. It
/// then takes the place of a repair.
pub(crate) fn may_cure_pool(edits: &[Edit], shrinks: bool) -> bool {
    shrinks || edits.iter().any(|edit| edit.kind() == Field::Options)
}

/// Why a cluster is not healthy, or `None` if it is. Work in flight is no reason.
pub(crate) fn problem(view: PoolView<'_>, spec: &ClusterSpec) -> Option<String> {
    let state = &view.cluster.state;
    if state.phase == Phase::Stopped {
        let is_as_asked = spec.state == Some(RunState::Stopped);
        return (!is_as_asked).then(|| "it is stopped".into());
    }
    if state.is_broken() {
        return Some(format!("it is {state}"));
    }
    for pool in wanted_pools(view, spec) {
        if pool.state.is_broken() {
            return Some(format!("pool {} is {}", pool.name, pool.state));
        }
        if let Some(problem) = failed_roll(pool) {
            return Some(problem);
        }
        let mut nodes = pool.nodes.iter().flatten();
        if let Some(node) = nodes.find(|node| node.state.is_broken()) {
            let Node { name, state, .. } = node;
            return Some(format!("node {name} of pool {} is {state}", pool.name));
        }
        // A cloud may call a pool ready whose machines never joined the cluster.
        let least = pool.scaling.map_or(0, Scaling::least) as usize;
        if let Some(ready) = pool.ready_nodes()
            && ready < least
            && state.is_ready()
            && pool.state.is_ready()
        {
            let name = &pool.name;
            return Some(format!(
                "{ready} of the {least} nodes of pool {name} are ready"
            ));
        }
    }
    for want in spec.addons.iter().filter(|addon| addon.enabled) {
        let id = view.rules.addon(want).id;
        let mut addons = view.cluster.addons.iter().flatten();
        if let Some(addon) = addons.find(|addon| addon.id == id && addon.state.is_broken()) {
            return Some(format!("add-on {} is {}", want.name, addon.state));
        }
    }
    None
}
