//! Where the access token of each request comes from.

mod application;
mod az;
mod certificate;
mod machine;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anykube_core::provider::Keys;
use anykube_core::{
    Connection, CredentialSource, Environment, Error, ErrorKind, ExposeSecret, Result,
    SecretString, Timestamp,
};
use serde_json::Value;

pub(crate) use self::application::{Application, Proof};
use self::az::Az;
pub(crate) use self::certificate::{CONVERT_TO_PEM, Certificate};
use self::machine::Machine;
use crate::AccessToken;
use crate::client::Endpoints;

pub(crate) type Login = anykube_http::Login<AccessToken>;

/// Credentials for [`Azure::builder`](crate::Azure::builder). `Debug` hides them.
///
/// `tenant` is a directory's id or domain, and `client` the id of an application in it.
#[derive(Clone)]
pub struct Credentials(pub(crate) Source);

impl Credentials {
    /// An application's client secret.
    pub fn client_secret(tenant: &str, client: &str, secret: impl Into<SecretString>) -> Self {
        Self::application(tenant, client, Proof::Secret(secret.into()))
    }

    /// An application's certificate. `pem` holds it and its RSA key.
    ///
    /// # Errors
    /// `Auth` if either is missing, or if the key is encrypted.
    pub fn certificate(tenant: &str, client: &str, pem: impl Into<SecretString>) -> Result<Self> {
        let pem: SecretString = pem.into();
        let certificate = Certificate::from_pem(pem.expose_secret(), "the PEM text")?;
        let proof = Proof::Certificate(Arc::new(certificate));
        Ok(Self::application(tenant, client, proof))
    }

    /// An application that trusts another issuer. `source` is asked for that issuer's token at each
    /// login.
    pub fn federated(
        tenant: &str,
        client: &str,
        source: impl CredentialSource<SecretString>,
    ) -> Self {
        Self::application(tenant, client, Proof::Federated(Keys::rotating(source)))
    }

    /// An access token, such as `az account get-access-token` prints. It is never renewed.
    pub fn access_token(token: impl Into<SecretString>) -> Self {
        Self(Source::Tokens(Keys::new(AccessToken::new(token))))
    }

    fn application(tenant: &str, client: &str, proof: Proof) -> Self {
        Self(Source::Application(Application::new(tenant, client, proof)))
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// What a login is made from, once the endpoints are known.
#[derive(Clone)]
pub(crate) enum Source {
    /// A token, or the caller's own source of tokens.
    Tokens(Keys<AccessToken>),
    Application(Application),
    /// The login of az, which is that of `user`.
    Az {
        env: Environment,
        user: String,
    },
    /// A managed identity: the one with this client id, else the machine's own.
    Machine {
        connection: Box<Connection>,
        client: Option<String>,
    },
}

impl Source {
    /// Checks every address, and sends nothing.
    pub(crate) fn login(self, endpoints: &Endpoints, subscription: &str) -> Result<Login> {
        let manager = &endpoints.manager;
        Ok(match self {
            Self::Tokens(tokens) => {
                tokens.fixed().map_or(Ok(()), AccessToken::check)?;
                Login::given(tokens)
            }
            Self::Application(application) => Login::issued_by(application.at(endpoints)?),
            Self::Az { env, user } => {
                if manager.is_loopback() {
                    let message = format!(
                        "the endpoint {manager} is on loopback, but az logs in to the real cloud"
                    );
                    return Err(Error::invalid(message)
                        .with_hint("log in by the variables, or unset the endpoint's"));
                }
                Login::issued_by(Az::new(env, user, subscription, manager)?)
            }
            Self::Machine { connection, client } => {
                Login::issued_by(Machine::new(&connection, client, manager)?)
            }
        })
    }
}

/// A token with its lifetime, from its end in Unix time, as a number or a text. One whose end is
/// not known is fetched again as often as a login allows.
fn ending_at(token: SecretString, expires_on: &Value) -> (AccessToken, Duration) {
    let end = match expires_on {
        Value::String(text) => text.parse().ok(),
        other => other.as_i64(),
    };
    let now = Timestamp::now().as_second();
    let seconds = end.unwrap_or(now).saturating_sub(now).max(0);
    let lifetime = Duration::from_secs(seconds.unsigned_abs());
    (AccessToken::new(token), lifetime)
}

pub(crate) fn auth(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Auth, message)
}
