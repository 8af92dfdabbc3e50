//! A whole plan: its clusters, what stays, its problems and its totals.

use std::fmt;

use anstyle::Style;

use super::entries::write_entries;
use super::page::{BOLD, DIM, PLAIN, Page, RED, YELLOW};
use super::problems::{self, Problem};
use super::{Rendered, counted, grouped, some_of};
use crate::{ClusterPlan, Condition, Plan, UntouchedPool};

/// What is left of a line for names, once its own words and "and 999 more" are on it.
const ROOM_FOR_NAMES: usize = 36;
/// The same, on the longer line for left-over clusters.
const ROOM_FOR_LEFT_OVERS: usize = 26;

impl Plan {
    /// The plan for people to judge, with ANSI styles if `colour` is set. `Display` is the same
    /// without them.
    pub fn render(&self, colour: bool) -> Rendered {
        let mut body = Page::new(colour);
        self.write_body(&mut body);

        let mut problems = Page::new(colour);
        self.write_warnings(&mut problems);
        self.write_errors(&mut problems);

        let mut summary = Page::new(colour);
        self.write_destructive_clusters(&mut summary);
        summary.line("", &self.totals(), BOLD);
        Rendered {
            body: body.text,
            problems: problems.text,
            summary: summary.text,
        }
    }

    pub(super) fn write_body(&self, page: &mut Page) {
        self.write_accounts(page);
        write_entries(page, self);
        self.write_idle_clusters(page);
        self.write_other_clusters(page);
        page.gap();
        self.write_untouched_pools(page);
        self.write_what_was_not_compared(page);
    }

    pub(super) fn clusters_in(&self, condition: Condition) -> impl Iterator<Item = &ClusterPlan> {
        let clusters = self.clusters.iter();
        clusters.filter(move |cluster| cluster.condition == condition)
    }

    fn write_accounts(&self, page: &mut Page) {
        let accounts = self.clusters.iter().filter_map(|it| it.account.as_ref());
        for (account, _) in grouped(accounts.map(|account| (account, ()))) {
            let text = format!(
                "{} at {} with {}",
                account.provider, account.endpoint, account.source
            );
            page.line("Using ", &text, DIM);
        }
        page.gap();
    }

    /// Says where each was looked for, as a wrong place looks just like a finished destroy.
    fn write_absent_clusters(&self, page: &mut Page) {
        let places = self.clusters_in(Condition::Unchanged).map(|cluster| {
            let name = cluster.identity.as_ref().unwrap_or(&cluster.name);
            ((&cluster.provider, cluster.place()), name.as_str())
        });
        for ((provider, place), names) in grouped(places) {
            let clusters = counted(names.len(), "cluster");
            let names = some_of(&names, ROOM_FOR_NAMES);
            let looked = format!("looked in {place} on {provider}");
            let text = format!("{clusters} already gone: {names} ({looked})");
            page.line("= ", &text, PLAIN);
        }
    }

    fn write_idle_clusters(&self, page: &mut Page) {
        for (condition, sign, style, word) in [
            (Condition::Unchanged, "= ", PLAIN, "unchanged"),
            (Condition::Failed, "! ", RED, "failed"),
            (Condition::Unreadable, "! ", RED, "unreadable"),
            (Condition::Refused, "! ", RED, "refused"),
        ] {
            let clusters = self.clusters_in(condition);
            let names: Vec<_> = clusters.map(|cluster| cluster.name.as_str()).collect();
            if self.destroy && condition == Condition::Unchanged {
                self.write_absent_clusters(page);
            } else if !names.is_empty() {
                let clusters = counted(names.len(), "cluster");
                let names = some_of(&names, ROOM_FOR_NAMES);
                page.line(sign, &format!("{clusters} {word}: {names}"), style);
            }
        }
    }

    /// These mostly have manifests in another folder, so nothing is advised.
    fn write_other_clusters(&self, page: &mut Page) {
        let names: Vec<_> = self.left_over.iter().map(|it| it.name.as_str()).collect();
        if !names.is_empty() {
            let clusters = counted(names.len(), "cluster");
            let names = some_of(&names, ROOM_FOR_LEFT_OVERS);
            let text = format!("{clusters} outside these manifests: {names}");
            page.line("= ", &text, PLAIN);
        }
    }

    fn write_untouched_pools(&self, page: &mut Page) {
        let heading = "Unmanaged pools, which are never touched:";
        let lines = self.pool_lines(|cluster| &cluster.unmanaged_pools);
        write_list(page, heading, PLAIN, &lines);

        let heading = "Left-over pools, which stay unless you pass `--prune`:";
        let lines = self.pool_lines(|cluster| &cluster.left_over_pools);
        write_list(page, heading, YELLOW, &lines);
    }

    fn pool_lines(&self, pools_of: fn(&ClusterPlan) -> &[UntouchedPool]) -> Vec<String> {
        let mut found = Vec::new();
        for cluster in &self.clusters {
            let pools = pools_of(cluster).iter();
            let names: Vec<_> = pools.map(|pool| pool.name.as_str()).collect();
            if !names.is_empty() {
                found.push((names.join(", "), cluster.name.as_str()));
            }
        }
        lines_by_subject(found)
    }

    fn write_what_was_not_compared(&self, page: &mut Page) {
        let mut settings = Vec::new();
        for cluster in &self.clusters {
            for path in &cluster.not_compared {
                settings.push((path.clone(), cluster.name.as_str()));
            }
        }
        let heading = "Not compared, as the cloud does not read them back:";
        write_list(page, heading, YELLOW, &lines_by_subject(settings));
    }

    pub(super) fn write_errors(&self, page: &mut Page) {
        let mut errors = Vec::new();
        for cluster in &self.clusters {
            if let Some(error) = &cluster.error {
                errors.push(Problem {
                    cluster: &cluster.name,
                    context: problems::meaning(cluster.condition).into(),
                    error,
                });
            }
        }
        problems::errors(page, errors);
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.render(false).fmt(f)
    }
}

/// From pairs of a subject and a cluster, one line for each subject: `gpu in prod, staging`.
fn lines_by_subject(pairs: Vec<(String, &str)>) -> Vec<String> {
    let mut lines = Vec::new();
    for (subject, clusters) in grouped(pairs) {
        let clusters = some_of(&clusters, ROOM_FOR_NAMES);
        lines.push(format!("{subject} in {clusters}"));
    }
    lines
}

fn write_list(page: &mut Page, heading: &str, style: Style, lines: &[String]) {
    if lines.is_empty() {
        return;
    }
    page.line("", heading, style.bold());
    for line in lines {
        page.line("    ", line, PLAIN);
    }
    page.gap();
}
