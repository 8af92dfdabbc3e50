//! Pods that come to a node after its cordon.

use anykube_core::ErrorKind;
use anykube_testkit::kubernetes::Pod;
use anykube_testkit::suite::TestResult;
use libtest_mimic::Trial;
use serde_json::json;

use crate::run::Run;
use crate::scene::{BUDGET, Scene, assert_mentions};

pub(crate) fn trials() -> Vec<Trial> {
    cases![
        a_returned_pod_goes_last_and_a_pending_one_is_passed_over,
        a_pod_that_is_put_back_by_the_nodes_name_stops_the_drain,
    ]
}

/// A replacement that a budget holds on the first node. The second has long had the cordon's taint,
/// which no controller adds here.
async fn held_drain(scene: &Scene) -> TestResult<Run<'static>> {
    let nodes = &scene.main.nodes;
    scene.run_held_pod("api-1", &nodes[0]).await?;
    let mut run = Run::apply(scene.replacing());
    run.until_it_says(&["api-1", BUDGET]).await?;
    let taint = json!({
        "key": "node.kubernetes.io/unschedulable",
        "effect": "NoSchedule",
        "timeAdded": "2020-01-01T00:00:00Z",
    });
    let path = format!("/api/v1/nodes/{}", nodes[1]);
    let tainted = json!({"spec": {"taints": [taint]}});
    scene.server.patch(&path, &tainted).await?;
    Ok(run)
}

async fn a_returned_pod_goes_last_and_a_pending_one_is_passed_over(scene: &Scene) -> TestResult {
    let mut run = held_drain(scene).await?;
    let tolerant = json!({"spec": {"tolerations": [{"operator": "Exists"}]}});
    let back = |name: &str| Pod::new("shop", name, &scene.main.nodes[1]).merge(&tolerant);
    let pending = json!({"status": {"phase": "Pending", "conditions": []}});
    scene.server.run_pod(&back("back-1")).await?;
    scene
        .server
        .run_pod(&back("back-2").merge(&pending))
        .await?;

    run.until_it_says(&["3 pods left"]).await?;
    let all = ["shop/api-1", "shop/back-1", "shop/back-2"];
    assert_eq!(scene.server.pods().await?, all);

    scene.allow_evictions(1).await?;
    run.end().await?;
    scene
        .assert_drained(&scene.main, &["api-1", "back-1"])
        .await?;
    assert_eq!(scene.server.pods().await?, ["shop/back-2"]);
    Ok(())
}

async fn a_pod_that_is_put_back_by_the_nodes_name_stops_the_drain(scene: &Scene) -> TestResult {
    let run = held_drain(scene).await?;
    scene.run_pod("pinned", &scene.main.nodes[1]).await?;

    let error = run.failure().await?;

    assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
    assert_mentions(&error, &["shop/pinned", "by its name"]);
    scene.assert_untouched(&scene.main);
    scene.assert_cordons(&[], &[]).await
}
