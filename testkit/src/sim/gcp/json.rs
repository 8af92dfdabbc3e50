//! JSON as Google's APIs treat it: defaults, edits, and the values that replies leave out.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value;

use crate::sim::common::Document;

/// What the server fills in, by the kind of resource and the path below it. A parent sorts before
/// its members.
static DEFAULTS: LazyLock<BTreeMap<String, Value>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("defaults.json")).expect("the defaults are well formed")
});

/// Maps of the user's own keys, in which an empty value counts.
const MAPS: [&str; 4] = ["labels", "metadata", "resourceLabels", "sysctls"];
/// Optional fields, which replies show even when they are false.
const SHOWN_WHEN_FALSE: [&str; 9] = [
    "allowExternalTraffic",
    "cpuCfsQuota",
    "defaultEnablePrivateNodes",
    "enableK8sCertsViaDns",
    "enableK8sTokensViaDns",
    "enablePrivateNodes",
    "enablePublicEndpoint",
    "gcpPublicCidrsAccessEnabled",
    "insecureKubeletReadonlyPortEnabled",
];

/// Places, such as `/config/labels`, each with the value that replaces all that is there.
pub(super) type Edits = Vec<(String, Value)>;

pub(super) fn apply(settings: &mut Value, edits: &Edits) {
    for (path, value) in edits {
        let mut place = &mut *settings;
        for name in path.split('/').skip(1) {
            place = &mut place[name];
        }
        *place = value.clone();
    }
}

/// Gives the fields that are absent their defaults. An object that is there is taken as it is,
/// unless it has an entry of its own: `{}` often means "off".
pub(super) fn fill_in(settings: &mut Value, kind: &str) {
    for (key, defaults) in DEFAULTS.iter() {
        let path = key.strip_prefix(kind);
        let Some(object) = path.and_then(|path| settings.pointer_mut(path)) else {
            continue;
        };
        for (name, default) in defaults.fields() {
            if is_blank(&object[name]) {
                object[name] = default.clone();
            }
        }
    }
}

/// Whether a request cannot tell this value from an absent one. `false` and `{}` may count.
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Number(number) => number.as_i64() == Some(0),
        Value::Bool(_) | Value::Object(_) => false,
    }
}

/// Removes false, zero and what is empty, as the container API does. An empty message stays.
pub(super) fn omit_blanks(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(omit_blanks),
        Value::Object(fields) => fields.retain(|name, field| {
            if MAPS.contains(&name.as_str()) {
                return field.fields().next().is_some();
            }
            if field.as_bool() == Some(false) {
                return SHOWN_WHEN_FALSE.contains(&name.as_str());
            }
            omit_blanks(field);
            !is_blank(field)
        }),
        _ => {}
    }
}

/// A count that was checked before. It is 0 if absent.
pub(super) fn count(value: &Value) -> u32 {
    let count = value.as_u64().and_then(|count| u32::try_from(count).ok());
    count.unwrap_or(0)
}
