//! One turn of a drain: read the cloud and the cluster, and do the next thing that they call for.

use anykube_core::provider::NodeLabel;
use anykube_core::{Error, ErrorKind, NodePool, Phase, Scaling};
use jiff::Timestamp;

use super::cordon;
use super::evict::evict;
use super::fit::{self, Volumes};
use super::pods::{self, Pods};
use super::returned::evict_together;
use super::roles::{Heirs, Removal, Roles};
use crate::api::Api;
use crate::objects::Node;
use crate::pools;
use crate::wait::{Verdict, Wait, some_of};

/// Keeps a turn short on a very large pool.
const MOST_CORDONS: usize = 512;

/// `None` once the pool is drained.
pub(super) async fn take(api: &Api<'_>, removal: &Removal<'_>) -> Verdict {
    let pools = pools::read(api.provider, api.cluster).await?;
    let listed = pools.iter().find(|pool| pool.id == removal.pool.id);
    let pool = listed.unwrap_or(removal.pool);
    if pool.state.phase == Phase::Deleting {
        return Ok(None);
    }
    let nodes = api.nodes().await?;
    let roles = Roles::new(removal, &pools, &nodes);
    if let Some(wait) = reopen(api, &roles).await? {
        return Ok(Some(wait));
    }
    if roles.own.is_empty() {
        if never_joined(removal, &roles) {
            return Ok(None);
        }
        return check_empty(pool, removal.label, &nodes);
    }

    let mark = cordon::mark(removal.owner, &pool.id);
    let is_ours = |node: &&Node| node.spec.unschedulable && node.mark() == Some(mark.as_str());
    let has_begun = roles.own.iter().any(is_ours);
    let mut open = roles.own.clone();
    open.retain(|node| !node.spec.unschedulable);
    open.truncate(MOST_CORDONS);
    // An autoscaler's new node must not fill up while something else is waited for.
    if has_begun && !open.is_empty() {
        return close(api, pool, &open, &mark).await;
    }
    if roles.needs_heir
        && let Some(obstacle) = roles.obstacle(|_| true)
    {
        return Ok(Some(Wait::new(obstacle)));
    }

    let listed = pods::list(api, &roles.own, nodes.len()).await?;
    let pods = Pods::sort(&listed, &roles.own, &mark, Timestamp::now())?;
    let moving = [pods.running.as_slice(), pods.returned.as_slice()].concat();
    let volumes = Volumes::of(api, &moving).await?;
    if !roles.needs_heir && !moving.is_empty() {
        let is_of_use = |node: &Node| fit::suits_any(&moving, node, &volumes, removal.label);
        if let Some(obstacle) = roles.obstacle(is_of_use) {
            return Ok(Some(Wait::new(obstacle)));
        }
    }
    if let Some(wait) = fit::check(
        &moving,
        &roles.remaining,
        &volumes,
        &roles.empty_pools,
        removal.label,
    )? {
        return Ok(Some(wait));
    }
    if !open.is_empty() {
        return close(api, pool, &open, &mark).await;
    }
    move_pods(api, pool, &pods).await
}

/// Lifts our cordons from the nodes that are to stay. `None` if they had none.
pub(super) async fn reopen(api: &Api<'_>, roles: &Roles<'_>) -> Verdict {
    if roles.to_uncordon.is_empty() {
        return Ok(None);
    }
    cordon::uncordon(api, &roles.to_uncordon).await?;
    let wait = Wait::new("uncordoning the nodes that are to stay");
    Ok(Some(wait.moved(true)))
}

/// Ends the turn, as only a listing that is made after the cordons shows every pod.
async fn close(api: &Api<'_>, pool: &NodePool, nodes: &[&Node], mark: &str) -> Verdict {
    cordon::cordon(api, nodes, mark).await?;
    let wait = Wait::new(format!("cordoning pool {}", pool.name));
    Ok(Some(wait.moved(true)))
}

async fn move_pods(api: &Api<'_>, pool: &NodePool, pods: &Pods<'_>) -> Verdict {
    let is_last_round = pods.running.is_empty() && pods.ending.is_empty();
    let unfinished = if is_last_round {
        evict_together(api, &pods.returned).await?
    } else {
        Some(evict(api, &pods.running).await?)
    };
    let Some(evictions) = unfinished else {
        return Ok(None);
    };
    // In the last round, haste would only evict the next pod that comes back.
    let has_moved = !is_last_round && evictions.accepted > 0;

    let count = pods.count();
    let noun = if count == 1 { "pod" } else { "pods" };
    let mut reason = format!("draining pool {}: {count} {noun} left", pool.name);
    if let Some(obstacles) = evictions.obstacles() {
        reason += &format!("; {obstacles}");
    }
    if !pods.ending.is_empty() {
        let names = pods.ending.iter().map(|pod| pod.full_name()).collect();
        reason += &format!("; waiting for {} to end", some_of(names));
    }
    Ok(Some(Wait::new(reason).moved(has_moved)))
}

/// For a pool with no node in Kubernetes: whether it is a successor that is being undone, while its
/// predecessor's nodes do show.
fn never_joined(removal: &Removal<'_>, roles: &Roles<'_>) -> bool {
    matches!(removal.heirs, Heirs::Predecessor(_)) && roles.shows_an_heir()
}

/// For a pool of which Kubernetes shows no node. That could be a wrong label or a wrong cluster, so
/// it counts as drained only if the cloud agrees.
fn check_empty(pool: &NodePool, label: NodeLabel, nodes: &[Node]) -> Verdict {
    let key = label.key();
    let claim = match pools::size(pool) {
        Some(0) => return Ok(None),
        Some(_) => "has nodes",
        None if nodes.iter().any(|node| node.label(key).is_some()) => return Ok(None),
        None => "may have nodes",
    };
    let message = format!(
        "the cloud says that pool {} {claim}, but Kubernetes shows none with the label {key}={}",
        pool.name,
        label.value(pool)
    );
    let hint = "if they never joined the cluster, go without `--drain`";
    // Nodes may be about to join, or have just left.
    if pool.state.is_changing() || matches!(pool.scaling, Some(Scaling::Auto { .. })) {
        return Ok(Some(Wait::new(format!("{message}; {hint}"))));
    }
    Err(Error::new(ErrorKind::Refused, message).with_hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{LABEL, OWNER, node, pool};

    #[test]
    fn a_pool_that_kubernetes_does_not_show_is_drained_only_if_it_has_no_nodes() {
        let others = [node("new-1", "new")];
        assert_eq!(check_empty(&pool("old", 0), LABEL, &others), Ok(None));

        let mut old = pool("old", 2);
        let error = check_empty(&old, LABEL, &others).unwrap_err();
        assert!(error.message().ends_with("none with the label pool=old"));
        old.scaling = Some(Scaling::Auto { min: 0, max: 5 });
        let wait = check_empty(&old, LABEL, &others).unwrap().unwrap();
        assert!(wait.reason.ends_with("go without `--drain`"));

        // Where the cloud hides the count, other nodes have to show that the label is in use.
        old.count = None;
        assert!(check_empty(&old, LABEL, &[]).unwrap().is_some());
        assert_eq!(check_empty(&old, LABEL, &others), Ok(None));
    }

    #[test]
    fn a_successor_that_never_joined_is_undone_if_its_predecessor_shows() {
        let pools = [pool("old", 1), pool("new", 1)];
        let may_go = |heirs: Heirs<'_>, nodes: &[Node]| {
            let removal = Removal {
                pool: &pools[1],
                heirs,
                label: LABEL,
                owner: OWNER,
                spec: None,
            };
            never_joined(&removal, &Roles::new(&removal, &pools, nodes))
        };
        let undoing = Heirs::Predecessor(&pools[0].id);
        assert!(may_go(undoing, &[node("old-1", "old")]));
        assert!(!may_go(undoing, &[node("loose", "")]));
        assert!(!may_go(Heirs::Rest, &[node("old-1", "old")]));
    }
}
