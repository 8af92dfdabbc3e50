//! The decisions of the step that creates a cluster.

use super::Decider;
use crate::fleet::apply::decision::{Decision, Suspicion, out_of_date, spec_changed};
use crate::fleet::apply::snapshot::{Decided, Freshness};
use crate::fleet::apply::write::Write;
use crate::fleet::plan::observe::Listing;
use crate::fleet::plan::{broken, creation_edits, first_call};
use crate::policy::ownership::Ownership;
use crate::{Cluster, ClusterSpec, ClusterUpdate, CreateCluster, NodePoolSpec, Phase, Version};

impl<'a> Decider<'a> {
    pub(super) fn create_cluster(&mut self, version: &Version) -> Decided<Decision> {
        let first = first_call(self.task.rules, self.task.spec, version);
        self.check_creation(&creation_edits(&first))?;
        if let Some(id) = &self.task.spec.id
            && self.history.created.is_none()
        {
            return Err(spec_changed(format!("it now pins the cluster {id}")).into());
        }

        let listing = self.snapshot.listing(Freshness::Now)?;
        let (leaving, mut live) = listing.namesakes(&first.name, self.task.spec);
        let unlisted = self.created_but_unlisted(listing)?;
        live.extend(unlisted);

        let own_id = self.history.own_id.as_deref();
        let is_own = |cluster: &&&Cluster| own_id == Some(cluster.id.as_str());
        if let Some(withdrawn) = leaving.iter().find(is_own) {
            return Ok(self.task.wait_for_cluster(withdrawn));
        }
        match live[..] {
            [] => match leaving.first() {
                Some(namesake) => Ok(self.task.wait_for_cluster(namesake)),
                None => Ok(self.create_unless_vanished(first)),
            },
            [cluster] => match self.go_on_with(&first, cluster)? {
                // A listing that lacks the new cluster may lack its twins too, so it is given time
                // to catch up.
                Decision::Done if unlisted.is_some() => Ok(Decision::if_it_lasts(
                    Suspicion::Missing,
                    Ok(Decision::Done),
                )),
                decision => Ok(decision),
            },
            _ => self.resolve_cluster_twins(&live),
        }
    }

    /// The cluster that this step has made or found, if it is live and yet `listing` lacks it.
    fn created_but_unlisted(&self, listing: &Listing) -> Decided<Option<&'a Cluster>> {
        match &self.history.created {
            Some(created) if listing.with_id(&created.id).is_none() => {
                let cluster = self.snapshot.confirmed_cluster(created)?;
                Ok(cluster.filter(|cluster| cluster.state.phase != Phase::Deleting))
            }
            _ => Ok(None),
        }
    }

    /// A step creates one cluster at most.
    fn create_unless_vanished(&self, first: ClusterSpec) -> Decision {
        if let Some(vanished) = &self.history.created {
            return Decision::missing(out_of_date(format!("the new cluster {vanished} has gone")));
        }
        let request = CreateCluster {
            spec: first,
            owner: self.task.owner.into(),
            token: self.history.token.clone(),
        };
        Decision::Write(Write::CreateCluster(Box::new(request)))
    }

    /// Waits for the one cluster that has the spec's name, whichever run made it.
    fn go_on_with(&mut self, first: &ClusterSpec, cluster: &Cluster) -> Decided<Decision> {
        let id = &cluster.id;
        self.history.twins.clear();
        if self.task.ownership(cluster) != Ownership::Ours {
            self.history.created = None;
            let reason = format!("someone else has created a cluster of this name, {id}");
            return Err(out_of_date(reason).into());
        }
        if self.task.plan.identity.is_some() && !cluster.is_in(&first.location) {
            self.history.created = None;
            let reason = format!(
                "another run has created cluster {id} in {}",
                cluster.location
            );
            return Err(out_of_date(reason).into());
        }
        let known = self.history.created.as_ref();
        if known.is_none_or(|known| known.id != *id) {
            self.history.created = Some(cluster.reference());
            self.history.settled = false;
        }
        if cluster.state.phase == Phase::Failed {
            return Err(broken(self.task.rules, cluster).into());
        }
        if !self.history.settled || cluster.state.is_changing() {
            return Ok(self.task.wait_for_cluster(cluster));
        }
        if !self.history.has_written() && !self.was_made_from(first, cluster)? {
            let reason = format!("another run has created cluster {id} with other settings");
            return Err(out_of_date(reason).into());
        }
        Ok(Decision::Done)
    }

    /// The other run may be anywhere between its create call and the whole spec.
    fn was_made_from(&self, first: &ClusterSpec, listed: &Cluster) -> Decided<bool> {
        let cluster = &self.snapshot.details(listed, first)?.cluster;
        let view = self.task.pool_view(cluster);
        let has_pool = |want: &NodePoolSpec| {
            let pools = view.named(&want.name);
            pools.iter().any(|pool| view.diff(want, pool).is_empty())
        };
        let fits = |spec: &ClusterSpec| {
            ClusterUpdate::toward(spec, None).reads_back(self.task.rules, cluster)
                && spec.node_pools.iter().all(has_pool)
        };
        let running = cluster.version.as_ref();
        let version_fits = running.is_none_or(|version| version.reaches(&self.task.spec.version));
        Ok(version_fits && (fits(first) || fits(self.task.spec)))
    }
}
