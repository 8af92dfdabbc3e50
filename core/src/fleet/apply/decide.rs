//! What a step does next. These are pure functions of the plan, the spec, the step's history and a
//! snapshot of the cloud: nothing here sends a request or reads a clock.

mod addon;
mod capacity;
mod check;
mod cluster;
mod create;
mod degraded;
mod emptying;
mod planned;
mod pool;
mod pool_deletion;
mod repair;
mod replace;
mod required;
mod takeover;
#[cfg(test)]
mod tests;
mod twins;
mod upgrade;
mod wait;
mod withdraw;

use super::decision::{Decision, out_of_date, spec_changed};
use super::history::History;
use super::snapshot::{ClusterLookup, Decided, SeenCluster, Snapshot};
use super::write::{Change, Write};
use crate::fleet::plan::broken;
use crate::policy::ownership::Ownership;
use crate::policy::pool_view::PoolView;
use crate::provider::Rules;
use crate::{
    Action, Cluster, ClusterPlan, ClusterRef, ClusterSpec, Error, ErrorKind, Field, NodePool,
    Operation, OperationKind, Phase, Result, RunState, State, Step,
};

/// One cluster's plan, with what it was made for.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) plan: &'a ClusterPlan,
    pub(super) spec: &'a ClusterSpec,
    pub(super) owner: &'a str,
    pub(super) rules: &'static dyn Rules,
    /// Whether the plan was allowed to delete left-over pools.
    pub(super) prune: bool,
    /// The cluster, once its id is known.
    pub(super) cluster: Option<&'a ClusterRef>,
}

impl<'a> Task<'a> {
    fn reference(self) -> Result<&'a ClusterRef> {
        self.cluster
            .ok_or_else(|| out_of_date("it names no cluster for this step"))
    }

    fn pool_view<'c>(self, cluster: &'c Cluster) -> PoolView<'c>
    where
        'a: 'c,
    {
        PoolView {
            rules: self.rules,
            cluster,
            owner: self.owner,
            spec_options: &self.spec.options,
        }
    }

    fn has_step(self, is_meant: impl Fn(&Action) -> bool) -> bool {
        self.plan.steps.iter().any(|step| is_meant(&step.action))
    }

    fn ownership<'c>(self, cluster: &'c Cluster) -> Ownership<'c> {
        Ownership::of(cluster.owner.as_deref(), self.owner)
    }

    /// `Ok` if the cluster is ours, or still unmarked or the former owner's as the plan saw it.
    fn check_owner(self, cluster: &Cluster) -> Result<()> {
        let is_formers = self.is_former_as_planned(cluster.owner.as_deref());
        if is_formers || self.ownership(cluster).allows_change(self.plan.unmarked) {
            return Ok(());
        }
        Err(out_of_date(format!(
            "the ownership mark of cluster {} has changed",
            cluster.id
        )))
    }

    /// A handle on whatever work is in flight on a cluster.
    fn work_on(self, cluster: &ClusterRef) -> Operation {
        Operation::new(&self.plan.provider, OperationKind::Settle, cluster.clone())
    }

    fn work_on_pool(self, view: PoolView<'_>, pool: &NodePool) -> Operation {
        self.work_on(&view.cluster.reference())
            .pool(pool.id.clone())
    }

    fn wait_for_cluster(self, cluster: &Cluster) -> Decision {
        Decision::wait_for(self.work_on(&cluster.reference()))
    }

    fn wait_for_pool(self, view: PoolView<'_>, pool: &NodePool) -> Decision {
        Decision::wait_for(self.work_on_pool(view, pool))
    }
}

/// All that one step's decision rests on.
pub(super) struct Decider<'a> {
    pub(super) task: Task<'a>,
    pub(super) step: &'a Step,
    pub(super) snapshot: &'a Snapshot,
    /// A decision notes here what it has learnt. Making it twice notes the same.
    pub(super) history: &'a mut History,
    /// Whether the step may have come from a checkpoint, whose run could have gone on elsewhere.
    pub(super) may_be_resumed: bool,
    /// Whether the step's deadline has passed.
    pub(super) is_late: bool,
}

impl<'a> Decider<'a> {
    pub(super) fn decide(&mut self) -> Decided<Decision> {
        let action = &self.step.action;
        match action {
            Action::WaitForDeletion { cluster } => return self.wait_for_deletion(cluster),
            Action::CreateCluster { version } => return self.create_cluster(version),
            _ => {}
        }
        let reference = self.task.reference()?;
        if let Some(work) = self.planned_wait(reference)? {
            return Ok(Decision::wait_for(work));
        }
        let lookup = match action {
            Action::UpdateCluster => ClusterLookup::WithOptions,
            // A deletion takes its second look later.
            Action::DeleteCluster { .. } => ClusterLookup::Once,
            _ => ClusterLookup::Confirmed,
        };
        let seen = self.snapshot.cluster(reference, lookup)?;
        let Some(seen) = self.as_planned(seen)? else {
            return match action {
                Action::DeleteCluster { request, .. } => {
                    Ok(self.after_deletion(reference, request))
                }
                // The cluster's own deletion follows, and has the last word.
                Action::DeletePool { .. } => Ok(Decision::Done),
                _ => Err(out_of_date("the cluster has gone").into()),
            };
        };
        self.task.check_owner(&seen.cluster)?;
        if let Some(waiting) = self.wait_for_our_mark(&seen.cluster) {
            return Ok(waiting);
        }
        if !self.works_in_any_state() {
            match seen.cluster.state.phase {
                Phase::Ready | Phase::Stopped => self.history.busy_refusals = 0,
                Phase::Degraded if self.goes_on_while_degraded() => {
                    return self.decide_while_degraded(seen);
                }
                Phase::Failed if self.goes_on_while_failed() => {}
                Phase::Failed if self.leads_to_start_or_stop(&seen.cluster) => {}
                Phase::Failed => return Err(broken(self.task.rules, &seen.cluster).into()),
                Phase::Deleting => return Err(out_of_date("the cluster is being deleted").into()),
                phase => {
                    let work = self.work_in_the_way(&seen.cluster.reference(), phase);
                    return Ok(Decision::wait_for(work));
                }
            }
        }
        self.decide_on(seen)
    }

    /// Whether this step is a way out of a stuck or broken cluster: a deletion or, in a plan that
    /// has an error, our mark or the lifting of protection.
    fn works_in_any_state(&self) -> bool {
        match self.step.action {
            Action::DeleteCluster { .. }
            | Action::DeletePool { .. }
            | Action::DeleteSuccessor { .. } => true,
            Action::UpdateCluster => {
                let frees_it =
                    self.plans_to_change(Field::Owner) || self.plans_to_change(Field::Protect);
                self.task.plan.error.is_some() && frees_it
            }
            _ => false,
        }
    }

    fn decide_on(&mut self, seen: &'a SeenCluster) -> Decided<Decision> {
        let cluster = &seen.cluster;
        match &self.step.action {
            Action::WaitForCluster => Ok(Decision::Done),
            Action::WaitForAddon { id, .. } => self.after_addon_wait(cluster, id),
            Action::RepairCluster => Ok(self.repair_cluster(cluster)),
            Action::StartCluster => self.start_or_stop(cluster, RunState::Running),
            Action::StopCluster => self.start_or_stop(cluster, RunState::Stopped),
            Action::UpdateCluster => self.update_cluster(cluster),
            Action::UpgradeCluster { to, more_hops } => self.upgrade_cluster(seen, to, *more_hops),
            Action::DeleteCluster {
                request,
                associated,
            } => self.delete_cluster(cluster, request, associated),
            Action::DeletePool { id, .. } => self.delete_blocking_pool(cluster, id),
            Action::InstallAddon { id, .. }
            | Action::UpdateAddon { id, .. }
            | Action::UninstallAddon { id, .. } => self.change_addon(cluster, id),
            Action::TakeOverPool { name, id } => self.take_pool_over(cluster, name, id),
            _ => self.change_pool(seen),
        }
    }

    fn start_or_stop(&self, cluster: &Cluster, goal: RunState) -> Decided<Decision> {
        let (word, change) = match goal {
            RunState::Running => ("running", Change::Start),
            RunState::Stopped => ("stopped", Change::Stop),
        };
        if self.task.spec.state != Some(goal) {
            return Err(spec_changed(format!("`state` is no longer `{word}`")).into());
        }
        if cluster.failed_and_stopped {
            return Ok(self.send_once(&cluster.state, Write::to(cluster, change)));
        }
        let is_stopped = cluster.state.phase == Phase::Stopped;
        if is_stopped == (goal == RunState::Stopped) {
            return Ok(Decision::Done);
        }
        Ok(Decision::send(cluster, change))
    }

    /// For a pool or add-on in this `state` that needs no further write: done once its `work` has
    /// settled.
    fn once_settled(&self, state: &State, work: Operation) -> Decided<Decision> {
        match state.phase {
            Phase::Failed => {
                let error = Error::new(ErrorKind::Failed, format!("it is {state}"))
                    .with_provider(&self.task.plan.provider)
                    .with_resource(&work)
                    .with_last_state(Some(state.clone()));
                Err(error.into())
            }
            Phase::Ready if self.has_unwatched_resize() => Ok(Decision::wait_for(work)),
            Phase::Ready | Phase::Stopped => Ok(Decision::Done),
            Phase::Degraded if self.history.settled || !self.history.has_written() => {
                Ok(Decision::Done)
            }
            _ => Ok(Decision::wait_for(work)),
        }
    }

    /// A pool can read as ready at its new size before its nodes have come, which only a poll sees.
    fn has_unwatched_resize(&self) -> bool {
        matches!(self.step.action, Action::UpdatePool { .. })
            && self.plans_to_change(Field::Scaling)
            && self.history.may_have_unwatched_work()
    }

    fn once_pool_has_settled(&self, view: PoolView<'_>, pool: &NodePool) -> Decided<Decision> {
        self.once_settled(&pool.state, self.task.work_on_pool(view, pool))
    }
}
