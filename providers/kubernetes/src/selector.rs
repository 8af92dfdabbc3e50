//! The scheduler's rules for node selectors and tolerations.

use crate::objects::{Node, NodeAffinity, PodSpec, Requirement, Taint, Term, Toleration};

/// A node's labels, with those that it may yet get.
#[derive(Clone, Copy)]
pub(crate) struct Labels<'a> {
    node: &'a Node,
    may_come: Option<&'a dyn Fn(&str) -> bool>,
}

impl<'a> Labels<'a> {
    pub(crate) fn of(node: &'a Node) -> Self {
        Self {
            node,
            may_come: None,
        }
    }

    /// An absent label whose key `may_come` takes will meet any requirement.
    pub(crate) fn awaiting(node: &'a Node, may_come: &'a dyn Fn(&str) -> bool) -> Self {
        Self {
            node,
            may_come: Some(may_come),
        }
    }

    fn meet(self, key: &str, holds: impl Fn(Option<&str>) -> bool) -> bool {
        let value = self.node.label(key);
        holds(value) || (value.is_none() && self.may_come.is_some_and(|may_come| may_come(key)))
    }
}

impl PodSpec {
    /// Whether its node selector and its required affinity both take the node.
    pub(crate) fn selects(&self, labels: Labels<'_>) -> bool {
        let mut wanted = self.node_selector.iter();
        wanted.all(|(key, value)| labels.meet(key, |found| found == Some(value.as_str())))
            && self.affinity.node_affinity.admits(labels)
    }

    pub(crate) fn tolerates(&self, taint: &Taint) -> bool {
        let mut tolerations = self.tolerations.iter();
        !taint.bars_pods() || tolerations.any(|it| it.covers(taint))
    }
}

impl NodeAffinity {
    pub(crate) fn admits(&self, labels: Labels<'_>) -> bool {
        let Some(selector) = &self.required else {
            return true;
        };
        let mut terms = selector.node_selector_terms.iter();
        terms.any(|term| term.matches(labels))
    }
}

impl Term {
    /// An empty term matches no node.
    fn matches(&self, labels: Labels<'_>) -> bool {
        let name = labels.node.metadata.name.as_str();
        let (expressions, fields) = (&self.match_expressions, &self.match_fields);
        let field = |key: &str| (key == "metadata.name").then_some(name);
        !(expressions.is_empty() && fields.is_empty())
            && expressions
                .iter()
                .all(|it| labels.meet(&it.key, |found| it.holds(found)))
            && fields.iter().all(|it| it.holds(field(&it.key)))
    }
}

impl Requirement {
    fn holds(&self, value: Option<&str>) -> bool {
        let is_listed = self.values.iter().any(|it| Some(it.as_str()) == value);
        match (self.operator.as_str(), self.values.as_slice(), value) {
            ("In", _, _) => is_listed,
            ("NotIn", [_, ..], _) => !is_listed,
            ("Exists", [], _) => value.is_some(),
            ("DoesNotExist", [], _) => value.is_none(),
            ("Gt", [bound], Some(value)) => is_greater(value, bound),
            ("Lt", [bound], Some(value)) => is_greater(bound, value),
            _ => false,
        }
    }
}

impl Toleration {
    fn covers(&self, taint: &Taint) -> bool {
        let covers_value = match self.operator.as_str() {
            "" | "Equal" => self.value == taint.value,
            "Exists" => true,
            "Gt" => is_greater(&taint.value, &self.value),
            "Lt" => is_greater(&self.value, &taint.value),
            _ => false,
        };
        covers_value
            && (self.key.is_empty() || self.key == taint.key)
            && (self.effect.is_empty() || self.effect == taint.effect)
    }
}

/// `false` unless both are numbers.
fn is_greater(left: &str, right: &str) -> bool {
    matches!((left.parse::<i64>(), right.parse::<i64>()), (Ok(left), Ok(right)) if left > right)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::{node, parse, pod};

    fn selects(terms: Value) -> bool {
        let mut node = node("new-1", "new");
        node.metadata.labels.insert("cores".into(), "8".into());
        let required = json!({"nodeSelectorTerms": terms});
        let affinity = json!({"requiredDuringSchedulingIgnoredDuringExecution": required});
        let pod = pod("a", json!({"affinity": {"nodeAffinity": affinity}}));
        pod.spec.selects(Labels::of(&node))
    }

    #[test]
    fn each_operator_follows_the_scheduler() {
        for (key, operator, values, expected) in [
            ("pool", "In", json!(["old", "new"]), true),
            ("pool", "In", json!(["old"]), false),
            ("pool", "NotIn", json!(["new"]), false),
            ("absent", "NotIn", json!(["new"]), true),
            ("pool", "Exists", json!(null), true),
            ("absent", "Exists", json!(null), false),
            ("pool", "DoesNotExist", json!(null), false),
            ("absent", "DoesNotExist", json!(null), true),
            ("cores", "Gt", json!(["7"]), true),
            ("cores", "Gt", json!(["8"]), false),
            ("cores", "Lt", json!(["10"]), true),
            ("pool", "Lt", json!(["10"]), false),
            ("pool", "Unheard", json!(["new"]), false),
        ] {
            let requirement = json!({"key": key, "operator": operator, "values": values});
            let terms = json!([{"matchExpressions": [requirement]}]);
            assert_eq!(selects(terms), expected, "{requirement}");
        }
    }

    #[test]
    fn one_term_is_enough_if_all_of_it_holds() {
        let name = |name| json!([{"key": "metadata.name", "operator": "In", "values": [name]}]);
        let label = json!([{"key": "pool", "operator": "Exists"}]);
        let pinned = json!({"matchExpressions": label, "matchFields": name("old-1")});
        assert!(!selects(json!([pinned])));
        assert!(selects(json!([pinned, {"matchFields": name("new-1")}])));
        assert!(!selects(json!([{}])));
    }

    #[test]
    fn a_toleration_must_agree_in_all_that_it_states() {
        let taint: Taint = parse(json!({"key": "gpu", "value": "2", "effect": "NoExecute"}));
        for (toleration, expected) in [
            (json!({"operator": "Exists"}), true),
            (json!({"key": "gpu", "value": "2"}), true),
            (json!({"key": "gpu"}), false),
            (json!({"key": "other", "operator": "Exists"}), false),
            (json!({"operator": "Exists", "effect": "NoSchedule"}), false),
            (json!({"key": "gpu", "operator": "Gt", "value": "1"}), true),
            (json!({"key": "gpu", "operator": "Lt", "value": "1"}), false),
        ] {
            let pod = pod("a", json!({"tolerations": [toleration]}));
            assert_eq!(pod.spec.tolerates(&taint), expected, "{toleration}");
        }
        let wish: Taint = parse(json!({"key": "gpu", "effect": "PreferNoSchedule"}));
        assert!(pod("a", json!({})).spec.tolerates(&wish));
    }
}
