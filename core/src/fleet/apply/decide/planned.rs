//! Holding a step to what was planned, as the cloud or the spec may have changed since.

use std::collections::HashMap;

use super::Decider;
use crate::fleet::apply::decision::{out_of_date, spec_changed};
use crate::fleet::plan::mismatch::changes_since_plan;
use crate::policy::diff::Diff;
use crate::policy::in_place::in_place_fault;
use crate::provider::Effect;
use crate::{Action, Edit, Field, Result, Step};

impl<'a> Decider<'a> {
    pub(super) fn plans_to_change(&self, field: Field) -> bool {
        self.step.edits.iter().any(|edit| edit.kind() == field)
    }

    pub(super) fn later_steps(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        let stage = self.step.stage;
        let steps = self.task.plan.steps.iter();
        steps.filter(move |step| step.stage > stage)
    }

    /// Whether the plan's old values should still hold. They need not after this step's own write,
    /// in a cluster that was new or changing when it was read, or for an add-on that an upgrade may
    /// have changed.
    pub(super) fn relies_on_old_values(&self) -> bool {
        let is_about_addon = matches!(
            self.step.action,
            Action::InstallAddon { .. } | Action::UpdateAddon { .. }
        );
        let may_change_them = |action: &Action| match action {
            Action::CreateCluster { .. } | Action::WaitForCluster => true,
            Action::UpgradeCluster { .. } => is_about_addon,
            _ => false,
        };
        !self.history.has_written() && !self.task.has_step(may_change_them)
    }

    /// The part of a fresh diff that this step was planned to settle.
    ///
    /// # Errors
    /// `OutOfDate` if a planned field now has another old or new value, or can no longer be changed
    /// as planned.
    pub(super) fn planned_part(&self, fresh: Diff) -> Result<Diff> {
        let edits = self.step.edits.iter();
        let by_path: HashMap<&str, &Edit> = edits.map(|edit| (edit.path.as_str(), edit)).collect();
        let mut part = Diff::default();
        for (edit, effect) in fresh.changes {
            if let Some(planned) = by_path.get(edit.path.as_str()) {
                self.check_as_planned(planned, &edit, &effect)?;
                part.changes.push((edit, effect));
            }
        }
        Ok(part)
    }

    fn check_as_planned(&self, planned: &Edit, fresh: &Edit, effect: &Effect) -> Result<()> {
        let difference =
            || changes_since_plan(&self.step.edits, std::slice::from_ref(fresh), false);
        if !planned.has_same_to(fresh) {
            return Err(spec_changed(difference()));
        }
        if !planned.has_same_from(fresh) && self.relies_on_old_values() {
            return Err(out_of_date(difference()));
        }
        if matches!(self.step.action, Action::ReplacePool { .. }) {
            return Ok(());
        }
        match in_place_fault(self.task.rules, self.step.action.resource(), fresh, effect) {
            Some(fault) => Err(out_of_date(format!("{}: {}", fault.path, fault.message))),
            None => Ok(()),
        }
    }

    /// `Ok` if what this step is to create still has the planned settings.
    pub(super) fn check_creation(&self, settings: &[Edit]) -> Result<()> {
        if settings == self.step.edits {
            return Ok(());
        }
        Err(spec_changed(changes_since_plan(
            &self.step.edits,
            settings,
            true,
        )))
    }
}
