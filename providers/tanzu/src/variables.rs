//! Lists of class variables: what of them is shown, and how they change.

use anykube_core::JsonMap;
use anykube_core::provider::json;
use anykube_http::Request;
use serde_json::Value;

use crate::wire::Variable;

/// The generated variables that hold secrets.
const SECRET: [&str; 2] = ["clusterEncryptionConfigYaml", "defaultRegistrySecret"];
/// The platform generates these. They are kept in every write, and never shown or compared.
pub(crate) const GENERATED: [&str; 3] = ["TKR_DATA", SECRET[0], SECRET[1]];

/// The variables that a user may see, by name.
pub(crate) fn visible(variables: &[Variable]) -> JsonMap {
    let visible = variables
        .iter()
        .filter(|variable| !GENERATED.contains(&&*variable.name) && !variable.value.is_null());
    visible.map(|variable| (variable.name.clone(), variable.value.clone())).collect()
}

/// Keeps the secrets among `variables` out of the request's errors.
pub(crate) fn conceal(request: Request, variables: &[Variable]) -> Request {
    let secrets = variables.iter().filter(|variable| SECRET.contains(&&*variable.name));
    secrets.map(|secret| &secret.value).fold(request, Request::conceal_json)
}

/// Takes out the secrets, which are never compared, from values that are to be stored.
pub(crate) fn drop_secrets(values: &mut Option<JsonMap>) {
    values.iter_mut().for_each(|values| values.retain(|name, _| !SECRET.contains(&&**name)));
}

/// Lays `wanted` over a list, which keeps its order and all that is not named.
pub(crate) fn overlay(variables: &mut Vec<Variable>, wanted: Option<&JsonMap>) {
    for (name, value) in wanted.into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        match variables.iter_mut().find(|variable| variable.name == *name) {
            Some(present) => merge_changes(&mut present.value, value),
            None => {
                variables.push(Variable { name: name.clone(), value: value.clone(), ..Default::default() })
            }
        }
    }
}

/// Merges only what differs, so that defaults which the platform filled into list items stay.
pub(crate) fn merge_changes(present: &mut Value, wanted: &Value) {
    match (present, wanted) {
        (present, _) if json::is_subset(wanted, present) => {}
        (Value::Object(present), Value::Object(wanted)) => {
            for (key, value) in wanted.iter().filter(|(_, value)| !value.is_null()) {
                match present.get_mut(key) {
                    Some(inner) => merge_changes(inner, value),
                    None => drop(present.insert(key.clone(), value.clone())),
                }
            }
        }
        (present, _) => *present = wanted.clone(),
    }
}
