//! What can be judged offline.

use anykube_core::provider::{Change, Effect, OptionTypes, Rules};
use anykube_core::{
    Capabilities, ClusterSpec, Fault, Feature, Impact, JsonMap, NodePool, NodePoolUpdate, Phase, Pools,
    Scaling, Scope,
};
use serde_json::Value;

use crate::catalog::is_id;
use crate::{ClusterOptions, description, scale, scope};

/// The server's limit on a parameter, which it counts as Java does.
const LONGEST_VALUE: usize = 255;
const SMALLEST_ROOT_DISK_GB: u32 = 8;

static CAPABILITIES: Capabilities = Capabilities::new(
    Pools::One,
    Impact::Rolling,
    &[Feature::StopCluster, Feature::Autoscaling, Feature::ListNodes, Feature::RemoveNode],
);

pub(crate) struct CloudStackRules;

impl Rules for CloudStackRules {
    fn capabilities(&self) -> &Capabilities {
        &CAPABILITIES
    }

    fn option_types(&self) -> OptionTypes {
        OptionTypes::default().cluster::<ClusterOptions>()
    }

    fn check(&self, want: &ClusterSpec) -> Vec<Fault> {
        let mut faults = Vec::from_iter(text_fault("name", &want.name));
        if want.id.as_ref().is_some_and(|id| !is_id(id.as_str())) {
            faults.push(Fault::new("id", "a cluster's id is a UUID"));
        }
        for (index, pool) in want.node_pools.iter().enumerate() {
            if let Some(mut fault) = pool.scaling.and_then(scaling_fault) {
                fault.path = format!("nodePools[{index}].{}", fault.path);
                faults.push(fault);
            }
            if !pool.options.is_empty() {
                faults.push(Fault::new(format!("nodePools[{index}].options"), scale::NO_POOL_OPTIONS));
            }
        }
        match want.options.get() {
            Ok(options) => faults.extend(option_faults(&options)),
            Err(error) => faults.push(Fault::new("options", error.message())),
        }
        for (key, value) in want.options.values() {
            text_faults(format!("options.{key}"), value, &mut faults);
        }
        faults
    }

    fn scope(&self, want: &ClusterSpec) -> Scope {
        scope::of_options(&want.options.get().unwrap_or_default())
    }

    fn effect(&self, change: &Change<'_>) -> Option<Effect> {
        let edit = change.edit;
        if let Some(pool) = change.pool {
            return match edit.field() {
                "machineType" if edit.to[0].as_str().is_some_and(|to| has_offering(pool, to)) => {
                    Some(Effect::Nothing)
                }
                "scaling" if change.cluster.state.phase == Phase::Stopped => Some(Effect::Refused(
                    "a stopped cluster cannot be resized: apply this with `state: running`".into(),
                )),
                _ => None,
            };
        }
        let option = edit.option()?;
        let names_the_same =
            || edit.to.as_str().is_some_and(|to| is_called(&change.cluster.details, option, to));
        Some(match option {
            "network" | "cniConfiguration" | "controlOffering" | "etcdOffering" if names_the_same() => {
                Effect::Nothing
            }
            "etcdNodes" | "csi" if edit.from.is_null() && (edit.to == 0 || edit.to == false) => {
                Effect::Nothing
            }
            "controlOffering" | "etcdOffering" => Effect::Rolling,
            "description" | "controlNodes" | "etcdNodes" | "keyPair" | "network" | "cniConfiguration"
            | "csi" => Effect::Replace,
            // The project and account say where the cluster was found, and the rest is never read back.
            _ => Effect::Nothing,
        })
    }

    fn first_call(&self, want: &ClusterSpec) -> ClusterSpec {
        let mut first = want.clone();
        first.state = None;
        for pool in &mut first.node_pools {
            pool.scaling = pool.scaling.map(|scaling| Scaling::Fixed(scaling.least()));
        }
        first
    }

    fn split_pool_update(&self, update: NodePoolUpdate, seen: &NodePool) -> Vec<NodePoolUpdate> {
        match scale::steps(&update, seen) {
            Ok(steps) if steps.len() > 1 => steps.into_iter().map(|step| step.into_update(seen)).collect(),
            // What cannot be done goes on whole, to be refused.
            _ => vec![update],
        }
    }
}

pub(crate) fn detail<'a>(details: &'a JsonMap, key: &str) -> Option<&'a str> {
    details.get(key)?.as_str()
}

/// Whether `wanted` is the name or the id that `details` hold for this option.
pub(crate) fn is_called(details: &JsonMap, option: &str, wanted: &str) -> bool {
    [option, &format!("{option}Id")].iter().any(|key| detail(details, key) == Some(wanted))
}

pub(crate) fn has_offering(pool: &NodePool, wanted: &str) -> bool {
    pool.machine_types == [wanted] || is_called(&pool.details, "machineType", wanted)
}

/// What the server would refuse only inside a job, with a path within the pool.
pub(crate) fn scaling_fault(scaling: Scaling) -> Option<Fault> {
    let no_workers = |path| Fault::new(path, format!("this cloud cannot {}", Feature::ScaleToZero.what()));
    match scaling {
        Scaling::Fixed(0) => Some(no_workers("count")),
        Scaling::Auto { min: 0, .. } => Some(no_workers("autoscale.min")),
        Scaling::Auto { min, max } if max <= min => Some(
            Fault::new("autoscale", format!("max ({max}) must be above min ({min})"))
                .hint("for a fixed size, write `count`"),
        ),
        _ => None,
    }
}

fn option_faults(options: &ClusterOptions) -> Vec<Fault> {
    let bad_variable = |name: &String| {
        name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let checks = [
        (
            options.description.as_deref().is_some_and(description::imitates_mark),
            "description",
            "text that begins `[anykube-` is reserved for the ownership mark",
        ),
        (options.control_nodes == Some(0), "controlNodes", "a cluster needs at least one control node"),
        (
            options.root_disk_gb.is_some_and(|size| size < SMALLEST_ROOT_DISK_GB),
            "rootDiskGb",
            "a root disk has at least 8 GB",
        ),
        (options.version_id.as_deref().is_some_and(|id| !is_id(id)), "versionId", "a version's id is a UUID"),
        (
            options.cni_parameters.iter().flatten().any(|(name, _)| bad_variable(name)),
            "cniParameters",
            "a variable's name has only letters, digits, `_` and `-`",
        ),
    ];
    let failed = checks.into_iter().filter(|(failed, ..)| *failed);
    let faults = failed.map(|(_, option, message)| Fault::new(format!("options.{option}"), message));
    faults.chain(scope::fault(&scope::of_options(options))).collect()
}

fn text_faults(path: String, value: &Value, faults: &mut Vec<Fault>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, inner)| text_faults(format!("{path}.{key}"), inner, faults));
        }
        Value::String(text) if text.is_empty() && path != "options.description" => {
            faults.push(Fault::new(path, "this must not be empty").hint("leave it out"));
        }
        Value::String(text) if !path.ends_with(".passwordFrom") => faults.extend(text_fault(&path, text)),
        _ => {}
    }
}

/// Why the server would refuse `text` as a parameter. It quotes nothing.
pub(crate) fn text_fault(path: &str, text: &str) -> Option<Fault> {
    if text.contains(char::is_control) {
        return Some(Fault::new(path, "this must be one line, with no control characters"));
    }
    let too_long = text.encode_utf16().count() > LONGEST_VALUE;
    too_long.then(|| Fault::new(path, format!("this is longer than the limit of {LONGEST_VALUE} characters")))
}

#[cfg(test)]
mod tests {
    use anykube_core::{NodePoolSpec, RunState};
    use serde_json::json;

    use super::*;

    fn spec() -> ClusterSpec {
        ClusterSpec::new("shop", "zone1", "1.33".parse().unwrap())
    }

    fn paths(spec: &ClusterSpec) -> Vec<String> {
        spec.faults(&CloudStackRules).into_iter().map(|fault| fault.path).collect()
    }

    #[test]
    fn bad_options_are_pointed_at() {
        for (options, path) in [
            (json!({"description": "x [anykube-owner=other]"}), "description"),
            (json!({"description": "two\nlines"}), "description"),
            (json!({"project": ""}), "project"),
            (json!({"network": "n".repeat(256)}), "network"),
            (json!({"account": "a"}), "account"),
            (json!({"domain": "d"}), "domain"),
            (json!({"account": "a", "domain": "d", "project": "p"}), "account"),
            (json!({"controlNodes": 0}), "controlNodes"),
            (json!({"rootDiskGb": 7}), "rootDiskGb"),
            (json!({"versionId": "12"}), "versionId"),
            (json!({"cniParameters": {"a&b": "c"}}), "cniParameters"),
        ] {
            let options: ClusterOptions = serde_json::from_value(options).unwrap();
            assert_eq!(paths(&spec().options(options)), [format!("options.{path}")]);
        }
    }

    #[test]
    fn what_this_cloud_lacks_is_pointed_at() {
        let first = NodePoolSpec::named("a").autoscale(2..=2).label("k", "v");
        let spec = spec().id("7").former_name("old").tag("k", "v").node_pool(first);
        assert_eq!(
            paths(&spec.node_pool(NodePoolSpec::named("b"))),
            ["formerName", "tags", "nodePools[0].labels", "nodePools[1]", "id", "nodePools[0].autoscale"]
        );
    }

    #[test]
    fn a_cluster_is_created_running_and_at_its_least_size() {
        let want = spec().state(RunState::Stopped).node_pool(NodePoolSpec::named("a").autoscale(2..=5));
        assert_eq!(CloudStackRules.first_call(&want), spec().node_pool(NodePoolSpec::named("a").count(2)));
    }
}
