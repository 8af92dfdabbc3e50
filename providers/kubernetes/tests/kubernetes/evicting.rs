//! Drains that end well.

use anykube_core::{Advance, Checkpoint, PoolId};
use anykube_kubernetes::Drain;
use anykube_testkit::kubernetes::Pod;
use anykube_testkit::suite::TestResult;
use libtest_mimic::Trial;

use crate::run::{Run, Said, say, watched};
use crate::scene::{BUDGET, Scene};

pub(crate) fn trials() -> Vec<Trial> {
    cases![
        a_budget_holds_a_replacement_until_it_allows_the_eviction,
        an_evicted_pod_is_waited_for_until_it_has_ended,
        daemon_set_mirror_and_finished_pods_are_passed_over,
        a_successor_that_only_the_cloud_calls_healthy_is_waited_for,
        a_pruning_waits_for_a_bad_node_only_while_a_pod_could_go_to_its_pool,
        a_drain_goes_on_under_advance,
        a_single_call_drains_and_deletes,
    ]
}

async fn a_budget_holds_a_replacement_until_it_allows_the_eviction(scene: &Scene) -> TestResult {
    let old = &scene.main;
    scene.run_held_pod("api-1", &old.nodes[0]).await?;
    scene.run_pod("web-1", &old.nodes[1]).await?;

    let mut run = Run::apply(scene.replacing());
    run.until_it_says(&["api-1", BUDGET]).await?;
    run.keeps_waiting().await?;
    scene.assert_untouched(old);
    scene.assert_cordons(&old.nodes, &[]).await?;
    assert_eq!(scene.server.pods().await?, ["shop/api-1"]);

    scene.allow_evictions(1).await?;
    run.end().await?;
    scene.assert_drained(old, &["api-1", "web-1"]).await?;
    assert!(scene.replacing().plan().await?.is_empty());
    Ok(())
}

async fn an_evicted_pod_is_waited_for_until_it_has_ended(scene: &Scene) -> TestResult {
    let old = &scene.main;
    let pod = Pod::new("shop", "slow-1", &old.nodes[0]).slow_to_end();
    scene.server.run_pod(&pod).await?;

    let mut run = Run::apply(scene.replacing());
    run.until_it_says(&["slow-1"]).await?;
    run.keeps_waiting().await?;
    scene.assert_untouched(old);

    assert_eq!(scene.server.end_evicted_pods().await?, ["shop/slow-1"]);
    run.end().await?;
    scene.assert_drained(old, &["slow-1"]).await?;
    Ok(())
}

async fn daemon_set_mirror_and_finished_pods_are_passed_over(scene: &Scene) -> TestResult {
    let node = &scene.main.nodes[0];
    // Each would stop the drain if it counted.
    let pinned = |name| Pod::new("shop", name, node).node_selector("kubernetes.io/hostname", node);
    for pod in [
        pinned("agent").controller("apps/v1", "DaemonSet", "agent"),
        pinned("done").bare().finished(),
        pinned("static").mirror(),
    ] {
        scene.server.run_pod(&pod).await?;
    }
    scene.run_pod("web-1", node).await?;

    Run::apply(scene.replacing()).end().await?;

    scene.assert_drained(&scene.main, &["web-1"]).await?;
    let left = scene.server.pods().await?;
    assert_eq!(left, ["shop/agent", "shop/done", "shop/static"]);
    Ok(())
}

async fn a_successor_that_only_the_cloud_calls_healthy_is_waited_for(scene: &Scene) -> TestResult {
    let old = &scene.main;
    scene.run_pod("web-1", &old.nodes[0]).await?;
    let old_nodes = old.nodes.clone();
    let is_new = move |node: &str| !old_nodes.iter().any(|name| name == node);
    scene.cluster.hold_not_ready(is_new).await?;

    let mut run = Run::apply(scene.replacing());
    let ready_nodes = || -> u32 {
        let pools = scene.world.view("prod").pools;
        pools.iter().map(|pool| pool.ready_nodes).sum()
    };
    while ready_nodes() < 4 {
        run.keeps_waiting().await?;
    }
    // A request from now on shows that the run has come to the gate.
    scene.server.take_requests()?;
    while scene.server.take_requests()?.is_empty() {
        run.keeps_waiting().await?;
    }
    let successor = scene.other_pool().await?;
    let slowest = successor.nodes[0].clone();
    let is_slowest = move |node: &str| node == slowest;
    scene.cluster.hold_not_ready(is_slowest).await?;
    run.keeps_waiting().await?;

    scene.assert_untouched(old);
    scene.assert_cordons(&[], &[]).await?;
    assert_eq!(scene.server.pods().await?, ["shop/web-1"]);

    scene.cluster.release_nodes().await?;
    run.end().await?;
    scene.assert_drained(old, &["web-1"]).await?;
    Ok(())
}

async fn a_pruning_waits_for_a_bad_node_only_while_a_pod_could_go_to_its_pool(
    scene: &Scene,
) -> TestResult {
    let extra = scene.add_extra_pool().await?;
    scene.run_pod("web-1", &extra.nodes[0]).await?;
    let bad = scene.main.nodes[0].clone();
    let is_bad = move |node: &str| node == bad;
    scene.cluster.hold_not_ready(is_bad).await?;

    let mut run = Run::apply(scene.draining(&scene.spec));
    run.until_it_says(&["pool main", "is not Ready"]).await?;
    scene.assert_cordons(&[], &[]).await?;

    let path = "/api/v1/namespaces/shop/pods/web-1";
    scene.server.delete(path).await?;
    run.end().await?;
    scene.assert_drained(&extra, &[]).await?;
    Ok(())
}

/// Each turn has a new fleet and gate, and a checkpoint that was stored.
async fn advance_to_the_end(scene: &Scene, said: &Said) -> anykube_core::Result<()> {
    let mut next: Checkpoint = scene.replacing().plan().await?.into();
    loop {
        match watched(scene.replacing(), said).advance(next).await {
            Advance::Pending {
                checkpoint, after, ..
            } => {
                let stored = serde_json::to_string(&checkpoint).expect("a checkpoint is stored");
                tokio::time::sleep(after).await;
                next = serde_json::from_str(&stored).expect("a checkpoint is read");
            }
            Advance::Done(_) => return Ok(()),
            Advance::Failed(failure) => return Err(failure.into()),
        }
    }
}

async fn a_drain_goes_on_under_advance(scene: &Scene) -> TestResult {
    let old = &scene.main;
    scene.run_held_pod("api-1", &old.nodes[0]).await?;

    let said = Said::new(String::new());
    let mut run = Run::new(&said, advance_to_the_end(scene, &said));
    run.until_it_says(&["api-1", BUDGET]).await?;
    run.keeps_waiting().await?;
    scene.assert_untouched(old);
    scene.assert_cordons(&old.nodes, &[]).await?;

    scene.allow_evictions(1).await?;
    run.end().await?;
    scene.assert_drained(old, &["api-1"]).await?;
    Ok(())
}

async fn a_single_call_drains_and_deletes(scene: &Scene) -> TestResult {
    let extra = scene.add_extra_pool().await?;
    scene.run_held_pod("api-1", &extra.nodes[0]).await?;
    scene.run_pod("web-1", &scene.main.nodes[0]).await?;
    let drain = Drain::default();
    let provider = scene.world.provider().as_ref();
    let cluster = scene.reference();
    let pool = PoolId::from(extra.id.as_str());

    let said = Said::new(String::new());
    let on_wait = |message: &str| say(&said, message);
    let mut run = Run::new(&said, drain.delete_pool(provider, &cluster, &pool, on_wait));
    run.until_it_says(&["api-1", BUDGET]).await?;
    scene.assert_untouched(&extra);
    scene.assert_cordons(&extra.nodes, &[]).await?;

    scene.allow_evictions(1).await?;
    run.end().await?;
    scene.assert_drained(&extra, &["api-1"]).await?;
    assert_eq!(scene.server.pods().await?, ["shop/web-1"]);
    Ok(())
}
