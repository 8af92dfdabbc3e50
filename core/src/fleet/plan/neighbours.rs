//! What an account's other clusters, present and planned, mean for one cluster's plan.

use std::collections::BTreeSet;
use std::ptr;

use super::listings::place;
use super::observe::Listing;
use super::task::PlanTask;
use crate::policy::elsewhere::Missing;
use crate::policy::ownership::is_in_place;
use crate::provider::ClusterLimit;
use crate::{AccountKey, Cluster, Fault, Phase, Provider, Result};

impl PlanTask<'_> {
    /// The pinned cluster in another place, or a namesake there that is ours or the former owner's
    /// and that no other spec means. The spec's location or project was then probably edited.
    pub(super) async fn find_elsewhere(
        self,
        provider: &dyn Provider,
        near: &Listing,
    ) -> Result<Option<Cluster>> {
        let member = self.member;
        let spec = &member.spec;
        let missing = Missing {
            name: &spec.name,
            id: spec.id.as_ref().map(|id| id.as_str()),
            owner: &member.owner,
            former_owner: spec.former_owner.as_deref(),
        };
        let account = provider.account().key();
        let is_unclaimed = |cluster: &&Cluster| {
            let claimants = self.shared.claims.on_cluster(account, cluster);
            claimants.iter().all(|other| ptr::eq(*other, member))
        };

        // A listing may span several locations, and one that lacks a cluster does not disprove an
        // earlier one. If that failed, `near` has taken its place.
        let first = self.shared.listings.first(provider, member).await;
        let first = first.unwrap_or_default();
        let only_in_first = first
            .named(&spec.name)
            .filter(|cluster| near.with_id(&cluster.id).is_none());
        let misplaced = near
            .named(&spec.name)
            .chain(only_in_first)
            .filter(|cluster| !is_in_place(member.rules, spec, cluster));
        if let Some(found) = missing.find_among(misplaced.filter(is_unclaimed)) {
            return Ok(Some(found.clone()));
        }
        let far = self.shared.listings.elsewhere(provider, member).await?;
        let pinned = spec.id.as_ref().and_then(|id| far.with_id(id));
        let namesakes = far.named(&spec.name).filter(is_unclaimed);
        Ok(missing.find_among(namesakes.chain(pinned)).cloned())
    }

    /// The warning for a missing cluster, if [`find_elsewhere`](Self::find_elsewhere) could not see
    /// every place. An outage there, or a lack of rights, must not stop the work here.
    pub(super) async fn unreachable_warning(
        self,
        provider: &dyn Provider,
        near: &Listing,
    ) -> Result<Option<String>> {
        let member = self.member;
        if let Some(narrow) = self.shared.listings.narrowed_to(provider, member).await {
            return Ok(Some(format!(
                "these credentials list only {narrow}; if this one's place was edited, it may \
                 still stand elsewhere"
            )));
        }
        let far = self.shared.listings.elsewhere(provider, member).await?;
        let mut silent = BTreeSet::new();
        for location in near.unreachable.iter().chain(&far.unreachable) {
            silent.insert(location.as_str());
        }
        if silent.is_empty() {
            return Ok(None);
        }
        let silent = Vec::from_iter(silent).join(", ");
        Ok(Some(format!(
            "the cloud could not list all clusters in {silent}; if this one's `location` was \
             edited, it may still stand there"
        )))
    }

    /// Where names span locations: the fault in taking a name that a cluster elsewhere has, or is
    /// planned to get.
    pub(super) async fn name_clash(self, provider: &dyn Provider) -> Result<Option<Fault>> {
        let member = self.member;
        if !member.rules.constraints().names_span_locations {
            return Ok(None);
        }
        let name = member.spec.name.as_str();
        let far = self.shared.listings.elsewhere(provider, member).await?;
        let holder = far
            .named(name)
            .find(|cluster| cluster.state.phase != Phase::Deleting);
        let claims = self.shared.claims.on_name(provider.account().key(), name);
        let first = claims.iter().find(|other| other.spec.name == name);
        let location = match (holder, first) {
            (Some(cluster), _) => &cluster.location,
            (None, Some(rival)) if !ptr::eq(*rival, member) => &rival.spec.location,
            _ => return Ok(None),
        };
        let fault = Fault::new(
            "name",
            format!("`{name}` is the name of a cluster in {location}"),
        );
        let hint = "choose another, as this cloud's names are unique across locations";
        Ok(Some(fault.hint(hint)))
    }

    /// The warning for a new cluster, if those that exist and those that the plan creates before it
    /// leave no room.
    pub(super) async fn limit_warning(
        self,
        provider: &dyn Provider,
        near: &Listing,
    ) -> Result<Option<String>> {
        let member = self.member;
        let limit = member.rules.constraints().cluster_limit;
        let Some(limit) = limit.filter(|limit| (limit.counts_spec)(&member.spec)) else {
            return Ok(None);
        };
        let count = async {
            let far = self.shared.listings.elsewhere(provider, member).await?;
            Ok(self.first_over_limit(&limit, provider.account().key(), near, &far))
        };
        let first = self
            .shared
            .first_over_limit
            .get(place(provider, member), count)
            .await?;
        if self.index < *first {
            return Ok(None);
        }
        let ClusterLimit {
            most, sort, hint, ..
        } = limit;
        Ok(Some(format!(
            "an account can have {most} {sort} clusters, and this would be one more; {hint}"
        )))
    }

    /// The index of the first planned cluster that finds the account full, or else their number.
    fn first_over_limit(
        self,
        limit: &ClusterLimit,
        account: AccountKey,
        near: &Listing,
        far: &Listing,
    ) -> usize {
        let only_far = far
            .clusters
            .iter()
            .filter(|it| near.with_id(&it.id).is_none());
        let counts =
            |it: &&Cluster| it.state.phase != Phase::Deleting && (limit.counts_cluster)(it);
        let mut used = near.clusters.iter().chain(only_far).filter(counts).count();
        for (index, other) in self.shared.planned.iter().enumerate() {
            if used >= limit.most {
                return index;
            }
            let provider = other.provider.as_ref();
            let shares_account = provider.is_ok_and(|it| it.account().key() == account);
            let is_new = near.lacks(&other.spec) && far.lacks(&other.spec);
            if shares_account && is_new && (limit.counts_spec)(&other.spec) {
                used += 1;
            }
        }
        self.shared.planned.len()
    }
}
