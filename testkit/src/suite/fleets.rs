//! Planning and applying in a [`World`].

use anykube_core::{
    ClusterSpec, DeleteCluster, Feature, Fleet, Report, Result, Taint, TaintEffect,
};

use super::{TestResult, World};
use crate::sim::{Call, CallKind, ClusterView, Fault, FaultRule, Meddling, Trouble};

impl World {
    /// A fleet of this world's owner on a fresh provider, as a new process would build it.
    pub fn fleet<'a>(&self, specs: impl IntoIterator<Item = &'a ClusterSpec>) -> Fleet {
        let provider = self.fresh_provider();
        let mut fleet = Fleet::new(self.owner());
        for spec in specs {
            fleet = fleet.cluster(provider.clone(), spec.clone());
        }
        fleet
    }

    /// Like [`spec`](Self::spec), with as much as the cloud can do of: a tag, an add-on, and a
    /// second pool `batch` that autoscales and has a label, a taint and a tag.
    pub(super) fn full_spec(&self, name: &str) -> ClusterSpec {
        let has = |feature| self.harness.has(feature);
        let pairs = |key: &str, value: &str| [(key.into(), value.into())].into();
        let mut batch = if has(Feature::Autoscaling) {
            self.pool("batch").autoscale(1..=4)
        } else {
            self.pool("batch")
        };
        batch.labels = has(Feature::Labels).then(|| pairs("tier", "batch"));
        batch.taints = has(Feature::Taints)
            .then(|| vec![Taint::new("batch", "true", TaintEffect::NoSchedule)]);
        batch.tags = has(Feature::PoolTags).then(|| pairs("team", "data"));

        let mut spec = self.spec(name);
        spec.tags = has(Feature::ClusterTags).then(|| pairs("env", "test"));
        if self.harness.has_several_pools() {
            spec.node_pools.push(batch);
        }
        spec.addons.extend(self.addon());
        spec
    }

    /// Plans and applies.
    ///
    /// # Errors
    /// Those of the plan or the apply.
    pub async fn apply(&self, fleet: &Fleet) -> Result<Report> {
        Ok(fleet.apply(fleet.plan().await?).await?)
    }

    /// Plans a destroy and applies it.
    ///
    /// # Errors
    /// Those of the plan or the apply.
    pub async fn destroy(&self, fleet: &Fleet) -> Result<Report> {
        Ok(fleet
            .apply(fleet.plan_destroy(&DeleteCluster::default()).await?)
            .await?)
    }

    /// Plans and applies, and then plans again.
    ///
    /// # Errors
    /// If the apply fails, or the second plan is not empty.
    pub async fn converge(&self, fleet: &Fleet) -> TestResult<Report> {
        let report = self.apply(fleet).await?;
        let next = fleet.plan().await?;
        if next.is_empty() {
            Ok(report)
        } else {
            Err(format!("the next plan is not empty:\n{next}").into())
        }
    }

    /// Makes the cloud match `spec` and empties the log, to set a test up. Gives what the simulator
    /// then holds.
    ///
    /// # Errors
    /// If the apply fails.
    pub async fn given(&self, spec: &ClusterSpec) -> TestResult<ClusterView> {
        self.apply(&self.fleet([spec])).await?;
        // A cloud may stay busy for a moment after its work has ended.
        self.sim().advance_clock(self.provision());
        self.clear_log();
        Ok(self.view(&spec.name))
    }

    /// Fails a cluster. Where the cloud can repair it, all work on it but its deletion fails too.
    pub(super) fn fail_for_good(&self, cluster: String) -> TestResult {
        if self.harness.has(Feature::Repair) {
            let id = Some(cluster.clone());
            let changes_it = move |call: &Call| {
                call.cluster == id
                    && call.action.is_write()
                    && call.action != CallKind::DeleteCluster
            };
            let fails = Fault::Trouble(Trouble::FailedJob);
            self.sim()
                .inject(FaultRule::when(changes_it, fails).always());
        }
        Ok(self.sim().meddle(&Meddling::Fail { cluster })?)
    }

    /// Applies until `cut` strikes with [`CutBefore`](crate::sim::Fault::CutBefore) or
    /// [`CutAfter`](crate::sim::Fault::CutAfter), and drops the run there. Gives the world for the
    /// next run.
    ///
    /// # Errors
    /// If the run ends without meeting the cut.
    pub async fn kill(&self, fleet: &Fleet, cut: FaultRule) -> TestResult<Self> {
        self.sim().inject(cut);
        tokio::select! {
            biased;
            () = self.sim().cut_off() => Ok(self.reopened()),
            ended = self.apply(fleet) => {
                Err(format!("the run ended before its cut: {ended:?}").into())
            }
        }
    }
}
