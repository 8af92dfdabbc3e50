//! A plan's node totals are what the cloud has before it is applied, and after.

use anykube_core::{Condition, DeleteCluster, Feature, Fleet, Plan, RunState, Scaling};

use super::{assert_mentions, resized, verdict};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(the_totals_follow_a_cluster_through_its_life),
        case!(pools_that_come_stay_and_go_are_counted)
            .core_only()
            .with_several_pools(),
        case!(a_replaced_pool_is_counted_once)
            .core_only()
            .with_replacements(),
        case!(new_bounds_move_the_total_only_as_far_as_they_must).with(Feature::Autoscaling),
        case!(a_stopped_cluster_has_no_nodes).with(Feature::StopCluster),
        case!(a_cluster_that_a_saved_plan_refuses_is_not_counted).core_only(),
        case!(a_saved_plan_prunes_no_more_nodes_than_it_showed)
            .core_only()
            .with_several_pools(),
        case!(a_saved_plan_prunes_a_pool_that_grew_within_its_bounds)
            .core_only()
            .with_several_pools()
            .with(Feature::Autoscaling),
    ]
}

fn totals(plan: &Plan) -> Option<(u32, u32)> {
    plan.nodes().map(|nodes| (nodes.before, nodes.after))
}

/// Checks the totals of the fleet's plan, applies it, and checks that they came true.
async fn assert_goes(world: &World, fleet: &Fleet, before: u32, after: u32) -> TestResult {
    let plan = fleet.plan().await?;
    assert_eq!(totals(&plan), Some((before, after)), "{plan}");
    world.converge(fleet).await?;
    let plan = fleet.plan().await?;
    assert_eq!(totals(&plan), Some((after, after)), "{plan}");
    Ok(())
}

async fn the_totals_follow_a_cluster_through_its_life(world: &World) -> TestResult {
    let spec = world.spec("prod");
    assert_goes(world, &world.fleet([&spec]), 0, 2).await?;
    let fleet = world.fleet([&resized(&spec, 3)]);
    assert_goes(world, &fleet, 2, 3).await?;

    let plan = fleet.plan_destroy(&DeleteCluster::default()).await?;
    assert_eq!(totals(&plan), Some((3, 0)), "{plan}");
    Ok(())
}

async fn pools_that_come_stay_and_go_are_counted(world: &World) -> TestResult {
    let old = world.spec("prod").node_pool(world.pool("old").count(5));
    world.given(&old).await?;
    let new = world.spec("prod").node_pool(world.pool("new").count(1));

    assert_goes(world, &world.fleet([&new]), 7, 8).await?;
    assert_goes(world, &world.fleet([&new]).prune(true), 8, 3).await
}

async fn a_replaced_pool_is_counted_once(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    world.given(&spec).await?;
    let pool = world.replaced_pool("main", 0).ok_or("no replacement")?;
    spec.node_pools = vec![pool.count(3)];

    assert_goes(world, &world.fleet([&spec]).allow_replace(true), 2, 3).await
}

async fn new_bounds_move_the_total_only_as_far_as_they_must(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    world.given(&spec).await?;

    for (min, after) in [(1, 2), (4, 4)] {
        spec.node_pools[0].scaling = Some(Scaling::Auto { min, max: 6 });
        let plan = world.fleet([&spec]).plan().await?;
        assert_eq!(totals(&plan), Some((2, after)), "{plan}");
    }
    Ok(())
}

async fn a_stopped_cluster_has_no_nodes(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    world.given(&spec).await?;

    spec.state = Some(RunState::Stopped);
    assert_goes(world, &world.fleet([&spec]), 2, 0).await?;
    let status = world.fleet([&spec]).status().await?.clusters.remove(0);
    assert_eq!(status.live.and_then(|live| live.nodes), Some(0));
    spec.state = Some(RunState::Running);
    assert_goes(world, &world.fleet([&spec]), 0, 2).await
}

async fn a_cluster_that_a_saved_plan_refuses_is_not_counted(world: &World) -> TestResult {
    let spec = world.spec("prod");
    world.given(&spec).await?;
    let saved = world.fleet([&resized(&spec, 3)]).plan().await?;

    let fleet = world.fleet([&resized(&spec, 4)]);
    let plan = fleet.plan_within(&saved).await?;

    assert_eq!(plan.clusters[0].condition, Condition::Refused, "{plan}");
    assert_eq!(totals(&plan), None, "{plan}");
    Ok(())
}

/// A fleet that prunes the pool `old`, and its plan from when that pool was of the first size.
async fn pruning_after_a_resize(world: &World, sizes: [Scaling; 2]) -> TestResult<(Fleet, Plan)> {
    let [first, second] = sizes.map(|size| {
        let mut pool = world.pool("old");
        pool.scaling = Some(size);
        world.spec("prod").node_pool(pool)
    });
    world.given(&first).await?;
    let fleet = world.fleet([&world.spec("prod")]).prune(true);
    let saved = serde_json::to_string(&fleet.plan().await?)?;
    world.converge(&world.fleet([&second])).await?;
    Ok((fleet, serde_json::from_str(&saved)?))
}

async fn a_saved_plan_prunes_no_more_nodes_than_it_showed(world: &World) -> TestResult {
    let (fleet, mut saved) = pruning_after_a_resize(world, [2, 5].map(Scaling::Fixed)).await?;

    let refusal = verdict(&fleet.plan_within(&saved).await?, Condition::Refused);
    assert_mentions(&refusal, &["out of date", "5 → 0"]);

    // The first release saved no counts.
    saved.clusters[0].nodes = None;
    for step in &mut saved.clusters[0].steps {
        step.nodes = None;
    }
    let plan = fleet.plan_within(&saved).await?;
    assert_eq!(plan.clusters[0].condition, Condition::Change, "{plan}");
    Ok(())
}

async fn a_saved_plan_prunes_a_pool_that_grew_within_its_bounds(world: &World) -> TestResult {
    let sizes = [1, 4].map(|min| Scaling::Auto { min, max: 5 });
    let (fleet, saved) = pruning_after_a_resize(world, sizes).await?;

    let plan = fleet.plan_within(&saved).await?;

    assert_eq!(plan.clusters[0].condition, Condition::Change, "{plan}");
    Ok(())
}
