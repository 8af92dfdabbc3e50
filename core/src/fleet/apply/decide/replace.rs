//! Replacing a pool, successor first. Each decision rests on the marks alone, so that it resumes
//! from any point.

use super::Decider;
use crate::fleet::apply::decision::{Decision, out_of_date};
use crate::fleet::apply::snapshot::Decided;
use crate::fleet::apply::write::{Change, Write};
use crate::policy::pool_view::PoolView;
use crate::{
    CreateNodePool, NodePool, NodePoolSpec, NodePoolUpdate, Phase, PoolId, PoolMarks, Scaling,
    State, Succession,
};

fn autoscales(scaling: Option<Scaling>) -> bool {
    matches!(scaling, Some(Scaling::Auto { .. }))
}

/// A pool and its successor, while both stand.
struct Replacement<'a> {
    view: PoolView<'a>,
    old: &'a NodePool,
    new: &'a NodePool,
    /// The size setting that the successor is to end with.
    final_scaling: Option<Scaling>,
    /// The old pool's live count, within the successor's bounds.
    needed_nodes: u32,
}

impl Replacement<'_> {
    /// The update that gives the successor its own bounds back, after its minimum was raised.
    fn restore_bounds(&self) -> NodePoolUpdate {
        NodePoolUpdate {
            scaling: self.final_scaling,
            ..NodePoolUpdate::default()
        }
    }

    fn write_to_successor(&self, update: NodePoolUpdate) -> Write {
        Write::to(self.view.cluster, Change::update_pool(self.new, update))
    }
}

impl Decider<'_> {
    pub(super) fn replace_pool(
        &self,
        view: PoolView<'_>,
        want: &NodePoolSpec,
        old_id: &PoolId,
    ) -> Decided<Decision> {
        let Some(old) = self.our_pool(view, old_id)? else {
            return self.finish_successor(view, want);
        };
        let successors: Vec<&NodePool> = view.successors_of(old).collect();
        let mut involved = successors.iter().chain([&old]);
        if let Some(leaving) = involved.find(|pool| view.is_leaving(pool)) {
            return Ok(self.task.wait_for_pool(view, leaving));
        }
        if let Some(waiting) = self.wait_for_size(view, old) {
            return Ok(waiting);
        }
        if let Some(new) = successors.first() {
            return self.move_to_successor(view, want, old, new);
        }
        let spec = view.successor(want, old);
        if self.history.own_id.is_some() {
            return Ok(Decision::pool_is_missing(&spec.name));
        }
        self.create_successor(view, want, old, spec)
    }

    fn create_successor(
        &self,
        view: PoolView<'_>,
        want: &NodePoolSpec,
        old: &NodePool,
        spec: NodePoolSpec,
    ) -> Decided<Decision> {
        let diff = self.planned_part(view.diff(want, old))?;
        if !diff.needs_replacement() {
            return Err(out_of_date(format!("pool {} no longer needs replacing", old.name)).into());
        }
        let name = &spec.name;
        if view.cluster.pools().iter().any(|pool| pool.name == *name) {
            let reason = format!("a pool named {name} is in the successor's way");
            return Err(out_of_date(reason).into());
        }
        let marks = PoolMarks {
            succession: Some(Succession::new(&want.name, old.id.clone())),
            ..PoolMarks::owned_by(self.task.owner)
        };
        let count = autoscales(spec.scaling).then(|| view.resized(old, spec.scaling).after);
        let request = CreateNodePool { spec, marks, count };
        Ok(Decision::send(view.cluster, Change::CreatePool(request)))
    }

    /// Brings the successor to the old pool's live size, and deletes the old pool once those nodes
    /// are ready.
    fn move_to_successor(
        &self,
        view: PoolView<'_>,
        want: &NodePoolSpec,
        old: &NodePool,
        new: &NodePool,
    ) -> Decided<Decision> {
        if view.diff(want, new).needs_replacement() {
            let reason = format!("the successor {} was made for another spec", new.name);
            return Err(out_of_date(reason).into());
        }
        if !new.state.is_ready() {
            return Ok(self.wait_until_ready(view, new));
        }
        let final_scaling = view.successor(want, old).scaling;
        let replacement = Replacement {
            view,
            old,
            new,
            final_scaling,
            needed_nodes: view.resized(old, final_scaling).after,
        };

        let settings = self.missing_settings(&replacement, want);
        if !settings.is_empty() {
            return self.send_update(view, new, settings);
        }
        if let Some(raise) = self.raise_minimum(&replacement) {
            return Ok(Decision::Write(raise));
        }
        if let Some(waiting) = self.wait_for_successors_nodes(&replacement)? {
            return Ok(waiting);
        }
        // Bounds that the spec does not state live only on the old pool, so they are put back
        // before it goes.
        if want.scaling.is_none() && final_scaling.is_some() && new.scaling != final_scaling {
            return self.send_update(view, new, replacement.restore_bounds());
        }
        if replacement.needed_nodes < view.live_count(old)
            && let Some(waiting) = self.wait_for_capacity(view, old)?
        {
            return Ok(waiting);
        }
        if let Some(waiting) = self.wait_for_heir(view, old)? {
            return Ok(waiting);
        }
        if want.scaling.is_none() {
            // A rerun would pass an update that prepares the deletion on to the successor, as if it
            // were the pool's own size.
            let delete = Change::DeletePool(Box::new(old.clone()));
            return Ok(Decision::send(view.cluster, delete));
        }
        Ok(self.send_delete(view, old))
    }

    /// What the spec asks for and the successor lacks. An autoscaler's bounds come last, as its
    /// minimum may be raised for now.
    fn missing_settings(
        &self,
        replacement: &Replacement<'_>,
        want: &NodePoolSpec,
    ) -> NodePoolUpdate {
        let mut settings = replacement.view.update_toward(want);
        settings.scaling = replacement.final_scaling;
        if autoscales(replacement.final_scaling) && autoscales(replacement.new.scaling) {
            settings.scaling = None;
        } else if let Some(Scaling::Auto { max, .. }) = replacement.final_scaling
            && replacement.old.count.is_none()
        {
            // The final bounds would look like the end of the replacement, so it starts raised.
            let min = replacement.needed_nodes;
            settings.scaling = Some(Scaling::Auto { min, max });
        }
        let diff = settings.diff(
            self.task.rules,
            Some(replacement.view.cluster),
            replacement.new,
        );
        settings.limited_to(&diff)
    }

    /// The next write that grows an autoscaled successor, if it needs one. It sets the count, and
    /// raises the minimum so that the autoscaler does not undo that.
    fn raise_minimum(&self, replacement: &Replacement<'_>) -> Option<Write> {
        let Some(Scaling::Auto { max, .. }) = replacement.final_scaling else {
            return None;
        };
        // An estimate would take the successor's own nodes for the old pool's once its bounds are
        // back.
        let restore = replacement.write_to_successor(replacement.restore_bounds());
        if replacement.old.count.is_none() && self.history.has_finished(&restore) {
            return None;
        }
        let Replacement { view, new, .. } = *replacement;
        let count = new.count.or(new.scaling.map(Scaling::least))?;
        let min = replacement.needed_nodes;
        if count >= min {
            return None;
        }
        let raise = NodePoolUpdate {
            scaling: Some(Scaling::Auto { min, max }),
            count: Some(min),
            ..NodePoolUpdate::default()
        };
        let rules = self.task.rules;
        for part in rules.split_pool_update(raise, new) {
            // An earlier run may have made this part.
            if part.count.is_none() && part.reads_back(rules, Some(view.cluster), new) {
                continue;
            }
            let write = replacement.write_to_successor(part);
            if !self.history.has_finished(&write) {
                return Some(write);
            }
        }
        None
    }

    fn wait_for_successors_nodes(
        &self,
        replacement: &Replacement<'_>,
    ) -> Decided<Option<Decision>> {
        let Replacement { view, new, .. } = *replacement;
        let with_nodes = self.snapshot.with_nodes(view.cluster, &[new])?;
        let count = new.count.map(|count| count as usize);
        let needed = replacement.needed_nodes as usize;
        match with_nodes[0].ready_nodes().or(count) {
            Some(ready) if ready < needed => {
                let word = format!("{ready} of the successor's {needed} nodes are ready");
                Ok(Some(Decision::Pause(State::new(Phase::Updating, word))))
            }
            _ => Ok(None),
        }
    }

    /// With the old pool gone, the successor gets the spec's bounds, and its name or the mark of
    /// having finished.
    fn finish_successor(&self, view: PoolView<'_>, want: &NodePoolSpec) -> Decided<Decision> {
        let named = view.named(&want.name);
        let Some(pool) = named.into_iter().find(|pool| view.is_ours(pool)) else {
            return Ok(self.wait_for_missing_pool(view, &want.name));
        };
        let wanted = view.final_update(want, pool);
        let diff = wanted.diff(self.task.rules, Some(view.cluster), pool);
        if diff.needs_replacement() {
            let reason = format!("pool {} has been replaced for another spec", want.name);
            return Err(out_of_date(reason).into());
        }
        self.send_update(view, pool, wanted.limited_to(&diff))
    }
}
