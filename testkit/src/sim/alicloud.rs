//! A simulated Alibaba Cloud: Container Service (ACK, 2015-12-15) and Auto Scaling (ESS,
//! 2022-02-22) on one port.
//!
//! It serves clusters, tasks, tags, node pools, nodes, add-ons, kubeconfigs, attach scripts,
//! permissions and the autoscaler's settings; and scaling groups, configurations and instances.
//! Deprecated calls, resuming a task and the scaling groups behind ACK's pools are not simulated.
//!
//! # Credentials
//!
//! Every request needs an ACS3-HMAC-SHA256 signature, a date within 15 minutes of the wall clock
//! and a fresh nonce. [`Simulation::env`] gives `ALIBABA_CLOUD_ENDPOINT` and [`ACCESS_KEY_ID`] with
//! [`ACCESS_KEY_SECRET`]. The temporary key [`STS_KEY_ID`], with [`STS_KEY_SECRET`] and
//! [`STS_TOKEN`], works too.
//!
//! The same port serves STS's `GetCallerIdentity`, and its `AssumeRole` and `AssumeRoleWithOIDC`
//! for [`ROLE_ARN`] and [`GUARDED_ROLE_ARN`]. Their keys expire by the simulator's clock.
//! Recordings leave these calls out.
//!
//! # Catalogue
//!
//! - Regions: `cn-hangzhou` (the usual one), `cn-beijing`, `cn-shanghai`, `ap-southeast-1`,
//!   `eu-central-1`.
//! - Versions, each ending in `-aliyun.1`: 1.32.1, 1.32.7, 1.33.3, 1.34.1, 1.35.2 and 1.36.1 can be
//!   created; 1.28.15, 1.30.14 and 1.31.9 can still be upgraded. A version's upgrades are given
//!   only to a query that names it.
//! - Editions: Basic (the usual one) passes over an encryption key, and becomes Pro only by
//!   `MigrateCluster`.
//! - Disks: the usual category is `cloud_efficiency`, which a pool of the families g7, c7 and r7
//!   cannot use.
//! - Machine types: any well-formed one, such as `ecs.g7.xlarge` (the usual one), `ecs.g7.2xlarge`
//!   or `ecs.c7.xlarge`. Likewise any `vpc-…`, `vsw-…` and `sg-…`. Seeded clusters use `vpc-seeded`
//!   and `vsw-seeded`.
//! - Networks: `flannel` with `container_cidr`, which is then listed as `kube-flannel-ds`; or
//!   `terway-eniip`. Neither can be uninstalled.
//!
//! | Add-on | Versions | Configuration | Remarks |
//! |---|---|---|---|
//! | `coredns` | v1.9.3, v1.11.3 | `CpuRequest`, `MemoryRequest`, `MemoryLimit` | default, required |
//! | `csi-plugin` | v1.33.1 | | default, required |
//! | `metrics-server` | v0.3.9, v0.3.10 | `CpuRequest`, `MemoryRequest`, `CmsEnabled` | default |
//! | `nginx-ingress-controller` | v1.10.4, v1.11.4, v1.11.5 | `IngressSlbNetworkType`, `IngressSlbSpec`, `Replicas`, `Resources`, `EnableWebhook` | |
//! | `ack-node-problem-detector` | 1.2.16, 1.2.26 | `sls_project_name` | managed pools need it |
//! | `logtail-ds` | v1.8.8, v2.1.3 | `IngressDashboardEnabled`, `sls_project_name`, `AccessKeySecret` | |
//! | `ack-virtual-node` | v2.12.0, v2.13.0 | | uninstalling needs `cleanup_cloud_resources` |
//!
//! # Behaviour
//!
//! A change reads back when its task ends, and the old state still shows for a moment after it
//! starts. A busy cluster answers `ErrorClusterState`, and a busy pool
//! `InvalidNodePoolStatus.Forbidden`. Without capacity a pool becomes `active` and its machines
//! count as healthy, but its nodes stay `NotReady`. A degraded node shows the same way.
//!
//! Where the vendor leaves a point open this takes the harsher reading, or has one of the
//! [`Switches`]. The codes of refusals that the vendor does not document are this simulation's own.
//!
//! In [`Contents`], a cluster's settings have the names of the create call, and `autoscaler` holds
//! the autoscaler's. A pool's are dotted, as in `scaling_group.system_disk_size`.

mod access;
mod addon_catalog;
mod addons;
mod auth;
mod call;
mod catalog;
mod cluster_kind;
mod clusters;
mod editions;
mod errors;
mod ess;
mod format;
mod meddling;
mod nodes;
mod permissions;
mod pool_spec;
mod pools;
mod render;
mod requests;
mod routes;
mod schedule;
mod state;
mod sts;
mod switches;
mod syntax;
mod tags;
mod tasks;
#[cfg(test)]
mod tests;
mod view;
mod work;

use jiff::Timestamp;
use serde_json::Value;

use self::auth::{Gateway, Key};
pub use self::cluster_kind::ClusterKind;
use self::errors::Failure;
pub use self::ess::inspect::{ConfigurationView, ScalingGroupView, SeedConfiguration};
use self::state::Account;
pub use self::sts::{
    EXTERNAL_ID, GUARDED_ROLE_ARN, OIDC_PROVIDER_ARN, OIDC_TOKEN, ROLE_ARN, STRANGER_KEY_ID,
};
pub use self::switches::Switches;
use super::common::{Document, whole_milliseconds};
use super::{
    Call, CallKind, Contents, Context, Meddling, PoolView, Refusal, Reply, Request, SeedCluster,
    Simulation,
};

/// The id of the permanent key.
pub const ACCESS_KEY_ID: &str = "DUMMY-SIMULATED-KEY-ID";
/// The secret of the permanent key.
pub const ACCESS_KEY_SECRET: &str = "dummy-alicloud-access-key-secret-0123456789";
/// The id of the temporary key.
pub const STS_KEY_ID: &str = "STS.DUMMY-SIMULATED-KEY-ID";
/// The secret of the temporary key.
pub const STS_KEY_SECRET: &str = "dummy-alicloud-sts-key-secret-0123456789";
/// The security token of the temporary key.
pub const STS_TOKEN: &str = "dummy-alicloud-sts/security+token-0123456789==";

/// One Alibaba Cloud account. Tests reach its own methods through
/// [`Simulator::with`](super::Simulator::with).
#[derive(Debug)]
pub struct AlicloudSim {
    gateway: Gateway,
    account: Account,
    requests: u64,
    has_service_roles: bool,
}

impl AlicloudSim {
    /// An empty account.
    pub fn new(switches: Switches) -> Self {
        let account = Account::new(switches, catalog::VERSIONS.map(String::from).into());
        let mut simulation = Self {
            gateway: Gateway::default(),
            account,
            requests: 0,
            has_service_roles: true,
        };
        simulation.accept_key(ACCESS_KEY_ID, ACCESS_KEY_SECRET, None);
        simulation.accept_key(STS_KEY_ID, STS_KEY_SECRET, Some(STS_TOKEN));
        simulation.accept_key(STRANGER_KEY_ID, STS_KEY_SECRET, Some(STS_TOKEN));
        simulation
    }

    /// Accepts one more key, which is a temporary one if it has a token.
    fn accept_key(&mut self, id: &str, secret: &str, token: Option<&str>) {
        let token = token.map(String::from);
        self.gateway.keys.push(Key {
            id: id.into(),
            secret: secret.into(),
            token,
            ends: None,
        });
    }

    /// Sets whether the account has authorised ACK's service roles, as it has at first. A new
    /// cluster needs them.
    pub fn authorise_service_roles(&mut self, authorised: bool) {
        self.has_service_roles = authorised;
    }

    /// Adds a ready cluster of any kind, and returns its id.
    pub fn seed_kind(&mut self, kind: ClusterKind, cluster: &SeedCluster) -> String {
        self.account.seed(kind, cluster)
    }

    /// Changes a cluster's settings at once, as another tool would have. `patch` has the create
    /// call's names.
    ///
    /// # Errors
    /// If there is no such cluster.
    pub fn edit_cluster(&mut self, cluster: &str, patch: &Value) -> Result<(), String> {
        let cluster = self
            .account
            .cluster_mut(cluster)
            .map_err(|failure| failure.message)?;
        cluster.settings.merge(patch);
        Ok(())
    }

    /// Like [`edit_cluster`](Self::edit_cluster), for a pool.
    ///
    /// # Errors
    /// If there is no such cluster or pool.
    pub fn edit_pool(&mut self, cluster: &str, pool: &str, patch: &Value) -> Result<(), String> {
        let cluster = self
            .account
            .cluster_mut(cluster)
            .map_err(|failure| failure.message)?;
        let pool = cluster
            .pool_mut(pool)
            .map_err(|_| "there is no such pool")?;
        pool.spec.merge(patch);
        Ok(())
    }

    /// Lets the next upgrade of a cluster or pool meet an error, which pauses it until it is
    /// cancelled.
    pub fn pause_next_upgrade(&mut self) {
        self.account.pause_next_upgrade = true;
    }

    /// A user's grants, as `DescribeUserPermission` gives them.
    pub fn permissions(&self, user: &str) -> Vec<Value> {
        self.account
            .permissions
            .get(user)
            .cloned()
            .unwrap_or_default()
    }

    fn request_id(&self) -> String {
        format!("00000000-0000-4000-8000-{:012X}", self.requests)
    }

    /// Words a refusal as the service that the request is for.
    fn refusal(&self, request: &Request, failure: &Failure) -> Reply {
        let id = self.request_id();
        if routes::is_for_ess(request) {
            failure.gateway_reply(&id)
        } else {
            failure.ack_reply(&id)
        }
    }

    /// Answers a call of ACK or ESS.
    fn answer(&mut self, request: &Request, id: &str, context: &Context) -> Reply {
        if let Err(failure) = self.gateway.admit(request, Timestamp::now()) {
            return failure.gateway_reply(id);
        }
        let found = match routes::find(request) {
            Ok(found) => found,
            Err(failure) => return failure.gateway_reply(id),
        };
        if !self.has_service_roles && request.header("x-acs-action") == Some("CreateCluster") {
            return errors::unauthorised_service_roles().ack_reply(id);
        }
        match found.answer(&mut self.account, request, id, context) {
            Ok(Value::Null) => Reply::empty(200),
            Ok(body) => Reply::json(200, &body),
            Err(failure) => self.refusal(request, &failure),
        }
    }
}

impl Default for AlicloudSim {
    fn default() -> Self {
        Self::new(Switches::default())
    }
}

impl Simulation for AlicloudSim {
    fn cloud(&self) -> &'static str {
        "alicloud"
    }

    fn env(&self, url: &str) -> Vec<(String, String)> {
        let variables = [
            ("ALIBABA_CLOUD_ENDPOINT", url),
            ("ALIBABA_CLOUD_ACCESS_KEY_ID", ACCESS_KEY_ID),
            ("ALIBABA_CLOUD_ACCESS_KEY_SECRET", ACCESS_KEY_SECRET),
            ("ALIBABA_CLOUD_REGION_ID", catalog::USUAL_REGION),
        ];
        variables
            .map(|(name, value)| (name.into(), value.into()))
            .into()
    }

    fn classify(&self, request: &Request) -> Call {
        if let Some(action) = sts::action(request) {
            return Call::new(action, CallKind::Login);
        }
        match routes::find(request) {
            Ok(found) => found.classify(&self.account, request),
            Err(_) => Call::unknown(request.header("x-acs-action").unwrap_or("unknown"), request),
        }
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        self.requests += 1;
        self.account.settle(context.now);
        self.gateway.clock = context.now;
        let id = self.request_id();
        if sts::action(request).is_some() {
            return match sts::answer(&mut self.gateway, request, &id) {
                Ok(body) => Reply::json(200, &body),
                Err(failure) => failure.gateway_reply(&id),
            };
        }
        self.answer(request, &id, context)
            .header("x-acs-request-id", id)
    }

    fn refuse(&self, request: &Request, refusal: Refusal) -> Reply {
        let id = self.request_id();
        let reply = match refusal {
            Refusal::Unavailable => {
                let message = "The server failed for the moment.";
                Failure::new(503, "ServiceUnavailable", message).gateway_reply(&id)
            }
            Refusal::Throttled(wait) => {
                let message = "Request was denied due to flow control.";
                let reply = Failure::new(400, "Throttling.User", message).gateway_reply(&id);
                reply.header("x-acs-retry-after", whole_milliseconds(wait))
            }
            Refusal::Forbidden => {
                let message = "The RAM policy forbids this action.";
                self.refusal(request, &Failure::new(403, "Forbidden.RAM", message))
            }
            Refusal::Invalid => {
                let message = "The request was rejected by the simulator.";
                self.refusal(request, &Failure::new(400, "InvalidParameter", message))
            }
        };
        reply.header("x-acs-request-id", id)
    }

    fn contents(&mut self, context: &Context) -> Contents {
        self.account.settle(context.now);
        self.account.contents()
    }

    fn seed(&mut self, cluster: &SeedCluster, context: &Context) -> String {
        self.account.settle(context.now);
        self.seed_kind(ClusterKind::Managed, cluster)
    }

    fn meddle(&mut self, meddling: &Meddling, context: &Context) -> Result<(), String> {
        meddling::meddle(self, meddling, context).map_err(|failure| failure.message)
    }

    fn is_recorded(&self, call: &Call) -> bool {
        call.action != CallKind::Login
    }

    fn node_labels(&self, pool: &PoolView) -> Vec<(&'static str, String)> {
        vec![("alibabacloud.com/nodepool-id", pool.id.clone())]
    }

    fn secret_fields(&self) -> &'static [&'static str] {
        &[
            "x-acs-security-token",
            "x-acs-accesskey-id",
            "config",
            "!config_schema",
            "/attachscript",
            "login_password",
            "Password",
            "user_data",
            "pre_user_data",
            "UserData",
        ]
    }

    fn secrets(&self) -> Vec<String> {
        let mut secrets = Vec::new();
        for key in &self.gateway.keys {
            secrets.extend(key.token.clone());
            secrets.push(key.secret.clone());
        }
        secrets.extend(self.account.passwords.iter().cloned());
        secrets.extend(access::secrets());
        secrets.push(OIDC_TOKEN.into());
        secrets
    }
}
