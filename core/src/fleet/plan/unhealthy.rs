//! What a plan does with a cluster that is failed or degraded, and what it advises.

use super::ClusterPlan;
use super::cluster::Planner;
use super::mismatch::work_left;
use super::repair::REPAIR_HINT;
use crate::provider::Rules;
use crate::{
    Action, Cluster, Edit, Error, ErrorKind, Feature, Field, Node, NodePool, Phase, Result,
    Scaling, Step,
};

/// Whether an edit changes only anykube's own records, and so reaches no machine.
pub(super) fn is_record(edit: &Edit) -> bool {
    matches!(edit.kind(), Field::Owner | Field::Protect | Field::Replaces)
}

impl Step {
    /// Whether it goes ahead in a degraded cluster.
    pub(crate) fn suits_degraded_cluster(&self) -> bool {
        match self.action {
            Action::UpdateCluster => self.edits.iter().all(is_record),
            Action::RepairCluster
            | Action::WaitForPool { .. }
            | Action::RepairPool { .. }
            | Action::CreatePool { .. }
            | Action::UpdatePool { .. }
            | Action::TakeOverPool { .. }
            | Action::ReplacePool { .. }
            | Action::DeleteSuccessor { .. }
            | Action::PrunePool { .. }
            | Action::WaitForAddon { .. }
            | Action::InstallAddon { .. }
            | Action::UpdateAddon { .. }
            | Action::UninstallAddon { .. } => true,
            Action::WaitForCluster
            | Action::WaitForDeletion { .. }
            | Action::CreateCluster { .. }
            | Action::StartCluster
            | Action::StopCluster
            | Action::UpgradeCluster { .. }
            | Action::UpgradePool { .. }
            | Action::DeletePool { .. }
            | Action::DeleteCluster { .. } => false,
        }
    }

    fn may_mend(&self) -> bool {
        let only_records = !self.edits.is_empty() && self.edits.iter().all(is_record);
        !self.action.is_wait() && !only_records
    }
}

impl Planner<'_> {
    /// Takes the steps that have to wait for a degraded cluster's recovery out of the schedule.
    pub(super) fn defer_until_recovered(&mut self) {
        for mut step in std::mem::take(&mut self.schedule.steps) {
            if step.suits_degraded_cluster() {
                self.schedule.steps.push(step);
                continue;
            }
            let records: Vec<Edit> = step.edits.extract_if(.., |edit| is_record(edit)).collect();
            if !records.is_empty() {
                self.schedule.steps.push(Step {
                    stage: step.stage,
                    ..Step::in_place(step.action.clone(), records)
                });
            }
            self.deferred.push(step);
        }
    }
}

/// `Ok` unless the cluster's state rules out every step that could mend it.
pub(super) fn check_mendable(rules: &dyn Rules, cluster: &Cluster) -> Result<()> {
    match (cluster.state.phase, rules.constraints().degraded_way_out) {
        (Phase::Failed, _) if !rules.capabilities().has(Feature::Repair) => {
            Err(beyond_repair(cluster))
        }
        (Phase::Degraded, Some(way_out)) => Err(in_its_state(cluster).with_hint(way_out)),
        _ => Ok(()),
    }
}

/// `Ok` if the plan's steps may bring a degraded cluster to its spec. Otherwise the run is to fail,
/// whatever becomes of them.
pub(super) fn check_mending(
    cluster: &Cluster,
    deferred: &[Step],
    plan: &mut ClusterPlan,
) -> Result<()> {
    let may_mend = plan.steps.iter().any(Step::may_mend);
    if !may_mend {
        plan.steps.retain(|step| !step.action.is_wait());
    }
    if may_mend && deferred.is_empty() {
        Ok(())
    } else {
        Err(degraded(cluster, deferred))
    }
}

/// The error for a degraded cluster, with the steps that have to wait.
pub(super) fn degraded(cluster: &Cluster, deferred: &[Step]) -> Error {
    if deferred.is_empty() {
        return beyond_repair(cluster);
    }
    let work = work_left(deferred.iter());
    in_its_state(cluster)
        .map_message(|text| format!("{text}, so this has to wait: {work}"))
        .with_hint("its pools and add-ons can be changed now; apply again once it has recovered")
}

/// The error for a cluster that is failed or degraded.
pub(crate) fn broken(rules: &dyn Rules, cluster: &Cluster) -> Error {
    if cluster.state.phase == Phase::Failed && rules.capabilities().has(Feature::Repair) {
        return in_its_state(cluster).with_hint(REPAIR_HINT);
    }
    beyond_repair(cluster)
}

/// The same, where no step repairs it.
fn beyond_repair(cluster: &Cluster) -> Error {
    let hint = if cluster.state.phase == Phase::Degraded {
        "it may recover, so look at `describe`; a change to its pools or add-ons may mend it"
    } else if !has_no_ready_node(cluster) {
        "look at `describe`, and mend it in the cloud or ask the cloud's support"
    } else if cluster.protected {
        "no node is ready: mend it in the cloud, or apply `protect: false`, `destroy` it and apply \
         again"
    } else {
        "no node is ready: mend it in the cloud, or `destroy` it and apply again"
    };
    in_its_state(cluster).with_hint(hint)
}

fn in_its_state(cluster: &Cluster) -> Error {
    let message = format!("cluster {} is {}", cluster.id, cluster.state);
    Error::new(ErrorKind::Failed, message).with_last_state(Some(cluster.state.clone()))
}

/// Whether that is certain. Pools or nodes that were not read may be serving, and one read without
/// pools proves nothing.
fn has_no_ready_node(cluster: &Cluster) -> bool {
    let pools = cluster.pools();
    !pools.is_empty() && pools.iter().all(is_known_to_be_idle)
}

/// A node that is not listed, is being changed or is in an unknown state may be serving.
fn is_known_to_be_idle(pool: &NodePool) -> bool {
    let (Some(nodes), Some(count)) = (&pool.nodes, pool.count) else {
        return false;
    };
    let expected = count.max(pool.scaling.map_or(0, Scaling::least));
    let may_serve = |node: &Node| {
        matches!(
            node.state.phase,
            Phase::Ready | Phase::Updating | Phase::Unknown
        )
    };
    nodes.len() >= expected as usize && !nodes.iter().any(may_serve)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::State;

    /// A pool that should have one node, and whose nodes are in these phases, or were not read.
    fn pool(nodes: Option<&[Phase]>) -> NodePool {
        let node = |phase: &Phase| Node::new("n", "n", State::new(*phase, "any"));
        NodePool {
            count: Some(1),
            nodes: nodes.map(|phases| phases.iter().map(node).collect()),
            ..NodePool::new("p", "web", State::default())
        }
    }

    fn advises_destroy(phase: Phase, pools: Option<Vec<NodePool>>) -> bool {
        let mut cluster = Cluster::new("c", "prod", "here", State::new(phase, "any"));
        cluster.node_pools = pools;
        beyond_repair(&cluster).hint().unwrap().contains("destroy")
    }

    #[test]
    fn destroy_is_advised_only_for_a_failed_cluster_that_is_known_to_have_no_ready_node() {
        let dead = || pool(Some(&[Phase::Failed]));
        let serving = pool(Some(&[Phase::Failed, Phase::Ready]));

        assert!(advises_destroy(Phase::Failed, Some(vec![dead()])));
        assert!(!advises_destroy(Phase::Degraded, Some(vec![dead()])));
        for pools in [
            None,
            Some(Vec::new()),
            Some(vec![dead(), pool(None)]),
            Some(vec![dead(), serving]),
            Some(vec![pool(Some(&[]))]),
            Some(vec![pool(Some(&[Phase::Unknown]))]),
            Some(vec![NodePool {
                count: Some(2),
                ..dead()
            }]),
            Some(vec![NodePool {
                count: None,
                ..dead()
            }]),
        ] {
            assert!(!advises_destroy(Phase::Failed, pools));
        }
    }
}
