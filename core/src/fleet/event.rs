use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Action, ClusterId, Error, Hold, Operation, State};

/// Something that happened to a step. See [`Fleet::on_event`](crate::Fleet::on_event).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Event {
    /// When it happened.
    pub time: Timestamp,
    /// The cluster's name.
    pub cluster: String,
    /// The cluster's id, from the moment that it is known.
    pub cluster_id: Option<ClusterId>,
    /// The cluster's place in [`Plan::clusters`](crate::Plan::clusters).
    pub cluster_index: usize,
    /// The step's place in [`ClusterPlan::steps`](crate::ClusterPlan::steps).
    pub step_index: usize,
    /// What the step does.
    pub action: Action,
    /// What happened.
    pub kind: EventKind,
}

/// What an [`Event`] reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EventKind {
    /// The step has begun.
    Started,
    /// The cloud accepted a write. The handle has the resource's id, and comes before any wait.
    Accepted(Operation),
    /// The cluster or pool that the step is to create exists: the reply to its create was lost, or
    /// another run made it. The handle has its id, and comes before any wait.
    Found(Operation),
    /// The state of what the step waits for has changed.
    Waiting(State),
    /// A request did not get through, or its outcome is unclear. The step carries on.
    Delayed(Error),
    /// The step is done.
    Done,
    /// The step has failed.
    Failed(Error),
}

/// Something that happened to a cluster's check: the comparison with its spec after its last step,
/// and then the [gates'](crate::Gate::after_cluster) turn. See
/// [`Fleet::on_check`](crate::Fleet::on_check).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CheckEvent {
    /// When it happened.
    pub time: Timestamp,
    /// The cluster's name.
    pub cluster: String,
    /// The cluster's place in [`Plan::clusters`](crate::Plan::clusters). Those of earlier waves
    /// that the plan leaves out are counted on from its last.
    pub cluster_index: usize,
    /// What happened. A check writes nothing.
    pub kind: EventKind,
}

/// Something that happened to a wave after wave 0. See [`Fleet::on_wave`](crate::Fleet::on_wave).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WaveEvent {
    /// When it happened.
    pub time: Timestamp,
    /// The wave whose turn it is.
    pub wave: u32,
    /// What happened.
    pub kind: WaveEventKind,
}

/// What a [`WaveEvent`] reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WaveEventKind {
    /// It waits for these clusters of earlier waves, which may yet come right.
    Waiting(Vec<Hold>),
    /// The earlier waves are well, and are now left to run for this long: the soak, or what is
    /// left of the [settling time](crate::Timing::settle) since the run began.
    Soaking(Duration),
    /// Its clusters may start.
    Started,
    /// Neither it nor any later wave will start, because of these clusters.
    HeldBack(Vec<Hold>),
}
