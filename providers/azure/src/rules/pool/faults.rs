//! What AKS would refuse in a pool's spec.

use std::collections::HashSet;

use anykube_core::{ClusterSpec, Fault, NodePoolSpec, Scaling, Tags, Taint, TaintEffect};

use super::surge::is_zero;
use crate::convert::pool::sysctls::{SYSCTLS, typed};
use crate::convert::pool::{SPOT_LABEL, SPOT_TAINT, is_azures_label};
use crate::marks;
use crate::options::pool::{OsType, PoolMode, PoolOptions};

const LONGEST_NAME: usize = 12;
pub(super) const LONGEST_WINDOWS_NAME: usize = 6;
const MOST_NODES: u32 = 1000;
/// A successor's owner, name and predecessor.
const MOST_MARKS: usize = 3;

pub(crate) fn check(want: &ClusterSpec) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (index, pool) in want.node_pools.iter().enumerate() {
        let at = format!("nodePools[{index}]");
        if let Some(tags) = &pool.tags {
            faults.extend(marks::faults(&format!("{at}.tags"), tags, MOST_MARKS));
        }
        let mut check = Check::new(&at, pool);
        check.name_and_size();
        check.labels();
        check.values();
        check.sysctls();
        check.stated_conflicts();
        faults.extend(check.faults);
    }
    faults
}

/// The settings that exclude each other in a whole pool, in which what is not stated has its
/// default. [`check`] cannot tell that, as its spec may describe a pool that exists.
pub(crate) fn conflicts(at: &str, whole: &NodePoolSpec) -> Vec<Fault> {
    let mut check = Check::new(at, whole);
    let is_spot = *check.options.spot.get_or_insert(false);
    if !is_spot && let Some(settings) = &mut check.options.upgrade_settings {
        settings.max_unavailable.get_or_insert_with(|| "0".into());
    }
    check.stated_conflicts();
    check.faults
}

struct Check<'a> {
    at: &'a str,
    pool: &'a NodePoolSpec,
    options: PoolOptions,
    faults: Vec<Fault>,
}

impl<'a> Check<'a> {
    fn new(at: &'a str, pool: &'a NodePoolSpec) -> Self {
        Self {
            at,
            pool,
            // Core reports options of another type.
            options: pool.options.get().unwrap_or_default(),
            faults: Vec::new(),
        }
    }

    fn refuse_if(&mut self, is_wrong: bool, field: &str, message: &str) {
        if is_wrong {
            self.faults
                .push(Fault::new(format!("{}.{field}", self.at), message));
        }
    }

    fn size_field(&self) -> &'static str {
        match self.pool.scaling {
            Some(Scaling::Auto { .. }) => "autoscale",
            _ => "count",
        }
    }

    fn name_and_size(&mut self) {
        let name = &self.pool.name;
        let is_valid = name.len() <= LONGEST_NAME
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && name
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
        let message = "a pool's name has 1 to 12 lower-case letters and digits, and begins with a \
                       letter";
        self.refuse_if(!is_valid, "name", message);

        let most = self.pool.scaling.map(|scaling| scaling.clamp(u32::MAX));
        let message = "a pool has at most 1,000 nodes";
        self.refuse_if(most > Some(MOST_NODES), self.size_field(), message);
    }

    fn labels(&mut self) {
        let pool = self.pool;
        for (key, value) in pool.labels.iter().flatten() {
            let is_spots = (key.as_str(), value.as_str()) == SPOT_LABEL;
            let is_reserved = is_azures_label(key) || key.starts_with("kubernetes.io/");
            let message = "AKS reserves the labels under `kubernetes.azure.com/` and \
                           `kubernetes.io/`";
            self.refuse_if(is_reserved && !is_spots, &format!("labels.{key}"), message);
        }
    }

    fn values(&mut self) {
        let options = self.options.clone();
        if let Some(zones) = &options.zones {
            let distinct: HashSet<&String> = zones.iter().collect();
            let are_numbers = zones.iter().all(|zone| zone.parse::<u8>().is_ok());
            let message = "name each zone once, by its number, such as `1`";
            self.refuse_if(
                !are_numbers || distinct.len() < zones.len(),
                "options.zones",
                message,
            );
        }
        let message = "this must be above 0; leave it out for the default";
        self.refuse_if(
            options.os_disk_size_gb == Some(0),
            "options.osDiskSizeGb",
            message,
        );
        self.refuse_if(options.max_pods == Some(0), "options.maxPods", message);
        if let Some(price) = options.spot_max_price {
            let message = "a price is above 0, or -1 for no cap";
            self.refuse_if(
                price <= 0.0 && price != -1.0,
                "options.spotMaxPrice",
                message,
            );
        }
        for (field, nodes) in surge_settings(&options) {
            let digits = nodes.strip_suffix('%').unwrap_or(&nodes);
            let message = "write a number of nodes, or a share such as `33%`";
            self.refuse_if(digits.parse::<u32>().is_err(), field, message);
        }
    }

    /// One that AKS ignored would never read back, and would replace the pool at each apply.
    fn sysctls(&mut self) {
        let config = self.options.linux_os_config.as_ref();
        let sysctls = config.and_then(|config| config.sysctls.as_ref());
        let known = SYSCTLS.map(|(name, _)| name);
        for (name, text) in sysctls.into_iter().flatten() {
            let path = format!("{}.options.linuxOsConfig.sysctls.{name}", self.at);
            if !known.contains(&name.as_str()) {
                self.faults
                    .push(Fault::unknown(path, "sysctl", name, known));
            } else if let Err(message) = typed(name, text) {
                self.faults.push(Fault::new(path, message));
            }
        }
    }

    fn stated_conflicts(&mut self) {
        let options = self.options.clone();
        if options.mode == Some(PoolMode::System) {
            self.system_pool(&options);
        }
        if options.os_type == Some(OsType::Windows) {
            let message = "a Windows pool's name has at most 6 characters";
            self.refuse_if(self.pool.name.len() > LONGEST_WINDOWS_NAME, "name", message);
            let is_stated = options.linux_os_config.is_some();
            self.refuse_if(
                is_stated,
                "options.linuxOsConfig",
                "this is for Linux pools",
            );
        }
        let limits = surge_settings(&options);
        let is_stuck = limits.len() == 2 && limits.iter().all(|(_, nodes)| is_zero(nodes));
        let message = "an upgrade needs `maxSurge` or `maxUnavailable` above 0";
        self.refuse_if(is_stuck, "options.upgradeSettings", message);
        match options.spot {
            Some(true) => {
                for (field, _) in limits {
                    self.refuse_if(true, field, "a spot pool takes no such setting");
                }
            }
            Some(false) => self.regular_pool(&options),
            None => {}
        }
    }

    fn regular_pool(&mut self, options: &PoolOptions) {
        let pool = self.pool;
        let message = "this is for pools with `spot: true`";
        self.refuse_if(
            options.eviction_policy.is_some(),
            "options.evictionPolicy",
            message,
        );
        self.refuse_if(
            options.spot_max_price.is_some(),
            "options.spotMaxPrice",
            message,
        );
        let has_label = |labels: &Tags| labels.contains_key(SPOT_LABEL.0);
        let field = format!("labels.{}", SPOT_LABEL.0);
        self.refuse_if(pool.labels.as_ref().is_some_and(has_label), &field, message);
        for (index, taint) in pool.taints.iter().flatten().enumerate() {
            let field = format!("taints[{index}]");
            self.refuse_if(taint.to_string() == SPOT_TAINT, &field, message);
        }
    }

    fn system_pool(&mut self, options: &PoolOptions) {
        let pool = self.pool;
        let message = "a System pool cannot be spot; make it `User`, beside another System pool";
        self.refuse_if(options.spot == Some(true), "options.mode", message);
        let message = "a System pool runs Linux; make it `User`, beside another System pool";
        self.refuse_if(
            options.os_type == Some(OsType::Windows),
            "options.mode",
            message,
        );
        let may_be_empty = pool.scaling.is_some_and(|scaling| scaling.least() == 0);
        self.refuse_if(
            may_be_empty,
            self.size_field(),
            "a System pool needs a node",
        );

        let is_allowed = |taint: &Taint| {
            taint.key == "CriticalAddonsOnly" || taint.effect == TaintEffect::PreferNoSchedule
        };
        let message = "a System pool takes only the taint `CriticalAddonsOnly`, and those with \
                       the effect `PreferNoSchedule`";
        self.refuse_if(
            !pool.taints.iter().flatten().all(is_allowed),
            "taints",
            message,
        );

        let settings = options.upgrade_settings.as_ref();
        let unavailable = settings.and_then(|settings| settings.max_unavailable.as_deref());
        let is_stated = unavailable.is_some_and(|nodes| !is_zero(nodes));
        self.refuse_if(
            is_stated,
            MAX_UNAVAILABLE,
            "a System pool takes no such setting",
        );
    }
}

const MAX_SURGE: &str = "options.upgradeSettings.maxSurge";
const MAX_UNAVAILABLE: &str = "options.upgradeSettings.maxUnavailable";

/// Those of the two that are stated, each with its field.
fn surge_settings(options: &PoolOptions) -> Vec<(&'static str, String)> {
    let settings = options.upgrade_settings.clone().unwrap_or_default();
    let mut stated = Vec::new();
    stated.extend(settings.max_surge.map(|nodes| (MAX_SURGE, nodes)));
    stated.extend(
        settings
            .max_unavailable
            .map(|nodes| (MAX_UNAVAILABLE, nodes)),
    );
    stated
}
