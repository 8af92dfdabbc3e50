//! YAML that may hold secrets: vendors' configuration, kubeconfigs and add-on values.

mod de;
mod tree;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use de::Mismatch;
pub(crate) use tree::{Documents, Entry, Envelope, Kind, Malformed, Node, Span, line_start};

use crate::{Error, Result};

/// Parses one YAML or JSON document, within the limits that hold for manifests.
///
/// A `String` keeps any scalar's text. In untyped values only `true` and `false` are booleans, and `010` stays text.
///
/// # Errors
/// `Invalid`, with the position. It quotes nothing, because any line could hold a secret.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T> {
    super::text::check_size(text.len(), "the YAML text")?;
    let refuse = |what: &str, offset: usize| {
        let (line, column) = line_and_column(text, offset);
        Error::invalid(format!("{what} at line {line}, column {column}"))
    };
    let malformed = |found: Malformed| refuse(&format!("malformed YAML: {}", found.cause), found.span.start);
    let mut documents = Documents::new(text, None);
    let root = documents.next().transpose().map_err(malformed)?.unwrap_or_default();
    if let Some(second) = documents.next().transpose().map_err(malformed)? {
        return Err(refuse("a second YAML document begins", second.span.start));
    }
    root.read().map_err(|mismatch| refuse("unexpected YAML", mismatch.span.unwrap_or_default().start))
}

/// The line and the column in characters, both from 1, of a byte offset.
pub(crate) fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = text.get(..offset).unwrap_or(text);
    (before.matches('\n').count() + 1, before.chars().rev().take_while(|c| *c != '\n').count() + 1)
}

/// Writes one YAML document, with each scalar on one line.
///
/// # Errors
/// `Invalid` if the value has no YAML form.
pub fn to_string(value: &impl Serialize) -> Result<String> {
    serde_saphyr::to_string_with_options(value, serde_saphyr::ser_options! { prefer_block_scalars: false })
        .map_err(|error| Error::invalid(format!("cannot write YAML: {error}")))
}
