//! Reading the API's replies.

use anykube_core::provider::text::printable;
use anykube_core::{Error, ErrorKind, Result, Retry};
use bytes::Bytes;
use kube::core::Status;
use serde::de::DeserializeOwned;

const LONGEST_MESSAGE: usize = 400;

pub(crate) struct Reply {
    pub(crate) code: u16,
    /// The API's own account of a failure. What a proxy says instead is never shown, as it may echo
    /// the request's credentials.
    pub(crate) failure: Status,
    body: Bytes,
}

impl Reply {
    pub(crate) fn new(code: u16, body: Bytes) -> Self {
        let status = (code >= 400).then(|| serde_json::from_slice::<Status>(&body).ok());
        let failure = status.flatten().filter(Status::is_failure);
        Self {
            code,
            failure: failure.unwrap_or_default(),
            body,
        }
    }

    /// `Ok` for a success. `action` completes "the API did not".
    pub(crate) fn check(&self, action: &str) -> Result<()> {
        if (200..300).contains(&self.code) {
            return Ok(());
        }
        let message = format!("the Kubernetes API did not {action}: {}", self.problem());
        Err(match self.code {
            401 => Error::new(ErrorKind::Auth, message)
                .with_hint("the cluster does not know the cloud's identity: see docs/draining.md"),
            403 => Error::new(ErrorKind::Permission, message)
                .with_hint("docs/draining.md lists the rights that are needed"),
            429 => Error::new(ErrorKind::Throttled, message),
            // 410 says that a listing's pages have expired.
            408 | 410 | 500.. => Error::new(ErrorKind::Transport, message).with_retry(Retry::Safe),
            _ => Error::new(ErrorKind::Failed, message),
        })
    }

    pub(super) fn json<T: DeserializeOwned>(&self, action: &str) -> Result<T> {
        self.check(action)?;
        // The parser's error may quote the body.
        serde_json::from_slice(&self.body).map_err(|_| {
            let message = format!("the Kubernetes API did not {action}: its reply cannot be read");
            Error::new(ErrorKind::Transport, message).with_retry(Retry::Safe)
        })
    }

    pub(crate) fn problem(&self) -> String {
        let message: String = self.failure.message.chars().take(LONGEST_MESSAGE).collect();
        if message.is_empty() {
            return format!("status {}", self.code);
        }
        format!("{} (status {})", printable(&message), self.code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(code: u16, body: &'static str) -> Error {
        let reply = Reply::new(code, Bytes::from(body));
        reply.json::<Vec<u8>>("list nodes").unwrap_err()
    }

    #[test]
    fn a_denial_is_final_and_an_outage_may_pass() {
        let denied = error(403, r#"{"status":"Failure","code":403,"message":"no"}"#);
        assert_eq!(
            denied.message(),
            "the Kubernetes API did not list nodes: no (status 403)"
        );
        assert_eq!(denied.kind(), ErrorKind::Permission);
        let retries = [401, 403, 404, 302, 410, 429, 503].map(|code| error(code, "").retry());
        assert_eq!(retries[..4], [Retry::No; 4]);
        assert_eq!(retries[4..], [Retry::Safe; 3]);
    }

    #[test]
    fn a_body_that_is_not_the_apis_own_is_never_quoted() {
        for (code, body) in [
            (502, "Bearer s3cret"),
            (502, r#"{"message":"s3cret"}"#),
            (200, r#""s3cret""#),
        ] {
            assert!(!format!("{:?}", error(code, body)).contains("s3cret"));
        }
    }
}
