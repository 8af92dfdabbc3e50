//! Finding and listing clusters. Every reply holds a cluster's pools, tags and add-ons.

use std::sync::atomic::{AtomicUsize, Ordering};

use anykube_core::provider::{ClusterListing, ListClusters, if_present};
use anykube_core::{ClusterRef, Error, ErrorKind, Result};
use anykube_http::{Method, Request};
use serde::Deserialize;
use serde_json::Value;

use crate::client::Client;
use crate::error::is_missing_group;
use crate::names::{PROVIDER, clusters_in, group_fault, parse, region};
use crate::{convert, wire};

/// Azure does not say how long a page is. This only weighs a listing against single reads.
const CLUSTERS_PER_PAGE: usize = 100;

/// How many single reads the subscription's listing was worth when it was last tried.
#[derive(Debug, Default)]
pub(crate) struct ListingCost(AtomicUsize);

impl ListingCost {
    fn note(&self, listed: &Result<Vec<wire::Cluster>>) {
        let cost = match listed {
            Ok(clusters) => clusters.len().div_ceil(CLUSTERS_PER_PAGE),
            Err(error) if error.kind() == ErrorKind::Permission => usize::MAX,
            Err(_) => return,
        };
        self.0.store(cost, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

/// The error for a resource group that has to exist.
pub(crate) fn explain_missing_group(error: Error) -> Error {
    if !is_missing_group(&error) {
        return error;
    }
    let hint = "check its name and the subscription; anykube creates no resource group";
    error.with_kind(ErrorKind::Invalid).with_hint(hint)
}

fn lower_id(cluster: &wire::Cluster) -> String {
    cluster.id.to_lowercase()
}

impl Client {
    pub(crate) async fn listing(&self, request: &ListClusters<'_>) -> Result<ClusterListing> {
        let scope = request.scope;
        let listed = match &scope.project {
            Some(group) => {
                let pages = self.pages(None, self.group_listing(group)?, lower_id);
                pages.await.map_err(explain_missing_group)?
            }
            None => self.all_clusters().await?,
        };
        let mut clusters = Vec::new();
        for found in listed {
            let is_in_scope = scope
                .location
                .as_ref()
                .is_none_or(|it| *it == found.region());
            if is_in_scope && request.name.is_none_or(|name| name == found.name) {
                clusters.push(convert::cluster::cluster(&found)?);
            }
        }
        if request.needs_dates {
            self.add_dates(scope.project.as_deref(), &mut clusters)
                .await?;
        }
        Ok(clusters.into())
    }

    /// The request for the first page of a resource group's clusters.
    pub(crate) fn group_listing(&self, group: &str) -> Result<Request> {
        Error::check(Vec::from_iter(group_fault("project", group)))?;
        let operation = "managed_clusters_list_by_resource_group";
        Ok(self.request(operation, Method::GET, &clusters_in(group)))
    }

    pub(crate) async fn all_clusters(&self) -> Result<Vec<wire::Cluster>> {
        let segments = ["providers", PROVIDER, "managedClusters"];
        let first = self.request("managed_clusters_list", Method::GET, &segments);
        let listed = self.pages(None, first, lower_id).await;
        self.caches.listing_cost.note(&listed);
        listed
    }

    /// A cluster with its whole reply, for a write that has to send back what it does not change.
    /// An absent one is `NotFound`.
    pub(crate) async fn whole_cluster(
        &self,
        cluster: &ClusterRef,
    ) -> Result<(wire::Cluster, Value)> {
        let segments = self.locate(cluster)?.segments();
        let request = self.request("managed_clusters_get", Method::GET, &segments);
        let whole: Value = self.json(region(cluster), request).await?;
        let found = wire::Cluster::deserialize(&whole).map_err(|error| {
            let message = format!("the reply is not a cluster: {error}");
            Error::new(ErrorKind::Transport, message)
        })?;
        Ok((found, whole))
    }

    /// A cluster as the API words it. An absent one is `NotFound`.
    pub(crate) async fn existing_cluster(&self, cluster: &ClusterRef) -> Result<wire::Cluster> {
        Ok(self.whole_cluster(cluster).await?.0)
    }

    /// A cluster as the API words it, or `None` if it is absent.
    pub(crate) async fn read_cluster(&self, cluster: &ClusterRef) -> Result<Option<wire::Cluster>> {
        if parse(cluster.id.as_str()).is_none() {
            return Ok(None);
        }
        if_present(self.existing_cluster(cluster).await)
    }
}
