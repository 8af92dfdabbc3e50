//! Whether a pool's zones allow the size that is wanted, and what reaching it does to each zone.

use anykube_core::provider::Review;
use anykube_core::{Fault, NodePool, Scaling};

use super::Wanted;
use crate::convert::pool::size::{fullest_zone, has_bounds_per_zone};
use crate::rules::pool::size::{
    division_fault, maximum_fault, size_for_bounds, size_for_maximum, zones_of,
};

pub(super) fn new_pool_fault(wanted: &Wanted<'_>, zones: u32) -> Option<Fault> {
    match wanted.spec.scaling? {
        Scaling::Fixed(count) => division_fault(&wanted.at, count, zones),
        Scaling::Auto { min, max } => {
            let size = min.div_ceil(zones).saturating_mul(zones);
            maximum_fault(&wanted.at, size, max, zones)
        }
    }
}

/// For a pool that stays, and will have this many `zones`.
pub(super) fn review_change(wanted: &Wanted<'_>, pool: &NodePool, zones: u32, review: &mut Review) {
    if zones != zones_of(pool) && review_move(wanted, pool, zones, review) {
        return;
    }
    let Some(count) = pool.count else {
        return;
    };
    let size = match wanted.spec.scaling {
        Some(Scaling::Fixed(size)) if size != count => {
            review
                .faults
                .extend(division_fault(&wanted.at, size, zones));
            size
        }
        Some(bounds @ Scaling::Auto { max, .. }) => {
            // Where rounding leaves no resize to make, the pool would stay above its maximum.
            let size = size_for_bounds(pool, bounds, zones);
            let Some(size) = size.or_else(|| size_for_maximum(pool, max, zones)) else {
                if count > max {
                    review.warnings.push(format!(
                        "pool {} keeps its {count} nodes, above the maximum of {max} that it has \
                         already; only its autoscaler removes them",
                        pool.name
                    ));
                }
                return;
            };
            review
                .faults
                .extend(maximum_fault(&wanted.at, size, max, zones));
            if size != bounds.clamp(count) {
                review.warnings.push(format!(
                    "pool {} is brought to {size} nodes, as each of its zones gets the same number",
                    pool.name
                ));
            }
            size
        }
        _ => return,
    };
    let fullest = fullest_zone(pool);
    let is_even = fullest.saturating_mul(zones_of(pool)) == count;
    let per_zone = size / zones;
    if !is_even && per_zone < fullest {
        review.warnings.push(format!(
            "the zones of pool {} are uneven, and each gets {per_zone}: the fullest loses {} of \
             its {fullest} nodes",
            pool.name,
            fullest - per_zone
        ));
    }
}

/// Sizes hold for each zone, so the totals move with the number of zones. The spec has to state
/// what they become, or the plan would not show it. Tells whether the size setting moves.
fn review_move(wanted: &Wanted<'_>, pool: &NodePool, zones: u32, review: &mut Review) -> bool {
    let name = &pool.name;
    let before = zones_of(pool);
    let scaled = |total: u32| (total / before).saturating_mul(zones);
    let Some(present) = pool.scaling else {
        return false;
    };
    let moved = match present {
        Scaling::Fixed(_) => Scaling::Fixed(fullest_zone(pool).saturating_mul(zones)),
        Scaling::Auto { min, max } if has_bounds_per_zone(pool) => Scaling::Auto {
            min: scaled(min),
            max: scaled(max),
        },
        Scaling::Auto { .. } => {
            review.warnings.push(format!(
                "pool {name} goes from {before} zones to {zones}, and its count moves with them \
                 until the autoscaler acts"
            ));
            present
        }
    };
    let what = format!(
        "going from {before} zones to {zones} takes the size of pool {name} from {present} to \
         {moved}"
    );
    match wanted.spec.scaling {
        _ if moved == present => return false,
        None => review.warnings.push(what),
        Some(stated) if stated == moved => {}
        Some(stated) => {
            let field = match stated {
                Scaling::Fixed(_) => "count",
                Scaling::Auto { .. } => "autoscale",
            };
            let hint = "state that size now, and any other in a later apply";
            review.faults.push(wanted.fault(field, what).hint(hint));
        }
    }
    true
}
