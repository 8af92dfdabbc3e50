//! Whose clusters and pools are changed, and which cluster a spec means.

use anykube_core::provider::marks;
use anykube_core::{ClusterSpec, Condition, ErrorKind, Feature, NodePoolSpec, UntouchedPool};

use super::{assert_mentions, failure, minor_of, resized, verdict};
use crate::sim::{CallKind, Meddling, SeedPool};
use crate::suite::case::{Case, case};
use crate::suite::{Harness, TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(only_our_left_over_pools_are_pruned_and_only_on_request).with_several_pools(),
        case!(another_owners_cluster_receives_no_write),
        case!(adoption_is_explicit_and_writes_only_the_mark).with(Feature::MarkExisting),
        case!(a_named_pool_is_adopted_and_the_others_are_not)
            .with(Feature::MarkExisting)
            .with_several_pools(),
        case!(a_pinned_id_is_the_consent_where_no_mark_can_be_added).without(Feature::MarkExisting),
        case!(a_missing_pinned_id_never_creates),
        case!(a_new_name_plans_a_second_cluster_and_reports_the_first),
        case!(a_former_name_renames_in_place).with(Feature::RenameCluster),
        case!(a_former_name_is_refused_where_clusters_keep_their_names)
            .core_only()
            .without(Feature::RenameCluster),
        case!(namesakes_are_listed_by_id_and_left_alone_until_one_is_pinned)
            .needs("a simulation that can hold namesakes", can_hold_namesakes),
    ]
}

/// Where the name is part of the id, no race can leave two clusters of one name.
fn can_hold_namesakes(harness: &Harness) -> bool {
    let world = World::new(harness.clone());
    !world
        .sim()
        .seed(&world.stranger("namesake"))
        .contains("namesake")
}

/// The bare spec of a cluster that the simulator holds.
fn bare_spec(world: &World, name: &str) -> TestResult<ClusterSpec> {
    let view = world.view(name);
    let version = minor_of(&view.version.parse()?)?;
    Ok(world.bare_spec(name, &view.location, version))
}

async fn only_our_left_over_pools_are_pruned_and_only_on_request(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let cluster = world
        .given(&spec.clone().node_pool(world.pool("old")))
        .await?
        .id;
    for pool in [
        SeedPool::new("console", 1),
        SeedPool::new("theirs", 1).owner("others"),
    ] {
        world.sim().meddle(&Meddling::AddPool {
            cluster: cluster.clone(),
            pool,
        })?;
    }
    let mut expected = world.view("prod").pools;
    let old = world.pool_view("prod", "old");

    let plan = world.fleet([&spec]).plan().await?;
    assert!(plan.is_empty(), "{plan}");
    let names =
        |pools: &[UntouchedPool]| Vec::from_iter(pools.iter().map(|pool| pool.name.clone()));
    assert_eq!(names(&plan.clusters[0].left_over_pools), ["old"]);
    assert_mentions(
        &names(&plan.clusters[0].unmanaged_pools).join(" "),
        &["console", "theirs"],
    );
    world.converge(&world.fleet([&spec]).prune(true)).await?;

    expected.retain(|pool| *pool != old);
    assert_eq!(world.view("prod").pools, expected);
    assert!(
        world
            .writes()
            .iter()
            .all(|write| write.call.pool.as_ref() == Some(&old.id))
    );
    Ok(())
}

async fn another_owners_cluster_receives_no_write(world: &World) -> TestResult {
    let ours = world.spec("ours");
    let theirs = world.spec("theirs");
    let before = world.with_owner("others").given(&theirs).await?;

    world.converge(&world.fleet([&ours]).prune(true)).await?;
    world.destroy(&world.fleet([&ours])).await?;
    for grab in [
        resized(&theirs, 3),
        resized(&theirs, 3).id(before.id.as_str()),
    ] {
        let fleet = world.fleet([&grab]).adopt(true).prune(true);
        assert_mentions(&failure(world.apply(&fleet).await), &["`others`"]);
        assert_mentions(&failure(world.destroy(&fleet).await), &["`others`"]);
    }

    assert!(
        world
            .writes()
            .iter()
            .all(|write| write.call.cluster.as_ref() != Some(&before.id))
    );
    assert_eq!(world.sim().contents().clusters, [before]);
    let nobodys = world.with_owner("").fleet([&ours]).plan().await;
    assert_eq!(
        failure(nobodys).kind(),
        ErrorKind::Invalid,
        "there must be no default owner"
    );
    Ok(())
}

fn seed_unmarked(world: &World) {
    let mut seed = world.stranger("legacy");
    seed.tags.insert("env".into(), "old".into());
    seed.pools = ["a", "b", "c"].map(|name| SeedPool::new(name, 2)).into();
    world.sim().seed(&seed);
}

async fn adoption_is_explicit_and_writes_only_the_mark(world: &World) -> TestResult {
    seed_unmarked(world);
    let spec = bare_spec(world, "legacy")?;
    let mut expected = world.view("legacy");
    assert_mentions(
        &failure(world.apply(&world.fleet([&spec])).await),
        &["--adopt"],
    );
    assert_eq!(
        failure(world.destroy(&world.fleet([&spec]).adopt(true)).await).kind(),
        ErrorKind::Refused
    );
    world.assert_no_writes();

    world
        .converge(&world.fleet([&spec]).adopt(true).prune(true))
        .await?;

    expected.owner = Some(world.owner().into());
    expected
        .tags
        .insert(marks::OWNER.into(), world.owner().into());
    assert_eq!(world.view("legacy"), expected);
    assert!(world.fleet([&spec]).plan().await?.is_empty());
    Ok(())
}

async fn a_named_pool_is_adopted_and_the_others_are_not(world: &World) -> TestResult {
    seed_unmarked(world);
    let bare = bare_spec(world, "legacy")?;
    world.apply(&world.fleet([&bare]).adopt(true)).await?;
    let spec = bare.node_pool(NodePoolSpec::named("b").count(3));
    let before = world.view("legacy");
    assert_mentions(
        &verdict(&world.fleet([&spec]).plan().await?, Condition::Refused),
        &["--adopt"],
    );

    world
        .converge(&world.fleet([&spec]).adopt(true).prune(true))
        .await?;

    let after = world.view("legacy");
    let adopted = world.pool_view("legacy", "b");
    assert_eq!(
        (adopted.owner.as_deref(), adopted.ready_nodes),
        (Some(world.owner()), 3)
    );
    assert_eq!(
        [after.pool("a"), after.pool("c")],
        [before.pool("a"), before.pool("c")]
    );
    Ok(())
}

async fn a_pinned_id_is_the_consent_where_no_mark_can_be_added(world: &World) -> TestResult {
    seed_unmarked(world);
    let id = world.view("legacy").id;
    let spec = bare_spec(world, "legacy")?.node_pool(NodePoolSpec::named("a").count(3));
    assert_mentions(
        &failure(world.apply(&world.fleet([&spec]).adopt(true)).await),
        &["`id", &id],
    );
    world.assert_no_writes();

    world.converge(&world.fleet([&spec.id(id)])).await?;

    assert_eq!(world.pool_view("legacy", "a").ready_nodes, 3);
    Ok(())
}

async fn a_missing_pinned_id_never_creates(world: &World) -> TestResult {
    let id = world.given(&world.spec("prod")).await?.id;
    let pinned = world.spec("prod").id(id.as_str());
    assert!(world.fleet([&pinned]).plan().await?.is_empty());
    let copied = world.spec("copy").id(id.as_str());
    assert_eq!(
        failure(world.destroy(&world.fleet([&copied])).await).kind(),
        ErrorKind::Refused
    );
    world.destroy(&world.fleet([&pinned])).await?;
    world.clear_log();

    assert_mentions(&failure(world.apply(&world.fleet([&pinned])).await), &[&id]);

    world.assert_no_writes();
    Ok(())
}

async fn a_new_name_plans_a_second_cluster_and_reports_the_first(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;

    let plan = world
        .fleet([&world.spec("production")])
        .prune(true)
        .plan()
        .await?;

    assert_eq!(plan.clusters[0].condition, Condition::Create);
    assert_eq!(
        plan.left_over
            .iter()
            .map(|cluster| &cluster.name)
            .collect::<Vec<_>>(),
        ["prod"]
    );
    Ok(())
}

async fn a_former_name_renames_in_place(world: &World) -> TestResult {
    let before = world.given(&world.spec("prod")).await?;

    world
        .converge(&world.fleet([&world.spec("production").former_name("prod")]))
        .await?;

    let after = world.view("production");
    assert_eq!((after.id, after.pools), (before.id, before.pools));
    assert_eq!(world.sent(CallKind::CreateCluster), 0);
    Ok(())
}

async fn a_former_name_is_refused_where_clusters_keep_their_names(world: &World) -> TestResult {
    world.given(&world.spec("prod")).await?;

    let error = failure(
        world
            .apply(&world.fleet([&world.spec("production").former_name("prod")]))
            .await,
    );

    assert_mentions(&error, &["formerName"]);
    world.assert_no_writes();
    Ok(())
}

async fn namesakes_are_listed_by_id_and_left_alone_until_one_is_pinned(
    world: &World,
) -> TestResult {
    let first = world.given(&world.spec("prod")).await?.id;
    let second = world.sim().seed(
        &world
            .stranger("prod")
            .owner(world.owner())
            .pool(SeedPool::new("main", 1)),
    );
    let spec = resized(&world.spec("prod"), 3);

    assert_mentions(
        &failure(world.apply(&world.fleet([&spec])).await),
        &[&first, &second],
    );
    assert_mentions(
        &failure(world.destroy(&world.fleet([&spec])).await),
        &[&first, &second],
    );
    world.assert_no_writes();
    world
        .converge(&world.fleet([&spec.id(first.as_str())]))
        .await?;

    assert!(
        world
            .writes()
            .iter()
            .all(|write| write.call.cluster.as_ref() == Some(&first))
    );
    Ok(())
}
