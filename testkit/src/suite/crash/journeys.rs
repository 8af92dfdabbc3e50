//! The jobs that the sweep cuts off. Each prepares a cloud, and says what is then asked of it.

use anykube_core::{ClusterSpec, Feature, NodePoolSpec, RunState, Scaling};
use futures_util::future::LocalBoxFuture;

use super::cut::Cut;
use super::intent::Intent;
use super::sweep;
use super::views::known_as;
use crate::sim::{Meddling, SeedCluster, SeedPool};
use crate::suite::case::Case;
use crate::suite::{TestResult, World};

const NAME: &str = "prod";

type Prepare = for<'a> fn(&'a World) -> LocalBoxFuture<'a, TestResult<Intent>>;

#[derive(Clone, Copy)]
pub(super) struct Journey {
    pub(super) name: &'static str,
    pub(super) prepare: Prepare,
}

/// The sweep's case for an `async fn(&World) -> TestResult<Intent>`, under that function's name.
macro_rules! journey {
    ($prepare:ident) => {
        sweep::case(Journey {
            name: stringify!($prepare),
            prepare: |world| Box::pin($prepare(world)),
        })
    };
}

pub(in crate::suite) fn cases() -> Vec<Case> {
    vec![
        journey!(create),
        journey!(add_a_pool).with_several_pools(),
        journey!(resize),
        journey!(move_nodes_to_a_new_pool).with_several_pools(),
        journey!(move_nodes_to_a_standing_pool).with_several_pools(),
        journey!(end_autoscaling).with(Feature::Autoscaling),
        journey!(replace_a_pool).with_replacements(),
        journey!(replace_an_autoscaled_pool)
            .with_replacements()
            .with(Feature::Autoscaling),
        journey!(revert_a_replacement).with_replacements(),
        journey!(redirect_a_replacement).with_replacements(),
        journey!(upgrade_two_hops),
        journey!(install_an_addon).with_addon(),
        journey!(change_an_addon).with_changed_addon(),
        journey!(remove_an_addon).with_addon(),
        journey!(adopt),
        journey!(hand_over),
        journey!(prune).with_several_pools(),
        journey!(stop).with(Feature::StopCluster),
        journey!(repair).with(Feature::Repair),
        journey!(destroy),
    ]
}

async fn created(world: &World, spec: ClusterSpec) -> TestResult<ClusterSpec> {
    world.apply(&world.fleet([&spec])).await?;
    Ok(spec)
}

fn with_pools(world: &World, pools: impl IntoIterator<Item = NodePoolSpec>) -> ClusterSpec {
    let mut spec = world.spec(NAME);
    spec.node_pools = Vec::from_iter(pools);
    if !world.harness().has_several_pools() {
        spec.node_pools.truncate(1);
    }
    spec
}

fn replacing(world: &World, variant: usize, scaling: Scaling) -> TestResult<Intent> {
    let mut pool = world
        .replaced_pool("main", variant)
        .ok_or("the harness has no replacement")?;
    pool.scaling = Some(scaling);
    Ok(Intent {
        replace: true,
        ..Intent::apply(with_pools(world, [pool]))
    })
}

async fn create(world: &World) -> TestResult<Intent> {
    let mut first = world.pool("main");
    if world.harness().has(Feature::Autoscaling) {
        first = first.autoscale(2..=4);
    }
    let mut spec = with_pools(world, [first, world.pool("batch")]);
    spec.addons.extend(world.addon());
    Ok(Intent::apply(spec))
}

async fn add_a_pool(world: &World) -> TestResult<Intent> {
    let spec = created(world, world.spec(NAME)).await?;
    Ok(Intent::apply(spec.node_pool(world.pool("batch"))))
}

async fn resize(world: &World) -> TestResult<Intent> {
    created(
        world,
        with_pools(world, [world.pool("main"), world.pool("batch")]),
    )
    .await?;
    Ok(Intent::apply(with_pools(
        world,
        [world.pool("main").count(4), world.pool("batch").count(1)],
    )))
}

async fn move_nodes_to_a_new_pool(world: &World) -> TestResult<Intent> {
    created(world, with_pools(world, [world.pool("main").count(5)])).await?;
    Ok(Intent::apply(with_pools(
        world,
        [world.pool("main").count(1), world.pool("batch").count(5)],
    )))
}

/// The pool that shrinks comes first in the spec.
async fn move_nodes_to_a_standing_pool(world: &World) -> TestResult<Intent> {
    created(
        world,
        with_pools(
            world,
            [world.pool("main").count(4), world.pool("batch").count(1)],
        ),
    )
    .await?;
    Ok(Intent::apply(with_pools(
        world,
        [world.pool("main").count(1), world.pool("batch").count(4)],
    )))
}

async fn end_autoscaling(world: &World) -> TestResult<Intent> {
    created(
        world,
        with_pools(world, [world.pool("main").autoscale(2..=5)]),
    )
    .await?;
    Ok(Intent::apply(with_pools(
        world,
        [world.pool("main").count(3)],
    )))
}

async fn replace_a_pool(world: &World) -> TestResult<Intent> {
    created(world, world.spec(NAME)).await?;
    replacing(world, 0, Scaling::Fixed(2))
}

async fn replace_an_autoscaled_pool(world: &World) -> TestResult<Intent> {
    created(
        world,
        with_pools(world, [world.pool("main").autoscale(1..=6)]),
    )
    .await?;
    let cluster = world.view(NAME).id;
    let pool = world.pool_view(NAME, "main").id;
    world.sim().meddle(&Meddling::SetCount {
        cluster,
        pool,
        count: 4,
    })?;
    replacing(world, 0, Scaling::Auto { min: 1, max: 6 })
}

/// Leaves the old pool beside a successor that will never be ready.
async fn stall_a_replacement(world: &World) -> TestResult {
    let intent = replace_a_pool(world).await?;
    world.sim().meddle(&Meddling::NoCapacity(true))?;
    let run = Cut::After(0).run(world, &intent).await;
    let mut pools = world.view(NAME).pools;
    pools.retain(|pool| known_as(pool) == "main");
    if !run.was_killed() || pools.len() != 2 {
        return Err(format!(
            "the replacement's first write made no successor: {:?}",
            run.failure()
        )
        .into());
    }
    world.sim().resume_clock();
    world.sim().meddle(&Meddling::NoCapacity(false))?;
    world.sim().advance_clock(world.provision() * 2);
    Ok(())
}

async fn revert_a_replacement(world: &World) -> TestResult<Intent> {
    stall_a_replacement(world).await?;
    Ok(Intent {
        replace: true,
        ..Intent::apply(world.spec(NAME))
    })
}

async fn redirect_a_replacement(world: &World) -> TestResult<Intent> {
    stall_a_replacement(world).await?;
    replacing(world, 1, Scaling::Fixed(2))
}

async fn upgrade_two_hops(world: &World) -> TestResult<Intent> {
    let mut spec = created(world, world.spec(NAME)).await?;
    spec.version = world.versions()[2].clone();
    Ok(Intent::apply(spec))
}

async fn install_an_addon(world: &World) -> TestResult<Intent> {
    let mut spec = created(world, world.spec(NAME)).await?;
    spec.addons.extend(world.addon());
    Ok(Intent::apply(spec))
}

async fn with_the_addon(world: &World) -> TestResult<ClusterSpec> {
    created(
        world,
        world
            .spec(NAME)
            .addon(world.addon().ok_or("the harness has no add-on")?),
    )
    .await
}

async fn change_an_addon(world: &World) -> TestResult<Intent> {
    let mut spec = with_the_addon(world).await?;
    spec.addons = world.changed_addon().into_iter().collect();
    Ok(Intent::apply(spec))
}

async fn remove_an_addon(world: &World) -> TestResult<Intent> {
    let mut spec = with_the_addon(world).await?;
    for addon in &mut spec.addons {
        addon.enabled = false;
    }
    Ok(Intent::apply(spec))
}

async fn adopt(world: &World) -> TestResult<Intent> {
    let location = world.spec(NAME).location;
    let mut seed = SeedCluster::new(NAME)
        .pool(SeedPool::new("main", 2))
        .pool(SeedPool::new("theirs", 1));
    seed.location = Some(location.clone());
    let id = world.sim().seed(&seed);
    let version = world.view(NAME).version.parse()?;
    let mut spec = world
        .bare_spec(NAME, &location, version)
        .node_pool(NodePoolSpec::named("main").count(3));
    if !world.harness().has(Feature::MarkExisting) {
        spec.id = Some(id.into());
    }
    Ok(Intent {
        adopt: true,
        ..Intent::apply(spec)
    })
}

/// The former owner has a pool that the new spec lacks and, where it can, a finished successor.
async fn hand_over(world: &World) -> TestResult<Intent> {
    let former = world.with_owner("sre");
    let old = || world.pool("old");
    created(&former, with_pools(world, [world.pool("main"), old()])).await?;
    let main = world.replaced_pool("main", 0);
    let main = main.unwrap_or_else(|| world.pool("main"));
    let replaced = with_pools(world, [main.clone(), old()]);
    let fleet = former.fleet([&replaced]).allow_replace(true);
    former.apply(&fleet).await?;

    let mut spec = with_pools(world, [main.count(3)]).former_owner("sre");
    if !world.harness().has(Feature::MarkExisting) {
        spec.id = Some(world.view(NAME).id.into());
    }
    Ok(Intent {
        adopt: true,
        ..Intent::apply(spec)
    })
}

async fn prune(world: &World) -> TestResult<Intent> {
    created(world, world.spec(NAME)).await?;
    Ok(Intent {
        prune: true,
        ..Intent::apply(with_pools(world, [world.required(world.pool("heir"))]))
    })
}

async fn stop(world: &World) -> TestResult<Intent> {
    Ok(Intent::apply(world.spec(NAME).state(RunState::Stopped)))
}

async fn repair(world: &World) -> TestResult<Intent> {
    let cluster = world.given(&world.spec(NAME)).await?.id;
    world.sim().meddle(&Meddling::Fail { cluster })?;
    Ok(Intent::apply(with_pools(
        world,
        [world.pool("main").count(3)],
    )))
}

async fn destroy(world: &World) -> TestResult<Intent> {
    let spec = created(world, world.spec(NAME)).await?;
    if world.harness().pools_block_deletion() {
        world.sim().meddle(&Meddling::AddPool {
            cluster: world.view(NAME).id,
            pool: SeedPool::new("theirs", 1).owner("other-team"),
        })?;
    }
    Ok(Intent {
        destroy: true,
        ..Intent::apply(spec)
    })
}
