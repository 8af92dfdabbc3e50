//! What `destroy NAME` does and says when it does not find the cluster at once.

use anykube_testkit::sim::{CallKind, Fault, FaultRule, Trouble};

use crate::world::{World, on_each_cloud};

/// The sample's location, and another.
fn locations(world: &World) -> (&'static str, &'static str) {
    match world.cloud {
        "alicloud" => ("cn-hangzhou", "cn-beijing"),
        "aws" => ("us-east-1", "eu-west-1"),
        "azure" => ("eastus", "westeurope"),
        "cloudstack" => ("zone1", "zone2"),
        "digitalocean" => ("nyc1", "fra1"),
        "gcp" => ("us-central1-a", "europe-west1-b"),
        _ => ("supervisor-1/team-a", "supervisor-1/team-b"),
    }
}

on_each_cloud!(destroy_by_name_outlasts_an_empty_listing);
fn destroy_by_name_outlasts_an_empty_listing(world: &World) {
    world.ok("apply -f m.yaml --yes");
    world.sim.inject(FaultRule::on(
        CallKind::ListClusters,
        Fault::Trouble(Trouble::NothingFound),
    ));

    let run = world.ok(&format!(
        "destroy @ --owner platform -P --location {} --yes",
        locations(world).0
    ));

    assert!(world.sim.contents().clusters.is_empty(), "{}", run.both());
}

on_each_cloud!(destroy_by_name_says_where_it_looked);
fn destroy_by_name_says_where_it_looked(world: &World) {
    let (_, other) = locations(world);

    let said = world
        .ok(&format!(
            "destroy @ --owner platform -P --location {other} --yes"
        ))
        .both();

    assert!(said.contains(other), "{said}");
}

on_each_cloud!(destroy_by_name_fails_while_the_namesake_stands_elsewhere);
fn destroy_by_name_fails_while_the_namesake_stands_elsewhere(world: &World) {
    let (own, other) = locations(world);
    world.ok("apply -f m.yaml --yes");

    world
        .refused(&format!(
            "destroy @ --owner platform -P --location {other} --yes"
        ))
        .warns(own);
    world.ok(&format!(
        "destroy @ --owner others -P --location {other} --yes"
    ));

    assert_eq!(world.sim.contents().clusters.len(), 1);
}

#[test]
fn destroy_by_name_names_the_project_in_which_it_looked() {
    let world = World::new("cloudstack");

    let said = world
        .ok("destroy @ --owner platform -P --project platform-staging --yes")
        .both();

    assert!(said.contains("platform-staging"), "{said}");
}

#[test]
fn destroy_by_name_fails_while_the_namesake_stands_in_another_project() {
    let world = World::new("cloudstack");
    world.edit("# project: my-project", "project: platform-staging");
    world.ok("apply -f m.yaml --yes");

    for place in ["", "--project platform"] {
        world
            .refused(&format!("destroy @ --owner platform -P {place} --yes"))
            .warns("platform-staging");
    }
}
