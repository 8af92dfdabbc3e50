//! Whether Kubernetes has the nodes that the cloud and the spec lead one to expect.

use anykube_core::provider::NodeLabel;
use anykube_core::{ClusterSpec, NodePool, Version};

use crate::objects::Node;
use crate::pools;

/// How many minor versions Kubernetes lets a kubelet be behind the API server.
const MOST_SKEW: u32 = 3;

/// The cloud's controller puts it on a node whose machine is stopped.
const SHUTDOWN_TAINT: &str = "node.cloudprovider.kubernetes.io/shutdown";

pub(super) struct Expected<'a> {
    pub(super) spec: &'a ClusterSpec,
    pub(super) owner: &'a str,
    pub(super) pools: &'a [NodePool],
    pub(super) label: Option<NodeLabel>,
    /// Whether the cloud's clusters have exactly one pool, which is then the spec's.
    pub(super) has_one_pool: bool,
    /// The API server's version.
    pub(super) server: &'a Version,
}

impl Expected<'_> {
    pub(super) fn problems(&self, nodes: &[Node]) -> Vec<String> {
        let mut problems = self.missing_nodes(nodes);
        let parked = self.parked(nodes);
        for node in nodes {
            if parked
                .iter()
                .any(|it| it.metadata.name == node.metadata.name)
            {
                continue;
            }
            if let Some(problem) = self.problem(node) {
                problems.push(format!("node {} {problem}", node.metadata.name));
            }
        }
        problems
    }

    /// The stopped machines that a scale-down has left registered, beyond their pool's count.
    pub(super) fn parked<'n>(&self, nodes: &'n [Node]) -> Vec<&'n Node> {
        let mut parked = Vec::new();
        let Some(label) = self.label else {
            return parked;
        };
        for pool in self.pools {
            let members = nodes.iter().filter(|node| node.is_in(pool, label));
            let (ready, mut down): (Vec<&Node>, Vec<&Node>) =
                members.partition(|node| node.is_ready());
            if pool
                .count
                .is_some_and(|count| ready.len() >= count as usize)
            {
                down.retain(|node| node.taint(SHUTDOWN_TAINT).is_some());
                parked.extend(down);
            }
        }
        parked
    }

    fn missing_nodes(&self, nodes: &[Node]) -> Vec<String> {
        let size = |pool: &NodePool| pools::size(pool).unwrap_or_default();
        let shortfall = |joined: usize, size: usize, whose: &str| {
            let message = format!("{joined} of the {size} nodes of {whose} are in Kubernetes");
            (joined < size).then_some(message)
        };
        let mut missing = Vec::new();
        let Some(label) = self.label else {
            let size: usize = self.pools.iter().map(size).sum();
            missing.extend(shortfall(nodes.len(), size, "the cluster"));
            return missing;
        };
        for pool in self.pools {
            let joined = nodes.iter().filter(|node| node.is_in(pool, label)).count();
            let whose = format!("pool {}", pool.name);
            missing.extend(shortfall(joined, size(pool), &whose));
        }
        missing
    }

    fn problem(&self, node: &Node) -> Option<String> {
        if !node.is_ready() {
            return Some("is not Ready".into());
        }
        // It stands for a service, and the version that it gives is made up.
        if node.label("type") == Some("virtual-kubelet") {
            return None;
        }
        let Ok(kubelet) = node.status.node_info.kubelet_version.parse::<Version>() else {
            return Some("has no version that can be read".into());
        };
        let server = self.server;
        let skew = server.minor().checked_sub(kubelet.minor());
        if kubelet.major() != server.major() || skew.is_none_or(|skew| skew > MOST_SKEW) {
            return Some(format!(
                "runs {kubelet}, which an API server at {server} does not support"
            ));
        }
        let wanted = self.wanted_version(node)?;
        is_behind(&kubelet, wanted).then(|| format!("runs {kubelet} instead of {wanted}"))
    }

    /// The least that a node of one of the spec's pools should run.
    fn wanted_version(&self, node: &Node) -> Option<&Version> {
        let is_its_pool = |pool: &&NodePool| {
            let is_member = self.label.is_some_and(|label| node.is_in(pool, label));
            self.has_one_pool || (is_member && pools::is_in_spec(pool, self.owner, self.spec))
        };
        let pool = self.pools.iter().find(is_its_pool)?;
        // The cluster matches its spec by now, so a pool that shows as behind is meant to be.
        let own = pool.version.as_ref();
        let held_back = own.filter(|own| is_behind(own, &self.spec.version));
        Some(held_back.unwrap_or(&self.spec.version))
    }
}

/// By the numbers that both state. A kubelet's suffix is not that of the cloud's version.
fn is_behind(version: &Version, wanted: &Version) -> bool {
    let (patch, wanted_patch) = version.patch().zip(wanted.patch()).unwrap_or_default();
    (version.major(), version.minor(), patch) < (wanted.major(), wanted.minor(), wanted_patch)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{LABEL, OWNER, node, not_ready, pool, spec, with_taint};

    /// The cloud has the spec's pool `web` with one node, and the API server runs 1.34.
    fn problems(version: &str, label: Option<NodeLabel>, nodes: &[Node]) -> Vec<String> {
        let expected = Expected {
            spec: &spec(version, &["web"]),
            owner: OWNER,
            pools: &[pool("web", 1)],
            label,
            has_one_pool: false,
            server: &"v1.34.0".parse::<Version>().unwrap(),
        };
        expected.problems(nodes)
    }

    fn running(version: &str, pool: &str) -> Node {
        let mut node = node(pool, pool);
        node.status.node_info.kubelet_version = version.into();
        node
    }

    #[test]
    fn the_clouds_nodes_must_be_there_and_ready() {
        assert!(problems("1.34", Some(LABEL), &[node("a", "web")]).is_empty());
        assert_eq!(
            problems("1.34", Some(LABEL), &[not_ready(node("a", "other"))]),
            [
                "0 of the 1 nodes of pool web are in Kubernetes",
                "node a is not Ready"
            ]
        );
        assert_eq!(
            problems("1.34", None, &[]),
            ["0 of the 1 nodes of the cluster are in Kubernetes"]
        );
    }

    #[test]
    fn the_specs_pools_must_have_reached_its_version() {
        for (wanted, kubelet, fits) in [
            ("1.34", "v1.34.2-x-abc", true),
            ("1.33", "v1.34.2", true),
            ("1.34.2-y.3", "v1.34.2", true),
            ("1.34.3", "v1.34.2", false),
            ("1.34", "v1.33.9", false),
            ("1.34", "", false),
        ] {
            let found = problems(wanted, Some(LABEL), &[running(kubelet, "web")]);
            assert_eq!(found.is_empty(), fits, "{wanted} {kubelet}: {found:?}");
        }
    }

    #[test]
    fn other_nodes_need_only_keep_the_skew_policy() {
        for (kubelet, fits) in [("v1.31.0", true), ("v1.30.9", false), ("v1.35.0", false)] {
            let nodes = [node("a", "web"), running(kubelet, "other")];
            let found = problems("1.34", Some(LABEL), &nodes);
            assert_eq!(found.is_empty(), fits, "{kubelet}: {found:?}");
        }
    }

    #[test]
    fn a_stopped_machine_is_excused_only_beyond_its_pools_count() {
        let stopped = |pool: &str| with_taint(not_ready(node("b", pool)), SHUTDOWN_TAINT);
        let found = |nodes: &[Node]| problems("1.34", Some(LABEL), nodes);
        assert!(found(&[node("a", "web"), stopped("web")]).is_empty());
        let not_excused = ["node b is not Ready"];
        assert_eq!(found(&[stopped("web")]), not_excused);
        assert_eq!(found(&[node("a", "web"), stopped("other")]), not_excused);
        let broken = not_ready(node("b", "web"));
        assert_eq!(found(&[node("a", "web"), broken]), not_excused);
    }
}
