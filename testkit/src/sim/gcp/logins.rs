//! Where tokens come from: the token endpoint, STS, impersonation and the metadata server.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::auth::{CLOUD_PLATFORM, Token};
use super::call::Input;
use super::errors::{Failure, Outcome, require};
use super::{
    AUDIENCE, CLIENT_ID, CLIENT_SECRET, FEDERATED_PRINCIPAL, FORBIDDEN_ACCOUNT, GcpSim,
    MACHINE_ACCOUNT, PROJECT, REFRESH_TOKEN, SERVICE_ACCOUNT, USER,
};
use crate::sim::common::{DateFormat, Document, real_time_after, signing_key};
use crate::sim::{Reply, Request};

const IAM: &str = "https://www.googleapis.com/auth/iam";
const EMAIL: &str = "https://www.googleapis.com/auth/userinfo.email";
const TOKEN_URI: &str = "https://oauth2.googleapis.com/token";
const ACCESS_TOKEN_TYPE: &str = "urn:ietf:params:oauth:token-type:access_token";
const HOUR: i64 = 3600;
/// How many seconds two clocks may differ.
const LEEWAY: i64 = 300;

/// The fields of a form or of JSON, by names in lower case and without underscores. Both endpoints
/// take both, and STS takes camel case too.
struct Fields(BTreeMap<String, String>);

impl Fields {
    fn of(request: &Request) -> Self {
        let mut pairs = Vec::new();
        if request.has_content_type("application/json") {
            for (name, value) in request.json().unwrap_or_default().fields() {
                pairs.push((name.clone(), value.text().to_owned()));
            }
        } else {
            pairs = request.form();
        }
        let plain = |name: String| name.replace('_', "").to_ascii_lowercase();
        let pairs = pairs.into_iter();
        Self(pairs.map(|(name, value)| (plain(name), value)).collect())
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }
}

fn invalid_grant(description: &str) -> Failure {
    Failure::oauth(400, "invalid_grant", description)
}

/// Issues a token for these scopes, which spaces separate, and gives the usual reply's body.
fn grant(sim: &mut GcpSim, identity: &str, scopes: &str) -> Value {
    let lifetime = sim.gateway.lifetime;
    let token = sim.gateway.issue(Token {
        identity: identity.into(),
        scopes: scopes.split_whitespace().map(String::from).collect(),
        expires: sim.now.saturating_add(lifetime),
    });
    json!({"access_token": token, "expires_in": lifetime.as_secs(), "token_type": "Bearer"})
}

pub(super) fn token(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let fields = Fields::of(input.request);
    let body = match fields.get("granttype") {
        "refresh_token" => {
            check_refresh_token(sim, &fields)?;
            grant(sim, USER, &format!("{CLOUD_PLATFORM} {EMAIL}"))
        }
        "urn:ietf:params:oauth:grant-type:jwt-bearer" => {
            let claims = check_assertion(sim, fields.get("assertion"))?;
            grant(sim, SERVICE_ACCOUNT, claims["scope"].text())
        }
        _ => {
            return Err(Failure::oauth(
                400,
                "unsupported_grant_type",
                "Invalid grant_type",
            ));
        }
    };
    Ok(input.reply(body))
}

fn check_refresh_token(sim: &GcpSim, fields: &Fields) -> Outcome<()> {
    if fields.get("clientid") != CLIENT_ID || fields.get("clientsecret") != CLIENT_SECRET {
        return Err(Failure::oauth(401, "invalid_client", "Unauthorized"));
    }
    if fields.get("refreshtoken") != REFRESH_TOKEN || sim.gateway.is_revoked {
        return Err(invalid_grant("Token has been expired or revoked."));
    }
    if sim.gateway.wants_reauthentication {
        return Err(invalid_grant("reauth related error (invalid_rapt)"));
    }
    Ok(())
}

fn check_assertion(sim: &GcpSim, assertion: &str) -> Outcome<Value> {
    let signed = signing_key::verify(assertion).filter(|_| !sim.gateway.is_revoked);
    let (_, claims) = signed.ok_or_else(|| invalid_grant("Invalid JWT Signature."))?;
    if claims["iss"] != SERVICE_ACCOUNT {
        return Err(invalid_grant("Invalid grant: account not found"));
    }
    // Some clients sign for the endpoint that they call, and Google's for the real one.
    let audience = claims["aud"].text();
    let is_own = audience.contains("://127.0.0.1:") && audience.ends_with("/token");
    if audience != TOKEN_URI && !is_own {
        return Err(invalid_grant("Invalid JWT: Failed audience check."));
    }
    let now = Timestamp::now()
        .as_second()
        .saturating_add(sim.gateway.skew);
    let issued = claims["iat"].as_i64().unwrap_or(0);
    let expires = claims["exp"].as_i64().unwrap_or(0);
    if issued > now.saturating_add(LEEWAY)
        || expires < now
        || expires.saturating_sub(issued) > HOUR + LEEWAY
    {
        return Err(invalid_grant(
            "Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable \
             timeframe. Check your iat and exp values and use a clock with skew to account for \
             clock differences between systems.",
        ));
    }
    if claims["scope"].text().is_empty() {
        let description = "Invalid OAuth scope or ID token audience provided.";
        return Err(Failure::oauth(400, "invalid_scope", description));
    }
    Ok(claims)
}

pub(super) fn exchange(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let fields = Fields::of(input.request);
    let is_whole = fields.get("granttype") == "urn:ietf:params:oauth:grant-type:token-exchange"
        && fields.get("requestedtokentype") == ACCESS_TOKEN_TYPE
        && !fields.get("subjecttokentype").is_empty()
        && !fields.get("scope").is_empty();
    if !is_whole {
        let description = "The grant type, a token type or the scope is missing or wrong.";
        return Err(Failure::oauth(400, "invalid_request", description));
    }
    if fields.get("audience") != AUDIENCE {
        let description = "The target service indicated by the \"audience\" parameters is invalid.";
        return Err(Failure::oauth(400, "invalid_target", description));
    }
    if fields.get("subjecttoken").trim() != sim.gateway.subject_token || sim.gateway.is_revoked {
        return Err(invalid_grant(
            "The subject token is invalid or has expired.",
        ));
    }
    let mut body = grant(sim, FEDERATED_PRINCIPAL, fields.get("scope"));
    body["issued_token_type"] = ACCESS_TOKEN_TYPE.into();
    Ok(input.reply(body))
}

pub(super) fn impersonate(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    sim.gateway
        .caller(input.request, &[CLOUD_PLATFORM, IAM], sim.now)?;
    require(
        input.at.project == "-",
        "The project must be the wildcard \"-\".",
    )?;
    let mut chain = Vec::new();
    for delegate in input.body["delegates"].texts() {
        let account = delegate.strip_prefix("projects/-/serviceAccounts/");
        chain.push(account.ok_or_else(|| Failure::invalid("A delegate's name is not valid."))?);
    }
    chain.push(input.at.name.as_str());
    let domain = format!("@{PROJECT}.iam.gserviceaccount.com");
    if chain
        .iter()
        .any(|it| *it == FORBIDDEN_ACCOUNT || !it.ends_with(&domain))
    {
        let failure = Failure::denied(
            "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not \
             exist).",
        );
        return Err(failure.because("IAM_PERMISSION_DENIED", "iam.googleapis.com"));
    }

    let asked = input.body["lifetime"].as_str().unwrap_or("3600s");
    let seconds = asked
        .strip_suffix('s')
        .and_then(|it| it.parse::<u64>().ok());
    let Some(seconds) = seconds.filter(|seconds| (1..=3600).contains(seconds)) else {
        return Err(Failure::invalid(
            "The lifetime must be between 1s and 3600s.",
        ));
    };
    let lifetime = sim.gateway.lifetime.min(Duration::from_secs(seconds));
    let token = sim.gateway.issue(Token {
        identity: input.at.name.clone(),
        scopes: input.body["scope"].texts().map(String::from).collect(),
        expires: sim.now + lifetime,
    });
    let expiry = real_time_after(lifetime).unwrap_or(Timestamp::MAX);
    let expiry = DateFormat::RFC_3339.write(expiry);
    Ok(input.reply(json!({"accessToken": token, "expireTime": expiry})))
}

pub(super) fn machine_token(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let account = input.at.name.as_str();
    let is_attached = sim.gateway.has_machine_account && !sim.gateway.is_revoked;
    let reply = if input.request.header("metadata-flavor") != Some("Google") {
        Reply::text(
            403,
            "text/plain",
            "Missing Metadata-Flavor:Google header.\n",
        )
    } else if !is_attached || (account != "default" && account != MACHINE_ACCOUNT) {
        Reply::text(404, "text/plain", "Not Found\n")
    } else {
        let scopes = input.request.param("scopes");
        let scopes = scopes
            .as_deref()
            .unwrap_or(CLOUD_PLATFORM)
            .replace(',', " ");
        input.reply(grant(sim, MACHINE_ACCOUNT, &scopes))
    };
    Ok(reply.header("metadata-flavor", "Google"))
}
