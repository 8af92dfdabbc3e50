//! Counting nodes: what a pool runs, what a step takes away, and what is left for workloads.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ownership::refusal;
use super::pool_view::{PoolView, PoolsByName};
use crate::{
    Error, ErrorKind, NodePool, NodePoolSpec, Phase, Result, Retry, Scaling, Taint, TaintEffect,
};

/// The nodes before and after a [`Step`](crate::Step), or a whole [`Plan`](crate::Plan).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeCounts {
    /// The live count when the plan was made.
    pub before: u32,
    /// The count that the step or plan leaves.
    pub after: u32,
    /// Whether the cloud hides the live count, so that `before` is the most that it can be. For a
    /// cluster that is started, it may hide the size that `after` stands for.
    pub estimated: bool,
}

impl NodeCounts {
    pub(crate) fn falls(self) -> bool {
        self.after < self.before
    }
}

impl fmt::Display for NodeCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} → {}", self.before, self.after)?;
        if self.estimated {
            f.write_str(" (estimated, as the cloud hides the live count)")
        } else {
            Ok(())
        }
    }
}

impl PoolView<'_> {
    /// The nodes that a pool runs or is growing to. Where the cloud hides that, the most that it
    /// can have.
    pub(crate) fn live_count(self, pool: &NodePool) -> u32 {
        let most = pool.scaling.map(|scaling| scaling.clamp(u32::MAX));
        let count = pool.count.or(pool.most_nodes).or(most);
        count
            .unwrap_or(0)
            .max(pool.scaling.map_or(0, Scaling::least))
    }

    /// The pool's nodes now, and once it has this size setting.
    pub(crate) fn resized(self, pool: &NodePool, scaling: Option<Scaling>) -> NodeCounts {
        let before = self.live_count(pool);
        let after = scaling.map_or(before, |scaling| scaling.clamp(before));
        NodeCounts {
            before,
            after,
            estimated: pool.count.is_none(),
        }
    }

    /// Like [`resized`](Self::resized), for a pool that stays: its cloud may leave it more nodes.
    pub(crate) fn resized_in_place(self, pool: &NodePool, scaling: Option<Scaling>) -> NodeCounts {
        let mut nodes = self.resized(pool, scaling);
        if let Some(bounds @ Scaling::Auto { .. }) = scaling
            && let Ok(Some(count)) = self.rules.count_after_bounds(bounds, pool)
        {
            nodes.after = nodes.after.max(count);
        }
        nodes
    }

    /// A pool whose count is hidden may have to grow where it seems to shrink. These bounds make
    /// sure that it has the nodes that `want` asks for, before other pools give up theirs.
    pub(crate) fn raised_floor(self, want: &NodePoolSpec, pool: &NodePool) -> Option<Scaling> {
        let Some(Scaling::Auto { min, max }) = pool.scaling else {
            return None;
        };
        let goal = want.scaling?.least();
        let is_needed = pool.count.is_none() && min < goal && self.cluster.pools().len() > 1;
        is_needed.then_some(Scaling::Auto {
            min: goal,
            max: max.max(goal),
        })
    }

    /// The pool's nodes now, and none.
    pub(crate) fn emptied(self, pool: &NodePool) -> NodeCounts {
        self.resized(pool, Some(Scaling::Fixed(0)))
    }

    /// The whole cluster's nodes now, and none.
    pub(crate) fn all_emptied(self) -> NodeCounts {
        let mut counts = NodeCounts {
            before: 0,
            after: 0,
            estimated: false,
        };
        for pool in self.standing().map(|pool| self.emptied(pool)) {
            counts.before = counts.before.saturating_add(pool.before);
            counts.estimated |= pool.estimated;
        }
        counts
    }
}

/// Whether these taints keep ordinary pods off a node.
pub(crate) fn repels_pods(taints: &[Taint]) -> bool {
    taints
        .iter()
        .any(|taint| taint.effect != TaintEffect::PreferNoSchedule)
}

/// Whether a pool gives any sign of its size. If not, its [count](PoolView::live_count) means
/// nothing.
pub(crate) fn shows_its_size(pool: &NodePool) -> bool {
    pool.count.is_some() || pool.most_nodes.is_some() || pool.scaling.is_some()
}

/// Refuses to resize or replace a working pool of unknown size, as that could end any number of
/// nodes unseen.
pub(crate) fn check_size_is_known(pool: &NodePool) -> Result<()> {
    check_size_was_read(pool)?;
    let works = matches!(pool.state.phase, Phase::Ready | Phase::Degraded);
    if shows_its_size(pool) || !works {
        return Ok(());
    }
    let mut message = format!(
        "the size of pool {} cannot be read, so it is neither resized nor replaced",
        pool.name
    );
    if !pool.warnings.is_empty() {
        message += &format!(" ({})", pool.warnings.join("; "));
    }
    let hint = "make it readable, or leave the pool's size out and set it with `scale`";
    Err(refusal(message, hint))
}

/// `Ok` unless the read of the pool's size failed in a way that may pass.
pub(crate) fn check_size_was_read(pool: &NodePool) -> Result<()> {
    let Some(reason) = &pool.size_unread else {
        return Ok(());
    };
    let message = format!("the size of pool {} was not read: {reason}", pool.name);
    Err(Error::new(ErrorKind::Transport, message).with_retry(Retry::Safe))
}

/// Whether a pool has or will have a node, as far as that can be told without listing nodes.
pub(crate) fn has_capacity(pool: &NodePool) -> Option<bool> {
    pool.count
        .or(pool.scaling.map(Scaling::least).filter(|least| *least > 0))
        .map(|count| count > 0)
}

/// Where its nodes were not read, this goes by its size.
pub(crate) fn has_ready_node(pool: &NodePool) -> Option<bool> {
    pool.ready_nodes()
        .map(|ready| ready > 0)
        .or(has_capacity(pool))
}

/// Refuses the loss of `pool` if that would leave the cluster without a ready node.
pub(crate) fn check_spare(pool: &NodePool, others: &[NodePool]) -> Result<()> {
    if has_ready_node(pool) == Some(false)
        || others
            .iter()
            .any(|other| other.state.is_ready() && has_ready_node(other) == Some(true))
    {
        return Ok(());
    }
    Err(refusal(
        format!("pool {} is the last one with a ready node", pool.name),
        "give another pool a node first",
    ))
}

/// A warning if ordinary pods have a node to run on now, and will have none once the pools are as
/// `wanted`. `kept` are the other pools that stay.
pub(crate) fn stranded_pods(
    view: PoolView<'_>,
    by_name: &PoolsByName<'_>,
    wanted: &[NodePoolSpec],
    kept: &[&NodePool],
) -> Option<String> {
    let is_empty = |pool: &NodePool| shows_its_size(pool) && view.live_count(pool) == 0;
    if view
        .standing()
        .all(|pool| is_empty(pool) || repels_pods(&pool.taints))
    {
        return None;
    }
    let mut remaining: Vec<(Option<Scaling>, &[Taint])> = Vec::new();
    remaining.extend(kept.iter().map(|pool| (pool.scaling, &pool.taints[..])));
    for want in wanted {
        let live = by_name.standing(&want.name).pop();
        let taints = want.taints.as_ref().or(live.map(|pool| &pool.taints));
        remaining.push((
            want.scaling.or(live.and_then(|pool| pool.scaling)),
            taints.map_or(&[], Vec::as_slice),
        ));
    }
    // An autoscaler adds nodes when pods need them.
    remaining.retain(|(scaling, _)| scaling.is_none_or(|scaling| scaling.clamp(u32::MAX) > 0));
    if remaining.is_empty() {
        return Some("no node will be left to run pods on".into());
    }
    if !remaining.iter().all(|(_, taints)| repels_pods(taints)) {
        return None;
    }
    let warning = "every node that is left has a `NoSchedule` or `NoExecute` taint, \
                   so pods without a toleration will have nowhere to run";
    Some(warning.into())
}
