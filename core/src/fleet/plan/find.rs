//! Finding the live cluster that one of a fleet's specs means, as a plan would, for a single call.

mod found;
mod query;

use std::sync::Arc;

use tokio::time::Instant;

pub use self::found::{FoundCluster, ManualChange};
pub use self::query::ClusterQuery;
use super::claims::Claims;
use super::listings::Listings;
use crate::fleet::member::Member;
use crate::policy::ownership;
use crate::{Cluster, Error, Fleet, Provider, Result};

impl Fleet {
    /// The live cluster that the spec of this name means, with its provider. Like a plan, it goes
    /// by the spec's place, pinned id and former name. Only that cluster's cloud is read.
    ///
    /// Pass a [`ClusterQuery`] to choose among specs of one name.
    ///
    /// # Errors
    /// `NotFound` if no spec has the name, with the nearest one, or if the cluster does not exist.
    /// `Ambiguous` if several specs or clusters fit, and `Invalid` if the query contradicts the
    /// spec. `Refused` for a cluster that a plan without [`adopt`](Self::adopt) would not take,
    /// such as another owner's.
    pub async fn find(&self, query: impl Into<ClusterQuery>) -> Result<FoundCluster> {
        let query: ClusterQuery = query.into();
        let member = query.choose(&self.members)?;
        let provider: Arc<dyn Provider> = member.provider.clone()?;
        let search = self.read_own(provider.as_ref(), member);
        let cluster = self
            .read_in_time(provider.as_ref(), Instant::now(), search)
            .await?;
        Ok(FoundCluster::new(member.clone(), provider, cluster))
    }

    async fn read_own(&self, provider: &dyn Provider, member: &Member) -> Result<Cluster> {
        provider.refresh();
        let pause = provider.timing().second_look();
        let listings = Listings::new(&[member]);
        let listing = listings.of(provider, member, pause).await?;
        let found = listing.find_spec(&member.spec)?;
        // One that is being deleted can still be looked at.
        let Some(cluster) = found.live.or(found.leaving.first().copied()) else {
            return Err(does_not_exist(member));
        };
        Claims::new(&self.members).check_sole(provider.account().key(), member, cluster)?;
        ownership::check(member.rules, &member.spec, &member.owner, cluster, false)?;
        Ok(cluster.clone())
    }
}

fn does_not_exist(member: &Member) -> Error {
    let Member { spec, cloud, .. } = member;
    let place = member.place();
    let what = match &spec.id {
        Some(id) => format!("`{}` with the pinned id {id}", spec.name),
        None => format!("`{}`", spec.name),
    };
    Error::not_found(format!("there is no cluster {what} in {place} on {cloud}")).with_hint(
        format!("`get clusters --provider {cloud}` lists those that exist"),
    )
}
