//! From the body of a cluster's PUT to the cluster that it asks for.

use serde_json::{Value, json};

use super::errors::{Failure, Outcome, require};
use super::json::{fill, overlay, remove_at, remove_if_empty};
use super::state::Cluster;
use super::versions::names_version;
use super::{AzureSim, TENANT, addons, cluster_checks, pool_spec, render};
use crate::sim::common::{Document, Version};

/// What a client may send back as it read it, and what is not kept among the settings.
const NOT_SETTINGS: [&str; 24] = [
    "eTag",
    "id",
    "kind",
    "location",
    "name",
    "systemData",
    "type",
    "identity.principalId",
    "identity.tenantId",
    "properties.addonProfiles",
    "properties.agentPoolProfiles",
    "properties.azurePortalFQDN",
    "properties.currentKubernetesVersion",
    "properties.fqdn",
    "properties.maxAgentPools",
    "properties.networkProfile.loadBalancerProfile.effectiveOutboundIPs",
    "properties.oidcIssuerProfile.issuerURL",
    "properties.powerState",
    "properties.privateFQDN",
    "properties.provisioningState",
    "properties.resourceUID",
    "properties.servicePrincipalProfile.secret",
    "properties.status",
    "properties.windowsProfile.adminPassword",
];

/// The next cluster, with no settings, version or pools yet.
pub(super) fn empty(sim: &AzureSim, group: &str, name: &str, location: &str) -> Cluster {
    Cluster {
        serial: sim.clusters_made + 1,
        group: sim.catalog.group(group).unwrap_or(group).into(),
        name: name.into(),
        location: location.into(),
        exists_since: sim.now,
        settings: json!({"properties": {}}),
        ..Cluster::default()
    }
}

pub(super) fn created(sim: &AzureSim, mut draft: Cluster, body: &Value) -> Outcome<Cluster> {
    take_settings(sim, &mut draft, body)?;
    let version = match body["properties"]["kubernetesVersion"].text() {
        "" => sim.versions.default_minor.as_str(),
        sent => sent,
    };
    draft.version = sim.versions.resolve(version)?;
    draft.settings["properties"]["kubernetesVersion"] = version.into();
    complete(&mut draft);
    cluster_checks::check_new(&draft, body)?;
    cluster_checks::check_settings(&draft, body)?;
    cluster_checks::check_support(sim, &draft)?;

    for profile in body["properties"]["agentPoolProfiles"].items() {
        let name = profile["name"].text();
        require(
            draft.pool(name).is_none(),
            format!("Agent pool {name} is given twice."),
        )?;
        let pool = pool_spec::drafted(sim, &draft, name, profile)?;
        require(
            !pool.is_spot() && !pool.is_windows(),
            "Spot and Windows pools can only be added to a cluster that exists.",
        )?;
        draft.store_pool(pool);
    }
    require(
        !draft.pools.is_empty(),
        "Required parameter agentPoolProfiles is missing.",
    )?;
    if !draft.has_system_pool() {
        return Err(Failure::last_system_pool());
    }
    Ok(draft)
}

pub(super) fn updated(sim: &AzureSim, old: &Cluster, body: &Value) -> Outcome<Cluster> {
    let mut draft = old.clone();
    take_settings(sim, &mut draft, body)?;
    let version = body["properties"]["kubernetesVersion"].text();
    if !names_version(version, &old.version) {
        draft.version = sim.versions.resolve(version)?;
    }
    complete(&mut draft);
    cluster_checks::check_change(old, &draft)?;
    cluster_checks::check_settings(&draft, body)?;

    let profiles = body["properties"]["agentPoolProfiles"].items();
    for profile in profiles {
        let name = profile["name"].text();
        if old.pool(name).is_none() {
            return Err(Failure::bad_request(
                "A new agent pool was introduced. Add pools through the agent pool operations.",
            ));
        }
        let pool = pool_spec::drafted(sim, &draft, name, profile)?;
        draft.store_pool(pool);
    }
    if old.has_system_pool() && !draft.has_system_pool() {
        return Err(Failure::last_system_pool());
    }
    if draft.version != old.version {
        cluster_checks::check_upgrade(sim, old, &draft, profiles.len())?;
    }
    Ok(draft)
}

fn take_settings(sim: &AzureSim, draft: &mut Cluster, body: &Value) -> Outcome<()> {
    let mut sent = body.clone();
    for path in NOT_SETTINGS {
        remove_at(&mut sent, path);
    }
    if sent["properties"]["kubernetesVersion"].text().is_empty() {
        remove_at(&mut sent, "properties.kubernetesVersion");
    }
    if sent["properties"]["identityProfile"] == render::identity_profile(draft) {
        remove_at(&mut sent, "properties.identityProfile");
    }
    cluster_checks::check_identities(body)?;

    let drops = sim.switches.drops_what_is_omitted;
    if drops {
        draft.settings.discard(&["identity", "tags"]);
    }
    overlay(&mut draft.settings, &sent, &["identity", "tags"]);
    remove_if_empty(&mut draft.settings, "tags");
    let properties = &mut draft.settings["properties"];
    remove_if_empty(properties, "apiServerAccessProfile.authorizedIPRanges");
    addons::take_profiles(properties, &body["properties"]["addonProfiles"], drops)
}

/// Fills in the defaults.
pub(super) fn complete(cluster: &mut Cluster) {
    let node_group = format!("MC_{}_{}_{}", cluster.group, cluster.name, cluster.location);
    let has_issuer = Version::parse(&cluster.version).minor() >= 34;
    let defaults = json!({
        "sku": {"name": "Base", "tier": "Free"},
        "properties": {
            "autoUpgradeProfile": {"nodeOSUpgradeChannel": "NodeImage"},
            "bootstrapProfile": {"artifactSource": "Direct"},
            "enableRBAC": true,
            "metricsProfile": {"costAnalysis": {"enabled": false}},
            "nodeProvisioningProfile": {"mode": "Manual", "defaultNodePools": "Auto"},
            "nodeResourceGroup": node_group,
            "oidcIssuerProfile": {"enabled": has_issuer},
            "securityProfile": {},
            "storageProfile": {
                "diskCSIDriver": {"enabled": true},
                "fileCSIDriver": {"enabled": true},
                "snapshotController": {"enabled": true},
            },
            "supportPlan": "KubernetesOfficial",
            "workloadAutoScalerProfile": {},
        },
    });
    fill(&mut cluster.settings, &defaults);

    let is_private = cluster.is_private();
    let properties = &mut cluster.settings["properties"];
    complete_network(&mut properties["networkProfile"]);
    if is_private {
        let defaults = json!({"privateDNSZone": "system", "enablePrivateClusterPublicFQDN": true});
        fill(&mut properties["apiServerAccessProfile"], &defaults);
    }
    if let Some(entra) = properties.get_mut("aadProfile") {
        fill(entra, &json!({"tenantID": TENANT}));
    }
    if let Some(windows) = properties.get_mut("windowsProfile") {
        fill(windows, &json!({"enableCSIProxy": true}));
    }
}

fn complete_network(network: &mut Value) {
    if network.get("networkPlugin").is_none() {
        fill(
            network,
            &json!({"networkPlugin": "azure", "networkPluginMode": "overlay"}),
        );
    }
    let defaults = json!({
        "dnsServiceIP": "10.0.0.10",
        "ipFamilies": ["IPv4"],
        "loadBalancerSku": "standard",
        "networkPolicy": "none",
        "outboundType": "loadBalancer",
        "serviceCidr": "10.0.0.0/16",
    });
    fill(network, &defaults);

    let mut derived = json!({"serviceCidrs": [network["serviceCidr"]]});
    if network["networkPlugin"] == "azure" {
        derived["networkDataplane"] = "azure".into();
    }
    if network["networkPlugin"] == "kubenet" || network["networkPluginMode"] == "overlay" {
        let block = network["podCidr"].as_str().unwrap_or("10.244.0.0/16");
        derived["podCidr"] = block.into();
        derived["podCidrs"] = json!([block]);
    }
    if network["outboundType"] == "loadBalancer" {
        derived["loadBalancerProfile"] = json!({"backendPoolType": "nodeIPConfiguration"});
        let own = &network["loadBalancerProfile"];
        if own["outboundIPs"].is_null() && own["outboundIPPrefixes"].is_null() {
            derived["loadBalancerProfile"]["managedOutboundIPs"] = json!({"count": 1});
        }
    }
    fill(network, &derived);
}
