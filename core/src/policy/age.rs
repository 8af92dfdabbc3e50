//! How old a cluster is.

use std::time::Duration;

use crate::{Cluster, Timestamp};

/// May 2014, before there was Kubernetes. An earlier date is a cloud's way to say "not set".
const EARLIEST_SECOND: i64 = 1_400_000_000;

/// The cluster's age at `now`, unless its date is missing, a zero date or in the future.
pub(crate) fn age(cluster: &Cluster, now: Timestamp) -> Option<Duration> {
    time_since(cluster.created?, now)
}

/// The same, for a cluster that was created then.
pub(crate) fn time_since(created: Timestamp, now: Timestamp) -> Option<Duration> {
    if created.as_second() < EARLIEST_SECOND {
        return None;
    }
    now.duration_since(created).try_into().ok()
}
