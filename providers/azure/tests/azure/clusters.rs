//! Clusters, in what is particular to AKS.

pub(crate) mod creating;
pub(crate) mod fleets;
pub(crate) mod network;
pub(crate) mod operations;
pub(crate) mod refusals;
pub(crate) mod repairing;
pub(crate) mod settings;
pub(crate) mod sweeping;
pub(crate) mod tags;
pub(crate) mod upgrading;
pub(crate) mod windows;

use anykube_azure::ClusterOptions;
use anykube_core::{Action, ClusterSpec, Plan};
use anykube_testkit::sim::Context;
use anykube_testkit::sim::azure::AzureSim;
use anykube_testkit::suite::{TestResult, World};
use serde_json::Value;

const PUT: &str = "managed_clusters_create_or_update";
const PATCH: &str = "managed_clusters_update_tags";

/// The cluster `prod` with the pool `main` of two nodes, and these options beside its group.
pub(crate) fn prod(world: &World, options: Value) -> ClusterSpec {
    let options: ClusterOptions = serde_json::from_value(options).unwrap();
    let mut spec = world.spec("prod");
    spec.options = spec.options.overlaid(&options.into());
    spec
}

pub(crate) async fn plan(world: &World, spec: &ClusterSpec) -> TestResult<Plan> {
    Ok(world.fleet([spec]).plan().await?)
}

fn actions(plan: &Plan) -> Vec<Action> {
    plan.steps().map(|step| step.action.clone()).collect()
}

/// Why a plan for the spec fails.
pub(crate) async fn refusal(world: &World, spec: &ClusterSpec) -> String {
    match world.fleet([spec]).plan().await {
        Ok(plan) => match plan.errors().next() {
            Some(error) => error.to_string(),
            None => panic!("not refused: {plan}"),
        },
        Err(error) => error.to_string(),
    }
}

pub(crate) fn control<T>(
    world: &World,
    action: impl FnOnce(&mut AzureSim, &Context) -> Result<T, String>,
) -> T {
    world.sim().with(action).unwrap().unwrap()
}

/// Changes something for the whole subscription.
fn set(world: &World, action: impl FnOnce(&mut AzureSim)) {
    world
        .sim()
        .with(|sim: &mut AzureSim, _| action(sim))
        .unwrap();
}

/// The cluster `prod` as the cloud holds it.
pub(crate) fn held(world: &World) -> Value {
    control(world, |sim, now| sim.cluster_json("prod", now))
}

/// The operations of the writes that the cloud took.
fn accepted(world: &World) -> Vec<String> {
    let writes = world.writes().into_iter().filter(|write| write.accepted);
    writes.map(|write| write.call.operation).collect()
}

/// The bodies of the writes that the cloud took.
pub(crate) fn bodies(world: &World) -> Vec<Value> {
    let writes = world.writes().into_iter().filter(|write| write.accepted);
    writes.filter_map(|write| write.request.json()).collect()
}

/// How many requests in the log are of this operation.
fn count(world: &World, operation: &str) -> usize {
    let log = world.sim().log();
    log.iter()
        .filter(|entry| entry.call.operation == operation)
        .count()
}
