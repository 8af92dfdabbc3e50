//! `--timeout`, for the commands that call a cloud without a plan.

use std::sync::Arc;
use std::time::Duration;

use anykube::{Error, ErrorKind, Provider, Result, Retry, Timing, Watched};
use jiff::SignedDuration;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::{NOTHING_CHANGED, Session};

/// Lets a call that ends at its own deadline give its own, better, error.
const GRACE: Duration = Duration::from_millis(500);

/// A shorter timeout is meant to end the wait, and must not keep the call from being made.
const SHORTEST: Duration = Duration::from_secs(2);

fn request_limit(timing: Timing) -> Option<Duration> {
    timing.timeout.map(|limit| limit.max(SHORTEST))
}

impl Session<'_> {
    /// Gives `work`, which only reads, until the timeout.
    pub(crate) async fn look_up<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(limit) = request_limit(self.with_timeout(Timing::default())) else {
            return work.await;
        };
        timeout(limit, work).await.unwrap_or_else(|_| {
            Err(timed_out(limit, NOTHING_CHANGED)
                .with_retry(Retry::Safe)
                .with_hint("check the endpoint and any proxy, or raise `--timeout`"))
        })
    }

    /// Runs `work`, which writes and waits, until the cloud has shown no progress for as long as
    /// the timeout. Work that waits for something else notifies `answered` of its progress.
    ///
    /// A wait that gets its answers is left to end at its own deadline, where it can name the last
    /// state.
    pub(crate) async fn change(
        &self,
        provider: Arc<dyn Provider>,
        answered: &Arc<Notify>,
        work: impl AsyncFnOnce(&Watched) -> Result<()>,
    ) -> Result<()> {
        let signal = answered.clone();
        let provider = Watched::new(provider, move |_, _| signal.notify_one());
        let Some(limit) = request_limit(self.with_timeout(provider.timing())) else {
            return work(&provider).await;
        };
        let patience = limit.saturating_add(GRACE);
        let silence = async { while timeout(patience, answered.notified()).await.is_ok() {} };
        tokio::select! {
            biased;
            end = work(&provider) => end,
            () = silence => Err(timed_out(limit, "the change may have taken effect")
                .with_retry(Retry::MayHaveTakenEffect)
                .with_hint("check with `describe` before you run this again")),
        }
    }
}

fn timed_out(limit: Duration, outcome: &str) -> Error {
    let limit = SignedDuration::try_from(limit).unwrap_or(SignedDuration::MAX);
    Error::new(
        ErrorKind::Timeout,
        format!("not finished after {limit:#}; {outcome}"),
    )
}
