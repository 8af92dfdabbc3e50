//! A run reports success only if the cluster matches its present spec, and otherwise says what
//! differs.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anykube_core::{
    ClusterSpec, Condition, Error, ErrorKind, Feature, Fleet, Report, RunState, Watched,
};

use super::{
    advance_until_ended, advance_until_running, assert_mentions, failure, pending, resized, verdict,
};
use crate::sim::{CallKind, Fault, FaultRule, Stage};
use crate::suite::case::{Case, case};
use crate::suite::{Proxy, TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(a_size_that_is_restored_in_mid_scale_is_reached_or_reported),
        case!(an_addon_edit_that_is_reverted_in_flight_is_undone_or_reported)
            .with_changed_addon()
            .with(Feature::AddonConfig),
        case!(a_create_that_goes_on_under_another_spec_is_out_of_date),
        case!(a_pool_that_drifts_during_another_step_is_out_of_date).with_several_pools(),
        case!(a_saved_create_names_the_count_that_has_changed).core_only(),
        case!(a_stopped_cluster_whose_spec_has_no_state_is_warned_of)
            .core_only()
            .with(Feature::StopCluster),
        case!(an_old_checkpoint_does_not_stop_or_start_against_the_spec)
            .core_only()
            .with(Feature::StopCluster),
        case!(clusters_of_one_account_each_use_their_own_provider),
    ]
}

#[track_caller]
fn assert_out_of_date(error: &Error, words: &[&str]) {
    assert_eq!(error.kind(), ErrorKind::OutOfDate, "{error}");
    assert_mentions(&error.message(), words);
}

/// Kills an apply of `edited` at its first write, and applies `spec` when that work has run for
/// `elapsed`. Gives the outcome once the cloud is at rest.
async fn revert_in_flight(
    world: &World,
    spec: &ClusterSpec,
    edited: &ClusterSpec,
    elapsed: Duration,
) -> TestResult<Result<Report, Error>> {
    world.given(spec).await?;
    world.freeze();
    let first_write = FaultRule::when(|call| call.action.is_write(), Fault::CutAfter);
    let world = world.kill(&world.fleet([edited]), first_write).await?;
    world.sim().advance_clock(elapsed);
    let fleet = world.fleet([spec]);
    let plan = fleet.plan().await?;
    world.sim().resume_clock();
    let outcome = fleet.apply(plan).await.map_err(Error::from);
    world.freeze();
    Ok(outcome)
}

async fn a_size_that_is_restored_in_mid_scale_is_reached_or_reported(world: &World) -> TestResult {
    let spec = resized(&world.spec("prod"), 5);
    let elapsed = world.provision() / 3;

    match revert_in_flight(world, &spec, &resized(&spec, 1), elapsed).await? {
        Ok(_) => assert_eq!(
            world.pool_view("prod", "main").count,
            5,
            "the run reported success"
        ),
        Err(error) => assert_out_of_date(&error, &["count", "1", "5"]),
    }
    Ok(())
}

async fn an_addon_edit_that_is_reverted_in_flight_is_undone_or_reported(
    world: &World,
) -> TestResult {
    let addon = world.addon().ok_or("the harness has no add-on")?;
    let mut edited = addon.clone();
    edited.config = world.changed_addon().and_then(|changed| changed.config);
    let spec = world.spec("prod").addon(addon);
    let before = world.given(&spec).await?.addons;
    let elapsed = if world.harness().addon_work_shows_late {
        world.provision() / 3
    } else {
        // Work on an add-on is short.
        world.provision() / 5
    };

    match revert_in_flight(world, &spec, &world.spec("prod").addon(edited), elapsed).await? {
        Ok(_) => assert_eq!(
            world.view("prod").addons,
            before,
            "the run reported success"
        ),
        Err(error) => assert_out_of_date(&error, &["config"]),
    }
    Ok(())
}

async fn a_create_that_goes_on_under_another_spec_is_out_of_date(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let fleet = world.fleet([&spec]);
    world.freeze();
    let mut checkpoint = pending(advance_until_running(&fleet, fleet.plan().await?).await)?;
    // Where the pool has a call of its own, the old spec holds until that is sent too.
    while world.view("prod").pools.is_empty() {
        world.show_work_in_flight();
        tokio::time::sleep(world.timing().poll_min).await;
        checkpoint = pending(advance_until_running(&fleet, checkpoint).await)?;
    }
    world.sim().resume_clock();

    let outcome = advance_until_ended(&world.fleet([&resized(&spec, 5)]), checkpoint).await;

    assert_out_of_date(&failure(outcome), &["count", "2", "5"]);
    Ok(())
}

async fn a_pool_that_drifts_during_another_step_is_out_of_date(world: &World) -> TestResult {
    let cluster = world.given(&world.spec("prod")).await?;
    let proxy = Proxy::holding(world, CallKind::CreatePool).await?;
    let fleet = proxy
        .world()
        .fleet([&world.spec("prod").node_pool(world.pool("batch"))]);
    let mut run = Box::pin(world.apply(&fleet));
    proxy.until_held(&mut run).await?;

    world.set_count(&cluster, &world.pool_view("prod", "main").id, 8)?;
    proxy.release().await;

    assert_out_of_date(&failure(run.await), &["count", "8", "2"]);
    Ok(())
}

async fn a_saved_create_names_the_count_that_has_changed(world: &World) -> TestResult {
    let spec = resized(&world.spec("prod"), 3);
    let saved = world.fleet([&spec]).plan().await?;

    let plan = world
        .fleet([&resized(&spec, 30)])
        .plan_within(&saved)
        .await?;

    assert_out_of_date(&verdict(&plan, Condition::Refused), &["count", "30"]);
    Ok(())
}

async fn a_stopped_cluster_whose_spec_has_no_state_is_warned_of(world: &World) -> TestResult {
    let stopped = world.spec("prod").state(RunState::Stopped);
    world.given(&stopped).await?;

    let silent = world.fleet([&world.spec("prod")]).plan().await?;
    let asked = world.fleet([&stopped]).plan().await?;

    assert!(silent.is_empty(), "{silent}");
    assert_mentions(&silent.clusters[0].warnings.join("\n"), &["stopped"]);
    assert!(
        !asked.clusters[0].warnings.join("\n").contains("stopped"),
        "{asked}"
    );
    Ok(())
}

async fn an_old_checkpoint_does_not_stop_or_start_against_the_spec(world: &World) -> TestResult {
    for (earlier, present, stage) in [
        (RunState::Stopped, RunState::Running, Stage::Ready),
        (RunState::Running, RunState::Stopped, Stage::Stopped),
    ] {
        let spec = world.spec("prod").state(present);
        world.given(&spec).await?;
        let old = world
            .fleet([&world.spec("prod").state(earlier)])
            .plan()
            .await?;

        let outcome = advance_until_ended(&world.fleet([&spec]), old).await;

        world.assert_no_writes();
        assert_eq!(failure(outcome).kind(), ErrorKind::OutOfDate);
        assert_eq!(world.view("prod").stage, stage);
    }
    Ok(())
}

async fn clusters_of_one_account_each_use_their_own_provider(world: &World) -> TestResult {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let mut fleet = Fleet::new(world.owner());
    for name in ["first", "second"] {
        let seen = seen.clone();
        let sim = world.sim().clone();
        let provider = Watched::new(world.fresh_provider(), move |operation, _| {
            let mut seen = seen.lock().expect("no watcher panics");
            seen.push((name, operation.cluster.id.to_string()));
            // The work ends only once both clusters have been seen waiting.
            if seen.iter().any(|(_, id)| *id != seen[0].1) {
                sim.resume_clock();
            }
        });
        fleet = fleet.cluster(provider, world.spec(name));
    }
    world.freeze();

    world.apply(&fleet).await?;

    let mut seen = seen.lock()?.clone();
    seen.sort();
    seen.dedup();
    assert_eq!(
        seen,
        ["first", "second"].map(|name| (name, world.view(name).id))
    );
    Ok(())
}
