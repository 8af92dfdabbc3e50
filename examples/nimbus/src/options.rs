//! The settings that only Nimbus has.

use anykube_core::provider::options;
use anykube_core::{Cloud, OptionSet};

use crate::Nimbus;

options! {
    /// A Nimbus pool's `options`. What is unset is unmanaged.
    PoolOptions {
        /// The size of each node's disk in GB, at least 20. A change replaces the pool.
        disk_gb: u32,
    }
}

impl OptionSet for PoolOptions {
    const CLOUD: &'static str = Nimbus::NAME;
}
