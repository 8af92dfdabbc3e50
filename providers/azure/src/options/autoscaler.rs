//! The autoscaler's settings for a whole cluster.

use anykube_core::provider::options;

use super::words::Expander;

options! {
    /// The autoscaler's settings for a whole cluster. Times are written like `10s` or `10m`.
    AutoscalerProfile {
        /// Whether similar pools are kept at the same size.
        balance_similar_node_groups: bool,
        /// Whether daemon sets' pods are evicted from empty nodes before those go.
        daemonset_eviction_for_empty_nodes: bool,
        /// The same for nodes that have other pods.
        daemonset_eviction_for_occupied_nodes: bool,
        /// Whether daemon sets' pods are left out of a node's utilization.
        ignore_daemonsets_utilization: bool,
        /// How the pool to grow is chosen.
        expander: Expander,
        /// The most empty nodes that are removed at once.
        max_empty_bulk_delete: u32,
        /// How long pods get to end when their node is removed.
        max_graceful_termination_sec: u32,
        /// How long a new node may take.
        max_node_provision_time: String,
        /// The share of nodes that may be unready before the autoscaler halts.
        max_total_unready_percentage: u32,
        /// How old a pending pod must be to bring a new node.
        new_pod_scale_up_delay: String,
        /// How many nodes may be unready, whatever their share.
        ok_total_unready_count: u32,
        /// How often the cluster is looked at.
        scan_interval: String,
        /// How long no node is removed after one was added.
        scale_down_delay_after_add: String,
        /// The same after one was removed.
        scale_down_delay_after_delete: String,
        /// The same after a removal has failed.
        scale_down_delay_after_failure: String,
        /// How long a node must be unneeded before it is removed.
        scale_down_unneeded_time: String,
        /// The same for a node that is not ready.
        scale_down_unready_time: String,
        /// The utilization, from 0 to 1, below which a node may be removed.
        scale_down_utilization_threshold: f64,
        /// Whether nodes stay if a pod has local storage there.
        skip_nodes_with_local_storage: bool,
        /// Whether nodes stay if they have pods of `kube-system`.
        skip_nodes_with_system_pods: bool,
    }
}
