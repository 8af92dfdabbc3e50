//! What goes wrong in the running of real fleets, played against a simulator and judged by its log
//! and contents.

mod absence;
mod addons;
mod capacity;
mod completion;
mod constraints;
mod counting;
mod deadlines;
mod destroying;
mod drift;
mod emptying;
mod events;
mod failures;
mod gates;
mod grouping;
mod handing_over;
mod managed;
mod mending;
mod mistakes;
mod on_call;
mod ownership;
mod pacing;
mod racing;
mod reading;
mod removals;
mod repairing;
mod replacing;
mod required;
mod resuming;
mod secrets;
mod selecting;
mod silence;
mod status;
mod succession;
mod surprises;
mod sweeping;
mod upgrading;
mod waves;
mod withdrawing;

use std::fmt::Display;
use std::net::Ipv4Addr;
use std::time::Duration;

use anykube_core::{
    Advance, Checkpoint, ClusterSpec, Condition, Error, Fleet, Plan, Report, Scaling, Version,
};
use tokio::net::TcpSocket;

use super::case::{Case, grouped};
use super::{TestResult, World};
use crate::sim::{Call, CallKind, ClusterView, Meddling, SeedCluster};

pub(super) fn cases() -> Vec<Case> {
    let groups = [
        grouped("absence", absence::cases()),
        grouped("addons", addons::cases()),
        grouped("capacity", capacity::cases()),
        grouped("completion", completion::cases()),
        grouped("constraints", constraints::cases()),
        grouped("counting", counting::cases()),
        grouped("deadlines", deadlines::cases()),
        grouped("destroying", destroying::cases()),
        grouped("drift", drift::cases()),
        grouped("emptying", emptying::cases()),
        grouped("events", events::cases()),
        grouped("failures", failures::cases()),
        grouped("gates", gates::cases()),
        grouped("grouping", grouping::cases()),
        grouped("handing_over", handing_over::cases()),
        grouped("managed", managed::cases()),
        grouped("mending", mending::cases()),
        grouped("mistakes", mistakes::cases()),
        grouped("on_call", on_call::cases()),
        grouped("ownership", ownership::cases()),
        grouped("pacing", pacing::cases()),
        grouped("racing", racing::cases()),
        grouped("reading", reading::cases()),
        grouped("removals", removals::cases()),
        grouped("repairing", repairing::cases()),
        grouped("replacing", replacing::cases()),
        grouped("required", required::cases()),
        grouped("resuming", resuming::cases()),
        grouped("secrets", secrets::cases()),
        grouped("selecting", selecting::cases()),
        grouped("silence", silence::cases()),
        grouped("status", status::cases()),
        grouped("succession", succession::cases()),
        grouped("surprises", surprises::cases()),
        grouped("sweeping", sweeping::cases()),
        grouped("upgrading", upgrading::cases()),
        grouped("waves", waves::cases()),
        grouped("withdrawing", withdrawing::cases()),
    ];
    groups.into_iter().flatten().map(Case::simulated).collect()
}

/// `spec` with this many nodes in its first pool.
fn resized(spec: &ClusterSpec, count: u32) -> ClusterSpec {
    let mut spec = spec.clone();
    spec.node_pools[0].scaling = Some(Scaling::Fixed(count));
    spec
}

/// Such as `1.35` for any 1.35.x.
fn minor_of(version: &Version) -> TestResult<Version> {
    Ok(format!("{}.{}", version.major(), version.minor()).parse()?)
}

/// A full version in the same style, with a patch number that no catalogue has.
fn later_patch(full: &str) -> TestResult<String> {
    let version: Version = full.parse()?;
    let minor = minor_of(&version)?;
    let patch = version.patch().ok_or("the version has no patch")?;
    Ok(full.replacen(
        &format!("{minor}.{patch}"),
        &format!("{minor}.{}", patch + 50),
        1,
    ))
}

/// Whether a call asks which clusters exist. `by_name` says that the provider may ask for just one.
fn is_look_up(call: &Call, by_name: bool) -> bool {
    let reads_one = call.action == CallKind::Read && call.cluster.is_some();
    call.action == CallKind::ListClusters || (by_name && reads_one)
}

fn steps(plan: &Plan) -> Vec<&anykube_core::Action> {
    plan.steps().map(|step| &step.action).collect()
}

/// A plan as it is shown, however its lines are wrapped.
fn text(plan: &Plan) -> String {
    plan.to_string()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// A checkpoint after it has been stored and read again.
fn stored(checkpoint: &Checkpoint) -> Checkpoint {
    let json = serde_json::to_string(checkpoint).expect("a checkpoint can be stored");
    serde_json::from_str(&json).expect("a stored checkpoint can be read")
}

/// Calls `advance` until the run has work running in the cloud, or has ended.
async fn advance_until_running(fleet: &Fleet, from: impl Into<Checkpoint>) -> Advance {
    let mut next = from.into();
    loop {
        match fleet.advance(next).await {
            Advance::Pending {
                checkpoint, after, ..
            } if checkpoint.operations().next().is_none() => {
                tokio::time::sleep(after).await;
                next = stored(&checkpoint);
            }
            other => return other,
        }
    }
}

/// The checkpoint of a run that must not have ended.
fn pending(advance: Advance) -> TestResult<Checkpoint> {
    match advance {
        Advance::Pending { checkpoint, .. } => Ok(stored(&checkpoint)),
        ended => Err(format!("the run has ended already: {ended:?}").into()),
    }
}

async fn advance_until_ended(fleet: &Fleet, from: impl Into<Checkpoint>) -> Result<Report, Error> {
    let mut next = from.into();
    loop {
        match fleet.advance(next).await {
            Advance::Done(report) => return Ok(report),
            Advance::Failed(failure) => return Err(failure.into()),
            Advance::Pending {
                checkpoint, after, ..
            } => {
                tokio::time::sleep(after).await;
                next = stored(&checkpoint);
            }
        }
    }
}

/// The error of a plan's only cluster, which must be in this condition and have no step.
#[track_caller]
fn verdict(plan: &Plan, condition: Condition) -> Error {
    match &plan.clusters[..] {
        [only] if only.condition == condition && only.steps.is_empty() => only.error.clone(),
        _ => None,
    }
    .unwrap_or_else(|| panic!("expected one cluster that is {condition:?}, with no step:\n{plan}"))
}

#[track_caller]
fn assert_mentions(text: &impl Display, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "`{word}` is missing from: {text}");
    }
}

/// Why `result` failed, as it must have.
#[track_caller]
fn failure<T, E>(result: Result<T, E>) -> E {
    result.err().expect("this should have failed")
}

impl World {
    /// The step limit for work that a test keeps from ever ending, so that a slow machine only
    /// waits longer.
    fn soon(&self) -> Duration {
        self.provision() * 5 / 2
    }

    #[track_caller]
    fn assert_no_writes(&self) {
        let sent: Vec<_> = self
            .writes()
            .into_iter()
            .map(|write| write.call.operation)
            .collect();
        assert!(sent.is_empty(), "these writes were sent: {sent:?}");
    }

    /// How many writes of this kind were sent, accepted or not.
    fn sent(&self, action: CallKind) -> usize {
        self.writes()
            .iter()
            .filter(|write| write.call.action == action)
            .count()
    }

    /// The first cluster as it was just before each accepted write of this kind.
    fn before_each(&self, action: CallKind) -> Vec<ClusterView> {
        let writes = self
            .writes()
            .into_iter()
            .filter(|write| write.accepted && write.call.action == action);
        writes
            .filter_map(|write| write.before?.clusters.into_iter().next())
            .collect()
    }

    /// An unmarked cluster without pools, at the samples' location.
    fn stranger(&self, name: &str) -> SeedCluster {
        SeedCluster {
            location: Some(self.harness.cluster.location.clone()),
            ..SeedCluster::new(name)
        }
    }

    /// Resizes a pool as an autoscaler or a colleague would.
    fn set_count(&self, cluster: &ClusterView, pool: &str, count: u32) -> TestResult {
        Ok(self.sim().meddle(&Meddling::SetCount {
            cluster: cluster.id.clone(),
            pool: pool.into(),
            count,
        })?)
    }

    /// This world behind a loopback port that refuses connections. The socket keeps others from
    /// taking the port.
    fn unreachable(&self) -> TestResult<(Self, TcpSocket)> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let old = self.sim().url();
        let new = format!("http://{}", socket.local_addr()?);
        Ok((
            self.with_variables(|value| value.replace(&old, &new)),
            socket,
        ))
    }
}
