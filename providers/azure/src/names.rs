//! Names, and the ids that are made of them. Azure ignores their letter case.

use anykube_core::{ClusterRef, Error, Fault, Result, Scope};

use crate::client::Client;

pub(crate) const PROVIDER: &str = "Microsoft.ContainerService";
const LONGEST_NAME: usize = 63;
const LONGEST_DNS_PREFIX: usize = 54;
const LONGEST_GROUP: usize = 90;
pub(crate) const LONGEST_NODE_GROUP: usize = 80;

/// Where a cluster is within its subscription.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Located<'a> {
    pub group: &'a str,
    pub name: &'a str,
}

impl<'a> Located<'a> {
    /// The cluster's path below its subscription.
    pub(crate) fn segments(&self) -> Vec<&'a str> {
        let mut segments = clusters_in(self.group);
        segments.push(self.name);
        segments
    }

    pub(crate) fn reference(&self, subscription: &str, region: &str) -> ClusterRef {
        let id = format!(
            "/subscriptions/{subscription}/{}",
            self.segments().join("/")
        );
        let scope = Scope::at(region).project(self.group.to_lowercase());
        ClusterRef::new(id.to_lowercase(), scope)
    }
}

/// The path of a resource group's clusters.
pub(crate) fn clusters_in(group: &str) -> Vec<&str> {
    vec![
        "resourceGroups",
        group,
        "providers",
        PROVIDER,
        "managedClusters",
    ]
}

/// Takes a cluster's id apart into its subscription and the rest, if it is one.
pub(crate) fn parse(id: &str) -> Option<(&str, Located<'_>)> {
    let parts: Vec<&str> = id.splitn(10, '/').collect();
    let ["", _, subscription, _, group, _, _, _, name] = parts[..] else {
        return None;
    };
    let located = Located { group, name };
    let usual = format!(
        "/subscriptions/{subscription}/{}",
        located.segments().join("/")
    );
    let is_valid = usual.eq_ignore_ascii_case(id) && is_group(group) && is_name(name);
    is_valid.then_some((subscription, located))
}

/// The cluster's region, if its scope says. AKS counts requests by region.
pub(crate) fn region(cluster: &ClusterRef) -> Option<&str> {
    cluster.scope.location.as_deref()
}

pub(crate) fn is_same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

impl Client {
    /// Where a cluster is. An id from another subscription, or from another resource group than its
    /// scope's, is refused: it is neither ours to change nor known to be gone.
    pub(crate) fn locate<'a>(&self, cluster: &'a ClusterRef) -> Result<Located<'a>> {
        let id = cluster.id.as_str();
        let Some((subscription, located)) = parse(id) else {
            let hint = "write /subscriptions/ID/resourcegroups/GROUP/providers/\
                        microsoft.containerservice/managedclusters/NAME";
            let error = Error::invalid(format!("`{id}` is not the id of an AKS cluster"));
            return Err(error.with_hint(hint));
        };
        let ours = self.subscription();
        if !subscription.eq_ignore_ascii_case(ours) {
            let error = Error::invalid(format!("cluster {id} is not in the subscription {ours}"));
            return Err(error.with_hint("correct the id, or connect to its subscription"));
        }
        if let Some(group) = &cluster.scope.project
            && !is_same(group, located.group)
        {
            let message = format!("cluster {id} is not in the resource group {group}");
            return Err(Error::invalid(message).with_hint("correct the id or the group"));
        }
        Ok(located)
    }
}

/// Whether it has letters and digits, and the `inner` characters between them.
fn is_word(text: &str, inner: &[char], longest: usize) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || inner.contains(&c);
    (1..=longest).contains(&text.len())
        && text.chars().all(is_allowed)
        && text.trim_matches(inner) == text
}

fn is_name(name: &str) -> bool {
    is_word(name, &['-', '_'], LONGEST_NAME)
}

fn is_group(group: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.()".contains(c);
    (1..=LONGEST_GROUP).contains(&group.chars().count())
        && group.chars().all(is_allowed)
        && !group.ends_with('.')
}

pub(crate) fn name_fault(name: &str) -> Option<Fault> {
    if is_name(name) {
        return None;
    }
    let hint = format!("use 1 to {LONGEST_NAME} letters and digits, with `-` and `_` between them");
    Some(Fault::new("name", format!("AKS does not take the name `{name}`")).hint(hint))
}

pub(crate) fn group_fault(field: &str, group: &str) -> Option<Fault> {
    if is_group(group) {
        return None;
    }
    let hint = format!(
        "give its name, not its id: 1 to {LONGEST_GROUP} letters, digits and `-_.()`, with no \
         final period"
    );
    Some(Fault::new(field, format!("`{group}` cannot be a resource group")).hint(hint))
}

pub(crate) fn dns_prefix_fault(prefix: &str) -> Option<Fault> {
    if is_word(prefix, &['-'], LONGEST_DNS_PREFIX) {
        return None;
    }
    let hint = format!("use 1 to {LONGEST_DNS_PREFIX} letters and digits, with `-` between them");
    let message = format!("AKS does not take the prefix `{prefix}`");
    Some(Fault::new("options.dnsPrefix", message).hint(hint))
}

/// The DNS prefix of a cluster whose spec states none.
pub(crate) fn usual_dns_prefix(name: &str) -> String {
    let prefix: String = name.chars().take(LONGEST_DNS_PREFIX).collect();
    prefix.replace('_', "-").trim_end_matches('-').to_owned()
}

/// The resource group that AKS makes for the nodes, unless it is given a name.
pub(crate) fn usual_node_group(group: &str, name: &str, region: &str) -> String {
    format!("MC_{group}_{name}_{region}")
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLUSTERS: &str =
        "/subscriptions/s/resourcegroups/Shop/providers/Microsoft.ContainerService/managedClusters";

    #[test]
    fn an_id_keeps_its_spelling_in_paths_and_loses_it_in_references() {
        let id = format!("{CLUSTERS}/Prod");
        let (subscription, located) = parse(&id).unwrap();
        assert_eq!((located.group, located.name), ("Shop", "Prod"));
        let reference = located.reference(subscription, "eastus");
        assert_eq!(reference.id.as_str(), id.to_lowercase());
        assert_eq!(reference.scope, Scope::at("eastus").project("shop"));
    }

    #[test]
    fn an_id_that_would_address_something_else_is_refused() {
        for id in [
            "prod".to_owned(),
            format!("{CLUSTERS}/"),
            format!("{CLUSTERS}/.."),
            format!("{CLUSTERS}/prod?x=1"),
            format!("{CLUSTERS}/prod/agentPools/web"),
            format!("{CLUSTERS}/prod").replace("Shop", ".."),
            format!("{CLUSTERS}/prod").replace("managedClusters", "fleets"),
        ] {
            assert_eq!(parse(&id), None, "{id}");
        }
    }

    #[test]
    fn every_name_makes_a_dns_prefix() {
        for name in ["a".to_owned(), format!("{}_-b", "a".repeat(52))] {
            assert_eq!(name_fault(&name), None);
            assert_eq!(dns_prefix_fault(&usual_dns_prefix(&name)), None);
        }
    }
}
