//! anykube's provider for VMware Tanzu Mission Control (TMC): class-based clusters, node pools and packages.
//!
//! A location is `management-cluster/provisioner`, and a cluster's id is `management-cluster/provisioner/name`. A
//! pool's id is its name. An add-on is a package install, with the id `namespace/name`.
//!
//! ```no_run
//! use anykube_core::{ClusterSpec, CreateCluster, NodePoolSpec, Provider};
//! use anykube_tanzu::{ClusterOptions, Tanzu};
//!
//! # async fn create() -> anykube_core::Result<()> {
//! let cloud = Tanzu::from_env()?;
//! let options = ClusterOptions::of_class("builtin-generic-v3.3.0")
//!     .variable("vmClass", "best-effort-medium")
//!     .variable("storageClass", "vsan-default");
//! let spec = ClusterSpec::new("prod", "supervisor-1/team-a", "1.33".parse()?)
//!     .options(options)
//!     .node_pool(NodePoolSpec::new("web", "best-effort-large").count(3));
//! let operation = cloud.clusters().create(&CreateCluster::new(spec, "platform")).await?;
//! println!("creating {operation}");
//! # Ok(())
//! # }
//! ```
//!
//! Cluster classes and package repositories are methods of [`Tanzu`].

mod addons;
mod auth;
mod autoscaling;
mod builder;
mod catalog;
mod classes;
mod client;
mod clusters;
mod config;
mod convert;
mod draft;
mod error;
mod names;
mod options;
mod poll;
mod pools;
mod repositories;
mod review;
mod rules;
mod schema;
mod unreturned;
mod variables;
#[cfg(test)]
mod vendor_data;
mod wire;

use std::fmt;
use std::sync::Arc;

use anykube_core::provider::{Keys, Rules, async_trait};
use anykube_core::{
    Account, AddonLifecycle, Catalog, Cloud, Cluster, ClusterLifecycle, ClusterSpec, Connection,
    CredentialSource, Fault, NodePoolLifecycle, Operation, Progress, Provider, Result, Timing,
};

pub use anykube_http::Network;
pub use auth::Credentials;
pub use builder::TanzuBuilder;
pub use classes::{ClassVariable, ClusterClass};
use client::Client;
pub use options::{
    AddonOptions, ClusterNetwork, ClusterOptions, ControlPlane, OsImage, PoolOptions, RoleBindingScope,
};
pub use repositories::PackageRepository;

const NAME: &str = "tanzu";

/// One organisation in Tanzu Mission Control. Clones share their login and caches.
#[derive(Clone)]
pub struct Tanzu(Arc<Client>);

impl Tanzu {
    /// Starts a provider with these credentials. It reads no variable and no file.
    pub fn builder(credentials: Credentials) -> TanzuBuilder {
        TanzuBuilder::new(Keys::new(credentials))
    }

    /// Starts a provider whose credentials rotate. It logs in again whenever they change.
    pub fn builder_with_source(source: impl CredentialSource<Credentials>) -> TanzuBuilder {
        TanzuBuilder::new(Keys::rotating(source))
    }

    /// A provider from the variables of the vendor's Terraform provider, such as `TMC_ENDPOINT`.
    ///
    /// # Errors
    /// `Auth` if there are no credentials; `Invalid` if the variables contradict each other.
    pub fn from_env() -> Result<Self> {
        Self::connect(&Connection::from_env()?)
    }
}

impl fmt::Debug for Tanzu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tanzu").field("account", &self.0.account).finish_non_exhaustive()
    }
}

#[async_trait]
impl Provider for Tanzu {
    fn rules(&self) -> &'static dyn Rules {
        Self::RULES
    }

    fn account(&self) -> &Account {
        &self.0.account
    }

    fn timing(&self) -> Timing {
        self.0.timing()
    }

    fn clusters(&self) -> &dyn ClusterLifecycle {
        &*self.0
    }

    fn node_pools(&self) -> &dyn NodePoolLifecycle {
        &*self.0
    }

    fn addons(&self) -> Option<&dyn AddonLifecycle> {
        Some(&*self.0)
    }

    fn catalog(&self) -> &dyn Catalog {
        &*self.0
    }

    async fn poll(&self, operation: &mut Operation) -> Result<Progress> {
        self.0.poll(operation, None).await
    }

    async fn poll_all(&self, operations: &mut [Operation]) -> Vec<Result<Progress>> {
        self.0.poll_all(operations).await
    }

    async fn review(&self, want: &ClusterSpec, seen: Option<&Cluster>) -> Result<Vec<Fault>> {
        self.0.review(want, seen).await
    }

    async fn refine_export(&self, cluster: &Cluster, spec: &mut ClusterSpec) -> Result<()> {
        self.0.refine_export(cluster, spec).await
    }

    fn refresh(&self) {
        self.0.catalogs.clear();
    }
}

impl Cloud for Tanzu {
    const NAME: &'static str = NAME;
    const SAMPLE: &'static str = include_str!("../sample.yaml");
    const RULES: &'static dyn Rules = &rules::TanzuRules;

    fn connect(connection: &Connection) -> Result<Self> {
        config::connect(connection)
    }
}
