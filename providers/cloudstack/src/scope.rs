//! Whose clusters a call is about: the caller's, a project's, or another account's.

use anykube_core::{Error, Fault, Result, Scope};

use crate::client::{Client, Params};
use crate::{CloudStack, ClusterOptions, wire};

/// A [`Scope`] with its names turned into ids. A listing that does not name a project never shows its clusters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    Caller,
    Project { id: String },
    Account { name: String, domain_id: String },
}

impl Holder {
    pub(crate) fn params(&self) -> Params {
        match self {
            Self::Caller => Params::default(),
            Self::Project { id } => Params::of("projectid", id),
            Self::Account { name, domain_id } => Params::of("account", name).with("domainid", domain_id),
        }
    }

    /// Whether a cluster of the caller's account or projects is this holder's.
    pub(crate) fn holds(&self, cluster: &wire::Cluster) -> bool {
        let project = cluster.projectid.as_ref().filter(|id| !id.is_empty());
        match self {
            Self::Caller => project.is_none(),
            Self::Project { id } => project.is_some_and(|found| found.eq_ignore_ascii_case(id)),
            Self::Account { name, .. } => project.is_none() && cluster.account.as_ref() == Some(name),
        }
    }

    /// The scope that leads back here with no look-up.
    pub(crate) fn scope(&self, zone: &str) -> Scope {
        let mut scope = match self {
            Self::Caller => Scope::all(),
            Self::Project { id } => scope(Some(id), None, None),
            Self::Account { name, domain_id } => scope(None, Some(name), Some(domain_id)),
        };
        scope.location = Some(zone.into());
        scope
    }
}

/// The scope that a spec's options name. It spans the zones, as every listing of clusters does.
pub(crate) fn of_options(options: &ClusterOptions) -> Scope {
    scope(options.project.as_ref(), options.account.as_ref(), options.domain.as_ref())
}

fn scope(project: Option<&String>, account: Option<&String>, domain: Option<&String>) -> Scope {
    let mut scope = Scope::all();
    scope.project = project.cloned();
    for (key, value) in [(CloudStack::SCOPE_ACCOUNT, account), (CloudStack::SCOPE_DOMAIN, domain)] {
        scope.qualifiers.extend(value.map(|value| (key.into(), value.clone())));
    }
    scope
}

/// What is wrong with this combination of project, account and domain.
pub(crate) fn fault(scope: &Scope) -> Option<Fault> {
    let keys = [CloudStack::SCOPE_ACCOUNT, CloudStack::SCOPE_DOMAIN];
    if let Some(key) = scope.qualifiers.keys().find(|key| !keys.contains(&key.as_str())) {
        return Some(Fault::unknown("", "scope qualifier", key, keys));
    }
    match keys.map(|key| scope.qualifiers.contains_key(key)) {
        [true, _] if scope.project.is_some() => Some(Fault::new(
            "options.account",
            "a cluster belongs to a project or to an account, not to both",
        )),
        [true, false] => Some(Fault::new("options.account", "an account needs its `domain`")),
        [false, true] => Some(Fault::new("options.domain", "a domain needs an `account` in it")),
        _ => None,
    }
}

impl Client {
    pub(crate) async fn holder(&self, scope: &Scope) -> Result<Holder> {
        Error::check(fault(scope).into_iter().collect())?;
        let qualifier = |key| scope.qualifiers.get(key);
        let account = qualifier(CloudStack::SCOPE_ACCOUNT).zip(qualifier(CloudStack::SCOPE_DOMAIN));
        Ok(match (&scope.project, account) {
            (Some(project), _) => Holder::Project { id: self.project_id(project).await? },
            (None, Some((name, domain))) => {
                Holder::Account { name: name.clone(), domain_id: self.domain_id(domain).await? }
            }
            (None, None) => Holder::Caller,
        })
    }
}
