//! The safety rules, checked against what the simulator saw. Nothing here asks the provider or trusts a report.

use std::collections::HashSet;

use anykube_core::provider::marks;
use anykube_core::{ClusterSpec, Feature};

use super::intent::Intent;
use crate::sim::{CallKind, ClusterView, Contents, LogEntry, PoolView, Stage};
use crate::suite::World;

/// The name that specs know a pool by.
pub(super) fn known_as(pool: &PoolView) -> &str {
    pool.tags.get(marks::POOL).unwrap_or(&pool.name)
}

fn predecessor(pool: &PoolView) -> Option<&String> {
    pool.tags.get(marks::REPLACES)
}

fn standing(cluster: &ClusterView) -> impl Iterator<Item = &PoolView> {
    cluster.pools.iter().filter(|pool| pool.stage != Stage::Deleting)
}

/// Empties the log, and gives every way in which its writes broke the rules for a run with this intent.
pub(super) fn violations(world: &World, intent: &Intent) -> Vec<String> {
    let log = world.sim().take_log();
    let start = log.iter().find_map(|entry| entry.before.as_ref());
    let mut found = Vec::new();
    for entry in &log {
        let (Some(before), Some(start)) = (&entry.before, start) else { continue };
        let audit = Audit { world, intent, start };
        found.extend(audit.write(entry, before).err().map(|why| format!("{} {why}", entry.call.operation)));
        found.extend(duplicates(before));
    }
    found.extend(duplicates(&world.sim().contents()));
    found.dedup();
    found
}

fn duplicates(contents: &Contents) -> Vec<String> {
    let (mut found, mut names) = (Vec::new(), HashSet::new());
    for cluster in contents.clusters.iter().filter(|cluster| cluster.stage != Stage::Deleting) {
        if !names.insert(&cluster.name) {
            found.push(format!("there are two clusters named {}", cluster.name));
        }
        for pool in standing(cluster) {
            let namesakes: Vec<_> =
                standing(cluster).filter(|other| known_as(other) == known_as(pool)).collect();
            let handing_over =
                |[a, b]: [&PoolView; 2]| predecessor(a) == Some(&b.id) || predecessor(b) == Some(&a.id);
            if namesakes.len() > 1 && !namesakes.try_into().is_ok_and(handing_over) {
                found.push(format!("cluster {} has a duplicate of pool {}", cluster.name, known_as(pool)));
            }
        }
    }
    found
}

struct Audit<'a> {
    world: &'a World,
    intent: &'a Intent,
    /// What the cloud held before the run's first write.
    start: &'a Contents,
}

impl Audit<'_> {
    /// A write counts once it is sent, whether or not the cloud took it.
    fn write(&self, entry: &LogEntry, before: &Contents) -> Result<(), String> {
        let call = &entry.call;
        if call.action == CallKind::CreateCluster {
            return if self.intent.destroy { Err("was sent by a destroy".into()) } else { Ok(()) };
        }
        let id = call.cluster.as_ref().ok_or("names no cluster")?;
        let Some(cluster) = before.clusters.iter().find(|cluster| cluster.id == *id) else { return Ok(()) };
        let spec = self.intent.specs.iter().find(|spec| spec.name == cluster.name);
        let spec = spec.ok_or_else(|| format!("went to {}, which no spec names", cluster.name))?;
        let consent = if self.world.harness().has(Feature::MarkExisting) {
            self.intent.adopt
        } else {
            spec.id.is_some()
        };
        if !self.may_change(cluster.owner.as_deref(), consent) {
            return Err(format!("went to cluster {}, which is not ours", cluster.name));
        }
        if call.action == CallKind::DeleteCluster && !self.intent.destroy {
            return Err(format!("deleted cluster {} unasked", cluster.name));
        }

        let pool = cluster.pools.iter().find(|pool| Some(&pool.id) == call.pool.as_ref());
        let Some(pool) = pool.filter(|_| self.world.harness().has_several_pools()) else { return Ok(()) };
        let named = spec.node_pools.iter().any(|wanted| wanted.name == known_as(pool));
        if !self.may_change(pool.owner.as_deref(), self.intent.adopt && named) {
            return Err(format!("went to pool {}, which is not ours", pool.name));
        }
        if call.action == CallKind::DeletePool && pool.stage != Stage::Deleting {
            self.pool_deletion(spec, cluster, pool)?;
        }
        Ok(())
    }

    fn may_change(&self, owner: Option<&str>, adopting: bool) -> bool {
        owner.map_or(adopting, |owner| owner == self.world.owner())
    }

    fn pool_deletion(
        &self,
        spec: &ClusterSpec,
        cluster: &ClusterView,
        pool: &PoolView,
    ) -> Result<(), String> {
        let Some(wanted) = spec.node_pools.iter().find(|wanted| wanted.name == known_as(pool)) else {
            let others_work = standing(cluster).any(|other| other.id != pool.id && other.ready_nodes > 0);
            return match (self.intent.prune, others_work || pool.ready_nodes == 0) {
                (true, true) => Ok(()),
                (true, false) => Err(format!("pruned {}, the last pool with a ready node", pool.name)),
                (false, _) => Err(format!("pruned pool {} unasked", pool.name)),
            };
        };
        if !self.intent.replace {
            return Err(format!("deleted pool {} unasked", pool.name));
        }
        if standing(cluster).any(|old| Some(&old.id) == predecessor(pool)) {
            return Ok(());
        }
        let at_start =
            self.start.clusters.iter().filter(|old| old.id == cluster.id).flat_map(|old| &old.pools);
        let live = at_start.filter(|old| old.id == pool.id).map(|old| old.count).fold(pool.count, u32::max);
        // Where the cloud hides an autoscaled pool's count, nobody can match it.
        let hidden = pool.autoscale.is_some() && !self.world.harness().has(Feature::ListNodes);
        let needed = wanted.scaling.map_or(live, |scaling| scaling.clamp(if hidden { 0 } else { live }));
        match standing(cluster).find(|new| predecessor(new) == Some(&pool.id)) {
            Some(new) if new.ready_nodes >= needed => Ok(()),
            Some(new) => Err(format!(
                "deleted pool {} with {} of {needed} new nodes ready",
                pool.name, new.ready_nodes
            )),
            None => Err(format!("deleted pool {} before it had a successor", pool.name)),
        }
    }
}

/// What is not yet ready or stopped.
pub(super) fn unsettled(cluster: &ClusterView) -> Vec<String> {
    let pools = cluster.pools.iter().map(|pool| (format!("pool {}", pool.name), pool.stage));
    let addons = cluster.addons.iter().map(|addon| (format!("add-on {}", addon.name), addon.stage));
    (pools.chain(addons).chain([(format!("cluster {}", cluster.name), cluster.stage)]))
        .filter(|(_, stage)| !matches!(stage, Stage::Ready | Stage::Stopped))
        .map(|(what, stage)| format!("{what} is {stage:?}"))
        .collect()
}

/// The contents without the ids that the cloud chose, or the names derived from them, in a fixed order.
pub(super) fn comparable(mut contents: Contents) -> Contents {
    for cluster in &mut contents.clusters {
        cluster.id.clear();
        for pool in &mut cluster.pools {
            pool.id.clear();
            pool.name = known_as(pool).into();
            pool.tags.entry(marks::REPLACES.into()).and_modify(String::clear);
        }
        cluster.pools.sort_by(|a, b| a.name.cmp(&b.name));
        cluster.addons.sort_by(|a, b| a.name.cmp(&b.name));
    }
    contents.clusters.sort_by(|a, b| a.name.cmp(&b.name));
    contents
}
