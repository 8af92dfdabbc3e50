//! The subscription's resource groups, regions and machine types.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::call::Input;
use super::errors::{Failure, Outcome};
use super::paging::page;
use super::{AzureSim, GROUP, OTHER_GROUP, SUBSCRIPTION, TENANT};
use crate::sim::Reply;

pub(super) const USUAL_REGION: &str = "eastus";
pub(super) const USUAL_MACHINE_TYPE: &str = "Standard_D2s_v5";
pub(super) const ZONES: [&str; 3] = ["1", "2", "3"];

/// Those that have AKS, by their display names.
const REGIONS: [&str; 10] = [
    "East US",
    "East US 2",
    "Central US",
    "West US 2",
    "West US 3",
    "West Europe",
    "North Europe",
    "UK South",
    "Southeast Asia",
    "Australia East",
];
const WITHOUT_AKS: [(&str, &str); 2] = [("East US STG", "Physical"), ("Europe", "Logical")];
const ON_ARM: &str = "Standard_D2ps_v5";
const RESTRICTED: &str = "Standard_NC6s_v3";

#[derive(Debug)]
pub(super) struct MachineType {
    name: String,
    family: &'static str,
    pub(super) cpus: u32,
    memory_gb: u32,
}

impl MachineType {
    pub(super) fn new(name: &str, family: &'static str, cpus: u32, memory_gb: u32) -> Self {
        Self {
            name: name.into(),
            family,
            cpus,
            memory_gb,
        }
    }

    pub(super) fn is_restricted(&self) -> bool {
        self.name == RESTRICTED
    }

    fn render(&self, region: &str) -> Value {
        let architecture = if self.name == ON_ARM { "Arm64" } else { "x64" };
        let mut restrictions = Vec::new();
        if self.is_restricted() {
            restrictions.push(json!({
                "type": "Location",
                "values": [region],
                "restrictionInfo": {"locations": [region]},
                "reasonCode": "NotAvailableForSubscription",
            }));
        }
        json!({
            "resourceType": "virtualMachines",
            "name": self.name,
            "tier": "Standard",
            "size": self.name.trim_start_matches("Standard_"),
            "family": self.family,
            "locations": [region],
            "locationInfo": [{"location": region, "zones": ZONES}],
            "capabilities": [
                {"name": "vCPUs", "value": self.cpus.to_string()},
                {"name": "MemoryGB", "value": self.memory_gb.to_string()},
                {"name": "CpuArchitectureType", "value": architecture},
            ],
            "restrictions": restrictions,
        })
    }
}

#[derive(Debug)]
pub(super) struct Catalog {
    /// Their names, by those names in lower case.
    pub(super) groups: BTreeMap<String, String>,
    pub(super) machine_types: Vec<MachineType>,
}

impl Default for Catalog {
    fn default() -> Self {
        let groups = [GROUP, OTHER_GROUP].map(|name| (name.to_owned(), name.to_owned()));
        Self {
            groups: groups.into(),
            machine_types: vec![
                MachineType::new(USUAL_MACHINE_TYPE, "standardDSv5Family", 2, 8),
                MachineType::new("Standard_D4s_v5", "standardDSv5Family", 4, 16),
                MachineType::new("Standard_D8s_v5", "standardDSv5Family", 8, 32),
                MachineType::new("Standard_D16s_v5", "standardDSv5Family", 16, 64),
                MachineType::new("Standard_B2s", "standardBSFamily", 2, 4),
                MachineType::new("Standard_E4s_v5", "standardESv5Family", 4, 32),
                MachineType::new(ON_ARM, "standardDPSv5Family", 2, 8),
                MachineType::new(RESTRICTED, "standardNCSv3Family", 6, 112),
            ],
        }
    }
}

impl Catalog {
    /// A resource group's own spelling of its name.
    pub(super) fn group(&self, name: &str) -> Option<&str> {
        self.groups.get(&name.to_lowercase()).map(String::as_str)
    }

    pub(super) fn machine_type(&self, name: &str) -> Option<&MachineType> {
        let mut offers = self.machine_types.iter();
        offers.find(|offer| offer.name.eq_ignore_ascii_case(name))
    }
}

/// A region may be given by its display name.
pub(super) fn region_name(sent: &str) -> String {
    sent.replace(' ', "").to_lowercase()
}

/// The name of a region that has AKS.
pub(super) fn aks_region(sent: &str) -> Outcome<String> {
    let name = region_name(sent);
    if !REGIONS.into_iter().any(|own| region_name(own) == name) {
        let message = format!("The location '{sent}' is not available for managed clusters.");
        return Err(Failure::arm(
            400,
            "LocationNotAvailableForResourceType",
            message,
        ));
    }
    Ok(name)
}

pub(super) fn list_locations(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let with_aks = REGIONS.into_iter().map(|title| (title, "Physical"));
    let all = (1_u64..).zip(with_aks.chain(WITHOUT_AKS));
    page(sim, input, all, false, |(title, kind)| {
        let name = region_name(title);
        let mut location = json!({
            "id": format!("/subscriptions/{SUBSCRIPTION}/locations/{name}"),
            "name": name,
            "type": "Region",
            "displayName": title,
            "metadata": {"regionType": kind},
        });
        if REGIONS.contains(&title) {
            let mappings = ZONES.map(
                |zone| json!({"logicalZone": zone, "physicalZone": format!("{name}-az{zone}")}),
            );
            location["availabilityZoneMappings"] = json!(mappings);
        }
        location
    })
}

pub(super) fn list_skus(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let mut regions = Vec::from(REGIONS.map(region_name));
    if let Some(filter) = input.request.param("$filter") {
        let Some(quoted) = filter.strip_prefix("location eq ") else {
            let message = "Only a filter on the location is supported.";
            return Err(Failure::arm(400, "InvalidParameter", message));
        };
        let wanted = region_name(quoted.trim_matches('\''));
        regions.retain(|region| *region == wanted);
    }
    let mut skus = Vec::new();
    for region in &regions {
        // Compute lists more than machine types.
        skus.push(json!({"resourceType": "disks", "name": "Premium_LRS", "locations": [region]}));
        for offer in &sim.catalog.machine_types {
            skus.push(offer.render(region));
        }
    }
    page(sim, input, (1_u64..).zip(skus), false, |sku| sku)
}

pub(super) fn get_subscription(_: &mut AzureSim, _: &Input<'_>) -> Outcome<Reply> {
    let body = json!({
        "id": format!("/subscriptions/{SUBSCRIPTION}"),
        "subscriptionId": SUBSCRIPTION,
        "displayName": "Simulated subscription",
        "tenantId": TENANT,
        "state": "Enabled",
    });
    Ok(Reply::json(200, &body))
}

pub(super) fn get_group(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let name = sim.catalog.group(&input.at.group).unwrap_or_default();
    let body = json!({
        "id": format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/{name}"),
        "name": name,
        "type": "Microsoft.Resources/resourceGroups",
        "location": USUAL_REGION,
        "properties": {"provisioningState": "Succeeded"},
    });
    Ok(Reply::json(200, &body))
}
