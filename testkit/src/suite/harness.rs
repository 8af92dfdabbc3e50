mod grouped;
mod managed;

use std::fmt;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use anykube_core::provider::Rules;
use anykube_core::{
    AddonSpec, Capabilities, Cloud, ClusterSpec, Feature, NodePoolSpec, Pools, Registry, Version,
};

use self::grouped::Groups;
use self::managed::Managed;
use super::selection;
use crate::sim::{Settings, Simulation, Simulator};

/// On a paused clock, clusters and requests take as long as real ones.
const REAL_PROVISION: Duration = Duration::from_mins(5);
const REAL_LATENCY: Duration = Duration::from_millis(50);

type Simulate = dyn Fn() -> Box<dyn Simulation> + Send + Sync;
type Attach = dyn Fn(&Simulator, &str) -> Vec<String> + Send + Sync;
type Existing = dyn Fn(&Simulator) -> Vec<String> + Send + Sync;
type Silence = dyn Fn(&Simulator, &str, bool) + Send + Sync;
type SetText = dyn Fn(&mut ClusterSpec, &str) + Send + Sync;

/// What the suites need to know about one cloud: how to connect, how to simulate it, and some valid
/// samples.
#[derive(Clone)]
pub struct Harness {
    pub(super) cloud: &'static str,
    pub(super) rules: &'static dyn Rules,
    pub(super) registry: Registry,
    pub(super) simulate: Option<Arc<Simulate>>,
    pub(super) cluster: ClusterSpec,
    pub(super) pool: NodePoolSpec,
    pub(super) versions: [Version; 3],
    pub(super) machine_types: [String; 2],
    pub(super) replacements: Option<[fn(&mut NodePoolSpec); 2]>,
    pub(super) addon: Option<AddonSpec>,
    pub(super) changed_addon: Option<AddonSpec>,
    pub(super) required_addon: Option<AddonSpec>,
    pub(super) addon_for_pools: Option<AddonSpec>,
    pub(super) free_text: Option<Arc<SetText>>,
    pub(super) associated: Option<(Arc<Attach>, Arc<Existing>)>,
    pub(super) other_location: Option<String>,
    pub(super) silence: Option<Arc<Silence>>,
    pub(super) managed: Managed,
    pub(super) groups: Option<Groups>,
    pub(super) set_sort: Option<fn(&mut NodePoolSpec, bool)>,
    pub(super) equal_cluster_names: bool,
    pub(super) equal_pool_names: bool,
    pub(super) only_pool_keeps_a_node: bool,
    pub(super) minor_versions: bool,
    pub(super) upgrades_need_every_pool: bool,
    pub(super) hides_node_readiness: bool,
    pub(super) addon_work_shows_late: bool,
    pub(super) longest_kubeconfig: Option<Duration>,
    pub(super) pool_label: Option<&'static str>,
    pub(super) make_private: fn(&mut ClusterSpec),
    pub(super) volatile: Vec<&'static str>,
    pub(super) only: Option<Only>,
    pub(super) over_http2: bool,
    pub(super) in_memory: bool,
}

/// The cases that a variant's switch can affect.
#[derive(Clone)]
pub(super) struct Only {
    pub(super) reason: &'static str,
    pub(super) filters: Vec<&'static str>,
}

impl Harness {
    /// A harness for the cloud `C`.
    ///
    /// `versions` are three that can be created, each one hop above the last. They may be short, as
    /// in `1.35`. Pools get the first of the `machine_types`, and are changed to the second.
    ///
    /// # Panics
    /// If a version does not parse.
    pub fn new<C: Cloud>(location: &str, versions: [&str; 3], machine_types: [&str; 2]) -> Self {
        let versions = versions.map(|text| {
            text.parse::<Version>()
                .unwrap_or_else(|error| panic!("{error}"))
        });
        Self {
            cloud: C::NAME,
            rules: C::RULES,
            registry: Registry::new().with::<C>(),
            simulate: None,
            cluster: ClusterSpec::new("sample", location, versions[0].clone()),
            pool: NodePoolSpec::new("sample", machine_types[0]).count(2),
            versions,
            machine_types: machine_types.map(Into::into),
            replacements: None,
            addon: None,
            changed_addon: None,
            required_addon: None,
            addon_for_pools: None,
            free_text: None,
            associated: None,
            other_location: None,
            silence: None,
            managed: Managed::default(),
            groups: None,
            set_sort: None,
            equal_cluster_names: false,
            equal_pool_names: false,
            only_pool_keeps_a_node: false,
            minor_versions: false,
            upgrades_need_every_pool: false,
            hides_node_readiness: false,
            addon_work_shows_late: false,
            longest_kubeconfig: None,
            pool_label: None,
            make_private: |_| {},
            volatile: Vec::new(),
            only: None,
            over_http2: false,
            in_memory: false,
        }
    }

    /// Gives each test a fresh simulation, in place of any set before. Without one, only a real
    /// account is tested.
    #[must_use]
    pub fn simulation<S: Simulation>(
        mut self,
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        self.simulate = Some(Arc::new(move || Box::new(make())));
        self
    }

    /// Adds what the cloud requires of every new cluster, such as its network options. Add no pool.
    #[must_use]
    pub fn cluster(mut self, complete: impl FnOnce(ClusterSpec) -> ClusterSpec) -> Self {
        self.cluster = complete(self.cluster);
        self
    }

    /// Adds what the cloud requires of every new pool.
    #[must_use]
    pub fn pool(mut self, complete: impl FnOnce(NodePoolSpec) -> NodePoolSpec) -> Self {
        self.pool = complete(self.pool);
        self
    }

    /// Two edits of the sample pool that need a new pool. Each result must also differ from the
    /// other in that way. Leave this out if nothing forces a replacement.
    #[must_use]
    pub fn replacements(mut self, edits: [fn(&mut NodePoolSpec); 2]) -> Self {
        self.replacements = Some(edits);
        self
    }

    /// An add-on that a new cluster lacks, and that can be removed again.
    #[must_use]
    pub fn addon(mut self, addon: AddonSpec) -> Self {
        self.addon = Some(addon);
        self
    }

    /// The same [`addon`](Self::addon) with a newer version, other values or both.
    #[must_use]
    pub fn changed_addon(mut self, addon: AddonSpec) -> Self {
        self.changed_addon = Some(addon);
        self
    }

    /// An add-on that every cluster has and cannot lose.
    #[must_use]
    pub fn required_addon(mut self, addon: AddonSpec) -> Self {
        self.required_addon = Some(addon);
        self
    }

    /// An add-on that the sample pool needs, and that is degraded while the cluster has no node.
    /// This is for the testkit's own provider.
    #[doc(hidden)]
    #[must_use]
    pub fn addon_for_pools(mut self, addon: AddonSpec) -> Self {
        self.addon_for_pools = Some(addon);
        self
    }

    /// Puts any text into a field of a cluster that takes any and reads back, such as a description
    /// or a tag.
    #[must_use]
    pub fn free_text(
        mut self,
        set: impl Fn(&mut ClusterSpec, &str) + Send + Sync + 'static,
    ) -> Self {
        self.free_text = Some(Arc::new(set));
        self
    }

    /// `attach` gives the simulated cluster with an id some resources that would outlive it, and
    /// returns their ids. `existing` returns the ids of all such resources that the simulator still
    /// holds.
    #[must_use]
    pub fn associated_resources(
        mut self,
        attach: impl Fn(&Simulator, &str) -> Vec<String> + Send + Sync + 'static,
        existing: impl Fn(&Simulator) -> Vec<String> + Send + Sync + 'static,
    ) -> Self {
        self.associated = Some((Arc::new(attach), Arc::new(existing)));
        self
    }

    /// A second location in which the samples are valid, and that answers while the first is
    /// [silent](Self::silent_locations). By default it is the first other one in the catalogue.
    #[must_use]
    pub fn other_location(mut self, location: impl Into<String>) -> Self {
        self.other_location = Some(location.into());
        self
    }

    /// For a cloud whose listings can be partial: `set` makes them leave a location out and say so
    /// (`true`), or cover it again (`false`). The cases for that also need
    /// [`other_location`](Self::other_location).
    #[must_use]
    pub fn silent_locations(
        mut self,
        set: impl Fn(&Simulator, &str, bool) + Send + Sync + 'static,
    ) -> Self {
        self.silence = Some(Arc::new(set));
        self
    }

    /// Says whether the simulation accepts a second cluster of one name in one place. If so, races
    /// are tested.
    #[must_use]
    pub fn equal_cluster_names(mut self, allowed: bool) -> Self {
        self.equal_cluster_names = allowed;
        self
    }

    /// Says whether the simulation accepts a second pool of one name in one cluster. If so, races
    /// are tested.
    #[must_use]
    pub fn equal_pool_names(mut self, allowed: bool) -> Self {
        self.equal_pool_names = allowed;
        self
    }

    /// Says that the cloud refuses `count: 0` for a cluster's only pool. A plan then has to refuse
    /// it first.
    #[must_use]
    pub fn only_pool_keeps_a_node(mut self) -> Self {
        self.only_pool_keeps_a_node = true;
        self
    }

    /// Says that the cloud's versions are minors such as `1.35`, and never show a patch.
    #[must_use]
    pub fn minor_versions(mut self) -> Self {
        self.minor_versions = true;
        self
    }

    /// Says that the cloud upgrades a control plane only while every pool matches it, left-over and
    /// other people's pools too.
    #[must_use]
    pub fn upgrades_need_every_pool(mut self) -> Self {
        self.upgrades_need_every_pool = true;
        self
    }

    /// Says that no reply shows a node that [`Degrade`](crate::sim::Meddling::Degrade) has struck.
    #[must_use]
    pub fn hides_node_readiness(mut self) -> Self {
        self.hides_node_readiness = true;
        self
    }

    /// Says that work on an add-on is the cluster's own, and that no call shows any trace of it
    /// before [`show_work_in_flight`](super::World::show_work_in_flight).
    #[must_use]
    pub fn addon_work_shows_late(mut self) -> Self {
        self.addon_work_shows_late = true;
        self
    }

    /// The longest lifetime that a kubeconfig can have, if that is less than three hours. A longer
    /// one then has to be refused.
    #[must_use]
    pub fn longest_kubeconfig(mut self, lifetime: Duration) -> Self {
        self.longest_kubeconfig = Some(lifetime);
        self
    }

    /// The edit that gives the sample cluster a private endpoint, where it has none otherwise.
    #[must_use]
    pub fn private_endpoint(mut self, edit: fn(&mut ClusterSpec)) -> Self {
        self.make_private = edit;
        self
    }

    /// The key of the node label in which the cloud gives the name or id of a node's pool.
    #[must_use]
    pub fn pool_label(mut self, key: &'static str) -> Self {
        self.pool_label = Some(key);
        self
    }

    /// Names the headers, parameters and JSON strings that differ from run to run, such as dates
    /// and nonces. Fixtures ignore their values, as they do those of secrets. The names are those
    /// that [`Exchange::scrub`](crate::sim::Exchange::scrub) takes.
    #[must_use]
    pub fn volatile(mut self, names: impl IntoIterator<Item = &'static str>) -> Self {
        self.volatile.extend(names);
        self
    }

    /// For a variant that sets a simulator's switch: runs only the cases that have one of `filters`
    /// in their name, such as `contract::` or `scenarios::upgrading::`. `reason` says why the
    /// switch cannot affect the others. In doubt, run a case.
    ///
    /// # Panics
    /// If a filter matches no case.
    #[must_use]
    #[track_caller]
    pub fn only(
        mut self,
        reason: &'static str,
        filters: impl IntoIterator<Item = &'static str>,
    ) -> Self {
        let filters = Vec::from_iter(filters);
        for filter in &filters {
            assert!(
                selection::is_known(filter),
                "no case has `{filter}` in its name"
            );
        }
        self.only = Some(Only { reason, filters });
        self
    }

    /// Runs [only](Self::only) the contract cases.
    #[must_use]
    pub fn contract_only(self) -> Self {
        self.only("this variant changes only single calls", ["contract::"])
    }

    /// Runs only the contract, through a [front](crate::tls::TlsFront::start_http2) that speaks
    /// HTTP/2 over TLS, as real clouds do. The provider has to take its `Network` from the
    /// environment, in order to trust the front.
    #[must_use]
    pub fn over_http2(mut self) -> Self {
        self.over_http2 = true;
        self.only("HTTP/2 changes only how a request travels", ["contract::"])
    }

    /// Runs the cases without a socket, on a paused clock and with the real world's timing. This is
    /// for the testkit's own provider, which sends its requests by `sim::send_in_memory`.
    #[doc(hidden)]
    #[must_use]
    pub fn in_memory(mut self) -> Self {
        self.in_memory = true;
        self
    }

    /// What the cloud can do.
    pub fn capabilities(&self) -> &'static Capabilities {
        self.rules.capabilities()
    }

    pub(super) fn start(&self, mut settings: Settings) -> io::Result<Simulator> {
        let Some(simulate) = &self.simulate else {
            return Err(io::Error::other("the harness has no simulation"));
        };
        if self.in_memory {
            settings.provision = REAL_PROVISION;
            settings.latency = REAL_LATENCY;
        }
        Simulator::start_boxed(simulate(), settings, self.in_memory)
    }

    pub(super) fn has(&self, feature: Feature) -> bool {
        self.capabilities().has(feature)
    }

    pub(super) fn has_several_pools(&self) -> bool {
        self.capabilities().pools != Pools::One
    }

    pub(super) fn pools_block_deletion(&self) -> bool {
        self.rules.constraints().pools_block_deletion
    }

    pub(super) fn has_required_pools(&self) -> bool {
        self.rules.constraints().required_pools.is_some()
    }

    pub(super) fn has_identities(&self) -> bool {
        let sample = &self.cluster;
        self.rules.identity(&sample.name, &sample.options).is_some()
    }

    /// Whether `ANYKUBE_LIVE` names this cloud.
    pub(super) fn is_live(&self) -> bool {
        std::env::var_os("ANYKUBE_LIVE").is_some_and(|cloud| cloud == self.cloud)
    }
}

impl fmt::Debug for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Harness")
            .field("cloud", &self.cloud)
            .finish_non_exhaustive()
    }
}
