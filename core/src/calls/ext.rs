//! What every provider gets on top of its lifecycle calls.

use async_trait::async_trait;
use futures_util::future::try_join_all;

use crate::calls::absence::get_cluster;
use crate::calls::listing::in_order;
use crate::calls::lookup::{candidates, only_cluster, only_node, only_pool, search_scope};
use crate::calls::wait::{Deadline, wait_for};
use crate::policy::capacity::check_spare;
use crate::policy::ignored_tags::IgnoredTags;
use crate::policy::protection::check_unprotected_in_cloud;
use crate::policy::required::check_not_last;
use crate::{
    AddonLifecycle, Cluster, ClusterRef, ClusterUpdate, DeleteCluster, Error, ErrorKind, Feature,
    MoveBounds, Node, NodePool, NodePoolUpdate, Operation, OperationKind, Phase, PoolId, Pools,
    Provider, Result, Scaling, Scope,
};

/// Waiting and look-up by name, for every [`Provider`].
///
/// Waits end at the provider's [`Timing::timeout`](crate::Timing::timeout). Dropping one leaves the
/// work running. Wrap the provider in [`Watched`](crate::Watched) to see what each look shows.
#[async_trait]
pub trait ProviderExt: Provider + sealed::Erase {
    /// Waits until an operation is done. It outlasts failed reads, and takes a handle from any
    /// process.
    ///
    /// # Errors
    /// `Failed` or the cloud's own kind if the work failed; `Timeout` with the last state read.
    async fn wait(&self, operation: Operation) -> Result<()> {
        wait_for(self.erase(), operation).await
    }

    /// The clusters in `scope`, sorted by name.
    ///
    /// # Errors
    /// `Invalid` for a location that the cloud does not have, where a bare listing might just be
    /// empty. `Transport` if a location in `scope` does not answer.
    async fn list_clusters(&self, scope: &Scope) -> Result<Vec<Cluster>> {
        let listing = self.clusters().list(scope).await;
        in_order(self.erase(), scope, listing).await
    }

    /// Where [`find_cluster`](Self::find_cluster) looks: in the project that an id names, else in
    /// the scope's, else in the account's default project.
    ///
    /// # Errors
    /// `Invalid` if the id names another project than `scope`.
    fn search_scope(&self, scope: &Scope, name_or_id: &str) -> Result<Scope> {
        search_scope(self.erase(), scope, name_or_id)
    }

    /// The one cluster in `scope` with this name or id. A namesake that is being deleted gives way
    /// to a live one.
    ///
    /// # Errors
    /// `NotFound` with the nearest name, or `Ambiguous` with the ids. `Transport` if a location
    /// that does not answer could hold the one that is meant. `Invalid` if the id names another
    /// project than `scope`.
    async fn find_cluster(&self, scope: &Scope, name_or_id: &str) -> Result<Cluster> {
        let scope = search_scope(self.erase(), scope, name_or_id)?;
        let candidates = candidates(self.erase(), &scope, name_or_id).await?;
        only_cluster(candidates, name_or_id)
    }

    /// The one pool with this name or id. A successor also answers to its name in the spec.
    ///
    /// # Errors
    /// `NotFound` with the nearest name, or `Ambiguous` with the ids.
    async fn find_pool(&self, cluster: &ClusterRef, name_or_id: &str) -> Result<NodePool> {
        only_pool(self.node_pools().list(cluster).await?, name_or_id)
    }

    /// The one node with this name or id, and its pool.
    ///
    /// # Errors
    /// `NotFound` with the nearest name, `Ambiguous` with the ids, or `Unsupported`.
    async fn find_node(&self, cluster: &ClusterRef, name_or_id: &str) -> Result<(PoolId, Node)> {
        self.rules().capabilities().require(Feature::ListNodes)?;
        only_node(self.pools_with_nodes(cluster).await?, name_or_id)
    }

    /// A cluster's pools, each with its nodes where the cloud lists them. An absent cluster is
    /// `NotFound`.
    async fn pools_with_nodes(&self, cluster: &ClusterRef) -> Result<Vec<NodePool>> {
        let mut pools = self.node_pools().list(cluster).await?;
        read_nodes(self.erase(), cluster, &mut pools).await?;
        Ok(pools)
    }

    /// A cluster in full: its settings, pools, nodes and add-ons, as far as the cloud reveals them.
    ///
    /// The cluster itself is read again, as a listing may leave settings out. Pools and add-ons
    /// that it holds already cost no request, and a cluster that has gone is `NotFound`.
    async fn describe(&self, listed: Cluster) -> Result<Cluster> {
        let reference = listed.reference();
        let read = self.clusters().get(&reference).await?;
        let mut cluster = read.ok_or_else(|| no_cluster(&reference))?;
        let mut pools = match cluster.node_pools.or(listed.node_pools) {
            Some(pools) => pools,
            None => self.node_pools().list(&reference).await?,
        };
        read_nodes(self.erase(), &reference, &mut pools).await?;
        cluster.node_pools = Some(pools);
        cluster.addons = cluster.addons.or(listed.addons);
        if cluster.addons.is_none()
            && let Some(addons) = self.addons()
        {
            cluster.addons = Some(addons.list(&reference).await?);
        }
        Ok(cluster)
    }

    /// A handle on work that may yet change `pool`, such as that of a killed run: its own, or what
    /// is [queued](crate::ClusterLifecycle::queued_work) for its cluster. While there is any, a
    /// size that shows may not stay.
    ///
    /// # Errors
    /// That of the read.
    async fn pending_work(
        &self,
        cluster: &ClusterRef,
        pool: &NodePool,
    ) -> Result<Option<Operation>> {
        let cloud = &self.account().provider;
        let mut work = Operation::new(cloud, OperationKind::Settle, cluster.clone());
        work.ends_when_degraded = true;
        if pool.state.is_changing() {
            return Ok(Some(work.pool(pool.id.clone())));
        }
        let queued = self.clusters().queued_work(cluster).await?;
        Ok(queued.map(|_| work))
    }

    /// Gives the pool with this name or id a number of nodes, and waits until they are ready. A
    /// repeat is harmless. With [`Feature::CountWithinBounds`], a pool that has bounds keeps them.
    ///
    /// # Errors
    /// As for [`find_pool`](Self::find_pool). `Refused` if the pool autoscales, unless the cloud
    /// has that feature and `count` is within the bounds: use [`move_bounds`](Self::move_bounds),
    /// or [`update_pool`](Self::update_pool) to end the autoscaling on purpose.
    async fn scale(&self, cluster: &ClusterRef, pool: &str, count: u32) -> Result<()> {
        let pool = self.find_pool(cluster, pool).await?;
        let update = pool.scale_update(self.rules(), count)?;
        // A size that shows already may need no write, so the cloud could not call it busy.
        if pool.scaling == Some(Scaling::Fixed(count))
            && let Some(work) = self.pending_work(cluster, &pool).await?
        {
            self.wait(work).await?;
        }
        self.update_pool(cluster, &pool.id, update).await
    }

    /// Moves the bounds of the autoscaled pool with this name or id, and waits. Bounds that are so
    /// already cost no write, unless [pending work](Self::pending_work), which is waited for, moves
    /// them. A maximum below the present count takes nodes away, which [`MoveBounds::preview`]
    /// shows beforehand.
    ///
    /// # Errors
    /// As for [`find_pool`](Self::find_pool) and [`MoveBounds::preview`].
    async fn move_bounds(
        &self,
        cluster: &ClusterRef,
        pool: &str,
        request: MoveBounds,
    ) -> Result<()> {
        // A provider may remember from an earlier look that the pool was idle.
        self.refresh();
        let mut pool = self.find_pool(cluster, pool).await?;
        let (mut from, mut to) = request.resolve(&pool)?;
        if from == to {
            if let Some(work) = self.pending_work(cluster, &pool).await? {
                self.wait(work).await?;
            }
            // Work may also have ended between the first read and the look for it.
            pool = self.find_pool(cluster, pool.id.as_str()).await?;
            (from, to) = request.resolve(&pool)?;
        }
        if from == to {
            return Ok(());
        }
        let update = NodePoolUpdate::default().scaling(to);
        self.update_pool(cluster, &pool.id, update).await
    }

    /// `Ok` if the cluster can do without this pool: another one has a ready node, or this one has
    /// none. One of a [required sort](crate::provider::RequiredPools) also needs another of that
    /// sort to be ready.
    ///
    /// # Errors
    /// `Refused` if it cannot, `NotFound`, or `Unsupported` where a cluster has exactly one pool.
    async fn check_spare(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<()> {
        spare_pool(self.erase(), cluster, pool).await.map(drop)
    }

    /// Deletes a pool and waits until it has gone, unless [`check_spare`](Self::check_spare)
    /// objects. An absent pool is therefore `NotFound`.
    async fn delete_pool(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<()> {
        let seen = spare_pool(self.erase(), cluster, pool).await?;
        remove_pool(self.erase(), cluster, &seen).await
    }

    /// Deletes a cluster and waits until it has gone. An absent one is success. Unlike
    /// [`Fleet::plan_destroy`](crate::Fleet::plan_destroy), it checks no ownership mark.
    ///
    /// Where [pools block that](crate::provider::Constraints::pools_block_deletion), it first
    /// deletes them all. A failure or a drop may leave some deleted, and a repeat does the rest.
    ///
    /// # Errors
    /// `Refused` before any write if the cluster is protected, or as for
    /// [`carry_out`](Self::carry_out).
    async fn delete_cluster(&self, cluster: &ClusterRef, request: &DeleteCluster) -> Result<()> {
        request.check(self.rules())?;
        self.carry_out(|| start_deleting(self.erase(), cluster, request))
            .await
    }

    /// Changes a cluster with as many writes as its cloud needs, and waits for each. An absent one
    /// is `NotFound`.
    ///
    /// A failure or a drop may leave the first writes made, and a repeat makes the rest.
    async fn update_cluster(&self, cluster: &ClusterRef, mut update: ClusterUpdate) -> Result<()> {
        let seen = self.clusters().get(cluster).await?;
        let seen = seen.ok_or_else(|| no_cluster(cluster))?;
        IgnoredTags::new(self.rules(), &update.spec_options).keep(&mut update.tags, &seen.tags);
        for mut part in self.rules().split_cluster_update(update.clone(), &seen) {
            part.spec_options = update.spec_options.clone();
            self.carry_out(|| self.clusters().update(cluster, &part))
                .await?;
        }
        Ok(())
    }

    /// Changes a pool with as many writes as its cloud needs, and waits for each. An absent one is
    /// `NotFound`.
    ///
    /// A failure or a drop may leave the first writes made, and a repeat makes the rest.
    async fn update_pool(
        &self,
        cluster: &ClusterRef,
        pool: &PoolId,
        mut update: NodePoolUpdate,
    ) -> Result<()> {
        let seen = self.node_pools().get(cluster, pool).await?;
        let seen = seen.ok_or_else(|| no_pool(cluster, pool))?;
        let ignored = IgnoredTags::new(self.rules(), &update.cluster_spec_options);
        ignored.keep(&mut update.tags, &seen.tags);
        for mut part in self.rules().split_pool_update(update.clone(), &seen) {
            part.spec_options = update.spec_options.clone();
            part.cluster_spec_options = update.cluster_spec_options.clone();
            self.carry_out(|| self.node_pools().update(cluster, pool, &part))
                .await?;
        }
        Ok(())
    }

    /// Makes a lifecycle call and waits for it. While the cloud is `Busy` the call is made again,
    /// until the deadline.
    ///
    /// # Errors
    /// That of the call, or as for [`wait`](Self::wait).
    async fn carry_out<F>(&self, call: impl Fn() -> F + Send + Sync) -> Result<()>
    where
        F: Future<Output = Result<Operation>> + Send,
    {
        let timing = self.timing();
        let deadline = Deadline::start(timing.timeout);
        loop {
            let end = match call().await {
                Ok(operation) => self.wait(operation).await,
                Err(error) => Err(error),
            };
            let is_busy = end
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::Busy);
            match deadline.shorten(timing.poll_interval(deadline.elapsed())) {
                Some(pause) if is_busy => tokio::time::sleep(pause).await,
                _ => return end,
            }
        }
    }
}

impl<P: Provider + sealed::Erase + ?Sized> ProviderExt for P {}

mod sealed {
    use crate::Provider;

    /// Lets the methods above serve concrete providers and `dyn Provider` alike.
    pub trait Erase {
        fn erase(&self) -> &dyn Provider;
    }

    impl<P: Provider> Erase for P {
        fn erase(&self) -> &dyn Provider {
            self
        }
    }

    impl Erase for dyn Provider {
        fn erase(&self) -> &dyn Provider {
            self
        }
    }
}

/// The pool, if its cluster can do without it.
async fn spare_pool(
    provider: &dyn Provider,
    cluster: &ClusterRef,
    pool: &PoolId,
) -> Result<NodePool> {
    if provider.rules().capabilities().pools == Pools::One {
        return Err(Error::unsupported("delete a cluster's only pool")
            .with_hint("it comes and goes with the cluster"));
    }
    let mut others = provider.pools_with_nodes(cluster).await?;
    let found = others.extract_if(.., |other| other.id == *pool).next();
    let found = found.ok_or_else(|| no_pool(cluster, pool))?;
    check_spare(&found, &others)?;
    check_not_last(provider.rules(), &found, &others)?;
    Ok(found)
}

/// Deletes a pool, after the update that its cloud needs for that, and waits until it has gone.
async fn remove_pool(provider: &dyn Provider, cluster: &ClusterRef, pool: &NodePool) -> Result<()> {
    if provider.rules().before_pool_delete(pool).is_some() {
        provider
            .carry_out(|| prepare_delete(provider, cluster, &pool.id))
            .await?;
    }
    provider
        .carry_out(|| provider.node_pools().delete(cluster, &pool.id))
        .await
}

/// One attempt at a cluster's deletion, after that of all that blocks it.
async fn start_deleting(
    provider: &dyn Provider,
    cluster: &ClusterRef,
    request: &DeleteCluster,
) -> Result<Operation> {
    let Some(seen) = get_cluster(provider, cluster).await? else {
        return Ok(nothing_to_do(provider, cluster));
    };
    check_unprotected_in_cloud(&seen)?;
    if provider.rules().constraints().pools_block_deletion && seen.state.phase != Phase::Deleting {
        let pools = provider.node_pools().list(cluster).await?;
        let mut removals = Vec::new();
        for pool in &pools {
            removals.push(remove_pool(provider, cluster, pool));
        }
        try_join_all(removals).await?;
    }
    let deletion = provider.clusters().delete(cluster, request).await;
    let is_busy = matches!(&deletion, Err(error) if error.kind() == ErrorKind::Busy);
    if is_busy && let Some(clearing) = provider.clusters().unblock_delete(cluster).await? {
        wait_for(provider, clearing).await?;
    }
    deletion
}

/// Sends the update that a pool's deletion needs. It reads afresh, as a busy pool may since have
/// failed or gone.
async fn prepare_delete(
    provider: &dyn Provider,
    cluster: &ClusterRef,
    pool: &PoolId,
) -> Result<Operation> {
    let seen = provider.node_pools().get(cluster, pool).await?;
    match seen.and_then(|seen| provider.rules().before_pool_delete(&seen)) {
        Some(update) => provider.node_pools().update(cluster, pool, &update).await,
        None => Ok(nothing_to_do(provider, cluster)),
    }
}

/// The handle of a write that turned out not to be needed.
pub(crate) fn nothing_to_do(provider: &dyn Provider, cluster: &ClusterRef) -> Operation {
    let cloud = &provider.account().provider;
    Operation::new(cloud, OperationKind::Update, cluster.clone()).finished()
}

pub(crate) fn addons_of(provider: &dyn Provider) -> Result<&dyn AddonLifecycle> {
    let addons = provider.addons();
    addons.ok_or_else(|| Error::unsupported(Feature::Addons.what()))
}

fn no_cluster(cluster: &ClusterRef) -> Error {
    Error::not_found(format!("there is no cluster {cluster}"))
}

fn no_pool(cluster: &ClusterRef, pool: &PoolId) -> Error {
    Error::not_found(format!("cluster {cluster} has no pool {pool}"))
}

/// Reads the nodes of those pools that lack them, where the cloud lists nodes.
async fn read_nodes(
    provider: &dyn Provider,
    cluster: &ClusterRef,
    pools: &mut [NodePool],
) -> Result<()> {
    let unread: Vec<&mut NodePool> = pools
        .iter_mut()
        .filter(|pool| pool.nodes.is_none())
        .collect();
    let ids: Vec<PoolId> = unread.iter().map(|pool| pool.id.clone()).collect();
    let nodes = list_nodes(provider, cluster, &ids).await?;
    for (pool, nodes) in unread.into_iter().zip(nodes) {
        pool.nodes = nodes;
    }
    Ok(())
}

/// The nodes of each of these pools, or `None` for each if the cloud lists no nodes.
pub(crate) async fn list_nodes(
    provider: &dyn Provider,
    cluster: &ClusterRef,
    pools: &[PoolId],
) -> Result<Vec<Option<Vec<Node>>>> {
    if !provider.rules().capabilities().has(Feature::ListNodes) {
        return Ok(vec![None; pools.len()]);
    }
    let mut reads = Vec::new();
    for pool in pools {
        reads.push(provider.node_pools().nodes(cluster, pool));
    }
    let nodes = try_join_all(reads).await?;
    Ok(nodes.into_iter().map(Some).collect())
}
