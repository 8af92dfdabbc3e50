//! The warnings for steps that end nodes on a cloud that ignores disruption budgets.

use crate::provider::Rules;
use crate::{Action, ClusterPlan};

/// One warning for all of a cluster's steps that end running nodes without a drain, if the cloud
/// needs one.
pub(super) fn warning(rules: &dyn Rules, plan: &ClusterPlan) -> Option<String> {
    let mut pools = Vec::new();
    let mut ends_nodes = false;
    let mut removes_pool = false;
    for step in &plan.steps {
        if plan.drains && step.action.removes_pool() {
            continue;
        }
        let replaces = matches!(step.action, Action::ReplacePool { .. });
        if step.nodes.is_some_and(|nodes| nodes.falls() || replaces) {
            ends_nodes = true;
            removes_pool |= step.action.removes_pool();
            pools.extend(step.action.target_name());
        }
    }
    if !ends_nodes {
        return None;
    }
    let nodes = match pools[..] {
        [] => "its nodes".into(),
        [only] => format!("nodes of pool {only}"),
        _ => format!("nodes of pools {}", pools.join(", ")),
    };
    let advice = if removes_pool {
        "`--drain` empties a pool before it is deleted"
    } else {
        BY_HAND
    };
    worded(rules, &nodes, advice)
}

/// The warning for a successor that has to shrink. Pods may have moved to it, and only the old
/// pool is drained.
pub(super) fn shrinking_successor(rules: &dyn Rules, name: &str) -> Option<String> {
    worded(rules, &format!("nodes of the successor {name}"), BY_HAND)
}

const BY_HAND: &str = "drain them first if that matters";

fn worded(rules: &dyn Rules, nodes: &str, advice: &str) -> Option<String> {
    rules.constraints().ends_nodes_without_drain.then(|| {
        format!(
            "this cloud ends {nodes} without regard to disruption budgets; {advice} \
             (see docs/draining.md)"
        )
    })
}
