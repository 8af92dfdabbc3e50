//! Draining and deleting one pool, outside a fleet.

use std::time::Duration;

use anykube_core::{ClusterRef, Error, ErrorKind, PoolId, Provider, ProviderExt, Result};
use tokio::time::{sleep, timeout};

use super::roles::{Heirs, Removal};
use super::{Drain, cordon, node_label, probe, turn};
use crate::api::Api;
use crate::wait::outlast;

/// A single call acts for no owner, so no fleet takes its cordons for its own.
const NO_OWNER: &str = "";

impl Drain {
    /// Drains a pool, deletes it and waits until it has gone. After each look at the cluster,
    /// `on_wait` is told what the drain waits for.
    ///
    /// The drain and the deletion each get the provider's time limit. A failure lifts the cordons,
    /// unless the cloud is deleting the pool. A drop does not: call this again, or
    /// [`uncordon`](Self::uncordon).
    ///
    /// # Errors
    /// As for [`ProviderExt::delete_pool`]. `Unsupported` if the cloud has no label for a pool's
    /// nodes, `Refused` with the pods that could not come back, `Timeout` with what was waited for,
    /// or that of a request to the cluster's API.
    pub async fn delete_pool(
        &self,
        provider: &dyn Provider,
        cluster: &ClusterRef,
        pool: &PoolId,
        on_wait: impl Fn(&str) + Send + Sync,
    ) -> Result<()> {
        let label = node_label(provider)?;
        provider.check_spare(cluster, pool).await?;
        let seen = provider.node_pools().get(cluster, pool).await?;
        let seen =
            seen.ok_or_else(|| Error::not_found(format!("cluster {cluster} has no pool {pool}")))?;
        let removal = Removal {
            pool: &seen,
            heirs: Heirs::Rest,
            label,
            owner: NO_OWNER,
            spec: None,
        };
        let api = self.clients.api(provider, cluster);
        probe(&api).await?;

        let (error, is_untouched) = match drain(&api, &removal, &on_wait).await {
            Err(error) => (error, true),
            Ok(()) => match provider.delete_pool(cluster, pool).await {
                Ok(()) => return Ok(()),
                Err(error) => (error, false),
            },
        };
        match cordon::release(&api, NO_OWNER, pool, is_untouched).await {
            Ok(()) => Err(error),
            Err(obstacle) => Err(error.map_message(|text| {
                format!("{text}; the pool's nodes may still be cordoned ({obstacle})")
            })),
        }
    }

    /// Lifts the cordons of a [`delete_pool`](Self::delete_pool) that was dropped. It leaves those
    /// of others, and a pool that has gone or is being deleted.
    ///
    /// # Errors
    /// That of a request to the cloud or to the cluster's API.
    pub async fn uncordon(
        &self,
        provider: &dyn Provider,
        cluster: &ClusterRef,
        pool: &PoolId,
    ) -> Result<()> {
        let api = self.clients.api(provider, cluster);
        cordon::release(&api, NO_OWNER, pool, false).await
    }
}

async fn drain(
    api: &Api<'_>,
    removal: &Removal<'_>,
    on_wait: &(dyn Fn(&str) + Sync),
) -> Result<()> {
    let timing = api.timing();
    let limit = timing.timeout.unwrap_or(Duration::MAX);
    let mut reason = String::from("a request was not answered");
    let turns = async {
        while let Some(wait) = outlast(turn::take(api, removal).await)? {
            let pause = wait.pause(&timing);
            on_wait(&wait.reason);
            reason = wait.reason;
            sleep(pause).await;
        }
        Ok::<(), Error>(())
    };
    if let Ok(ended) = timeout(limit, turns).await {
        return ended;
    }
    let name = &removal.pool.name;
    let message = format!("pool {name} was not drained within {limit:?}, last state: {reason}");
    Err(Error::new(ErrorKind::Timeout, message).with_hint("allow more time with `--timeout`"))
}
