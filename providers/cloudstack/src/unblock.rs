//! Making a cluster that is stuck in `Starting` deletable. The server has no lock, so a stop would race a live job.

use anykube_core::{ClusterRef, ErrorKind, Operation, OperationKind, Result};
use jiff::Timestamp;

use crate::client::{Client, Count, Params};
use crate::jobs::handle;
use crate::{convert, wire};

/// How many settling times a start may take before it counts as stuck: half of a step's default limit.
const SLOW_START: u32 = 30;

impl Client {
    pub(crate) async fn stop_if_stuck(&self, cluster: &ClusterRef) -> Result<Option<Operation>> {
        let found = self.record(cluster).await?.filter(|found| found.state == "Starting");
        let Some(found) = found else { return Ok(None) };
        if self.may_be_slow(&found).await? {
            return Ok(None);
        }
        let stop = handle(OperationKind::Stop, cluster);
        self.submit(stop, "stopKubernetesCluster", Params::default()).await.map(Some)
    }

    async fn may_be_slow(&self, cluster: &wire::Cluster) -> Result<bool> {
        let grace = self.timing().settle.saturating_mul(SLOW_START);
        let is_recent = |time: Timestamp| Timestamp::now().duration_since(time).unsigned_abs() < grace;
        // This also covers a create by another account, whose job is not listed.
        let created = convert::timestamp(&cluster.created);
        if created.is_some_and(is_recent) {
            return Ok(true);
        }
        let id = |job: &wire::Job| job.jobid.clone().unwrap_or_default();
        let jobs =
            match self.read_all("listAsyncJobs", Params::of("keyword", "Kubernetes"), Count::Total, id).await
            {
                Err(error) if error.kind() == ErrorKind::Permission => Vec::new(),
                other => other?,
            };
        // A job does not say which cluster it is for, so any that could be this one's counts.
        let could_be_its = |command: &str| {
            command.ends_with("StartKubernetesClusterCmd")
                || (created.is_none() && command.ends_with("CreateKubernetesClusterCmd"))
        };
        Ok(jobs.iter().any(|job| {
            job.outcome().is_none()
                && job.cmd.as_deref().is_some_and(could_be_its)
                && convert::timestamp(&job.created).is_some_and(is_recent)
        }))
    }
}
