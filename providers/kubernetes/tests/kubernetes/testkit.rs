//! The testkit's own part, on which the other cases rely.

use anykube_core::{Taint, TaintEffect};
use anykube_testkit::sim::Meddling;
use anykube_testkit::sim::common::Document;
use anykube_testkit::suite::TestResult;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::scene::Scene;

pub(crate) fn trials() -> Vec<Trial> {
    cases![
        nodes_follow_their_pool_and_keep_their_cordons,
        a_service_accounts_token_logs_in_as_that_account,
    ]
}

async fn node(scene: &Scene, name: &str) -> TestResult<Value> {
    scene.cluster.sync().await?;
    Ok(scene.server.get(&format!("/api/v1/nodes/{name}")).await?)
}

async fn nodes_follow_their_pool_and_keep_their_cordons(scene: &Scene) -> TestResult {
    let pool = &scene.main;
    let cordon = json!({"spec": {"unschedulable": true}});
    let path = format!("/api/v1/nodes/{}", pool.nodes[0]);
    scene.server.patch(&path, &cordon).await?;

    let mut spec = scene.spec.clone();
    let taint = Taint::new("batch", "true", TaintEffect::NoSchedule);
    spec.node_pools = vec![scene.world.pool("main").label("tier", "batch").taint(taint)];
    let view = scene.world.given(&spec).await?;
    let first = node(scene, &pool.nodes[0]).await?;
    let labels = &first["metadata"]["labels"];
    assert_eq!(labels["tier"], "batch");
    assert_eq!(labels["doks.digitalocean.com/node-pool-id"], pool.id);
    let taints = json!([{"key": "batch", "value": "true", "effect": "NoSchedule"}]);
    assert_eq!(first["spec"]["taints"], taints);
    assert_eq!(first["spec"]["unschedulable"], true);
    let version = first["status"]["nodeInfo"]["kubeletVersion"].text();
    assert_eq!(version, format!("v{}", view.version));

    scene.world.sim().meddle(&Meddling::Degrade {
        cluster: scene.id.clone(),
        pool: pool.id.clone(),
    })?;
    for (name, ready) in pool.nodes.iter().zip(["True", "False"]) {
        let found = node(scene, name).await?;
        assert_eq!(found["status"]["conditions"][0]["status"], ready, "{name}");
    }

    scene.world.destroy(&scene.world.fleet([&spec])).await?;
    scene.cluster.sync().await?;
    let nodes = scene.server.get("/api/v1/nodes").await?;
    assert!(nodes["items"].items().is_empty(), "{nodes}");
    Ok(())
}

async fn a_service_accounts_token_logs_in_as_that_account(scene: &Scene) -> TestResult {
    let server = &scene.server;
    let token = server.service_account_token("tools", "operator").await?;
    let document = kube::config::Kubeconfig::from_yaml(&server.kubeconfig(&token))?;
    let options = kube::config::KubeConfigOptions::default();
    let mut config = kube::Config::from_custom_kubeconfig(document, &options).await?;
    config.proxy_url = None;
    let client = kube::Client::try_from(config)?;
    let nodes = kube::Api::<k8s_openapi::api::core::v1::Node>::all(client);

    assert!(nodes.get(&scene.main.nodes[0]).await.is_err());

    let requests = server.take_requests()?;
    let last = requests.last().ok_or("no request was logged")?;
    assert_eq!(last.user, "system:serviceaccount:tools:operator");
    assert_eq!(last.status, 403);
    Ok(())
}
