//! What stops a drain before anything is cordoned.

use std::net::Ipv4Addr;

use anykube_core::{ClusterSpec, ErrorKind, Taint, TaintEffect};
use anykube_testkit::kubernetes::Pod;
use anykube_testkit::suite::TestResult;
use libtest_mimic::Trial;
use serde_json::json;
use tokio::net::TcpSocket;

use crate::run::Run;
use crate::scene::{SHORT_LIMIT, Scene, assert_mentions};

const POOL_LABEL: &str = "doks.digitalocean.com/node-pool-id";

pub(crate) fn trials() -> Vec<Trial> {
    cases![
        a_pod_that_selects_the_old_pool_stops_a_replacement,
        a_pod_with_an_affinity_for_the_old_pool_stops_a_replacement,
        a_pod_that_does_not_tolerate_the_successor_stops_a_replacement,
        a_pod_without_a_controller_stops_a_replacement,
        an_unreachable_api_fails_the_step_before_the_pool_is_touched,
    ]
}

/// Checks that `pod` stops the replacement by name, and that a rerun without it ends well.
async fn assert_stops(scene: &Scene, spec: &ClusterSpec, pod: Pod) -> TestResult {
    scene.server.run_pod(&pod).await?;
    let tolerant = json!({"spec": {"tolerations": [{"operator": "Exists"}]}});
    let innocent = Pod::new("shop", "web-1", &scene.main.nodes[1]).merge(&tolerant);
    scene.server.run_pod(&innocent).await?;

    let error = Run::apply(scene.draining(spec)).failure().await?;

    assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
    assert_mentions(&error, &["shop/stuck"]);
    assert!(!error.to_string().contains("web-1"), "{error}");
    scene.assert_untouched(&scene.main);
    scene.assert_only_read()?;

    let path = "/api/v1/namespaces/shop/pods/stuck";
    scene.server.delete(path).await?;
    Run::apply(scene.draining(spec)).end().await?;
    scene.assert_drained(&scene.main, &["web-1"]).await?;
    Ok(())
}

fn stuck(scene: &Scene) -> Pod {
    Pod::new("shop", "stuck", &scene.main.nodes[0])
}

async fn a_pod_that_selects_the_old_pool_stops_a_replacement(scene: &Scene) -> TestResult {
    let pod = stuck(scene).node_selector(POOL_LABEL, &scene.main.id);
    assert_stops(scene, &scene.edited(), pod).await
}

async fn a_pod_with_an_affinity_for_the_old_pool_stops_a_replacement(scene: &Scene) -> TestResult {
    let in_old_pool = json!({"key": POOL_LABEL, "operator": "In", "values": [scene.main.id]});
    let required = json!({"nodeSelectorTerms": [{"matchExpressions": [in_old_pool]}]});
    let affinity = json!({"requiredDuringSchedulingIgnoredDuringExecution": required});
    let pod = stuck(scene).merge(&json!({"spec": {"affinity": {"nodeAffinity": affinity}}}));
    assert_stops(scene, &scene.edited(), pod).await
}

async fn a_pod_that_does_not_tolerate_the_successor_stops_a_replacement(
    scene: &Scene,
) -> TestResult {
    let mut spec = scene.edited();
    spec.node_pools[0].taints = Some(vec![Taint::new("gpu", "true", TaintEffect::NoSchedule)]);
    assert_stops(scene, &spec, stuck(scene)).await
}

async fn a_pod_without_a_controller_stops_a_replacement(scene: &Scene) -> TestResult {
    assert_stops(scene, &scene.edited(), stuck(scene).bare()).await
}

async fn an_unreachable_api_fails_the_step_before_the_pool_is_touched(scene: &Scene) -> TestResult {
    scene.run_pod("web-1", &scene.main.nodes[0]).await?;
    // It refuses connections, and keeps others from taking the port.
    let socket = TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    let mut access = scene.server.cloud_access();
    access.server = format!("https://{}", socket.local_addr()?);
    let sim = scene.world.sim();
    sim.set_api_access(&scene.id, Some(access));

    let fleet = scene.replacing().timeout(SHORT_LIMIT);
    let error = Run::apply(fleet).failure().await?;

    scene.assert_untouched(&scene.main);
    let shown = format!("{error} {error:?}");
    assert!(!sim.secrets().iter().any(|secret| shown.contains(secret)));

    sim.set_api_access(&scene.id, Some(scene.server.cloud_access()));
    Run::apply(scene.replacing()).end().await?;
    scene.assert_drained(&scene.main, &["web-1"]).await?;
    Ok(())
}
