//! The provider: each of core's calls is one command to the cloud.

use std::sync::{Arc, Mutex};

use anykube_core::provider::{
    AddonDriver, ClusterDriver, ClusterListing, Driver, GetCluster, ListClusters, ListPools,
    Observation, PoolDriver, Review, ReviewRequest, Rules, UpdateCluster, UpdatePool,
    UpgradeCluster, UpgradePool, async_trait, if_present,
};
use anykube_core::{
    Account, Addon, AddonConfig, AddonId, AddonInfo, AddonSpec, AsChecked, AssociatedResource,
    Catalog, Checked, Cloud, Cluster, ClusterRef, Connection, CreateCluster, CreateNodePool,
    DeleteCluster, Error, Fault, Feature, Kubeconfig, KubeconfigCredentials, KubeconfigRequest,
    Location, MachineType, NodeId, NodePool, Operation, OperationKind, PoolId, RemoveNode, Result,
    RunState, Scope, Version,
};
use anykube_http::{Page, PageRequest, read_pages};
use futures_util::future::join_all;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::client::Client;
use crate::shapes::{SHAPES, Shape};
use crate::wire::{
    Accepted, AddonWithValues, CHANNEL, ClusterPage, Command, DEFAULT_ADDON, LOCATIONS,
    MACHINE_TYPES, Message, NAME, NETWORK_ADDON, OPTIONAL_ADDON, REQUIRED_ADDON, THREE_ZONES,
    TOKEN_VARIABLE,
};

/// The provider for the cloud that has this one of the [`SHAPES`].
#[derive(Debug)]
pub(crate) struct InMemory<const SHAPE: usize>(Checked);

impl<const SHAPE: usize> Cloud for InMemory<SHAPE> {
    const NAME: &'static str = NAME;
    const SAMPLE: &'static str = "";
    const RULES: &'static dyn Rules = &SHAPES[SHAPE];

    fn connect(connection: &Connection) -> Result<Self> {
        let client = Client::new(connection)?;
        let account = Account::new(NAME, &client.url, TOKEN_VARIABLE, Some(&client.token));
        let driver = Arc::new(MemoryDriver {
            client,
            shape: &SHAPES[SHAPE],
        });
        // Equal routes let an account's providers share listings and polls, as real ones do.
        let checked = Checked::new(driver, Self::RULES, account, connection.timing);
        Ok(Self(checked.with_route(0)))
    }
}

impl<const SHAPE: usize> AsChecked for InMemory<SHAPE> {
    fn as_checked(&self) -> &Checked {
        &self.0
    }
}

struct MemoryDriver {
    client: Client,
    shape: &'static Shape,
}

fn handle(kind: OperationKind, cluster: &ClusterRef) -> Operation {
    Operation::new(NAME, kind, cluster.clone())
}

impl MemoryDriver {
    async fn ask<T: DeserializeOwned>(
        &self,
        cluster: Option<&ClusterRef>,
        command: Command,
    ) -> Result<T> {
        let message = Message {
            cluster: cluster.map(ToString::to_string),
            pool: None,
            command,
        };
        self.client.send(message).await
    }

    /// Sends a command to the target of `operation`, and completes that handle from the reply.
    async fn write(&self, operation: Operation, command: Command) -> Result<Operation> {
        let message = Message {
            cluster: Some(operation.cluster.to_string()),
            pool: operation.pool.as_ref().map(ToString::to_string),
            command,
        };
        Ok(match self.client.send(message).await? {
            Accepted::Created(pool) => operation.pool(pool),
            Accepted::Working => operation,
            Accepted::Done => operation.finished(),
        })
    }

    async fn delete(&self, operation: Operation, command: Command) -> Result<Operation> {
        let accepted = if_present(self.write(operation.clone(), command).await)?;
        Ok(accepted.unwrap_or_else(|| operation.finished()))
    }

    /// The cluster with its pools. An absent one is `NotFound`.
    async fn cluster(&self, cluster: &ClusterRef) -> Result<Cluster> {
        self.ask(Some(cluster), Command::GetCluster).await
    }

    /// The nearest count from `count` up that the cluster's zones divide.
    fn rounded_up(&self, cluster: &ClusterRef, count: u32) -> u32 {
        if self.shape.managed && cluster.scope.location.as_deref() == Some(THREE_ZONES) {
            return count.next_multiple_of(3);
        }
        count
    }

    /// It adds the locations that the page lacks to `unreachable`.
    async fn page(
        &self,
        scope: &Scope,
        page: PageRequest,
        unreachable: &Mutex<Vec<String>>,
    ) -> Result<Page<Cluster>> {
        let command = Command::ListClusters {
            location: scope.location.clone(),
            group: scope.project.clone(),
            offset: page.offset,
        };
        let page: ClusterPage = self.ask(None, command).await?;
        let mut unreachable = unreachable.lock().expect("no holder panics");
        unreachable.extend(page.unreachable);
        Ok(Page::new(page.clusters, Some(page.total)))
    }

    /// A change reads back at once, and work shows in its target's state from the start.
    async fn observe_one(&self, operation: &Operation) -> Result<Observation> {
        if let Some(addon) = &operation.addon {
            let addon = self.get_addon(&operation.cluster, addon).await?;
            return Ok(Observation::new(addon.map(|addon| addon.state)));
        }
        let Some(cluster) = if_present(self.cluster(&operation.cluster).await)? else {
            return Ok(Observation::absent());
        };
        let Some(id) = &operation.pool else {
            return Ok(Observation::of(cluster.state));
        };
        let pool = cluster.pools().iter().find(|pool| pool.id == *id);
        Ok(Observation::new(pool.map(|pool| pool.state.clone())))
    }
}

#[async_trait]
impl Driver for MemoryDriver {
    fn addon_driver(&self) -> Option<&dyn AddonDriver> {
        self.shape.has(Feature::Addons).then_some(self)
    }

    fn supervised(&self) -> Option<Arc<dyn Driver>> {
        None
    }

    async fn observe(&self, operations: &[&Operation]) -> Vec<Result<Observation>> {
        let mut reads = Vec::new();
        for operation in operations {
            reads.push(self.observe_one(operation));
        }
        join_all(reads).await
    }

    async fn review(&self, request: &ReviewRequest<'_>) -> Result<Review> {
        let mut faults = Vec::new();
        if self.shape.managed && request.seen.is_none() && request.want.node_pools.is_empty() {
            faults.push(Fault::new("nodePools", "a new cluster needs a pool"));
        }
        Ok(faults.into())
    }
}

#[async_trait]
impl Catalog for MemoryDriver {
    async fn locations(&self) -> Result<Vec<Location>> {
        Ok(LOCATIONS.map(Location::new).into())
    }

    async fn versions(&self, scope: &Scope) -> Result<Vec<Version>> {
        let in_channel = scope.qualifiers.contains_key(CHANNEL);
        self.ask(None, Command::ListVersions { in_channel }).await
    }

    async fn upgrades(&self, cluster: &Cluster, from: &Version) -> Result<Option<Vec<Version>>> {
        self.upgrades_in(&cluster.scope, cluster, from).await
    }

    async fn upgrades_in(
        &self,
        scope: &Scope,
        _: &Cluster,
        from: &Version,
    ) -> Result<Option<Vec<Version>>> {
        let mut versions = self.versions(scope).await?;
        versions.retain(|to| from.is_one_hop_to(to));
        Ok(Some(versions))
    }

    async fn machine_types(&self, _: &Scope) -> Result<Vec<MachineType>> {
        Ok(MACHINE_TYPES.map(MachineType::new).into())
    }

    async fn addons(&self, _: &Scope, _: Option<&ClusterRef>) -> Result<Vec<AddonInfo>> {
        self.shape.capabilities.require(Feature::Addons)?;
        let mut required = AddonInfo::new(REQUIRED_ADDON);
        required.required = true;
        Ok(vec![
            required,
            AddonInfo::new(OPTIONAL_ADDON),
            AddonInfo::new(NETWORK_ADDON),
            AddonInfo::new(DEFAULT_ADDON),
        ])
    }
}

#[async_trait]
impl ClusterDriver for MemoryDriver {
    async fn list_clusters(&self, request: &ListClusters<'_>) -> Result<ClusterListing> {
        let id = |cluster: &Cluster| cluster.id.to_string();
        let unreachable = Mutex::default();
        let page = |page| self.page(request.scope, page, &unreachable);
        let clusters = read_pages(&self.client.timing, id, page).await?;
        let unreachable = unreachable.into_inner().expect("no holder panics");
        Ok(ClusterListing::from(clusters).with_unreachable(unreachable))
    }

    async fn get_cluster(&self, request: &GetCluster<'_>) -> Result<Option<Cluster>> {
        if_present(self.cluster(request.cluster).await)
    }

    async fn create_cluster(&self, request: &CreateCluster) -> Result<Operation> {
        let command = Command::CreateCluster(request.clone().into());
        let id: String = self.ask(None, command).await?;
        let cluster = ClusterRef::new(id, Scope::at(&request.spec.location));
        Ok(handle(OperationKind::Create, &cluster))
    }

    async fn update_cluster(&self, request: &UpdateCluster<'_>) -> Result<Operation> {
        let update = request.check(&self.cluster(request.cluster).await?)?;
        let operation = handle(OperationKind::Update, request.cluster);
        self.write(operation, Command::UpdateCluster(update.clone().into()))
            .await
    }

    async fn upgrade_cluster(&self, request: &UpgradeCluster<'_>) -> Result<Operation> {
        let operation = handle(OperationKind::Upgrade, request.cluster);
        self.write(operation, Command::UpgradeCluster(request.to.clone()))
            .await
    }

    async fn repair_cluster(&self, cluster: &ClusterRef) -> Result<Operation> {
        let operation = handle(OperationKind::Update, cluster);
        self.write(operation, Command::RepairCluster).await
    }

    async fn delete_cluster(
        &self,
        cluster: &ClusterRef,
        request: &DeleteCluster,
    ) -> Result<Operation> {
        let operation = handle(OperationKind::Delete, cluster);
        self.delete(operation, Command::DeleteCluster(request.clone()))
            .await
    }

    async fn unblock_delete(&self, cluster: &ClusterRef) -> Result<Option<Operation>> {
        if !self.shape.in_parts {
            return Ok(None);
        }
        let operation = handle(OperationKind::Update, cluster);
        self.write(operation, Command::UnblockDelete)
            .await
            .map(Some)
    }

    async fn start_cluster(&self, cluster: &ClusterRef) -> Result<Operation> {
        let operation = handle(OperationKind::Start, cluster);
        self.write(operation, Command::SetRunState(RunState::Running))
            .await
    }

    async fn stop_cluster(&self, cluster: &ClusterRef) -> Result<Operation> {
        let operation = handle(OperationKind::Stop, cluster);
        self.write(operation, Command::SetRunState(RunState::Stopped))
            .await
    }

    async fn kubeconfig(
        &self,
        cluster: &ClusterRef,
        request: &KubeconfigRequest,
    ) -> Result<Kubeconfig> {
        let token: String = self.ask(Some(cluster), Command::GetKubeconfig).await?;
        let network = if request.private { "private" } else { "public" };
        let user = match request.credentials {
            Some(KubeconfigCredentials::Plugin) => json!({"exec": {"command": NAME}}),
            _ => json!({"token": token}),
        };
        let document = json!({
            "clusters": [{"cluster": {"server": format!("https://{cluster}.{network}.invalid")}}],
            "users": [{"user": user}],
        });
        let expires = request.lifetime.map(|lifetime| Timestamp::now() + lifetime);
        Ok(Kubeconfig::new(document.to_string(), expires))
    }

    async fn associated(&self, cluster: &ClusterRef) -> Result<Vec<AssociatedResource>> {
        self.ask(Some(cluster), Command::ListAssociated).await
    }
}

#[async_trait]
impl PoolDriver for MemoryDriver {
    async fn list_pools(&self, request: &ListPools<'_>) -> Result<Vec<NodePool>> {
        self.ask(Some(request.cluster), Command::ListPools).await
    }

    async fn create_pool(
        &self,
        cluster: &ClusterRef,
        request: &CreateNodePool,
    ) -> Result<Operation> {
        let operation = handle(OperationKind::Create, cluster);
        let mut request = request.clone();
        request.count = request.count.map(|it| self.rounded_up(cluster, it));
        self.write(operation, Command::CreatePool(request.into()))
            .await
    }

    async fn update_pool(&self, request: &UpdatePool<'_>) -> Result<Operation> {
        let cluster = self.cluster(request.cluster).await?;
        let Some(pool) = cluster.pools().iter().find(|pool| pool.id == *request.pool) else {
            return Err(Error::not_found("there is no such pool"));
        };
        let mut update = request.check(Some(&cluster), pool)?.clone();
        if self.shape.managed && update.count.is_some() && update.scaling != pool.scaling {
            return Err(Error::invalid("bounds and a count need a write each"));
        }
        update.count = update.count.map(|it| self.rounded_up(request.cluster, it));
        let operation = handle(OperationKind::Update, request.cluster).pool(pool.id.clone());
        self.write(operation, Command::UpdatePool(update.into()))
            .await
    }

    async fn upgrade_pool(&self, request: &UpgradePool<'_>) -> Result<Operation> {
        let operation = handle(OperationKind::Upgrade, request.cluster).pool(request.pool.clone());
        self.write(operation, Command::UpgradePool(request.to.clone()))
            .await
    }

    async fn repair_pool(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Operation> {
        let operation = handle(OperationKind::Update, cluster).pool(pool.clone());
        self.write(operation, Command::RepairPool).await
    }

    async fn delete_pool(&self, cluster: &ClusterRef, pool: &PoolId) -> Result<Operation> {
        let operation = handle(OperationKind::Delete, cluster).pool(pool.clone());
        self.delete(operation, Command::DeletePool).await
    }

    async fn remove_node(
        &self,
        cluster: &ClusterRef,
        pool: &PoolId,
        node: &NodeId,
        request: &RemoveNode,
    ) -> Result<Operation> {
        let operation = handle(OperationKind::RemoveNode, cluster).pool(pool.clone());
        let command = Command::RemoveNode {
            node: node.clone(),
            replace: request.replace,
        };
        self.write(operation, command).await
    }
}

#[async_trait]
impl AddonDriver for MemoryDriver {
    async fn list_addons(&self, cluster: &ClusterRef) -> Result<Vec<Addon>> {
        self.ask(Some(cluster), Command::ListAddons).await
    }

    async fn get_addon(&self, cluster: &ClusterRef, addon: &AddonId) -> Result<Option<Addon>> {
        let command = Command::GetAddon(addon.to_string());
        let found = if_present(self.ask(Some(cluster), command).await)?;
        let Some(AddonWithValues { mut addon, values }) = found else {
            return Ok(None);
        };
        addon.config = Some(AddonConfig::new(values));
        Ok(Some(addon))
    }

    async fn install_addon(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        let operation = handle(OperationKind::Create, cluster).addon(spec.name.as_str());
        self.write(operation, Command::InstallAddon(spec.clone().into()))
            .await
    }

    async fn update_addon(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        let operation = handle(OperationKind::Update, cluster).addon(spec.name.as_str());
        self.write(operation, Command::UpdateAddon(spec.clone().into()))
            .await
    }

    async fn uninstall_addon(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        let operation = handle(OperationKind::Delete, cluster).addon(spec.name.as_str());
        self.delete(operation, Command::UninstallAddon(spec.name.clone()))
            .await
    }
}
