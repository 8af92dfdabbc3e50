//! What core passes to a driver, and what it gets back. These structs may gain fields.

use std::fmt;

use crate::{
    Cluster, ClusterRef, ClusterSpec, ClusterUpdate, Fault, NodePool, NodePoolUpdate, Options,
    PoolId, Result, Scope, Version,
};

/// Asks for the clusters in a scope. The other fields only allow savings: it is always right to
/// list them all, with their dates.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ListClusters<'a> {
    /// Where to look.
    pub scope: &'a Scope,
    /// Only clusters of this name are needed. Core drops the others, so a loose filter will do.
    pub name: Option<&'a str>,
    /// The answer may be [`ClusterListing::too_long`](super::ClusterListing::too_long).
    pub only_if_short: bool,
    /// [`Cluster::created`] is needed even if it costs further requests. Only a sweep asks for
    /// that. A cloud whose other reads lack the date has to give a [`Cluster::uid`].
    pub needs_dates: bool,
}

impl<'a> ListClusters<'a> {
    /// Asks for all of them.
    pub fn new(scope: &'a Scope) -> Self {
        Self {
            scope,
            name: None,
            only_if_short: false,
            needs_dates: false,
        }
    }
}

/// Asks for the account's clusters that a scope leaves out.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ListElsewhere<'a> {
    /// Where core has looked already.
    pub scope: &'a Scope,
    /// Only clusters of these names are needed, though it is always right to list them all. **If it
    /// is empty, all are needed.**
    pub names: &'a [String],
}

/// Asks for one cluster.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GetCluster<'a> {
    /// The cluster.
    pub cluster: &'a ClusterRef,
    /// The options that it will be compared with, if any. An option that costs a read of its own is
    /// needed only if it is among them.
    pub spec_options: &'a Options,
}

/// Asks for a cluster's pools.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ListPools<'a> {
    /// The cluster.
    pub cluster: &'a ClusterRef,
    /// Set if they will be compared with a spec. Only then are the reads needed that tell an
    /// unlisted option, or whether a pool is [`behind`](NodePool::behind).
    pub comparison: Option<Comparison<'a>>,
}

impl<'a> ListPools<'a> {
    pub(crate) fn new(cluster: &'a ClusterRef) -> Self {
        Self {
            cluster,
            comparison: None,
        }
    }
}

/// A cluster, and the spec that it is compared with.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Comparison<'a> {
    /// The spec.
    pub want: &'a ClusterSpec,
    /// The cluster, as it was just read.
    pub seen: &'a Cluster,
}

/// Asks for an upgrade of a cluster by one step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct UpgradeCluster<'a> {
    /// The cluster.
    pub cluster: &'a ClusterRef,
    /// The version to reach.
    pub to: &'a Version,
    /// As for [`ClusterUpdate::spec_options`](field@ClusterUpdate::spec_options).
    pub spec_options: &'a Options,
}

/// Asks for an upgrade of a pool, at most to the control plane's version.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct UpgradePool<'a> {
    /// The pool's cluster.
    pub cluster: &'a ClusterRef,
    /// The pool.
    pub pool: &'a PoolId,
    /// The version to reach.
    pub to: &'a Version,
    /// As for [`NodePoolUpdate::spec_options`](field@NodePoolUpdate::spec_options).
    pub spec_options: &'a Options,
}

type ClusterCheck<'a> = dyn Fn(&Cluster) -> Result<()> + Sync + 'a;
type PoolCheck<'a> = dyn Fn(Option<&Cluster>, &NodePool) -> Result<()> + Sync + 'a;

/// Asks for a change to a cluster.
///
/// Whether the change is allowed depends on the cluster, which the driver has to read anyway. So
/// the driver reads it, and gets the update from [`check`](Self::check).
pub struct UpdateCluster<'a> {
    /// The cluster.
    pub cluster: &'a ClusterRef,
    pub(crate) update: &'a ClusterUpdate,
    pub(crate) check: &'a ClusterCheck<'a>,
}

impl<'a> UpdateCluster<'a> {
    /// The update, if it can be made in place to the cluster as it is now. A driver that reports
    /// success without this fails the call.
    ///
    /// # Errors
    /// `Unsupported` or `Invalid`, naming what cannot be done.
    pub fn check(&self, present: &Cluster) -> Result<&'a ClusterUpdate> {
        (self.check)(present)?;
        Ok(self.update)
    }

    /// The update before its check, for a driver that needs it to know what to read.
    pub fn unchecked(&self) -> &'a ClusterUpdate {
        self.update
    }
}

impl fmt::Debug for UpdateCluster<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UpdateCluster")
            .field("cluster", self.cluster)
            .finish_non_exhaustive()
    }
}

/// Asks for a change to a pool. It is used like [`UpdateCluster`].
pub struct UpdatePool<'a> {
    /// The pool's cluster.
    pub cluster: &'a ClusterRef,
    /// The pool.
    pub pool: &'a PoolId,
    pub(crate) update: &'a NodePoolUpdate,
    pub(crate) check: &'a PoolCheck<'a>,
}

impl<'a> UpdatePool<'a> {
    /// The update, if it can be made in place to the pool as it is now. A driver that reports
    /// success without this fails the call. The `cluster`, if the driver has read it, is passed on
    /// to [`Rules::effect`](crate::provider::Rules::effect).
    ///
    /// # Errors
    /// `Unsupported` or `Invalid`, naming what cannot be done.
    pub fn check(
        &self,
        cluster: Option<&Cluster>,
        present: &NodePool,
    ) -> Result<&'a NodePoolUpdate> {
        (self.check)(cluster, present)?;
        Ok(self.update)
    }

    /// The update before its check, for a driver that needs it to know what to read.
    pub fn unchecked(&self) -> &'a NodePoolUpdate {
        self.update
    }
}

impl fmt::Debug for UpdatePool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UpdatePool")
            .field("cluster", self.cluster)
            .field("pool", self.pool)
            .finish_non_exhaustive()
    }
}

/// Asks what the cloud has against a spec.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReviewRequest<'a> {
    /// The spec.
    pub want: &'a ClusterSpec,
    /// The cluster with its pools and the add-ons that `want` names, or `None` if it is to be
    /// created.
    pub seen: Option<&'a Cluster>,
    /// No warning will be shown, so none need be looked for.
    pub faults_only: bool,
}

impl<'a> ReviewRequest<'a> {
    /// A request for faults and warnings.
    pub fn new(want: &'a ClusterSpec, seen: Option<&'a Cluster>) -> Self {
        Self {
            want,
            seen,
            faults_only: false,
        }
    }

    /// Whether warnings would be shown, once `faults` have been found.
    pub fn wants_warnings(&self, faults: &[Fault]) -> bool {
        !self.faults_only && faults.is_empty()
    }
}

/// The answer to a [`ReviewRequest`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Review {
    /// What the cloud would refuse.
    pub faults: Vec<Fault>,
    /// What the user should know before the change, such as a limit that may be in the way.
    pub warnings: Vec<String>,
}

impl From<Vec<Fault>> for Review {
    fn from(faults: Vec<Fault>) -> Self {
        Self {
            faults,
            warnings: Vec::new(),
        }
    }
}
