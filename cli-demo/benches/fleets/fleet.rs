//! A simulated account with the manifests that describe it.

use std::fs::{self, File};
use std::process::Command;

use anykube::azure::ClusterOptions;
use anykube::{AddonSpec, ClusterSpec, Manifest, NodePoolSpec};
use anykube_testkit::sim::{SeedCluster, SeedPool, Simulator, azure};
use tempfile::TempDir;

use crate::Result;
use crate::measure::{Cost, measure, median};

pub(crate) const OWNER: &str = "bench";
const MANIFESTS: &str = "fleet.yaml";
pub(crate) const POOLS: [&str; 3] = ["p0", "p1", "p2"];
/// The pools of a cluster on EKS, AKS and GKE.
pub(crate) const TWO_POOLS: [&str; 2] = ["p0", "p1"];
/// A cluster in a region of GKE has each pool in three zones.
pub(crate) const GKE_REGION: &str = "us-central1";
pub(crate) const GKE_ZONES: u32 = 3;
/// What new DigitalOcean clusters are made of.
pub(crate) const REGION: &str = "nyc1";
pub(crate) const VERSION: &str = "1.35.4-do.1";
pub(crate) const SIZE: &str = "s-2vcpu-4gb";
pub(crate) const NODES: u32 = 2;

pub(crate) fn cluster_name(index: usize) -> String {
    format!("c{index:05}")
}

pub(crate) fn ready_cluster(index: usize, owner: &str, pools: &[&str]) -> SeedCluster {
    let mut cluster = SeedCluster::new(cluster_name(index)).owner(owner);
    for name in pools {
        cluster = cluster.pool(SeedPool::new(*name, NODES).owner(owner));
    }
    cluster
}

/// A GKE cluster whose two pools have [`NODES`] in each of three zones.
pub(crate) fn regional_cluster(index: usize) -> SeedCluster {
    let mut cluster = SeedCluster::new(cluster_name(index)).owner(OWNER);
    cluster.location = Some(GKE_REGION.into());
    for name in TWO_POOLS {
        cluster = cluster.pool(SeedPool::new(name, NODES * GKE_ZONES).owner(OWNER));
    }
    cluster
}

/// An AKS cluster is known by its resource group, so every spec names one.
pub(crate) fn in_resource_group(spec: ClusterSpec) -> ClusterSpec {
    spec.options(ClusterOptions::default().resource_group(azure::GROUP))
}

pub(crate) struct Bench {
    pub(crate) sim: Simulator,
    pub(crate) folder: TempDir,
}

impl Bench {
    pub(crate) fn new(sim: Simulator) -> Result<Self> {
        Ok(Self {
            sim,
            folder: TempDir::new()?,
        })
    }

    /// Puts clusters with these pools into the cloud, and writes manifests that they match.
    pub(crate) fn seed(&self, clusters: usize, pools: &[&str], addon: Option<&str>) -> Result {
        for index in 0..clusters {
            self.sim.seed(&ready_cluster(index, OWNER, pools));
        }
        self.write_what_stands(addon)
    }

    /// Writes manifests that the cloud's clusters match.
    pub(crate) fn write_what_stands(&self, addon: Option<&str>) -> Result {
        let mut specs = Vec::new();
        for live in self.sim.contents().clusters {
            let mut spec = ClusterSpec::new(live.name, live.location, live.version.parse()?);
            for pool in live.pools {
                let mut wanted = NodePoolSpec::named(pool.name).count(pool.count);
                wanted.machine_types = pool.machine_types;
                spec.node_pools.push(wanted);
            }
            spec.addons.extend(addon.map(AddonSpec::new));
            if self.sim.cloud() == "azure" {
                spec = in_resource_group(spec);
            }
            specs.push(spec);
        }
        self.write(specs)
    }

    /// Writes manifests for DigitalOcean clusters of three pools.
    pub(crate) fn write_new_clusters(&self, clusters: usize) -> Result {
        let mut specs = Vec::new();
        for index in 0..clusters {
            let mut spec = ClusterSpec::new(cluster_name(index), REGION, VERSION.parse()?);
            for name in POOLS {
                spec = spec.node_pool(NodePoolSpec::new(name, SIZE).count(NODES));
            }
            specs.push(spec);
        }
        self.write(specs)
    }

    pub(crate) fn write(&self, specs: impl IntoIterator<Item = ClusterSpec>) -> Result {
        let mut documents = Vec::new();
        for spec in specs {
            documents.push(Manifest::new(OWNER, self.sim.cloud(), spec).to_yaml()?);
        }
        fs::write(self.folder.path().join(MANIFESTS), documents.join("---\n"))?;
        Ok(())
    }

    /// Writes the manifests by exporting all that stands in a location.
    pub(crate) fn export(&self, location: &str) -> Result {
        let status = Command::new(env!("CARGO_BIN_EXE_anykube"))
            .args(["export", "--all", "--owner", OWNER])
            .args(["--provider", self.sim.cloud(), "--location", location])
            .env_clear()
            .envs(self.sim.env())
            .stdout(File::create(self.folder.path().join(MANIFESTS))?)
            .status()?;
        if !status.success() {
            return Err(format!("the export failed: {status}").into());
        }
        Ok(())
    }

    pub(crate) fn anykube(&self, arguments: &[&str]) -> Result<Cost> {
        self.anykube_with(arguments, &[])
    }

    pub(crate) fn anykube_with(
        &self,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> Result<Cost> {
        let mut command = vec![env!("CARGO_BIN_EXE_anykube")];
        command.extend(arguments);
        command.extend(["-f", MANIFESTS]);
        measure(self, &command, variables)
    }

    /// With `--detailed-exitcode`, a plan that has changes fails the benchmark.
    pub(crate) fn unchanged_plan(&self) -> Result<Cost> {
        median(3, || self.anykube(&["plan", "--detailed-exitcode"]))
    }
}
