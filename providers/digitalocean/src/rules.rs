//! What can be judged without the cloud.

use std::collections::BTreeSet;
use std::net::IpAddr;

use anykube_core::provider::{Change, Effect, OptionTypes, Rules};
use anykube_core::{
    AddonSpec, Capabilities, ClusterSpec, Fault, Feature, Impact, NodePoolSpec, OptionSet, Options, Pools,
    Scope, Tags,
};
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::Value;

use crate::addons::{self, REGISTRY};
use crate::convert::SERVER_LABELS;
use crate::pools::is_gpu_taint;
use crate::{AddonOptions, ClusterOptions, PoolOptions, tags};

/// The cluster options that only a create can set.
pub(crate) const FIXED_AT_CREATION: [&str; 5] =
    ["vpcUuid", "workerSubnetUuid", "clusterSubnet", "serviceSubnet", "isolatedWorkers"];
pub(crate) const HA_STAYS: &str =
    "a highly available control plane cannot be turned off: keep `ha: true`, or create another cluster";

static CAPABILITIES: Capabilities = Capabilities::new(
    Pools::AtLeastOne,
    Impact::Destructive,
    &[
        Feature::RenameCluster,
        Feature::ClusterTags,
        Feature::MarkExisting,
        Feature::StoredProtection,
        Feature::AssociatedResources,
        Feature::KubeconfigLifetime,
        Feature::RenamePool,
        Feature::ConcurrentPoolChanges,
        Feature::Autoscaling,
        Feature::ScaleToZero,
        Feature::Labels,
        Feature::Taints,
        Feature::PoolTags,
        Feature::ListNodes,
        Feature::RemoveNode,
        Feature::ReplaceNode,
        Feature::Addons,
    ],
);

pub(crate) struct DigitalOceanRules;

impl Rules for DigitalOceanRules {
    fn capabilities(&self) -> &Capabilities {
        &CAPABILITIES
    }

    fn option_types(&self) -> OptionTypes {
        OptionTypes::default().cluster::<ClusterOptions>().pool::<PoolOptions>().addon::<AddonOptions>()
    }

    fn check(&self, want: &ClusterSpec) -> Vec<Fault> {
        let mut check = Check::default();
        check.require(
            want.location == want.location.to_lowercase(),
            "location",
            "write the region in lower case",
        );
        check.tags("tags", want.tags.as_ref());
        check.cluster_options(&want.options);
        for (index, pool) in want.node_pools.iter().enumerate() {
            check.pool(&format!("nodePools[{index}]"), pool);
        }
        let has_operator =
            want.options.get::<ClusterOptions>().is_ok_and(|set| set.gpu_operator_ready == Some(true));
        let has_dra = want.addons.iter().any(|addon| addon.enabled && addon.name.ends_with("-dra-driver"));
        check.require(
            !(has_operator && has_dra),
            "options.gpuOperatorReady",
            "this excludes the DRA driver add-ons",
        );
        for (index, addon) in want.addons.iter().enumerate() {
            check.addon(&format!("addons[{index}]"), addon, &want.addons[..index]);
        }
        check.0
    }

    fn scope(&self, _: &ClusterSpec) -> Scope {
        Scope::all()
    }

    fn effect(&self, change: &Change<'_>) -> Option<Effect> {
        let edit = change.edit;
        let (from, to) = (&edit.from, &edit.to);
        let same = match edit.path.as_str() {
            "tags" => same_by(from, to, |map: Tags| tags::meaning(&map)),
            "taints" => {
                let size = change.pool.and_then(|pool| pool.machine_types.first()).map_or("", String::as_str);
                let (had, wanted) = (text_set(from), text_set(to));
                let from_server =
                    |taint: &&str| is_gpu_taint(size, taint.split('=').next().unwrap_or_default());
                wanted.is_subset(&had) && had.difference(&wanted).all(from_server)
            }
            // A reply may say only that the integration is on.
            "options.registries" => from.is_null() || text_set(from) == text_set(to),
            "options.controlPlaneFirewall.allowedAddresses" => same_by(from, to, |list: Vec<String>| {
                list.iter().map(|text| range(text).ok_or_else(|| text.clone())).collect::<BTreeSet<_>>()
            }),
            "options.clusterAutoscalerConfiguration.scaleDownUnneededTime" => {
                same_by(from, to, |text: String| duration(&text).ok_or(text))
            }
            // The API leaves out what is off or zero.
            _ => edit.option().is_some() && from.is_null() && (*to == false || to.as_f64() == Some(0.0)),
        };
        match edit.option() {
            _ if same => Some(Effect::Nothing),
            Some("ha") if *to == false => Some(Effect::Refused(HA_STAYS.into())),
            Some(key) if key == "gpuPartitionMode" || FIXED_AT_CREATION.contains(&key) => {
                Some(Effect::Replace)
            }
            _ => None,
        }
    }

    fn first_call(&self, want: &ClusterSpec) -> ClusterSpec {
        let mut first = want.clone();
        first.addons.retain(|addon| addon.name != REGISTRY);
        first
    }
}

fn same_by<'a, T: Deserialize<'a>, M: PartialEq>(
    a: &'a Value,
    b: &'a Value,
    meaning: impl Fn(T) -> M,
) -> bool {
    T::deserialize(a).ok().zip(T::deserialize(b).ok()).is_some_and(|(a, b)| meaning(a) == meaning(b))
}

fn text_set(list: &Value) -> BTreeSet<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// An address with its prefix length. A bare address is a range of one.
fn range(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) =
        text.split_once('/').map_or((text, None), |(address, bits)| (address, Some(bits)));
    let address: IpAddr = address.parse().ok()?;
    let longest = if address.is_ipv4() { 32 } else { 128 };
    Some((address, length.map_or(Some(longest), |bits| bits.parse().ok().filter(|bits| *bits <= longest))?))
}

/// A duration in Go's notation, such as `1m30s`.
fn duration(text: &str) -> Option<SignedDuration> {
    text.parse().ok().filter(|_| text.chars().all(|c| c.is_ascii_digit() || ".hms".contains(c)))
}

/// Whether Kubernetes takes this as a label's value, or as its key after any prefix.
fn is_label_text(text: &str) -> bool {
    text.len() <= 63
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && text.trim_matches(['-', '_', '.']) == text
}

#[derive(Default)]
struct Check(Vec<Fault>);

impl Check {
    fn require(&mut self, holds: bool, path: &str, message: &str) {
        if !holds {
            self.0.push(Fault::new(path, message));
        }
    }

    fn options<T: OptionSet>(&mut self, path: &str, options: &Options) -> T {
        options.get().map_err(|error| self.0.push(Fault::new(path, error.message()))).unwrap_or_default()
    }

    fn tags(&mut self, path: &str, tags: Option<&Tags>) {
        for (key, value) in tags.into_iter().flatten() {
            let tag = tags::encode(key, value);
            if !tags::is_valid(&tag) {
                let fault =
                    Fault::new(format!("{path}.{key}"), format!("`{tag}` cannot be a DigitalOcean tag"));
                self.0.push(
                    fault.hint("use at most 255 ASCII letters, digits, colons, hyphens and underscores"),
                );
            }
        }
    }

    fn label(&mut self, path: String, key: &str, value: &str) {
        let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
        let is_domain = |text: &str| text.split('.').all(anykube_core::provider::names::is_dns_label);
        if !(prefix.is_none_or(is_domain) && !name.is_empty() && is_label_text(name) && is_label_text(value))
        {
            self.0.push(Fault::new(path, format!("Kubernetes does not accept `{key}={value}`")).hint(
                "use at most 63 letters, digits and inner `-`, `_` or `.` in each; a key may begin `domain/`",
            ));
        }
    }

    fn cluster_options(&mut self, options: &Options) {
        let options: ClusterOptions = self.options("options", options);
        for (key, subnet) in
            [("clusterSubnet", options.cluster_subnet), ("serviceSubnet", options.service_subnet)]
        {
            self.require(
                subnet.is_none_or(|text| text.contains('/') && range(&text).is_some()),
                &format!("options.{key}"),
                "this must be a CIDR range, such as 10.244.0.0/16",
            );
        }
        let start = options.maintenance_policy.and_then(|policy| policy.start_time);
        self.require(
            start.is_none_or(|time| time.len() == 5 && jiff::civil::Time::strptime("%H:%M", time).is_ok()),
            "options.maintenancePolicy.startTime",
            "this must be a time in UTC as HH:MM, such as 03:00",
        );
        let addresses = options.control_plane_firewall.and_then(|firewall| firewall.allowed_addresses);
        for (index, address) in addresses.iter().flatten().enumerate() {
            let path = format!("options.controlPlaneFirewall.allowedAddresses[{index}]");
            self.require(range(address).is_some(), &path, "this must be an IP address or a CIDR range");
        }
        let autoscaler = options.cluster_autoscaler_configuration.unwrap_or_default();
        self.require(
            autoscaler.scale_down_utilization_threshold.is_none_or(|share| (0.0..=1.0).contains(&share)),
            "options.clusterAutoscalerConfiguration.scaleDownUtilizationThreshold",
            "this must be between 0 and 1",
        );
        self.require(
            autoscaler
                .scale_down_unneeded_time
                .is_none_or(|text| text.is_empty() || duration(&text).is_some()),
            "options.clusterAutoscalerConfiguration.scaleDownUnneededTime",
            "this must be a duration such as 90s or 1m30s",
        );
    }

    fn pool(&mut self, at: &str, pool: &NodePoolSpec) {
        self.tags(&format!("{at}.tags"), pool.tags.as_ref());
        self.options::<PoolOptions>(&format!("{at}.options"), &pool.options);
        for (key, value) in pool.labels.iter().flatten() {
            let path = format!("{at}.labels.{key}");
            self.require(
                !key.starts_with(SERVER_LABELS),
                &path,
                "DigitalOcean sets the labels with this prefix",
            );
            self.label(path, key, value);
        }
        for (index, taint) in pool.taints.iter().flatten().enumerate() {
            self.label(format!("{at}.taints[{index}]"), &taint.key, &taint.value);
        }
    }

    fn addon(&mut self, at: &str, addon: &AddonSpec, earlier: &[AddonSpec]) {
        let name = format!("{at}.name");
        if !addons::names().any(|known| known == addon.name) {
            self.0.push(Fault::unknown(&name, "add-on", &addon.name, addons::names()));
        }
        let rival = addons::rival(&addon.name).filter(|_| addon.enabled);
        if let Some(rival) = earlier.iter().find(|other| other.enabled && Some(other.name.as_str()) == rival)
        {
            self.0.push(Fault::new(name, format!("this and `{}` exclude each other", rival.name)));
        }
        if let Some(registries) =
            self.options::<AddonOptions>(&format!("{at}.options"), &addon.options).registries
        {
            let path = format!("{at}.options.registries");
            self.require(addon.name == REGISTRY, &path, "only the add-on `registry` has this option");
            self.require(
                !registries.is_empty(),
                &path,
                "name a registry, or write `enabled: false` to have none",
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use anykube_core::{Cluster, ClusterUpdate, State};

    use super::*;

    #[test]
    fn registries_that_are_not_reported_are_no_difference() {
        // Only a cluster's options can be compared from here, and the rule goes by the path alone.
        let wanted = ClusterUpdate::default().options(AddonOptions::default().registries(["one"]));
        let mut seen = Cluster::new("c", "n", "nyc1", State::default());
        assert!(wanted.reads_back(&DigitalOceanRules, &seen));
        seen.options = AddonOptions::default().registries(["two"]).into();
        assert!(!wanted.reads_back(&DigitalOceanRules, &seen));
    }
}
