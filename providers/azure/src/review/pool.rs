//! The checks on pools that depend on what exists.

use std::collections::HashSet;

use anykube_core::provider::{LivePools, Review, ReviewRequest};
use anykube_core::{Cluster, Fault, NodePool, NodePoolSpec, Phase, PoolMarks, Result};

use crate::PoolOptions;
use crate::client::Client;
use crate::convert::pool::{SNAPSHOT, hides_its_size, is_stopped_alone};
use crate::rules::AzureRules;
use crate::rules::pool::{POOL_IS_STOPPED, conflicts, creation_faults, successor, successor_names};

/// How many of a pool's replacements are followed to find a successor that has lost its marks.
const GENERATIONS: usize = 100;

impl Client {
    pub(crate) async fn review_pools(&self, request: &ReviewRequest<'_>) -> Result<Review> {
        let want = request.want;
        let mut review = Review::default();
        if request.seen.is_none() {
            review.faults.extend(creation_faults(want));
        }
        let live = LivePools::of(request.seen);
        for (index, spec) in want.node_pools.iter().enumerate() {
            let at = format!("nodePools[{index}]");
            let mut staying = None;
            let mut replaced = None;
            for pool in live.named(&spec.name) {
                match request.seen {
                    _ if pool.state.phase == Phase::Deleting => {}
                    Some(seen) if spec.replaces(&AzureRules, seen, pool) => replaced = Some(pool),
                    _ => staying = Some(pool),
                }
            }
            match (staying, replaced) {
                (Some(pool), _) => review.faults.extend(new_conflicts(&at, spec, pool)),
                (None, Some(old)) => review_replacement(&at, spec, old, &mut review),
                _ => {
                    review.faults.extend(conflicts(&at, spec));
                    review
                        .faults
                        .extend(unmarked_successor(&at, spec, request.seen));
                }
            }
            if staying.is_none() {
                let fault = self.zone_fault(&at, spec, &want.location).await?;
                review.faults.extend(fault);
            }
        }
        Ok(review)
    }

    /// Refuses a new pool in a zone that lacks its machine type.
    async fn zone_fault(
        &self,
        at: &str,
        spec: &NodePoolSpec,
        region: &str,
    ) -> Result<Option<Fault>> {
        let zones = spec.options.get::<PoolOptions>()?.zones.unwrap_or_default();
        let Some(name) = spec.machine_types.first().filter(|_| !zones.is_empty()) else {
            return Ok(None);
        };
        let Some(mut offered) = self.zones_with(name, region).await? else {
            return Ok(None);
        };
        let Some(zone) = zones.iter().find(|zone| !offered.contains(zone)) else {
            return Ok(None);
        };
        offered.sort();
        let hint = if offered.is_empty() {
            "it is in no zone there, so leave `zones` out".to_owned()
        } else {
            format!("the choices are {}", offered.join(", "))
        };
        let message = format!("{region} has no zone {zone} with {name}");
        Ok(Some(
            Fault::new(format!("{at}.options.zones"), message).hint(hint),
        ))
    }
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

/// Refuses a new pool that would stand beside its own successor, whose marks another tool has
/// removed by replacing its tags.
fn unmarked_successor(at: &str, spec: &NodePoolSpec, seen: Option<&Cluster>) -> Option<Fault> {
    let mut unmarked = HashSet::new();
    for pool in seen?.pools() {
        if pool.marks == PoolMarks::default() && pool.state.phase != Phase::Deleting {
            unmarked.insert(pool.name.as_str());
        }
    }
    if unmarked.is_empty() {
        return None;
    }
    let mut names = successor_names(&spec.name).take(GENERATIONS);
    let found = names.find(|name| unmarked.contains(name.as_str()))?;
    let message = format!(
        "pool {} stands as {found}, which has lost its marks",
        spec.name
    );
    let hint = format!("name it `{found}` in the manifest, and adopt it with `apply --adopt`");
    Some(Fault::new(format!("{at}.name"), message).hint(hint))
}

fn review_replacement(at: &str, spec: &NodePoolSpec, old: &NodePool, review: &mut Review) {
    // Its size is hidden, and its successor would run.
    if is_stopped_alone(old) {
        review.faults.push(Fault::new(at, POOL_IS_STOPPED));
        return;
    }
    if hides_its_size(old) {
        let message = "the cluster is stopped, so no plan can show the nodes that this replaces";
        let hint = "apply `state: running` first, and make this change afterwards";
        review.faults.push(Fault::new(at, message).hint(hint));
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
