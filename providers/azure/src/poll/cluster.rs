//! What a poll sees of the work on a cluster itself.

use anykube_core::provider::reply::unless_default;
use anykube_core::provider::{Job, Observation};
use anykube_core::{
    Cluster, ClusterUpdate, Error, ErrorKind, Operation, OperationKind, Phase, Result, Version,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::rules::AzureRules;
use crate::{ClusterOptions, convert, marks, wire};

const REPAIR: &str = "it may well be serving: remove the cause, and apply again to repair it";

/// What has to read back. This is a stored format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Evidence {
    /// AKS's own id for the target. A later cluster of its name has another.
    pub uid: Option<String>,
    pub failed_before: bool,
    pub update: Option<ClusterUpdate>,
    /// A policy may add or change these tags in the write itself.
    pub ignored_tags: Vec<String>,
    pub version: Option<Version>,
}

impl Evidence {
    pub(crate) fn about(cluster: &wire::Cluster) -> Self {
        Self {
            uid: unless_default(cluster.properties.resource_uid.clone()),
            failed_before: convert::cluster::state(cluster).phase == Phase::Failed,
            ..Self::default()
        }
    }

    pub(crate) fn of_creation(reply: &Value) -> Self {
        let uid = reply["properties"]["resourceUID"].as_str();
        Self {
            uid: uid.and_then(unless_default).map(Into::into),
            ..Self::default()
        }
    }

    pub(crate) fn of_update(cluster: &wire::Cluster, update: &ClusterUpdate) -> Self {
        let patterns = marks::ignored_patterns(&update.spec_options);
        Self {
            // No cluster option is a secret, but a tag may be.
            update: Some(update.clone().without_secrets().0),
            ignored_tags: patterns.map(Into::into).collect(),
            ..Self::about(cluster)
        }
    }

    fn is_namesake(&self, cluster: &Cluster) -> bool {
        let uids = self.uid.as_ref().zip(cluster.uid.as_ref());
        uids.is_some_and(|(ours, its)| its != ours)
    }

    fn reads_back(&self, update: &ClusterUpdate, cluster: &Cluster) -> bool {
        let ignoring = ClusterOptions::default().ignored_tags(self.ignored_tags.clone());
        let update = update.clone().spec_options(ignoring);
        update.reads_back(&AzureRules, cluster)
    }
}

pub(super) fn observe(
    operation: &Operation,
    cluster: Option<&Cluster>,
    job: Job,
) -> Result<Observation> {
    let evidence: Evidence = operation.payload()?;
    let cluster = cluster.filter(|cluster| !evidence.is_namesake(cluster));
    let mut seen = Observation::new(cluster.map(|cluster| cluster.state.clone()));
    seen.job = job;
    let Some(cluster) = cluster else {
        return Ok(seen);
    };
    seen.failed_before = evidence.failed_before;
    if operation.kind != OperationKind::Delete {
        seen.hint = REPAIR;
    }
    if let Some(update) = &evidence.update {
        seen.require("the update", evidence.reads_back(update, cluster));
        // A failed cluster has to take our marks, so that it can be destroyed. The write also
        // tries a repair, and they stay even if that fails.
        seen.ignore_health = evidence.failed_before && update.options.is_empty();
        if seen.ignore_health && seen.missing.is_none() && matches!(seen.job, Job::Failed(_)) {
            seen.job = Job::Succeeded;
        }
    }
    seen.require_version(evidence.version.as_ref(), cluster.version.as_ref());
    if operation.kind == OperationKind::Create {
        observe_creation(cluster, &mut seen);
    }
    Ok(seen)
}

/// A new cluster is ready only with its pools.
fn observe_creation(cluster: &Cluster, seen: &mut Observation) {
    if !cluster.state.is_ready() {
        return;
    }
    for pool in cluster.pools() {
        let message = || format!("pool {} is {}", pool.name, pool.state);
        if pool.state.phase == Phase::Failed {
            let error = Error::new(ErrorKind::Failed, message()).with_hint(REPAIR);
            seen.suspected_failure = Some(error);
            return;
        }
        if pool.state.is_changing() {
            seen.waiting_for = Some(message());
        }
    }
    // AKS retries by itself, so a create that was reported as failed may have come through. After
    // a deletion, though, this can only be a later cluster of the name.
    if let Job::Failed(error) = &seen.job
        && error.vendor_code() != Some("AKSOperationPreemptedByDelete")
    {
        seen.job = Job::Succeeded;
    }
}
