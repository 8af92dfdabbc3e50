//! The user's and the administrator's kubeconfigs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::call::Input;
use super::errors::{Failure, Outcome};
use super::state::Cluster;
use super::{AzureSim, TENANT, render};
use crate::sim::Reply;
use crate::sim::common::{Credentials, Document, Kubeconfig, Layout, encoded_pem};

const TOKEN: &str = "dummy-aks-cluster-token-0123456789";

fn client_key() -> String {
    encoded_pem("RSA PRIVATE KEY", "ZHVtbXkgQUtTIGNsaWVudCBrZXk=")
}

pub(super) fn secrets() -> Vec<String> {
    vec![TOKEN.into(), client_key()]
}

pub(super) fn user(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.addressed(input)?;
    if !cluster.has_entra() {
        return reply(cluster, input, "clusterUser", certificate());
    }
    let plugin = Credentials::Plugin {
        command: "kubelogin",
        args: vec!["get-token", "--tenant-id", TENANT, "--login", "devicecode"],
        env: Vec::new(),
    };
    reply(cluster, input, "clusterUser", plugin)
}

pub(super) fn admin(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.addressed(input)?;
    if cluster.properties()["disableLocalAccounts"].is_on() {
        return Err(Failure::bad_request(
            "Getting static credential is not allowed because this cluster is set to disable \
             local accounts.",
        ));
    }
    reply(cluster, input, "clusterAdmin", certificate())
}

fn certificate() -> Credentials<'static> {
    Credentials::Certificate {
        certificate: encoded_pem("CERTIFICATE", "ZHVtbXkgQUtTIGNsaWVudA=="),
        key: client_key(),
    }
}

fn reply(
    cluster: &Cluster,
    input: &Input<'_>,
    role: &str,
    credentials: Credentials<'_>,
) -> Outcome<Reply> {
    if !cluster.is_provisioned {
        return Err(Failure::bad_request("The cluster has no credentials yet."));
    }
    let wants_public = input.request.param("server-fqdn").as_deref() == Some("public");
    let private = render::private_host(cluster).filter(|_| !wants_public);
    let Some(host) = private.or_else(|| render::public_host(cluster)) else {
        return Err(Failure::bad_request("The cluster has no public FQDN."));
    };
    let has_token = matches!(credentials, Credentials::Certificate { .. });
    let access = input.context.api_access(&cluster.key());
    let mut yaml = Kubeconfig {
        cluster: &cluster.name,
        user: &format!("{role}_{}_{}", cluster.group, cluster.name),
        context: &cluster.name,
        server: &format!("https://{host}:443"),
        authority: &encoded_pem("CERTIFICATE", "ZHVtbXkgQUtTIGF1dGhvcml0eQ=="),
        credentials,
    }
    .leading_to(access)
    .to_yaml(Layout::Sorted);
    if has_token {
        // The user's entry ends the document, and has a token beside its certificate.
        let token = access.map_or(TOKEN, |access| access.token.as_str());
        yaml += &format!("    token: {token}\n");
    }
    let value = BASE64_STANDARD.encode(yaml);
    Ok(Reply::json(
        200,
        &json!({"kubeconfigs": [{"name": role, "value": value}]}),
    ))
}
