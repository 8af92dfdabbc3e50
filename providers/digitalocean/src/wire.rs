//! The API's own shapes. Replies may hold unknown fields and states, and null or nothing for any list or text.

use anykube_core::provider::reply::null_as_default;
use anykube_core::{JsonMap, SecretString, Tags};
use serde::{Deserialize, Serialize};

/// The state of a cluster that is gone but still shown.
pub(crate) const DELETED: &str = "deleted";

/// Reply structs. The `required` fields must be there, so that some other JSON is never read as an empty cloud.
macro_rules! replies {
    ($($name:ident {
        $(required { $($(#[$must:meta])* $needed:ident: $needed_type:ty,)* })?
        $(optional { $($field:ident: $type:ty,)* })?
        $(others { $others:ident })?
    })*) => {$(
        #[derive(Debug, Default, Deserialize)]
        pub(crate) struct $name {
            $($($(#[$must])* pub(crate) $needed: $needed_type,)*)?
            $($(#[serde(default, deserialize_with = "null_as_default")] pub(crate) $field: $type,)*)?
            $(#[serde(flatten)] pub(crate) $others: JsonMap,)?
        }
    )*};
}

/// Structs that requests carry. What is `None` is left out, which the API tells from empty, zero and false.
macro_rules! bodies {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        pub(crate) struct $name {
            $(#[serde(skip_serializing_if = "Option::is_none")] pub(crate) $field: Option<$type>,)*
        }
    )*};
}

replies! {
    Error {
        required { id: String, message: String, }
        optional { request_id: String, }
    }
    Meta { optional { total: Option<usize>, } }
    Links { optional { pages: Pages, } }
    Pages { optional { next: String, } }
    Status { optional { state: String, message: String, } }

    OneCluster { required { kubernetes_cluster: Cluster, } }
    ClusterPage {
        required { #[serde(deserialize_with = "null_as_default")] kubernetes_clusters: Vec<Cluster>, }
        optional { meta: Meta, links: Links, }
    }
    Cluster {
        required { id: String, name: String, }
        optional {
            region: String,
            version: String,
            status: Status,
            endpoint: String,
            ipv4: String,
            created_at: String,
            updated_at: String,
            tags: Option<Vec<String>>,
            node_pools: Option<Vec<Pool>>,
            ha: bool,
            auto_upgrade: bool,
            surge_upgrade: bool,
            isolated_workers: bool,
            gpu_operator_ready: Option<bool>,
            vpc_uuid: String,
            worker_subnet_uuid: String,
            cluster_subnet: String,
            service_subnet: String,
            maintenance_policy: Option<MaintenancePolicy>,
            control_plane_firewall: Option<Firewall>,
            cluster_autoscaler_configuration: Option<Autoscaler>,
            sso: Option<Sso>,
            registry_enabled: bool,
            registries: Vec<String>,
        }
        others { toggles }
    }

    OnePool { required { node_pool: Pool, } }
    PoolPage {
        required { #[serde(deserialize_with = "null_as_default")] node_pools: Vec<Pool>, }
        optional { meta: Meta, links: Links, }
    }
    Pool {
        required { id: String, }
        optional {
            name: String,
            size: String,
            count: u32,
            auto_scale: bool,
            min_nodes: u32,
            max_nodes: u32,
            tags: Option<Vec<String>>,
            labels: Tags,
            taints: Vec<Taint>,
            gpu_partition_mode: String,
            nodes: Vec<Node>,
        }
    }
    Node {
        optional { id: String, name: String, status: Status, droplet_id: String, created_at: String, updated_at: String, }
    }

    OfferReply { required { options: Offer, } }
    Offer { optional { regions: Vec<Entry>, versions: Vec<Entry>, sizes: Vec<Entry>, } }
    Entry { optional { slug: String, name: String, } }
    Upgrades { optional { available_upgrade_versions: Vec<Entry>, } }
    Registries { optional { registries: Vec<Entry>, } }

    Associated { optional { load_balancers: Vec<Resource>, volumes: Vec<Resource>, volume_snapshots: Vec<Resource>, } }
    Resource {
        required { id: String, }
        optional { name: String, }
    }
    Messages { optional { messages: Vec<Message>, } }
    Message { optional { message: String, timestamp: String, } }
    Credentials {
        required { server: String, }
        optional {
            certificate_authority_data: String,
            client_certificate_data: String,
            client_key_data: SecretString,
            token: SecretString,
            expires_at: String,
        }
    }
    OneClicks {
        required { #[serde(rename = "1_clicks", deserialize_with = "null_as_default")] apps: Vec<OneClick>, }
    }
    OneClick { optional { slug: String, r#type: String, } }
}

bodies! {
    MaintenancePolicy { day: String, start_time: String, }
    Firewall { enabled: bool, allowed_addresses: Vec<String>, }
    Autoscaler { scale_down_utilization_threshold: f64, scale_down_unneeded_time: String, expanders: Vec<String>, }
    Sso { enabled: bool, required: bool, issuer_url: String, client_id: String, }
    Taint { key: String, value: String, effect: String, }
    ClusterBody {
        name: String,
        region: String,
        version: String,
        tags: Vec<String>,
        node_pools: Vec<PoolBody>,
        ha: bool,
        auto_upgrade: bool,
        surge_upgrade: bool,
        isolated_workers: bool,
        gpu_operator_ready: bool,
        vpc_uuid: String,
        worker_subnet_uuid: String,
        cluster_subnet: String,
        service_subnet: String,
        maintenance_policy: MaintenancePolicy,
        control_plane_firewall: Firewall,
        cluster_autoscaler_configuration: Autoscaler,
        sso: Sso,
    }
    PoolBody {
        name: String,
        size: String,
        count: u32,
        auto_scale: bool,
        min_nodes: u32,
        max_nodes: u32,
        tags: Vec<String>,
        labels: Tags,
        taints: Vec<Taint>,
        gpu_partition_mode: String,
    }
}

/// A cluster's body, and the plugin toggles that were asked for. A stray `false` would defeat a GPU default.
#[derive(Serialize)]
pub(crate) struct WithToggles {
    #[serde(flatten)]
    pub(crate) cluster: ClusterBody,
    #[serde(flatten)]
    pub(crate) toggles: JsonMap,
}

impl Links {
    pub(crate) fn is_last(&self) -> bool {
        self.pages.next.is_empty()
    }
}
