use async_trait::async_trait;

use super::{Checked, UpdateCheck};
use crate::provider::{Comparison, ListPools, UpdatePool, UpgradePool};
use crate::{
    Cluster, ClusterRef, ClusterSpec, CreateNodePool, Error, Feature, Node, NodeId, NodePool,
    NodePoolLifecycle, NodePoolUpdate, Operation, Options, PoolId, Pools, RemoveNode, Result,
    Version,
};

#[async_trait]
#[deny(
    clippy::missing_trait_methods,
    reason = "a default would hide the driver's own"
)]
impl NodePoolLifecycle for Checked {
    async fn list(&self, cluster: &ClusterRef) -> Result<Vec<NodePool>> {
        self.driver.list_pools(&ListPools::new(cluster)).await
    }

    async fn list_for(&self, seen: &Cluster, want: &ClusterSpec) -> Result<Vec<NodePool>> {
        let request = ListPools {
            cluster: &seen.reference(),
            comparison: Some(Comparison { want, seen }),
        };
        self.driver.list_pools(&request).await
    }

    async fn get(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Option<NodePool>> {
        self.driver.get_pool(cluster, pool).await
    }

    async fn create(&self, cluster: &ClusterRef, request: &CreateNodePool) -> Result<Operation> {
        let call = async {
            self.require_several_pools("add a pool")?;
            request.check(self.rules)?;
            self.driver.create_pool(cluster, request).await
        };
        self.about(&request.spec.name, call).await
    }

    async fn update(
        &self,
        cluster: &ClusterRef,
        pool: &PoolId,
        update: &NodePoolUpdate,
    ) -> Result<Operation> {
        let check = UpdateCheck::default();
        let request = UpdatePool {
            cluster,
            pool,
            update,
            check: &|parent, present| check.record(update.check(self.rules, parent, present)),
        };
        let call = async { check.confirm(self.driver.update_pool(&request).await?) };
        self.about(pool, call).await
    }

    async fn upgrade(
        &self,
        cluster: &ClusterRef,
        pool: &PoolId,
        to: &Version,
    ) -> Result<Operation> {
        self.upgrade_for(cluster, pool, to, &Options::default())
            .await
    }

    async fn upgrade_for(
        &self,
        cluster: &ClusterRef,
        pool: &PoolId,
        to: &Version,
        want: &Options,
    ) -> Result<Operation> {
        let call = async {
            self.require(Feature::PoolVersions)?;
            let request = UpgradePool {
                cluster,
                pool,
                to,
                spec_options: want,
            };
            self.driver.upgrade_pool(&request).await
        };
        self.about(pool, call).await
    }

    async fn repair(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Operation> {
        let call = async {
            self.require(Feature::Repair)?;
            let operation = self.driver.repair_pool(cluster, pool).await?;
            Ok(operation.after_failure())
        };
        self.about(pool, call).await
    }

    async fn delete(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Operation> {
        let call = async {
            self.require_several_pools("delete a pool")?;
            self.driver.delete_pool(cluster, pool).await
        };
        self.about(pool, call).await
    }

    async fn nodes(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Vec<Node>> {
        self.driver.list_nodes(cluster, pool).await
    }

    async fn remove_node(
        &self,
        cluster: &ClusterRef,
        pool: &PoolId,
        node: &NodeId,
        request: &RemoveNode,
    ) -> Result<Operation> {
        let call = async {
            request.check(self.rules)?;
            self.driver.remove_node(cluster, pool, node, request).await
        };
        self.about(node, call).await
    }
}

impl Checked {
    fn require_several_pools(&self, action: &str) -> Result<()> {
        if self.rules.capabilities().pools == Pools::One {
            let what = format!("{action}, as a cluster has exactly one");
            return Err(Error::unsupported(&what));
        }
        Ok(())
    }
}
