//! `sim`.

use crate::world::{Run, World, signal, wait_until};

/// Ends the server even if the test fails.
struct Server(std::process::Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
    }
}

/// Starts `sim`, and waits for its file `env`.
fn serve(world: &World, flags: &str) -> Server {
    let mut sim = world.bare(&format!("sim --env-file env --provision-ms 100 {flags}"));
    let server = Server(sim.spawn().unwrap());
    wait_until(|| world.path("env").exists());
    server
}

/// The binary in a shell that has the variables of `real`, and then reads the file `env`.
fn after_the_env_file(real: &World, line: &str) -> std::process::Command {
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", &format!(r#". ./env && "$0" {line}"#)]);
    shell.arg(env!("CARGO_BIN_EXE_anykube"));
    shell.current_dir(real.path("")).env_clear();
    shell.envs(real.sim.env());
    shell
}

#[test]
fn the_env_file_sets_aside_the_users_own_aws_account() {
    // This simulator stands for the real account.
    let real = World::new("aws");
    let url = real.sim.url();
    let _server = serve(&real, "");
    let profile = format!(
        "[profile prod]\naws_access_key_id = dummy-id\naws_secret_access_key = dummy-secret\n\
         endpoint_url = {url}\n"
    );
    real.write("config", &profile);

    let rehearse = |line: &str| {
        let mut shell = after_the_env_file(&real, line);
        shell.envs([
            ("AWS_PROFILE", "prod"),
            ("AWS_CONFIG_FILE", "config"),
            ("AWS_SESSION_TOKEN", "dummy-session-token"),
            ("AWS_ENDPOINT_URL_AUTO_SCALING", url.as_str()),
            ("AWS_ENDPOINT_URL_EC2", url.as_str()),
            ("AWS_ENDPOINT_URL_EKS", url.as_str()),
            ("AWS_ENDPOINT_URL_STS", url.as_str()),
        ]);
        Run::of(&mut shell)
    };
    rehearse("apply -f m.yaml --yes").ends(0).says("Complete.");
    rehearse("get clusters --provider aws --profile prod")
        .ends(1)
        .warns("`prod`");
    // The AWS CLI would take an empty profile for a name.
    rehearse(r#"--version && test -z "${AWS_PROFILE+set}${AWS_DEFAULT_PROFILE+set}""#).ends(0);

    assert_eq!(real.sim.request_count(), 0);
    // No test may risk the real hosts, so this one is only read.
    let env = real.read("env");
    assert!(env.contains("export AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false\n"));
    for name in ["AWS_REGION", "AWS_DEFAULT_REGION"] {
        assert!(env.contains(&format!("export {name}=us-east-1\n")), "{env}");
    }
}

#[test]
fn the_env_file_sets_aside_the_users_own_azure_account() {
    // This simulator stands for the real account.
    let real = World::new("azure");
    let _server = serve(&real, "");
    std::fs::create_dir(real.path("az")).unwrap();
    real.write(
        "az/azureProfile.json",
        r#"{"subscriptions": [{"id": "real-subscription", "name": "prod"}]}"#,
    );

    let rehearse = |line: &str| {
        let mut shell = after_the_env_file(&real, line);
        shell.envs([
            ("AZURE_CONFIG_DIR", "az"),
            ("ARM_CLIENT_ID", "real-client"),
            ("ARM_CLIENT_SECRET", "dummy-real-secret"),
            ("ARM_SUBSCRIPTION_ID", "real-subscription"),
            ("ARM_TENANT_ID", "real-tenant"),
        ]);
        Run::of(&mut shell)
    };
    rehearse("apply -f m.yaml --yes").ends(0).says("Complete.");
    rehearse("get clusters --provider azure --profile prod")
        .ends(1)
        .warns("az has no subscription");

    assert_eq!(real.sim.request_count(), 0);
}

#[test]
fn the_env_file_sets_aside_the_users_own_google_account() {
    use anykube_testkit::sim::gcp::{FORBIDDEN_ACCOUNT, GcpSim};

    // This simulator stands for the real account.
    let real = World::new("gcp");
    let url = real.sim.url();
    let _server = serve(&real, "");
    real.write("key.json", &GcpSim::service_account_file(&url).to_string());
    std::fs::create_dir_all(real.path("gcloud/configurations")).unwrap();
    real.write(
        "gcloud/configurations/config_prod",
        "[auth]\ncredential_file_override = key.json\n",
    );

    let rehearse = |line: &str| {
        let mut shell = after_the_env_file(&real, line);
        shell.envs([
            ("CLOUDSDK_CONFIG", "gcloud"),
            ("CLOUDSDK_ACTIVE_CONFIG_NAME", "prod"),
            (
                "CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS",
                url.as_str(),
            ),
            ("GOOGLE_APPLICATION_CREDENTIALS", "key.json"),
            ("GOOGLE_CLOUD_QUOTA_PROJECT", "real-project"),
            ("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", url.as_str()),
            ("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", FORBIDDEN_ACCOUNT),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "dummy-real-token"),
            ("GOOGLE_PROJECT", "real-project"),
        ]);
        Run::of(&mut shell)
    };
    rehearse("apply -f m.yaml --yes").ends(0).says("Complete.");
    rehearse("get clusters --provider gcp --profile prod")
        .ends(1)
        .warns("there is no gcloud configuration");

    assert_eq!(real.sim.request_count(), 0);
}

#[test]
fn sim_serves_and_records_until_it_is_stopped() {
    use std::os::unix::fs::PermissionsExt;

    for stop in ["INT", "TERM"] {
        let world = World::new("cloudstack");
        let mut sim = serve(&world, "--record wire.jsonl");
        let env = world.read("env");
        let variables = env.lines().map(|line| {
            line.strip_prefix("export ")
                .unwrap()
                .split_once('=')
                .unwrap()
        });
        let variables: Vec<_> = variables
            .map(|(name, value)| (name, value.trim_matches('\'')))
            .collect();
        assert!(
            variables.contains(&("ANYKUBE_TIME_SCALE", "0.001")),
            "{env}"
        );
        Run::of(world.bare("apply -f m.yaml --yes").envs(variables)).ends(0);

        let recorded = world.read("wire.jsonl");
        assert!(
            recorded
                .lines()
                .all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())
        );
        assert!(recorded.contains("createKubernetesCluster"));
        assert!(
            world
                .sim
                .secrets()
                .iter()
                .all(|secret| !recorded.contains(secret))
        );
        assert_eq!(
            world
                .path("wire.jsonl")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
        signal(&sim.0, stop);
        assert_eq!(sim.0.wait().unwrap().code(), Some(0));
    }
}
