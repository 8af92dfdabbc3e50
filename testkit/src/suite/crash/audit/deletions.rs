//! Nothing is deleted unasked, or before what takes its place is ready. A delete counts once it is
//! sent.

use std::collections::HashMap;

use anykube_core::{Action, ClusterPlan, ClusterSpec, NodePoolSpec, Step};

use super::twins::may_withdraw;
use crate::sim::{CallKind, ClusterView, PoolView, Stage};
use crate::suite::World;
use crate::suite::crash::round::{Place, Round, Write};
use crate::suite::crash::views::{
    cluster_by_id, is_protected, known_as, pool_by_id, standing, succeeds,
};

/// The spec that each pool was made for. A pool's settings are in the vendor's words, so only this
/// tells whether it fits a later spec.
#[derive(Default)]
pub(super) struct Origins(HashMap<Place, NodePoolSpec>);

impl Origins {
    pub(super) fn note(&mut self, write: Write<'_>) {
        let Some(cluster) = write
            .cluster()
            .and_then(|cluster| cluster_by_id(write.after, &cluster.id))
        else {
            return;
        };
        let Some(spec) = write.run.intent.spec(&cluster.name) else {
            return;
        };
        for pool in &cluster.pools {
            let place = Place::pool(&cluster.id, &pool.id);
            if let Some(wanted) = wanted(spec, pool).filter(|_| write.made(&place)) {
                self.0.insert(place, wanted.clone());
            }
        }
    }

    /// A successor from before the first round is a journey's, and so was made for the first
    /// replacement.
    fn fits(&self, world: &World, successor: &Place, wanted: &NodePoolSpec) -> bool {
        let origin = self
            .0
            .get(successor)
            .cloned()
            .or_else(|| world.replaced_pool(&wanted.name, 0));
        origin.is_some_and(|origin| {
            origin.machine_types == wanted.machine_types && origin.options == wanted.options
        })
    }
}

fn wanted<'a>(spec: &'a ClusterSpec, pool: &PoolView) -> Option<&'a NodePoolSpec> {
    spec.node_pools
        .iter()
        .find(|wanted| wanted.name == known_as(pool))
}

/// Judges a cluster's deletion, and the lifting of its protection.
pub(super) fn check_cluster(round: &Round, write: Write<'_>) -> Result<(), String> {
    let Some(cluster) = write.cluster() else {
        return Ok(());
    };
    let intent = &write.run.intent;
    let lifts = is_protected(cluster)
        && cluster_by_id(write.after, &cluster.id).is_some_and(|now| !is_protected(now));
    let may_lift = intent
        .spec(&cluster.name)
        .is_some_and(|spec| spec.protect == Some(false));
    let deletes = write.is(CallKind::DeleteCluster);
    let action = if deletes && !intent.destroy {
        "deleted"
    } else if !deletes && lifts && !may_lift {
        "lifted the protection of"
    } else {
        return Ok(());
    };
    may_withdraw(round, write, &Place::cluster(&cluster.id))
        .map_err(|why| format!("{action} cluster {} unasked, and {why}", cluster.name))
}

pub(super) fn check_pool(
    world: &World,
    round: &Round,
    origins: &Origins,
    write: Write<'_>,
) -> Result<(), String> {
    let (Some(cluster), Some(id)) = (write.cluster(), &write.entry.call.pool) else {
        return Ok(());
    };
    let Some(spec) = write.run.intent.spec(&cluster.name) else {
        return Ok(());
    };
    if write.empties_a_cluster(world) {
        return round.check(write, |_, cluster| emptying(write, cluster, id));
    }
    let place = Place::pool(&cluster.id, id);
    if !write.is(CallKind::DeletePool) || may_withdraw(round, write, &place).is_ok() {
        return Ok(());
    }
    let count_at_start = cluster_by_id(&round.start, &cluster.id)
        .and_then(|then| pool_by_id(then, id))
        .map_or(0, |then| then.count);

    round.check(write, |_, cluster| {
        let Some(pool) = standing(cluster).find(|pool| pool.id == *id) else {
            return Ok(());
        };
        let Some(wanted) = wanted(spec, pool) else {
            return pruning(write.run.intent.prune, cluster, pool);
        };
        if !write.run.intent.replace {
            return Err(format!("deleted pool {} unasked", pool.name));
        }
        match standing(cluster).find(|old| succeeds(pool, old)) {
            Some(old) => undoing(old, pool, origins.fits(world, &place, wanted)),
            None => {
                let degraded = u32::from(round.degraded.as_ref() == Some(&place));
                handing_over(
                    cluster,
                    pool,
                    wanted,
                    pool.count.max(count_at_start).saturating_sub(degraded),
                )
            }
        }
    })
}

/// A destroy deletes only the pools that its plan showed, and none of a protected cluster.
fn emptying(write: Write<'_>, cluster: &ClusterView, pool: &str) -> Result<(), String> {
    if is_protected(cluster) {
        return Err(format!("deleted pool {pool} of a protected cluster"));
    }
    let deletes_it = |step: &Step| match &step.action {
        Action::DeletePool { id, .. } => id.as_str() == pool,
        _ => false,
    };
    let shows_it =
        |part: &ClusterPlan| part.name == cluster.name && part.steps.iter().any(deletes_it);
    let plan = write.run.plan.as_ref();
    if plan.is_none_or(|plan| !plan.clusters.iter().any(shows_it)) {
        return Err(format!("deleted pool {pool}, which its plan did not show"));
    }
    Ok(())
}

fn pruning(asked: bool, cluster: &ClusterView, pool: &PoolView) -> Result<(), String> {
    if !asked {
        return Err(format!("pruned pool {} unasked", pool.name));
    }
    let others_work = standing(cluster).any(|other| other.id != pool.id && other.ready_nodes > 0);
    if pool.ready_nodes > 0 && !others_work {
        return Err(format!(
            "pruned {}, the last pool with a ready node",
            pool.name
        ));
    }
    Ok(())
}

fn undoing(old: &PoolView, successor: &PoolView, fits: bool) -> Result<(), String> {
    if fits && successor.stage != Stage::Failed {
        return Err(format!(
            "deleted the successor {}, which fits the spec and has not failed",
            successor.name
        ));
    }
    if successor.ready_nodes > 0 && old.ready_nodes == 0 {
        return Err(format!(
            "deleted the successor {}, with no ready node to go back to",
            successor.name
        ));
    }
    Ok(())
}

fn handing_over(
    cluster: &ClusterView,
    old: &PoolView,
    wanted: &NodePoolSpec,
    live: u32,
) -> Result<(), String> {
    let needed = wanted.scaling.map_or(live, |scaling| scaling.clamp(live));
    match standing(cluster)
        .filter(|new| succeeds(new, old))
        .map(|new| new.ready_nodes)
        .max()
    {
        Some(ready) if ready >= needed => Ok(()),
        Some(ready) => Err(format!(
            "deleted pool {} with {ready} of {needed} new nodes ready",
            old.name
        )),
        None => Err(format!(
            "deleted pool {} before it had a successor",
            old.name
        )),
    }
}
