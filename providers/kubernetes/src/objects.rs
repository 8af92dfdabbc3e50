//! The parts of Kubernetes' objects that the gates read.
//!
//! k8s-openapi's types would hold whole pods, with the secrets in their variables, and would tie
//! this crate to the version that a program chooses for them.

use anykube_core::provider::NodeLabel;
use anykube_core::provider::reply::lenient;
use anykube_core::{NodePool, Tags};
use jiff::Timestamp;
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Object<Spec, Status> {
    pub(crate) metadata: Metadata,
    #[serde(default)]
    pub(crate) spec: Spec,
    #[serde(default)]
    pub(crate) status: Status,
}

pub(crate) type Node = Object<NodeSpec, NodeStatus>;
pub(crate) type Pod = Object<PodSpec, PhaseStatus>;
pub(crate) type Volume = Object<VolumeSpec, PhaseStatus>;
/// A Deployment, StatefulSet or DaemonSet.
pub(crate) type Workload = Object<WorkloadSpec, WorkloadStatus>;

lenient! {
    #[serde(rename_all = "camelCase")]
    pub(crate) struct Metadata(name: String, uid: String, resource_version: String) {
        namespace: String,
        generation: i64,
        creation_timestamp: Option<Timestamp>,
        deletion_timestamp: Option<Timestamp>,
        labels: Tags,
        annotations: Annotations,
        owner_references: Vec<Owner>,
    }

    pub(crate) struct Annotations() {
        #[serde(rename = "anykube-cordon")]
        cordon: Option<String>,
        #[serde(rename = "kubernetes.io/config.mirror")]
        mirror: Option<String>,
    }

    pub(crate) struct Owner() { kind: String, uid: String, controller: bool }

    pub(crate) struct NodeSpec() { unschedulable: bool, taints: Vec<Taint> }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct Taint() {
        key: String,
        value: String,
        effect: String,
        time_added: Option<Timestamp>,
    }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct NodeStatus() { conditions: Vec<Condition>, node_info: NodeInfo }

    pub(crate) struct Condition() {
        #[serde(rename = "type")]
        kind: String,
        status: String,
    }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct NodeInfo() { kubelet_version: String }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct PodSpec() {
        node_name: String,
        node_selector: Tags,
        affinity: Affinity,
        tolerations: Vec<Toleration>,
        volumes: Vec<PodVolume>,
    }

    pub(crate) struct PhaseStatus() { phase: String }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct Affinity() { node_affinity: NodeAffinity }

    pub(crate) struct NodeAffinity() {
        // Volumes use the short name.
        #[serde(alias = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: Option<NodeSelector>,
    }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct NodeSelector() { node_selector_terms: Vec<Term> }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct Term() { match_expressions: Vec<Requirement>, match_fields: Vec<Requirement> }

    pub(crate) struct Requirement() { key: String, operator: String, values: Vec<String> }

    pub(crate) struct Toleration() { key: String, operator: String, value: String, effect: String }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct PodVolume() { persistent_volume_claim: Option<ClaimName> }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct ClaimName() { claim_name: String }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct VolumeSpec() { claim_ref: ClaimRef, node_affinity: NodeAffinity }

    pub(crate) struct ClaimRef() { namespace: String, name: String }

    pub(crate) struct WorkloadSpec() { replicas: Option<u32>, template: Template }

    pub(crate) struct Template() { spec: PodSpec }

    #[serde(rename_all = "camelCase")]
    pub(crate) struct WorkloadStatus() {
        observed_generation: i64,
        desired_number_scheduled: u32,
        // DaemonSets use the other name.
        #[serde(alias = "numberAvailable")]
        available_replicas: u32,
    }
}

impl<Spec, Status> Object<Spec, Status> {
    /// Its name, after its namespace if it has one.
    pub(crate) fn full_name(&self) -> String {
        let Metadata {
            namespace, name, ..
        } = &self.metadata;
        if namespace.is_empty() {
            return name.clone();
        }
        format!("{namespace}/{name}")
    }
}

impl Node {
    pub(crate) fn is_ready(&self) -> bool {
        let mut conditions = self.status.conditions.iter();
        conditions.any(|condition| condition.kind == "Ready" && condition.status == "True")
    }

    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.get(key).map(String::as_str)
    }

    pub(crate) fn is_in(&self, pool: &NodePool, label: NodeLabel) -> bool {
        self.label(label.key()) == Some(label.value(pool))
    }

    /// The value of its [`CORDON_ANNOTATION`](crate::CORDON_ANNOTATION).
    pub(crate) fn mark(&self) -> Option<&str> {
        self.metadata.annotations.cordon.as_deref()
    }
}

impl Pod {
    /// What would make another in its place.
    pub(crate) fn controller(&self) -> Option<&Owner> {
        let mut owners = self.metadata.owner_references.iter();
        owners.find(|owner| owner.controller)
    }
}
