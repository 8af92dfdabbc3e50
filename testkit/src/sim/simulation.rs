use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{ApiAccess, ClusterView, Contents, Meddling, PoolView, Reply, Request, SeedCluster};

/// One cloud's behaviour, as plain request-to-reply code.
///
/// Nothing here sleeps or spawns. Work that takes time is stored with the [`Context::now`] at which
/// it ends, and is brought up to date by the next call.
///
/// A simulation acts out [`Context::trouble`] and honours [`Settings::page_limit`] and
/// [`Settings::provision`]. The [`Simulator`](super::Simulator) does the rest.
/// [`common`](super::common) has parts to build one from.
pub trait Simulation: Any + Send {
    /// The cloud's name in manifests.
    fn cloud(&self) -> &'static str;

    /// The variables that point the vendor's tools at `url`, with credentials that this simulation
    /// accepts.
    fn env(&self, url: &str) -> Vec<(String, String)>;

    /// Says what a request asks for, without acting on it or checking its credentials.
    fn classify(&self, request: &Request) -> Call;

    /// Answers a request as the vendor would.
    fn handle(&mut self, request: &Request, context: &Context) -> Reply;

    /// The vendor's own form of a refusal, for an injected fault.
    fn refuse(&self, request: &Request, refusal: Refusal) -> Reply;

    /// What the cloud really holds.
    fn contents(&mut self, context: &Context) -> Contents;

    /// Adds a ready cluster, as if made earlier by someone else, and returns its id.
    fn seed(&mut self, cluster: &SeedCluster, context: &Context) -> String;

    /// Changes the cloud behind its clients' backs.
    ///
    /// # Errors
    /// Says why, if the target is missing or this cloud cannot do that.
    fn meddle(&mut self, meddling: &Meddling, context: &Context) -> Result<(), String>;

    /// The labels by which the cloud names this pool on each of its nodes.
    fn node_labels(&self, pool: &PoolView) -> Vec<(&'static str, String)> {
        let _ = pool;
        Vec::new()
    }

    /// Whether a cluster's API server takes this token, where clients log in to it with the cloud's
    /// own credentials.
    fn is_cluster_token(&mut self, cluster: &ClusterView, token: &str, context: &Context) -> bool {
        let _ = (cluster, token, context);
        false
    }

    /// Whether recordings hold this call. One that belongs to another of the vendor's services may
    /// stay out.
    fn is_recorded(&self, call: &Call) -> bool {
        let _ = call;
        true
    }

    /// Names of the headers, parameters and JSON fields that hold secrets, beyond `authorization`
    /// and cookies. Recordings hold `REDACTED` in their place.
    /// [`Exchange::scrub`](super::Exchange::scrub) gives the syntax.
    fn secret_fields(&self) -> &'static [&'static str];

    /// Every secret that this simulation accepts or has handed out, so that a test can search
    /// output for them.
    fn secrets(&self) -> Vec<String>;
}

/// How a [`Simulator`](super::Simulator) behaves, whichever cloud it serves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Added to every request.
    pub latency: Duration,
    /// How long a cluster takes to create. Other work takes this or a fraction of it.
    pub provision: Duration,
    /// Makes each cluster's creation longer by a time of its own, drawn evenly from zero to this.
    /// For 4 to 6 minutes, set `provision` to 4 and this to 2. Zero by default.
    pub provision_spread: Duration,
    /// Seeds those draws. The same seed and order of requests give the same times.
    pub spread_seed: u64,
    /// Caps every page at this many items, whatever the client asks for. 0 counts as 1.
    pub page_limit: Option<usize>,
    /// Keeps each exchange for [`Simulator::log`](super::Simulator::log). Long runs turn this off.
    pub keep_log: bool,
    /// Stores the cloud's contents with each logged write, for checking invariants afterwards.
    pub audit: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            latency: Duration::ZERO,
            provision: Duration::from_millis(60),
            provision_spread: Duration::ZERO,
            spread_seed: 0,
            page_limit: None,
            keep_log: true,
            audit: false,
        }
    }
}

/// The circumstances of one call to a [`Simulation`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Context {
    /// Time on the simulator's clock, which tests can hold and advance.
    pub now: Duration,
    /// The simulator's settings.
    pub settings: Settings,
    /// An injected fault that only the simulation can act out.
    pub trouble: Option<Trouble>,
    pub(super) api_access: Arc<BTreeMap<String, ApiAccess>>,
}

impl Context {
    /// A context without trouble, for driving a simulation without a server.
    pub fn new(now: Duration, settings: Settings) -> Self {
        Self {
            now,
            settings,
            trouble: None,
            api_access: Arc::default(),
        }
    }

    /// The way into the API server behind the cluster with this id, if it has one. Hand it out in
    /// place of dummy values, as
    /// [`Kubeconfig::leading_to`](super::common::Kubeconfig::leading_to) does.
    pub fn api_access(&self, cluster: &str) -> Option<&ApiAccess> {
        self.api_access.get(cluster)
    }

    /// The context in which to time the creation of the cluster with this serial number: its
    /// [`Settings::provision`] includes that cluster's share of [`Settings::provision_spread`].
    #[must_use]
    pub fn for_new_cluster(&self, serial: u64) -> Self {
        let seed = fastrand::Rng::with_seed(self.settings.spread_seed).u64(..);
        let share = fastrand::Rng::with_seed(seed ^ serial).f64();
        let mut context = self.clone();
        context.settings.provision += self.settings.provision_spread.mul_f64(share);
        context
    }

    /// Whether the trouble is [`Trouble::NothingFound`].
    pub fn finds_nothing(&self) -> bool {
        self.trouble == Some(Trouble::NothingFound)
    }

    /// Whether [`Trouble::StaleListing`] leaves out what a client created at this time. What was
    /// seeded has no such time, and is always listed.
    pub fn is_too_new_to_list(&self, created: Option<Duration>) -> bool {
        match (self.trouble, created) {
            (Some(Trouble::StaleListing(lag)), Some(created)) => {
                self.now.saturating_sub(created) < lag
            }
            _ => false,
        }
    }

    /// Whether either kind of trouble keeps what a client created at this time out of a listing.
    pub fn hides_from_listing(&self, created: Option<Duration>) -> bool {
        self.finds_nothing() || self.is_too_new_to_list(created)
    }
}

/// A fault that a [`Simulation`] acts out while handling a request. It ignores one that does not
/// apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trouble {
    /// Listings of clusters and pools leave out whatever a client created less than this long ago.
    StaleListing(Duration),
    /// The write is accepted, and its work then fails for lack of capacity, as this cloud shows
    /// such a failure.
    FailedJob,
    /// This read wrongly shows nothing: a listing of clusters or pools is empty, and a single
    /// cluster, pool or add-on is not found. Writes, logins, catalogues and jobs are not affected.
    NothingFound,
}

/// An injected refusal, which each cloud words in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// A passing server-side error.
    Unavailable,
    /// Too many requests. A cloud that gives hints asks for at least this wait.
    Throttled(Duration),
    /// The credentials lack a permission.
    Forbidden,
    /// The request is rejected for good, with a message that holds `rejected by the simulator`.
    Invalid,
}

/// What a request asks for, in terms that hold for every cloud.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The vendor's name for the operation.
    pub operation: String,
    /// Its kind.
    pub action: CallKind,
    /// The id of the existing cluster that it addresses.
    pub cluster: Option<String>,
    /// The id of the existing pool that it addresses.
    pub pool: Option<String>,
}

impl Call {
    /// A call that addresses no existing cluster.
    pub fn new(operation: impl Into<String>, action: CallKind) -> Self {
        Self {
            operation: operation.into(),
            action,
            cluster: None,
            pool: None,
        }
    }

    /// A call that the simulation does not know. It counts as a write unless its method is GET.
    pub fn unknown(operation: impl Into<String>, request: &Request) -> Self {
        let action = match request.method.as_str() {
            "GET" => CallKind::Read,
            _ => CallKind::Write,
        };
        Self::new(operation, action)
    }

    /// Names the cluster and pool addressed.
    #[must_use]
    pub fn on(mut self, cluster: Option<String>, pool: Option<String>) -> Self {
        self.cluster = cluster;
        self.pool = pool;
        self
    }
}

/// The kind of a [`Call`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CallKind {
    /// Obtains or renews a token.
    Login,
    /// Lists clusters.
    ListClusters,
    /// Lists a cluster's pools.
    ListPools,
    /// Fetches a kubeconfig or other credentials for a cluster.
    ReadKubeconfig,
    /// Any other read.
    Read,
    /// Creates a cluster.
    CreateCluster,
    /// Upgrades a cluster's control plane, where that is a call of its own.
    UpgradeCluster,
    /// Deletes a cluster.
    DeleteCluster,
    /// Creates a pool.
    CreatePool,
    /// Changes a pool or one of its nodes.
    UpdatePool,
    /// Upgrades a pool.
    UpgradePool,
    /// Deletes a pool.
    DeletePool,
    /// Any other change.
    Write,
}

impl CallKind {
    /// Whether the call changes the cloud.
    pub fn is_write(self) -> bool {
        !matches!(
            self,
            Self::Login | Self::ListClusters | Self::ListPools | Self::ReadKubeconfig | Self::Read
        )
    }
}
