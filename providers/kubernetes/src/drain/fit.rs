//! Whether each pod could come back on a node that remains.

use std::collections::{HashMap, HashSet};

use anykube_core::provider::NodeLabel;
use anykube_core::{Error, ErrorKind, Result};
use jiff::{SignedDuration, Timestamp};

use crate::api::Api;
use crate::objects::{Node, NodeAffinity, Pod, Taint, Volume};
use crate::selector::Labels;
use crate::wait::{Verdict, Wait, some_of};

const VOLUMES: &str = "/api/v1/persistentvolumes";

/// How long a new node's agents may take to add their labels.
const STARTING: SignedDuration = SignedDuration::from_secs(5 * 60);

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

    fn bound_to(&self, pod: &Pod) -> Vec<&NodeAffinity> {
        claims(pod).iter().filter_map(|it| self.0.get(it)).collect()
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
    label: NodeLabel,
) -> Verdict {
    let mut stranded = Vec::new();
    let mut early = Vec::new();
    for pod in pods {
        let name = pod.full_name();
        let reason = match best_fit(pod, remaining, volumes, label) {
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

/// Whether one of `pods` could run on `node`, now or once that is well.
pub(super) fn suits_any(pods: &[&Pod], node: &Node, volumes: &Volumes, label: NodeLabel) -> bool {
    let mut pods = pods.iter();
    pods.any(|pod| fit(pod, node, &volumes.bound_to(pod), label) >= Fit::Soon)
}

fn best_fit(pod: &Pod, nodes: &[&Node], volumes: &Volumes, label: NodeLabel) -> Fit {
    let bound = volumes.bound_to(pod);
    let mut best = Fit::NoNode;
    for node in nodes {
        best = best.max(fit(pod, node, &bound, label));
        if best == Fit::Now {
            break;
        }
    }
    best
}

fn fit(pod: &Pod, node: &Node, volumes: &[&NodeAffinity], label: NodeLabel) -> Fit {
    let repels = |taint: &&Taint| !taint.is_echo() && !pod.spec.tolerates(taint);
    let repelling: Vec<&Taint> = node.spec.taints.iter().filter(repels).collect();
    // A node has its pool's label from the start, or never.
    let may_come = |key: &str| key != label.key() && is_starting(node);
    let (now, soon) = (Labels::of(node), Labels::awaiting(node, &may_come));
    let attaches = |labels: Labels<'_>| volumes.iter().all(|volume| volume.admits(labels));
    if !pod.spec.selects(soon) {
        Fit::NotSelected
    } else if !repelling.iter().all(|taint| taint.is_passing()) {
        Fit::Tainted
    } else if !attaches(soon) {
        Fit::VolumeElsewhere
    } else if node.spec.unschedulable {
        Fit::Cordoned
    } else if node.is_ready() && repelling.is_empty() && pod.spec.selects(now) && attaches(now) {
        Fit::Now
    } else {
        Fit::Soon
    }
}

fn is_starting(node: &Node) -> bool {
    let created = node.metadata.creation_timestamp;
    let is_new = created.is_some_and(|at| Timestamp::now().duration_since(at) < STARTING);
    is_new || node.passing_taint().is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{LABEL, cordoned, node, not_ready, parse, pod, with_taint};
    use crate::taints::CORDON_TAINT;

    fn verdict(pod: &Pod, node: &Node) -> Verdict {
        check(&[pod], &[node], &Volumes::default(), &[], LABEL)
    }

    fn aged(minutes: i64) -> Node {
        let mut node = node("new-1", "new");
        let created = Timestamp::now() - SignedDuration::from_mins(minutes);
        node.metadata.creation_timestamp = Some(created);
        node
    }

    fn tainted(key: &str) -> Node {
        with_taint(node("new-1", "new"), key)
    }

    #[test]
    fn pinned_and_bare_pods_are_refused_by_name() {
        let free = pod("free", json!({}));
        let pinned = pod("pinned", json!({"nodeSelector": {"pool": "old"}}));
        let mut bare = pod("bare", json!({}));
        bare.metadata.owner_references[0].controller = false;
        let pods = [&free, &pinned, &bare];
        let new = node("new-1", "new");
        let error =
            check(&pods, &[&new], &Volumes::default(), &["idle".into()], LABEL).unwrap_err();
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
            tainted("readiness.k8s.io/DOKSCriticalComponentsReady"),
            tainted("startup-taint.cluster-autoscaler.kubernetes.io/agent"),
            tainted("ignore-taint.cluster-autoscaler.kubernetes.io/agent"),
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
            check(&[&pod], &[&node], &volumes, &[], LABEL)
        };
        assert_eq!(in_zone("a"), Ok(None));
        assert!(in_zone("b").unwrap_err().message().contains("its volume"));

        // Its storage driver has yet to give it a zone.
        let unlabelled = |node: Node| check(&[&pod], &[&node], &volumes, &[], LABEL);
        assert!(unlabelled(aged(1)).unwrap().is_some());
        assert!(unlabelled(aged(6)).is_err());
    }

    #[test]
    fn a_starting_node_may_gain_a_label_but_not_change_one_or_its_pool() {
        let on_ssd = pod("a", json!({"nodeSelector": {"disk": "ssd"}}));
        let pinned = pod("b", json!({"nodeSelector": {"pool": "old"}}));
        for mut node in [aged(1), tainted("readiness.k8s.io/agents")] {
            assert!(verdict(&on_ssd, &node).unwrap().is_some());
            assert!(verdict(&pinned, &node).is_err());
            node.metadata.labels.remove("pool");
            assert!(verdict(&pinned, &node).is_err());
            node.metadata.labels.insert("disk".into(), "hdd".into());
            assert!(verdict(&on_ssd, &node).is_err());
        }
        assert!(verdict(&on_ssd, &aged(6)).is_err());
    }
}
