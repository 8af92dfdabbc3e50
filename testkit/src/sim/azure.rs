//! A simulated Azure subscription: AKS behind the Resource Manager, and the logins, on one port.
//!
//! It serves clusters, agent pools, machines, maintenance windows, upgrade profiles, kubeconfigs,
//! operations and their results; regions, machine types, versions, and reads of the subscription
//! and its resource groups, with their listings of resources; and the token, discovery and
//! managed-identity endpoints. Pools that are not scale sets and the resources in a cluster's node
//! group are not simulated.
//!
//! # Credentials
//!
//! Every call needs a bearer token for the Resource Manager. [`Simulation::env`] has
//! [`CLIENT_SECRET`], and points the authority, the Resource Manager and the managed identity at
//! the simulator. [`FEDERATED_TOKEN`] and a certificate work too, and [`ACCESS_TOKEN`] needs no
//! login. Tokens expire by the simulator's clock.
//!
//! # Catalogue
//!
//! - Resource groups: [`GROUP`] (the usual one) and [`OTHER_GROUP`].
//! - Regions: `eastus` (the usual one), `eastus2`, `centralus`, `westus2`, `westus3`, `westeurope`,
//!   `northeurope`, `uksouth`, `southeastasia` and `australiaeast`, each with the zones 1 to 3.
//!   `eastusstg` and the logical `europe` are listed, and have no AKS.
//! - Machine types: `Standard_D2s_v5` (the usual one), `Standard_D4s_v5`, `Standard_D8s_v5`,
//!   `Standard_D16s_v5`, `Standard_B2s`, `Standard_E4s_v5` and, on Arm, `Standard_D2ps_v5`.
//!   `Standard_NC6s_v3` is listed as restricted, and is refused.
//! - Versions: 1.32.9 (the usual one), 1.33.5, 1.33.8, 1.34.4, 1.34.7, 1.35.5 (the default) and
//!   1.36.1. 1.30.100 and 1.31.13 need long-term support, and 1.37.0 is a preview.
//! - Any subnet, identity, workspace and key.
//!
//! # Behaviour
//!
//! A PUT creates or updates. Its reply shows the whole change before any work is done, while reads
//! lag for a moment. Omitted and null fields keep their values, but see
//! [`Switches::drops_what_is_omitted`]. A cluster runs one operation of its own, or one on each
//! pool, and refuses the rest as busy, whatever their `If-Match`. A deletion pre-empts the work on
//! what it deletes.
//!
//! A failed operation leaves its change in place and its target `Failed`, and the nodes that ran
//! serve on. Any PUT of the target that succeeds repairs it. No call shows a degraded node. Under
//! [`Meddling::NoCapacity`] a new cluster or pool stays `Creating` until it is deleted.
//!
//! A request with a field that the API lacks is refused, unless its name begins `x-future`. So is a
//! `servicePrincipalProfile` without a secret or a user-assigned identity with its ids, as a read
//! gives them. URLs in replies have the request's own host, with `http` unless `x-forwarded-proto`
//! names another scheme.
//!
//! Where the vendor leaves a point open this takes the harsher reading, or has one of the
//! [`Switches`]. The messages of refusals that nobody has published are this simulation's own.
//!
//! In [`Contents`], a cluster's id is its resource id in lower case, and a pool's its name. A
//! stopped pool keeps its count there. The add-ons are the `addonProfiles` and features that are
//! on, the latter by their last name, such as `keda`, or as `serviceMesh`. The first seeded pool is
//! a System pool.

mod addons;
mod admission;
mod auth;
mod buckets;
mod call;
mod catalog;
mod cluster_checks;
mod cluster_spec;
mod clusters;
mod controls;
mod errors;
mod json;
mod kubeconfigs;
mod logins;
mod meddling;
mod operations;
mod paging;
mod pool_checks;
mod pool_spec;
mod pools;
mod render;
mod requests;
mod resources;
mod routes;
mod state;
mod switches;
#[cfg(test)]
mod tests;
mod versions;
mod view;
mod windows;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use self::auth::Gateway;
pub use self::auth::Proof;
use self::buckets::Buckets;
use self::catalog::Catalog;
use self::errors::Failure;
use self::state::{Cluster, Hazards};
pub use self::switches::Switches;
use self::versions::Versions;
use self::work::{Event, Operation};
use super::common::{Calendar, uuid};
use super::{
    Call, Contents, Context, Meddling, PoolView, Refusal, Reply, Request, SeedCluster, Simulation,
};

/// The directory that the subscription belongs to.
pub const TENANT: &str = "7e4a4700-0000-4000-8000-0000000000aa";
/// The application that logs in with a secret, a certificate or a federated token.
pub const CLIENT_ID: &str = "c11e4700-0000-4000-8000-0000000000bb";
/// Its secret.
pub const CLIENT_SECRET: &str = "dummy~azure-client-secret.0123456789";
/// The federated token that it is trusted with at first.
pub const FEDERATED_TOKEN: &str = "dummy.federated-token.0123456789";
/// The client id of the machine's managed identity. A request need not name it.
pub const MANAGED_CLIENT_ID: &str = "3a4a9ed0-0000-4000-8000-0000000000cc";
/// A token that never expires, such as `az` would print.
pub const ACCESS_TOKEN: &str = "dummy-azure-access-token-0123456789";
/// The only subscription.
pub const SUBSCRIPTION: &str = "5ab5c41b-0000-4000-8000-0000000000dd";
/// The usual resource group.
pub const GROUP: &str = "sim-group";
/// A second resource group.
pub const OTHER_GROUP: &str = "other-group";

/// An Azure subscription. Tests reach its own methods through
/// [`Simulator::with`](super::Simulator::with).
///
/// Those that take a `cluster` accept its id or its name.
#[derive(Debug)]
pub struct AzureSim {
    switches: Switches,
    gateway: Gateway,
    buckets: Buckets,
    hazards: Hazards,
    catalog: Catalog,
    versions: Versions,
    calendar: Calendar,
    /// The time up to which work has been carried out.
    now: Duration,
    /// By id in lower case.
    clusters: BTreeMap<String, Cluster>,
    clusters_made: u64,
    /// The ids of the clusters that were deleted.
    deleted: BTreeSet<String>,
    /// Every operation so far. Its place here is its number.
    operations: Vec<Operation>,
    /// What is yet to happen, in its order.
    agenda: BTreeSet<(Duration, Event)>,
    requests: u64,
}

impl AzureSim {
    /// An empty subscription.
    pub fn new(switches: Switches) -> Self {
        Self {
            switches,
            gateway: Gateway::default(),
            buckets: Buckets::default(),
            hazards: Hazards::default(),
            catalog: Catalog::default(),
            versions: Versions::default(),
            calendar: Calendar::default(),
            now: Duration::ZERO,
            clusters: BTreeMap::new(),
            clusters_made: 0,
            deleted: BTreeSet::new(),
            operations: Vec::new(),
            agenda: BTreeSet::new(),
            requests: 0,
        }
    }

    fn with_request_id(&self, reply: Reply) -> Reply {
        let id = uuid(&format!("request {}", self.requests));
        reply.header("x-ms-request-id", id)
    }
}

impl Default for AzureSim {
    fn default() -> Self {
        Self::new(Switches::default())
    }
}

impl Simulation for AzureSim {
    fn cloud(&self) -> &'static str {
        "azure"
    }

    fn env(&self, url: &str) -> Vec<(String, String)> {
        let identity = format!("{url}/metadata/identity/oauth2/token");
        let variables: [(&str, &str); 7] = [
            ("AZURE_TENANT_ID", TENANT),
            ("AZURE_CLIENT_ID", CLIENT_ID),
            ("AZURE_CLIENT_SECRET", CLIENT_SECRET),
            ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION),
            ("AZURE_AUTHORITY_HOST", url),
            ("AZURE_RESOURCE_MANAGER_ENDPOINT", url),
            ("ARM_MSI_ENDPOINT", &identity),
        ];
        variables
            .map(|(name, value)| (name.into(), value.into()))
            .into()
    }

    fn classify(&self, request: &Request) -> Call {
        routes::classify(self, request)
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        self.requests += 1;
        self.settle(context);
        let reply = routes::answer(self, request, context).unwrap_or_else(Failure::reply);
        self.with_request_id(reply)
    }

    fn refuse(&self, request: &Request, refusal: Refusal) -> Reply {
        self.with_request_id(Failure::injected(refusal, &self.classify(request)).reply())
    }

    fn contents(&mut self, context: &Context) -> Contents {
        self.settle(context);
        view::contents(self)
    }

    fn seed(&mut self, cluster: &SeedCluster, context: &Context) -> String {
        self.seed_in(GROUP, cluster, context)
    }

    fn meddle(&mut self, meddling: &Meddling, context: &Context) -> Result<(), String> {
        meddling::meddle(self, meddling, context)
    }

    fn node_labels(&self, pool: &PoolView) -> Vec<(&'static str, String)> {
        vec![
            ("kubernetes.azure.com/agentpool", pool.name.clone()),
            ("agentpool", pool.name.clone()),
        ]
    }

    fn secret_fields(&self) -> &'static [&'static str] {
        &[
            "access_token",
            "client_assertion",
            "client_secret",
            // An add-on's.
            "config",
            "kubeconfigs[].value",
        ]
    }

    fn secrets(&self) -> Vec<String> {
        let mut secrets = self.gateway.secrets();
        secrets.extend(kubeconfigs::secrets());
        secrets
    }
}
