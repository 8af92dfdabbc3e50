//! Add-ons: the entries of `addonProfiles`, and the features that have profiles of their own.

use serde_json::{Value, json};

use super::errors::{Outcome, require};
use super::json::{at, is_blank, key_like, remove_at, remove_if_empty};
use crate::sim::AddonView;
use crate::sim::common::Document;

const VAULT: &str = "azureKeyvaultSecretsProvider";
const PROFILES: [&str; 7] = [
    "ACCSGXDevicePlugin",
    "aciConnectorLinux",
    VAULT,
    "azurepolicy",
    "httpApplicationRouting",
    "ingressApplicationGateway",
    "omsagent",
];
const FEATURES: [&str; 11] = [
    "azureMonitorProfile.metrics",
    "ingressProfile.webAppRouting",
    "metricsProfile.costAnalysis",
    "securityProfile.imageCleaner",
    "securityProfile.workloadIdentity",
    "storageProfile.blobCSIDriver",
    "storageProfile.diskCSIDriver",
    "storageProfile.fileCSIDriver",
    "storageProfile.snapshotController",
    "workloadAutoScalerProfile.keda",
    "workloadAutoScalerProfile.verticalPodAutoscaler",
];

/// Applies the `addonProfiles` of a PUT. An entry keeps the spelling that it has.
pub(super) fn take_profiles(properties: &mut Value, sent: &Value, drops: bool) -> Outcome<()> {
    if sent.is_null() {
        return Ok(());
    }
    let old = properties.extract("addonProfiles");
    let mut profiles = if drops { Value::Null } else { old.clone() };
    for (name, change) in sent.fields() {
        let present = key_like(&old, name);
        require(
            present.is_some() || PROFILES.iter().any(|own| own.eq_ignore_ascii_case(name)),
            format!("The add-on {name} is not supported."),
        )?;
        let profile = &mut profiles[present.unwrap_or(name.as_str())];
        profile.merge(change);
        profile.discard(&["identity"]);
        if !profile["enabled"].is_on() {
            profile.discard(&["config"]);
        } else if name.eq_ignore_ascii_case(VAULT) {
            let defaults = [
                ("enableSecretRotation", "false"),
                ("rotationPollInterval", "2m"),
            ];
            for (key, value) in defaults {
                if key_like(&profile["config"], key).is_none() {
                    profile["config"][key] = json!(value);
                }
            }
        }
        remove_if_empty(profile, "config");
    }
    properties["addonProfiles"] = profiles;
    remove_if_empty(properties, "addonProfiles");
    Ok(())
}

/// Takes the add-ons out of a cluster's `properties`, and gives those that are on.
pub(super) fn extract(properties: &mut Value) -> Vec<AddonView> {
    let view = |name: &str, config: Value| AddonView {
        name: name.into(),
        config: if is_blank(&config) {
            Value::Null
        } else {
            config
        },
        ..AddonView::default()
    };
    let mut addons = Vec::new();
    for (name, profile) in properties.extract("addonProfiles").fields() {
        if profile["enabled"].is_on() {
            addons.push(view(name, profile["config"].clone()));
        }
    }
    for path in FEATURES {
        let mut feature = at(properties, path).clone();
        remove_at(properties, path);
        if feature.extract("enabled").is_on() {
            addons.push(view(path.rsplit('.').next().unwrap_or(path), feature));
        }
    }
    let mut mesh = properties.extract("serviceMeshProfile");
    if mesh.extract("mode") == "Istio" {
        addons.push(view("serviceMesh", mesh));
    }
    addons
}
