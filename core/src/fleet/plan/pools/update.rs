//! The steps that change a pool in place.

use super::{PoolSteps, Wanted, wait_for};
use crate::fleet::plan::cluster::Planner;
use crate::fleet::plan::versions::needs_upgrade;
use crate::policy::capacity::repels_pods;
use crate::policy::diff::Diff;
use crate::policy::health::may_cure_pool;
use crate::policy::in_place::Resource;
use crate::policy::pool_view::PoolView;
use crate::policy::required;
use crate::provider::Effect;
use crate::{Action, Edit, Fault, Field, Impact, NodePool, NodePoolSpec, Phase, Step};

impl Planner<'_> {
    pub(super) fn plan_update(
        &mut self,
        view: PoolView<'_>,
        wanted: &Wanted<'_>,
        pool: &NodePool,
        steps: &mut PoolSteps<'_>,
    ) {
        let want = wanted.spec;
        let update = view.final_update(want, pool);
        let mut diff = update.diff(self.rules, Some(view.cluster), pool);
        // The cloud does read such a size back, and the run's final check compares it.
        let size = Field::Scaling.to_string();
        if pool.state.is_changing() && diff.not_compared.contains(&size) {
            diff.not_compared.retain(|path| *path != size);
            self.warnings.push(format!(
                "pool {} may show a larger size while it is being updated, so its size is \
                 compared once that has ended",
                want.name
            ));
        }
        if !self.needs_update(&wanted.at, &diff, Resource::Pool) {
            // A pool that seems to be leaving has its wait already.
            if !view.is_implicit() && !view.is_leaving(pool) {
                self.note_pool_state(view, wanted, pool, steps);
            }
            return;
        }
        let action = Action::UpdatePool {
            name: want.name.clone(),
            id: (!self.is_new).then(|| pool.id.clone()),
        };
        let mut edits = diff.edits();
        let nodes = view.resized_in_place(pool, want.scaling);
        let shrinks = nodes.falls() && edits.iter().any(|edit| edit.kind() == Field::Scaling);
        let starts_repelling =
            want.taints.as_deref().is_some_and(repels_pods) && !repels_pods(&pool.taints);
        if !may_cure_pool(&edits, shrinks) {
            steps.repairs.extend(self.plan_pool_repair(view, pool));
        }
        let demotes = required::demotes(self.rules, pool, &want.options);
        if !shrinks && !starts_repelling && !demotes {
            steps.updates.push(Step::new(action, diff.impact(), edits));
            return;
        }
        // An upgrade waits for a growing pool, which may be stuck. Giving up nodes that never came
        // frees it.
        let keeps_ready_nodes = pool
            .ready_nodes()
            .is_some_and(|ready| ready <= nodes.after as usize);
        let will_upgrade =
            needs_upgrade(view.cluster, self.want) && view.cluster.state.phase != Phase::Degraded;
        if shrinks && keeps_ready_nodes && will_upgrade && !demotes {
            steps.updates.push(Step::destructive(action, edits, nodes));
            return;
        }

        // An upgrade comes before the rest, and touches only pools that are ours. Growth comes
        // before any loss, and with the options that it may depend on, such as the pool's zones.
        // So does a promotion, as a required sort may have limits on its size and taints.
        let resizes = edits.iter().any(|edit| edit.kind() == Field::Scaling);
        let grows = resizes && !shrinks && (!demotes || nodes.after > nodes.before);
        let promotes = required::promotes(self.rules, pool, &want.options);
        let is_early = |edit: &mut Edit| match edit.kind() {
            Field::Owner => true,
            Field::Scaling => grows,
            Field::Options if promotes || demotes => promotes,
            Field::Options => grows && is_in_place(&diff, edit.option()),
            Field::Taints => promotes && !starts_repelling,
            _ => false,
        };
        let mut early: Vec<Edit> = edits.extract_if(.., is_early).collect();
        early.extend(raise_floor_first(view, want, pool, &mut edits));
        if !early.is_empty() {
            let impact = if promotes {
                diff.impact()
            } else {
                Impact::InPlace
            };
            steps.updates.push(Step::new(action.clone(), impact, early));
        }
        if pool.state.is_changing() {
            steps.waits_before_upgrade.push(wait_for(pool));
        }
        let step = if shrinks {
            Step::destructive(action, edits, nodes)
        } else {
            Step::new(action, diff.impact(), edits)
        };
        steps.scale_downs.push(step);
    }

    /// For a pool without a step of its own.
    fn note_pool_state(
        &mut self,
        view: PoolView<'_>,
        wanted: &Wanted<'_>,
        pool: &NodePool,
        steps: &mut PoolSteps<'_>,
    ) {
        if let Some(repair) = self.plan_pool_repair(view, pool) {
            steps.repairs.push(repair);
            return;
        }
        let NodePool {
            name, id, state, ..
        } = pool;
        match state.phase {
            Phase::Failed => {
                let fault = Fault::new(&wanted.at, format!("pool {name} ({id}) is {state}"));
                let hint = "mend it, or remove it with `pool delete` and apply again";
                self.failures.push(fault.hint(hint));
            }
            Phase::Degraded => self.warnings.push(format!("pool {name} is {state}")),
            _ if state.is_changing() => steps.readiness_waits.push(wait_for(pool)),
            _ => {}
        }
    }
}

/// An option is written whole, so each of its edits counts.
fn is_in_place(diff: &Diff, option: Option<&str>) -> bool {
    let mut changes = diff.changes.iter();
    changes.all(|(edit, effect)| edit.option() != option || *effect == Effect::InPlace)
}

/// The edit that [raises a pool's floor](PoolView::raised_floor), if it needs one. The `later`
/// edits then start from it.
pub(super) fn raise_floor_first(
    view: PoolView<'_>,
    want: &NodePoolSpec,
    pool: &NodePool,
    later: &mut [Edit],
) -> Option<Edit> {
    let resize = later
        .iter_mut()
        .find(|edit| edit.kind() == Field::Scaling)?;
    let raised = view.raised_floor(want, pool)?;
    *resize = Edit::new(Field::Scaling, raised, want.scaling);
    Some(Edit::new(Field::Scaling, pool.scaling, raised))
}
