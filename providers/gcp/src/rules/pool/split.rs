//! An update as single writes.
//!
//! A part about the size is one of these:
//!
//! | `scaling` | `count` | The write |
//! |---|---|---|
//! | a count | | resizes a pool that does not autoscale |
//! | a count | the same | only stops the autoscaler, and leaves the nodes that it has chosen |
//! | bounds | | only sets the bounds |
//! | the present bounds | a count | resizes the pool |
//! | | a count | grows the pool to at least that, unless it is there |

use anykube_core::{Error, NodePool, NodePoolUpdate, Result, Scaling};

use super::size::{count_after_bounds, division_fault, size_for_bounds, zones_named, zones_of};
use super::{DISK, ROLLING, ZONES, conflicts};
use crate::PoolOptions;
use crate::rules::GcpRules;

/// The parts of an update, with the resize that new bounds call for.
pub(crate) fn split(mut update: NodePoolUpdate, seen: &NodePool) -> Vec<NodePoolUpdate> {
    // A caller's `count` is exact, so it must not take one of the forms that mean something else.
    match (update.scaling.or(seen.scaling), update.count) {
        (_, None) => {}
        (bounds @ Some(Scaling::Auto { .. }), Some(_)) => update.scaling = bounds,
        (_, Some(count)) => {
            update.scaling = update.scaling.or(Some(Scaling::Fixed(count)));
            update.count = None;
        }
    }
    // No part may be written if the whole would be refused.
    if update.check(&GcpRules, None, seen).is_err() || check_update(&update, seen).is_err() {
        return vec![update];
    }

    // The resize comes first: once the bounds read back, a rerun would see nothing left to do.
    let mut sizes = Vec::new();
    if update.count.is_none()
        && let Some(bounds) = update.scaling
        && let Some(size) = size_for_bounds(seen, bounds, zones_after(&update, seen))
    {
        sizes.push(match seen.scaling {
            _ if seen.count < Some(size) => sized(None, Some(bounds.least())),
            Some(Scaling::Auto { .. }) => sized(seen.scaling, Some(size)),
            _ => sized(Some(Scaling::Fixed(size)), None),
        });
    }
    sizes.extend(size_writes(&update, seen));
    in_order(&update, seen, sizes)
}

/// What core's check of an update leaves out: settings that exclude each other, and a new count
/// or bounds that the zones do not fit.
pub(crate) fn check_update(update: &NodePoolUpdate, seen: &NodePool) -> Result<()> {
    let options: PoolOptions = update.options.get()?;
    let mut faults = conflicts("pool", update.scaling, &options);
    if let (Some(Scaling::Fixed(count)), None) = (update.scaling, update.count)
        && seen.count != Some(count)
    {
        faults.extend(division_fault("pool", count, zones_after(update, seen)));
    }
    Error::check(faults)?;
    // A successor has to reach the old pool's count, even if rounding takes it past its maximum.
    let succession = seen.marks.succession.as_ref();
    let is_taking_over = succession.is_some_and(|mark| !mark.is_finished());
    if let (Some(bounds), None) = (update.scaling, update.count)
        && !is_taking_over
    {
        count_after_bounds(seen, bounds, zones_after(update, seen))?;
    }
    Ok(())
}

fn zones_after(update: &NodePoolUpdate, seen: &NodePool) -> u32 {
    zones_named(&update.options).unwrap_or(zones_of(seen))
}

/// The writes that an update asks for in so many words. There is none if it changes nothing.
pub(crate) fn writes(update: &NodePoolUpdate, seen: &NodePool) -> Vec<NodePoolUpdate> {
    let mut parts = in_order(update, seen, size_writes(update, seen));
    parts.retain(|part| !part.is_empty());
    parts
}

fn sized(scaling: Option<Scaling>, count: Option<u32>) -> NodePoolUpdate {
    let mut part = NodePoolUpdate::default();
    part.scaling = scaling;
    part.count = count;
    part
}

fn size_writes(update: &NodePoolUpdate, seen: &NodePool) -> Vec<NodePoolUpdate> {
    let asked = sized(update.scaling, update.count);
    let autoscales = matches!(seen.scaling, Some(Scaling::Auto { .. }));
    match (update.scaling, update.count) {
        (None, None) => Vec::new(),
        (Some(Scaling::Fixed(count)), None) if autoscales => {
            let stop = sized(update.scaling, Some(count));
            if seen.count == Some(count) && !moves_zones(update, seen) {
                vec![stop]
            } else {
                vec![stop, asked]
            }
        }
        // A successor's raised minimum comes first, or the autoscaler could undo the resize.
        (Some(Scaling::Auto { .. }), Some(_)) if update.scaling != seen.scaling => {
            vec![sized(update.scaling, None), asked]
        }
        _ => vec![asked],
    }
}

fn moves_zones(update: &NodePoolUpdate, seen: &NodePool) -> bool {
    !options(update, &[ZONES]).reads_back(&GcpRules, None, seen)
}

fn options(update: &NodePoolUpdate, keys: &[&str]) -> NodePoolUpdate {
    NodePoolUpdate::default().options(update.options.filter(|key| keys.contains(&key)))
}

/// The marks come first, and the rolls last, so that those go by the new `upgradeSettings`. Parts
/// that change nothing are left out. If that leaves none, there is one that does no harm.
fn in_order(
    update: &NodePoolUpdate,
    seen: &NodePool,
    sizes: Vec<NodePoolUpdate>,
) -> Vec<NodePoolUpdate> {
    let mut labels = NodePoolUpdate::default();
    labels.labels = update.labels.clone();
    labels.marks = update.marks.clone();
    let mut before = vec![labels];
    for key in [
        "upgradeSettings",
        "nodeDrainConfig",
        "management",
        "networkTags",
        ZONES,
    ] {
        before.push(options(update, &[key]));
    }

    let mut taints = NodePoolUpdate::default();
    taints.taints = update.taints.clone();
    let mut machines = options(update, &DISK);
    machines.machine_types = update.machine_types.clone();
    let mut tags = NodePoolUpdate::default();
    tags.tags = update.tags.clone();
    let mut after = vec![options(update, &["locationPolicy"]), taints, machines, tags];
    after.extend(ROLLING.map(|key| options(update, &[key])));

    let changes_something = |part: &NodePoolUpdate| !part.reads_back(&GcpRules, None, seen);
    before.retain(changes_something);
    after.retain(changes_something);
    let changes_size = update.count.is_some() || update.scaling != seen.scaling;
    let is_alone = before.is_empty() && after.is_empty();
    let mut parts = before;
    if changes_size || is_alone || moves_zones(update, seen) {
        parts.extend(sizes);
    }
    parts.extend(after);
    if parts.is_empty() {
        parts.push(NodePoolUpdate::default());
    }
    parts
}

#[cfg(test)]
mod tests {
    use anykube_core::State;

    use super::*;

    fn auto(min: u32, max: u32) -> Option<Scaling> {
        Some(Scaling::Auto { min, max })
    }

    /// A pool of six nodes in three zones, which autoscales from 3 to 12.
    fn pool() -> NodePool {
        let mut pool = NodePool::new("web", "web", State::default());
        let zones = ["us-east1-b", "us-east1-c", "us-east1-d"];
        pool.options = PoolOptions::default().node_locations(zones).into();
        pool.scaling = auto(3, 12);
        pool.count = Some(6);
        pool
    }

    #[test]
    fn each_size_has_its_writes() {
        let fixed = |count| Some(Scaling::Fixed(count));
        for (asked, expected) in [
            ((auto(1, 20), None), vec![(auto(1, 20), None)]),
            (
                (auto(7, 12), None),
                vec![(None, Some(7)), (auto(7, 12), None)],
            ),
            (
                (auto(1, 3), None),
                vec![(auto(3, 12), Some(3)), (auto(1, 3), None)],
            ),
            ((auto(1, 5), None), vec![(auto(1, 5), None)]),
            (
                (auto(7, 12), Some(7)),
                vec![(auto(7, 12), None), (auto(7, 12), Some(7))],
            ),
            ((None, Some(3)), vec![(auto(3, 12), Some(3))]),
            ((fixed(6), None), vec![(fixed(6), Some(6))]),
            (
                (fixed(9), None),
                vec![(fixed(9), Some(9)), (fixed(9), None)],
            ),
            ((fixed(7), None), vec![(fixed(7), None)]),
        ] {
            let parts = split(sized(asked.0, asked.1), &pool());
            let sizes: Vec<_> = parts.iter().map(|it| (it.scaling, it.count)).collect();
            assert_eq!(sizes, expected, "{asked:?}");
        }
    }

    #[test]
    fn what_would_be_refused_stays_whole() {
        let update = NodePoolUpdate::default()
            .machine_type("e2-standard-4")
            .options(PoolOptions::default().spot(true));
        assert_eq!(split(update.clone(), &pool()), [update]);
    }
}
