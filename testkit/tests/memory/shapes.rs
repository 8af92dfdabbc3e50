//! The sets of capabilities that the cloud can have. Together they take core down each branch that
//! a capability chooses.

use std::time::Duration;

use anykube_core::provider::{
    AddonFacts, Change, Constraints, Effect, OptionTypes, RequiredPools, Rules,
};
use anykube_core::{
    AddonSpec, Capabilities, ClusterSpec, Fault, Feature, Field, Impact, NodePool, NodePoolUpdate,
    Options, Pools, Scope,
};

use crate::options::{ClusterOptions, PoolOptions, group_of, is_system, system};
use crate::wire::{CHANNEL, NETWORK_ADDON, OPTIONAL_ADDON};

pub(crate) const FULL: usize = 0;
pub(crate) const BASIC: usize = 1;
pub(crate) const ONE_POOL: usize = 2;
pub(crate) const IN_PARTS: usize = 3;
pub(crate) const MANAGED: usize = 4;
pub(crate) const GROUPED: usize = 5;

pub(crate) struct Shape {
    pub(crate) capabilities: Capabilities,
    pub(crate) equal_cluster_names: bool,
    pub(crate) equal_pool_names: bool,
    /// Whether a listing of clusters holds their pools.
    pub(crate) lists_pools: bool,
    /// Whether a cluster is created and deleted without its pools and add-ons. Its id and theirs
    /// are then made of names, and come again.
    pub(crate) in_parts: bool,
    /// Whether it has release channels, a default add-on, one listing for all locations, pool tags
    /// that only a new pool can change, and bounds that move no node.
    pub(crate) managed: bool,
    /// Whether a cluster's id is its group and name, and a pool's its name. A cluster then needs a
    /// system pool, takes no changes while it is stopped, and loses nodes without a drain.
    pub(crate) grouped: bool,
}

pub(crate) static SHAPES: [Shape; 6] = [
    Shape {
        capabilities: Capabilities::new(
            Pools::AtLeastOne,
            Impact::Destructive,
            &[
                Feature::RenameCluster,
                Feature::ClusterTags,
                Feature::MarkExisting,
                Feature::StoredProtection,
                Feature::StopCluster,
                Feature::AssociatedResources,
                Feature::ForceDelete,
                Feature::KubeconfigLifetime,
                Feature::PrivateKubeconfig,
                Feature::RenamePool,
                Feature::ConcurrentPoolChanges,
                Feature::SeveralMachineTypes,
                Feature::Autoscaling,
                Feature::ScaleToZero,
                Feature::Labels,
                Feature::Taints,
                Feature::PoolTags,
                Feature::PoolVersions,
                Feature::ListNodes,
                Feature::RemoveNode,
                Feature::ReplaceNode,
                Feature::Addons,
                Feature::AddonVersions,
                Feature::AddonConfig,
            ],
        ),
        equal_cluster_names: true,
        equal_pool_names: true,
        lists_pools: true,
        in_parts: false,
        managed: false,
        grouped: false,
    },
    Shape {
        capabilities: Capabilities::new(
            Pools::Any,
            Impact::Destructive,
            &[
                Feature::MarkExisting,
                Feature::OptionalMachineType,
                Feature::Autoscaling,
                Feature::ScaleToZero,
            ],
        ),
        equal_cluster_names: false,
        equal_pool_names: false,
        lists_pools: false,
        in_parts: false,
        managed: false,
        grouped: false,
    },
    Shape {
        capabilities: Capabilities::new(
            Pools::One,
            Impact::Rolling,
            &[Feature::StopCluster, Feature::ListNodes],
        ),
        equal_cluster_names: true,
        equal_pool_names: false,
        lists_pools: true,
        in_parts: false,
        managed: false,
        grouped: false,
    },
    Shape {
        capabilities: Capabilities::new(
            Pools::Any,
            Impact::Destructive,
            &[
                Feature::ClusterTags,
                Feature::MarkExisting,
                Feature::StoredProtection,
                Feature::KubeconfigCredentials,
                Feature::ConcurrentPoolChanges,
                Feature::Autoscaling,
                Feature::CountWithinBounds,
                Feature::ScaleToZero,
                Feature::Labels,
                Feature::Taints,
                Feature::PoolVersions,
                Feature::ListNodes,
                Feature::Addons,
                Feature::AddonVersions,
                Feature::AddonConfig,
                Feature::RepairAddon,
            ],
        ),
        equal_cluster_names: false,
        equal_pool_names: false,
        lists_pools: false,
        in_parts: true,
        managed: false,
        grouped: false,
    },
    Shape {
        capabilities: Capabilities::new(
            Pools::Any,
            Impact::Rolling,
            &[
                Feature::ClusterTags,
                Feature::MarkExisting,
                Feature::StoredProtection,
                Feature::ConcurrentPoolChanges,
                Feature::Autoscaling,
                Feature::ScaleToZero,
                Feature::PoolTags,
                Feature::PoolVersions,
                Feature::ListNodes,
                Feature::Addons,
            ],
        ),
        equal_cluster_names: false,
        equal_pool_names: false,
        lists_pools: true,
        in_parts: false,
        managed: true,
        grouped: false,
    },
    Shape {
        capabilities: Capabilities::new(
            Pools::AtLeastOne,
            Impact::Destructive,
            &[
                Feature::ClusterTags,
                Feature::MarkExisting,
                Feature::StoredProtection,
                Feature::StopCluster,
                Feature::Repair,
                Feature::AdminKubeconfig,
                Feature::DnsKubeconfig,
                Feature::ConcurrentPoolChanges,
                Feature::Autoscaling,
                Feature::ScaleToZero,
                Feature::Labels,
                Feature::Taints,
                Feature::PoolTags,
                Feature::PoolVersions,
                Feature::ListNodes,
                Feature::RemoveNode,
            ],
        ),
        equal_cluster_names: false,
        equal_pool_names: false,
        lists_pools: true,
        in_parts: false,
        managed: false,
        grouped: true,
    },
];

impl Shape {
    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.capabilities.has(feature)
    }

    pub(crate) fn has_one_pool(&self) -> bool {
        self.capabilities.pools == Pools::One
    }
}

impl Rules for Shape {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn option_types(&self) -> OptionTypes {
        let none = OptionTypes::default();
        if self.grouped {
            none.cluster::<ClusterOptions>().pool::<PoolOptions>()
        } else {
            none
        }
    }

    fn constraints(&self) -> Constraints {
        let mut constraints = Constraints::default();
        constraints.reuses_ids = self.grouped;
        constraints.pools_block_deletion = self.in_parts;
        constraints.ends_nodes_without_drain = self.in_parts;
        constraints.step_limit = self.in_parts.then_some(Duration::from_hours(3));
        let required = RequiredPools::new("system", is_system);
        constraints.required_pools = self.grouped.then_some(required);
        constraints.removes_nodes_without_drain = self.grouped;
        constraints.stopped_clusters_take_no_changes = self.grouped;
        constraints
    }

    fn check(&self, want: &ClusterSpec) -> Vec<Fault> {
        if self.grouped && group_of(&want.options).is_none() {
            return vec![Fault::new("options.group", "a cluster needs a group")];
        }
        Vec::new()
    }

    fn narrow_scope(&self, want: &ClusterSpec) -> Option<Scope> {
        Some(Scope::all().project(group_of(&want.options)?))
    }

    fn identity(&self, name: &str, options: &Options) -> Option<String> {
        Some(format!("{}/{name}", group_of(options)?))
    }

    fn ignores_tag(&self, spec_options: &Options, key: &str) -> bool {
        let ignored = spec_options.values().get("ignoredTag");
        ignored.is_some_and(|ignored| ignored == key)
    }

    fn scope(&self, want: &ClusterSpec) -> Scope {
        if self.managed || self.grouped {
            Scope::all()
        } else {
            Scope::at(&want.location)
        }
    }

    fn catalog_scope(&self, want: &ClusterSpec) -> Scope {
        let mut scope = Scope::at(&want.location);
        let channel = want.tags.as_ref().and_then(|tags| tags.get(CHANNEL));
        if let Some(channel) = channel.filter(|_| self.managed) {
            scope.qualifiers.insert(CHANNEL.into(), channel.clone());
        }
        scope
    }

    fn effect(&self, change: &Change<'_>) -> Option<Effect> {
        if change.edit.option() == Some("ignoredTag") {
            return Some(Effect::Nothing);
        }
        let retags_a_pool = change.pool.is_some() && change.edit.kind() == Field::Tags;
        (self.managed && retags_a_pool).then_some(Effect::Replace)
    }

    fn split_pool_update(&self, update: NodePoolUpdate, _: &NodePool) -> Vec<NodePoolUpdate> {
        if !self.managed || update.count.is_none() {
            return vec![update];
        }
        let mut bounds = update.clone();
        bounds.count = None;
        vec![bounds, update]
    }

    fn first_call(&self, want: &ClusterSpec) -> ClusterSpec {
        let mut first = want.clone();
        if self.in_parts {
            first.node_pools.clear();
            first.addons.clear();
        }
        let pools = &mut first.node_pools;
        if self.grouped
            && pools.iter().all(|it| is_system(&it.options) != Some(true))
            && let Some(open) = pools.iter_mut().find(|it| it.options.is_empty())
        {
            open.options = system(true);
        }
        first
    }

    fn addon(&self, want: &AddonSpec) -> AddonFacts {
        let mut facts = AddonFacts::new(want.name.as_str(), &want.name);
        if want.name == NETWORK_ADDON {
            facts.needed_by = Some(|_| true);
        }
        facts.rolls_nodes = self.managed && want.name == OPTIONAL_ADDON;
        facts
    }
}
