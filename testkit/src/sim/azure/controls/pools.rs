//! Controls for agent pools.

use serde_json::{Value, json};

use crate::sim::Context;
use crate::sim::azure::json::drop_nulls;
use crate::sim::azure::{AzureSim, render};
use crate::sim::common::Document;

impl AzureSim {
    /// A pool's `properties`, as a read gives them once it no longer lags.
    ///
    /// # Errors
    /// If there is no such pool.
    pub fn pool_json(
        &mut self,
        cluster: &str,
        pool: &str,
        context: &Context,
    ) -> Result<Value, String> {
        let pool = self.pool(cluster, pool, context)?.clone();
        let cluster = self.cluster(cluster, context)?.clone();
        Ok(render::fresh_pool(&cluster, &pool, &self.switches))
    }

    /// Merges JSON such as `{"mode": "System"}` into a pool's `properties`, unchecked and without
    /// an operation. The pool gets a new entity tag. Its count is [`autoscale`](Self::autoscale)'s.
    ///
    /// # Errors
    /// If there is no such pool.
    pub fn edit_pool(
        &mut self,
        cluster: &str,
        pool: &str,
        patch: &Value,
        context: &Context,
    ) -> Result<(), String> {
        let pool = self.pool(cluster, pool, context)?;
        pool.settings.merge(patch);
        drop_nulls(&mut pool.settings);
        pool.status.touch();
        Ok(())
    }

    /// The autoscaler gives a pool this many ready nodes. The entity tag stays, so it does not
    /// protect a write that holds the old count.
    ///
    /// # Errors
    /// If there is no such pool.
    pub fn autoscale(
        &mut self,
        cluster: &str,
        pool: &str,
        count: u32,
        context: &Context,
    ) -> Result<(), String> {
        let pool = self.pool(cluster, pool, context)?;
        pool.resize(count);
        pool.boot();
        pool.status.stale = None;
        Ok(())
    }

    /// Stops a pool or starts it again, at once. A stopped pool reads `count: 0`.
    ///
    /// # Errors
    /// If there is no such pool.
    pub fn set_pool_stopped(
        &mut self,
        cluster: &str,
        pool: &str,
        stopped: bool,
        context: &Context,
    ) -> Result<(), String> {
        let pool = self.pool(cluster, pool, context)?;
        pool.is_stopped = stopped;
        pool.status.touch();
        Ok(())
    }

    /// Like [`fail_cluster`](Self::fail_cluster), for one pool. Its cluster stays as it is.
    ///
    /// # Errors
    /// If there is no such pool.
    pub fn fail_pool(
        &mut self,
        cluster: &str,
        pool: &str,
        code: &str,
        message: &str,
        context: &Context,
    ) -> Result<(), String> {
        let error = json!({"code": code, "message": message});
        let id = self.cluster(cluster, context)?.key();
        self.interrupt(&id, Some(pool), &error);
        let status = &mut self.pool(&id, pool, context)?.status;
        status.error = Some(error);
        status.touch();
        Ok(())
    }

    /// While on, a disruption budget fails the pool's upgrades, and its deletion unless that has
    /// `ignore-pod-disruption-budget=true`. The cause is in the error's `details`.
    ///
    /// # Errors
    /// If there is no such pool.
    pub fn block_drains(
        &mut self,
        cluster: &str,
        pool: &str,
        blocked: bool,
        context: &Context,
    ) -> Result<(), String> {
        self.pool(cluster, pool, context)?.blocks_drains = blocked;
        Ok(())
    }
}
