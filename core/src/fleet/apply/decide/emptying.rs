//! Deleting a cluster's pools ahead of it, on a cloud where they block its deletion. Only the pools
//! that the plan showed are deleted.

use std::collections::HashSet;

use jiff::Timestamp;

use super::Decider;
use crate::fleet::apply::decision::{Decision, Suspicion, out_of_date};
use crate::fleet::apply::snapshot::{Decided, SeenCluster};
use crate::policy::sweep::check_still_meant;
use crate::{Action, Cluster, NodePool, Phase, PoolId, Result};

impl<'a> Decider<'a> {
    /// The cluster that was `seen`, unless that is a later one which has got the planned one's id.
    /// Once this step has written, the planned one then counts as gone.
    pub(super) fn as_planned(
        &self,
        seen: Option<&'a SeenCluster>,
    ) -> Result<Option<&'a SeenCluster>> {
        let Some(found) = seen else {
            return Ok(seen);
        };
        let Cluster { created, uid, .. } = &found.cluster;
        if !self.task.plan.is_for_another(*created, uid.as_deref()) {
            return Ok(seen);
        }
        if self.history.has_written() {
            return Ok(None);
        }
        let id = &found.cluster.id;
        Err(out_of_date(format!(
            "cluster {id} has been deleted and created again"
        )))
    }

    /// The cluster's mark has been checked, on the same read.
    pub(super) fn delete_blocking_pool(&self, cluster: &Cluster, id: &PoolId) -> Decided<Decision> {
        let pools = self.snapshot.pool_listing(&cluster.reference())?;
        let planned = self.planned_pools();
        let is_planned = |pool: &NodePool| planned.contains(&(&pool.id, pool.created));
        let Some(pool) = pools.iter().find(|pool| pool.id == *id && is_planned(pool)) else {
            return Ok(self.after_pool_deletion());
        };
        let view = self.task.pool_view(cluster);
        if pool.state.phase == Phase::Deleting {
            return Ok(self.task.wait_for_pool(view, pool));
        }
        self.check_deletable(cluster)?;
        check_still_meant(self.task.rules, self.task.spec, cluster)?;
        self.check_no_new_pool(pools)?;
        // What would stop the cluster's own deletion should stop this one too.
        for step in self.later_steps() {
            if let Action::DeleteCluster {
                request,
                associated,
            } = &step.action
            {
                self.check_associated(cluster, request, associated)?;
            }
        }
        Ok(self.send_delete(view, pool))
    }

    /// For a pool that the listing lacks. If a wait has seen it go, that was the first look.
    fn after_pool_deletion(&self) -> Decision {
        let mut sent = self.history.sent.values();
        if self.history.settled || sent.any(|write| write.unclear.is_none()) {
            return Decision::Done;
        }
        Decision::if_it_lasts(Suspicion::AlreadyGone, Ok(Decision::Done))
    }

    /// What the cluster's own deletion has to do first, or `None` if no pool is left.
    pub(super) fn wait_until_empty(&self, cluster: &Cluster) -> Decided<Option<Decision>> {
        let pools = self.snapshot.pool_listing(&cluster.reference())?;
        self.check_no_new_pool(pools)?;
        let Some(pool) = pools.first() else {
            return Ok(None);
        };
        if pool.state.phase == Phase::Deleting {
            let view = self.task.pool_view(cluster);
            return Ok(Some(self.task.wait_for_pool(view, pool)));
        }
        let reason = format!("pool {} is still there", pool.name);
        Ok(Some(Decision::missing(out_of_date(reason))))
    }

    /// A pool that the plan did not show is never deleted, and would block the cluster for good.
    fn check_no_new_pool(&self, pools: &[NodePool]) -> Result<()> {
        let planned = self.planned_pools();
        for pool in pools {
            let is_planned = planned.contains(&(&pool.id, pool.created));
            if !is_planned && pool.state.phase != Phase::Deleting {
                let name = &pool.name;
                return Err(out_of_date(format!("the cluster has a new pool {name}")));
            }
        }
        Ok(())
    }

    fn planned_pools(&self) -> HashSet<(&'a PoolId, Option<Timestamp>)> {
        let mut pools = HashSet::new();
        for step in &self.task.plan.steps {
            if let Action::DeletePool { id, created, .. } = &step.action {
                pools.insert((id, *created));
            }
        }
        pools
    }
}
