//! What a project can use: regions, zones, machine types and services.

use serde_json::{Value, json};

use super::call::Input;
use super::errors::Outcome;
use super::paging::{self, NameFilter};
use super::{Api, GcpSim, places};
use crate::sim::Reply;
use crate::sim::common::digest;

/// Each with its CPUs and its memory in MB.
const MACHINE_TYPES: [(&str, u32, u32); 16] = [
    ("c2-standard-4", 4, 16_384),
    ("e2-highmem-2", 2, 16_384),
    ("e2-medium", 2, 4096),
    ("e2-small", 2, 2048),
    ("e2-standard-2", 2, 8192),
    ("e2-standard-4", 4, 16_384),
    ("e2-standard-8", 8, 32_768),
    ("g2-standard-4", 4, 16_384),
    ("n1-standard-1", 1, 3840),
    ("n1-standard-2", 2, 7680),
    ("n1-standard-4", 4, 15_360),
    ("n2-standard-2", 2, 8192),
    ("n2-standard-4", 4, 16_384),
    ("n2-standard-8", 8, 32_768),
    ("t2a-standard-2", 2, 8192),
    ("t2a-standard-4", 4, 16_384),
];

/// A custom type, such as `e2-custom-4-8192`, is in no listing.
pub(super) fn is_machine_type(name: &str) -> bool {
    name.contains("custom-") || MACHINE_TYPES.iter().any(|(known, ..)| *known == name)
}

pub(super) fn is_arm(machine_type: &str) -> bool {
    machine_type.starts_with("t2a-")
}

/// The fields that every resource has. `folder` is the link of its listing.
fn resource(kind: &str, folder: &str, name: &str) -> Value {
    json!({
        "kind": format!("compute#{kind}"),
        "id": (digest(name) % 1_000_000).to_string(),
        "creationTimestamp": "1969-12-31T16:00:00.000-08:00",
        "name": name,
        "description": name,
        "selfLink": format!("{folder}/{name}"),
    })
}

fn listing(input: &Input<'_>, kind: &str, mut items: Vec<Value>) -> Outcome<Reply> {
    let filter = NameFilter::of(input)?;
    items.retain(|item| {
        item["name"]
            .as_str()
            .is_some_and(|name| filter.passes(name))
    });
    let mut body = json!({"kind": format!("compute#{kind}List")});
    paging::fill(input, items, &mut body, "items", |item| item)?;
    Ok(input.reply(body))
}

pub(super) fn list_regions(_: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let base = places::compute_link(&input.at.project);
    let mut items = Vec::new();
    for (name, _) in places::REGIONS {
        let mut region = resource("region", &format!("{base}/regions"), name);
        let zones = places::zones_of(name).into_iter();
        region["zones"] = zones.map(|zone| format!("{base}/zones/{zone}")).collect();
        region["status"] = "UP".into();
        items.push(region);
    }
    listing(input, "region", items)
}

pub(super) fn list_zones(_: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let base = places::compute_link(&input.at.project);
    let mut items = Vec::new();
    for (region, _) in places::REGIONS {
        for name in places::zones_of(region) {
            let mut zone = resource("zone", &format!("{base}/zones"), &name);
            zone["region"] = format!("{base}/regions/{region}").into();
            zone["status"] = "UP".into();
            items.push(zone);
        }
    }
    listing(input, "zone", items)
}

pub(super) fn list_machine_types(_: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let zone = &input.at.location;
    let base = places::compute_link(&input.at.project);
    let folder = format!("{base}/zones/{zone}/machineTypes");
    let mut items = Vec::new();
    for (name, cpus, memory) in MACHINE_TYPES {
        let mut item = resource("machineType", &folder, name);
        item["description"] = format!("{cpus} vCPUs, {} GB RAM", memory / 1024).into();
        item["guestCpus"] = cpus.into();
        item["memoryMb"] = memory.into();
        item["isSharedCpu"] = matches!(name, "e2-small" | "e2-medium").into();
        item["zone"] = json!(zone);
        if is_arm(name) {
            item["architecture"] = "ARM64".into();
        }
        if name.starts_with("g2-") {
            item["accelerators"] =
                json!([{"guestAcceleratorCount": 1, "guestAcceleratorType": "nvidia-l4"}]);
        }
        items.push(item);
    }
    listing(input, "machineType", items)
}

/// gcloud asks this before it creates a cluster.
pub(super) fn get_service(sim: &mut GcpSim, input: &Input<'_>) -> Outcome<Reply> {
    let api = match input.at.name.as_str() {
        "container.googleapis.com" => Some(Api::Container),
        "compute.googleapis.com" => Some(Api::Compute),
        _ => None,
    };
    let is_disabled = api.is_some_and(|api| sim.hazards.disabled_apis.contains(&api));
    let state = if is_disabled { "DISABLED" } else { "ENABLED" };
    Ok(input.reply(json!({"state": state})))
}
