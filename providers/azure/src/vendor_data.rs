//! Reads the vendor's sample replies and recordings, from `azure` in the folder that
//! `ANYKUBE_VENDOR_DATA` names.

mod recordings;
mod server;

use std::path::{Path, PathBuf};

use anykube_core::provider::Job;
use anykube_core::{
    Cluster, ClusterRef, ClusterSpec, ErrorKind, KubeconfigRequest, NodePool, Phase, Provider,
    Version,
};
use anykube_http::Response;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::server::Server;
use crate::SupportPlan::{KubernetesOfficial, LongTermSupport};
use crate::catalog::versions::Offer;
use crate::poll::job::of_status;
use crate::rules::AzureRules;
use crate::wire::catalog::{UpgradeProfile, Versions};
use crate::{convert, error, wire};

fn folder(name: &str) -> PathBuf {
    Path::new(&std::env::var("ANYKUBE_VENDOR_DATA").unwrap())
        .join("azure")
        .join(name)
}

fn sample(name: &str) -> Value {
    let body = std::fs::read(folder("replies").join(format!("{name}.json"))).unwrap();
    serde_json::from_slice(&body).unwrap()
}

fn decode<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

#[tokio::test]
#[ignore = "needs the vendor's samples in ANYKUBE_VENDOR_DATA"]
async fn every_vendor_sample_decodes() {
    let mut decoded = 0;
    for entry in folder("replies").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name == "README" {
            continue;
        }
        println!("{name}");
        let body = sample(name);
        if let Some((_, rest)) = name.split_once(".error-") {
            check_error(
                name,
                &Response::new(rest[..3].parse().unwrap(), body.to_string()),
            );
        } else if name == "managed_clusters_list_cluster_user_credentials" {
            check_kubeconfig(body).await;
        } else {
            check(name, &body);
        }
        decoded += 1;
    }
    assert!(decoded >= 25, "{decoded}");
}

fn check_error(name: &str, reply: &Response) {
    let kind = match name.split_once(".error-").unwrap().1 {
        "400-immutable" | "400-system-taint" | "400-new-pool" | "400-version" => ErrorKind::Invalid,
        "400-quota" => ErrorKind::Quota,
        "401" => ErrorKind::Auth,
        "403" => ErrorKind::Permission,
        "404" => ErrorKind::NotFound,
        "409-busy" => ErrorKind::Busy,
        _ => panic!("no test reads {name}"),
    };
    let (found, words) = if name.starts_with("token.") {
        (error::classify_for_login(reply), "AADSTS7000215".to_owned())
    } else {
        let body: Value = reply.json().unwrap();
        let message = body.get("error").unwrap_or(&body)["message"]
            .as_str()
            .unwrap();
        (error::classify(reply), message[..20].to_owned())
    };
    let found = found.unwrap();
    assert_eq!(found.kind(), kind, "{found}");
    assert!(found.message().contains(&words), "{found}");
}

async fn check_kubeconfig(body: Value) {
    let server = Server::start().await;
    let found = sample("managed_clusters_get");
    let reference: ClusterRef = cluster(&found).reference();
    server.state().cluster = found;
    server.state().reply = json!({"status": 200, "body": body});

    let request = KubeconfigRequest::default();
    let kubeconfig = server
        .cloud
        .clusters()
        .kubeconfig(&reference, &request)
        .await;

    let expected = "https://example-abcd1234.hcp.westus2.azmk8s.io:443";
    assert_eq!(kubeconfig.unwrap().server().as_deref(), Some(expected));
}

/// The model of a cluster, which must make a spec without faults.
fn cluster(body: &Value) -> Cluster {
    let cluster = convert::cluster::cluster(&decode(body)).unwrap();
    let version = cluster.version.clone().unwrap();
    let mut spec = ClusterSpec::new(&cluster.name, &cluster.location, version);
    spec.id = Some(cluster.id.clone());
    spec.options = cluster.options.clone();
    spec.tags = Some(cluster.tags.clone());
    spec.node_pools = cluster.pools().iter().map(NodePool::to_spec).collect();
    assert_eq!(spec.faults(&AzureRules), []);
    cluster
}

/// A pool's own reply in the form that its cluster's has.
fn profile(pool: &Value) -> Value {
    let mut profile = pool["properties"].clone();
    profile["name"] = pool["name"].clone();
    profile
}

fn pool(body: &Value) -> NodePool {
    convert::pool::pool(&decode(&profile(body)), false)
}

fn has_addon(cluster: &Cluster, name: &str) -> bool {
    cluster
        .addons
        .iter()
        .flatten()
        .any(|addon| addon.name == name)
}

fn check(name: &str, body: &Value) {
    match name {
        "managed_clusters_get" => {
            let found = cluster(body);
            assert!(found.state.is_ready() && has_addon(&found, "azurepolicy"));
            assert_eq!(found.version.as_ref().map(Version::as_str), Some("1.33.5"));
            assert_eq!(found.pools().len(), 2);
            let mut spec = ClusterSpec::new(&found.name, &found.location, "1.33".parse().unwrap());
            spec.options = found.options;
            convert::export::refine(&mut spec);
            let chosen = json!({
                "resourceGroup": "asotest-rg-spwmkd",
                "tier": "Standard",
                "dnsPrefix": "aso",
            });
            assert_eq!(json!(spec.options.values()), chosen);
        }
        "managed_clusters_get.addon" => {
            assert!(has_addon(&cluster(body), "azureKeyvaultSecretsProvider"));
        }
        "managed_clusters_get.canceled" => {
            let found = cluster(body);
            assert_eq!(found.state.phase, Phase::Failed);
            assert_eq!(found.pools()[0].state.phase, Phase::Failed);
        }
        "managed_clusters_get.private" => {
            let found = cluster(body);
            assert_eq!(found.options.values()["apiServer"]["private"], true);
            assert!(found.endpoint.unwrap().contains(".privatelink."));
        }
        "managed_clusters_create_or_update" => {
            assert_eq!(cluster(body).state.phase, Phase::Creating);
        }
        "managed_clusters_create_or_update.upgrading" => {
            assert_eq!(cluster(body).state.phase, Phase::Updating);
        }
        "managed_clusters_list_by_resource_group" => {
            let found = cluster(&body["value"][0]);
            assert_eq!(found.tags["key1"], "value1");
            assert_eq!(found.options.values()["network"]["plugin"], "kubenet");
        }
        "managed_clusters_list_kubernetes_versions" => check_versions(decode(body)),
        "managed_clusters_get_upgrade_profile" => {
            let found: UpgradeProfile = decode(body);
            let upgrades = found.properties.control_plane_profile.upgrades;
            assert_eq!(upgrades[0].kubernetes_version, "1.29.4");
        }
        "agent_pools_create_or_update" => assert_eq!(pool(body).state.phase, Phase::Creating),
        "agent_pools_list" => {
            let stopped = pool(&body["value"][0]);
            assert_eq!(
                (stopped.state.phase, stopped.scaling),
                (Phase::Stopped, None)
            );
            assert_eq!(pool(&body["value"][1]).count, Some(3));
        }
        "machines_list" => {
            let machines: Vec<wire::pool::Machine> = decode(&body["value"]);
            assert_eq!(
                machines[0].properties.network.ip_addresses[0].ip,
                "10.224.0.7"
            );
        }
        "operation_status_get.progress" => assert_eq!(of_status(&decode(body)), Job::Running),
        "operation_status_get.canceled" => {
            let Job::Failed(error) = of_status(&decode(body)) else {
                panic!("it did not fail");
            };
            assert!(error.message().contains("canceled by user"), "{error}");
        }
        _ => panic!("no test reads {name}"),
    }
}

fn check_versions(reply: Versions) {
    let offer = Offer::from(reply);
    let old: Version = "1.28.101".parse().unwrap();
    let listed = offer.listed_upgrades(&old).unwrap();
    for (plan, oldest_minor, hop) in [
        (KubernetesOfficial, 30, "1.30.14"),
        (LongTermSupport, 27, "1.29.15"),
    ] {
        let versions = offer.versions(plan);
        assert_eq!(versions[0].as_str(), "1.33.3");
        assert_eq!(versions.last().map(Version::minor), Some(oldest_minor));
        assert_eq!(offer.hops(plan, &old, listed)[0].as_str(), hop);
    }
}
