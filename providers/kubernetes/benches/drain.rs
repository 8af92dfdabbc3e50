//! What the drain of a large pool costs: `cargo bench -p anykube-kubernetes --bench drain`.
//!
//! It needs `etcd` and `kube-apiserver` on `PATH`. The drain runs in a process of its own, so that
//! its memory holds neither the simulator nor the mirror. Its requests are counted by the server.

use std::process::Command;
use std::time::{Duration, Instant};

use anykube_core::{Cloud, ClusterRef, Connection, PoolId, Scope, Timing};
use anykube_digitalocean::DigitalOcean;
use anykube_kubernetes::Drain;
use anykube_testkit::kubernetes::{ApiRequest, ApiServer, Pod};
use anykube_testkit::sim::digitalocean::DigitalOceanSim;
use anykube_testkit::sim::{SeedCluster, SeedPool, Settings, Simulator};
use futures_util::future::try_join_all;
use serde_json::json;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Makes this program the one that drains.
const FLAG: &str = "--drain";
const POOL_SIZES: [u32; 2] = [20, 200];
const PODS_PER_NODE: usize = 25;
/// Real pods have variables, volumes and statuses that these lack.
const PADDING_BYTES: usize = 3000;

#[tokio::main]
async fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, cluster, pool] = &arguments[..]
        && flag == FLAG
    {
        return drain(cluster, pool).await;
    }
    println!(
        "| Nodes | Pods | Requests | Listings | Evictions | Most at once | Peak memory | Time |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for nodes in POOL_SIZES {
        measure(nodes).await?;
    }
    Ok(())
}

/// Drains and deletes the pool, and prints this process's peak memory.
async fn drain(cluster: &str, pool: &str) -> Result {
    let connection = Connection::from_env()?.timing(Timing::default().scaled(0.01));
    let cloud = DigitalOcean::connect(&connection)?;
    let cluster = ClusterRef::new(cluster, Scope::default());
    Drain::default()
        .delete_pool(&cloud, &cluster, &PoolId::from(pool), |_: &str| {})
        .await?;
    match peak_kib() {
        Some(kib) => println!("{:.1} MiB", kib / 1024.0),
        None => println!("known only on Linux"),
    }
    Ok(())
}

/// Unlike `getrusage`, this does not start at the parent's peak.
fn peak_kib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM:"))?;
    line.split_whitespace().nth(1)?.parse().ok()
}

async fn measure(size: u32) -> Result {
    let sim = Simulator::start(DigitalOceanSim::default(), Settings::default())?;
    let seed = SeedCluster::new("prod")
        .pool(SeedPool::new("old", size))
        .pool(SeedPool::new("new", size));
    let id = sim.seed(&seed);
    let pool = sim.contents().clusters[0].pools[0].id.clone();
    let server = ApiServer::start().await?;
    let cluster = server.attach(&sim, &id).await?;
    let nodes = cluster.nodes_of(&pool).await?;
    for node in &nodes {
        fill(&server, node).await?;
    }

    let mut command = Command::new(std::env::current_exe()?);
    command.arg(FLAG).arg(&id).arg(&pool);
    command.env_clear().envs(sim.env());
    let (peak_memory, time) = run(&mut command)?;

    let left = server.pods().await?.len();
    if left > 0 || sim.contents().clusters[0].pool("old").is_some() {
        return Err(format!("the pool was not drained and deleted; {left} pods are left").into());
    }
    let requests = server.take_requests()?;
    let mut listings = 0;
    let mut evictions = 0;
    for request in &requests {
        if request.verb == "list" && !request.uri.contains("limit=") {
            return Err(format!("a listing is not paged: {}", request.uri).into());
        }
        listings += usize::from(request.verb == "list");
        evictions += usize::from(request.resource == "pods/eviction");
    }
    println!(
        "| {size} | {} | {} | {listings} | {evictions} | {} | {peak_memory} | {:.1} s |",
        nodes.len() * PODS_PER_NODE,
        requests.len(),
        most_at_once(&requests),
        time.as_secs_f64(),
    );
    Ok(())
}

async fn fill(server: &ApiServer, node: &str) -> Result {
    let padding = json!({"metadata": {"annotations": {"padding": "x".repeat(PADDING_BYTES)}}});
    let pods: Vec<Pod> = (0..PODS_PER_NODE)
        .map(|number| Pod::new("default", &format!("{node}-{number}"), node).merge(&padding))
        .collect();
    try_join_all(pods.iter().map(|pod| server.run_pod(pod))).await?;
    Ok(())
}

/// Gives what the command printed, and how long it took. The simulator and the mirror have threads
/// of their own, so this may block.
fn run(command: &mut Command) -> Result<(String, Duration)> {
    let began = Instant::now();
    let output = command.output()?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("the drain failed: {message}").into());
    }
    let printed = String::from_utf8(output.stdout)?;
    Ok((printed.trim().into(), began.elapsed()))
}

fn most_at_once(requests: &[ApiRequest]) -> i32 {
    let mut changes = Vec::new();
    for request in requests {
        changes.extend([(request.began, 1), (request.ended, -1)]);
    }
    changes.sort();
    let mut open = 0;
    let mut most: i32 = 0;
    for (_, change) in changes {
        open += change;
        most = most.max(open);
    }
    most
}
