mod scrub;

use std::collections::BTreeMap;

use anykube_core::provider::Format;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Reply, Request};

/// What a recording holds in place of a secret.
pub const REDACTED: &str = "REDACTED";

/// One request and its reply: a line of a `.jsonl` recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exchange {
    pub(crate) format: Format<1>,
    /// The cloud's name.
    pub cloud: String,
    /// On a fixture's first exchange: where the recording comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// In a fixture: the step of the script that sent the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The request.
    pub request: RecordedRequest,
    /// The reply, unless the connection dropped.
    pub response: Option<RecordedReply>,
    /// Whether the reply is an injected fault rather than the cloud's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fault: bool,
}

/// Where a fixture comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// `simulator` or `real account`.
    pub source: String,
    /// The day of the recording, in UTC.
    pub date: String,
    /// The owner that the script ran under.
    pub owner: String,
}

/// The request of an [`Exchange`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedRequest {
    /// The method.
    pub method: String,
    /// The path and query.
    pub url: String,
    /// The headers, by lower-case name.
    pub headers: BTreeMap<String, String>,
    /// JSON where the body was JSON, else its text, else null.
    pub body: Value,
}

/// The reply of an [`Exchange`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedReply {
    /// The HTTP status.
    pub status: u16,
    /// The headers, by lower-case name.
    pub headers: BTreeMap<String, String>,
    /// JSON where the body was JSON, else its text, else null.
    pub body: Value,
}

impl Exchange {
    /// Records an exchange as it was, secrets included.
    pub fn new(cloud: &str, request: &Request, reply: Option<&Reply>) -> Self {
        let separator = if request.query.is_empty() { "" } else { "?" };
        Self {
            format: Format,
            cloud: cloud.into(),
            origin: None,
            step: None,
            request: RecordedRequest {
                method: request.method.clone(),
                url: format!("{}{separator}{}", request.path, request.query),
                headers: request.headers.clone(),
                body: body_value(&request.body),
            },
            response: reply.map(|reply| RecordedReply {
                status: reply.status,
                headers: reply.headers.clone(),
                body: body_value(reply.body.as_bytes()),
            }),
            fault: false,
        }
    }
}

fn body_value(body: &[u8]) -> Value {
    if body.is_empty() {
        return Value::Null;
    }
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}
