//! What all steps on pools share, and the decisions of those that create and update one.

use super::Decider;
use super::twins::wait_for_pool_twins;
use crate::error::ambiguous;
use crate::fleet::apply::decision::{Decision, out_of_date, spec_changed};
use crate::fleet::apply::snapshot::{Decided, SeenCluster};
use crate::fleet::apply::write::Change;
use crate::policy::ignored_tags::IgnoredTags;
use crate::policy::pool_view::PoolView;
use crate::policy::required;
use crate::{
    Action, Cluster, CreateNodePool, Error, Field, Impact, NodePool, NodePoolSpec, NodePoolUpdate,
    PoolId, Result, Scaling,
};

/// Listing this many pools costs about as much as reading one.
const FEW_POOLS: usize = 8;

impl<'a> Decider<'a> {
    pub(super) fn change_pool(&mut self, seen: &'a SeenCluster) -> Decided<Decision> {
        if let Some(decision) = self.update_without_listing(&seen.cluster)? {
            return Ok(decision);
        }
        let seen = self.snapshot.with_pools(seen)?;
        let view = self.task.pool_view(&seen.cluster);
        if let Some(own_id) = self.history.own_id.as_deref()
            && let Some(withdrawn) = view.pool(&own_id.into())
            && view.is_leaving(withdrawn)
        {
            return Ok(self.task.wait_for_pool(view, withdrawn));
        }
        if let Some(decision) = self.resolve_pool_twins(view)? {
            return Ok(decision);
        }
        // A step that makes a pool must not wait on the twins of another, whose run may be waiting
        // on it in turn.
        let action = &self.step.action;
        let makes_pool = matches!(
            action,
            Action::CreatePool { .. } | Action::ReplacePool { .. }
        );
        if !makes_pool && let Some(waiting) = wait_for_pool_twins(self.task, seen) {
            return Ok(waiting);
        }
        match action {
            Action::WaitForPool { .. } => Ok(self.after_pool_wait(view)),
            Action::CreatePool { name } => self.create_pool(view, self.pool_spec(name)?),
            Action::RepairPool { id, .. } => self.repair_pool(view, id),
            Action::UpdatePool { name, id } => {
                self.update_pool(view, self.pool_spec(name)?, id.as_ref())
            }
            Action::UpgradePool { id, to, .. } => self.upgrade_pool(view, id, to),
            Action::ReplacePool { name, id } => self.replace_pool(view, self.pool_spec(name)?, id),
            Action::DeleteSuccessor {
                id, predecessor, ..
            } => {
                // This comes before the pools are taken over.
                let cluster = self.task.once_taken_over(view.cluster);
                self.delete_successor(self.task.pool_view(&cluster), id, predecessor)
            }
            Action::PrunePool { id, .. } => self.prune_pool(view, id),
            other => Err(Error::invalid(format!("`{other}` is not a step on a pool")).into()),
        }
    }

    /// Decides an update that concerns no other pool from a read of that pool alone. If each step
    /// listed all pools, the bytes would grow with the square of their number.
    fn update_without_listing(&self, cluster: &Cluster) -> Decided<Option<Decision>> {
        let Action::UpdatePool { name, id: Some(id) } = &self.step.action else {
            return Ok(None);
        };
        let may_demote = self.plans_to_change(Field::Options)
            && self.task.rules.constraints().required_pools.is_some();
        let concerns_others = self.step.impact == Impact::Destructive
            || self.plans_to_change(Field::Name)
            || self.plans_to_change(Field::Replaces)
            || may_demote;
        let is_listing_cheap =
            cluster.node_pools.is_some() || self.task.spec.node_pools.len() <= FEW_POOLS;
        if concerns_others || is_listing_cheap {
            return Ok(None);
        }
        let Some(pool) = self.snapshot.pool(&cluster.reference(), id)? else {
            return Ok(None);
        };
        // A hidden count is estimated from the other pools.
        if pool.count.is_none() && self.plans_to_change(Field::Scaling) {
            return Ok(None);
        }
        let mut cluster = cluster.clone();
        cluster.node_pools = Some(vec![pool.clone()]);
        let view = self.task.pool_view(&cluster);
        self.update_pool(view, self.pool_spec(name)?, Some(id))
            .map(Some)
    }

    pub(super) fn pool_spec(&self, name: &str) -> Result<&'a NodePoolSpec> {
        let mut pools = self.task.spec.node_pools.iter();
        let found = pools.find(|pool| pool.name == name);
        found.ok_or_else(|| spec_changed(format!("it no longer has a pool {name}")))
    }

    /// The pool with this id, provided that it is still ours or this step adopts it.
    pub(super) fn our_pool<'c>(
        &self,
        view: PoolView<'c>,
        id: &PoolId,
    ) -> Result<Option<&'c NodePool>> {
        let Some(pool) = view.pool(id) else {
            return Ok(None);
        };
        let adopts = self.plans_to_change(Field::Owner);
        if view.ownership(pool).allows_change(adopts) {
            return Ok(Some(pool));
        }
        Err(out_of_date(format!(
            "the ownership mark of pool {} has changed",
            pool.name
        )))
    }

    /// Like [`our_pool`](Self::our_pool), by the pool's name in the spec.
    pub(super) fn our_pool_named<'c>(
        &self,
        view: PoolView<'c>,
        name: &str,
    ) -> Result<Option<&'c NodePool>> {
        let pools = view.named(name);
        match pools[..] {
            [] => Ok(None),
            [pool] => self.our_pool(view, &pool.id),
            _ => {
                let ids = pools.iter().map(|pool| pool.id.as_str());
                Err(ambiguous("pool", name, ids))
            }
        }
    }

    fn create_pool(&self, view: PoolView<'_>, want: &NodePoolSpec) -> Decided<Decision> {
        self.check_creation(&want.creation_edits())?;
        if let Some(pool) = self.our_pool_named(view, &want.name)? {
            let is_another_runs = !self.history.has_written() && !pool.state.is_changing();
            if is_another_runs && !view.diff(want, pool).is_empty() {
                let name = &pool.name;
                let reason = format!("another run has created pool {name} with other settings");
                return Err(out_of_date(reason).into());
            }
            return self.once_pool_has_settled(view, pool);
        }
        let mut pools = view.cluster.pools().iter();
        if let Some(leaving) = pools.find(|pool| view.answers_to(pool, &want.name)) {
            return Ok(self.task.wait_for_pool(view, leaving));
        }
        if self.history.own_id.is_some() {
            return Ok(Decision::pool_is_missing(&want.name));
        }
        let request = CreateNodePool::new(want.clone(), self.task.owner);
        Ok(Decision::send(view.cluster, Change::CreatePool(request)))
    }

    fn update_pool(
        &self,
        view: PoolView<'_>,
        want: &NodePoolSpec,
        id: Option<&PoolId>,
    ) -> Decided<Decision> {
        let found = match id {
            Some(id) => self.our_pool(view, id)?,
            None => self.our_pool_named(view, &want.name)?,
        };
        let Some(pool) = found.filter(|pool| !view.is_leaving(pool)) else {
            return Ok(self.wait_for_missing_pool(view, &want.name));
        };
        if self.plans_to_change(Field::Scaling)
            && let Some(waiting) = self.wait_for_size(view, pool)
        {
            return Ok(waiting);
        }
        let mut wanted = view.final_update(want, pool);
        if self.resizes_later(&want.name) {
            wanted.scaling = view.raised_floor(want, pool);
        }
        let diff = self.planned_part(wanted.diff(self.task.rules, Some(view.cluster), pool))?;
        let update = wanted.limited_to(&diff);

        let nodes = view.resized_in_place(pool, update.scaling);
        let shrinks = nodes.falls() && self.step.impact == Impact::Destructive;
        let demotes = required::demotes(self.task.rules, pool, &update.options);
        if (shrinks || demotes)
            && let Some(waiting) = self.wait_for_capacity(view, pool)?
        {
            return Ok(waiting);
        }
        if demotes && let Some(waiting) = self.wait_for_heir(view, pool)? {
            return Ok(waiting);
        }
        if !shrinks && nodes.falls() && !nodes.estimated {
            // Only an autoscaler moves the count without changing a value that the plan relied on.
            let autoscales = matches!(pool.scaling, Some(Scaling::Auto { .. }));
            if autoscales && self.relies_on_old_values() {
                let name = &pool.name;
                let reason = format!("it does not show that pool {name} loses nodes: {nodes}");
                return Err(out_of_date(reason).into());
            }
        }
        self.send_update(view, pool, update)
    }

    /// The first write of `update`, or the step's end if it is empty.
    pub(super) fn send_update(
        &self,
        view: PoolView<'_>,
        pool: &NodePool,
        mut update: NodePoolUpdate,
    ) -> Decided<Decision> {
        if update.is_empty() {
            return self.once_pool_has_settled(view, pool);
        }
        if let Some(name) = &update.name {
            let mut pools = view.cluster.pools().iter();
            if pools.any(|other| other.name == *name && other.id != pool.id) {
                return Err(out_of_date(format!("another pool is named {name}")).into());
            }
        }
        // The mark goes first: whatever else a killed run has changed is then on a pool that is
        // ours.
        if !view.is_ours(pool) {
            update = NodePoolUpdate {
                marks: update.marks,
                ..NodePoolUpdate::default()
            };
        }
        IgnoredTags::new(view.rules, view.spec_options).keep(&mut update.tags, &pool.tags);
        let parts = self.task.rules.split_pool_update(update.clone(), pool);
        let first = parts.into_iter().next().unwrap_or(update);
        Ok(Decision::send(
            view.cluster,
            Change::update_pool(pool, first),
        ))
    }
}
