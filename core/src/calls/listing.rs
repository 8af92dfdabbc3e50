//! The ways to ask for a listing of clusters. Each answer may name locations that it lacks.

use super::lookup::within_location;
use crate::provider::{ClusterListing, ListClusters};
use crate::{Cluster, ClusterLifecycle, Provider, Result, Scope};

pub(crate) async fn all(clusters: &dyn ClusterLifecycle, scope: &Scope) -> Result<ClusterListing> {
    clusters.list_reachable(&ListClusters::new(scope)).await
}

pub(crate) async fn named(
    clusters: &dyn ClusterLifecycle,
    scope: &Scope,
    name: &str,
) -> Result<ClusterListing> {
    let mut request = ListClusters::new(scope);
    request.name = Some(name);
    clusters.list_reachable(&request).await
}

/// `None` if asking by name is cheaper.
pub(crate) async fn if_short(
    clusters: &dyn ClusterLifecycle,
    scope: &Scope,
) -> Result<Option<ClusterListing>> {
    let mut request = ListClusters::new(scope);
    request.only_if_short = true;
    let listing = clusters.list_reachable(&request).await?;
    Ok((!listing.is_too_long).then_some(listing))
}

/// All that are in the scope, in order, with their dates even where those cost more requests.
pub(crate) async fn dated(provider: &dyn Provider, scope: &Scope) -> Result<Vec<Cluster>> {
    let mut request = ListClusters::new(scope);
    request.needs_dates = true;
    let listing = provider.clusters().list_reachable(&request).await;
    let whole = listing.and_then(|it| it.into_whole(scope.location.as_deref()));
    in_order(provider, scope, whole).await
}

/// Those of a listing's clusters that are at the scope's location, by name.
pub(super) async fn in_order(
    provider: &dyn Provider,
    scope: &Scope,
    listing: Result<Vec<Cluster>>,
) -> Result<Vec<Cluster>> {
    let mut clusters = within_location(provider, scope, listing).await?;
    clusters.sort_by(|a, b| (&a.name, &a.location, &a.id).cmp(&(&b.name, &b.location, &b.id)));
    Ok(clusters)
}
