//! Each common mishap gives one clear error, and writes nothing.

use std::net::TcpListener;
use std::time::Duration;

use anykube_testkit::sim::{CallKind, Fault, FaultRule, Meddling, Refusal};

use crate::world::{Run, World, on_each_cloud, snapshot};

const APPLY: &str = "apply -f m.yaml --yes";

on_each_cloud!(each_mishap_has_one_error_with_a_way_out);
fn each_mishap_has_one_error_with_a_way_out(world: &World) {
    let mut transcript = String::new();
    let mut check = |mishap: &str, run: Run| {
        let run = run.one_error();
        assert!(
            run.err.lines().all(|line| line.chars().count() <= 80),
            "{}",
            run.err
        );
        let error = run.err.lines().filter(|line| !line.starts_with("note:"));
        transcript += &format!("## {mishap}\n{}\n", error.collect::<Vec<_>>().join("\n"));
    };
    let sample = world.read("m.yaml");
    for (field, value) in [
        ("location", "moon1/x"),
        ("version", "\"1.99\""),
        ("machineType", "huge-9000"),
    ] {
        // ACK has no list of machine types, so there the cloud itself refuses the pool.
        if (world.cloud, field) == ("alicloud", "machineType") {
            continue;
        }
        let line = sample
            .lines()
            .map(str::trim)
            .find(|line| line.starts_with(&format!("{field}:")))
            .unwrap();
        let value = if world.cloud == "tanzu" {
            value
        } else {
            value.trim_end_matches("/x")
        };
        world.edit(line, &format!("{field}: {value}"));
        check(field, world.run(APPLY));
        world.write("m.yaml", &sample);
    }

    world.multiply(5);
    check("no credentials", Run::of(&mut world.bare(APPLY)));

    let closed = format!(
        "http://{}",
        TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
    );
    let elsewhere = world
        .sim
        .env()
        .into_iter()
        .map(|(name, value)| (name, value.replace(&world.sim.url(), &closed)));
    check(
        "refused connection",
        Run::of(world.command(APPLY).envs(elsewhere)),
    );

    world
        .sim
        .inject(FaultRule::when(|_| true, Fault::HtmlPage(502)).always());
    check("HTML page", world.run(APPLY));
    world.sim.clear_faults();

    world.sim.meddle(&Meddling::RevokeCredentials).unwrap();
    check("wrong credentials", world.run(APPLY));

    assert_eq!(world.writes(), 0);
    snapshot!(format!("{}-mishaps", world.cloud), transcript);
}

#[test]
fn a_cloud_without_credentials_does_not_stop_the_others() {
    let world = World::new("digitalocean");
    world.write(
        "other.yaml",
        anykube::registry().sample("cloudstack").unwrap(),
    );
    world.write(
        "staging.yaml",
        &world
            .read("m.yaml")
            .replace("name: demo-", "profile: staging\nname: staging-"),
    );
    world
        .run("apply -f . --yes")
        .ends(1)
        .says("2 clusters unreadable")
        .warns("CLOUDSTACK_API_URL")
        .warns("`staging`");
    assert_eq!(world.sim.contents().clusters.len(), 1);
    world.ok("plan -f . --only @ --detailed-exitcode");
    world
        .refused("plan -f . --only demo-digital")
        .warns("did you mean `demo-digitalocean`?");
}

#[test]
fn a_rate_limit_wait_shows_without_being_asked_for() {
    let world = World::new("digitalocean");
    let throttled = Fault::Refuse(Refusal::Throttled(Duration::from_secs(2)));
    world
        .sim
        .inject(FaultRule::on(CallKind::ListClusters, throttled));
    world
        .ok("get clusters -P")
        .warns("for the rate limit of digitalocean")
        .warns("ANYKUBE_TIME_SCALE=0.002");
}

#[test]
fn a_closed_pipe_does_not_cut_an_apply_short() {
    let world = World::new("digitalocean");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Run::of(
        world
            .command("apply -f m.yaml --yes -v")
            .stdout(writer.try_clone().unwrap())
            .stderr(writer),
    )
    .ends(0);
    world.assert_converged();
}

on_each_cloud!(a_misspelt_location_or_pool_is_never_taken_for_nothing_to_do);
fn a_misspelt_location_or_pool_is_never_taken_for_nothing_to_do(world: &World) {
    world.ok(APPLY);
    let cloud = world.cloud;
    let writes = world.writes();
    let manifest = world.read("m.yaml");
    let location = manifest
        .lines()
        .find_map(|line| line.strip_prefix("location: ")?.split(' ').next())
        .unwrap();
    let place = format!("--provider {cloud} --location {location}x");
    world.write(
        "typo.yaml",
        &manifest.replace(location, &format!("{location}x")),
    );

    for line in [
        format!("get clusters {place}"),
        format!("export --all --owner platform {place}"),
        format!("destroy demo-{cloud} --owner platform {place} --yes"),
    ] {
        world.run(&line).ends(1).warns("did you mean");
    }
    world
        .refused("destroy -f typo.yaml --yes")
        .warns("did you mean");
    world
        .run(&format!(
            "scale demo-{cloud} no-such-pool 1 --provider {cloud} --yes"
        ))
        .ends(1)
        .warns("no pool");
    assert_eq!(world.writes(), writes);
}

#[test]
fn a_plan_is_not_saved_over_a_manifest_nor_applied_to_other_ones() {
    let world = World::new("digitalocean");
    let manifest = world.read("m.yaml");
    world
        .run("plan -f m.yaml --out m.yaml")
        .ends(1)
        .warns("not a saved plan");
    assert_eq!(world.read("m.yaml"), manifest);

    for _ in 0..2 {
        world.ok("plan -f m.yaml --out plan.json");
    }
    world.edit("name: demo-", "name: other-");
    world
        .run("apply -f m.yaml --plan plan.json --yes")
        .ends(1)
        .warns("demo-digitalocean");
    assert_eq!(world.writes(), 0);
}

#[test]
fn a_cluster_whose_location_was_edited_is_not_offered_as_a_left_over() {
    let world = World::applied("digitalocean");
    world.edit("location: nyc1", "location: sfo3");
    let plan = world.run("plan -f m.yaml -o json").ends(1).json();
    assert_eq!(
        (&plan["clusters"][0]["condition"], &plan["leftOver"]),
        (&"refused".into(), &serde_json::json!([]))
    );
}

#[test]
fn a_tab_after_a_plain_value_and_a_nul_byte_are_named() {
    let world = World::new("digitalocean");
    world.write(
        "tab.yaml",
        "nodePools:\n  - machineType: small\n\tcount: 2\n",
    );
    world
        .run("validate -f tab.yaml")
        .ends(1)
        .warns("tab.yaml:3:1")
        .warns("indented with a tab");
    world.write("wide.yaml", "n\0a\0m\0e\0");
    world.run("validate -f wide.yaml").ends(1).warns("UTF-8");
}
