//! Changes behind the clients' backs: seeding and meddling.

use serde_json::json;

use super::catalog::{USUAL_MACHINE_TYPE, USUAL_REGION};
use super::json::remove_if_empty;
use super::state::Cluster;
use super::versions::USUAL_VERSION;
use super::{AzureSim, cluster_spec, clusters, pool_spec};
use crate::sim::common::OWNER_KEY;
use crate::sim::{Context, Meddling, SeedCluster, SeedPool};

pub(super) fn meddle(
    sim: &mut AzureSim,
    meddling: &Meddling,
    context: &Context,
) -> Result<(), String> {
    match meddling {
        Meddling::AddPool { cluster, pool } => {
            let cluster = sim.cluster(cluster, context)?;
            if cluster.pool(&pool.name).is_some() {
                return Err(format!("there is a pool {} already", pool.name));
            }
            seed_pool(cluster, pool);
        }
        Meddling::SetCount {
            cluster,
            pool,
            count,
        } => sim.autoscale(cluster, pool, *count, context)?,
        Meddling::Degrade { cluster, pool } => {
            let mut machines = sim.pool(cluster, pool, context)?.machines.iter_mut();
            let ready = machines.find(|machine| machine.is_up && machine.is_healthy);
            ready.ok_or("the pool has no ready node")?.is_healthy = false;
        }
        Meddling::Heal { cluster, pool } => {
            for machine in &mut sim.pool(cluster, pool, context)?.machines {
                machine.is_healthy = true;
            }
        }
        Meddling::SetDegraded { .. } => return Err("an AKS cluster has no degraded state".into()),
        Meddling::SetVersion { cluster, version } => {
            let cluster = sim.cluster(cluster, context)?;
            cluster.version.clone_from(version);
            cluster.settings["properties"]["kubernetesVersion"] = json!(version);
            cluster.status.touch();
            for pool in &mut cluster.pools {
                pool.version.clone_from(version);
                pool.settings["orchestratorVersion"] = json!(version);
                pool.status.touch();
            }
        }
        Meddling::Fail { cluster } => {
            let message = "The control plane could not be reconciled.";
            sim.fail_cluster(cluster, "InternalOperationError", message, context)?;
        }
        Meddling::StartDeleting { cluster } => {
            let mut cluster = sim.cluster(cluster, context)?.clone();
            if !cluster.status.is_deleting() {
                cluster.status.touch();
                for pool in &mut cluster.pools {
                    pool.status.touch();
                }
                let job = clusters::deletion(&cluster, context.settings.provision / 2);
                sim.start(cluster, job);
            }
        }
        Meddling::OfferVersion(version) => sim.versions.offer(version),
        Meddling::NoCapacity(on) => sim.hazards.lacks_capacity = *on,
        Meddling::RevokeCredentials => sim.revoke_login(),
    }
    Ok(())
}

pub(super) fn seed(
    sim: &mut AzureSim,
    group: &str,
    seed: &SeedCluster,
    context: &Context,
) -> String {
    sim.settle(context);
    if sim.catalog.group(group).is_none() {
        sim.add_group(group);
    }
    let location = seed.location.as_deref().unwrap_or(USUAL_REGION);
    let mut cluster = cluster_spec::empty(sim, group, &seed.name, location);
    cluster.version = seed.version.as_deref().unwrap_or(USUAL_VERSION).into();
    let prefix = seed.name.replace('_', "-");
    cluster.settings = json!({
        "identity": {"type": "SystemAssigned"},
        "properties": {"dnsPrefix": prefix, "kubernetesVersion": cluster.version},
        "tags": seed.tags,
    });
    if let Some(owner) = &seed.owner {
        cluster.settings["tags"][OWNER_KEY] = json!(owner);
    }
    remove_if_empty(&mut cluster.settings, "tags");
    cluster_spec::complete(&mut cluster);
    cluster.is_provisioned = true;
    cluster.status.touch();
    for pool in &seed.pools {
        seed_pool(&mut cluster, pool);
    }

    let key = cluster.key();
    let displaced = json!({"code": "Canceled", "message": "The cluster was replaced."});
    sim.interrupt(&key, None, &displaced);
    sim.clusters_made += 1;
    sim.clusters.insert(key.clone(), cluster);
    key
}

fn seed_pool(cluster: &mut Cluster, seed: &SeedPool) {
    let mut pool = pool_spec::empty(cluster, &seed.name);
    let mode = if cluster.has_system_pool() {
        "User"
    } else {
        "System"
    };
    pool.settings["mode"] = mode.into();
    pool.settings["vmSize"] = seed
        .machine_type
        .as_deref()
        .unwrap_or(USUAL_MACHINE_TYPE)
        .into();
    if let Some(owner) = &seed.owner {
        pool.settings["tags"][OWNER_KEY] = json!(owner);
    }
    pool_spec::complete(&mut pool, cluster);
    pool.resize(seed.count);
    pool.boot();
    pool.status.touch();
    cluster.store_pool(pool);
}
