//! The administrator's requests, in plain JSON, so that tests can use any Kubernetes client.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Certificate, Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::sim::common::Document;
use crate::sim::server::runtime;

const REQUEST_LIMIT: Duration = Duration::from_secs(60);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

#[derive(Clone)]
pub(super) struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
    /// The server's description of each resource used so far, by API version and kind.
    resources: Arc<Mutex<BTreeMap<(String, String), Value>>>,
}

/// A name as part of a path.
pub(super) fn segment(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

impl Client {
    pub(super) fn new(url: &str, ca: &str, token: &str) -> io::Result<Self> {
        let ca = Certificate::from_pem(ca.as_bytes()).map_err(io::Error::other)?;
        let http = reqwest::Client::builder()
            .tls_certs_only([ca])
            .no_proxy()
            .timeout(REQUEST_LIMIT)
            .build()
            .map_err(io::Error::other)?;
        Ok(Self {
            http,
            url: url.into(),
            token: token.into(),
            resources: Arc::default(),
        })
    }

    pub(super) fn url(&self) -> &str {
        &self.url
    }

    pub(super) async fn get(&self, path: &str) -> io::Result<Value> {
        self.send(Method::GET, path, None).await
    }

    pub(super) async fn post(&self, path: &str, body: &Value) -> io::Result<Value> {
        self.send(Method::POST, path, Some(("application/json", body)))
            .await
    }

    pub(super) async fn patch(&self, path: &str, patch: &Value) -> io::Result<Value> {
        let body = ("application/merge-patch+json", patch);
        self.send(Method::PATCH, path, Some(body)).await
    }

    /// Deletes at once, as no kubelet would end a grace period. What is absent counts as deleted.
    pub(super) async fn delete(&self, path: &str) -> io::Result<()> {
        let options = json!({"gracePeriodSeconds": 0});
        let body = ("application/json", &options);
        match self.send(Method::DELETE, path, Some(body)).await {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    pub(super) async fn apply(&self, object: &Value) -> io::Result<Value> {
        let path = self.path_of(object).await?;
        let namespace = object["metadata"]["namespace"].text();
        let stored = match self.apply_at(&path, object).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !namespace.is_empty() => {
                self.create_namespace(namespace).await?;
                self.apply_at(&path, object).await?
            }
            other => other?,
        };
        let Some(status) = object.get("status") else {
            return Ok(stored);
        };
        self.patch(&format!("{path}/status"), &json!({"status": status}))
            .await
    }

    async fn create_namespace(&self, name: &str) -> io::Result<Value> {
        let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let path = format!("/api/v1/namespaces/{}", segment(name));
        self.apply_at(&path, &object).await
    }

    async fn apply_at(&self, path: &str, object: &Value) -> io::Result<Value> {
        let path = format!("{path}?fieldManager=anykube-testkit&force=true");
        let body = ("application/apply-patch+yaml", object);
        self.send(Method::PATCH, &path, Some(body)).await
    }

    async fn path_of(&self, object: &Value) -> io::Result<String> {
        let version = object["apiVersion"].text();
        let mut path = match version {
            "v1" => "/api/v1".to_string(),
            _ => format!("/apis/{version}"),
        };
        let resource = self.resource(&path, object["kind"].text()).await?;
        let metadata = &object["metadata"];
        if resource["namespaced"].is_on() {
            let namespace = metadata["namespace"].as_str().unwrap_or("default");
            path = format!("{path}/namespaces/{}", segment(namespace));
        }
        let name = segment(metadata["name"].text());
        Ok(format!("{path}/{}/{name}", resource["name"].text()))
    }

    async fn resource(&self, api: &str, kind: &str) -> io::Result<Value> {
        let key = (api.to_string(), kind.to_string());
        let mut known = self.resources.lock().await;
        if let Some(resource) = known.get(&key) {
            return Ok(resource.clone());
        }
        let listing = self.get(api).await?;
        for resource in listing["resources"].items() {
            if resource["kind"] == kind && !resource["name"].text().contains('/') {
                known.insert(key, resource.clone());
                return Ok(resource.clone());
            }
        }
        Err(io::Error::other(format!("{api} has no kind `{kind}`")))
    }

    /// `body` comes after its content type. A reply that is not JSON is given as a string.
    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<(&str, &Value)>,
    ) -> io::Result<Value> {
        let what = format!("{method} {path}");
        // Anything else could change the URL's host.
        if !path.starts_with('/') {
            let message = format!("{what}: a path begins with a slash");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let url = format!("{}{path}", self.url);
        let mut request = self.http.request(method, url).bearer_auth(&self.token);
        if let Some((content_type, body)) = body {
            request = request
                .header("content-type", content_type)
                .body(body.to_string());
        }
        // A connection ends with the runtime that opened it, and a server may outlive a test's.
        let exchanged = runtime()?.spawn(exchange(request)).await?;
        let (status, text) =
            exchanged.map_err(|error| io::Error::other(format!("{what}: {error:?}")))?;
        let reply = match serde_json::from_str::<Value>(&text) {
            Ok(json) => json,
            Err(_) => Value::String(text),
        };
        let kind = match status {
            _ if status.is_success() => return Ok(reply),
            StatusCode::NOT_FOUND => io::ErrorKind::NotFound,
            _ => io::ErrorKind::Other,
        };
        let message = reply.get("message").unwrap_or(&reply).text();
        Err(io::Error::new(kind, format!("{what}: {status}: {message}")))
    }
}

async fn exchange(request: RequestBuilder) -> reqwest::Result<(StatusCode, String)> {
    let response = request.send().await?;
    let status = response.status();
    Ok((status, response.text().await?))
}
