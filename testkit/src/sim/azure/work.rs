//! Operations, and what happens when they end.

use std::time::Duration;

use serde_json::{Value, json};

use super::AzureSim;
use super::state::{Cluster, NEVER, Status};
use crate::sim::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    Create,
    Update,
    Retag,
    /// A cluster's stop or start.
    Power,
    Delete,
    /// AKS's own, which changes nothing.
    Maintenance,
}

/// What an operation is to do. Its change is in place from the start.
#[derive(Debug)]
pub(super) struct Job {
    pub(super) work: Work,
    /// The `provisioningState` that it gives.
    pub(super) activity: String,
    pub(super) lasting: Duration,
    /// Its pool, unless it is the cluster's.
    pub(super) pool: Option<String>,
    /// The pools that share a cluster's job.
    pub(super) carried: Vec<String>,
    /// Why it is going to fail.
    pub(super) error: Option<Value>,
}

impl Job {
    pub(super) fn new(work: Work, activity: &str, lasting: Duration) -> Self {
        Self {
            work,
            activity: activity.into(),
            lasting,
            pool: None,
            carried: Vec::new(),
            error: None,
        }
    }

    pub(super) fn covers(&self, pool: &str) -> bool {
        let mut names = self.pool.iter().chain(&self.carried);
        names.any(|name| name.eq_ignore_ascii_case(pool))
    }
}

#[derive(Debug)]
pub(super) struct Operation {
    /// Once it has ended, the job's error is the one that it ended with.
    pub(super) job: Job,
    /// The cluster's id in lower case.
    cluster: String,
    pub(super) location: String,
    pub(super) started: Duration,
    pub(super) ended: Option<Duration>,
}

impl Operation {
    fn end(&mut self, now: Duration, error: Option<Value>) {
        self.ended = Some(now);
        self.job.error = error;
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    /// The operation of this number ends.
    End(usize),
    /// The autoscaler brings a pool within its bounds.
    Autoscale { cluster: String, pool: String },
    /// AKS's own retry mends a cluster.
    Recover { cluster: String },
}

fn preempted() -> Value {
    json!({
        "code": "AKSOperationPreemptedByDelete",
        "message": "This operation has been preempted by a deletion.",
    })
}

fn conclude(status: &mut Status, work: Work, error: Option<&Value>) {
    status.operation = None;
    if error.is_some() || !matches!(work, Work::Retag | Work::Maintenance) {
        status.error = error.cloned();
    }
    if error.is_some() || work != Work::Maintenance {
        status.touch();
    }
}

impl AzureSim {
    /// Stores a cluster, starts a job on it and gives the operation's number. That pre-empts the
    /// work on the job's targets, which only a deletion is admitted to do.
    pub(super) fn start(&mut self, mut cluster: Cluster, job: Job) -> usize {
        let number = self.operations.len();
        let now = self.now;
        let pools = cluster.pools.iter_mut().filter(|it| job.covers(&it.name));
        let mut statuses: Vec<&mut Status> = pools.map(|pool| &mut pool.status).collect();
        if job.pool.is_none() {
            statuses.push(&mut cluster.status);
        }
        for status in statuses {
            if let Some(earlier) = status.operation.replace(number) {
                self.operations[earlier].end(now, Some(preempted()));
            }
            status.activity.clone_from(&job.activity);
        }
        if job.lasting != NEVER {
            self.schedule(job.lasting, Event::End(number));
        }
        self.operations.push(Operation {
            job,
            cluster: cluster.key(),
            location: cluster.location.clone(),
            started: now,
            ended: None,
        });
        self.clusters.insert(cluster.key(), cluster);
        number
    }

    fn schedule(&mut self, delay: Duration, event: Event) {
        self.agenda.insert((self.now.saturating_add(delay), event));
    }

    /// Carries out all that is due by now.
    pub(super) fn settle(&mut self, context: &Context) {
        while self
            .agenda
            .first()
            .is_some_and(|(due, _)| *due <= context.now)
            && let Some((due, event)) = self.agenda.pop_first()
        {
            self.now = self.now.max(due);
            self.carry_out(event, context);
        }
        self.now = self.now.max(context.now);
    }

    fn carry_out(&mut self, event: Event, context: &Context) {
        match event {
            Event::End(number) if self.operations[number].ended.is_some() => {}
            Event::End(number) => {
                let error = self.operations[number].job.error.clone();
                self.finish(number, error.as_ref());
                self.wake_autoscaler(number, context.settings.provision / 2);
            }
            Event::Autoscale { cluster, pool } => {
                let cluster = self.clusters.get_mut(&cluster);
                if let Some(pool) = cluster.and_then(|cluster| cluster.pool_mut(&pool))
                    && pool.status.state() == "Succeeded"
                {
                    pool.resize(pool.count_in_bounds());
                    pool.boot();
                }
            }
            Event::Recover { cluster } => {
                if let Some(cluster) = self.clusters.get_mut(&cluster) {
                    cluster.recover();
                }
            }
        }
    }

    fn finish(&mut self, number: usize, error: Option<&Value>) {
        let operation = &mut self.operations[number];
        operation.end(self.now, error.cloned());
        let key = operation.cluster.clone();
        let job = &operation.job;
        let Some(cluster) = self.clusters.get_mut(&key) else {
            return;
        };
        if job.work == Work::Delete && error.is_none() {
            if job.pool.is_some() {
                cluster.pools.retain(|pool| !job.covers(&pool.name));
            } else {
                self.clusters.remove(&key);
                self.deleted.insert(key);
            }
            return;
        }

        let has_built = error.is_none() && matches!(job.work, Work::Create | Work::Update);
        if job.pool.is_none() {
            conclude(&mut cluster.status, job.work, error);
            cluster.is_provisioned |= has_built;
        }
        for pool in &mut cluster.pools {
            if pool.status.operation == Some(number) {
                conclude(&mut pool.status, job.work, error);
                if has_built {
                    pool.boot();
                }
            } else if job.pool.is_none() && job.work != Work::Maintenance {
                // A cluster's write changes every entity tag.
                pool.status.touch();
            }
        }
        if error.is_some()
            && let Some(delay) = self.hazards.recovery_delay
        {
            self.schedule(delay, Event::Recover { cluster: key });
        }
    }

    /// The autoscaler will see to the pools that an operation has left beyond their bounds.
    fn wake_autoscaler(&mut self, number: usize, delay: Duration) {
        let operation = &self.operations[number];
        let Some(cluster) = self.clusters.get(&operation.cluster) else {
            return;
        };
        let mut events = Vec::new();
        for pool in &cluster.pools {
            if operation.job.covers(&pool.name) && pool.count() != pool.count_in_bounds() {
                events.push(Event::Autoscale {
                    cluster: cluster.key(),
                    pool: pool.name.clone(),
                });
            }
        }
        for event in events {
            self.schedule(delay, event);
        }
    }

    /// Fails the work in flight on a cluster and its pools, or on one pool. A pool that shares its
    /// cluster's operation only leaves it.
    pub(super) fn interrupt(&mut self, key: &str, pool: Option<&str>, error: &Value) {
        let Some(cluster) = self.clusters.get_mut(key) else {
            return;
        };
        let shared = cluster.status.operation;
        let mut numbers = Vec::from_iter(shared.filter(|_| pool.is_none()));
        for own in &mut cluster.pools {
            if pool.is_some_and(|name| !name.eq_ignore_ascii_case(&own.name)) {
                continue;
            }
            if own.status.operation != shared {
                numbers.extend(own.status.operation);
            } else if pool.is_some() {
                own.status.operation = None;
            }
        }
        for number in numbers {
            self.finish(number, Some(error));
        }
    }
}
