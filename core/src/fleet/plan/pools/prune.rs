//! The steps that delete our pools which the spec no longer names.

use crate::fleet::plan::cluster::Planner;
use crate::policy::capacity::has_capacity;
use crate::policy::pool_view::{PoolView, PoolsByName};
use crate::{Action, Fault, NodePool, NodePoolSpec, Step, UntouchedPool};

impl Planner<'_> {
    pub(super) fn plan_pruning(
        &mut self,
        view: PoolView<'_>,
        by_name: &PoolsByName<'_>,
        left_over: &[&NodePool],
        unmanaged: &[&NodePool],
    ) -> Vec<Step> {
        let specs = &self.want.node_pools;
        let reason_to_keep = if specs.is_empty() {
            Some("its spec names no pool, so none is pruned")
        } else if self.former_owner.is_some() {
            Some("a run that takes pools over prunes none: see the left-overs, and apply again")
        } else {
            None
        };
        if !self.consents.prune || reason_to_keep.is_some() {
            self.left_over_pools = UntouchedPool::all(left_over);
            if self.consents.prune && !left_over.is_empty() {
                self.warnings.extend(reason_to_keep.map(String::from));
            }
            return Vec::new();
        }
        let others_have_nodes = specs.iter().any(|spec| will_have_nodes(spec, by_name))
            || unmanaged
                .iter()
                .any(|pool| has_capacity(pool) == Some(true));
        let mut steps = Vec::new();
        for pool in left_over {
            let name = pool.name.clone();
            if !others_have_nodes && has_capacity(pool) != Some(false) {
                let message = format!("pruning pool {name} would leave the cluster without a node");
                let fault = Fault::new("nodePools", message);
                self.faults
                    .push(fault.hint("give another pool a node, or do not prune"));
            }
            self.warnings.extend(self.rules.pool_deletion_warning(pool));
            let action = Action::PrunePool {
                name,
                id: pool.id.clone(),
            };
            steps.push(Step::removal(action, Vec::new(), pool, view.emptied(pool)));
        }
        steps
    }
}

fn will_have_nodes(want: &NodePoolSpec, by_name: &PoolsByName<'_>) -> bool {
    let live = by_name.standing(&want.name).first().copied();
    let has_nodes = live.and_then(has_capacity);
    match want.scaling {
        Some(scaling) => scaling.clamp(u32::from(has_nodes == Some(true))) > 0,
        None => has_nodes != Some(false),
    }
}
