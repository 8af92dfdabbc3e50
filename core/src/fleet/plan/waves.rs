//! What a plan says of waves: which clusters hold later ones back, and why.

use std::collections::{HashMap, HashSet};

use super::make::Goal;
use super::mismatch::work_left;
use super::{ClusterPlan, Condition, Plan};
use crate::calls::ext::list_nodes;
use crate::fleet::member::Member;
use crate::policy::health;
use crate::policy::pool_view::PoolView;
use crate::{Cluster, Consents, Error, ErrorKind, Fleet, Hold, Provider, Result};

impl Hold {
    pub(crate) fn new(cluster: &ClusterPlan, reason: impl Into<String>) -> Self {
        Self {
            cluster: cluster.name.clone(),
            provider: cluster.provider.clone(),
            wave: cluster.wave,
            reason: reason.into(),
        }
    }

    /// The hold of a cluster that stays as it was read, unless it is healthy and matches its spec.
    pub(crate) fn of(cluster: &ClusterPlan) -> Option<Self> {
        let reason = if let Some(error) = &cluster.error {
            error.message().into()
        } else if let Some(problem) = &cluster.unhealthy {
            problem.clone()
        } else if cluster.condition == Condition::Create {
            "it does not exist".into()
        } else if cluster.steps.is_empty() {
            return None;
        } else if cluster.only_waits() {
            "work on it is still in flight".into()
        } else {
            format!("it still needs: {}", work_left(cluster.steps.iter()))
        };
        Some(Self::new(cluster, reason))
    }
}

impl ClusterPlan {
    /// Whether all that stands between the cluster and its spec is work in flight.
    pub(crate) fn only_waits(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(|step| step.action.is_wait())
    }
}

impl Plan {
    fn last_wave_with_steps(&self) -> u32 {
        let changed = self.clusters.iter().filter(|it| !it.steps.is_empty());
        changed.map(|cluster| cluster.wave).max().unwrap_or(0)
    }
}

impl Fleet {
    /// Reads whether these members are healthy and match their specs. A left-over pool is a
    /// difference only for a run that may `prune`.
    pub(in crate::fleet) async fn inspect(
        &self,
        members: &[&Member],
        prune: bool,
    ) -> Result<Vec<ClusterPlan>> {
        let consents = Consents {
            prune,
            allow_replace: true,
            ..Consents::default()
        };
        let (plans, _) = self.plan_members(Goal::Inspect, consents, members).await?;
        Ok(plans)
    }

    /// Adds to `plan` what will hold its waves back. Clusters that it leaves out count too.
    pub(super) async fn plan_waves(&self, plan: &mut Plan) -> Result<()> {
        if !plan.has_waves() {
            return Ok(());
        }
        self.warn_of_missing_waves(plan);

        let last_wave = plan.last_wave_with_steps();
        let planned: HashSet<_> = plan.clusters.iter().map(ClusterPlan::key).collect();
        let mut left_out: Vec<&Member> = self.members.iter().collect();
        left_out.retain(|it| it.spec.wave < last_wave && !planned.contains(&it.key()));
        let left_out = self.inspect(&left_out, plan.consents.prune).await?;

        let stays_as_it_is = |it: &&ClusterPlan| it.steps.is_empty() || it.error.is_some();
        let idle = plan.clusters.iter().filter(stays_as_it_is);
        // Work in flight is waited for when the wave's turn comes.
        let settled = left_out.iter().filter(|it| !it.only_waits());
        let earlier = idle.chain(settled).filter(|it| it.wave < last_wave);
        plan.holds = earlier.filter_map(Hold::of).collect();
        plan.holds.sort_by_key(|hold| hold.wave);
        Ok(())
    }

    /// `Ok` if the clusters that were to go first in `saved` are still there, in their waves.
    pub(super) fn check_earlier_waves(&self, saved: &Plan) -> Result<()> {
        if !saved.has_waves() {
            return Ok(());
        }
        let members = self.members.iter();
        let present: HashSet<_> = members
            .map(|it| (&it.cloud, &it.spec.name, it.spec.wave))
            .collect();
        let planned = saved
            .clusters
            .iter()
            .map(|it| (&it.provider, &it.name, it.wave));
        let holding = saved
            .holds
            .iter()
            .map(|it| (&it.provider, &it.cluster, it.wave));
        let last_wave = saved.last_wave_with_steps();
        for (provider, name, wave) in planned.chain(holding) {
            if wave < last_wave && !present.contains(&(provider, name, wave)) {
                let message = format!(
                    "the saved plan has `{name}` on {provider} in wave {wave}, and these manifests \
                     do not"
                );
                return Err(Error::new(ErrorKind::OutOfDate, message)
                    .with_hint("give the manifests that it was made from, or make a new plan"));
            }
        }
        Ok(())
    }

    fn warn_of_missing_waves(&self, plan: &mut Plan) {
        let first = self.members.iter().map(|member| member.spec.wave).min();
        let Some(first) = first.filter(|wave| *wave > 0) else {
            return;
        };
        for cluster in &mut plan.clusters {
            if cluster.wave == first && !cluster.steps.is_empty() {
                cluster.warnings.push(format!(
                    "wave {first} starts at once, as the given manifests hold no earlier wave"
                ));
            }
        }
    }
}

/// The cluster with the nodes of the spec's pools. A cloud may call a pool ready whose nodes are
/// not.
pub(super) async fn with_nodes(
    provider: &dyn Provider,
    member: &Member,
    cluster: &Cluster,
) -> Result<Cluster> {
    let view = PoolView {
        rules: member.rules,
        cluster,
        owner: &member.owner,
        spec_options: &member.spec.options,
    };
    let mut pools = health::wanted_pools(view, &member.spec);
    pools.retain(|pool| pool.nodes.is_none());
    let ids: Vec<_> = pools.iter().map(|pool| pool.id.clone()).collect();
    let nodes = list_nodes(provider, &cluster.reference(), &ids).await?;

    let mut by_pool: HashMap<_, _> = ids.into_iter().zip(nodes).collect();
    let mut cluster = cluster.clone();
    for pool in cluster.node_pools.iter_mut().flatten() {
        if let Some(nodes) = by_pool.remove(&pool.id) {
            pool.nodes = nodes;
        }
    }
    Ok(cluster)
}
