//! System pools, and the pools that a cluster is created with.

use anykube_core::{ClusterSpec, Fault, NodePoolSpec, Options};

use super::conflicts;
use crate::options::pool::{OsType, PoolMode, PoolOptions};

/// Whether these options make a pool a System pool, if they say.
pub(crate) fn is_system(options: &Options) -> Option<bool> {
    Some(options.values().get("mode")? == "System")
}

/// The pools that the create call can carry, with a System pool among them if one can be that.
pub(crate) fn first_call(want: &ClusterSpec) -> Vec<NodePoolSpec> {
    let mut pools = want.node_pools.clone();
    pools.retain(|pool| {
        let options: PoolOptions = pool.options.get().unwrap_or_default();
        options.spot != Some(true) && options.os_type != Some(OsType::Windows)
    });
    if pools.iter().any(states_system) {
        return pools;
    }
    let system = Options::from(PoolOptions::default().mode(PoolMode::System));
    for pool in &mut pools {
        let candidate = pool.clone().options(pool.options.overlaid(&system));
        if is_system(&pool.options).is_none() && conflicts("", &candidate).is_empty() {
            *pool = candidate;
            break;
        }
    }
    pools
}

fn states_system(pool: &NodePoolSpec) -> bool {
    is_system(&pool.options) == Some(true)
}

/// Refuses a new cluster that would have no System pool.
pub(crate) fn creation_faults(want: &ClusterSpec) -> Vec<Fault> {
    // Core reports a lack of pools, and `check` a System pool that cannot be one.
    if want.node_pools.is_empty()
        || want.node_pools.iter().any(states_system)
        || first_call(want).iter().any(states_system)
    {
        return Vec::new();
    }
    let message = "a new cluster needs a System pool, and none of these can be one";
    let hint = "add a Linux pool that has a node, is not spot, and has no taint but \
                `CriticalAddonsOnly`";
    vec![Fault::new("nodePools", message).hint(hint)]
}
