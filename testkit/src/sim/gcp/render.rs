//! Clusters and pools as replies give them.

use serde_json::{Value, json};

use super::json::{is_blank, omit_blanks};
use super::pool::{Group, Pool};
use super::state::{Cluster, Life, NEVER};
use super::work::Work;
use super::{GcpSim, encryption, places};
use crate::sim::common::{DateFormat, Document, Version, digest, encoded_pem, fingerprint};
use crate::sim::{ApiAccess, Context};

const DATE: DateFormat = DateFormat::utc("%Y-%m-%dT%H:%M:%S+00:00");
/// A real certificate has about as many lines.
const CERTIFICATE_LINES: usize = 23;

/// The pools that a listing shows, which may be stale.
pub(super) fn listed_pools<'a>(cluster: &'a Cluster, context: &Context) -> Vec<&'a Pool> {
    let shows = |pool: &&Pool| {
        let created = (!pool.is_seeded).then_some(pool.created);
        !context.is_too_new_to_list(created)
    };
    cluster.pools.iter().filter(shows).collect()
}

/// Whether work shows in the status of a cluster, or of this pool.
fn is_reconciling(sim: &GcpSim, cluster: &Cluster, pool: Option<&str>) -> bool {
    sim.unfinished(cluster).any(|operation| {
        let is_on_it = operation.job.pool.as_deref() == pool;
        if sim.switches.shows_all_work {
            return operation.ends != NEVER && (is_on_it || pool.is_none());
        }
        let work = &operation.job.work;
        let shows = matches!(work, Work::UpgradeControlPlane(_) | Work::RollPool(_));
        shows && is_on_it && sim.now >= operation.shows_from
    })
}

fn add_status(body: &mut Value, life: &Life, is_reconciling: bool, degraded: &str) {
    let status = match life {
        Life::Creating => "PROVISIONING",
        Life::Deleting => "STOPPING",
        Life::Failed(_) => "ERROR",
        Life::Degraded(_) => degraded,
        Life::Running if is_reconciling => "RECONCILING",
        Life::Running => "RUNNING",
    };
    body["status"] = status.into();
    if let Some(condition) = life.condition() {
        body["conditions"] = json!([condition.as_condition()]);
        body["statusMessage"] = json!(condition.message);
    }
}

fn self_link(cluster: &Cluster) -> String {
    let base = places::container_link(&cluster.project, &cluster.location);
    format!("{base}/clusters/{}", cluster.name)
}

pub(super) fn group_link(project: &str, group: &Group) -> String {
    let base = places::compute_link(project);
    format!(
        "{base}/zones/{}/instanceGroupManagers/{}",
        group.zone, group.name
    )
}

/// The name of the secondary range for pods.
fn pod_range(cluster: &Cluster) -> Value {
    let stated = &cluster.settings["ipAllocationPolicy"]["clusterSecondaryRangeName"];
    if !is_blank(stated) {
        return stated.clone();
    }
    let hash = fingerprint(&cluster.serial.to_string());
    format!("gke-{}-pods-{hash}", cluster.name).into()
}

pub(super) fn cluster(sim: &GcpSim, cluster: &Cluster) -> Value {
    let pools: Vec<&Pool> = cluster.pools.iter().collect();
    cluster_with(sim, cluster, &pools)
}

/// A cluster with only these of its pools.
pub(super) fn cluster_with(sim: &GcpSim, cluster: &Cluster, pools: &[&Pool]) -> Value {
    let mut body = cluster.settings.clone();
    let unique = format!("{:016x}", digest(&cluster.serial.to_string())).repeat(4);
    body["name"] = json!(cluster.name);
    body["location"] = json!(cluster.location);
    body["zone"] = json!(cluster.location);
    body["selfLink"] = self_link(cluster).into();
    body["etag"] = cluster.etag().into();
    body["createTime"] = DATE.write(sim.calendar.date(cluster.created)).into();
    body["currentMasterVersion"] = json!(cluster.version);
    body["labelFingerprint"] = cluster.label_fingerprint().into();
    body["maintenancePolicy"]["resourceVersion"] = cluster.policy_version().into();
    body["databaseEncryption"]["currentState"] = encryption::current_state(sim, cluster).into();
    let is_reconciling = is_reconciling(sim, cluster, None);
    add_status(&mut body, &cluster.life, is_reconciling, "DEGRADED");
    add_ranges(&mut body, cluster);
    add_endpoints(&mut body, cluster, &unique);
    body["id"] = unique.into();

    // These are deprecated, and would mislead: they stand for the whole cluster, or its first pool.
    body["currentNodeCount"] = pools.iter().map(|it| it.size()).sum::<u32>().into();
    let versions = pools.iter().map(|it| it.version());
    body["currentNodeVersion"] = json!(versions.min_by_key(|it| Version::parse(it)));
    omit_blanks(&mut body);
    let pools: Vec<Value> = pools.iter().map(|it| pool(sim, cluster, it)).collect();
    let urls = pools.iter().flat_map(|it| it["instanceGroupUrls"].items());
    let urls: Vec<Value> = urls.cloned().collect();
    if !urls.is_empty() {
        body["instanceGroupUrls"] = urls.into();
    }
    if let Some(first) = pools.first() {
        body["nodeConfig"] = first["config"].clone();
        body["nodePools"] = pools.into();
    }
    body
}

fn add_ranges(body: &mut Value, cluster: &Cluster) {
    for kind in ["cluster", "services"] {
        let field = format!("{kind}Ipv4Cidr");
        let block = body["ipAllocationPolicy"][format!("{field}Block")].clone();
        body["ipAllocationPolicy"][&field] = block.clone();
        body[&field] = block;
    }
    body["ipAllocationPolicy"]["clusterSecondaryRangeName"] = pod_range(cluster);
}

/// The addresses and the certificate, and the deprecated twins of the endpoints' settings. Names
/// and addresses are reserved ones, so that a kubeconfig leads to no real host.
fn add_endpoints(body: &mut Value, cluster: &Cluster, unique: &str) {
    let mut config = body.extract("controlPlaneEndpointsConfig");
    let by_ip = &config["ipEndpointsConfig"];
    let has_ips = by_ip["enabled"].is_on();
    let is_public = has_ips && by_ip["enablePublicEndpoint"].is_on();
    body["masterAuthorizedNetworksConfig"] = by_ip["authorizedNetworksConfig"].clone();
    body["privateClusterConfig"]["enablePrivateEndpoint"] = (!is_public).into();
    if body["networkConfig"]["defaultEnablePrivateNodes"].is_on() {
        body["privateClusterConfig"]["enablePrivateNodes"] = true.into();
    }

    if cluster.life != Life::Creating {
        let number = places::project_number(&cluster.project);
        let dns = format!("gke-{unique:.36}-{number}.{}.gke.invalid", cluster.location);
        config["dnsEndpointConfig"]["endpoint"] = json!(dns);
        body["endpoint"] = dns.into();
        let host = cluster.serial % 250 + 2;
        for (field, address, exists) in [
            ("privateEndpoint", format!("198.51.100.{host}"), has_ips),
            ("publicEndpoint", format!("203.0.113.{host}"), is_public),
        ] {
            if exists {
                config["ipEndpointsConfig"][field] = json!(address);
                body["privateClusterConfig"][field] = json!(address);
                body["endpoint"] = address.into();
            }
        }
        let content = [unique; CERTIFICATE_LINES].join("\n");
        body["masterAuth"]["clusterCaCertificate"] = encoded_pem("CERTIFICATE", &content).into();
    }
    body["controlPlaneEndpointsConfig"] = config;
}

/// Points each IP endpoint that a cluster's `body` has at an API server.
pub(super) fn lead_to(body: &mut Value, access: &ApiAccess) {
    let host = access.server.trim_start_matches("https://");
    for (pointer, value) in [
        ("/endpoint", host),
        ("/privateClusterConfig/privateEndpoint", host),
        ("/privateClusterConfig/publicEndpoint", host),
        (
            "/controlPlaneEndpointsConfig/ipEndpointsConfig/privateEndpoint",
            host,
        ),
        (
            "/controlPlaneEndpointsConfig/ipEndpointsConfig/publicEndpoint",
            host,
        ),
        (
            "/masterAuth/clusterCaCertificate",
            access.authority.as_str(),
        ),
    ] {
        if let Some(field) = body.pointer_mut(pointer) {
            *field = value.into();
        }
    }
}

pub(super) fn pool(sim: &GcpSim, cluster: &Cluster, pool: &Pool) -> Value {
    let mut body = pool.settings.clone();
    body["name"] = json!(pool.name);
    body["etag"] = pool.etag().into();
    body["selfLink"] = format!("{}/nodePools/{}", self_link(cluster), pool.name).into();
    body["podIpv4CidrSize"] = 24.into();
    body["locations"] = pool.groups.iter().map(|it| it.zone.as_str()).collect();
    if sim.now >= pool.has_groups_from {
        let links = pool
            .groups
            .iter()
            .map(|it| group_link(&cluster.project, it));
        body["instanceGroupUrls"] = links.collect();
    }
    if body["autoscaling"]["enabled"].is_on() && body["autoscaling"]["locationPolicy"].is_null() {
        body["autoscaling"]["locationPolicy"] = "BALANCED".into();
    }
    let is_reconciling = is_reconciling(sim, cluster, Some(&pool.name));
    add_status(&mut body, &pool.life, is_reconciling, "RUNNING_WITH_ERROR");
    add_derived_config(&mut body["config"], pool.version());

    let network = &mut body["networkConfig"];
    network["subnetwork"] = cluster.settings["networkConfig"]["subnetwork"].clone();
    if is_blank(&network["podRange"]) {
        network["podRange"] = pod_range(cluster);
    }
    if is_blank(&network["podIpv4CidrBlock"]) {
        let policy = &cluster.settings["ipAllocationPolicy"];
        network["podIpv4CidrBlock"] = policy["clusterIpv4CidrBlock"].clone();
    }
    omit_blanks(&mut body);
    body
}

fn add_derived_config(config: &mut Value, version: &str) {
    config["bootDisk"]["diskType"] = config["diskType"].clone();
    config["bootDisk"]["sizeGb"] = config["diskSizeGb"].to_string().into();
    config["effectiveCgroupMode"] = "EFFECTIVE_CGROUP_MODE_V2".into();
    if config["nodeImageConfig"].is_null() {
        let image = format!("gke-{}-cos-125-19216-395-7-c-pre", version.replace('.', ""));
        config["nodeImageConfig"] = json!({"image": image, "imageProject": "gke-node-images"});
    }
    let model = if config["spot"].is_on() {
        "spot"
    } else {
        "on-demand"
    };
    config["resourceLabels"]["goog-gke-node-pool-provisioning-model"] = model.into();
}
