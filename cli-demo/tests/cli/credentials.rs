//! `kubeconfig --credentials`, `--admin` and `--dns`.

use serde_json::json;

use crate::world::World;

#[test]
fn the_plugin_is_the_default_and_has_no_lifetime() {
    let world = World::applied("aws");
    for flag in ["", "--credentials plugin"] {
        let run = world.ok(&format!("kubeconfig @ -P {flag} -o json"));
        let config = run.warns("runs a credential plugin").json();
        let user = &config["users"][0]["user"];
        assert_eq!(user["exec"]["command"], "aws");
        assert_eq!(
            user["exec"]["args"],
            json!([
                "--region",
                "us-east-1",
                "eks",
                "get-token",
                "--cluster-name",
                "demo-aws",
                "--output",
                "json",
            ])
        );
        assert_eq!(user.get("token"), None);
    }
    world
        .refused("kubeconfig @ -P --credentials plugin --expires 10m")
        .warns("has no lifetime");
}

#[test]
fn a_token_needs_no_program_and_lasts_15_minutes_at_most() {
    let world = World::applied("aws");
    for flags in [
        "--credentials token",
        "--credentials token --expires 10m",
        "--expires 10m",
    ] {
        let run = world.ok(&format!("kubeconfig @ -P {flags} -o json"));
        assert!(!run.err.contains("plugin"), "{}", run.err);
        let config = run.warns("the credentials expire at").json();
        let user = &config["users"][0]["user"];
        assert!(user["token"].as_str().unwrap().starts_with("k8s-aws-v1."));
        assert_eq!(user.get("exec"), None);
    }
    world
        .refused("kubeconfig @ -P --credentials token --expires 1h")
        .warns("15 minutes at most");
}

#[test]
fn an_unknown_kind_and_a_cloud_without_the_choice_are_refused() {
    let world = World::applied("digitalocean");
    world
        .refused("kubeconfig @ -P --credentials password")
        .warns("invalid value 'password'");
    for kind in ["plugin", "token"] {
        let run = world.refused(&format!("kubeconfig @ -P --credentials {kind}"));
        assert_eq!(run.warns("either a plugin or a token").out, "");
    }
    let run = world.refused("kubeconfig @ -P --admin");
    assert_eq!(run.warns("the administrator's kubeconfig").out, "");
}

#[test]
fn the_dns_endpoint_is_refused_where_it_cannot_serve() {
    let world = World::applied("gcp");
    world
        .refused("kubeconfig @ -P --dns")
        .warns("controlPlaneEndpoints.dnsEndpoint");
    world
        .refused("kubeconfig @ -P --dns --private")
        .warns("cannot be used with");
    World::applied("digitalocean")
        .refused("kubeconfig @ -P --dns")
        .warns("a separate DNS endpoint");
}
