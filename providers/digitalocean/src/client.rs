//! Requests, paging and the reads that every other module starts from.

use std::sync::atomic::{AtomicUsize, Ordering};

use anykube_core::provider::{Memo, async_trait, if_present};
use anykube_core::{Account, Cluster, ClusterId, ClusterRef, Error, NodePool, Phase, PoolId, Result, Timing};
use anykube_http::{
    Endpoint, Method, Page, PageRequest, Protocol, RateLimit, Request, Response, Transport, read_pages,
};
use serde::de::DeserializeOwned;

use crate::auth::Token;
use crate::error::{self, false_absence};
use crate::{NAME, convert, wire};

pub(crate) const CLUSTERS: &str = "/v2/kubernetes/clusters";
const PAGE_SIZE: usize = 200;

#[derive(Debug)]
pub(crate) struct Client {
    pub(crate) account: Account,
    pub(crate) offer: Memo<(), wire::Offer>,
    pub(crate) registries: Memo<(), Vec<String>>,
    endpoint: Endpoint,
    token: Token,
    transport: Transport,
    listing_pages: AtomicUsize,
}

#[async_trait]
impl Protocol for Client {
    async fn authorize(&self, request: Request) -> Result<Request> {
        self.token.authorize(request).await
    }

    fn classify(&self, request: &Request, response: &Response) -> Option<Error> {
        error::classify(request, response)
    }

    async fn renew(&self, rejected: &Request) -> bool {
        self.token.has_changed(rejected).await
    }

    fn rate_limit(&self, response: &Response) -> Option<RateLimit> {
        error::quota(response)
    }
}

/// Says which resource an error is about.
pub(crate) fn about(resource: &impl ToString) -> impl Fn(Error) -> Error {
    |error| error.with_provider(NAME).with_resource(resource.to_string())
}

fn paged(request: Request, page: &PageRequest) -> Request {
    request.query("page", page.number).query("per_page", PAGE_SIZE)
}

impl Client {
    pub(crate) fn new(account: Account, endpoint: Endpoint, token: Token, transport: Transport) -> Self {
        let (offer, registries) = Default::default();
        Self { account, offer, registries, endpoint, token, transport, listing_pages: AtomicUsize::new(1) }
    }

    pub(crate) fn timing(&self) -> Timing {
        self.transport.timing()
    }

    pub(crate) fn request(&self, operation: &'static str, method: Method, path: &'static str) -> Request {
        Request::new(operation, method, &self.endpoint).path(path, &[])
    }

    pub(crate) fn on_cluster(&self, operation: &'static str, method: Method, cluster: &ClusterId) -> Request {
        self.request(operation, method, CLUSTERS).path("/{}", &[cluster.as_str()])
    }

    pub(crate) fn on_pool(
        &self,
        operation: &'static str,
        method: Method,
        cluster: &ClusterRef,
        pool: &PoolId,
    ) -> Request {
        self.on_cluster(operation, method, &cluster.id).path("/node_pools/{}", &[pool.as_str()])
    }

    pub(crate) async fn send(&self, request: Request) -> Result<()> {
        self.transport.send(self, request).await.map(drop)
    }

    pub(crate) async fn json<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.transport.json(self, request).await
    }

    pub(crate) async fn decode<T>(&self, request: Request, decode: fn(Response) -> Result<T>) -> Result<T> {
        self.transport.decode(self, request, decode).await
    }

    /// Every cluster of every region, with its pools, nodes and add-ons.
    pub(crate) async fn all_clusters(&self) -> Result<Vec<Cluster>> {
        let fetch = |page: PageRequest| async move {
            let request = self.request("kubernetes_list_clusters", Method::Get, CLUSTERS);
            let reply: wire::ClusterPage = self.json(paged(request, &page)).await?;
            let (total, size) = (reply.meta.total, reply.kubernetes_clusters.len());
            if page.number == 1 {
                let pages = total.unwrap_or(size).div_ceil(size.max(1)).max(1);
                self.listing_pages.store(pages, Ordering::Relaxed);
            }
            let clusters = reply.kubernetes_clusters.into_iter().map(convert::cluster).collect();
            Ok(Page::new(clusters, total).last(reply.links.is_last()))
        };
        let id = |cluster: &Cluster| cluster.id.to_string();
        let mut clusters = read_pages(&self.timing(), id, fetch).await.map_err(|e| e.with_provider(NAME))?;
        clusters.retain(|cluster| cluster.state.word != wire::DELETED);
        Ok(clusters)
    }

    /// How many requests the last listing of clusters took.
    pub(crate) fn listing_cost(&self) -> usize {
        self.listing_pages.load(Ordering::Relaxed)
    }

    /// A cluster as the API words it. An absent one is `NotFound`.
    pub(crate) async fn read_cluster(&self, id: &ClusterId) -> Result<wire::Cluster> {
        let request = self.on_cluster("kubernetes_get_cluster", Method::Get, id);
        let reply: wire::OneCluster = self.json(request).await.map_err(about(id))?;
        Some(reply.kubernetes_cluster)
            .filter(|cluster| cluster.status.state != wire::DELETED)
            .ok_or_else(|| about(id)(Error::not_found("the cluster has been deleted")))
    }

    pub(crate) async fn find_cluster(&self, id: &ClusterId) -> Result<Option<Cluster>> {
        Ok(if_present(self.read_cluster(id).await)?.map(convert::cluster))
    }

    /// A cluster with its pools, or `None` if it is gone.
    pub(crate) async fn cluster_with_pools(&self, id: &ClusterId) -> Result<Option<Cluster>> {
        let Some(mut cluster) = self.find_cluster(id).await? else { return Ok(None) };
        if cluster.node_pools.is_none() {
            cluster.node_pools = if_present(self.all_pools(id).await)?;
            convert::allow_for_upgrade(&cluster.state, cluster.node_pools.iter_mut().flatten());
        }
        Ok(Some(cluster).filter(|cluster| cluster.node_pools.is_some()))
    }

    pub(crate) async fn all_pools(&self, cluster: &ClusterId) -> Result<Vec<NodePool>> {
        let fetch = |page: PageRequest| async move {
            let request = self.on_cluster("kubernetes_list_nodePools", Method::Get, cluster);
            let reply: wire::PoolPage = self.json(paged(request.path("/node_pools", &[]), &page)).await?;
            let pools = reply.node_pools.into_iter().map(convert::pool).collect();
            Ok(Page::new(pools, reply.meta.total).last(reply.links.is_last()))
        };
        read_pages(&self.timing(), |pool: &NodePool| pool.id.to_string(), fetch).await.map_err(about(cluster))
    }

    /// Pools that were read alone. Whether one is really leaving depends on its cluster, which is read only then.
    pub(crate) async fn in_context(
        &self,
        cluster: &ClusterId,
        mut pools: Vec<NodePool>,
    ) -> Result<Vec<NodePool>> {
        if pools.iter().any(|pool| pool.state.phase == Phase::Deleting)
            && let Some(cluster) = self.find_cluster(cluster).await?
        {
            convert::allow_for_upgrade(&cluster.state, &mut pools);
        }
        Ok(pools)
    }

    /// A pool as the API words it. An absent one is `NotFound`.
    pub(crate) async fn read_pool(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<wire::Pool> {
        let request = self.on_pool("kubernetes_get_nodePool", Method::Get, cluster, pool);
        Ok(self.json::<wire::OnePool>(request).await.map_err(about(pool))?.node_pool)
    }

    /// The API has answered 404 for a live cluster whose request it disliked, so a write's 404 is checked.
    pub(crate) async fn doubt_absence(&self, error: Error, cluster: &ClusterId) -> Error {
        let error = about(cluster)(error);
        if !error.is_not_found() {
            return error;
        }
        match self.find_cluster(cluster).await {
            Ok(None) => error,
            Ok(Some(_)) => false_absence(error, "cluster").with_hint("check the values in the request"),
            Err(unread) => unread,
        }
    }
}
