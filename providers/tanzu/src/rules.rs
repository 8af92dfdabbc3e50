//! What can be judged without the cloud.

use anykube_core::provider::{Change, Effect, OptionTypes, Rules, names};
use anykube_core::{
    AddonId, AddonSpec, Capabilities, Cluster, ClusterSpec, Edit, Fault, Feature, Impact, NodePool,
    NodePoolSpec, Pools, Scaling, Tags,
};

use crate::classes::has_moved_on;
use crate::names::{ClusterName, Place, is_name};
use crate::variables::GENERATED;
use crate::{AddonOptions, ClusterOptions, PoolOptions, addons, marks, portable, unreturned};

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
        let mut check = Check(Vec::new());
        check.cluster(want);
        for (index, pool) in want.node_pools.iter().enumerate() {
            check.pool(&format!("nodePools[{index}]"), pool);
        }
        for (index, addon) in want.addons.iter().enumerate() {
            check.addon(&format!("addons[{index}]"), addon);
        }
        check.0
    }

    fn effect(&self, change: &Change<'_>) -> Option<Effect> {
        let details = change.pool.map_or(&change.cluster.details, |pool| &pool.details);
        if change.addon.is_none() && unreturned::was_written(details, change.edit) {
            return Some(Effect::Nothing);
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
        ["coreAddons", ..] if edit.from.is_null() => Effect::Nothing,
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
    if GENERATED.contains(&name) { Effect::Nothing } else { Effect::Rolling }
}

/// Core reports options that cannot be read, so here they count as unset.
struct Check(Vec<Fault>);

impl Check {
    fn name(&mut self, path: String, name: &str) {
        if !is_name(name) {
            let hint = "use 1 to 63 lower-case letters, digits, hyphens and dots, with a letter or digit at each end";
            self.0.push(Fault::new(path, format!("`{name}` cannot name a Kubernetes object")).hint(hint));
        }
    }

    /// The platform's keys and our marks are hidden when read, so they would differ for ever.
    fn unreserved(&mut self, path: &str, entries: Option<&Tags>) {
        for key in entries.into_iter().flat_map(Tags::keys).filter(|key| marks::is_reserved(key)) {
            self.0.push(Fault::new(format!("{path}.{key}"), "this key is reserved").hint("leave it out"));
        }
    }

    fn labels(&mut self, path: &str, labels: Option<&Tags>) {
        let fault =
            |(key, value): (&String, &String)| names::label_fault(format!("{path}.{key}"), key, value);
        self.0.extend(labels.into_iter().flatten().filter_map(fault));
    }

    fn cluster(&mut self, want: &ClusterSpec) {
        self.name("name".into(), &want.name);
        if let Err(error) = Place::parse(&want.location) {
            self.0.push(Fault::from_error("location", &error));
        }
        if let Some(Err(error)) = want.id.as_ref().map(|id| ClusterName::parse(id.as_str())) {
            self.0.push(Fault::from_error("id", &error));
        }
        self.unreserved("tags", want.tags.as_ref());

        let options: ClusterOptions = want.options.get().unwrap_or_default();
        let control_plane = options.control_plane.unwrap_or_default();
        self.unreserved("options.annotations", options.annotations.as_ref());
        self.unreserved("options.controlPlane.annotations", control_plane.annotations.as_ref());
        self.unreserved("options.controlPlane.labels", control_plane.labels.as_ref());
        self.labels("options.controlPlane.labels", control_plane.labels.as_ref());
        if control_plane.replicas == Some(0) {
            self.0.push(
                Fault::new("options.controlPlane.replicas", "a control plane needs a node")
                    .hint("use 1 or 3"),
            );
        }
    }

    fn pool(&mut self, at: &str, pool: &NodePoolSpec) {
        self.name(format!("{at}.name"), &pool.name);
        self.unreserved(&format!("{at}.tags"), pool.tags.as_ref());
        self.labels(&format!("{at}.tags"), pool.tags.as_ref());

        let options: PoolOptions = pool.options.get().unwrap_or_default();
        self.unreserved(&format!("{at}.options.annotations"), options.annotations.as_ref());
        let overrides = options.overrides.unwrap_or_default();
        for field in portable::FIELDS {
            for slot in field.slots.iter().filter(|slot| slot.get(&overrides).is_some()) {
                let key = slot.key.map(|key| format!(".{key}")).unwrap_or_default();
                let path = format!("{at}.options.overrides.{}{key}", slot.variable);
                let hint = format!("set the pool's `{}` instead", field.name);
                self.0.push(Fault::new(path, "anykube writes this override itself").hint(hint));
            }
        }
    }

    fn addon(&mut self, at: &str, addon: &AddonSpec) {
        self.name(format!("{at}.name"), &addon.name);
        let options: AddonOptions = addon.options.get().unwrap_or_default();
        options
            .namespace
            .iter()
            .for_each(|namespace| self.name(format!("{at}.options.namespace"), namespace));
        if options.package.is_some_and(|package| !names::is_domain(&package)) {
            let fault = Fault::new(format!("{at}.options.package"), "this is not a package's name");
            self.0.push(fault.hint("write it like cert-manager.tanzu.vmware.com"));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_offline_fault_is_reported_at_its_field() {
        let pool = NodePoolSpec::named("Web").label("a b", "c").label("example.test/tier", "web").options(
            PoolOptions::default()
                .override_variable("vmClass", "small")
                .override_variable("node", json!({"labels": {}})),
        );
        let spec = ClusterSpec::new("a_b", "supervisor-1", "1.33".parse().unwrap())
            .id("a")
            .tag("tmc.cloud.vmware.com/creator", "me")
            .node_pool(pool)
            .addon(AddonSpec::new("a").options(AddonOptions::new("*", "A")));
        let paths: Vec<_> = spec.faults(&TanzuRules).into_iter().map(|fault| fault.path).collect();
        let expected = [
            "nodePools[0].labels.a b",
            "name",
            "location",
            "id",
            "tags.tmc.cloud.vmware.com/creator",
            "nodePools[0].name",
            "nodePools[0].options.overrides.vmClass",
            "nodePools[0].options.overrides.node.labels",
            "addons[0].options.namespace",
            "addons[0].options.package",
        ];
        assert_eq!(paths, expected);
    }
}
