//! Creating many clusters at once under Azure's documented token buckets.
//!
//! The simulator's buckets refill at the real rates, so nothing here is sped up.

use std::time::Duration;

use anykube::{ClusterSpec, NodePoolSpec};
use anykube_testkit::sim::azure::{AzureSim, Switches};
use anykube_testkit::sim::{Settings, Simulator};

use crate::fleet::{Bench, NODES, TWO_POOLS, cluster_name, in_resource_group};
use crate::{LATENCY, MINUTE, Result, SHORT_PROVISIONING, row};

const CLUSTERS: usize = 100;

pub(crate) fn run() -> Result {
    // Creates that end together make the largest burst, and long ones the most polls.
    create("6 s", SHORT_PROVISIONING, Duration::ZERO)?;
    create("4 to 6 minutes", MINUTE * 4, MINUTE * 2)
}

fn create(time: &str, provision: Duration, spread: Duration) -> Result {
    let mut switches = Switches::default();
    switches.documented_buckets = true;

    let mut settings = Settings::default();
    settings.latency = LATENCY;
    settings.provision = provision;
    settings.provision_spread = spread;
    settings.keep_log = false;

    let bench = Bench::new(Simulator::start(AzureSim::new(switches), settings)?)?;
    bench.write(specs()?)?;
    let cost = bench.anykube(&["apply", "--yes", "--parallel", &CLUSTERS.to_string()])?;
    let throttled = bench
        .sim
        .with(|sim: &mut AzureSim, _| sim.throttled_calls())
        .ok_or("the simulator is not Azure's")?;
    let work = format!("Create {CLUSTERS}, azure, {time} each, with {throttled} replies of 429");
    row(&work, cost);
    Ok(())
}

fn specs() -> Result<Vec<ClusterSpec>> {
    let mut specs = Vec::new();
    for index in 0..CLUSTERS {
        let mut spec = ClusterSpec::new(cluster_name(index), "eastus", "1.35".parse()?);
        for name in TWO_POOLS {
            spec = spec.node_pool(NodePoolSpec::new(name, "Standard_D2s_v5").count(NODES));
        }
        specs.push(in_resource_group(spec));
    }
    Ok(specs)
}
