//! Variables that the server takes and never returns. Each write notes digests of the values that it adds, so that
//! one which is absent afterwards is no difference.
//!
//! A later write cannot echo such a value and overwrites everything, so it drops the note on what it lacks.

use anykube_core::provider::json;
use anykube_core::{Edit, JsonMap, Tags};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{portable, variables, wire};

/// A stored format: a JSON object from paths below `options` to digests.
const ANNOTATION: &str = "anykube-written";
/// The key in `details` of the noted values that did not come back.
const DETAIL: &str = "unreturned";

/// A cluster or pool.
pub(crate) trait HasVariables {
    /// Its variables and overrides, laid out as in `options`.
    fn variables(&self) -> Value;
    fn annotations(&self) -> &Tags;
    fn annotations_mut(&mut self) -> &mut Tags;
}

impl HasVariables for wire::Cluster {
    fn variables(&self) -> Value {
        let topology = &self.spec.topology;
        json!({
            "variables": variables::visible(&topology.variables),
            "controlPlane": {"overrides": variables::visible(&topology.control_plane.overrides)},
        })
    }

    fn annotations(&self) -> &Tags {
        &self.meta.annotations
    }

    fn annotations_mut(&mut self) -> &mut Tags {
        &mut self.meta.annotations
    }
}

impl HasVariables for wire::Pool {
    fn variables(&self) -> Value {
        json!({"overrides": portable::other_overrides(&self.spec.overrides)})
    }

    fn annotations(&self) -> &Tags {
        &self.spec.metadata.annotations
    }

    fn annotations_mut(&mut self) -> &mut Tags {
        &mut self.spec.metadata.annotations
    }
}

fn is_empty(value: &Value) -> bool {
    json::is_subset(value, &Value::Null)
}

fn digest(value: &Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    URL_SAFE_NO_PAD.encode(Sha256::digest(value.to_string())).chars().take(16).collect()
}

/// The digest of each value that is neither empty nor an object, by its path.
fn digests(object: &impl HasVariables) -> Tags {
    fn collect(prefix: &str, object: &Value, found: &mut Tags) {
        for (key, value) in object.as_object().into_iter().flatten() {
            if value.is_object() {
                collect(&format!("{prefix}{key}."), value, found);
            } else if !is_empty(value) {
                found.insert(format!("{prefix}{key}"), digest(value));
            }
        }
    }
    let mut found = Tags::new();
    collect("", &object.variables(), &mut found);
    found
}

fn noted(object: &impl HasVariables) -> Tags {
    object.annotations().get(ANNOTATION).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

fn missing(object: &impl HasVariables) -> Tags {
    let mut noted = noted(object);
    if !noted.is_empty() {
        let present = digests(object);
        noted.retain(|path, _| !present.contains_key(path));
    }
    noted
}

/// Notes, on an object that is about to be written, those of its values that this write or an earlier one added.
pub(crate) fn record<T: HasVariables>(before: Option<&T>, after: &mut T) {
    let (shown, earlier) = (before.map(digests).unwrap_or_default(), before.map(noted).unwrap_or_default());
    let mut added = digests(after);
    added.retain(|path, _| !shown.contains_key(path) || earlier.contains_key(path));
    after.annotations_mut().remove(ANNOTATION);
    if !added.is_empty() {
        after.annotations_mut().insert(ANNOTATION.into(), json!(added).to_string());
    }
}

/// Makes the removal of an unreturned variable a change, so that it is written.
pub(crate) fn forget(object: &mut impl HasVariables, option: &str, name: &str) {
    if missing(object).keys().any(|path| path.split('.').take(2).eq([option, name])) {
        object.annotations_mut().remove(ANNOTATION);
    }
}

/// The entry for the object's `details`, if it lacks anything that was written.
pub(crate) fn detail(object: &impl HasVariables) -> Option<(String, Value)> {
    let missing = missing(object);
    (!missing.is_empty()).then(|| (DETAIL.into(), json!(missing)))
}

/// Whether an edit only asks again for a value that was written and not returned.
pub(crate) fn was_written(details: &JsonMap, edit: &Edit) -> bool {
    let noted = edit.path.strip_prefix("options.").and_then(|path| details.get(DETAIL)?.get(path)?.as_str());
    noted.is_some_and(|noted| is_empty(&edit.from) && noted == digest(&edit.to))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_format_stays() {
        let spec = json!({"overrides": [{"name": "a", "value": {"b": "c", "empty": ""}}]});
        let mut pool: wire::Pool = serde_json::from_value(json!({"fullName": {}, "spec": spec})).unwrap();
        record(None, &mut pool);
        assert_eq!(pool.annotations()[ANNOTATION], r#"{"overrides.a.b":"h5kj2gINFTP02Okh"}"#);
    }
}
