//! Clusters, pools and nodes as replies show them.

use std::time::Duration;

use serde_json::{Value, json};

use super::account::Account;
use super::call::Input;
use super::catalog::FEATURES;
use super::nodes::Node;
use super::state::{Cluster, NO_CAPACITY, Pool};

/// Under a reserved domain, so that a kubeconfig leads to no real host.
pub(super) fn endpoint(cluster: &Cluster) -> String {
    format!("https://{}.k8s.ondigitalocean.invalid", cluster.id)
}

pub(super) fn cluster(account: &Account, cluster: &Cluster, input: &Input) -> Value {
    let now = input.context.now;
    let reachable = cluster.ready_at <= now;
    let has_address = reachable && *cluster.setting("ha") != true;
    let window = cluster.setting("maintenance_policy");
    let chosen_start = cluster.chosen_window_start();

    let mut body = Value::Object(cluster.full_settings());
    body["id"] = cluster.id.as_str().into();
    body["name"] = cluster.name.as_str().into();
    body["region"] = cluster.region.as_str().into();
    body["version"] = cluster.version.as_str().into();
    body["endpoint"] = "".into();
    body["ipv4"] = "".into();
    if reachable {
        body["endpoint"] = endpoint(cluster).into();
    }
    if has_address {
        body["ipv4"] = format!("203.0.113.{}", cluster.serial % 254 + 1).into();
    }
    body["tags"] = tags(&cluster.tags, cluster).collect();
    body["supported_features"] = json!(FEATURES);
    body["created_at"] = json!(account.timestamp(cluster.created));
    body["updated_at"] = json!(account.timestamp(cluster.updated));
    body["maintenance_policy"] = json!({
        "day": window["day"].as_str().unwrap_or("any"),
        "start_time": window["start_time"].as_str().unwrap_or(&chosen_start),
        "duration": "4h0m0s",
    });
    if let Some(autoscaler) = body["cluster_autoscaler_configuration"].as_object_mut() {
        autoscaler.entry("expanders").or_insert(json!([]));
    }
    if !account.switches.registries_reported {
        body["registries"] = Value::Null;
    }
    body["status"] = match cluster.state(now) {
        "provisioning" => json!({"state": "provisioning", "message": "provisioning"}),
        "error" => json!({"state": "error", "message": NO_CAPACITY}),
        state => json!({"state": state}),
    };
    body["node_pools"] = listed_pools(cluster, input)
        .into_iter()
        .map(|each| pool(account, cluster, each, input))
        .collect();
    body
}

/// Newest first, since the vendor promises no order and a client must not rely on its own.
pub(super) fn listed_pools<'a>(cluster: &'a Cluster, input: &Input) -> Vec<&'a Pool> {
    let listed = |pool: &&Pool| {
        let is_gone = pool.gone_at.is_some_and(|gone| gone <= input.context.now);
        !is_gone && !input.context.is_too_new_to_list(pool.added)
    };
    cluster.pools.iter().rev().filter(listed).collect()
}

pub(super) fn pool(account: &Account, cluster: &Cluster, pool: &Pool, input: &Input) -> Value {
    let now = input.context.now;
    let (min, max) = pool.autoscale.unwrap_or_default();
    let mut body = json!({
        "id": pool.id,
        "name": pool.name,
        "size": pool.size,
        "count": pool.count,
        "auto_scale": pool.autoscale.is_some(),
        "min_nodes": min,
        "max_nodes": max,
        "labels": (!pool.labels.is_empty()).then_some(&pool.labels),
        "taints": pool.taints,
    });
    body["tags"] = tags(&pool.tags, cluster)
        .chain(["k8s:worker".into()])
        .collect();
    let listed = |node: &&Node| node.launch.shown_at <= now && !node.is_gone(now);
    let nodes: Vec<_> = pool
        .nodes
        .iter()
        .filter(listed)
        .map(|each| node(account, each, now))
        .collect();
    body["nodes"] = (!nodes.is_empty()).then_some(nodes).into();
    if let Some(mode) = &pool.gpu_partition_mode {
        body["gpu_partition_mode"] = mode.as_str().into();
    }
    body
}

fn node(account: &Account, node: &Node, now: Duration) -> Value {
    let created = account.timestamp(node.launch.requested_at);
    let mut body = json!({
        "id": node.id,
        "name": "",
        "droplet_id": "",
        "status": {"state": node.state(now)},
        "created_at": created,
        "updated_at": created,
    });
    if node.has_started(now) {
        body["name"] = node.name.as_str().into();
        body["droplet_id"] = node.droplet_id(now).to_string().into();
        body["updated_at"] = json!(account.timestamp(node.launch.due_at));
    }
    if node.has_failed(now) {
        body["status"]["message"] = NO_CAPACITY.into();
    }
    if node.degraded {
        body["status"]["message"] = "the node is not ready".into();
    }
    body
}

fn tags(own: &[String], cluster: &Cluster) -> impl Iterator<Item = String> {
    own.iter()
        .cloned()
        .chain(["k8s".into(), format!("k8s:{}", cluster.id)])
}
