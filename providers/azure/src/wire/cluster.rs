//! A managed cluster.

use std::collections::BTreeMap;

use anykube_core::Tags;
use anykube_core::provider::reply::lenient;
use serde_json::{Value, json};

use super::pool::Pool;

lenient! {
    #[serde(rename_all = "camelCase")]
    pub(crate) struct Cluster(id: String, name: String, location: String) {
        e_tag: String,
        tags: BTreeMap<String, Option<String>>,
        sku: Value,
        identity: Value,
        system_data: SystemData,
        properties: Properties,
    }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct SystemData() { created_at: String }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct Properties() {
        provisioning_state: String,
        power_state: PowerState,
        status: Status,
        /// What the last write asked for, even while the upgrade runs.
        current_kubernetes_version: String,
        kubernetes_version: String,
        #[serde(rename = "resourceUID")]
        resource_uid: String,
        fqdn: String,
        #[serde(rename = "privateFQDN")]
        private_fqdn: String,
        agent_pool_profiles: Vec<Pool>,
        bootstrap_profile: Value,

        // What the options are read from.
        support_plan: Value,
        dns_prefix: Value,
        node_resource_group: String,
        #[serde(rename = "diskEncryptionSetID")]
        disk_encryption_set_id: Value,
        #[serde(rename = "enableRBAC")]
        enable_rbac: Value,
        disable_local_accounts: bool,
        oidc_issuer_profile: Value,
        linux_profile: Value,
        windows_profile: Value,
        auto_upgrade_profile: Value,
        identity_profile: Value,
        network_profile: Value,
        api_server_access_profile: Value,
        aad_profile: Value,
        auto_scaler_profile: Value,

        // What the add-ons are read from.
        addon_profiles: Value,
        workload_auto_scaler_profile: Value,
        ingress_profile: Value,
        azure_monitor_profile: Value,
        security_profile: Value,
        storage_profile: Value,
        metrics_profile: Value,
        service_mesh_profile: Value,
    }

    pub(crate) struct PowerState() { code: String }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct Status() { provisioning_error: Value }
}

impl Cluster {
    /// Its location as a manifest writes it. ARM also knows `East US`.
    pub(crate) fn region(&self) -> String {
        self.location.replace(' ', "").to_lowercase()
    }

    pub(crate) fn tags(&self) -> Tags {
        let mut tags = Tags::new();
        for (key, value) in &self.tags {
            tags.insert(key.clone(), value.clone().unwrap_or_default());
        }
        tags
    }

    /// The `If-Match` of an update. Even `*` keeps that from making a deleted cluster anew.
    pub(crate) fn precondition(&self) -> &str {
        if self.e_tag.is_empty() {
            "*"
        } else {
            &self.e_tag
        }
    }

    /// Whether it is stopped, or is being stopped.
    pub(crate) fn is_stopped(&self) -> bool {
        let word = &self.properties.provisioning_state;
        let is_off = self
            .properties
            .power_state
            .code
            .eq_ignore_ascii_case("Stopped");
        word.eq_ignore_ascii_case("Stopping") || (is_off && !word.eq_ignore_ascii_case("Starting"))
    }

    pub(crate) fn is_private(&self) -> bool {
        self.properties.api_server_access_profile["enablePrivateCluster"] == true
    }

    pub(crate) fn has_entra(&self) -> bool {
        self.properties
            .aad_profile
            .as_object()
            .is_some_and(|it| !it.is_empty())
    }

    pub(crate) fn local_accounts_disabled(&self) -> bool {
        self.properties.disable_local_accounts
    }

    /// The part of its JSON that holds the options.
    pub(crate) fn settings(&self) -> Value {
        let it = &self.properties;
        json!({"sku": self.sku, "properties": {
            "supportPlan": it.support_plan,
            "dnsPrefix": it.dns_prefix,
            "nodeResourceGroup": it.node_resource_group,
            "diskEncryptionSetID": it.disk_encryption_set_id,
            "enableRBAC": it.enable_rbac,
            "disableLocalAccounts": it.disable_local_accounts,
            "oidcIssuerProfile": it.oidc_issuer_profile,
            "linuxProfile": it.linux_profile,
            "windowsProfile": it.windows_profile,
            "autoUpgradeProfile": it.auto_upgrade_profile,
            "identityProfile": it.identity_profile,
            "networkProfile": it.network_profile,
            "apiServerAccessProfile": it.api_server_access_profile,
            "aadProfile": it.aad_profile,
            "autoScalerProfile": it.auto_scaler_profile,
        }})
    }
}
