//! The calls on clusters.

use std::time::Duration;

use super::admission::check_running;
use super::call::Input;
use super::errors::{Failure, Outcome};
use super::json::{overlay, remove_if_empty};
use super::paging::page;
use super::state::{AKS, Cluster};
use super::work::{Job, Work};
use super::{AzureSim, catalog, cluster_checks, cluster_spec, operations, render};
use crate::sim::Reply;
use crate::sim::common::Document;

/// The clusters that a listing shows, each with its number.
pub(super) fn listed<'a>(sim: &'a AzureSim, input: &Input<'_>) -> Vec<(u64, &'a Cluster)> {
    let group = &input.at.group;
    let mut listed: Vec<(u64, &Cluster)> = Vec::new();
    for cluster in sim.clusters.values() {
        if (group.is_empty() || cluster.group.eq_ignore_ascii_case(group))
            && sim.hazards.allows(&cluster.group)
            && !input.context.hides_from_listing(cluster.created)
        {
            listed.push((cluster.serial, cluster));
        }
    }
    listed.sort_by_key(|(serial, _)| *serial);
    listed
}

pub(super) fn list(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let sim: &AzureSim = sim;
    let clusters = listed(sim, input);
    page(sim, input, clusters, sim.switches.uneven_pages, |cluster| {
        render::shown_cluster(sim, cluster)
    })
}

pub(super) fn get(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    if input.context.finds_nothing() {
        return Err(Failure::no_cluster(&input.at));
    }
    let cluster = sim.addressed(input)?;
    Ok(Reply::json(200, &render::shown_cluster(sim, cluster)))
}

pub(super) fn put(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let Some(old) = sim.clusters.get(&input.at.key()) else {
        return create(sim, input);
    };
    if sim.switches.repeated_create_is_busy && old.status.state() == "Creating" {
        sim.check_idle(old, None)?;
    }
    input.check_none_match(sim, true)?;
    sim.check_idle(old, None)?;
    input.check_match(sim, true, old.etag())?;
    check_running(old)?;
    if catalog::region_name(input.body["location"].text()) != old.location {
        let message = format!(
            "The resource already exists in location '{}'.",
            old.location
        );
        return Err(Failure::arm(409, "InvalidResourceLocation", message));
    }

    let draft = cluster_spec::updated(sim, old, &input.body)?;
    let is_upgrade = draft.version != old.version;
    let activity = if is_upgrade { "Upgrading" } else { "Updating" };
    let mut job = Job::new(Work::Update, activity, input.usual_time());
    for profile in input.body["properties"]["agentPoolProfiles"].items() {
        job.carried.push(profile["name"].text().into());
    }
    if sim.switches.cluster_repair_mends_pools {
        let failed = draft.pools.iter().filter(|pool| pool.status.has_failed());
        job.carried.extend(failed.map(|pool| pool.name.clone()));
    }
    let number = sim.accept(input, draft, job)?;
    written(sim, input, 200, number)
}

fn create(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    input.check_none_match(sim, false)?;
    input.check_match(sim, false, None)?;
    if sim.hazards.is_unregistered {
        let message = format!("The subscription is not registered to use namespace '{AKS}'.");
        return Err(Failure::arm(
            409,
            "MissingSubscriptionRegistration",
            message,
        ));
    }
    let location = catalog::aks_region(input.body["location"].text())?;
    if let Some(quota) = sim.hazards.cluster_quota
        && sim
            .clusters
            .values()
            .filter(|it| it.location == location)
            .count()
            >= quota
    {
        let message = format!("The quota of {quota} clusters in {location} is used up.");
        return Err(Failure::aks(
            400,
            "ManagedClusterCountExceedsQuotaLimit",
            message,
        ));
    }

    let mut empty = cluster_spec::empty(sim, &input.at.group, &input.at.cluster, &location);
    empty.created = Some(sim.now);
    let draft = cluster_spec::created(sim, empty, &input.body)?;
    let lasting = input
        .context
        .for_new_cluster(draft.serial)
        .settings
        .provision;
    let mut job = Job::new(Work::Create, "Creating", lasting);
    job.carried = draft.pool_names();
    let number = sim.accept(input, draft, job)?;
    sim.clusters_made += 1;
    written(sim, input, 201, number)
}

/// A write's reply shows its whole change.
fn written(sim: &AzureSim, input: &Input<'_>, status: u16, number: usize) -> Outcome<Reply> {
    let body = render::fresh_cluster(sim.addressed(input)?, &sim.switches);
    Ok(operations::with_link(
        sim,
        input,
        number,
        Reply::json(status, &body),
    ))
}

fn check_not_failed(cluster: &Cluster) -> Outcome<()> {
    if cluster.status.has_failed() {
        let state = cluster.status.state();
        let message = format!("Operation is not allowed in Provisioning State({state}).");
        return Err(Failure::not_allowed(400, message));
    }
    Ok(())
}

pub(super) fn update_tags(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let mut draft = sim.addressed(input)?.clone();
    input.check_none_match(sim, true)?;
    sim.check_idle(&draft, None)?;
    input.check_match(sim, true, draft.etag())?;
    if !sim.switches.patches_tags_in_any_state {
        check_running(&draft)?;
        check_not_failed(&draft)?;
    }
    overlay(&mut draft.settings, &input.body, &["tags"]);
    remove_if_empty(&mut draft.settings, "tags");
    cluster_checks::check_tags(&draft.settings["tags"])?;

    let job = Job::new(Work::Retag, "Updating", input.usual_time());
    let number = sim.accept(input, draft, job)?;
    written(sim, input, 200, number)
}

pub(super) fn deletion(cluster: &Cluster, lasting: Duration) -> Job {
    let mut job = Job::new(Work::Delete, "Deleting", lasting);
    job.carried = cluster.pool_names();
    job
}

pub(super) fn delete(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let Some(cluster) = sim.clusters.get(&input.at.key()).cloned() else {
        return Ok(Reply::empty(204));
    };
    input.check_match(sim, true, cluster.etag())?;
    let number = match cluster.status.operation {
        Some(number) if cluster.status.is_deleting() => number,
        _ => {
            let job = deletion(&cluster, input.usual_time());
            sim.accept(input, cluster, job)?
        }
    };
    Ok(operations::accepted(sim, input, number))
}

pub(super) fn stop(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.addressed(input)?.clone();
    sim.check_idle(&cluster, None)?;
    check_running(&cluster)?;
    check_not_failed(&cluster)?;
    switch_power(sim, input, cluster, "Stopping")
}

pub(super) fn start(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.addressed(input)?.clone();
    sim.check_idle(&cluster, None)?;
    if !cluster.is_stopped {
        let message = "Operation is not allowed because the cluster is not stopped.";
        return Err(Failure::not_allowed(400, message));
    }
    switch_power(sim, input, cluster, "Starting")
}

fn switch_power(
    sim: &mut AzureSim,
    input: &Input<'_>,
    mut draft: Cluster,
    activity: &str,
) -> Outcome<Reply> {
    draft.is_stopped = !draft.is_stopped;
    let mut job = Job::new(Work::Power, activity, input.usual_time());
    // A failed pool stays so.
    let sound = draft.pools.iter().filter(|pool| !pool.status.has_failed());
    job.carried = sound.map(|pool| pool.name.clone()).collect();
    let number = sim.accept(input, draft, job)?;
    Ok(operations::accepted(sim, input, number))
}
