//! Objects for the unit tests.

use anykube_core::provider::NodeLabel;
use anykube_core::{ClusterSpec, NodePool, NodePoolSpec, Phase, PoolMarks, Scaling, State};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::objects::{Node, Pod};

pub(crate) const OWNER: &str = "team";
pub(crate) const LABEL: NodeLabel = NodeLabel::with_name("pool");

pub(crate) fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub(crate) fn metadata(namespace: &str, name: &str) -> Value {
    json!({"namespace": namespace, "name": name, "uid": name, "resourceVersion": "1"})
}

/// A ready pool of ours, whose id is its name.
pub(crate) fn pool(name: &str, count: u32) -> NodePool {
    let mut pool = NodePool::new(name, name, State::new(Phase::Ready, "ready"));
    pool.count = Some(count);
    pool.scaling = Some(Scaling::Fixed(count));
    pool.marks = PoolMarks::owned_by(OWNER);
    pool
}

pub(crate) fn spec(version: &str, pools: &[&str]) -> ClusterSpec {
    let mut spec = ClusterSpec::new("shop", "here", version.parse().unwrap());
    for name in pools {
        spec = spec.node_pool(NodePoolSpec::named(*name));
    }
    spec
}

/// A ready node.
pub(crate) fn node(name: &str, pool: &str) -> Node {
    let mut metadata = metadata("", name);
    metadata["labels"] = json!({"pool": pool});
    let status = json!({
        "conditions": [{"type": "Ready", "status": "True"}],
        "nodeInfo": {"kubeletVersion": "v1.34.2"},
    });
    parse(json!({"metadata": metadata, "status": status}))
}

pub(crate) fn not_ready(mut node: Node) -> Node {
    node.status.conditions[0].status = "Unknown".into();
    node
}

pub(crate) fn with_taint(mut node: Node, key: &str) -> Node {
    let taint = json!({"key": key, "effect": "NoSchedule"});
    node.spec.taints.push(parse(taint));
    node
}

/// `mark` is `None` for a cordon that no drain has made.
pub(crate) fn cordoned(mut node: Node, mark: Option<&str>) -> Node {
    node.spec.unschedulable = true;
    node.metadata.annotations.cordon = mark.map(Into::into);
    node
}

/// A ReplicaSet's pod in the namespace `shop`, on the node `old-1`.
pub(crate) fn pod(name: &str, mut spec: Value) -> Pod {
    let mut metadata = metadata("shop", name);
    metadata["ownerReferences"] = json!([{"kind": "ReplicaSet", "uid": "r", "controller": true}]);
    spec["nodeName"] = json!("old-1");
    parse(json!({"metadata": metadata, "spec": spec}))
}
