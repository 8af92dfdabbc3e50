//! What fleets cost in requests, time and memory. The simulators run in this process, and each
//! measured run of `anykube` or OpenTofu in another.
//!
//! `cargo bench -p anykube-cli` runs every group. Name some after `--` to run only those:
//! `validate`, `plan`, `create`, `growth`, `quota` and `buckets` (which both take minutes) and
//! `peer` (which needs `ANYKUBE_PEER`).

mod buckets;
mod fleet;
mod growth;
mod measure;
mod peer;
mod quota;

use std::error::Error;
use std::time::Duration;

use anykube_testkit::sim::aws::AwsSim;
use anykube_testkit::sim::azure::AzureSim;
use anykube_testkit::sim::digitalocean::DigitalOceanSim;
use anykube_testkit::sim::gcp::GcpSim;
use anykube_testkit::sim::{Settings, Simulation, Simulator, alicloud, cloudstack, tanzu};

use crate::fleet::{Bench, POOLS, TWO_POOLS, ready_cluster, regional_cluster};
use crate::measure::{Cost, median};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
type Group = (&'static str, fn() -> Result);

const LATENCY: Duration = Duration::from_millis(50);
const MINUTE: Duration = Duration::from_secs(60);
const SHORT_PROVISIONING: Duration = Duration::from_secs(6);
const GROUPS: [Group; 7] = [
    ("validate", validate),
    ("plan", plans),
    ("create", create),
    ("peer", peer::compare),
    ("growth", growth::run),
    ("quota", quota::run),
    ("buckets", buckets::run),
];

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let Some(command) = arguments.strip_prefix(&[measure::FLAG.to_string()]) {
        return measure::run_and_report(command);
    }
    if arguments == [peer::eks::FLAG] {
        return peer::eks::compare();
    }
    if arguments == [peer::gke::FLAG] {
        return peer::gke::compare();
    }
    // `cargo test --benches` passes no `--bench`, and a benchmark is no test.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let names: Vec<&String> = arguments
        .iter()
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    if let Some(unknown) = names
        .iter()
        .find(|name| GROUPS.iter().all(|(group, _)| group != *name))
    {
        return Err(format!(
            "there is no group `{unknown}`: the groups are {:?}",
            GROUPS.map(|group| group.0)
        )
        .into());
    }
    println!("| Work | Requests | Wall time | CPU time | Peak memory |\n|---|--:|--:|--:|--:|");
    GROUPS
        .iter()
        .filter(|(group, _)| names.is_empty() || names.iter().any(|name| name == group))
        .try_for_each(|(_, run)| run())
}

fn start(simulation: impl Simulation, provision: Duration) -> Result<Bench> {
    let mut settings = Settings::default();
    settings.latency = LATENCY;
    settings.provision = provision;
    settings.keep_log = false;
    Bench::new(Simulator::start(simulation, settings)?)
}

fn row(work: &str, cost: Cost) {
    let Cost {
        requests,
        wall,
        cpu,
        peak_kib,
    } = cost;
    let (wall, cpu, memory) = (
        wall.as_secs_f64(),
        cpu.as_secs_f64(),
        peak_kib as f64 / 1024.0,
    );
    println!("| {work} | {requests} | {wall:.3} s | {cpu:.3} s | {memory:.1} MiB |");
}

fn validate() -> Result {
    let bench = start(DigitalOceanSim::default(), SHORT_PROVISIONING)?;
    bench.write_new_clusters(1)?;
    row(
        "`validate`, one manifest",
        median(21, || bench.anykube(&["validate"]))?,
    );
    Ok(())
}

fn plans() -> Result {
    plan::<DigitalOceanSim>(&[1, 100, 1_000, 10_000], &POOLS, None)?;
    plan::<alicloud::AlicloudSim>(&[1, 100, 1_000], &POOLS, Some("metrics-server"))?;
    plan::<AwsSim>(&[1, 100, 1_000], &TWO_POOLS, None)?;
    plan_among_strangers(100, 900)?;
    plan::<AzureSim>(&[1, 100, 1_000], &TWO_POOLS, None)?;
    plan_regional(&[1, 100, 1_000])?;
    plan::<cloudstack::CloudStackSim>(&[1, 100, 1_000], &POOLS, None)?;
    plan::<tanzu::TanzuSim>(&[1, 100, 1_000], &POOLS, None)
}

fn plan<S: Simulation + Default>(sizes: &[usize], pools: &[&str], addon: Option<&str>) -> Result {
    for &clusters in sizes {
        let bench = start(S::default(), SHORT_PROVISIONING)?;
        bench.seed(clusters, pools, addon)?;
        row(
            &format!("No-change plan, {}, {clusters}", bench.sim.cloud()),
            bench.unchanged_plan()?,
        );
    }
    Ok(())
}

/// EKS lists names alone, so a plan has to read other owners' clusters to see whose they are.
fn plan_among_strangers(ours: usize, theirs: usize) -> Result {
    let bench = start(AwsSim::default(), SHORT_PROVISIONING)?;
    bench.seed(ours, &TWO_POOLS, None)?;
    for index in ours..ours + theirs {
        bench.sim.seed(&ready_cluster(index, "others", &TWO_POOLS));
    }
    row(
        &format!("No-change plan, aws, {ours} beside {theirs} of another owner"),
        bench.unchanged_plan()?,
    );
    Ok(())
}

/// GKE's node counts come from Compute, which has a group for each pool in each zone.
fn plan_regional(sizes: &[usize]) -> Result {
    for &clusters in sizes {
        let bench = start(GcpSim::default(), SHORT_PROVISIONING)?;
        for index in 0..clusters {
            bench.sim.seed(&regional_cluster(index));
        }
        bench.write_what_stands(None)?;
        row(
            &format!("No-change plan, gcp, {clusters} with two pools in three zones"),
            bench.unchanged_plan()?,
        );
    }
    Ok(())
}

fn create() -> Result {
    let bench = start(DigitalOceanSim::default(), SHORT_PROVISIONING)?;
    bench.write_new_clusters(20)?;
    row(
        "Create 20, digitalocean, 6 s of provisioning",
        bench.anykube(&["apply", "--yes"])?,
    );
    Ok(())
}
