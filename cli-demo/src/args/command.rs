//! The subcommands, each with its examples.

use std::path::PathBuf;

use clap::Subcommand;

use super::account::clouds;
use super::{
    Apply, Call, DeletePool, Describe, Destroy, Export, Files, Get, Kubeconfig, Node, Plan, Scale,
    Sim, Status,
};

macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:", $("\n  ", $line),+) };
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Create, change and destroy some clusters on simulated clouds
    #[command(after_help = examples!("anykube demo", "anykube demo -f clusters/"))]
    Demo {
        /// Use these manifests instead of the samples
        #[arg(short, long = "file", value_name = "PATH", num_args = 1..)]
        files: Vec<PathBuf>,
    },
    /// Serve the simulated clouds on 127.0.0.1 until stopped
    #[command(after_help = examples!(
        "anykube sim --env-file sim.env",
        ". ./sim.env && anykube apply -f prod.yaml    # in another terminal"
    ))]
    Sim(Sim),
    /// Print a commented manifest to start from
    #[command(after_help = examples!("anykube init --provider digitalocean > prod.yaml"))]
    Init {
        #[arg(long, value_name = "CLOUD", help = clouds())]
        provider: String,
    },
    /// Check manifests offline, with no credentials
    #[command(after_help = examples!("anykube validate -f clusters/"))]
    Validate(Files),
    /// Print manifests with their templates merged
    #[command(after_help = examples!("anykube render -f clusters/prod/fra.yaml"))]
    Render(Files),
    /// Show what an apply would change
    #[command(after_help = examples!(
        "anykube plan -f clusters/",
        "anykube plan -f clusters/ --out reviewed.plan",
        "anykube plan -f clusters/ -o markdown > comment.md"
    ))]
    Plan(Plan),
    /// Show a saved plan, offline and with no credentials
    #[command(after_help = examples!(
        "anykube show reviewed.plan",
        "anykube show reviewed.plan -o markdown > comment.md"
    ))]
    Show {
        /// A file from `plan --out`
        file: PathBuf,
    },
    /// Show the plan, ask for confirmation, and carry it out
    #[command(after_help = examples!(
        "anykube apply -f clusters/",
        "anykube apply -f clusters/ --check ./smoke-test.sh --soak 10m",
        "anykube apply -f clusters/ --allow-replace --drain --check-nodes",
        "anykube apply -f clusters/ --plan reviewed.plan --yes"
    ))]
    Apply(Apply),
    /// Show each cluster's state, version, nodes, age and drift in one table
    #[command(after_help = examples!(
        "anykube status -f clusters/",
        "anykube status -f clusters/ --only 'prod-*' --tag team=web -o json"
    ))]
    Status(Status),
    /// Delete clusters, and wait until they are gone
    ///
    /// A cluster must carry the owner's mark. CloudStack cannot mark an existing cluster, so there
    /// an unmarked one is deleted too if it is pinned by its id: the manifest's `id`, or an id
    /// given as NAME.
    ///
    /// With -f, --tag goes by the manifests' tags. With --all, it goes by those in the cloud.
    #[command(after_help = examples!(
        "anykube destroy -f prod.yaml",
        "anykube destroy prod --owner platform --provider digitalocean",
        "anykube destroy --all --owner ci --provider tanzu --older-than 24h --dry-run"
    ))]
    Destroy(Destroy),
    /// List what an account holds, or what its cloud offers
    #[command(after_help = examples!(
        "anykube get clusters --provider digitalocean",
        "anykube get pools --cluster prod -f clusters/",
        "anykube get nodes --cluster prod --provider digitalocean -o json"
    ))]
    Get(Get),
    /// Show one cluster with its pools, nodes, add-ons and messages
    #[command(after_help = examples!(
        "anykube describe prod -f clusters/",
        "anykube describe prod --provider digitalocean"
    ))]
    Describe(Describe),
    /// Print a cluster's kubeconfig, or merge it into yours
    #[command(after_help = examples!(
        "anykube kubeconfig prod -f clusters/",
        "anykube kubeconfig prod --provider digitalocean --expires 1h --merge"
    ))]
    Kubeconfig(Kubeconfig),
    /// Print live clusters as manifests
    #[command(after_help = examples!(
        "anykube export prod -f clusters/",
        "anykube export --all --owner platform --provider digitalocean > all.yaml"
    ))]
    Export(Export),
    /// Set a pool's number of nodes, or an autoscaled pool's bounds
    #[command(after_help = examples!(
        "anykube scale prod web 5 -f clusters/",
        "anykube scale prod batch --min 3 --max 10 -f clusters/",
        "anykube scale prod web 5 --provider digitalocean"
    ))]
    Scale(Scale),
    /// Replace or remove one node
    #[command(subcommand)]
    #[command(after_help = examples!(
        "anykube node replace prod web-3x7k -f clusters/",
        "anykube node replace prod web-3x7k --provider digitalocean"
    ))]
    Node(NodeCommand),
    /// Delete one pool
    #[command(subcommand)]
    #[command(after_help = examples!(
        "anykube pool delete prod batch -f clusters/",
        "anykube pool delete prod batch --provider digitalocean"
    ))]
    Pool(PoolCommand),
    /// Stop a cluster, keeping its disks
    #[command(after_help = examples!(
        "anykube stop prod -f clusters/",
        "anykube stop prod --provider cloudstack"
    ))]
    Stop(Call),
    /// Start a stopped cluster
    #[command(after_help = examples!(
        "anykube start prod -f clusters/",
        "anykube start prod --provider cloudstack"
    ))]
    Start(Call),
    /// Print the JSON Schema of manifests, for editors
    #[command(after_help = examples!("anykube schema > anykube.schema.json"))]
    Schema,
    /// Print shell completions
    #[command(after_help = examples!("source <(anykube completions bash)"))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum NodeCommand {
    /// Drain and delete a node, and wait for a new one
    #[command(after_help = examples!(
        "anykube node replace prod web-3x7k -f clusters/",
        "anykube node replace prod web-3x7k --provider digitalocean"
    ))]
    Replace(Node),
    /// Drain and delete a node, so that its pool shrinks by one
    #[command(after_help = examples!(
        "anykube node remove prod web-3x7k -f clusters/",
        "anykube node remove prod web-3x7k --provider digitalocean"
    ))]
    Remove(Node),
}

#[derive(Debug, Subcommand)]
pub(crate) enum PoolCommand {
    /// Delete a pool, unless no other pool has a ready node
    #[command(after_help = examples!(
        "anykube pool delete prod batch -f clusters/",
        "anykube pool delete prod batch -f clusters/ --drain",
        "anykube pool delete prod batch --provider digitalocean"
    ))]
    Delete(DeletePool),
}
