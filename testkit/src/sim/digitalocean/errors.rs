//! The vendor's error replies.

use std::fmt::Display;

use serde_json::{Value, json};

use crate::sim::Reply;

/// A success or a refusal.
pub(super) type Answer<T = Reply> = Result<T, Reply>;

pub(super) fn error(status: u16, message: impl Display) -> Reply {
    let id = match status {
        400 => "bad_request",
        401 => "unauthorized",
        403 => "forbidden",
        404 => "not_found",
        409 => "conflict",
        415 => "unsupported_media_type",
        422 => "unprocessable_entity",
        429 => "too_many_requests",
        _ => "server_error",
    };
    Reply::json(status, &json!({"id": id, "message": message.to_string()}))
}

pub(super) fn not_found() -> Reply {
    error(404, "The resource you requested could not be found.")
}

pub(super) fn no_cluster() -> Reply {
    error(404, "cluster not found")
}

pub(super) fn invalid(message: impl Display) -> Reply {
    error(422, format_args!("validation error: {message}"))
}

/// Refuses as invalid unless `holds`.
pub(super) fn require(holds: bool, message: impl Display) -> Answer<()> {
    if holds { Ok(()) } else { Err(invalid(message)) }
}

/// Adds the request id as a header and, to an error, as a field.
pub(super) fn with_request_id(mut reply: Reply, serial: u64) -> Reply {
    let id = format!("5e90e570-0000-4000-8000-{serial:012x}");
    if reply.status >= 400
        && let Ok(Value::Object(mut body)) = serde_json::from_str(&reply.body)
    {
        body.insert("request_id".into(), id.as_str().into());
        reply.body = Value::Object(body).to_string();
    }
    reply.header("x-request-id", id)
}
