//! The URLs that replies hold.

use anykube_core::CreateCluster;
use anykube_testkit::sim::azure::AzureSim;
use anykube_testkit::suite::{TestResult, World};
use wiremock::MockServer;

use crate::{harness, switched};

pub(crate) async fn the_token_never_follows_a_link_to_another_server() -> TestResult {
    let world = World::new(switched(|switches| switches.uneven_pages = true));
    let other = MockServer::start().await;
    let sim = world.sim();
    sim.with(|azure: &mut AzureSim, _| azure.link_to(&other.uri()))
        .unwrap();

    world.converge(&world.fleet([&world.spec("prod")])).await?;

    assert!(other.received_requests().await.unwrap().is_empty());
    let log = sim.log();
    let job_read = log
        .iter()
        .find(|entry| entry.request.path.contains("/operations/"));
    assert!(job_read.unwrap().accepted);
    Ok(())
}

pub(crate) async fn a_handle_is_named_without_its_signature() -> TestResult {
    let world = World::new(harness());
    let request = CreateCluster::new(world.spec("prod"), world.owner());
    let operation = world.provider().clusters().create(&request).await?;
    assert!(operation.job.is_some());
    let name = operation.to_string();
    assert!(!name.contains("api-version"), "{name}");
    Ok(())
}
