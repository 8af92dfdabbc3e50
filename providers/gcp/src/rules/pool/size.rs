//! Totals and zones. GKE's only resize gives every zone of a pool the same number of nodes.

use std::collections::BTreeSet;

use anykube_core::provider::Effect;
use anykube_core::{Edit, Error, Fault, NodePool, Options, Phase, Result, Scaling};
use serde::Deserialize;

use crate::convert::pool::size::{fullest_zone, nodes_in, unknown, zones_in};

/// How many zones these options name, or `None` if they name none.
pub(crate) fn zones_named(options: &Options) -> Option<u32> {
    let count = zones_in(options).len();
    u32::try_from(count).ok().filter(|count| *count > 0)
}

/// How many zones the pool has.
pub(crate) fn zones_of(pool: &NodePool) -> u32 {
    zones_named(&pool.options).unwrap_or(1)
}

/// The fault in the count of the pool `at`, if its zones do not divide it.
pub(crate) fn division_fault(at: &str, count: u32, zones: u32) -> Option<Fault> {
    if count.is_multiple_of(zones) {
        return None;
    }
    let below = count - count % zones;
    let above = below.saturating_add(zones);
    let message = format!("{count} nodes cannot be spread evenly over {zones} zones");
    let hint = format!("counts are totals over all zones: use {below} or {above}");
    Some(Fault::new(format!("{at}.count"), message).hint(hint))
}

/// The smallest size with at least `least` nodes at which no zone loses one.
pub(crate) fn grown(pool: &NodePool, least: u32, zones: u32) -> u32 {
    let per_zone = least.div_ceil(zones).max(fullest_zone(pool));
    per_zone.saturating_mul(zones)
}

/// The pool's count once it has been moved to these zones. A new one is as full as the fullest.
pub(crate) fn count_in_zones(pool: &NodePool, zones: &BTreeSet<&str>) -> Option<u32> {
    let mut count = 0_u32;
    for zone in zones {
        let nodes = nodes_in(pool, zone).unwrap_or_else(|| fullest_zone(pool));
        count = count.saturating_add(nodes);
    }
    pool.count.and(Some(count))
}

/// The size that the pool has to be given for these new bounds, which move no node by themselves.
/// It is rounded up, so it never leaves fewer nodes than a plan shows.
pub(crate) fn size_for_bounds(pool: &NodePool, bounds: Scaling, zones: u32) -> Option<u32> {
    let Scaling::Auto { min, max } = bounds else {
        return None;
    };
    let count = pool.count.filter(|_| pool.scaling != Some(bounds))?;
    if count < min {
        return Some(grown(pool, min, zones));
    }
    size_for_maximum(pool, max, zones).filter(|size| *size < count)
}

/// The maximum, rounded up to the zones, if it is new and the pool is above it.
pub(crate) fn size_for_maximum(pool: &NodePool, max: u32, zones: u32) -> Option<u32> {
    // Rounding may have left the pool above a maximum that stays. The autoscaler sees to that.
    let lowers_max = match pool.scaling {
        Some(Scaling::Auto { max: present, .. }) => max < present,
        _ => true,
    };
    let size = max.div_ceil(zones).saturating_mul(zones);
    (lowers_max && pool.count? > max).then_some(size)
}

/// The fault in the bounds of the pool `at`, if its zones make a `size` above their maximum.
pub(crate) fn maximum_fault(at: &str, size: u32, max: u32, zones: u32) -> Option<Fault> {
    (size > max).then(|| {
        let message = format!(
            "GKE gives each of the pool's {zones} zones the same number of nodes, which makes \
             {size}, above the maximum of {max}"
        );
        let hint = format!("bounds are totals over all zones: allow {size} nodes");
        Fault::new(format!("{at}.autoscale"), message).hint(hint)
    })
}

/// The pool's count with these bounds, unless it lies within them already. It is an error if they
/// call for a resize that would pass their maximum.
pub(crate) fn count_after_bounds(
    pool: &NodePool,
    bounds: Scaling,
    zones: u32,
) -> Result<Option<u32>> {
    let Scaling::Auto { max, .. } = bounds else {
        return Ok(None);
    };
    let size = size_for_bounds(pool, bounds, zones);
    let Some(size) = size.or_else(|| size_for_maximum(pool, max, zones)) else {
        return Ok(pool.count.filter(|count| *count > max));
    };
    Error::check(Vec::from_iter(maximum_fault("pool", size, max, zones)))?;
    Ok(Some(size))
}

pub(super) fn effect(edit: &Edit, pool: &NodePool) -> Option<Effect> {
    if let Some(reason) = unknown(pool) {
        // Groups come and go during work, which a plan waits for before it looks again. A failed
        // pool fails the plan with a better message.
        let state = &pool.state;
        if state.is_changing() || matches!(state.phase, Phase::Failed | Phase::Deleting) {
            return Some(Effect::NotCompared);
        }
        return Some(Effect::Refused(reason));
    }
    // With uneven zones, even a larger total can take nodes from the fullest.
    let Ok(Scaling::Fixed(wanted)) = Scaling::deserialize(&edit.to) else {
        return None;
    };
    let grows = pool.count.is_some_and(|count| count < wanted);
    (grows && wanted / zones_of(pool) < fullest_zone(pool)).then_some(Effect::Destructive)
}
