//! The bodies that create and change a pool.

use anykube_core::provider::marks::{OWNER, POOL, REPLACES};
use anykube_core::{Error, NodePoolSpec, NodePoolUpdate, PoolMarks, Result, Scaling, Taint};

use crate::convert::{self, SERVER_LABELS, is_gpu_taint};
use crate::{PoolOptions, marks, wire};

fn sized(scaling: Scaling, count: Option<u32>) -> wire::PoolBody {
    let (auto, min, max, count) = match scaling {
        Scaling::Fixed(count) => (false, 0, 0, Some(count)),
        Scaling::Auto { min, max } => (true, min, max, count.map(|count| scaling.clamp(count))),
    };
    wire::PoolBody {
        auto_scale: Some(auto),
        min_nodes: Some(min),
        max_nodes: Some(max),
        count,
        ..Default::default()
    }
}

fn taints(taints: &[Taint]) -> Vec<wire::Taint> {
    let taint = |taint: &Taint| wire::Taint {
        key: Some(taint.key.clone()),
        value: Some(taint.value.clone()),
        effect: Some(taint.effect.as_str().into()),
    };
    taints.iter().map(taint).collect()
}

pub(crate) fn pool(spec: &NodePoolSpec, marks: &PoolMarks, count: Option<u32>) -> Result<wire::PoolBody> {
    let (Some(size), Some(scaling)) = (spec.machine_types.first(), spec.scaling) else {
        return Err(Error::invalid(format!("the new pool `{}` needs a machine type and a size", spec.name)));
    };
    Ok(wire::PoolBody {
        name: Some(spec.name.clone()),
        size: Some(size.clone()),
        tags: Some(marks::for_create(spec.tags.as_ref(), &marks::pool_marks(marks))),
        labels: spec.labels.clone(),
        taints: spec.taints.as_deref().map(taints),
        gpu_partition_mode: spec.options.get::<PoolOptions>()?.gpu_partition_mode,
        ..sized(scaling, count.or(Some(0)))
    })
}

/// The whole pool with the update laid over it, because the API might reset what is left out.
pub(crate) fn pool_update(update: &NodePoolUpdate, present: wire::Pool) -> Result<wire::PoolBody> {
    let scaling = update.scaling.unwrap_or(convert::scaling(&present));
    if matches!(scaling, Scaling::Fixed(fixed) if update.count.is_some_and(|count| count != fixed)) {
        return Err(Error::invalid("`count` is for autoscaled pools").with_hint("set `scaling` instead"));
    }
    // A count overrules the autoscaler, so one is sent only if asked for or if new bounds exclude the present one.
    let excluded = update.scaling.is_some() && scaling.clamp(present.count) != present.count;
    let size = sized(scaling, update.count.or(excluded.then_some(present.count)));

    let (mut labels, mut kept_taints) = (present.labels, present.taints);
    if let Some(wanted) = &update.labels {
        labels.retain(|key, _| key.starts_with(SERVER_LABELS));
        labels.extend(wanted.clone());
    }
    if let Some(wanted) = &update.taints {
        let from_server =
            |key: &str| is_gpu_taint(&present.size, key) && wanted.iter().all(|taint| taint.key != key);
        kept_taints.retain(|taint| taint.key.as_deref().is_some_and(from_server));
        kept_taints.extend(taints(wanted));
    }
    let replaced = if update.marks.is_some() { &[OWNER, POOL, REPLACES][..] } else { &[] };
    let marks = update.marks.as_ref().map(marks::pool_marks).unwrap_or_default();
    Ok(wire::PoolBody {
        name: Some(update.name.clone().unwrap_or(present.name)),
        tags: marks::for_update(present.tags.as_deref(), update.tags.as_ref(), replaced, &marks)?,
        labels: Some(labels),
        taints: Some(kept_taints),
        ..size
    })
}
