//! No secret reaches any output, at the highest verbosity and under faults.

use std::time::Duration;

use anykube_testkit::sim::{Fault, FaultRule, Meddling, Refusal};

use crate::world::{Run, World, on_each_cloud};

/// Every secret of the user's own holds this.
const CANARY: &str = "Canary7";

/// Gives the sample all the secrets that its cloud takes.
fn add_secrets(world: &World) {
    world.write("password.txt", &format!("Pw-{CANARY}-node\n"));
    match world.cloud {
        "alicloud" => {
            world.write("values.yaml", &format!("IngressSlbSpec: one-{CANARY}"));
            world.edit(
                "      systemDisk:",
                "      passwordFrom: password.txt\n      systemDisk:",
            );
            world.edit("    config:", "    configFrom: values.yaml\n    config:");
        }
        "aws" => {
            world.write("values.yaml", &format!("podLabels: {{team: one-{CANARY}}}"));
            world.edit(
                "  - name: metrics-server",
                "  - configFrom: values.yaml\n    name: metrics-server",
            );
        }
        "azure" => {
            world.write("values.yaml", &format!("version: one-{CANARY}"));
            world.edit(
                "  resourceGroup:",
                "  windows: {adminUsername: operator, passwordFrom: password.txt}\n  resourceGroup:",
            );
            world.edit(
                "  - name: keda",
                "  - {name: azurepolicy, configFrom: values.yaml}",
            );
        }
        "cloudstack" => world.edit(
            "  controlNodes: 1",
            "  registry: {url: 'https://registry.example', username: me, \
             passwordFrom: password.txt}",
        ),
        "gcp" => world.edit(
            "    count: 2",
            &format!("    count: 2\n    options: {{metadata: {{variables: {{token: {CANARY}}}}}}}"),
        ),
        "tanzu" => {
            world.write("values.yaml", &format!("namespace: one-{CANARY}"));
            world.edit(
                "    options:\n      package:",
                "    configFrom: values.yaml\n    options:\n      package:",
            );
        }
        _ => {}
    }
}

on_each_cloud!(no_command_shows_a_secret);
fn no_command_shows_a_secret(world: &World) {
    add_secrets(world);
    let mut shown = String::new();
    let mut run = |line: &str| {
        let run = Run::of(
            world
                .command(&format!("{line} -vvv"))
                .env("RUST_LOG", "trace"),
        );
        shown += if line == "kubeconfig @ -P" {
            ""
        } else {
            &run.out
        };
        shown += &run.err;
        run
    };
    run("apply -f m.yaml --yes").ends(0).warns("answered");
    let sent = world.sim.log().iter().any(|entry| {
        String::from_utf8_lossy(&entry.request.body).contains(CANARY)
            || format!("{:?}", entry.request).contains(CANARY)
    });
    assert_eq!(sent, world.cloud != "digitalocean");

    if world.path("values.yaml").exists() {
        world.write(
            "values.yaml",
            &world.read("values.yaml").replace("one-", "two-"),
        );
        run("plan -f m.yaml").ends(0).says("(secret)");
    }
    run("plan -f m.yaml --out saved.json").ends(0);
    run("kubeconfig @ -P").ends(0);

    let faults = vec![
        Fault::DropBefore,
        Fault::DropAfter,
        Fault::ErrorAfter,
        Fault::HtmlPage(502),
        Fault::Refuse(Refusal::Unavailable),
        Fault::Refuse(Refusal::Invalid),
        Fault::Refuse(Refusal::Forbidden),
        Fault::Refuse(Refusal::Throttled(Duration::ZERO)),
    ];
    world.sim.inject(FaultRule::random(7, 0.15, faults));
    for line in [
        "validate -f m.yaml -o json",
        "plan -f m.yaml -o json",
        "apply -f m.yaml --plan saved.json --yes -o json",
        "get clusters -P -o json",
        "get pools -P -o json",
        "get nodes -P -o json",
        "get addons -P -o json",
        "describe @ -P",
        "describe @ -P -o json",
        "export --all --owner platform -P",
        "kubeconfig @ -P",
        "kubeconfig @ -P --merge -o json",
        "scale @ web 3 -P --yes",
        "node remove @ none -P --yes",
        "pool delete @ batch -P --yes",
        "stop @ -P --yes",
        "start @ -P --yes",
        "destroy -f m.yaml --yes -o json",
        "apply -f m.yaml --yes",
    ] {
        run(line);
    }
    let mut secrets = world.sim.secrets();
    world.sim.clear_faults();
    world.sim.meddle(&Meddling::RevokeCredentials).unwrap();
    run("plan -f m.yaml").ends(1);

    shown += &world.read("saved.json");
    assert!(shown.contains("attempt failed") && !secrets.is_empty());
    secrets.push(CANARY.into());
    for secret in secrets {
        assert_eq!(shown.lines().find(|line| line.contains(&secret)), None);
    }
}
