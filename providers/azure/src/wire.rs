//! The shapes of the API's replies. Any field, list or map may be absent or null.

pub(crate) mod addon;
pub(crate) mod catalog;
pub(crate) mod cluster;
pub(crate) mod pool;

use anykube_core::provider::reply::lenient;
use serde_json::Value;

pub(crate) use self::cluster::Cluster;

lenient! {
    /// Where a long-running operation stands.
    pub(crate) struct OperationStatus(status: String) { error: Value }

    /// An entry in Resource Manager's listing of resources.
    #[serde(rename_all = "camelCase")]
    pub(crate) struct Resource(id: String) { created_time: String }

    pub(crate) struct MaintenanceConfiguration(name: String) { properties: Value }
}
