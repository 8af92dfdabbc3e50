//! A run that a case takes forward bit by bit. It stands still in between, and dropping it is a
//! kill.

use std::pin::Pin;
use std::time::Duration;

use anykube_core::{EventKind, Fleet, Result};
use anykube_testkit::suite::TestResult;
use tokio::sync::watch;

/// Long enough for several questions to a gate.
const A_WHILE: Duration = Duration::from_millis(700);

/// Everything that a run has said it waits for, a line each.
pub(crate) type Said = watch::Sender<String>;

pub(crate) fn say(said: &Said, message: &str) {
    said.send_modify(|text| {
        text.push_str(message);
        text.push('\n');
    });
}

pub(crate) fn watched(fleet: Fleet, said: &Said) -> Fleet {
    let said = said.clone();
    fleet.on_event(move |event| {
        if let EventKind::Waiting(state) = &event.kind {
            say(&said, state.message.as_deref().unwrap_or_default());
        }
    })
}

pub(crate) struct Run<'a> {
    work: Pin<Box<dyn Future<Output = Result<()>> + 'a>>,
    said: Said,
}

impl<'a> Run<'a> {
    pub(crate) fn new(said: &Said, work: impl Future<Output = Result<()>> + 'a) -> Self {
        Self {
            work: Box::pin(work),
            said: said.clone(),
        }
    }

    /// Plans and applies.
    pub(crate) fn apply(fleet: Fleet) -> Self {
        let said = Said::new(String::new());
        let fleet = watched(fleet, &said);
        Self::new(&said, async move {
            fleet.apply(fleet.plan().await?).await?;
            Ok(())
        })
    }

    /// Goes on until one message has had all these words.
    pub(crate) async fn until_it_says(&mut self, words: &[&str]) -> TestResult {
        let has_all = |line: &str| words.iter().all(|word| line.contains(word));
        let mut listener = self.said.subscribe();
        let heard = async {
            let found = listener.wait_for(|text| text.lines().any(has_all)).await;
            found.map(drop)
        };
        let ended = tokio::select! {
            heard = heard => return Ok(heard?),
            ended = &mut self.work => ended,
        };
        let said = self.said.borrow().clone();
        Err(format!("the run ended as {ended:?} without saying {words:?}. It said:\n{said}").into())
    }

    /// Goes on for a while, and fails if it ends.
    pub(crate) async fn keeps_waiting(&mut self) -> TestResult {
        match tokio::time::timeout(A_WHILE, &mut self.work).await {
            Ok(ended) => Err(format!("the run did not wait, and ended as {ended:?}").into()),
            Err(_) => Ok(()),
        }
    }

    pub(crate) async fn end(self) -> Result<()> {
        self.work.await
    }

    /// Goes on to its end, which must be an error.
    pub(crate) async fn failure(self) -> TestResult<anykube_core::Error> {
        Ok(self.end().await.err().ok_or("the run succeeded")?)
    }
}
