//! `--timeout`, and each cloud's own limit without it.

use crate::world::{Run, World, on_each_cloud};

#[track_caller]
fn assert_limit(world: &World, flag: &str, limit: &str) {
    let expected = format!("{}: a step or wait may take {limit}", world.cloud);
    for command in ["plan -f m.yaml", "get clusters -P"] {
        let run = world.ok(&format!("{command} -v {flag}"));
        assert!(
            run.err.lines().any(|line| line.ends_with(&expected)),
            "{}",
            run.err
        );
    }
}

on_each_cloud!(a_cloud_has_its_own_limit_unless_one_is_given);
fn a_cloud_has_its_own_limit_unless_one_is_given(world: &World) {
    let own = match world.cloud {
        "aws" | "azure" | "gcp" => "3h",
        _ => "1h",
    };
    assert_limit(world, "", own);
    assert_limit(world, "--timeout 30m", "30m");
}

#[test]
fn the_usual_limit_and_none_displace_a_clouds_own_too() {
    let world = World::new("aws");
    assert_limit(&world, "--timeout 1h", "1h");
    assert_limit(&world, "--timeout 0", "any time");
}

#[test]
fn a_given_limit_ends_a_step_and_a_call_before_the_clouds_own() {
    let worlds = ["aws", "aws"].map(World::applied);
    let mut children = Vec::new();
    for (world, line) in worlds.iter().zip(["apply -f m.yaml", "scale @ batch 2 -P"]) {
        world.sim.hold_clock();
        world.edit("count: 2", "count: 3");
        let mut command = world.command(&format!("{line} --yes --timeout 3s"));
        children.push(command.spawn().unwrap());
    }
    for child in children {
        let run = Run::from(child.wait_with_output().unwrap()).ends(1);
        let words: Vec<_> = run.both().split_whitespace().map(String::from).collect();
        assert!(words.join(" ").contains("after 3s"), "{}", run.both());
    }
}
