//! A whole cluster's nodes, before and after its steps.

use std::collections::{HashMap, HashSet};

use super::Plan;
use crate::policy::capacity::{check_size_was_read, shows_its_size};
use crate::policy::pool_view::PoolView;
use crate::{
    Action, ClusterSpec, Edit, Field, Impact, NodeCounts, NodePool, Phase, PoolId, Result, Scaling,
    Step,
};

/// The counts of a cluster that is not there, and will not be.
pub(super) const NONE: NodeCounts = NodeCounts {
    before: 0,
    after: 0,
    estimated: false,
};

const EMPTY: Option<Scaling> = Some(Scaling::Fixed(0));

impl Plan {
    /// The sum of its clusters' [`nodes`](crate::ClusterPlan::nodes), the unchanged ones included.
    /// Those that were not counted are left out, and it is `None` if none was.
    pub fn nodes(&self) -> Option<NodeCounts> {
        let counted = self.clusters.iter().filter_map(|cluster| cluster.nodes);
        counted.reduce(sum)
    }
}

/// For a new cluster, unless a pool lacks the size that it needs.
pub(super) fn created(want: &ClusterSpec, steps: &[Step]) -> Option<NodeCounts> {
    let mut counts = NONE;
    if !takes(steps, &Action::StopCluster) {
        for pool in &want.node_pools {
            counts.after = counts.after.saturating_add(pool.scaling?.least());
        }
    }
    Some(counts)
}

/// For a cluster that stays, unless a pool's size is unknown or a new pool lacks one.
pub(super) fn changed(
    view: PoolView<'_>,
    want: &ClusterSpec,
    steps: &[Step],
) -> Option<NodeCounts> {
    let by_name = view.by_name();
    let mut wanted = HashMap::new();
    let mut pools: Vec<_> = view.standing().collect();
    for pool in &want.node_pools {
        wanted.insert(pool.name.as_str(), pool.scaling);
        if by_name.standing(&pool.name).is_empty() {
            pools.extend(by_name.draining(&pool.name));
        }
    }
    let wanted_size = |name: &str| wanted.get(name).copied().flatten();

    let mut counts = NONE;
    let mut new_sizes: HashMap<&PoolId, Option<Scaling>> = HashMap::new();
    let mut updated: HashSet<&PoolId> = HashSet::new();
    for step in steps {
        let resizes = step.edits.iter().any(|edit| edit.kind() == Field::Scaling);
        match &step.action {
            Action::UpdateCluster => {
                for &pool in &pools {
                    if let Some(count) = count_after(view, &step.edits, pool) {
                        new_sizes.insert(&pool.id, Some(Scaling::Fixed(count)));
                    }
                }
            }
            Action::CreatePool { name } => {
                counts.after = counts.after.saturating_add(wanted_size(name)?.least());
            }
            Action::UpdatePool { name, id: Some(id) } if resizes => {
                updated.insert(id);
                new_sizes.insert(id, wanted_size(name));
            }
            Action::ReplacePool { name, id } => {
                // The old pool stands for its successor, so one that has begun must not count too.
                for pool in by_name.standing(name) {
                    new_sizes.insert(&pool.id, EMPTY);
                }
                new_sizes.insert(id, wanted_size(name));
            }
            Action::PrunePool { id, .. } | Action::DeleteSuccessor { id, .. } => {
                new_sizes.insert(id, EMPTY);
            }
            _ => {}
        }
    }
    let is_stopped = view.cluster.state.phase == Phase::Stopped;
    let starts = takes(steps, &Action::StartCluster);
    for pool in pools {
        if !shows_its_size(pool) {
            return None;
        }
        let mut size = new_sizes.get(&pool.id).copied().flatten();
        // A stopped pool's zero says nothing of the size that it starts with.
        if is_stopped && starts && size.or(pool.scaling).is_none() {
            size = Some(wanted_size(pool.spec_name())?);
        }
        let mut nodes = if updated.contains(&pool.id) {
            view.resized_in_place(pool, size)
        } else {
            view.resized(pool, size)
        };
        let hides_count = pool.count == Some(0) && !matches!(pool.scaling, Some(Scaling::Fixed(_)));
        nodes.estimated |= is_stopped && starts && hides_count;
        counts = sum(counts, nodes);
    }

    if is_stopped {
        counts.before = 0;
    }
    if takes(steps, &Action::StopCluster) || (is_stopped && !starts) {
        counts.after = 0;
    }
    Some(counts)
}

/// `Ok` unless the plan needs a size that was not read. That may pass, so it is no refusal.
pub(super) fn check_were_read(
    view: PoolView<'_>,
    want: &ClusterSpec,
    steps: &[Step],
) -> Result<()> {
    for pool in view.standing().filter(|pool| pool.size_unread.is_some()) {
        let may_end_its_nodes = |step: &Step| match &step.action {
            Action::UpdateCluster => step.impact == Impact::Destructive,
            Action::PrunePool { id, .. } => *id == pool.id,
            _ => false,
        };
        let mut is_needed = steps.iter().any(may_end_its_nodes);
        let mut specs = want.node_pools.iter();
        if let Some(spec) = specs.find(|spec| view.answers_to(pool, &spec.name)) {
            let resizes = spec.scaling.is_some() && spec.scaling != pool.scaling;
            is_needed |= resizes || view.diff(spec, pool).needs_replacement();
        }
        if is_needed {
            check_size_was_read(pool)?;
        }
    }
    Ok(())
}

/// For an update of a cluster, if its cloud tells what that leaves of every pool.
pub(super) fn moved(view: PoolView<'_>, edits: &[Edit]) -> Option<NodeCounts> {
    let mut counts = NONE;
    for pool in view.standing() {
        let after = count_after(view, edits, pool)?;
        counts = sum(counts, view.resized(pool, Some(Scaling::Fixed(after))));
    }
    (counts.before > 0).then_some(counts)
}

fn count_after(view: PoolView<'_>, edits: &[Edit], pool: &NodePool) -> Option<u32> {
    let mut edits = edits.iter();
    edits.find_map(|edit| view.rules.count_after_cluster_edit(edit, pool))
}

/// For a cluster that is deleted, unless its pools or their sizes could not be read.
pub(super) fn deleted(view: PoolView<'_>) -> Option<NodeCounts> {
    let is_known = view.cluster.node_pools.is_some() && view.standing().all(shows_its_size);
    is_known.then(|| view.all_emptied())
}

fn sum(one: NodeCounts, other: NodeCounts) -> NodeCounts {
    NodeCounts {
        before: one.before.saturating_add(other.before),
        after: one.after.saturating_add(other.after),
        estimated: one.estimated || other.estimated,
    }
}

fn takes(steps: &[Step], action: &Action) -> bool {
    steps.iter().any(|step| step.action == *action)
}
