//! Google's operations: the jobs that writes run as, and the work that it starts by itself. Most
//! show in no cluster's or pool's state.

mod failures;

use std::collections::HashMap;

use anykube_core::provider::{Job, if_present};
use anykube_core::{Cluster, Error, ErrorKind, NodePool, Phase, Result, Retry, State, Timestamp};
use anykube_http::Method;

use crate::client::Client;
use crate::names::{Located, region_of};
use crate::wire;

/// The gRPC code of a quota or of capacity that is used up.
const RESOURCE_EXHAUSTED: i32 = 8;

/// The type of a pool's upgrades, and of most of its updates.
const ROLL: &str = "UPGRADE_NODES";

/// `DONE` is not success: a failed or cancelled operation ends so too.
pub(crate) fn job(operation: &wire::Operation) -> Job {
    if operation.status != "DONE" {
        return Job::Running;
    }
    let (code, reason) = match &operation.error {
        Some(error) if !error.message.is_empty() => (error.code, &error.message),
        Some(error) if error.code != 0 => (error.code, &operation.status_message),
        _ if operation.status_message.is_empty() => return Job::Succeeded,
        _ => (0, &operation.status_message),
    };
    let mut message = format!("{} failed", operation.operation_type);
    if !reason.is_empty() {
        message += &format!(": {reason}");
    }
    Job::Failed(if code == RESOURCE_EXHAUSTED {
        let hint = "raise the quota, or try another zone or machine type";
        Error::new(ErrorKind::Quota, message).with_hint(hint)
    } else {
        Error::new(ErrorKind::Failed, message)
    })
}

/// The location, cluster and pool in an operation's link. That may have `zones` for `locations`,
/// and the project's number for its id.
pub(crate) fn target(link: &str) -> Option<(&str, &str, Option<&str>)> {
    let (_, path) = link.split_once("/projects/")?;
    let parts: Vec<&str> = path.split('/').collect();
    match parts[..] {
        [_, _, location, "clusters", name, "nodePools", pool, ..] => {
            Some((location, name, Some(pool)))
        }
        [_, _, location, "clusters", name, ..] => Some((location, name, None)),
        _ => None,
    }
}

#[derive(Debug)]
struct Record {
    name: String,
    kind: String,
    status: String,
    pool: Option<String>,
    started: Option<Timestamp>,
    job: Job,
}

impl Record {
    fn bears_on_pool(&self, pool: &str) -> bool {
        self.pool.as_deref().is_none_or(|name| name == pool)
    }

    /// Other people's pools do not count.
    fn bears_on_cluster(&self, seen: Option<&Cluster>) -> bool {
        match (&self.pool, seen) {
            (Some(pool), Some(seen)) => !is_anothers(pool, seen),
            _ => true,
        }
    }

    fn state(&self) -> State {
        let message = format!("{} {} is {}", self.kind, self.name, self.status);
        State::new(Phase::Updating, "RECONCILING").message(message)
    }
}

/// One listing of a project's operations.
#[derive(Debug, Default)]
pub(crate) struct Work {
    jobs: HashMap<String, Job>,
    /// By their cluster's location and name, oldest first.
    records: HashMap<(String, String), Vec<Record>>,
    missing_zones: Vec<String>,
}

impl From<wire::OperationList> for Work {
    fn from(list: wire::OperationList) -> Self {
        let mut work = Self {
            missing_zones: list.missing_zones,
            ..Self::default()
        };
        for operation in list.operations {
            let job = job(&operation);
            if let Some((location, cluster, pool)) = target(&operation.target_link) {
                let key = (location.to_owned(), cluster.to_owned());
                work.records.entry(key).or_default().push(Record {
                    name: operation.name.clone(),
                    kind: operation.operation_type,
                    status: operation.status,
                    pool: pool.map(Into::into),
                    started: operation.start_time.parse().ok(),
                    job: job.clone(),
                });
            }
            work.jobs.insert(operation.name, job);
        }
        for records in work.records.values_mut() {
            records.sort_by_key(|record| record.started);
        }
        work
    }
}

impl Work {
    pub(super) fn job(&self, name: &str) -> Option<Job> {
        self.jobs.get(name).cloned()
    }

    /// `Ok` unless this listing may lack the operations of `location`.
    pub(super) fn check_reaches(&self, location: &str) -> Result<()> {
        let hides = |silent: &String| {
            silent == location || region_of(silent) == location || silent == region_of(location)
        };
        if !self.missing_zones.iter().any(hides) {
            return Ok(());
        }
        let message = format!("the listing of operations lacks {location}, which did not answer");
        Err(Error::new(ErrorKind::Transport, message).with_retry(Retry::Safe))
    }

    fn of(&self, cluster: Located<'_>) -> &[Record] {
        let key = (cluster.location.to_owned(), cluster.name.to_owned());
        self.records.get(&key).map_or(&[], Vec::as_slice)
    }

    /// The first of the cluster's unfinished operations that passes the `test`.
    fn unfinished(&self, cluster: Located<'_>, test: impl Fn(&Record) -> bool) -> Option<&Record> {
        let mut records = self.of(cluster).iter();
        records.find(|it| it.job == Job::Running && test(it))
    }

    /// Whether any of the cluster's pools has work in flight.
    pub(super) fn is_on_a_pool(&self, cluster: Located<'_>) -> bool {
        self.unfinished(cluster, |it| it.pool.is_some()).is_some()
    }

    /// The state to show if this pool or its whole cluster has work in flight.
    pub(super) fn on_pool(&self, cluster: Located<'_>, pool: &str) -> Option<State> {
        let found = self.unfinished(cluster, |it| it.bears_on_pool(pool));
        found.map(Record::state)
    }

    /// The state to show if the cluster has work in flight, other people's pools aside.
    pub(super) fn on_cluster(&self, cluster: Located<'_>, seen: Option<&Cluster>) -> Option<State> {
        let found = self.unfinished(cluster, |it| it.bears_on_cluster(seen));
        found.map(Record::state)
    }

    /// The name of an operation on the cluster that can be cancelled.
    pub(crate) fn cancellable(&self, cluster: Located<'_>) -> Option<&str> {
        let is_roll = |it: &Record| it.kind == ROLL && it.status != "ABORTING";
        Some(self.unfinished(cluster, is_roll)?.name.as_str())
    }
}

/// Whether work on a pool is no reason for its cluster's owner to wait. An unmarked pool may be
/// about to be adopted, so its work counts, unless its own state shows that: a plan then decides.
fn is_anothers(name: &str, cluster: &Cluster) -> bool {
    let shows_work = |it: &NodePool| it.state.is_changing() || it.state.phase == Phase::Deleting;
    match cluster.pools().iter().find(|pool| pool.name == name) {
        Some(pool) if pool.marks.owner.is_some() => pool.marks.owner != cluster.owner,
        Some(pool) => shows_work(pool),
        None => cluster.options.values().get("autopilot") == Some(&true.into()),
    }
}

impl Client {
    pub(crate) async fn work_in(&self, project: &str, location: &str) -> Result<Work> {
        let segments = ["projects", project, "locations", location, "operations"];
        let request = self.container("operations.list", Method::GET, &segments);
        let listed: wire::OperationList = self.json(request).await?;
        Ok(listed.into())
    }

    /// The address comes from the handle, as an operation's own links cannot be relied on.
    pub(super) async fn read_job(&self, cluster: Located<'_>, name: &str) -> Result<Job> {
        let Located {
            project, location, ..
        } = cluster;
        let segments = [
            "projects",
            project,
            "locations",
            location,
            "operations",
            name,
        ];
        let request = self.container("operations.get", Method::GET, &segments);
        let found: Option<wire::Operation> = if_present(self.json(request).await)?;
        Ok(found.as_ref().map_or(Job::NotFound, job))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn outcome(mut fields: Value) -> Job {
        fields["name"] = "operation-1".into();
        job(&serde_json::from_value(fields).unwrap())
    }

    #[test]
    fn done_is_success_only_without_an_error_or_a_message() {
        assert_eq!(outcome(json!({"status": "DONE"})), Job::Succeeded);
        assert_eq!(outcome(json!({"status": "ABORTING"})), Job::Running);
        for (fields, kind) in [
            (
                json!({"status": "DONE", "statusMessage": "no"}),
                ErrorKind::Failed,
            ),
            (
                json!({"status": "DONE", "error": {"code": 10}}),
                ErrorKind::Failed,
            ),
            (
                json!({"status": "DONE", "error": {"code": 8}}),
                ErrorKind::Quota,
            ),
        ] {
            assert!(matches!(outcome(fields), Job::Failed(error) if error.kind() == kind));
        }
    }

    #[test]
    fn work_is_told_by_its_location_and_whole_name() {
        let link = "https://a.test/v1/projects/123/zones/us-east1-b/clusters/prod/nodePools/web";
        let operation = json!({"name": "operation-1", "status": "PENDING", "targetLink": link});
        let list: wire::OperationList =
            serde_json::from_value(json!({"operations": [operation]})).unwrap();
        let work = Work::from(list);
        let is_busy = |location, name, pool| {
            let cluster = Located {
                project: "shop",
                location,
                name,
            };
            work.on_pool(cluster, pool).is_some()
        };
        assert!(is_busy("us-east1-b", "prod", "web"));
        assert!(!is_busy("us-east1-b", "prod", "batch"));
        assert!(!is_busy("us-east1-b", "pro", "web"));
        assert!(!is_busy("us-east1", "prod", "web"));
    }
}
