//! URLs from replies. The token goes with them, so they are held to our endpoint and subscription.

use std::fmt;

use anykube_core::{Error, ErrorKind, Result};
use anykube_http::{Method, Request};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::Client;

/// A signed URL has about 3 kB.
const LONGEST_URL: usize = 32 << 10;
/// Blanking a shorter value would garble ordinary words.
const SHORTEST_SIGNATURE: usize = 8;

/// The path and query of a URL. The query may be signed, so neither `Debug` nor an error shows it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Link(String);

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Link").finish_non_exhaustive()
    }
}

impl Client {
    /// Drops the host, whichever it is.
    pub(crate) fn link(&self, url: &str) -> Result<Link> {
        let (url, _) = self.in_subscription(url)?;
        Ok(Link(url[Position::BeforePath..Position::AfterQuery].into()))
    }

    /// The GET of a link on our own endpoint. It is checked again, as it may come from a file.
    pub(crate) fn follow(&self, operation: &'static str, link: &Link) -> Result<Request> {
        let (url, segments) = self.in_subscription(&link.0)?;
        let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
        let mut request = self.addressed(operation, Method::GET, &segments);
        let Some(query) = url.query() else {
            return Ok(request);
        };
        for (name, value) in url.query_pairs() {
            let is_plain = name == "api-version" || name == "$filter";
            if !is_plain && value.len() >= SHORTEST_SIGNATURE {
                request = request.conceal(value.into_owned());
            }
        }
        Ok(request.linked_query(query).conceal(query))
    }

    /// The URL, and its decoded segments below our subscription.
    fn in_subscription(&self, url: &str) -> Result<(Url, Vec<String>)> {
        let refusal = || {
            let message = format!(
                "a link does not lead into the subscription {}, so it is not followed",
                self.subscription()
            );
            Error::new(ErrorKind::Transport, message)
                .with_hint("check the subscription, the endpoint and any proxy")
        };
        if url.len() > LONGEST_URL {
            return Err(refusal());
        }
        // Parsing resolves each `..`, so the path that is checked is the one that is sent.
        let base = Url::parse(&self.shared.endpoint.origin()).map_err(|_| refusal())?;
        let url = base.join(url).map_err(|_| refusal())?;
        let mut segments = Vec::new();
        for segment in below(url.path(), self.subscription()).ok_or_else(refusal)? {
            let segment = percent_decode_str(segment).decode_utf8_lossy();
            if segment.is_empty() || segment.contains(['/', '\\']) {
                return Err(refusal());
            }
            segments.push(segment.into_owned());
        }
        Ok((url, segments))
    }
}

/// The segments after `/subscriptions/{subscription}`, if that is the first one which the path
/// names. An endpoint's own path may stand before it.
pub(super) fn below<'a>(path: &'a str, subscription: &str) -> Option<Vec<&'a str>> {
    let mut segments = path.split('/');
    segments.find(|segment| segment.eq_ignore_ascii_case("subscriptions"))?;
    let is_ours = segments.next()?.eq_ignore_ascii_case(subscription);
    is_ours.then(|| segments.collect())
}
