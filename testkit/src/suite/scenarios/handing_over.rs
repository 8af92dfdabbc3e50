//! Taking a cluster and its pools over from a former owner.

use anykube_core::{
    Action, ClusterSpec, ClusterUpdate, Condition, DeleteCluster, ErrorKind, Feature, Fleet,
    ManualChange, Plan,
};

use super::absence::elsewhere;
use super::{advance_until_ended, assert_mentions, failure, resized, steps, text, verdict};
use crate::sim::{Call, CallKind, Fault, FaultRule, Meddling, PoolView, SeedPool};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

const FORMER: &str = "sre";

pub(super) fn cases() -> Vec<Case> {
    let rewriting = [
        case!(the_former_owners_cluster_is_neither_changed_nor_destroyed_unasked),
        case!(all_the_former_owners_pools_pass_and_no_others),
        case!(the_former_owner_is_refused_from_the_first_write_on),
        case!(a_mark_that_changes_after_the_plan_stops_every_write),
        case!(a_failed_cluster_is_taken_over_so_that_it_can_be_destroyed),
        case!(a_saved_takeover_goes_through_advance_and_never_prunes).core_only(),
        case!(a_finished_successor_is_never_duplicated).with_replacements(),
        case!(a_half_finished_takeover_leaves_its_pools_to_the_new_owner)
            .core_only()
            .with_replacements(),
        case!(the_former_owners_unfinished_replacement_is_finished).with_replacements(),
        case!(the_former_owners_unfinished_replacement_is_undone).with_replacements(),
    ];
    let mut cases = vec![
        case!(only_the_named_former_owner_hands_over),
        case!(the_former_owners_namesake_elsewhere_suggests_an_edited_location),
        case!(the_present_owner_is_no_former_owner).core_only(),
        case!(a_pinned_id_is_the_standing_consent_where_marks_stay).without(Feature::MarkExisting),
    ];
    for case in rewriting {
        cases.push(case.with(Feature::MarkExisting).with_several_pools());
    }
    cases
}

/// A fleet with every consent that a hint could name.
fn consenting(world: &World, spec: &ClusterSpec) -> Fleet {
    let fleet = world.fleet([spec]);
    fleet.adopt(true).prune(true).allow_replace(true)
}

/// The sample cluster under its new owner.
fn inherited(world: &World) -> ClusterSpec {
    world.spec("prod").former_owner(FORMER)
}

/// The sample cluster after the edit that needs a new pool.
fn replaced(world: &World) -> ClusterSpec {
    let mut spec = world.spec("prod");
    spec.node_pools = world.replaced_pool("main", 0).into_iter().collect();
    spec
}

/// Gives the former owner the sample cluster with a second pool, `old`, and returns that spec.
async fn given_two_pools(world: &World) -> TestResult<ClusterSpec> {
    let spec = world.spec("prod").node_pool(world.pool("old"));
    world.with_owner(FORMER).given(&spec).await?;
    Ok(spec)
}

async fn set_cluster_mark(world: &World, owner: &str) -> TestResult {
    let clusters = world.provider().clusters().list(&world.scope()).await?;
    let cluster = clusters.first().ok_or("there is no cluster")?;
    let mut update = ClusterUpdate::default();
    update.owner = Some(owner.into());
    world.update(&cluster.reference(), update).await?;
    world.clear_log();
    Ok(())
}

/// A cloud may add a pool of its own, which has no mark.
fn marked_pools(world: &World) -> Vec<PoolView> {
    let mut pools = world.view("prod").pools;
    pools.retain(|pool| pool.owner.is_some());
    pools
}

#[track_caller]
fn assert_all_is_ours(world: &World, pools: usize) {
    let ours = Some(world.owner().to_string());
    assert_eq!(world.view("prod").owner, ours);
    let owners = Vec::from_iter(marked_pools(world).into_iter().map(|pool| pool.owner));
    assert_eq!(owners, vec![ours; pools]);
}

async fn the_former_owners_cluster_is_neither_changed_nor_destroyed_unasked(
    world: &World,
) -> TestResult {
    let id = world
        .with_owner(FORMER)
        .given(&world.spec("prod"))
        .await?
        .id;

    for spec in [inherited(world), inherited(world).id(id)] {
        let plan = world.fleet([&spec]).plan().await?;
        assert_mentions(&verdict(&plan, Condition::Refused), &["`sre`", "--adopt"]);
        let fleet = consenting(world, &spec);
        let plan = fleet.plan_destroy(&DeleteCluster::default()).await?;
        assert_mentions(&verdict(&plan, Condition::Refused), &["`sre`"]);
    }
    Ok(())
}

async fn all_the_former_owners_pools_pass_and_no_others(world: &World) -> TestResult {
    given_two_pools(world).await?;
    for pool in [
        SeedPool::new("console", 1),
        SeedPool::new("theirs", 1).owner("others"),
    ] {
        let cluster = world.view("prod").id;
        world.sim().meddle(&Meddling::AddPool { cluster, pool })?;
    }
    let before = world.view("prod");
    let spec = resized(&inherited(world), 3);

    world.apply(&consenting(world, &spec)).await?;

    let after = world.view("prod");
    assert_eq!(after.owner.as_deref(), Some(world.owner()));
    for (name, nodes) in [("main", 3), ("old", 2)] {
        let pool = world.pool_view("prod", name);
        assert_eq!(pool.owner.as_deref(), Some(world.owner()));
        assert_eq!(pool.ready_nodes, nodes);
    }
    for name in ["console", "theirs"] {
        assert_eq!(after.pool(name), before.pool(name));
    }
    let next = world.fleet([&spec]).plan().await?;
    assert!(next.is_empty(), "{next}");
    assert_eq!(next.clusters[0].left_over_pools[0].name, "old");
    Ok(())
}

async fn the_former_owner_is_refused_from_the_first_write_on(world: &World) -> TestResult {
    let theirs = given_two_pools(world).await?;
    let spec = inherited(world);
    let mut world = world.clone();

    // The marks of the cluster and of its first pool.
    for _write in 0..2 {
        let is_write = |call: &Call| call.action.is_write();
        let cut = FaultRule::when(is_write, Fault::CutIfAccepted).always();
        world = world.kill(&world.fleet([&spec]).adopt(true), cut).await?;
        world.sim().clear_faults();
        world.sim().advance_clock(world.provision());
        world.clear_log();

        let former = consenting(&world.with_owner(FORMER), &theirs);
        assert_eq!(
            failure(world.apply(&former).await).kind(),
            ErrorKind::Refused
        );
        assert_eq!(
            failure(world.destroy(&former).await).kind(),
            ErrorKind::Refused
        );
        world.assert_no_writes();
    }
    world.converge(&world.fleet([&spec]).adopt(true)).await?;

    assert_all_is_ours(&world, 2);
    Ok(())
}

async fn a_mark_that_changes_after_the_plan_stops_every_write(world: &World) -> TestResult {
    given_two_pools(world).await?;
    let fleet = consenting(world, &resized(&inherited(world), 3));
    let plan = fleet.plan().await?;
    set_cluster_mark(world, "third").await?;

    let within = fleet.plan_within(&plan).await?;
    let error = failure(fleet.apply(plan).await);

    assert_mentions(&verdict(&within, Condition::Refused), &["`third`"]);
    assert_eq!(error.kind(), ErrorKind::OutOfDate, "{error}");
    world.assert_no_writes();
    Ok(())
}

async fn a_failed_cluster_is_taken_over_so_that_it_can_be_destroyed(world: &World) -> TestResult {
    let former = world.with_owner(FORMER);
    let formers = former.given(&world.spec("prod")).await?.id;
    let bare = world.stranger("bare").pool(SeedPool::new("main", 2));
    let unmarked = world.sim().seed(&bare);

    for (cluster, spec) in [(formers, inherited(world)), (unmarked, world.spec("bare"))] {
        world.fail_for_good(cluster)?;
        let fleet = world.fleet([&spec]).adopt(true);
        assert_mentions(&failure(world.destroy(&fleet).await), &["`apply --adopt`"]);

        assert_eq!(failure(world.apply(&fleet).await).kind(), ErrorKind::Failed);

        assert_eq!(world.view(&spec.name).owner.as_deref(), Some(world.owner()));
        world.destroy(&fleet).await?;
    }
    assert_eq!(world.sim().contents().clusters, []);
    Ok(())
}

async fn a_saved_takeover_goes_through_advance_and_never_prunes(world: &World) -> TestResult {
    given_two_pools(world).await?;
    let spec = inherited(world);
    let saved = consenting(world, &spec).plan().await?;
    assert_mentions(&text(&saved), &["take over pool old", "prunes none"]);
    let saved: Plan = serde_json::from_str(&serde_json::to_string(&saved)?)?;
    let fleet = world.fleet([&spec]);

    advance_until_ended(&fleet, fleet.plan_within(&saved).await?).await?;

    assert_all_is_ours(world, 2);
    let again = fleet.plan_within(&saved).await?;
    assert!(again.is_empty(), "{again}");
    let later = fleet.prune(true).plan().await?;
    assert!(
        matches!(steps(&later)[..], [Action::PrunePool { .. }]),
        "{later}"
    );
    Ok(())
}

async fn a_finished_successor_is_never_duplicated(world: &World) -> TestResult {
    let former = world.with_owner(FORMER);
    former.given(&world.spec("prod")).await?;
    former.apply(&consenting(&former, &replaced(world))).await?;
    world.sim().advance_clock(world.provision());
    // This is what a takeover leaves that is killed after its first write.
    set_cluster_mark(world, world.owner()).await?;
    let spec = replaced(world).former_owner(FORMER);

    let forgetful = consenting(world, &replaced(world)).plan().await?;
    let unasked = world.fleet([&spec]).plan().await?;
    world.converge(&world.fleet([&spec]).adopt(true)).await?;

    assert_mentions(&verdict(&forgetful, Condition::Refused), &["`sre`"]);
    assert_mentions(&verdict(&unasked, Condition::Refused), &["--adopt"]);
    assert_eq!(world.sent(CallKind::CreatePool), 0);
    assert_all_is_ours(world, 1);
    Ok(())
}

async fn a_half_finished_takeover_leaves_its_pools_to_the_new_owner(world: &World) -> TestResult {
    let former = world.with_owner(FORMER);
    former.given(&world.spec("prod")).await?;
    former.apply(&consenting(&former, &replaced(world))).await?;
    set_cluster_mark(world, world.owner()).await?;
    let spec = replaced(world).former_owner(FORMER);

    let found = world.fleet([&spec]).find("prod").await?;
    let pool = found.find_pool("main").await?;

    assert_eq!(pool.id.as_str(), world.pool_view("prod", "main").id);
    assert_eq!(pool.marks.owner.as_deref(), Some(FORMER));
    assert_eq!(found.find_pool(pool.id.as_str()).await?, pool);
    assert!(
        found
            .contradiction(ManualChange::DeletePool(&pool))
            .is_some()
    );
    let theirs = former.fleet([&replaced(world)]).find("prod").await;
    assert_eq!(failure(theirs).kind(), ErrorKind::Refused);
    Ok(())
}

/// Leaves the former owner's pool beside its successor, takes both over for `spec`, and gives the
/// index of the one that stays.
async fn survivor_of_a_replacement(world: &World, spec: ClusterSpec) -> TestResult<Option<usize>> {
    let former = world.with_owner(FORMER);
    former.given(&world.spec("prod")).await?;
    let cut = FaultRule::on(CallKind::CreatePool, Fault::CutIfAccepted).always();
    let fleet = consenting(&former, &replaced(world));
    let world = former.kill(&fleet, cut).await?.with_owner(world.owner());
    world.sim().clear_faults();
    world.sim().advance_clock(world.provision() * 2);
    world.clear_log();
    let both = marked_pools(&world);
    assert_eq!(both.len(), 2);

    let spec = spec.former_owner(FORMER);
    let plan = consenting(&world, &spec).plan().await?;
    let nodes = plan.nodes().ok_or("the nodes were not counted")?;
    assert_eq!(nodes.before - nodes.after, 2, "{plan}");
    world.converge(&consenting(&world, &spec)).await?;

    assert_eq!(world.sent(CallKind::CreatePool), 0);
    assert_all_is_ours(&world, 1);
    let survivor = world.pool_view("prod", "main");
    Ok(both.iter().position(|pool| pool.id == survivor.id))
}

async fn the_former_owners_unfinished_replacement_is_finished(world: &World) -> TestResult {
    let survivor = survivor_of_a_replacement(world, replaced(world)).await?;
    assert_eq!(survivor, Some(1));
    Ok(())
}

async fn the_former_owners_unfinished_replacement_is_undone(world: &World) -> TestResult {
    let survivor = survivor_of_a_replacement(world, world.spec("prod")).await?;
    assert_eq!(survivor, Some(0));
    Ok(())
}

async fn only_the_named_former_owner_hands_over(world: &World) -> TestResult {
    let id = world
        .with_owner("third")
        .given(&world.spec("prod"))
        .await?
        .id;
    let fleet = consenting(world, &resized(&inherited(world), 3).id(id));

    let error = failure(world.apply(&fleet).await);

    assert_mentions(
        &error,
        &["belongs to `third`", "agreed", "`formerOwner: third`"],
    );
    assert_eq!(
        failure(world.destroy(&fleet).await).kind(),
        ErrorKind::Refused
    );
    world.assert_no_writes();
    Ok(())
}

async fn the_former_owners_namesake_elsewhere_suggests_an_edited_location(
    world: &World,
) -> TestResult {
    let cluster = world.with_owner(FORMER).given(&world.spec("prod")).await?;
    let mut spec = inherited(world);
    spec.location = elsewhere(world).await?;

    let plan = consenting(world, &spec).plan().await?;

    let error = verdict(&plan, Condition::Refused);
    assert_mentions(&error, &[&cluster.location, "would need a new cluster"]);
    assert!(!error.to_string().contains("destroy"), "{error}");
    Ok(())
}

async fn the_present_owner_is_no_former_owner(world: &World) -> TestResult {
    // The second is how two marks on one cluster read.
    for former in [world.owner(), "a,b"] {
        let spec = world.spec("prod").former_owner(former);

        let error = failure(world.fleet([&spec]).plan().await);

        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert_eq!(error.faults()[0].path, "formerOwner");
    }
    Ok(())
}

async fn a_pinned_id_is_the_standing_consent_where_marks_stay(world: &World) -> TestResult {
    let id = world
        .with_owner(FORMER)
        .given(&world.spec("prod"))
        .await?
        .id;
    let spec = resized(&inherited(world), 3);
    let unpinned = consenting(world, &spec);
    assert_mentions(
        &failure(world.apply(&unpinned).await),
        &[&format!("`id: {id}`")],
    );
    assert_eq!(
        failure(world.destroy(&unpinned).await).kind(),
        ErrorKind::Refused
    );
    world.assert_no_writes();
    let pinned = world.fleet([&spec.id(id)]);

    world.converge(&pinned).await?;

    assert_eq!(world.pool_view("prod", "main").ready_nodes, 3);
    assert_eq!(world.view("prod").owner.as_deref(), Some(FORMER));
    let words = ["the old mark stays", "`sre` can still change"];
    assert_mentions(&text(&pinned.plan().await?), &words);
    world.destroy(&pinned).await?;
    assert_eq!(world.sim().contents().clusters, []);
    Ok(())
}
