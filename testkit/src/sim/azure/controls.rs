//! The methods by which a test sets up and inspects what only this cloud has.

mod clusters;
mod logins;
mod pools;
mod subscription;

use super::AzureSim;
use super::state::{Cluster, Pool};
use crate::sim::Context;

impl AzureSim {
    /// The cluster of this id, or the oldest of this name, brought up to date.
    pub(super) fn cluster(&mut self, id: &str, context: &Context) -> Result<&mut Cluster, String> {
        self.settle(context);
        let mut key = id.to_lowercase();
        if !self.clusters.contains_key(&key) {
            let named = self.clusters.values().filter(|cluster| cluster.name == id);
            if let Some(oldest) = named.min_by_key(|cluster| cluster.serial) {
                key = oldest.key();
            }
        }
        let found = self.clusters.get_mut(&key);
        found.ok_or_else(|| format!("there is no cluster {id}"))
    }

    pub(super) fn pool(
        &mut self,
        cluster: &str,
        name: &str,
        context: &Context,
    ) -> Result<&mut Pool, String> {
        let found = self.cluster(cluster, context)?.pool_mut(name);
        found.ok_or_else(|| format!("there is no pool {name}"))
    }
}
