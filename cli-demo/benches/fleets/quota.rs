//! Creating many clusters under DigitalOcean's real rate limits.

use anykube::Connection;
use anykube_testkit::sim::digitalocean::{DigitalOceanSim, RateLimits, Switches};
use anykube_testkit::sim::{Settings, Simulator};

use crate::fleet::Bench;
use crate::{LATENCY, MINUTE, Result, row};

pub(crate) fn run() -> Result {
    // These take 11 minutes and nearly three hours in real time.
    create(1_000, &["--parallel", "1000"], 5)?;
    create(1_000, &[], 25)
}

/// Each cluster takes 4 to 6 minutes. The cloud, its limits and anykube's pauses all run `speed`
/// times as fast as real time.
fn create(clusters: usize, flags: &[&str], speed: u32) -> Result {
    let mut limits = RateLimits::default();
    limits.minute /= speed;
    limits.hour /= speed;
    let mut switches = Switches::default();
    switches.rate_limits = Some(limits);

    let mut settings = Settings::default();
    settings.latency = LATENCY / speed;
    settings.provision = MINUTE * 4 / speed;
    settings.provision_spread = MINUTE * 2 / speed;
    settings.keep_log = false;

    let bench = Bench::new(Simulator::start(DigitalOceanSim::new(switches), settings)?)?;
    bench.write_new_clusters(clusters)?;
    let scale = (1.0 / f64::from(speed)).to_string();
    let arguments = [&["apply", "--yes"], flags].concat();
    let cost = bench.anykube_with(&arguments, &[(Connection::TIME_SCALE, &scale)])?;
    let work = format!("Create {clusters} with {flags:?}, {speed} times as fast as real time");
    row(&work, cost);
    Ok(())
}
