//! `--drain` and `--check-nodes` with a real API server behind the simulated cluster.

use std::time::Duration;

use anykube_testkit::kubernetes::{ApiServer, AttachedCluster, Pod};

use crate::world::{Run, World, signal};

const HELD: &str = "budget shop/api holds shop/api-1";

/// The sample cluster, with a pod on `batch` that a budget holds.
async fn with_a_held_pod(server: &ApiServer) -> (World, AttachedCluster) {
    let world = World::new("digitalocean");
    // The API server's own version.
    world.edit("\"1.35\"", "\"1.34\"");
    world.ok("apply -f m.yaml --yes");
    let live = world.sim.contents().clusters.remove(0);
    let cluster = server.attach(&world.sim, &live.id).await.unwrap();
    let batch = live.pools.iter().find(|pool| pool.name == "batch").unwrap();
    let nodes = cluster.nodes_of(&batch.id).await.unwrap();
    let pod = Pod::new("shop", "api-1", &nodes[0]).label("app", "api");
    server.run_pod(&pod).await.unwrap();
    allow_evictions(server, 0).await;
    (world, cluster)
}

async fn allow_evictions(server: &ApiServer, count: u16) {
    let budget = server.set_budget("shop", "api", ("app", "api"), count);
    budget.await.unwrap();
}

async fn has_cordons(server: &ApiServer) -> bool {
    let path = "/api/v1/nodes?fieldSelector=spec.unschedulable%3Dtrue";
    let nodes = server.get(path).await.unwrap();
    !nodes["items"].as_array().unwrap().is_empty()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd and kube-apiserver: run `.ci/run kubernetes`"]
async fn a_drain_that_is_cut_short_uncordons_and_a_rerun_ends_well() {
    let server = ApiServer::start().await.unwrap();
    let (world, _attached) = with_a_held_pod(&server).await;
    let writes = world.writes();
    let delete = "pool delete @ batch -f m.yaml --drain --yes";

    let timed_out = world.run(&format!("{delete} --timeout 4s"));
    timed_out.ends(1).warns(HELD);
    assert!(!has_cordons(&server).await);

    let mut interrupted = world.command(delete).spawn().unwrap();
    while !has_cordons(&server).await {
        assert_eq!(interrupted.try_wait().unwrap(), None);
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    signal(&interrupted, "INT");
    Run::from(interrupted.wait_with_output().unwrap()).ends(130);
    assert!(!has_cordons(&server).await);

    world.edit("machineType: c-2", "machineType: s-2vcpu-4gb");
    let replace = "apply -f m.yaml --allow-replace --drain --check-nodes --yes";
    assert_eq!(world.writes(), writes);
    let timed_out = world.run(&format!("{replace} --timeout 4s"));
    timed_out.ends(1).warns(HELD);
    assert!(!has_cordons(&server).await);
    assert_eq!(server.pods().await.unwrap(), ["shop/api-1"]);

    allow_evictions(&server, 1).await;
    world.ok(replace);
    assert_eq!(server.pods().await.unwrap(), [""; 0]);
    world.assert_converged();
}
