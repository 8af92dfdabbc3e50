//! Clusters of one account that are reached by different ways.

use anykube_core::Fleet;
use anykube_testkit::suite::{TestResult, World};

use crate::harness;
use crate::proxy::Proxy;

pub(crate) async fn clusters_that_share_a_login_each_use_their_own_proxy() -> TestResult {
    let world = World::new(harness());
    let first = Proxy::start(&world, |_, _, _| {}).await?;
    let second = Proxy::start(&world, |_, _, _| {}).await?;
    let fleet = Fleet::new(world.owner())
        .cluster(first.cloud.clone(), world.spec("first"))
        .cluster(second.cloud.clone(), world.spec("second"));

    world.apply(&fleet).await?;

    for (proxy, other) in [(first, "/second"), (second, "/first")] {
        let seen = proxy.seen();
        let is_create =
            |call: &&String| call.starts_with("POST") && call.ends_with("/tanzukubernetesclusters");
        assert_eq!(seen.iter().filter(is_create).count(), 1, "{seen:#?}");
        assert!(seen.iter().all(|call| !call.contains(other)), "{seen:#?}");
    }
    Ok(())
}
