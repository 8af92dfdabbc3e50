//! What large fleets cost, and what polls read.

use std::time::Duration;

use anykube_core::{ClusterSpec, CreateCluster, NodePoolSpec, Progress, Timing};
use anykube_testkit::sim::{SeedCluster, SeedPool, Settings};
use anykube_testkit::suite::{TestResult, World};
use serde_json::json;

use super::{PUT, count, prod, set};
use crate::harness;

const JOB: &str = "operation_status_get";

pub(crate) async fn a_plan_of_1000_unchanged_clusters_takes_11_requests() -> TestResult {
    let world = World::new(harness());
    let mut specs = Vec::new();
    for index in 0..1000 {
        let mut spec = world.spec(&format!("c{index}"));
        spec.location = ["eastus", "westeurope", "westus2"][index % 3].into();
        spec.node_pools.clear();
        let mut seed = SeedCluster::new(&spec.name).owner(world.owner());
        seed.location = Some(spec.location.clone());
        for pool in ["web", "batch"] {
            seed = seed.pool(SeedPool::new(pool, 3).owner(world.owner()));
            spec = spec.node_pool(NodePoolSpec::new(pool, "Standard_D2s_v5").count(3));
        }
        world.sim().seed(&seed);
        specs.push(spec);
    }

    let plan = world.fleet(&specs).plan().await?;

    assert!(plan.is_empty(), "{plan}");
    assert_eq!(count(&world, "managed_clusters_list"), 10);
    // The other is for a token.
    assert_eq!(world.sim().request_count(), 11);
    Ok(())
}

pub(crate) async fn a_hundred_creates_at_once_stay_inside_the_buckets() -> TestResult {
    let world = World::with_settings(harness(), Settings::default());
    set(&world, |sim| sim.set_documented_buckets(true));
    // With the real pauses, the provider also keeps to the buckets' real rates.
    let mut timing = world.timing().timeout(Duration::from_mins(2));
    timing.backoff_min = Timing::default().backoff_min;
    timing.backoff_max = Timing::default().backoff_max;
    let world = world.with_timing(timing);
    let specs: Vec<ClusterSpec> = (0..100)
        .map(|index| world.spec(&format!("c{index}")))
        .collect();

    world.apply(&world.fleet(&specs).parallel(100)).await?;

    set(&world, |sim| assert_eq!(sim.throttled_calls(), 0));
    assert_eq!((count(&world, PUT), count(&world, JOB)), (100, 100));
    Ok(())
}

pub(crate) async fn an_operation_is_read_only_once_the_state_is_final() -> TestResult {
    let world = World::new(harness());
    world.freeze();
    let request = CreateCluster::new(prod(&world, json!({})), world.owner());
    let mut operation = world.provider().clusters().create(&request).await?;
    world.show_work_in_flight();

    let progress = world.provider().poll(&mut operation).await?;
    assert!(matches!(progress, Progress::Pending(_)), "{progress:?}");
    assert_eq!(count(&world, JOB), 0);

    // Another process takes the handle up.
    world.freeze();
    let mut stored = serde_json::from_value(json!(operation))?;
    assert_eq!(
        world.fresh_provider().poll(&mut stored).await?,
        Progress::Done
    );
    assert_eq!(count(&world, JOB), 1);
    Ok(())
}

pub(crate) async fn a_handle_that_leads_elsewhere_is_not_followed() -> TestResult {
    let world = World::new(harness());
    let request = CreateCluster::new(prod(&world, json!({})), world.owner());
    let operation = world.provider().clusters().create(&request).await?;
    world.freeze();

    let mut edited = operation.job("/subscriptions/other/providers/x/locations/y/operations/1");
    let error = world.provider().poll(&mut edited).await.unwrap_err();

    assert!(error.message().contains("not followed"), "{error}");
    assert_eq!(count(&world, JOB), 0);
    Ok(())
}
