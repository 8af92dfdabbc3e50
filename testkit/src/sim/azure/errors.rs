//! Refusals, in the shapes of the Resource Manager, of AKS and of the token endpoint.

use std::time::Duration;

use serde_json::{Value, json};

use super::call::Address;
use super::state::AKS;
use super::{CLIENT_ID, SUBSCRIPTION};
use crate::sim::common::whole_seconds;
use crate::sim::{Call, CallKind, Refusal, Reply};

const INJECTED: &str = "The request was rejected by the simulator.";

pub(super) type Outcome<T> = Result<T, Failure>;

#[derive(Debug)]
pub(super) struct Failure {
    status: u16,
    body: Value,
    retry_after: Option<Duration>,
}

impl Failure {
    fn new(status: u16, body: Value) -> Self {
        Self {
            status,
            body,
            retry_after: None,
        }
    }

    /// From the Resource Manager, which wraps its errors.
    pub(super) fn arm(status: u16, code: &str, message: impl Into<String>) -> Self {
        let message: String = message.into();
        Self::new(status, json!({"error": {"code": code, "message": message}}))
    }

    /// From AKS, which does not.
    pub(super) fn aks(status: u16, code: &str, message: impl Into<String>) -> Self {
        let message: String = message.into();
        let body = json!({"code": code, "details": null, "message": message, "subcode": ""});
        Self::new(status, body)
    }

    /// From a login.
    pub(super) fn oauth(status: u16, error: &str, description: &str) -> Self {
        let body = json!({"error": error, "error_description": description});
        Self::new(status, body)
    }

    /// From the token endpoint, whose descriptions have a number and several lines.
    pub(super) fn entra(status: u16, error: &str, number: u32, message: &str) -> Self {
        let trace = "Trace ID: 00000000-0000-4000-8000-000000000000";
        let description = format!("AADSTS{number}: {message}\r\n{trace}");
        let mut failure = Self::oauth(status, error, &description);
        failure.body["error_codes"] = json!([number]);
        failure
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::aks(400, "InvalidParameter", message)
    }

    pub(super) fn bad_request(message: impl Into<String>) -> Self {
        Self::aks(400, "BadRequest", message)
    }

    pub(super) fn not_allowed(status: u16, message: impl Into<String>) -> Self {
        Self::aks(status, "OperationNotAllowed", message)
    }

    pub(super) fn immutable(field: &str) -> Self {
        let target = format!("properties.{field}");
        let message = format!("Changing property '{target}' is not allowed.");
        let mut failure = Self::aks(400, "PropertyChangeNotAllowed", message);
        failure.body["target"] = target.into();
        failure
    }

    pub(super) fn last_system_pool() -> Self {
        Self::not_allowed(400, "There has to be at least one system agent pool.")
    }

    pub(super) fn forbidden(operation: &str) -> Self {
        let message = format!(
            "The client '{CLIENT_ID}' does not have authorization to perform action \
             '{operation}' in subscription '{SUBSCRIPTION}'."
        );
        Self::arm(403, "AuthorizationFailed", message)
    }

    pub(super) fn throttled(wait: Duration) -> Self {
        let message = "The limit on requests has been exceeded.";
        Self::aks(429, "Throttled", message).retry_after(wait)
    }

    pub(super) fn retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait);
        self
    }

    /// The Resource Manager knows no such cluster.
    pub(super) fn no_cluster(at: &Address) -> Self {
        let message = format!(
            "The Resource '{AKS}/managedClusters/{}' under resource group '{}' was not found.",
            at.cluster, at.group
        );
        Self::arm(404, "ResourceNotFound", message)
    }

    /// AKS knows no such thing.
    pub(super) fn not_found(kind: &str, name: &str) -> Self {
        let message = format!("Could not find the {kind}: {name} in subscription: {SUBSCRIPTION}.");
        let mut failure = Self::aks(404, "NotFound", message);
        failure.body["details"] = json!([{"code": "Unspecified", "message": "not found"}]);
        failure
    }

    pub(super) fn injected(refusal: Refusal, call: &Call) -> Self {
        if call.action == CallKind::Login {
            return match refusal {
                Refusal::Unavailable => Self::oauth(503, "temporarily_unavailable", "Try again."),
                Refusal::Throttled(wait) => {
                    Self::oauth(429, "temporarily_unavailable", "Slow down.").retry_after(wait)
                }
                Refusal::Forbidden => Self::oauth(403, "access_denied", "Access is blocked."),
                Refusal::Invalid => Self::oauth(400, "invalid_request", INJECTED),
            };
        }
        match refusal {
            Refusal::Unavailable => {
                Self::arm(503, "ServiceUnavailable", "The service is unavailable.")
            }
            Refusal::Throttled(wait) => Self::throttled(wait),
            Refusal::Forbidden => Self::forbidden(&call.operation),
            Refusal::Invalid => Self::bad_request(INJECTED),
        }
    }

    pub(super) fn reply(self) -> Reply {
        let reply = Reply::json(self.status, &self.body);
        match self.retry_after {
            Some(wait) => reply.header("retry-after", whole_seconds(wait)),
            None => reply,
        }
    }
}

/// Refuses a request as invalid unless the condition holds.
pub(super) fn require(condition: bool, message: impl Into<String>) -> Outcome<()> {
    if !condition {
        return Err(Failure::invalid(message));
    }
    Ok(())
}
