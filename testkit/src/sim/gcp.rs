//! A simulated Google Cloud: GKE, the parts of Compute behind it, and the logins, on one port.
//!
//! It serves clusters, node pools, operations and the server's configuration; Compute's instance
//! groups with their machines, regions, zones and machine types; and the token endpoint, STS,
//! impersonation and the metadata server's token. Blue-green upgrades, rollbacks, maintenance
//! windows and Compute's writes are not simulated.
//!
//! # Credentials
//!
//! Every call needs a bearer token. [`Simulation::env`] has [`ACCESS_TOKEN`] and [`PROJECT`], and
//! points the endpoints and the metadata server at the simulator. [`GcpSim::service_account_file`]
//! and its siblings give credential files, whose tokens expire by the simulator's clock. Recordings
//! leave the logins out.
//!
//! # Catalogue
//!
//! - Projects: [`PROJECT`] and [`OTHER_PROJECT`], by id or by number.
//! - Regions: `us-central1` (zones a, b, c and f), `europe-west1` and `us-east1` (b, c and d), and
//!   13 more, such as `us-west1` and `europe-west4` (a, b and c). The usual location is the zone
//!   `us-central1-a`. A regional cluster gets its region's first three zones.
//! - Machine types: `e2-small`, `e2-medium` (the usual one), `e2-standard-2`, `-4` and `-8`,
//!   `e2-highmem-2`, `n1-standard-1`, `-2` and `-4`, `n2-standard-2`, `-4` and `-8`,
//!   `c2-standard-4` and `g2-standard-4`; and on Arm, `t2a-standard-2` and `-4`.
//! - Any network, subnetwork, service account, key and accelerator.
//!
//! | Version | `RAPID` | `REGULAR` | `STABLE` | `EXTENDED` | No channel |
//! |---|---|---|---|---|---|
//! | 1.32.9-gke.1010000 | | yes | yes | yes | yes |
//! | 1.33.5-gke.1080000 | | | yes | | yes |
//! | 1.33.8-gke.1120000 | | yes | | yes | yes |
//! | 1.34.4-gke.1130000 | | | default | | yes |
//! | 1.34.7-gke.1200000 | yes | yes | | yes | yes |
//! | 1.35.5-gke.1241004 | yes | default | | default | default |
//! | 1.36.1-gke.1300000 | default | yes | | | yes |
//! | 1.36.2-gke.1450000 | yes | | | | |
//!
//! # Behaviour
//!
//! A change reads back when its operation ends, and most work shows in no status. A cluster runs
//! one operation of its own, or one on each of five pools, and refuses the rest. A resize shows in
//! Compute after a moment, and its new machines run only after the operation is `DONE`. Replies
//! omit false, zero and empty lists, but for the fields where the real ones do not. Enums are taken
//! as names or numbers, and given as names.
//!
//! No call shows a degraded node. Under [`Meddling::NoCapacity`] a new cluster or pool stays
//! `PROVISIONING` and its operation never ends. That operation excludes no other, so that it can be
//! deleted: a real one would fail in the end, as under [`GcpSim::stock_out`].
//!
//! Where the vendor leaves a point open this takes the harsher reading, or has one of the
//! [`Switches`]. The messages of refusals that nobody has published are this simulation's own.
//!
//! In [`Contents`], a cluster's id is `projects/P/locations/L/clusters/N`, and a pool's its name.
//! Counts and bounds are totals over the zones. Node labels that begin `anykube-` are among a
//! pool's tags. The add-ons are the members of `addonsConfig` that are on.

mod addons;
mod auth;
mod call;
mod cluster_spec;
mod cluster_updates;
mod clusters;
mod compute;
mod compute_catalog;
mod controls;
mod effects;
mod encryption;
mod errors;
mod json;
mod logins;
mod mask;
mod meddling;
mod operations;
mod paging;
mod places;
mod pool;
mod pool_spec;
mod pool_updates;
mod pools;
mod render;
mod requests;
mod routes;
mod state;
mod switches;
mod syntax;
#[cfg(test)]
mod tests;
mod versions;
mod view;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use self::auth::Gateway;
pub use self::controls::{Api, GooglesWork};
use self::errors::Failure;
use self::state::{Cluster, Hazards};
pub use self::switches::Switches;
use self::versions::Versions;
use self::work::Operation;
use super::common::Calendar;
use super::{
    Call, CallKind, ClusterView, Contents, Context, Meddling, PoolView, Refusal, Reply, Request,
    SeedCluster, Simulation,
};

/// A token of [`USER`] that never expires.
pub const ACCESS_TOKEN: &str = "dummy-gcp-access-token-0123456789";
/// The usual project.
pub const PROJECT: &str = "sim-project";
/// Its number, which operations have in their links.
pub const PROJECT_NUMBER: &str = "123456789012";
/// A second project, which every identity may use too.
pub const OTHER_PROJECT: &str = "other-project";

/// Whom [`ACCESS_TOKEN`] and [`REFRESH_TOKEN`] belong to.
pub const USER: &str = "someone@example.com";
/// The OAuth client of the user's login.
pub const CLIENT_ID: &str = "dummy-client.apps.googleusercontent.com";
/// That client's secret.
pub const CLIENT_SECRET: &str = "dummy-client-secret-0123456789";
/// The user's refresh token.
pub const REFRESH_TOKEN: &str = "dummy-refresh-token-0123456789";
/// The account that has a key.
pub const SERVICE_ACCOUNT: &str = "robot@sim-project.iam.gserviceaccount.com";
/// An account that anyone may impersonate, as they may any other of [`PROJECT`] but
/// [`FORBIDDEN_ACCOUNT`].
pub const IMPERSONATED_ACCOUNT: &str = "deployer@sim-project.iam.gserviceaccount.com";
/// An account that nobody may impersonate.
pub const FORBIDDEN_ACCOUNT: &str = "forbidden@sim-project.iam.gserviceaccount.com";
/// The account whose token the metadata server gives.
pub const MACHINE_ACCOUNT: &str = "123456789012-compute@developer.gserviceaccount.com";
/// The workload identity provider that STS knows.
pub const AUDIENCE: &str = "//iam.googleapis.com/projects/123456789012/locations/global/\
    workloadIdentityPools/ci/providers/oidc";
/// The subject token that STS accepts at first.
pub const SUBJECT_TOKEN: &str = "dummy.subject-token.0123456789";
/// Whom a token from STS belongs to.
pub const FEDERATED_PRINCIPAL: &str = "principal://iam.googleapis.com/projects/123456789012/\
    locations/global/workloadIdentityPools/ci/subject/job";

/// Two Google Cloud projects. Tests reach its own methods through
/// [`Simulator::with`](super::Simulator::with).
///
/// Those that take a `cluster` accept its id or its name.
#[derive(Debug)]
pub struct GcpSim {
    switches: Switches,
    gateway: Gateway,
    hazards: Hazards,
    versions: Versions,
    calendar: Calendar,
    /// The time up to which work has been carried out.
    now: Duration,
    /// By id.
    clusters: BTreeMap<String, Cluster>,
    clusters_made: u64,
    /// Every operation so far. Its place here is its number.
    operations: Vec<Operation>,
    /// The numbers of the unfinished operations, by the time at which they end.
    agenda: BTreeSet<(Duration, usize)>,
    requests: u64,
}

impl GcpSim {
    /// Empty projects.
    pub fn new(switches: Switches) -> Self {
        Self {
            switches,
            gateway: Gateway::default(),
            hazards: Hazards::default(),
            versions: Versions::default(),
            calendar: Calendar::default(),
            now: Duration::ZERO,
            clusters: BTreeMap::new(),
            clusters_made: 0,
            operations: Vec::new(),
            agenda: BTreeSet::new(),
            requests: 0,
        }
    }
}

impl Default for GcpSim {
    fn default() -> Self {
        Self::new(Switches::default())
    }
}

impl Simulation for GcpSim {
    fn cloud(&self) -> &'static str {
        "gcp"
    }

    fn env(&self, url: &str) -> Vec<(String, String)> {
        let host = url.split_once("://").map_or(url, |(_, host)| host);
        let container = format!("{url}/");
        let compute = format!("{url}/compute/v1/");
        let token = format!("{url}/token");
        let variables: [(&str, &str); 8] = [
            ("CLOUDSDK_AUTH_ACCESS_TOKEN", ACCESS_TOKEN),
            ("CLOUDSDK_CORE_PROJECT", PROJECT),
            ("CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER", &container),
            ("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", &compute),
            ("CLOUDSDK_AUTH_TOKEN_HOST", &token),
            ("GCE_METADATA_HOST", host),
            ("GCE_METADATA_ROOT", host),
            ("GCE_METADATA_IP", host),
        ];
        variables
            .map(|(name, value)| (name.into(), value.into()))
            .into()
    }

    fn classify(&self, request: &Request) -> Call {
        routes::classify(request)
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        self.requests += 1;
        self.settle(context);
        match self.answer(request, context) {
            Ok(reply) => reply,
            Err(failure) => failure.reply(self.requests),
        }
    }

    fn refuse(&self, request: &Request, refusal: Refusal) -> Reply {
        let operation = routes::classify(request).operation;
        Failure::injected(refusal, &operation).reply(self.requests)
    }

    fn contents(&mut self, context: &Context) -> Contents {
        self.settle(context);
        view::contents(self)
    }

    fn seed(&mut self, cluster: &SeedCluster, context: &Context) -> String {
        meddling::seed(self, PROJECT, cluster, false, context)
    }

    fn meddle(&mut self, meddling: &Meddling, context: &Context) -> Result<(), String> {
        meddling::meddle(self, meddling, context)
    }

    fn is_recorded(&self, call: &Call) -> bool {
        call.action != CallKind::Login
    }

    fn node_labels(&self, pool: &PoolView) -> Vec<(&'static str, String)> {
        vec![("cloud.google.com/gke-nodepool", pool.name.clone())]
    }

    fn is_cluster_token(&mut self, _: &ClusterView, token: &str, context: &Context) -> bool {
        let mut request = Request::default();
        request
            .headers
            .insert("authorization".into(), format!("Bearer {token}"));
        let scopes = [auth::CLOUD_PLATFORM];
        self.gateway.caller(&request, &scopes, context.now).is_ok()
    }

    fn secret_fields(&self) -> &'static [&'static str] {
        &[
            "assertion",
            "access_token",
            "accessToken",
            "client_secret",
            "refresh_token",
            "subject_token",
            "subjectToken",
            // A pool's, which can hold start-up scripts and keys.
            "metadata",
            "!disable-legacy-endpoints",
        ]
    }

    fn secrets(&self) -> Vec<String> {
        self.gateway.secrets()
    }
}
