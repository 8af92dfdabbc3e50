//! From a pool's properties in a PUT to the pool that they ask for.

use serde_json::{Value, json};

use super::errors::{Failure, Outcome, require};
use super::json::{count, fill, overlay, remove_if_empty};
use super::state::{Cluster, Pool};
use super::versions::names_version;
use super::{AzureSim, pool_checks};
use crate::sim::common::{Document, Version};

pub(super) const SPOT_LABEL: &str = "kubernetes.azure.com/scalesetpriority";

/// What a client may send back as it read it, and what is not kept among the settings.
const NOT_SETTINGS: [&str; 10] = [
    "count",
    "currentOrchestratorVersion",
    "eTag",
    "name",
    "nodeImageVersion",
    "orchestratorVersion",
    "powerState",
    "provisioningState",
    "status",
    "virtualMachineNodesStatus",
];

/// A pool at its cluster's version, with no other setting and no machine.
pub(super) fn empty(cluster: &Cluster, name: &str) -> Pool {
    Pool {
        name: name.into(),
        settings: json!({"orchestratorVersion": cluster.properties()["kubernetesVersion"]}),
        version: cluster.version.clone(),
        ..Pool::default()
    }
}

/// The new or changed pool of this name.
pub(super) fn drafted(
    sim: &AzureSim,
    cluster: &Cluster,
    name: &str,
    sent: &Value,
) -> Outcome<Pool> {
    let old = cluster.pool(name);
    let mut pool = old.cloned().unwrap_or_else(|| empty(cluster, name));
    let mut settings = sent.clone();
    settings.discard(&NOT_SETTINGS);
    if sent["osDiskSizeGB"] == 0 {
        settings.discard(&["osDiskSizeGB"]);
    }
    if sim.switches.drops_what_is_omitted {
        pool.settings.discard(&["tags"]);
    }
    overlay(&mut pool.settings, &settings, &["nodeLabels", "tags"]);
    complete(&mut pool, cluster);
    match old {
        Some(old) => pool_checks::check_change(old, &pool)?,
        None => {
            pool_checks::check_new(sim, cluster, &pool)?;
            pool.created = Some(sim.now);
            mark_if_spot(&mut pool);
        }
    }

    take_version(sim, cluster, &mut pool, sent["orchestratorVersion"].text())?;
    pool_checks::check_bounds(&pool)?;
    // The zero that a stopped pool reads does not resize it.
    if !pool.is_stopped {
        take_count(sim, old, &mut pool, count(&sent["count"]))?;
    }
    if let Some(power) = sent["powerState"]["code"].as_str() {
        pool.is_stopped = power == "Stopped";
        require(
            old.is_some() || !pool.is_stopped,
            "A pool cannot be created stopped.",
        )?;
    }
    pool_checks::check_settings(&pool)?;
    Ok(pool)
}

/// Fills in the defaults, and removes what reads back absent.
pub(super) fn complete(pool: &mut Pool, cluster: &Cluster) {
    let network = &cluster.properties()["networkProfile"];
    let max_pods = match (
        network["networkPlugin"].text(),
        network["networkPluginMode"].text(),
    ) {
        ("azure", "") => 30,
        ("kubenet", _) => 110,
        _ => 250,
    };
    let image = if pool.is_windows() {
        "Windows2022"
    } else {
        "Ubuntu"
    };
    let defaults = json!({
        "enableFIPS": false,
        "enableNodePublicIP": false,
        "kubeletDiskType": "OS",
        "maxPods": max_pods,
        "osDiskSizeGB": 128,
        "osDiskType": "Managed",
        "osSKU": image,
        "osType": "Linux",
        "scaleDownMode": "Delete",
        "securityProfile": {
            "enableSecureBoot": false,
            "enableVTPM": false,
            "sshAccess": "LocalUser",
        },
        "type": "VirtualMachineScaleSets",
        "upgradeSettings": {},
    });
    fill(&mut pool.settings, &defaults);

    if pool.is_spot() {
        let defaults = json!({"scaleSetEvictionPolicy": "Delete", "spotMaxPrice": -1});
        fill(&mut pool.settings, &defaults);
    } else {
        let defaults = json!({"maxSurge": "10%", "maxUnavailable": "0"});
        fill(&mut pool.settings["upgradeSettings"], &defaults);
        pool.settings
            .discard(&["scaleSetEvictionPolicy", "scaleSetPriority", "spotMaxPrice"]);
    }
    if pool.bounds().is_none() {
        pool.settings.discard(&["maxCount", "minCount"]);
    }
    for name in ["availabilityZones", "nodeLabels", "nodeTaints", "tags"] {
        remove_if_empty(&mut pool.settings, name);
    }
}

/// Only a new pool gains these, so an update that omits them loses them.
fn mark_if_spot(pool: &mut Pool) {
    if !pool.is_spot() {
        return;
    }
    pool.settings["nodeLabels"][SPOT_LABEL] = "spot".into();
    let taint = Value::from(format!("{SPOT_LABEL}=spot:NoSchedule"));
    let mut taints = pool.settings["nodeTaints"].items().to_vec();
    if !taints.contains(&taint) {
        taints.push(taint);
    }
    pool.settings["nodeTaints"] = taints.into();
}

fn take_version(sim: &AzureSim, cluster: &Cluster, pool: &mut Pool, sent: &str) -> Outcome<()> {
    if !sent.is_empty() {
        pool.settings["orchestratorVersion"] = sent.into();
    }
    if names_version(sent, &pool.version) {
        return Ok(());
    }
    let target = if names_version(sent, &cluster.version) {
        cluster.version.clone()
    } else {
        sim.versions.resolve(sent)?
    };
    let exists = cluster.pool(&pool.name).is_some();
    if exists && Version::parse(&target) < Version::parse(&pool.version) {
        let message = format!(
            "Downgrading from {} to {target} is not allowed.",
            pool.version
        );
        return Err(Failure::not_allowed(400, message));
    }
    pool.version = target;
    pool_checks::check_skew(cluster, pool)
}

fn take_count(
    sim: &AzureSim,
    old: Option<&Pool>,
    pool: &mut Pool,
    sent: Option<u32>,
) -> Outcome<()> {
    let present = old.map(Pool::count);
    let count = sent.or(present).unwrap_or(1);
    require(count <= 1000, "A pool's count is at most 1000.")?;
    if let Some((min, max)) = pool.bounds()
        && Some(count) != present
    {
        require(
            sim.switches.stale_count_resizes || old.and_then(Pool::bounds).is_none(),
            "The count of an autoscaled pool cannot be changed.",
        )?;
        require(
            (min..=max).contains(&count),
            "The count must lie between minCount and maxCount.",
        )?;
    }
    pool.resize(count);
    if sim.switches.bounds_resize_at_once {
        pool.resize(pool.count_in_bounds());
    }
    Ok(())
}
