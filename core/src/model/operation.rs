use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::History;
use crate::support::clock;
use crate::support::format::Format;
use crate::{AddonId, ClusterRef, Error, PoolId, Result, State};

/// What an [`Operation`] does, and so when it is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OperationKind {
    /// Done when the target, and all that was created with it, is ready.
    Create,
    /// Done when the change reads back and the target has settled.
    Update,
    /// Done when the target runs the new version and has settled.
    Upgrade,
    /// Done when the cluster runs.
    Start,
    /// Done when the cluster is stopped.
    Stop,
    /// Done when the node is gone and the pool has settled.
    RemoveNode,
    /// Done when the target is gone.
    Delete,
    /// Waits for work in flight that has no handle, so it has no job and no payload.
    ///
    /// Done when the target is gone, stopped, or as ready as a create would leave it. Failed if it
    /// has failed.
    Settle,
}

/// A handle on work that a cloud has accepted.
///
/// Serialise it to poll or wait later, or in another process. Dropping it does not stop the work.
/// It holds no credential, but its [`job`](field@Self::job) may be a signed link, so keep the
/// serialised form out of logs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[must_use = "the work has only been accepted: wait for it, or keep the handle"]
pub struct Operation {
    format: Format<1>,
    /// The cloud's name.
    pub provider: String,
    /// What it does.
    pub kind: OperationKind,
    /// The cluster, known from the first reply even for a create.
    pub cluster: ClusterRef,
    /// The pool, if that is the target.
    pub pool: Option<PoolId>,
    /// The add-on, if that is the target.
    pub addon: Option<AddonId>,
    /// The vendor's job or task id, or the link to it. A link's query may be signed, so neither a
    /// message nor `Debug` shows that.
    pub job: Option<String>,
    /// When the cloud accepted it.
    pub started: Timestamp,
    /// Whether it is known to be done, so that no poll is needed.
    pub done: bool,
    payload: Value,
    #[serde(default, skip_serializing_if = "History::is_empty")]
    pub(crate) history: History,
    /// Whether a degraded target ends this wait, as what follows may mend it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) ends_when_degraded: bool,
}

impl Operation {
    /// A handle on work on a cluster that was accepted just now.
    pub fn new(provider: &str, kind: OperationKind, cluster: ClusterRef) -> Self {
        Self {
            format: Format,
            provider: provider.into(),
            kind,
            cluster,
            pool: None,
            addon: None,
            job: None,
            started: clock::now(),
            done: false,
            payload: Value::Null,
            history: History::default(),
            ends_when_degraded: false,
        }
    }

    /// Makes a pool the target.
    pub fn pool(mut self, pool: impl Into<PoolId>) -> Self {
        self.pool = Some(pool.into());
        self
    }

    /// Makes an add-on the target.
    pub fn addon(mut self, addon: impl Into<AddonId>) -> Self {
        self.addon = Some(addon.into());
        self
    }

    /// Records the vendor's job id, unless it is empty.
    pub fn job(mut self, job: impl Into<String>) -> Self {
        self.job = Some(job.into()).filter(|job| !job.is_empty());
        self
    }

    /// The job that a poll has to read: [`job`](field@Self::job), until a poll has seen it succeed.
    pub fn open_job(&self) -> Option<&str> {
        self.job.as_deref().filter(|_| !self.history.job_succeeded)
    }

    /// Marks it as done already, as when there was nothing to change or the target was gone.
    pub fn finished(mut self) -> Self {
        self.done = true;
        self
    }

    /// Notes that its target had failed before the write.
    pub(crate) fn after_failure(mut self) -> Self {
        self.history.failed_before = true;
        self
    }

    /// Stores the provider's evidence. This is a stored format under the handle's version: later
    /// releases must read it, so add fields only with defaults. It must hold no secret.
    pub fn with_payload(mut self, payload: &impl Serialize) -> Self {
        self.payload = serde_json::to_value(payload).unwrap_or_default();
        self
    }

    /// The provider's evidence, or its default if none was stored.
    ///
    /// # Errors
    /// If it is not a `T`.
    pub fn payload<T: DeserializeOwned + Default>(&self) -> Result<T> {
        Option::<T>::deserialize(&self.payload)
            .map(Option::unwrap_or_default)
            .map_err(|error| Error::invalid(format!("the operation handle is damaged: {error}")))
    }

    /// For the `poll` of the cloud named `provider`: its answer, if that needs no look. A handle
    /// that is [`done`](field@Self::done) is `Done`, and another cloud's is `Invalid`.
    pub fn known_progress(&self, provider: &str) -> Option<Result<Progress>> {
        if self.provider != provider {
            let message = format!("this handle is for {}, not for {provider}", self.provider);
            return Some(Err(Error::invalid(message)));
        }
        self.done.then_some(Ok(Progress::Done))
    }

    /// The time since the cloud accepted it.
    pub fn elapsed(&self) -> Duration {
        clock::elapsed_since(self.started)
    }

    /// The job without a link's query.
    fn shown_job(&self) -> Option<&str> {
        self.job.as_deref()?.split('?').next()
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation")
            .field("provider", &self.provider)
            .field("kind", &self.kind)
            .field("cluster", &self.cluster)
            .field("pool", &self.pool)
            .field("addon", &self.addon)
            .field("job", &self.shown_job())
            .field("started", &self.started)
            .field("done", &self.done)
            .field("payload", &self.payload)
            .field("history", &self.history)
            .field("ends_when_degraded", &self.ends_when_degraded)
            .finish_non_exhaustive()
    }
}

/// Names the target, such as `pool 12 of cluster 34`.
impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pool) = &self.pool {
            write!(f, "pool {pool} of ")?;
        }
        if let Some(addon) = &self.addon {
            write!(f, "add-on {addon} of ")?;
        }
        write!(f, "cluster {}", self.cluster)?;
        if let Some(name) = self.shown_job() {
            write!(f, " (job {name})")?;
        }
        Ok(())
    }
}

/// What one look at an [`Operation`] showed. A look that itself fails is an `Err` instead.
#[expect(
    clippy::exhaustive_enums,
    reason = "a caller must handle every end, so there will be no other"
)]
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// Still running, with the target in this state.
    Pending(State),
    /// The job has ended, the target is ready and the change reads back.
    Done,
    /// The work failed. With [`Retry::Safe`](crate::Retry::Safe) it changed nothing and may be
    /// asked for again.
    Failed(Error),
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scope;

    #[test]
    fn a_links_query_is_not_shown() {
        let cluster = ClusterRef::new("prod", Scope::all());
        let operation = Operation::new("any", OperationKind::Update, cluster);
        let operation = operation.job("/operations/7?signature=abc");
        assert_eq!(operation.to_string(), "cluster prod (job /operations/7)");
        let debug = format!("{operation:?}");
        assert!(debug.contains("/operations/7") && !debug.contains("signature"));
    }
}
