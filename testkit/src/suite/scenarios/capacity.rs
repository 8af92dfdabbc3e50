//! Nodes are added before any are taken away, and a plan shows what is taken.

use anykube_core::{
    Action, ClusterSpec, Condition, Feature, Impact, Plan, Scaling, Taint, TaintEffect,
};
use futures_util::future::join_all;

use super::{assert_mentions, failure, resized, text, verdict};
use crate::sim::{CallKind, Fault, FaultRule, Meddling, Refusal};
use crate::suite::case::{Case, case};
use crate::suite::{Proxy, TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(a_pool_keeps_its_nodes_when_the_new_pool_is_refused)
            .core_only()
            .with_several_pools(),
        case!(a_pool_shrinks_only_once_the_others_have_their_nodes).with_several_pools(),
        case!(a_pool_that_gains_a_taint_still_grows_before_another_shrinks)
            .with_several_pools()
            .with(Feature::Taints),
        case!(of_two_autoscaled_pools_the_smaller_grows_first)
            .with_several_pools()
            .with(Feature::Autoscaling),
        case!(no_pool_shrinks_while_another_lacks_a_ready_node)
            .with_several_pools()
            .with_node_readiness(),
        case!(a_smaller_count_is_destructive_and_a_larger_one_is_not),
        case!(emptying_the_only_pool_is_destructive_or_refused).with(Feature::ScaleToZero),
        case!(bounds_below_the_live_count_are_destructive).with(Feature::Autoscaling),
        case!(pruning_a_renamed_pool_shows_the_nodes_that_go)
            .core_only()
            .with_several_pools(),
        case!(pruning_down_to_tainted_nodes_is_warned_of)
            .core_only()
            .with_several_pools()
            .with(Feature::Taints),
        case!(two_runs_that_prune_each_others_pool_leave_one_or_both_fail).with_several_pools(),
    ]
}

/// Checks that the plan has a destructive step of this kind, and that its text holds `words`.
#[track_caller]
fn assert_destructive(plan: &Plan, is_it: fn(&Action) -> bool, words: &[&str]) {
    let impact = plan
        .steps()
        .find(|step| is_it(&step.action))
        .map(|step| step.impact);
    assert_eq!(impact, Some(Impact::Destructive), "{plan}");
    assert_mentions(&text(plan), words);
}

fn is_update(action: &Action) -> bool {
    matches!(action, Action::UpdatePool { .. })
}

async fn a_pool_keeps_its_nodes_when_the_new_pool_is_refused(world: &World) -> TestResult {
    world.given(&resized(&world.spec("prod"), 5)).await?;
    let spec = resized(&world.spec("prod"), 1).node_pool(world.pool("new").count(5));
    world
        .sim()
        .inject(FaultRule::on(CallKind::CreatePool, Fault::Refuse(Refusal::Invalid)).always());

    let error = failure(world.apply(&world.fleet([&spec])).await);

    assert_mentions(&error, &["rejected by the simulator"]);
    let old = world.pool_view("prod", "main");
    assert_eq!((old.count, old.ready_nodes), (5, 5));
    Ok(())
}

async fn a_pool_shrinks_only_once_the_others_have_their_nodes(world: &World) -> TestResult {
    world
        .given(&resized(&world.spec("prod"), 5).node_pool(world.pool("grows")))
        .await?;
    let spec = resized(&world.spec("prod"), 1)
        .node_pool(world.pool("grows").count(4))
        .node_pool(world.pool("new").count(3));

    world.converge(&world.fleet([&spec])).await?;

    let main = Some(world.pool_view("prod", "main").id);
    let shrink = world
        .writes()
        .into_iter()
        .find(|write| write.call.pool == main);
    let before = shrink
        .and_then(|write| write.before)
        .ok_or("the pool was never shrunk")?;
    let ready =
        ["grows", "new"].map(|name| before.clusters[0].pool(name).map(|pool| pool.ready_nodes));
    assert_eq!(ready, [Some(4), Some(3)]);
    Ok(())
}

/// Checks that `main` was written to, and only once the pool `grows` had this many ready nodes.
#[track_caller]
fn assert_grew_first(world: &World, nodes: u32) {
    let main = Some(world.pool_view("prod", "main").id);
    let shrink = world
        .writes()
        .into_iter()
        .find(|write| write.call.pool == main);
    let before = shrink
        .and_then(|write| write.before)
        .expect("the pool was shrunk");
    assert_eq!(
        before.clusters[0]
            .pool("grows")
            .map(|pool| pool.ready_nodes),
        Some(nodes)
    );
}

async fn a_pool_that_gains_a_taint_still_grows_before_another_shrinks(world: &World) -> TestResult {
    world
        .given(&resized(&world.spec("prod"), 5).node_pool(world.pool("grows").count(1)))
        .await?;
    let tainted =
        world
            .pool("grows")
            .count(4)
            .taint(Taint::new("batch", "true", TaintEffect::NoSchedule));

    world
        .converge(&world.fleet([&resized(&world.spec("prod"), 2).node_pool(tainted)]))
        .await?;

    assert_grew_first(world, 4);
    Ok(())
}

/// Where live counts are hidden, either pool could be the one with eight nodes.
async fn of_two_autoscaled_pools_the_smaller_grows_first(world: &World) -> TestResult {
    let cluster = world
        .given(&autoscaled(world, 10).node_pool(world.pool("grows").autoscale(1..=10)))
        .await?;
    world.set_count(&cluster, &world.pool_view("prod", "main").id, 8)?;
    let spec = resized(&world.spec("prod"), 1).node_pool(world.pool("grows").count(6));

    world.converge(&world.fleet([&spec])).await?;

    assert_grew_first(world, 6);
    Ok(())
}

async fn no_pool_shrinks_while_another_lacks_a_ready_node(world: &World) -> TestResult {
    let spec = resized(&world.spec("prod"), 5).node_pool(world.pool("web"));
    let cluster = world.given(&spec).await?.id;
    let pool = world.pool_view("prod", "web").id;
    world.sim().meddle(&Meddling::Degrade { cluster, pool })?;

    failure(
        world
            .apply(&world.fleet([&resized(&spec, 1)]).timeout(world.soon()))
            .await,
    );

    world.assert_no_writes();
    Ok(())
}

async fn a_smaller_count_is_destructive_and_a_larger_one_is_not(world: &World) -> TestResult {
    let spec = resized(&world.spec("prod"), 12);
    world.given(&spec).await?;

    let smaller = world.fleet([&resized(&spec, 3)]).plan().await?;
    let larger = world.fleet([&resized(&spec, 13)]).plan().await?;

    assert_destructive(&smaller, is_update, &["nodes: 12 → 3"]);
    assert_eq!(
        Vec::from_iter(larger.steps().map(|step| step.impact)),
        [Impact::InPlace],
        "{larger}"
    );
    Ok(())
}

async fn emptying_the_only_pool_is_destructive_or_refused(world: &World) -> TestResult {
    let spec = resized(&world.spec("prod"), 12);
    world.given(&spec).await?;

    let plan = world.fleet([&resized(&spec, 0)]).plan().await?;

    if world.harness.only_pool_keeps_a_node {
        assert_mentions(&verdict(&plan, Condition::Refused), &["nodePools[0].count"]);
    } else {
        assert_destructive(&plan, is_update, &["nodes: 12 → 0"]);
    }
    Ok(())
}

fn autoscaled(world: &World, max: u32) -> ClusterSpec {
    let mut spec = world.spec("prod");
    spec.node_pools[0].scaling = Some(Scaling::Auto { min: 1, max });
    spec
}

async fn bounds_below_the_live_count_are_destructive(world: &World) -> TestResult {
    let cluster = world.given(&autoscaled(world, 20)).await?;
    world.set_count(&cluster, &world.pool_view("prod", "main").id, 12)?;

    let below = world.fleet([&autoscaled(world, 3)]).plan().await?;
    let above = world.fleet([&autoscaled(world, 15)]).plan().await?;

    let reference = below.clusters[0]
        .cluster
        .as_ref()
        .ok_or("the plan has no cluster")?;
    let pools = world.provider().node_pools().list(reference).await?;
    if pools.iter().any(|pool| pool.count == Some(12)) {
        assert_destructive(&below, is_update, &["nodes: 12 → 3"]);
        assert_eq!(
            Vec::from_iter(above.steps().map(|step| step.impact)),
            [Impact::InPlace],
            "{above}"
        );
    } else {
        // This cloud hides an autoscaled pool's count.
        assert_destructive(&below, is_update, &[]);
    }
    Ok(())
}

async fn pruning_a_renamed_pool_shows_the_nodes_that_go(world: &World) -> TestResult {
    let mut spec = resized(&world.spec("prod"), 12);
    world.given(&spec).await?;
    spec.node_pools = vec![world.required(world.pool("renamed"))];

    let plan = world.fleet([&spec]).prune(true).plan().await?;

    assert_destructive(
        &plan,
        |action| matches!(action, Action::PrunePool { .. }),
        &["nodes: 12 → 0"],
    );
    Ok(())
}

async fn pruning_down_to_tainted_nodes_is_warned_of(world: &World) -> TestResult {
    let tainted = world
        .pool("batch")
        .taint(Taint::new("batch", "true", TaintEffect::NoSchedule));
    let mut spec = world
        .spec("prod")
        .node_pool(world.pool("web"))
        .node_pool(tainted);
    world.given(&spec).await?;

    spec.node_pools.remove(0);
    let one_is_open = world.fleet([&spec]).prune(true).plan().await?;
    spec.node_pools.remove(0);
    let none_is_open = world.fleet([&spec]).prune(true).plan().await?;

    assert!(
        !one_is_open.clusters[0]
            .warnings
            .join("\n")
            .contains("NoSchedule"),
        "{one_is_open}"
    );
    assert_mentions(
        &none_is_open.clusters[0].warnings.join("\n"),
        &["NoSchedule"],
    );
    Ok(())
}

async fn two_runs_that_prune_each_others_pool_leave_one_or_both_fail(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    spec.node_pools = ["main", "web"]
        .map(|name| world.required(world.pool(name)))
        .into();
    world.given(&spec).await?;
    let mut proxies = Vec::new();
    let mut fleets = Vec::new();
    for kept in ["main", "web"] {
        spec.node_pools = vec![world.pool(kept)];
        let proxy = Proxy::holding(world, CallKind::DeletePool).await?;
        fleets.push(proxy.world().fleet([&spec]).prune(true));
        proxies.push(proxy);
    }
    let mut both = Box::pin(join_all(fleets.iter().map(|fleet| world.apply(fleet))));
    for proxy in &proxies {
        proxy.until_held(&mut both).await?;
    }

    for proxy in &proxies {
        proxy.release().await;
    }
    let outcomes = both.await;

    world.freeze();
    let left = world.view("prod");
    for (kept, outcome) in ["main", "web"].into_iter().zip(outcomes) {
        let has_nodes = left.pool(kept).is_some_and(|pool| pool.ready_nodes > 0);
        assert!(
            has_nodes || outcome.is_err(),
            "a run reported success, and its pool {kept} is gone"
        );
    }
    Ok(())
}
