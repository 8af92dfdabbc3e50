//! `--drain` and `--check-nodes`, as far as they go without an API server.
//!
//! Each test has the cloud refuse its kubeconfig, or points that at loopback.

use std::net::TcpListener;
use std::sync::mpsc;

use anykube_testkit::sim::{ApiAccess, CallKind, Fault, FaultRule, Refusal};

use crate::world::{Run, World};

/// A cloud with its sample, which gives out no kubeconfig.
fn sealed(cloud: &'static str) -> World {
    let world = World::applied(cloud);
    let refusal = Fault::Refuse(Refusal::Forbidden);
    let rule = FaultRule::on(CallKind::ReadKubeconfig, refusal);
    world.sim.inject(rule.always());
    world.sim.take_log();
    world
}

/// Leaves the pool `batch` over.
fn without_batch(world: &World) {
    let text = world.read("m.yaml");
    let (start, rest) = text.split_once("  - name: batch").unwrap();
    let (_, end) = rest.split_once("addons:").unwrap();
    world.write("m.yaml", &format!("{start}addons:{end}"));
}

fn asked_for_a_kubeconfig(world: &World) -> bool {
    let log = world.sim.log();
    log.iter()
        .any(|entry| entry.call.action == CallKind::ReadKubeconfig)
}

fn first_plan(run: &Run) -> serde_json::Value {
    let json = run.json();
    json.get("plan").unwrap_or(&json)["clusters"][0].clone()
}

#[test]
fn a_cloud_without_a_node_label_is_refused_before_anything_is_read_or_written() {
    let world = sealed("tanzu");
    without_batch(&world);
    world.ok("plan -f m.yaml --prune");
    for command in ["plan", "apply --yes"] {
        let run = world.refused(&format!("{command} -f m.yaml --prune --drain -o json"));
        assert_eq!(first_plan(&run)["condition"], "refused");
    }
    world.refused("pool delete @ batch -P --yes --drain");
    assert!(!asked_for_a_kubeconfig(&world));
}

#[test]
fn an_api_that_hangs_up_fails_the_drain_before_the_pool_is_touched() {
    let world = World::applied("digitalocean");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut access = ApiAccess::default();
    access.server = format!("http://{}", listener.local_addr().unwrap());
    access.token = "dummy-token-of-the-cluster".into();
    let cluster = world.sim.contents().clusters.remove(0).id;
    world.sim.set_api_access(&cluster, Some(access));
    let (called, calls) = mpsc::channel();
    std::thread::spawn(move || {
        for _connection in listener.incoming() {
            called.send(()).ok();
        }
    });
    without_batch(&world);

    for command in ["apply -f m.yaml --prune", "pool delete @ batch -P"] {
        let run = world.refused(&format!("{command} --drain --yes --timeout 2s"));
        assert!(calls.try_iter().count() > 0, "{}", run.both());
        assert!(!run.both().contains("dummy-token"), "{}", run.both());
    }
}

#[test]
fn a_cluster_whose_kubeconfig_is_refused_keeps_its_pools() {
    let world = sealed("digitalocean");
    without_batch(&world);
    world.ok("plan -f m.yaml --prune --drain");
    assert!(!asked_for_a_kubeconfig(&world));

    world.refused("apply -f m.yaml --yes --prune --drain --timeout 2s");
    assert!(asked_for_a_kubeconfig(&world));
    world.sim.take_log();
    world.refused("pool delete @ batch -P --yes --drain --timeout 2s");
    assert!(asked_for_a_kubeconfig(&world));

    // No successor is built for a pool that could not be drained.
    world.edit("s-2vcpu-4gb", "s-4vcpu-8gb");
    let replace = "apply -f m.yaml --yes --allow-replace --drain --timeout 2s";
    world.refused(replace);
}

#[test]
fn a_cluster_that_cannot_be_reached_fails_the_check_of_its_nodes() {
    let world = sealed("digitalocean");
    let run = world.refused("apply -f m.yaml --yes --check-nodes --timeout 2s -o json");
    assert_eq!(run.json()["report"]["clusters"][0]["check"], "failed");
    assert!(asked_for_a_kubeconfig(&world));
}

#[test]
fn a_plan_that_ends_nodes_points_to_the_drain() {
    let world = sealed("aws");
    without_batch(&world);
    world
        .ok("plan -f m.yaml --prune")
        .warns("`--drain` empties a pool")
        .warns("docs/draining.md");
    let drained = world.ok("plan -f m.yaml --prune --drain");
    assert!(!drained.err.contains("budgets"), "{}", drained.err);
}

#[test]
fn a_saved_plan_that_drains_needs_the_flag_again() {
    let world = sealed("digitalocean");
    without_batch(&world);
    world
        .ok("plan -f m.yaml --prune --drain --out saved")
        .warns("apply --plan saved --drain");

    let apply = "apply -f m.yaml --yes --plan saved --timeout 2s";
    world.refused(apply).warns("give `--drain` again");
    assert!(!asked_for_a_kubeconfig(&world));

    let run = world.refused(&format!("{apply} --drain -o json"));
    assert_eq!(first_plan(&run)["condition"], "change");
    assert!(asked_for_a_kubeconfig(&world));
}

#[test]
fn a_way_to_reach_the_cluster_is_refused_where_nothing_uses_it() {
    let world = World::new("digitalocean");
    world
        .refused("apply -f m.yaml --yes --admin")
        .warns("`--admin` is only for `--drain` and `--check-nodes`");
    world
        .refused("pool delete @ batch -P --yes --allow-program doctl")
        .warns("`--allow-program` is only for `--drain`");
}
