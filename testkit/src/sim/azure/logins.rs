//! The token, discovery and managed-identity endpoints.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::json;

use super::auth::Proof;
use super::call::Input;
use super::errors::{Failure, Outcome};
use super::{AzureSim, CLIENT_ID, CLIENT_SECRET, MANAGED_CLIENT_ID, TENANT};
use crate::sim::common::{Document, real_time_after, signing_key};
use crate::sim::{Reply, Request};

pub(super) const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

/// The application's certificate in DER, once a test has asked for it.
pub(super) static CERTIFICATE: OnceLock<Vec<u8>> = OnceLock::new();

struct Form(BTreeMap<String, String>);

impl Form {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }
}

fn check_tenant(input: &Input<'_>) -> Outcome<()> {
    if !input.at.name.eq_ignore_ascii_case(TENANT) {
        let message = format!("Tenant '{}' not found.", input.at.name);
        return Err(Failure::entra(400, "invalid_request", 90002, &message));
    }
    Ok(())
}

pub(super) fn discovery(_: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    check_tenant(input)?;
    let tenant = format!("{}/{TENANT}", input.origin());
    let body = json!({
        "authorization_endpoint": format!("{tenant}/oauth2/v2.0/authorize"),
        "issuer": format!("{tenant}/v2.0"),
        "token_endpoint": format!("{tenant}/oauth2/v2.0/token"),
    });
    Ok(Reply::json(200, &body))
}

pub(super) fn token(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    check_tenant(input)?;
    let request = input.request;
    let form = Form(request.form().into_iter().collect());
    let is_form = request.has_content_type("application/x-www-form-urlencoded");
    if !is_form || form.get("grant_type") != "client_credentials" {
        let message = "The body must be a form whose grant_type is client_credentials.";
        return Err(Failure::entra(400, "invalid_request", 900_144, message));
    }
    if form.get("client_id") != CLIENT_ID {
        let message = "The application was not found in the directory.";
        return Err(Failure::entra(400, "unauthorized_client", 700_016, message));
    }
    let Some(audience) = form.get("scope").strip_suffix("/.default") else {
        let message = "The scope must end in /.default.";
        return Err(Failure::entra(400, "invalid_scope", 1_002_012, message));
    };
    let proof = proof(sim, &form, request)?;
    let lifetime = sim.gateway.lifetime.as_secs();
    let token = sim.gateway.issue(audience, proof, input.context.now);
    let body = json!({
        "token_type": "Bearer",
        "expires_in": lifetime,
        "ext_expires_in": lifetime,
        "access_token": token,
    });
    Ok(Reply::json(200, &body))
}

fn proof(sim: &AzureSim, form: &Form, request: &Request) -> Outcome<Proof> {
    let refuse = |number: u32, text: &str| Err(Failure::entra(401, "invalid_client", number, text));
    if sim.gateway.is_revoked {
        return refuse(7_000_112, "The application is disabled.");
    }
    match (form.get("client_secret"), form.get("client_assertion")) {
        ("", "") => refuse(7_000_218, "The body has no secret and no assertion."),
        (CLIENT_SECRET, "") => Ok(Proof::Secret),
        (_, "") => refuse(7_000_215, "Invalid client secret is provided."),
        _ if form.get("client_assertion_type") != ASSERTION_TYPE => {
            refuse(50027, "The assertion's type is missing or unknown.")
        }
        ("", sent) if sent == sim.gateway.federated_token => Ok(Proof::Federated),
        ("", sent) if is_by_the_certificate(sent, request) => Ok(Proof::Certificate),
        _ => refuse(700_027, "The client assertion is not valid."),
    }
}

fn is_by_the_certificate(assertion: &str, request: &Request) -> bool {
    let Some((header, claims)) = signing_key::verify(assertion) else {
        return false;
    };
    let Some(certificate) = CERTIFICATE.get() else {
        return false;
    };
    let thumbprint = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate));
    // The client dates its assertion by the real clock.
    let expires = claims["exp"].as_f64().unwrap_or_default();
    header["x5t"].text().trim_end_matches('=') == thumbprint
        && claims["aud"].text().ends_with(request.path.as_str())
        && claims["iss"] == CLIENT_ID
        && claims["sub"] == CLIENT_ID
        && !claims["jti"].text().is_empty()
        && expires > Timestamp::now().as_second() as f64
}

pub(super) fn managed_identity(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let refuse = |message: &str| Err(Failure::oauth(400, "invalid_request", message));
    let request = input.request;
    // An App Service has a header of its own in place of a machine's.
    if request.header("metadata") != Some("true") && request.header("x-identity-header").is_none() {
        return refuse("Required metadata header not specified");
    }
    let (Some(resource), Some(_)) = (request.param("resource"), request.param("api-version"))
    else {
        return refuse("The query needs resource and api-version");
    };
    let client = request.param("client_id");
    let is_ours = client.is_none_or(|id| id == MANAGED_CLIENT_ID);
    if !is_ours || !sim.gateway.has_managed_identity || sim.gateway.is_revoked {
        return refuse("Identity not found");
    }
    let lifetime = sim.gateway.lifetime;
    let expires = real_time_after(lifetime).unwrap_or(Timestamp::MAX);
    let token = sim
        .gateway
        .issue(&resource, Proof::ManagedIdentity, input.context.now);
    let body = json!({
        "access_token": token,
        "expires_in": lifetime.as_secs().to_string(),
        "expires_on": expires.as_second().to_string(),
        "resource": resource,
        "token_type": "Bearer",
    });
    Ok(Reply::json(200, &body))
}
