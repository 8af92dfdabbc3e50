//! One turn's evictions.

use std::collections::BTreeMap;
use std::time::Duration;

use anykube_core::provider::text::printable;
use anykube_core::{Error, ErrorKind, Result};
use anykube_http::encode;
use futures_util::future::join_all;
use kube::api::{DeleteParams, EvictParams, Preconditions, Request};
use tokio::time::Instant;

use crate::api::{AT_ONCE, Api, Reply};
use crate::objects::Pod;
use crate::wait::{may_pass, some_of};

/// A turn begins no eviction after this long, so that `advance` returns.
const TURN: Duration = Duration::from_secs(5);

/// Nor after this many were put off.
const MOST_HELD: usize = 64;

const BUDGET: &str = "budget ";

#[derive(Default)]
pub(super) struct Evictions {
    /// How many pods are now leaving, or had gone.
    pub(super) accepted: usize,
    /// Whether the turn ended with pods untried.
    is_cut_short: bool,
    /// The pods that were put off, by what holds them.
    held: BTreeMap<String, Vec<String>>,
}

impl Evictions {
    pub(super) fn is_all_accepted(&self) -> bool {
        self.held.is_empty() && !self.is_cut_short
    }

    /// The budget that has put this pod off, as `budget NAMESPACE/NAME`.
    pub(super) fn budget_of(&self, pod: &Pod) -> Option<&str> {
        let name = pod.full_name();
        let (holder, _) = self.held.iter().find(|(_, pods)| pods.contains(&name))?;
        holder.starts_with(BUDGET).then_some(holder.as_str())
    }

    /// What holds which pods, if anything does.
    pub(super) fn obstacles(self) -> Option<String> {
        let mut obstacles = Vec::new();
        for (holder, pods) in self.held {
            obstacles.push(format!("{holder} holds {}", some_of(pods)));
        }
        (!obstacles.is_empty()).then(|| some_of(obstacles))
    }
}

/// Evicts as many of `pods` as one turn allows.
pub(super) async fn evict(api: &Api<'_>, pods: &[&Pod]) -> Result<Evictions> {
    // In a fixed order, the same held pods could use up every turn.
    let mut queue = pods.to_vec();
    fastrand::shuffle(&mut queue);
    let began = Instant::now();
    let mut evictions = Evictions::default();
    let mut held = 0;
    while !queue.is_empty() && held < MOST_HELD && began.elapsed() < TURN {
        let batch = queue.split_off(queue.len().saturating_sub(AT_ONCE));
        let mut requests = Vec::new();
        for pod in &batch {
            requests.push(evict_one(api, pod));
        }
        let results = join_all(requests).await;
        for (pod, result) in batch.into_iter().zip(results) {
            let Some(holder) = result? else {
                evictions.accepted += 1;
                continue;
            };
            held += 1;
            let names = evictions.held.entry(holder).or_default();
            names.push(pod.full_name());
            // What holds one pod most likely holds its siblings.
            queue.retain(|other| controller_id(other) != controller_id(pod));
        }
    }
    evictions.is_cut_short = !queue.is_empty();
    Ok(evictions)
}

pub(super) fn controller_id(pod: &Pod) -> Option<&str> {
    pod.controller().map(|owner| owner.uid.as_str())
}

/// Gives what holds the pod, if it is not leaving.
async fn evict_one(api: &Api<'_>, pod: &Pod) -> Result<Option<String>> {
    // A StatefulSet's next pod has the same name, and may be on a node that stays.
    let preconditions = Preconditions {
        uid: Some(pod.metadata.uid.clone()),
        resource_version: None,
    };
    let params = EvictParams {
        delete_options: Some(DeleteParams::default().preconditions(preconditions)),
        ..EvictParams::default()
    };
    let namespace = encode(&pod.metadata.namespace);
    let path = format!("/api/v1/namespaces/{namespace}/pods");
    let request = Request::new(path).evict(&pod.metadata.name, &params);
    let reply = api.send(request).await?;
    holder(pod, &reply)
}

fn holder(pod: &Pod, reply: &Reply) -> Result<Option<String>> {
    let name = pod.full_name();
    let namespace = &pod.metadata.namespace;
    let Err(error) = reply.check(&format!("evict pod {name}")) else {
        return Ok(None);
    };
    let failure = &reply.failure;
    if failure
        .message
        .contains("more than one PodDisruptionBudget")
    {
        let message = format!("pod {name} has several disruption budgets, so it cannot be evicted");
        let hint = format!("let only one budget in the namespace {namespace} select it");
        return Err(Error::new(ErrorKind::Refused, message).with_hint(hint));
    }
    if let Some(budget) = budget(reply) {
        return Ok(Some(format!("{BUDGET}{namespace}/{}", printable(budget))));
    }
    if cause(reply, "NamespaceTerminating").is_some() {
        return Ok(Some(format!("the deletion of the namespace {namespace}")));
    }
    match reply.code {
        404 => Ok(None),
        // The name may be another pod's by now. The next listing tells.
        409 => Ok(Some("a change made meanwhile".into())),
        _ if may_pass(&error) => Ok(Some(format!("the answer \"{}\"", reply.problem()))),
        _ => Err(error),
    }
}

/// The name of the budget that has put an eviction off.
fn budget(reply: &Reply) -> Option<&str> {
    let details = reply.failure.details.as_ref()?;
    // A budget whose controller is behind answers 403.
    if details.kind == "poddisruptionbudget" {
        return Some(&details.name);
    }
    let words = cause(reply, "DisruptionBudget")?.strip_prefix("The disruption budget ")?;
    words.split(' ').next()
}

fn cause<'a>(reply: &'a Reply, reason: &str) -> Option<&'a str> {
    let causes = &reply.failure.details.as_ref()?.causes;
    let found = causes.iter().find(|cause| cause.reason == reason)?;
    Some(&found.message)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::pod;

    fn answered(code: u16, mut status: Value) -> Result<Option<String>> {
        status["status"] = json!("Failure");
        let reply = Reply::new(code, status.to_string().into());
        holder(&pod("api-1", json!({})), &reply)
    }

    #[test]
    fn a_budget_is_waited_for_by_name() {
        let message = "The disruption budget api needs 2 healthy pods and has 2 currently";
        let full = json!({"causes": [{"reason": "DisruptionBudget", "message": message}]});
        let behind = json!({"kind": "poddisruptionbudget", "name": "api"});
        for (code, details) in [(429, full), (403, behind)] {
            let holder = answered(code, json!({"details": details}));
            assert_eq!(holder, Ok(Some("budget shop/api".into())));
        }
    }

    #[test]
    fn overlapping_budgets_refuse_by_the_pods_name() {
        let message = "This pod has more than one PodDisruptionBudget, which is not supported.";
        let error = answered(500, json!({"message": message})).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Refused);
        assert!(error.message().starts_with("pod shop/api-1 has several"));
    }

    #[test]
    fn an_absent_pod_has_gone_an_outage_may_pass_and_a_denial_is_final() {
        assert_eq!(answered(404, json!({})), Ok(None));
        for code in [409, 429, 503] {
            assert!(answered(code, json!({})).unwrap().is_some());
        }
        let denied = answered(403, json!({})).unwrap_err();
        assert_eq!(denied.kind(), ErrorKind::Permission);
    }
}
