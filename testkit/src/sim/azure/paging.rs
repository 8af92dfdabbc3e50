//! Listings, and the links between their pages.

use serde_json::{Value, json};

use super::AzureSim;
use super::call::Input;
use super::errors::{Failure, Outcome};
use crate::sim::Reply;
use crate::sim::common::Page;

const PAGE_SIZE: usize = 100;
const TOKEN: &str = "$skipToken";

/// Answers with the page that a request asks for. Each item comes with a number, and these rise
/// from 1. A link names the last number given, so a deletion between pages hides nothing else.
pub(super) fn page<T>(
    sim: &AzureSim,
    input: &Input<'_>,
    items: impl IntoIterator<Item = (u64, T)>,
    is_uneven: bool,
    mut render: impl FnMut(T) -> Value,
) -> Outcome<Reply> {
    let after: u64 = match input.request.param(TOKEN) {
        Some(token) => token
            .parse()
            .map_err(|_| Failure::arm(400, "InvalidSkipToken", "The skip token is invalid."))?,
        None if is_uneven => return Ok(reply(sim, input, Vec::new(), Some(0))),
        None => 0,
    };
    let mut room = Page::at_offset(0, PAGE_SIZE, input.context).size();
    let mut last = after;
    let mut shown = Vec::new();
    for (number, item) in items {
        if number > after {
            if room == 0 {
                return Ok(reply(sim, input, shown, Some(last)));
            }
            room -= 1;
            last = number;
            shown.push(render(item));
        } else if number == after && is_uneven {
            shown.push(render(item));
        }
    }
    Ok(reply(sim, input, shown, None))
}

fn reply(sim: &AzureSim, input: &Input<'_>, items: Vec<Value>, next: Option<u64>) -> Reply {
    let mut body = json!({});
    body["value"] = Value::Array(items);
    if let Some(next) = next {
        let mut params = input.request.params();
        params.retain(|(name, _)| name != TOKEN);
        params.push((TOKEN.into(), next.to_string()));
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(params)
            .finish();
        let target = format!("{}?{query}", input.request.path);
        body["nextLink"] = sim.link(input, &target).into();
    }
    Reply::json(200, &body)
}
