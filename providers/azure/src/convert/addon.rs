//! Add-ons as models. They have no version, and no state but their cluster's.

use anykube_core::provider::json::is_subset;
use anykube_core::{Addon, AddonConfig, AddonSpec, Cluster, ClusterSpec, JsonMap, Phase, State};
use serde_json::Value;

use crate::wire;
use crate::wire::addon::{KINDS, Kind, ON_BY_DEFAULT};

/// Those that are on.
pub(crate) fn addons(cluster: &wire::Cluster) -> Vec<Addon> {
    let enabled = |name: &str| Addon::new(name, State::new(Phase::Ready, "enabled"));
    let mut addons = Vec::new();
    for kind in &KINDS {
        let entry = kind.entry(cluster);
        if kind.is_on_in(cluster) {
            let mut addon = enabled(kind.name);
            addon.config = Some(AddonConfig::new(config(kind, entry)));
            addons.push(addon);
        }
    }
    // AKS adds profiles of its own.
    let profiles = cluster.properties.addon_profiles.as_object();
    for (name, entry) in profiles.into_iter().flatten() {
        let is_known = KINDS
            .iter()
            .any(|kind| kind.name.eq_ignore_ascii_case(name));
        if !is_known && entry["enabled"] == true {
            let mut addon = enabled(name);
            addon.platform_owned = true;
            addons.push(addon);
        }
    }
    addons
}

/// The values in an add-on's entry.
pub(crate) fn config(kind: &Kind, entry: &Value) -> Value {
    if kind.is_profile() {
        return entry["config"]
            .as_object()
            .cloned()
            .unwrap_or_default()
            .into();
    }
    let mut values = JsonMap::new();
    for &key in kind.settings {
        if !entry[key].is_null() {
            values.insert(key.into(), entry[key].clone());
        }
    }
    values.into()
}

/// A text as it is, and any other value as JSON.
pub(crate) fn plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Values in a form in which those that mean the same are equal. AKS keeps switches and numbers as
/// text, and respells keys and resource ids.
pub(crate) fn comparable(values: &Value) -> Value {
    match values {
        Value::Null => Value::Null,
        Value::Object(fields) => {
            let pairs = fields.iter();
            pairs
                .map(|(key, inner)| (key.to_lowercase(), comparable(inner)))
                .collect()
        }
        Value::Array(items) => items.iter().map(comparable).collect(),
        other => match plain_text(other) {
            text if ignores_case(&text) => text.to_lowercase().into(),
            text => text.into(),
        },
    }
}

fn ignores_case(text: &str) -> bool {
    let text = text.to_lowercase();
    text == "true" || text == "false" || text.starts_with("/subscriptions/")
}

/// Whether an add-on's `actual` values hold the `wanted` ones.
pub(crate) fn holds(actual: &Value, wanted: &Value) -> bool {
    is_subset(&comparable(wanted), &comparable(actual))
}

/// Names the default add-ons only where they are off.
pub(super) fn refine_export(cluster: &Cluster, spec: &mut ClusterSpec) {
    let Some(installed) = &cluster.addons else {
        return;
    };
    spec.addons
        .retain(|addon| !ON_BY_DEFAULT.contains(&addon.name.as_str()));
    for name in ON_BY_DEFAULT {
        if installed.iter().all(|addon| addon.name != name) {
            spec.addons.push(AddonSpec::new(name).enabled(false));
        }
    }
}
