//! Edits that need a new pool, and pruning.

use anykube_core::{Action, ClusterSpec, Condition, ErrorKind, Feature, Fleet, Impact, Scaling};

use super::{assert_mentions, failure, steps, verdict};
use crate::sim::{CallKind, Fault, FaultRule, Meddling, PoolView};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let replacing = [
        case!(the_first_pool_is_replaced_successor_first_and_only_with_consent),
        case!(a_successor_takes_no_name_in_use_and_can_itself_be_replaced),
        case!(the_old_pool_stays_while_its_successor_is_stuck),
        case!(a_stuck_successor_goes_when_the_edit_is_reverted),
        case!(a_stuck_successor_goes_when_a_third_value_is_chosen),
        case!(a_shrunken_successor_is_raised_before_the_old_pool_goes).with(Feature::Autoscaling),
    ];
    let pruning = [
        case!(a_pool_is_pruned_only_once_the_new_one_is_ready).with_several_pools(),
        case!(the_last_pool_with_a_node_is_never_pruned)
            .with_several_pools()
            .with(Feature::ScaleToZero),
    ];
    replacing
        .into_iter()
        .map(Case::with_replacements)
        .chain(pruning)
        .collect()
}

fn edited(world: &World, variant: usize) -> ClusterSpec {
    let mut spec = world.spec("prod");
    spec.node_pools = world.replaced_pool("main", variant).into_iter().collect();
    spec
}

fn replacing(world: &World, spec: &ClusterSpec) -> Fleet {
    world.fleet([spec]).allow_replace(true)
}

fn our_pools(world: &World) -> Vec<PoolView> {
    world
        .view("prod")
        .pools
        .into_iter()
        .filter(|pool| pool.owner.is_some())
        .collect()
}

/// Checks that `old` was deleted, and only while another of our pools had this many ready nodes.
#[track_caller]
fn assert_handed_over(world: &World, old: &PoolView, nodes: u32) {
    let mut deletes = world.writes();
    deletes.retain(|write| {
        write.call.action == CallKind::DeletePool && write.call.pool.as_ref() == Some(&old.id)
    });
    assert!(!deletes.is_empty(), "the old pool was never deleted");
    for before in deletes.iter().filter_map(|write| write.before.as_ref()) {
        let pools = &before.clusters[0].pools;
        let takes_over = |pool: &PoolView| {
            pool.id != old.id && pool.owner.is_some() && pool.ready_nodes >= nodes
        };
        assert!(
            pools.iter().any(takes_over),
            "no other pool had {nodes} ready nodes: {pools:?}"
        );
    }
}

async fn the_first_pool_is_replaced_successor_first_and_only_with_consent(
    world: &World,
) -> TestResult {
    let before = world.given(&world.spec("prod")).await?;
    let old = world.pool_view("prod", "main");
    let spec = edited(world, 0);
    assert_mentions(
        &verdict(&world.fleet([&spec]).plan().await?, Condition::Refused),
        &["--allow-replace"],
    );
    let plan = replacing(world, &spec).plan().await?;
    assert!(
        matches!(steps(&plan)[..], [Action::ReplacePool { .. }]),
        "{plan}"
    );
    assert!(plan.steps().all(|step| step.impact == Impact::Destructive));
    world.assert_no_writes();

    world.converge(&replacing(world, &spec)).await?;

    assert_handed_over(world, &old, 2);
    assert_eq!(world.view("prod").id, before.id);
    assert_ne!(world.pool_view("prod", "main").id, old.id);
    assert!(
        world.fleet([&spec]).plan().await?.is_empty(),
        "the next plan still needs consent"
    );
    Ok(())
}

async fn a_successor_takes_no_name_in_use_and_can_itself_be_replaced(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;

    for variant in [0, 1] {
        world
            .converge(&replacing(world, &edited(world, variant)))
            .await?;
    }

    for cluster in world
        .writes()
        .iter()
        .filter_map(|write| write.before.as_ref()?.cluster("prod"))
    {
        let mut names: Vec<_> = cluster.pools.iter().map(|pool| &pool.name).collect();
        names.sort();
        assert!(
            names.is_sorted_by(|a, b| a < b),
            "two pools shared a name: {names:?}"
        );
    }
    assert_eq!(
        (
            our_pools(world).len(),
            world.pool_view("prod", "main").ready_nodes
        ),
        (1, 2)
    );
    assert!(!world.harness.has(Feature::RenamePool) || world.view("prod").pool("main").is_some());
    Ok(())
}

/// Leaves the old pool, which it gives, beside a successor whose nodes never get ready.
async fn strand_a_successor(world: &World) -> TestResult<PoolView> {
    world.given(&world.spec("prod")).await?;
    let old = world.pool_view("prod", "main");
    world.sim().meddle(&Meddling::NoCapacity(true))?;
    let error = failure(
        world
            .apply(&replacing(world, &edited(world, 0)).timeout(world.soon()))
            .await,
    );
    assert_eq!(
        (error.kind(), our_pools(world).len()),
        (ErrorKind::Timeout, 2),
        "{error}"
    );
    world.sim().meddle(&Meddling::NoCapacity(false))?;
    world.freeze();
    world.sim().resume_clock();
    Ok(old)
}

async fn the_old_pool_stays_while_its_successor_is_stuck(world: &World) -> TestResult {
    let old = strand_a_successor(world).await?;
    world.clear_log();

    let error = failure(
        world
            .apply(&replacing(world, &edited(world, 0)).timeout(world.soon()))
            .await,
    );

    assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
    world.assert_no_writes();
    assert!(our_pools(world).contains(&old));
    Ok(())
}

async fn a_stuck_successor_goes_when_the_edit_is_reverted(world: &World) -> TestResult {
    let old = strand_a_successor(world).await?;

    world
        .converge(&replacing(world, &world.spec("prod")))
        .await?;

    assert_eq!(our_pools(world), [old]);
    Ok(())
}

async fn a_stuck_successor_goes_when_a_third_value_is_chosen(world: &World) -> TestResult {
    let old = strand_a_successor(world).await?;

    world.converge(&replacing(world, &edited(world, 1))).await?;

    assert_handed_over(world, &old, 2);
    for cluster in world.before_each(CallKind::CreatePool) {
        assert_eq!(
            cluster
                .pools
                .iter()
                .filter(|pool| pool.owner.is_some())
                .count(),
            1,
            "successors piled up"
        );
    }
    assert_eq!(our_pools(world).len(), 1);
    Ok(())
}

async fn a_shrunken_successor_is_raised_before_the_old_pool_goes(world: &World) -> TestResult {
    let [first, spec] = [world.spec("prod"), edited(world, 0)].map(|mut spec| {
        spec.node_pools[0].scaling = Some(Scaling::Auto { min: 1, max: 20 });
        spec
    });
    let cluster = world.given(&first).await?;
    let old = world.pool_view("prod", "main");
    world.set_count(&cluster, &old.id, 12)?;
    let world = &world
        .kill(
            &replacing(world, &spec),
            FaultRule::on(CallKind::CreatePool, Fault::CutAfter),
        )
        .await?;
    world.freeze();
    let successor = our_pools(world)
        .into_iter()
        .find(|pool| pool.id != old.id)
        .ok_or("there is no successor")?;
    world.set_count(&cluster, &successor.id, 1)?;
    world.sim().resume_clock();

    world.converge(&replacing(world, &spec)).await?;

    assert_handed_over(world, &old, 12);
    let pool = world.pool_view("prod", "main");
    assert_eq!(
        (pool.id, pool.autoscale, pool.ready_nodes),
        (successor.id, Some((1, 20)), 12)
    );
    Ok(())
}

async fn a_pool_is_pruned_only_once_the_new_one_is_ready(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    world.given(&spec).await?;
    let old = world.pool_view("prod", "main");
    spec.node_pools = vec![world.required(world.pool("renamed"))];
    let pruning = |world: &World| world.fleet([&spec]).prune(true);
    world.freeze();
    let world = &world
        .kill(
            &pruning(world),
            FaultRule::on(CallKind::CreatePool, Fault::CutAfter),
        )
        .await?;
    world.show_work_in_flight();

    assert_eq!(
        failure(world.apply(&pruning(world).timeout(world.soon())).await).kind(),
        ErrorKind::Timeout
    );
    assert_eq!(world.sent(CallKind::DeletePool), 0);
    world.sim().resume_clock();
    world.converge(&pruning(world)).await?;

    assert_handed_over(world, &old, 2);
    assert_eq!(our_pools(world), [world.pool_view("prod", "renamed")]);
    Ok(())
}

async fn the_last_pool_with_a_node_is_never_pruned(world: &World) -> TestResult {
    let mut spec = world.spec("prod").node_pool(world.pool("idle").count(0));
    world.given(&spec).await?;
    spec.node_pools.remove(0);

    let error = failure(world.apply(&world.fleet([&spec]).prune(true)).await);

    assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
    assert_mentions(&error, &["main"]);
    world.assert_no_writes();
    Ok(())
}
