//! `--timeout`, and each cloud's own limit without it.

use crate::world::{World, on_each_cloud};

on_each_cloud!(a_cloud_has_its_own_limit_unless_one_is_given);
fn a_cloud_has_its_own_limit_unless_one_is_given(world: &World) {
    let own = match world.cloud {
        "aws" | "gcp" => "3h",
        _ => "1h",
    };
    for (flag, limit) in [
        ("", own),
        ("--timeout 1h", "1h"),
        ("--timeout 30m", "30m"),
        ("--timeout 0", "any time"),
    ] {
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
}

#[test]
fn a_given_limit_ends_a_step_and_a_call_before_the_clouds_own() {
    let world = World::applied("aws");
    world.sim.hold_clock();
    world.edit("count: 2", "count: 3");
    for line in ["apply -f m.yaml", "scale @ batch 2 -P"] {
        let run = world.run(&format!("{line} --yes --timeout 3s")).ends(1);
        let words: Vec<_> = run.both().split_whitespace().map(String::from).collect();
        assert!(words.join(" ").contains("after 3s"), "{}", run.both());
    }
}
