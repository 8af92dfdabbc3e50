//! What an earlier release stored is taken up by this one, and carried to its end.
//!
//! The files in `tests/formats` come from simulators. Never write them again: when a format gains a
//! version, add samples beside them. A test whose `.jsonl` file is absent writes it, and fails so
//! that it is looked at.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anykube::digitalocean::DigitalOcean;
use anykube::provider::json::is_subset;
use anykube::{
    Advance, Capabilities, Checkpoint, ClusterSpec, DeleteCluster, Feature, Fleet, Manifest,
    Operation, Plan, Pools, Progress, Provider, RunState, Scaling,
};
use anykube_testkit::sim::alicloud::AlicloudSim;
use anykube_testkit::sim::aws::AwsSim;
use anykube_testkit::sim::azure::AzureSim;
use anykube_testkit::sim::cloudstack::CloudStackSim;
use anykube_testkit::sim::digitalocean::DigitalOceanSim;
use anykube_testkit::sim::gcp::GcpSim;
use anykube_testkit::sim::tanzu::TanzuSim;
use anykube_testkit::sim::{Exchange, Settings, Simulation, Simulator};
use anykube_testkit::suite::{Fixtures, Harness};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Stands for the simulator's address, whose port differs in each run.
pub(crate) const ENDPOINT: &str = "https://endpoint.invalid";
const DESTROY: &str = "destroy";

type Change = (
    &'static str,
    fn(&Capabilities) -> bool,
    fn(&mut ClusterSpec),
);

/// A cluster's life. Each change is made on the clouds that can make it.
const CHANGES: &[Change] = &[
    ("create", |_| true, |_| {}),
    (
        "resize",
        |_| true,
        |spec| spec.node_pools[0].scaling = Some(Scaling::Fixed(3)),
    ),
    (
        "tag",
        |can| can.has(Feature::ClusterTags),
        |spec| spec.tags = Some([("env".into(), "test".into())].into()),
    ),
    (
        "upgrade",
        |_| true,
        |spec| spec.version = "1.34".parse().unwrap(),
    ),
    ("add a pool", has_several_pools, |spec| {
        spec.node_pools.push(spec.node_pools[0].clone());
        spec.node_pools[2].name = "extra".into();
    }),
    ("change a machine type", has_several_pools, |spec| {
        spec.node_pools[2].machine_types = spec.node_pools[1].machine_types.clone();
    }),
    ("prune", has_several_pools, |spec| {
        spec.node_pools.truncate(2)
    }),
    (
        "remove an add-on",
        |can| can.has(Feature::Addons),
        |spec| spec.addons[0].enabled = false,
    ),
    (
        "install an add-on",
        |can| can.has(Feature::Addons),
        |spec| spec.addons[0].enabled = true,
    ),
    (
        "stop",
        |can| can.has(Feature::StopCluster),
        |spec| spec.state = Some(RunState::Stopped),
    ),
    (
        "start",
        |can| can.has(Feature::StopCluster),
        |spec| spec.state = Some(RunState::Running),
    ),
    (DESTROY, |_| true, |_| {}),
];

fn has_several_pools(can: &Capabilities) -> bool {
    can.pools != Pools::One
}

/// A line of a sample: a change's plan, and the checkpoint with the handles of its first writes.
#[derive(Serialize, Deserialize)]
struct Stored {
    change: String,
    plan: Value,
    checkpoint: Value,
}

pub(crate) fn sample(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/formats", name]
        .iter()
        .collect()
}

/// Reads a stored document, and checks that nothing in it was lost.
pub(crate) fn open<T: DeserializeOwned + Serialize>(stored: &Value) -> T {
    let opened = T::deserialize(stored).unwrap();
    assert!(is_subset(stored, &json!(opened)), "{stored}");
    opened
}

/// `stored` with the dates of creation and the ARNs that `fresh` has in the same places. Those tell
/// namesakes apart, and a simulator gives them by the real time and the order of concurrent creates.
fn with_identities(stored: &Value, fresh: &Value) -> Value {
    match stored {
        Value::Object(fields) => {
            let mut fields = fields.clone();
            for (key, value) in &mut fields {
                let is_identity = key == "created" || key == "arn";
                *value = if is_identity && value.is_string() && fresh[key].is_string() {
                    fresh[key].clone()
                } else {
                    with_identities(value, &fresh[key])
                };
            }
            fields.into()
        }
        Value::Array(items) => {
            let items = items.iter().enumerate();
            items
                .map(|(at, item)| with_identities(item, &fresh[at]))
                .collect()
        }
        other => other.clone(),
    }
}

async fn plan(fleet: &Fleet, change: &str) -> Plan {
    match change {
        DESTROY => fleet.plan_destroy(&DeleteCluster::default()).await,
        _ => fleet.plan().await,
    }
    .unwrap()
}

/// Sends the first writes of `plan`, and gives the checkpoint while their work is in flight.
async fn begin(fleet: &Fleet, sim: &Simulator, plan: Plan) -> Checkpoint {
    sim.hold_clock();
    let advance = fleet.advance(plan).await;
    sim.resume_clock();
    let Advance::Pending { checkpoint, .. } = advance else {
        panic!("nothing is in flight: {advance:?}")
    };
    assert!(
        checkpoint.operations().next().is_some(),
        "there is no handle in {checkpoint:?}"
    );
    checkpoint
}

/// Polls rather than waits, as the time limit of a stored handle ran out long ago.
async fn finish_handle(provider: &dyn Provider, mut handle: Operation) {
    loop {
        match provider.poll(&mut handle).await.unwrap() {
            Progress::Pending(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            end => return assert_eq!(end, Progress::Done, "{handle}"),
        }
    }
}

pub(crate) async fn finish_checkpoint(fleet: &Fleet, mut from: Checkpoint) {
    loop {
        match fleet.advance(from).await {
            Advance::Pending { checkpoint, .. } => from = checkpoint,
            Advance::Failed(failure) => panic!("{failure}"),
            Advance::Done(_) => return,
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Begins a change from its stored plan, and ends it from its stored handles and checkpoint alone.
async fn take_up(change: &str, stored: &Stored, fleet: &Fleet, sim: &Simulator) {
    assert_eq!(stored.change, change);
    let saved: Plan = open(&with_identities(
        &stored.plan,
        &json!(plan(fleet, change).await),
    ));
    let allowed = if saved.destroy {
        saved
    } else {
        fleet.plan_within(&saved).await.unwrap()
    };
    assert_eq!(allowed.errors().next(), None, "{change}");
    let fresh = begin(fleet, sim, allowed).await;
    // The stored handles are old, so the cloud must be past the moment in which it shows what was
    // there before.
    sim.advance_clock(sim.settings().provision / 4);

    let checkpoint: Checkpoint = open(&with_identities(&stored.checkpoint, &json!(fresh)));
    let targets = |of: &Checkpoint| {
        of.operations()
            .map(|handle| (handle.kind, handle.to_string()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        targets(&checkpoint),
        targets(&fresh),
        "the simulator is not where the sample left it"
    );
    let provider = anykube::registry()
        .connect(sim.cloud(), &sim.connection())
        .unwrap();
    for handle in checkpoint.operations() {
        finish_handle(provider.as_ref(), handle.clone()).await;
    }
    finish_checkpoint(fleet, checkpoint).await;
}

async fn make_anew(change: &str, fleet: &Fleet, sim: &Simulator) -> Stored {
    let plan = plan(fleet, change).await;
    let checkpoint = begin(fleet, sim, plan.clone()).await;
    finish_checkpoint(fleet, checkpoint.clone()).await;
    Stored {
        change: change.into(),
        plan: json!(plan),
        checkpoint: json!(checkpoint),
    }
}

async fn live(simulation: impl Simulation) {
    let registry = anykube::registry();
    let sim = Simulator::start(simulation, Settings::default()).unwrap();
    let mut manifest: Manifest = registry
        .load([sample(&format!("{}-v1.yaml", sim.cloud()))])
        .unwrap()
        .remove(0);
    let path = sample(&format!("{}-v1.jsonl", sim.cloud()));
    let text = fs::read_to_string(&path)
        .unwrap_or_default()
        .replace(ENDPOINT, &sim.url());
    let mut lines = text.lines();
    let mut written = String::new();

    let capabilities = registry.rules(sim.cloud()).unwrap().capabilities();
    for (change, _, edit) in CHANGES
        .iter()
        .filter(|(_, possible, _)| possible(capabilities))
    {
        edit(&mut manifest.spec);
        let fleet =
            Fleet::from_manifests(&registry, [manifest.clone()], &sim.connection()).unwrap();
        let fleet = fleet.prune(true).allow_replace(true).timeout(None);
        let carry_out = async {
            match lines.next() {
                Some(line) => {
                    take_up(change, &serde_json::from_str(line).unwrap(), &fleet, &sim).await
                }
                None => written += &format!("{}\n", json!(make_anew(change, &fleet, &sim).await)),
            }
        };
        tokio::time::timeout(Duration::from_secs(120), carry_out)
            .await
            .expect(change);

        let next = plan(&fleet, change).await;
        assert!(next.is_empty(), "after `{change}`:\n{next}");
        assert_eq!(
            sim.contents().clusters.len(),
            usize::from(*change != DESTROY)
        );
        // A cloud may stay busy for a moment after its work has ended.
        sim.advance_clock(sim.settings().provision);
    }
    assert_eq!(lines.next(), None);
    if text.is_empty() {
        fs::write(&path, written.replace(&sim.url(), ENDPOINT)).unwrap();
    }
    assert!(written.is_empty(), "{} was absent or short", path.display());
}

#[tokio::test]
async fn version_1_is_carried_out_on_alicloud() {
    live(AlicloudSim::default()).await;
}

#[tokio::test]
async fn version_1_is_carried_out_on_aws() {
    live(AwsSim::default()).await;
}

#[tokio::test]
async fn version_1_is_carried_out_on_azure() {
    live(AzureSim::default()).await;
}

#[tokio::test]
async fn version_1_is_carried_out_on_cloudstack() {
    live(CloudStackSim::default()).await;
}

#[tokio::test]
async fn version_1_is_carried_out_on_digitalocean() {
    live(DigitalOceanSim::default()).await;
}

#[tokio::test]
async fn version_1_is_carried_out_on_gcp() {
    live(GcpSim::default()).await;
}

#[tokio::test]
async fn version_1_is_carried_out_on_tanzu() {
    live(TanzuSim::default()).await;
}

#[tokio::test]
async fn a_fixture_of_version_1_replays() {
    let harness = Harness::new::<DigitalOcean>(
        "nyc1",
        ["1.32", "1.33", "1.34"],
        ["s-1vcpu-2gb", "s-2vcpu-4gb"],
    )
    .simulation(DigitalOceanSim::default);
    let fixtures = Fixtures::new(harness, sample(""));
    let replay = fixtures.replay("fixture-v1", async |tape| {
        let locations = tape
            .step(
                "list locations",
                tape.world().provider().catalog().locations(),
            )
            .await?;
        assert!(!locations.is_empty());
        Ok(())
    });
    assert!(replay.await.unwrap().contains("nyc1"));
}

#[test]
fn a_later_version_is_refused_by_number() {
    fn refusal<T: DeserializeOwned>(mut document: Value) -> String {
        document["format"] = 3.into();
        T::deserialize(document).err().unwrap().to_string()
    }
    let first_line = |name| -> Value {
        serde_json::from_str(
            fs::read_to_string(sample(name))
                .unwrap()
                .lines()
                .next()
                .unwrap(),
        )
        .unwrap()
    };
    let stored = first_line("digitalocean-v1.jsonl");
    let checkpoint: Checkpoint = open(&stored["checkpoint"]);
    for error in [
        refusal::<Plan>(stored["plan"].clone()),
        refusal::<Checkpoint>(stored["checkpoint"].clone()),
        refusal::<Operation>(json!(checkpoint.operations().next())),
        refusal::<Exchange>(first_line("fixture-v1.jsonl")),
    ] {
        assert!(error.contains("format 3 needs a newer anykube"), "{error}");
    }
}
