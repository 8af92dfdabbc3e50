//! One cluster's steps, stage by stage, and then the check that it matches its spec.

use std::ops::Not;
use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use tracing::{Instrument, info_span};

use super::decide::Task;
use super::machine::{Context, Mode, StepRun};
use super::report::{ClusterReport, Outcome, StepReport};
use super::shared::{SharedAccount, SharedStage};
use crate::fleet::member::Member;
use crate::{ClusterPlan, ClusterRef, Condition, Consents, Error, Fleet, Hold, Operation};

/// One cluster's plan, and how far each of its steps has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ClusterRun {
    pub(super) plan: ClusterPlan,
    steps: Vec<StepRun>,
    #[serde(default)]
    check: StepRun,
    /// Whether something has happened since its check, so that a later wave needs another.
    #[serde(default, rename = "checkIsStale", skip_serializing_if = "Not::not")]
    check_is_stale: bool,
    /// Why it will not be started.
    #[serde(default, rename = "heldBack", skip_serializing_if = "Option::is_none")]
    held_back: Option<Error>,
}

impl ClusterRun {
    pub(super) fn new(plan: ClusterPlan) -> Self {
        Self {
            steps: vec![StepRun::default(); plan.steps.len()],
            check: StepRun::default(),
            check_is_stale: false,
            held_back: None,
            plan,
        }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.steps
            .iter()
            .any(|run| run.outcome != Outcome::NotTried)
    }

    pub(super) fn has_ended(&self) -> bool {
        let is_checking = self.is_to_be_checked() && !self.check.has_ended();
        self.is_held_back() || (self.open_stage().is_none() && !is_checking)
    }

    /// Whether it has steps, none of which has begun.
    pub(super) fn awaits_its_turn(&self) -> bool {
        !self.steps.is_empty() && !self.has_begun() && !self.is_held_back()
    }

    pub(super) fn is_held_back(&self) -> bool {
        self.held_back.is_some()
    }

    pub(super) fn hold_back(&mut self, reason: &Error) {
        if self.awaits_its_turn() {
            self.held_back = Some(reason.clone());
        }
    }

    /// Whether it takes up one of the places of clusters that are worked on at once.
    pub(super) fn is_under_way(&self) -> bool {
        let has_open_steps = self.has_begun() && self.open_stage().is_some();
        has_open_steps || self.check.outcome == Outcome::Running
    }

    /// Whether it stands, and needs no step.
    pub(super) fn is_unchanged(&self) -> bool {
        self.plan.condition == Condition::Unchanged && self.plan.cluster.is_some()
    }

    pub(super) fn forget_check(&mut self) {
        self.check_is_stale = true;
    }

    /// Has the gates asked about a cluster that matches its spec, unless that has been done. Says
    /// whether they will be.
    pub(super) fn ask_for_check(&mut self) -> bool {
        let is_needed = self.check_is_stale || !self.check.is_under_way_or_over();
        if is_needed {
            self.check = StepRun::gates_only();
            self.check_is_stale = false;
        }
        is_needed
    }

    /// Whether it counts towards the fleet's limit on failures.
    pub(super) fn has_failed(&self) -> bool {
        let mut runs = self.steps.iter().chain([&self.check]);
        self.plan.condition == Condition::Failed || runs.any(|run| run.outcome == Outcome::Failed)
    }

    /// Whether the plan found it or a pool failed, and the run has yet to repair that.
    pub(super) fn awaits_repair(&self) -> bool {
        let mut steps = self.plan.steps.iter().zip(&self.steps);
        !self.has_failed() && steps.any(|(step, run)| step.action.is_repair() && !run.has_ended())
    }

    /// Its hold on later waves, if its plan, a step or its check has an error.
    pub(super) fn hold(&self) -> Option<Hold> {
        let mut steps = self.plan.steps.iter().zip(&self.steps);
        if let Some((step, _)) = steps.find(|(_, run)| run.outcome == Outcome::Failed) {
            return Some(Hold::new(&self.plan, format!("`{}` failed", step.action)));
        }
        let error = self.plan.error.as_ref().or(self.check.error.as_ref())?;
        Some(Hold::new(&self.plan, error.message()))
    }

    /// Whether its steps are done and were to make it match its spec, or the gates are to be asked
    /// about it though it had none.
    fn is_to_be_checked(&self) -> bool {
        let was_changed = matches!(self.plan.condition, Condition::Create | Condition::Change)
            && self.steps.iter().all(|run| run.outcome == Outcome::Done);
        was_changed || self.check.is_under_way_or_over()
    }

    /// The stage to work on. After a failure, only the steps of the same stage still run to their
    /// end.
    fn open_stage(&self) -> Option<usize> {
        let steps = || self.plan.steps.iter().zip(&self.steps);
        let (first, _) = steps().find(|(_, run)| run.outcome != Outcome::Done)?;
        let is_open = steps().any(|(step, run)| step.stage == first.stage && !run.has_ended());
        is_open.then_some(first.stage)
    }

    fn cluster(&self) -> Option<ClusterRef> {
        let mut created = self
            .steps
            .iter()
            .filter_map(|run| run.history.created.as_ref());
        self.plan
            .cluster
            .as_ref()
            .or_else(|| created.next())
            .cloned()
    }

    pub(super) fn operations(&self) -> impl Iterator<Item = &Operation> {
        let runs = self.steps.iter().chain([&self.check]);
        runs.filter_map(|run| run.operation.as_ref())
    }

    /// Fails the run of a cluster that the fleet does not have as it was planned.
    pub(super) fn abandon(&mut self, error: &Error) {
        let fail = |run: &mut StepRun| {
            run.outcome = Outcome::Failed;
            run.error = Some(error.clone());
        };
        if self.is_to_be_checked() {
            fail(&mut self.check);
        }
        let stage = self.open_stage();
        for (step, run) in self.plan.steps.iter().zip(&mut self.steps) {
            if Some(step.stage) == stage && !run.has_ended() {
                fail(run);
            }
        }
    }

    pub(super) fn report(&self) -> ClusterReport {
        let mut steps = Vec::new();
        for (step, run) in self.plan.steps.iter().zip(&self.steps) {
            steps.push(StepReport {
                step: step.clone(),
                outcome: run.outcome,
                error: run.error.clone(),
                operation: run.operation.clone(),
            });
        }
        let error = self.plan.error.as_ref().or(self.check.error.as_ref());
        let error = error.or(self.held_back.as_ref());
        let mut report = ClusterReport {
            name: self.plan.name.clone(),
            provider: self.plan.provider.clone(),
            wave: self.plan.wave,
            cluster: self.cluster(),
            condition: self.plan.condition,
            error: error.cloned(),
            check: self.is_to_be_checked().then_some(self.check.outcome),
            steps,
            plan_again: false,
        };
        let has_errors = report.errors().next().is_some();
        let plan_again = has_errors && report.errors().all(Error::should_plan_again);
        report.plan_again = plan_again;
        report
    }
}

/// Carries out one cluster's run.
pub(super) struct Runner<'a> {
    pub(super) run: &'a mut ClusterRun,
    pub(super) fleet: &'a Fleet,
    pub(super) member: &'a Member,
    pub(super) account: &'a SharedAccount,
    pub(super) consents: Consents,
    /// The cluster's place in the plan.
    pub(super) index: usize,
    pub(super) mode: Mode,
}

impl Runner<'_> {
    /// Goes as far as the mode allows. Gives the pause until more can be done, unless the run has
    /// ended.
    pub(super) async fn proceed(&mut self) -> Option<Duration> {
        let ClusterPlan { name, provider, .. } = &self.run.plan;
        let span = info_span!("apply", cluster = %name, provider = %provider);
        async move {
            let member = self.member.resolved(self.fleet, &self.run.plan).await;
            while !self.run.has_ended() {
                if let Some(pause) = self.run_next_stage(&member).await {
                    return Some(pause);
                }
            }
            None
        }
        .instrument(span)
        .await
    }

    /// Runs the steps of the open stage together, or else the check.
    async fn run_next_stage(&mut self, member: &Member) -> Option<Duration> {
        let stage = self.run.open_stage();
        let cluster = self.run.cluster();
        let ClusterRun {
            plan, steps, check, ..
        } = &mut *self.run;
        let context = Context {
            fleet: self.fleet,
            member,
            account: self.account,
            stage: &SharedStage::new(),
            mode: self.mode,
            task: Task {
                plan,
                spec: &member.spec,
                owner: &member.owner,
                rules: member.rules,
                prune: self.consents.prune,
                cluster: cluster.as_ref(),
            },
            cluster_index: self.index,
            step_index: None,
            is_first_turn: true,
        };
        let Some(stage) = stage else {
            return check.drive(context).instrument(info_span!("check")).await;
        };
        let mut running = Vec::new();
        for (index, (step, run)) in plan.steps.iter().zip(steps).enumerate() {
            if step.stage == stage && !run.has_ended() {
                let context = Context {
                    step_index: Some(index),
                    ..context
                };
                let span = info_span!("step", action = %step.action);
                running.push(run.drive(context).instrument(span));
            }
        }
        let pauses = join_all(running).await;
        pauses.into_iter().flatten().min()
    }
}
