//! Credential files of each type, and controls for logins.
//!
//! A file is given as JSON, to be written out or put into a variable. `url` is the simulator's.

use std::time::Duration;

use serde_json::{Value, json};

use crate::sim::common::signing_key;
use crate::sim::gcp::{
    AUDIENCE, CLIENT_ID, CLIENT_SECRET, GcpSim, PROJECT, REFRESH_TOKEN, SERVICE_ACCOUNT,
};

impl GcpSim {
    /// A `service_account` file for [`SERVICE_ACCOUNT`]. Its key is made on first use, once in a
    /// process, and every simulation in that process accepts it.
    ///
    /// # Panics
    /// If no key can be made.
    pub fn service_account_file(url: &str) -> Value {
        json!({
            "type": "service_account",
            "project_id": PROJECT,
            "private_key_id": "0123456789abcdef0123456789abcdef01234567",
            "private_key": signing_key::private_pem(),
            "client_email": SERVICE_ACCOUNT,
            "client_id": "100000000000000000001",
            "token_uri": format!("{url}/token"),
            "universe_domain": "googleapis.com",
        })
    }

    /// An `authorized_user` file for [`USER`](crate::sim::gcp::USER), as gcloud writes one. It
    /// names no token endpoint.
    pub fn authorized_user_file() -> Value {
        json!({
            "type": "authorized_user",
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "refresh_token": REFRESH_TOKEN,
            "universe_domain": "googleapis.com",
        })
    }

    /// An `impersonated_service_account` file by which that user acts as `account`, such as
    /// [`IMPERSONATED_ACCOUNT`](crate::sim::gcp::IMPERSONATED_ACCOUNT).
    pub fn impersonated_file(url: &str, account: &str) -> Value {
        json!({
            "type": "impersonated_service_account",
            "service_account_impersonation_url": Self::impersonation_url(url, account),
            "delegates": [],
            "source_credentials": Self::authorized_user_file(),
        })
    }

    /// An `external_account` file whose subject token is in the file at `token_path`. STS accepts
    /// [`SUBJECT_TOKEN`](crate::sim::gcp::SUBJECT_TOKEN).
    pub fn external_account_file(url: &str, token_path: &str) -> Value {
        json!({
            "type": "external_account",
            "audience": AUDIENCE,
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": format!("{url}/v1/token"),
            "credential_source": {"file": token_path},
            "universe_domain": "googleapis.com",
        })
    }

    /// A file's `service_account_impersonation_url` for this account.
    pub fn impersonation_url(url: &str, account: &str) -> String {
        format!("{url}/v1/projects/-/serviceAccounts/{account}:generateAccessToken")
    }

    /// Every token stops working, and every login gives `invalid_grant`. It is what
    /// [`Meddling::RevokeCredentials`](crate::sim::Meddling::RevokeCredentials) does.
    pub fn revoke_login(&mut self) {
        self.gateway.is_revoked = true;
    }

    /// A user's refresh token now gives `invalid_grant` with `invalid_rapt`: log in again.
    pub fn require_reauthentication(&mut self) {
        self.gateway.wants_reauthentication = true;
    }

    /// The tokens that were issued so far give 401. New ones can be had, and
    /// [`ACCESS_TOKEN`](crate::sim::gcp::ACCESS_TOKEN) stays valid.
    pub fn expire_tokens(&mut self) {
        for token in self.gateway.tokens.values_mut() {
            token.expires = Duration::ZERO;
        }
    }

    /// How long later tokens last on the simulator's clock. An hour at first.
    pub fn set_token_lifetime(&mut self, lifetime: Duration) {
        self.gateway.lifetime = lifetime;
    }

    /// Puts the token endpoint's clock so many seconds ahead of the real one.
    pub fn skew_clock(&mut self, seconds: i64) {
        self.gateway.skew = seconds;
    }

    /// Makes STS accept this subject token, and no other.
    pub fn set_subject_token(&mut self, token: &str) {
        self.gateway.subject_token = token.into();
    }

    /// Whether the metadata server has a token for
    /// [`MACHINE_ACCOUNT`](crate::sim::gcp::MACHINE_ACCOUNT), as at first, or gives 404.
    pub fn set_machine_account(&mut self, attached: bool) {
        self.gateway.has_machine_account = attached;
    }

    /// Whose token the latest call to the container API or Compute carried.
    pub fn last_caller(&self) -> Option<String> {
        self.gateway.last_caller.clone()
    }

    /// The scopes that were asked for with this token, if the simulation issued it.
    pub fn scopes_of(&self, token: &str) -> Option<Vec<String>> {
        let issued = self.gateway.tokens.get(token)?;
        Some(issued.scopes.clone())
    }
}
