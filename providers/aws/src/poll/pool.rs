//! What a poll sees of a node group.

use std::collections::HashSet;

use anykube_core::provider::secrets::Withheld;
use anykube_core::provider::{Job, Observation, if_present};
use anykube_core::{
    Error, ErrorKind, NodePoolUpdate, Operation, OperationKind, Phase, Result, Version,
};
use serde::{Deserialize, Serialize};

use crate::client::Client;
use crate::rules::AwsRules;
use crate::wire::pool::{Nodegroup, ScalingGroup};
use crate::{arn, convert};

pub(crate) const REMOVE_FAILED_POOL: &str =
    "a failed node group never recovers: remove it with `pool delete`, and apply again";

pub(crate) const NO_SCALING_GROUP: &str = "its Auto Scaling group does not show";

const LEAKED_INTERFACES: &str = "remove what the message names, often network interfaces that \
                                 still use the group's security group, and delete it again";

/// What a handle holds of the change. This is a stored format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Evidence {
    /// Tells the group from an earlier or later one of its name.
    arn: String,
    update: NodePoolUpdate,
    withheld: Option<Withheld>,
    pub(crate) version: Option<Version>,
    pub(crate) ignore_health: bool,
    /// Whether the work lasts until the instances are in service.
    pub(crate) awaits_nodes: bool,
    /// The live count, if the update moves it.
    pub(crate) count_before: Option<u32>,
}

impl Evidence {
    pub(crate) fn of(group: &Nodegroup) -> Self {
        Self {
            arn: group.nodegroup_arn.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn of_update(group: &Nodegroup, update: &NodePoolUpdate) -> Self {
        let (mut update, withheld) = update.clone().without_secrets();
        // Whether a key's new effect stands beside the old one or displaces it is up to EKS.
        update.taints.take_if(|taints| {
            let mut keys = HashSet::new();
            !taints.iter().all(|taint| keys.insert(&taint.key))
        });
        Self {
            update,
            withheld,
            ..Self::of(group)
        }
    }
}

impl Client {
    pub(crate) async fn observe_pool(&self, operation: &Operation) -> Result<Observation> {
        let evidence: Evidence = operation.payload()?;
        let job = self.update_job(operation).await?;
        let name = operation.pool.as_ref().map_or("", |pool| pool.as_str());
        let mut found = if_present(self.node_group(&operation.cluster, name).await)?;
        found.take_if(|group| !evidence.arn.is_empty() && group.nodegroup_arn != evidence.arn);
        let mut seen = match &found {
            Some(group) => look_at(group, operation.kind, &evidence),
            None => Observation::absent(),
        };
        seen.job = job;
        if operation.kind == OperationKind::Settle
            && seen.looks_ready()
            && let Some(state) = self.update_of(operation).await?
        {
            seen.state = Some(state);
        }

        // A create needs no such look: EKS ends it only when the nodes have joined.
        let awaits_nodes = evidence.awaits_nodes || operation.kind == OperationKind::Settle;
        let is_at_work = matches!(seen.job, Job::Running | Job::Failed(_));
        if let Some(group) = &found
            && awaits_nodes
            && !is_at_work
            && seen.looks_ready()
        {
            let region = arn::locate(&operation.cluster)?.region;
            match self.machines_of(region, group).await? {
                Some(machines) => look_at_nodes(&mut seen, group, &machines, &evidence),
                None => seen.waiting_for = Some(NO_SCALING_GROUP.into()),
            }
        }
        Ok(seen)
    }
}

fn look_at(group: &Nodegroup, kind: OperationKind, evidence: &Evidence) -> Observation {
    let pool = convert::pool::pool(group);
    let mut seen = Observation::of(pool.state.clone());
    seen.ignore_health = evidence.ignore_health;
    seen.require(
        "the change",
        evidence.update.reads_back(&AwsRules, None, &pool),
    );
    if let Some(withheld) = &evidence.withheld {
        seen.require("the change", withheld.reads_back(&pool.options));
    }
    seen.require_version(evidence.version.as_ref(), pool.version.as_ref());
    match group.status.as_str() {
        "CREATE_FAILED" => seen.hint = REMOVE_FAILED_POOL,
        "DELETE_FAILED" => {
            seen.hint = LEAKED_INTERFACES;
            // It is only a suspicion, as the state may be that of an earlier attempt.
            if kind == OperationKind::Delete {
                let error = Error::new(ErrorKind::Failed, format!("it is {}", pool.state));
                seen.suspected_failure = Some(error.with_hint(LEAKED_INTERFACES));
            }
        }
        _ => {}
    }
    seen
}

/// EKS ends a scaling update before any instance has started or gone.
fn look_at_nodes(
    seen: &mut Observation,
    group: &Nodegroup,
    machines: &ScalingGroup,
    evidence: &Evidence,
) {
    if evidence.count_before == Some(machines.desired_capacity) {
        seen.require("the count", false);
        return;
    }
    // A count that an earlier call has set still needs its nodes.
    let sets_count = evidence.count_before.is_some() || evidence.update.count.is_some();
    let goal = if sets_count {
        Goal::Exactly
    } else if evidence.awaits_nodes {
        Goal::Minimum
    } else {
        Goal::AtLeast
    };
    if let Some(reason) = awaited_nodes(group, machines, goal) {
        seen.waiting_for = Some(reason);
    }
}

/// How many nodes a wait asks of a group with room to scale. Any other must have its count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// Its minimum: nodes that an autoscaler has asked for are not waited for.
    Minimum,
    /// Its live count, or more.
    AtLeast,
    /// Its live count.
    Exactly,
}

/// What is still to happen to the group's instances, if anything.
pub(crate) fn awaited_nodes(
    group: &Nodegroup,
    machines: &ScalingGroup,
    goal: Goal,
) -> Option<String> {
    let size = group.scaling_config?;
    let aim = machines.desired_capacity;
    let least = match goal {
        Goal::Minimum => size.min_size,
        Goal::AtLeast | Goal::Exactly => aim.min(size.max_size).max(size.min_size),
    };
    let nodes = convert::pool::nodes(machines);
    let in_phase = |phase: Phase| nodes.iter().filter(|it| it.state.phase == phase).count();
    let ready = in_phase(Phase::Ready);
    let surplus = (ready + in_phase(Phase::Deleting)).saturating_sub(least.max(aim) as usize);
    if ready < least as usize {
        Some(format!("{ready} of {least} nodes are in service"))
    } else if surplus > 0 && (goal == Goal::Exactly || !group.has_room_to_scale()) {
        Some(format!("{surplus} of its nodes have yet to go"))
    } else {
        None
    }
}
