//! What passes between the driver and the cloud. Unlike a vendor's API it is made of core's own
//! models, since only core is under test.

use anykube_core::{
    Addon, AddonSpec, Cluster, ClusterUpdate, CreateCluster, CreateNodePool, DeleteCluster, NodeId,
    NodePoolUpdate, RunState, Version,
};
use anykube_testkit::sim::{Call, CallKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) const NAME: &str = "memory";
pub(crate) const URL_VARIABLE: &str = "MEMORY_URL";
pub(crate) const TOKEN_VARIABLE: &str = "MEMORY_TOKEN";

pub(crate) const LOCATIONS: [&str; 3] = ["north", "south", THREE_ZONES];
/// On a managed cloud, the counts that are written here are multiples of three.
pub(crate) const THREE_ZONES: &str = "wide";
pub(crate) const MACHINE_TYPES: [&str; 3] = ["small", "medium", "large"];
pub(crate) const OPTIONAL_ADDON: &str = "ingress";
pub(crate) const REQUIRED_ADDON: &str = "dns";
/// Pools need it, and it is degraded while no node is ready.
pub(crate) const NETWORK_ADDON: &str = "network";
/// On a managed cloud, a new cluster has it unless its spec says otherwise.
pub(crate) const DEFAULT_ADDON: &str = "balancer";
/// The cluster tag, and the scope's qualifier, that names a release channel.
pub(crate) const CHANNEL: &str = "channel";
/// Only a cluster in a channel can have it.
pub(crate) const CHANNEL_VERSION: &str = "1.37.0";

/// The body of a request.
#[derive(Serialize, Deserialize)]
pub(crate) struct Message {
    pub(crate) cluster: Option<String>,
    pub(crate) pool: Option<String>,
    pub(crate) command: Command,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Command {
    ListVersions {
        in_channel: bool,
    },
    ListClusters {
        location: Option<String>,
        group: Option<String>,
        offset: usize,
    },
    GetCluster,
    GetKubeconfig,
    ListAssociated,
    CreateCluster(Box<CreateCluster>),
    UpdateCluster(Box<ClusterUpdate>),
    UpgradeCluster(Version),
    RepairCluster,
    SetRunState(RunState),
    DeleteCluster(DeleteCluster),
    /// Removes one resource that blocks the deletion.
    UnblockDelete,
    ListPools,
    CreatePool(Box<CreateNodePool>),
    UpdatePool(Box<NodePoolUpdate>),
    UpgradePool(Version),
    RepairPool,
    RemoveNode {
        node: NodeId,
        replace: bool,
    },
    DeletePool,
    ListAddons,
    GetAddon(String),
    InstallAddon(Box<AddonSpec>),
    UpdateAddon(Box<AddonSpec>),
    UninstallAddon(String),
}

impl Message {
    pub(crate) fn call(&self) -> Call {
        let (name, kind) = match self.command {
            Command::ListVersions { .. } => ("ListVersions", CallKind::Read),
            Command::ListClusters { .. } => ("ListClusters", CallKind::ListClusters),
            Command::GetCluster => ("GetCluster", CallKind::Read),
            Command::GetKubeconfig => ("GetKubeconfig", CallKind::ReadKubeconfig),
            Command::ListAssociated => ("ListAssociated", CallKind::Read),
            Command::CreateCluster(_) => ("CreateCluster", CallKind::CreateCluster),
            Command::UpdateCluster(_) => ("UpdateCluster", CallKind::Write),
            Command::UpgradeCluster(_) => ("UpgradeCluster", CallKind::UpgradeCluster),
            Command::RepairCluster => ("RepairCluster", CallKind::Write),
            Command::SetRunState(_) => ("SetRunState", CallKind::Write),
            Command::DeleteCluster(_) => ("DeleteCluster", CallKind::DeleteCluster),
            Command::UnblockDelete => ("UnblockDelete", CallKind::Write),
            Command::ListPools => ("ListPools", CallKind::ListPools),
            Command::CreatePool(_) => ("CreatePool", CallKind::CreatePool),
            Command::UpdatePool(_) => ("UpdatePool", CallKind::UpdatePool),
            Command::UpgradePool(_) => ("UpgradePool", CallKind::UpgradePool),
            Command::RepairPool => ("RepairPool", CallKind::UpdatePool),
            Command::RemoveNode { .. } => ("RemoveNode", CallKind::UpdatePool),
            Command::DeletePool => ("DeletePool", CallKind::DeletePool),
            Command::ListAddons => ("ListAddons", CallKind::Read),
            Command::GetAddon(_) => ("GetAddon", CallKind::Read),
            Command::InstallAddon(_) => ("InstallAddon", CallKind::Write),
            Command::UpdateAddon(_) => ("UpdateAddon", CallKind::Write),
            Command::UninstallAddon(_) => ("UninstallAddon", CallKind::Write),
        };
        Call::new(name, kind).on(self.cluster.clone(), self.pool.clone())
    }
}

/// The reply to a write.
#[derive(Serialize, Deserialize)]
pub(crate) enum Accepted {
    Created(String),
    Working,
    Done,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ClusterPage {
    pub(crate) clusters: Vec<Cluster>,
    pub(crate) total: usize,
    pub(crate) unreachable: Vec<String>,
}

/// An [`Addon`] is serialised without its values.
#[derive(Serialize, Deserialize)]
pub(crate) struct AddonWithValues {
    pub(crate) addon: Addon,
    pub(crate) values: Value,
}
