//! The settings that only AKS has. What is unset is unmanaged.

pub(crate) mod autoscaler;
pub(crate) mod cluster;
pub(crate) mod fields;
pub(crate) mod maintenance;
pub(crate) mod pool;
pub(crate) mod words;

pub use self::autoscaler::*;
pub use self::cluster::*;
pub use self::maintenance::*;
pub use self::pool::*;
pub use self::words::*;
