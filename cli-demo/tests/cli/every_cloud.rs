//! One fleet on all clouds at once.

use std::process::Command;

use crate::world::{CLOUDS, Run, World};

const TEMPLATE: &str = "apiVersion: anykube/v1
kind: Template
owner: platform
version: \"1.35\"
";

fn wave_of(cloud: &str) -> u32 {
    match cloud {
        "digitalocean" | "gcp" => 0,
        "alicloud" | "azure" => 1,
        _ => 2,
    }
}

/// Each cloud's sample, which takes its owner and version from `base.yaml`.
fn manifests(worlds: &[World]) -> String {
    let mut text = String::new();
    for world in worlds {
        text += &format!("---\nextends: base.yaml\nwave: {}\n", wave_of(world.cloud));
        for line in world.read("m.yaml").lines() {
            if !line.starts_with("owner:") && !line.starts_with("version:") {
                text += &format!("{line}\n");
            }
        }
    }
    text
}

/// The binary in the first world's folder, pointed at all the simulators.
fn command(worlds: &[World], line: &str) -> Command {
    let mut command = worlds[0].command(line);
    command.env("PATH", std::env::var_os("PATH").unwrap());
    for world in worlds {
        command.envs(world.sim.env());
    }
    command
}

/// The waves up to `last` run 1.36, with all their pools, and the later ones 1.35.
#[track_caller]
fn assert_upgraded_through(worlds: &[World], last: u32) {
    for world in worlds {
        let cloud = world.cloud;
        let minor = if wave_of(cloud) <= last {
            "1.36"
        } else {
            "1.35"
        };
        let cluster = world.sim.contents().clusters.remove(0);
        let of_pools = cluster.pools.iter().filter_map(|it| it.version.as_ref());
        for version in of_pools.chain([&cluster.version]) {
            assert!(version.contains(minor), "{cloud} runs {version}");
        }
    }
}

#[test]
fn one_template_rolls_an_upgrade_in_waves_through_all_clouds() {
    let worlds = CLOUDS.map(World::new);
    let home = &worlds[0];
    home.write("fleet.yaml", &manifests(&worlds));
    home.write("base.yaml", TEMPLATE);
    let run = |line: &str| Run::of(&mut command(&worlds, line));
    let apply_with_check = |check: &str| {
        Run::of(command(&worlds, "apply -f fleet.yaml --yes").args(["--check", check]))
    };
    run("apply -f fleet.yaml --yes --ignore-waves")
        .ends(0)
        .says("7 to create");

    home.write("base.yaml", &TEMPLATE.replace("1.35", "1.36"));
    apply_with_check("test $ANYKUBE_PROVIDER != gcp")
        .ends(1)
        .says("7 to change")
        .says("held back in wave 1: demo-alicloud, demo-azure");
    assert_upgraded_through(&worlds, 0);

    apply_with_check("test $ANYKUBE_PROVIDER != azure")
        .ends(1)
        .says("held back in wave 2: demo-aws, demo-cloudstack, demo-tanzu");
    assert_upgraded_through(&worlds, 1);

    apply_with_check("true").ends(0).says("Complete.");
    assert_upgraded_through(&worlds, 2);
    run("plan -f fleet.yaml --detailed-exitcode")
        .ends(0)
        .says("7 clusters unchanged");
}
