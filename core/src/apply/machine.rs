//! One step's loop: read, decide, write, wait. All of its state can be stored, and no write is repeated blindly.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::decide::{Decision, Task};
use super::run::Mode;
use super::write::Write;
use super::{EventKind, Outcome};
use crate::operation::elapsed_since;
use crate::wait::{Sightings, within};
use crate::{Action, ClusterRef, Error, ErrorKind, Operation, OperationKind, Result, Retry, State};

/// The first attempt and three more.
const MOST_ATTEMPTS: u32 = 4;
/// One listing can be stale however late it comes, so a window needs several.
const LOOKS_PER_WINDOW: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StepRun {
    pub(super) outcome: Outcome,
    pub(super) error: Option<Error>,
    /// The work being waited for.
    pub(super) operation: Option<Operation>,
    /// The cluster that this step made or found.
    pub(super) created: Option<ClusterRef>,
    /// The idempotency token of this step's create.
    pub(super) token: String,
    /// Whether a wait for work in flight has ended.
    pub(super) settled: bool,
    /// Whether the cloud has turned a write down as busy.
    pub(super) met_busy: bool,
    /// What the deadline counts from: the start, the first write, or the end of the latest write's work.
    began: Option<Timestamp>,
    not_before: Option<Timestamp>,
    /// Since when something that should exist has been missing from the listings.
    missing_since: Option<Timestamp>,
    awaited: Option<Awaited>,
    sent: BTreeMap<String, Sent>,
    seen: Sightings,
}

/// The write behind the work that is being waited for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Awaited {
    key: String,
    /// Whether its failure can be ignored.
    optional: bool,
}

/// A write that the cloud took, or may have taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Sent {
    /// When its reply came, or its work ended.
    at: Timestamp,
    attempts: u32,
    /// How many reads since then have shown no trace of it.
    looks: u32,
    /// The error, if its outcome is unclear.
    doubt: Option<Error>,
}

impl StepRun {
    pub(super) fn has_ended(&self) -> bool {
        matches!(self.outcome, Outcome::Done | Outcome::Failed)
    }

    pub(super) fn has_written(&self) -> bool {
        !self.sent.is_empty()
    }

    pub(super) fn has_sent(&self, write: &Write) -> bool {
        self.sent.contains_key(&write.key())
    }

    /// Whether the cloud is known to have carried out this write.
    pub(super) fn has_finished(&self, write: &Write) -> bool {
        self.sent.get(&write.key()).is_some_and(|sent| sent.doubt.is_none())
    }

    /// Runs until the step ends, the run is interrupted, or it has to wait and the mode says to return.
    /// Gives the pause until it should go on, unless it has ended.
    pub(super) async fn drive(&mut self, task: Task<'_>) -> Option<Duration> {
        let interrupt = &task.runner.fleet.interrupt;
        if self.outcome == Outcome::NotTried && !interrupt.is_triggered() {
            (self.outcome, self.began) = (Outcome::Running, Some(Timestamp::now()));
            self.token = uuid::Uuid::new_v4().to_string();
            task.tell(EventKind::Started);
        }
        // Without sleeping, a handle is worth a look only if an earlier call made it.
        let mut worth_a_look = true;
        while !self.has_ended() {
            let pause = self.pause(task);
            if interrupt.is_triggered() {
                if self.sent.is_empty() && self.operation.is_none() {
                    self.outcome = Outcome::NotTried;
                }
                return Some(pause);
            }
            let pause = match task.runner.mode {
                Mode::Wait => pause,
                Mode::Return if pause.is_zero() || (worth_a_look && self.operation.is_some()) => {
                    Duration::ZERO
                }
                Mode::Return => return Some(pause),
            };
            worth_a_look = false;
            let result = match self.operation.take() {
                Some(operation) => self.look(task, operation, pause).await,
                None => self.act(task, pause).await,
            };
            if let Err(error) = result {
                self.fail(task, error);
            } else if let Some(limit) =
                task.limit().filter(|limit| !self.has_ended() && self.elapsed() >= *limit)
                && (self.operation.is_some() || self.not_before.is_some())
                // However late it is, the error should have a state or an obstacle to name.
                && self.seen != Sightings::default()
            {
                self.time_out(task, limit).await;
            }
        }
        None
    }

    fn elapsed(&self) -> Duration {
        self.began.map(elapsed_since).unwrap_or_default()
    }

    fn pause(&self, task: Task<'_>) -> Duration {
        let pause = match (&self.operation, self.not_before) {
            (Some(operation), _) => task.timing().poll_interval(operation.elapsed()),
            (None, Some(moment)) => moment.duration_since(Timestamp::now()).try_into().unwrap_or_default(),
            (None, None) => Duration::ZERO,
        };
        within(task.limit(), self.elapsed(), pause).unwrap_or_default()
    }

    fn rest(&mut self, pause: Duration) {
        self.not_before = Timestamp::now().checked_add(pause).ok();
    }

    fn rest_after(&mut self, task: Task<'_>, obstacle: Error) {
        self.rest(
            task.timing().poll_interval(self.elapsed()).max(obstacle.retry_after().unwrap_or_default()),
        );
        self.met_busy |= obstacle.kind() == ErrorKind::Busy;
        self.note_obstacle(task, obstacle);
    }

    fn note_obstacle(&mut self, task: Task<'_>, obstacle: Error) {
        if self.seen.obstacle.as_ref().is_none_or(|last| last.message() != obstacle.message()) {
            task.tell(EventKind::Delayed(obstacle.clone()));
        }
        self.seen.obstacle = Some(obstacle);
    }

    fn note_state(&mut self, task: Task<'_>, state: State) {
        if self.seen.state.as_ref() != Some(&state) {
            task.tell(EventKind::Waiting(state.clone()));
        }
        self.seen = Sightings { state: Some(state), obstacle: None };
    }

    fn finish(&mut self, task: Task<'_>) {
        *self = Self { outcome: Outcome::Done, created: self.created.take(), ..Self::default() };
        task.tell(EventKind::Done);
    }

    fn fail(&mut self, task: Task<'_>, error: Error) {
        task.tell(EventKind::Failed(error.clone()));
        (self.outcome, self.error) = (Outcome::Failed, Some(error));
    }

    async fn time_out(&mut self, task: Task<'_>, limit: Duration) {
        let cluster = self.created.as_ref().or(task.cluster);
        let subject = match (&self.operation, cluster) {
            (Some(operation), _) => operation.to_string(),
            (None, Some(cluster)) => format!("cluster {cluster}"),
            (None, None) => format!("cluster {}", task.plan.name),
        };
        let error = self.seen.time_out(task.provider(), cluster, &subject, limit).await;
        self.fail(task, error);
    }

    async fn look(&mut self, task: Task<'_>, mut operation: Operation, pause: Duration) -> Result<()> {
        let look = task.runner.fleet.interrupt.guard(task.runner.desk.look(&mut operation, pause)).await;
        let mut seen = self.seen.clone();
        match look.and_then(|look| seen.absorb(&operation, look)) {
            Some(end) => return self.operation_ended(task, &operation, end),
            None => match seen {
                Sightings { obstacle: Some(obstacle), .. } => self.note_obstacle(task, obstacle),
                Sightings { state: Some(state), .. } => self.note_state(task, state),
                Sightings { .. } => {}
            },
        }
        self.operation = Some(operation);
        Ok(())
    }

    fn operation_ended(&mut self, task: Task<'_>, operation: &Operation, end: Result<()>) -> Result<()> {
        let Awaited { key, optional } = self.awaited.take().unwrap_or_default();
        match end {
            _ if optional => return Ok(()),
            Err(error) if error.kind() == ErrorKind::Busy => {
                self.sent.remove(&key);
                self.rest_after(task, error);
                return Ok(());
            }
            end => end?,
        }
        let mut first_attempt = false;
        if let Some(sent) = self.sent.get_mut(&key) {
            // Each write of a step gets the whole limit.
            (sent.at, self.began) = (Timestamp::now(), Some(Timestamp::now()));
            first_attempt = sent.attempts == 1;
        }
        self.settled |= operation.kind == OperationKind::Settle;
        // For these the poll is proof enough, and a read for each cluster of a large fleet would strain its quota.
        let proven = match task.step.action {
            // After a repeat, a listing has to show that the earlier attempt made no second cluster.
            Action::CreateCluster { .. } => operation.kind == OperationKind::Create && first_attempt,
            Action::DeleteCluster { .. } => operation.kind == OperationKind::Delete,
            _ => false,
        };
        if proven {
            self.finish(task);
        }
        Ok(())
    }

    async fn act(&mut self, task: Task<'_>, pause: Duration) -> Result<()> {
        let deciding = async {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            (Timestamp::now(), task.decide(self).await)
        };
        let Some((read_at, decision)) = task.runner.fleet.interrupt.guard(deciding).await else {
            return Ok(());
        };
        self.not_before = None;
        let missing_since = self.missing_since.take();
        let window = task.timing().window;
        match decision {
            // Once work may be running, a failed read is no reason to walk away from it.
            Err(error)
                if error.retry() != Retry::No
                    && (self.has_written() || error.kind() != ErrorKind::Transport) =>
            {
                self.missing_since = missing_since;
                self.rest_after(task, error);
            }
            Err(error) => return Err(error),
            Ok(Decision::Done) => self.finish(task),
            Ok(Decision::Await(operation)) => self.operation = Some(*operation),
            Ok(Decision::Pause(state)) => {
                self.note_state(task, state);
                self.rest(task.timing().poll_interval(self.elapsed()));
            }
            Ok(Decision::Missing(error)) => {
                let since = missing_since.unwrap_or(read_at);
                if lasted(since, read_at, window) {
                    return Err(error);
                }
                self.missing_since = Some(since);
                self.rest(window / 4);
            }
            Ok(Decision::Write(write)) => return self.write(task, &write, read_at).await,
        }
        Ok(())
    }

    /// Sends a write, unless an earlier attempt could still show up. `read_at` is when the read that asks for it began.
    async fn write(&mut self, task: Task<'_>, write: &Write, read_at: Timestamp) -> Result<()> {
        let (key, timing) = (write.key(), task.timing());
        let mut attempts = 1;
        if let Some(earlier) = self.sent.get_mut(&key) {
            earlier.looks += 1;
            if earlier.looks < LOOKS_PER_WINDOW || !lasted(earlier.at, read_at, timing.window) {
                self.rest(timing.window / 4);
                return Ok(());
            }
            attempts += earlier.attempts;
            match earlier.doubt.clone() {
                None => return Err(unread(task)),
                // The cloud itself said no, and the look was only in case it had acted all the same.
                Some(error) if error.kind() != ErrorKind::Transport => return Err(error),
                Some(error) if attempts > MOST_ATTEMPTS => {
                    return Err(error
                        .map_message(|text| format!("{text} (sent {MOST_ATTEMPTS} times, to no effect)")));
                }
                Some(_) => {}
            }
        }
        if task.runner.fleet.interrupt.is_triggered() {
            return Ok(());
        }

        let reply = write.send(task.provider()).await;
        let sent = |doubt| Sent { at: Timestamp::now(), attempts, looks: 0, doubt };
        match reply {
            // There was nothing to unblock yet, but there may be after the next refusal.
            Ok(operation) if write.is_optional() && operation.done => self.met_busy = false,
            Ok(operation) => {
                if self.sent.is_empty() && !self.met_busy {
                    self.began = Some(Timestamp::now());
                }
                self.sent.insert(key.clone(), sent(None));
                (self.awaited, self.seen.obstacle) =
                    (Some(Awaited { key, optional: write.is_optional() }), None);
                if matches!(write, Write::CreateCluster(_)) {
                    self.created = Some(operation.cluster.clone());
                }
                task.tell(EventKind::Accepted(operation.clone()));
                if operation.done {
                    return self.operation_ended(task, &operation, Ok(()));
                }
                self.operation = Some(operation);
            }
            Err(error) if write.is_optional() => {
                if error.retry() != Retry::Safe {
                    self.sent.insert(key, sent(None));
                }
                self.rest_after(task, error);
            }
            // A taken name may be our own earlier attempt, which the listing has yet to show.
            Err(error)
                if error.retry() == Retry::MayHaveTakenEffect
                    || (error.kind() == ErrorKind::AlreadyExists && write.creates()) =>
            {
                self.sent.insert(key, sent(Some(error.clone())));
                self.note_obstacle(task, error);
                // A change can read back while the cloud still shows the "ready" from before it.
                self.rest(if write.creates() || write.deletes() { timing.window / 4 } else { timing.settle });
            }
            Err(error) if matches!(error.kind(), ErrorKind::Busy | ErrorKind::Throttled) => {
                self.rest_after(task, error)
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

fn lasted(since: Timestamp, until: Timestamp, window: Duration) -> bool {
    Duration::try_from(until.duration_since(since)).is_ok_and(|time| time >= window)
}

fn unread(task: Task<'_>) -> Error {
    Error::new(
        ErrorKind::Failed,
        format!("the cloud accepted `{}`, but the change does not read back", task.step.action),
    )
    .with_provider(&task.plan.provider)
    .with_hint("this cloud or release may ignore the setting, or something else reverts it")
}
