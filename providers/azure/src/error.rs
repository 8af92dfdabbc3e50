//! Classifies errors by their code, then by their status. Resource Manager wraps an error in
//! `{"error": …}`, and AKS sends it bare.

#[cfg(test)]
mod tests;

use anykube_core::{Error, ErrorKind};
use anykube_http::Response;
use serde_json::Value;

const PRECONDITION: &str = "PreconditionFailed";
const MISSING_GROUP: &str = "ResourceGroupNotFound";
const MISSING_SUBSCRIPTION: &str = "SubscriptionNotFound";
/// How many of the causes in `details` a message names.
const MOST_CAUSES: usize = 5;
const LONGEST_TEXT: usize = 2000;

const RAISE_QUOTA: &str = "free some of the quota, ask for less, or raise it under Quotas in the \
                           Azure portal; surge nodes and a pool's successor need spare quota";

/// The error in a reply of Resource Manager, or `None` for a success.
pub(crate) fn classify(response: &Response) -> Option<Error> {
    if response.is_success() {
        return None;
    }
    let body: Value = response.json().unwrap_or_default();
    let failure = body.get("error").filter(|inner| inner.is_object());
    let failure = failure.unwrap_or(&body);
    let status = response.status.as_u16();
    let code = text(&failure["code"]);
    let mut error = response.error(&message(failure));
    if let Some((kind, hint)) = meaning(status, code, error.message()) {
        error = Error::new(kind, error.message()).with_hint(hint);
    }
    if status == 412 && error.kind() == ErrorKind::Busy {
        error = error.with_vendor_code(PRECONDITION);
    }
    Some(with_context(error, code, response))
}

/// Like [`classify`], for an operation's status. No source names the code for an unknown one, and
/// the resource is judged in its place, so any 404 will do.
pub(crate) fn classify_for_job(response: &Response) -> Option<Error> {
    let error = classify(response)?;
    if response.status.as_u16() == 404 && error.vendor_code() != Some(MISSING_SUBSCRIPTION) {
        return Some(error.with_kind(ErrorKind::NotFound));
    }
    Some(error)
}

/// The error in a reply of Entra ID's token endpoint, or `None` for a success.
pub(crate) fn classify_for_login(response: &Response) -> Option<Error> {
    if response.is_success() {
        return None;
    }
    let body: Value = response.json().unwrap_or_default();
    // Its later lines hold only ids and the time.
    let description = text(&body["error_description"]).lines().next();
    let mut error = response.error(description.unwrap_or_default());
    if matches!(response.status.as_u16(), 400..=403) {
        error = error.with_kind(ErrorKind::Auth);
    }
    Some(with_context(error, text(&body["error"]), response))
}

/// Whether `If-Match` or `If-None-Match` stopped a write.
pub(crate) fn is_precondition(error: &Error) -> bool {
    error.kind() == ErrorKind::Busy && error.vendor_code() == Some(PRECONDITION)
}

/// Whether it is the resource group that is absent.
pub(crate) fn is_missing_group(error: &Error) -> bool {
    error.vendor_code() == Some(MISSING_GROUP)
}

/// The `error` of an operation that has failed.
pub(crate) fn of_operation(error: &Value) -> Error {
    let code = text(&error["code"]);
    let mut message = message(error);
    if message.is_empty() {
        message = "the operation failed, and AKS gives no reason".into();
    }
    let hint = if is_quota(code) { RAISE_QUOTA } else { "" };
    Error::new(ErrorKind::Failed, message)
        .with_vendor_code(code)
        .with_hint(hint)
}

/// The kind of error with its hint, where the status does not say it all.
fn meaning(status: u16, code: &str, message: &str) -> Option<(ErrorKind, &'static str)> {
    use ErrorKind::*;
    // Whatever its code, a 5xx may have taken effect, and a 429 is to be repeated.
    if status == 429 || !(400..500).contains(&status) {
        return None;
    }
    Some(match (status, code) {
        (_, "RequestDisallowedByPolicy") => (
            Permission,
            "change the spec to suit the Azure Policy that the message names",
        ),
        _ if is_quota(code) => (Quota, RAISE_QUOTA),
        // A mistyped subscription must not make its clusters look deleted.
        (_, MISSING_SUBSCRIPTION | "InvalidSubscriptionId") => (
            Invalid,
            "check the subscription's id, and that the identity has a role in it",
        ),
        (_, "MissingSubscriptionRegistration") => (
            Invalid,
            "run `az provider register --namespace NAME` with the namespace in the message",
        ),
        (404, "ResourceNotFound" | "NotFound" | "ParentResourceNotFound" | MISSING_GROUP) => {
            (NotFound, "")
        }
        (_, "OperationNotAllowed") if names_other_work(message) => (Busy, ""),
        (409, "EtagMismatch") | (412, _) => (Busy, ""),
        (401, _) => (
            Auth,
            "check that the login is current, and is for the subscription's tenant",
        ),
        (403, _) => (
            Permission,
            "give the identity a role with this action at this scope; a new role can take some \
             minutes to work",
        ),
        _ => return None,
    })
}

fn is_quota(code: &str) -> bool {
    let endings = ["InsufficientVCPUQuota", "QuotaExceeded", "QuotaLimit"];
    endings.iter().any(|ending| code.ends_with(ending))
}

/// The same code refuses writes to a stopped cluster, which no wait mends.
fn names_other_work(message: &str) -> bool {
    let message = message.to_lowercase();
    if message.contains("in progress") || message.contains("in-progress") {
        return true;
    }
    let Some((_, rest)) = message.split_once("provisioning state(") else {
        return false;
    };
    let state = rest.split(')').next().unwrap_or_default();
    !matches!(state, "succeeded" | "failed" | "canceled" | "deleting")
}

/// An error's message on one line, with the causes in its `details` that add to it.
fn message(error: &Value) -> String {
    let mut parts: Vec<String> = Vec::new();
    let mut pending = vec![error];
    while let Some(next) = pending.pop() {
        let part = one_line(text(&next["message"]));
        if !part.is_empty() && !parts.iter().any(|earlier| earlier.contains(&part)) {
            parts.push(part);
        }
        if parts.len() > MOST_CAUSES {
            break;
        }
        if let Some(details) = next["details"].as_array() {
            pending.extend(details.iter().rev());
        }
    }
    parts.join("; ")
}

/// It is cut between words, so that no part of a secret is left that could not be blanked.
fn one_line(text: &str) -> String {
    let mut words = Vec::new();
    let mut length = 0;
    for word in text.split_whitespace() {
        if length > LONGEST_TEXT {
            break;
        }
        length += word.len() + 1;
        words.push(word);
    }
    words.join(" ")
}

fn with_context(error: Error, code: &str, response: &Response) -> Error {
    let request_id = response.header("x-ms-request-id").unwrap_or_default();
    error.with_vendor_code(code).with_request_id(request_id)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
