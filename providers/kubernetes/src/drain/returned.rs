//! The last round: pods that tolerate the cordon, and so cannot be waited out.
//!
//! A taint of our own would not keep off those that tolerate every taint, and `kubectl uncordon`
//! would leave it behind.

use std::collections::HashSet;

use anykube_core::{Error, ErrorKind, Result};
use jiff::SignedDuration;

use super::evict::{Evictions, controller_id, evict};
use crate::api::Api;
use crate::objects::Pod;
use crate::wait::some_of;

/// How long one controller's pods may keep coming back while a budget holds them.
const PATIENCE: SignedDuration = SignedDuration::from_secs(5 * 60);

/// Gives `None` if their budgets have let all of them go together.
pub(super) async fn evict_together(api: &Api<'_>, returned: &[&Pod]) -> Result<Option<Evictions>> {
    for group in order(returned) {
        let evictions = evict(api, &group).await?;
        if evictions.is_all_accepted() {
            continue;
        }
        let mut endless = Vec::new();
        for pod in &group {
            if let Some(budget) = evictions.budget_of(pod)
                && keeps_returning(pod, returned)
            {
                endless.push(format!("{} ({budget})", pod.full_name()));
            }
        }
        if endless.is_empty() {
            return Ok(Some(evictions));
        }
        let message = format!(
            "pods keep coming back to the cordoned nodes, and may not go together: {}",
            some_of(endless)
        );
        let hint = "stop them tolerating the cordon, or loosen the budget";
        return Err(Error::new(ErrorKind::Refused, message).with_hint(hint));
    }
    Ok(None)
}

/// Each controller's oldest pod goes second, so that it stays to show how long this has gone on.
/// A pending pod serves nothing, and no budget would hold it: evicting it only brings the next.
fn order<'a>(returned: &[&'a Pod]) -> [Vec<&'a Pod>; 2] {
    let mut started = returned.to_vec();
    started.retain(|pod| pod.status.phase != "Pending");
    started.sort_by_key(|pod| pod.metadata.creation_timestamp);
    let mut controllers = HashSet::new();
    let (mut younger, mut oldest) = (Vec::new(), Vec::new());
    for pod in started {
        if controllers.insert(controller_id(pod)) {
            oldest.push(pod);
        } else {
            younger.push(pod);
        }
    }
    [younger, oldest]
}

fn keeps_returning(pod: &Pod, returned: &[&Pod]) -> bool {
    let mut times = Vec::new();
    for other in returned {
        if controller_id(other) == controller_id(pod) {
            times.extend(other.metadata.creation_timestamp);
        }
    }
    let span = times.iter().min().zip(times.iter().max());
    span.is_some_and(|(first, last)| last.duration_since(*first) >= PATIENCE)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::pod;

    fn came(name: &str, minute: u32) -> Pod {
        let mut pod = pod(name, json!({}));
        let time = format!("2030-01-01T12:{minute:02}:00Z");
        pod.metadata.creation_timestamp = Some(time.parse().unwrap());
        pod
    }

    #[test]
    fn the_oldest_sibling_goes_last_and_a_pending_one_never() {
        let mut pods = [came("young", 2), came("old", 1), came("pending", 0)];
        pods[2].status.phase = "Pending".into();
        let names =
            |group: Vec<&Pod>| -> Vec<String> { group.iter().map(|pod| pod.full_name()).collect() };
        assert_eq!(
            order(&pods.each_ref()).map(names),
            [["shop/young"], ["shop/old"]]
        );
    }

    #[test]
    fn only_siblings_that_came_minutes_apart_keep_returning() {
        let (first, soon, mut late) = (came("a", 0), came("b", 1), came("c", 5));
        assert!(!keeps_returning(&first, &[&first, &soon]));
        assert!(keeps_returning(&first, &[&first, &late]));
        late.metadata.owner_references[0].uid = "another".into();
        assert!(!keeps_returning(&first, &[&first, &late]));
    }
}
