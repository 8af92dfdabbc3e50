//! The arguments that choose an account, and a cluster in it.

use std::path::PathBuf;

use anykube::Scope;
use clap::Args;

/// The account: that of the named cluster's manifest, or else the one that the flags give.
#[derive(Debug, Args)]
pub(crate) struct Account {
    // One value for each `-f`, or it would swallow the NAME that follows.
    /// Take the cluster's cloud, place and owner from a manifest, a folder of them, or - for
    /// standard input, and refuse another owner's cluster; may be repeated
    #[arg(short, long = "file", value_name = "PATH")]
    pub(crate) files: Vec<PathBuf>,
    #[arg(long, value_name = "CLOUD", help = clouds(), required_unless_present = "files")]
    pub(crate) provider: Option<String>,
    #[command(flatten)]
    pub(crate) place: Place,
}

#[derive(Debug, Args)]
pub(crate) struct Place {
    /// A region, a zone, or MANAGEMENT-CLUSTER/PROVISIONER
    #[arg(long)]
    location: Option<String>,
    /// A project or resource group, on clouds that have them
    #[arg(long)]
    project: Option<String>,
    /// A profile or context in the vendor's own configuration file
    #[arg(long)]
    pub(crate) profile: Option<String>,
}

impl Place {
    pub(crate) fn scope(&self) -> Scope {
        let mut scope = Scope::all();
        scope.location = self.location.clone();
        scope.project = self.project.clone();
        scope
    }
}

#[derive(Debug, Args)]
pub(crate) struct Target {
    /// The cluster's name or id
    pub(crate) name: String,
    #[command(flatten)]
    pub(crate) account: Account,
}

/// The help of `--provider`.
pub(super) fn clouds() -> String {
    format!("The cloud: {}", anykube::registry().names().join(", "))
}
