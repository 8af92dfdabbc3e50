//! The arguments of the commands that read manifests.

use std::path::PathBuf;

use clap::Args;

use super::selection::Selection;

#[derive(Debug, Args)]
pub(crate) struct Files {
    /// A manifest, a folder of them, or - for standard input; may be repeated
    #[arg(short, long = "file", value_name = "PATH", num_args = 1.., required = true)]
    pub(crate) files: Vec<PathBuf>,
}

/// What `plan` and `apply` share.
#[derive(Debug, Args)]
pub(crate) struct Planning {
    #[command(flatten)]
    pub(crate) manifests: Files,
    /// Take over clusters and pools that have no owner, or the manifest's `formerOwner`
    #[arg(long)]
    pub(crate) adopt: bool,
    /// Delete the owner's pools that are no longer in the manifests
    #[arg(long)]
    pub(crate) prune: bool,
    /// Replace pools that cannot be changed in place, creating the new pool first
    #[arg(long)]
    pub(crate) allow_replace: bool,
    /// Before a pool is replaced or pruned, evict its pods through the cluster's API, within their
    /// disruption budgets
    #[arg(long)]
    pub(crate) drain: bool,
    /// Change all clusters at once, whatever their waves; for emergencies
    #[arg(long)]
    pub(crate) ignore_waves: bool,
    #[command(flatten)]
    pub(crate) selection: Selection,
    /// Show values that may be secret; they stay hidden in saved plans and JSON
    #[arg(long)]
    pub(crate) show_values: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Plan {
    #[command(flatten)]
    pub(crate) planning: Planning,
    /// Exit with status 2 if there are changes
    #[arg(long)]
    pub(crate) detailed_exitcode: bool,
    /// Save the plan, for `apply --plan`
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct Apply {
    #[command(flatten)]
    pub(crate) planning: Planning,
    /// Take only the steps in this saved plan, with the consents that it was made with
    #[arg(long, value_name = "FILE")]
    pub(crate) plan: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) rollout: super::Rollout,
    #[command(flatten)]
    pub(crate) access: super::Access,
    /// Do not ask for confirmation
    #[arg(short, long)]
    pub(crate) yes: bool,
}
