//! A pruning on each cloud that labels its nodes, with that cloud's way of logging in.

use anykube_alicloud::Alicloud;
use anykube_aws::Aws;
use anykube_azure::Azure;
use anykube_core::{ClusterRef, KubeconfigRequest};
use anykube_digitalocean::DigitalOcean;
use anykube_gcp::Gcp;
use anykube_testkit::kubernetes::CLOUD_USER;
use anykube_testkit::sim::alicloud::AlicloudSim;
use anykube_testkit::sim::aws::{AwsSim, CLUSTER_ROLE, NODE_ROLE, SUBNETS};
use anykube_testkit::sim::azure::{AzureSim, GROUP};
use anykube_testkit::sim::digitalocean::DigitalOceanSim;
use anykube_testkit::sim::gcp::GcpSim;
use anykube_testkit::suite::{Harness, TestResult, World};
use libtest_mimic::Trial;

use crate::run::Run;
use crate::scene::{BUDGET, Scene};
use crate::stage::{block_on, trial};

/// Clusters get the first, which is the API server's.
const VERSIONS: [&str; 3] = ["1.34", "1.35", "1.36"];

type MakeHarness = fn() -> Harness;

pub(crate) fn trials() -> Vec<Trial> {
    let clouds: [(&str, MakeHarness); 5] = [
        ("alicloud", alicloud),
        ("aws", aws),
        ("azure", azure),
        ("digitalocean", digitalocean),
        ("gcp", gcp),
    ];
    let mut trials = Vec::new();
    for (cloud, harness) in clouds {
        let name = format!("clouds::{cloud}::a_pruned_pool_is_drained");
        trials.push(trial(&name, harness, a_pruned_pool_is_drained));
        let name = format!("clouds::{cloud}::without_a_server_no_real_host_is_named");
        trials.push(Trial::test(name, move || {
            block_on(without_a_server_no_real_host_is_named(harness()))
        }));
    }
    trials
}

fn alicloud() -> Harness {
    let options = anykube_alicloud::ClusterOptions::default()
        .vpc_id("vpc-test")
        .vswitch_ids(["vsw-test"])
        .pod_cidr("172.20.0.0/16")
        .service_cidr("172.21.0.0/20")
        .public_endpoint(true);
    Harness::new::<Alicloud>("cn-hangzhou", VERSIONS, ["ecs.g7.xlarge", "ecs.g7.2xlarge"])
        .simulation(AlicloudSim::default)
        .cluster(|cluster| cluster.options(options))
}

fn aws() -> Harness {
    let cluster_options = anykube_aws::ClusterOptions::default()
        .role_arn(CLUSTER_ROLE)
        .subnet_ids(SUBNETS);
    let pool_options = anykube_aws::PoolOptions::default().node_role_arn(NODE_ROLE);
    Harness::new::<Aws>("us-east-1", VERSIONS, ["t3.medium", "m5.large"])
        .simulation(AwsSim::default)
        .cluster(|cluster| cluster.options(cluster_options))
        .pool(|pool| pool.options(pool_options))
}

fn azure() -> Harness {
    let options = anykube_azure::ClusterOptions::default().resource_group(GROUP);
    Harness::new::<Azure>("eastus", VERSIONS, ["Standard_D2s_v5", "Standard_D4s_v5"])
        .simulation(AzureSim::default)
        .cluster(|cluster| cluster.options(options))
}

pub(crate) fn digitalocean() -> Harness {
    Harness::new::<DigitalOcean>("nyc1", VERSIONS, ["s-1vcpu-2gb", "s-2vcpu-4gb"])
        .simulation(DigitalOceanSim::default)
}

fn gcp() -> Harness {
    Harness::new::<Gcp>(
        "us-central1-a",
        VERSIONS,
        ["e2-standard-2", "e2-standard-4"],
    )
    .simulation(GcpSim::default)
}

async fn a_pruned_pool_is_drained(scene: &Scene) -> TestResult {
    let extra = scene.add_extra_pool().await?;
    scene.run_held_pod("api-1", &extra.nodes[0]).await?;
    scene.run_pod("web-1", &scene.main.nodes[0]).await?;

    let mut run = Run::apply(scene.draining(&scene.spec));
    run.until_it_says(&["api-1", BUDGET]).await?;
    scene.assert_untouched(&extra);
    scene.assert_cordons(&extra.nodes, &[]).await?;
    scene.allow_evictions(1).await?;
    run.end().await?;

    let requests = scene.assert_drained(&extra, &["api-1"]).await?;
    assert!(requests.iter().all(|request| request.user == CLOUD_USER));
    assert_eq!(scene.server.pods().await?, ["shop/web-1"]);
    Ok(())
}

/// It only reads the kubeconfigs.
async fn without_a_server_no_real_host_is_named(harness: Harness) -> TestResult {
    let world = World::new(harness);
    let report = world.apply(&world.fleet([&world.spec("prod")])).await?;
    let cluster: &ClusterRef = report.cluster("prod")?;
    let clusters = world.provider().clusters();
    let usual = KubeconfigRequest::default;
    let mut kubeconfigs = vec![clusters.kubeconfig(cluster, &usual()).await?];
    // Not every cloud has these.
    for request in [usual().private(true), usual().dns(true)] {
        kubeconfigs.extend(clusters.kubeconfig(cluster, &request).await.ok());
    }
    for kubeconfig in kubeconfigs {
        let server = kubeconfig.server().ok_or("it names no server")?;
        let address = server.trim_start_matches("https://");
        let host = address.split_once(':').map_or(address, |(host, _)| host);
        let for_documents = ["192.0.2.", "198.51.100.", "203.0.113."];
        let is_reserved =
            host.ends_with(".invalid") || for_documents.iter().any(|net| host.starts_with(net));
        assert!(is_reserved, "{server}");
    }
    Ok(())
}
