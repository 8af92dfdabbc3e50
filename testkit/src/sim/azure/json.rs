//! JSON as the Resource Manager reads it.

use serde_json::Value;

use crate::sim::common::Document;

pub(super) fn count(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok()
}

/// The map's own spelling of this key.
pub(super) fn key_like<'a>(map: &'a Value, key: &str) -> Option<&'a str> {
    let mut keys = map.as_object()?.keys().map(String::as_str);
    keys.find(|own| own.eq_ignore_ascii_case(key))
}

/// What lies at a path such as `networkProfile.podCidr`, or null.
pub(super) fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |outer, name| &outer[name])
}

/// Removes what lies at such a path.
pub(super) fn remove_at(value: &mut Value, path: &str) {
    match path.split_once('.') {
        Some((name, rest)) => {
            if let Some(inner) = value.get_mut(name) {
                remove_at(inner, rest);
            }
        }
        None => value.discard(&[path]),
    }
}

/// Removes the list or map at this path if it is empty, since such a one reads back absent.
pub(super) fn remove_if_empty(value: &mut Value, path: &str) {
    let found = at(value, path);
    if found.items().is_empty() && found.fields().next().is_none() {
        remove_at(value, path);
    }
}

/// Keeps the fields that pass the test, at every depth.
pub(super) fn retain(value: &mut Value, test: fn(&str, &Value) -> bool) {
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            retain(field, test);
            test(name, field)
        }),
        Value::Array(items) => {
            for item in items {
                retain(item, test);
            }
        }
        _ => {}
    }
}

pub(super) fn drop_nulls(value: &mut Value) {
    retain(value, |_, field| !field.is_null());
}

/// Whether a value says no more than its absence would.
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_on) => !is_on,
        Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
    }
}

/// Whether two values mean the same, whatever their letter case and the order of their lists.
pub(super) fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::String(left), Value::String(right)) => left.eq_ignore_ascii_case(right),
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().all(|item| right.contains(item))
        }
        _ => left == right || (is_blank(left) && is_blank(right)),
    }
}

/// Adds the defaults that are absent, at every depth.
pub(super) fn fill(value: &mut Value, defaults: &Value) {
    if value.is_null() {
        value.clone_from(defaults);
    } else if value.is_object() {
        for (name, default) in defaults.fields() {
            fill(&mut value[name], default);
        }
    }
}

/// Merges what a PUT sent, except that the fields named in `whole` replace the old ones.
pub(super) fn overlay(settings: &mut Value, sent: &Value, whole: &[&str]) {
    for (name, value) in sent.fields() {
        if whole.contains(&name.as_str()) {
            settings[name] = value.clone();
        } else {
            settings[name].merge(value);
        }
    }
}
