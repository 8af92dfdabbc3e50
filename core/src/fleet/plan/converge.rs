//! Planning that a cluster match its spec: the reads before and after the pure planner.

use std::borrow::Cow;
use std::collections::HashMap;

use super::cluster::Planner;
use super::make::Goal;
use super::observe::{Found, Listing, with_details};
use super::repair::check_state_is_stated;
use super::repair::failure_to_repair;
use super::review::Findings;
use super::task::{Blocked, PlanTask};
use super::unhealthy::{check_mendable, check_mending, degraded};
use super::versions::Upgrade;
use super::{ClusterPlan, nodes, review, saved, versions, waves};
use crate::fleet::member::Member;
use crate::policy::health;
use crate::policy::ownership::{moved, refusal};
use crate::policy::pool_view::PoolView;
use crate::policy::takeover::Takeover;
use crate::provider::catalog::location_fault;
use crate::{
    Action, Cluster, ClusterId, ClusterSpec, Edit, Error, ErrorKind, Fault, Feature, Field,
    NodePoolSpec, Phase, Provider, Result, Step, Version,
};

impl PlanTask<'_> {
    pub(super) async fn create(
        self,
        provider: &dyn Provider,
        listing: &Listing,
        found: &Found<'_>,
        plan: &mut ClusterPlan,
    ) -> Result<(), Blocked> {
        let spec = &self.member.spec;
        if let Some(id) = &spec.id {
            let elsewhere = self.find_elsewhere(provider, listing).await?;
            return Err(pinned_is_missing(self.member, id, elsewhere).into());
        }
        // In a location that is wrong, every other check would fail as well.
        let place = self.member.located_scope();
        if let Some(fault) = location_fault(provider.catalog(), &place).await? {
            return Err(fault.into_error(ErrorKind::Invalid).into());
        }
        let member = self.resolve(provider, None, plan).await?;
        let mut planner = self.planner(&member);
        let name_fault = match self.find_elsewhere(provider, listing).await? {
            Some(namesake) => Some(moved(member.rules, spec, &namesake)),
            None => self.name_clash(provider).await?,
        };
        planner.faults.extend(name_fault);
        planner
            .warnings
            .extend(self.unreachable_warning(provider, listing).await?);
        planner
            .warnings
            .extend(self.limit_warning(provider, listing).await?);
        let scope = member.catalog_scope();
        let resolved = provider
            .catalog()
            .resolve_version(&scope, self.target())
            .await;
        let version = take_faults(resolved, &mut planner.faults)?;

        let waits = found.leaving.iter().copied().map(wait_for_deletion);
        planner.schedule.in_parallel(waits);
        planner.create(version.as_ref().unwrap_or(self.target()));
        plan.nodes = nodes::created(&member.spec, &planner.schedule.steps);
        let findings = review::contents(provider, &member, &member.spec, None).await;
        finish(planner, findings, plan)
    }

    pub(super) async fn change(
        self,
        provider: &dyn Provider,
        listed: &Cluster,
        plan: &mut ClusterPlan,
    ) -> Result<(), Blocked> {
        let spec = &self.member.spec;
        let view = self.planner(self.member).pool_view(listed);
        if listed.state.is_broken() {
            plan.unhealthy = health::problem(view, spec);
        }
        let outcome = self.converge(provider, listed, plan).await;
        if outcome.is_err() && plan.steps.is_empty() {
            plan.nodes = None;
            plan.steps = Vec::from_iter(self.step_despite_error(view));
        }
        if !plan.steps.is_empty() && self.member.rules.constraints().reuses_ids {
            plan.created = listed.created;
            plan.uid.clone_from(&listed.uid);
        }
        outcome
    }

    /// The one step that a cluster gets although it is broken or refused. It writes what `destroy`
    /// would ask for first.
    fn step_despite_error(self, view: PoolView<'_>) -> Option<Step> {
        let Member {
            spec, owner, rules, ..
        } = self.member;
        let cluster = view.cluster;
        let mut edits = Vec::new();
        // The consent to mark it has been checked.
        if !self.member.owns(cluster) && rules.capabilities().has(Feature::MarkExisting) {
            if cluster.state.phase == Phase::Failed {
                edits.push(Edit::new(Field::Owner, &cluster.owner, owner));
            } else if Takeover::of(view, spec).is_some() {
                // Our mark has to be the first write to the former owner's cluster.
                return None;
            }
        }
        if spec.protect == Some(false) && cluster.protected {
            edits.push(Edit::new(Field::Protect, true, false));
        }
        (!edits.is_empty()).then(|| Step::in_place(Action::UpdateCluster, edits))
    }

    async fn converge(
        self,
        provider: &dyn Provider,
        listed: &Cluster,
        plan: &mut ClusterPlan,
    ) -> Result<(), Blocked> {
        check_mendable(self.member.rules, listed).map_err(Blocked::failed)?;
        check_state_is_stated(&self.member.spec, listed).map_err(Blocked::failed)?;
        let mut cluster = with_details(provider, &self.member.spec, listed).await?;
        self.note_seen(Some(&cluster), plan);
        if matches!(self.shared.goal, Goal::Inspect) {
            cluster = Cow::Owned(waves::with_nodes(provider, self.member, &cluster).await?);
        }
        let member = self.resolve(provider, Some(&cluster), plan).await?;
        let mut planner = self.planner(&member);
        let taken_over = Takeover::assumed(planner.pool_view(&cluster), &member.spec);
        plan.unhealthy = health::problem(planner.pool_view(&taken_over), &member.spec);
        if cluster.name != member.spec.name {
            planner.faults.extend(self.name_clash(provider).await?);
        }
        let upgrades = self.upgrades(provider, &cluster).await;
        let upgrades = take_faults(upgrades, &mut planner.faults)?.unwrap_or_default();
        planner.converge(&cluster, &upgrades);
        let steps = &planner.schedule.steps;
        nodes::check_were_read(planner.pool_view(&taken_over), &member.spec, steps)?;
        plan.nodes = nodes::changed(planner.pool_view(&taken_over), &member.spec, steps);

        let findings = review_changes(provider, &member, &cluster, &mut planner).await;
        let findings = self.or_for_status(findings, Findings::default());
        let deferred = std::mem::take(&mut planner.deferred);
        finish(planner, findings, plan)?;
        if matches!(self.shared.goal, Goal::Status) {
            plan.error = failure_to_repair(member.rules, &cluster, &plan.steps);
        }
        if cluster.state.phase != Phase::Degraded {
            return Ok(());
        }
        if matches!(self.shared.goal, Goal::Status) {
            // It is an error whether or not a step may mend it, and what has to wait is drift too.
            plan.error = Some(degraded(&cluster, &deferred));
            plan.steps.extend(deferred);
            return Ok(());
        }
        check_mending(&cluster, &deferred, plan).map_err(Blocked::failed)
    }

    /// The member as the planner needs it: with its files' values, and its numbers read.
    async fn resolve(
        self,
        provider: &dyn Provider,
        seen: Option<&Cluster>,
        plan: &mut ClusterPlan,
    ) -> Result<Member> {
        let member = self.member.with_values(self.shared.fleet).await;
        plan.numbers = member.spec.read_numbers(provider.catalog(), seen).await?;
        Ok(member.with_numbers(&plan.numbers))
    }

    fn planner(self, member: &Member) -> Planner<'_> {
        let mut consents = self.shared.consents;
        // A saved takeover prunes nothing, even once its marks are all written.
        consents.prune &= self.saved.is_none_or(|saved| saved.former_owner.is_none());
        Planner::new(member.rules, &member.spec, &member.owner, consents)
    }

    /// The version to aim at: the one that a saved plan resolved, or else the spec's.
    fn target(&self) -> &Version {
        let wanted = &self.member.spec.version;
        match self.saved.and_then(saved::pinned_version) {
            Some(pinned) if wanted.matches(pinned) => pinned,
            _ => wanted,
        }
    }

    async fn upgrades(self, provider: &dyn Provider, cluster: &Cluster) -> Result<Vec<Upgrade>> {
        // The cloud may offer a degraded cluster no upgrade, which must not bar its other steps.
        if cluster.state.phase == Phase::Degraded {
            let upgrade = versions::outstanding_upgrade(cluster, &self.member.spec);
            return Ok(Vec::from_iter(upgrade));
        }
        match &cluster.version {
            Some(running) if !running.reaches(&self.member.spec.version) => {
                let scope = self.member.catalog_scope();
                let catalog = provider.catalog();
                let path = versions::path(catalog, &scope, cluster, running, self.target()).await;
                let direct = Upgrade {
                    to: self.target().clone(),
                    is_indirect: false,
                };
                self.or_for_status(path, vec![direct])
            }
            _ => Ok(Vec::new()),
        }
    }
}

/// The checks of the catalogue and the provider, for a cluster that has something to change.
async fn review_changes(
    provider: &dyn Provider,
    member: &Member,
    cluster: &Cluster,
    planner: &mut Planner<'_>,
) -> Result<Findings> {
    let steps = &planner.schedule.steps;
    let sets_nothing = |step: &Step| step.action.is_wait() || step.action.is_repair();
    if steps.iter().all(sets_nothing) && planner.faults.is_empty() {
        return Ok(Findings::default());
    }
    // A successor is reviewed with all that it inherits. It keeps the spec's name, by which the
    // provider finds its predecessor.
    let mut whole = ClusterSpec::clone(&member.spec);
    for successor in planner.successors.drain(..) {
        let pool = &mut whole.node_pools[successor.index];
        *pool = NodePoolSpec {
            name: pool.name.clone(),
            ..successor.spec
        };
    }
    review::contents(provider, member, &whole, Some(cluster)).await
}

pub(super) fn wait_for_deletion(cluster: &Cluster) -> Step {
    let cluster = cluster.reference();
    Step::wait(Action::WaitForDeletion { cluster })
}

/// The refusal of a spec whose pinned cluster is not in its place.
fn pinned_is_missing(member: &Member, id: &ClusterId, elsewhere: Option<Cluster>) -> Error {
    match elsewhere {
        Some(pinned) if pinned.id == *id => {
            moved(member.rules, &member.spec, &pinned).into_error(ErrorKind::Refused)
        }
        _ => refusal(
            format!("the pinned cluster {id} does not exist, or is being deleted"),
            "correct the `id`, or remove it to create a new cluster",
        ),
    }
}

/// Moves an error's faults to `faults`, so that they are reported with the others.
fn take_faults<T>(result: Result<T>, faults: &mut Vec<Fault>) -> Result<Option<T>> {
    match result {
        Err(error) if !error.faults().is_empty() => {
            faults.extend_from_slice(error.faults());
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Adds the `found` faults that `faults` lack. A successor's fault has a remark after its message.
fn add_new(faults: &mut Vec<Fault>, found: &[Fault]) {
    let mut known: HashMap<String, Vec<String>> = HashMap::new();
    for fault in faults.iter() {
        let messages = known.entry(fault.path.clone()).or_default();
        messages.push(fault.message.clone());
    }
    for fault in found {
        let messages = known.entry(fault.path.clone()).or_default();
        if !messages.iter().any(|it| it.starts_with(&fault.message)) {
            messages.push(fault.message.clone());
            faults.push(fault.clone());
        }
    }
}

/// Writes what the planner and the review found into `plan`. It gets the steps only if nothing
/// stands in their way.
fn finish(
    planner: Planner<'_>,
    findings: Result<Findings>,
    plan: &mut ClusterPlan,
) -> Result<(), Blocked> {
    plan.warnings.extend(planner.warnings);
    if planner.former_owner.is_some() {
        plan.former_owner = planner.former_owner;
    }
    plan.not_compared = planner.not_compared;
    plan.left_over_pools = planner.left_over_pools;
    plan.unmanaged_pools = planner.unmanaged_pools;
    let mut faults = planner.faults;
    let findings = take_faults(findings, &mut faults);
    if let Ok(Some(findings)) = &findings {
        plan.warnings.extend_from_slice(&findings.warnings);
        add_new(&mut faults, &findings.faults);
    }
    // A review can fail because of a fault that is known already, which is then the better message.
    if !faults.is_empty() {
        return Err(Error::from_faults(ErrorKind::Refused, faults).into());
    }
    findings?;
    if !planner.failures.is_empty() {
        let error = Error::from_faults(ErrorKind::Failed, planner.failures);
        return Err(Blocked::failed(error));
    }
    plan.steps = planner.schedule.steps;
    Ok(())
}
