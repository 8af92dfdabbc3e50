//! A pool's options, to and from the API's fields.

use anykube_core::JsonMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::sysctls::{SYSCTLS, typed};
use crate::convert::addon::plain_text;
use crate::options::pool::{PoolOptions, UpgradeSettings};
use crate::wire::pool::Pool;

/// The options that are a field of the pool, with the JSON pointer of each.
const FIELDS: [(&str, &str); 23] = [
    ("mode", "/mode"),
    ("scaleDownMode", "/scaleDownMode"),
    ("osType", "/osType"),
    ("osSku", "/osSKU"),
    ("fips", "/enableFIPS"),
    ("zones", "/availabilityZones"),
    ("maxPods", "/maxPods"),
    ("osDiskSizeGb", "/osDiskSizeGB"),
    ("osDiskType", "/osDiskType"),
    ("kubeletDiskType", "/kubeletDiskType"),
    ("vnetSubnetId", "/vnetSubnetID"),
    ("podSubnetId", "/podSubnetID"),
    ("nodePublicIp", "/enableNodePublicIP"),
    ("spot", "/scaleSetPriority"),
    ("evictionPolicy", "/scaleSetEvictionPolicy"),
    ("spotMaxPrice", "/spotMaxPrice"),
    ("encryptionAtHost", "/enableEncryptionAtHost"),
    ("ultraSsd", "/enableUltraSSD"),
    ("gpuInstanceProfile", "/gpuInstanceProfile"),
    ("gpuDriver", "/gpuProfile/driver"),
    ("capacityReservationGroupId", "/capacityReservationGroupID"),
    ("hostGroupId", "/hostGroupID"),
    ("proximityPlacementGroupId", "/proximityPlacementGroupID"),
];

/// The options that are a block of fields, with the API's name for the block and its keys. A spec
/// spells their `MB` as `Mb`.
const BLOCKS: [(&str, &str, &[&str]); 3] = [
    (
        "upgradeSettings",
        "upgradeSettings",
        &[
            "maxSurge",
            "maxUnavailable",
            "drainTimeoutInMinutes",
            "nodeSoakDurationInMinutes",
            "undrainableNodeBehavior",
        ],
    ),
    (
        "kubeletConfig",
        "kubeletConfig",
        &[
            "cpuManagerPolicy",
            "cpuCfsQuota",
            "cpuCfsQuotaPeriod",
            "imageGcHighThreshold",
            "imageGcLowThreshold",
            "topologyManagerPolicy",
            "allowedUnsafeSysctls",
            "failSwapOn",
            "containerLogMaxSizeMB",
            "containerLogMaxFiles",
            "podMaxPids",
        ],
    ),
    (
        "linuxOsConfig",
        "linuxOSConfig",
        &[
            "transparentHugePageEnabled",
            "transparentHugePageDefrag",
            "swapFileSizeMB",
        ],
    ),
];

/// The options that are one of a few words.
const CHOICES: [(&str, &[&str]); 5] = [
    ("mode", &["System", "User", "Gateway"]),
    ("scaleDownMode", &["Delete", "Deallocate"]),
    ("evictionPolicy", &["Delete", "Deallocate"]),
    ("osType", &["Linux", "Windows"]),
    ("osDiskType", &["Managed", "Ephemeral"]),
];

/// The pool's options. A switch that is off is left out, and so is a word that is new to us.
pub(super) fn read(found: &Pool) -> PoolOptions {
    let mut values = json!({});
    for (option, pointer) in FIELDS {
        let value = found.fields.pointer(pointer).unwrap_or(&Value::Null);
        if let Some((_, words)) = CHOICES.iter().find(|(name, _)| *name == option) {
            values[option] = json!(words.iter().find(|word| found.says(pointer, word)));
        } else if is_set(value) && *value != false && *value != 0 {
            values[option] = value.clone();
        }
    }
    let is_spot = found.says("/scaleSetPriority", "Spot");
    values["spot"] = json!(is_spot.then_some(true));
    for (option, block, keys) in BLOCKS {
        for key in keys {
            let value = &found.fields[block][key];
            if is_set(value) {
                values[option][key.replace("MB", "Mb")] = value.clone();
            }
        }
    }
    for (name, field) in SYSCTLS {
        let value = &found.fields["linuxOSConfig"]["sysctls"][field];
        if is_set(value) {
            values["linuxOsConfig"]["sysctls"][name] = plain_text(value).into();
        }
    }

    let mut options = readable(&values);
    // A reply may hold defaults that a request for such a pool must not.
    if !is_spot {
        options.eviction_policy = None;
        options.spot_max_price = None;
    } else if let Some(settings) = &mut options.upgrade_settings {
        settings.max_surge = None;
        settings.max_unavailable = None;
    }
    options
        .upgrade_settings
        .take_if(|settings| *settings == UpgradeSettings::default());
    options
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && *value != "" && !value.as_array().is_some_and(Vec::is_empty)
}

/// A value of an unexpected type costs only its own option.
fn readable(values: &Value) -> PoolOptions {
    if let Ok(options) = PoolOptions::deserialize(values) {
        return options;
    }
    let mut kept = JsonMap::new();
    for (option, value) in values.as_object().into_iter().flatten() {
        if PoolOptions::deserialize(&json!({option: value})).is_ok() {
            kept.insert(option.clone(), value.clone());
        }
    }
    PoolOptions::deserialize(&Value::Object(kept)).unwrap_or_default()
}

/// The API's fields for the options that are set.
pub(crate) fn fields(options: &PoolOptions) -> Value {
    let mut values = json!(options);
    values["spot"] = json!(
        options
            .spot
            .map(|spot| if spot { "Spot" } else { "Regular" })
    );
    let mut fields = json!({});
    for (option, pointer) in FIELDS {
        if !values[option].is_null() {
            *slot(&mut fields, pointer) = values[option].clone();
        }
    }
    for (option, block, keys) in BLOCKS {
        for key in keys {
            if let Some(value) = values[option].get(key.replace("MB", "Mb")) {
                fields[block][key] = value.clone();
            }
        }
    }
    for (name, field) in SYSCTLS {
        if let Some(text) = values["linuxOsConfig"]["sysctls"][name].as_str()
            && let Ok(value) = typed(name, text)
        {
            fields["linuxOSConfig"]["sysctls"][field] = value;
        }
    }
    fields
}

fn slot<'a>(fields: &'a mut Value, pointer: &str) -> &'a mut Value {
    let mut slot = fields;
    for key in pointer.split('/').skip(1) {
        slot = &mut slot[key];
    }
    slot
}

/// The pool's fields, without those that its options stand for.
pub(crate) fn other_fields(found: &Pool) -> Value {
    let mut rest = found.fields.clone();
    remove_keys(&mut rest, &fields(&read(found)));
    rest
}

fn remove_keys(from: &mut Value, keys: &Value) {
    let (Value::Object(from), Value::Object(keys)) = (from, keys) else {
        return;
    };
    for (key, inner) in keys {
        if let Some(block) = from.get_mut(key).filter(|block| block.is_object()) {
            remove_keys(block, inner);
            if *block != json!({}) {
                continue;
            }
        }
        from.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(mut fields: Value) -> Pool {
        fields["name"] = "web".into();
        Pool::try_from(fields).unwrap()
    }

    #[test]
    fn options_read_back_as_they_were_sent() {
        let values = json!({
            "mode": "User",
            "zones": ["1", "3"],
            "spot": true,
            "spotMaxPrice": 0.25,
            "gpuDriver": "None",
            "upgradeSettings": {"nodeSoakDurationInMinutes": 0},
            "kubeletConfig": {"failSwapOn": false, "containerLogMaxSizeMb": 20},
            "linuxOsConfig": {
                "swapFileSizeMb": 1500,
                "sysctls": {"net.ipv4.tcp_tw_reuse": "true", "vm.swappiness": "0"},
            },
        });
        let options = PoolOptions::deserialize(&values).unwrap();
        let sent = pool(fields(&options));
        assert_eq!(sent.fields["linuxOSConfig"]["sysctls"]["vmSwappiness"], 0);
        assert_eq!(read(&sent), options);
        assert_eq!(other_fields(&sent), json!({}));
    }

    #[test]
    fn odd_spellings_and_values_cost_no_other_option() {
        let found = pool(json!({
            "mode": "system",
            "osType": "Plan9",
            "osSKU": "",
            "maxPods": "many",
            "osDiskSizeGB": 64,
            "availabilityZones": null,
            "upgradeSettings": null,
            "scaleSetPriority": "Regular",
            "spotMaxPrice": -1,
        }));
        let expected = json!({"mode": "System", "osDiskSizeGb": 64});
        assert_eq!(json!(read(&found)), expected);
    }
}
