//! What a finished replacement leaves behind, and what its plan says.

use std::time::Duration;

use anykube_core::{ClusterSpec, CreateNodePool, Feature, NodePool, State, Succession};

use super::{assert_mentions, resized};
use crate::sim::{CallKind, Meddling, SeedPool};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let cases = [
        case!(a_finished_successor_stays_when_another_tool_takes_the_old_name),
        case!(a_successor_with_an_old_mark_is_mended_by_an_apply).without(Feature::RenamePool),
        case!(a_successor_with_an_old_mark_stays_beside_a_younger_namesake)
            .without(Feature::RenamePool),
        case!(a_replacement_warns_of_the_label_that_names_the_pool)
            .needs("`Harness::pool_label`", |harness| {
                harness.pool_label.is_some()
            }),
    ];
    cases.into_iter().map(Case::with_replacements).collect()
}

/// The sample cluster with five nodes, after the edit that needs a new pool.
fn edited(world: &World) -> ClusterSpec {
    let mut spec = world.spec("prod");
    spec.node_pools = world.replaced_pool("main", 0).into_iter().collect();
    resized(&spec, 5)
}

/// Another tool creates a pool `main`. Applies with every consent that a hint could name must then
/// delete nothing, whether the spec still states the edit or not.
async fn assert_survives_a_namesake(world: &World) -> TestResult {
    let successor = world.pool_view("prod", "main");
    world.sim().advance_clock(Duration::from_hours(1));
    world.sim().meddle(&Meddling::AddPool {
        cluster: world.view("prod").id,
        pool: SeedPool::new("main", 1),
    })?;
    world.clear_log();

    let mut unedited = resized(&world.spec("prod"), 5);
    let changes_machines = unedited.node_pools[0].machine_types != successor.machine_types;
    if changes_machines && !world.harness.has(Feature::RenamePool) {
        // The old machine type would rightly ask for another replacement.
        unedited.node_pools[0].machine_types.clear();
    }
    // So would the old value of an option, if the sample states one.
    let new_options = edited(world).node_pools.remove(0).options;
    let options = &mut unedited.node_pools[0].options;
    *options = options.filter(|key| options.values().get(key) == new_options.values().get(key));

    for spec in [unedited, edited(world)] {
        let fleet = world.fleet([&spec]).adopt(true).allow_replace(true);
        let plan = fleet.plan().await?;
        // A refusal is as good as leaving the namesake alone.
        fleet.apply(plan.clone()).await.ok();

        assert_eq!(world.sent(CallKind::DeletePool), 0, "{plan}");
        let pools = world.view("prod").pools;
        assert!(
            pools
                .iter()
                .any(|pool| pool.id == successor.id && pool.ready_nodes == 5),
            "{plan}"
        );
    }
    Ok(())
}

async fn a_finished_successor_stays_when_another_tool_takes_the_old_name(
    world: &World,
) -> TestResult {
    world.given(&resized(&world.spec("prod"), 5)).await?;
    world
        .converge(&world.fleet([&edited(world)]).allow_replace(true))
        .await?;

    assert_survives_a_namesake(world).await
}

/// Leaves a finished successor that still names its predecessor, as the first release did.
async fn replace_and_keep_the_mark(world: &World) -> TestResult {
    let (cluster, old) = world.create_sample().await?;
    let successor = world.required(edited(world).node_pools.remove(0));
    let mut request = CreateNodePool::new(successor, world.owner());
    let predecessor = NodePool::new(old.clone(), "main", State::default());
    request.spec.name = world
        .harness
        .rules
        .successor(&predecessor, &request.spec)
        .name;
    request.marks.succession = Some(Succession::new("main", old.clone()));
    let pools = world.provider().node_pools();
    let _ = world
        .finish(async || pools.create(&cluster, &request).await)
        .await?;
    let _ = world
        .finish(async || pools.delete(&cluster, &old).await)
        .await?;
    Ok(())
}

async fn a_successor_with_an_old_mark_is_mended_by_an_apply(world: &World) -> TestResult {
    replace_and_keep_the_mark(world).await?;

    world.converge(&world.fleet([&edited(world)])).await?;

    assert_survives_a_namesake(world).await
}

async fn a_successor_with_an_old_mark_stays_beside_a_younger_namesake(world: &World) -> TestResult {
    replace_and_keep_the_mark(world).await?;

    assert_survives_a_namesake(world).await
}

async fn a_replacement_warns_of_the_label_that_names_the_pool(world: &World) -> TestResult {
    let label = world
        .harness
        .pool_label
        .ok_or("the harness names no label")?;
    let spec = world.spec("prod");
    world.given(&spec).await?;

    let replacing = world
        .fleet([&edited(world)])
        .allow_replace(true)
        .plan()
        .await?;
    let resizing = world
        .fleet([&resized(&spec, 5)])
        .allow_replace(true)
        .plan()
        .await?;

    assert_mentions(&replacing.clusters[0].warnings.join("\n"), &[label]);
    assert!(
        !resizing.clusters[0].warnings.join("\n").contains(label),
        "{resizing}"
    );
    Ok(())
}
