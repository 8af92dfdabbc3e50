//! Asking the fleet's gates, and following their answers.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};

use super::{Context, StepRun};
use crate::calls::wait::LastSeen;
use crate::fleet::apply::decision::Decision;
use crate::fleet::apply::report::Outcome;
use crate::support::clock;
use crate::{Answer, Error, ErrorKind, GateContext, NodePool, Phase, PoolId, Result, State, Step};

/// How far the removal of a pool has come with the gates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct GatedRemoval {
    pool: PoolId,
    /// Whether they have let it through once. They are still asked before each write.
    allowed: bool,
}

#[derive(Clone, Copy)]
enum Question<'a> {
    BeforeStep(&'a Step),
    BeforePoolRemoval(&'a Step, &'a NodePool),
    AfterCluster,
}

impl StepRun {
    /// A check that only asks the gates, for a cluster that is known to match its spec.
    pub(in crate::fleet::apply) fn gates_only() -> Self {
        Self {
            matches_spec: true,
            ..Self::default()
        }
    }

    /// For a check: whether it has begun, or only has the gates left to ask.
    pub(in crate::fleet::apply) fn is_under_way_or_over(&self) -> bool {
        self.matches_spec || self.outcome != Outcome::NotTried
    }

    /// Whether the next turn belongs to the gates.
    pub(super) fn is_at_gate(&self, context: Context<'_>) -> bool {
        if context.is_check() {
            return self.matches_spec;
        }
        context.fleet.has_gates() && !self.admitted && !self.history.has_written()
    }

    /// The work is done. That ends a step, but the check has yet to ask the gates.
    pub(super) fn conclude(&mut self, context: Context<'_>) {
        if context.is_check() && context.fleet.has_gates() {
            self.matches_spec = true;
            self.start_afresh();
        } else {
            self.finish(context);
        }
    }

    /// The gates and the work each get the whole time limit.
    fn start_afresh(&mut self) {
        self.began = Some(clock::now());
        self.not_before = None;
        self.seen = LastSeen::default();
    }

    /// A turn in which the gates are asked whether the step may begin, or the cluster has passed.
    pub(super) async fn pass_gates(
        &mut self,
        context: Context<'_>,
        pause: Duration,
        allowed: Duration,
    ) -> Result<()> {
        let question = context
            .step()
            .map_or(Question::AfterCluster, Question::BeforeStep);
        if !self.may_go_on(context, question, pause, allowed).await? {
            return Ok(());
        }
        if context.is_check() {
            self.finish(context);
        } else {
            self.admitted = true;
            self.start_afresh();
        }
        Ok(())
    }

    /// The pool that `decision` would remove, if there are gates to ask about it.
    pub(super) fn gated_removal<'d>(
        &self,
        context: Context<'_>,
        decision: &'d Decision,
    ) -> Option<&'d NodePool> {
        let Decision::Write(write) = decision else {
            return None;
        };
        // A removal that the cloud has taken is never sent again.
        let is_gated = context.fleet.has_gates() && !self.history.has_finished(write);
        write.removed_pool().filter(|_| is_gated)
    }

    /// The time limit begins anew at the first question about a pool and at the first "go on", so
    /// that a long drain does not use up the time for the deletion.
    pub(super) async fn may_remove(
        &mut self,
        context: Context<'_>,
        pool: &NodePool,
    ) -> Result<bool> {
        let Some(step) = context.step() else {
            return Ok(false);
        };
        if self.removal.as_ref().is_none_or(|it| it.pool != pool.id) {
            self.removal = Some(GatedRemoval {
                pool: pool.id.clone(),
                allowed: false,
            });
            self.start_afresh();
        }
        let question = Question::BeforePoolRemoval(step, pool);
        let time = self.time_for_reads(context, Instant::now());
        let asking = self.may_go_on(context, question, Duration::ZERO, time);
        if !asking.await? {
            return Ok(false);
        }
        if let Some(removal) = &mut self.removal
            && !removal.allowed
        {
            removal.allowed = true;
            self.start_afresh();
        }
        Ok(true)
    }

    /// `false` if the gates want to be asked later, or the run is interrupted.
    async fn may_go_on(
        &mut self,
        context: Context<'_>,
        question: Question<'_>,
        pause: Duration,
        allowed: Duration,
    ) -> Result<bool> {
        let asking = async {
            if !pause.is_zero() {
                sleep(pause).await;
            }
            Ok(context.ask(question).await)
        };
        match context.read_within(allowed, asking).await {
            None => Ok(false),
            Some(Ok(Answer::GoOn)) => Ok(true),
            Some(Ok(Answer::Later { after, reason })) => {
                let state = State::new(Phase::Updating, "waiting at a gate").message(reason);
                self.note_state(context, state);
                self.pause_for(after.max(context.timing().poll_min));
                Ok(false)
            }
            Some(Ok(Answer::Refuse(reason))) => Err(Error::new(ErrorKind::Refused, reason)),
            Some(Err(_)) => {
                let message = match question {
                    Question::AfterCluster => "the check did not end within the time limit",
                    _ => "a gate did not answer within the time limit",
                };
                Err(Error::new(ErrorKind::Timeout, message)
                    .with_hint("allow more time with `--timeout`"))
            }
        }
    }

    /// An interrupt does not cut this short, as a gate may have something to undo.
    pub(super) async fn tell_gates_the_end(&self, context: Context<'_>) {
        let Some(step) = context.step() else {
            return;
        };
        let mut cluster = context.for_gates();
        cluster.cluster = self.history.created.as_ref().or(cluster.cluster);
        cluster.removal_was_allowed = self.removal.as_ref().is_some_and(|it| it.allowed);
        let result = self.error.as_ref().map_or(Ok(()), Err);
        let limit = context.timing().request_timeout;
        for gate in &context.fleet.gates {
            let telling = gate.step_ended(&cluster, step, result);
            if timeout(limit, telling).await.is_err() {
                tracing::warn!("a gate took too long over the end of a step, and was cut short");
            }
        }
    }
}

impl<'a> Context<'a> {
    fn for_gates(self) -> GateContext<'a> {
        GateContext {
            spec: self.task.spec,
            owner: self.task.owner,
            cluster: self.task.cluster,
            provider: self.provider(),
            removal_was_allowed: false,
        }
    }

    /// The first answer that is not "go on".
    async fn ask(self, question: Question<'_>) -> Answer {
        let cluster = self.for_gates();
        for gate in &self.fleet.gates {
            let answer = match question {
                Question::BeforeStep(step) => gate.before_step(&cluster, step).await,
                Question::BeforePoolRemoval(step, pool) => {
                    gate.before_pool_removal(&cluster, step, pool).await
                }
                Question::AfterCluster => gate.after_cluster(&cluster).await,
            };
            if answer != Answer::GoOn {
                return answer;
            }
        }
        Answer::GoOn
    }
}
