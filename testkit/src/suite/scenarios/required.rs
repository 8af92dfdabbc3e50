//! A cloud on which every cluster has to keep a pool of one sort.

use anykube_core::{Action, ClusterSpec, Condition, ErrorKind, NodePoolSpec, ProviderExt};

use super::{assert_mentions, failure, steps, verdict};
use crate::suite::case::{Case, case};
use crate::suite::{Harness, TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let demoting = [
        case!(the_last_required_pool_is_not_demoted),
        case!(a_pool_is_demoted_only_once_a_new_one_is_ready),
        case!(two_pools_swap_their_sorts_promotion_first),
        case!(a_demotion_is_refused_if_the_heir_has_gone_since_the_plan),
    ];
    let mut cases = vec![
        case!(the_last_required_pool_is_neither_pruned_nor_deleted),
        case!(a_successor_inherits_the_required_sort).with_replacements(),
    ];
    for case in demoting {
        let can_demote = |harness: &Harness| harness.set_sort.is_some();
        cases.push(
            case.core_only()
                .needs("a sort that can be stated", can_demote),
        );
    }
    let what = "a cloud that requires a sort of pool";
    let prepare = |case: Case| case.needs(what, Harness::has_required_pools);
    cases.into_iter().map(prepare).collect()
}

/// The cluster `prod` with these pools, each of the required sort or not.
fn with_sorts(world: &World, pools: &[(&str, bool)]) -> ClusterSpec {
    let set_sort = world.harness.set_sort.expect("the case needs it");
    let pool = |(name, is_required): &(&str, bool)| -> NodePoolSpec {
        let mut pool = world.pool(name);
        set_sort(&mut pool, *is_required);
        pool
    };
    let mut spec = world.spec("prod");
    spec.node_pools = pools.iter().map(pool).collect();
    spec
}

/// Checks that deleting the pool `main` is refused for its sort, with no write.
async fn assert_main_is_kept(world: &World, spec: &ClusterSpec) -> TestResult {
    let cluster = world.fleet([spec]).find("prod").await?.cluster.reference();
    let main = world.pool_view("prod", "main").id.into();
    world.clear_log();

    let error = failure(world.provider().delete_pool(&cluster, &main).await);

    assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
    assert_mentions(&error, &["and no other"]);
    world.assert_no_writes();
    Ok(())
}

async fn the_last_required_pool_is_neither_pruned_nor_deleted(world: &World) -> TestResult {
    let spec = world.spec("prod").node_pool(world.pool("web"));
    world.given(&spec).await?;
    let mut rest = spec.clone();
    rest.node_pools.remove(0);

    let kept = world.fleet([&rest]).plan().await?;
    let pruned = world.fleet([&rest]).prune(true).plan().await?;

    assert!(kept.is_empty(), "{kept}");
    assert_mentions(
        &verdict(&pruned, Condition::Refused),
        &["without a", "pool main"],
    );
    assert_main_is_kept(world, &spec).await
}

async fn a_successor_inherits_the_required_sort(world: &World) -> TestResult {
    let mut spec = world.spec("prod").node_pool(world.pool("web"));
    world.given(&spec).await?;
    spec.node_pools[0] = world.replaced_pool("main", 0).ok_or("no replacement")?;

    world
        .converge(&world.fleet([&spec]).allow_replace(true))
        .await?;

    assert_main_is_kept(world, &spec).await
}

async fn the_last_required_pool_is_not_demoted(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;
    let spec = with_sorts(world, &[("main", false), ("web", false)]);

    let plan = world.fleet([&spec]).plan().await?;

    assert_mentions(
        &verdict(&plan, Condition::Refused),
        &["without a", "pool main"],
    );
    Ok(())
}

async fn a_pool_is_demoted_only_once_a_new_one_is_ready(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;
    let fleet = world.fleet([&with_sorts(world, &[("main", false), ("heir", true)])]);

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    let is_in_order = matches!(
        steps(&plan)[..],
        [Action::CreatePool { .. }, Action::UpdatePool { .. }]
    );
    assert!(is_in_order, "{plan}");
    let demotion = world.writes().pop().and_then(|write| write.before);
    let before = demotion.ok_or("nothing was written")?;
    let heir = before.clusters[0].pool("heir");
    assert_eq!(heir.map(|pool| pool.ready_nodes), Some(2));
    Ok(())
}

async fn two_pools_swap_their_sorts_promotion_first(world: &World) -> TestResult {
    world
        .given(&with_sorts(world, &[("main", true), ("web", false)]))
        .await?;
    let spec = with_sorts(world, &[("main", false), ("web", true)]);

    world.converge(&world.fleet([&spec])).await?;

    let targets = Vec::from_iter(world.writes().into_iter().map(|write| write.call.pool));
    let expected = ["web", "main"].map(|name| Some(world.pool_view("prod", name).id));
    assert_eq!(targets, expected);
    Ok(())
}

async fn a_demotion_is_refused_if_the_heir_has_gone_since_the_plan(world: &World) -> TestResult {
    world
        .given(&with_sorts(world, &[("main", true), ("web", true)]))
        .await?;
    let fleet = world.fleet([&with_sorts(world, &[("main", false), ("web", true)])]);
    let plan = fleet.plan().await?;
    world
        .given(&with_sorts(world, &[("main", true), ("web", false)]))
        .await?;

    let error = failure(fleet.apply(plan).await);

    assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
    world.assert_no_writes();
    Ok(())
}
