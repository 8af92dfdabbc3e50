//! Withdrawing the twin that this step's own create made. This is the one place outside a destroy
//! that deletes a cluster.

use super::Decider;
use super::twins::{Twins, Withdrawal};
use crate::fleet::apply::decision::{Decision, Suspicion};
use crate::fleet::apply::snapshot::{Decided, Freshness};
use crate::fleet::apply::write::Change;
use crate::policy::ownership::Ownership;
use crate::policy::pool_view::PoolView;
use crate::policy::protection::Protection;
use crate::{Action, Cluster, DeleteCluster, NodePool, Operation, Phase, Scaling, State};

/// What a fresh read of both twins allows.
enum NextMove {
    Send(Decision),
    /// One of them is leaving, or the other is not yet ready to take over.
    Wait,
    Forbidden,
}

impl NextMove {
    fn into_decision(self, twins: &Twins<'_>, withdrawal: Withdrawal<'_>) -> Decided<Decision> {
        let outcome = match self {
            Self::Send(write) => Ok(write),
            Self::Wait => Ok(twins.pause()),
            Self::Forbidden => Err(twins.error()),
        };
        if withdrawal.is_due_now {
            Ok(outcome?)
        } else {
            Ok(Decision::if_it_lasts(Suspicion::TwinAbandoned, outcome))
        }
    }
}

impl Decider<'_> {
    /// Whether the cluster or pool that `create` is making has a twin that is to stay in its place.
    pub(in crate::fleet::apply) fn must_give_way(
        &mut self,
        create: &Operation,
        freshness: Freshness,
    ) -> Decided<bool> {
        let spec = self.task.spec;
        if create.pool.is_none() {
            let listing = self.snapshot.listing(freshness)?;
            let (_, live) = listing.namesakes(&spec.name, spec);
            return Ok(self.loses_to(&Twins::of_clusters(&spec.name, &live)));
        }
        let pools = self.snapshot.pool_listing(&create.cluster)?;
        let id = create.cluster.id.clone();
        let mut cluster = Cluster::new(id, &spec.name, &spec.location, State::default());
        cluster.node_pools = Some(pools.to_vec());
        let rivals = self.rival_pools(self.task.pool_view(&cluster));
        let name = rivals.first().map_or("", |pool| pool.spec_name());
        Ok(self.loses_to(&Twins::of_pools(name, &rivals)))
    }

    fn loses_to(&mut self, twins: &Twins<'_>) -> bool {
        let withdrawal = self.note_twins(twins);
        let Some(withdrawal) = withdrawal.filter(|withdrawal| withdrawal.is_due_now) else {
            return false;
        };
        if withdrawal.own.state.phase == Phase::Creating {
            self.history.gives_way_to = Some(withdrawal.other.id.into());
        }
        true
    }

    fn note_twins<'t>(&mut self, twins: &Twins<'t>) -> Option<Withdrawal<'t>> {
        self.history.twins = twins.ids();
        twins.withdrawal(self.history.own_id.as_deref())
    }

    /// The pools that stand where this step's new pool is to stand.
    fn rival_pools<'c>(&self, view: PoolView<'c>) -> Vec<&'c NodePool> {
        match &self.step.action {
            Action::CreatePool { name } => view.originals(name),
            Action::ReplacePool { name, id } => {
                let mut new = view.named(name);
                new.retain(|pool| pool.id != *id);
                // A run with a later spec may be replacing one of them already.
                let is_original =
                    |pool: &&NodePool| !new.iter().any(|old| view.succeeds(pool, old));
                new.iter().copied().filter(is_original).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether what this step created cannot have been reported ready, so that it may be withdrawn
    /// for `other`.
    ///
    /// A checkpoint may be an old one, whose run has since gone on. But a cloud may refuse a
    /// deletion until the creation has ended, and no run ends well while the same twin stands. So a
    /// withdrawal that began in time holds.
    fn was_never_reported(&mut self, is_being_created: bool, other: &str) -> bool {
        if is_being_created {
            self.history.gives_way_to = Some(other.into());
        }
        let began_in_time = self.history.gives_way_to.as_deref() == Some(other) && !self.is_late;
        !self.may_be_resumed || is_being_created || began_in_time
    }

    pub(super) fn resolve_cluster_twins(&mut self, live: &[&Cluster]) -> Decided<Decision> {
        let twins = Twins::of_clusters(&self.task.spec.name, live);
        let Some(withdrawal) = self.note_twins(&twins) else {
            return Ok(twins.wait_for_other_run());
        };
        self.withdraw_cluster(live, withdrawal)?
            .into_decision(&twins, withdrawal)
    }

    fn withdraw_cluster(
        &mut self,
        live: &[&Cluster],
        withdrawal: Withdrawal<'_>,
    ) -> Decided<NextMove> {
        let mut both = Vec::new();
        for id in [withdrawal.own.id, withdrawal.other.id] {
            if let Some(listed) = live.iter().find(|cluster| cluster.id.as_str() == id) {
                both.extend(self.snapshot.confirmed_cluster(&listed.reference())?);
            }
        }
        both.retain(|cluster| cluster.state.phase != Phase::Deleting);
        let [own, other] = both[..] else {
            return Ok(NextMove::Wait);
        };

        let spec = self.task.spec;
        let is_new = self.was_never_reported(own.state.phase == Phase::Creating, other.id.as_str());
        let is_ours = self.task.ownership(own) == Ownership::Ours && spec.id.is_none();
        if !is_ours || !is_new || other.state.is_broken() {
            return Ok(NextMove::Forbidden);
        }
        let change = match Protection::of(own) {
            Protection::Off => Change::DeleteCluster(DeleteCluster::default()),
            // Only the protection that this step's own create set may be lifted.
            Protection::On if spec.protect == Some(true) => Change::LiftProtection,
            Protection::On | Protection::Unknown(_) => return Ok(NextMove::Forbidden),
        };
        Ok(NextMove::Send(Decision::send(own, change)))
    }

    /// `None` unless this step's new pool has twins.
    pub(super) fn resolve_pool_twins(&mut self, view: PoolView<'_>) -> Decided<Option<Decision>> {
        let rivals = self.rival_pools(view);
        if let [only] = rivals[..] {
            self.history.found_pool = Some(only.id.clone());
        }
        let [first, _, ..] = rivals[..] else {
            self.history.twins.clear();
            return Ok(None);
        };
        let twins = Twins::of_pools(first.spec_name(), &rivals);
        let Some(withdrawal) = self.note_twins(&twins) else {
            return Ok(Some(twins.wait_for_other_run()));
        };
        let next = self.withdraw_pool(view, withdrawal)?;
        next.into_decision(&twins, withdrawal).map(Some)
    }

    fn withdraw_pool(
        &mut self,
        view: PoolView<'_>,
        withdrawal: Withdrawal<'_>,
    ) -> Decided<NextMove> {
        let cluster = view.cluster.reference();
        let mut both = Vec::new();
        for id in [withdrawal.own.id, withdrawal.other.id] {
            both.extend(self.snapshot.pool(&cluster, &id.into())?);
        }
        both.retain(|pool| !view.is_leaving(pool));
        let both = self.snapshot.with_nodes(view.cluster, &both)?;
        let [own, other] = &both[..] else {
            return Ok(NextMove::Wait);
        };

        let awaits_first_node = own.state.is_changing() && own.ready_nodes() == Some(0);
        let is_being_created = own.state.phase == Phase::Creating || awaits_first_node;
        let is_new = self.was_never_reported(is_being_created, other.id.as_str());
        if !view.is_ours(own) || !is_new || other.state.is_broken() {
            return Ok(NextMove::Forbidden);
        }
        // Pods may run on its nodes by now, so they need the other's to go to.
        let least = other.scaling.map_or(0, Scaling::least) as usize;
        let other_has_nodes = other.ready_nodes().is_none_or(|ready| ready >= least);
        let other_is_ready = other.state.is_ready() && other_has_nodes;
        if !is_being_created && !other_is_ready {
            return Ok(NextMove::Wait);
        }
        Ok(NextMove::Send(self.send_delete(view, own)))
    }
}
