//! Reading a request's body, and holding it to the operation's schema.

use std::sync::LazyLock;

use serde_json::Value;

use super::errors::{Failure, Outcome};
use super::json::{drop_nulls, retain};
use crate::sim::Request;
use crate::sim::common::Document;
use crate::sim::common::schema::{Checker, Problem, Schemas};

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| {
    Schemas::parse(include_str!("requests.txt")).expect("the schemas are well formed")
});

/// The checked body, without its nulls. It is null for an operation that takes none.
pub(super) fn body(operation: &str, request: &Request) -> Outcome<Value> {
    let Some(schema) = SCHEMAS.get(operation) else {
        return Ok(Value::Null);
    };
    if !request.has_content_type("application/json") {
        let message = "The content type must be application/json.";
        return Err(Failure::arm(415, "UnsupportedMediaType", message));
    }
    let Some(mut body) = request.json() else {
        let message = "The request's content is not JSON.";
        return Err(Failure::arm(400, "InvalidRequestContent", message));
    };
    drop_nulls(&mut body);
    respell(&mut body, schema);

    let mut known = body.clone();
    retain(&mut known, |name, _| !name.starts_with("x-future"));
    let Err(mismatch) = Checker::default().check(&mut known, schema) else {
        return Ok(body);
    };
    let path = mismatch.path("");
    Err(match mismatch.problem {
        Problem::Unknown => Failure::aks(400, "UnmarshalError", format!("Unknown field {path}.")),
        Problem::Missing => Failure::invalid(format!("Required parameter {path} is missing.")),
        _ => Failure::invalid(format!("The value of parameter {path} is invalid.")),
    })
}

/// An enumeration's words may be sent in any case.
fn respell(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                respell(item, &schema["items"]);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                respell(field, &schema["properties"][name]);
            }
        }
        Value::String(sent) => {
            let words = &schema["enum"];
            let is_exact = words.texts().any(|word| word == sent.as_str());
            let alike = words.texts().find(|word| word.eq_ignore_ascii_case(sent));
            if !is_exact && let Some(word) = alike {
                *sent = word.to_owned();
            }
        }
        _ => {}
    }
}
