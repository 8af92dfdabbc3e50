//! The replies that say what Azure offers.

use std::collections::BTreeMap;

use anykube_core::provider::reply::lenient;

lenient! {
    /// The versions of one region, in no order.
    pub(crate) struct Versions(values: Vec<Minor>) {}

    #[serde(rename_all = "camelCase")]
    pub(crate) struct Minor() {
        is_preview: bool,
        capabilities: MinorCapabilities,
        patch_versions: BTreeMap<String, Option<Patch>>,
    }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct MinorCapabilities() { support_plan: Vec<String> }

    pub(crate) struct Patch() { upgrades: Vec<String> }

    pub(crate) struct UpgradeProfile(properties: UpgradeProperties) {}

    #[serde(rename_all = "camelCase")]
    pub(crate) struct UpgradeProperties(control_plane_profile: ControlPlaneUpgrades) {}

    pub(crate) struct ControlPlaneUpgrades() { upgrades: Vec<Upgrade> }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct Upgrade() { kubernetes_version: String, is_preview: bool }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct Region(name: String) { display_name: String, metadata: RegionMetadata }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct RegionMetadata() { region_type: String }

    /// Something that Compute sells, such as a size of machine or of disk.
    #[serde(rename_all = "camelCase")]
    pub(crate) struct Sku() {
        resource_type: String,
        name: String,
        capabilities: Vec<SkuCapability>,
        restrictions: Vec<SkuRestriction>,
        location_info: Vec<SkuLocation>,
    }

    pub(crate) struct SkuLocation() { location: String, zones: Vec<String> }

    pub(crate) struct SkuCapability() { name: String, value: String }

    pub(crate) struct SkuRestriction() {
        /// `Location`, or `Zone` if only some zones lack it.
        #[serde(rename = "type")]
        kind: String,
        values: Vec<String>,
    }
}
