//! Controls for clusters and their operations.

use std::time::Duration;

use serde_json::{Value, json};

use crate::sim::azure::json::drop_nulls;
use crate::sim::azure::work::{Job, Work};
use crate::sim::azure::{AzureSim, meddling, render};
use crate::sim::common::Document;
use crate::sim::{Context, SeedCluster};

impl AzureSim {
    /// Seeds a cluster in this resource group, which is made if need be, and gives its id. It
    /// displaces a namesake there.
    pub fn seed_in(&mut self, group: &str, cluster: &SeedCluster, context: &Context) -> String {
        meddling::seed(self, group, cluster, context)
    }

    /// The whole cluster as a read gives it once it no longer lags.
    ///
    /// # Errors
    /// If there is no such cluster.
    pub fn cluster_json(&mut self, cluster: &str, context: &Context) -> Result<Value, String> {
        let cluster = self.cluster(cluster, context)?.clone();
        Ok(render::fresh_cluster(&cluster, &self.switches))
    }

    /// Merges JSON such as `{"tags": {"a": "b"}, "properties": {…}}` into a cluster, unchecked
    /// and without an operation. It must hold no pools, and a null removes its field. The cluster
    /// gets a new entity tag.
    ///
    /// # Errors
    /// If there is no such cluster.
    pub fn edit_cluster(
        &mut self,
        cluster: &str,
        patch: &Value,
        context: &Context,
    ) -> Result<(), String> {
        let cluster = self.cluster(cluster, context)?;
        cluster.settings.merge(patch);
        drop_nulls(&mut cluster.settings);
        cluster.status.touch();
        Ok(())
    }

    /// Leaves a cluster as a failed operation does: `Failed`, with its nodes serving on. Work in
    /// flight on it fails too. The code `Canceled` gives that state instead.
    ///
    /// # Errors
    /// If there is no such cluster.
    pub fn fail_cluster(
        &mut self,
        cluster: &str,
        code: &str,
        message: &str,
        context: &Context,
    ) -> Result<(), String> {
        let error = json!({"code": code, "message": message});
        let id = self.cluster(cluster, context)?.key();
        self.interrupt(&id, None, &error);
        let status = &mut self.cluster(&id, context)?.status;
        status.error = Some(error);
        status.touch();
        Ok(())
    }

    /// The next write that is accepted fails in the end, with an operation's `error` such as
    /// `{"code": …, "message": …, "details": […]}`. Its change stays in place.
    pub fn fail_next_operation(&mut self, error: Value) {
        self.hazards.next_error = Some(error);
    }

    /// AKS's own retry has succeeded: the cluster and its pools are no longer failed, and have all
    /// their nodes. The operation that failed still says so.
    ///
    /// # Errors
    /// If there is no such cluster.
    pub fn recover(&mut self, cluster: &str, context: &Context) -> Result<(), String> {
        self.cluster(cluster, context)?.recover();
        Ok(())
    }

    /// From now on AKS [recovers](Self::recover) a cluster this long after an operation on it has
    /// failed, so that a failed create completes later. `None` ends that.
    pub fn recover_failures_after(&mut self, delay: Option<Duration>) {
        self.hazards.recovery_delay = delay;
    }

    /// AKS starts work of its own on a cluster or one of its pools, which shows this
    /// `provisioningState` and changes nothing else. Under `Succeeded`, only refusals tell of it.
    ///
    /// # Errors
    /// If the target is missing or busy.
    pub fn start_own_work(
        &mut self,
        cluster: &str,
        pool: Option<&str>,
        state: &str,
        lasting: Duration,
        context: &Context,
    ) -> Result<(), String> {
        if let Some(pool) = pool {
            self.pool(cluster, pool, context)?;
        }
        let cluster = self.cluster(cluster, context)?.clone();
        if self.check_idle(&cluster, pool).is_err() {
            return Err("it is busy".into());
        }
        let mut job = Job::new(Work::Maintenance, state, lasting);
        job.pool = pool.map(String::from);
        self.start(cluster, job);
        Ok(())
    }
}
