//! `plan` and `apply`.

use std::path::PathBuf;

use anykube::{Consents, Error, Fleet, Plan, Rendered, Report, Result};

use super::show;
use crate::progress::{self, Detail};
use crate::session::{NOTHING_CHANGED, Session};
use crate::{Status, args, json};

pub(crate) fn plan(session: &Session<'_>, args: &args::Plan) -> Result<Status> {
    let console = session.console;
    let show_failure = |error: &Error| show::failure(console, error);
    let fleet = planned_fleet(session, &args.planning).inspect_err(show_failure)?;
    #[cfg(feature = "kubernetes")]
    let fleet = crate::kubernetes::for_plan(fleet, &args.planning);
    session.run(async {
        let plan = fleet.plan().await.inspect_err(show_failure)?;
        show::plan(console, &plan, args.planning.show_values)?;
        if let Some(path) = &args.out {
            plan.save(path)?;
            if plan.has_changes() {
                let path = path.display();
                let drain = if args.planning.drain { " --drain" } else { "" };
                console.note(&format!(
                    "plan saved; to carry it out, run `apply --plan {path}{drain}` with the same \
                     `-f`"
                ));
            }
        }
        if plan.errors().next().is_some() {
            Ok(Status::Failure)
        } else if args.detailed_exitcode && plan.has_changes() {
            Ok(Status::Changes)
        } else {
            Ok(Status::Success)
        }
    })
}

pub(crate) fn apply(session: &Session<'_>, args: &args::Apply) -> Result<Status> {
    let fleet = planned_fleet(session, &args.planning)?;
    #[cfg(feature = "kubernetes")]
    let fleet = crate::kubernetes::for_apply(fleet, args);
    let fleet = paced(session, fleet, &args.rollout)?;
    let saved = args.plan.as_ref().map(Plan::load).transpose()?;
    if let Some(saved) = &saved {
        warn_of_ignored_flags(session, &args.planning, saved.consents);
    }
    session.run(async {
        let plan = match &saved {
            Some(saved) => fleet.plan_within(saved).await?,
            None => fleet.plan().await?,
        };
        let rendered = render(&plan, args.planning.show_values);
        session.console.rendered(&rendered)?;
        if args.rollout.soak.is_some() && plan.has_changes() && !plan.has_waves() {
            let warning = "`--soak` has no effect, as no cluster waits for an earlier wave";
            session.console.warn(warning);
        }
        confirm_and_apply(session, fleet, &plan, args.yes).await
    })
}

fn paced(session: &Session<'_>, mut fleet: Fleet, args: &args::Rollout) -> Result<Fleet> {
    if let Some(command) = &args.check {
        fleet = fleet.gate(progress::ShownCheck::new(session.console, command)?);
    }
    Ok(fleet
        .soak(args.soak.unwrap_or_default())
        .max_failures(args.max_failures.map(|most| most as usize)))
}

fn warn_of_ignored_flags(session: &Session<'_>, args: &args::Planning, saved: Consents) {
    for (flag, is_given, is_saved) in [
        ("--adopt", args.adopt, saved.adopt),
        ("--prune", args.prune, saved.prune),
        ("--allow-replace", args.allow_replace, saved.allow_replace),
        ("--ignore-waves", args.ignore_waves, saved.ignore_waves),
    ] {
        if is_given && !is_saved {
            let warning = format!("`{flag}` is ignored, as the saved plan was made without it");
            session.console.warn(&warning);
        }
    }
}

fn render(plan: &Plan, show_values: bool) -> Rendered {
    if show_values {
        plan.render_with_values(true)
    } else {
        plan.render(true)
    }
}

pub(super) fn load(session: &Session<'_>, files: &[PathBuf]) -> Result<Fleet> {
    let registry = anykube::registry();
    let manifests = registry.load(files)?;
    let fleet = Fleet::from_manifests(&registry, manifests, &session.connection()?)?;
    Ok(session.configure(fleet))
}

fn planned_fleet(session: &Session<'_>, args: &args::Planning) -> Result<Fleet> {
    let fleet = load(session, &args.manifests.files)?;
    let fleet = args.selection.limit(fleet);
    Ok(fleet
        .adopt(args.adopt)
        .prune(args.prune)
        .allow_replace(args.allow_replace)
        .ignore_waves(args.ignore_waves))
}

/// Asks about a plan that has been shown, and applies it.
pub(super) async fn confirm_and_apply(
    session: &Session<'_>,
    fleet: Fleet,
    plan: &Plan,
    yes: bool,
) -> Result<Status> {
    let console = session.console;
    let question = if plan.destroy {
        "Delete these clusters permanently?"
    } else {
        "Carry out this plan?"
    };
    let prompt = console.confirm(question, yes || !plan.has_writes());
    let confirmed = session.guard(NOTHING_CHANGED, prompt).await;

    let mut report = None;
    if confirmed.is_ok() && (plan.has_changes() || fleet.has_gates()) {
        report = Some(apply_and_show(session, fleet, plan).await?);
    }
    // Scripts get the plan even if it was not confirmed.
    if console.wants_json() {
        let report = report.as_ref();
        console.json(&json::Outcome { plan, report })?;
    }
    confirmed?;
    Ok(match report {
        Some(report) if report.interrupted => Status::Interrupted,
        Some(report) if report.is_success() => Status::Success,
        None if plan.is_empty() => Status::Success,
        _ => Status::Failure,
    })
}

async fn apply_and_show(session: &Session<'_>, fleet: Fleet, plan: &Plan) -> Result<Report> {
    let console = session.console;
    console.err("\n");
    let report = progress::apply(console, fleet, plan.clone(), Detail::Everything).await;
    let mut rendered = report.render(true);
    rendered.body.insert(0, '\n');
    console.rendered(&rendered)?;
    if report.interrupted && plan.clusters.iter().any(|cluster| cluster.drains) {
        console.note("a drain that was cut off leaves nodes cordoned; apply again with `--drain`");
    }
    Ok(report)
}
