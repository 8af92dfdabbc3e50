//! Planning the deletion of clusters.

use super::converge::wait_for_deletion;
use super::make::Goal;
use super::observe::{Found, Listing};
use super::schedule::Schedule;
use super::task::PlanTask;
use super::{ClusterPlan, Plan, nodes};
use crate::calls::absence::{list_pools_for, look_twice, stands_elsewhere};
use crate::fleet::member::Member;
use crate::policy::ownership::Ownership;
use crate::policy::pool_view::PoolView;
use crate::policy::protection::check_unprotected;
use crate::policy::sweep::check_still_meant;
use crate::provider::catalog::check_location;
use crate::{
    Action, Cluster, ClusterRef, ClusterSpec, DeleteCluster, Error, ErrorKind, Feature, Fleet,
    Impact, Provider, Result, Step,
};

impl Fleet {
    /// Plans the deletion of the fleet's clusters, for [`apply`](Self::apply) to carry out.
    ///
    /// A cluster that is protected or another owner's is refused. So is an unmarked one or the
    /// former owner's, unless its cloud cannot mark it and the spec pins its id. One that is still
    /// being created or has failed is deleted as it is. One that two looks do not find has nothing
    /// to do, but is refused if its owner's namesake stands in another location or project.
    ///
    /// Where [pools block a deletion](crate::provider::Constraints::pools_block_deletion), each
    /// pool's deletion is a step before the cluster's, whoever owns that pool.
    ///
    /// # Errors
    /// `Invalid` for a bad owner or a selection that takes no cluster, before any request; or
    /// `Interrupted`.
    pub async fn plan_destroy(&self, request: &DeleteCluster) -> Result<Plan> {
        self.make_plan(Goal::Destroy(request), self.consents).await
    }
}

impl PlanTask<'_> {
    /// A former name may have passed to another cluster, so it never selects one for deletion. A
    /// forced removal is for a deletion that is stuck, so it does select a cluster that is already
    /// leaving. One with the spec's identity in another location counts as a namesake there.
    pub(super) fn choose_what_to_destroy(
        self,
        found: &mut Found<'_>,
        request: &DeleteCluster,
        plan: &mut ClusterPlan,
    ) {
        let member = self.member;
        let spec = &member.spec;
        let has_former_name = |cluster: &Cluster| {
            cluster.name != spec.name && spec.former_name.as_ref() == Some(&cluster.name)
        };
        if let Some(former) = found
            .live
            .take_if(|cluster| spec.id.is_none() && has_former_name(cluster))
        {
            plan.warnings.push(format!(
                "cluster {} has the former name `{}`, and stays",
                former.id, former.name
            ));
        }
        found.live.take_if(|cluster| {
            spec.id.is_none() && cluster.name == spec.name && !cluster.is_in(&spec.location)
        });
        if found.live.is_none()
            && request.force
            && member.rules.capabilities().has(Feature::ForceDelete)
        {
            let stuck = found
                .leaving
                .iter()
                .position(|cluster| member.owns(cluster));
            found.live = stuck.map(|index| found.leaving.remove(index));
        }
    }

    pub(super) async fn destroy(
        self,
        provider: &dyn Provider,
        listing: &Listing,
        found: &Found<'_>,
        request: &DeleteCluster,
        plan: &mut ClusterPlan,
    ) -> Result<()> {
        let member = self.member;
        let mut schedule = Schedule::default();
        plan.nodes = Some(nodes::NONE);
        if let Some(cluster) = found.live {
            check_unprotected(&member.spec, cluster)?;
            check_still_meant(member.rules, &member.spec, cluster)?;
            let request = self.supported_part(request, &mut plan.warnings);
            schedule = self.deletion(provider, cluster, request, plan).await?;
        } else if found.leaving.is_empty() && member.spec.swept.is_none() {
            check_location(provider.catalog(), &member.located_scope()).await?;
            check_pinned_is_absent(provider, member).await?;
            if let Some(namesake) = self.find_elsewhere(provider, listing).await? {
                return Err(stands_elsewhere(&member.place(), &namesake));
            }
            plan.warnings
                .extend(self.unreachable_warning(provider, listing).await?);
        }
        let mut waits = Vec::new();
        for old in &found.leaving {
            if member.spec.id.is_some() || member.owns(old) {
                waits.push(wait_for_deletion(old));
            }
        }
        schedule.in_parallel(waits);
        plan.steps = schedule.steps;
        Ok(())
    }

    /// One destroy may span clouds, so what this cloud lacks is left out, with a warning.
    fn supported_part(self, request: &DeleteCluster, warnings: &mut Vec<String>) -> DeleteCluster {
        let can = self.member.rules.capabilities();
        let mut request = request.clone();
        for (asked, feature) in [
            (&mut request.force, Feature::ForceDelete),
            (&mut request.delete_associated, Feature::AssociatedResources),
        ] {
            if *asked && !can.has(feature) {
                *asked = false;
                let what = feature.what();
                warnings.push(format!(
                    "this cloud cannot {what}, so it is deleted as usual"
                ));
            }
        }
        if !can.has(Feature::AssociatedResources) {
            request.retain.clear();
        }
        if request.force {
            warnings.push("a forced removal may leave its machines running, and billed".into());
        }
        request
    }

    async fn deletion(
        self,
        provider: &dyn Provider,
        listed: &Cluster,
        request: DeleteCluster,
        plan: &mut ClusterPlan,
    ) -> Result<Schedule> {
        let reference = listed.reference();
        let read = || provider.clusters().associated(&reference);
        let associated = look_twice(provider.timing().second_look(), |_| false, read).await?;
        let cluster = with_pools(provider, listed, &self.member.spec).await?;
        let view = PoolView {
            rules: self.member.rules,
            cluster: &cluster,
            owner: &self.member.owner,
            spec_options: &self.member.spec.options,
        };
        plan.nodes = nodes::deleted(view);
        let action = Action::DeleteCluster {
            request,
            associated,
        };
        let mut schedule = Schedule::default();
        let pools_block = view.rules.constraints().pools_block_deletion;
        if pools_block || view.rules.constraints().reuses_ids || self.member.identity.is_some() {
            plan.created = cluster.created;
        }
        plan.uid.clone_from(&cluster.uid);
        if !pools_block {
            let nodes = plan.nodes.unwrap_or(nodes::NONE);
            schedule.push(Step::destructive(action, Vec::new(), nodes));
            return Ok(schedule);
        }
        let pools = pool_deletions(view, &mut plan.warnings);
        if view
            .rules
            .capabilities()
            .has(Feature::ConcurrentPoolChanges)
        {
            schedule.in_parallel(pools);
        } else {
            schedule.in_sequence(pools);
        }
        schedule.push(Step::new(action, Impact::Destructive, Vec::new()));
        Ok(schedule)
    }
}

/// A listing cannot show that an id from another account has gone. Asking for that id is refused.
async fn check_pinned_is_absent(provider: &dyn Provider, member: &Member) -> Result<()> {
    let Some(id) = &member.spec.id else {
        return Ok(());
    };
    let reference = ClusterRef::new(id.clone(), member.scope.clone());
    if provider.clusters().get(&reference).await?.is_none() {
        return Ok(());
    }
    let message = format!("cluster {id} exists, though the listing lacks it");
    Err(Error::new(ErrorKind::OutOfDate, message).with_hint("plan again"))
}

/// A step for every pool, and a warning for each that is not ours.
fn pool_deletions(view: PoolView<'_>, warnings: &mut Vec<String>) -> Vec<Step> {
    let mut steps = Vec::new();
    for pool in view.cluster.pools() {
        let name = &pool.name;
        match view.ownership(pool) {
            Ownership::Ours => {}
            Ownership::Unmarked => warnings.push(format!(
                "pool {name} has no ownership mark, and is deleted with the cluster"
            )),
            Ownership::Others(owner) => warnings.push(format!(
                "pool {name} belongs to `{owner}`, and is deleted with the cluster"
            )),
        }
        let action = Action::DeletePool {
            name: name.clone(),
            id: pool.id.clone(),
            created: pool.created,
        };
        // The nodes of one that is leaving already are no part of the plan's count.
        steps.push(if view.is_leaving(pool) {
            Step::new(action, Impact::Destructive, Vec::new())
        } else {
            Step::destructive(action, Vec::new(), view.emptied(pool))
        });
    }
    steps
}

/// Unless they block its deletion, the pools are only for showing the nodes that go. A broken
/// cluster whose pools cannot be read then stays deletable.
async fn with_pools(
    provider: &dyn Provider,
    listed: &Cluster,
    spec: &ClusterSpec,
) -> Result<Cluster> {
    let mut cluster = listed.clone();
    // Nothing is compared, so no pool's settings need a read of their own.
    let bare = ClusterSpec::new(&spec.name, &spec.location, spec.version.clone());
    if provider.rules().constraints().pools_block_deletion {
        if listed.pools().is_empty() {
            cluster.node_pools = Some(list_pools_for(provider, listed, &bare).await?);
        }
    } else if listed.node_pools.is_none() {
        cluster.node_pools = provider.node_pools().list_for(listed, &bare).await.ok();
    }
    Ok(cluster)
}
