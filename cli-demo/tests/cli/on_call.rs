//! `scale` with bounds, `-f` on the commands that take a NAME, and their prompts.

use std::fs::File;

use anykube_testkit::sim::{Meddling, SeedCluster, SeedPool};
use serde_json::json;

use crate::world::{Run, World, on_each_cloud};

/// What the simulator holds as the bounds of the sample's autoscaled pool.
fn bounds(world: &World) -> (u32, u32) {
    let pools = world.sim.contents().clusters.remove(0).pools;
    pools.iter().find_map(|pool| pool.autoscale).unwrap()
}

on_each_cloud!(bounds_move_one_at_a_time);
fn bounds_move_one_at_a_time(world: &World) {
    world.ok("apply -f m.yaml --yes");
    let pool = match world.cloud {
        "cloudstack" => "workers",
        _ => "batch",
    };
    let scale = format!("scale @ {pool} -f m.yaml");
    let (min, max) = bounds(world);

    world.refused(&format!("{scale} --max 6")).warns("--yes");
    world
        .ok(&format!("{scale} --max 6 --yes"))
        .warns("the next `apply` undoes this")
        .warns(&format!(
            "autoscale: {{min: {min}, max: 6}}}}` under `nodePools` in m.yaml:"
        ));
    assert_eq!(bounds(world), (min, 6));
    world.ok(&format!("scale @ {pool} --min 3 -P --yes"));
    assert_eq!(bounds(world), (3, 6));

    world
        .ok(&format!("{scale} --min 3 --max 6"))
        .warns("has autoscale 3-6 already")
        .says("No changes.");
    world
        .refused(&format!("{scale} --min 7 --yes"))
        .warns("min (7) would be above max (6)");

    let back = world.ok(&format!("{scale} --min {min} --max {max} --yes"));
    assert!(!back.err.contains("undo"), "{}", back.err);
    world.assert_converged();
}

#[test]
fn a_count_and_bounds_each_point_to_the_other() {
    let world = World::applied("digitalocean");
    for (line, words) in [
        ("web --max 5", "`scale NAME web COUNT`"),
        ("batch 2", "`scale NAME batch --min N --max N`"),
        ("batch 2 --max 5", "cannot be used with"),
        ("batch", "COUNT"),
    ] {
        world
            .refused(&format!("scale @ {line} -P --yes"))
            .warns(words);
    }
}

#[test]
fn a_clouds_limits_are_met_before_the_prompt() {
    let world = World::applied("cloudstack");
    world
        .refused("scale @ workers --min 0 -P")
        .warns("cannot scale a pool to zero");
    world
        .refused("scale @ workers --min 5 -P")
        .warns("max (5) must be above min (5)");
}

#[test]
fn a_lower_maximum_shows_the_nodes_that_go() {
    let world = World::applied("digitalocean");
    world.ok("scale @ batch --min 3 -P --yes");
    let run = world.ok("scale @ batch --min 1 --max 2 -P --yes -o json");
    let result = run.warns("nodes: 3 → 2").json();
    let action = &result["action"];
    assert_eq!(result["cluster"]["owner"], "platform");
    assert_eq!(action["type"], "move-bounds");
    assert_eq!(action["from"], json!({"min": 3, "max": 3}));
    assert_eq!(action["to"], json!({"min": 1, "max": 2}));
    assert_eq!(
        action["nodes"],
        json!({"before": 3, "after": 2, "estimated": false})
    );
}

const READS: [&str; 4] = [
    "describe @",
    "kubeconfig @",
    "export @",
    "get pools --cluster @",
];

on_each_cloud!(a_manifest_stands_for_the_flags_and_guards_the_owner);
fn a_manifest_stands_for_the_flags_and_guards_the_owner(world: &World) {
    world.refused("describe @ -f m.yaml").warns("no cluster");
    world.ok("apply -f m.yaml --yes");
    for line in READS {
        assert_ne!(world.ok(&format!("{line} -f m.yaml")).out, "", "{line}");
    }
    assert_eq!(world.json("export @ -f m.yaml")["owner"], "platform");

    world.edit("owner: platform", "owner: others");
    world
        .refused("scale @ web 3 --yes -f m.yaml")
        .warns("belongs to `platform`, not to `others`");
}

/// All commands find their cluster in one way, so one cloud will do.
#[test]
fn every_command_with_a_manifest_refuses_another_owners_cluster() {
    let world = World::applied("digitalocean");
    world.edit("owner: platform", "owner: others");
    let changes = [
        "scale @ web 3 --yes",
        "node replace @ n --yes",
        "node remove @ n --yes",
        "pool delete @ batch --yes",
        "stop @ --yes",
        "start @ --yes",
    ];
    for line in READS.into_iter().chain(changes) {
        world
            .refused(&format!("{line} -f m.yaml"))
            .warns("belongs to `platform`, not to `others`");
    }
}

#[test]
fn files_stand_anywhere_and_only_one_cloud_needs_credentials() {
    let world = World::applied("digitalocean");
    world.write("t.yaml", anykube::registry().sample("tanzu").unwrap());
    for line in [
        "scale -f m.yaml @ web 2",
        "scale @ web 2 -f m.yaml",
        "scale -f t.yaml -f m.yaml @ web 2",
        "scale @ -f m.yaml web -f t.yaml 2 -P --location nyc1",
    ] {
        world.ok(line).says("No changes.");
    }

    let piped = |line: &str| {
        let manifest = File::open(world.path("m.yaml")).unwrap();
        Run::of(world.command(line).stdin(manifest))
    };
    piped("scale -f - @ web 3").ends(1).warns("--yes");
    piped("scale -f - @ web 3 --yes")
        .ends(0)
        .warns("put `{name: web, count: 3}` under `nodePools` in <stdin>:");
}

#[test]
fn a_name_must_mean_one_manifest_that_the_flags_agree_with() {
    let world = World::applied("digitalocean");
    let tanzu = anykube::registry().sample("tanzu").unwrap();
    world.write("t.yaml", &tanzu.replace("demo-tanzu", "demo-digitalocean"));
    world.write("broken.yaml", "apiVersion: anykube/v1\nkind: Cluster\n");
    for (line, words) in [
        ("describe demo-digital", "did you mean `demo-digitalocean`?"),
        ("describe @ -f t.yaml", "2 manifests name a cluster"),
        (
            "describe @ --provider tanzu",
            "provider `tanzu` contradicts",
        ),
        ("describe @ --location fra1", "location `fra1` contradicts"),
        ("describe @ --project shop", "project `shop` contradicts"),
        ("describe @ --profile other", "profile `other` contradicts"),
        ("export @ --owner others", "owner `others` contradicts"),
        ("export --all", "cannot be used with"),
        ("get pools", "--cluster"),
        ("describe @ -f broken.yaml", "works without manifests"),
    ] {
        world.refused(&format!("{line} -f m.yaml")).warns(words);
    }
    for flag in ["-P", "--location nyc1"] {
        world.ok(&format!("describe @ -f m.yaml -f t.yaml {flag}"));
    }
}

#[test]
fn an_unmarked_cluster_needs_its_id_pinned_where_it_cannot_be_marked() {
    let world = World::new("cloudstack");
    let mut seed = SeedCluster::new("demo-cloudstack").pool(SeedPool::new("workers", 2));
    seed.location = Some("zone1".into());
    let id = world.sim.seed(&seed);
    world
        .refused("scale @ workers 3 -f m.yaml --yes")
        .warns("without an ownership mark");

    world.edit("kind: Cluster", &format!("kind: Cluster\nid: {id}"));
    // The only pool goes by whatever the manifest calls it.
    world.edit("- name: workers", "- name: main");
    let result = world.json("scale @ main 3 -f m.yaml --yes");
    assert_eq!(result["changed"], true);
    assert_eq!(result["cluster"].get("owner"), Some(&json!(null)));
}

#[test]
fn a_cluster_that_keeps_its_former_owners_mark_is_exported() {
    let world = World::applied("cloudstack");
    let id = world.sim.contents().clusters.remove(0).id;
    let handed_over = format!("owner: others\nformerOwner: platform\nid: {id}");
    world.edit("owner: platform", &handed_over);

    let exported = world.ok("export @ -f m.yaml").says("formerOwner: platform");

    world.write(
        "m.yaml",
        &exported.says("owner: others").says("name: workers").out,
    );
    world.assert_converged();
}

#[test]
fn a_finished_successor_is_scaled_by_its_name_in_the_manifest() {
    let world = World::applied("tanzu");
    world.edit(
        "    count: 2",
        "    count: 2\n    options: {failureDomain: zone-b}",
    );
    world.ok("apply -f m.yaml --allow-replace --yes");
    let run = world.ok("scale @ web 3 -f m.yaml --yes -o json");
    let result = run
        .warns("put `{name: web, count: 3}` under `nodePools` in m.yaml:")
        .json();
    assert_ne!(result["action"]["name"], "web");
    assert_eq!(result["changed"], true);
}

#[test]
fn a_deleted_pool_is_noted_and_another_owners_is_refused() {
    let world = World::applied("digitalocean");
    let cluster = world.sim.contents().clusters.remove(0).id;
    let pool = SeedPool::new("theirs", 1).owner("others");
    let added = Meddling::AddPool { cluster, pool };
    world.sim.meddle(&added).unwrap();
    let nodes = world.items("nodes");
    let node = nodes.iter().find(|node| node["pool"]["name"] == "theirs");
    let node = node.unwrap()["name"].as_str().unwrap();

    for line in [
        "scale @ theirs 2",
        "pool delete @ theirs",
        &format!("node replace @ {node}"),
    ] {
        world
            .refused(&format!("{line} -f m.yaml --yes"))
            .warns("pool theirs belongs to `others`");
    }
    world
        .ok("pool delete @ batch -f m.yaml --yes")
        .warns("take pool batch out of m.yaml:");
}

#[test]
fn only_a_state_that_the_manifest_states_is_undone() {
    let world = World::applied("cloudstack");
    let stop = world.ok("stop @ -f m.yaml --yes");
    assert!(!stop.err.contains("undo"), "{}", stop.err);
    world.edit("# state: stopped", "state: stopped");
    world
        .ok("start @ -f m.yaml --yes")
        .warns("set `state: running` in m.yaml:");
}

/// What a terminal shows of a command that is answered with no.
#[cfg(unix)]
fn declined(world: &World, line: &str) -> String {
    use std::io::{BufRead, BufReader, Write};

    const END: &str = "the command has ended";
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut user = File::from(terminal.master);
    let mut program = File::from(terminal.slave);
    user.write_all(b"n\n").unwrap();
    let mut command = world.command(line);
    command.stdin(program.try_clone().unwrap());
    command.stderr(program.try_clone().unwrap());
    Run::of(&mut command).ends(1);
    writeln!(program, "\n{END}").unwrap();
    let lines = BufReader::new(user).lines().map(Result::unwrap);
    lines.take_while(|line| !line.contains(END)).collect()
}

#[cfg(unix)]
#[test]
fn the_prompt_names_the_owner_and_the_nodes_that_go() {
    let world = World::applied("digitalocean");
    world.ok("scale @ batch --min 3 -P --yes");
    let legacy = SeedCluster::new("legacy").pool(SeedPool::new("web", 1));
    world.sim.seed(&legacy);
    let writes = world.writes();
    for (line, words) in [
        ("scale @ web 3 -P", "(nyc1, owner platform): scale pool web"),
        ("pool delete @ batch -f m.yaml", "owner platform): delete"),
        ("scale legacy web 2 -P", "no owner): scale pool web"),
        ("scale @ batch --min 1 --max 1 -P", "nodes: 3 → 1?"),
    ] {
        let shown = declined(&world, line);
        assert!(shown.contains(words), "{line}: {shown}");
    }
    assert_eq!(world.writes(), writes);
}
