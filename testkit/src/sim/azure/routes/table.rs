//! Every operation that is served. A PUT is listed as a create, and classified by its request.

use super::Route;
use crate::sim::CallKind;
use crate::sim::azure::{
    catalog, clusters, kubeconfigs, logins, operations, pools, resources, versions, windows,
};

pub(super) static ROUTES: &[Route] = &[
    Route {
        name: "token",
        target: "POST /{name}/oauth2/v2.0/token",
        kind: CallKind::Login,
        handler: logins::token,
    },
    Route {
        name: "openid_configuration",
        target: "GET /{name}/v2.0/.well-known/openid-configuration",
        kind: CallKind::Login,
        handler: logins::discovery,
    },
    Route {
        name: "managed_identity_token",
        target: "GET /metadata/identity/oauth2/token",
        kind: CallKind::Login,
        handler: logins::managed_identity,
    },
    Route {
        name: "managed_clusters_list",
        target: "GET N/managedClusters",
        kind: CallKind::ListClusters,
        handler: clusters::list,
    },
    Route {
        name: "managed_clusters_list_by_resource_group",
        target: "GET G/managedClusters",
        kind: CallKind::ListClusters,
        handler: clusters::list,
    },
    Route {
        name: "managed_clusters_get",
        target: "GET C",
        kind: CallKind::Read,
        handler: clusters::get,
    },
    Route {
        name: "managed_clusters_create_or_update",
        target: "PUT C",
        kind: CallKind::CreateCluster,
        handler: clusters::put,
    },
    Route {
        name: "managed_clusters_update_tags",
        target: "PATCH C",
        kind: CallKind::Write,
        handler: clusters::update_tags,
    },
    Route {
        name: "managed_clusters_delete",
        target: "DELETE C",
        kind: CallKind::DeleteCluster,
        handler: clusters::delete,
    },
    Route {
        name: "managed_clusters_stop",
        target: "POST C/stop",
        kind: CallKind::Write,
        handler: clusters::stop,
    },
    Route {
        name: "managed_clusters_start",
        target: "POST C/start",
        kind: CallKind::Write,
        handler: clusters::start,
    },
    Route {
        name: "managed_clusters_abort_latest_operation",
        target: "POST C/abort",
        kind: CallKind::Write,
        handler: operations::abort,
    },
    Route {
        name: "managed_clusters_get_upgrade_profile",
        target: "GET C/upgradeProfiles/default",
        kind: CallKind::Read,
        handler: versions::cluster_profile,
    },
    Route {
        name: "managed_clusters_list_cluster_user_credentials",
        target: "POST C/listClusterUserCredential",
        kind: CallKind::ReadKubeconfig,
        handler: kubeconfigs::user,
    },
    Route {
        name: "managed_clusters_list_cluster_admin_credentials",
        target: "POST C/listClusterAdminCredential",
        kind: CallKind::ReadKubeconfig,
        handler: kubeconfigs::admin,
    },
    Route {
        name: "agent_pools_list",
        target: "GET C/agentPools",
        kind: CallKind::ListPools,
        handler: pools::list,
    },
    Route {
        name: "agent_pools_get",
        target: "GET P",
        kind: CallKind::Read,
        handler: pools::get,
    },
    Route {
        name: "agent_pools_create_or_update",
        target: "PUT P",
        kind: CallKind::CreatePool,
        handler: pools::put,
    },
    Route {
        name: "agent_pools_delete",
        target: "DELETE P",
        kind: CallKind::DeletePool,
        handler: pools::delete,
    },
    Route {
        name: "agent_pools_delete_machines",
        target: "POST P/deleteMachines",
        kind: CallKind::UpdatePool,
        handler: pools::delete_machines,
    },
    Route {
        name: "agent_pools_abort_latest_operation",
        target: "POST P/abort",
        kind: CallKind::UpdatePool,
        handler: operations::abort,
    },
    Route {
        name: "agent_pools_get_upgrade_profile",
        target: "GET P/upgradeProfiles/default",
        kind: CallKind::Read,
        handler: versions::pool_profile,
    },
    Route {
        name: "machines_list",
        target: "GET P/machines",
        kind: CallKind::Read,
        handler: pools::list_machines,
    },
    Route {
        name: "maintenance_configurations_list_by_managed_cluster",
        target: "GET C/maintenanceConfigurations",
        kind: CallKind::Read,
        handler: windows::list,
    },
    Route {
        name: "maintenance_configurations_get",
        target: "GET C/maintenanceConfigurations/{name}",
        kind: CallKind::Read,
        handler: windows::get,
    },
    Route {
        name: "maintenance_configurations_create_or_update",
        target: "PUT C/maintenanceConfigurations/{name}",
        kind: CallKind::Write,
        handler: windows::put,
    },
    Route {
        name: "maintenance_configurations_delete",
        target: "DELETE C/maintenanceConfigurations/{name}",
        kind: CallKind::Write,
        handler: windows::delete,
    },
    Route {
        name: "operation_status_get",
        target: "GET N/locations/{location}/operations/{name}",
        kind: CallKind::Read,
        handler: operations::status,
    },
    Route {
        name: "operation_result_get",
        target: "GET N/locations/{location}/operationresults/{name}",
        kind: CallKind::Read,
        handler: operations::result,
    },
    Route {
        name: "managed_clusters_list_kubernetes_versions",
        target: "GET N/locations/{location}/kubernetesVersions",
        kind: CallKind::Read,
        handler: versions::list,
    },
    Route {
        name: "resource_skus_list",
        target: "GET S/providers/Microsoft.Compute/skus",
        kind: CallKind::Read,
        handler: catalog::list_skus,
    },
    Route {
        name: "subscriptions_list_locations",
        target: "GET S/locations",
        kind: CallKind::Read,
        handler: catalog::list_locations,
    },
    Route {
        name: "subscriptions_get",
        target: "GET S",
        kind: CallKind::Read,
        handler: catalog::get_subscription,
    },
    Route {
        name: "resource_groups_get",
        target: "GET S/resourceGroups/{group}",
        kind: CallKind::Read,
        handler: catalog::get_group,
    },
    Route {
        name: "resources_list",
        target: "GET S/resources",
        kind: CallKind::Read,
        handler: resources::list,
    },
    Route {
        name: "resources_list_by_resource_group",
        target: "GET S/resourceGroups/{group}/resources",
        kind: CallKind::Read,
        handler: resources::list,
    },
];
