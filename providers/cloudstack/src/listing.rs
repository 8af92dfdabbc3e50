//! Finding and listing clusters.

use anykube_core::provider::if_present;
use anykube_core::{Cluster, ClusterRef, Error, Result, Scope};

use crate::catalog::is_id;
use crate::client::{Client, Count, Params};
use crate::scope::Holder;
use crate::{NAME, convert, wire};

const LIST: &str = "listKubernetesClusters";
const EVERY_PROJECT: &str = "-1";

pub(crate) fn absent(cluster: &ClusterRef) -> Error {
    Error::not_found("there is no such cluster")
        .with_provider(NAME)
        .with_resource(cluster)
        .with_hint("a project's cluster shows only when the project is named")
}

/// A row that is `Destroyed` is about to be removed, and counts as gone.
fn stands(cluster: &wire::Cluster) -> bool {
    cluster.state != "Destroyed"
}

fn id_of(cluster: &wire::Cluster) -> String {
    cluster.id.clone()
}

impl Client {
    pub(crate) async fn records(&self, params: Params) -> Result<Vec<wire::Cluster>> {
        Ok(self.read_all(LIST, params, Count::Total, id_of).await?.into_iter().filter(stands).collect())
    }

    /// Like [`records`](Self::records), or `None` if they fill more than `most_pages`.
    pub(crate) async fn records_within(
        &self,
        params: Params,
        most_pages: usize,
    ) -> Result<Option<Vec<wire::Cluster>>> {
        let records = self.read_within(LIST, params, most_pages, id_of).await?;
        Ok(records.map(|records| records.into_iter().filter(stands).collect()))
    }

    /// The clusters of the caller's account and of all its projects that `scope` leaves out.
    pub(crate) async fn outside(&self, scope: &Scope) -> Result<Vec<Cluster>> {
        let (holder, zone_id) = (self.holder(scope).await?, self.zone_id_of(scope).await?);
        let mut records = self.records(Params::of("projectid", EVERY_PROJECT)).await?;
        if holder != Holder::Caller || zone_id.is_some() {
            records.extend(self.records(Holder::Caller.params()).await?);
        }
        records.retain(|found| !(holder.holds(found) && (zone_id.is_none() || found.zoneid == zone_id)));
        let mut clusters = self.models(&records, &Holder::Caller, &Scope::all()).await?;
        for (cluster, found) in clusters.iter_mut().zip(&records) {
            // These end up in messages, where a project's name says more than its id.
            cluster.scope.project = found.project.clone().or(cluster.scope.project.take());
        }

        // Neither listing shows another account's clusters, in its other zones.
        if matches!(holder, Holder::Account { .. }) && zone_id.is_some() {
            let mut theirs = self.records(holder.params()).await?;
            theirs.retain(|found| found.zoneid != zone_id);
            clusters.extend(self.models(&theirs, &holder, &Scope::all()).await?);
        }
        Ok(clusters)
    }

    pub(crate) async fn record(&self, cluster: &ClusterRef) -> Result<Option<wire::Cluster>> {
        let id = cluster.id.as_str();
        if !is_id(id) {
            return Ok(None);
        }
        let found = self.records(self.holder(&cluster.scope).await?.params().with("id", id)).await;
        let found = if_present(found).map_err(|error| error.with_resource(cluster))?;
        Ok(found.into_iter().flatten().find(|found| found.id.eq_ignore_ascii_case(id)))
    }

    pub(crate) async fn existing(&self, cluster: &ClusterRef) -> Result<wire::Cluster> {
        self.record(cluster).await?.ok_or_else(|| absent(cluster))
    }

    pub(crate) async fn model(&self, found: &wire::Cluster, holder: &Holder) -> Result<Cluster> {
        let version = self.version_with_id(found.kubernetesversionid.as_deref()).await?;
        Ok(convert::cluster(found, holder, version.and_then(|version| version.number())))
    }

    /// The clusters among `records` that are in the scope's zone, for which the server has no filter.
    pub(crate) async fn models(
        &self,
        records: &[wire::Cluster],
        holder: &Holder,
        scope: &Scope,
    ) -> Result<Vec<Cluster>> {
        let zone_id = self.zone_id_of(scope).await?;
        let mut clusters = Vec::new();
        for found in records.iter().filter(|found| zone_id.is_none() || found.zoneid == zone_id) {
            clusters.push(self.model(found, holder).await?);
        }
        Ok(clusters)
    }
}
