//! The decisions of the steps that create, change and delete pools.

use super::{Change, Decision, StepRun, Task, out_of_date, send, spec_changed, write};
use crate::ext::{ambiguous, read_nodes};
use crate::plan::pools::{Roster, check_spare};
use crate::{
    Action, Cluster, CreateNodePool, Error, ErrorKind, NodePool, NodePoolSpec, NodePoolUpdate, Operation,
    Phase, PoolId, Result, State, Version,
};

impl<'a> Task<'a> {
    pub(super) async fn change_pool(self, run: &StepRun, mut cluster: Cluster) -> Result<Decision> {
        if cluster.node_pools.is_none() {
            cluster.node_pools = Some(self.provider().node_pools().list(&cluster.reference()).await?);
        }
        let roster = Roster { rules: self.rules(), cluster: &cluster, owner: self.owner() };
        match &self.step.action {
            Action::WaitForPool { .. } => Ok(self.after_pool_wait(roster)),
            Action::CreatePool { name } => self.create_pool(run, roster, self.pool_spec(name)?),
            Action::UpdatePool { name, id } => {
                self.update_pool(run, roster, self.pool_spec(name)?, id.as_ref())
            }
            Action::UpgradePool { id, to, .. } => self.upgrade_pool(run, roster, id, to),
            Action::ReplacePool { name, id } => {
                self.replace_pool(run, roster, self.pool_spec(name)?, id).await
            }
            Action::DeleteSuccessor { id, predecessor, .. } => {
                self.delete_successor(roster, id, predecessor).await
            }
            Action::PrunePool { id, .. } => self.prune_pool(roster, id).await,
            _ => Err(spec_changed()),
        }
    }

    fn pool_spec(self, name: &str) -> Result<&'a NodePoolSpec> {
        self.spec().node_pools.iter().find(|pool| pool.name == name).ok_or_else(spec_changed)
    }

    pub(super) fn settle_pool(self, roster: Roster<'_>, pool: &NodePool) -> Operation {
        self.settle(roster.cluster.reference()).pool(pool.id.clone())
    }

    /// The pool with this id, provided that it is still ours or this step adopts it.
    pub(super) fn own_pool<'c>(self, roster: Roster<'c>, id: &PoolId) -> Result<Option<&'c NodePool>> {
        let adopts = self.step.edits.iter().any(|edit| edit.path == "owner");
        match roster.cluster.pools().iter().find(|pool| pool.id == *id) {
            Some(pool) if !(roster.is_ours(pool) || (adopts && pool.marks.owner.is_none())) => {
                Err(out_of_date(format!("the ownership mark of pool {} has changed", pool.name)))
            }
            found => Ok(found),
        }
    }

    fn named_pool<'c>(self, roster: Roster<'c>, name: &str) -> Result<Option<&'c NodePool>> {
        match roster.standing().filter(|pool| roster.answers_to(pool, name)).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [pool] => self.own_pool(roster, &pool.id),
            ref several => Err(ambiguous("pool", name, several.iter().map(|pool| pool.id.as_str()))),
        }
    }

    fn create_pool(self, run: &StepRun, roster: Roster<'_>, want: &NodePoolSpec) -> Result<Decision> {
        if want.creation_edits() != self.step.edits {
            return Err(spec_changed());
        }
        if let Some(pool) = self.named_pool(roster, &want.name)? {
            if !pool.state.is_changing() && !run.has_written() && !roster.diff(want, pool).is_empty() {
                return Err(out_of_date(format!(
                    "another run has created pool {} with other settings",
                    pool.name
                )));
            }
            return self.once_settled(run, &pool.state, self.settle_pool(roster, pool));
        }
        if let Some(leaving) = roster.cluster.pools().iter().find(|pool| roster.answers_to(pool, &want.name))
        {
            return Ok(self.settle_pool(roster, leaving).into());
        }
        send(roster.cluster, Change::CreatePool(CreateNodePool::new(want.clone(), self.owner())))
    }

    fn update_pool(
        self,
        run: &StepRun,
        roster: Roster<'_>,
        want: &NodePoolSpec,
        id: Option<&PoolId>,
    ) -> Result<Decision> {
        let found = id.map_or_else(|| self.named_pool(roster, &want.name), |id| self.own_pool(roster, id))?;
        let Some(pool) = found.filter(|pool| !roster.is_leaving(pool)) else { return Ok(gone(&want.name)) };
        let wanted = roster.final_update(want, pool);
        let diff = self.planned_part(run, wanted.diff(self.rules(), Some(roster.cluster), pool))?;
        self.send_update(run, roster, pool, wanted.limited_to(&diff))
    }

    /// The first write of `update`, or the step's end if it is empty.
    pub(super) fn send_update(
        self,
        run: &StepRun,
        roster: Roster<'_>,
        pool: &NodePool,
        mut update: NodePoolUpdate,
    ) -> Result<Decision> {
        if update.is_empty() {
            return self.once_settled(run, &pool.state, self.settle_pool(roster, pool));
        }
        if let Some(name) = &update.name
            && roster.cluster.pools().iter().any(|other| other.name == *name && other.id != pool.id)
        {
            return Err(out_of_date(format!("another pool is named {name}")));
        }
        // The mark goes first: whatever else a killed run has changed is then on a pool that is ours.
        if !roster.is_ours(pool) {
            update = NodePoolUpdate { marks: update.marks, ..NodePoolUpdate::default() };
        }
        let first = self.rules().split_pool_update(update.clone(), pool).into_iter().next();
        send(roster.cluster, Change::UpdatePool(pool.id.clone(), first.unwrap_or(update)))
    }

    fn upgrade_pool(self, run: &StepRun, roster: Roster<'_>, id: &PoolId, to: &Version) -> Result<Decision> {
        let Some(pool) = self.own_pool(roster, id)? else { return Ok(gone(id.as_str())) };
        let upgrade = write(roster.cluster, Change::UpgradePool(id.clone(), to.clone()));
        // Where a pool's version cannot be read, the finished job is the only evidence.
        let upgraded =
            pool.version.as_ref().map_or_else(|| run.has_finished(&upgrade), |version| version.reaches(to));
        if upgraded || pool.state.is_changing() {
            return self.once_settled(run, &pool.state, self.settle_pool(roster, pool));
        }
        Ok(Decision::Write(upgrade))
    }

    async fn delete_successor(
        self,
        roster: Roster<'_>,
        id: &PoolId,
        predecessor: &PoolId,
    ) -> Result<Decision> {
        let Some(pool) = self.own_pool(roster, id)? else {
            // This step passes over the cluster's state, so with no step after it the run would end on a busy cluster.
            let waits = self.index + 1 == self.plan.steps.len() && roster.cluster.state.is_changing();
            return Ok(if waits { self.settle(roster.cluster.reference()).into() } else { Decision::Done });
        };
        if pool.state.phase == Phase::Deleting {
            return Ok(self.settle_pool(roster, pool).into());
        }
        let still_successor = roster.successors_of(predecessor).any(|successor| successor.id == *id);
        let Some(old) = roster.standing().find(|old| still_successor && old.id == *predecessor) else {
            return Err(out_of_date(format!(
                "pool {} has taken over from the pool that it replaces",
                pool.name
            )));
        };
        // A predecessor whose deletion went wrong still stands, but the workloads are on the successor by then.
        let mut both = [pool.clone(), old.clone()];
        read_nodes(self.provider(), &roster.cluster.reference(), &mut both).await?;
        match check_spare(&both[0], &both[1..]) {
            Ok(()) => self.send_delete(roster, pool),
            Err(_) if old.state.is_changing() => Ok(self.settle_pool(roster, old).into()),
            Err(_) => Err(Error::new(
                ErrorKind::Refused,
                format!("pool {} has no ready node to go back to", old.name),
            )
            .with_hint("finish the replacement, or remove the old pool with `pool delete`")),
        }
    }

    /// The pool's deletion, or first the update that the cloud needs for it.
    pub(super) fn send_delete(self, roster: Roster<'_>, pool: &NodePool) -> Result<Decision> {
        let needed = |update: &NodePoolUpdate| !update.reads_back(self.rules(), Some(roster.cluster), pool);
        match self.rules().before_pool_delete(pool).filter(needed) {
            Some(update) => send(roster.cluster, Change::UpdatePool(pool.id.clone(), update)),
            None => send(roster.cluster, Change::DeletePool(pool.id.clone())),
        }
    }

    async fn prune_pool(self, roster: Roster<'_>, id: &PoolId) -> Result<Decision> {
        let Some(pool) = self.own_pool(roster, id)? else { return Ok(Decision::Done) };
        if roster.is_leaving(pool) {
            return Ok(self.settle_pool(roster, pool).into());
        }
        for want in &self.spec().node_pools {
            match self.named_pool(roster, &want.name)? {
                None => return Ok(gone(&want.name)),
                Some(kept) if kept.id == *id => {
                    return Err(out_of_date(format!("pool {} is in the spec", want.name)));
                }
                Some(kept) if kept.state.is_ready() => {}
                Some(kept) => return Ok(self.settle_pool(roster, kept).into()),
            }
        }

        let doomed = |pool: &NodePool| {
            self.plans(|action| matches!(action, Action::PrunePool { id, .. } if *id == pool.id))
        };
        let mut pools: Vec<NodePool> = roster.standing().filter(|other| !doomed(other)).cloned().collect();
        pools.push(pool.clone());
        read_nodes(self.provider(), &roster.cluster.reference(), &mut pools).await?;
        // Some clouds call a pool ready before its nodes have joined.
        let named = pools
            .iter()
            .filter(|kept| self.spec().node_pools.iter().any(|want| roster.answers_to(kept, &want.name)));
        for kept in named {
            let least = kept.scaling.map_or(0, |scaling| scaling.least() as usize);
            if let Some(ready) = kept.ready_nodes().filter(|ready| *ready < least) {
                let word = format!("{ready} of the {least} nodes of pool {} are ready", kept.name);
                return Ok(Decision::Pause(State::new(Phase::Updating, word)));
            }
        }
        match pools.pop().map_or(Ok(()), |pool| check_spare(&pool, &pools)) {
            Ok(()) => self.send_delete(roster, pool),
            Err(refusal) => Ok(Decision::Missing(refusal)),
        }
    }
}

pub(super) fn gone(pool: &str) -> Decision {
    Decision::Missing(out_of_date(format!("pool {pool} has gone")))
}
