//! What AKS refuses in a pool.

use super::catalog::ZONES;
use super::errors::{Failure, Outcome, require};
use super::json::{count, is_blank, is_same};
use super::pool_spec::SPOT_LABEL;
use super::state::{Cluster, Pool};
use super::{AzureSim, cluster_checks};
use crate::sim::common::{Document, Version, is_label_part};

pub(super) const MOST_POOLS: usize = 100;

const EFFECTS: [&str; 3] = ["NoExecute", "NoSchedule", "PreferNoSchedule"];
const RESERVED_PREFIXES: [&str; 2] = ["kubernetes.azure.com/", "kubernetes.io/"];
const IMMUTABLE: [&str; 18] = [
    "vmSize",
    "availabilityZones",
    "enableEncryptionAtHost",
    "enableNodePublicIP",
    "enableUltraSSD",
    "gpuInstanceProfile",
    "kubeletConfig",
    "linuxOSConfig",
    "maxPods",
    "osDiskSizeGB",
    "osDiskType",
    "osType",
    "podSubnetID",
    "scaleSetPriority",
    "scaleSetEvictionPolicy",
    "spotMaxPrice",
    "type",
    "vnetSubnetID",
];

/// The key, the value and the effect of `key=value:Effect` or `key:Effect`.
pub(super) fn taint_parts(taint: &str) -> (&str, &str, &str) {
    let (pair, effect) = taint.rsplit_once(':').unwrap_or((taint, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    (key, value, effect)
}

fn is_label(key: &str, value: &str) -> bool {
    let name = key.split_once('/').map_or(key, |(_, name)| name);
    is_label_part(name, "-_.") && (value.is_empty() || is_label_part(value, "-_."))
}

pub(super) fn check_new(sim: &AzureSim, cluster: &Cluster, pool: &Pool) -> Outcome<()> {
    let (name, settings) = (&pool.name, &pool.settings);
    let longest = if pool.is_windows() { 6 } else { 12 };
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    require(
        name.len() <= longest
            && name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(is_plain),
        format!("The pool name {name} needs a letter, and at most {longest} of a-z and 0-9."),
    )?;
    require(
        cluster.pools.len() < MOST_POOLS,
        "The cluster has no room for another pool.",
    )?;
    require(
        settings["mode"].is_string(),
        "Required parameter mode is missing.",
    )?;
    require(
        settings["type"] == "VirtualMachineScaleSets",
        "Only pools of type VirtualMachineScaleSets are simulated.",
    )?;
    let size = settings["vmSize"].text();
    if sim
        .catalog
        .machine_type(size)
        .is_none_or(|offer| offer.is_restricted())
    {
        let region = &cluster.location;
        let message = format!("The VM size '{size}' is not available to you in {region}.");
        return Err(Failure::bad_request(message));
    }
    for zone in settings["availabilityZones"].texts() {
        require(
            ZONES.contains(&zone),
            format!("The region has no zone '{zone}'."),
        )?;
    }
    require(
        !pool.is_windows() || cluster.properties()["windowsProfile"].is_object(),
        "A Windows pool needs a cluster that was created with a windowsProfile.",
    )
}

pub(super) fn check_change(old: &Pool, pool: &Pool) -> Outcome<()> {
    for name in IMMUTABLE {
        if !is_same(&old.settings[name], &pool.settings[name]) {
            return Err(Failure::immutable(name));
        }
    }
    Ok(())
}

pub(super) fn check_skew(cluster: &Cluster, pool: &Pool) -> Outcome<()> {
    let nodes = Version::parse(&pool.version);
    let control_plane = Version::parse(&cluster.version);
    if nodes > control_plane || nodes.minor() + 3 < control_plane.minor() {
        let message = format!(
            "Pool {} at {} would lead the control plane at {}, or trail it by over three minors.",
            pool.name, pool.version, cluster.version
        );
        return Err(Failure::aks(400, "NodePoolMcVersionIncompatible", message));
    }
    Ok(())
}

pub(super) fn check_bounds(pool: &Pool) -> Outcome<()> {
    let bound = |name: &str| count(&pool.settings[name]);
    let bounds = bound("minCount").zip(bound("maxCount"));
    require(
        pool.bounds().is_none() || bounds.is_some_and(|(min, max)| min <= max && max <= 1000),
        "Autoscaling needs a minCount and a maxCount, in that order and at most 1000.",
    )
}

pub(super) fn check_settings(pool: &Pool) -> Outcome<()> {
    let settings = &pool.settings;
    cluster_checks::check_tags(&settings["tags"])?;
    for (key, value) in settings["nodeLabels"].fields() {
        require(
            is_label(key, value.text()),
            format!("The label {key} is invalid."),
        )?;
        let is_reserved = RESERVED_PREFIXES.into_iter().any(|it| key.starts_with(it));
        require(
            !is_reserved || (pool.is_spot() && key == SPOT_LABEL),
            format!("The label {key} has a reserved prefix."),
        )?;
    }
    for taint in settings["nodeTaints"].texts() {
        let (key, value, effect) = taint_parts(taint);
        require(
            is_label(key, value) && EFFECTS.contains(&effect),
            format!("The taint {taint} is invalid."),
        )?;
    }
    require(
        settings["osSKU"].text().starts_with("Windows") == pool.is_windows(),
        "The osSKU does not suit the osType.",
    )?;
    let upgrades = &settings["upgradeSettings"];
    require(
        !pool.is_spot()
            || (is_blank(&upgrades["maxSurge"]) && is_blank(&upgrades["maxUnavailable"])),
        "A spot pool cannot set maxSurge or maxUnavailable.",
    )?;
    if pool.is_system() {
        check_system(pool)?;
    }
    Ok(())
}

fn check_system(pool: &Pool) -> Outcome<()> {
    require(
        !pool.is_windows() && !pool.is_spot() && !pool.is_stopped,
        "A system pool cannot be Windows, spot or stopped.",
    )?;
    let fewest = pool.bounds().map_or(pool.count(), |(min, _)| min);
    require(fewest > 0, "A system pool needs at least one node.")?;
    for taint in pool.settings["nodeTaints"].texts() {
        let (key, _, effect) = taint_parts(taint);
        if key != "CriticalAddonsOnly" && effect != "PreferNoSchedule" {
            let message =
                "A system pool takes only CriticalAddonsOnly and PreferNoSchedule taints.";
            return Err(Failure::aks(400, "SystemPoolHasRestrictedTaint", message));
        }
    }
    Ok(())
}
