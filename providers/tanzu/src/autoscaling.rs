//! Switching a pool to autoscaling. The write must leave the count out, and a server that does not know autoscaling
//! drops that too without a word, which leaves a pool of no nodes.

use anykube_core::{Error, ErrorKind, NodePoolUpdate, PoolId, Result, Retry, Scaling};
use anykube_http::pauses;

use crate::client::{Client, Rewritten};
use crate::names::ClusterName;
use crate::wire;

/// With the usual pauses, these span about a minute.
const RESTORES_TRIED: usize = 9;

pub(crate) fn ignored(pool: &str) -> Error {
    let message =
        format!("this installation of Tanzu Mission Control ignored the autoscaling of pool `{pool}`");
    Error::new(ErrorKind::Unsupported, message).with_hint("give the pool a count, and apply again")
}

/// It is final, because another attempt would no longer know the count.
fn endangered(what: &str, count: u32, cause: &Error) -> Error {
    Error::new(ErrorKind::Failed, format!("{what}: {}", cause.message()))
        .with_hint(format!("it may be losing its nodes: look at it now, and set its count to {count} if so"))
}

impl Client {
    /// The pool's fixed count, if `update` replaces that with autoscaling.
    pub(crate) async fn count_at_stake(
        &self,
        cluster: &ClusterName,
        pool: &PoolId,
        update: &NodePoolUpdate,
    ) -> Result<Option<u32>> {
        if !matches!(update.scaling, Some(Scaling::Auto { .. })) {
            return Ok(None);
        }
        let fixed = self.pool_view(cluster, pool).await?.filter(|view| view.spec.autoscaler().is_none());
        Ok(fixed.map(|view| view.spec.replicas.unwrap_or(0)))
    }

    /// Reads the pool after a write that may have taken effect. If the autoscaling was dropped, this puts `count`
    /// back and fails.
    pub(crate) async fn check_autoscaling(
        &self,
        cluster: &ClusterName,
        pool: &PoolId,
        count: u32,
        written: &Result<Rewritten<wire::PoolSpec>>,
    ) -> Result<()> {
        if written.as_ref().is_err_and(|error| error.retry() != Retry::MayHaveTakenEffect) {
            return Ok(());
        }
        let error = match self.pool_view(cluster, pool).await {
            Ok(Some(view)) if has_shrunk(&view, count) => {
                let ignored = ignored(pool.as_str());
                match self.restore(cluster, pool, count).await {
                    Ok(()) => ignored,
                    Err(cause) => {
                        let what =
                            format!("{}, and its count of {count} could not be put back", ignored.message());
                        endangered(&what, count, &cause)
                    }
                }
            }
            // No node is at stake, and the wait judges whether the change reads back.
            Ok(_) => return Ok(()),
            Err(cause) => {
                let what = format!(
                    "the pool had a count of {count}, and cannot be read after the switch to autoscaling"
                );
                endangered(&what, count, &cause)
            }
        };
        Err(error.with_provider(crate::NAME).with_resource(format!("{cluster}/{pool}")))
    }

    async fn restore(&self, cluster: &ClusterName, pool: &PoolId, count: u32) -> Result<()> {
        let change = |view: &mut wire::Pool| {
            if has_shrunk(view, count) {
                view.spec.replicas = Some(count);
            }
            Ok(())
        };
        for pause in pauses(&self.timing()).take(RESTORES_TRIED - 1) {
            match self.rewrite_pool(cluster, pool, change).await {
                Err(error) if error.retry() != Retry::No => {}
                result => return result.map(drop),
            }
            tokio::time::sleep(pause).await;
        }
        self.rewrite_pool(cluster, pool, change).await.map(drop)
    }
}

fn has_shrunk(pool: &wire::Pool, count: u32) -> bool {
    pool.spec.autoscaler().is_none() && pool.spec.replicas.unwrap_or(0) < count
}
