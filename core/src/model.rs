//! What is wanted (the specs) and what a cloud reports (clusters, pools, nodes, add-ons).

mod addon;
mod cluster;
mod ids;
mod kubeconfig;
mod options;
mod pool;
mod spec;
mod state;
mod version;

pub use addon::{Addon, AddonConfig, AddonSpec};
pub use cluster::{AssociatedResource, Cluster, ClusterRef, Scope};
pub use ids::{AddonId, ClusterId, NodeId, PoolId};
pub use kubeconfig::Kubeconfig;
pub use options::{NoOptions, OptionSet, Options};
pub use pool::{Node, NodePool, PoolMarks, Succession};
pub use spec::{ClusterSpec, NodePoolSpec, RunState, Scaling, Taint, TaintEffect};
pub use state::{Phase, State};
pub use version::Version;

/// Tags or labels. Where a cloud has bare tags, their value is empty.
pub type Tags = std::collections::BTreeMap<String, String>;

/// A JSON object.
pub type JsonMap = serde_json::Map<String, serde_json::Value>;
