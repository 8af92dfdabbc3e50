//! What a sweep asks of the clusters that it takes.

use std::time::Duration;

use jiff::Timestamp;

use crate::Cluster;

/// Which of an owner's clusters a [sweep](crate::Fleet::sweep) takes. It needs an age or a tag, and
/// all that is given must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SweepFilter {
    pub(crate) older_than: Option<Duration>,
    pub(crate) tags: Vec<(String, String)>,
}

impl SweepFilter {
    /// Takes only clusters that were created at least this long ago.
    #[must_use]
    pub fn older_than(mut self, age: Duration) -> Self {
        self.older_than = Some(age);
        self
    }

    /// Takes only clusters that have this tag in the cloud.
    #[must_use]
    pub fn tag(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.tags.push((key.into(), value.into()));
        self
    }
}

/// The filter by which a sweep chose a cluster, which has to hold until that is deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Swept {
    pub(crate) filter: SweepFilter,
    /// Ages count up to here. So where an id can be used again, a later cluster does not pass.
    pub(crate) listed: Timestamp,
    /// The cluster's date in the sweep's listing, which later reads may lack.
    pub(crate) created: Option<Timestamp>,
    /// The uid of the cluster that has this date.
    pub(crate) uid: Option<String>,
}

impl Swept {
    pub(crate) fn new(filter: &SweepFilter, listed: Timestamp, cluster: &Cluster) -> Self {
        Self {
            filter: filter.clone(),
            listed,
            created: cluster.created,
            uid: cluster.uid.clone(),
        }
    }
}
