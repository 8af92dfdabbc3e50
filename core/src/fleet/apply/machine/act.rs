//! A turn in which a step reads, decides and follows its decision.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::{Context, Mode, StepRun};
use crate::fleet::apply::decide::Decider;
use crate::fleet::apply::decision::Decision;
use crate::fleet::apply::doubt::Doubt;
use crate::fleet::apply::history::History;
use crate::fleet::apply::snapshot::{Freshness, Snapshot};
use crate::support::clock;
use crate::{
    ClusterRef, Error, ErrorKind, EventKind, Operation, OperationKind, PoolId, Result, Retry, Step,
};

impl StepRun {
    pub(super) async fn act(
        &mut self,
        context: Context<'_>,
        pause: Duration,
        allowed: Duration,
    ) -> Result<()> {
        let began = Instant::now();
        let mut read_at = clock::now();
        let deciding = async {
            if !pause.is_zero() {
                sleep(pause).await;
            }
            context.stage.let_queued_writes_pass().await;
            read_at = clock::now();
            self.decide(context, Freshness::Now).await
        };
        let Some(mut decision) = context.read_within(allowed, deciding).await else {
            return Ok(());
        };

        let mut write_slot = None;
        if matches!(decision, Ok(Decision::Write(_))) {
            let queued = Instant::now();
            let queueing = async {
                write_slot = context.stage.write_slot().await;
                // A write must not rest on an old read, however many others were ahead of it.
                let window = context.timing().window;
                if queued.elapsed() > window {
                    return self.decide(context, Freshness::Within(window)).await;
                }
                decision
            };
            let time_left = allowed.saturating_sub(began.elapsed());
            let Some(confirmed) = context.read_within(time_left, queueing).await else {
                return Ok(());
            };
            decision = confirmed;
        }
        let result = self.follow(context, decision, read_at).await;
        drop(write_slot);
        result
    }

    async fn decide(&mut self, context: Context<'_>, freshness: Freshness) -> Result<Decision> {
        let known = self.found(context);
        let decide = |snapshot: &Snapshot| match context.step() {
            Some(step) => self.decider(context, step, snapshot).decide(),
            None => context.task.check(snapshot, context.is_first_turn),
        };
        let decision = context.reader(freshness).decide(decide).await;
        let found = self.found(context);
        if let Some((cluster, pool)) = found.clone().filter(|_| found != known) {
            let provider = &context.task.plan.provider;
            let mut handle = Operation::new(provider, OperationKind::Settle, cluster);
            handle.pool = pool;
            self.tell(context, EventKind::Found(handle));
        }
        decision
    }

    /// The cluster or pool that this step is to create, if its id came from a read and not from
    /// the reply to its create.
    fn found(&self, context: Context<'_>) -> Option<(ClusterRef, Option<PoolId>)> {
        let History {
            created,
            found_pool,
            own_id,
            ..
        } = &self.history;
        let cluster = created
            .as_ref()
            .or(found_pool.as_ref().and(context.task.cluster))?;
        let id = found_pool
            .as_ref()
            .map_or(cluster.id.as_str(), PoolId::as_str);
        (own_id.as_deref() != Some(id)).then(|| (cluster.clone(), found_pool.clone()))
    }

    pub(super) fn decider<'a>(
        &'a mut self,
        context: Context<'a>,
        step: &'a Step,
        snapshot: &'a Snapshot,
    ) -> Decider<'a> {
        Decider {
            task: context.task,
            step,
            snapshot,
            may_be_resumed: context.mode == Mode::Return,
            is_late: self.deadline(context).has_passed(),
            history: &mut self.history,
        }
    }

    /// `read_at` is when the reads behind the decision began.
    async fn follow(
        &mut self,
        context: Context<'_>,
        mut decision: Result<Decision>,
        read_at: Timestamp,
    ) -> Result<()> {
        self.not_before = None;
        if let Err(error) = &decision
            && self.outlasts_failed_read(context, error)
        {
            self.pause_after(context, error.clone());
            return Ok(());
        }
        if !matches!(decision, Ok(Decision::IfItLasts(..))) {
            self.doubt = Doubt::default();
        }
        let timing = context.timing();
        // The pool whose removal the gates have just allowed.
        let mut released = None;
        loop {
            if let Ok(decided) = &decision
                && let Some(pool) = self.gated_removal(context, decided)
                && released.as_ref() != Some(&pool.id)
            {
                if !self.may_remove(context, pool).await? {
                    return Ok(());
                }
                released = Some(pool.id.clone());
                let Some(again) = self.decide_again(context).await else {
                    return Ok(());
                };
                decision = again;
                continue;
            }
            match decision? {
                Decision::IfItLasts(suspicion, outcome) => {
                    // The check's work is over, so at its deadline a difference is no time-out.
                    let must_conclude = context.is_check() && self.deadline(context).has_passed();
                    if self.doubt.confirms(suspicion, read_at, &timing) || must_conclude {
                        decision = *outcome;
                        continue;
                    }
                    self.seen.obstacle = outcome.err();
                    self.pause_for(self.doubt.pause(&timing));
                }
                Decision::Done => self.conclude(context),
                Decision::Await(operation) => self.operation = Some(*operation),
                Decision::Pause(state) => {
                    self.note_state(context, state);
                    self.pause_for(timing.poll_interval(self.elapsed()));
                }
                Decision::Write(write) => self.write(context, &write, read_at).await?,
            }
            return Ok(());
        }
    }

    /// A gate may have taken long, and a write must not rest on an old read. `None` if this turn
    /// is over.
    async fn decide_again(&mut self, context: Context<'_>) -> Option<Result<Decision>> {
        let allowed = self.time_for_reads(context, Instant::now());
        let deciding = self.decide(context, Freshness::Now);
        match context.read_within(allowed, deciding).await? {
            Err(error) if self.outlasts_failed_read(context, &error) => {
                self.pause_after(context, error);
                None
            }
            decision => Some(decision),
        }
    }

    /// Once work may be running, a failed read is no reason to walk away from it.
    fn outlasts_failed_read(&mut self, context: Context<'_>, error: &Error) -> bool {
        let has_work = self.history.has_written() || self.removal.is_some() || context.is_check();
        let is_worth_repeating = has_work || error.kind() != ErrorKind::Transport;
        (error.retry() != Retry::No && is_worth_repeating) || self.doubts_absence(error)
    }
}
