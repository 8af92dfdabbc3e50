//! A successor's name, and what it keeps of the old pool's options.

use std::iter;

use anykube_core::{NodePool, NodePoolSpec, Options, State};

use super::faults::LONGEST_WINDOWS_NAME;
use super::surge::{is_zero, with_other_at_zero};
use crate::options::pool::{
    MachineRelease, OsDiskType, OsType, PoolMode, PoolOptions, UpgradeSettings,
};

pub(crate) fn successor(old: &NodePool, want: &NodePoolSpec) -> NodePoolSpec {
    let mut new = old.successor(want);
    new.name = short_name(&want.name, &new.name);
    let (Ok(mut kept), Ok(merged)) = (
        old.options.get::<PoolOptions>(),
        new.options.get::<PoolOptions>(),
    ) else {
        return new;
    };
    let old_type = old.machine_types.concat().to_lowercase();
    let new_type = new.machine_types.concat().to_lowercase();
    if new_type != old_type {
        // AKS chooses an ephemeral disk again, if it fits.
        kept.os_disk_type
            .take_if(|disk| *disk == OsDiskType::Ephemeral);
        kept.capacity_reservation_group_id = None;
    }
    if series(&new_type) != series(&old_type) {
        kept.kubelet_disk_type
            .take_if(|disk| !disk.eq_ignore_ascii_case("OS"));
        kept.gpu_instance_profile = None;
        kept.gpu_driver = None;
        kept.host_group_id = None;
    }
    if merged.os_type.unwrap_or(OsType::Linux) != kept.os_type.unwrap_or(OsType::Linux) {
        kept.os_sku = None;
        kept.linux_os_config = None;
    }
    if merged.spot == Some(true) {
        kept.scale_down_mode
            .take_if(|mode| *mode == MachineRelease::Deallocate);
        kept.capacity_reservation_group_id = None;
    } else {
        kept.eviction_policy = None;
        kept.spot_max_price = None;
    }
    if let Some(settings) = &mut kept.upgrade_settings {
        if merged.spot == Some(true) {
            settings.max_surge = None;
            settings.max_unavailable = None;
        } else if merged.mode == Some(PoolMode::System) {
            settings.max_unavailable.take_if(|nodes| !is_zero(nodes));
            settings.max_surge.take_if(|nodes| is_zero(nodes));
        }
    }
    kept.upgrade_settings
        .take_if(|settings| *settings == UpgradeSettings::default());
    let stated = with_other_at_zero(want.options.get().unwrap_or_default());
    new.options = Options::from(kept)
        .overlaid(&stated.into())
        .overlaid(&want.options);
    new
}

/// The names that the pool `name` has after each of its replacements. A pool's id is its name, so
/// each follows from the last.
pub(crate) fn successor_names(name: &str) -> impl Iterator<Item = String> {
    let want = NodePoolSpec::named(name);
    let next = move |id: &String| {
        let old = NodePool::new(id.as_str(), id, State::default());
        Some(short_name(&want.name, &old.successor(&want).name))
    };
    iter::successors(Some(name.to_owned()), next).skip(1)
}

/// A machine type without its size: `standard_nc24ads_a100_v4` gives `standard_ncads_a100_v4`.
fn series(machine_type: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let (family, rest) = machine_type.split_at(machine_type.find(is_digit).unwrap_or(0));
    format!("{family}{}", rest.trim_start_matches(is_digit))
}

/// The start of `name`, and the hash that ends core's `usual` name for the successor. A name that
/// suits Windows gives one that does. Later runs look for this name, so it must never change.
fn short_name(name: &str, usual: &str) -> String {
    let (stem, digits) = if name.len() <= LONGEST_WINDOWS_NAME {
        (2, 4)
    } else {
        (7, 5)
    };
    let hex = usual.rsplit('-').next().unwrap_or_default();
    let mut hash = u32::from_str_radix(hex, 16).unwrap_or_default();
    let mut short: String = name.chars().take(stem).collect();
    // Pools often share their first letters, so the hash gets the whole alphabet.
    for _ in 0..digits {
        short.extend(char::from_digit(hash % 36, 36));
        hash /= 36;
    }
    short
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use serde_json::{Value, json};

    use super::*;

    fn name_after(id: &str, name: &str) -> String {
        successor(
            &NodePool::new(id, id, State::default()),
            &NodePoolSpec::named(name),
        )
        .name
    }

    fn inherited(old_options: &Value, machine_type: &str, wanted: &Value) -> Value {
        let typed = |values: &Value| serde_json::from_value::<PoolOptions>(values.clone()).unwrap();
        let mut old = NodePool::new("web", "web", State::default());
        old.machine_types = vec!["Standard_NC24ads_A100_v4".into()];
        old.options = typed(old_options).into();
        let want = NodePoolSpec::new("web", machine_type).options(typed(wanted));
        json!(successor(&old, &want).options.values())
    }

    #[test]
    fn names_fit_and_stay_as_they_are() {
        assert_eq!(name_after("abc", "abc"), "abmcx9");
        assert_eq!(name_after("abc", "workerpool12"), "workerpmcx97");
        assert_eq!(name_after("we78vx", "web"), "wec4lh");
        assert!(successor_names("web").take(2).eq(["we78vx", "wec4lh"]));
    }

    #[test]
    fn a_hundred_pools_with_one_stem_get_a_hundred_names() {
        let names = (0..100).map(|index| format!("pool{index}"));
        let successors: HashSet<String> = names.map(|name| name_after(&name, &name)).collect();
        assert_eq!(successors.len(), 100);
    }

    #[test]
    fn what_belongs_to_the_machine_type_stays_behind() {
        let old = json!({"osDiskType": "Ephemeral", "gpuInstanceProfile": "MIG1g", "maxPods": 50});
        let larger = json!({"gpuInstanceProfile": "MIG1g", "maxPods": 50});
        let none = json!({});
        assert_eq!(inherited(&old, "standard_nc24ads_a100_v4", &none), old);
        assert_eq!(inherited(&old, "Standard_NC48ads_A100_v4", &none), larger);
        assert_eq!(
            inherited(&old, "Standard_D4s_v5", &none),
            json!({"maxPods": 50})
        );
    }

    #[test]
    fn what_aks_would_refuse_stays_behind() {
        for (old, wanted) in [
            (
                json!({"upgradeSettings": {"maxSurge": "10%"}}),
                json!({"spot": true}),
            ),
            (
                json!({"spot": true, "spotMaxPrice": 0.5}),
                json!({"spot": false}),
            ),
            (json!({"osSku": "Ubuntu"}), json!({"osType": "Windows"})),
        ] {
            assert_eq!(inherited(&old, "Standard_D4s_v5", &wanted), wanted);
        }
    }
}
