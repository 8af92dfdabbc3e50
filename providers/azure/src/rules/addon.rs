//! What can be judged of an add-on offline.

use anykube_core::provider::{AddonFacts, Change, Effect};
use anykube_core::{AddonInfo, AddonSpec, ClusterSpec, ErrorKind, Fault, Field, Result};
use serde_json::{Value, json};

use crate::convert::addon::holds;
use crate::wire::addon::{KINDS, Kind};

/// No call lists the add-ons on offer.
pub(crate) fn catalog() -> Vec<AddonInfo> {
    KINDS.iter().map(|kind| AddonInfo::new(kind.name)).collect()
}

pub(crate) fn facts(want: &AddonSpec) -> AddonFacts {
    let mut facts = AddonFacts::new(want.name.as_str(), &want.name);
    facts.takes_values =
        Kind::named(&want.name).is_none_or(|kind| kind.is_profile() || !kind.settings.is_empty());
    facts
}

pub(crate) fn kind_of(spec: &AddonSpec) -> Result<&'static Kind> {
    let unknown = || unknown("name".into(), spec).into_error(ErrorKind::Invalid);
    Kind::named(&spec.name).ok_or_else(unknown)
}

fn unknown(path: String, spec: &AddonSpec) -> Fault {
    Fault::unknown(
        path,
        "add-on",
        &spec.name,
        KINDS.iter().map(|kind| kind.name),
    )
}

pub(crate) fn check(want: &ClusterSpec) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (index, spec) in want.addons.iter().enumerate() {
        let Some(kind) = Kind::named(&spec.name) else {
            faults.push(unknown(format!("addons[{index}].name"), spec));
            continue;
        };
        if let Some(values) = &spec.config {
            faults.extend(config_faults(
                &format!("addons[{index}].config"),
                kind,
                values,
            ));
        }
    }
    faults
}

/// The faults in an add-on's values. They quote keys, and no value.
pub(crate) fn config_faults(at: &str, kind: &Kind, values: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (key, value) in values.as_object().into_iter().flatten() {
        let path = format!("{at}.{key}");
        if kind.is_profile() {
            if value.is_object() || value.is_array() {
                faults.push(Fault::new(path, "this add-on takes no lists or mappings"));
            }
        } else if kind.settings.is_empty() {
            faults.push(Fault::new(path, "this add-on has no settings"));
        } else if !kind.settings.contains(&key.as_str()) {
            faults.push(Fault::unknown(path, "setting", key, kind.settings));
        } else if key == "intervalHours" && !value.is_u64() && !value.is_null() {
            faults.push(Fault::new(path, "write a whole number, without quotes"));
        }
    }
    faults
}

pub(crate) fn effect(change: &Change<'_>) -> Option<Effect> {
    let actual = change.addon?.config.as_ref()?;
    let is_same =
        change.edit.kind() == Field::Config && holds(actual.expose(), &wanted_part(change));
    is_same.then_some(Effect::Nothing)
}

/// The edit's new value, in its place among the add-on's values.
fn wanted_part(change: &Change<'_>) -> Value {
    let Some(path) = change.edit.path.strip_prefix("config.") else {
        return change.edit.to.clone();
    };
    // A profile's values are flat, and their keys may have periods.
    let kind = change.addon.and_then(|addon| Kind::named(&addon.name));
    if kind.is_some_and(Kind::is_profile) {
        return json!({path: change.edit.to});
    }
    let mut part = change.edit.to.clone();
    for key in path.rsplit('.') {
        part = json!({key: part});
    }
    part
}
