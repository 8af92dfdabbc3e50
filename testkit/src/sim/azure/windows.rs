//! Maintenance windows. Their writes take effect at once, and start no operation.

use serde_json::{Value, json};

use super::AzureSim;
use super::admission::{check_not_deleting, check_running};
use super::call::Input;
use super::errors::{Failure, Outcome, require};
use super::json::fill;
use super::paging::page;
use super::state::Cluster;
use crate::sim::Reply;
use crate::sim::common::Document;

const NAMES: [&str; 3] = [
    "aksManagedAutoUpgradeSchedule",
    "aksManagedNodeOSUpgradeSchedule",
    "default",
];

fn render(cluster: &Cluster, name: &str, properties: &Value) -> Value {
    json!({
        "id": format!("{}/maintenanceConfigurations/{name}", cluster.id()),
        "name": name,
        "properties": properties,
    })
}

/// AKS's spelling of the name in the path.
fn name<'a>(input: &'a Input<'_>) -> &'a str {
    let sent = input.at.name.as_str();
    NAMES
        .into_iter()
        .find(|own| own.eq_ignore_ascii_case(sent))
        .unwrap_or(sent)
}

pub(super) fn list(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.parent(input)?;
    let listed = (1_u64..).zip(&cluster.windows);
    page(sim, input, listed, false, |(name, properties)| {
        render(cluster, name, properties)
    })
}

pub(super) fn get(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.parent(input)?;
    let name = name(input);
    match cluster.windows.get(name) {
        Some(properties) => Ok(Reply::json(200, &render(cluster, name, properties))),
        None => Err(Failure::not_found("maintenance configuration", name)),
    }
}

fn writable(sim: &AzureSim, input: &Input<'_>) -> Outcome<Cluster> {
    let cluster = sim.parent(input)?;
    check_not_deleting(cluster)?;
    check_running(cluster)?;
    Ok(cluster.clone())
}

fn check_window(window: &Value) -> Outcome<()> {
    require(
        window["schedule"].fields().count() == 1,
        "A window needs exactly one kind of schedule.",
    )?;
    require(
        window["durationHours"]
            .as_i64()
            .is_some_and(|hours| (4..=24).contains(&hours)),
        "A window lasts from 4 to 24 hours.",
    )?;
    let is_below =
        |part: &str, end: u8| part.len() == 2 && part.parse::<u8>().is_ok_and(|it| it < end);
    let time = window["startTime"].text().split_once(':');
    require(
        time.is_some_and(|(hour, minute)| is_below(hour, 24) && is_below(minute, 60)),
        "A window's startTime has the form 02:00.",
    )
}

pub(super) fn put(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let mut cluster = writable(sim, input)?;
    let name = name(input);
    require(
        NAMES.contains(&name),
        format!("A window cannot be named {name}."),
    )?;
    let mut properties = input.body["properties"].clone();
    let has_slots = name == "default" && !properties["timeInWeek"].items().is_empty();
    match properties.get_mut("maintenanceWindow") {
        Some(window) => {
            check_window(window)?;
            fill(window, &json!({"utcOffset": "+00:00"}));
        }
        None => require(
            has_slots,
            "Required parameter maintenanceWindow is missing.",
        )?,
    }

    let body = render(&cluster, name, &properties);
    let old = cluster.windows.insert(name.into(), properties);
    sim.clusters.insert(cluster.key(), cluster);
    Ok(Reply::json(if old.is_some() { 200 } else { 201 }, &body))
}

pub(super) fn delete(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let mut cluster = writable(sim, input)?;
    let old = cluster.windows.remove(name(input));
    sim.clusters.insert(cluster.key(), cluster);
    Ok(Reply::empty(if old.is_some() { 200 } else { 204 }))
}
