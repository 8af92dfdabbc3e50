//! What only Azure does.

use anykube_testkit::sim::azure::{AzureSim, GROUP, OTHER_GROUP};
use anykube_testkit::sim::{CallKind, Stage};

use crate::world::World;

const APPLY: &str = "apply -f m.yaml --yes";
const NAME: &str = "demo-azure";

fn stage(world: &World) -> Stage {
    world.sim.contents().clusters[0].stage
}

#[test]
fn a_missing_resource_group_is_refused_in_the_plan() {
    let world = World::new("azure");
    world.edit(GROUP, "no-such-group");

    world.refused(APPLY).one_error().warns("no-such-group");
}

#[test]
fn an_unregistered_subscription_is_one_error_that_says_how_to_register_it() {
    let world = World::new("azure");
    world.control(|sim: &mut AzureSim, _| sim.unregister_provider());

    world.run(APPLY).one_error().warns("az provider register");
    assert_eq!(world.sim.contents().clusters, []);
}

#[test]
fn a_spent_quota_is_one_error_that_says_where_to_raise_it() {
    let world = World::new("azure");
    world.control(|sim: &mut AzureSim, _| sim.set_cpu_quota(Some(1)));

    world.run(APPLY).one_error().warns("under Quotas");
    assert_eq!(world.sim.contents().clusters, []);
}

#[test]
fn an_edited_resource_group_makes_no_twin() {
    let world = World::applied("azure");
    world.edit(GROUP, OTHER_GROUP);

    world.refused(APPLY).says("1 refused").warns(GROUP);
}

#[test]
fn namesakes_in_two_groups_are_told_apart_by_their_manifests_or_the_flag() {
    let world = World::new("azure");
    let other = world.read("m.yaml").replace(GROUP, OTHER_GROUP);
    world.write("other.yaml", &other);
    world
        .ok("apply -f m.yaml other.yaml --yes")
        .says("2 to create");

    for (file, group) in [("m.yaml", GROUP), ("other.yaml", OTHER_GROUP)] {
        let by_manifest = world.json(&format!("describe @ -f {file}"));
        let by_flag = world.json(&format!("describe @ -P --project {group}"));
        assert_eq!(by_manifest["options"]["resourceGroup"], group);
        assert_eq!(by_flag["id"], by_manifest["id"]);
    }
    world
        .refused("destroy @ --owner platform -P --yes")
        .warns(GROUP)
        .warns(OTHER_GROUP);

    world.ok("destroy -f other.yaml --yes");
    assert_eq!(world.sim.contents().clusters.len(), 1);
    world.assert_converged();
}

#[test]
fn a_failed_cluster_and_pool_are_repaired_and_never_made_anew() {
    let world = World::applied("azure");
    world.control(|sim: &mut AzureSim, now| {
        let (code, message) = ("UpgradeFailed", "it broke off");
        sim.fail_cluster(NAME, code, message, now).unwrap();
        sim.fail_pool(NAME, "batch", code, message, now).unwrap();
    });
    world.sim.take_log();

    world
        .run("plan -f m.yaml --detailed-exitcode")
        .ends(2)
        .narrow()
        .says("it broke off")
        .says("repair cluster")
        .says("repair pool batch");
    let plan = world.json("plan -f m.yaml --out saved.json");
    let steps = plan["clusters"][0]["steps"].as_array().unwrap();
    let types: Vec<_> = steps.iter().map(|step| &step["action"]["type"]).collect();
    assert_eq!(types, ["repair-cluster", "repair-pool"]);

    world
        .ok("apply -f m.yaml --plan saved.json --yes")
        .says("done: repair cluster")
        .says("done: repair pool batch");
    assert_eq!(stage(&world), Stage::Ready);
    world.assert_converged();
    let deletions = [CallKind::DeleteCluster, CallKind::DeletePool];
    let log = world.sim.log();
    assert!(log.iter().all(|it| !deletions.contains(&it.call.action)));
}

#[test]
fn a_cluster_stops_and_starts_by_command_and_by_manifest() {
    let world = World::applied("azure");
    world.refused("stop @ -P").warns("--yes");
    world.ok("stop @ -P --yes");
    assert_eq!(stage(&world), Stage::Stopped);
    world.ok("stop @ -P").says("No changes.");
    // Its pools now show no nodes, which is no drift.
    world.assert_converged();
    world.ok("start @ -P --yes");
    assert_eq!(stage(&world), Stage::Ready);

    world.edit("\ntags:", "\nstate: stopped\ntags:");
    world.ok(APPLY).says("done: stop cluster");
    assert_eq!(stage(&world), Stage::Stopped);
    world.edit("state: stopped", "state: running");
    world.ok(APPLY).says("done: start cluster");
    assert_eq!(stage(&world), Stage::Ready);
    world.assert_converged();
}

#[test]
fn the_administrators_kubeconfig_comes_only_on_request() {
    let world = World::new("azure");
    let entra = "  entra: {enabled: true}\n  resourceGroup:";
    world.edit("  resourceGroup:", entra);
    world.ok(APPLY);

    let run = world.ok("kubeconfig @ -P -o json");
    let config = run.warns("runs a credential plugin").json();
    let user = &config["users"][0]["user"];
    assert_eq!(user["exec"]["command"], "kubelogin");
    assert_eq!(user.get("client-key-data"), None);

    let config = world.json("kubeconfig @ -P --admin");
    let administrator = &config["users"][0]["user"];
    assert!(administrator["client-key-data"].is_string());
    assert_eq!(administrator.get("exec"), None);

    world.edit("  entra:", "  disableLocalAccounts: true\n  entra:");
    world.ok(APPLY);
    let run = world.refused("kubeconfig @ -P --admin");
    assert_eq!(run.warns("local accounts are off").out, "");
}

#[test]
fn a_node_goes_only_with_skip_drain_and_the_last_system_pool_never() {
    let world = World::applied("azure");
    let nodes = world.items("nodes");
    let node = nodes.iter().find(|node| node["pool"]["name"] == "web");
    let node = node.unwrap()["name"].as_str().unwrap();
    let remove = format!("node remove @ {node} -P --yes");

    world.refused(&remove).warns("--skip-drain");
    world.ok(&format!("{remove} --skip-drain"));
    let cluster = world.sim.contents().clusters.remove(0);
    assert_eq!(cluster.pool("web").unwrap().count, 1);

    world.refused("pool delete @ web -P --yes").warns("System");
}

#[test]
fn the_plan_of_a_destroy_says_that_the_disks_go_too() {
    World::applied("azure")
        .ok("destroy -f m.yaml --dry-run")
        .says("deleted with it: the disks")
        .says(&format!("MC_{GROUP}_{NAME}_eastus"));
}
