//! Gates: the one hook with which a program takes part in a run.

mod command;

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;

pub use self::command::CommandCheck;
use crate::{ClusterRef, ClusterSpec, Error, NodePool, Provider, Step};

/// Decides whether a run may go on. Give it to [`Fleet::gate`](crate::Fleet::gate).
///
/// A question can come more than once: after [`Answer::Later`], on a rerun, or from an older
/// checkpoint. A gate has the step's time limit to let a step through, and its future is dropped
/// when that has passed or the run is interrupted. Under [`advance`](crate::Fleet::advance) a
/// slow answer holds the call up, so answer `Later` instead of waiting.
#[async_trait]
pub trait Gate: Send + Sync + 'static {
    /// Asked while a cluster is planned, with its steps, which may be none.
    ///
    /// # Errors
    /// An error refuses the cluster's plan.
    fn review(&self, cluster: &GateContext<'_>, steps: &[Step]) -> Result<(), Error> {
        let _ = (cluster, steps);
        Ok(())
    }

    /// Whether it moves the pods off each pool that a step [removes](crate::Action::removes_pool).
    /// A plan then does not warn of those, and no fleet without such a gate carries it out.
    fn drains_pools(&self) -> bool {
        false
    }

    /// Asked before a step reads or writes anything.
    async fn before_step(&self, cluster: &GateContext<'_>, step: &Step) -> Answer {
        let _ = (cluster, step);
        Answer::GoOn
    }

    /// Asked before each write that removes a pool or prepares that, inside a replacement too.
    /// After `GoOn` the step reads the cloud again, and writes only if that is still right.
    async fn before_pool_removal(
        &self,
        cluster: &GateContext<'_>,
        step: &Step,
        pool: &NodePool,
    ) -> Answer {
        let _ = (cluster, step, pool);
        Answer::GoOn
    }

    /// Asked once a cluster matches its spec, whether or not the run changed it. A refusal fails
    /// the cluster, and holds back later waves. A destroy does not ask this.
    async fn after_cluster(&self, cluster: &GateContext<'_>) -> Answer {
        let _ = cluster;
        Answer::GoOn
    }

    /// Told that a step is done or has failed. A step that is interrupted has not ended.
    async fn step_ended(&self, cluster: &GateContext<'_>, step: &Step, result: Result<(), &Error>) {
        let _ = (cluster, step, result);
    }
}

/// What a [`Gate`] answers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// The run may go on.
    GoOn,
    /// Not yet.
    Later {
        /// When to ask again.
        after: Duration,
        /// What the gate waits for. Events and a time-out's error show it.
        reason: String,
    },
    /// The step or the cluster fails, for this reason. Reports and checkpoints hold it, so it must
    /// hold no secret.
    Refuse(String),
}

/// The cluster that a [`Gate`] is asked about.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct GateContext<'a> {
    /// Its spec.
    pub spec: &'a ClusterSpec,
    /// Its owner.
    pub owner: &'a str,
    /// The live cluster, unless that is yet to be created.
    pub cluster: Option<&'a ClusterRef>,
    /// Its cloud, from which a gate can fetch a kubeconfig.
    pub provider: &'a dyn Provider,
    /// For [`step_ended`](Gate::step_ended): whether the gates have let the step remove its pool,
    /// so that the cloud may be deleting that.
    pub removal_was_allowed: bool,
}

impl fmt::Debug for GateContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GateContext")
            .field("name", &self.spec.name)
            .field("cluster", &self.cluster)
            .finish_non_exhaustive()
    }
}
