use anykube_core::{
    CreateNodePool, ErrorKind, Feature, Impact, NodePool, NodePoolUpdate, PoolMarks, Pools,
    ProviderExt, Scaling, State, Succession, Taint, TaintEffect,
};

use super::{assert_not_found, assert_refused, tags};
use crate::sim::{CallKind, Meddling, Stage};
use crate::suite::calls::wait;
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(the_first_pool_reads_back),
        case!(an_added_pool_reads_back_with_all_its_settings).with_several_pools(),
        case!(a_successors_marks_are_written_by_its_create_call)
            .with_several_pools()
            .simulated(),
        case!(a_repeated_pool_create_is_refused_or_makes_a_second_pool).with_several_pools(),
        case!(pools_are_created_at_once).with(Feature::ConcurrentPoolChanges),
        case!(a_deleted_pool_is_absent_to_every_call).with_several_pools(),
        case!(the_last_pool_stays).needs("a cloud whose clusters need a pool", |harness| {
            harness.capabilities().pools != Pools::Any
        }),
        case!(a_pool_grows_and_shrinks),
        case!(autoscaling_is_turned_on_changed_and_turned_off).with(Feature::Autoscaling),
        case!(new_bounds_leave_a_count_that_lies_within_them)
            .with(Feature::Autoscaling)
            .simulated(),
        case!(a_count_is_set_within_the_bounds).with(Feature::CountWithinBounds),
        case!(a_pool_goes_to_zero_and_back)
            .with(Feature::ScaleToZero)
            .with_several_pools(),
        case!(labels_are_exact).with(Feature::Labels),
        case!(taints_are_exact).with(Feature::Taints),
        case!(pool_tags_are_exact_and_leave_the_mark).with(Feature::PoolTags),
        case!(pool_marks_are_exact)
            .with(Feature::MarkExisting)
            .with_several_pools(),
        case!(a_pool_is_renamed).with(Feature::RenamePool),
        case!(a_machine_type_changes_or_is_refused_as_declared),
        case!(a_pool_takes_several_machine_types).with(Feature::SeveralMachineTypes),
        case!(a_pool_is_upgraded_after_the_control_plane).with(Feature::PoolVersions),
    ]
}

fn scale(scaling: Scaling) -> NodePoolUpdate {
    NodePoolUpdate::default().scaling(scaling)
}

async fn the_first_pool_reads_back(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;

    let pool = world.read_pool(&cluster, &id).await?;

    assert_eq!(pool.machine_types, world.pool("main").machine_types);
    assert_eq!(pool.scaling, Some(Scaling::Fixed(2)));
    assert_eq!(pool.marks, PoolMarks::owned_by(world.owner()));
    assert!(pool.state.is_ready(), "it is {}", pool.state);
    assert!(
        pool.labels.is_empty() && pool.taints.is_empty() && pool.tags.is_empty(),
        "{pool:?}"
    );
    if let Some(embedded) = world.read(&cluster).await?.node_pools {
        assert!(
            embedded
                .iter()
                .any(|other| (&other.id, &other.marks) == (&id, &pool.marks))
        );
    }
    Ok(())
}

async fn an_added_pool_reads_back_with_all_its_settings(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let has = |feature| world.harness.has(feature);
    let mut spec = world.pool("batch");
    spec.machine_types = vec![world.machine_types()[1].clone()];
    spec.scaling = Some(if has(Feature::Autoscaling) {
        Scaling::Auto { min: 1, max: 3 }
    } else {
        Scaling::Fixed(1)
    });
    spec.labels = has(Feature::Labels).then(|| tags(&[("tier", "batch")]));
    spec.taints =
        has(Feature::Taints).then(|| vec![Taint::new("batch", "true", TaintEffect::NoSchedule)]);
    spec.tags = has(Feature::PoolTags).then(|| tags(&[("team", "data")]));

    let pool = world
        .read_pool(&cluster, &world.add_pool(&cluster, spec.clone()).await?)
        .await?;

    assert_eq!(pool.to_spec().options(spec.options.clone()), spec);
    assert_eq!(pool.marks, PoolMarks::owned_by(world.owner()));
    assert!(pool.state.is_ready(), "it is {}", pool.state);
    assert!(
        world
            .simulator()
            .is_none_or(|_| world.pool_view("prod", "batch").ready_nodes == 1)
    );
    Ok(())
}

async fn a_successors_marks_are_written_by_its_create_call(world: &World) -> TestResult {
    let (cluster, main) = world.create_sample().await?;
    let old = NodePool::new(main.clone(), "main", State::default());
    let name = world
        .harness
        .rules
        .successor(&old, &world.pool("main"))
        .name;
    let mut request = CreateNodePool::new(world.pool(&name), world.owner());
    request.marks.succession = Some(Succession::new("main", main));
    world.clear_log();

    let done = world
        .finish(async || {
            world
                .provider()
                .node_pools()
                .create(&cluster, &request)
                .await
        })
        .await?;

    let accepted = world.writes().into_iter().filter(|write| write.accepted);
    assert_eq!(
        accepted.map(|write| write.call.action).collect::<Vec<_>>(),
        [CallKind::CreatePool]
    );
    let pool = world
        .read_pool(&cluster, &done.pool.ok_or("the handle names no pool")?)
        .await?;
    assert_eq!(
        (pool.name.as_str(), pool.spec_name(), &pool.marks),
        (name.as_str(), "main", &request.marks)
    );
    assert_eq!(pool.tags, tags(&[]));
    Ok(())
}

async fn a_repeated_pool_create_is_refused_or_makes_a_second_pool(world: &World) -> TestResult {
    let (cluster, first) = world.create_sample().await?;

    let expected = match world.add_pool(&cluster, world.pool("main")).await {
        Ok(second) => {
            assert_ne!(second, first);
            2
        }
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::AlreadyExists, "{error}");
            1
        }
    };
    let pools = world.provider().node_pools().list(&cluster).await?;
    assert_eq!(
        pools.iter().filter(|pool| pool.name == "main").count(),
        expected
    );
    Ok(())
}

async fn pools_are_created_at_once(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let [a, b] = ["a", "b"].map(|name| CreateNodePool::new(world.pool(name), world.owner()));
    let pools = world.provider().node_pools();

    let first = world
        .patiently(async || pools.create(&cluster, &a).await)
        .await?;
    let second = pools.create(&cluster, &b).await?;

    for operation in [first, second] {
        let id = wait(world.provider().as_ref(), operation)
            .await?
            .pool
            .ok_or("the handle names no pool")?;
        assert!(world.read_pool(&cluster, &id).await?.state.is_ready());
    }
    Ok(())
}

async fn a_deleted_pool_is_absent_to_every_call(world: &World) -> TestResult {
    let (cluster, main) = world.create_sample().await?;
    let id = world.add_pool(&cluster, world.pool("batch")).await?;
    let pools = world.provider().node_pools();

    let _ = world
        .finish(async || pools.delete(&cluster, &id).await)
        .await?;

    assert!(
        world
            .simulator()
            .is_none_or(|_| world.view("prod").pool("batch").is_none()),
        "done too soon"
    );
    assert_eq!(pools.get(&cluster, &id).await?, None);
    assert_not_found(
        world
            .patiently(async || pools.update(&cluster, &id, &scale(Scaling::Fixed(3))).await)
            .await,
    );
    if world.harness.has(Feature::ListNodes) {
        assert_not_found(pools.nodes(&cluster, &id).await);
    }
    let _ = world
        .finish(async || pools.delete(&cluster, &id).await)
        .await?;
    assert!(world.read_pool(&cluster, &main).await?.state.is_ready());
    Ok(())
}

async fn the_last_pool_stays(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;

    assert_refused(world.provider().node_pools().delete(&cluster, &id).await);

    assert!(world.read_pool(&cluster, &id).await?.state.is_ready());
    Ok(())
}

async fn a_pool_grows_and_shrinks(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;

    for count in [3, 3, 1] {
        let pool = world
            .update_pool(&cluster, &id, scale(Scaling::Fixed(count)))
            .await?;
        assert_eq!(
            (pool.scaling, pool.count),
            (Some(Scaling::Fixed(count)), Some(count))
        );
        assert_eq!(pool.marks, PoolMarks::owned_by(world.owner()));
        if world.simulator().is_some() {
            let view = world.pool_view("prod", "main");
            assert_eq!(
                (view.ready_nodes, view.stage),
                (count, Stage::Ready),
                "done too soon"
            );
        }
    }
    Ok(())
}

async fn autoscaling_is_turned_on_changed_and_turned_off(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;

    for scaling in [
        Scaling::Auto { min: 1, max: 3 },
        Scaling::Auto { min: 2, max: 4 },
        Scaling::Fixed(3),
    ] {
        assert_eq!(
            world
                .update_pool(&cluster, &id, scale(scaling))
                .await?
                .scaling,
            Some(scaling)
        );
    }
    if world.simulator().is_some() {
        let view = world.pool_view("prod", "main");
        assert_eq!((view.autoscale, view.ready_nodes), (None, 3));
    }
    Ok(())
}

async fn new_bounds_leave_a_count_that_lies_within_them(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;
    world
        .update_pool(&cluster, &id, scale(Scaling::Auto { min: 1, max: 8 }))
        .await?;
    world.sim().meddle(&Meddling::SetCount {
        cluster: cluster.to_string(),
        pool: id.to_string(),
        count: 5,
    })?;

    world
        .update_pool(&cluster, &id, scale(Scaling::Auto { min: 2, max: 9 }))
        .await?;

    let view = world.pool_view("prod", "main");
    assert_eq!((view.autoscale, view.count), (Some((2, 9)), 5));
    Ok(())
}

async fn a_count_is_set_within_the_bounds(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;
    let bounds = Scaling::Auto { min: 1, max: 3 };
    world.update_pool(&cluster, &id, scale(bounds)).await?;

    for count in [3, 3, 1] {
        world.provider().scale(&cluster, id.as_str(), count).await?;
        let pool = world.read_pool(&cluster, &id).await?;
        assert_eq!((pool.scaling, pool.count), (Some(bounds), Some(count)));
        if world.simulator().is_some() {
            let view = world.pool_view("prod", "main");
            assert_eq!(view.ready_nodes, count, "done too soon");
        }
    }
    Ok(())
}

async fn a_pool_goes_to_zero_and_back(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let id = world.add_pool(&cluster, world.pool("batch")).await?;

    for count in [0, 1] {
        let pool = world
            .update_pool(&cluster, &id, scale(Scaling::Fixed(count)))
            .await?;
        assert_eq!(pool.scaling, Some(Scaling::Fixed(count)));
        assert!(
            world
                .simulator()
                .is_none_or(|_| world.pool_view("prod", "batch").ready_nodes == count)
        );
    }
    Ok(())
}

async fn labels_are_exact(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;

    for labels in [
        tags(&[("tier", "web"), ("example.com/team", "a")]),
        tags(&[("tier", "api")]),
        tags(&[]),
    ] {
        let pool = world
            .update_pool(
                &cluster,
                &id,
                NodePoolUpdate::default().labels(labels.clone()),
            )
            .await?;
        assert_eq!(
            (pool.labels, pool.scaling),
            (labels, Some(Scaling::Fixed(2)))
        );
    }
    Ok(())
}

async fn taints_are_exact(world: &World) -> TestResult {
    let (cluster, mut id) = world.create_sample().await?;
    // A required sort may not take every taint.
    if world.harness.has_required_pools() {
        id = world.add_pool(&cluster, world.pool("batch")).await?;
    }
    let batch = Taint::new("batch", "true", TaintEffect::NoSchedule);
    let spot = Taint::new("spot", "yes", TaintEffect::NoExecute);

    for taints in [vec![batch, spot.clone()], vec![spot], Vec::new()] {
        let mut pool = world
            .update_pool(
                &cluster,
                &id,
                NodePoolUpdate::default().taints(taints.clone()),
            )
            .await?;
        pool.taints.sort();
        assert_eq!(
            (pool.taints, pool.scaling),
            (taints, Some(Scaling::Fixed(2)))
        );
    }
    Ok(())
}

async fn pool_tags_are_exact_and_leave_the_mark(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;

    for wanted in [
        tags(&[("env", "test"), ("team", "a")]),
        tags(&[("env", "prod")]),
        tags(&[]),
    ] {
        let pool = world
            .update_pool(
                &cluster,
                &id,
                NodePoolUpdate::default().tags(wanted.clone()),
            )
            .await?;
        assert_eq!(
            (pool.tags, pool.marks),
            (wanted, PoolMarks::owned_by(world.owner()))
        );
    }
    Ok(())
}

async fn pool_marks_are_exact(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;
    let mut successor = PoolMarks::owned_by(world.owner());
    successor.succession = Some(Succession::new("web", id.clone()));

    for marks in [
        successor,
        PoolMarks::owned_by(format!("{}-b", world.owner())),
    ] {
        let mut update = NodePoolUpdate::default();
        update.marks = Some(marks.clone());
        assert_eq!(world.update_pool(&cluster, &id, update).await?.marks, marks);
    }
    Ok(())
}

async fn a_pool_is_renamed(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;

    let pool = world
        .update_pool(&cluster, &id, NodePoolUpdate::default().name("renamed"))
        .await?;

    assert_eq!(
        (pool.name.as_str(), pool.scaling),
        ("renamed", Some(Scaling::Fixed(2)))
    );
    assert_eq!(pool.marks, PoolMarks::owned_by(world.owner()));
    Ok(())
}

async fn a_machine_type_changes_or_is_refused_as_declared(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;
    let [old, new] = &world.harness.machine_types;

    let changed = world
        .update_pool(&cluster, &id, NodePoolUpdate::default().machine_type(new))
        .await;

    if world.harness.capabilities().machine_type_change == Impact::Destructive {
        assert_refused(changed);
        assert_eq!(
            world.read_pool(&cluster, &id).await?.machine_types,
            [old.as_str()]
        );
    } else {
        assert_eq!(changed?.machine_types, [new.as_str()]);
    }
    Ok(())
}

async fn a_pool_takes_several_machine_types(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;

    let id = world
        .add_pool(
            &cluster,
            world.pool("mixed").machine_type(&world.machine_types()[1]),
        )
        .await?;

    assert_eq!(
        world.read_pool(&cluster, &id).await?.machine_types,
        world.machine_types()
    );
    Ok(())
}

async fn a_pool_is_upgraded_after_the_control_plane(world: &World) -> TestResult {
    let (cluster, id) = world.create_sample().await?;
    let provider = world.provider();
    let to = world.full_version(1).await?;
    assert_refused(
        world
            .finish(async || provider.node_pools().upgrade(&cluster, &id, &to).await)
            .await,
    );
    let _ = world
        .finish(async || provider.clusters().upgrade(&cluster, &to).await)
        .await?;
    assert!(
        world
            .read_pool(&cluster, &id)
            .await?
            .version
            .is_none_or(|version| version < to)
    );

    let _ = world
        .finish(async || provider.node_pools().upgrade(&cluster, &id, &to).await)
        .await?;

    assert!(
        world
            .read_pool(&cluster, &id)
            .await?
            .version
            .is_none_or(|version| version.reaches(&to))
    );
    if world.simulator().is_some() {
        let view = world.pool_view("prod", "main");
        assert_eq!(
            (view.version.as_deref(), view.stage),
            (Some(to.as_str()), Stage::Ready)
        );
    }
    Ok(())
}
