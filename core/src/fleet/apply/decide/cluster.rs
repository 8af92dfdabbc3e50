//! The decisions of the steps that update and delete a cluster.

use super::Decider;
use crate::fleet::apply::decision::{Decision, Suspicion, out_of_date};
use crate::fleet::apply::snapshot::Decided;
use crate::fleet::apply::write::{Change, Write};
use crate::policy::ignored_tags::IgnoredTags;
use crate::policy::ownership::has_name_of;
use crate::policy::protection::{check_protection_is_known, check_unprotected};
use crate::policy::sweep::check_still_meant;
use crate::{
    AssociatedResource, Cluster, ClusterRef, ClusterUpdate, DeleteCluster, Field, Phase, Result,
};

impl Decider<'_> {
    pub(super) fn update_cluster(&self, cluster: &Cluster) -> Decided<Decision> {
        if self.plans_to_change(Field::Protect) {
            check_protection_is_known(cluster)?;
        }
        let rules = self.task.rules;
        let wanted = ClusterUpdate::toward(self.task.spec, Some(self.task.owner));
        let diff = self.planned_part(wanted.diff(rules, cluster))?;
        if diff.is_empty() {
            return Ok(Decision::Done);
        }
        let mut update = wanted.limited_to(&diff);
        // The mark goes first: whatever else a killed run has changed is then on a cluster that is
        // ours.
        if update.owner.is_some() {
            update = ClusterUpdate {
                owner: update.owner,
                ..ClusterUpdate::default()
            };
        }
        IgnoredTags::new(rules, &self.task.spec.options).keep(&mut update.tags, &cluster.tags);
        let parts = rules.split_cluster_update(update.clone(), cluster);
        let first = parts.into_iter().next().unwrap_or(update);
        Ok(Decision::send(cluster, Change::UpdateCluster(first)))
    }

    /// `reviewed` are the associated resources that the plan showed.
    pub(super) fn delete_cluster(
        &self,
        cluster: &Cluster,
        request: &DeleteCluster,
        reviewed: &[AssociatedResource],
    ) -> Decided<Decision> {
        self.check_deletable(cluster)?;
        let delete = Write::to(cluster, Change::DeleteCluster(request.clone()));
        let is_yet_to_force = request.force && !self.history.has_sent(&delete);
        if cluster.state.phase == Phase::Deleting && !is_yet_to_force {
            return Ok(self.task.wait_for_cluster(cluster));
        }
        check_still_meant(self.task.rules, self.task.spec, cluster)?;
        self.check_associated(cluster, request, reviewed)?;
        let parts_block = self.task.rules.constraints().pools_block_deletion;
        if parts_block && let Some(waiting) = self.wait_until_empty(cluster)? {
            return Ok(waiting);
        }
        let unblock = Write::to(cluster, Change::UnblockDelete);
        if self.history.met_busy && (parts_block || !self.history.has_sent(&unblock)) {
            return Ok(Decision::Write(unblock));
        }
        Ok(Decision::Write(delete))
    }

    /// `Ok` unless the deletion would take a resource that was not `reviewed`.
    pub(super) fn check_associated(
        &self,
        cluster: &Cluster,
        request: &DeleteCluster,
        reviewed: &[AssociatedResource],
    ) -> Decided<()> {
        if !request.delete_associated && !self.task.rules.constraints().pools_block_deletion {
            return Ok(());
        }
        for resource in self.snapshot.associated(cluster)? {
            let goes = resource
                .goes_with_cluster
                .unwrap_or(request.delete_associated);
            if goes && reviewed.iter().all(|known| known.id != resource.id) {
                let AssociatedResource { kind, name, .. } = resource;
                let reason = format!("it would also delete the new {kind} {name}");
                return Err(out_of_date(reason).into());
            }
        }
        Ok(())
    }

    /// `Ok` if a fresh read shows the cluster unprotected, and under the spec's name.
    pub(super) fn check_deletable(&self, cluster: &Cluster) -> Result<()> {
        check_unprotected(self.task.spec, cluster)?;
        if !has_name_of(cluster, self.task.spec) {
            let Cluster { id, name, .. } = cluster;
            return Err(out_of_date(format!(
                "cluster {id} has been renamed to `{name}`"
            )));
        }
        Ok(())
    }

    /// For a deletion whose read shows no cluster. If its own wait has seen it go, that was the
    /// first look.
    pub(super) fn after_deletion(&self, cluster: &ClusterRef, request: &DeleteCluster) -> Decision {
        let change = Change::DeleteCluster(request.clone());
        let delete = Write::On(cluster.clone(), Box::new(change));
        if self.history.has_finished(&delete) {
            return Decision::Done;
        }
        Decision::if_it_lasts(Suspicion::AlreadyGone, Ok(Decision::Done))
    }
}
