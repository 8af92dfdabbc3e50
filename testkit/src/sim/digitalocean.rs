//! A simulated DigitalOcean: the Kubernetes part of its v2 API.
//!
//! It serves clusters, upgrades, node pools and their nodes, plugin toggles, registry integration,
//! 1-Click installs, associated resources, kubeconfigs, credentials and status messages, and
//! look-ups of the account, regions, sizes, VPCs and registries. Cluster lint, pool templates, the
//! cluster user, the deprecated recycle call and `/v2/tags` answer 404. Where the vendor leaves a
//! behaviour open, see [`Switches`].
//!
//! | What | On offer |
//! |---|---|
//! | Credentials | the bearer token [`TOKEN`], exported as `DIGITALOCEAN_TOKEN` and `DIGITALOCEAN_ACCESS_TOKEN` |
//! | Regions | `nyc1` (the usual one), `sfo3`, `ams3`, `fra1` |
//! | Versions | `1.36.1-do.0`, `1.35.4-do.1`, `1.34.1-do.0`, `1.33.5-do.1`, `1.32.9-do.2`; a minor upgrade needs the last patch first |
//! | Sizes | `s-1vcpu-2gb` (the usual one), `s-2vcpu-2gb`, `s-2vcpu-4gb`, `s-4vcpu-8gb`, `s-8vcpu-16gb`, `c-2`, `c-4`, `g-2vcpu-8gb`, `gpu-h100x1-80gb`, `gpu-mi300x1-192gb` |
//! | VPCs | a default one in each region, and [`NAT_VPC`] in `nyc1`; any worker subnet is taken |
//! | Plugins | all ten toggles; [`Contents`] names the enabled ones with hyphens, as in `routing-agent` |
//! | Registry | `example-registry` |
//! | 1-Clicks | `monitoring`, `ingress-nginx`, `cert-manager` |
//!
//! A cluster takes [`Settings::provision`](super::Settings::provision) to create and three quarters
//! of that to upgrade; without surge, a node of each pool drains meanwhile. Work on nodes, and
//! deletions, take half. Clusters and pools are listed newest first. Nodes without capacity stay
//! `provisioning`, and the status messages say why; a failed create or upgrade ends in `error`. The
//! vendor has no word for a node that is no longer ready, so a degraded one is `provisioning`
//! again, with its name, its Droplet and a message.

mod access;
mod account;
mod addons;
mod associated;
mod call;
mod catalog;
mod clusters;
mod errors;
mod limits;
mod meddling;
mod network;
mod nodes;
mod paging;
mod pool_spec;
mod pools;
mod render;
mod requests;
mod routes;
mod settings;
mod state;
mod switches;
mod syntax;
#[cfg(test)]
mod tests;
mod view;

pub use associated::{Associated, AssociatedKind};
pub use catalog::NAT_VPC;
pub use limits::RateLimits;
pub use switches::Switches;

use self::account::Account;
use self::errors::{Answer, error};
use self::limits::Limiter;
use super::{
    Call, Contents, Context, Meddling, PoolView, Refusal, Reply, Request, SeedCluster, Simulation,
};

/// The only API token that the simulation accepts.
pub const TOKEN: &str = "dop_v1_simulated0api0token0000000000000000000000000000000000000000000000";

/// One simulated DigitalOcean account.
#[derive(Debug)]
pub struct DigitalOceanSim {
    account: Account,
    limiter: Limiter,
    requests: u64,
}

impl Default for DigitalOceanSim {
    fn default() -> Self {
        Self::new(Switches::default())
    }
}

impl DigitalOceanSim {
    /// An empty account that behaves as `switches` say.
    pub fn new(switches: Switches) -> Self {
        Self {
            account: Account::new(switches),
            limiter: Limiter::default(),
            requests: 0,
        }
    }

    /// The switches, to change while the simulation runs.
    pub fn switches_mut(&mut self) -> &mut Switches {
        &mut self.account.switches
    }

    /// Gives the cluster with this id a load balancer, volume or snapshot, and returns that
    /// resource's id.
    ///
    /// # Errors
    /// If there is no such cluster.
    pub fn attach(
        &mut self,
        cluster: &str,
        kind: AssociatedKind,
        name: &str,
    ) -> Result<String, String> {
        associated::attach(&mut self.account, cluster, kind, name)
    }

    /// The load balancers, volumes and snapshots that still exist, whether or not their clusters
    /// do.
    pub fn associated(&self) -> Vec<Associated> {
        self.account
            .associated
            .values()
            .flatten()
            .cloned()
            .collect()
    }

    /// How often this 1-Click app was installed on the cluster with this id. Each repeat would wipe
    /// its data.
    pub fn one_click_installs(&self, cluster: &str, slug: &str) -> usize {
        match self.account.installs.get(cluster) {
            Some(apps) => apps.iter().filter(|app| *app == slug).count(),
            None => 0,
        }
    }

    fn answer(&mut self, request: &Request, context: &Context) -> Answer {
        let token = request
            .header("authorization")
            .and_then(|value| value.strip_prefix("Bearer "));
        if self.account.revoked || token != Some(TOKEN) {
            return Err(error(401, "Unable to authenticate you."));
        }
        self.account.forget_deleted(context.now);
        let limits = self.account.switches.rate_limits.clone();
        let mut serve = || routes::serve(&mut self.account, request, context);
        match limits {
            Some(limits) => Ok(self.limiter.guard(&limits, context.now, serve)),
            None => serve(),
        }
    }
}

impl Simulation for DigitalOceanSim {
    fn cloud(&self) -> &'static str {
        "digitalocean"
    }

    fn env(&self, url: &str) -> Vec<(String, String)> {
        [
            ("DIGITALOCEAN_API_URL", url),
            ("DIGITALOCEAN_TOKEN", TOKEN),
            ("DIGITALOCEAN_ACCESS_TOKEN", TOKEN),
        ]
        .map(|(name, value)| (name.into(), value.into()))
        .into()
    }

    fn classify(&self, request: &Request) -> Call {
        routes::classify(request)
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        self.requests += 1;
        let reply = self
            .answer(request, context)
            .unwrap_or_else(|refusal| refusal);
        errors::with_request_id(reply, self.requests)
    }

    fn refuse(&self, _: &Request, refusal: Refusal) -> Reply {
        let reply = match refusal {
            Refusal::Unavailable => error(500, "Server Error"),
            Refusal::Throttled(wait) => limits::throttled(wait),
            Refusal::Forbidden => error(403, "You do not have access for the attempted action."),
            Refusal::Invalid => errors::invalid("rejected by the simulator"),
        };
        errors::with_request_id(reply, 0)
    }

    fn contents(&mut self, context: &Context) -> Contents {
        view::contents(&mut self.account, context.now)
    }

    fn seed(&mut self, cluster: &SeedCluster, context: &Context) -> String {
        meddling::seed(&mut self.account, cluster, context.now)
    }

    fn meddle(&mut self, meddling: &Meddling, context: &Context) -> Result<(), String> {
        meddling::meddle(&mut self.account, meddling, context)
    }

    fn node_labels(&self, pool: &PoolView) -> Vec<(&'static str, String)> {
        vec![
            ("doks.digitalocean.com/node-pool", pool.name.clone()),
            ("doks.digitalocean.com/node-pool-id", pool.id.clone()),
        ]
    }

    fn secret_fields(&self) -> &'static [&'static str] {
        &["token"]
    }

    fn secrets(&self) -> Vec<String> {
        (1..=self.account.tokens_issued)
            .map(access::cluster_token)
            .chain([TOKEN.into()])
            .collect()
    }
}
