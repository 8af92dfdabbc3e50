//! A report in one line for each cluster.

use anykube::provider::text::printable;
use anykube::{Action, ClusterReport, Report};

/// Names the main step of each cluster that had any. It is for a report of success.
pub(super) fn what_was_done(report: &Report) -> String {
    let mut text = String::new();
    for cluster in &report.clusters {
        let Some(action) = main_action(cluster) else {
            continue;
        };
        let others = match cluster.steps.len() - 1 {
            0 => String::new(),
            1 => ", and 1 other step".into(),
            more => format!(", and {more} other steps"),
        };
        text += &printable(&format!("✓ {}: {action}{others}", cluster.name));
        text.push('\n');
    }
    text
}

/// A cluster is created or upgraded before its pools, and deleted after them.
fn main_action(cluster: &ClusterReport) -> Option<&Action> {
    let first = &cluster.steps.first()?.step.action;
    let last = &cluster.steps.last()?.step.action;
    if matches!(last, Action::DeleteCluster { .. }) {
        Some(last)
    } else {
        Some(first)
    }
}
