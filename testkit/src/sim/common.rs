//! Parts from which to build a [`Simulation`](super::Simulation).
//!
//! They do the work that is the same for every cloud. A vendor's limits, defaults and words stay
//! with its simulation, which passes them in or words the outcome.

mod dates;
mod document;
mod ids;
mod kubeconfig;
mod kubernetes;
mod paging;
mod paths;
pub mod schema;
#[cfg(any(feature = "azure", feature = "gcp"))]
pub mod signing_key;
mod version;

pub use dates::{Calendar, DateFormat, real_time_after, whole_milliseconds, whole_seconds};
pub use document::Document;
pub use ids::{digest, fingerprint, uuid};
pub use kubeconfig::{Credentials, Kubeconfig, Layout, encoded_pem};
pub use kubernetes::{is_cidr, is_label_part, taint_text};
pub use paging::Page;
pub use paths::match_path;
pub use version::Version;

/// The key of the tag or label that holds a resource's ownership mark.
pub const OWNER_KEY: &str = "anykube-owner";
