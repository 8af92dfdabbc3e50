//! Updates that a killed run has left behind, and that no status shows yet.

use std::time::Duration;

use anykube_core::{
    AddonSpec, ClusterUpdate, ErrorKind, MoveBounds, NodePoolUpdate, Operation, OperationKind,
    Progress, ProviderExt, Scaling,
};
use anykube_testkit::sim::{Fault, FaultRule, Refusal};
use anykube_testkit::suite::{TestResult, World};
use serde_json::json;

use crate::pools::{calls, converge, fleet};

pub(crate) async fn an_undone_edit_waits_for_the_killed_update() -> TestResult {
    for target in ["cluster", "pool", "add-on"] {
        let world = World::new(crate::harness());
        let dns = |count: u32| AddonSpec::new("coredns").config(json!({"replicaCount": count}));
        let spec = world.spec("prod").protect(false).addon(dns(2));
        let cluster = converge(&world, &spec).await?;
        world.freeze();
        let killed = world.fresh_provider();
        let mut settle = Operation::new("aws", OperationKind::Settle, cluster.clone());
        let _abandoned = match target {
            "cluster" => {
                let protect = ClusterUpdate::default().protect(true);
                killed.clusters().update(&cluster, &protect).await?
            }
            "pool" => {
                let name = spec.node_pools[0].name.as_str();
                settle = settle.pool(name);
                let grow = NodePoolUpdate::default().scaling(Scaling::Fixed(5));
                let pools = killed.node_pools();
                pools.update(&cluster, &name.into(), &grow).await?
            }
            _ => {
                settle = settle.addon("coredns");
                killed.addons().unwrap().update(&cluster, &dns(3)).await?
            }
        };

        let rerun = fleet(&world, &spec);
        let plan = rerun.plan().await?;
        let progress = world.provider().poll(&mut settle).await?;

        assert!(!plan.is_empty(), "{target}: {plan}");
        assert!(matches!(progress, Progress::Pending(_)), "{target}");
        world.sim().resume_clock();
        let failed = rerun.apply(plan).await.unwrap_err();
        let kind = failed.report().errors().next().unwrap().kind();
        assert_eq!(kind, ErrorKind::OutOfDate, "{target}");
        converge(&world, &spec).await?;
    }
    Ok(())
}

pub(crate) async fn a_scale_back_outlasts_the_killed_one() -> TestResult {
    let world = World::new(crate::harness());
    let mut spec = world.spec("prod");
    spec.node_pools = vec![world.pool("web").count(2)];
    let cluster = converge(&world, &spec).await?;
    world.freeze();
    let size = |count| NodePoolUpdate::default().scaling(Scaling::Fixed(count));
    let pools = world.provider().node_pools();
    let _abandoned = pools.update(&cluster, &"web".into(), &size(4)).await?;
    let rerun = world.fresh_provider();

    let found = rerun.find_pool(&cluster, "web").await?;
    let back = pools.update(&cluster, &found.id, &size(2)).await;

    assert!(found.state.is_changing(), "{}", found.state);
    assert_eq!(back.unwrap_err().kind(), ErrorKind::Busy);
    world.sim().resume_clock();
    rerun.scale(&cluster, "web", 2).await?;
    assert_eq!(world.pool_view("prod", "web").ready_nodes, 2);
    assert!(fleet(&world, &spec).plan().await?.is_empty());
    Ok(())
}

pub(crate) async fn bounds_that_are_moved_back_outlast_the_killed_move() -> TestResult {
    let world = World::new(crate::harness());
    let mut spec = world.spec("prod");
    spec.node_pools = vec![world.pool("web").autoscale(1..=3)];
    let cluster = converge(&world, &spec).await?;
    world.freeze();
    let hasty = world.with_timing(world.timing().timeout(Duration::from_secs(1)));
    let back = MoveBounds::default().max(3);
    // This provider sees the pool idle first.
    hasty.provider().move_bounds(&cluster, "web", back).await?;
    let widen = NodePoolUpdate::default().scaling(Scaling::Auto { min: 1, max: 6 });
    let pools = world.provider().node_pools();
    let _abandoned = pools.update(&cluster, &"web".into(), &widen).await?;

    let too_soon = hasty.provider().move_bounds(&cluster, "web", back).await;
    world.sim().resume_clock();
    world.provider().move_bounds(&cluster, "web", back).await?;

    assert_eq!(too_soon.unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(world.pool_view("prod", "web").autoscale, Some((1, 3)));
    assert!(fleet(&world, &spec).plan().await?.is_empty());
    Ok(())
}

pub(crate) async fn a_run_lists_the_updates_of_each_target_once() -> TestResult {
    let world = World::new(crate::harness());
    let spec = world.spec("prod");
    world.given(&spec).await?;

    world
        .apply(&fleet(&world, &spec.tag("env", "test")))
        .await?;

    assert_eq!(calls(&world, "ListUpdates"), 2);
    Ok(())
}

pub(crate) async fn a_plan_fails_if_updates_may_not_be_listed() -> TestResult {
    let world = World::new(crate::harness());
    let spec = world.spec("prod");
    world.given(&spec).await?;
    let forbid = Fault::Refuse(Refusal::Forbidden);
    let rule = FaultRule::when(|call| call.operation == "ListUpdates", forbid);
    world.sim().inject(rule.always());

    let plan = fleet(&world, &spec).plan().await?;

    let kinds: Vec<_> = plan.errors().map(|error| error.kind()).collect();
    assert_eq!(kinds, [ErrorKind::Permission], "{plan}");
    Ok(())
}
