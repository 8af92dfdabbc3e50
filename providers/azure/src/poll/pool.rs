//! What a poll sees of an agent pool.

use anykube_core::provider::{Job, Observation, Proof};
use anykube_core::{
    Cluster, NodePool, NodePoolUpdate, Operation, OperationKind, Phase, Result, Version,
};
use serde::{Deserialize, Serialize};

use crate::rules::AzureRules;

const REPAIR: &str = "mend the cause and apply again, which repairs the pool";

/// What a handle holds of the change. This is a stored format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Evidence {
    pub(crate) update: NodePoolUpdate,
    pub(crate) version: Option<Version>,
    /// A new minimum that the autoscaler has yet to bring the pool to.
    pub(crate) least: Option<u32>,
    pub(crate) failed_before: bool,
}

impl Evidence {
    /// For a write to `pool`, as it was read just before.
    pub(crate) fn about(pool: &NodePool) -> Self {
        Self {
            failed_before: pool.state.phase == Phase::Failed,
            ..Self::default()
        }
    }
}

pub(crate) fn observe(
    operation: &Operation,
    cluster: Option<&Cluster>,
    job: Job,
) -> Result<Observation> {
    let evidence: Evidence = operation.payload()?;
    let mut pools = cluster.map(Cluster::pools).unwrap_or_default().iter();
    let mut found = pools.find(|pool| Some(&pool.id) == operation.pool.as_ref());
    let had_succeeded = operation.job.is_some() && operation.open_job().is_none();
    if operation.kind == OperationKind::Delete && (job == Job::Succeeded || had_succeeded) {
        // The pool has gone, so this is a later one of its name.
        found = found.filter(|pool| pool.state.phase == Phase::Deleting);
    }
    let mut seen = found.map_or_else(Observation::absent, |pool| look_at(pool, &evidence));
    seen.job = job;
    // AKS retries by itself, so a create that was reported as failed may have come through.
    let has_failed = matches!(seen.job, Job::Failed(_));
    if operation.kind == OperationKind::Create && has_failed && seen.looks_ready() {
        seen.job = Job::Succeeded;
    }
    if operation.kind == OperationKind::RemoveNode && operation.job.is_none() {
        seen.proof = Proof::WorkSeenOrSettled;
    }
    Ok(seen)
}

/// A change reads back as soon as it is accepted, so only the state and the job show its end.
fn look_at(pool: &NodePool, evidence: &Evidence) -> Observation {
    let mut seen = Observation::of(pool.state.clone());
    seen.failed_before = evidence.failed_before;
    if pool.state.phase == Phase::Failed {
        seen.hint = REPAIR;
    }
    seen.require(
        "the change",
        evidence.update.reads_back(&AzureRules, None, pool),
    );
    seen.require_version(evidence.version.as_ref(), pool.version.as_ref());
    if let Some((count, least)) = pool.count.zip(evidence.least)
        && count < least
        && seen.missing.is_none()
    {
        seen.waiting_for = Some(format!(
            "the autoscaler has started {count} of {least} nodes"
        ));
    }
    seen
}
