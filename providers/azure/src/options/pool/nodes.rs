//! The settings of a pool's kubelets and kernels.

use std::collections::BTreeMap;

use anykube_core::provider::options;

options! {
    /// The kubelet's settings.
    KubeletConfig {
        /// `none` or `static`.
        cpu_manager_policy: String,
        /// Whether CPU limits are enforced.
        cpu_cfs_quota: bool,
        /// The period over which they are, such as `100ms`.
        cpu_cfs_quota_period: String,
        /// The disk usage in percent above which unused images are always removed.
        image_gc_high_threshold: u32,
        /// The usage below which they never are.
        image_gc_low_threshold: u32,
        /// `none`, `best-effort`, `restricted` or `single-numa-node`.
        topology_manager_policy: String,
        /// Exactly the unsafe sysctls that pods may set. A name may end in `*`.
        allowed_unsafe_sysctls: Vec<String>,
        /// Whether the kubelet refuses to start on a node with swap.
        fail_swap_on: bool,
        /// The size in MB at which a container's log is rotated.
        container_log_max_size_mb: u32,
        /// The most log files of a container.
        container_log_max_files: u32,
        /// The most processes in a pod, or -1 for no limit.
        pod_max_pids: i32,
    }

    /// The kernel's settings.
    LinuxOsConfig {
        /// Kernel parameters by their Linux names, such as `vm.max_map_count`. AKS takes only some.
        sysctls: BTreeMap<String, String>,
        /// `always`, `madvise` or `never`.
        transparent_huge_page_enabled: String,
        /// `always`, `defer`, `defer+madvise`, `madvise` or `never`.
        transparent_huge_page_defrag: String,
        /// The size of each node's swap file in MB.
        swap_file_size_mb: u32,
    }
}
