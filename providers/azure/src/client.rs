//! Addresses and sends the calls of Resource Manager.

mod buckets;
mod endpoints;
mod link;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anykube_core::provider::reply::null_as_default;
use anykube_core::{Result, Timing};
use anykube_http::oauth::Bearer;
use anykube_http::{CursorPage, Endpoint, Method, Request, Response, Transport, read_by_cursor};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::endpoints::AzureCloud;
pub(crate) use self::endpoints::Endpoints;
pub(crate) use self::link::Link;
use crate::catalog::Caches;
use crate::error;
use crate::login::Login;

const PARALLEL_REQUESTS: u16 = 32;

/// Clones share everything.
#[derive(Clone)]
pub(crate) struct Client {
    pub caches: Arc<Caches>,
    /// Carries the logins. Every other call takes its lane.
    transport: Transport,
    shared: Arc<Shared>,
}

struct Shared {
    login: Login,
    endpoint: Endpoint,
    subscription: String,
}

/// The reply to a write.
#[derive(Debug)]
pub(crate) struct Accepted {
    pub status: u16,
    /// Where the operation's status is. Without it, the resource alone tells how the work went.
    pub job: Option<Link>,
    pub retry_after: Option<Duration>,
    /// Null if the reply has none.
    pub body: Value,
}

/// One without `value` is unreadable, so that a stray `{}` is not taken for an empty listing.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "T: DeserializeOwned")]
struct Page<T> {
    #[serde(deserialize_with = "null_as_default")]
    value: Vec<T>,
    next_link: Option<String>,
}

impl Client {
    pub(crate) fn new(
        transport: Transport,
        login: Login,
        endpoint: Endpoint,
        subscription: String,
    ) -> Self {
        Self {
            caches: Arc::default(),
            transport,
            shared: Arc::new(Shared {
                login,
                endpoint,
                subscription,
            }),
        }
    }

    pub(crate) fn timing(&self) -> Timing {
        self.transport.timing()
    }

    /// The client for an apply, which hands back a long rate limit.
    pub(crate) fn supervised_copy(&self) -> Self {
        Self {
            transport: self.transport.supervised(),
            ..self.clone()
        }
    }

    /// In lower case.
    pub(crate) fn subscription(&self) -> &str {
        &self.shared.subscription
    }

    /// A call with its `api-version`. `segments` follow `/subscriptions/{ours}/`.
    pub(crate) fn request(
        &self,
        operation: &'static str,
        method: Method,
        segments: &[&str],
    ) -> Request {
        let version = match segments {
            [] | ["locations"] => "2022-12-01",
            ["resourcegroups" | "resourceGroups", _] => "2025-04-01",
            ["resources"] | ["resourceGroups", _, "resources"] => "2022-09-01",
            ["providers", "Microsoft.Compute", ..] => "2021-07-01",
            _ => "2026-06-01",
        };
        self.addressed(operation, method, segments)
            .query("api-version", version)
    }

    fn addressed(&self, operation: &'static str, method: Method, segments: &[&str]) -> Request {
        let mut request = Request::new(operation, method, &self.shared.endpoint)
            .path("/subscriptions/{}", &[self.subscription()]);
        for &segment in segments {
            request = request.path("/{}", &[segment]);
        }
        request
    }

    /// Sends a call and decodes its reply. `region` is that of the cluster concerned, if known.
    pub(crate) async fn json<T: DeserializeOwned>(
        &self,
        region: Option<&str>,
        request: Request,
    ) -> Result<T> {
        let (transport, bearer) = self.route(region, &request);
        transport.json(&bearer, request).await
    }

    /// Sends a write, or a read whose status and headers matter.
    pub(crate) async fn write(&self, region: Option<&str>, request: Request) -> Result<Accepted> {
        let (transport, bearer) = self.route(region, &request);
        let decode = |response: Response| self.accepted(&response);
        transport.decode(&bearer, request, decode).await
    }

    /// Reads a listing to its end, and drops repeats by `id`.
    pub(crate) async fn pages<T: DeserializeOwned + Send>(
        &self,
        region: Option<&str>,
        first: Request,
        id: fn(&T) -> String,
    ) -> Result<Vec<T>> {
        let first = &first;
        read_by_cursor(id, move |next: Option<String>| async move {
            let request = match next {
                Some(url) => self.follow(first.operation, &self.link(&url)?)?,
                None => first.clone(),
            };
            let page: Page<T> = self.json(region, request).await?;
            Ok(CursorPage::new(page.value, page.next_link))
        })
        .await
    }

    /// The transport that keeps a request inside its buckets, and the protocol for it.
    fn route(&self, region: Option<&str>, request: &Request) -> (Transport, Bearer<'_>) {
        let path = request.encoded_path().to_ascii_lowercase();
        let segments = link::below(&path, self.subscription()).unwrap_or_default();
        let mut transport = self.transport.lane("manager", PARALLEL_REQUESTS);
        for (name, bucket) in buckets::of(&request.method, &segments, region) {
            transport = transport.within(&name, bucket);
        }
        let classify = if buckets::is_job(&segments) {
            error::classify_for_job
        } else {
            error::classify
        };
        let bearer = Bearer::new(&self.shared.login, &self.transport, classify);
        (transport, bearer)
    }

    /// The write has been made, so a link that cannot be followed is left out and is no error.
    fn accepted(&self, response: &Response) -> Result<Accepted> {
        let url = response.header("azure-asyncoperation");
        let body = if response.body.trim_ascii().is_empty() {
            Value::Null
        } else {
            response.json()?
        };
        Ok(Accepted {
            status: response.status.as_u16(),
            job: url.and_then(|url| self.link(url).ok()),
            retry_after: response.retry_after(),
            body,
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
