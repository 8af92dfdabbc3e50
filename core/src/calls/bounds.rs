//! Moving the bounds of an autoscaled pool, or its count within them.

use crate::policy::ownership::refusal;
use crate::policy::pool_view::PoolView;
use crate::provider::Rules;
use crate::{
    Cluster, Error, Feature, NodeCounts, NodePool, NodePoolUpdate, Options, Result, Scaling,
};

/// New bounds for an autoscaled pool, for [`move_bounds`](crate::ProviderExt::move_bounds). A bound
/// that is not set stays as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MoveBounds {
    /// The fewest nodes.
    pub min: Option<u32>,
    /// The most nodes.
    pub max: Option<u32>,
}

/// What a [`MoveBounds`] would do to a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoundsPreview {
    /// The bounds that it has.
    pub from: Scaling,
    /// The bounds that it would have.
    pub to: Scaling,
    /// Its nodes now, and once it has the new bounds.
    pub nodes: NodeCounts,
}

impl MoveBounds {
    /// Sets the fewest nodes.
    #[must_use]
    pub fn min(mut self, min: impl Into<Option<u32>>) -> Self {
        self.min = min.into();
        self
    }

    /// Sets the most nodes.
    #[must_use]
    pub fn max(mut self, max: impl Into<Option<u32>>) -> Self {
        self.max = max.into();
        self
    }

    /// What this would do to `pool` of `cluster`, on a cloud with these rules. It sends no request.
    ///
    /// # Errors
    /// `Refused` if the pool does not autoscale. `Invalid` or `Unsupported` if the minimum would be
    /// above the maximum, or the cloud does not take the bounds.
    pub fn preview(
        self,
        rules: &dyn Rules,
        cluster: &Cluster,
        pool: &NodePool,
    ) -> Result<BoundsPreview> {
        let (from, to) = self.resolve(pool)?;
        if from != to {
            let update = NodePoolUpdate::default().scaling(to);
            update.check(rules, Some(cluster), pool)?;
            rules.count_after_bounds(to, pool)?;
        }
        let view = PoolView {
            rules,
            cluster,
            owner: cluster.owner.as_deref().unwrap_or_default(),
            spec_options: &Options::default(),
        };
        let nodes = view.resized_in_place(pool, Some(to));
        Ok(BoundsPreview { from, to, nodes })
    }

    /// The pool's bounds before and after.
    pub(super) fn resolve(self, pool: &NodePool) -> Result<(Scaling, Scaling)> {
        let Some(from @ Scaling::Auto { min, max }) = pool.scaling else {
            return Err(has_no_bounds(pool));
        };
        let min = self.min.unwrap_or(min);
        let max = self.max.unwrap_or(max);
        if min > max {
            let name = &pool.name;
            let message = format!("min ({min}) would be above max ({max}) in pool {name}");
            let hint = format!("it has {from} now; give both `--min` and `--max` to move both");
            return Err(Error::invalid(message).with_hint(hint));
        }
        Ok((from, Scaling::Auto { min, max }))
    }
}

impl NodePool {
    /// The update with which [`scale`](crate::ProviderExt::scale) gives this pool `count` nodes, on
    /// a cloud with these rules. A pool that has bounds keeps them. It sends no request.
    ///
    /// # Errors
    /// `Refused` if the pool has bounds, and `count` lies outside them or the cloud lacks
    /// [`Feature::CountWithinBounds`].
    pub fn scale_update(&self, rules: &dyn Rules, count: u32) -> Result<NodePoolUpdate> {
        let keeps_bounds = rules.capabilities().has(Feature::CountWithinBounds);
        let Some(bounds @ Scaling::Auto { .. }) = self.scaling.filter(|_| keeps_bounds) else {
            self.check_fixed_size()?;
            return Ok(NodePoolUpdate::default().scaling(Scaling::Fixed(count)));
        };
        if bounds.clamp(count) != count {
            let name = &self.name;
            return Err(refusal(
                format!("a count of {count} is outside the bounds of pool {name} ({bounds})"),
                format!("move them first, with `scale NAME {name} --min N --max N`"),
            ));
        }
        Ok(NodePoolUpdate {
            count: Some(count),
            ..NodePoolUpdate::default().scaling(bounds)
        })
    }
}

fn has_no_bounds(pool: &NodePool) -> Error {
    let name = &pool.name;
    match pool.scaling {
        Some(count) => refusal(
            format!("pool {name} has a fixed count ({count}), and no bounds to move"),
            format!("use `scale NAME {name} COUNT`, or give it `autoscale` in its manifest"),
        ),
        None => refusal(
            format!("the cloud does not show whether pool {name} autoscales"),
            "give it `autoscale` in its manifest, and apply that",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ErrorKind, State};

    fn pool(scaling: Option<Scaling>) -> NodePool {
        let mut pool = NodePool::new("1", "web", State::default());
        pool.scaling = scaling;
        pool
    }

    #[test]
    fn a_bound_that_is_not_given_stays() {
        let from = Scaling::Auto { min: 2, max: 5 };
        let request = MoveBounds::default();
        for (request, min, max) in [
            (request, 2, 5),
            (request.min(5), 5, 5),
            (request.max(9), 2, 9),
            (request.min(7).max(8), 7, 8),
        ] {
            let resolved = request.resolve(&pool(Some(from))).unwrap();
            assert_eq!(resolved, (from, Scaling::Auto { min, max }));
        }
    }

    #[test]
    fn crossed_bounds_and_pools_without_any_are_refused() {
        for (scaling, kind) in [
            (Some(Scaling::Auto { min: 2, max: 5 }), ErrorKind::Invalid),
            (Some(Scaling::Fixed(2)), ErrorKind::Refused),
            (None, ErrorKind::Refused),
        ] {
            let request = MoveBounds::default().max(1);
            assert_eq!(request.resolve(&pool(scaling)).unwrap_err().kind(), kind);
        }
    }
}
