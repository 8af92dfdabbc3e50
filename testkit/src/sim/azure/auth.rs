//! Bearer tokens.

use std::collections::BTreeMap;
use std::time::Duration;

use super::errors::{Failure, Outcome};
use super::{ACCESS_TOKEN, CLIENT_SECRET, FEDERATED_TOKEN};
use crate::sim::Request;

/// The real Resource Managers, for which a token is as good as for the simulator's own address.
const AUDIENCES: [&str; 4] = [
    "management.azure.com",
    "management.chinacloudapi.cn",
    "management.core.windows.net",
    "management.usgovcloudapi.net",
];

/// How a token was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Proof {
    /// With the client secret.
    Secret,
    /// With an assertion that the certificate's key signed.
    Certificate,
    /// With the federated token.
    Federated,
    /// From the machine's managed identity.
    ManagedIdentity,
    /// Without a login: it is [`ACCESS_TOKEN`].
    AccessToken,
}

#[derive(Debug)]
pub(super) struct Token {
    pub(super) audience: String,
    pub(super) expires: Duration,
    proof: Proof,
}

impl Token {
    fn is_for(&self, request: &Request) -> bool {
        let host = self.audience.split('/').nth(2).unwrap_or_default();
        AUDIENCES.contains(&host) || request.header("host") == Some(host)
    }
}

#[derive(Debug)]
pub(super) struct Gateway {
    /// Those that were issued.
    pub(super) tokens: BTreeMap<String, Token>,
    pub(super) lifetime: Duration,
    pub(super) federated_token: String,
    pub(super) has_managed_identity: bool,
    pub(super) is_revoked: bool,
    pub(super) last_proof: Option<Proof>,
}

impl Default for Gateway {
    fn default() -> Self {
        Self {
            tokens: BTreeMap::new(),
            lifetime: Duration::from_hours(1),
            federated_token: FEDERATED_TOKEN.into(),
            has_managed_identity: true,
            is_revoked: false,
            last_proof: None,
        }
    }
}

impl Gateway {
    pub(super) fn issue(&mut self, audience: &str, proof: Proof, now: Duration) -> String {
        let text = format!("dummy-issued-azure-token-{:06}", self.tokens.len() + 1);
        let token = Token {
            audience: audience.into(),
            expires: now.saturating_add(self.lifetime),
            proof,
        };
        self.tokens.insert(text.clone(), token);
        text
    }

    /// Lets a call to the Resource Manager in.
    pub(super) fn admit(&mut self, request: &Request, now: Duration) -> Outcome<()> {
        let refuse = |code: &str, message: &str| Err(Failure::arm(401, code, message));
        let header = request.header("authorization").unwrap_or_default();
        let Some(sent) = header.strip_prefix("Bearer ") else {
            return refuse("AuthenticationFailed", "The request has no bearer token.");
        };
        let proof = match self.tokens.get(sent) {
            _ if self.is_revoked => {
                return refuse("InvalidAuthenticationToken", "The token was revoked.");
            }
            None if sent == ACCESS_TOKEN => Proof::AccessToken,
            None => return refuse("InvalidAuthenticationToken", "The token is invalid."),
            Some(token) if token.expires <= now => {
                return refuse("ExpiredAuthenticationToken", "The token has expired.");
            }
            Some(token) if !token.is_for(request) => {
                let message = "The token is for another resource.";
                return refuse("InvalidAuthenticationTokenAudience", message);
            }
            Some(token) => token.proof,
        };
        self.last_proof = Some(proof);
        Ok(())
    }

    pub(super) fn secrets(&self) -> Vec<String> {
        let mut secrets = Vec::from([ACCESS_TOKEN, CLIENT_SECRET].map(String::from));
        secrets.push(self.federated_token.clone());
        secrets.extend(self.tokens.keys().cloned());
        secrets
    }
}
