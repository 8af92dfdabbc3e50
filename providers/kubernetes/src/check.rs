//! The gate that checks a cluster's nodes and system workloads.

mod nodes;

use anykube_core::provider::async_trait;
use anykube_core::{Answer, Error, ErrorKind, Gate, GateContext, Phase, Pools, RunState};

use self::nodes::Expected;
use crate::api::Clients;
use crate::objects::{Node, Workload};
use crate::selector::Labels;
use crate::wait::{Verdict, Wait, answer, outlast, some_of};
use crate::{Access, pools};

const WORKLOADS: [&str; 3] = ["deployment", "daemonset", "statefulset"];

/// A [`Gate`] that passes a cluster once its API answers, every node is `Ready` at a version that
/// fits, and the Deployments, DaemonSets and StatefulSets in `kube-system` are available.
///
/// It waits for all that within the time limit, and writes nothing. A cluster that is stopped as
/// its spec asks is not checked.
#[derive(Clone, Debug, Default)]
pub struct NodeCheck {
    clients: Clients,
}

impl NodeCheck {
    /// A check that reaches clusters in this way.
    pub fn new(access: Access) -> Self {
        Self {
            clients: Clients::new(access),
        }
    }

    async fn look(&self, context: &GateContext<'_>) -> Verdict {
        let provider = context.provider;
        let cluster = context.cluster;
        let cluster = cluster.ok_or_else(|| Error::not_found("there is no cluster to check"))?;
        let live = provider.clusters().get(cluster).await?;
        if live.is_some_and(|live| live.state.phase == Phase::Stopped) {
            let message = "the cluster is stopped, so its nodes cannot be checked";
            return Err(Error::new(ErrorKind::Refused, message));
        }

        let api = self.clients.api(provider, cluster);
        let server = api.version().await?;
        let pools = pools::read(provider, cluster).await?;
        let nodes = api.nodes().await?;
        let expected = Expected {
            spec: context.spec,
            owner: context.owner,
            pools: &pools,
            label: provider.rules().constraints().node_label,
            has_one_pool: provider.rules().capabilities().pools == Pools::One,
            server: &server,
        };
        let mut problems = expected.problems(&nodes);
        if problems.is_empty() {
            let parked = expected.parked(&nodes);
            for kind in WORKLOADS {
                let path = format!("/apis/apps/v1/namespaces/kube-system/{kind}s");
                let all: Vec<Workload> = api.list(&path, None, &|_: &Workload| true).await?;
                for workload in all {
                    problems.extend(problem(kind, &workload, &parked));
                }
            }
        }
        Ok((!problems.is_empty()).then(|| Wait::new(some_of(problems))))
    }
}

#[async_trait]
impl Gate for NodeCheck {
    async fn after_cluster(&self, cluster: &GateContext<'_>) -> Answer {
        if cluster.spec.state == Some(RunState::Stopped) {
            return Answer::GoOn;
        }
        let verdict = outlast(self.look(cluster).await);
        answer(verdict, &cluster.provider.timing())
    }
}

fn problem(kind: &str, workload: &Workload, parked: &[&Node]) -> Option<String> {
    let name = workload.full_name();
    let status = &workload.status;
    let available = status.available_replicas;
    // Only a DaemonSet has no `replicas`.
    let replicas = workload.spec.replicas;
    let wanted = replicas.unwrap_or_else(|| daemons_wanted(workload, parked));
    if available < wanted {
        return Some(format!(
            "{kind} {name} has {available} of {wanted} pods available"
        ));
    }
    let is_stale = status.observed_generation < workload.metadata.generation;
    is_stale.then(|| format!("{kind} {name} has a change that its controller has not seen"))
}

/// A DaemonSet also counts the parked nodes that it selects and tolerates, where no pod can run.
fn daemons_wanted(daemons: &Workload, parked: &[&Node]) -> u32 {
    let pod = &daemons.spec.template.spec;
    let mut wanted = daemons.status.desired_number_scheduled;
    for node in parked {
        let mut taints = node.spec.taints.iter();
        if pod.selects(Labels::of(node)) && taints.all(|taint| pod.tolerates(taint)) {
            wanted = wanted.saturating_sub(1);
        }
    }
    wanted
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::{metadata, node, parse, with_taint};

    fn problem_of(spec: Value, status: Value) -> Option<String> {
        let mut metadata = metadata("kube-system", "dns");
        metadata["generation"] = json!(2);
        let workload = json!({"metadata": metadata, "spec": spec, "status": status});
        problem("workload", &parse(workload), &[])
    }

    #[test]
    fn a_workload_needs_all_its_pods_and_a_current_status() {
        let deployment = |generation: u32, available: u32| {
            let status = json!({"observedGeneration": generation, "availableReplicas": available});
            problem_of(json!({"replicas": 2}), status)
        };
        assert_eq!(deployment(2, 2), None);
        assert_eq!(
            deployment(2, 1).unwrap(),
            "workload kube-system/dns has 1 of 2 pods available"
        );
        assert!(deployment(1, 2).unwrap().ends_with("has not seen"));

        let daemons = |available: u32| {
            let mut status = json!({"observedGeneration": 2, "desiredNumberScheduled": 3});
            status["numberAvailable"] = json!(available);
            problem_of(json!({}), status)
        };
        assert_eq!(daemons(3), None);
        assert!(daemons(2).unwrap().contains("2 of 3"));
    }

    #[test]
    fn a_daemonset_needs_no_pod_on_a_parked_node_that_it_counts() {
        let parked = with_taint(node("web-3", "web"), "shutdown");
        let wanted = |pod: Value| {
            let daemons: Workload = parse(json!({
                "metadata": metadata("kube-system", "proxy"),
                "spec": {"template": {"spec": pod}},
                "status": {"desiredNumberScheduled": 3},
            }));
            daemons_wanted(&daemons, &[&parked])
        };
        let all = json!([{"operator": "Exists"}]);
        assert_eq!(wanted(json!({"tolerations": all})), 2);
        assert_eq!(wanted(json!({})), 3);
        let elsewhere = json!({"tolerations": all, "nodeSelector": {"pool": "db"}});
        assert_eq!(wanted(elsewhere), 3);
    }
}
