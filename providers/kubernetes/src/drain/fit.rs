//! Whether each pod could come back on a node that remains.

use std::collections::{HashMap, HashSet};

use anykube_core::{Error, ErrorKind, Result};

use super::pods::CORDON_TAINT;
use crate::api::Api;
use crate::objects::{Node, NodeAffinity, Pod, Taint, Volume};
use crate::wait::{Verdict, Wait, some_of};

const VOLUMES: &str = "/api/v1/persistentvolumes";

/// The taints that only repeat that a node is not ready or is cordoned. They lag behind that.
const ECHOES: [&str; 3] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    CORDON_TAINT,
];

/// The taints that a node loses by itself, once it has started or recovered.
const PASSING: [&str; 5] = [
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.kubernetes.io/pid-pressure",
];

/// Where volumes can be attached, by the full name of their claim.
#[derive(Default)]
pub(super) struct Volumes(HashMap<String, NodeAffinity>);

impl Volumes {
    /// One listing serves any number of pods, and none is made if they have no claim.
    pub(super) async fn of(api: &Api<'_>, pods: &[&Pod]) -> Result<Self> {
        let wanted: HashSet<String> = pods.iter().copied().flat_map(claims).collect();
        let mut found = Self::default();
        if wanted.is_empty() {
            return Ok(found);
        }
        // A released volume still names its former claim, whose name may be in use again.
        let is_wanted = |volume: &Volume| {
            let is_released = matches!(volume.status.phase.as_str(), "Released" | "Failed");
            !is_released && wanted.contains(&claim_of(volume))
        };
        let volumes: Vec<Volume> = api.list(VOLUMES, None, &is_wanted).await?;
        for volume in volumes {
            found.0.insert(claim_of(&volume), volume.spec.node_affinity);
        }
        Ok(found)
    }
}

fn claims(pod: &Pod) -> Vec<String> {
    let namespace = &pod.metadata.namespace;
    let volumes = pod.spec.volumes.iter();
    volumes
        .filter_map(|volume| volume.persistent_volume_claim.as_ref())
        .map(|claim| format!("{namespace}/{}", claim.claim_name))
        .collect()
}

fn claim_of(volume: &Volume) -> String {
    let claim = &volume.spec.claim_ref;
    format!("{}/{}", claim.namespace, claim.name)
}

/// How far a pod gets with a node, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    NoNode,
    NotSelected,
    Tainted,
    VolumeElsewhere,
    Cordoned,
    Soon,
    Now,
}

/// Refuses, by name, the pods that could not come back. Waits if some fit only nodes that are
/// starting or unwell.
///
/// `empty_pools` do not count: their nodes' labels are unknown, and a pool may have bounds though
/// no autoscaler runs.
pub(super) fn check(
    pods: &[&Pod],
    remaining: &[&Node],
    volumes: &Volumes,
    empty_pools: &[String],
) -> Verdict {
    let mut stranded = Vec::new();
    let mut early = Vec::new();
    for pod in pods {
        let name = pod.full_name();
        let reason = match best_fit(pod, remaining, volumes) {
            _ if pod.controller().is_none() => "no controller would recreate it",
            Fit::NoNode => "no node remains",
            Fit::NotSelected => "its node selector or affinity fits no remaining node",
            Fit::Tainted => "it does not tolerate the taints of the remaining nodes",
            Fit::VolumeElsewhere => "no remaining node that fits can attach its volume",
            Fit::Cordoned => "the remaining nodes that fit are cordoned",
            Fit::Soon => {
                early.push(name);
                continue;
            }
            Fit::Now => continue,
        };
        stranded.push(format!("{name} ({reason})"));
    }
    if !stranded.is_empty() {
        let message = format!("pods would not come back: {}", some_of(stranded));
        let mut hint = String::from("change or delete them");
        if !empty_pools.is_empty() {
            let names = some_of(empty_pools.to_vec());
            hint += &format!(", or give a node to an empty pool that suits them ({names})");
        }
        return Err(Error::new(ErrorKind::Refused, message).with_hint(hint));
    }
    if early.is_empty() {
        return Ok(None);
    }
    let reason = format!("no node that fits is ready for {}", some_of(early));
    Ok(Some(Wait::new(reason)))
}

fn best_fit(pod: &Pod, nodes: &[&Node], volumes: &Volumes) -> Fit {
    let claims = claims(pod);
    let bound: Vec<&NodeAffinity> = claims.iter().filter_map(|it| volumes.0.get(it)).collect();
    let mut best = Fit::NoNode;
    for node in nodes {
        best = best.max(fit(pod, node, &bound));
        if best == Fit::Now {
            break;
        }
    }
    best
}

fn fit(pod: &Pod, node: &Node, volumes: &[&NodeAffinity]) -> Fit {
    let repels = |taint: &&Taint| !ECHOES.contains(&taint.key.as_str()) && !pod.tolerates(taint);
    let repelling: Vec<&Taint> = node.spec.taints.iter().filter(repels).collect();
    if !pod.selects(node) {
        Fit::NotSelected
    } else if !repelling.iter().all(|taint| is_passing(taint)) {
        Fit::Tainted
    } else if !volumes.iter().all(|volume| volume.admits(node)) {
        Fit::VolumeElsewhere
    } else if node.spec.unschedulable {
        Fit::Cordoned
    } else if !node.is_ready() || !repelling.is_empty() {
        Fit::Soon
    } else {
        Fit::Now
    }
}

/// Network and storage agents hold pods off a new node with a taint of the second form.
fn is_passing(taint: &Taint) -> bool {
    PASSING.contains(&taint.key.as_str()) || taint.key.ends_with("/agent-not-ready")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{cordoned, node, not_ready, parse, pod};

    fn verdict(pod: &Pod, node: &Node) -> Verdict {
        check(&[pod], &[node], &Volumes::default(), &[])
    }

    fn tainted(key: &str) -> Node {
        let mut node = node("new-1", "new");
        node.spec.taints = parse(json!([{"key": key, "effect": "NoSchedule"}]));
        node
    }

    #[test]
    fn pinned_and_bare_pods_are_refused_by_name() {
        let free = pod("free", json!({}));
        let pinned = pod("pinned", json!({"nodeSelector": {"pool": "old"}}));
        let mut bare = pod("bare", json!({}));
        bare.metadata.owner_references[0].controller = false;
        let pods = [&free, &pinned, &bare];
        let new = node("new-1", "new");
        let error = check(&pods, &[&new], &Volumes::default(), &["idle".into()]).unwrap_err();
        assert_eq!(
            error.message(),
            "pods would not come back: shop/bare (no controller would recreate it), \
             shop/pinned (its node selector or affinity fits no remaining node)"
        );
        assert!(error.hint().unwrap().ends_with("(idle)"));
        assert_eq!(verdict(&free, &new), Ok(None));
    }

    #[test]
    fn a_lasting_obstacle_refuses_and_a_passing_one_is_waited_for() {
        let pod = pod("a", json!({}));
        for lasting in [tainted("gpu"), cordoned(node("new-1", "new"), None)] {
            assert!(verdict(&pod, &lasting).is_err());
        }
        let waiting = Ok(Some(Wait::new("no node that fits is ready for shop/a")));
        for passing in [
            tainted("node.kubernetes.io/disk-pressure"),
            tainted("node.cilium.io/agent-not-ready"),
            not_ready(tainted("node.kubernetes.io/not-ready")),
        ] {
            assert_eq!(verdict(&pod, &passing), waiting);
        }
        assert_eq!(verdict(&pod, &tainted(CORDON_TAINT)), Ok(None));
    }

    #[test]
    fn a_pod_needs_a_node_in_its_volumes_zone() {
        let claim = json!({"persistentVolumeClaim": {"claimName": "data"}});
        let pod = pod("db", json!({"volumes": [claim]}));
        let zone = json!({"key": "zone", "operator": "In", "values": ["a"]});
        let affinity = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [zone]}]}});
        let volumes = Volumes(HashMap::from([("shop/data".into(), parse(affinity))]));
        let in_zone = |zone: &str| {
            let mut node = node("new-1", "new");
            node.metadata.labels.insert("zone".into(), zone.into());
            check(&[&pod], &[&node], &volumes, &[])
        };
        assert_eq!(in_zone("a"), Ok(None));
        assert!(in_zone("b").unwrap_err().message().contains("its volume"));
    }
}
