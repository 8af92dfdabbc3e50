//! What a step needs beyond its stored state.

use std::time::Duration;

use tokio::time::timeout;

use crate::calls::wait::stalled;
use crate::fleet::apply::decide::Task;
use crate::fleet::apply::reader::Reader;
use crate::fleet::apply::shared::{SharedAccount, SharedStage};
use crate::fleet::apply::snapshot::Freshness;
use crate::fleet::apply::write::SpecOptions;
use crate::fleet::member::Member;
use crate::support::clock;
use crate::{
    Action, CheckEvent, ClusterRef, Event, EventKind, Fleet, Provider, Result, Step, Timing,
};

/// What to do when a step can only wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::fleet::apply) enum Mode {
    Wait,
    Return,
}

#[derive(Clone, Copy)]
pub(in crate::fleet::apply) struct Context<'a> {
    pub(in crate::fleet::apply) fleet: &'a Fleet,
    pub(in crate::fleet::apply) member: &'a Member,
    pub(in crate::fleet::apply) account: &'a SharedAccount,
    pub(in crate::fleet::apply) stage: &'a SharedStage,
    pub(in crate::fleet::apply) mode: Mode,
    pub(in crate::fleet::apply) task: Task<'a>,
    /// The cluster's place in the plan.
    pub(in crate::fleet::apply) cluster_index: usize,
    /// The step's place in the cluster's plan, or `None` for the check that follows the last.
    pub(in crate::fleet::apply) step_index: Option<usize>,
    /// Whether this is the step's first turn in this call.
    pub(in crate::fleet::apply) is_first_turn: bool,
}

impl<'a> Context<'a> {
    /// `None` for the check.
    pub(super) fn step(self) -> Option<&'a Step> {
        self.task.plan.steps.get(self.step_index?)
    }

    pub(super) fn is_check(self) -> bool {
        self.step_index.is_none()
    }

    pub(super) fn provider(self) -> &'a dyn Provider {
        self.account.provider.as_ref()
    }

    pub(super) fn timing(self) -> Timing {
        self.provider().timing()
    }

    pub(super) fn limit(self) -> Option<Duration> {
        self.fleet.step_limit(self.provider())
    }

    pub(super) fn is_interrupted(self) -> bool {
        self.fleet.interrupt.is_triggered()
    }

    pub(super) fn reader(self, freshness: Freshness) -> Reader<'a> {
        Reader {
            member: self.member,
            account: self.account,
            stage: self.stage,
            cluster: self.task.cluster,
            freshness,
        }
    }

    /// Runs reads for at most `allowed`. `None` if the run is interrupted.
    pub(super) async fn read_within<T>(
        self,
        allowed: Duration,
        reads: impl Future<Output = Result<T>>,
    ) -> Option<Result<T>> {
        let ended = self.fleet.interrupt.guard(timeout(allowed, reads)).await?;
        Some(ended.unwrap_or_else(|_| Err(stalled())))
    }

    /// Shows the fleet's watcher an event. `created` is the cluster that the step has made or
    /// found.
    pub(super) fn tell(self, created: Option<&ClusterRef>, kind: EventKind) {
        if self.is_check() {
            self.tell_of_check(kind);
            return;
        }
        if let Some(watcher) = &self.fleet.watcher
            && let Some(step_index) = self.step_index
            && let Some(step) = self.step()
        {
            let cluster = created.or(self.task.cluster);
            watcher(&Event {
                time: clock::now(),
                cluster: self.task.plan.name.clone(),
                cluster_id: cluster.map(|cluster| cluster.id.clone()),
                cluster_index: self.cluster_index,
                step_index,
                action: step.action.clone(),
                kind,
            });
        }
    }

    fn tell_of_check(self, kind: EventKind) {
        if let Some(watcher) = &self.fleet.check_watcher {
            watcher(&CheckEvent {
                time: clock::now(),
                cluster: self.task.plan.name.clone(),
                cluster_index: self.cluster_index,
                kind,
            });
        }
    }

    pub(super) fn spec_options(self) -> SpecOptions<'a> {
        let spec = self.task.spec;
        let pool = match self.step().map(|step| &step.action) {
            Some(
                Action::CreatePool { name }
                | Action::UpdatePool { name, .. }
                | Action::TakeOverPool { name, .. }
                | Action::ReplacePool { name, .. },
            ) => spec.node_pools.iter().find(|pool| pool.name == *name),
            _ => None,
        };
        SpecOptions {
            cluster: &spec.options,
            pool: pool.map(|pool| &pool.options),
        }
    }
}
