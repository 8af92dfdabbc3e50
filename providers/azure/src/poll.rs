//! What a poll sees. Reads of operations have a small bucket, so a poll reads the clusters, by one
//! listing if it can, and an operation only once its target's state is final.

pub(crate) mod addon;
pub(crate) mod cluster;
pub(crate) mod job;
pub(crate) mod pool;

use anykube_core::provider::{ClusterReader, ClusterReads, Job, Listed, Observation, async_trait};
use anykube_core::{Cluster, ClusterRef, Operation, OperationKind, Phase, Result};
use futures_util::future::join_all;

use crate::client::{Accepted, Client};
use crate::{NAME, convert, wire};

/// A handle on work that was accepted just now, or without a reply on work that may be in flight.
pub(crate) fn operation(
    kind: OperationKind,
    cluster: &ClusterRef,
    accepted: Option<&Accepted>,
) -> Operation {
    let job = accepted.and_then(job::stored).unwrap_or_default();
    Operation::new(NAME, kind, cluster.clone()).job(job)
}

#[async_trait]
impl ClusterReader for Client {
    type Cluster = wire::Cluster;
    type Listing = ();

    fn listing_of(&self, cluster: &ClusterRef) -> Option<()> {
        self.locate(cluster).is_ok().then_some(())
    }

    async fn read_listing(&self, _: &(), most_requests: usize) -> Result<Listed<wire::Cluster>> {
        if self.caches.listing_cost.get() > most_requests {
            return Ok(None);
        }
        let mut listed = Vec::new();
        for found in self.all_clusters().await? {
            listed.push((found.id.to_lowercase().into(), found));
        }
        Ok(Some(listed))
    }

    async fn read_one(&self, cluster: &ClusterRef) -> Result<Option<wire::Cluster>> {
        self.read_cluster(cluster).await
    }
}

impl Client {
    pub(crate) async fn observe_all(&self, operations: &[&Operation]) -> Vec<Result<Observation>> {
        let reads = ClusterReads::new(self, operations, &self.timing()).await;
        let mut looks = Vec::new();
        for &operation in operations {
            looks.push(self.observe_one(operation, &reads));
        }
        join_all(looks).await
    }

    async fn observe_one(
        &self,
        operation: &Operation,
        reads: &ClusterReads<wire::Cluster>,
    ) -> Result<Observation> {
        let mut cluster = as_model(reads.get(operation)?)?;
        let phase = target_phase(operation, cluster.as_ref());
        let mut job = Job::NotRead;
        if !self.is_under_way(operation, phase) {
            job = self.read_job(operation).await?;
        }
        let deletes = operation.kind == OperationKind::Delete && operation.addon.is_none();
        // The cluster was read first, so it may show how things stood before the job's end.
        let may_be_stale = match job {
            Job::Succeeded if deletes => phase.is_some(),
            Job::Succeeded => phase == Some(Phase::Failed),
            Job::Failed(_) => true,
            _ => false,
        };
        if may_be_stale {
            cluster = as_model(self.read_cluster(&operation.cluster).await?.as_ref())?;
        }
        if operation.pool.is_some() {
            pool::observe(operation, cluster.as_ref(), job)
        } else if operation.addon.is_some() {
            addon::observe(operation, cluster.as_ref(), job)
        } else {
            cluster::observe(operation, cluster.as_ref(), job)
        }
    }

    /// Whether the target's state is reason enough to go on waiting.
    fn is_under_way(&self, operation: &Operation, phase: Option<Phase>) -> bool {
        match phase {
            Some(Phase::Creating | Phase::Updating | Phase::Unknown) => true,
            // Any other work is pre-empted by the deletion, as its job says.
            Some(Phase::Deleting) => operation.kind == OperationKind::Delete,
            Some(_) => false,
            // A listing may not show it yet.
            None => {
                operation.kind == OperationKind::Create
                    && operation.elapsed() < self.timing().window
            }
        }
    }
}

fn as_model(found: Option<&wire::Cluster>) -> Result<Option<Cluster>> {
    found.map(convert::cluster::cluster).transpose()
}

/// `None` if the target is absent. An add-on's work shows in its cluster's state.
fn target_phase(operation: &Operation, cluster: Option<&Cluster>) -> Option<Phase> {
    let cluster = cluster?;
    let Some(id) = &operation.pool else {
        return Some(cluster.state.phase);
    };
    let pool = cluster.pools().iter().find(|pool| pool.id == *id)?;
    Some(pool.state.phase)
}
