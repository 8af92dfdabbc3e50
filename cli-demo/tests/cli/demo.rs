//! `demo`.

use crate::world::{CLOUDS, Run, World};

const TWO_SCREENS: usize = 100;

#[test]
fn the_demo_takes_all_clouds_through_a_life_and_reads_no_ambient_credentials() {
    let ambient = World::new("digitalocean");
    let demo = Run::of(&mut ambient.command("demo")).ends(0);
    let mut demo = demo
        .says("7 to create")
        .says("7 clusters unchanged")
        .says("No changes.")
        .says("nodes: 2 → 3")
        .says(
            "held back in wave 1: demo-aws, demo-azure, demo-cloudstack, demo-digitalocean, \
             demo-gcp, demo-tanzu",
        )
        .says("7 to delete");
    for cloud in CLOUDS {
        demo = demo
            .says(&format!("✓ demo-{cloud}: create cluster"))
            .says(&format!("demo-{cloud}: signs in"))
            .says(&format!("✓ demo-{cloud}: delete cluster"));
    }
    demo = demo.says("done: upgrade to 1.36.1-aliyun.1");
    for cloud in &CLOUDS[1..] {
        demo = demo.says(&format!("✓ demo-{cloud}: upgrade to"));
    }
    assert_eq!(ambient.sim.request_count(), 0);
    assert_eq!(demo.both().matches("pretends").count(), 1);

    let lines: Vec<&str> = demo.out.lines().chain(demo.err.lines()).collect();
    assert!(lines.len() <= TWO_SCREENS, "{}", demo.both());
    assert_eq!(lines.iter().find(|line| line.chars().count() > 80), None);
}

#[test]
fn the_demo_rehearses_a_users_manifest() {
    let world = World::new("digitalocean");
    world.edit(
        "name: demo-digitalocean",
        "name: mine\nprofile: production\nprotect: true",
    );
    Run::of(&mut world.bare("demo -f m.yaml"))
        .ends(0)
        .says("machineType: s-2vcpu-4gb")
        .warns("mine: delete cluster: done");
    world.edit("location: nyc1", "location: moon1");
    Run::of(&mut world.bare("demo -f m.yaml"))
        .ends(1)
        .warns("unknown location `moon1`");
}
