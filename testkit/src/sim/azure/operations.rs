//! Operations as clients see them: their URLs, statuses and results.

use std::time::Duration;

use serde_json::{Value, json};

use super::call::Input;
use super::errors::{Failure, Outcome, require};
use super::state::{AKS, failed_state};
use super::work::{Operation, Work};
use super::{AzureSim, SUBSCRIPTION, admission};
use crate::sim::Reply;
use crate::sim::common::{DateFormat, fingerprint};

const DATES: DateFormat = DateFormat::utc("%Y-%m-%dT%H:%M:%S.0000000Z");

/// A UUID that ends in the operation's number.
pub(super) fn id(number: usize) -> String {
    let head = fingerprint(&format!("operation {number}"));
    format!("{head}-0000-4000-8000-{number:012x}")
}

fn signature(sim: &AzureSim, number: usize) -> String {
    let seed = fingerprint(&format!("signature {number}"));
    seed.chars()
        .cycle()
        .take(sim.switches.signature_length)
        .collect()
}

fn url(sim: &AzureSim, input: &Input<'_>, collection: &str, number: usize) -> String {
    let mut target = format!(
        "/subscriptions/{SUBSCRIPTION}/providers/{AKS}/locations/{}/{collection}/{}\
         ?api-version=2025-03-01",
        sim.operations[number].location,
        id(number)
    );
    let signature = signature(sim, number);
    if !signature.is_empty() {
        target += &format!("&t=639000000000000000&c={signature}&s=sim-s_&h=sim-h_");
    }
    sim.link(input, &target)
}

/// The reply to a PUT or PATCH that has started this operation.
pub(super) fn with_link(sim: &AzureSim, input: &Input<'_>, number: usize, reply: Reply) -> Reply {
    reply.header(
        "azure-asyncoperation",
        url(sim, input, "operations", number),
    )
}

/// The reply to such a DELETE or POST.
pub(super) fn accepted(sim: &AzureSim, input: &Input<'_>, number: usize) -> Reply {
    let result = url(sim, input, "operationresults", number);
    with_link(
        sim,
        input,
        number,
        Reply::empty(202).header("location", result),
    )
}

fn find<'a>(sim: &'a AzureSim, input: &Input<'_>) -> Outcome<(usize, &'a Operation)> {
    let name = input.at.name.to_lowercase();
    let missing = || Failure::not_found("operation", &name);
    let tail = name.rsplit('-').next().unwrap_or_default();
    let number = usize::from_str_radix(tail, 16).map_err(|_| missing())?;
    let operation = sim.operations.get(number).ok_or_else(missing)?;

    let is_new = sim.now < operation.started + input.lag();
    let has_succeeded = operation.ended.is_some() && operation.job.error.is_none();
    if name != id(number)
        || !operation.location.eq_ignore_ascii_case(&input.at.location)
        || (is_new && sim.switches.hides_new_operations)
        || (has_succeeded && sim.switches.forgets_operations)
    {
        return Err(missing());
    }
    let sent = input.request.param("c").unwrap_or_default();
    require(
        sent == signature(sim, number),
        "The URL's signature is missing or wrong.",
    )?;
    Ok((number, operation))
}

/// The free text that stands for a status until the end.
fn progress(operation: &Operation, now: Duration) -> &'static str {
    const NETWORK: &str = "ProvisioningNetworkResources";
    const CONTROL_PLANE: &str = "ProvisioningControlPlane";
    let job = &operation.job;
    let stages: &[&'static str] = match (job.work, &job.pool) {
        (Work::Create, None) => &["InProgress", NETWORK, CONTROL_PLANE, "CreatingAgentPools"],
        (Work::Update, None) => &["InProgress", NETWORK, CONTROL_PLANE, "ReconcilingDNS"],
        (Work::Create, Some(_)) => &[
            "CreatingAgentPool",
            "CreatingAgentPool: 0/1 nodes completed",
        ],
        _ => &["InProgress"],
    };
    let share = now
        .saturating_sub(operation.started)
        .div_duration_f64(job.lasting);
    let stage = (share * stages.len() as f64) as usize;
    stages[stage.min(stages.len() - 1)]
}

fn stray_error() -> Value {
    json!({"code": "NotLatestOperation", "message": "The goal state is not saved yet."})
}

pub(super) fn status(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let (number, operation) = find(sim, input)?;
    let job = &operation.job;
    let date = |at: Duration| DATES.write(sim.calendar.date(at));
    let mut body = json!({"name": id(number), "startTime": date(operation.started)});
    if job.work == Work::Delete && job.pool.is_none() && sim.switches.deletions_have_a_stray_error {
        body["error"] = stray_error();
    }
    let status = match (operation.ended, &job.error) {
        (None, _) => progress(operation, sim.now),
        (Some(_), None) => "Succeeded",
        (Some(_), Some(error)) => {
            body["error"] = error.clone();
            failed_state(error)
        }
    };
    body["status"] = status.into();
    if let Some(ended) = operation.ended {
        body["endTime"] = date(ended).into();
    }
    Ok(Reply::json(200, &body))
}

pub(super) fn result(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let (number, operation) = find(sim, input)?;
    Ok(match (operation.ended, &operation.job.error) {
        (None, _) => {
            Reply::empty(202).header("location", url(sim, input, "operationresults", number))
        }
        (Some(_), None) => Reply::empty(204),
        (Some(_), Some(error)) => Reply::json(400, error),
    })
}

/// Cancels a cluster's or a pool's own operation, and undoes nothing.
pub(super) fn abort(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.addressed(input)?;
    admission::check_not_deleting(cluster)?;
    let pool = Some(input.at.pool.as_str()).filter(|name| !name.is_empty());
    let running = match pool {
        Some(_) => {
            let own = sim.addressed_pool(input)?.1.status.operation;
            own.filter(|_| cluster.status.operation.is_none())
        }
        None => cluster.status.operation,
    };
    if running.is_none() {
        return Err(Failure::not_allowed(409, "There is no operation to abort."));
    }
    let error = json!({"code": "Canceled", "message": "The user has canceled the operation."});
    sim.interrupt(&input.at.key(), pool, &error);
    Ok(Reply::empty(204))
}
