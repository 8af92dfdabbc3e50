//! Azure's long-running operations. A handle's job is the link to the operation's status, followed
//! by `#` and a number of seconds if the write asked for a pause before the first read.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anykube_core::provider::Job;
use anykube_core::{Error, ErrorKind, Operation, Result, Retry};
use serde::Deserialize;
use serde_json::json;

use crate::client::{Accepted, Client, Link};
use crate::error::of_operation;
use crate::names::region;
use crate::wire::OperationStatus;

/// The longest `Retry-After` that Resource Manager allows.
const LONGEST_PAUSE: Duration = Duration::from_mins(10);

/// The job of a handle on this write.
pub(super) fn stored(accepted: &Accepted) -> Option<String> {
    let link = json!(accepted.job);
    let link = link.as_str()?;
    Some(match accepted.retry_after {
        Some(pause) => format!("{link}#{}", pause.min(LONGEST_PAUSE).as_secs()),
        None => link.to_owned(),
    })
}

/// When each job may be read again, if its last status said so. The keys are the links' paths.
#[derive(Debug, Default)]
pub(crate) struct Pauses(Mutex<HashMap<String, Instant>>);

impl Pauses {
    /// Those that have not ended.
    fn current(&self) -> MutexGuard<'_, HashMap<String, Instant>> {
        let mut pauses = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        pauses.retain(|_, end| *end > now);
        pauses
    }
}

/// Only three words are final. Any other is free text about the progress.
pub(crate) fn of_status(found: &OperationStatus) -> Job {
    match found.status.to_ascii_lowercase().as_str() {
        "succeeded" => Job::Succeeded,
        // Another write has taken the work over, so only the target can tell how it went.
        "failed" | "canceled" if found.error["code"] == "AKSOperationPreempted" => Job::NotRead,
        "canceled" if found.error.is_null() => {
            Job::Failed(Error::new(ErrorKind::Failed, "the operation was canceled"))
        }
        "failed" | "canceled" => Job::Failed(of_operation(&found.error)),
        _ => Job::Running,
    }
}

impl Client {
    pub(super) async fn read_job(&self, operation: &Operation) -> Result<Job> {
        let Some(job) = operation.open_job() else {
            return Ok(Job::NotRead);
        };
        let (text, seconds) = job.split_once('#').unwrap_or((job, "0"));
        let path = text.split('?').next().unwrap_or(text);
        let first_pause = Duration::from_secs(seconds.parse().unwrap_or(0));
        let pauses = &self.caches.job_pauses;
        if operation.elapsed() < first_pause || pauses.current().contains_key(path) {
            return Ok(Job::Running);
        }
        let link = Link::deserialize(json!(text))
            .map_err(|_| Error::invalid("the operation handle is damaged"))?;
        let request = self.follow("operation_status_get", &link)?;
        // This is a read, but only a write's reply comes with its `Retry-After`.
        let reply = match self.write(region(&operation.cluster), request).await {
            Ok(reply) => reply,
            // An operation lies outside every resource group, and so outside narrow rights.
            Err(error) if error.is_not_found() || error.kind() == ErrorKind::Permission => {
                return Ok(Job::NotFound);
            }
            Err(error) => return Err(error),
        };
        let status = OperationStatus::deserialize(&reply.body).map_err(|_| {
            let message = "the reply is not an operation's status";
            Error::new(ErrorKind::Transport, message).with_retry(Retry::Safe)
        })?;
        let job = of_status(&status);
        if let (Job::Running, Some(pause)) = (&job, reply.retry_after) {
            let end = Instant::now() + pause.min(LONGEST_PAUSE);
            pauses.current().insert(path.into(), end);
        }
        Ok(job)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn job(status: Value) -> Job {
        of_status(&serde_json::from_value(status).unwrap())
    }

    #[test]
    fn a_new_word_in_a_status_is_progress() {
        for word in [
            "InProgress",
            "CreatingAgentPool: 1/1 nodes completed",
            "FailedOver",
            "",
        ] {
            assert_eq!(job(json!({"status": word})), Job::Running, "{word}");
        }
        assert_eq!(job(json!({"status": "succeeded"})), Job::Succeeded);
    }

    #[test]
    fn only_a_write_that_took_over_excuses_a_canceled_job() {
        let canceled = |code: &str| job(json!({"status": "Canceled", "error": {"code": code}}));
        assert_eq!(canceled("AKSOperationPreempted"), Job::NotRead);
        assert!(matches!(
            canceled("AKSOperationPreemptedByDelete"),
            Job::Failed(_)
        ));
    }
}
