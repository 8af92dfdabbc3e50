//! What the cloud holds, and how its work ends.

use std::time::Duration;

use anykube_core::provider::json::merge;
use anykube_core::{
    AddonSpec, CreateNodePool, Error, ErrorKind, Phase, PoolMarks, Result, Scaling, Tags, Taint,
    Version,
};
use anykube_testkit::sim::{Context, Trouble};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::options::is_system;

/// A phase, and the work that will end it. Nothing sleeps: the next request finds the work done.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub(super) phase: Phase,
    /// The phase after the work.
    pub(super) next: Phase,
    pub(super) ends: Duration,
    /// When a client created it. Stale listings leave out what is new.
    born: Option<Duration>,
}

impl Life {
    pub(super) const READY: Self = Self {
        phase: Phase::Ready,
        next: Phase::Ready,
        ends: Duration::ZERO,
        born: None,
    };

    pub(super) fn creating(takes: Duration, context: &Context) -> Self {
        let mut life = Self {
            phase: Phase::Creating,
            born: Some(context.now),
            ..Self::READY
        };
        life.work(takes, context);
        life
    }

    /// Starts work, or adds to that in flight.
    pub(super) fn work(&mut self, takes: Duration, context: &Context) {
        if !self.is_changing() {
            self.phase = Phase::Updating;
            self.next = Phase::Ready;
        }
        self.ends = self.ends.max(context.now + takes);
        if context.trouble == Some(Trouble::FailedJob) {
            self.next = Phase::Failed;
        }
    }

    pub(super) fn delete(&mut self, context: &Context) {
        if self.phase != Phase::Deleting {
            self.phase = Phase::Deleting;
            self.ends = context.now + context.settings.provision / 2;
        }
    }

    pub(super) fn is_changing(&self) -> bool {
        matches!(self.phase, Phase::Creating | Phase::Updating)
    }

    pub(super) fn require_rest(&self) -> Result<()> {
        if self.is_changing() || self.phase == Phase::Deleting {
            return Err(Error::new(ErrorKind::Busy, "other work is in flight"));
        }
        Ok(())
    }

    pub(super) fn is_listed(&self, context: &Context) -> bool {
        match context.trouble {
            Some(Trouble::NothingFound) => false,
            Some(Trouble::StaleListing(lag)) => {
                self.born.is_none_or(|born| born + lag <= context.now)
            }
            _ => true,
        }
    }

    /// Ends the work if its time has come, and gives whether the resource still exists.
    fn advance(&mut self, now: Duration) -> bool {
        if now < self.ends {
            return true;
        }
        if self.is_changing() {
            self.phase = self.next;
        }
        self.phase != Phase::Deleting
    }
}

pub(super) struct Cluster {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) location: String,
    pub(super) group: Option<String>,
    pub(super) version: Version,
    pub(super) created: Timestamp,
    pub(super) owner: Option<String>,
    pub(super) protected: bool,
    pub(super) degraded: bool,
    pub(super) hides_counts: bool,
    pub(super) tags: Tags,
    pub(super) life: Life,
    pub(super) pools: Vec<Pool>,
    pub(super) addons: Vec<Addon>,
}

impl Cluster {
    pub(super) fn pool(&mut self, id: &str) -> Result<&mut Pool> {
        let found = self.pools.iter_mut().find(|pool| pool.id == id);
        found.ok_or_else(|| Error::not_found("there is no such pool"))
    }

    pub(super) fn addon(&mut self, name: &str) -> Result<&mut Addon> {
        let found = self.addons.iter_mut().find(|addon| addon.name == name);
        found.ok_or_else(|| Error::not_found("there is no such add-on"))
    }

    /// Refuses a change to the pools of a grouped cluster that is stopped.
    pub(super) fn require_running(&self) -> Result<()> {
        if self.group.is_some() && self.life.phase == Phase::Stopped {
            return Err(Error::new(ErrorKind::Refused, "the cluster is stopped"));
        }
        Ok(())
    }

    /// Refuses the loss of this pool if it is the last system pool.
    pub(super) fn require_another_system_pool(&self, id: &str) -> Result<()> {
        let stands = |pool: &&Pool| pool.is_system && pool.life.phase != Phase::Deleting;
        let ids: Vec<&str> = self
            .pools
            .iter()
            .filter(stands)
            .map(|it| it.id.as_str())
            .collect();
        if ids == [id] {
            return Err(Error::new(ErrorKind::Refused, "it is the last system pool"));
        }
        Ok(())
    }

    /// Ends the work whose time has come, and gives whether the cluster still exists.
    pub(super) fn advance(&mut self, now: Duration) -> bool {
        self.addons.retain_mut(|addon| addon.life.advance(now));
        self.pools.retain_mut(|pool| pool.life.advance(now));
        for pool in &mut self.pools {
            if pool.life.phase == Phase::Ready {
                pool.set_nodes(Phase::Creating, Phase::Ready);
            }
        }
        self.life.advance(now)
    }
}

pub(super) struct Pool {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) machine_types: Vec<String>,
    pub(super) scaling: Scaling,
    pub(super) version: Version,
    pub(super) labels: Tags,
    pub(super) taints: Vec<Taint>,
    pub(super) tags: Tags,
    pub(super) marks: PoolMarks,
    pub(super) is_system: bool,
    pub(super) life: Life,
    pub(super) nodes: Vec<Node>,
    /// Only where its id can come again.
    pub(super) created: Option<Timestamp>,
    nodes_made: u32,
}

pub(super) struct Node {
    pub(super) id: String,
    pub(super) phase: Phase,
}

impl Pool {
    pub(super) fn new(id: String, request: CreateNodePool, version: &Version, life: Life) -> Self {
        let spec = request.spec;
        let scaling = spec.scaling.expect("core refuses a pool without a size");
        let mut pool = Self {
            id,
            name: spec.name,
            machine_types: spec.machine_types,
            scaling,
            version: version.clone(),
            labels: spec.labels.unwrap_or_default(),
            taints: spec.taints.unwrap_or_default(),
            tags: spec.tags.unwrap_or_default(),
            marks: request.marks,
            is_system: is_system(&spec.options) == Some(true),
            life,
            nodes: Vec::new(),
            created: None,
            nodes_made: 0,
        };
        pool.resize(scaling.clamp(request.count.unwrap_or_default()));
        pool
    }

    pub(super) fn count(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// New nodes are ready once the pool is. Those that are not ready are the first to go.
    pub(super) fn resize(&mut self, count: u32) {
        self.nodes.sort_by_key(|node| node.phase != Phase::Ready);
        self.nodes.truncate(count as usize);
        while self.count() < count {
            self.nodes_made += 1;
            self.nodes.push(Node {
                id: format!("{}-node-{}", self.id, self.nodes_made),
                phase: Phase::Creating,
            });
        }
    }

    pub(super) fn set_nodes(&mut self, from: Phase, to: Phase) {
        for node in &mut self.nodes {
            if node.phase == from {
                node.phase = to;
            }
        }
    }

    pub(super) fn degrade(&mut self) -> Result<()> {
        let mut nodes = self.nodes.iter_mut();
        let Some(node) = nodes.rfind(|node| node.phase == Phase::Ready) else {
            return Err(Error::invalid("the pool has no ready node"));
        };
        node.phase = Phase::Degraded;
        Ok(())
    }
}

pub(super) struct Addon {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) values: Value,
    pub(super) life: Life,
}

impl Addon {
    pub(super) fn new(spec: &AddonSpec, life: Life) -> Self {
        let mut addon = Self {
            name: spec.name.clone(),
            version: "1.0.0".into(),
            values: json!({}),
            life,
        };
        addon.update(spec);
        addon
    }

    pub(super) fn update(&mut self, spec: &AddonSpec) {
        if let Some(version) = &spec.version {
            self.version.clone_from(version);
        }
        if let Some(values) = &spec.config {
            merge(&mut self.values, values);
        }
    }
}
