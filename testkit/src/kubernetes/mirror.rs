//! Keeping the server's nodes in step with a simulated cluster's pools.

use std::collections::BTreeMap;
use std::io;

use serde_json::{Value, json};

use super::client::Client;
use crate::sim::common::{Version, is_label_part};
use crate::sim::{ClusterView, PoolView, Simulator};

/// Says by a node's name whether it is held `NotReady`.
pub(super) type Hold = Box<dyn Fn(&str) -> bool + Send + Sync>;

struct Node {
    name: String,
    /// Those that the cloud gave it when it joined.
    labels: Vec<(&'static str, String)>,
}

pub(super) struct Mirror {
    client: Client,
    sim: Simulator,
    cluster: String,
    hold: Option<Hold>,
    /// By pool id, oldest first.
    nodes: BTreeMap<String, Vec<Node>>,
    /// How many nodes there have been. No name is used twice.
    serial: u64,
    /// What was last written, by node name. It is null while a write's outcome is unknown.
    written: BTreeMap<String, Value>,
    /// The cluster as it was when all of it was last written.
    mirrored: Option<ClusterView>,
}

impl Mirror {
    pub(super) fn new(client: Client, sim: Simulator, cluster: String) -> Self {
        Self {
            client,
            sim,
            cluster,
            hold: None,
            nodes: BTreeMap::new(),
            serial: 0,
            written: BTreeMap::new(),
            mirrored: None,
        }
    }

    pub(super) fn set_hold(&mut self, hold: Option<Hold>) {
        self.hold = hold;
        self.mirrored = None;
    }

    pub(super) fn names_in(&self, pool: &str) -> Option<Vec<String>> {
        let nodes = self.nodes.get(pool)?;
        Some(nodes.iter().map(|node| node.name.clone()).collect())
    }

    pub(super) async fn sync(&mut self) -> io::Result<()> {
        let mut clusters = self.sim.contents().clusters;
        clusters.retain(|cluster| cluster.id == self.cluster);
        // A cluster that is gone has no pools.
        let cluster = clusters.pop().unwrap_or_default();
        if self.mirrored.as_ref() == Some(&cluster) {
            return Ok(());
        }
        self.mirrored = None;
        self.resize(&cluster);
        let wanted = self.objects(&cluster);

        for (name, object) in &wanted {
            if self.written.get(name) != Some(object) {
                self.written.insert(name.clone(), Value::Null);
                self.client.apply(object).await?;
                self.written.insert(name.clone(), object.clone());
            }
        }
        let mut gone: Vec<String> = self.written.keys().cloned().collect();
        gone.retain(|name| !wanted.contains_key(name));
        for name in gone {
            self.client.delete(&format!("/api/v1/nodes/{name}")).await?;
            self.written.remove(&name);
        }
        self.mirrored = Some(cluster);
        Ok(())
    }

    fn resize(&mut self, cluster: &ClusterView) {
        self.nodes
            .retain(|id, _| cluster.pools.iter().any(|pool| pool.id == *id));
        for pool in &cluster.pools {
            let labels = self.sim.act(|simulation, _| simulation.node_labels(pool));
            let nodes = self.nodes.entry(pool.id.clone()).or_default();
            let count = pool.count.max(pool.ready_nodes) as usize;
            nodes.truncate(count);
            while nodes.len() < count {
                self.serial += 1;
                nodes.push(Node {
                    name: format!("node-{}", self.serial),
                    labels: labels.clone(),
                });
            }
        }
    }

    /// Every node's object, by name.
    fn objects(&self, cluster: &ClusterView) -> BTreeMap<String, Value> {
        let mut objects = BTreeMap::new();
        for pool in &cluster.pools {
            let version = pool.version.as_ref().unwrap_or(&cluster.version);
            for (index, node) in self.nodes[&pool.id].iter().enumerate() {
                let is_held = self.hold.as_ref().is_some_and(|hold| hold(&node.name));
                let is_ready = index < pool.ready_nodes as usize && !is_held;
                objects.insert(node.name.clone(), object(node, pool, version, is_ready));
            }
        }
        objects
    }
}

/// It has no `unschedulable` and no annotation, so applying it leaves a cordon alone.
fn object(node: &Node, pool: &PoolView, version: &str, is_ready: bool) -> Value {
    let mut labels = json!(pool.labels);
    labels["kubernetes.io/hostname"] = json!(node.name);
    labels["kubernetes.io/os"] = json!("linux");
    if let Some(machine_type) = pool.machine_types.first()
        && is_label_part(machine_type, "-_.")
    {
        labels["node.kubernetes.io/instance-type"] = json!(machine_type);
    }
    for (key, value) in &node.labels {
        labels[*key] = json!(value);
    }
    let mut taints: Vec<Value> = pool.taints.iter().map(|text| taint(text)).collect();
    if !is_ready {
        taints.push(taint("node.kubernetes.io/not-ready=:NoSchedule"));
    }
    let ready = if is_ready { "True" } else { "False" };
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": node.name, "labels": labels},
        "spec": {"taints": taints},
        "status": {
            "conditions": [{"type": "Ready", "status": ready}],
            "nodeInfo": {"kubeletVersion": kubelet_version(version)},
        },
    })
}

/// From `key=value:Effect`.
fn taint(text: &str) -> Value {
    let (pair, effect) = text.rsplit_once(':').unwrap_or((text, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    json!({"key": key, "value": value, "effect": effect})
}

/// Such as `v1.34.1-gke.100`: with a patch number, even where the cloud shows none.
fn kubelet_version(version: &str) -> String {
    let [major, minor, patch] = Version::parse(version).release();
    let suffix = version.find(['-', '+']).map_or("", |at| &version[at..]);
    format!("v{major}.{minor}.{patch}{suffix}")
}
