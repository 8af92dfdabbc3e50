//! What can be judged without the cloud.

mod check;

use anykube_core::provider::{Change, Effect, OptionTypes, Rules};
use anykube_core::{
    AddonId, AddonSpec, Capabilities, Cluster, ClusterSpec, Edit, Fault, Feature, Impact, NodePool, Pools,
    Scaling,
};

use crate::classes::has_moved_on;
use crate::variables::GENERATED;
use crate::{AddonOptions, ClusterOptions, PoolOptions, addons, unreturned};

static CAPABILITIES: Capabilities = Capabilities::new(
    Pools::AtLeastOne,
    Impact::Rolling,
    &[
        Feature::ClusterTags,
        Feature::MarkExisting,
        Feature::StoredProtection,
        Feature::ForceDelete,
        Feature::OptionalMachineType,
        Feature::Autoscaling,
        Feature::ScaleToZero,
        Feature::Labels,
        Feature::Taints,
        Feature::PoolTags,
        Feature::Addons,
        Feature::AddonVersions,
        Feature::AddonConfig,
    ],
);

pub(crate) struct TanzuRules;

impl Rules for TanzuRules {
    fn capabilities(&self) -> &Capabilities {
        &CAPABILITIES
    }

    fn option_types(&self) -> OptionTypes {
        OptionTypes::default().cluster::<ClusterOptions>().pool::<PoolOptions>().addon::<AddonOptions>()
    }

    fn check(&self, want: &ClusterSpec) -> Vec<Fault> {
        check::faults(want)
    }

    fn effect(&self, change: &Change<'_>) -> Option<Effect> {
        let details = change.pool.map(|pool| &pool.details).or(change.cluster.map(|it| &it.details))?;
        if change.addon.is_none() && unreturned::covers(details, change.edit) {
            return Some(Effect::NotCompared);
        }
        match (change.pool, change.addon) {
            (Some(_), _) => pool_effect(change.edit),
            (_, Some(_)) => (change.edit.option() == Some("package")).then_some(Effect::Replace),
            _ => cluster_effect(change.edit),
        }
    }

    fn first_call(&self, want: &ClusterSpec) -> ClusterSpec {
        let mut first = want.clone();
        first.addons.clear();
        first
    }

    /// Only the cluster's total is known, so all that the other pools need not hold is taken to be this one's.
    fn most_nodes(&self, cluster: &Cluster, pool: &NodePool) -> Option<u32> {
        let total: u32 = cluster.details.get("nodeCount")?.as_u64()?.try_into().ok()?;
        let control_plane =
            cluster.options.get::<ClusterOptions>().ok()?.control_plane.and_then(|plane| plane.replicas);
        let others = cluster.pools().iter().filter(|other| other.id != pool.id && other.state.is_ready());
        let certain = others.filter_map(|other| other.count.or(other.scaling.map(Scaling::least)));
        Some(pool.scaling?.clamp(certain.chain(control_plane).fold(total, u32::saturating_sub)))
    }

    fn catalog_name(&self, want: &AddonSpec) -> String {
        addons::package_name(&want.name, &want.options.get().unwrap_or_default())
    }

    fn addon_id(&self, want: &AddonSpec) -> AddonId {
        addons::install_name(&want.name, &want.options.get().unwrap_or_default()).to_string().into()
    }
}

fn cluster_effect(edit: &Edit) -> Option<Effect> {
    let path: Vec<&str> = edit.path.strip_prefix("options.")?.split('.').collect();
    Some(match path[..] {
        ["waitForKubeconfig"] if edit.from.is_null() && edit.to == true => Effect::Nothing,
        // A Supervisor does not report its core add-ons.
        ["coreAddons", ..] if edit.from.is_null() => Effect::NotCompared,
        ["coreAddons" | "network", ..] => Effect::Replace,
        ["clusterClass"]
            if edit.from.as_str().zip(edit.to.as_str()).is_some_and(|(from, to)| has_moved_on(from, to)) =>
        {
            Effect::Nothing
        }
        ["variables", name, ..] | ["controlPlane", "overrides", name, ..] => variable_effect(name),
        ["clusterClass"] | ["controlPlane", "osImage", ..] => Effect::Rolling,
        _ => Effect::InPlace,
    })
}

fn pool_effect(edit: &Edit) -> Option<Effect> {
    match edit.path.split('.').collect::<Vec<_>>()[..] {
        ["options", "workerClass" | "failureDomain"] => Some(Effect::Replace),
        ["options", "overrides", name, ..] => Some(variable_effect(name)),
        ["options", "osImage", ..] | ["labels" | "taints"] => Some(Effect::Rolling),
        _ => None,
    }
}

fn variable_effect(name: &str) -> Effect {
    if GENERATED.contains(&name) { Effect::NotCompared } else { Effect::Rolling }
}
