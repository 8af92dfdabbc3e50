//! Updates, the jobs that changes run as. A status proves nothing about one: `UPDATING` shows late,
//! and a failed update ends in `ACTIVE` too.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anykube_core::provider::{Job, if_present};
use anykube_core::{
    Cluster, ClusterId, ClusterRef, Error, ErrorKind, Operation, OperationKind, Phase, Result,
    State,
};
use anykube_http::{CursorPage, Method, Request, read_by_cursor};

use super::operation;
use crate::arn::{self, Located};
use crate::client::Client;
use crate::convert;
use crate::listing::{paged, read_listed};
use crate::wire::cluster::NamePage;
use crate::wire::{OneUpdate, Update};

/// What saves a client from reading every cluster's history.
#[derive(Debug, Default)]
pub(crate) struct UpdateNotes {
    /// The ids of updates that have ended, and so need no second read.
    ended: Mutex<HashSet<String>>,
    /// The clusters that may have an update to which we hold no handle: a write to them was refused
    /// as busy, or its reply was lost.
    suspects: Mutex<HashSet<ClusterId>>,
    /// The clusters that were last found in a long listing: too many to read each one's updates.
    crowded: Mutex<HashSet<ClusterId>>,
    /// What had no update in progress at the last look since a plan began.
    idle: Mutex<HashSet<Target>>,
}

/// A cluster, with the name of its pool or add-on if one is meant.
type Target = (ClusterId, Option<String>, Option<String>);

fn target_of(operation: &Operation) -> Target {
    let pool = operation.pool.as_ref().map(ToString::to_string);
    let addon = operation.addon.as_ref().map(ToString::to_string);
    (operation.cluster.id.clone(), pool, addon)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl UpdateNotes {
    /// Suspects stay, as only a look clears them.
    pub(crate) fn forget_looks(&self) {
        lock(&self.ended).clear();
        lock(&self.crowded).clear();
        lock(&self.idle).clear();
    }

    pub(crate) fn note_listing(&self, clusters: &[Cluster], is_long: bool) {
        let mut crowded = lock(&self.crowded);
        for cluster in clusters {
            if is_long {
                crowded.insert(cluster.id.clone());
            } else {
                crowded.remove(&cluster.id);
            }
        }
    }

    fn needs_look(&self, target: &Operation) -> bool {
        let is_crowded = lock(&self.crowded).contains(&target.cluster.id);
        !is_crowded && !lock(&self.idle).contains(&target_of(target))
    }

    fn set_idle(&self, target: &Operation, is_idle: bool) {
        if is_idle {
            lock(&self.idle).insert(target_of(target));
        } else {
            lock(&self.idle).remove(&target_of(target));
        }
    }

    pub(crate) fn suspect(&self, cluster: &ClusterRef) {
        lock(&self.suspects).insert(cluster.id.clone());
    }

    pub(crate) fn dismiss(&self, cluster: &ClusterRef) {
        lock(&self.suspects).remove(&cluster.id);
    }

    pub(crate) fn is_suspect(&self, cluster: &ClusterRef) -> bool {
        lock(&self.suspects).contains(&cluster.id)
    }
}

pub(crate) fn job(update: &Update) -> Job {
    let ending = match update.status.as_str() {
        "Successful" => return Job::Succeeded,
        "Failed" => "failed",
        "Cancelled" => "was cancelled",
        _ => return Job::Running,
    };
    let mut message = format!("the update {ending}");
    let reasons = convert::issues(&update.errors);
    if !reasons.is_empty() {
        message += &format!(": {reasons}");
    }
    let code = update.errors.first().map_or("", |error| &error.code);
    Job::Failed(Error::new(ErrorKind::Failed, message).with_vendor_code(code))
}

impl Client {
    /// Where the update of an operation's cluster, pool or add-on stands, if it has an open one.
    pub(crate) async fn update_job(&self, operation: &Operation) -> Result<Job> {
        let Some(id) = operation.open_job() else {
            return Ok(Job::NotRead);
        };
        let update = self.read_update(operation, id).await?;
        Ok(update.as_ref().map_or(Job::NotFound, job))
    }

    async fn read_update(&self, target: &Operation, id: &str) -> Result<Option<Update>> {
        let Located { region, name } = arn::locate(&target.cluster)?;
        let eks = self.eks(region)?;
        let request = eks
            .request("DescribeUpdate", Method::GET)
            .path("/clusters/{}/updates/{}", &[name, id]);
        let reply: Option<OneUpdate> = if_present(eks.json(under(target, request)).await)?;
        Ok(reply.map(|reply| reply.update))
    }

    /// Like [`update_of`](Self::update_of), for reads that are made often. It
    /// passes over the clusters of a long listing, and a target that this plan has found idle.
    pub(crate) async fn hidden_update(&self, target: &Operation) -> Result<Option<State>> {
        if !self.caches.updates.needs_look(target) {
            return Ok(None);
        }
        self.update_of(target).await
    }

    /// The state to show if one of the cluster's own updates is in progress.
    pub(crate) async fn running_update(&self, cluster: &ClusterRef) -> Result<Option<State>> {
        let target = operation(OperationKind::Settle, cluster);
        let running = self.update_of(&target).await?;
        if running.is_none() {
            self.caches.updates.dismiss(cluster);
        }
        Ok(running)
    }

    /// The state to show if the `target`'s cluster, pool or add-on has an update in progress. Their
    /// order is not promised, so each is read until it is seen to have ended.
    pub(crate) async fn update_of(&self, target: &Operation) -> Result<Option<State>> {
        let notes = &self.caches.updates;
        let mut ids = if_present(self.update_ids(target).await)?.unwrap_or_default();
        ids.retain(|id| !lock(&notes.ended).contains(id));

        let read = |id: String| async move { self.read_update(target, &id).await };
        let mut running = None;
        for update in read_listed(ids, read).await? {
            if job(&update) == Job::Running {
                let message = format!("{} {} is in progress", update.kind, update.id);
                running = Some(State::new(Phase::Updating, "UPDATING").message(message));
            } else {
                lock(&notes.ended).insert(update.id);
            }
        }
        notes.set_idle(target, running.is_none());
        Ok(running)
    }

    async fn update_ids(&self, target: &Operation) -> Result<Vec<String>> {
        let Located { region, name } = arn::locate(&target.cluster)?;
        let eks = &self.eks(region)?;
        let fetch = |cursor: Option<String>| async move {
            let request = eks
                .request("ListUpdates", Method::GET)
                .path("/clusters/{}/updates", &[name]);
            let page: NamePage = eks.json(paged(under(target, request), cursor)).await?;
            Ok(CursorPage::new(page.names, page.next_token))
        };
        read_by_cursor(String::clone, fetch).await
    }
}

/// An update is found only under the pool or add-on that is the `target`.
fn under(target: &Operation, mut request: Request) -> Request {
    if let Some(pool) = &target.pool {
        request = request.query("nodegroupName", pool);
    }
    if let Some(addon) = &target.addon {
        request = request.query("addonName", addon);
    }
    request
}
