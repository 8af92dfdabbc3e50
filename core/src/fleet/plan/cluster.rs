//! The steps for one cluster: a pure function of what is wanted, what was seen and the cloud's
//! rules.

use std::borrow::Cow;

use super::UntouchedPool;
use super::creation::{creation_edits, expected, first_call};
use super::mismatch::{manifest_field, work_left};
use super::nodes;
use super::pools::PoolSteps;
use super::repair::failure_to_repair;
use super::schedule::Schedule;
use super::unhealthy::is_record;
use super::versions::{Upgrade, outstanding_upgrade};
use crate::policy::admit::cluster_omissions;
use crate::policy::diff::Diff;
use crate::policy::in_place::{Resource, in_place_fault};
use crate::policy::pool_view::PoolView;
use crate::policy::successor::Successor;
use crate::policy::takeover::Takeover;
use crate::provider::{Effect, Rules};
use crate::{
    Action, Cluster, ClusterSpec, ClusterUpdate, Consents, Edit, Error, ErrorKind, Fault, Feature,
    Field, Impact, Phase, Result, RunState, State, Step, Version,
};

/// Collects one cluster's steps, and all else that its plan says.
pub(super) struct Planner<'a> {
    pub(super) rules: &'a dyn Rules,
    pub(super) want: &'a ClusterSpec,
    pub(super) owner: &'a str,
    pub(super) consents: Consents,
    pub(super) schedule: Schedule,
    /// The steps that have to wait until a degraded cluster has recovered.
    pub(super) deferred: Vec<Step>,
    /// The owner from which the cluster or its pools are taken over.
    pub(super) former_owner: Option<String>,
    pub(super) faults: Vec<Fault>,
    /// Named pools that are broken, and that no step would mend.
    pub(super) failures: Vec<Fault>,
    pub(super) warnings: Vec<String>,
    pub(super) not_compared: Vec<String>,
    pub(super) left_over_pools: Vec<UntouchedPool>,
    pub(super) unmanaged_pools: Vec<UntouchedPool>,
    pub(super) successors: Vec<Successor>,
    /// Whether the cluster being compared is only what a create call is expected to make.
    pub(super) is_new: bool,
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        rules: &'a dyn Rules,
        want: &'a ClusterSpec,
        owner: &'a str,
        consents: Consents,
    ) -> Self {
        Self {
            rules,
            want,
            owner,
            consents,
            schedule: Schedule::default(),
            deferred: Vec::new(),
            former_owner: None,
            faults: Vec::new(),
            failures: Vec::new(),
            warnings: Vec::new(),
            not_compared: Vec::new(),
            left_over_pools: Vec::new(),
            unmanaged_pools: Vec::new(),
            successors: Vec::new(),
            is_new: false,
        }
    }

    pub(super) fn can(&self, feature: Feature) -> bool {
        self.rules.capabilities().has(feature)
    }

    /// Plans the create call, and then whatever that call cannot carry.
    pub(super) fn create(&mut self, version: &Version) {
        self.faults.extend(cluster_omissions(self.rules, self.want));
        let first = first_call(self.rules, self.want, version);
        let action = Action::CreateCluster {
            version: version.clone(),
        };
        self.schedule
            .push(Step::in_place(action, creation_edits(&first)));
        self.is_new = true;
        self.converge(&expected(self.rules, &first, self.owner), &[]);
    }

    /// Plans the changes to a cluster that we may change, whose pools and managed add-ons have been
    /// read. This is where the order of steps is set.
    pub(super) fn converge(&mut self, seen: &Cluster, upgrades: &[Upgrade]) {
        let is_degraded = seen.state.phase == Phase::Degraded;
        let starts = self.wants_state(RunState::Running) && !seen.state.is_ready() && !is_degraded;
        let stops = self.wants_state(RunState::Stopped) && seen.state.phase != Phase::Stopped;
        let mut cluster = Cow::Borrowed(seen);
        let takeover = Takeover::of(self.pool_view(seen), self.want);
        if let Some(takeover) = takeover {
            self.begin_takeover(takeover);
            cluster = Cow::Owned(takeover.result());
        }
        if starts {
            let started = cluster.to_mut();
            started.state = State::new(Phase::Ready, "running");
            started.failed_and_stopped = false;
        }
        self.note_cluster_state(seen);
        self.check_version(&cluster, upgrades);
        let pools = self.plan_pools(&cluster);
        let addons = self.plan_addons(&cluster);
        let awaits_capacity = self.awaits_capacity(&cluster, &pools);

        let mut start = starts.then(|| {
            let edits = vec![state_edit(seen, RunState::Running)];
            Step::in_place(Action::StartCluster, edits)
        });
        // A successor goes only if its predecessor has a ready node to go back to.
        if seen.state.phase == Phase::Stopped && !pools.unfit_successors.is_empty() {
            self.schedule.in_sequence(start.take());
        }
        // A stuck successor may be what keeps the cluster busy, so it goes before any wait.
        self.schedule.in_sequence(pools.unfit_successors);
        if seen.state.is_changing() {
            self.schedule.push(Step::wait(Action::WaitForCluster));
        }
        if let Some(takeover) = takeover {
            self.take_pools_over(takeover);
        }
        self.schedule.in_parallel(pools.deletion_waits);
        self.schedule.in_sequence(start);
        self.schedule_pool_changes(pools.repairs);
        self.plan_cluster_update(&cluster, awaits_capacity);
        self.schedule.in_sequence(addons.before_pools);
        self.schedule_pool_changes(pools.updates);
        // What degrades a cluster may never settle, and must not hold up the steps that mend it.
        if !is_degraded {
            self.schedule.in_parallel(pools.readiness_waits);
            if !upgrades.is_empty() {
                self.schedule.in_parallel(pools.waits_before_upgrade);
            }
            self.schedule.in_parallel(addons.waits);
        }
        self.plan_upgrades(&cluster, upgrades, &pools.upgradable);
        self.schedule_pool_changes(pools.creations);
        self.schedule
            .in_sequence(pools.replacements.into_iter().map(|it| it.step));
        self.schedule_pool_changes(pools.scale_downs);
        // The pools' other steps may mend what made a roll fail.
        self.resume_failed_rolls(&pools.upgradable);
        if !is_degraded {
            self.schedule.in_parallel(addons.waits_for_nodes);
        }
        self.schedule.in_sequence(addons.changes);
        self.schedule.in_sequence(pools.prunings);
        if stops {
            let edits = vec![state_edit(seen, RunState::Stopped)];
            let nodes = self.pool_view(seen).all_emptied();
            self.schedule
                .push(Step::destructive(Action::StopCluster, edits, nodes));
        }
        if is_degraded {
            self.defer_until_recovered();
        }
        self.plan_cluster_repair(seen);
        self.check_stopped_cluster(&cluster);
    }

    pub(super) fn pool_view<'c>(&self, cluster: &'c Cluster) -> PoolView<'c>
    where
        'a: 'c,
    {
        PoolView {
            rules: self.rules,
            cluster,
            owner: self.owner,
            spec_options: &self.want.options,
        }
    }

    fn wants_state(&self, state: RunState) -> bool {
        self.want.state == Some(state) && self.can(Feature::StopCluster)
    }

    fn note_cluster_state(&mut self, seen: &Cluster) {
        if seen.state.phase == Phase::Stopped && self.want.state.is_none() {
            let warning = "it is stopped; set `state: running` to start it, or \
                           `state: stopped` to keep it so";
            self.warnings.push(warning.into());
        }
        self.warnings.extend_from_slice(&seen.warnings);
        if self.want.protect.is_some() && seen.protection_unknown.is_some() {
            self.not_compared.push(Field::Protect.to_string());
        }
    }

    /// Refuses steps that a cluster which stays stopped would not take.
    fn check_stopped_cluster(&mut self, cluster: &Cluster) {
        let is_closed = (cluster.state.phase == Phase::Stopped || cluster.failed_and_stopped)
            && self.rules.constraints().stopped_clusters_take_no_changes;
        let is_taken = |step: &&Step| {
            let only_records =
                step.action == Action::UpdateCluster && step.edits.iter().all(is_record);
            step.action.is_wait() || step.action == Action::StopCluster || only_records
        };
        let mut refused = self
            .schedule
            .steps
            .iter()
            .filter(|it| !is_taken(it))
            .peekable();
        if is_closed && refused.peek().is_some() {
            let work = work_left(refused);
            let message = format!("a stopped cluster takes no changes, and this needs: {work}");
            let hint = "set `state: running`, and stop it again afterwards";
            self.faults.push(Fault::new("state", message).hint(hint));
        }
    }

    /// Whether a pool is yet to be created, to grow or to become ready.
    fn awaits_capacity(&self, cluster: &Cluster, pools: &PoolSteps<'_>) -> bool {
        let view = self.pool_view(cluster);
        let by_name = view.by_name();
        for want in &self.want.node_pools {
            for pool in by_name.standing(&want.name) {
                let nodes = view.resized(pool, want.scaling);
                if nodes.after > nodes.before {
                    return true;
                }
            }
        }
        !pools.creations.is_empty()
            || !pools.replacements.is_empty()
            || !pools.readiness_waits.is_empty()
    }

    fn plan_cluster_update(&mut self, cluster: &Cluster, awaits_capacity: bool) {
        let owner = self.can(Feature::MarkExisting).then_some(self.owner);
        let diff = ClusterUpdate::toward(self.want, owner).diff(self.rules, cluster);
        for (edit, effect) in &diff.changes {
            // The cluster's update comes before the pools' steps, which may depend on it.
            if awaits_capacity && *effect == Effect::Destructive {
                let message = "this ends nodes before the pools' new nodes are ready";
                let hint = "apply the pools first, and make this change afterwards";
                self.faults
                    .push(Fault::new(spec_path("", edit), message).hint(hint));
            }
        }
        if self.needs_update("", &diff, Resource::Cluster) {
            let mut step = Step::new(Action::UpdateCluster, diff.impact(), diff.edits());
            if step.impact == Impact::Destructive {
                step.nodes = nodes::moved(self.pool_view(cluster), &step.edits);
            }
            self.schedule.push(step);
        }
    }

    pub(super) fn schedule_pool_changes(&mut self, steps: Vec<Step>) {
        if self.can(Feature::ConcurrentPoolChanges) {
            self.schedule.in_parallel(steps);
        } else {
            self.schedule.in_sequence(steps);
        }
    }

    /// Whether `diff` calls for an update. What cannot be done in place becomes a fault instead.
    /// `at` is the resource's path in the manifest.
    pub(super) fn needs_update(&mut self, at: &str, diff: &Diff, resource: Resource) -> bool {
        if !self.is_new {
            for path in &diff.not_compared {
                self.not_compared.push(path_within(at, path));
            }
            self.warnings.extend(new_nodes_only(at, diff));
        }
        let mut is_possible = true;
        for (edit, effect) in &diff.changes {
            if let Some(mut fault) = in_place_fault(self.rules, resource, edit, effect) {
                fault.path = spec_path(at, edit);
                self.faults.push(fault);
                is_possible = false;
            }
        }
        is_possible && !diff.is_empty()
    }
}

/// The steps that a new plan would have for a cluster that has been read in full. Only pruning
/// needs consent here, as any other step stands for a difference from the spec.
///
/// # Errors
/// `OutOfDate` with the faults that would refuse that plan, or `Failed` with the pools that have
/// failed.
pub(crate) fn steps_left(view: PoolView<'_>, want: &ClusterSpec, prune: bool) -> Result<Vec<Step>> {
    let consents = Consents {
        adopt: true,
        prune,
        allow_replace: true,
        ..Consents::default()
    };
    let mut planner = Planner::new(view.rules, want, view.owner, consents);
    planner.converge(
        view.cluster,
        outstanding_upgrade(view.cluster, want).as_slice(),
    );
    if !planner.faults.is_empty() {
        return Err(Error::from_faults(ErrorKind::OutOfDate, planner.faults));
    }
    if !planner.failures.is_empty() {
        return Err(Error::from_faults(ErrorKind::Failed, planner.failures));
    }
    match failure_to_repair(view.rules, view.cluster, &planner.schedule.steps) {
        Some(error) => Err(error),
        None => Ok(planner.schedule.steps),
    }
}

/// The warning for the edits that the present nodes will not get.
fn new_nodes_only(at: &str, diff: &Diff) -> Option<String> {
    let mut paths = Vec::new();
    for (edit, effect) in &diff.changes {
        if *effect == Effect::NewNodesOnly {
            paths.push(spec_path(at, edit));
        }
    }
    if paths.is_empty() {
        return None;
    }
    let paths = paths.join("`, `");
    Some(format!(
        "the change to `{paths}` reaches only new nodes; the present ones stay as they are"
    ))
}

/// Where a manifest states an edit's field.
pub(super) fn spec_path(at: &str, edit: &Edit) -> String {
    path_within(at, manifest_field(edit))
}

fn path_within(at: &str, field: &str) -> String {
    if at.is_empty() {
        field.into()
    } else {
        format!("{at}.{field}")
    }
}

fn state_edit(seen: &Cluster, to: RunState) -> Edit {
    let from = if seen.state.is_ready() {
        "running"
    } else {
        seen.state.phase.as_str()
    };
    Edit::new(Field::State, from, to)
}
