//! `status`, and choosing clusters.

use serde_json::json;

use crate::world::{World, on_each_cloud};

/// The words of the table's line that starts with `name`.
#[track_caller]
fn row<'a>(table: &'a str, name: &str) -> Vec<&'a str> {
    let line = table.lines().find(|line| line.starts_with(name));
    line.unwrap().split_whitespace().collect()
}

fn requests(world: &World, line: &str) -> usize {
    let before = world.sim.request_count();
    world.ok(line);
    world.sim.request_count() - before
}

on_each_cloud!(a_status_costs_a_plan_and_the_versions_and_writes_nothing);
fn a_status_costs_a_plan_and_the_versions_and_writes_nothing(world: &World) {
    world.multiply(2);
    world.ok("apply -f m.yaml --yes");
    let writes = world.writes();
    let clusters = world.items("clusters");
    let location = clusters[0]["location"].as_str().unwrap();
    let get_versions = format!("get versions -P --location {location}");
    let versions = requests(world, &get_versions);

    let plan = requests(world, "plan -f m.yaml");
    let status = requests(world, "status -f m.yaml");

    assert!(status <= plan + versions, "{status} > {plan} + {versions}");
    assert_eq!(world.writes(), writes);
    let shown = &world.json("status -f m.yaml")["clusters"][0];
    assert_eq!(shown["drift"], "none");
    let newest = &world.json(&get_versions)["items"][0]["version"];
    assert_eq!(shown["newestVersion"], *newest);
    assert_eq!(shown["live"]["id"], clusters[0]["id"]);
    assert_eq!(shown["live"]["version"], clusters[0]["version"]);
    assert_eq!(shown["live"]["protected"], false);
    assert!(shown["live"]["nodes"].is_u64(), "{shown}");
    let gives_dates = world.cloud != "azure";
    assert_eq!(shown["live"]["ageSeconds"].is_u64(), gives_dates, "{shown}");
}

#[test]
fn the_table_shows_what_is_missing_and_what_differs() {
    let world = World::new("digitalocean");
    let table = world.ok("status -f m.yaml").says("to create").out;
    assert_eq!(row(&table, "demo-")[2], "missing");

    world.ok("apply -f m.yaml --yes");
    let table = world.ok("status -f m.yaml").out;
    assert_eq!(
        row(&table, "NAME").join(" "),
        "NAME CLOUD STATE VERSION NEWEST NODES AGE PROTECTED DRIFT"
    );
    let cells = row(&table, "demo-");
    assert_eq!(
        [cells[2], cells[5], cells[7], cells[8]],
        ["ready", "3", "no", "none"]
    );

    world.edit("s-2vcpu-4gb", "s-4vcpu-8gb");
    world.edit("location: nyc1", "location: nyc1\nwave: 2");
    world
        .ok("status -f m.yaml")
        .says("CLOUD WAVE STATE")
        .says("1 change (--allow-replace)");

    world.edit("owner: platform", "owner: others");
    world.refused("status -f m.yaml").says("owned by platform");
}

#[test]
fn what_was_not_compared_is_not_called_free_of_drift() {
    let world = World::applied("alicloud");
    world
        .ok("status -f m.yaml")
        .says("none found, 1 not compared");
}

#[test]
fn an_unreadable_cloud_fails_the_status_but_hides_no_other() {
    let world = World::applied("digitalocean");
    let other = anykube::registry().sample("cloudstack").unwrap();
    world.write("other.yaml", other);

    let run = world.refused("status -f .").warns("CLOUDSTACK_API_URL");

    assert_eq!(row(&run.out, "demo-digitalocean")[2], "ready");
    assert_eq!(row(&run.out, "demo-cloudstack")[2], "unreadable");
    let status = world.refused("status -f . -o json").json();
    assert_eq!(status["clusters"][1]["drift"], "unreadable");
    world.ok("status -f . --tag env=demo");
}

#[test]
fn globs_and_tags_limit_plans_applies_and_destroys() {
    let world = World::new("digitalocean");
    world.multiply(3);
    world.edit("env: demo", "env: first");

    let plan = world.json("plan -f m.yaml --only c0[01]-* --tag env=demo --out saved.json");
    assert_eq!(plan["only"], json!(["c01-digitalocean"]));
    world.ok("apply -f m.yaml --plan saved.json --only * --yes");
    assert_eq!(world.sim.contents().clusters.len(), 1);

    world.ok("apply -f m.yaml --tag env=first --yes");
    world.ok("destroy -f m.yaml --tag env=demo --yes");
    let left = world.sim.contents().clusters;
    assert_eq!(left.len(), 1);
    assert_eq!(left[0].name, "c00-digitalocean");

    for (selection, words) in [
        ("--tag env=dmeo", "did you mean `env=demo`?"),
        ("--tag env", "KEY=VALUE"),
        ("--tag =demo", "KEY=VALUE"),
        ("--only prod-*", "no cluster matches `prod-*`"),
    ] {
        let line = format!("destroy -f m.yaml {selection} --yes");
        world.refused(&line).warns(words);
    }
}
