//! Running work: a live line for each step on a terminal, and plain lines elsewhere.

mod activity;
mod call;
mod check;
mod waves;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anykube::{Action, ApplyError, CheckEvent, Event, EventKind, Fleet, Plan, Report};

use self::activity::Activity;
pub(crate) use self::call::CallLine;
pub(crate) use self::check::ShownCheck;
use self::waves::Waves;
use crate::console::Console;

/// CI systems end a job that has been silent for some minutes.
const HEARTBEAT: Duration = Duration::from_secs(60);

/// How much goes into a log, where there are no live lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    Everything,
    EndsOnly,
    /// Not even the ends, which a terminal otherwise keeps too.
    Nothing,
}

/// Carries out a plan, and shows its steps as they run.
pub(crate) async fn apply(console: &Console, fleet: Fleet, plan: Plan, detail: Detail) -> Report {
    let steps = Arc::new(Steps {
        console: console.clone(),
        detail,
        running: Mutex::default(),
    });
    let watcher = steps.clone();
    let mut fleet = fleet.on_event(move |event| watcher.show(event));
    if fleet.has_gates() {
        let watcher = steps.clone();
        fleet = fleet.on_check(move |event| watcher.show_check(event));
    }
    let waves = Arc::new(Waves::new(console, detail));
    let watcher = waves.clone();
    let fleet = fleet.on_wave(move |event| watcher.show(event));
    let beat = || {
        steps.running().values().for_each(Activity::beat);
        waves.beat();
    };
    with_heartbeat(fleet.apply(plan), beat)
        .await
        .unwrap_or_else(ApplyError::into_report)
}

async fn with_heartbeat<T>(work: impl Future<Output = T>, beat: impl Fn()) -> T {
    let mut work = std::pin::pin!(work);
    loop {
        match tokio::time::timeout(HEARTBEAT, &mut work).await {
            Ok(end) => return end,
            Err(_) => beat(),
        }
    }
}

/// The activities by cluster and step. The check is no step.
type Running = BTreeMap<(usize, Option<usize>), Activity>;

struct Steps {
    console: Console,
    detail: Detail,
    running: Mutex<Running>,
}

impl Steps {
    fn running(&self) -> MutexGuard<'_, Running> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Most checks end at once, so one gets a line only when it has to wait.
    fn show_check(&self, event: &CheckEvent) {
        let key = (event.cluster_index, None);
        let mut running = self.running();
        match &event.kind {
            EventKind::Waiting(state) => {
                let activity = running.entry(key).or_insert_with(|| {
                    let title = format!("{}: check", event.cluster);
                    Activity::start(&self.console, &title, self.detail)
                });
                activity.update(&state.to_string());
            }
            EventKind::Done | EventKind::Failed(_) => {
                if let Some(activity) = running.remove(&key) {
                    activity.end(matches!(event.kind, EventKind::Done));
                }
            }
            _ => {}
        }
    }

    fn show(&self, event: &Event) {
        let key = (event.cluster_index, Some(event.step_index));
        let mut running = self.running();
        let activity = running.entry(key).or_insert_with(|| {
            let title = format!("{}: {}", event.cluster, event.action);
            Activity::start(&self.console, &title, self.detail)
        });
        let creates_cluster = matches!(event.action, Action::CreateCluster { .. });
        match &event.kind {
            EventKind::Done | EventKind::Failed(_) => {
                activity.end(matches!(event.kind, EventKind::Done));
                running.remove(&key);
            }
            EventKind::Accepted(operation) | EventKind::Found(operation) if creates_cluster => {
                activity.update(&format!("id {}", operation.cluster));
            }
            EventKind::Waiting(state) => activity.update(&state.to_string()),
            EventKind::Delayed(error) => activity.update(&format!("delayed: {}", error.message())),
            _ => {}
        }
    }
}
