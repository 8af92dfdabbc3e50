//! Controls for the subscription: its catalogue, quotas, policies, rights and rate limits.

use crate::sim::azure::AzureSim;
use crate::sim::azure::catalog::MachineType;
use crate::sim::azure::versions::Versions;

impl AzureSim {
    /// Makes a resource group.
    pub fn add_group(&mut self, name: &str) {
        self.catalog.groups.insert(name.to_lowercase(), name.into());
    }

    /// Offers a machine type in every region, with 4 GB for each CPU.
    pub fn offer_machine_type(&mut self, name: &str, cpus: u32) {
        let offer = MachineType::new(name, "standardOtherFamily", cpus, cpus.saturating_mul(4));
        self.catalog.machine_types.push(offer);
    }

    /// Offers these full versions and no others, all with the usual support. The first one's minor
    /// is the default. A cluster whose minor is not among them is unsupported.
    pub fn offer_only_versions(&mut self, versions: &[&str]) {
        self.versions = Versions::only(versions);
    }

    /// Limits the CPUs of all nodes in each region. A write that needs more is refused, and a
    /// pool's upgrade needs one surge node. There is no limit at first.
    pub fn set_cpu_quota(&mut self, cpus: Option<u32>) {
        self.hazards.cpu_quota = cpus;
    }

    /// Limits the clusters in each region. There is no limit at first.
    pub fn set_cluster_quota(&mut self, clusters: Option<usize>) {
        self.hazards.cluster_quota = clusters;
    }

    /// While on, work that needs new machines is accepted, and then fails with
    /// `OverconstrainedAllocationRequest`. So does its repair.
    pub fn stock_out(&mut self, on: bool) {
        self.hazards.is_out_of_stock = on;
    }

    /// Azure Policy puts this tag on every cluster and pool, now and again with each write.
    pub fn add_policy_tag(&mut self, key: &str, value: &str) {
        self.hazards.policy_tags.insert(key.into(), value.into());
        for cluster in self.clusters.values_mut() {
            self.hazards.add_policy_tags(cluster);
        }
    }

    /// Azure Policy refuses a write that leaves a cluster without this tag.
    pub fn require_tag(&mut self, key: &str) {
        self.hazards.required_tag = Some(key.into());
    }

    /// The caller's rights now cover only these resource groups. Calls in others give 403, as do
    /// the listings of machine types and of the whole subscription's clusters.
    pub fn narrow_rights(&mut self, groups: &[&str]) {
        let groups = groups.iter().map(|group| group.to_lowercase());
        self.hazards.allowed_groups = Some(groups.collect());
    }

    /// The operation of this name, such as `managed_clusters_list_cluster_admin_credentials`, now
    /// gives 403.
    pub fn deny(&mut self, operation: &str) {
        self.hazards.denied_operations.insert(operation.into());
    }

    /// The subscription is not registered for AKS, so that a create gives 409.
    pub fn unregister_provider(&mut self) {
        self.hazards.is_unregistered = true;
    }

    /// The URLs of operations and next pages now begin with this origin, such as another server's
    /// `http://127.0.0.1:PORT`, and not with the request's own.
    pub fn link_to(&mut self, origin: &str) {
        self.hazards.link_origin = Some(origin.into());
    }

    /// Turns [`documented_buckets`](crate::sim::azure::Switches::documented_buckets) on or off.
    pub fn set_documented_buckets(&mut self, on: bool) {
        self.switches.documented_buckets = on;
    }

    /// How many calls the documented buckets have answered with 429.
    pub fn throttled_calls(&self) -> usize {
        self.buckets.refusals
    }
}
