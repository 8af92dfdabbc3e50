//! The cloud, as a `Simulation`. The testkit adds the same clock, log and faults as to any other.

mod commands;
mod state;
mod views;

use std::collections::BTreeSet;

use anykube_core::{
    AddonSpec, AssociatedResource, CreateNodePool, Error, ErrorKind, Feature, NodePoolSpec, Phase,
    Result, Scaling, Version,
};
use anykube_testkit::sim::{
    Call, Contents, Context, Meddling, Refusal, Reply, Request, SeedCluster, SeedPool, Simulation,
};
use jiff::Timestamp;
use serde_json::json;

use self::state::{Addon, Cluster, Life, Pool};
use crate::client::unclear;
use crate::options::GROUPS;
use crate::shapes::Shape;
use crate::wire::{
    CHANNEL_VERSION, DEFAULT_ADDON, LOCATIONS, MACHINE_TYPES, Message, NAME, REQUIRED_ADDON,
    TOKEN_VARIABLE, URL_VARIABLE,
};

const TOKEN: &str = "memory-dummy-api-token";
const CLUSTER_TOKEN: &str = "memory-dummy-cluster-token";
const VERSIONS: [&str; 3] = ["1.34.4", "1.35.2", "1.36.1"];

pub(crate) struct MemoryCloud {
    shape: &'static Shape,
    /// The date at which the simulator's clock read zero.
    epoch: Timestamp,
    clusters: Vec<Cluster>,
    load_balancers: Vec<LoadBalancer>,
    versions: Vec<Version>,
    /// The locations that listings leave out.
    silent: BTreeSet<String>,
    last_id: u32,
    no_capacity: bool,
    /// Whether only single groups may be listed.
    has_narrow_rights: bool,
    revoked: bool,
}

struct LoadBalancer {
    cluster: String,
    resource: AssociatedResource,
}

impl MemoryCloud {
    pub(crate) fn new(shape: &'static Shape) -> Self {
        Self {
            shape,
            epoch: Timestamp::now(),
            clusters: Vec::new(),
            load_balancers: Vec::new(),
            versions: VERSIONS.map(version).into(),
            silent: BTreeSet::new(),
            last_id: 0,
            no_capacity: false,
            has_narrow_rights: false,
            revoked: false,
        }
    }

    /// Does what a workload in the cluster might, and gives the new resource's id.
    pub(crate) fn add_load_balancer(&mut self, cluster: &str) -> String {
        let id = self.next_id("lb");
        let mut resource = AssociatedResource::new("load balancer", &id, "made-by-a-workload");
        resource.goes_with_cluster = self.shape.in_parts.then_some(true);
        self.load_balancers.push(LoadBalancer {
            cluster: cluster.into(),
            resource,
        });
        id
    }

    pub(crate) fn load_balancer_ids(&self) -> Vec<String> {
        let all = self.load_balancers.iter();
        all.map(|each| each.resource.id.clone()).collect()
    }

    pub(crate) fn silence(&mut self, location: &str, is_silent: bool) {
        if is_silent {
            self.silent.insert(location.into());
        } else {
            self.silent.remove(location);
        }
    }

    pub(crate) fn narrow_rights(&mut self) {
        self.has_narrow_rights = true;
    }

    pub(crate) fn hide_counts(&mut self) {
        for cluster in &mut self.clusters {
            cluster.hides_counts = true;
        }
    }

    fn offered(&self, in_channel: bool) -> Vec<Version> {
        let mut versions = self.versions.clone();
        if in_channel {
            versions.push(version(CHANNEL_VERSION));
        }
        versions
    }

    fn advance(&mut self, context: &Context) {
        self.clusters
            .retain_mut(|cluster| cluster.advance(context.now));
    }

    fn next_id(&mut self, prefix: &str) -> String {
        self.last_id += 1;
        format!("{prefix}-{:04}", self.last_id)
    }

    fn new_pool(
        &mut self,
        request: CreateNodePool,
        version: &Version,
        life: Life,
        context: &Context,
    ) -> Pool {
        if !self.shape.in_parts && !self.shape.grouped {
            return Pool::new(self.next_id("p"), request, version, life);
        }
        let mut pool = Pool::new(request.spec.name.clone(), request, version, life);
        pool.created = self.shape.in_parts.then_some(self.epoch + context.now);
        pool
    }

    fn cluster(&mut self, id: &str) -> Result<&mut Cluster> {
        let found = self.clusters.iter_mut().find(|cluster| cluster.id == id);
        found.ok_or_else(|| Error::not_found("there is no such cluster"))
    }

    /// A ready cluster with no mark and no pool.
    fn new_cluster(
        &mut self,
        name: &str,
        location: &str,
        group: Option<&str>,
        version: Version,
        context: &Context,
    ) -> Cluster {
        let mut addons = Vec::new();
        if self.shape.has(Feature::Addons) {
            addons.push(Addon::new(&AddonSpec::new(REQUIRED_ADDON), Life::READY));
        }
        if self.shape.managed {
            addons.push(Addon::new(&AddonSpec::new(DEFAULT_ADDON), Life::READY));
        }
        let id = if let Some(group) = group {
            format!("{group}/{name}")
        } else if self.shape.in_parts {
            format!("{location}/{name}")
        } else {
            self.next_id("c")
        };
        Cluster {
            id,
            name: name.into(),
            location: location.into(),
            group: group.map(Into::into),
            version,
            created: self.epoch + context.now,
            owner: None,
            protected: false,
            degraded: false,
            hides_counts: false,
            tags: Default::default(),
            life: Life::READY,
            pools: Vec::new(),
            addons,
        }
    }

    fn seed_pool(&mut self, seed: &SeedPool, version: &Version, context: &Context) -> Pool {
        let machine_type = seed.machine_type.as_deref().unwrap_or(MACHINE_TYPES[0]);
        let spec = NodePoolSpec::new(&seed.name, machine_type).count(seed.count);
        let mut request = CreateNodePool::new(spec, "");
        request.marks.owner.clone_from(&seed.owner);
        self.new_pool(request, version, Life::READY, context)
    }

    fn act_out(&mut self, meddling: &Meddling, context: &Context) -> Result<()> {
        match meddling {
            Meddling::AddPool { cluster, pool } => {
                let version = self.cluster(cluster)?.version.clone();
                let pool = self.seed_pool(pool, &version, context);
                self.cluster(cluster)?.pools.push(pool);
            }
            Meddling::SetCount {
                cluster,
                pool,
                count,
            } => {
                let pool = self.cluster(cluster)?.pool(pool)?;
                if let Scaling::Fixed(fixed) = &mut pool.scaling {
                    *fixed = *count;
                }
                pool.resize(*count);
                pool.set_nodes(Phase::Creating, Phase::Ready);
            }
            Meddling::Degrade { cluster, pool } => self.cluster(cluster)?.pool(pool)?.degrade()?,
            Meddling::Heal { cluster, pool } => {
                let pool = self.cluster(cluster)?.pool(pool)?;
                pool.set_nodes(Phase::Degraded, Phase::Ready);
            }
            Meddling::SetDegraded { cluster, degraded } => {
                self.cluster(cluster)?.degraded = *degraded;
            }
            Meddling::SetVersion { cluster, version } => {
                let cluster = self.cluster(cluster)?;
                cluster.version = version.parse()?;
                for pool in &mut cluster.pools {
                    pool.version = cluster.version.clone();
                }
            }
            Meddling::Fail { cluster } => self.cluster(cluster)?.life.phase = Phase::Failed,
            Meddling::StartDeleting { cluster } => self.cluster(cluster)?.life.delete(context),
            Meddling::OfferVersion(version) => self.versions.push(version.parse()?),
            Meddling::NoCapacity(on) => self.no_capacity = *on,
            Meddling::RevokeCredentials => self.revoked = true,
            _ => return Err(Error::unsupported("act this out")),
        }
        Ok(())
    }
}

fn version(text: &str) -> Version {
    text.parse().expect("this is a version")
}

fn message(request: &Request) -> Message {
    serde_json::from_slice(&request.body).expect("only the driver sends requests")
}

fn error_reply(error: &Error) -> Reply {
    Reply::json(400, &json!(error))
}

impl Simulation for MemoryCloud {
    fn cloud(&self) -> &'static str {
        NAME
    }

    fn env(&self, url: &str) -> Vec<(String, String)> {
        vec![
            (URL_VARIABLE.into(), url.into()),
            (TOKEN_VARIABLE.into(), TOKEN.into()),
        ]
    }

    fn classify(&self, request: &Request) -> Call {
        message(request).call()
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        if self.revoked || request.header("authorization") != Some(TOKEN) {
            let error = Error::new(ErrorKind::Auth, "the token is not valid");
            return error_reply(&error.with_hint(format!("check {TOKEN_VARIABLE}")));
        }
        self.advance(context);
        match self.run(message(request), context) {
            Ok(body) => Reply::json(200, &body),
            Err(error) => error_reply(&error),
        }
    }

    fn refuse(&self, _: &Request, refusal: Refusal) -> Reply {
        error_reply(&match refusal {
            Refusal::Throttled(wait) => {
                Error::new(ErrorKind::Throttled, "the rate limit is used up").with_retry_after(wait)
            }
            Refusal::Forbidden => Error::new(ErrorKind::Permission, "this is not allowed"),
            Refusal::Invalid => Error::invalid("rejected by the simulator"),
            _ => unclear("the cloud is unavailable".into()),
        })
    }

    fn contents(&mut self, context: &Context) -> Contents {
        self.advance(context);
        let clusters = self.clusters.iter();
        Contents::new(clusters.map(|cluster| cluster.view(self.shape)).collect())
    }

    fn seed(&mut self, seed: &SeedCluster, context: &Context) -> String {
        let location = seed.location.as_deref().unwrap_or(LOCATIONS[0]);
        let version = version(seed.version.as_deref().unwrap_or(VERSIONS[0]));
        let group = self.shape.grouped.then_some(GROUPS[0]);
        let mut cluster = self.new_cluster(&seed.name, location, group, version, context);
        cluster.owner.clone_from(&seed.owner);
        cluster.tags.clone_from(&seed.tags);
        for pool in &seed.pools {
            cluster
                .pools
                .push(self.seed_pool(pool, &cluster.version, context));
        }
        if let Some(first) = cluster.pools.first_mut() {
            first.is_system = self.shape.grouped;
        }
        if self.shape.has_one_pool() {
            cluster.pools.truncate(1);
        }
        let id = cluster.id.clone();
        self.clusters.push(cluster);
        id
    }

    fn meddle(&mut self, meddling: &Meddling, context: &Context) -> Result<(), String> {
        self.advance(context);
        self.act_out(meddling, context)
            .map_err(|error| error.to_string())
    }

    fn secret_fields(&self) -> &'static [&'static str] {
        &[]
    }

    fn secrets(&self) -> Vec<String> {
        vec![TOKEN.into(), CLUSTER_TOKEN.into()]
    }
}
