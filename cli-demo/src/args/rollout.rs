//! The arguments that pace an apply.

use std::time::Duration;

use clap::{Args, value_parser};

use super::time::duration;

#[derive(Debug, Args)]
pub(crate) struct Rollout {
    /// Run this shell command for each cluster once its steps are done; a failure holds later
    /// waves back. It gets ANYKUBE_CLUSTER, ANYKUBE_PROVIDER and ANYKUBE_LOCATION
    #[arg(long, value_name = "COMMAND")]
    pub(crate) check: Option<String>,
    /// Ask each cluster's API whether its nodes are ready and the workloads in kube-system are
    /// available; a failure holds later waves back
    #[arg(long)]
    pub(crate) check_nodes: bool,
    /// Wait this long, such as 10m, before the checks that let a later wave start
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub(crate) soak: Option<Duration>,
    /// Start no further cluster after this many have failed
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(crate) max_failures: Option<u32>,
}
