//! Fills a snapshot with the reads that a decision asks for.

use std::sync::Arc;

use super::shared::{SharedAccount, SharedStage};
use super::snapshot::{ClusterLookup, Decided, Freshness, Read, SeenCluster, Snapshot, Undecided};
use crate::calls::absence::{get_cluster, list_pools, list_pools_for, look_twice};
use crate::calls::ext::{addons_of, list_nodes};
use crate::fleet::member::Member;
use crate::fleet::plan::observe::with_details;
use crate::fleet::plan::versions;
use crate::{Addon, AddonId, Cluster, ClusterRef, Provider, Result};

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) member: &'a Member,
    pub(super) account: &'a SharedAccount,
    pub(super) stage: &'a SharedStage,
    /// The cluster whose reads the stage shares.
    pub(super) cluster: Option<&'a ClusterRef>,
    /// How old such a read may be.
    pub(super) freshness: Freshness,
}

impl<'a> Reader<'a> {
    pub(super) fn provider(self) -> &'a dyn Provider {
        self.account.provider.as_ref()
    }

    /// Runs `decide` on a new snapshot, and again after each read that it asks for.
    pub(super) async fn decide<T>(
        self,
        mut decide: impl FnMut(&Snapshot) -> Decided<T>,
    ) -> Result<T> {
        let mut snapshot = Snapshot::default();
        loop {
            let read = match decide(&snapshot) {
                Ok(decision) => return Ok(decision),
                Err(Undecided::Failed(error)) => return Err(error),
                Err(Undecided::Needs(read)) => read,
            };
            // Boxed, as the futures of all these reads would make each step's very large.
            Box::pin(self.read_into(&mut snapshot, *read)).await?;
        }
    }

    async fn read_into(self, snapshot: &mut Snapshot, read: Read) -> Result<()> {
        let provider = self.provider();
        let spec = &self.member.spec;
        match read {
            Read::Listing(freshness) => {
                let listing = self.account.listing(self.member, freshness).await?;
                // As a failed read, it counts as no look for a lost create or a twin.
                listing.check_answers_for(spec)?;
                snapshot.listing = Some(listing);
            }
            Read::Cluster(cluster, lookup) => {
                let seen = self.cluster(&cluster, lookup).await?;
                snapshot.clusters.insert(cluster.id, seen);
            }
            Read::PoolsToCompare(mut cluster) => {
                let read = list_pools_for(provider, &cluster, spec);
                cluster.node_pools = Some(self.stage.pools.get(self.freshness, read).await?);
                snapshot.with_pools = Some(SeenCluster::new(cluster));
            }
            Read::PoolListing(cluster) => {
                let read = list_pools(provider, &cluster);
                let pools = self.stage.pool_listing.get(Freshness::Now, read).await?;
                snapshot.pool_listing = Some(pools);
            }
            Read::Pool(cluster, id) => {
                let pool = provider.node_pools().get(&cluster, &id).await?;
                snapshot.pools.insert(id, pool);
            }
            Read::Nodes(cluster, pools) => {
                let nodes = list_nodes(provider, &cluster, &pools).await?;
                snapshot.nodes.extend(pools.into_iter().zip(nodes));
            }
            Read::Addon(cluster, id) => {
                let addon = self.addon(&cluster, &id).await?;
                snapshot.addons.insert(id, addon);
            }
            Read::Associated(cluster) => {
                snapshot.associated = Some(provider.clusters().associated(&cluster).await?);
            }
            Read::Details(cluster, spec) => {
                let whole = with_details(provider, &spec, &cluster).await?;
                snapshot.details = Some(SeenCluster::new(whole.into_owned()));
            }
            Read::NextVersion { cluster, from, to } => {
                let scope = self.member.catalog_scope();
                let path = versions::path(provider.catalog(), &scope, &cluster, &from, &to).await?;
                snapshot.next_version = Some(path.into_iter().next().map_or(to, |hop| hop.to));
            }
        }
        Ok(())
    }

    async fn cluster(
        self,
        cluster: &ClusterRef,
        lookup: ClusterLookup,
    ) -> Result<Option<Arc<SeenCluster>>> {
        let read = async {
            let found = self.look_up(cluster, lookup).await?;
            Ok(found.map(|found| Arc::new(SeenCluster::new(found))))
        };
        if matches!(lookup, ClusterLookup::Confirmed) && self.cluster == Some(cluster) {
            self.stage.cluster.get(self.freshness, read).await
        } else {
            read.await
        }
    }

    async fn look_up(self, cluster: &ClusterRef, lookup: ClusterLookup) -> Result<Option<Cluster>> {
        let provider = self.provider();
        match lookup {
            ClusterLookup::Once => provider.clusters().get(cluster).await,
            ClusterLookup::Confirmed => get_cluster(provider, cluster).await,
            ClusterLookup::WithOptions => {
                let options = &self.member.spec.options;
                let read = || provider.clusters().get_for(cluster, options);
                look_twice(provider.timing().second_look(), Option::is_none, read).await
            }
        }
    }

    async fn addon(self, cluster: &ClusterRef, id: &AddonId) -> Result<Option<Addon>> {
        let provider = self.provider();
        let addons = addons_of(provider)?;
        let read = || addons.get(cluster, id);
        look_twice(provider.timing().second_look(), Option::is_none, read).await
    }
}
