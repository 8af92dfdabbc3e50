//! Requests to one cluster's Kubernetes API.

mod clients;
mod kubeconfig;
mod plugin;
mod reply;

use std::sync::Arc;

use anykube_core::{ClusterRef, Error, ErrorKind, Provider, Result, Retry, Timing, Version};
use anykube_http::{CursorPage, TokenCache, read_by_cursor};
use http_body_util::BodyExt;
use kube::api::{ListParams, Request};
use kube::client::Body;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

pub(crate) use self::clients::Clients;
use self::clients::Session;
pub(crate) use self::reply::Reply;
use crate::Access;
use crate::objects::{Node, Object};

pub(crate) const NODES: &str = "/api/v1/nodes";

/// How many requests are in flight to one cluster for one pool.
pub(crate) const AT_ONCE: usize = 16;

const PAGE_SIZE: u32 = 500;

type HttpRequest = http::Request<Vec<u8>>;

/// What [`Request`]'s methods give.
type Built = Result<HttpRequest, kube::core::request::Error>;

#[derive(Deserialize)]
struct List<T> {
    metadata: ListMetadata,
    items: Vec<T>,
}

#[derive(Deserialize)]
struct ListMetadata {
    #[serde(rename = "continue")]
    next: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VersionInfo {
    git_version: Version,
}

/// One cluster's API. It signs in when it is first used.
pub(crate) struct Api<'a> {
    pub(crate) provider: &'a dyn Provider,
    pub(crate) cluster: &'a ClusterRef,
    access: &'a Access,
    session: Arc<TokenCache<Session>>,
}

impl Api<'_> {
    pub(crate) fn timing(&self) -> Timing {
        self.provider.timing()
    }

    pub(crate) async fn version(&self) -> Result<Version> {
        let request = http::Request::get("/version").body(Vec::new());
        let request = request.map_err(kube::core::request::Error::BuildRequest);
        let reply = self.send(request).await?;
        let info: VersionInfo = reply.json("tell its version")?;
        Ok(info.git_version)
    }

    /// `Ok` if the API answers, and lets us list what is at `path`.
    pub(crate) async fn probe(&self, path: &str) -> Result<()> {
        let request = Request::new(path).list(&ListParams::default().limit(1));
        self.send(request).await?.check(&listing(path))
    }

    pub(crate) async fn nodes(&self) -> Result<Vec<Node>> {
        self.list(NODES, None, &|_: &Node| true).await
    }

    /// The objects that the field selector and `keep` both take. Of the others, only one page is in
    /// memory at a time.
    pub(crate) async fn list<Spec, Status>(
        &self,
        path: &str,
        fields: Option<String>,
        keep: &(dyn Fn(&Object<Spec, Status>) -> bool + Sync),
    ) -> Result<Vec<Object<Spec, Status>>>
    where
        Spec: DeserializeOwned + Default + Send,
        Status: DeserializeOwned + Default + Send,
    {
        let fetch = |cursor: Option<String>| {
            let mut params = ListParams::default().limit(PAGE_SIZE);
            params.field_selector.clone_from(&fields);
            params.continue_token = cursor;
            let request = Request::new(path).list(&params);
            async move {
                let reply = self.send(request).await?;
                let mut page: List<Object<Spec, Status>> = reply.json(&listing(path))?;
                page.items.retain(keep);
                Ok::<_, Error>(CursorPage::new(page.items, page.metadata.next))
            }
        };
        read_by_cursor(Object::<Spec, Status>::full_name, fetch).await
    }

    /// If the client's credentials or its connection no longer serve, the request is sent once more
    /// with a new one. That is safe because every write has a precondition.
    pub(crate) async fn send(&self, request: Built) -> Result<Reply> {
        let request = request.map_err(|error| Error::invalid(error.to_string()))?;
        let session = self.session().await?;
        match self.send_with(&session, request.clone()).await {
            Ok(reply) if reply.code == 401 => {}
            Err(error) if error.kind() == ErrorKind::Transport => {}
            other => return other,
        }
        let was_used = |held: &Session| std::ptr::eq(held, Arc::as_ptr(&session));
        self.session.reject(was_used).await;
        let renewed = self.session().await?;
        self.send_with(&renewed, request).await
    }

    async fn session(&self) -> Result<Arc<Session>> {
        let open = |_| Session::open(self.provider, self.cluster, self.access);
        self.session.get(open).await
    }

    /// kube's own calls would log a body that they cannot read, and pods hold secrets.
    async fn send_with(&self, session: &Session, request: HttpRequest) -> Result<Reply> {
        let exchange = async {
            let response = session.client.send(request.map(Body::from)).await?;
            let code = response.status().as_u16();
            let body = response.into_body().collect().await?.to_bytes();
            Ok::<_, kube::Error>(Reply::new(code, body))
        };
        let limit = self.timing().request_timeout;
        let (kind, problem) = match timeout(limit, exchange).await {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(error)) => {
                let problem = format!("cannot be reached: {}", innermost(&error));
                (ErrorKind::Transport, problem)
            }
            Err(_) => {
                let problem = format!("did not answer within {} s", limit.as_secs());
                (ErrorKind::Timeout, problem)
            }
        };
        let message = format!("the Kubernetes API at {} {problem}", session.server);
        Err(Error::new(kind, message).with_retry(Retry::Safe))
    }
}

fn listing(path: &str) -> String {
    format!("list {}", path.rsplit('/').next().unwrap_or(path))
}

/// The cause, such as "Connection refused", without the layers that only name the client's parts.
fn innermost(error: &kube::Error) -> String {
    let mut cause: &dyn std::error::Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
