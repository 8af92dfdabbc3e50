//! The steps that replace a pool by a successor.

use std::collections::HashMap;

use super::update::raise_floor_first;
use super::{PoolSteps, Wanted, wait_for};
use crate::fleet::plan::cluster::{Planner, spec_path};
use crate::fleet::plan::disruption::shrinking_successor;
use crate::policy::diff::Diff;
use crate::policy::in_place::changing;
use crate::policy::pool_view::PoolView;
use crate::policy::required;
use crate::policy::successor::{Successor, successor_warnings};
use crate::provider::Effect;
use crate::{Action, Edit, Fault, NodePool, NodePoolSpec, NodePoolUpdate, Step};

pub(in crate::fleet::plan) struct Replacement {
    pub(in crate::fleet::plan) step: Step,
    /// How many ready nodes it costs. This is negative if it adds some.
    pub(super) nodes_lost: i64,
    /// Whether the old pool is of a required sort, and its successor is not.
    pub(super) demotes: bool,
}

impl Planner<'_> {
    /// `started` is the successor, if it exists already.
    pub(super) fn plan_replacement(
        &mut self,
        view: PoolView<'_>,
        wanted: &Wanted<'_>,
        old: &NodePool,
        started: Option<&NodePool>,
        mut edits: Vec<Edit>,
        steps: &mut PoolSteps<'_>,
    ) {
        let want = wanted.spec;
        let nodes = view.resized(old, want.scaling);

        // The old pool gets only what makes it ours. The successor brings the rest.
        let mut early = adoption(view, want, old);
        if nodes.falls() && started.is_none() {
            early.extend(raise_floor_first(view, want, old, &mut edits));
        }
        if !early.is_empty() {
            let action = Action::UpdatePool {
                name: want.name.clone(),
                id: Some(old.id.clone()),
            };
            steps.updates.push(Step::in_place(action, early));
        }
        if old.state.is_changing() {
            steps.waits_before_upgrade.push(wait_for(old));
        }
        if let Some(new) = started.filter(|new| new.state.is_changing()) {
            steps.readiness_waits.push(wait_for(new));
        }
        if let Some(new) = started {
            steps.repairs.extend(self.plan_pool_repair(view, new));
            if view.resized(new, want.scaling).falls() {
                self.warnings
                    .extend(shrinking_successor(self.rules, &new.name));
            }
        }

        let spec = view.successor(want, old);
        self.warnings
            .extend(successor_warnings(self.rules, want, old, &spec));
        let action = Action::ReplacePool {
            name: want.name.clone(),
            id: old.id.clone(),
        };
        let mut step = Step::removal(action, edits, old, nodes);
        let mut ready_now = ready_nodes(view, old);
        if let Some(new) = started {
            step.successor = Some(new.name.clone());
            ready_now += ready_nodes(view, new);
        } else {
            step.successor = Some(spec.name.clone());
            self.successors.push(Successor {
                index: wanted.index,
                spec,
                predecessor: old.name.clone(),
            });
        }
        let nodes_lost = ready_now - i64::from(nodes.after);
        let demotes = required::demotes(self.rules, old, &want.options);
        steps.replacements.push(Replacement {
            step,
            nodes_lost,
            demotes,
        });
    }

    /// Refuses each new successor whose name another pool has. An earlier successor for the same
    /// spec does not count, as it is deleted first.
    pub(super) fn check_successor_names(&mut self, view: PoolView<'_>) {
        let by_name: HashMap<&str, usize> = self
            .successors
            .iter()
            .map(|new| (new.spec.name.as_str(), new.index))
            .collect();
        for pool in view.standing() {
            let Some(&index) = by_name.get(pool.name.as_str()) else {
                continue;
            };
            if view.is_ours(pool) && pool.spec_name() == self.want.node_pools[index].name {
                continue;
            }
            let message = format!(
                "its successor is to be named {}, but another pool has that name",
                pool.name
            );
            let fault = Fault::new(format!("nodePools[{index}]"), message);
            self.faults.push(fault.hint("rename or delete that pool"));
        }
    }

    pub(super) fn refuse_replacement(&mut self, wanted: &Wanted<'_>, diff: &Diff) {
        let mut faults = Vec::new();
        for (edit, effect) in &diff.changes {
            if *effect == Effect::Replace {
                let message = format!("{} replaces the pool", changing(edit));
                faults.push(Fault::new(spec_path(&wanted.at, edit), message));
            }
        }
        if faults.is_empty() {
            let message = "an unfinished replacement left a successor, which has to be deleted";
            faults.push(Fault::new(&wanted.at, message));
        }
        for fault in faults {
            self.faults
                .push(fault.hint("allow that with `--allow-replace`"));
        }
    }
}

pub(super) fn delete_successor(view: PoolView<'_>, new: &NodePool, old: &NodePool) -> Step {
    let action = Action::DeleteSuccessor {
        name: new.name.clone(),
        id: new.id.clone(),
        predecessor: old.id.clone(),
    };
    Step::removal(action, Vec::new(), new, view.emptied(new))
}

/// Where nodes are not listed, all count as ready.
fn ready_nodes(view: PoolView<'_>, pool: &NodePool) -> i64 {
    match pool.ready_nodes() {
        Some(ready) => i64::try_from(ready).unwrap_or(i64::MAX),
        None => view.live_count(pool).into(),
    }
}

/// The edits that only mark a pool as ours, unless it is already.
fn adoption(view: PoolView<'_>, want: &NodePoolSpec, pool: &NodePool) -> Vec<Edit> {
    if view.is_ours(pool) {
        return Vec::new();
    }
    let update = NodePoolUpdate {
        marks: view.final_update(want, pool).marks,
        ..NodePoolUpdate::default()
    };
    update.diff(view.rules, Some(view.cluster), pool).edits()
}
