//! Writes that Azure turns down.

use std::time::Duration;

use anykube_core::{ClusterRef, ClusterUpdate, CreateCluster, ErrorKind, RunState, Scope};
use anykube_testkit::sim::azure::AzureSim;
use anykube_testkit::sim::{Fault, FaultRule, Refusal, SeedCluster};
use anykube_testkit::suite::{TestResult, World};
use serde_json::json;

use super::{prod, set};
use crate::harness;

type Hazard = fn(&mut AzureSim);

fn new_tier(world: &World) -> ClusterUpdate {
    ClusterUpdate::default().options(prod(world, json!({"tier": "Standard"})).options)
}

pub(crate) async fn a_refused_create_says_what_to_do() -> TestResult {
    let cases: [(Hazard, ErrorKind, &str); 4] = [
        (|sim| sim.set_cpu_quota(Some(1)), ErrorKind::Quota, "Quotas"),
        (
            |sim| sim.set_cluster_quota(Some(0)),
            ErrorKind::Quota,
            "Quotas",
        ),
        (
            |sim| sim.require_tag("team"),
            ErrorKind::Permission,
            "Azure Policy",
        ),
        (
            AzureSim::unregister_provider,
            ErrorKind::Invalid,
            "az provider register",
        ),
    ];
    for (hazard, kind, advice) in cases {
        let world = World::new(harness());
        set(&world, hazard);
        let request = CreateCluster::new(prod(&world, json!({})), world.owner());

        let error = world
            .provider()
            .clusters()
            .create(&request)
            .await
            .unwrap_err();

        assert_eq!(error.kind(), kind, "{error}");
        assert!(
            error.hint().is_some_and(|hint| hint.contains(advice)),
            "{error}"
        );
        assert!(error.request_id().is_some(), "{error}");
        assert_eq!(world.writes().len(), 1);
    }
    Ok(())
}

pub(crate) async fn a_throttled_write_holds_only_that_clusters_writes() -> TestResult {
    let world = World::new(harness());
    let seed =
        |name: &str| ClusterRef::new(world.sim().seed(&SeedCluster::new(name)), Scope::all());
    let throttled = seed("throttled");
    let other = seed("other");
    let refusal = Fault::Refuse(Refusal::Throttled(Duration::from_mins(10)));
    world
        .sim()
        .inject(FaultRule::when(|call| call.action.is_write(), refusal));
    let clusters = world.provider().clusters();
    let update = new_tier(&world);

    for _ in 0..2 {
        let error = clusters.update(&throttled, &update).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Throttled, "{error}");
    }
    assert!(clusters.get(&throttled).await?.is_some());
    let _ = clusters.update(&other, &update).await?;

    let taken: Vec<bool> = world.writes().iter().map(|write| write.accepted).collect();
    assert_eq!(taken, [false, true]);
    Ok(())
}

pub(crate) async fn a_stopped_cluster_is_sent_no_update_or_upgrade() -> TestResult {
    let world = World::new(harness());
    let id = world
        .given(&prod(&world, json!({})).state(RunState::Stopped))
        .await?
        .id;
    let cluster = ClusterRef::new(id, Scope::all());
    let clusters = world.provider().clusters();

    let updated = clusters.update(&cluster, &new_tier(&world)).await;
    let upgraded = clusters.upgrade(&cluster, &"1.33".parse()?).await;

    assert_eq!(updated.unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(upgraded.unwrap_err().kind(), ErrorKind::Refused);
    assert!(world.writes().is_empty());
    Ok(())
}
