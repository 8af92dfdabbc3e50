//! What every write must pass, and how its work is going to end.

use serde_json::{Value, json};

use super::call::Input;
use super::errors::{Failure, Outcome};
use super::json::key_like;
use super::state::{Cluster, NEVER, Pool};
use super::work::{Job, Work};
use super::{AzureSim, operations, render};
use crate::sim::Trouble;
use crate::sim::common::Document;

pub(super) fn check_not_deleting(cluster: &Cluster) -> Outcome<()> {
    if cluster.status.is_deleting() {
        let message = "Operation is not allowed because a deletion was issued on the cluster.";
        return Err(Failure::not_allowed(409, message));
    }
    Ok(())
}

pub(super) fn check_running(cluster: &Cluster) -> Outcome<()> {
    if cluster.is_stopped {
        let message = "Operation is not allowed because the cluster is not currently running.";
        return Err(Failure::not_allowed(400, message));
    }
    Ok(())
}

fn stock_out() -> Value {
    json!({
        "code": "OverconstrainedAllocationRequest",
        "message": "Allocation failed: the region has no capacity for these machines.",
    })
}

fn blocked_drain(pool: &Pool, work: Work) -> Value {
    let code = match work {
        Work::Delete => "DeleteVMSSAgentPoolFailed",
        _ => "UpgradeFailed",
    };
    let cause = "Cannot evict pod as it would violate the pod's disruption budget.";
    json!({
        "code": code,
        "message": format!("The nodes of pool {} could not be drained.", pool.name),
        "details": [{"code": "PodDrainFailure", "message": cause}],
    })
}

impl AzureSim {
    /// Refuses a write to a cluster, or to this pool of it, while other work is in its way.
    pub(super) fn check_idle(&self, cluster: &Cluster, pool: Option<&str>) -> Outcome<()> {
        check_not_deleting(cluster)?;
        let is_in_the_way = |own: &&Pool| pool.is_none_or(|it| it.eq_ignore_ascii_case(&own.name));
        let mut pools = cluster.pools.iter().filter(is_in_the_way);
        let on_a_pool = pools.find_map(|own| own.status.operation);
        let Some(number) = cluster.status.operation.or(on_a_pool) else {
            return Ok(());
        };
        let target = match &self.operations[number].job.pool {
            Some(name) => format!("agent pool {name}"),
            None => format!("managed cluster {}", cluster.name),
        };
        let message = format!(
            "Operation is not allowed because there's an in progress operation (operation ID: {}) \
             on the {target}. Please wait for it to finish.",
            operations::id(number)
        );
        Err(Failure::not_allowed(409, message))
    }

    /// Puts `draft` in place of the stored cluster, unless a policy or the quota forbids it, and
    /// starts the job. Gives the operation's number.
    pub(super) fn accept(
        &mut self,
        input: &Input<'_>,
        mut draft: Cluster,
        mut job: Job,
    ) -> Outcome<usize> {
        if matches!(job.work, Work::Create | Work::Update | Work::Retag) {
            self.hazards.add_policy_tags(&mut draft);
            if job.pool.is_none() {
                self.check_required_tag(&draft)?;
            }
        }
        self.check_cpu_quota(&draft)?;

        let injected = self.hazards.next_error.take();
        job.error = injected.or_else(|| self.failure_of(input, &draft, &job));
        let mut covered = draft.pools.iter().filter(|pool| job.covers(&pool.name));
        let needs_machines = covered.any(Pool::lacks_machines);
        if job.work == Work::Create && needs_machines && self.hazards.lacks_capacity {
            job.lasting = NEVER;
        }
        if self.switches.reads_lag {
            self.keep_old_reads(input, &mut draft, &job);
        }
        // A pool's entity tag changes at once, and a cluster's only when the work ends.
        if let Some(pool) = job.pool.as_deref().and_then(|name| draft.pool_mut(name)) {
            pool.status.revision += 1;
        }
        Ok(self.start(draft, job))
    }

    fn check_required_tag(&self, draft: &Cluster) -> Outcome<()> {
        if let Some(key) = &self.hazards.required_tag
            && key_like(&draft.settings["tags"], key).is_none()
        {
            let name = &draft.name;
            let message =
                format!("Resource '{name}' was disallowed by policy: it needs tag {key}.");
            return Err(Failure::arm(403, "RequestDisallowedByPolicy", message));
        }
        Ok(())
    }

    /// Whether a write gives this pool of `draft` another version.
    fn upgrades(&self, draft: &Cluster, pool: &Pool) -> bool {
        let stored = self.clusters.get(&draft.key());
        let old = stored.and_then(|cluster| cluster.pool(&pool.name));
        old.is_some_and(|old| old.version != pool.version)
    }

    fn cpus_of_a_node(&self, pool: &Pool) -> u64 {
        let offer = self.catalog.machine_type(pool.settings["vmSize"].text());
        offer.map_or(0, |offer| u64::from(offer.cpus))
    }

    fn cpus(&self, cluster: &Cluster) -> u64 {
        let running = cluster.pools.iter().filter(|pool| cluster.runs(pool));
        running
            .map(|pool| self.cpus_of_a_node(pool) * u64::from(pool.count()))
            .sum()
    }

    fn check_cpu_quota(&self, draft: &Cluster) -> Outcome<()> {
        let Some(quota) = self.hazards.cpu_quota else {
            return Ok(());
        };
        let upgraded = draft.pools.iter().filter(|pool| self.upgrades(draft, pool));
        let surge: u64 = upgraded.map(|pool| self.cpus_of_a_node(pool)).sum();
        let before = self
            .clusters
            .get(&draft.key())
            .map_or(0, |old| self.cpus(old));
        let requested = (self.cpus(draft) + surge).saturating_sub(before);

        let region = &draft.location;
        let neighbours = self.clusters.values().filter(|it| it.location == *region);
        let used: u64 = neighbours.map(|cluster| self.cpus(cluster)).sum();
        let remaining = u64::from(quota).saturating_sub(used);
        if requested > remaining {
            let message = format!(
                "Insufficient vcpu quota requested {requested}, remaining {remaining} for region \
                 {region}."
            );
            return Err(Failure::aks(400, "ErrCode_InsufficientVCPUQuota", message));
        }
        Ok(())
    }

    /// Why a job is going to fail, if it is.
    fn failure_of(&self, input: &Input<'_>, draft: &Cluster, job: &Job) -> Option<Value> {
        let ignore = input.request.param("ignore-pod-disruption-budget");
        let heeds_budgets = !ignore.is_some_and(|sent| sent.eq_ignore_ascii_case("true"));
        let drains_to_delete = job.work == Work::Delete && job.pool.is_some() && heeds_budgets;

        let mut needs_machines = job.pool.is_none() && !draft.is_provisioned;
        for pool in draft.pools.iter().filter(|pool| job.covers(&pool.name)) {
            let is_upgraded = self.upgrades(draft, pool);
            if pool.blocks_drains && (is_upgraded || drains_to_delete) {
                return Some(blocked_drain(pool, job.work));
            }
            needs_machines |= is_upgraded || pool.lacks_machines();
        }
        match job.work {
            Work::Create | Work::Update => {}
            Work::Power if !draft.is_stopped => needs_machines = true,
            _ => return None,
        }
        let is_injected = input.context.trouble == Some(Trouble::FailedJob);
        (is_injected || (needs_machines && self.hazards.is_out_of_stock)).then(stock_out)
    }

    /// Makes reads of the job's targets show, for a moment, what they show now.
    fn keep_old_reads(&self, input: &Input<'_>, draft: &mut Cluster, job: &Job) {
        let Some(old) = self.clusters.get(&draft.key()) else {
            return;
        };
        let until = self.now + input.lag();
        if job.pool.is_none() {
            draft.status.stale = Some((until, render::shown_without_pools(self, old)));
        }
        for pool in draft.pools.iter_mut().filter(|pool| job.covers(&pool.name)) {
            let shown = old
                .pool(&pool.name)
                .map(|it| render::shown_pool(self, old, it));
            pool.status.stale = shown.map(|shown| (until, shown));
        }
    }
}
