//! One call while it runs, with each new thing that it waits for.

use std::sync::{Arc, Mutex, PoisonError};

use anykube::{Provider, Result, Watched};

use super::activity::Activity;
use super::{Detail, with_heartbeat};
use crate::console::Console;

#[derive(Clone)]
pub(crate) struct CallLine {
    activity: Arc<Activity>,
    last_status: Arc<Mutex<String>>,
}

impl CallLine {
    pub(crate) fn start(console: &Console, title: &str) -> Self {
        Self {
            activity: Arc::new(Activity::start(console, title, Detail::Everything)),
            last_status: Arc::default(),
        }
    }

    /// Shows `status`, unless it is showing already.
    pub(crate) fn show(&self, status: &str) {
        let last = self.last_status.lock();
        let mut last = last.unwrap_or_else(PoisonError::into_inner);
        if last.as_str() != status {
            self.activity.update(status);
            *last = status.to_string();
        }
    }

    /// `provider`, with the states that its waits see shown here.
    pub(crate) fn watch(&self, provider: Arc<dyn Provider>) -> Watched {
        let line = self.clone();
        Watched::new(provider, move |_, state| line.show(&state.to_string()))
    }

    /// Runs `work`, and shows how it ends.
    pub(crate) async fn follow(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let end = with_heartbeat(work, || self.activity.beat()).await;
        self.activity.end(end.is_ok());
        end
    }
}
