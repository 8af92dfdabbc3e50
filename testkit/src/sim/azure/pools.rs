//! The calls on agent pools and their machines.

use super::admission::check_running;
use super::call::Input;
use super::errors::{Failure, Outcome, require};
use super::paging::page;
use super::state::Pool;
use super::work::{Job, Work};
use super::{AzureSim, operations, pool_spec, render};
use crate::sim::Reply;
use crate::sim::common::Document;

pub(super) fn list(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let sim: &AzureSim = sim;
    let cluster = sim.parent(input)?;
    let is_listed = |pool: &&Pool| !input.context.hides_from_listing(pool.created);
    let listed = cluster
        .pools
        .iter()
        .filter(is_listed)
        .map(|pool| (pool.serial, pool));
    page(sim, input, listed, false, |pool| {
        render::pool_resource(cluster, pool, &render::shown_pool(sim, cluster, pool))
    })
}

pub(super) fn get(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    if input.context.finds_nothing() {
        return Err(Failure::not_found("agentpool", &input.at.pool));
    }
    let (cluster, pool) = sim.addressed_pool(input)?;
    let body = render::pool_resource(cluster, pool, &render::shown_pool(sim, cluster, pool));
    Ok(Reply::json(200, &body))
}

fn job_on(pool: &Pool, work: Work, activity: &str, input: &Input<'_>) -> Job {
    let mut job = Job::new(work, activity, input.usual_time());
    job.pool = Some(pool.name.clone());
    job
}

fn activity(old: &Pool, new: &Pool) -> &'static str {
    match (old.is_stopped, new.is_stopped) {
        (false, true) => "Stopping",
        (true, false) => "Starting",
        _ if old.version != new.version => "Upgrading",
        _ if old.count() != new.count() => "Scaling",
        _ => "Updating",
    }
}

pub(super) fn put(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let name = input.at.pool.as_str();
    let cluster = sim.parent(input)?;
    let old = cluster.pool(name);
    let is_being_created = old.is_some_and(|old| old.status.state() == "Creating");
    if sim.switches.repeated_create_is_busy && is_being_created {
        sim.check_idle(cluster, Some(name))?;
    }
    input.check_none_match(sim, old.is_some())?;
    sim.check_idle(cluster, Some(name))?;
    input.check_match(
        sim,
        old.is_some(),
        old.and_then(|old| cluster.pool_etag(old)),
    )?;
    check_running(cluster)?;

    let pool = pool_spec::drafted(sim, cluster, name, &input.body["properties"])?;
    let (status, job) = match old {
        Some(old) => (200, job_on(old, Work::Update, activity(old, &pool), input)),
        None => (201, job_on(&pool, Work::Create, "Creating", input)),
    };
    let mut draft = cluster.clone();
    draft.store_pool(pool);
    if cluster.has_system_pool() && !draft.has_system_pool() {
        return Err(Failure::last_system_pool());
    }
    let number = sim.accept(input, draft, job)?;

    let (cluster, pool) = sim.addressed_pool(input)?;
    let properties = render::fresh_pool(cluster, pool, &sim.switches);
    let reply = Reply::json(status, &render::pool_resource(cluster, pool, &properties));
    Ok(operations::with_link(sim, input, number, reply))
}

pub(super) fn delete(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.parent(input)?;
    let Some(pool) = cluster.pool(&input.at.pool) else {
        return Ok(Reply::empty(204));
    };
    // The pool's own work is pre-empted, but not its cluster's.
    if cluster.status.operation.is_some() {
        sim.check_idle(cluster, None)?;
    }
    input.check_match(sim, true, cluster.pool_etag(pool))?;
    check_running(cluster)?;
    if let Some(number) = pool.status.operation
        && pool.status.is_deleting()
    {
        return Ok(operations::accepted(sim, input, number));
    }
    let mut others = cluster.pools.iter().filter(|other| other.name != pool.name);
    if pool.is_system() && !others.any(|other| other.is_system() && !other.status.is_deleting()) {
        return Err(Failure::last_system_pool());
    }

    let job = job_on(pool, Work::Delete, "Deleting", input);
    let draft = cluster.clone();
    let number = sim.accept(input, draft, job)?;
    Ok(operations::accepted(sim, input, number))
}

pub(super) fn list_machines(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let (cluster, pool) = sim.addressed_pool(input)?;
    let running = pool
        .machines
        .iter()
        .filter(|machine| machine.is_up && cluster.runs(pool));
    let listed = running.map(|machine| (u64::from(machine.number) + 1, machine));
    page(sim, input, listed, false, |machine| {
        render::machine(cluster, pool, machine)
    })
}

/// Shrinks a pool by these machines, and drains none.
pub(super) fn delete_machines(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let (cluster, old) = sim.addressed_pool(input)?;
    sim.check_idle(cluster, Some(old.name.as_str()))?;
    check_running(cluster)?;
    let names = &input.body["machineNames"];
    require(!names.items().is_empty(), "The list machineNames is empty.")?;

    let mut pool = old.clone();
    for name in names.texts() {
        let before = pool.count();
        pool.machines
            .retain(|machine| render::machine_name(cluster, old, machine) != name);
        require(
            pool.count() < before && !pool.is_stopped,
            format!("Pool {} has no machine {name}.", pool.name),
        )?;
    }
    require(
        !pool.is_system() || pool.count() > 0,
        "A system pool needs at least one node.",
    )?;

    let job = job_on(&pool, Work::Update, "Scaling", input);
    let mut draft = cluster.clone();
    draft.store_pool(pool);
    let number = sim.accept(input, draft, job)?;
    Ok(operations::accepted(sim, input, number))
}
