//! Operations: which may run at once, and when they end.

use std::time::Duration;

use super::GcpSim;
use super::effects::{change_nodes, change_settings, fail};
use super::errors::{Failure, Outcome};
use super::json::Edits;
use super::state::{Cluster, Condition, Life, NEVER};
use crate::sim::Context;
use crate::sim::common::uuid;

#[derive(Clone, Debug)]
pub(super) enum Work {
    Nothing,
    CreateCluster,
    DeleteCluster,
    UpgradeControlPlane(String),
    EditCluster(Edits),
    /// Moves every pool to these zones.
    MoveCluster(Vec<String>),
    CreatePool,
    DeletePool,
    /// Its groups have their new size already.
    Resize,
    EditPool(Edits),
    /// An edit that recreates the nodes.
    RollPool(Edits),
    MovePool(Vec<String>),
}

/// What an operation is to do.
#[derive(Clone, Debug)]
pub(super) struct Job {
    /// Its `operationType`.
    pub(super) kind: &'static str,
    pub(super) work: Work,
    /// Without one, it is on the whole cluster.
    pub(super) pool: Option<String>,
    pub(super) failure: Option<Condition>,
}

impl Job {
    pub(super) fn new(kind: &'static str, work: Work) -> Self {
        Self {
            kind,
            work,
            pool: None,
            failure: None,
        }
    }

    pub(super) fn on(mut self, pool: &str) -> Self {
        self.pool = Some(pool.into());
        self
    }

    pub(super) fn failing(mut self, failure: Option<Condition>) -> Self {
        self.failure = failure;
        self
    }
}

#[derive(Debug)]
pub(super) struct Operation {
    pub(super) name: String,
    pub(super) project: String,
    pub(super) location: String,
    pub(super) cluster_name: String,
    pub(super) cluster_id: String,
    pub(super) job: Job,
    pub(super) started: Duration,
    /// Until then, no status shows it.
    pub(super) shows_from: Duration,
    pub(super) ends: Duration,
    pub(super) is_aborting: bool,
    pub(super) is_done: bool,
    pub(super) is_forgotten: bool,
}

impl Operation {
    fn excludes(&self, job: &Job) -> bool {
        let own = self.job.pool.as_ref();
        if self.ends == NEVER {
            // What is stuck in its creation can be deleted, and holds nothing else up.
            let is_let_through = matches!(job.work, Work::DeleteCluster | Work::DeletePool)
                || job.kind == "SET_LABELS";
            return !is_let_through && (own.is_none() || own == job.pool.as_ref());
        }
        own.is_none() || job.pool.is_none() || own == job.pool.as_ref()
    }
}

impl GcpSim {
    pub(super) fn unfinished<'a>(
        &'a self,
        cluster: &'a Cluster,
    ) -> impl Iterator<Item = &'a Operation> {
        cluster
            .running
            .iter()
            .map(move |number| &self.operations[*number])
    }

    /// Refuses a job that cannot start now. Nothing is queued.
    pub(super) fn admit(&self, cluster: &Cluster, job: &Job) -> Outcome<()> {
        if let Some(other) = self.unfinished(cluster).find(|it| it.excludes(job)) {
            return Err(self.busy(other));
        }
        let quota = self.switches.operation_quota;
        let at_work = self.unfinished(cluster).filter(|it| it.ends != NEVER);
        if at_work.count() >= quota {
            let message = format!(
                "Too many operations: cluster \"{}\" hits the concurrent operations quota {quota}, \
                 please try again later.",
                cluster.name
            );
            return Err(Failure::new(429, "RESOURCE_EXHAUSTED", message));
        }

        // These refusals last, though their status is that of a busy cluster.
        let has_failed = |life: &Life| matches!(life, Life::Failed(_));
        let gives_up = matches!(job.work, Work::DeleteCluster) || job.kind == "SET_LABELS";
        if has_failed(&cluster.life) && !gives_up {
            let message = format!("Cluster \"{}\" is in an error state.", cluster.name);
            return Err(Failure::precondition(message));
        }
        let needs_nodes = matches!(
            job.work,
            Work::Resize | Work::RollPool(_) | Work::MovePool(_)
        );
        if let Some(name) = job.pool.as_ref().filter(|_| needs_nodes)
            && has_failed(&cluster.pool(name)?.life)
        {
            let message = format!("Node pool \"{name}\" is in an error state.");
            return Err(Failure::precondition(message));
        }
        Ok(())
    }

    pub(super) fn busy(&self, with: &Operation) -> Failure {
        let message = format!("Cluster is running incompatible operation {}.", with.name);
        let failure = Failure::precondition(message);
        if self.switches.busy_has_reason {
            failure.because("CLUSTER_ALREADY_HAS_OPERATION", "container.googleapis.com")
        } else {
            failure
        }
    }

    /// Starts a job on the cluster with this id, which has to exist, and gives its number.
    pub(super) fn start(
        &mut self,
        id: &str,
        job: Job,
        lasting: Duration,
        context: &Context,
    ) -> usize {
        let number = self.operations.len();
        let ends = self.now.saturating_add(lasting);
        let cluster = self.clusters.get_mut(id).expect("the caller has found it");
        cluster.running.push(number);
        if self.switches.changes_show_at_once && job.failure.is_none() {
            change_settings(cluster, &job);
        }
        self.operations.push(Operation {
            // GKE puts the time here, which would differ in each run.
            name: format!("operation-18{number:011}-{}", uuid(&number.to_string())),
            project: cluster.project.clone(),
            location: cluster.location.clone(),
            cluster_name: cluster.name.clone(),
            cluster_id: id.into(),
            job,
            started: self.now,
            shows_from: self.now + context.settings.provision / 4,
            ends,
            is_aborting: false,
            is_done: false,
            is_forgotten: false,
        });
        self.agenda.insert((ends, number));
        number
    }

    /// Makes an unfinished operation end at this time, without doing its work.
    pub(super) fn abort(&mut self, number: usize, at: Duration) {
        let operation = &mut self.operations[number];
        self.agenda.remove(&(operation.ends, number));
        self.agenda.insert((at, number));
        operation.ends = at;
        operation.is_aborting = true;
        operation.job.work = Work::Nothing;
        operation.job.failure = None;
    }

    /// Ends at once the unfinished operations of a cluster, or those of one of its pools.
    pub(super) fn abort_all(&mut self, id: &str, pool: Option<&str>, context: &Context) {
        let running = self.clusters.get(id).map(|it| it.running.clone());
        for number in running.unwrap_or_default() {
            if pool.is_none() || self.operations[number].job.pool.as_deref() == pool {
                self.abort(number, self.now);
                let failure = Condition::internal("Operation was aborted.");
                self.operations[number].job.failure = Some(failure);
            }
        }
        self.settle(context);
    }

    /// Ends the operations that are due.
    pub(super) fn settle(&mut self, context: &Context) {
        while let Some(&(at, number)) = self.agenda.first() {
            if at > context.now {
                break;
            }
            self.agenda.pop_first();
            self.now = at;
            self.end(number, context);
        }
        self.now = context.now;
    }

    fn end(&mut self, number: usize, context: &Context) {
        let operation = &mut self.operations[number];
        operation.is_done = true;
        operation.is_forgotten =
            self.switches.forgets_operations && operation.job.failure.is_none();
        let id = operation.cluster_id.clone();
        let job = operation.job.clone();
        if operation.is_forgotten {
            self.forget_earlier(&id, &job);
        }
        let Some(cluster) = self.clusters.get_mut(&id) else {
            return;
        };
        cluster.running.retain(|other| *other != number);
        if self.switches.background_work_changes_etag {
            cluster.revision += 1;
        }
        if let Some(failure) = &job.failure {
            fail(cluster, &job, failure);
            return;
        }
        change_settings(cluster, &job);
        change_nodes(cluster, &job, self.now);

        if matches!(job.work, Work::DeleteCluster) {
            self.abort_orphans(&id);
            self.clusters.remove(&id);
        } else if matches!(job.work, Work::CreateCluster) && self.switches.repairs_after_create {
            let repair = Job::new("REPAIR_CLUSTER", Work::Nothing);
            self.start(&id, repair, context.settings.provision / 2, context);
        }
    }

    /// Records go oldest first, so a target's earlier operations do not outlast this job's.
    fn forget_earlier(&mut self, id: &str, job: &Job) {
        let makes_cluster = matches!(job.work, Work::CreateCluster);
        for other in &mut self.operations {
            let is_on_target = makes_cluster || other.job.pool == job.pool;
            other.is_forgotten |= other.is_done && other.cluster_id == id && is_on_target;
        }
    }

    /// A later namesake must not inherit the work of a cluster that is gone.
    fn abort_orphans(&mut self, id: &str) {
        for number in self.clusters[id].running.clone() {
            self.abort(number, self.now);
        }
    }
}
