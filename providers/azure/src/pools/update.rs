//! Changing, upgrading and repairing a pool: read it, edit that reply, and write it back.

use std::cmp::Ordering;

use anykube_core::provider::{UpdatePool, UpgradePool};
use anykube_core::{
    ClusterRef, Error, ErrorKind, NodePool, NodePoolUpdate, Operation, OperationKind, Phase,
    PoolId, Result, Scaling,
};
use serde_json::Value;

use super::Parent;
use crate::client::{Accepted, Client};
use crate::poll::operation;
use crate::poll::pool::Evidence;
use crate::rules::pool::{POOL_IS_STOPPED, needs_several_writes};
use crate::{draft, marks};

impl Client {
    pub(super) async fn change_pool(&self, request: &UpdatePool<'_>) -> Result<Operation> {
        let (cluster, id) = (request.cluster, request.pool);
        let parent = self.parent(cluster).await?;
        let (found, pool) = parent.pool(id)?;
        let mut update = request.check(Some(&parent.cluster), pool)?.clone();
        if update.scaling.is_some() && pool.scaling.is_none() && pool.state.phase == Phase::Stopped
        {
            parent.check_running()?;
            check_at_rest(&parent, pool)?;
            return Err(Error::new(ErrorKind::Refused, POOL_IS_STOPPED));
        }
        if update.scaling.is_none() && update.count.is_some() {
            return Err(Error::invalid("on AKS, a count goes in `scaling`"));
        }
        if needs_several_writes(&update, pool) {
            let error = Error::invalid("AKS needs several calls for this update");
            return Err(error.with_hint("use `update_pool`, which makes them in turn"));
        }
        if is_needless_resize(&update, pool) {
            update.scaling = None;
        }
        update.count = None;

        // What the pool has already is still sent. If that read was stale, AKS refuses it as busy.
        let mut accepted = None;
        if !update.is_empty() {
            let properties = draft::pool::updated(found, &update)?;
            accepted = Some(self.put_pool(&parent, id, properties).await?);
        }
        // A policy may rewrite the ignored ones with each write.
        if marks::ignored_patterns(&update.cluster_spec_options)
            .next()
            .is_some()
        {
            update.tags = None;
        }
        let evidence = Evidence {
            least: raised_minimum(&update, pool),
            update: update.without_secrets().0,
            ..Evidence::about(pool)
        };
        let handle = operation(OperationKind::Update, cluster, accepted.as_ref());
        Ok(handle.pool(id.clone()).with_payload(&evidence))
    }

    pub(super) async fn change_pool_version(&self, request: &UpgradePool<'_>) -> Result<Operation> {
        let (cluster, id) = (request.cluster, request.pool);
        let parent = self.parent(cluster).await?;
        let (found, pool) = parent.pool(id)?;
        // AKS would read `1.35` as its newest patch, which may be above the control plane's.
        let control_plane = parent.cluster.version.as_ref();
        let exact = control_plane.filter(|running| request.to.matches(running));
        let to = exact.unwrap_or(request.to);

        let is_there = pool
            .version
            .as_ref()
            .is_some_and(|it| request.to.matches(it));
        if let Some(running) = &pool.version
            && !is_there
            && running.is_ahead_of(to)
        {
            return Err(Error::invalid(format!(
                "it runs {running}, which is ahead of {to}"
            )));
        }
        // A failed upgrade shows its target, and sending that again takes it up.
        let mut accepted = None;
        if !is_there || pool.state.phase == Phase::Failed {
            let mut properties = draft::pool::unchanged(found);
            if !is_there {
                properties["orchestratorVersion"] = to.as_str().into();
            }
            accepted = Some(self.put_pool(&parent, id, properties).await?);
        }
        let evidence = Evidence {
            version: Some(request.to.clone()),
            ..Evidence::about(pool)
        };
        let handle = operation(OperationKind::Upgrade, cluster, accepted.as_ref());
        Ok(handle.pool(id.clone()).with_payload(&evidence))
    }

    /// AKS takes up a pool's failed work again when the pool is written back unchanged.
    pub(super) async fn write_pool_back(
        &self,
        cluster: &ClusterRef,
        id: &PoolId,
    ) -> Result<Operation> {
        let parent = self.parent(cluster).await?;
        let (found, pool) = parent.pool(id)?;
        let mut accepted = None;
        if pool.state.phase == Phase::Failed {
            accepted = Some(
                self.put_pool(&parent, id, draft::pool::unchanged(found))
                    .await?,
            );
        }
        let handle = operation(OperationKind::Update, cluster, accepted.as_ref());
        Ok(handle.pool(id.clone()).with_payload(&Evidence::about(pool)))
    }

    /// It is refused as busy if the pool has changed since `parent` was read.
    async fn put_pool(&self, parent: &Parent, id: &PoolId, properties: Value) -> Result<Accepted> {
        let (found, pool) = parent.pool(id)?;
        parent.check_running()?;
        check_at_rest(parent, pool)?;
        // Even `*` keeps the PUT from making a deleted pool anew.
        let tag = found.text("/eTag");
        let call = self.put_request(parent, id, &properties)?;
        let call = call.header("If-Match", if tag.is_empty() { "*" } else { tag });
        match self.write_pool(parent, call).await {
            Err(error) if error.kind() == ErrorKind::Invalid && found.autoscales() => {
                Err(self.busy_if_count_moved(parent, pool, error).await)
            }
            result => result,
        }
    }

    /// AKS refuses an autoscaled pool with any count but its present one.
    async fn busy_if_count_moved(&self, parent: &Parent, pool: &NodePool, refusal: Error) -> Error {
        if let Ok(fresh) = self.parent(&parent.cluster.reference()).await
            && let Ok((_, now)) = fresh.pool(&pool.id)
            && now.count != pool.count
        {
            return Error::new(ErrorKind::Busy, "the autoscaler has just resized the pool");
        }
        refusal
    }
}

/// Refuses to write back what work in flight is about to outdate, as there may be no entity tag to
/// catch that: a pool that is going, or the zero of one that is starting.
fn check_at_rest(parent: &Parent, pool: &NodePool) -> Result<()> {
    let cluster = &parent.cluster.state;
    let may_be_starting = pool.count == Some(0) && pool.scaling.is_none_or(|it| it.least() > 0);
    let message = if pool.state.phase == Phase::Deleting {
        "the pool is being deleted".to_owned()
    } else if may_be_starting && pool.state.is_changing() {
        format!("the pool is {}", pool.state)
    } else if pool.state.phase == Phase::Stopped && cluster.is_changing() {
        format!("its cluster is {cluster}")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Busy, message))
}

/// Whether this is the resize ahead of new bounds, and the autoscaler has since gone as far by
/// itself. Sending it would move the count back, and might end nodes.
fn is_needless_resize(update: &NodePoolUpdate, pool: &NodePool) -> bool {
    let (Some(Scaling::Fixed(size)), Some(seen), Some(live)) =
        (update.scaling, update.count, pool.count)
    else {
        return false;
    };
    match size.cmp(&seen) {
        Ordering::Greater => live >= size,
        Ordering::Less => live <= size,
        Ordering::Equal => false,
    }
}

fn raised_minimum(update: &NodePoolUpdate, pool: &NodePool) -> Option<u32> {
    match update.scaling? {
        Scaling::Auto { min, .. } if pool.count? < min && pool.state.is_ready() => Some(min),
        _ => None,
    }
}
