//! One step's loop: read, decide, write, wait. All of its state can be stored, and no write is
//! repeated blindly.

mod act;
mod context;
mod fail;
mod gates;
mod send;
mod wait;

use std::ops::Not;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

pub(super) use self::context::{Context, Mode};
use self::gates::GatedRemoval;
use super::decision::Suspicion;
use super::doubt::Doubt;
use super::history::History;
use super::report::Outcome;
use crate::calls::wait::{Deadline, GRACE, LOOKS_AT_NOTHING, LastSeen, read_limit};
use crate::support::clock;
use crate::{Error, ErrorKind, EventKind, Operation, Result, State};

/// How many turns past its deadline a step gets to finish, or to see a state for its error to name.
const LATE_TURNS: u32 = 4;

/// How far one step has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StepRun {
    pub(super) outcome: Outcome,
    pub(super) error: Option<Error>,
    /// The work being waited for.
    pub(super) operation: Option<Operation>,
    #[serde(flatten)]
    pub(super) history: History,
    /// What the deadline counts from: the start, the first write, the end of the latest write's
    /// work, or either end of the gates' turn.
    began: Option<Timestamp>,
    /// When to decide again, if the step is pausing.
    not_before: Option<Timestamp>,
    /// When to look again for a twin of what is being created.
    twins_due: Option<Timestamp>,
    #[serde(flatten)]
    doubt: Doubt,
    /// How many reads and writes have been answered with "not found" since the last work ended.
    not_found: u32,
    /// For a step: whether the gates have let it begin.
    #[serde(skip_serializing_if = "Not::not")]
    admitted: bool,
    /// For the check: whether the cluster matches its spec, so that only the gates are left to ask.
    #[serde(skip_serializing_if = "Not::not")]
    matches_spec: bool,
    /// The removal that the gates have been asked about. They may have begun to empty that pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    removal: Option<GatedRemoval>,
    awaited: Option<AwaitedWrite>,
    seen: LastSeen,
}

/// The write behind the work that is being waited for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct AwaitedWrite {
    key: String,
    /// Whether it only clears the way for a deletion.
    optional: bool,
}

impl StepRun {
    pub(super) fn has_ended(&self) -> bool {
        matches!(self.outcome, Outcome::Done | Outcome::Failed)
    }

    /// Runs until the step ends, the run is interrupted, or it has to wait and the mode says to
    /// return. Gives the pause until it should go on, unless it has ended.
    pub(super) async fn drive(&mut self, mut context: Context<'_>) -> Option<Duration> {
        if self.outcome == Outcome::NotTried && !context.is_interrupted() {
            self.start(context);
        }
        let entered = Instant::now();
        let mut late_turns = 0;
        while !self.has_ended() {
            let mut pause = self.next_pause(context);
            if context.is_interrupted() {
                let has_begun = self.history.has_written() || self.removal.is_some();
                if !has_begun && self.operation.is_none() {
                    self.outcome = Outcome::NotTried;
                }
                return Some(pause);
            }
            if context.mode == Mode::Return && !pause.is_zero() {
                // Without sleeping, a handle is worth a look only if an earlier call made it.
                if !context.is_first_turn || self.operation.is_none() {
                    return Some(pause);
                }
                pause = Duration::ZERO;
            }

            let allowed = self.time_for_reads(context, entered);
            let mut result = match self.operation.clone() {
                Some(operation) => self.poll(context, operation, pause, allowed).await,
                None if self.is_at_gate(context) => self.pass_gates(context, pause, allowed).await,
                None => self.act(context, pause, allowed).await,
            };
            if result.is_ok() && self.is_overdue(context) {
                late_turns += 1;
                result = self.time_out_if_waiting(context, late_turns).await;
            }
            if let Err(error) = result {
                self.fail(context, error).await;
            }
            context.is_first_turn = false;
        }
        self.tell_gates_the_end(context).await;
        None
    }

    fn start(&mut self, context: Context<'_>) {
        self.outcome = Outcome::Running;
        self.began = Some(clock::now());
        self.history.token = uuid::Uuid::new_v4().to_string();
        self.tell(context, EventKind::Started);
    }

    fn finish(&mut self, context: Context<'_>) {
        let created = self.history.created.take();
        *self = Self::default();
        self.outcome = Outcome::Done;
        self.history.created = created;
        self.tell(context, EventKind::Done);
    }

    fn tell(&self, context: Context<'_>, kind: EventKind) {
        context.tell(self.history.created.as_ref(), kind);
    }

    fn elapsed(&self) -> Duration {
        self.began.map(clock::elapsed_since).unwrap_or_default()
    }

    fn deadline(&self, context: Context<'_>) -> Deadline {
        Deadline::resume(context.limit(), self.elapsed())
    }

    fn is_overdue(&self, context: Context<'_>) -> bool {
        !self.has_ended() && self.deadline(context).has_passed() && !self.is_confirming_deletion()
    }

    /// Whether all that is left is a second look at a cluster that has gone. The deadline does not
    /// cut that short.
    fn is_confirming_deletion(&self) -> bool {
        self.doubt.is_about(Suspicion::AlreadyGone) && self.seen.obstacle.is_none()
    }

    async fn time_out_if_waiting(&self, context: Context<'_>, late_turns: u32) -> Result<()> {
        // Work that seems done gets the one poll that confirms it.
        let seems_done = self
            .operation
            .as_ref()
            .is_some_and(|it| it.history.seemed_done);
        if seems_done && self.seen.obstacle.is_none() {
            return Ok(());
        }
        let is_waiting = self.operation.is_some() || self.not_before.is_some();
        let has_seen_something = self.seen.state.is_some() || self.seen.obstacle.is_some();
        if is_waiting && (has_seen_something || late_turns >= LATE_TURNS) {
            return Err(self.time_out(context).await);
        }
        Ok(())
    }

    /// How long until a read is dropped. A checkpoint that is taken up late still gets time for its
    /// look, counted from when this call `entered`.
    fn time_for_reads(&self, context: Context<'_>, entered: Instant) -> Duration {
        let one_request = read_limit(context.limit()).min(context.timing().request_timeout);
        let for_this_call = one_request.saturating_sub(entered.elapsed());
        let until_deadline = self.deadline(context).time_for_reads();
        until_deadline.max(for_this_call.saturating_add(GRACE))
    }

    fn next_pause(&self, context: Context<'_>) -> Duration {
        let pause = match (&self.operation, self.not_before) {
            (Some(operation), _) => context.account.poller.pause(operation, &context.timing()),
            (None, Some(moment)) => clock::between(clock::now(), moment),
            (None, None) => Duration::ZERO,
        };
        if self.is_confirming_deletion() {
            return pause;
        }
        self.deadline(context).shorten(pause).unwrap_or_default()
    }

    /// Puts the next decision off.
    fn pause_for(&mut self, pause: Duration) {
        self.not_before = Some(clock::after(pause));
    }

    fn pause_after(&mut self, context: Context<'_>, obstacle: Error) {
        let usual = context.timing().poll_interval(self.elapsed());
        self.pause_for(usual.max(obstacle.retry_after().unwrap_or_default()));
        self.history.met_busy |= obstacle.kind() == ErrorKind::Busy;
        self.history.busy_refusals += u32::from(obstacle.kind() == ErrorKind::Busy);
        self.note_obstacle(context, obstacle);
    }

    fn note_obstacle(&mut self, context: Context<'_>, obstacle: Error) {
        let last = self.seen.obstacle.as_ref();
        if last.is_none_or(|last| last.message() != obstacle.message()) {
            self.tell(context, EventKind::Delayed(obstacle.clone()));
        }
        self.seen.obstacle = Some(obstacle);
    }

    fn note_state(&mut self, context: Context<'_>, state: State) {
        if self.seen.state.as_ref() != Some(&state) {
            self.tell(context, EventKind::Waiting(state.clone()));
        }
        self.seen = LastSeen::in_state(state);
    }

    /// Whether this is a "not found" that has not yet come often enough to be believed.
    fn doubts_absence(&mut self, error: &Error) -> bool {
        if !error.is_not_found() {
            return false;
        }
        self.not_found += 1;
        self.not_found < LOOKS_AT_NOTHING
    }
}
