//! The pods on a pool's nodes, and what a drain does with each.

use std::collections::{HashMap, HashSet};

use anykube_core::{Error, ErrorKind, Result};
use futures_util::future::try_join_all;
use jiff::{SignedDuration, Timestamp};

use crate::api::{AT_ONCE, Api};
use crate::objects::{Node, Pod};
use crate::taints::CORDON_TAINT;
use crate::wait::some_of;

pub(super) const PODS: &str = "/api/v1/pods";

const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";

/// About how many nodes' pods fill a page.
const NODES_TO_A_PAGE: usize = 16;

/// More than the scheduler lags behind a cordon, and than clocks differ.
const MARGIN: SignedDuration = SignedDuration::from_secs(60);

/// The pods on `nodes` that a drain has to see gone. A selector takes only one node, so unless they
/// are a small part of `all_nodes`, paging through the cluster's pods takes fewer requests.
pub(super) async fn list(api: &Api<'_>, nodes: &[&Node], all_nodes: usize) -> Result<Vec<Pod>> {
    let names: HashSet<&str> = nodes.iter().map(|it| it.metadata.name.as_str()).collect();
    let keep = |pod: &Pod| names.contains(pod.spec.node_name.as_str()) && !is_passed_over(pod);
    if nodes.len() > (all_nodes / NODES_TO_A_PAGE).max(4) {
        return api.list(PODS, Some(UNFINISHED.into()), &keep).await;
    }
    let mut pods: Vec<Pod> = Vec::new();
    for batch in nodes.chunks(AT_ONCE) {
        let mut listings = Vec::new();
        for node in batch {
            // A node's name is a DNS name, so nothing in it means anything to a selector.
            let fields = format!("spec.nodeName={},{UNFINISHED}", node.metadata.name);
            listings.push(api.list(PODS, Some(fields), &keep));
        }
        for found in try_join_all(listings).await? {
            pods.extend(found);
        }
    }
    Ok(pods)
}

fn is_passed_over(pod: &Pod) -> bool {
    matches!(pod.status.phase.as_str(), "Succeeded" | "Failed")
        || pod.metadata.annotations.mirror.is_some()
        || pod.controller().is_some_and(|it| it.kind == "DaemonSet")
}

#[derive(Default)]
pub(super) struct Pods<'a> {
    /// To be evicted, and waited for.
    pub(super) running: Vec<&'a Pod>,
    /// Terminating.
    pub(super) ending: Vec<&'a Pod>,
    /// Pods that tolerate a cordon, and have come since the drain began. Evicting one may only
    /// bring the next.
    pub(super) returned: Vec<&'a Pod>,
}

impl<'a> Pods<'a> {
    /// Refuses pods that have come to a cordoned node without the scheduler, as that never ends.
    pub(super) fn sort(
        pods: &'a [Pod],
        nodes: &[&Node],
        mark: &str,
        now: Timestamp,
    ) -> Result<Self> {
        let began = beginning(nodes, mark, now);
        let mut by_name = HashMap::new();
        for node in nodes {
            by_name.insert(node.metadata.name.as_str(), *node);
        }
        let mut sorted = Self::default();
        let mut pinned = Vec::new();
        for pod in pods {
            let node = by_name.get(pod.spec.node_name.as_str()).copied();
            if let Some(deadline) = pod.metadata.deletion_timestamp {
                // A node that is down never confirms the end.
                let is_down = node.is_some_and(|node| !node.is_ready());
                if !(is_down && now.duration_since(deadline) > MARGIN) {
                    sorted.ending.push(pod);
                }
                continue;
            }
            match node.and_then(|node| arrival(pod, node, began)) {
                Some(Arrival::Tolerated) => sorted.returned.push(pod),
                Some(Arrival::ByName) => pinned.push(pod.full_name()),
                None => sorted.running.push(pod),
            }
        }
        if pinned.is_empty() {
            return Ok(sorted);
        }
        let names = some_of(pinned);
        let message = format!("pods are put on a cordoned node by its name: {names}");
        Err(Error::new(ErrorKind::Refused, message).with_hint("take `nodeName` out of their spec"))
    }

    pub(super) fn count(&self) -> usize {
        self.running.len() + self.ending.len() + self.returned.len()
    }
}

/// How a pod has come to a node that was cordoned by then.
enum Arrival {
    Tolerated,
    ByName,
}

/// When the drain began, by the first of our cordons. If others had cordoned every node, nothing
/// records that, and only pods that have just come can be taken for its doing.
fn beginning(nodes: &[&Node], mark: &str, now: Timestamp) -> Option<Timestamp> {
    let mut ours = nodes.to_vec();
    ours.retain(|node| node.mark() == Some(mark));
    if ours.is_empty() {
        return now.checked_sub(MARGIN).ok();
    }
    let cordons = ours.iter().filter_map(|node| node.taint(CORDON_TAINT));
    cordons.filter_map(|taint| taint.time_added).min()
}

fn arrival(pod: &Pod, node: &Node, began: Option<Timestamp>) -> Option<Arrival> {
    let cordon = node.taint(CORDON_TAINT)?;
    let created = pod.metadata.creation_timestamp?;
    let delay = created.duration_since(cordon.time_added?);
    if pod.spec.tolerates(cordon) {
        let is_new = delay >= SignedDuration::ZERO && created >= began?;
        return is_new.then_some(Arrival::Tolerated);
    }
    (delay > MARGIN).then_some(Arrival::ByName)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::{cordoned, node, not_ready, parse, pod};

    const MARK: &str = "team/old";

    fn at(time: &str) -> Timestamp {
        format!("2030-01-01T{time}:00Z").parse().unwrap()
    }

    fn closed(name: &str, mark: Option<&str>, time: &str) -> Node {
        let mut node = cordoned(node(name, "old"), mark);
        let cordon = json!({"key": CORDON_TAINT, "effect": "NoSchedule", "timeAdded": at(time)});
        node.spec.taints = vec![parse(cordon)];
        node
    }

    /// How many are running, ending and returned, at noon.
    fn sort(pod: Pod, node: &Node) -> Result<[usize; 3]> {
        let pods = [pod];
        let sorted = Pods::sort(&pods, &[node], MARK, at("12:00"))?;
        Ok([sorted.running, sorted.ending, sorted.returned].map(|pods| pods.len()))
    }

    #[test]
    fn daemonset_mirror_and_finished_pods_are_passed_over() {
        let mut pods = ["plain", "daemon", "mirror", "done"].map(|name| pod(name, json!({})));
        pods[1].metadata.owner_references[0].kind = "DaemonSet".into();
        pods[2].metadata.annotations = parse(json!({"kubernetes.io/config.mirror": "hash"}));
        pods[3].status.phase = "Succeeded".into();
        assert_eq!(
            pods.each_ref().map(is_passed_over),
            [false, true, true, true]
        );
    }

    #[test]
    fn a_terminating_pod_is_waited_for_unless_it_is_overdue_on_a_node_that_is_down() {
        let ending = |deadline: &str| {
            let mut pod = pod("a", json!({}));
            pod.metadata.deletion_timestamp = Some(at(deadline));
            pod
        };
        let up = node("old-1", "old");
        let down = not_ready(node("old-1", "old"));
        assert_eq!(sort(ending("11:00"), &up), Ok([0, 1, 0]));
        assert_eq!(sort(ending("12:00"), &down), Ok([0, 1, 0]));
        assert_eq!(sort(ending("11:00"), &down), Ok([0, 0, 0]));
    }

    #[test]
    fn a_pod_that_came_after_the_cordon_is_told_from_one_that_was_there() {
        let node = closed("old-1", Some(MARK), "11:00");
        let created = |time: &str, spec: &Value| {
            let mut pod = pod("a", spec.clone());
            pod.metadata.creation_timestamp = Some(at(time));
            sort(pod, &node)
        };
        let tolerant = json!({"tolerations": [{"operator": "Exists"}]});
        assert_eq!(created("10:00", &tolerant), Ok([1, 0, 0]));
        assert_eq!(created("11:05", &tolerant), Ok([0, 0, 1]));
        assert_eq!(created("11:00", &json!({})), Ok([1, 0, 0]));
        let error = created("11:05", &json!({})).unwrap_err();
        assert!(error.message().ends_with("by its name: shop/a"));
    }

    #[test]
    fn on_anothers_cordon_a_pod_has_returned_only_if_it_is_newer_than_the_drain() {
        let theirs = closed("old-1", None, "01:00");
        let ours = closed("old-2", Some(MARK), "11:00");
        let has_returned = |time: &str, nodes: &[&Node]| {
            let mut pods = [pod("a", json!({"tolerations": [{"operator": "Exists"}]}))];
            pods[0].metadata.creation_timestamp = Some(at(time));
            let sorted = Pods::sort(&pods, nodes, MARK, at("12:00")).unwrap();
            sorted.returned.len() == 1
        };
        assert!(!has_returned("02:00", &[&theirs, &ours]));
        assert!(has_returned("11:05", &[&theirs, &ours]));
        assert!(!has_returned("11:05", &[&theirs]));
        assert!(has_returned("12:00", &[&theirs]));
    }
}
