//! Agent pools. They are read from their cluster, whose GET has a rate limit to itself.

mod update;

use anykube_core::provider::{
    ListPools, PoolDriver, UpdatePool, UpgradePool, async_trait, if_present, secrets,
};
use anykube_core::{
    Cluster, ClusterRef, CreateNodePool, Error, ErrorKind, Node, NodeId, NodePool, Operation,
    OperationKind, Phase, PoolId, RemoveNode, Result, Succession,
};
use anykube_http::{Method, Request};
use serde_json::{Value, json};

use crate::client::{Accepted, Client};
use crate::error::is_precondition;
use crate::poll::operation;
use crate::rules::pool::CLUSTER_IS_STOPPED;
use crate::wire::pool::Pool;
use crate::{convert, draft, wire};

/// How many reads in a row must lack a pool before a write relies on that.
const LOOKS: usize = 3;

/// A cluster as it was just read.
pub(crate) struct Parent {
    found: wire::Cluster,
    cluster: Cluster,
}

impl Parent {
    /// One of its pools, as the API words it and as a model. An absent one is `NotFound`.
    pub(crate) fn pool(&self, id: &PoolId) -> Result<(&Pool, &NodePool)> {
        let profiles = &self.found.properties.agent_pool_profiles;
        let mut pools = profiles.iter().zip(self.cluster.pools());
        pools.find(|(_, pool)| pool.id == *id).ok_or_else(|| {
            Error::not_found(format!("cluster {} has no pool {id}", self.cluster.name))
        })
    }

    pub(crate) fn region(&self) -> &str {
        &self.cluster.location
    }

    /// Refuses a write that AKS would not take until the cluster has been started.
    fn check_running(&self) -> Result<()> {
        if self.found.is_stopped() && !self.cluster.state.is_changing() {
            return Err(Error::new(ErrorKind::Refused, CLUSTER_IS_STOPPED));
        }
        Ok(())
    }
}

#[async_trait]
impl PoolDriver for Client {
    async fn list_pools(&self, request: &ListPools<'_>) -> Result<Vec<NodePool>> {
        let parent = self.parent(request.cluster).await?;
        Ok(parent.cluster.node_pools.unwrap_or_default())
    }

    async fn get_pool(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Option<NodePool>> {
        let Some(parent) = if_present(self.parent(cluster).await)? else {
            return Ok(None);
        };
        Ok(parent.pool(pool).ok().map(|(_, found)| found.clone()))
    }

    async fn create_pool(
        &self,
        cluster: &ClusterRef,
        request: &CreateNodePool,
    ) -> Result<Operation> {
        let id = PoolId::from(request.spec.name.as_str());
        let predecessor = request.marks.succession.as_ref().map(|it| &it.predecessor);
        let parent = match predecessor {
            Some(old) => self.parent_with(cluster, old).await?,
            None => self.parent(cluster).await?,
        };
        let taken = || {
            let message = format!("cluster {} has a pool {id} already", parent.cluster.name);
            Error::new(ErrorKind::AlreadyExists, message)
        };
        // A PUT would overwrite it.
        if let Ok((found, _)) = parent.pool(&id) {
            if found.is_deleting() {
                let message = "a pool of this name is still being deleted";
                return Err(Error::new(ErrorKind::Busy, message));
            }
            return Err(taken());
        }
        check_no_stale_mark(&id, parent.cluster.pools())?;
        parent.check_running()?;
        let old = predecessor.and_then(|old| Some(parent.pool(old).ok()?.0));
        let version = &parent.found.properties.current_kubernetes_version;
        let properties = draft::pool::created(request, version, old)?;
        let call = self.put_request(&parent, &id, &properties)?;
        let call = call.header("If-None-Match", "*");
        match self.write_pool(&parent, call).await {
            Ok(accepted) => Ok(operation(OperationKind::Create, cluster, Some(&accepted)).pool(id)),
            Err(error) if is_precondition(&error) => Err(taken()),
            Err(error) => Err(error),
        }
    }

    async fn update_pool(&self, request: &UpdatePool<'_>) -> Result<Operation> {
        self.change_pool(request).await
    }

    async fn upgrade_pool(&self, request: &UpgradePool<'_>) -> Result<Operation> {
        self.change_pool_version(request).await
    }

    async fn repair_pool(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Operation> {
        self.write_pool_back(cluster, pool).await
    }

    async fn delete_pool(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Operation> {
        let handle = |accepted: Option<&Accepted>| {
            operation(OperationKind::Delete, cluster, accepted).pool(pool.clone())
        };
        let Some(parent) = if_present(self.parent_with(cluster, pool).await)? else {
            return Ok(handle(None).finished());
        };
        let Ok((found, _)) = parent.pool(pool) else {
            return Ok(handle(None).finished());
        };
        if found.is_deleting() {
            return Ok(handle(None));
        }
        parent.check_running()?;
        check_not_last(found, &parent.found.properties.agent_pool_profiles)?;
        let path = [pool.as_str()];
        let call = self.pool_request("agent_pools_delete", Method::DELETE, &parent, &path)?;
        let accepted = if_present(self.write_pool(&parent, call).await)?;
        Ok(match accepted {
            Some(accepted) if accepted.status != 204 => handle(Some(&accepted)),
            _ => handle(None).finished(),
        })
    }

    async fn list_nodes(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Vec<Node>> {
        self.nodes_of(&self.parent(cluster).await?, pool).await
    }

    async fn remove_node(
        &self,
        cluster: &ClusterRef,
        pool: &PoolId,
        node: &NodeId,
        _: &RemoveNode,
    ) -> Result<Operation> {
        let parent = self.parent(cluster).await?;
        parent.check_running()?;
        let accepted = self.delete_machine(&parent, pool, node).await?;
        Ok(operation(OperationKind::RemoveNode, cluster, Some(&accepted)).pool(pool.clone()))
    }
}

/// AKS gives pools no age, so a new pool would pass for the predecessor of a successor that still
/// names its id. That successor could then be deleted as unfit.
fn check_no_stale_mark(id: &PoolId, pools: &[NodePool]) -> Result<()> {
    for pool in pools {
        let names_it = |mark: &Succession| mark.predecessor == *id;
        if pool.marks.succession.as_ref().is_some_and(names_it)
            && pool.state.phase != Phase::Deleting
        {
            let message = format!("pool {} is still marked as replacing pool {id}", pool.name);
            let hint = "apply its manifest, which finishes that replacement";
            return Err(Error::new(ErrorKind::Refused, message).with_hint(hint));
        }
    }
    Ok(())
}

fn check_not_last(pool: &Pool, all: &[Pool]) -> Result<()> {
    let is_heir =
        |other: &Pool| other.name != pool.name && other.is_system() && !other.is_deleting();
    if !pool.is_system() || all.iter().any(is_heir) {
        return Ok(());
    }
    let error = Error::new(ErrorKind::Refused, "it is the cluster's last System pool");
    Err(error.with_hint("give another pool `mode: System` first"))
}

impl Client {
    /// An absent cluster is `NotFound`.
    async fn parent(&self, cluster: &ClusterRef) -> Result<Parent> {
        let found = self.existing_cluster(cluster).await?;
        let cluster = convert::cluster::cluster(&found)?;
        Ok(Parent { found, cluster })
    }

    /// Like [`parent`](Self::parent), but it reads again if the cluster or this pool is missing.
    async fn parent_with(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Parent> {
        for _ in 1..LOOKS {
            if let Some(parent) = if_present(self.parent(cluster).await)?
                && parent.pool(pool).is_ok()
            {
                return Ok(parent);
            }
        }
        self.parent(cluster).await
    }

    /// A call on `path` below the cluster's pools.
    pub(crate) fn pool_request(
        &self,
        name: &'static str,
        method: Method,
        parent: &Parent,
        path: &[&str],
    ) -> Result<Request> {
        let (_, located) = convert::cluster::place(&parent.found)?;
        let mut segments = located.segments();
        segments.push("agentPools");
        segments.extend(path);
        Ok(self.request(name, method, &segments))
    }

    /// The PUT of a pool. It creates or overwrites, so the caller adds a precondition.
    fn put_request(&self, parent: &Parent, id: &PoolId, properties: &Value) -> Result<Request> {
        let name = "agent_pools_create_or_update";
        let call = self.pool_request(name, Method::PUT, parent, &[id.as_str()])?;
        let call = call.conceal_json(&secrets::texts_in("pool", properties));
        Ok(call.json(&json!({"properties": properties})))
    }

    pub(crate) async fn write_pool(&self, parent: &Parent, call: Request) -> Result<Accepted> {
        self.write(Some(parent.region()), call).await
    }
}
