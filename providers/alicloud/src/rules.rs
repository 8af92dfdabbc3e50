//! What can be judged offline.

use std::collections::BTreeSet;

use anykube_core::provider::{Change, Effect, OptionTypes, Rules};
use anykube_core::{
    Capabilities, Cluster, ClusterRef, ClusterSpec, ClusterUpdate, Edit, Fault, Feature, Impact, NodePool,
    NodePoolSpec, NodePoolUpdate, OptionSet, Options, Phase, Pools, Scaling, State, Tags,
};
use serde_json::Value;

use crate::client::check_region;
use crate::convert::{is_reserved, is_system_label, is_system_tag};
use crate::logs::LOGS;
use crate::options::{fields, successor};
use crate::{AddonOptions, ClusterKind, ClusterOptions, NetworkPlugin, PoolOptions};

/// The cloud's limit is 20, and the ownership mark takes one.
const MOST_TAGS: usize = 19;
const LONGEST_CLUSTER_TAG_KEY: usize = 64;
pub(crate) const LONGEST_TAG: usize = 128;
const MOST_MACHINE_TYPES: usize = 10;

static CAPABILITIES: Capabilities = Capabilities::new(
    Pools::Any,
    Impact::InPlace,
    &[
        Feature::RenameCluster,
        Feature::ClusterTags,
        Feature::MarkExisting,
        Feature::StoredProtection,
        Feature::AssociatedResources,
        Feature::RenamePool,
        Feature::SeveralMachineTypes,
        Feature::Autoscaling,
        Feature::ScaleToZero,
        Feature::Labels,
        Feature::Taints,
        Feature::PoolTags,
        Feature::PoolVersions,
        Feature::KubeconfigLifetime,
        Feature::PrivateKubeconfig,
        Feature::ListNodes,
        Feature::RemoveNode,
        Feature::Addons,
        Feature::AddonVersions,
        Feature::AddonConfig,
    ],
);

pub(crate) struct AckRules;

impl Rules for AckRules {
    fn capabilities(&self) -> &Capabilities {
        &CAPABILITIES
    }

    fn option_types(&self) -> OptionTypes {
        OptionTypes::default().cluster::<ClusterOptions>().pool::<PoolOptions>().addon::<AddonOptions>()
    }

    fn check(&self, want: &ClusterSpec) -> Vec<Fault> {
        let mut faults = Vec::from_iter(name_fault("name", &want.name));
        if let Err(error) = check_region(&want.location) {
            faults.push(Fault::new("location", error.message()).hint(error.hint().unwrap_or_default()));
        }
        faults.extend(want.tags.iter().flat_map(|tags| tag_faults("tags", tags, LONGEST_CLUSTER_TAG_KEY)));
        let options: ClusterOptions = typed("options", &want.options, &mut faults);
        if options.kind == Some(ClusterKind::Serverless) && !want.node_pools.is_empty() {
            faults.push(Fault::new("nodePools", "a serverless cluster has no pools"));
        }
        for (index, pool) in want.node_pools.iter().enumerate() {
            faults.extend(pool_faults(&format!("nodePools[{index}]"), pool));
        }
        for (index, addon) in want.addons.iter().enumerate() {
            typed::<AddonOptions>(&format!("addons[{index}].options"), &addon.options, &mut faults);
            if addon.name == NetworkPlugin::Flannel.as_str() {
                let fault =
                    Fault::new(format!("addons[{index}].name"), "Flannel is installed as `kube-flannel-ds`");
                faults.push(fault.hint("choose it with `options.networkPlugin`"));
            }
        }
        faults
    }

    fn needs_detail(&self, want: &ClusterSpec) -> bool {
        fields::UNLISTED.iter().any(|key| want.options.values().contains_key(*key))
    }

    fn effect(&self, change: &Change<'_>) -> Option<Effect> {
        let Edit { path, from, to, .. } = change.edit;
        match (path.strip_prefix("options."), change.pool, change.addon) {
            (Some(_), _, Some(_)) => Some(Effect::Nothing),
            (Some(option), Some(pool), _) => Some(pool_option_effect(option, from, to, pool)),
            (Some(option), None, _) => Some(cluster_option_effect(option, from, to)),
            (None, None, None) if path == "tags" => {
                let (key, _) = to.as_object()?.iter().find(|(key, value)| *value == "" && from[key] != "")?;
                Some(Effect::Refused(format!(
                    "only a new cluster can get a tag without a value: give `{key}` one"
                )))
            }
            _ => None,
        }
    }

    /// The create call's own list of pools has been seen to be ignored.
    fn first_call(&self, want: &ClusterSpec) -> ClusterSpec {
        let mut first = want.clone();
        first.node_pools.clear();
        first
    }

    /// One concern a call: a call with two has been seen to succeed and ignore one.
    fn split_cluster_update(&self, mut update: ClusterUpdate, seen: &Cluster) -> Vec<ClusterUpdate> {
        let part = ClusterUpdate::default;
        let mut mark = part();
        mark.owner = update.owner.take();
        let mut parts = vec![mark];
        parts.extend(update.protect.map(|protect| part().protect(protect)));
        parts.extend(update.name.map(|name| part().name(name)));
        if let Some(tags) = update.tags {
            // Tagging and untagging are two calls. Untagging first stays within the limit.
            let mut kept = seen.tags.clone();
            kept.retain(|key, _| tags.contains_key(key));
            if kept != seen.tags && kept != tags {
                parts.push(part().tags(kept));
            }
            parts.push(part().tags(tags));
        }
        let keys = update.options.values().keys();
        parts.extend(keys.map(|key| part().options(update.options.filter(|other| other == key))));
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// An autoscaled pool takes no size, so autoscaling is first switched off. The size follows even if it is the
    /// present count, as switching off may bring back an older one.
    fn split_pool_update(&self, update: NodePoolUpdate, seen: &NodePool) -> Vec<NodePoolUpdate> {
        let count = seen.count.unwrap_or_default();
        match (seen.scaling, update.scaling) {
            // `count` tells this part from a request for that size, even if the autoscaler moves meanwhile.
            (Some(Scaling::Auto { .. }), Some(Scaling::Fixed(size))) if update.count != Some(size) => {
                let mut switch_off = NodePoolUpdate::default().scaling(Scaling::Fixed(count));
                switch_off.count = Some(count);
                vec![switch_off, update]
            }
            _ => vec![update],
        }
    }

    /// The autoscaler keeps up a minimum even while the pool is deleted, and the deletion then fails.
    fn before_pool_delete(&self, seen: &NodePool) -> Option<NodePoolUpdate> {
        let Some(Scaling::Auto { min: 1.., max }) = seen.scaling else { return None };
        let past_changing = matches!(seen.state.phase, Phase::Failed | Phase::Deleting);
        (!past_changing).then(|| NodePoolUpdate::default().scaling(Scaling::Auto { min: 0, max }))
    }

    fn successor_options(&self, old: &Options, want: &Options) -> Options {
        successor::options(old, want)
    }
}

/// The rules judge a pool's fields without regard to its cluster, so this spares reading it.
pub(crate) fn stand_in(cluster: &ClusterRef) -> Cluster {
    Cluster::new(cluster.id.clone(), "", "", State::default())
}

/// Whether two values of an option differ only in their spelling.
fn equivalent(option: &str, from: &Value, to: &Value, unordered: &[&str]) -> bool {
    let set = |list: &Value| {
        list.as_array().map(|items| items.iter().map(Value::to_string).collect::<BTreeSet<_>>())
    };
    (from.is_null() && *to == false) || (unordered.contains(&option) && set(from) == set(to))
}

fn cluster_option_effect(option: &str, from: &Value, to: &Value) -> Effect {
    let modifiable = fields::CLUSTER.iter().any(|field| field.option == option && !field.modify.is_empty());
    match option {
        _ if equivalent(
            option,
            from,
            to,
            &["vswitchIds", "maintenanceWindow.weekdays", "controlPlaneLogs.components"],
        ) =>
        {
            Effect::Nothing
        }
        _ if modifiable || option.starts_with(LOGS) => Effect::InPlace,
        _ if from.is_null() => Effect::Nothing,
        "publicEndpoint" => Effect::Refused(
            "the public endpoint is an EIP of your own: bind or unbind it in the console, then plan again"
                .into(),
        ),
        _ => Effect::Replace,
    }
}

fn pool_option_effect(option: &str, from: &Value, to: &Value, pool: &NodePool) -> Effect {
    match option {
        _ if equivalent(option, from, to, &["securityGroupIds"]) => Effect::Nothing,
        // A password cannot be read, but a pool with a key pair has none.
        "passwordFrom" if !pool.options.values().contains_key("keyPair") => Effect::Nothing,
        "ramRole" => Effect::Replace,
        _ => Effect::InPlace,
    }
}

fn typed<T: OptionSet>(path: &str, options: &Options, faults: &mut Vec<Fault>) -> T {
    options.get().unwrap_or_else(|error| {
        faults.push(Fault::new(path, error.message()));
        T::default()
    })
}

pub(crate) fn is_letter_or_digit(c: char) -> bool {
    c.is_ascii_alphanumeric() || ('\u{4e00}'..='\u{9fff}').contains(&c)
}

fn name_fault(path: &str, name: &str) -> Option<Fault> {
    let fits = name.chars().count() <= 63 && name.starts_with(is_letter_or_digit);
    (!fits || !name.chars().all(|c| is_letter_or_digit(c) || c == '-')).then(|| {
        Fault::new(path, format!("`{name}` cannot be a name on this cloud"))
            .hint("use 1 to 63 letters, digits, Chinese characters and hyphens, with no hyphen first")
    })
}

pub(crate) fn tag_faults(path: &str, tags: &Tags, longest_key: usize) -> Vec<Fault> {
    let too_many = format!("there are {} tags, and {MOST_TAGS} fit beside the ownership mark", tags.len());
    let mut faults = Vec::from_iter((tags.len() > MOST_TAGS).then(|| Fault::new(path, too_many)));
    for (key, value) in tags {
        let message = if is_system_tag(key) {
            "the cloud keeps this key for itself".into()
        } else if is_reserved(value) {
            "a value must not begin with `aliyun`, `acs:`, `http://` or `https://`".into()
        } else if key.chars().count() > longest_key || value.chars().count() > LONGEST_TAG {
            format!("a key can have {longest_key} characters, and a value {LONGEST_TAG}")
        } else {
            continue;
        };
        faults.push(Fault::new(format!("{path}.{key}"), message));
    }
    faults
}

fn pool_faults(at: &str, pool: &NodePoolSpec) -> Vec<Fault> {
    let mut faults = Vec::from_iter(name_fault(&format!("{at}.name"), &pool.name));
    faults.extend(pool.tags.iter().flat_map(|tags| tag_faults(&format!("{at}.tags"), tags, LONGEST_TAG)));
    // ACK has no list of machine types, so only their form can be checked.
    if let Some(name) = pool.machine_types.iter().find(|name| !name.starts_with("ecs.")) {
        let fault = Fault::new(format!("{at}.machineType"), format!("`{name}` is not an ECS instance type"));
        faults.push(fault.hint("write one such as ecs.g7.xlarge"));
    }
    let options: PoolOptions = typed(&format!("{at}.options"), &pool.options, &mut faults);
    let mut fault = |field: &str, message: &str| faults.push(Fault::new(format!("{at}.{field}"), message));
    if pool.machine_types.len() > MOST_MACHINE_TYPES {
        fault("machineType", &format!("a pool can have {MOST_MACHINE_TYPES} machine types"));
    }
    for key in pool.labels.iter().flat_map(Tags::keys).filter(|key| is_system_label(key)) {
        fault(&format!("labels.{key}"), "the cloud keeps this label for itself");
    }
    if options.password_from.is_some() && options.key_pair.is_some_and(|name| !name.is_empty()) {
        fault("options.passwordFrom", "a pool takes a key pair or a password, not both");
    }
    if options.subscription.is_some() && options.charge_type != Some(crate::ChargeType::PrePaid) {
        fault("options.subscription", "this needs `chargeType: PrePaid`");
    }
    if options.vswitch_ids.is_some_and(|ids| ids.is_empty()) {
        fault("options.vswitchIds", "a pool needs at least one vSwitch");
    }
    faults
}
