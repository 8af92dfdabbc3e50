//! Service offerings by node role.

use serde::{Deserialize, Serialize};

use crate::client::Params;
use crate::wire;

/// The id of each role's service offering. Operation handles store this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Offerings {
    pub(crate) worker: Option<String>,
    pub(crate) control: Option<String>,
    pub(crate) etcd: Option<String>,
}

impl Offerings {
    /// Those in effect: each role's own, else the cluster's default.
    pub(crate) fn of(cluster: &wire::Cluster) -> Self {
        let effective = |own: &Option<String>| own.clone().or_else(|| cluster.serviceofferingid.clone());
        Self {
            worker: effective(&cluster.workerofferingid),
            control: effective(&cluster.controlofferingid),
            etcd: effective(&cluster.etcdofferingid).filter(|_| cluster.has_etcd_nodes()),
        }
    }

    /// Whether the cluster has an offering for any role, rather than one for all its nodes.
    pub(crate) fn are_by_role(cluster: &wire::Cluster) -> bool {
        [&cluster.workerofferingid, &cluster.controlofferingid, &cluster.etcdofferingid]
            .iter()
            .any(|id| id.is_some())
    }

    /// Whether any role departs from the default offering. A scale call that names no offering would undo that.
    pub(crate) fn depart_from_default(cluster: &wire::Cluster) -> bool {
        let Self { worker, control, etcd } = Self::of(cluster);
        [worker, control, etcd].iter().any(|id| id.is_some() && *id != cluster.serviceofferingid)
    }

    pub(crate) fn add_to(&self, params: Params) -> Params {
        let ids = [("worker", &self.worker), ("control", &self.control), ("etcd", &self.etcd)];
        params.by_role("offering", ids.map(|(role, id)| (role, id.as_deref())))
    }
}
