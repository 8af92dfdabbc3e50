//! A real Kubernetes API server on loopback, alone or behind a simulated cluster.
//!
//! An [`ApiServer`] runs `etcd` and `kube-apiserver` from `PATH`. It has no kubelet, scheduler or
//! controller, so objects stay as a test writes them, their status included.
//! [`ApiServer::attach`] makes a simulated cluster's kubeconfig lead to it, and mirrors that
//! cluster's nodes into it.
//!
//! ```no_run
//! use anykube_testkit::kubernetes::{ApiServer, Pod};
//! use anykube_testkit::sim::{SeedCluster, SeedPool, Simulator};
//!
//! # async fn sample(sim: Simulator) -> std::io::Result<()> {
//! let id = sim.seed(&SeedCluster::new("prod").pool(SeedPool::new("web", 2)));
//! let server = ApiServer::start().await?;
//! let cluster = server.attach(&sim, &id).await?;
//!
//! let nodes = cluster.nodes_of(&sim.contents().clusters[0].pools[0].id).await?;
//! server.run_pod(&Pod::new("shop", "api-1", &nodes[0]).label("app", "api")).await?;
//! server.set_budget("shop", "api", ("app", "api"), 0).await?;
//! # Ok(())
//! # }
//! ```

mod attached;
mod audit;
mod client;
mod credentials;
mod mirror;
mod programs;
mod rights;
mod server;
mod token_review;
mod workloads;

pub use attached::AttachedCluster;
pub use audit::ApiRequest;
pub use programs::is_installed;
pub use server::ApiServer;
pub use workloads::Pod;

/// The user as whom an attached cluster's kubeconfig logs in.
pub const CLOUD_USER: &str = "cloud-user";
