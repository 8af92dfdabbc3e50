//! An upgrade either adds nodes (`maxSurge`) or takes some away (`maxUnavailable`).

use crate::options::pool::PoolOptions;

pub(super) fn is_zero(nodes: &str) -> bool {
    nodes.trim_end_matches('%') == "0"
}

/// Where only one of the two is stated, and is above zero, this sets the other to zero. AKS would
/// keep its old or default value.
pub(crate) fn with_other_at_zero(mut options: PoolOptions) -> PoolOptions {
    if options.spot != Some(true)
        && let Some(settings) = &mut options.upgrade_settings
    {
        let is_used = |nodes: Option<&str>| nodes.is_some_and(|nodes| !is_zero(nodes));
        if is_used(settings.max_surge.as_deref()) {
            settings.max_unavailable.get_or_insert_with(|| "0".into());
        } else if is_used(settings.max_unavailable.as_deref()) {
            settings.max_surge.get_or_insert_with(|| "0".into());
        }
    }
    options
}
