use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use super::audit::{ApiRequest, AuditLog};
use super::client::Client;
use super::credentials::Credentials;
use super::programs::Programs;
use super::token_review::TokenReview;
use crate::sim::ApiAccess;
use crate::sim::common::{self, Kubeconfig, Layout};

const START_LIMIT: Duration = Duration::from_secs(120);
const PROBE_LIMIT: Duration = Duration::from_secs(2);
const PROBE_PAUSE: Duration = Duration::from_millis(100);
/// Another program may take a port between its choice and its use.
const START_TRIES: u32 = 3;

/// A real `kube-apiserver` and its `etcd`, on free loopback ports and with RBAC on. They end, and
/// their folder is removed, when the last clone is dropped.
///
/// Its methods act as the administrator. A refusal is an error that has the server's message, and
/// the kind `NotFound` for a 404.
#[derive(Clone)]
pub struct ApiServer {
    pub(super) client: Client,
    running: Arc<Running>,
}

/// Fields are dropped in order, so the programs end before their folder goes.
struct Running {
    _programs: Programs,
    review: TokenReview,
    audit: AuditLog,
    credentials: Credentials,
    _folder: TempDir,
}

impl ApiServer {
    /// Starts a server and waits until it is ready. That takes seconds, so let tests take turns on
    /// one, and [`clear`](Self::clear) it in between.
    ///
    /// # Errors
    /// If a program is not on `PATH`, ends or does not get ready. The error has the end of its log.
    pub async fn start() -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("anykube-kubernetes-")
            .tempdir()?;
        let credentials = Credentials::generate().map_err(io::Error::other)?;
        credentials.write(folder.path())?;
        let review = TokenReview::start()?;
        review.write(folder.path())?;
        let audit = AuditLog::create(folder.path())?;

        let mut tries = 1;
        let (programs, client) = loop {
            let mut programs = Programs::start(folder.path())?;
            let client = Client::new(&programs.url, &credentials.ca, &credentials.admin_token)?;
            match wait_until_ready(&mut programs, &client).await {
                Ok(()) => break (programs, client),
                Err(error) if error.kind() == io::ErrorKind::AddrInUse && tries < START_TRIES => {
                    tries += 1;
                }
                Err(error) => return Err(error),
            }
        };
        let running = Arc::new(Running {
            _programs: programs,
            review,
            audit,
            credentials,
            _folder: folder,
        });
        Ok(Self { client, running })
    }

    /// `https://127.0.0.1:PORT`.
    pub fn url(&self) -> &str {
        self.client.url()
    }

    /// The certificate of its CA, as PEM.
    pub fn ca(&self) -> &str {
        &self.running.credentials.ca
    }

    /// A token that may do anything.
    pub fn admin_token(&self) -> &str {
        &self.running.credentials.admin_token
    }

    /// A kubeconfig in YAML that logs in with this token, such as the
    /// [administrator's](Self::admin_token) or a [service account's](Self::service_account_token).
    pub fn kubeconfig(&self, token: &str) -> String {
        let kubeconfig = Kubeconfig {
            cluster: "test",
            user: "test",
            context: "test",
            server: self.url(),
            authority: &BASE64_STANDARD.encode(self.ca()),
            credentials: common::Credentials::Token(token.into()),
        };
        kubeconfig.to_yaml(Layout::Sorted)
    }

    /// What a simulated cloud hands out for an [attached](Self::attach) cluster.
    pub fn cloud_access(&self) -> ApiAccess {
        self.running.credentials.cloud_access(self.url())
    }

    /// Reads a path such as `/api/v1/nodes`.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn get(&self, path: &str) -> io::Result<Value> {
        self.client.get(path).await
    }

    /// Creates or updates an object by server-side apply, and gives it as stored. Its `status` is
    /// written too, and its namespace is created if need be.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn apply(&self, object: &Value) -> io::Result<Value> {
        self.client.apply(object).await
    }

    /// Changes the object at a path by a JSON merge patch.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn patch(&self, path: &str, patch: &Value) -> io::Result<Value> {
        self.client.patch(path, patch).await
    }

    /// Deletes the object or collection at a path, if it exists, with no grace period.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn delete(&self, path: &str) -> io::Result<()> {
        self.client.delete(path).await
    }

    /// The requests that it has answered since the last call, but for the administrator's.
    ///
    /// # Errors
    /// If its audit log cannot be read.
    pub fn take_requests(&self) -> io::Result<Vec<ApiRequest>> {
        self.running.audit.take()
    }

    pub(super) fn token_review(&self) -> &TokenReview {
        &self.running.review
    }
}

impl fmt::Debug for ApiServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiServer")
            .field("url", &self.url())
            .finish_non_exhaustive()
    }
}

async fn wait_until_ready(programs: &mut Programs, client: &Client) -> io::Result<()> {
    let began = Instant::now();
    loop {
        programs.check_running()?;
        let obstacle = match timeout(PROBE_LIMIT, probe(client)).await {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it does not answer".to_string(),
        };
        if began.elapsed() > START_LIMIT {
            let tails = programs.log_tails();
            let message = format!("kube-apiserver did not get ready: {obstacle}\n{tails}");
            return Err(io::Error::new(io::ErrorKind::TimedOut, message));
        }
        sleep(PROBE_PAUSE).await;
    }
}

async fn probe(client: &Client) -> io::Result<()> {
    // The server makes these namespaces in the background.
    for path in [
        "/readyz",
        "/api/v1/namespaces/default",
        "/api/v1/namespaces/kube-system",
    ] {
        client.get(path).await?;
    }
    Ok(())
}
