use std::collections::BTreeMap;

use anykube_core::provider::Format;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Reply, Request};

/// What a recording holds in place of a secret.
pub const REDACTED: &str = "REDACTED";

const CREDENTIAL_HEADERS: [&str; 4] = ["authorization", "proxy-authorization", "cookie", "set-cookie"];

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

    /// Replaces credentials, and whatever goes by one of `fields` in any case, with [`REDACTED`].
    ///
    /// That covers headers, parameters of the URL, a form or a redirect, JSON strings at any depth, and the
    /// `name: value` lines of a YAML reply. An entry that begins with `/` is the end of a path whose whole reply
    /// is secret. An entry `path fragment#name` applies only to URLs that hold the fragment.
    pub fn scrub(&mut self, fields: &[&str]) {
        let url = self.request.url.clone();
        let names: Vec<&str> = fields
            .iter()
            .filter_map(|field| match field.split_once('#') {
                Some((fragment, name)) => url.contains(fragment).then_some(name),
                None => Some(field),
            })
            .chain(CREDENTIAL_HEADERS)
            .collect();
        let scrubber = Scrubber { names };

        self.request.url = scrubber.url(&url);
        scrubber.headers(&mut self.request.headers);
        match &mut self.request.body {
            Value::String(form) => *form = scrubber.parameters(form),
            body => scrubber.json(body),
        }
        let Some(reply) = &mut self.response else { return };
        scrubber.headers(&mut reply.headers);
        let path = url.split('?').next().unwrap_or_default();
        let all_secret = fields.iter().any(|field| field.starts_with('/') && path.ends_with(field));
        match &mut reply.body {
            body if all_secret && reply.status < 300 => *body = REDACTED.into(),
            Value::String(yaml) => *yaml = scrubber.yaml(yaml),
            body => scrubber.json(body),
        }
    }
}

fn body_value(body: &[u8]) -> Value {
    if body.is_empty() {
        return Value::Null;
    }
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

struct Scrubber<'a> {
    names: Vec<&'a str>,
}

impl Scrubber<'_> {
    fn is_secret(&self, name: &str) -> bool {
        self.names.iter().any(|secret| secret.eq_ignore_ascii_case(name))
    }

    fn url(&self, url: &str) -> String {
        url.split_once('?').map_or(url.into(), |(path, query)| format!("{path}?{}", self.parameters(query)))
    }

    fn parameters(&self, encoded: &str) -> String {
        let scrub = |pair: &str| match pair.split_once('=') {
            Some((name, _)) if self.is_secret(name) => format!("{name}={REDACTED}"),
            _ => pair.into(),
        };
        encoded.split('&').map(scrub).collect::<Vec<_>>().join("&")
    }

    fn headers(&self, headers: &mut BTreeMap<String, String>) {
        for (name, value) in headers {
            if self.is_secret(name) {
                *value = REDACTED.into();
            } else if name == "location" {
                *value = self.url(value);
            }
        }
    }

    fn yaml(&self, text: &str) -> String {
        let scrub = |line: &str| match line.split_once(':') {
            Some((name, _)) if self.is_secret(name.trim_start_matches([' ', '-'])) => {
                format!("{name}: {REDACTED}")
            }
            _ => line.into(),
        };
        text.split('\n').map(scrub).collect::<Vec<_>>().join("\n")
    }

    fn json(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    if self.is_secret(name) { redact_strings(field) } else { self.json(field) }
                }
            }
            _ => {}
        }
    }
}

/// Keeps the shape of a secret document, so that a recording still decodes.
fn redact_strings(value: &mut Value) {
    match value {
        Value::String(text) if !text.is_empty() => *text = REDACTED.into(),
        Value::Array(items) => items.iter_mut().for_each(redact_strings),
        Value::Object(fields) => fields.values_mut().for_each(redact_strings),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_scrubbed_wherever_they_travel() {
        let mut request = Request::new("POST", "/login?Signature=s3cret&page=1");
        request.headers.insert("authorization".into(), "Bearer s3cret".into());
        request.body = b"code=s3cret&client=cli".to_vec();
        let reply = Reply::json(200, &json!({"users": [{"token": "s3cret", "name": "admin"}]}))
            .header("location", "/back?code=s3cret&state=1");
        let mut exchange = Exchange::new("any", &request, Some(&reply));

        exchange.scrub(&["signature", "token", "/login#code"]);

        assert_eq!(exchange.request.url, "/login?Signature=REDACTED&page=1");
        assert_eq!(exchange.request.body, "code=REDACTED&client=cli");
        let line = serde_json::to_string(&exchange).unwrap();
        assert!(!line.contains("s3cret") && line.contains("admin"), "{line}");
    }

    #[test]
    fn a_yaml_reply_keeps_its_other_lines() {
        let reply = Reply::text(200, "application/yaml", "users:\n- token: s3cret\n  name: admin\n");
        let mut exchange = Exchange::new("any", &Request::new("GET", "/config"), Some(&reply));
        exchange.scrub(&["token"]);
        assert_eq!(exchange.response.unwrap().body, "users:\n- token: REDACTED\n  name: admin\n");
    }
}
