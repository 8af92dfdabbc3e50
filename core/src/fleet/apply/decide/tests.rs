//! Decisions on their own, from snapshots that are written out here.

use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::fleet::apply::snapshot::{Read, Undecided};
use crate::fleet::apply::write::Write;
use crate::fleet::plan::observe::Listing;
use crate::fleet::plan::{creation_edits, first_call};
use crate::{Capabilities, DeleteCluster, Feature, Impact, Pools, Scope, Timestamp};

const OWNER: &str = "us";

struct AnyCloud;

impl Rules for AnyCloud {
    fn capabilities(&self) -> &Capabilities {
        const ALL: Capabilities = Capabilities::new(Pools::Any, Impact::InPlace, Feature::ALL);
        &ALL
    }
}

fn cluster(id: &str, created: i64) -> Cluster {
    let mut cluster = Cluster::new(id, "prod", "here", State::new(Phase::Ready, "running"));
    cluster.owner = Some(OWNER.into());
    cluster.created = Timestamp::from_second(created).ok();
    cluster
}

/// One step, and the clusters that its reads show.
struct Case {
    spec: ClusterSpec,
    action: Action,
    history: History,
    clusters: Vec<Cluster>,
    may_be_resumed: bool,
    /// The one that the plan names.
    former_owner: Option<&'static str>,
    /// The plan's steps, one to a stage. The one that decides is taken to be the first.
    planned: Vec<Action>,
}

impl Case {
    fn new(action: Action, clusters: Vec<Cluster>) -> Self {
        Self {
            spec: ClusterSpec::new("prod", "here", "1.35.1".parse().unwrap()),
            action,
            history: History::default(),
            clusters,
            may_be_resumed: false,
            former_owner: None,
            planned: Vec::new(),
        }
    }

    fn deleting(cluster: Cluster) -> Self {
        let action = Action::DeleteCluster {
            request: DeleteCluster::default(),
            associated: Vec::new(),
        };
        Self::new(action, vec![cluster])
    }

    /// A step whose own create has made `ours`, just after another run made `theirs`.
    fn with_a_twin() -> Self {
        let version = "1.35.1".parse().unwrap();
        let twins = vec![cluster("ours", 2), cluster("theirs", 1)];
        let mut case = Self::new(Action::CreateCluster { version }, twins);
        case.history.own_id = Some("ours".into());
        case.history.created = Some(case.clusters[0].reference());
        case
    }

    /// A step that takes over the one pool of our cluster, which has this mark.
    fn taking_over(mark: &str) -> Self {
        let mut pool = NodePool::new("p1", "web", State::new(Phase::Ready, "running"));
        pool.marks.owner = Some(mark.into());
        let mut cluster = cluster("ours", 1);
        cluster.node_pools = Some(vec![pool]);
        let action = Action::TakeOverPool {
            name: "web".into(),
            id: "p1".into(),
        };
        let mut case = Self::new(action, vec![cluster]);
        case.spec.former_owner = Some("sre".into());
        case.former_owner = Some("sre");
        case
    }

    /// The decision in a few words.
    fn decide(mut self) -> String {
        let mut steps = Vec::new();
        for (stage, action) in self.planned.into_iter().enumerate() {
            steps.push(Step {
                stage,
                ..Step::in_place(action, Vec::new())
            });
        }
        let plan = json!({
            "name": "prod", "location": "here", "owner": OWNER, "provider": "any", "scope": {},
            "unmarked": false, "condition": "change", "steps": steps, "leftOverPools": [],
            "unmanagedPools": [], "warnings": [], "formerOwner": self.former_owner,
            "state": self.clusters.first().map(|cluster| &cluster.state),
        });
        let first = first_call(&AnyCloud, &self.spec, &self.spec.version);
        let step = Step {
            stage: 0,
            action: self.action,
            impact: Impact::InPlace,
            edits: creation_edits(&first),
            nodes: None,
            max_nodes: None,
            successor: None,
        };
        let task = Task {
            plan: &serde_json::from_value(plan).unwrap(),
            spec: &self.spec,
            owner: OWNER,
            rules: &AnyCloud,
            prune: false,
            cluster: Some(&ClusterRef::new("ours", Scope::at("here"))),
        };
        let mut snapshot = Snapshot::default();
        loop {
            let mut decider = Decider {
                task,
                step: &step,
                snapshot: &snapshot,
                history: &mut self.history,
                may_be_resumed: self.may_be_resumed,
                is_late: false,
            };
            match decider.decide() {
                Ok(decision) => return describe(&decision),
                Err(Undecided::Failed(error)) => return format!("{:?}", error.kind()),
                Err(Undecided::Needs(read)) => answer(*read, &self.clusters, &mut snapshot),
            }
        }
    }
}

fn answer(read: Read, clusters: &[Cluster], snapshot: &mut Snapshot) {
    match read {
        Read::Listing(_) => snapshot.listing = Some(Arc::new(Listing::new(clusters.to_vec()))),
        Read::Cluster(wanted, _) => {
            let found = clusters.iter().find(|cluster| cluster.id == wanted.id);
            let seen = found.map(|cluster| Arc::new(SeenCluster::new(cluster.clone())));
            snapshot.clusters.insert(wanted.id, seen);
        }
        _ => panic!("these steps need no other read"),
    }
}

fn describe(decision: &Decision) -> String {
    match decision {
        Decision::Done => "done".into(),
        Decision::Write(write @ Write::On(cluster, _)) => format!("{} {cluster}", write.key()),
        Decision::Write(write) => write.key(),
        Decision::Await(work) if work.ends_when_degraded => format!("wait for {work} to rest"),
        Decision::Await(work) => format!("wait for {work}"),
        Decision::Pause(_) => "pause".into(),
        Decision::IfItLasts(suspicion, _) => format!("suspect {suspicion:?}"),
    }
}

#[test]
fn a_delete_needs_our_mark_our_name_and_no_protection() {
    let decide = |change: fn(&mut Cluster)| {
        let mut cluster = cluster("ours", 1);
        change(&mut cluster);
        Case::deleting(cluster).decide()
    };
    assert_eq!(decide(|_| {}), "delete-cluster ours");
    assert_eq!(decide(|it| it.owner = None), "OutOfDate");
    assert_eq!(decide(|it| it.owner = Some("them".into())), "OutOfDate");
    assert_eq!(decide(|it| it.name = "other".into()), "OutOfDate");
    assert_eq!(decide(|it| it.protected = true), "Refused");
    assert_eq!(
        decide(|it| it.protection_unknown = Some("denied".into())),
        "Refused"
    );
}

#[test]
fn a_pool_is_taken_only_from_the_planned_former_owner_and_after_its_cluster() {
    assert!(
        Case::taking_over("sre")
            .decide()
            .starts_with("update-pool p1")
    );
    assert_eq!(Case::taking_over(OWNER).decide(), "done");
    assert_eq!(Case::taking_over("third").decide(), "OutOfDate");

    let mut edited = Case::taking_over("third");
    edited.spec.former_owner = Some("third".into());
    assert_eq!(edited.decide(), "OutOfDate");

    let mut taken_back = Case::taking_over("sre");
    taken_back.clusters[0].owner = Some("sre".into());
    assert_eq!(taken_back.decide(), "suspect Missing");
}

#[test]
fn a_degraded_cluster_that_keeps_refusing_is_given_up_and_a_ready_one_is_not() {
    let decide = |phase, refusals| {
        let mut case = Case::taking_over("sre");
        case.clusters[0].state.phase = phase;
        case.history.busy_refusals = refusals;
        case.decide()
    };
    let most = degraded::MOST_REFUSALS;
    assert!(decide(Phase::Degraded, most - 1).starts_with("update-pool"));
    assert_eq!(decide(Phase::Degraded, most), "Failed");
    assert!(decide(Phase::Ready, most).starts_with("update-pool"));
}

fn mending() -> Action {
    Action::CreatePool {
        name: "spare".into(),
    }
}

fn upgrade() -> Action {
    Action::UpgradeCluster {
        to: "1.35.1".parse().unwrap(),
        more_hops: false,
    }
}

/// The decision of the first of these steps, in a cluster that is in this phase.
fn first_decision(phase: Phase, planned: Vec<Action>) -> String {
    let mut case = Case::taking_over(OWNER);
    case.clusters[0].state.phase = phase;
    case.action = planned[0].clone();
    case.planned = planned;
    case.decide()
}

#[test]
fn only_a_wait_before_mending_ends_when_the_cluster_turns_degraded() {
    let wait = || Action::WaitForCluster;
    for (phase, planned, ends) in [
        (Phase::Updating, vec![mending()], true),
        (Phase::Updating, vec![wait(), mending(), upgrade()], true),
        (Phase::Updating, vec![wait(), upgrade(), mending()], false),
        (Phase::Updating, vec![wait()], false),
        (Phase::Updating, vec![upgrade()], false),
        (Phase::Degraded, vec![upgrade()], false),
        (Phase::Creating, vec![wait(), mending()], false),
        (Phase::Creating, vec![mending()], false),
    ] {
        let rest = if ends { " to rest" } else { "" };
        let expected = format!("wait for cluster ours{rest}");
        assert_eq!(
            first_decision(phase, planned.clone()),
            expected,
            "{planned:?}"
        );
    }
}

#[test]
fn a_pool_is_not_waited_for_once_its_cluster_has_come_out_degraded() {
    let decide = |phase, next| {
        let wait = Action::WaitForPool {
            name: "web".into(),
            id: "p1".into(),
        };
        first_decision(phase, vec![wait, Action::WaitForCluster, next])
    };
    let waiting = "wait for pool p1 of cluster ours";
    assert_eq!(decide(Phase::Degraded, mending()), "done");
    assert_eq!(decide(Phase::Degraded, upgrade()), waiting);
    assert_eq!(decide(Phase::Ready, mending()), waiting);
}

#[test]
fn one_read_does_not_prove_a_cluster_gone() {
    assert_eq!(
        Case::deleting(cluster("another", 1)).decide(),
        "suspect AlreadyGone"
    );
}

#[test]
fn a_step_creates_one_cluster_at_most() {
    let mut case = Case::with_a_twin();
    case.clusters.clear();
    assert_eq!(case.decide(), "suspect Missing");

    let mut case = Case::with_a_twin();
    case.clusters.clear();
    case.history = History::default();
    assert_eq!(case.decide(), "create-cluster");
}

#[test]
fn a_twin_is_withdrawn_only_if_it_is_our_own_new_one_and_the_other_is_sound() {
    let decide = |change: fn(&mut Case)| {
        let mut case = Case::with_a_twin();
        change(&mut case);
        case.decide()
    };
    assert_eq!(decide(|_| {}), "delete-cluster ours");
    assert_eq!(
        decide(|case| case.history.own_id = None),
        "suspect TwinsStay"
    );
    assert_eq!(decide(|case| case.may_be_resumed = true), "Ambiguous");
    assert_eq!(
        decide(|case| case.clusters[0].protected = true),
        "Ambiguous"
    );
    assert_eq!(decide(|case| case.clusters[0].owner = None), "Ambiguous");
    assert_eq!(
        decide(|case| case.clusters[1].state.phase = Phase::Failed),
        "suspect TwinsStay"
    );
    assert_eq!(
        decide(|case| case.clusters[1] = cluster("theirs", 3)),
        "suspect TwinAbandoned"
    );
}
