//! The steps that repair a failed cluster or pool, on a cloud where a failure describes only the
//! last operation.
//!
//! A repair sends the present settings again, so it fails for ever if they are the cause. It
//! therefore comes first, except for the steps that may remove a cause.

use super::cluster::Planner;
use super::unhealthy::broken;
use crate::policy::health::may_cure_pool;
use crate::policy::pool_view::PoolView;
use crate::provider::Rules;
use crate::{
    Action, Cluster, ClusterSpec, Edit, Error, ErrorKind, Feature, Field, Impact, NodePool, Phase,
    PoolId, Result, Step,
};

/// What to do about a failure that a repair may mend.
pub(crate) const REPAIR_HINT: &str = "remove the cause, and `apply` repairs it";

/// It may take up an upgrade that broke off, and so restart nodes.
fn repair(action: Action) -> Step {
    Step::new(action, Impact::Rolling, Vec::new())
}

impl Planner<'_> {
    /// The repair of a pool, if it has failed, is ours and its cloud can do that.
    pub(super) fn plan_pool_repair(&mut self, view: PoolView<'_>, pool: &NodePool) -> Option<Step> {
        let is_due = pool.state.phase == Phase::Failed && view.is_ours(pool) && !view.is_implicit();
        if !is_due || !self.can(Feature::Repair) {
            return None;
        }
        self.warnings
            .push(format!("pool {} is {}", pool.name, pool.state));
        Some(repair(Action::RepairPool {
            name: pool.name.clone(),
            id: pool.id.clone(),
        }))
    }

    /// Puts a failed cluster's repair among the steps that have been scheduled.
    pub(super) fn plan_cluster_repair(&mut self, seen: &Cluster) {
        if seen.state.phase != Phase::Failed || !self.can(Feature::Repair) {
            return;
        }
        if seen.failed_and_stopped && self.want.state.is_some() {
            // Its start or stop is scheduled already, and mends it.
            return;
        }
        self.free_cluster_first();
        let mut stage = 0;
        for step in &self.schedule.steps {
            if matches!(step.action, Action::UpgradeCluster { .. }) {
                break;
            }
            if goes_before_repair(self.pool_view(seen), step) {
                stage = step.stage + 1;
            }
        }
        self.schedule.insert(stage, repair(Action::RepairCluster));
    }

    /// Moves our mark and the lifting of protection to the front. A cluster has to be ours before
    /// it is repaired, and one that is beyond repair has to stay deletable.
    fn free_cluster_first(&mut self) {
        let mut edits = Vec::new();
        self.schedule.steps.retain_mut(|step| {
            if step.action != Action::UpdateCluster {
                return true;
            }
            edits.extend(step.edits.extract_if(.., |edit| frees_cluster(edit)));
            !step.edits.is_empty()
        });
        if !edits.is_empty() {
            let step = Step::in_place(Action::UpdateCluster, edits);
            self.schedule.insert(0, step);
        }
    }
}

/// `Ok` unless only a start or a stop can mend the cluster, and its spec does not say which.
pub(super) fn check_state_is_stated(want: &ClusterSpec, cluster: &Cluster) -> Result<()> {
    if !cluster.failed_and_stopped || want.state.is_some() {
        return Ok(());
    }
    let message = format!("cluster {} is stopped and {}", cluster.id, cluster.state);
    let error = Error::new(ErrorKind::Failed, message).with_last_state(Some(cluster.state.clone()));
    Err(error.with_hint("set `state: running` to start it, or `state: stopped` to stop it again"))
}

fn frees_cluster(edit: &Edit) -> bool {
    edit.kind() == Field::Owner || (edit.kind() == Field::Protect && edit.to == false)
}

fn goes_before_repair(view: PoolView<'_>, step: &Step) -> bool {
    let has_failed = |id: &PoolId| {
        let pool = view.pool(id);
        pool.is_some_and(|pool| pool.state.phase == Phase::Failed)
    };
    match &step.action {
        Action::UpdateCluster => {
            let mut edits = step.edits.iter();
            edits.any(|edit| frees_cluster(edit) || edit.kind() == Field::Options)
        }
        Action::UpdateAddon { .. }
        | Action::UninstallAddon { .. }
        | Action::DeleteSuccessor { .. } => true,
        Action::UpdatePool { id: Some(id), .. } => {
            has_failed(id) && may_cure_pool(&step.edits, step.impact == Impact::Destructive)
        }
        Action::ReplacePool { id, .. } | Action::PrunePool { id, .. } => has_failed(id),
        _ => false,
    }
}

/// The failure that the first repair among `steps` is for, or a start or stop in its place.
pub(super) fn failure_to_repair(
    rules: &dyn Rules,
    cluster: &Cluster,
    steps: &[Step],
) -> Option<Error> {
    if cluster.failed_and_stopped {
        return Some(broken(rules, cluster));
    }
    let step = steps.iter().find(|step| step.action.is_repair())?;
    let Action::RepairPool { id, .. } = &step.action else {
        return Some(broken(rules, cluster));
    };
    let pool = cluster.pools().iter().find(|pool| pool.id == *id)?;
    let message = format!("pool {} ({id}) is {}", pool.name, pool.state);
    let error = Error::new(ErrorKind::Failed, message).with_last_state(Some(pool.state.clone()));
    Some(error.with_hint(REPAIR_HINT))
}
