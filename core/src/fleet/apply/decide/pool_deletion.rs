//! The decisions of the steps that only delete a pool: an unfit successor, or one that is left
//! over.

use std::collections::HashSet;

use super::Decider;
use crate::fleet::apply::decision::{Decision, out_of_date, spec_changed};
use crate::fleet::apply::snapshot::Decided;
use crate::fleet::apply::write::Change;
use crate::policy::capacity::check_spare;
use crate::policy::pool_view::PoolView;
use crate::{Action, Error, ErrorKind, NodePool, Phase, PoolId, Result};

impl Decider<'_> {
    pub(super) fn delete_successor(
        &self,
        view: PoolView<'_>,
        id: &PoolId,
        predecessor: &PoolId,
    ) -> Decided<Decision> {
        let Some(pool) = self.our_pool(view, id)? else {
            return Ok(Decision::Done);
        };
        if pool.state.phase == Phase::Deleting {
            return Ok(self.task.wait_for_pool(view, pool));
        }
        let name = &pool.name;
        let is_predecessor = |old: &&NodePool| old.id == *predecessor && view.succeeds(pool, old);
        let Some(old) = view.standing().find(is_predecessor) else {
            let reason = format!("pool {name} has taken over from the pool that it replaces");
            return Err(out_of_date(reason).into());
        };
        if view.fits(self.pool_spec(pool.spec_name())?, old, pool) {
            return Err(spec_changed(format!("it asks for the successor {name} again")).into());
        }
        // A predecessor whose deletion went wrong still stands, but the workloads are on the
        // successor by then.
        if self.check_spare(view, pool, vec![old])?.is_ok() {
            // This step comes first, so later ones look after the pools that they take away.
            let waiting = self.wait_for_heir_among(view, pool, |_| true)?;
            return Ok(waiting.unwrap_or_else(|| self.send_delete(view, pool)));
        }
        if old.state.is_changing() {
            return Ok(self.task.wait_for_pool(view, old));
        }
        let message = format!("pool {} has no ready node to go back to", old.name);
        let error = Error::new(ErrorKind::Refused, message)
            .with_hint("finish the replacement, or remove the old pool with `pool delete`");
        Err(error.into())
    }

    pub(super) fn prune_pool(&self, view: PoolView<'_>, id: &PoolId) -> Decided<Decision> {
        let Some(pool) = self.our_pool(view, id)? else {
            return Ok(Decision::Done);
        };
        if view.is_leaving(pool) {
            return Ok(self.task.wait_for_pool(view, pool));
        }
        let wanted = &self.task.spec.node_pools;
        if wanted.is_empty() {
            return Err(spec_changed("it now names no pool, so none is pruned").into());
        }
        if let Some(want) = wanted.iter().find(|want| view.answers_to(pool, &want.name)) {
            return Err(out_of_date(format!("pool {} is in the spec", want.name)).into());
        }
        for want in wanted {
            if let Some(kept) = self.our_pool_named(view, &want.name)?
                && !kept.state.is_ready()
            {
                return Ok(self.wait_until_ready(view, kept));
            }
        }
        if let Some(waiting) = self.wait_for_capacity(view, pool)? {
            return Ok(waiting);
        }
        if let Some(waiting) = self.wait_for_heir(view, pool)? {
            return Ok(waiting);
        }

        let mut pruned = HashSet::new();
        for step in &self.task.plan.steps {
            if let Action::PrunePool { id, .. } = &step.action {
                pruned.insert(id);
            }
        }
        let staying = view.standing().filter(|other| !pruned.contains(&other.id));
        Ok(match self.check_spare(view, pool, staying.collect())? {
            Ok(()) => self.send_delete(view, pool),
            Err(refusal) => Decision::missing(refusal),
        })
    }

    /// The inner error is the refusal to leave the cluster with only the `staying` pools.
    fn check_spare(
        &self,
        view: PoolView<'_>,
        pool: &NodePool,
        staying: Vec<&NodePool>,
    ) -> Decided<Result<()>> {
        let all = [vec![pool], staying].concat();
        let all = self.snapshot.with_nodes(view.cluster, &all)?;
        Ok(check_spare(&all[0], &all[1..]))
    }

    /// The pool's deletion, or first the update that the cloud needs for it.
    pub(super) fn send_delete(&self, view: PoolView<'_>, pool: &NodePool) -> Decision {
        let rules = self.task.rules;
        let change = match rules.before_pool_delete(pool) {
            Some(update) if !update.reads_back(rules, Some(view.cluster), pool) => {
                Change::PreparePoolDeletion(Box::new(pool.clone()), Box::new(update))
            }
            _ => Change::DeletePool(Box::new(pool.clone())),
        };
        Decision::send(view.cluster, change)
    }
}
