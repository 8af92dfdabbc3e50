//! What the well-known taints say about a node.

use crate::objects::{Node, Taint};

/// Kubernetes puts it on a cordoned node, with the time.
pub(crate) const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";

const ECHOES: [&str; 3] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    CORDON_TAINT,
];

const PASSING: [&str; 5] = [
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.kubernetes.io/pid-pressure",
];

const PASSING_PREFIXES: [&str; 3] = [
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "readiness.k8s.io/",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
];

impl Taint {
    /// Whether it only repeats that a node is not ready or is cordoned. It lags behind that.
    pub(crate) fn is_echo(&self) -> bool {
        ECHOES.contains(&self.key.as_str())
    }

    /// Whether a node loses it by itself, once it has started or recovered.
    pub(crate) fn is_passing(&self) -> bool {
        let key = self.key.as_str();
        PASSING.contains(&key)
            || PASSING_PREFIXES.iter().any(|prefix| key.starts_with(*prefix))
            // Network and storage agents hold pods off a new node with these.
            || key.ends_with("/agent-not-ready")
    }

    pub(crate) fn bars_pods(&self) -> bool {
        self.effect != "PreferNoSchedule"
    }
}

impl Node {
    pub(crate) fn taint(&self, key: &str) -> Option<&Taint> {
        self.spec.taints.iter().find(|taint| taint.key == key)
    }

    /// What keeps pods off it for now.
    pub(crate) fn passing_taint(&self) -> Option<&Taint> {
        let mut taints = self.spec.taints.iter();
        taints.find(|taint| taint.is_passing() && taint.bars_pods())
    }
}
