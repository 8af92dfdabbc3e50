//! The settings for a cloud that keeps its clusters in groups. They are for the testkit's own
//! provider.

use anykube_core::{ClusterSpec, NodePoolSpec};

use super::Harness;
use crate::sim::Simulator;

#[derive(Clone, Copy)]
pub(in crate::suite) struct Groups {
    pub(in crate::suite) regroup: fn(&mut ClusterSpec),
    pub(in crate::suite) narrow_rights: fn(&Simulator),
    pub(in crate::suite) ignore_tag: fn(&mut ClusterSpec, &str),
}

impl Harness {
    /// `regroup` gives a spec another identity, `narrow_rights` lets only single groups be listed,
    /// and `ignore_tag` has a spec leave a tag to others.
    #[doc(hidden)]
    #[must_use]
    pub fn groups(
        mut self,
        regroup: fn(&mut ClusterSpec),
        narrow_rights: fn(&Simulator),
        ignore_tag: fn(&mut ClusterSpec, &str),
    ) -> Self {
        self.groups = Some(Groups {
            regroup,
            narrow_rights,
            ignore_tag,
        });
        self
    }

    /// `set` states whether a pool is of the required sort.
    #[doc(hidden)]
    #[must_use]
    pub fn pool_sort(mut self, set: fn(&mut NodePoolSpec, bool)) -> Self {
        self.set_sort = Some(set);
        self
    }
}
