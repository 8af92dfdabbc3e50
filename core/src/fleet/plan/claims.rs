//! Which of a fleet's specs mean which clusters.

use std::collections::{HashMap, HashSet};
use std::ptr;

use super::listings::{Listings, places};
use super::{ClusterPlan, LeftOver};
use crate::fleet::member::Member;
use crate::provider::Rules;
use crate::{AccountKey, Cluster, Error, ErrorKind, Phase, Result};

/// Every member of a fleet, planned or not, under each name or identity that its cluster may have.
pub(super) struct Claims<'a> {
    accounts: HashMap<AccountKey, AccountClaims<'a>>,
}

struct AccountClaims<'a> {
    rules: &'static dyn Rules,
    by_name: HashMap<&'a str, Vec<&'a Member>>,
    /// Those that have an identity and pin no id. Thousands may share a name.
    by_identity: HashMap<String, Vec<&'a Member>>,
}

impl<'a> AccountClaims<'a> {
    fn add(&mut self, name: &'a str, member: &'a Member) {
        let spec = &member.spec;
        let identity = self.rules.identity(name, &spec.options);
        match identity.filter(|_| spec.id.is_none()) {
            Some(identity) => self.by_identity.entry(identity).or_default().push(member),
            None => self.by_name.entry(name).or_default().push(member),
        }
    }
}

impl<'a> Claims<'a> {
    pub(super) fn new(fleet: &'a [Member]) -> Self {
        let mut accounts = HashMap::new();
        for member in fleet {
            let Ok(provider) = &member.provider else {
                continue;
            };
            let spec = &member.spec;
            let claims =
                accounts
                    .entry(provider.account().key())
                    .or_insert_with(|| AccountClaims {
                        rules: member.rules,
                        by_name: HashMap::new(),
                        by_identity: HashMap::new(),
                    });
            claims.add(&spec.name, member);
            if let Some(former) = spec.former_name.as_ref().filter(|name| **name != spec.name) {
                claims.add(former, member);
            }
        }
        Self { accounts }
    }

    /// The members that go by `name` as their name or former name, in the fleet's order.
    pub(super) fn on_name(&self, account: AccountKey, name: &str) -> &[&'a Member] {
        let members = self
            .accounts
            .get(&account)
            .and_then(|claims| claims.by_name.get(name));
        members.map_or(&[], Vec::as_slice)
    }

    /// The members whose specs mean this cluster.
    pub(super) fn on_cluster(&self, account: AccountKey, cluster: &Cluster) -> Vec<&'a Member> {
        let mut members = self.on_name(account, &cluster.name).to_vec();
        members.retain(|member| match &member.spec.id {
            Some(id) => *id == cluster.id,
            None => cluster.is_in(&member.spec.location),
        });
        if let Some(claims) = self.accounts.get(&account)
            && let Some(identity) = claims.rules.identity(&cluster.name, &cluster.options)
        {
            members.extend(claims.by_identity.get(&identity).into_iter().flatten());
        }
        members
    }

    /// Refuses a cluster that two specs would fight over, as when one gives the other's name as its
    /// former name.
    pub(super) fn check_sole(
        &self,
        account: AccountKey,
        member: &Member,
        cluster: &Cluster,
    ) -> Result<()> {
        let mut claimants = self.on_cluster(account, cluster).into_iter();
        let rival = claimants.find(|other| !ptr::eq(*other, member) && other.scope == member.scope);
        let Some(rival) = rival else {
            return Ok(());
        };
        // A name beats a former name.
        if member.spec.name == cluster.name && rival.spec.name != cluster.name {
            return Ok(());
        }
        let message = format!(
            "cluster {} is also what the spec of `{}` describes",
            cluster.id, rival.spec.name
        );
        Err(Error::new(ErrorKind::Ambiguous, message)
            .with_hint("remove the `formerName` or one of the specs"))
    }

    /// The listed clusters that carry a planned owner's mark, but that no spec means.
    pub(super) fn left_over(
        &self,
        planned: &[&Member],
        plans: &[ClusterPlan],
        listings: &Listings,
    ) -> Vec<LeftOver> {
        let mut owners = HashSet::new();
        let mut listed = HashMap::new();
        for member in planned {
            if let Ok(provider) = member.provider.as_deref() {
                let account = provider.account().key();
                owners.insert((account, &member.owner));
                for place in places(provider, member) {
                    listed.insert(place, (account, &member.cloud));
                }
            }
        }
        let mut matched = HashSet::new();
        // A namesake of a refused spec is probably the cluster that it means, so nobody is invited
        // to destroy it.
        let mut refused = HashSet::new();
        for plan in plans {
            if let Some(cluster) = &plan.cluster {
                matched.insert(&cluster.id);
            }
            if plan.error.is_some() {
                refused.insert((&plan.provider, &plan.name));
            }
        }

        let mut found = Vec::new();
        for (place, (account, cloud)) in listed {
            let Some(listing) = listings.latest(&place) else {
                continue;
            };
            for cluster in &listing.clusters {
                let Some(owner) = &cluster.owner else {
                    continue;
                };
                if !owners.contains(&(account, owner)) || cluster.state.phase == Phase::Deleting {
                    continue;
                }
                let claimants = self.on_cluster(account, cluster);
                let is_meant = claimants.iter().any(|it| it.spec.name == cluster.name)
                    || matched.contains(&cluster.id)
                    || refused.contains(&(cloud, &cluster.name));
                if !is_meant {
                    found.push(LeftOver {
                        provider: cloud.clone(),
                        id: cluster.id.clone(),
                        name: cluster.name.clone(),
                        location: cluster.location.clone(),
                        owner: owner.clone(),
                    });
                }
            }
        }
        found.sort_by(|a, b| (&a.provider, &a.name, &a.id).cmp(&(&b.provider, &b.name, &b.id)));
        found.dedup();
        found
    }
}
