//! A simulated AWS account: EKS, STS, IAM Identity Center (SSO), Auto Scaling and EC2 on one port.
//!
//! It serves clusters, node groups, add-ons, updates, tags, access entries, Fargate profiles,
//! insights and the pod identity associations of add-ons; the Auto Scaling groups behind node
//! groups; and EC2's regions, instance types, subnets, instances and launch template versions.
//! Outposts, identity providers, certificate authorities and rollbacks are not simulated.
//!
//! # Credentials
//!
//! Every request needs a Signature Version 4 that is dated within 15 minutes of the wall clock. Its
//! credential scope gives the service and the region. [`Simulation::env`] has `AWS_ENDPOINT_URL`
//! and [`ACCESS_KEY_ID`] with [`SECRET_ACCESS_KEY`].
//!
//! STS gives keys for [`ROLE_ARN`] and [`GUARDED_ROLE_ARN`], and SSO for [`SSO_TOKEN`]. They expire
//! by the simulator's clock. Recordings leave these calls out.
//!
//! # Catalogue
//!
//! - Regions: `us-east-1` (the usual one), `us-west-2` and `eu-west-1`. [`DISABLED_REGION`] exists,
//!   but the account has not opted into it.
//! - Versions: 1.32 to 1.36. 1.30 is listed as unsupported, and 1.31 is in extended support once
//!   [`Meddling::OfferVersion`] has added it.
//! - Instance types: `t3.small`, `t3.medium` (the usual one), `t3.large`, `m5.large`, `m5.xlarge`,
//!   `m5.2xlarge`, `m6i.large`, `c5.large`, `c5.xlarge`, `r5.large` and `g5.xlarge`; and on Arm,
//!   `t4g.medium`, `m7g.large` and `c7g.large`.
//! - Node images: each version has two releases, such as `1.33.6-20260105` and the newer
//!   `1.33.6-20260601`.
//! - Any role of [`ACCOUNT`] but [`MISSING_ROLE`], any `sg-…`, and any `subnet-…` but
//!   [`MISSING_SUBNET`]. A subnet whose id ends in an odd digit is in zone `a`, any other in `b`.
//!
//! | Add-on | Versions, the default first | Configuration |
//! |---|---|---|
//! | `vpc-cni` | v1.20.4, v1.21.1 | `env`, `enableNetworkPolicy`, `resources` |
//! | `kube-proxy` | the cluster's minor or the one before, as in v1.33.0 | `mode`, `resources` |
//! | `coredns` | v1.11.4, v1.12.4 | `replicaCount`, `corefile`, `computeType`, and the pods' |
//! | `eks-pod-identity-agent` | v1.3.9, v1.3.10 | `resources` |
//! | `metrics-server` | v0.8.0, v0.7.2, v0.8.1 | `replicas`, and the pods' |
//! | `aws-ebs-csi-driver` | v1.52.1, v1.53.0 | `controller`, `node` |
//!
//! Each version ends in `-eksbuild.1`. The pods' settings are `nodeSelector`, `tolerations`,
//! `podLabels`, `podAnnotations` and `resources`.
//!
//! # Behaviour
//!
//! A change reads back when its update ends, and `ACTIVE` still shows for a moment after an update
//! or a deletion starts. A sent `desiredSize` ends nodes at once, but new ones arrive only after
//! the update has succeeded. Under [`Settings::page_limit`](super::Settings::page_limit), a listing
//! of several pages has an empty one after the first. Updates are listed in no useful order.
//!
//! No call shows a degraded node. Without capacity a new group stays `CREATING`, and can be
//! deleted. [`Meddling::SetCount`] shows in EKS at once, and [`AwsSim::autoscale`] late.
//!
//! Creating an add-on over self-managed software fails unless conflicts are overwritten. An add-on
//! is `DEGRADED` while the cluster has no node, or lacks the agent for its pod identities.
//!
//! Where the vendor leaves a point open this takes the harsher reading, or has one of the
//! [`Switches`]. The messages of refusals that nobody has published are this simulation's own.
//!
//! In [`Contents`], a cluster's id is its ARN, and a pool's its name. Their settings have the names
//! of the describe calls.

mod access_entries;
mod addon_catalog;
mod addons;
mod auth;
mod autoscaling;
mod call;
mod catalog;
mod cluster_config;
mod cluster_settings;
mod cluster_updates;
mod clusters;
mod controls;
mod ec2;
mod errors;
mod fargate;
mod group_spec;
mod group_updates;
mod groups;
mod images;
mod logins;
mod meddling;
mod nodes;
mod pod_identities;
mod requests;
mod routes;
mod signature;
mod state;
mod switches;
mod tags;
#[cfg(test)]
mod tests;
mod updates;
mod view;
mod work;
mod xml;

use self::auth::Gateway;
use self::catalog::Offer;
use self::errors::Failure;
use self::routes::Service;
use self::state::Account;
pub use self::state::Software;
pub use self::switches::Switches;
use super::{
    Call, CallKind, ClusterView, Contents, Context, Meddling, PoolView, Refusal, Reply, Request,
    SeedCluster, Simulation,
};

/// The id of the permanent key.
pub const ACCESS_KEY_ID: &str = "DUMMYSIMULATEDKEYID0";
/// The secret of the permanent key.
pub const SECRET_ACCESS_KEY: &str = "dummy/aws+secret-access-key-0123456789ab";
/// The account's id.
pub const ACCOUNT: &str = "111122223333";
/// Whom the permanent key belongs to.
pub const USER_ARN: &str = "arn:aws:iam::111122223333:user/simulated";

/// A role for clusters.
pub const CLUSTER_ROLE: &str = "arn:aws:iam::111122223333:role/eks-cluster";
/// A role for nodes.
pub const NODE_ROLE: &str = "arn:aws:iam::111122223333:role/eks-node";
/// A role that does not exist.
pub const MISSING_ROLE: &str = "arn:aws:iam::111122223333:role/missing";
/// Two subnets in two zones, which every region has.
pub const SUBNETS: [&str; 2] = ["subnet-0a1b2c3d4e5f60001", "subnet-0a1b2c3d4e5f60002"];
/// A subnet that does not exist.
pub const MISSING_SUBNET: &str = "subnet-00000000000000000";
/// A region that the account has not opted into.
pub const DISABLED_REGION: &str = "af-south-1";

/// A role that any key, and [`WEB_IDENTITY_TOKEN`], can assume.
pub const ROLE_ARN: &str = "arn:aws:iam::111122223333:role/deployer";
/// A role that a key can assume with [`EXTERNAL_ID`].
pub const GUARDED_ROLE_ARN: &str = "arn:aws:iam::111122223333:role/guarded";
/// What [`GUARDED_ROLE_ARN`] asks for.
pub const EXTERNAL_ID: &str = "dummy-external-id";
/// A role that nobody can assume.
pub const FORBIDDEN_ROLE_ARN: &str = "arn:aws:iam::111122223333:role/forbidden";
/// The web identity token that STS accepts at first.
pub const WEB_IDENTITY_TOKEN: &str = "dummy.web-identity-token.0123456789";
/// The access token that SSO accepts at first.
pub const SSO_TOKEN: &str = "dummy-sso-access-token-0123456789";
/// The refresh token for which SSO gives a new access token, to any client.
pub const SSO_REFRESH_TOKEN: &str = "dummy-sso-refresh-token-0123456789";
/// The role in [`ACCOUNT`] for which SSO gives keys.
pub const SSO_ROLE_NAME: &str = "AdministratorAccess";

/// One AWS account. Tests reach its own methods through
/// [`Simulator::with`](super::Simulator::with).
///
/// Those that take a `cluster` accept its ARN or its name.
#[derive(Debug)]
pub struct AwsSim {
    gateway: Gateway,
    offer: Offer,
    account: Account,
    requests: u64,
}

impl AwsSim {
    /// An empty account.
    pub fn new(switches: Switches) -> Self {
        Self {
            gateway: Gateway::default(),
            offer: Offer::new(switches),
            account: Account::default(),
            requests: 0,
        }
    }

    fn request_id(&self) -> String {
        format!("00000000-0000-4000-8000-{:012x}", self.requests)
    }
}

impl Default for AwsSim {
    fn default() -> Self {
        Self::new(Switches::default())
    }
}

impl Simulation for AwsSim {
    fn cloud(&self) -> &'static str {
        "aws"
    }

    fn env(&self, url: &str) -> Vec<(String, String)> {
        let variables = [
            ("AWS_ENDPOINT_URL", url),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", SECRET_ACCESS_KEY),
            ("AWS_REGION", catalog::USUAL_REGION),
            // boto3 reads only this one.
            ("AWS_DEFAULT_REGION", catalog::USUAL_REGION),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ];
        variables
            .map(|(name, value)| (name.into(), value.into()))
            .into()
    }

    fn classify(&self, request: &Request) -> Call {
        match routes::find(request) {
            Ok(found) => found.classify(&self.account, request),
            Err(_) => Call::unknown("unknown", request),
        }
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        self.requests += 1;
        self.gateway.clock = context.now;
        let id = self.request_id();
        let reply = match self.answer(request, context) {
            Ok(reply) => reply,
            Err(failure) => failure.reply(Service::of(request), &id),
        };
        reply.header("x-amzn-requestid", id)
    }

    fn refuse(&self, request: &Request, refusal: Refusal) -> Reply {
        let id = self.request_id();
        let service = Service::of(request);
        let action = self.classify(request).operation;
        Failure::injected(refusal, service, &action)
            .reply(service, &id)
            .header("x-amzn-requestid", id)
    }

    fn contents(&mut self, context: &Context) -> Contents {
        self.account.contents(context.now)
    }

    fn seed(&mut self, cluster: &SeedCluster, context: &Context) -> String {
        meddling::seed(self, cluster, context)
    }

    fn meddle(&mut self, meddling: &Meddling, context: &Context) -> Result<(), String> {
        meddling::meddle(self, meddling, context)
    }

    fn is_recorded(&self, call: &Call) -> bool {
        call.action != CallKind::Login
    }

    fn node_labels(&self, pool: &PoolView) -> Vec<(&'static str, String)> {
        vec![("eks.amazonaws.com/nodegroup", pool.name.clone())]
    }

    fn is_cluster_token(&mut self, cluster: &ClusterView, token: &str, context: &Context) -> bool {
        self.token_identity(&cluster.name, token, context).is_ok()
    }

    fn secret_fields(&self) -> &'static [&'static str] {
        &[
            "x-amz-security-token",
            "x-amz-sso_bearer_token",
            "X-Amz-Credential",
            "X-Amz-Signature",
            "configurationValues",
            "!configurationSchema",
            // An add-on's update repeats its configuration.
            "/addons/#params[].value",
            "addonName=#params[].value",
        ]
    }

    fn secrets(&self) -> Vec<String> {
        self.gateway.secrets()
    }
}
