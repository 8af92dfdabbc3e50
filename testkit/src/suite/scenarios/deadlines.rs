//! A fleet's limit holds when replies stall, and when a step has seen no state.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anykube_core::{DeleteCluster, Error, ErrorKind, Fleet, Plan, Report, Result};

use super::{advance_until_ended, failure, resized};
use crate::sim::CallKind;
use crate::suite::case::{Case, case};
use crate::suite::{Proxy, Relay, TestResult, World};

/// Far above the fleet's limit, and below the limit for one request.
const GUARD: Duration = Duration::from_secs(30);

/// The first request of a step whose reply stalls. All later ones stall too.
#[derive(Clone, Copy)]
enum StallFrom {
    FirstRead,
    Write,
    FirstPoll,
}

pub(super) fn cases() -> Vec<Case> {
    let mut cases = vec![
        // On each cloud, this shows that nothing in a provider outlasts a limit.
        case!(a_plan_times_out_when_replies_stall),
        case!(a_plan_to_destroy_times_out_when_replies_stall).core_only(),
        case!(a_destroy_past_its_deadline_is_done_if_the_cluster_has_gone).core_only(),
        case!(a_step_that_has_seen_no_state_times_out)
            .with_several_pools()
            .core_only(),
    ];
    for (through_advance, run) in [(false, "apply"), (true, "advance")] {
        for (from, what) in [
            (StallFrom::FirstRead, "first_read"),
            (StallFrom::Write, "write"),
            (StallFrom::FirstPoll, "poll"),
        ] {
            let name = format!("an_{run}_times_out_when_its_{what}_stalls");
            let case = Case::new(name, move |world| {
                Box::pin(a_step_times_out(world, from, through_advance))
            });
            cases.push(case.core_only());
        }
    }
    cases
}

/// The fleet's limit: enough for a step to reach its first poll.
fn limit(world: &World) -> Duration {
    world.timing().poll_min * 10
}

async fn assert_times_out<T>(work: impl Future<Output = Result<T>>) -> TestResult {
    let outcome = tokio::time::timeout(GUARD, work)
        .await
        .map_err(|_| "it ran on, far beyond its limit")?;
    let error = failure(outcome);
    assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
    Ok(())
}

/// The call may fail, or give a plan whose cluster is unreadable.
async fn planning_times_out(
    world: &World,
    plan: impl AsyncFn(&Fleet) -> Result<Plan>,
) -> TestResult {
    let proxy = Proxy::start(world, |_, _| Relay::Stall).await?;
    let fleet = proxy
        .world()
        .fleet([&world.spec("prod")])
        .timeout(limit(world));
    assert_times_out(async {
        plan(&fleet)
            .await?
            .errors()
            .next()
            .cloned()
            .map_or(Ok(()), Err)
    })
    .await
}

async fn a_plan_times_out_when_replies_stall(world: &World) -> TestResult {
    planning_times_out(world, async |fleet| fleet.plan().await).await
}

async fn a_plan_to_destroy_times_out_when_replies_stall(world: &World) -> TestResult {
    planning_times_out(world, async |fleet| {
        fleet.plan_destroy(&DeleteCluster::default()).await
    })
    .await
}

async fn carry_out(fleet: &Fleet, plan: Plan, through_advance: bool) -> Result<Report> {
    if through_advance {
        advance_until_ended(fleet, plan).await
    } else {
        fleet.apply(plan).await.map_err(Error::from)
    }
}

async fn a_step_times_out(world: &World, from: StallFrom, through_advance: bool) -> TestResult {
    world.given(&world.spec("prod")).await?;
    let planned = Arc::new(AtomicBool::new(false));
    let has_planned = planned.clone();
    let mut has_written = false;
    let choose = move |kind: CallKind, _: &mut _| {
        let stalls = match from {
            StallFrom::FirstRead => has_planned.load(Ordering::SeqCst),
            StallFrom::Write => has_written || kind.is_write(),
            StallFrom::FirstPoll => has_written,
        };
        has_written |= kind.is_write();
        if stalls { Relay::Stall } else { Relay::Pass }
    };
    let proxy = Proxy::start(world, choose).await?;
    let fleet = proxy.world().fleet([&resized(&world.spec("prod"), 3)]);
    let plan = fleet.plan().await?;
    planned.store(true, Ordering::SeqCst);

    assert_times_out(carry_out(
        &fleet.timeout(limit(world)),
        plan,
        through_advance,
    ))
    .await
}

async fn a_destroy_past_its_deadline_is_done_if_the_cluster_has_gone(world: &World) -> TestResult {
    let spec = world.spec("prod");
    world.given(&spec).await?;
    let mut timing = world.timing();
    timing.window = Duration::from_secs(2);
    let late = world
        .with_timing(timing)
        .fleet([&spec])
        .timeout(Duration::ZERO);
    let plan = late.plan_destroy(&DeleteCluster::default()).await?;
    world.destroy(&world.fleet([&spec])).await?;

    for through_advance in [false, true] {
        assert!(
            carry_out(&late, plan.clone(), through_advance)
                .await?
                .is_success()
        );
    }
    Ok(())
}

/// A step whose pool is missing only looks again and again, for as long as the window lasts.
async fn a_step_that_has_seen_no_state_times_out(world: &World) -> TestResult {
    let spec = world
        .spec("prod")
        .node_pool(world.required(world.pool("web")));
    world.given(&spec).await?;
    let plan = world.fleet([&resized(&spec, 3)]).plan().await?;
    let mut without_main = spec.clone();
    without_main.node_pools.remove(0);
    world
        .apply(&world.fleet([&without_main]).prune(true))
        .await?;
    let mut timing = world.timing();
    timing.window = Duration::from_hours(1);
    let fleet = world
        .with_timing(timing)
        .fleet([&resized(&spec, 3)])
        .timeout(limit(world));

    for through_advance in [false, true] {
        assert_times_out(carry_out(&fleet, plan.clone(), through_advance)).await?;
    }
    Ok(())
}
