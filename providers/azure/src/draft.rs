//! Specs and updates as request bodies.

pub(crate) mod addon;
pub(crate) mod cluster;
pub(crate) mod pool;
