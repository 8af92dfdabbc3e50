//! The sort of pool of which a cloud needs one in every cluster.

use super::capacity::has_ready_node;
use super::ownership::refusal;
use super::pool_view::{PoolView, PoolsByName};
use crate::provider::Rules;
use crate::{Fault, NodePool, NodePoolSpec, Options, Phase, Result};

/// Whether these options put a pool in the required sort, if there is one and they say.
fn stated_sort(rules: &dyn Rules, options: &Options) -> Option<bool> {
    (rules.constraints().required_pools?.is_of_sort)(options)
}

pub(crate) fn is_required(rules: &dyn Rules, pool: &NodePool) -> bool {
    stated_sort(rules, &pool.options) == Some(true)
}

/// Whether the `wanted` options take the pool out of the required sort.
pub(crate) fn demotes(rules: &dyn Rules, pool: &NodePool, wanted: &Options) -> bool {
    is_required(rules, pool) && stated_sort(rules, wanted) == Some(false)
}

/// Whether they put it in.
pub(crate) fn promotes(rules: &dyn Rules, pool: &NodePool, wanted: &Options) -> bool {
    !is_required(rules, pool) && stated_sort(rules, wanted) == Some(true)
}

/// The fault if the cluster has a pool of the required sort now, and will have none once the pools
/// are as `wanted`. `kept` are the other pools that stay.
pub(crate) fn lost_sort(
    view: PoolView<'_>,
    by_name: &PoolsByName<'_>,
    wanted: &[NodePoolSpec],
    kept: &[&NodePool],
) -> Option<Fault> {
    let rules = view.rules;
    let sort = rules.constraints().required_pools?.sort;
    let present = view.standing().find(|pool| is_required(rules, pool))?;
    let will_be_required = |want: &NodePoolSpec| {
        stated_sort(rules, &want.options).unwrap_or_else(|| {
            let pools = by_name.standing(&want.name);
            pools.iter().any(|pool| is_required(rules, pool))
        })
    };
    if wanted.iter().any(will_be_required) || kept.iter().any(|pool| is_required(rules, pool)) {
        return None;
    }
    let message = format!("this would leave the cluster without a {sort} pool");
    let hint = format!(
        "make another one a {sort} pool in its `options`, or keep pool {} as it is",
        present.spec_name()
    );
    Some(Fault::new("nodePools", message).hint(hint))
}

/// Refuses to delete or demote a pool of the required sort, unless one of the `others` can do its
/// work. For a pool that is unfinished or failed itself, it is enough that another stands.
pub(crate) fn check_not_last(
    rules: &dyn Rules,
    pool: &NodePool,
    others: &[NodePool],
) -> Result<()> {
    let Some(required) = rules.constraints().required_pools else {
        return Ok(());
    };
    let can_take_over = |other: &NodePool| {
        if matches!(pool.state.phase, Phase::Creating | Phase::Failed) {
            return !matches!(other.state.phase, Phase::Creating | Phase::Deleting);
        }
        other.state.is_ready() && has_ready_node(other) != Some(false)
    };
    let is_heir = |other: &NodePool| is_required(rules, other) && can_take_over(other);
    let is_leaving = pool.state.phase == Phase::Deleting;
    if !is_required(rules, pool) || is_leaving || others.iter().any(is_heir) {
        return Ok(());
    }
    let sort = required.sort;
    Err(refusal(
        format!(
            "pool {} is a {sort} pool, and no other {sort} pool is ready",
            pool.name
        ),
        format!("a cluster needs one: add another {sort} pool first, and let it become ready"),
    ))
}
