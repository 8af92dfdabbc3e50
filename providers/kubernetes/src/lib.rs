//! Gates that speak to a cluster's own Kubernetes API.
//!
//! [`Drain`] moves a pool's pods away before the pool is deleted, and [`NodeCheck`] holds later
//! waves back until a cluster's nodes and system workloads are well. Both get their credentials
//! from the cluster's cloud, as [`Access`] says, and need a route to the API.
//!
//! ```
//! use anykube_core::Fleet;
//! use anykube_kubernetes::{Access, Drain, NodeCheck};
//!
//! fn with_care(fleet: Fleet) -> Fleet {
//!     let access = Access::default().private(true);
//!     fleet
//!         .gate(Drain::new(access.clone()))
//!         .gate(NodeCheck::new(access))
//! }
//! ```

mod access;
mod api;
mod check;
mod drain;
#[cfg(test)]
mod fixtures;
mod objects;
mod pools;
mod selector;
mod taints;
mod wait;

pub use access::Access;
pub use check::NodeCheck;
pub use drain::Drain;

/// The annotation on each node that a [`Drain`] has cordoned. Its value is `OWNER/POOL`: the
/// fleet's owner, which is empty for [`Drain::delete_pool`], and the pool's id.
pub const CORDON_ANNOTATION: &str = "anykube-cordon";
