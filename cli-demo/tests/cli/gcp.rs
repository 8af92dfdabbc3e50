//! What only Google Cloud does, and Google's own library at its simulated logins.

use std::process::Command;

use anykube_testkit::sim::gcp::{
    Api, FEDERATED_PRINCIPAL, GcpSim, OTHER_PROJECT, SERVICE_ACCOUNT, SUBJECT_TOKEN, USER,
};

use crate::world::{Run, World};

const APPLY: &str = "apply -f m.yaml --yes";

fn control<T>(world: &World, action: impl FnOnce(&mut GcpSim) -> T) -> T {
    world.control(|sim: &mut GcpSim, _| action(sim))
}

#[test]
fn a_disabled_api_is_one_error_that_says_how_to_enable_it() {
    let world = World::new("gcp");
    world.multiply(3);
    control(&world, |sim| sim.disable_api(Api::Container, true));

    world
        .refused(APPLY)
        .one_error()
        .warns("gcloud services enable container.googleapis.com");
}

#[test]
fn a_spent_quota_is_one_error_that_says_where_to_raise_it() {
    let world = World::new("gcp");
    control(&world, |sim| sim.spend_quota(true));

    world.run(APPLY).one_error().warns("iam-admin/quotas");
    assert_eq!(world.sim.contents().clusters, []);
}

#[test]
fn a_revoked_login_is_one_error_that_says_how_to_log_in() {
    let world = World::new("gcp");
    world.multiply(3);
    world.write("login.json", &GcpSim::authorized_user_file().to_string());
    control(&world, GcpSim::revoke_login);
    let mut apply = world.command(APPLY);
    apply.env_remove("CLOUDSDK_AUTH_ACCESS_TOKEN");
    apply.env("GOOGLE_APPLICATION_CREDENTIALS", "login.json");

    Run::of(&mut apply).one_error().warns("gcloud auth");
}

#[test]
fn nothing_in_a_silent_zone_is_created_or_called_gone_and_the_rest_plan() {
    let world = World::applied("gcp");
    let other = world.read("m.yaml").replace("name: demo-", "name: other-");
    world.write("other.yaml", &other.replace("us-central1-a", "us-east1-b"));
    control(&world, |sim| sim.silence_zone("us-central1-a", true));

    for line in [
        APPLY,
        "destroy -f m.yaml --yes",
        "destroy @ --owner platform -P --yes",
        "get clusters -P",
    ] {
        world.refused(line).warns("us-central1-a");
    }
    world
        .refused("plan -f m.yaml -f other.yaml")
        .says("1 to create")
        .says("1 unreadable");
}

#[test]
fn a_cluster_of_another_project_is_found_by_its_manifest_or_the_flag() {
    let world = World::new("gcp");
    let project = format!("  project: {OTHER_PROJECT}\n  releaseChannel:");
    world.edit("  releaseChannel:", &project);
    world.ok(APPLY);

    assert_eq!(world.items("clusters").len(), 0);
    let id = format!("projects/{OTHER_PROJECT}/locations/us-central1-a/clusters/demo-gcp");
    assert_eq!(world.json("describe @ -f m.yaml")["id"], id);
    let by_flag = format!("describe @ -P --project {OTHER_PROJECT}");
    assert_eq!(world.json(&by_flag)["id"], id);
}

#[test]
#[ignore = "needs google-auth: run `.ci/run witnesses`"]
fn googles_library_logs_in_with_each_kind_of_file() {
    let python = std::env::var_os("ANYKUBE_WITNESS_PYTHON").unwrap();
    let script = "/../testkit/witnesses/gcp_login.py";
    let script = format!("{}{script}", env!("CARGO_MANIFEST_DIR"));
    let world = World::new("gcp");
    let url = world.sim.url();
    world.write("subject-token", SUBJECT_TOKEN);
    let federated = GcpSim::external_account_file(&url, "subject-token");

    for (file, identity) in [
        (GcpSim::service_account_file(&url), SERVICE_ACCOUNT),
        (GcpSim::authorized_user_file(), USER),
        (federated, FEDERATED_PRINCIPAL),
    ] {
        world.write("login.json", &file.to_string());
        let mut witness = Command::new(&python);
        witness.args([script.as_str(), "login.json"]);
        witness.current_dir(world.path("")).env_clear();
        witness.envs(world.sim.env()).envs([
            ("HOME", "home"),
            ("CLOUDSDK_CONFIG", "gcloud"),
            ("NO_GCE_CHECK", "true"),
        ]);
        Run::of(&mut witness).ends(0);

        let caller = control(&world, |sim| sim.last_caller());
        assert_eq!(caller.as_deref(), Some(identity));
    }
}
