//! A cloud on which a failure describes only the last operation, and a write mends it.

use anykube_core::{
    Action, Checkpoint, ClusterSpec, Condition, Drift, ErrorKind, Feature, Plan, RunState,
};
use serde_json::json;

use super::failures::fail_job;
use super::{advance_until_ended, assert_mentions, failure, resized, steps, verdict};
use crate::sim::{CallKind, Fault, FaultRule, Meddling, Stage, Trouble};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let core = [
        case!(a_smaller_size_takes_the_place_of_a_pools_repair),
        case!(a_failed_successor_is_made_anew_at_a_smaller_size).with_replacements(),
        case!(a_cluster_that_has_recovered_is_not_repaired),
        case!(another_owners_failed_cluster_is_not_repaired),
        case!(a_repair_does_not_excuse_a_stale_plan),
        case!(a_repair_is_stored_as_version_2_and_needs_a_review),
        case!(a_status_calls_a_cluster_failed_until_it_is_repaired),
        case!(a_later_wave_waits_for_the_canarys_repair),
        case!(a_repair_makes_room_under_the_limit_on_failures),
        case!(a_failed_cluster_is_repaired_before_it_is_stopped).with(Feature::StopCluster),
    ];
    let mut cases = Vec::from(core.map(Case::core_only));
    cases.extend([
        case!(a_failed_cluster_is_repaired_before_its_other_changes),
        case!(a_failed_create_is_repaired_and_never_made_again),
        case!(a_repair_that_fails_is_sent_once_in_each_run),
        case!(a_failed_pool_is_repaired_and_never_deleted).with_several_pools(),
        case!(a_failed_successor_is_repaired_and_takes_over).with_replacements(),
    ]);
    cases
        .into_iter()
        .map(|it| it.with(Feature::Repair))
        .collect()
}

/// Creates the cluster `prod` and fails it. Gives its spec.
async fn given_failed(world: &World) -> TestResult<ClusterSpec> {
    let spec = world.spec("prod");
    let cluster = world.given(&spec).await?.id;
    world.sim().meddle(&Meddling::Fail { cluster })?;
    Ok(spec)
}

#[track_caller]
fn assert_nothing_deleted(world: &World) {
    let deletes = world.sent(CallKind::DeleteCluster) + world.sent(CallKind::DeletePool);
    assert_eq!(deletes, 0);
}

async fn a_failed_cluster_is_repaired_before_its_other_changes(world: &World) -> TestResult {
    let fleet = world.fleet([&resized(&given_failed(world).await?, 3)]);

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    let is_in_order = matches!(
        steps(&plan)[..],
        [Action::RepairCluster, Action::UpdatePool { .. }]
    );
    assert!(
        is_in_order && plan.clusters[0].unhealthy.is_some(),
        "{plan}"
    );
    assert_eq!(world.view("prod").stage, Stage::Ready);
    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    assert_nothing_deleted(world);
    Ok(())
}

async fn a_failed_create_is_repaired_and_never_made_again(world: &World) -> TestResult {
    let spec = world.spec("prod");
    fail_job(world, &spec, CallKind::CreateCluster).await?;

    world.converge(&world.fleet([&spec])).await?;

    assert_eq!(world.pool_view("prod", "main").ready_nodes, 2);
    assert_eq!(world.sent(CallKind::CreateCluster), 1);
    assert_nothing_deleted(world);
    Ok(())
}

async fn a_repair_that_fails_is_sent_once_in_each_run(world: &World) -> TestResult {
    let spec = world.spec("prod");
    world.fail_for_good(world.given(&spec).await?.id)?;
    let fleet = world.fleet([&resized(&spec, 3)]);

    for runs in 1..=2 {
        let error = failure(world.apply(&fleet).await);

        assert_mentions(&error, &["`apply` repairs it"]);
        assert!(!error.to_string().contains("destroy"), "{error}");
        assert_eq!(world.writes().iter().filter(|it| it.accepted).count(), runs);
    }
    assert_eq!(world.pool_view("prod", "main").count, 2);
    Ok(())
}

async fn a_failed_pool_is_repaired_and_never_deleted(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;
    let spec = world.spec("prod").node_pool(world.pool("batch"));
    fail_job(world, &spec, CallKind::CreatePool).await?;
    let fleet = world.fleet([&spec]).prune(true).allow_replace(true);

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    assert!(
        matches!(steps(&plan)[..], [Action::RepairPool { .. }]),
        "{plan}"
    );
    assert_eq!(world.pool_view("prod", "batch").ready_nodes, 2);
    assert_nothing_deleted(world);
    Ok(())
}

async fn a_smaller_size_takes_the_place_of_a_pools_repair(world: &World) -> TestResult {
    let spec = world.spec("prod");
    world.given(&spec).await?;
    fail_job(world, &resized(&spec, 50), CallKind::UpdatePool).await?;
    let fleet = world.fleet([&spec]);

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    assert!(
        matches!(steps(&plan)[..], [Action::UpdatePool { .. }]),
        "{plan}"
    );
    let pool = world.pool_view("prod", "main");
    assert_eq!((pool.stage, pool.count), (Stage::Ready, 2));
    Ok(())
}

/// Leaves the old pool beside a failed successor of five nodes. Gives the spec that asked for it.
async fn fail_a_successor(world: &World) -> TestResult<ClusterSpec> {
    let mut spec = world.spec("prod");
    world.given(&spec).await?;
    let pool = world.replaced_pool("main", 0).ok_or("no replacement")?;
    spec.node_pools = vec![pool.count(5)];
    let fails = Fault::Trouble(Trouble::FailedJob);
    world
        .sim()
        .inject(FaultRule::on(CallKind::CreatePool, fails));
    failure(world.apply(&world.fleet([&spec]).allow_replace(true)).await);
    world.clear_log();
    Ok(spec)
}

async fn a_failed_successor_is_repaired_and_takes_over(world: &World) -> TestResult {
    let spec = fail_a_successor(world).await?;
    let fleet = world.fleet([&spec]).allow_replace(true);

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    let is_in_order = matches!(
        steps(&plan)[..],
        [Action::RepairPool { .. }, Action::ReplacePool { .. }]
    );
    assert!(is_in_order, "{plan}");
    assert_eq!(world.before_each(CallKind::DeletePool).len(), 1);
    assert_eq!(world.pool_view("prod", "main").ready_nodes, 5);
    Ok(())
}

async fn a_failed_successor_is_made_anew_at_a_smaller_size(world: &World) -> TestResult {
    let spec = resized(&fail_a_successor(world).await?, 3);
    let fleet = world.fleet([&spec]).allow_replace(true);

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    let is_in_order = matches!(
        steps(&plan)[..],
        [Action::DeleteSuccessor { .. }, Action::ReplacePool { .. }]
    );
    assert!(is_in_order, "{plan}");
    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    Ok(())
}

async fn a_cluster_that_has_recovered_is_not_repaired(world: &World) -> TestResult {
    let spec = given_failed(world).await?;
    let fleet = world.fleet([&spec]);
    let plan = fleet.plan().await?;
    assert!(plan.has_writes(), "{plan}");
    world.given(&spec).await?;

    fleet.apply(plan).await?;

    world.assert_no_writes();
    Ok(())
}

async fn another_owners_failed_cluster_is_not_repaired(world: &World) -> TestResult {
    let spec = given_failed(&world.with_owner("others")).await?;

    let plan = world.fleet([&spec]).adopt(true).plan().await?;

    assert_mentions(&verdict(&plan, Condition::Refused), &["`others`"]);
    Ok(())
}

async fn a_repair_does_not_excuse_a_stale_plan(world: &World) -> TestResult {
    let fleet = world.fleet([&resized(&given_failed(world).await?, 3)]);
    let plan = fleet.plan().await?;
    let cluster = world.view("prod");
    world.set_count(&cluster, &cluster.pools[0].id, 8)?;

    let error = failure(fleet.apply(plan).await);

    assert_eq!(error.kind(), ErrorKind::OutOfDate, "{error}");
    assert_eq!(world.pool_view("prod", "main").count, 8);
    Ok(())
}

async fn a_repair_is_stored_as_version_2_and_needs_a_review(world: &World) -> TestResult {
    let cluster = world.given(&world.spec("prod")).await?.id;
    let fleet = world.fleet([&resized(&world.spec("prod"), 3)]);
    let earlier = fleet.plan().await?;
    world.sim().meddle(&Meddling::Fail { cluster })?;

    let refusal = verdict(&fleet.plan_within(&earlier).await?, Condition::Refused);
    let plan = fleet.plan().await?;

    assert_mentions(&refusal, &["it lacks `repair cluster`"]);
    assert_eq!(json!(plan)["format"], 2);
    assert_eq!(json!(Checkpoint::from(plan.clone()))["format"], 2);
    let stored: Plan = serde_json::from_value(json!(plan))?;
    advance_until_ended(&fleet, fleet.plan_within(&stored).await?).await?;
    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    Ok(())
}

async fn a_status_calls_a_cluster_failed_until_it_is_repaired(world: &World) -> TestResult {
    let fleet = world.fleet([&given_failed(world).await?]);

    let before = fleet.status().await?;
    world.apply(&fleet).await?;
    let after = fleet.status().await?;

    assert_eq!(
        (before.clusters[0].drift, before.errors().count()),
        (Drift::Failed, 1)
    );
    assert_eq!(
        (after.clusters[0].drift, after.errors().count()),
        (Drift::None, 0)
    );
    Ok(())
}

async fn a_later_wave_waits_for_the_canarys_repair(world: &World) -> TestResult {
    let later = world.spec("later").wave(1);
    let canary = given_failed(world).await?;

    world.converge(&world.fleet([&canary, &later])).await?;

    let canary_then = world.before_each(CallKind::CreateCluster).remove(0);
    assert_eq!(
        (canary_then.name.as_str(), canary_then.stage),
        ("prod", Stage::Ready)
    );
    Ok(())
}

async fn a_repair_makes_room_under_the_limit_on_failures(world: &World) -> TestResult {
    let specs = [world.spec("new"), given_failed(world).await?];

    world.converge(&world.fleet(&specs).max_failures(1)).await?;

    let failed_then = world.before_each(CallKind::CreateCluster).remove(0);
    assert_eq!(
        (failed_then.name.as_str(), failed_then.stage),
        ("prod", Stage::Ready)
    );
    Ok(())
}

async fn a_failed_cluster_is_repaired_before_it_is_stopped(world: &World) -> TestResult {
    let fleet = world.fleet([&given_failed(world).await?.state(RunState::Stopped)]);

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    assert_eq!(steps(&plan), [&Action::RepairCluster, &Action::StopCluster]);
    assert_eq!(world.view("prod").stage, Stage::Stopped);
    Ok(())
}
