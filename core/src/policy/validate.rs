//! The checks on a spec that need neither credentials nor a cloud.

use std::collections::HashSet;

use crate::model::marks;
use crate::model::names::label_fault;
use crate::provider::OptionsType;
use crate::provider::{OptionTypes, Rules};
use crate::{
    AddonSpec, Capabilities, ClusterSpec, Fault, Feature, NodePoolSpec, Options, Pools, Scaling,
    Tags,
};

impl ClusterSpec {
    /// Every fault that can be found offline, by the rules of all clouds and of this one.
    pub fn faults(&self, rules: &dyn Rules) -> Vec<Fault> {
        let mut faults = self.setting_faults(rules);
        let mut stated = vec![("tags".to_owned(), &self.tags)];
        for (index, pool) in self.node_pools.iter().enumerate() {
            stated.push((format!("nodePools[{index}].tags"), &pool.tags));
        }
        for (path, tags) in stated {
            for key in tags.iter().flat_map(Tags::keys) {
                if rules.ignores_tag(&self.options, key) {
                    let message =
                        "the cluster's options ignore this tag, so no edit would reach it";
                    let fault = Fault::new(format!("{path}.{key}"), message);
                    faults.push(fault.hint("state it or ignore it, but not both"));
                }
            }
        }
        faults
    }

    /// The faults of a spec that stands for a write, which carries the ignored tags too.
    pub(crate) fn setting_faults(&self, rules: &dyn Rules) -> Vec<Fault> {
        let mut check = Check {
            can: rules.capabilities(),
            types: rules.option_types(),
            faults: Vec::new(),
        };
        check.cluster(self);

        let mut pool_names = HashSet::new();
        for (index, pool) in self.node_pools.iter().enumerate() {
            let at = format!("nodePools[{index}]");
            if !pool_names.insert(&pool.name) {
                check.fault(
                    format!("{at}.name"),
                    format!("there are two pools named `{}`", pool.name),
                );
            } else if index == 1 && check.can.pools == Pools::One {
                check.fault(&at, "this cloud has exactly one pool in a cluster");
            }
            check.pool(&at, pool);
        }
        if check.can.has(Feature::Addons) {
            let mut ids = HashSet::new();
            for (index, addon) in self.addons.iter().enumerate() {
                let at = format!("addons[{index}]");
                if !ids.insert(rules.addon(addon).id) {
                    let message = format!("the add-on `{}` is listed twice", addon.name);
                    check.fault(format!("{at}.name"), message);
                }
                check.addon(&at, addon);
            }
        }

        // One fault a field is enough, and the general one comes first.
        let reported: HashSet<String> = check
            .faults
            .iter()
            .map(|fault| fault.path.clone())
            .collect();
        for fault in rules.check(self) {
            if !reported.contains(&fault.path) {
                check.faults.push(fault);
            }
        }
        check.faults
    }
}

struct Check<'a> {
    can: &'a Capabilities,
    types: OptionTypes,
    faults: Vec<Fault>,
}

impl Check<'_> {
    fn fault(&mut self, path: impl Into<String>, message: impl Into<String>) {
        self.faults.push(Fault::new(path, message));
    }

    fn needs(&mut self, used: bool, feature: Feature, path: impl Into<String>) {
        if used && !self.can.has(feature) {
            self.fault(path, format!("this cloud cannot {}", feature.what()));
        }
    }

    fn text(&mut self, path: impl Into<String>, text: &str) {
        if text.trim().is_empty() {
            self.fault(path, "this must not be empty");
        } else if text.contains(char::is_control) {
            self.fault(path, "this must not hold control characters");
        }
    }

    fn tags(&mut self, path: &str, tags: Option<&Tags>, feature: Feature) {
        self.needs(tags.is_some_and(|tags| !tags.is_empty()), feature, path);
        for key in tags.into_iter().flat_map(Tags::keys) {
            if key.is_empty() {
                self.fault(path, "a key must not be empty");
            } else if feature != Feature::Labels && marks::is_mark(key) {
                self.fault(
                    format!("{path}.{key}"),
                    format!("tags that begin `{}` are reserved", marks::PREFIX),
                );
            }
        }
    }

    fn options(&mut self, path: impl Into<String>, options: &Options, expected: OptionsType) {
        if let Err(error) = (expected.check)(options) {
            self.faults.push(Fault::from_error(path, &error));
        }
    }

    fn cluster(&mut self, spec: &ClusterSpec) {
        self.text("name", &spec.name);
        self.text("location", &spec.location);
        if let Some(id) = &spec.id {
            self.text("id", id.as_str());
        }
        if let Some(former) = &spec.former_name {
            self.text("formerName", former);
            self.needs(*former != spec.name, Feature::RenameCluster, "formerName");
        }
        self.needs(
            spec.state == Some(crate::RunState::Stopped),
            Feature::StopCluster,
            "state",
        );
        self.needs(!spec.addons.is_empty(), Feature::Addons, "addons");
        self.tags("tags", spec.tags.as_ref(), Feature::ClusterTags);
        self.options("options", &spec.options, self.types.cluster);
    }

    fn pool(&mut self, at: &str, pool: &NodePoolSpec) {
        self.text(format!("{at}.name"), &pool.name);
        let machine_type = format!("{at}.machineType");
        for name in &pool.machine_types {
            self.text(&machine_type, name);
        }
        self.needs(
            pool.machine_types.len() > 1,
            Feature::SeveralMachineTypes,
            machine_type,
        );
        match pool.scaling {
            Some(Scaling::Fixed(count)) => {
                self.needs(count == 0, Feature::ScaleToZero, format!("{at}.count"))
            }
            Some(Scaling::Auto { min, max }) if min > max => {
                self.fault(
                    format!("{at}.autoscale"),
                    format!("min ({min}) is above max ({max})"),
                );
            }
            Some(Scaling::Auto { min, .. }) => {
                self.needs(true, Feature::Autoscaling, format!("{at}.autoscale"));
                self.needs(
                    min == 0,
                    Feature::ScaleToZero,
                    format!("{at}.autoscale.min"),
                );
            }
            None => {}
        }
        self.tags(
            &format!("{at}.labels"),
            pool.labels.as_ref(),
            Feature::Labels,
        );
        self.tags(&format!("{at}.tags"), pool.tags.as_ref(), Feature::PoolTags);
        self.options(format!("{at}.options"), &pool.options, self.types.pool);
        for (key, value) in pool
            .labels
            .iter()
            .flatten()
            .filter(|(key, _)| !key.is_empty())
        {
            self.faults
                .extend(label_fault(format!("{at}.labels.{key}"), key, value));
        }

        let taints = pool.taints.as_deref().unwrap_or_default();
        self.needs(!taints.is_empty(), Feature::Taints, format!("{at}.taints"));
        let mut seen = HashSet::new();
        for (index, taint) in taints.iter().enumerate() {
            let path = format!("{at}.taints[{index}].key");
            self.faults.extend(label_fault(
                format!("{at}.taints[{index}]"),
                &taint.key,
                &taint.value,
            ));
            if !seen.insert((&taint.key, taint.effect.as_str())) {
                self.fault(
                    path,
                    format!(
                        "there are two {} taints with the key `{}`",
                        taint.effect.as_str(),
                        taint.key
                    ),
                );
            }
        }
    }

    fn addon(&mut self, at: &str, addon: &AddonSpec) {
        self.text(format!("{at}.name"), &addon.name);
        self.options(format!("{at}.options"), &addon.options, self.types.addon);
        self.needs(
            addon.version.is_some(),
            Feature::AddonVersions,
            format!("{at}.version"),
        );
        self.needs(
            addon.config.is_some(),
            Feature::AddonConfig,
            format!("{at}.config"),
        );
        self.needs(
            addon.config_from.is_some(),
            Feature::AddonConfig,
            format!("{at}.configFrom"),
        );
        if addon
            .config
            .as_ref()
            .is_some_and(|config| !config.is_object())
        {
            self.fault(
                format!("{at}.config"),
                "this must be a mapping of keys to values",
            );
        }
    }
}
