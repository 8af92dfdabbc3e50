use std::sync::Arc;
use std::time::Duration;

use anykube_core::{
    AddonSpec, ClusterSpec, Connection, NodePoolSpec, Provider, Result, Scope, Timing, Version,
};
use tempfile::NamedTempFile;

use super::{Harness, TestResult};
use crate::sim::{ClusterView, LogEntry, PoolView, Settings, Simulator};
use crate::tls::TlsFront;

const SIMULATED_OWNER: &str = "platform";
const REQUESTS_SHOWN: usize = 25;

/// One test's own cloud: a fresh simulator, a provider connected to it, and the harness's samples.
#[derive(Clone, Debug)]
pub struct World {
    pub(super) harness: Harness,
    sim: Option<Simulator>,
    /// What stands before the simulator, with the file that holds its CA.
    front: Option<Arc<(TlsFront, NamedTempFile)>>,
    connection: Connection,
    provider: Arc<dyn Provider>,
    owner: String,
    real: bool,
}

impl World {
    /// A simulated world with the default settings, and with [`Settings::audit`] on. It never reads
    /// ambient credentials.
    ///
    /// # Panics
    /// If the harness has no simulation, or its provider cannot connect to it.
    pub fn new(harness: Harness) -> Self {
        Self::with_settings(
            harness,
            Settings {
                audit: true,
                ..Settings::default()
            },
        )
    }

    /// Like [`new`](Self::new), with these settings.
    ///
    /// # Panics
    /// As for [`new`](Self::new).
    pub fn with_settings(harness: Harness, settings: Settings) -> Self {
        let sim = harness.start(settings).expect("the simulator starts");
        Self::simulated(harness, sim)
    }

    /// The same cloud on another port with a fresh provider, for the run that follows a cut.
    ///
    /// # Panics
    /// If it has no simulator, or no port can be opened.
    #[must_use]
    pub fn reopened(&self) -> Self {
        let sim = self.sim().reopen().expect("the simulator reopens");
        Self::simulated(self.harness.clone(), sim).with_owner(&self.owner)
    }

    /// The same cloud, with a fresh provider that has this timing.
    #[must_use]
    pub fn with_timing(&self, timing: Timing) -> Self {
        self.with_connection(self.connection().timing(timing))
    }

    /// The same cloud as another owner.
    #[must_use]
    pub fn with_owner(&self, owner: &str) -> Self {
        Self {
            owner: owner.into(),
            ..self.clone()
        }
    }

    /// The same cloud, reached by HTTP/2 over TLS.
    pub(super) async fn over_http2(self) -> TestResult<Self> {
        let front = TlsFront::start_http2(self.sim()).await?;
        let ca_file = NamedTempFile::new()?;
        std::fs::write(&ca_file, front.ca())?;
        Ok(Self {
            front: Some(Arc::new((front, ca_file))),
            ..self
        }
        .with_variables(|value| value))
    }

    pub(super) fn with_connection(&self, connection: Connection) -> Self {
        let world = Self {
            connection,
            ..self.clone()
        };
        Self {
            provider: world.fresh_provider(),
            ..world
        }
    }

    fn simulated(harness: Harness, sim: Simulator) -> Self {
        let world = Self::connected(harness, sim.connection(), SIMULATED_OWNER);
        Self {
            sim: Some(sim),
            ..world.expect("the provider connects to its simulator")
        }
    }

    pub(super) fn connected(harness: Harness, connection: Connection, owner: &str) -> Result<Self> {
        let provider = harness.registry.connect(harness.cloud, &connection)?;
        Ok(Self {
            harness,
            sim: None,
            front: None,
            connection,
            provider,
            owner: owner.into(),
            real: false,
        })
    }

    /// The account of the ambient credentials, under a random owner.
    pub(super) fn live(harness: Harness) -> Result<Self> {
        let owner = format!("ak-test-{:010x}", fastrand::u64(..1 << 40));
        Ok(Self {
            real: true,
            ..Self::connected(harness, Connection::from_env()?, &owner)?
        })
    }

    /// The harness that it was made from.
    pub fn harness(&self) -> &Harness {
        &self.harness
    }

    /// The simulator.
    ///
    /// # Panics
    /// In a fixture's script, which has to work without one.
    pub fn sim(&self) -> &Simulator {
        self.sim.as_ref().expect("this world has a simulator")
    }

    pub(super) fn simulator(&self) -> Option<&Simulator> {
        self.sim.as_ref()
    }

    /// The variables and timing. Pass this to `Cloud::connect` for the provider's own type.
    pub fn connection(&self) -> Connection {
        self.connection.clone()
    }

    /// The provider's timing.
    pub fn timing(&self) -> Timing {
        self.connection.timing
    }

    /// How long a simulated cluster takes to create. Cases measure time in this, so that they work
    /// on a paused clock too.
    pub(super) fn provision(&self) -> Duration {
        self.sim().settings().provision
    }

    /// Far longer than any run should take, even on a slow machine.
    pub(super) fn forever(&self) -> Duration {
        self.provision() * 3000
    }

    /// The provider.
    pub fn provider(&self) -> &Arc<dyn Provider> {
        &self.provider
    }

    /// A provider with no caches or tokens, as a new process would have.
    ///
    /// # Panics
    /// If it can no longer connect.
    pub fn fresh_provider(&self) -> Arc<dyn Provider> {
        self.harness
            .registry
            .connect(self.harness.cloud, &self.connection)
            .expect("the provider connects")
    }

    /// The owner of what this world creates.
    pub fn owner(&self) -> &str {
        &self.owner
    }

    /// The listing that holds the sample clusters.
    pub fn scope(&self) -> Scope {
        self.harness.rules.scope(&self.harness.cluster)
    }

    /// A cluster at the first version, with the sample pool under the name `main`.
    ///
    /// In a real account the name gets the random owner in front, so that it meets no other.
    pub fn spec(&self, name: &str) -> ClusterSpec {
        let mut spec = self.harness.cluster.clone().node_pool(self.pool("main"));
        spec.name = if self.owner.starts_with("ak-test-") {
            format!("{}-{name}", self.owner)
        } else {
            name.into()
        };
        spec
    }

    /// A pool of two nodes of the first machine type.
    pub fn pool(&self, name: &str) -> NodePoolSpec {
        let mut pool = self.harness.pool.clone();
        pool.name = name.into();
        pool
    }

    /// `pool` as one that can be a cluster's last: of the required sort, where the cloud has one.
    pub(super) fn required(&self, pool: NodePoolSpec) -> NodePoolSpec {
        if !self.harness.has_required_pools() {
            return pool;
        }
        let alone = self.harness.cluster.clone().node_pool(pool);
        let first = self.harness.rules.first_call(&alone).node_pools.pop();
        first.expect("the create call carries a pool of the required sort")
    }

    /// A spec of nothing but a name, location and version, and the options that its identity needs.
    pub(super) fn bare_spec(&self, name: &str, location: &str, version: Version) -> ClusterSpec {
        let mut spec = ClusterSpec::new(name, location, version);
        if self.harness.has_identities() {
            let rules = self.harness.rules;
            let all = &self.harness.cluster.options;
            let identity = rules.identity(name, all);
            spec.options = all
                .filter(|key| rules.identity(name, &all.filter(|other| other != key)) != identity);
        }
        spec
    }

    /// The sample pool after the first (0) or second (1) edit that needs a new pool, if the cloud
    /// has such edits.
    pub(super) fn replaced_pool(&self, name: &str, variant: usize) -> Option<NodePoolSpec> {
        let mut pool = self.pool(name);
        self.harness.replacements?.get(variant)?(&mut pool);
        Some(pool)
    }

    /// The harness's versions, oldest first.
    pub fn versions(&self) -> &[Version] {
        &self.harness.versions
    }

    /// The harness's machine types.
    pub fn machine_types(&self) -> &[String] {
        &self.harness.machine_types
    }

    /// The sample add-on.
    pub fn addon(&self) -> Option<AddonSpec> {
        self.harness.addon.clone()
    }

    /// The changed form of the sample add-on.
    pub fn changed_addon(&self) -> Option<AddonSpec> {
        self.harness.changed_addon.clone()
    }

    /// The writes in the simulator's log, accepted or not.
    pub fn writes(&self) -> Vec<LogEntry> {
        self.sim()
            .log()
            .into_iter()
            .filter(|entry| entry.call.action.is_write())
            .collect()
    }

    /// Empties the simulator's log.
    pub fn clear_log(&self) {
        self.sim().take_log();
    }

    /// What the simulator really holds for the cluster of this name.
    ///
    /// # Panics
    /// Unless there is exactly one.
    #[track_caller]
    pub fn view(&self, name: &str) -> ClusterView {
        let mut found = self.sim().contents().clusters;
        found.retain(|cluster| cluster.name == name);
        assert_eq!(found.len(), 1, "the number of clusters named {name}");
        found.remove(0)
    }

    /// What the simulator really holds for the pool that specs know by this name. A successor goes
    /// by that name once it is alone, and the only pool of a cloud that has one goes by any.
    ///
    /// # Panics
    /// Unless there is exactly one.
    #[track_caller]
    pub fn pool_view(&self, cluster: &str, name: &str) -> PoolView {
        let mut found = self.view(cluster).pools;
        found.retain(|pool| {
            let known_as = pool
                .tags
                .get(anykube_core::provider::marks::POOL)
                .unwrap_or(&pool.name);
            known_as == name || !self.harness.has_several_pools()
        });
        assert_eq!(
            found.len(),
            1,
            "the number of pools named {name} in {cluster}"
        );
        found.remove(0)
    }

    /// Lets the cloud's work end, and then stops its clock, so that work which starts now stays in
    /// flight.
    pub fn freeze(&self) {
        self.sim().hold_clock();
        self.sim().advance_clock(self.provision() * 2);
    }

    /// Moves a stopped clock past the time for which a cloud shows stale state, but not to the end
    /// of work on a cluster or pool.
    pub fn show_work_in_flight(&self) {
        self.sim().advance_clock(self.provision() / 3);
    }

    pub(super) fn with_variables(&self, change: impl Fn(String) -> String) -> Self {
        let variables = match self.front.as_deref() {
            Some((front, ca_file)) => {
                let ca = (
                    "ANYKUBE_CA_FILE".into(),
                    ca_file.path().display().to_string(),
                );
                [front.env(), vec![ca]].concat()
            }
            None => self.sim().env(),
        };
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name, change(value)));
        self.with_connection(Connection::new(variables).timing(self.timing()))
    }

    pub(super) fn with_wrong_credentials(&self) -> Self {
        let secrets = self.sim().secrets();
        self.with_variables(|value| {
            if secrets.contains(&value) {
                value + "0"
            } else {
                value
            }
        })
    }

    /// Deletes what this world's owner has in a real account. Both the mark and the name must be
    /// this world's.
    pub(super) async fn clean_up(&self) -> TestResult {
        if !self.real {
            return Ok(());
        }
        let advice = |error| {
            format!(
                "{error}\ndelete the clusters of the owner {} by hand",
                self.owner
            )
        };
        // A cluster whose create has only just failed may not be listed yet.
        tokio::time::sleep(self.timing().window).await;
        let mut outcome = Ok(());
        for cluster in self
            .provider
            .clusters()
            .list(&self.scope())
            .await
            .map_err(advice)?
        {
            let marked = cluster
                .owner
                .as_ref()
                .is_some_and(|owner| owner.starts_with(&self.owner));
            if marked && cluster.name.starts_with(&self.owner) {
                outcome = self.discard(&cluster).await.and(outcome);
            }
        }
        Ok(outcome.map_err(advice)?)
    }

    pub(super) fn last_requests(&self) -> String {
        let Some(log) = self.sim.as_ref().map(Simulator::log) else {
            return String::new();
        };
        let line = |entry: &LogEntry| {
            let status = entry
                .reply
                .as_ref()
                .map_or("dropped".into(), |reply| reply.status.to_string());
            let fault = entry
                .fault
                .map(|fault| format!(" ({fault:?})"))
                .unwrap_or_default();
            format!("{} {status}{fault}", entry.call.operation)
        };
        let last: Vec<String> = log[log.len().saturating_sub(REQUESTS_SHOWN)..]
            .iter()
            .map(line)
            .collect();
        format!("\nthe last requests: {}", last.join(", "))
    }
}
