//! The checks on pools and add-ons that depend on what exists.

use anykube_core::provider::{LivePools, Review, ReviewRequest};
use anykube_core::{
    Cluster, ClusterSpec, Fault, NodePool, NodePoolSpec, Phase, Result, RunState, State,
};

use crate::client::Client;
use crate::convert::pool::{SNAPSHOT, is_stopped_alone};
use crate::rules::AzureRules;
use crate::rules::pool::{
    CLUSTER_IS_STOPPED, POOL_IS_STOPPED, conflicts, creation_faults, successor,
};

impl Client {
    pub(crate) async fn review_pools(&self, request: &ReviewRequest<'_>) -> Result<Review> {
        let want = request.want;
        let mut review = Review::default();
        let mut stays_stopped = false;
        match request.seen {
            None => review.faults.extend(creation_faults(want)),
            Some(seen) if is_left_stopped(want, seen) => {
                stays_stopped = true;
                review.faults.extend(switched_addons(want, seen));
            }
            Some(_) => {}
        }
        let live = LivePools::of(request.seen);
        for (index, spec) in want.node_pools.iter().enumerate() {
            let at = format!("nodePools[{index}]");
            let mut staying = None;
            let mut replaced = None;
            for pool in live.named(&spec.name) {
                match request.seen {
                    _ if pool.state.phase == Phase::Deleting => {}
                    Some(seen) if is_replaced(spec, seen, pool) => replaced = Some(pool),
                    _ => staying = Some(pool),
                }
            }
            match (staying, replaced) {
                (Some(pool), _) => review.faults.extend(new_conflicts(&at, spec, pool)),
                (None, Some(old)) => review_replacement(&at, spec, old, &mut review),
                _ if stays_stopped => review.faults.push(Fault::new(at, CLUSTER_IS_STOPPED)),
                _ => review.faults.extend(conflicts(&at, spec)),
            }
        }
        Ok(review)
    }
}

fn is_left_stopped(want: &ClusterSpec, seen: &Cluster) -> bool {
    seen.state.phase == Phase::Stopped && want.state != Some(RunState::Running)
}

/// A stopped cluster refuses every change, so this asks about the cluster once it runs.
fn is_replaced(spec: &NodePoolSpec, seen: &Cluster, pool: &NodePool) -> bool {
    if seen.state.phase != Phase::Stopped {
        return spec.replaces(&AzureRules, seen, pool);
    }
    let running = Cluster::new("", &seen.name, &seen.location, State::new(Phase::Ready, ""));
    spec.replaces(&AzureRules, &running, pool)
}

fn switched_addons(want: &ClusterSpec, seen: &Cluster) -> Vec<Fault> {
    let installed = seen.addons.as_deref().unwrap_or_default();
    let mut faults = Vec::new();
    for (index, spec) in want.addons.iter().enumerate() {
        if spec.enabled != installed.iter().any(|addon| addon.name == spec.name) {
            faults.push(Fault::new(format!("addons[{index}]"), CLUSTER_IS_STOPPED));
        }
    }
    faults
}

/// What `spec` would have at odds with the settings that `pool` keeps. AKS has accepted whatever
/// the pool has now.
fn new_conflicts(at: &str, spec: &NodePoolSpec, pool: &NodePool) -> Vec<Fault> {
    let mut present = pool.to_spec();
    present.name.clone_from(&pool.name);
    let accepted = conflicts(at, &present);
    let mut changed = pool.successor(spec);
    changed.name = present.name;
    changed.scaling = spec.scaling.or(pool.scaling);
    let mut faults = conflicts(at, &changed);
    faults.retain(|fault| !accepted.contains(fault));
    faults
}

fn review_replacement(at: &str, spec: &NodePoolSpec, old: &NodePool, review: &mut Review) {
    // Its size is hidden, and its successor would run.
    if is_stopped_alone(old) {
        review.faults.push(Fault::new(at, POOL_IS_STOPPED));
        return;
    }
    review.faults.extend(conflicts(at, &successor(old, spec)));
    if old.details.contains_key(SNAPSHOT) {
        review.warnings.push(format!(
            "the successor of pool {} gets the newest node image, and not that of its snapshot",
            spec.name
        ));
    }
}
