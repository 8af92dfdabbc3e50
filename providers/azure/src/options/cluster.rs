//! A cluster's settings.

use std::path::PathBuf;

use anykube_core::OptionSet;
use anykube_core::provider::options;

use super::autoscaler::AutoscalerProfile;
use super::maintenance::MaintenanceWindow;
use super::words::{
    NetworkDataplane, NetworkPlugin, NetworkPluginMode, NetworkPolicy, NodeOsUpgradeChannel,
    OutboundType, SupportPlan, Tier, UpgradeChannel,
};

options! {
    /// An AKS cluster's settings. Every cluster needs `resourceGroup`.
    ClusterOptions {
        /// The resource group that holds the cluster. It has to exist, and cannot change.
        resource_group: String,
        /// The keys of tags that someone else sets on the cluster and its pools, such as a policy.
        /// They are kept and never compared. A final `*` stands for any ending.
        ignored_tags: Vec<String>,
        /// The control plane's pricing tier. Unset, a new cluster is `Free`.
        tier: Tier,
        /// How long its versions are supported. Long-term support needs the tier `Premium`.
        support_plan: SupportPlan,
        /// The start of the API server's host name. Unset, it is made from the cluster's name.
        /// Only at creation.
        dns_prefix: String,
        /// The name of the resource group that AKS makes for the nodes. Only at creation.
        node_resource_group: String,
        /// The id of the disk encryption set for the nodes' disks. Only at creation.
        disk_encryption_set_id: String,
        /// The control plane's managed identity: `SystemAssigned`, as by default, or the resource
        /// id of a user-assigned one.
        identity: String,
        /// The nodes' user-assigned identity. It needs a user-assigned `identity`, and a change
        /// re-images the nodes.
        kubelet_identity: KubeletIdentity,
        /// The network of pods and services, and the way out of it.
        network: NetworkProfile,
        /// Who can reach the Kubernetes API.
        api_server: ApiServerAccess,
        /// Signing in with Microsoft Entra ID.
        entra: EntraProfile,
        /// Whether Kubernetes' role-based access control is on, as by default. Only at creation.
        rbac: bool,
        /// Whether the administrator's certificate is refused. It needs `entra`.
        disable_local_accounts: bool,
        /// Whether the cluster is an OIDC issuer. It cannot be turned off again.
        oidc_issuer: bool,
        /// The Kubernetes upgrades that AKS makes by itself.
        upgrade_channel: UpgradeChannel,
        /// How AKS keeps the nodes' operating system up to date.
        node_os_upgrade_channel: NodeOsUpgradeChannel,
        /// The autoscaler's settings for the whole cluster.
        autoscaler: AutoscalerProfile,
        /// The administrator of Linux nodes.
        linux: LinuxProfile,
        /// The administrator of Windows nodes. Windows pools need it. Only at creation.
        windows: WindowsProfile,
        /// When AKS may roll out its own weekly releases.
        maintenance_window: MaintenanceWindow,
        /// When `upgradeChannel` may upgrade the cluster.
        auto_upgrade_window: MaintenanceWindow,
        /// When `nodeOsUpgradeChannel` may update the nodes.
        node_os_upgrade_window: MaintenanceWindow,
    }

    /// The user-assigned identity of a cluster's nodes. All three fields are needed.
    KubeletIdentity {
        /// Its resource id.
        resource_id: String,
        /// Its client id.
        client_id: String,
        /// Its object id.
        object_id: String,
    }

    /// A cluster's network. Unset, a new cluster has Azure CNI in overlay mode.
    NetworkProfile {
        /// The plugin. `kubenet` can become `azure` in overlay mode, which re-images the nodes.
        plugin: NetworkPlugin,
        /// Without this, the plugin `azure` gives pods addresses from the nodes' subnet. It cannot
        /// be undone.
        plugin_mode: NetworkPluginMode,
        /// What enforces network policies. It can be turned on, or become `cilium`.
        policy: NetworkPolicy,
        /// The data plane. It can become `cilium`.
        dataplane: NetworkDataplane,
        /// The pods' range, for `kubenet` and overlay mode. It cannot change once it is set.
        pod_cidr: String,
        /// The services' range. Only at creation.
        service_cidr: String,
        /// The address of the cluster's DNS service, within `serviceCidr`. Only at creation.
        dns_service_ip: String,
        /// How traffic leaves the cluster.
        outbound_type: OutboundType,
        /// The load balancer through which it leaves.
        load_balancer: LoadBalancerProfile,
    }

    /// A cluster's outbound load balancer. It has one of the three kinds of address.
    LoadBalancerProfile {
        /// How many public addresses AKS makes for it.
        managed_outbound_ips: u32,
        /// The resource ids of exactly its public addresses.
        outbound_ip_ids: Vec<String>,
        /// The resource ids of exactly its public prefixes.
        outbound_ip_prefix_ids: Vec<String>,
        /// The outbound ports of each node. With 0, Azure chooses.
        allocated_outbound_ports: u32,
        /// How long an idle flow is kept.
        idle_timeout_in_minutes: u32,
    }

    /// Who can reach a cluster's Kubernetes API.
    ApiServerAccess {
        /// Whether it has only a private address. Only at creation.
        private: bool,
        /// A private cluster's DNS zone: `system`, `none` or a resource id. Only at creation.
        private_dns_zone: String,
        /// Whether a private cluster's address also has a name in public DNS.
        public_fqdn: bool,
        /// Exactly the ranges that may reach a public cluster. An empty list allows all.
        authorized_ip_ranges: Vec<String>,
    }

    /// Signing in to a cluster with Microsoft Entra ID.
    EntraProfile {
        /// Whether it is on. The other fields need that, and it cannot be turned off again.
        enabled: bool,
        /// Whether Azure's role assignments decide what users may do in Kubernetes.
        azure_rbac: bool,
        /// The object ids of exactly the groups that administer the cluster.
        admin_group_ids: Vec<String>,
        /// The tenant. Unset, it is the subscription's.
        tenant_id: String,
    }

    /// The administrator of a cluster's Linux nodes.
    LinuxProfile {
        /// The user's name. Unset, it is `azureuser`. It cannot change.
        admin_username: String,
        /// The user's public SSH keys. A change reaches only new nodes.
        ssh_public_keys: Vec<String>,
    }

    /// The administrator of a cluster's Windows nodes.
    WindowsProfile {
        /// The user's name.
        admin_username: String,
        /// A file that holds the user's password. A changed password is never noticed.
        password_from: PathBuf,
    }
}

impl OptionSet for ClusterOptions {
    const CLOUD: &'static str = crate::NAME;

    fn files(&mut self) -> Vec<&mut PathBuf> {
        let windows = self.windows.as_mut();
        Vec::from_iter(windows.and_then(|it| it.password_from.as_mut()))
    }
}
