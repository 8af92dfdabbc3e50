//! What the subscription holds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;

use super::SUBSCRIPTION;
use super::json::{count, key_like};
use crate::sim::common::{Document, uuid};

/// The time of what never happens.
pub(super) const NEVER: Duration = Duration::MAX;
pub(super) const AKS: &str = "Microsoft.ContainerService";

/// What a test has made go wrong.
#[derive(Debug, Default)]
pub(super) struct Hazards {
    pub(super) next_error: Option<Value>,
    pub(super) recovery_delay: Option<Duration>,
    pub(super) is_out_of_stock: bool,
    pub(super) lacks_capacity: bool,
    pub(super) cpu_quota: Option<u32>,
    pub(super) cluster_quota: Option<usize>,
    pub(super) policy_tags: BTreeMap<String, String>,
    pub(super) required_tag: Option<String>,
    /// In lower case.
    pub(super) allowed_groups: Option<BTreeSet<String>>,
    pub(super) denied_operations: BTreeSet<String>,
    pub(super) is_unregistered: bool,
    pub(super) link_origin: Option<String>,
}

impl Hazards {
    pub(super) fn add_policy_tags(&self, cluster: &mut Cluster) {
        for (key, value) in &self.policy_tags {
            let pools = cluster.pools.iter_mut().map(|pool| &mut pool.settings);
            for settings in pools.chain([&mut cluster.settings]) {
                let key = key_like(&settings["tags"], key).unwrap_or(key).to_owned();
                settings["tags"][key] = value.as_str().into();
            }
        }
    }

    pub(super) fn allows(&self, group: &str) -> bool {
        let allowed = self.allowed_groups.as_ref();
        allowed.is_none_or(|groups| groups.contains(&group.to_lowercase()))
    }
}

/// How the work on a cluster or pool stands.
#[derive(Clone, Debug, Default)]
pub(super) struct Status {
    /// The number of the operation in flight. A pool may share its cluster's.
    pub(super) operation: Option<usize>,
    /// The `provisioningState` that this operation gives.
    pub(super) activity: String,
    /// Why the last operation failed.
    pub(super) error: Option<Value>,
    /// Counts the changes that give it a new entity tag. It has none at 0.
    pub(super) revision: u64,
    /// What reads show until this time.
    pub(super) stale: Option<(Duration, Value)>,
}

impl Status {
    pub(super) fn state(&self) -> &str {
        match (self.operation, &self.error) {
            (Some(_), _) => &self.activity,
            (None, Some(error)) => failed_state(error),
            (None, None) => "Succeeded",
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.operation.is_none() && self.error.is_some()
    }

    pub(super) fn is_deleting(&self) -> bool {
        self.state() == "Deleting"
    }

    /// Notes a change that reads show at once.
    pub(super) fn touch(&mut self) {
        self.revision += 1;
        self.stale = None;
    }

    pub(super) fn stale_at(&self, now: Duration) -> Option<Value> {
        let (until, shown) = self.stale.as_ref()?;
        (now < *until).then(|| shown.clone())
    }

    fn etag(&self, owner: &str) -> Option<String> {
        (self.revision > 0).then(|| uuid(&format!("{} of {owner}", self.revision)))
    }
}

/// The state of an operation that has ended with this error, and of its target.
pub(super) fn failed_state(error: &Value) -> &'static str {
    if error["code"] == "Canceled" {
        "Canceled"
    } else {
        "Failed"
    }
}

/// A cluster's id, as replies spell it.
pub(super) fn cluster_id(group: &str, name: &str) -> String {
    let group = format!("/subscriptions/{SUBSCRIPTION}/resourcegroups/{group}");
    format!("{group}/providers/{AKS}/managedClusters/{name}")
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cluster {
    pub(super) serial: u64,
    pub(super) group: String,
    pub(super) name: String,
    pub(super) location: String,
    /// When a client created it, unless it was seeded.
    pub(super) created: Option<Duration>,
    /// When it was created or seeded.
    pub(super) exists_since: Duration,
    /// The fields that a client can set, with their defaults and without the pools.
    pub(super) settings: Value,
    /// The control plane's full version.
    pub(super) version: String,
    pub(super) status: Status,
    /// Whether its addresses and identities have been made.
    pub(super) is_provisioned: bool,
    pub(super) is_stopped: bool,
    /// Oldest first.
    pub(super) pools: Vec<Pool>,
    pub(super) pools_made: u64,
    /// The `properties` of its maintenance windows, by name.
    pub(super) windows: BTreeMap<String, Value>,
}

impl Cluster {
    pub(super) fn id(&self) -> String {
        cluster_id(&self.group, &self.name)
    }

    pub(super) fn key(&self) -> String {
        self.id().to_lowercase()
    }

    pub(super) fn properties(&self) -> &Value {
        &self.settings["properties"]
    }

    pub(super) fn dns_prefix(&self) -> &str {
        let properties = self.properties();
        let prefix = properties["dnsPrefix"].as_str();
        prefix.unwrap_or(properties["fqdnSubdomain"].text())
    }

    pub(super) fn is_private(&self) -> bool {
        self.properties()["apiServerAccessProfile"]["enablePrivateCluster"].is_on()
    }

    pub(super) fn has_identity(&self) -> bool {
        !matches!(self.settings["identity"]["type"].text(), "" | "None")
    }

    pub(super) fn has_entra(&self) -> bool {
        self.properties()["aadProfile"]["managed"].is_on()
    }

    /// Whether neither it nor this pool of it is stopped.
    pub(super) fn runs(&self, pool: &Pool) -> bool {
        !self.is_stopped && !pool.is_stopped
    }

    pub(super) fn etag(&self) -> Option<String> {
        self.status.etag(&format!("cluster {}", self.serial))
    }

    pub(super) fn pool_etag(&self, pool: &Pool) -> Option<String> {
        let owner = format!("pool {} in {}", pool.serial, self.serial);
        pool.status.etag(&owner)
    }

    pub(super) fn pool(&self, name: &str) -> Option<&Pool> {
        let mut pools = self.pools.iter();
        pools.find(|pool| pool.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn pool_mut(&mut self, name: &str) -> Option<&mut Pool> {
        let mut pools = self.pools.iter_mut();
        pools.find(|pool| pool.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn pool_names(&self) -> Vec<String> {
        self.pools.iter().map(|pool| pool.name.clone()).collect()
    }

    /// Puts a pool in place of its namesake, or adds it.
    pub(super) fn store_pool(&mut self, mut pool: Pool) {
        if let Some(old) = self.pool_mut(&pool.name) {
            *old = pool;
            return;
        }
        self.pools_made += 1;
        pool.serial = self.pools_made;
        self.pools.push(pool);
    }

    pub(super) fn has_system_pool(&self) -> bool {
        let mut pools = self.pools.iter();
        pools.any(|pool| pool.is_system() && !pool.status.is_deleting())
    }

    pub(super) fn recover(&mut self) {
        if self.status.has_failed() {
            self.status.error = None;
            self.status.touch();
            self.is_provisioned = true;
        }
        for pool in &mut self.pools {
            if pool.status.has_failed() {
                pool.status.error = None;
                pool.status.touch();
                pool.boot();
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pool {
    pub(super) serial: u64,
    pub(super) name: String,
    /// When a client created it, unless it was seeded.
    pub(super) created: Option<Duration>,
    /// The `properties` that a client can set, with their defaults and without the count.
    pub(super) settings: Value,
    /// The nodes' full version.
    pub(super) version: String,
    pub(super) status: Status,
    pub(super) is_stopped: bool,
    pub(super) blocks_drains: bool,
    /// As many as it aims at. A stopped pool keeps them.
    pub(super) machines: Vec<Machine>,
    pub(super) machines_made: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Machine {
    pub(super) number: u32,
    pub(super) is_up: bool,
    pub(super) is_healthy: bool,
}

impl Pool {
    pub(super) fn count(&self) -> u32 {
        self.machines.len() as u32
    }

    pub(super) fn is_system(&self) -> bool {
        self.settings["mode"] == "System"
    }

    pub(super) fn is_spot(&self) -> bool {
        self.settings["scaleSetPriority"] == "Spot"
    }

    pub(super) fn is_windows(&self) -> bool {
        self.settings["osType"] == "Windows"
    }

    pub(super) fn bounds(&self) -> Option<(u32, u32)> {
        let bound = |name: &str| count(&self.settings[name]).unwrap_or(0);
        let is_on = self.settings["enableAutoScaling"].is_on();
        is_on.then(|| (bound("minCount"), bound("maxCount")))
    }

    /// The count, once the autoscaler has brought it within the bounds.
    pub(super) fn count_in_bounds(&self) -> u32 {
        match self.bounds() {
            Some((min, max)) => self.count().min(max).max(min),
            None => self.count(),
        }
    }

    pub(super) fn lacks_machines(&self) -> bool {
        self.machines.iter().any(|machine| !machine.is_up)
    }

    /// Ends the newest machines, or orders more.
    pub(super) fn resize(&mut self, count: u32) {
        self.machines.truncate(count as usize);
        while self.count() < count {
            self.machines.push(Machine {
                number: self.machines_made,
                is_up: false,
                is_healthy: true,
            });
            self.machines_made += 1;
        }
    }

    pub(super) fn boot(&mut self) {
        for machine in &mut self.machines {
            machine.is_up = true;
        }
    }
}
