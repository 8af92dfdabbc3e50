//! Adding an owner's throw-away clusters to a fleet, in order to destroy them.

use std::fmt;
use std::sync::Arc;

use tokio::time::Instant;

use super::Fleet;
use super::existing::spec_to_destroy;
use super::member::Member;
use crate::calls::absence::look_twice;
use crate::calls::listing;
use crate::model::{Swept, marks};
use crate::policy::ownership::Ownership;
use crate::policy::sweep::{self, Choice};
use crate::support::clock;
use crate::{Cluster, ClusterId, IntoProvider, Provider, Result, Scope, SweepFilter};

/// What [`Fleet::sweep`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// The fleet with the clusters that were chosen, for [`Fleet::plan_destroy`].
    pub fleet: Fleet,
    /// How many of the listed clusters are the owner's, chosen or not.
    pub owned: usize,
    /// The clusters that the filter may mean, and that stay.
    pub passed_over: Vec<PassedOver>,
}

/// A cluster that a sweep leaves, although its filter may mean it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassedOver {
    /// Its id.
    pub id: ClusterId,
    /// Its name.
    pub name: String,
    /// Why it stays, such as `it is protected`.
    pub reason: String,
}

impl fmt::Display for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}) stays: {}", self.name, self.id, self.reason)
    }
}

impl Fleet {
    /// Adds the owner's live clusters in `scope` that `filter` means, in order to destroy them.
    /// This only reads.
    ///
    /// Whatever the filter, it passes over a cluster that is protected or read-only, or whose
    /// protection or age is unknown. Each cluster is pinned by its id, and is deleted only if the
    /// read just before still shows the mark, no protection, and all that the filter asks for.
    ///
    /// # Errors
    /// Before any request: `Invalid` for a bad owner or an empty or senseless filter, `Refused` on
    /// a cloud that cannot rewrite its marks, and `Unsupported` for a tag on one without tags. Then
    /// if the listing fails, or a location in `scope` does not answer.
    pub async fn sweep(
        mut self,
        provider: impl IntoProvider,
        scope: &Scope,
        filter: &SweepFilter,
    ) -> Result<Sweep> {
        let provider = provider.into_provider();
        marks::check_owner(&self.owner)?;
        sweep::check(provider.rules(), filter)?;
        let clusters = self.owned_clusters(provider.as_ref(), scope).await?;

        let listed = clock::now();
        let owned = clusters.len();
        let mut passed_over = Vec::new();
        for cluster in clusters {
            let swept = Swept::new(filter, listed, &cluster);
            match sweep::choose(provider.rules(), &swept, &cluster) {
                Choice::Leave => {}
                Choice::PassOver(reason) => passed_over.push(PassedOver {
                    id: cluster.id,
                    name: cluster.name,
                    reason,
                }),
                Choice::Take => {
                    let mut spec = spec_to_destroy(provider.rules(), &cluster)?;
                    spec.id = Some(cluster.id);
                    spec.swept = Some(Arc::new(swept));
                    let mut member = Member::new(provider.clone(), &self.owner, spec);
                    member.scope = cluster.scope;
                    self.members.push(member);
                }
            }
        }
        Ok(Sweep {
            fleet: self,
            owned,
            passed_over,
        })
    }

    async fn owned_clusters(&self, provider: &dyn Provider, scope: &Scope) -> Result<Vec<Cluster>> {
        let list = || async {
            let mut clusters = listing::dated(provider, scope).await?;
            clusters
                .retain(|it| Ownership::of(it.owner.as_deref(), &self.owner) == Ownership::Ours);
            Ok(clusters)
        };
        let search = look_twice(provider.timing().last_look(), Vec::is_empty, list);
        self.read_in_time(provider, Instant::now(), search).await
    }
}
