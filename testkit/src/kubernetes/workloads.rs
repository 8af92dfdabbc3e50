//! Pods and budgets, as a kubelet and the controllers would leave them.

use std::io;

use serde_json::{Value, json};

use super::ApiServer;
use super::client::segment;
use crate::sim::common::Document;

/// What [`ApiServer::clear`] removes from each namespace.
const WORKLOADS: [(&str, &str); 7] = [
    ("/api/v1", "pods"),
    ("/apis/policy/v1", "poddisruptionbudgets"),
    ("/apis/apps/v1", "daemonsets"),
    ("/apis/apps/v1", "deployments"),
    ("/apis/apps/v1", "replicasets"),
    ("/apis/apps/v1", "statefulsets"),
    ("/apis/batch/v1", "jobs"),
];

/// A pod for [`ApiServer::run_pod`]. By default it is running and ready, belongs to a ReplicaSet,
/// and is gone as soon as it is evicted. Its controller is only named, and does not exist.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pod(Value);

impl Pod {
    /// A pod on the node of this name.
    pub fn new(namespace: &str, name: &str, node: &str) -> Self {
        let pod = Self(json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"namespace": namespace, "name": name},
            "spec": {
                "nodeName": node,
                "terminationGracePeriodSeconds": 0,
                "containers": [{"name": "main", "image": "registry.invalid/app"}],
            },
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
        }));
        pod.controller("apps/v1", "ReplicaSet", name)
    }

    /// Adds a label.
    pub fn label(self, key: &str, value: &str) -> Self {
        self.merge(&json!({"metadata": {"labels": {key: value}}}))
    }

    /// Adds to its node selector.
    pub fn node_selector(self, key: &str, value: &str) -> Self {
        self.merge(&json!({"spec": {"nodeSelector": {key: value}}}))
    }

    /// Gives it another controller, such as a `DaemonSet` of `apps/v1`.
    pub fn controller(self, api_version: &str, kind: &str, name: &str) -> Self {
        let owner = json!({
            "apiVersion": api_version,
            "kind": kind,
            "name": name,
            "uid": format!("uid-of-{name}"),
            "controller": true,
        });
        self.merge(&json!({"metadata": {"ownerReferences": [owner]}}))
    }

    /// Leaves it without a controller.
    pub fn bare(self) -> Self {
        self.merge(&json!({"metadata": {"ownerReferences": []}}))
    }

    /// Makes it the mirror of a static pod.
    pub fn mirror(self) -> Self {
        let node = self.0["spec"]["nodeName"].text().to_owned();
        let annotations = json!({"kubernetes.io/config.mirror": "static"});
        self.controller("v1", "Node", &node)
            .merge(&json!({"metadata": {"annotations": annotations}}))
    }

    /// Makes it one that has run to its end.
    pub fn finished(self) -> Self {
        let conditions = json!([{"type": "Ready", "status": "False"}]);
        self.merge(&json!({"status": {"phase": "Succeeded", "conditions": conditions}}))
    }

    /// Makes it stay after its eviction, until [`ApiServer::end_evicted_pods`].
    pub fn slow_to_end(self) -> Self {
        self.merge(&json!({"spec": {"terminationGracePeriodSeconds": 3600}}))
    }

    /// Sets any other fields. Objects are merged, and lists replaced.
    pub fn merge(mut self, fields: &Value) -> Self {
        self.0.merge(fields);
        self
    }
}

impl ApiServer {
    /// Creates a pod, with its status.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn run_pod(&self, pod: &Pod) -> io::Result<()> {
        self.apply(&pod.0).await.map(drop)
    }

    /// Every pod as `NAMESPACE/NAME`, in order.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn pods(&self) -> io::Result<Vec<String>> {
        let pods = self.get("/api/v1/pods").await?;
        let mut names: Vec<String> = pods["items"].items().iter().map(full_name).collect();
        names.sort();
        Ok(names)
    }

    /// Removes the pods that are terminating, as their kubelets would, and gives each as
    /// `NAMESPACE/NAME`.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn end_evicted_pods(&self) -> io::Result<Vec<String>> {
        let pods = self.get("/api/v1/pods").await?;
        let mut ended = Vec::new();
        for pod in pods["items"].items() {
            let metadata = &pod["metadata"];
            if metadata["deletionTimestamp"].is_string() {
                let namespace = metadata["namespace"].text();
                let name = metadata["name"].text();
                self.delete(&format!("/api/v1/namespaces/{namespace}/pods/{name}"))
                    .await?;
                ended.push(full_name(pod));
            }
        }
        Ok(ended)
    }

    /// Creates or updates a disruption budget over the pods that have `label`, so that it allows
    /// this many more evictions.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn set_budget(
        &self,
        namespace: &str,
        name: &str,
        label: (&str, &str),
        allowed: u16,
    ) -> io::Result<()> {
        let (key, value) = label;
        let budget = json!({
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": {"namespace": namespace, "name": name},
            "spec": {"minAvailable": 1, "selector": {"matchLabels": {key: value}}},
        });
        let stored = self.apply(&budget).await?;
        let healthy = u32::from(allowed) + 1;
        let patch = json!({"status": {
            "observedGeneration": stored["metadata"]["generation"],
            "disruptionsAllowed": allowed,
            "desiredHealthy": 1,
            "currentHealthy": healthy,
            "expectedPods": healthy,
        }});
        let path = format!(
            "/apis/policy/v1/namespaces/{}/poddisruptionbudgets/{}/status",
            segment(namespace),
            segment(name)
        );
        self.patch(&path, &patch).await.map(drop)
    }

    /// Makes the server ready for another test: removes all nodes, pods, budgets, jobs and the
    /// workloads of `apps/v1`, and forgets its [requests](Self::take_requests). The emptied
    /// namespaces stay. [Detach](super::AttachedCluster::detach) a cluster first.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn clear(&self) -> io::Result<()> {
        for (api, resource) in WORKLOADS {
            let listing = self.get(&format!("{api}/{resource}")).await?;
            let mut cleared = "";
            // A listing is in the order of namespaces.
            for object in listing["items"].items() {
                let namespace = object["metadata"]["namespace"].text();
                if namespace != cleared {
                    self.delete(&format!("{api}/namespaces/{namespace}/{resource}"))
                        .await?;
                    cleared = namespace;
                }
            }
        }
        self.delete("/api/v1/nodes").await?;
        self.take_requests().map(drop)
    }
}

fn full_name(object: &Value) -> String {
    let metadata = &object["metadata"];
    let namespace = metadata["namespace"].text();
    format!("{namespace}/{}", metadata["name"].text())
}
