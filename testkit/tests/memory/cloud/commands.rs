//! What each command does. A change reads back at once, and its work ends later.

use std::time::Duration;

use anykube_core::{
    AddonSpec, ClusterUpdate, CreateCluster, CreateNodePool, DeleteCluster, Error, ErrorKind,
    Feature, NodeId, NodePoolUpdate, Phase, Pools, Result, RunState, Scaling, Version,
};
use anykube_testkit::sim::Context;
use serde_json::{Value, json};

use super::state::{Addon, Cluster, Life, Pool};
use super::{CLUSTER_TOKEN, LoadBalancer, MemoryCloud};
use crate::options::{group_of, is_system};
use crate::shapes::Shape;
use crate::wire::{
    Accepted, AddonWithValues, CHANNEL, CHANNEL_VERSION, ClusterPage, Command, DEFAULT_ADDON,
    Message, REQUIRED_ADDON,
};

fn pool_time(context: &Context) -> Duration {
    context.settings.provision / 2
}

fn addon_time(context: &Context) -> Duration {
    context.settings.provision / 4
}

fn name_is_taken() -> Error {
    Error::new(ErrorKind::AlreadyExists, "the name is taken")
}

fn set<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}

/// A context without trouble, for what an injected fault does not reach.
fn untroubled(context: &Context) -> Context {
    Context::new(context.now, context.settings.clone())
}

impl MemoryCloud {
    pub(super) fn run(&mut self, message: Message, context: &Context) -> Result<Value> {
        let id = &message.cluster.unwrap_or_default();
        let pool = &message.pool.unwrap_or_default();
        let shape = self.shape;
        Ok(match message.command {
            Command::GetCluster | Command::GetAddon(_) if context.finds_nothing() => {
                return Err(Error::not_found("there is no such thing"));
            }
            Command::ListVersions { in_channel } => json!(self.offered(in_channel)),
            Command::ListClusters { group: None, .. } if self.has_narrow_rights => {
                return Err(Error::new(ErrorKind::Permission, "name a group"));
            }
            Command::ListClusters {
                location,
                group,
                offset,
            } => {
                json!(self.list_clusters(location.as_deref(), group.as_deref(), offset, context))
            }
            Command::GetCluster => {
                let cluster = self.cluster(id)?;
                let mut model = cluster.model(shape);
                model.node_pools = Some(cluster.listed_pools(shape, &untroubled(context)));
                json!(model)
            }
            Command::GetKubeconfig => self.cluster(id).map(|_| json!(CLUSTER_TOKEN))?,
            Command::ListAssociated => {
                let own = self.load_balancers.iter().filter(|it| it.cluster == *id);
                own.map(|it| json!(it.resource)).collect()
            }
            Command::CreateCluster(request) => json!(self.create_cluster(*request, context)?),
            Command::UpdateCluster(update) => json!(self.cluster(id)?.update(*update)),
            Command::UpgradeCluster(to) => json!(self.cluster(id)?.upgrade(to, context)?),
            Command::RepairCluster => json!(self.cluster(id)?.life.repair(context)?),
            Command::SetRunState(state) => json!(self.cluster(id)?.switch(state, context)?),
            Command::DeleteCluster(request) => json!(self.delete_cluster(id, &request, context)?),
            Command::UnblockDelete => json!(self.unblock_delete(id)),
            Command::ListPools => json!(self.cluster(id)?.listed_pools(shape, context)),
            Command::CreatePool(request) => json!(self.create_pool(id, *request, context)?),
            Command::UpdatePool(update) => {
                if is_system(&update.options) == Some(false) {
                    self.cluster(id)?.require_another_system_pool(pool)?;
                }
                json!(self.pool(id, pool)?.update(*update, shape, context))
            }
            Command::UpgradePool(to) => json!(self.upgrade_pool(id, pool, to, context)?),
            Command::RepairPool => json!(self.pool(id, pool)?.life.repair(context)?),
            Command::RemoveNode { node, replace } => {
                json!(self.pool(id, pool)?.remove_node(&node, replace, context)?)
            }
            Command::DeletePool => json!(self.delete_pool(id, pool, context)?),
            Command::ListAddons => {
                let cluster = self.cluster(id)?;
                let has_a_node = cluster.has_a_ready_node();
                let addons = cluster.addons.iter();
                addons
                    .map(|addon| json!(addon.model(has_a_node, shape)))
                    .collect()
            }
            Command::GetAddon(name) => {
                let cluster = self.cluster(id)?;
                let has_a_node = cluster.has_a_ready_node();
                let addon = cluster.addon(&name)?;
                json!(AddonWithValues {
                    addon: addon.model(has_a_node, shape),
                    values: addon.values.clone(),
                })
            }
            Command::InstallAddon(spec) => json!(self.cluster(id)?.install(&spec, context)?),
            Command::UpdateAddon(spec) => json!(self.cluster(id)?.update_addon(&spec, context)?),
            Command::UninstallAddon(name) => json!(self.cluster(id)?.uninstall(&name, context)?),
        })
    }

    fn list_clusters(
        &self,
        location: Option<&str>,
        group: Option<&str>,
        offset: usize,
        context: &Context,
    ) -> ClusterPage {
        let is_asked_for = |other: &str| location.is_none_or(|location| location == other);
        let mut unreachable = Vec::from_iter(self.silent.iter().cloned());
        unreachable.retain(|silent| is_asked_for(silent));
        let mut all = Vec::new();
        for cluster in &self.clusters {
            let is_silent = self.silent.contains(&cluster.location);
            if !is_asked_for(&cluster.location) || is_silent || !cluster.life.is_listed(context) {
                continue;
            }
            if group.is_some() && group != cluster.group.as_deref() {
                continue;
            }
            let mut model = cluster.model(self.shape);
            if self.shape.lists_pools {
                model.node_pools = Some(cluster.listed_pools(self.shape, context));
            }
            all.push(model);
        }
        let limit = context.settings.page_limit.unwrap_or(usize::MAX);
        ClusterPage {
            total: all.len(),
            clusters: all.into_iter().skip(offset).take(limit).collect(),
            unreachable,
        }
    }

    fn create_cluster(&mut self, request: CreateCluster, context: &Context) -> Result<String> {
        let spec = request.spec;
        let group = group_of(&spec.options);
        let is_namesake = |other: &Cluster| {
            let is_in_its_place = match group {
                Some(_) => other.group.as_deref() == group,
                None => other.location == spec.location,
            };
            other.name == spec.name && is_in_its_place
        };
        if !self.shape.equal_cluster_names && self.clusters.iter().any(is_namesake) {
            return Err(name_is_taken());
        }
        let in_channel = spec.tags.iter().any(|tags| tags.contains_key(CHANNEL));
        let offered = self.offered(in_channel);
        let version = spec.version.newest_in(&offered)?.clone();
        let life = Life::creating(context.settings.provision, context);

        let mut cluster = self.new_cluster(&spec.name, &spec.location, group, version, context);
        cluster.life = life;
        cluster.protected = spec.protect == Some(true) && self.shape.has(Feature::StoredProtection);
        cluster.tags = spec.tags.unwrap_or_default();
        for pool in spec.node_pools {
            let pool = CreateNodePool::new(pool, &request.owner);
            let mut pool = self.new_pool(pool, &cluster.version, life, context);
            if self.no_capacity {
                pool.life.ends = Duration::MAX;
            }
            cluster.pools.push(pool);
        }
        if spec.addons.iter().any(|addon| addon.name == DEFAULT_ADDON) {
            cluster.addons.retain(|addon| addon.name != DEFAULT_ADDON);
        }
        for addon in spec.addons.iter().filter(|addon| addon.enabled) {
            cluster.addons.push(Addon::new(addon, life));
        }
        cluster.owner = Some(request.owner);
        let id = cluster.id.clone();
        self.clusters.push(cluster);
        Ok(id)
    }

    fn delete_cluster(
        &mut self,
        id: &str,
        request: &DeleteCluster,
        context: &Context,
    ) -> Result<Accepted> {
        let is_blocked = self.blocker_of(id).is_some();
        let in_parts = self.shape.in_parts;
        let cluster = self.cluster(id)?;
        let stands = cluster.life.phase != Phase::Deleting;
        if in_parts && stands && (is_blocked || !cluster.pools.is_empty()) {
            return Err(Error::new(ErrorKind::Busy, "the cluster is not empty"));
        }
        cluster.life.delete(context);
        if request.delete_associated {
            let stays =
                |it: &LoadBalancer| it.cluster != id || request.retain.contains(&it.resource.id);
            self.load_balancers.retain(stays);
        }
        Ok(Accepted::Working)
    }

    fn blocker_of(&self, cluster: &str) -> Option<usize> {
        let mut all = self.load_balancers.iter();
        all.position(|it| it.cluster == cluster && it.resource.goes_with_cluster == Some(true))
    }

    fn unblock_delete(&mut self, cluster: &str) -> Accepted {
        let Some(index) = self.blocker_of(cluster) else {
            return Accepted::Done;
        };
        self.load_balancers.remove(index);
        Accepted::Working
    }

    /// The cluster, if its work allows a change to `pool`, or a new pool.
    fn open_cluster(&mut self, id: &str, pool: Option<&str>) -> Result<&mut Cluster> {
        let is_concurrent = self.shape.has(Feature::ConcurrentPoolChanges);
        let cluster = self.cluster(id)?;
        cluster.life.require_rest()?;
        cluster.require_running()?;
        for other in &cluster.pools {
            if !is_concurrent && Some(other.id.as_str()) != pool {
                other.life.require_rest()?;
            }
        }
        Ok(cluster)
    }

    /// The pool, if it can be changed now.
    fn pool(&mut self, cluster: &str, id: &str) -> Result<&mut Pool> {
        let pool = self.open_cluster(cluster, Some(id))?.pool(id)?;
        if pool.life.phase == Phase::Deleting {
            return Err(Error::new(ErrorKind::Busy, "the pool is being deleted"));
        }
        Ok(pool)
    }

    fn create_pool(
        &mut self,
        cluster: &str,
        request: CreateNodePool,
        context: &Context,
    ) -> Result<Accepted> {
        let mut life = Life::creating(pool_time(context), context);
        if self.no_capacity {
            life.ends = Duration::MAX;
        }
        let version = self.cluster(cluster)?.version.clone();
        let pool = self.new_pool(request, &version, life, context);
        let equal_names = self.shape.equal_pool_names;
        let cluster = self.open_cluster(cluster, None)?;
        if !equal_names && cluster.pools.iter().any(|it| it.name == pool.name) {
            return Err(name_is_taken());
        }
        let id = pool.id.clone();
        cluster.pools.push(pool);
        Ok(Accepted::Created(id))
    }

    fn upgrade_pool(
        &mut self,
        cluster: &str,
        id: &str,
        to: Version,
        context: &Context,
    ) -> Result<Accepted> {
        if to > self.cluster(cluster)?.version {
            return Err(Error::invalid("a pool cannot pass its control plane"));
        }
        let pool = self.pool(cluster, id)?;
        pool.version = to;
        pool.life.work(pool_time(context), context);
        Ok(Accepted::Working)
    }

    fn delete_pool(&mut self, cluster: &str, id: &str, context: &Context) -> Result<Accepted> {
        let needs_a_pool = self.shape.capabilities.pools != Pools::Any;
        let cluster = self.cluster(cluster)?;
        cluster.require_running()?;
        cluster.require_another_system_pool(id)?;
        let stays = |other: &Pool| other.id != id && other.life.phase != Phase::Deleting;
        let is_last = !cluster.pools.iter().any(stays);
        let pool = cluster.pool(id)?;
        if needs_a_pool && is_last {
            return Err(Error::new(ErrorKind::Refused, "a cluster needs a pool"));
        }
        pool.life.delete(context);
        Ok(Accepted::Working)
    }
}

impl Life {
    fn repair(&mut self, context: &Context) -> Result<Accepted> {
        self.require_rest()?;
        if self.phase != Phase::Failed {
            return Ok(Accepted::Done);
        }
        self.work(pool_time(context), context);
        Ok(Accepted::Working)
    }
}

impl Cluster {
    fn update(&mut self, update: ClusterUpdate) -> Accepted {
        set(&mut self.name, update.name);
        set(&mut self.tags, update.tags);
        set(&mut self.owner, update.owner.map(Some));
        set(&mut self.protected, update.protect);
        Accepted::Done
    }

    fn upgrade(&mut self, to: Version, context: &Context) -> Result<Accepted> {
        self.life.require_rest()?;
        if !self.version.is_one_hop_to(&to) {
            return Err(Error::invalid(format!("{to} is not one step ahead")));
        }
        if to.as_str() == CHANNEL_VERSION && !self.tags.contains_key(CHANNEL) {
            return Err(Error::invalid(format!("{to} needs a channel")));
        }
        let was_stopped = self.life.phase == Phase::Stopped;
        self.version = to;
        self.life.work(context.settings.provision, context);
        if was_stopped {
            self.life.next = Phase::Stopped;
        }
        Ok(Accepted::Working)
    }

    /// Stopping shows in the cluster's own state alone, so its pools can still be changed.
    fn switch(&mut self, state: RunState, context: &Context) -> Result<Accepted> {
        self.life.require_rest()?;
        let wanted = match state {
            RunState::Stopped => Phase::Stopped,
            _ => Phase::Ready,
        };
        if self.life.phase == wanted {
            return Ok(Accepted::Done);
        }
        self.life.work(pool_time(context), context);
        self.life.next = wanted;
        Ok(Accepted::Working)
    }

    fn install(&mut self, spec: &AddonSpec, context: &Context) -> Result<Accepted> {
        self.life.require_rest()?;
        if self.addon(&spec.name).is_ok() {
            return Err(name_is_taken());
        }
        let life = Life::creating(addon_time(context), context);
        self.addons.push(Addon::new(spec, life));
        Ok(Accepted::Working)
    }

    fn update_addon(&mut self, spec: &AddonSpec, context: &Context) -> Result<Accepted> {
        let addon = self.addon(&spec.name)?;
        addon.life.require_rest()?;
        addon.update(spec);
        addon.life.work(addon_time(context), context);
        Ok(Accepted::Working)
    }

    fn uninstall(&mut self, name: &str, context: &Context) -> Result<Accepted> {
        if name == REQUIRED_ADDON {
            return Err(Error::new(
                ErrorKind::Refused,
                "a cluster needs this add-on",
            ));
        }
        self.addon(name)?.life.delete(context);
        Ok(Accepted::Working)
    }
}

impl Pool {
    fn update(&mut self, update: NodePoolUpdate, shape: &Shape, context: &Context) -> Accepted {
        let scaling = update.scaling.unwrap_or(self.scaling);
        let mut count = update.count.unwrap_or(self.count());
        if !shape.managed || matches!(scaling, Scaling::Fixed(_)) {
            count = scaling.clamp(count);
        }
        let touches_nodes = count != self.count() || update.machine_types.is_some();
        let repairs = shape.has(Feature::Repair) && self.life.phase == Phase::Failed;

        set(&mut self.name, update.name);
        set(&mut self.machine_types, update.machine_types);
        set(&mut self.labels, update.labels);
        set(&mut self.taints, update.taints);
        set(&mut self.tags, update.tags);
        set(&mut self.marks, update.marks);
        set(&mut self.is_system, is_system(&update.options));
        self.scaling = scaling;
        if touches_nodes || repairs {
            self.resize(count);
            self.life.work(pool_time(context), context);
        }
        if self.life.is_changing() {
            Accepted::Working
        } else {
            Accepted::Done
        }
    }

    fn remove_node(&mut self, id: &NodeId, replace: bool, context: &Context) -> Result<Accepted> {
        let count = self.count();
        self.nodes.retain(|node| node.id != id.as_str());
        if self.count() == count {
            return Err(Error::not_found("there is no such node"));
        }
        if replace {
            self.resize(count);
        } else if let Scaling::Fixed(fixed) = &mut self.scaling {
            *fixed -= 1;
        }
        self.life.work(pool_time(context), context);
        Ok(Accepted::Working)
    }
}
