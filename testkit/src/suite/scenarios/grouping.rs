//! A cloud that keeps a cluster under its group and name, whose rights and tags go by group.

use anykube_core::{
    ClusterSpec, ClusterUpdate, Condition, DeleteCluster, ErrorKind, Fleet, NodePoolUpdate,
    ProviderExt, Scope, Tags,
};
use serde_json::json;

use super::absence::elsewhere;
use super::{assert_mentions, failure, resized, verdict};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    let cases = [
        case!(namesakes_in_two_groups_are_two_clusters),
        case!(an_edited_group_makes_no_twin_and_is_not_called_gone),
        case!(another_owners_namesake_in_another_group_is_no_obstacle),
        case!(an_edited_location_is_refused_whoever_owns_the_cluster),
        case!(a_destroy_spares_a_later_cluster_with_the_same_id),
        case!(a_saved_plan_spares_a_later_cluster_with_the_same_id),
        case!(a_plan_with_an_identity_is_stored_as_version_2),
        case!(rights_on_one_group_are_enough_and_the_plan_says_what_it_cannot_see),
        case!(an_ignored_tag_is_no_difference_and_survives_an_update),
        case!(a_tag_cannot_be_both_stated_and_ignored),
    ];
    let prepare = |case: Case| case.needs("a cloud with groups", |it| it.groups.is_some());
    cases.map(prepare).map(Case::core_only).into()
}

fn regrouped(world: &World, spec: &ClusterSpec) -> TestResult<ClusterSpec> {
    let groups = world.harness.groups.ok_or("there are no groups")?;
    let mut spec = spec.clone();
    (groups.regroup)(&mut spec);
    Ok(spec)
}

/// The count of each cluster's first pool, oldest cluster first.
fn counts(world: &World) -> Vec<u32> {
    let clusters = world.sim().contents().clusters;
    clusters.iter().map(|it| it.pools[0].count).collect()
}

async fn namesakes_in_two_groups_are_two_clusters(world: &World) -> TestResult {
    let first = world.spec("prod");
    let second = regrouped(world, &first)?;
    world.given(&first).await?;

    world.converge(&world.fleet([&first, &second])).await?;
    world
        .converge(&world.fleet([&first, &resized(&second, 3)]))
        .await?;
    assert_eq!(counts(world), [2, 3]);

    let by_name = Fleet::new(world.owner());
    let by_name = by_name
        .existing(world.fresh_provider(), &Scope::all(), "prod")
        .await;
    assert_eq!(failure(by_name).kind(), ErrorKind::Ambiguous);
    world.destroy(&world.fleet([&first])).await?;
    assert_eq!(counts(world), [3]);
    Ok(())
}

async fn an_edited_group_makes_no_twin_and_is_not_called_gone(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let id = world.given(&spec).await?.id;
    let edited = regrouped(world, &spec)?;

    for spec in [edited.clone(), edited.id(id.as_str())] {
        let fleet = world.fleet([&spec]);
        let plan = fleet.plan().await?;
        assert_mentions(
            &verdict(&plan, Condition::Refused),
            &["would need a new cluster"],
        );
        let plan = fleet.plan_destroy(&DeleteCluster::default()).await?;
        assert_mentions(&verdict(&plan, Condition::Refused), &[&id]);
    }
    Ok(())
}

async fn another_owners_namesake_in_another_group_is_no_obstacle(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let theirs = world.with_owner("others").given(&spec).await?;
    let fleet = world.fleet([&resized(&regrouped(world, &spec)?, 3)]);

    world.converge(&fleet).await?;
    assert_eq!(counts(world), [2, 3]);
    world.destroy(&fleet).await?;

    assert_eq!(world.sim().contents().clusters, [theirs]);
    Ok(())
}

/// A create there would overwrite the cluster, or be turned down.
async fn an_edited_location_is_refused_whoever_owns_the_cluster(world: &World) -> TestResult {
    for (name, owner) in [("ours", world.owner()), ("theirs", "others")] {
        let mut spec = world.spec(name);
        let cluster = world.with_owner(owner).given(&spec).await?;
        spec.location = elsewhere(world).await?;

        let plan = world.fleet([&spec]).plan().await?;

        assert_mentions(&verdict(&plan, Condition::Refused), &[&cluster.location]);
    }
    Ok(())
}

async fn a_destroy_spares_a_later_cluster_with_the_same_id(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let first = world.given(&spec).await?;
    let fleet = world.fleet([&spec]);
    let plan = fleet.plan_destroy(&DeleteCluster::default()).await?;
    world.destroy(&fleet).await?;
    assert_eq!(world.given(&spec).await?.id, first.id);

    let error = failure(fleet.apply(plan).await);

    assert_eq!(error.kind(), ErrorKind::OutOfDate, "{error}");
    assert_mentions(&error, &["created again"]);
    world.assert_no_writes();
    Ok(())
}

async fn a_saved_plan_spares_a_later_cluster_with_the_same_id(world: &World) -> TestResult {
    let spec = world.spec("prod");
    world.given(&spec).await?;
    let fleet = world.fleet([&resized(&spec, 1)]);
    let saved = fleet.plan().await?;
    world.destroy(&fleet).await?;
    world.given(&spec).await?;

    let refusal = verdict(&fleet.plan_within(&saved).await?, Condition::Refused);
    let error = failure(fleet.apply(saved).await);

    assert_mentions(&refusal, &["created again"]);
    assert_mentions(&error, &["created again"]);
    world.assert_no_writes();
    Ok(())
}

async fn a_plan_with_an_identity_is_stored_as_version_2(world: &World) -> TestResult {
    let spec = world.spec("prod");
    let saved = world.fleet([&spec]).plan().await?;
    assert_eq!(json!(saved)["format"], 2);

    let edited = world.fleet([&regrouped(world, &spec)?]);
    let refusal = verdict(&edited.plan_within(&saved).await?, Condition::Refused);

    assert_eq!(refusal.kind(), ErrorKind::OutOfDate);
    assert_eq!(
        failure(edited.apply(saved).await).kind(),
        ErrorKind::OutOfDate
    );
    world.assert_no_writes();
    Ok(())
}

async fn rights_on_one_group_are_enough_and_the_plan_says_what_it_cannot_see(
    world: &World,
) -> TestResult {
    let groups = world.harness.groups.ok_or("there are no groups")?;
    let fleet = world.fleet([&world.spec("prod")]);
    assert!(fleet.plan().await?.clusters[0].warnings.is_empty());
    (groups.narrow_rights)(world.sim());

    let plan = fleet.plan().await?;
    world.converge(&fleet).await?;

    assert_mentions(&plan.clusters[0].warnings.concat(), &["list only"]);
    assert_eq!(counts(world), [2]);
    world.destroy(&fleet).await?;
    assert_eq!(world.sim().contents().clusters, []);
    Ok(())
}

async fn an_ignored_tag_is_no_difference_and_survives_an_update(world: &World) -> TestResult {
    let groups = world.harness.groups.ok_or("there are no groups")?;
    let tagged = |env: &str| {
        let mut spec = world.spec("prod").tag("env", env);
        spec.node_pools = vec![world.pool("main").tag("env", env)];
        (groups.ignore_tag)(&mut spec, "cost");
        spec
    };
    world.given(&tagged("test")).await?;
    let provider = world.provider();
    let cluster = provider
        .find_cluster(&world.scope(), "prod")
        .await?
        .reference();
    let pool = world.pool_view("prod", "main").id.into();
    let fleet = world.fleet([&tagged("prod")]);
    let plan = fleet.plan().await?;

    // A policy adds its tag after the plan was made.
    let tags = Tags::from([("env".into(), "test".into()), ("cost".into(), "7".into())]);
    world
        .update(&cluster, ClusterUpdate::default().tags(tags.clone()))
        .await?;
    world
        .update_pool(&cluster, &pool, NodePoolUpdate::default().tags(tags))
        .await?;
    assert!(world.fleet([&tagged("test")]).plan().await?.is_empty());
    fleet.apply(plan).await?;

    for tags in [
        world.view("prod").tags,
        world.pool_view("prod", "main").tags,
    ] {
        assert_eq!((tags["env"].as_str(), tags["cost"].as_str()), ("prod", "7"));
    }
    Ok(())
}

async fn a_tag_cannot_be_both_stated_and_ignored(world: &World) -> TestResult {
    let groups = world.harness.groups.ok_or("there are no groups")?;
    let mut spec = world.spec("prod").tag("cost", "1");
    spec.node_pools = vec![world.pool("main").tag("cost", "2")];
    (groups.ignore_tag)(&mut spec, "cost");

    let error = failure(world.fleet([&spec]).plan().await);

    assert_mentions(&error, &["nodePools[0].tags.cost"]);
    assert_eq!(error.faults().len(), 2, "{error}");
    Ok(())
}
