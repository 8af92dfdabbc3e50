//! Settings that may be secret are hidden by default, and are still compared and written.

use std::sync::mpsc;

use anykube::{Advance, Fleet};
use anykube_testkit::sim::Exchange;
use serde_json::{Value, json};

use crate::world::{World, on_each_cloud};

const OLD: &str = "Canary7-old";
const NEW: &str = "Canary7-new";
const EXPORT: &str = "export @ --owner platform -P";

/// Puts [`OLD`] into the sample's options, in each way that its cloud allows.
fn add_secret_options(world: &World) {
    let url = format!("'https://me:{OLD}@host.example/a'");
    match world.cloud {
        "alicloud" => world.edit(
            "      systemDisk:",
            &format!("      userData: join {OLD}\n      systemDisk:"),
        ),
        // No option of EKS or AKS can hold a secret.
        "aws" | "azure" => world.edit("  env: demo", &format!("  env: demo\n  registry: {url}")),
        "cloudstack" => {
            world.write("password.txt", "registry-password");
            let registry =
                format!("  registry: {{url: {url}, username: me, passwordFrom: password.txt}}");
            world.edit("  controlNodes: 1", &registry);
        }
        "digitalocean" => {
            let sso = format!(
                "  sso: {{enabled: true, issuerUrl: {url}, clientId: cli}}\n  surgeUpgrade:"
            );
            world.edit("  surgeUpgrade:", &sso);
        }
        // Neither can be changed in place.
        "gcp" => {
            let description = format!("  description: {url}\n  releaseChannel:");
            world.edit("  releaseChannel:", &description);
            world.edit(
                "    count: 2",
                &format!(
                    "    count: 2\n    options: {{metadata: {{variables: {{token: {OLD}}}}}}}"
                ),
            );
        }
        _ => {
            world.edit("builtin-generic-v3.3.0", "tanzukubernetescluster");
            world.edit(
                "    storageClass:",
                &format!("    ntp: {url}\n    storageClass:"),
            );
            world.edit(
                "    count: 2",
                &format!("    count: 2\n    options: {{overrides: {{ntp: {url}}}}}"),
            );
        }
    }
}

fn apply_secret_options(world: &World) {
    add_secret_options(world);
    world.ok("apply -f m.yaml --yes");
}

fn change_secret_options(world: &World) {
    world.write("m.yaml", &world.read("m.yaml").replace(OLD, NEW));
}

/// Gives the sample's add-on these lines in place of its values, and names a key that takes any
/// text.
fn set_addon_values(world: &World, lines: impl Fn(&str) -> String) {
    let manifest = world.read("m.yaml");
    let (head, _) = manifest.split_once("addons:").unwrap();
    let (name, key) = match world.cloud {
        "alicloud" => ("nginx-ingress-controller", "IngressSlbSpec"),
        "aws" => ("coredns", "corefile"),
        "azure" => ("azurepolicy", "version"),
        _ => ("cert-manager", "namespace"),
    };
    world.write(
        "m.yaml",
        &format!("{head}addons:\n  - name: {name}\n    {}\n", lines(key)),
    );
}

fn use_secret_file(world: &World) {
    set_addon_values(world, |key| {
        world.write("values.yaml", &format!("{key}: {OLD}"));
        "configFrom: values.yaml".into()
    });
}

#[track_caller]
fn assert_hidden(text: &str) {
    assert_eq!(text.lines().find(|line| line.contains("Canary7")), None);
}

on_each_cloud!(a_secret_option_is_in_no_output);
fn a_secret_option_is_in_no_output(world: &World) {
    add_secret_options(world);
    for line in [
        "plan -f m.yaml --out saved.json",
        "plan -f m.yaml -o json",
        "apply -f m.yaml --plan saved.json --yes -o json",
        "get clusters -P -o json",
        "get pools -P -o json",
        "describe @ -P",
        "describe @ -P -o json",
        EXPORT,
        "export --all --owner platform -P -o json",
    ] {
        assert_hidden(&world.ok(line).both());
    }
    assert_hidden(&world.read("saved.json"));
    world.assert_converged();
}

on_each_cloud!(a_hidden_option_that_differs_is_written: alicloud, aws, azure, digitalocean, tanzu);
fn a_hidden_option_that_differs_is_written(world: &World) {
    apply_secret_options(world);
    change_secret_options(world);
    let plan = world
        .run("plan -f m.yaml --out saved.json --detailed-exitcode")
        .ends(2);
    assert_hidden(&plan.both());
    plan.says(if world.cloud == "alicloud" {
        "userData: (hidden)"
    } else {
        "https://me:(hidden)@host.example/a"
    });
    assert_hidden(
        &world
            .ok("apply -f m.yaml --plan saved.json --yes -o json")
            .both(),
    );
    world.assert_converged();
    let held = world.ok(&format!("{EXPORT} --show-values")).out;
    assert!(
        held.contains(NEW) && !held.contains(OLD) && !held.contains("(hidden)"),
        "{held}"
    );
}

on_each_cloud!(values_are_shown_on_request_and_never_saved);
fn values_are_shown_on_request_and_never_saved(world: &World) {
    add_secret_options(world);
    world
        .ok("plan -f m.yaml --show-values --out saved.json")
        .says(OLD);
    assert_hidden(&world.read("saved.json"));
    assert_hidden(&world.ok("plan -f m.yaml --show-values -o json").out);
    assert_hidden(
        &world
            .ok("apply -f m.yaml --plan saved.json --show-values --yes -o json")
            .warns(OLD)
            .out,
    );
    // CloudStack does not read its registry back.
    if world.cloud != "cloudstack" {
        world.ok("describe @ -P --show-values -o json").says(OLD);
        let listing = if world.cloud == "alicloud" {
            "pools"
        } else {
            "clusters"
        };
        world
            .ok(&format!("get {listing} -P --show-values -o json"))
            .says(OLD);
    }
}

on_each_cloud!(
    an_export_says_what_it_left_out_and_plans_as_unchanged: alicloud, digitalocean, gcp, tanzu
);
fn an_export_says_what_it_left_out_and_plans_as_unchanged(world: &World) {
    apply_secret_options(world);
    let left_out = match world.cloud {
        "alicloud" => "nodePools[1].options.userData",
        "digitalocean" => "options.sso",
        "gcp" => "options.description",
        _ => "options.variables.ntp",
    };
    let exported = world.ok(EXPORT).warns(left_out).warns("--show-values").out;
    assert!(
        exported.contains(left_out) && !exported.contains("(hidden)"),
        "{exported}"
    );
    for manifest in [exported, world.ok(&format!("{EXPORT} -o json")).out] {
        assert_hidden(&manifest);
        world.write("m.yaml", &manifest);
        world.assert_converged();
    }
}

on_each_cloud!(an_old_addon_value_is_hidden_when_config_clears_it: alicloud, aws, azure, tanzu);
fn an_old_addon_value_is_hidden_when_config_clears_it(world: &World) {
    use_secret_file(world);
    world.ok("apply -f m.yaml --yes");
    set_addon_values(world, |key| format!("config: {{{key}: ''}}"));
    assert_hidden(&world.ok("plan -f m.yaml --out saved.json").both());
    assert_hidden(&world.read("saved.json"));
    world
        .ok("plan -f m.yaml --show-values")
        .says(&format!("{OLD} → \"\""));
    world.ok(&format!("{EXPORT} --show-values")).says(OLD);
    assert_hidden(
        &world
            .ok("apply -f m.yaml --plan saved.json --yes -o json")
            .both(),
    );
    world.assert_converged();

    set_addon_values(world, |key| format!("config: {{{key}: plain}}"));
    world.ok("plan -f m.yaml").says("→ plain");
}

// The first release saved the values themselves.
on_each_cloud!(a_saved_plan_with_raw_values_is_carried_out_and_not_repeated: alicloud, tanzu);
fn a_saved_plan_with_raw_values_is_carried_out_and_not_repeated(world: &World) {
    apply_secret_options(world);
    change_secret_options(world);
    let raw = |secret| match world.cloud {
        "alicloud" => json!(format!("join {secret}")),
        _ => json!(format!("https://me:{secret}@host.example/a")),
    };
    let mut plan = world.json("plan -f m.yaml");
    for step in plan["clusters"][0]["steps"].as_array_mut().unwrap() {
        step["edits"][0] =
            json!({"path": step["edits"][0]["path"], "from": raw(OLD), "to": raw(NEW)});
    }
    world.write("saved.json", &plan.to_string());
    let run = world
        .ok("apply -f m.yaml --plan saved.json --yes -o json")
        .warns("Complete.");
    assert_hidden(&run.both());
    world.assert_converged();
}

on_each_cloud!(
    no_checkpoint_event_or_report_holds_a_secret_option: alicloud, aws, azure, digitalocean, tanzu
);
fn no_checkpoint_event_or_report_holds_a_secret_option(world: &World) {
    apply_secret_options(world);
    change_secret_options(world);
    let registry = anykube::registry();
    let manifests = registry.load([world.path("m.yaml")]).unwrap();
    let (events, seen) = mpsc::channel();
    let fleet = Fleet::from_manifests(&registry, manifests, &world.sim.connection()).unwrap();
    let fleet =
        fleet.on_event(move |event| events.send(format!("{} {event:?}", json!(event))).unwrap());
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut advance = fleet.advance(fleet.plan().await.unwrap()).await;
        while let Advance::Pending { checkpoint, .. } = &advance {
            let stored = json!(checkpoint);
            assert_hidden(&format!("{stored} {checkpoint:?}"));
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            advance = fleet
                .advance(serde_json::from_value::<anykube::Checkpoint>(stored).unwrap())
                .await;
        }
        let Advance::Done(report) = advance else {
            panic!("{advance:?}")
        };
        assert_hidden(&format!("{} {report:?}", json!(report)));
    });
    seen.try_iter().for_each(|event| assert_hidden(&event));
    world.assert_converged();
}

on_each_cloud!(a_recording_holds_no_secret_setting);
fn a_recording_holds_no_secret_setting(world: &World) {
    add_secret_options(world);
    if ["alicloud", "aws", "azure", "tanzu"].contains(&world.cloud) {
        use_secret_file(world);
    }
    let (lines, recorded) = mpsc::channel();
    world
        .sim
        .record(move |exchange: &Exchange| lines.send(json!(exchange).to_string()).unwrap());
    world.ok("apply -f m.yaml --yes");
    world.assert_converged();
    let recorded: Vec<String> = recorded.try_iter().collect();
    assert!(
        recorded
            .iter()
            .any(|line| line.contains(&format!("demo-{}", world.cloud)))
    );
    recorded.iter().for_each(|line| assert_hidden(line));
}

#[test]
fn a_password_in_a_tag_is_hidden_and_an_export_leaves_the_tags_unmanaged() {
    let world = World::new("alicloud");
    world.edit("  env: demo", &format!("  env: demo\n  db-password: {OLD}"));
    assert_hidden(&world.ok("apply -f m.yaml --yes -o json").both());
    assert_hidden(&world.ok("describe @ -P").says("env: demo").both());
    change_secret_options(&world);
    assert_hidden(
        &world
            .ok("plan -f m.yaml")
            .says("~ tags.db-password: (hidden) → (hidden)")
            .both(),
    );

    let exported = world.json(EXPORT);
    assert_eq!(exported["tags"], Value::Null);
    world.write("m.yaml", &exported.to_string());
    world.assert_converged();
}
