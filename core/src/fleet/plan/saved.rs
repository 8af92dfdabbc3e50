//! Holding a fresh plan to a saved one.

use std::collections::{HashMap, HashSet, VecDeque};

use super::make::Goal;
use super::mismatch::{changes_since_plan, unplanned};
use super::{ClusterPlan, Key, Plan};
use crate::fleet::member::Member;
use crate::model::marks;
use crate::{Action, Edit, Error, ErrorKind, Field, Fleet, Impact, Result, Step, Version};

impl Fleet {
    /// Plans afresh, and refuses each cluster that needs a step that `saved` lacks.
    ///
    /// Steps match on endpoint, id, field, and old and new value. The saved plan supplies the
    /// consents, the clusters that it was limited to, and the versions that it resolved. Work that
    /// has been done since drops out. This fleet's own selection can only narrow it.
    ///
    /// # Errors
    /// As for [`plan`](Self::plan), `Invalid` if `saved` is a plan to destroy, and `OutOfDate` if
    /// it changes or waits for a cluster that this fleet lacks.
    pub async fn plan_within(&self, saved: &Plan) -> Result<Plan> {
        if saved.destroy {
            return Err(Error::invalid(
                "the saved plan destroys clusters, and is not for an apply",
            ));
        }
        let names: HashSet<_> = self
            .members
            .iter()
            .map(|member| (&member.cloud, &member.spec.name))
            .collect();
        if let Some(lost) = saved
            .clusters
            .iter()
            .find(|plan| !plan.steps.is_empty() && !names.contains(&(&plan.provider, &plan.name)))
        {
            let message = format!(
                "the saved plan changes `{}` on {}, which these manifests do not describe",
                lost.name, lost.provider
            );
            return Err(Error::new(ErrorKind::OutOfDate, message)
                .with_hint("give the manifests that it was made from"));
        }
        self.check_earlier_waves(saved)?;
        self.make_plan(Goal::Within(saved), saved.consents).await
    }

    /// The selected members among those to which `saved` was limited. Their namesakes stay out.
    pub(super) fn selected_within(&self, saved: &Plan) -> Result<Vec<&Member>> {
        let present: HashSet<_> = self.members.iter().map(Member::key).collect();
        let mut reviewed = HashSet::new();
        // One whose place or account was edited since is refused, and must not just drop out.
        let mut edited = HashSet::new();
        for cluster in &saved.clusters {
            if present.contains(&cluster.key()) {
                reviewed.insert(cluster.key());
            } else {
                edited.insert((&cluster.provider, &cluster.name));
            }
        }
        let mut members = Vec::new();
        for member in &self.members {
            let name = (&member.cloud, &member.spec.name);
            if reviewed.contains(&member.key()) || edited.contains(&name) {
                members.push(member);
            }
        }
        if members.is_empty() {
            let message = "these manifests describe none of the saved plan's clusters";
            return Err(Error::new(ErrorKind::OutOfDate, message)
                .with_hint("give the manifests that it was made from"));
        }
        self.selection.among(members, " in the saved plan")
    }
}

/// For each key, the item that has it. Equal keys, as of twins in a sweep, pair off in order.
pub(crate) fn pair<'k, T>(
    keys: impl Iterator<Item = Key<'k>>,
    items: impl Iterator<Item = (Key<'k>, T)>,
) -> Vec<Option<T>> {
    let mut by_key: HashMap<Key<'k>, VecDeque<T>> = HashMap::new();
    for (key, item) in items {
        by_key.entry(key).or_default().push_back(item);
    }
    keys.map(|key| by_key.get_mut(&key)?.pop_front()).collect()
}

/// For each member, its part of the saved plan.
pub(super) fn counterparts<'a>(
    goal: Goal<'a>,
    members: &[&'a Member],
) -> Vec<Option<&'a ClusterPlan>> {
    let saved = if let Goal::Within(saved) = goal {
        &saved.clusters[..]
    } else {
        &[]
    };
    pair(
        members.iter().map(|member| member.key()),
        saved.iter().map(|cluster| (cluster.key(), cluster)),
    )
}

pub(super) fn pinned_version(saved: &ClusterPlan) -> Option<&Version> {
    saved
        .steps
        .iter()
        .rev()
        .find_map(|step| match &step.action {
            Action::CreateCluster { version } | Action::UpgradeCluster { to: version, .. } => {
                Some(version)
            }
            _ => None,
        })
}

/// `Ok` if the saved plan covers each step of the fresh one that anybody would have to review.
pub(super) fn check(fresh: &ClusterPlan, saved: Option<&ClusterPlan>) -> Result<()> {
    if let Some(saved) = saved
        && saved.wave != fresh.wave
        && !fresh.steps.is_empty()
    {
        let message = format!(
            "the saved plan is out of date: it has wave {}, not {}",
            saved.wave, fresh.wave
        );
        return Err(
            Error::new(ErrorKind::OutOfDate, message).with_hint("make and review a new plan")
        );
    }
    if saved.is_some_and(|saved| saved.drains) && fresh.removes_pool() && !fresh.drains {
        let message = "the saved plan drains the pools that it deletes, and this run would not";
        return Err(Error::new(ErrorKind::Refused, message).with_hint("give `--drain` again"));
    }
    if saved.is_some_and(|saved| saved.is_for_another(fresh.created, fresh.uid.as_deref())) {
        let message =
            "the saved plan is out of date: the cluster has been deleted and created again";
        return Err(
            Error::new(ErrorKind::OutOfDate, message).with_hint("make and review a new plan")
        );
    }
    let mut reviewed: HashMap<Option<&str>, Vec<&Step>> = HashMap::new();
    if let Some(saved) = saved
        && (saved.cluster.is_none() || saved.cluster == fresh.cluster)
    {
        for step in &saved.steps {
            reviewed
                .entry(step.action.target_name())
                .or_default()
                .push(step);
        }
    }
    let was_counted = saved.is_some_and(|saved| saved.nodes.is_some());
    for step in fresh.steps.iter().filter(|step| !is_routine(step)) {
        let related = reviewed
            .get(&step.action.target_name())
            .map_or(&[][..], Vec::as_slice);
        let allows = |old: &&Step| covers(old, step) && !removes_unreviewed(old, step, was_counted);
        if !related.iter().any(allows) {
            let same_action = related.iter().find(|old| old.action == step.action);
            return Err(not_reviewed(step, same_action.copied(), was_counted));
        }
    }
    Ok(())
}

fn is_routine(step: &Step) -> bool {
    step.action.is_wait() || (!step.edits.is_empty() && !step.edits.iter().any(needs_review))
}

/// The error for a `fresh` step that is not covered. `reviewed` is a saved one with its action.
fn not_reviewed(fresh: &Step, reviewed: Option<&Step>, was_counted: bool) -> Error {
    let detail = match (reviewed, fresh.nodes) {
        (Some(reviewed), Some(nodes))
            if shrinks_unreviewed(reviewed, fresh)
                || removes_unreviewed(reviewed, fresh, was_counted) =>
        {
            format!("nodes: {nodes}")
        }
        _ => {
            let planned = reviewed.map_or(&[][..], |reviewed| &reviewed.edits);
            changes_since_plan(planned, &fresh.edits, fresh.action.creates())
        }
    };
    let mut message = format!("the saved plan is out of date: it lacks `{}`", fresh.action);
    if !detail.is_empty() {
        message += &format!(" ({detail})");
    }
    Error::new(ErrorKind::OutOfDate, message).with_hint("make and review a new plan")
}

/// Whether the autoscaler has grown a pool since the review, so that the same edit now takes nodes
/// away.
fn shrinks_unreviewed(reviewed: &Step, fresh: &Step) -> bool {
    let autoscales = fresh
        .edits
        .iter()
        .any(|edit| edit.kind() == Field::Scaling && edit.from.is_object());
    autoscales && fresh.impact == Impact::Destructive && reviewed.impact != Impact::Destructive
}

/// Whether a pool that is to go has more nodes than at the review, and more than its autoscaler
/// could have given it then. A step without nodes had none, unless its plan was not counted.
fn removes_unreviewed(reviewed: &Step, fresh: &Step, was_counted: bool) -> bool {
    let removes = matches!(
        fresh.action,
        Action::PrunePool { .. } | Action::ReplacePool { .. } | Action::DeleteSuccessor { .. }
    );
    let shown = match reviewed.nodes {
        Some(nodes) => nodes.before,
        None if was_counted => 0,
        None => return false,
    };
    let allowed = shown.max(reviewed.max_nodes.unwrap_or(0));
    removes && fresh.nodes.is_some_and(|nodes| nodes.before > allowed)
}

/// Marking a successor as finished changes nothing that anybody has to review.
fn needs_review(edit: &Edit) -> bool {
    edit.kind() != Field::Replaces || edit.to != marks::FINISHED
}

fn covers(reviewed: &Step, fresh: &Step) -> bool {
    let same_action = match (&reviewed.action, &fresh.action) {
        (
            Action::UpgradeCluster {
                to: goal,
                more_hops: true,
            },
            Action::UpgradeCluster { to, .. },
        ) => {
            return to <= goal;
        }
        (
            Action::UpdatePool {
                name: was,
                id: None,
            },
            Action::UpdatePool { name, .. },
        ) => was == name,
        // What is left of a replacement once the old pool has gone: the successor's name, marks and
        // bounds.
        (Action::ReplacePool { name: was, id }, Action::UpdatePool { name, .. }) => {
            let finishes = fresh
                .edits
                .iter()
                .any(|edit| edit.kind() == Field::Replaces && edit.from == id.as_str());
            let tidies = fresh
                .edits
                .iter()
                .all(|edit| matches!(edit.kind(), Field::Replaces | Field::Name | Field::Scaling));
            return was == name && finishes && tidies;
        }
        (was, now) => was == now,
    };
    // A create that sets less than was reviewed is another cluster or pool.
    let creates = matches!(
        fresh.action,
        Action::CreateCluster { .. } | Action::CreatePool { .. }
    );
    same_action
        && !unplanned(&reviewed.edits, &fresh.edits)
            .into_iter()
            .any(needs_review)
        && !shrinks_unreviewed(reviewed, fresh)
        && (!creates || fresh.edits.len() == reviewed.edits.len())
}
