//! Kubernetes' rules for names and labels.

use crate::Fault;

const LONGEST_LABEL: usize = 63;
const LONGEST_DOMAIN: usize = 253;

/// Whether `text` is 1 to 63 lower-case letters, digits and inner hyphens.
pub fn is_dns_label(text: &str) -> bool {
    (1..=LONGEST_LABEL).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && text.trim_matches('-') == text
}

/// Whether `text` is DNS labels joined by dots, in at most 253 characters.
pub fn is_domain(text: &str) -> bool {
    text.len() <= LONGEST_DOMAIN && text.split('.').all(is_dns_label)
}

/// The fault at `path`, if Kubernetes would not take this as a label or a taint. Core checks those of pools.
pub fn label_fault(path: impl Into<String>, key: &str, value: &str) -> Option<Fault> {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    let valid =
        prefix.is_none_or(is_domain) && !name.is_empty() && is_label_text(name) && is_label_text(value);
    (!valid).then(|| {
        Fault::new(path, format!("Kubernetes does not accept `{key}={value}`")).hint(
            "use at most 63 letters, digits and inner `-`, `_` or `.` in each; a key may begin `domain/`",
        )
    })
}

fn is_label_text(text: &str) -> bool {
    text.len() <= LONGEST_LABEL
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && text.trim_matches(['-', '_', '.']) == text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_follow_kubernetes() {
        for (key, value) in [("tier", ""), ("example.test/Tier_1", "a.b-c"), ("a", &"v".repeat(63))] {
            assert_eq!(label_fault("at", key, value), None);
        }
        let (long_value, long_prefix) = ("v".repeat(64), "a.".repeat(127) + "a/b");
        for (key, value) in [
            ("a b", "c"),
            ("a", "-b"),
            ("a/", ""),
            ("A/b", ""),
            ("a/b/c", ""),
            ("a", &long_value),
            (&long_prefix, ""),
        ] {
            assert!(label_fault("at", key, value).is_some(), "{key}={value}");
        }
    }
}
