//! The arguments of the commands that make one lifecycle call.

use clap::Args;

use super::{Access, Target};

/// One change to one cluster.
#[derive(Debug, Args)]
pub(crate) struct Call {
    #[command(flatten)]
    pub(crate) target: Target,
    /// Do not ask for confirmation
    #[arg(short, long)]
    pub(crate) yes: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Scale {
    #[command(flatten)]
    pub(crate) call: Call,
    /// The pool's name or id
    pub(crate) pool: String,
    /// The number of nodes; where the cloud allows it, within a pool's bounds
    #[arg(required_unless_present_any = ["min", "max"], conflicts_with_all = ["min", "max"])]
    pub(crate) count: Option<u32>,
    /// The fewest nodes, for an autoscaled pool
    #[arg(long, value_name = "N")]
    pub(crate) min: Option<u32>,
    /// The most nodes, for an autoscaled pool
    #[arg(long, value_name = "N")]
    pub(crate) max: Option<u32>,
}

#[derive(Debug, Args)]
pub(crate) struct Node {
    #[command(flatten)]
    pub(crate) call: Call,
    /// The node's name or id
    pub(crate) node: String,
    /// Do not evict the node's pods first
    #[arg(long)]
    pub(crate) skip_drain: bool,
}

#[derive(Debug, Args)]
pub(crate) struct DeletePool {
    #[command(flatten)]
    pub(crate) call: Call,
    /// The pool's name or id
    pub(crate) pool: String,
    /// First evict the pool's pods through the cluster's API, within their disruption budgets
    #[arg(long)]
    pub(crate) drain: bool,
    #[command(flatten)]
    pub(crate) access: Access,
}
