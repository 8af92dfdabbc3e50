//! Listing, reading, creating and deleting clusters.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::call::{Input, json_reply};
use super::errors::{Failure, Outcome, require};
use super::json::{count, is_blank, omit_blanks};
use super::state::{Cluster, Life, NEVER, is_among};
use super::work::{Job, Work};
use super::{GcpSim, cluster_spec, operations, places, pool_spec, render, syntax};
use crate::sim::common::Document;
use crate::sim::{Context, Reply, Trouble};

pub(super) fn server_config(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let mut config = sim.versions.server_config();
    omit_blanks(&mut config);
    Ok(input.reply(config))
}

/// The zones that this listing misses.
fn silent_zones(sim: &GcpSim, context: &Context) -> BTreeSet<String> {
    let mut zones = sim.hazards.silent_zones.clone();
    let is_stale = matches!(context.trouble, Some(Trouble::StaleListing(_)));
    if is_stale && sim.switches.stale_listings_miss_zones && sim.requests.is_multiple_of(2) {
        for cluster in sim.clusters.values() {
            zones.extend(places::zones_of(&cluster.location).into_iter().take(1));
        }
    }
    zones
}

/// Writes its reply one cluster at a time, since a large one takes far more memory as a tree.
pub(super) fn list(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let context = input.context;
    let silent = silent_zones(sim, context);
    let mut members = Vec::new();
    if let Some(mask) = input.mask.below("clusters") {
        let mut texts = Vec::new();
        for cluster in sim.clusters.values() {
            let created = (!cluster.is_seeded).then_some(cluster.created);
            if input.at.covers(&cluster.project, &cluster.location)
                && !is_among(&cluster.location, &silent)
                && !context.hides_from_listing(created)
            {
                let pools = render::listed_pools(cluster, context);
                let mut body = render::cluster_with(sim, cluster, &pools);
                if let Some(access) = context.api_access(&cluster.id()) {
                    render::lead_to(&mut body, access);
                }
                mask.trim(&mut body);
                texts.push(input.text_of(&body));
            }
        }
        if !texts.is_empty() {
            members.push(format!("\"clusters\":[{}]", texts.join(",")));
        }
    }
    let missing = operations::missing_zones(sim, input, &silent);
    if !missing.is_empty() && input.mask.below("missingZones").is_some() {
        members.push(format!("\"missingZones\":{}", json!(missing)));
    }
    Ok(json_reply(format!("{{{}}}", members.join(","))))
}

pub(super) fn get(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    if input.context.finds_nothing() {
        return Err(Failure::no_cluster(&input.at.cluster_id()));
    }
    let cluster = sim.addressed(input)?;
    let mut body = render::cluster(sim, cluster);
    if let Some(access) = input.context.api_access(&cluster.id()) {
        render::lead_to(&mut body, access);
    }
    Ok(input.reply(body))
}

pub(super) fn create(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let mut cluster = draft(sim, input)?;
    check_room(sim, &cluster)?;
    let needs_machines = cluster
        .pools
        .iter()
        .any(|pool| count(&pool.settings["initialNodeCount"]) > 0);
    let mut failure = input.injected_failure();
    if needs_machines {
        sim.check_quota(input)?;
        failure = sim.stock_out_for(input);
    }

    let is_stuck = needs_machines && sim.hazards.lacks_capacity && failure.is_none();
    let timing = input.context.for_new_cluster(cluster.serial);
    let lasting = if is_stuck {
        NEVER
    } else {
        timing.settings.provision
    };
    let runs_from = match failure {
        Some(_) => NEVER,
        None => sim.now.saturating_add(lasting),
    };
    cluster.life = Life::Creating;
    for pool in &mut cluster.pools {
        pool.life = Life::Creating;
        pool.has_groups_from = sim.now + input.lag();
        pool.launch(runs_from);
    }
    let id = sim.store(cluster);
    let job = Job::new("CREATE_CLUSTER", Work::CreateCluster).failing(failure);
    Ok(sim.accept(input, &id, job, lasting))
}

/// The cluster that a request asks for, with its pools.
fn draft(sim: &GcpSim, input: &Input<'_>) -> Outcome<Cluster> {
    let at = &input.at;
    let mut settings = input.body["cluster"].clone();
    syntax::check_name("Cluster.name", settings["name"].text())?;
    if !is_blank(&settings["locations"]) {
        cluster_spec::check_cluster_zones(&settings["locations"], &at.location)?;
    }
    cluster_spec::take_deprecated_twins(&mut settings)?;
    let pools = take_pools(&mut settings, &at.location)?;

    let wanted = settings["initialClusterVersion"].text().to_owned();
    if settings["releaseChannel"].is_null() {
        settings["releaseChannel"] = json!({"channel": sim.versions.channel_for(&wanted)});
    }
    let channel = settings["releaseChannel"]["channel"].text();
    let version = sim.versions.resolve(channel, &wanted)?;
    let mut cluster = sim.draft_cluster(&at.project, &at.location, settings, version);
    cluster_spec::check(&cluster.settings, &at.project)?;

    for sent in &pools {
        let pool = pool_spec::draft(sent, &cluster, &sim.versions)?;
        let name = pool["name"].text();
        let message = format!("Node pool names must be unique: \"{name}\" is repeated.");
        require(cluster.pool(name).is_err(), message)?;
        cluster.add_pool(pool, sim.now);
    }
    Ok(cluster)
}

/// Takes the pools that a new cluster is to have out of its settings.
fn take_pools(settings: &mut Value, location: &str) -> Outcome<Vec<Value>> {
    let pools = settings.extract("nodePools");
    let size = settings.extract("initialNodeCount");
    let config = settings.extract("nodeConfig");
    if settings["autopilot"]["enabled"].is_on() {
        require(
            !places::is_zone(location),
            "Autopilot clusters must be regional clusters.",
        )?;
        return Ok(cluster_spec::autopilot_pools());
    }
    if is_blank(&pools) {
        require(
            count(&size) > 0,
            "Cluster.initial_node_count must be greater than zero.",
        )?;
        let mut pool = json!({"name": "default-pool", "initialNodeCount": size});
        if config.is_object() {
            pool["config"] = config;
        }
        return Ok(vec![pool]);
    }
    require(
        is_blank(&size) && config.is_null(),
        "It's invalid to specify both cluster.initial_node_count or cluster.node_config and a node \
         pool. Please only provide a node pool.",
    )?;
    Ok(pools.items().to_vec())
}

/// Refuses a name that is taken, and a location that is full.
fn check_room(sim: &GcpSim, cluster: &Cluster) -> Outcome<()> {
    if let Some(namesake) = sim.clusters.get(&cluster.id()) {
        if sim.switches.repeated_create_is_busy
            && namesake.life == Life::Creating
            && let Some(create) = sim.unfinished(namesake).next()
        {
            return Err(sim.busy(create));
        }
        let place = places::linked_path(&cluster.project, &cluster.location);
        return Err(Failure::exists(&format!(
            "{place}/clusters/{}",
            cluster.name
        )));
    }
    let neighbours = sim
        .clusters
        .values()
        .filter(|it| it.project == cluster.project && it.location == cluster.location);
    let quota = sim.switches.cluster_quota;
    if neighbours.count() >= quota {
        return Err(Failure::denied(format!(
            "Insufficient project quota to satisfy request: a project can have {quota} clusters in \
             \"{}\".",
            cluster.location
        )));
    }
    Ok(())
}

pub(super) fn delete(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    sim.admit(sim.addressed(input)?, &deletion())?;
    let number = start_deleting(sim, &input.at.cluster_id(), input.context);
    Ok(input.reply(operations::render(sim, &sim.operations[number])))
}

fn deletion() -> Job {
    Job::new("DELETE_CLUSTER", Work::DeleteCluster)
}

/// Ends whatever else runs on a cluster, and gives the number of its deletion.
pub(super) fn start_deleting(sim: &mut GcpSim, id: &str, context: &Context) -> usize {
    sim.abort_all(id, None, context);
    if let Some(cluster) = sim.clusters.get_mut(id) {
        cluster.life = Life::Deleting;
        for pool in &mut cluster.pools {
            pool.life = Life::Deleting;
        }
    }
    sim.start(id, deletion(), context.settings.provision / 2, context)
}
