//! Planning one cluster: finding it, and saying how that ended.

use std::sync::Arc;

use super::make::{Goal, SharedPlanning};
use super::observe::Listing;
use super::{ClusterPlan, Condition, disruption, saved};
use crate::fleet::member::Member;
use crate::policy::ownership;
use crate::provider::catalog::check_location;
use crate::{Action, Cluster, Error, ErrorKind, Feature, GateContext, Provider, Result, Step};

/// The planning of one cluster, with the reads that it takes.
#[derive(Clone, Copy)]
pub(super) struct PlanTask<'a> {
    pub(super) shared: &'a SharedPlanning<'a>,
    /// Its place among the planned clusters.
    pub(super) index: usize,
    pub(super) member: &'a Member,
    /// Its part of the saved plan, if there is one.
    pub(super) saved: Option<&'a ClusterPlan>,
}

/// Why a cluster cannot be planned.
pub(super) struct Blocked {
    condition: Condition,
    error: Error,
}

impl Blocked {
    /// The cluster or one of its pools is broken.
    pub(super) fn failed(error: Error) -> Self {
        Self {
            condition: Condition::Failed,
            error,
        }
    }

    /// The saved plan lacks a step. A broken cluster's own hint would promise that step.
    fn out_of_date(error: Error, earlier: Option<Self>) -> Self {
        match earlier {
            None => error.into(),
            Some(broken) if broken.condition == Condition::Failed => {
                let trouble = broken.error.message();
                Self::failed(error.map_message(|text| format!("{text}; also, {trouble}")))
            }
            Some(refused) => refused,
        }
    }

    /// A gate's error is a refusal, whatever its kind.
    fn by_gate(error: Error, earlier: Option<Self>) -> Self {
        if earlier.is_some() {
            return Self::out_of_date(error, earlier);
        }
        Self {
            condition: Condition::Refused,
            error,
        }
    }
}

/// Our own refusals have kinds of their own. Any other error means that a read failed.
impl From<Error> for Blocked {
    fn from(error: Error) -> Self {
        let condition = match error.kind() {
            ErrorKind::Refused | ErrorKind::Ambiguous | ErrorKind::OutOfDate => Condition::Refused,
            _ if !error.faults().is_empty() => Condition::Refused,
            _ => Condition::Unreadable,
        };
        Self { condition, error }
    }
}

impl PlanTask<'_> {
    pub(super) async fn run(self) -> ClusterPlan {
        let mut plan = ClusterPlan::new(self.member);
        let mut outcome = self.fill_in_time(&mut plan).await;
        let has_plan = outcome.is_ok() || !plan.steps.is_empty();
        if has_plan && let Err(error) = self.ask_gates(&plan) {
            plan.steps.clear();
            outcome = Err(Blocked::by_gate(error, outcome.err()));
        }
        plan.drains = plan.removes_pool() && self.shared.fleet.drains_pools();
        if let Goal::Within(_) = self.shared.goal
            && let Err(error) = saved::check(&plan, self.saved)
        {
            plan.steps.clear();
            plan.drains = false;
            outcome = Err(Blocked::out_of_date(error, outcome.err()));
        }
        let warning = disruption::warning(self.member.rules, &plan);
        plan.warnings.extend(warning);
        let creates = |step: &Step| matches!(step.action, Action::CreateCluster { .. });
        plan.condition = match outcome {
            Err(blocked) => {
                plan.error = Some(self.with_positions(blocked.error));
                if plan.steps.is_empty() {
                    plan.nodes = None;
                }
                blocked.condition
            }
            Ok(()) if plan.steps.is_empty() => Condition::Unchanged,
            Ok(()) if self.shared.goal.is_destroy() => Condition::Delete,
            Ok(()) if plan.steps.iter().any(creates) => Condition::Create,
            Ok(()) => Condition::Change,
        };
        plan
    }

    /// Has the gates review a plan that is meant to be carried out.
    fn ask_gates(self, plan: &ClusterPlan) -> Result<()> {
        if matches!(self.shared.goal, Goal::Inspect | Goal::Status) {
            return Ok(());
        }
        let cluster = GateContext {
            spec: &self.member.spec,
            owner: &self.member.owner,
            cluster: plan.cluster.as_ref(),
            provider: self.member.provider.as_deref().map_err(Error::clone)?,
            removal_was_allowed: false,
        };
        for gate in &self.shared.fleet.gates {
            gate.review(&cluster, &plan.steps)?;
        }
        Ok(())
    }

    /// Gives an error's faults their places in the manifest.
    fn with_positions(self, error: Error) -> Error {
        if error.faults().is_empty() {
            return error;
        }
        Error::from_faults(error.kind(), self.member.locate(error.faults().to_vec()))
    }

    async fn fill_in_time(self, plan: &mut ClusterPlan) -> Result<(), Blocked> {
        let provider = self.member.provider.as_deref().map_err(Error::clone)?;
        let SharedPlanning { fleet, began, .. } = self.shared;
        let reads = self.fill(provider, plan);
        fleet.read_in_time(provider, *began, reads).await
    }

    async fn fill(self, provider: &dyn Provider, plan: &mut ClusterPlan) -> Result<(), Blocked> {
        let goal = self.shared.goal;
        let listing = self.listing(provider).await?;
        let mut found = listing.find_spec(&self.member.spec)?;
        if let Goal::Destroy(request) = goal {
            self.choose_what_to_destroy(&mut found, request, plan);
        }
        plan.cluster = found.live.map(Cluster::reference);
        let shown = found.live.or(found.leaving.first().copied());
        plan.state = shown.map(|cluster| cluster.state.clone());
        self.note_seen(shown, plan);
        if let Some(cluster) = found.live {
            let account = provider.account().key();
            self.shared
                .claims
                .check_sole(account, self.member, cluster)?;
            let adopt = self.shared.consents.adopt && !goal.is_destroy();
            let Member {
                rules, spec, owner, ..
            } = self.member;
            ownership::check(*rules, spec, owner, cluster, adopt)?;
            self.note_mark(cluster, plan);
        }
        match (goal, found.live) {
            (Goal::Destroy(request), _) => {
                self.destroy(provider, &listing, &found, request, plan)
                    .await?;
                Ok(())
            }
            (_, Some(cluster)) => self.change(provider, cluster, plan).await,
            (_, None) => self.create(provider, &listing, &found, plan).await,
        }
    }

    /// Notes a mark that is not ours, on a cluster that we may change all the same.
    fn note_mark(self, cluster: &Cluster, plan: &mut ClusterPlan) {
        let Some(mark) = &cluster.owner else {
            plan.unmarked = true;
            return;
        };
        if self.member.owns(cluster) {
            return;
        }
        plan.former_owner = Some(mark.clone());
        if !self.member.rules.capabilities().has(Feature::MarkExisting) {
            plan.warnings.push(format!(
                "the old mark stays, as this cloud cannot rewrite it, so `{mark}` can still change \
                 or delete the cluster"
            ));
        }
    }

    async fn listing(self, provider: &dyn Provider) -> Result<Arc<Listing>> {
        let timing = provider.timing();
        let pause = if self.shared.goal.is_destroy() {
            timing.last_look()
        } else {
            timing.second_look()
        };
        let listing = self.shared.listings.of(provider, self.member, pause).await;
        // Where listings go by location, a misspelt one shows as a failed listing.
        if let Err(error) = &listing
            && self.member.scope.location.is_some()
            && error.may_be_about_the_location()
        {
            check_location(provider.catalog(), &self.member.located_scope()).await?;
        }
        listing
    }
}
