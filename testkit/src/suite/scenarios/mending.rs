//! What a degraded cluster accepts, and what is advised for a broken one.

use anykube_core::{Action, Condition, Drift, ErrorKind, EventKind, Feature, Outcome, Phase};

use super::{assert_mentions, failure, resized, steps, verdict};
use crate::sim::{CallKind, Meddling};
use crate::suite::case::{Case, case};
use crate::suite::{Harness, TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let degraded = [
        case!(pools_and_addons_change_in_a_degraded_cluster).with_several_pools(),
        case!(an_upgrade_waits_for_recovery_and_fails_the_run).with_several_pools(),
        case!(a_degraded_cluster_with_nothing_to_mend_is_failed),
        case!(a_cluster_that_stays_degraded_is_not_complete).core_only(),
        case!(a_degraded_cluster_is_an_error_in_a_status_and_has_its_drift)
            .core_only()
            .with_several_pools(),
        case!(steps_that_go_ahead_are_counted_and_held_to_a_saved_plan)
            .core_only()
            .with_several_pools(),
        case!(a_cluster_that_comes_out_of_its_work_degraded_is_mended)
            .core_only()
            .with_several_pools(),
        case!(a_pools_upgrade_waits_for_recovery_too)
            .core_only()
            .with(Feature::PoolVersions),
        case!(a_degraded_cluster_is_taken_over_and_its_other_settings_wait)
            .with(Feature::MarkExisting)
            .with(Feature::ClusterTags),
    ];
    let mut cases =
        vec![case!(a_failed_cluster_with_ready_nodes_is_not_given_up).without(Feature::Repair)];
    for case in degraded {
        cases.push(case.needs("a simulation that can degrade a cluster", can_degrade));
    }
    cases
}

fn can_degrade(harness: &Harness) -> bool {
    let world = World::new(harness.clone());
    world.sim().seed(&world.stranger("prod"));
    world.sim().meddle(&degraded(&world, true)).is_ok()
}

fn degraded(world: &World, degraded: bool) -> Meddling {
    let cluster = world.view("prod").id;
    Meddling::SetDegraded { cluster, degraded }
}

async fn pools_and_addons_change_in_a_degraded_cluster(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;
    world.sim().meddle(&degraded(world, true))?;
    let mut spec = resized(&world.spec("prod"), 3).node_pool(world.pool("spare"));
    spec.addons.extend(world.addon());
    let plan = world.fleet([&spec]).plan().await?;
    assert_eq!(plan.clusters[0].condition, Condition::Change, "{plan}");
    assert!(plan.clusters[0].unhealthy.is_some());

    // It recovers only once every wait has ended.
    let last = plan
        .steps()
        .last()
        .ok_or("there is no step")?
        .action
        .clone();
    let sim = world.sim().clone();
    let recovery = degraded(world, false);
    let fleet = world.fleet([&spec]).on_event(move |event| {
        if matches!(event.kind, EventKind::Done) && event.action == last {
            sim.meddle(&recovery).expect("the cluster is there");
        }
    });
    fleet.apply(plan).await?;

    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    assert_eq!(world.pool_view("prod", "spare").ready_nodes, 2);
    assert!(fleet.plan().await?.is_empty());
    Ok(())
}

async fn an_upgrade_waits_for_recovery_and_fails_the_run(world: &World) -> TestResult {
    let before = world.given(&resized(&world.spec("prod"), 3)).await?;
    world.sim().meddle(&degraded(world, true))?;
    let mut spec = resized(&world.spec("prod"), 1).node_pool(world.pool("spare"));
    spec.version = world.versions()[1].clone();
    let fleet = world.fleet([&spec]);

    let error = failure(fleet.apply(fleet.plan().await?).await);

    assert_eq!(error.kind(), ErrorKind::Failed, "{error}");
    assert_mentions(&error, &["has to wait", "upgrade to"]);
    let outcomes = Vec::from_iter(error.report().steps().map(|step| step.outcome));
    assert_eq!(outcomes, [Outcome::Done; 2], "{error}");
    assert_eq!(world.view("prod").version, before.version);
    let shrinking = world.before_each(CallKind::UpdatePool);
    assert_eq!(shrinking[0].pool("spare").map(|it| it.ready_nodes), Some(2));

    world.sim().meddle(&degraded(world, false))?;
    world.converge(&fleet).await?;
    assert_ne!(world.view("prod").version, before.version);
    Ok(())
}

async fn a_degraded_cluster_with_nothing_to_mend_is_failed(world: &World) -> TestResult {
    let spec = world.spec("prod");
    world.given(&spec).await?;
    world.sim().meddle(&degraded(world, true))?;

    let plan = world.fleet([&spec]).plan().await?;

    let error = verdict(&plan, Condition::Failed);
    assert_mentions(&error, &["it may recover"]);
    assert!(!error.to_string().contains("destroy"), "{error}");
    assert!(plan.clusters[0].unhealthy.is_some());
    Ok(())
}

async fn a_cluster_that_stays_degraded_is_not_complete(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;
    world.sim().meddle(&degraded(world, true))?;
    let spec = resized(&world.spec("prod"), 3);

    let error = failure(
        world
            .apply(&world.fleet([&spec]).timeout(world.soon()))
            .await,
    );

    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    let phase = error.last_state().map(|state| state.phase);
    assert_eq!(phase, Some(Phase::Degraded), "{error}");
    Ok(())
}

async fn a_degraded_cluster_is_an_error_in_a_status_and_has_its_drift(world: &World) -> TestResult {
    let same = world.spec("prod");
    world.given(&same).await?;
    world.sim().meddle(&degraded(world, true))?;
    let larger = resized(&same, 3);
    let mut newer = larger.clone();
    newer.version = world.versions()[1].clone();

    for (spec, drift, words) in [
        (same, Drift::None, &[][..]),
        (larger, Drift::Differs, &["update pool main"][..]),
        (
            newer,
            Drift::Differs,
            &["update pool main", "upgrade to"][..],
        ),
    ] {
        let status = world.fleet([&spec]).status().await?;

        assert_eq!(status.errors().count(), 1);
        assert_eq!(status.clusters[0].drift, drift);
        assert_mentions(&status.clusters[0].differences.concat(), words);
        assert_mentions(&status.render_problems(false), &["prod: failed"]);
    }
    Ok(())
}

async fn steps_that_go_ahead_are_counted_and_held_to_a_saved_plan(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    world.given(&spec).await?;
    world.sim().meddle(&degraded(world, true))?;
    spec.version = world.versions()[1].clone();

    let saved = world.fleet([&resized(&spec, 3)]).plan().await?;
    let stale = world
        .fleet([&resized(&spec, 4)])
        .plan_within(&saved)
        .await?;

    assert_eq!(saved.clusters[0].condition, Condition::Failed, "{saved}");
    assert_eq!(saved.nodes().map(|it| (it.before, it.after)), Some((2, 3)));
    let error = verdict(&stale, Condition::Failed);
    assert_eq!(error.kind(), ErrorKind::OutOfDate, "{error}");
    assert_mentions(&error, &["is degraded", "review a new plan"]);
    assert_eq!(stale.nodes(), None);
    Ok(())
}

async fn a_cluster_that_comes_out_of_its_work_degraded_is_mended(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let mut spec = resized(&world.spec("prod"), 3);
    spec.version = world.full_version(1).await?;
    let clusters = world.provider().clusters();
    let _ = clusters.upgrade(&cluster, &spec.version).await?;
    world.sim().meddle(&degraded(world, true))?;
    let plan = world.fleet([&spec]).plan().await?;
    assert_eq!(*steps(&plan)[0], Action::WaitForCluster, "{plan}");

    let sim = world.sim().clone();
    let recovery = degraded(world, false);
    let fleet = world.fleet([&spec]).on_event(move |event| {
        let mends = matches!(event.action, Action::UpdatePool { .. });
        if mends && matches!(event.kind, EventKind::Done) {
            sim.meddle(&recovery).expect("the cluster is there");
        }
    });
    fleet.apply(plan).await?;

    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    Ok(())
}

async fn a_pools_upgrade_waits_for_recovery_too(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let mut spec = world.spec("prod");
    spec.version = world.full_version(1).await?;
    let clusters = world.provider().clusters();
    let _ = world
        .finish(async || clusters.upgrade(&cluster, &spec.version).await)
        .await?;
    world.sim().meddle(&degraded(world, true))?;

    let plan = world.fleet([&spec]).plan().await?;

    assert_mentions(&verdict(&plan, Condition::Failed), &["upgrade pool main"]);
    Ok(())
}

async fn a_degraded_cluster_is_taken_over_and_its_other_settings_wait(world: &World) -> TestResult {
    world.with_owner("sre").given(&world.spec("prod")).await?;
    world.sim().meddle(&degraded(world, true))?;
    let spec = world.spec("prod").former_owner("sre").tag("env", "prod");
    let fleet = world.fleet([&spec]).adopt(true);
    let plan = fleet.plan().await?;
    let only_marks = matches!(
        steps(&plan)[..],
        [Action::UpdateCluster, Action::TakeOverPool { .. }]
    );
    assert!(only_marks, "{plan}");

    assert_mentions(
        &failure(fleet.apply(plan).await),
        &["has to wait", "`tags`"],
    );

    let after = world.view("prod");
    assert_eq!(after.owner.as_deref(), Some(world.owner()));
    assert_eq!(after.pools[0].owner, after.owner);
    assert!(!after.tags.contains_key("env"));
    Ok(())
}

async fn a_failed_cluster_with_ready_nodes_is_not_given_up(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let cluster = world.given(&spec).await?.id;
    world.sim().meddle(&Meddling::Fail { cluster })?;

    let plan = world.fleet([&resized(&spec, 3)]).plan().await?;

    let error = verdict(&plan, Condition::Failed);
    assert!(plan.clusters[0].unhealthy.is_some());
    // A simulation may take the nodes down with their cluster.
    let has_ready_nodes = world.pool_view("prod", "main").ready_nodes > 0;
    let advises_destroy = error.to_string().contains("destroy");
    assert!(!(has_ready_nodes && advises_destroy), "{error}");
    Ok(())
}
