//! What a run does between its waves.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anykube::{WaveEvent, WaveEventKind};
use jiff::SignedDuration;

use super::Detail;
use super::activity::Activity;
use crate::console::Console;

pub(super) struct Waves {
    console: Console,
    detail: Detail,
    /// The wait of the wave that is next.
    waiting: Mutex<Option<Activity>>,
}

impl Waves {
    pub(super) fn new(console: &Console, detail: Detail) -> Self {
        Self {
            console: console.clone(),
            detail,
            waiting: Mutex::default(),
        }
    }

    fn waiting(&self) -> MutexGuard<'_, Option<Activity>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn beat(&self) {
        self.waiting().iter().for_each(Activity::beat);
    }

    pub(super) fn show(&self, event: &WaveEvent) {
        let mut waiting = self.waiting();
        let activity = waiting.get_or_insert_with(|| {
            let title = format!("wave {}: wait for the earlier waves", event.wave);
            Activity::start(&self.console, &title, self.detail)
        });
        match &event.kind {
            WaveEventKind::Waiting(holds) => {
                if let Some(first) = holds.first() {
                    activity.update(&first.to_string());
                }
            }
            WaveEventKind::Soaking(time) => {
                let time = SignedDuration::from_secs(time.as_secs_f64().ceil() as i64);
                activity.update(&format!("soaking for {time:#}"));
            }
            WaveEventKind::Started | WaveEventKind::HeldBack(_) => {
                activity.end(event.kind == WaveEventKind::Started);
                *waiting = None;
            }
            _ => {}
        }
    }
}
