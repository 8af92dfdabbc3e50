//! An agent pool's settings.

mod nodes;

use anykube_core::OptionSet;
use anykube_core::provider::options;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::nodes::*;

options! {
    /// An agent pool's settings. A new pool needs none of them.
    ///
    /// A change replaces the pool, unless the setting says otherwise.
    PoolOptions {
        /// Whether it runs the cluster's own pods. A new pool is `User` by default, but for the
        /// first that can be `System` in a new cluster that states none. It changes in place.
        mode: PoolMode,
        /// How its nodes are rolled. It changes in place.
        upgrade_settings: UpgradeSettings,
        /// What becomes of the machines when it shrinks. It changes in place.
        scale_down_mode: MachineRelease,
        /// Its operating system. The default is Linux.
        os_type: OsType,
        /// Its image, such as `Ubuntu` or `AzureLinux`. A change among the versions of those two
        /// rolls the nodes, and any other replaces the pool.
        os_sku: String,
        /// Whether it has the FIPS image. A change on Linux rolls the nodes.
        fips: bool,
        /// Exactly the availability zones of its nodes, such as `1`.
        zones: Vec<String>,
        /// The most pods on a node.
        max_pods: u32,
        /// Each node's system disk in GB.
        os_disk_size_gb: u32,
        /// Where that disk is. By default it is ephemeral if the machine type has room for it.
        os_disk_type: OsDiskType,
        /// Where the kubelet keeps its data: `OS` or `Temporary`.
        kubelet_disk_type: String,
        /// The resource id of its nodes' subnet.
        vnet_subnet_id: String,
        /// The resource id of its pods' subnet.
        pod_subnet_id: String,
        /// Whether each node has a public address.
        node_public_ip: bool,
        /// Whether its nodes are spot machines. AKS then gives them a label and a taint.
        spot: bool,
        /// What becomes of an evicted spot machine. The default is `Delete`.
        eviction_policy: MachineRelease,
        /// The most to pay for a spot machine, in US dollars an hour. The default is -1, no cap.
        spot_max_price: f64,
        /// Whether the hosts encrypt its temporary disks and disk caches.
        encryption_at_host: bool,
        /// Whether its nodes can attach Ultra disks.
        ultra_ssd: bool,
        /// How its GPUs are partitioned, such as `MIG1g`.
        gpu_instance_profile: String,
        /// Whether AKS installs the GPU driver: `Install` or `None`.
        gpu_driver: String,
        /// The resource id of the capacity reservation group that its machines come from.
        capacity_reservation_group_id: String,
        /// The resource id of the dedicated host group that its machines run on.
        host_group_id: String,
        /// The resource id of its machines' proximity placement group.
        proximity_placement_group_id: String,
        /// The kubelet's settings.
        kubelet_config: KubeletConfig,
        /// The kernel's settings.
        linux_os_config: LinuxOsConfig,
    }

    /// How a pool's nodes are rolled.
    UpgradeSettings {
        /// The extra nodes during a roll: a number, or a share such as `33%`. Not for spot pools.
        max_surge: String,
        /// The nodes that may be out of service instead. Not for spot or System pools.
        max_unavailable: String,
        /// How long a node's pods may take to leave.
        drain_timeout_in_minutes: u32,
        /// The pause after each node is drained.
        node_soak_duration_in_minutes: u32,
        /// What becomes of a node that cannot be drained: `Schedule` or `Cordon`.
        undrainable_node_behavior: String,
    }
}

impl OptionSet for PoolOptions {
    const CLOUD: &'static str = crate::NAME;
}

/// What a pool is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum PoolMode {
    /// The cluster's own pods, and any others. A cluster needs one such pool.
    System,
    /// Workloads.
    User,
    /// Egress traffic. No pool changes to or from this in place.
    Gateway,
}

/// A pool's operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum OsType {
    /// Linux.
    Linux,
    /// Windows Server. The pool's name then has at most 6 characters.
    Windows,
}

/// Where a node's system disk is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum OsDiskType {
    /// In Azure Storage.
    Managed,
    /// On the machine's host.
    Ephemeral,
}

/// What becomes of a machine that leaves its pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum MachineRelease {
    /// It is deleted.
    Delete,
    /// It is stopped, and its disks are kept and billed.
    Deallocate,
}
