//! The writes that an update of a pool takes.
//!
//! AKS takes a new count only with the autoscaler off, and new bounds may move no node. So a count
//! outside the new bounds is first fixed at the nearest one. That part has a fixed `scaling`, and
//! as its `count` the one that the pool was seen with.

use anykube_core::{NodePool, NodePoolUpdate, Options, Scaling};

use super::ROLLING;
use crate::convert::pool::is_stopped_alone;

pub(crate) fn split(update: NodePoolUpdate, seen: &NodePool) -> Vec<NodePoolUpdate> {
    let mut first = update;
    let mut later = Vec::new();
    if let Some(bounds @ Scaling::Auto { .. }) = first.scaling {
        let asked = first.count.take();
        if let Some(size) = resize(bounds, asked, seen) {
            first.scaling = Some(Scaling::Fixed(size));
            first.count = seen.count;
            later.push(NodePoolUpdate::default().scaling(bounds));
        }
    }
    // A roll goes by itself, once the pool has its size.
    let rolling = rolling_options(&first);
    if first.scaling.is_some() && !rolling.is_empty() {
        first.options = first.options.filter(|key| !ROLLING.contains(&key));
        later.push(NodePoolUpdate::default().options(rolling));
    }
    let mut parts = vec![first];
    parts.extend(later);
    parts
}

/// Whether one PUT cannot do all that `update` asks. It can set any bounds, and leave it to the
/// autoscaler to reach them.
pub(crate) fn needs_several_writes(update: &NodePoolUpdate, seen: &NodePool) -> bool {
    let moves_count = match update.scaling {
        Some(bounds @ Scaling::Auto { .. }) => {
            update.count.is_some() && resize(bounds, update.count, seen).is_some()
        }
        _ => false,
    };
    moves_count || (update.scaling.is_some() && !rolling_options(update).is_empty())
}

fn rolling_options(update: &NodePoolUpdate) -> Options {
    update.options.filter(|key| ROLLING.contains(&key))
}

/// The count that the pool has to be moved to before it gets these bounds, if any.
fn resize(bounds: Scaling, asked: Option<u32>, seen: &NodePool) -> Option<u32> {
    // A stopped pool's zero is no count, and the update is refused as a whole.
    if seen.scaling.is_none() || is_stopped_alone(seen) {
        return None;
    }
    let live = seen.count?;
    let size = bounds.clamp(asked.unwrap_or(live));
    (size != live).then_some(size)
}

#[cfg(test)]
mod tests {
    use anykube_core::State;

    use super::*;

    fn sizes(min: u32, max: u32) -> Vec<Option<Scaling>> {
        let mut seen = NodePool::new("web", "web", State::default());
        seen.scaling = Some(Scaling::Auto { min: 1, max: 9 });
        seen.count = Some(4);
        let update = NodePoolUpdate::default().scaling(Scaling::Auto { min, max });
        split(update, &seen)
            .iter()
            .map(|part| part.scaling)
            .collect()
    }

    #[test]
    fn only_a_count_outside_the_new_bounds_is_moved() {
        let auto = |min, max| Some(Scaling::Auto { min, max });
        assert_eq!(sizes(4, 4), [auto(4, 4)]);
        assert_eq!(sizes(6, 9), [Some(Scaling::Fixed(6)), auto(6, 9)]);
        assert_eq!(sizes(1, 3), [Some(Scaling::Fixed(3)), auto(1, 3)]);
    }
}
