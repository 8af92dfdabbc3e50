//! Tags, and a cluster's marks among them. Azure ignores the case of their keys.

use std::collections::HashSet;

use anykube_core::provider::json::with_lower_case_keys;
use anykube_core::provider::marks;
use anykube_core::{ClusterUpdate, Fault, Options, Tags};
use serde_json::Value;

/// How many tags a resource can have, marks included.
const MOST_TAGS: usize = 50;
const LONGEST_KEY: usize = 512;
const LONGEST_VALUE: usize = 256;
const NOT_IN_KEYS: [char; 7] = ['<', '>', '%', '&', '\\', '?', '/'];

/// All of a cluster's tags after an update, since a write replaces the whole map.
pub(crate) fn after(present: &Tags, update: &ClusterUpdate) -> Tags {
    let mut tags = present.clone();
    if let Some(wanted) = &update.tags {
        tags.retain(|key, _| marks::is_mark(key));
        tags.extend(wanted.clone());
    }
    if update.owner.is_some() {
        tags.retain(|key, _| !key.eq_ignore_ascii_case(marks::OWNER));
    }
    if update.protect.is_some() {
        tags.retain(|key, _| !key.eq_ignore_ascii_case(marks::PROTECT));
    }
    let protects = update.protect == Some(true);
    tags.extend(marks::of_cluster(update.owner.as_deref(), protects));
    tags
}

/// Whether two maps of tags differ only in the case of their keys.
pub(crate) fn are_same(one: &Value, other: &Value) -> bool {
    with_lower_case_keys(one.clone()) == with_lower_case_keys(other.clone())
}

/// The patterns in a cluster's option `ignoredTags`.
pub(crate) fn ignored_patterns(options: &Options) -> impl Iterator<Item = &str> {
    let list = options
        .values()
        .get("ignoredTags")
        .and_then(Value::as_array);
    list.into_iter().flatten().filter_map(Value::as_str)
}

/// Whether a tag's key is the pattern or, if that ends in `*`, begins with the rest of it.
pub(crate) fn matches(pattern: &str, key: &str) -> bool {
    let pattern = pattern.to_lowercase();
    let key = key.to_lowercase();
    match pattern.strip_suffix('*') {
        Some(start) => key.starts_with(start),
        None => key == pattern,
    }
}

/// The faults in the tags at `path`, beside which there has to be room for so many `marks`.
pub(crate) fn faults(path: &str, tags: &Tags, marks: usize) -> Vec<Fault> {
    let most = MOST_TAGS - marks;
    if tags.len() > most {
        let message = format!("there is room for {most} tags beside the ownership marks");
        return vec![Fault::new(path, message)];
    }
    let mut faults = Vec::new();
    let mut keys = HashSet::new();
    for (key, value) in tags {
        let length = key.chars().count();
        let message = if !(1..=LONGEST_KEY).contains(&length) || key.contains(NOT_IN_KEYS) {
            format!("a tag's key has 1 to {LONGEST_KEY} characters, and none of `< > % & \\ ? /`")
        } else if value.chars().count() > LONGEST_VALUE {
            format!("a tag's value has at most {LONGEST_VALUE} characters")
        } else if !keys.insert(key.to_lowercase()) {
            "another tag has this key, as Azure ignores letter case".to_owned()
        } else {
            continue;
        };
        faults.push(Fault::new(format!("{path}.{key}"), message));
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tags(pairs: &[(&str, &str)]) -> Tags {
        let pairs = pairs.iter().copied();
        pairs.map(|(k, v)| (k.into(), v.into())).collect()
    }

    #[test]
    fn an_update_keeps_the_marks_that_it_does_not_speak_of_in_any_case() {
        let present = tags(&[
            ("Anykube-Owner", "sre"),
            ("Anykube-Protect", "true"),
            ("a", "b"),
        ]);

        let update = ClusterUpdate::default().tags(Tags::new()).protect(false);

        assert_eq!(after(&present, &update), tags(&[("Anykube-Owner", "sre")]));
        assert_eq!(after(&present, &ClusterUpdate::default()), present);
    }

    #[test]
    fn each_bad_tag_is_named() {
        let found = faults("tags", &tags(&[("Env", ""), ("a/b", ""), ("env", "")]), 2);
        let paths: Vec<&str> = found.iter().map(|fault| fault.path.as_str()).collect();
        assert_eq!(paths, ["tags.a/b", "tags.env"]);
    }

    #[test]
    fn only_a_final_star_is_a_wildcard() {
        assert!(matches("CostCenter", "costcenter") && matches("hidden-*", "Hidden-Title"));
        assert!(!matches("cost", "costCenter") && !matches("*Center", "costCenter"));
    }
}
