//! Ending a step with an error that tells the whole story.

use super::{Context, StepRun};
use crate::calls::wait::read_limit;
use crate::fleet::apply::report::Outcome;
use crate::fleet::apply::snapshot::{Freshness, Snapshot};
use crate::fleet::plan::REPAIR_HINT;
use crate::{Action, Condition, Error, ErrorKind, EventKind, Feature, Phase};

impl StepRun {
    pub(super) async fn fail(&mut self, context: Context<'_>, mut error: Error) {
        if error.kind() == ErrorKind::Failed
            && self.history.has_written()
            && let Some(fields) = unmet_fields(context).await
        {
            error = error.map_message(|text| format!("{text}: {fields}"));
        }
        if can_be_repaired(context, &error) {
            error = error.with_hint(REPAIR_HINT);
        }
        let twins = &self.history.twins;
        if twins.iter().any(|id| !error.message().contains(id)) {
            let ids = twins.join(", ");
            error = error
                .map_message(|text| format!("{text}; these were last seen under one name: {ids}"));
        }
        self.tell(context, EventKind::Failed(error.clone()));
        self.outcome = Outcome::Failed;
        self.error = Some(error);
    }

    pub(super) async fn time_out(&self, context: Context<'_>) -> Error {
        let cluster = self.history.created.as_ref().or(context.task.cluster);
        let subject = match (&self.operation, cluster) {
            (Some(operation), _) => operation.to_string(),
            (None, Some(cluster)) => format!("cluster {cluster}"),
            (None, None) => format!("cluster {}", context.task.plan.name),
        };
        let limit = context.limit().unwrap_or_default();
        self.seen
            .time_out(context.provider(), cluster, &subject, limit)
            .await
    }
}

/// Whether the next plan will have a repair for what this step has left failed.
fn can_be_repaired(context: Context<'_>, error: &Error) -> bool {
    let has_failed = error
        .last_state()
        .is_some_and(|it| it.phase == Phase::Failed);
    let is_to_go = context.task.plan.condition == Condition::Delete
        || context.step().is_some_and(|step| {
            matches!(
                step.action,
                Action::PrunePool { .. } | Action::DeleteSuccessor { .. }
            )
        });
    has_failed && !is_to_go && context.task.rules.capabilities().has(Feature::Repair)
}

/// For an update: its fields that still differ, with both values, if they can be read.
async fn unmet_fields(context: Context<'_>) -> Option<String> {
    let action = &context.step()?.action;
    let is_update = matches!(
        action,
        Action::UpdateCluster | Action::UpdatePool { .. } | Action::UpdateAddon { .. }
    );
    if !is_update {
        return None;
    }
    let allowed = read_limit(context.limit()).min(context.timing().request_timeout);
    let decide = |snapshot: &Snapshot| context.task.unmet_fields(snapshot, action);
    let reading = context.reader(Freshness::Now).decide(decide);
    context.read_within(allowed, reading).await?.ok()?
}
