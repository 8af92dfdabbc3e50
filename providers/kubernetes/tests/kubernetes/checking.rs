//! `NodeCheck` between waves.

use anykube_core::provider::async_trait;
use anykube_core::{Answer, Gate, GateContext};
use anykube_kubernetes::NodeCheck;
use anykube_testkit::suite::TestResult;
use libtest_mimic::Trial;
use serde_json::json;

use crate::run::{Said, say};
use crate::scene::{SHORT_LIMIT, Scene, assert_mentions};

pub(crate) fn trials() -> Vec<Trial> {
    cases![
        a_node_that_is_not_ready_holds_the_next_wave_back,
        a_node_at_an_old_version_holds_the_next_wave_back,
        an_unavailable_system_workload_holds_the_next_wave_back,
    ]
}

/// Checks only `prod`, as no other cluster has an API server, and notes each objection.
struct CanaryCheck {
    check: NodeCheck,
    objections: Said,
}

#[async_trait]
impl Gate for CanaryCheck {
    async fn after_cluster(&self, cluster: &GateContext<'_>) -> Answer {
        if cluster.spec.name != "prod" {
            return Answer::GoOn;
        }
        let answer = self.check.after_cluster(cluster).await;
        if let Answer::Later { reason, .. } | Answer::Refuse(reason) = &answer {
            say(&self.objections, reason);
        }
        answer
    }
}

/// Applies a fleet that has a new cluster in the wave after `prod`. Gives the check's objections if
/// that cluster was held back.
async fn roll_out(scene: &Scene) -> TestResult<Option<String>> {
    let objections = Said::new(String::new());
    let next = scene.world.spec("next").wave(1);
    let fleet = scene.world.fleet([&scene.spec, &next]).timeout(SHORT_LIMIT);
    let fleet = fleet.gate(CanaryCheck {
        check: NodeCheck::default(),
        objections: objections.clone(),
    });

    let outcome = scene.world.apply(&fleet).await;

    let is_created = scene.world.sim().contents().cluster("next").is_some();
    assert_eq!(is_created, outcome.is_ok(), "{outcome:?}");
    scene.assert_only_read()?;
    let said = objections.borrow().clone();
    Ok(outcome.is_err().then_some(said))
}

async fn assert_held_back(scene: &Scene, words: &[&str]) -> TestResult {
    let objections = roll_out(scene).await?.ok_or("the next wave started")?;
    assert_mentions(&objections, words);
    Ok(())
}

async fn a_node_that_is_not_ready_holds_the_next_wave_back(scene: &Scene) -> TestResult {
    let node = &scene.main.nodes[1];
    let held = node.clone();
    let is_held = move |name: &str| name == held;
    scene.cluster.hold_not_ready(is_held).await?;
    assert_held_back(scene, &[node.as_str()]).await?;

    scene.cluster.release_nodes().await?;
    assert_eq!(roll_out(scene).await?, None);
    Ok(())
}

async fn a_node_at_an_old_version_holds_the_next_wave_back(scene: &Scene) -> TestResult {
    let node = &scene.main.nodes[1];
    let path = format!("/api/v1/nodes/{node}/status");
    let at = |version: &str| json!({"status": {"nodeInfo": {"kubeletVersion": version}}});
    let before = scene.server.get(&path).await?;
    scene.server.patch(&path, &at("v1.29.0")).await?;
    assert_held_back(scene, &[node.as_str(), "1.29"]).await?;

    let restored = json!({"status": before["status"]});
    scene.server.patch(&path, &restored).await?;
    assert_eq!(roll_out(scene).await?, None);
    Ok(())
}

/// Gives `kube-system` a deployment `dns` of two replicas, of which this many are available.
pub(crate) async fn set_dns(scene: &Scene, available: u32) -> TestResult {
    let labels = json!({"app": "dns"});
    let containers = json!([{"name": "main", "image": "registry.invalid/dns"}]);
    let condition = if available == 2 { "True" } else { "False" };
    let deployment = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"namespace": "kube-system", "name": "dns"},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
        },
        "status": {
            "observedGeneration": 1,
            "replicas": 2,
            "updatedReplicas": 2,
            "readyReplicas": available,
            "availableReplicas": available,
            "unavailableReplicas": 2 - available,
            "conditions": [{"type": "Available", "status": condition}],
        },
    });
    scene.server.apply(&deployment).await?;
    Ok(())
}

async fn an_unavailable_system_workload_holds_the_next_wave_back(scene: &Scene) -> TestResult {
    set_dns(scene, 0).await?;
    assert_held_back(scene, &["dns"]).await?;

    set_dns(scene, 2).await?;
    assert_eq!(roll_out(scene).await?, None);
    Ok(())
}
