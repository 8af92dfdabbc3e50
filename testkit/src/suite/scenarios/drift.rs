//! Updates that change all that was asked for and nothing else, and plans that come out empty.

use anykube_core::{Action, Feature, RunState, Scaling, Tags, Taint, TaintEffect};

use super::{resized, steps};
use crate::sim::Stage;
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(what_the_server_adds_is_no_difference_and_survives_an_update),
        case!(the_autoscaler_owns_the_count).with(Feature::Autoscaling),
        case!(a_new_label_leaves_each_pools_scaling_alone)
            .with(Feature::Labels)
            .with(Feature::Autoscaling)
            .with_several_pools(),
        case!(absent_labels_and_taints_are_unmanaged_and_empty_ones_clear)
            .with(Feature::Labels)
            .with(Feature::Taints),
        case!(an_addon_goes_only_when_it_is_disabled).with(Feature::Addons),
        case!(an_addon_is_changed_in_place).with_changed_addon(),
        case!(a_cluster_is_stopped_and_started_by_its_state).with(Feature::StopCluster),
        case!(awkward_text_is_accepted_and_reads_back).needs("`Harness::free_text`", |harness| {
            harness.free_text.is_some()
        }),
    ]
}

async fn what_the_server_adds_is_no_difference_and_survives_an_update(world: &World) -> TestResult {
    let spec = world.full_spec("prod");
    world.converge(&world.fleet([&spec])).await?;
    let before = world.view("prod");
    let mut edited = resized(&spec, 3);
    edited.node_pools.reverse();
    if let Some(tags) = &mut edited.tags {
        tags.insert("tier".into(), "1".into());
    }

    world.converge(&world.fleet([&edited])).await?;

    let after = world.view("prod");
    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    assert_eq!(after.pool("batch"), before.pool("batch"));
    assert_eq!(
        (after.settings, after.addons),
        (before.settings, before.addons)
    );
    Ok(())
}

async fn the_autoscaler_owns_the_count(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    spec.node_pools[0].scaling = Some(Scaling::Auto { min: 3, max: 20 });
    let cluster = world.given(&spec).await?;
    let pool = world.pool_view("prod", "main");
    assert_eq!(pool.count, 3, "a new pool starts at its minimum");
    world.set_count(&cluster, &pool.id, 12)?;
    assert!(world.fleet([&spec]).plan().await?.is_empty());

    spec.node_pools[0].scaling = Some(Scaling::Auto { min: 3, max: 25 });
    world.converge(&world.fleet([&spec])).await?;

    let pool = world.pool_view("prod", "main");
    assert_eq!(
        (pool.autoscale, pool.count, pool.ready_nodes),
        (Some((3, 25)), 12, 12)
    );
    Ok(())
}

async fn a_new_label_leaves_each_pools_scaling_alone(world: &World) -> TestResult {
    let mut spec = resized(&world.spec("prod"), 4).node_pool(world.pool("auto").autoscale(1..=9));
    let cluster = world.given(&spec).await?;
    world.set_count(&cluster, &world.pool_view("prod", "auto").id, 6)?;

    spec.node_pools = spec
        .node_pools
        .into_iter()
        .map(|pool| pool.label("tier", "web"))
        .collect();
    world.converge(&world.fleet([&spec])).await?;

    for (name, autoscale, count) in [("main", None, 4), ("auto", Some((1, 9)), 6)] {
        let pool = world.pool_view("prod", name);
        assert_eq!(
            (pool.autoscale, pool.count),
            (autoscale, count),
            "pool {name}"
        );
        assert_eq!(pool.labels.get("tier").map(String::as_str), Some("web"));
    }
    Ok(())
}

async fn absent_labels_and_taints_are_unmanaged_and_empty_ones_clear(world: &World) -> TestResult {
    let mut plain = world.spec("prod");
    // A required sort may not take every taint.
    if world.harness.has_required_pools() {
        plain.node_pools.push(world.required(world.pool("system")));
    }
    let mut spec = plain.clone();
    let taint = Taint::new("c", "d", TaintEffect::NoSchedule);
    spec.node_pools[0] = world.pool("main").label("a", "b").taint(taint);
    world.given(&spec).await?;

    let mut spec = resized(&plain, 3);
    world.converge(&world.fleet([&spec])).await?;
    let pool = world.pool_view("prod", "main");
    assert!(
        pool.labels.contains_key("a") && pool.taints == ["c=d:NoSchedule"],
        "{pool:?}"
    );
    spec.node_pools[0].labels = Some(Tags::new());
    spec.node_pools[0].taints = Some(Vec::new());
    world.converge(&world.fleet([&spec])).await?;

    let pool = world.pool_view("prod", "main");
    assert!(
        !pool.labels.contains_key("a") && pool.taints.is_empty(),
        "{pool:?}"
    );
    Ok(())
}

async fn an_addon_goes_only_when_it_is_disabled(world: &World) -> TestResult {
    let addon = world
        .addon()
        .ok_or("the cloud has add-ons, so the harness needs a sample one")?;
    let installed = world
        .given(&world.spec("prod").addon(addon.clone()))
        .await?
        .addons;

    assert!(
        world
            .fleet([&world.spec("prod")])
            .prune(true)
            .plan()
            .await?
            .is_empty()
    );
    world
        .converge(&world.fleet([&world.spec("prod").addon(addon.enabled(false))]))
        .await?;

    assert_eq!(world.view("prod").addons.len() + 1, installed.len());
    Ok(())
}

async fn an_addon_is_changed_in_place(world: &World) -> TestResult {
    let mut spec = world.spec("prod");
    spec.addons.extend(world.addon());
    world.given(&spec).await?;
    spec.addons = world.changed_addon().into_iter().collect();
    let plan = world.fleet([&spec]).plan().await?;
    assert!(
        matches!(steps(&plan)[..], [Action::UpdateAddon { .. }]),
        "{plan}"
    );

    world.converge(&world.fleet([&spec])).await?;

    let count = world.view("prod").addons.len();
    for before in world.writes().into_iter().filter_map(|write| write.before) {
        assert_eq!(before.clusters[0].addons.len(), count, "it was reinstalled");
    }
    Ok(())
}

async fn a_cluster_is_stopped_and_started_by_its_state(world: &World) -> TestResult {
    for (state, stage) in [
        (RunState::Stopped, Stage::Stopped),
        (RunState::Running, Stage::Ready),
    ] {
        world
            .converge(&world.fleet([&world.spec("prod").state(state)]))
            .await?;
        assert_eq!(world.view("prod").stage, stage);
        assert!(
            world.fleet([&world.spec("prod")]).plan().await?.is_empty(),
            "an absent state is unmanaged"
        );
    }
    Ok(())
}

async fn awkward_text_is_accepted_and_reads_back(world: &World) -> TestResult {
    const TEXT: &str = "a*b c+d~e&f=g%20h/é中";
    let mut spec = world.spec("prod");
    world
        .harness
        .free_text
        .as_ref()
        .ok_or("the harness has no free text")?(&mut spec, TEXT);

    world.converge(&world.fleet([&spec])).await?;

    let held = serde_json::to_string(&world.view("prod"))?;
    assert!(held.contains(TEXT), "{held}");
    Ok(())
}
