//! No write takes a pool of a required sort away until another is ready to do its work.

use super::Decider;
use crate::fleet::apply::decision::Decision;
use crate::fleet::apply::snapshot::Decided;
use crate::policy::pool_view::PoolView;
use crate::policy::required::{check_not_last, demotes, is_required};
use crate::{Action, NodePool};

impl Decider<'_> {
    /// What to do first, or `None` if `leaving` may be deleted or demoted now. A pool that this run
    /// deletes or demotes too cannot take its place.
    pub(super) fn wait_for_heir(
        &self,
        view: PoolView<'_>,
        leaving: &NodePool,
    ) -> Decided<Option<Decision>> {
        self.wait_for_heir_among(view, leaving, |other| self.keeps_its_sort(view, other))
    }

    /// Like [`wait_for_heir`](Self::wait_for_heir), where any pool that `counts` will do.
    pub(super) fn wait_for_heir_among(
        &self,
        view: PoolView<'_>,
        leaving: &NodePool,
        counts: impl Fn(&NodePool) -> bool,
    ) -> Decided<Option<Decision>> {
        let rules = self.task.rules;
        if !is_required(rules, leaving) {
            return Ok(None);
        }
        let mut heirs: Vec<&NodePool> = view.standing().collect();
        heirs.retain(|other| other.id != leaving.id && is_required(rules, other) && counts(other));
        let heirs = self.snapshot.with_nodes(view.cluster, &heirs)?;
        let Err(refusal) = check_not_last(rules, leaving, &heirs) else {
            return Ok(None);
        };
        Ok(Some(match heirs.iter().find(|it| it.state.is_changing()) {
            Some(heir) => self.task.wait_for_pool(view, heir),
            None => Decision::missing(refusal),
        }))
    }

    fn keeps_its_sort(&self, view: PoolView<'_>, pool: &NodePool) -> bool {
        let prunes_it = |action: &Action| match action {
            Action::PrunePool { id, .. } => *id == pool.id,
            _ => false,
        };
        let mut specs = self.task.spec.node_pools.iter();
        match specs.find(|want| view.answers_to(pool, &want.name)) {
            Some(want) => !demotes(self.task.rules, pool, &want.options),
            None => !self.task.has_step(prunes_it),
        }
    }
}
