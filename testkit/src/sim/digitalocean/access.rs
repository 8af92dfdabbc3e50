//! Kubeconfigs and credentials.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::json;

use super::account::Account;
use super::call::Input;
use super::errors::{Answer, error, not_found};
use super::render::endpoint;
use super::state::Cluster;
use crate::sim::Reply;
use crate::sim::common::{Credentials, Kubeconfig, Layout, real_time_after};

const USUAL_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
/// A real certificate whose key was thrown away, so that Kubernetes clients can load the
/// kubeconfig.
const AUTHORITY: &str = include_str!("authority.pem");

pub(super) fn cluster_token(serial: u64) -> String {
    format!("dop_v1_simulated0cluster0token{serial:041}")
}

fn mint(account: &mut Account) -> String {
    account.tokens_issued += 1;
    cluster_token(account.tokens_issued)
}

/// When the access that is asked for would expire, if it can be had.
fn grant(account: &Account, cluster: &Cluster, input: &Input) -> Answer<Timestamp> {
    let now = input.context.now;
    if now < cluster.ready_at {
        return Err(error(409, "the cluster is still provisioning"));
    }
    let late = account.switches.late_credentials && !cluster.seeded;
    if late && now < cluster.ready_at + input.context.settings.provision / 4 {
        return Err(not_found());
    }
    let lifetime = match input.number("expiry_seconds")? {
        None | Some(0) => USUAL_LIFETIME,
        Some(seconds) => Duration::from_secs(seconds as u64),
    };
    real_time_after(lifetime).ok_or_else(|| error(400, "expiry_seconds is too large"))
}

pub(super) fn credentials(account: &mut Account, cluster: &mut Cluster, input: &Input) -> Answer {
    let expires_at = grant(account, cluster, input)?;
    let mut body = json!({
        "server": endpoint(cluster),
        "certificate_authority_data": BASE64_STANDARD.encode(AUTHORITY),
        "client_certificate_data": null,
        "client_key_data": null,
        "token": mint(account),
        "expires_at": expires_at,
    });
    if let Some(access) = input.context.api_access(&cluster.id) {
        body["server"] = json!(access.server);
        body["certificate_authority_data"] = json!(access.authority);
        body["token"] = json!(access.token);
    }
    Ok(Reply::json(200, &body))
}

pub(super) fn kubeconfig(account: &mut Account, cluster: &mut Cluster, input: &Input) -> Answer {
    grant(account, cluster, input)?;
    let has_sso = cluster.setting("sso")["enabled"] == true;
    let credentials = match (input.request.param("type").as_deref(), has_sso) {
        (Some("token"), _) | (None, false) => Credentials::Token(mint(account)),
        (Some("sso") | None, true) => Credentials::Plugin {
            command: "doctl",
            args: vec![
                "kubernetes",
                "cluster",
                "kubeconfig",
                "exec-credential",
                "--version=v1beta1",
                &cluster.id,
            ],
            env: Vec::new(),
        },
        (Some("sso"), false) => return Err(error(422, "SSO is not enabled for this cluster")),
        (Some(_), _) => return Err(error(400, "type must be token or sso")),
    };
    let name = format!("do-{}-{}", cluster.region, cluster.name);
    let kubeconfig = Kubeconfig {
        cluster: &name,
        user: &format!("{name}-admin"),
        context: &name,
        server: &endpoint(cluster),
        authority: &BASE64_STANDARD.encode(AUTHORITY),
        credentials,
    };
    let access = input.context.api_access(&cluster.id);
    let yaml = kubeconfig.leading_to(access).to_yaml(Layout::Sorted);
    Ok(Reply::text(200, "application/yaml", yaml))
}
