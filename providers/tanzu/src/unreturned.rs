//! Variables that the server takes, and returns without their value. Nobody can tell whether those differ.

use anykube_core::{Edit, JsonMap, Tags};
use serde_json::Value;

use crate::portable;
use crate::variables::GENERATED;
use crate::wire::{self, Variable};

/// The first release kept digests of variables here, from which a weak password could be guessed.
const DIGESTS: &str = "anykube-written";
/// The key in `details` of the paths below `options` whose values came back empty.
const DETAIL: &str = "unreturned";

/// Takes the digests out of the annotations of a cluster or pool that is about to be written.
pub(crate) fn remove_digests(annotations: &mut Tags) {
    annotations.remove(DIGESTS);
}

/// The entry for a cluster's `details`, if anything came back empty.
pub(crate) fn of_cluster(cluster: &wire::Cluster) -> Option<(String, Value)> {
    let topology = &cluster.spec.topology;
    detail(&[
        ("variables", &topology.variables),
        ("controlPlane.overrides", &topology.control_plane.overrides),
    ])
}

/// Like [`of_cluster`], for a pool.
pub(crate) fn of_pool(pool: &wire::Pool) -> Option<(String, Value)> {
    detail(&[("overrides", &pool.spec.overrides)])
}

fn detail(lists: &[(&str, &[Variable])]) -> Option<(String, Value)> {
    let mut paths = Vec::new();
    for (option, variables) in lists {
        for variable in variables.iter().filter(|variable| !GENERATED.contains(&&*variable.name)) {
            // The portable fields are known to come back, so theirs are really empty.
            let value = portable::without_fields(variable);
            value
                .iter()
                .for_each(|value| find_empty(format!("{option}.{}", variable.name), value, &mut paths));
        }
    }
    (!paths.is_empty()).then(|| (DETAIL.into(), paths.into()))
}

/// An object without keys does not count: a key that is wanted in it is absent, and so a difference.
fn find_empty(path: String, value: &Value, paths: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, inner)| find_empty(format!("{path}.{key}"), inner, paths));
        }
        _ if value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty) => {
            paths.push(path)
        }
        _ => {}
    }
}

/// Whether any variable of the cluster or pool with these details came back empty.
pub(crate) fn any(details: &JsonMap) -> bool {
    details.contains_key(DETAIL)
}

/// Whether an edit is of a value that came back empty, or of a key within one.
pub(crate) fn covers(details: &JsonMap, edit: &Edit) -> bool {
    let Some(path) = edit.path.strip_prefix("options.") else { return false };
    let empty = details.get(DETAIL).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    empty.filter_map(|empty| path.strip_prefix(empty)).any(|rest| rest.is_empty() || rest.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_present_and_empty_is_listed_but_for_the_portable_fields() {
        let overrides = json!([
            {"name": "ntp"},
            {"name": "proxy", "value": {"user": "me", "password": "", "more": {}}},
            {"name": "nodePoolLabels", "value": []},
            {"name": "node", "value": {"taints": [], "keys": []}},
        ]);
        let pool = serde_json::from_value(json!({"fullName": {}, "spec": {"overrides": overrides}})).unwrap();
        let expected = json!(["overrides.ntp", "overrides.proxy.password", "overrides.node.keys"]);
        assert_eq!(of_pool(&pool).unwrap().1, expected);
    }
}
