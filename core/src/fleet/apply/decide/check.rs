//! The last word on a cluster whose steps are done: a fresh read, planned against the present spec.

use super::Task;
use super::twins::{wait_for_cluster_twins, wait_for_pool_twins};
use crate::fleet::apply::decision::{Decision, out_of_date};
use crate::fleet::apply::snapshot::{ClusterLookup, Decided, Freshness, Snapshot};
use crate::fleet::plan::mismatch::{unmet, work_left};
use crate::fleet::plan::{broken, steps_left};
use crate::{Action, Cluster, Error, ErrorKind, Phase, Step};

fn creates_cluster(action: &Action) -> bool {
    matches!(action, Action::CreateCluster { .. })
}

impl Task<'_> {
    /// `follows_last_step` says that the plan's last step has ended just now.
    pub(in crate::fleet::apply) fn check(
        self,
        snapshot: &Snapshot,
        follows_last_step: bool,
    ) -> Decided<Decision> {
        let reference = self.reference()?;
        let mut listed = None;
        if self.may_have_twins() {
            // New clusters end together, so they share a listing. A create has just read one.
            let last_action = self.plan.steps.last().map(|step| &step.action);
            let freshness = if follows_last_step && last_action.is_some_and(creates_cluster) {
                Freshness::Any
            } else {
                Freshness::Now
            };
            let listing = snapshot.listing(freshness)?;
            let (_, live) = listing.namesakes(&self.plan.name, self.spec);
            if let Some(waiting) = wait_for_cluster_twins(&self.plan.name, &live) {
                return Ok(waiting);
            }
            listed = listing.with_id(&reference.id);
        }
        if listed.is_none() {
            listed = snapshot.confirmed_cluster(reference)?;
        }
        let cluster = listed.ok_or_else(|| out_of_date("the cluster has gone"))?;

        self.check_owner(cluster)?;
        match cluster.state.phase {
            Phase::Failed => return Err(broken(self.rules, cluster).into()),
            // Its health may lag behind the steps that mend it.
            Phase::Degraded => return Ok(Decision::Pause(cluster.state.clone())),
            Phase::Deleting => return Err(out_of_date("the cluster is being deleted").into()),
            _ => {}
        }
        let whole = snapshot.details(cluster, self.spec)?;
        if let Some(waiting) = wait_for_pool_twins(self, whole) {
            return Ok(waiting);
        }
        // A takeover keeps its left-over pools.
        let prune = self.prune && self.plan.left_over_pools.is_empty();
        match steps_left(self.pool_view(&whole.cluster), self.spec, prune) {
            Ok(steps) => Ok(self.judge_steps_left(&whole.cluster, &steps)),
            Err(error) if error.kind() == ErrorKind::OutOfDate => {
                Ok(Decision::missing(out_of_date(error.message())))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Whether the cluster is so new that another run may have made one too.
    fn may_have_twins(self) -> bool {
        let planned_phase = self.plan.state.as_ref().map(|state| state.phase);
        let is_new = planned_phase == Some(Phase::Creating) || self.has_step(creates_cluster);
        is_new && self.spec.id.is_none()
    }

    /// Work in flight is waited for first, as it decides what the cluster will be.
    fn judge_steps_left(self, cluster: &Cluster, steps: &[Step]) -> Decision {
        if steps.is_empty() {
            return Decision::Done;
        }
        if let Some(wait) = steps.iter().find(|step| step.action.is_wait()) {
            return Decision::wait_for(self.work_awaited_by(&wait.action, &cluster.reference()));
        }
        let message = format!(
            "the cluster does not match its spec, and still needs: {}",
            work_left(steps.iter())
        );
        Decision::missing(Error::new(ErrorKind::OutOfDate, message).with_hint("apply again"))
    }

    /// For an `update` that has failed: its fields that still differ, with both values.
    pub(in crate::fleet::apply) fn unmet_fields(
        self,
        snapshot: &Snapshot,
        update: &Action,
    ) -> Decided<Option<String>> {
        let Some(seen) = snapshot.cluster(self.reference()?, ClusterLookup::Once)? else {
            return Ok(None);
        };
        let whole = snapshot.details(&seen.cluster, self.spec)?;
        let steps = steps_left(self.pool_view(&whole.cluster), self.spec, false)?;
        let is_same_update = |step: &&Step| match (&step.action, update) {
            (Action::UpdatePool { name, .. }, Action::UpdatePool { name: ours, .. }) => {
                name == ours
            }
            (action, ours) => action == ours,
        };
        let left = steps.iter().find(is_same_update);
        Ok(left.map(|step| unmet(&step.edits)))
    }
}
