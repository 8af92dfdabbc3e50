//! What the projects hold.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::errors::{Failure, Outcome};
use super::json::omit_blanks;
use super::pool::Pool;
use super::{Api, places};
use crate::sim::common::{Document, fingerprint, uuid};

/// The time of what never happens.
pub(super) const NEVER: Duration = Duration::MAX;

/// What a test has made go wrong.
#[derive(Debug, Default)]
pub(super) struct Hazards {
    pub(super) silent_zones: BTreeSet<String>,
    pub(super) disabled_apis: BTreeSet<Api>,
    /// How many more calls are throttled.
    pub(super) throttled_calls: BTreeMap<Api, usize>,
    pub(super) denies_compute: bool,
    pub(super) quota_is_spent: bool,
    pub(super) is_out_of_stock: bool,
    pub(super) lacks_capacity: bool,
}

/// Whether a location is one of these zones, or the region of one.
pub(super) fn is_among(location: &str, zones: &BTreeSet<String>) -> bool {
    zones
        .iter()
        .any(|zone| zone == location || places::region_of(zone) == location)
}

/// Where a cluster or pool is in its life. Other work on it shows in its operations.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Life {
    Creating,
    Running,
    Degraded(Condition),
    Failed(Condition),
    Deleting,
}

impl Life {
    pub(super) fn condition(&self) -> Option<&Condition> {
        match self {
            Self::Degraded(condition) | Self::Failed(condition) => Some(condition),
            _ => None,
        }
    }
}

/// Why something is unwell, or why an operation failed.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Condition {
    pub(super) message: String,
    pub(super) is_stock_out: bool,
}

impl Condition {
    pub(super) fn internal(message: &str) -> Self {
        Self {
            message: message.into(),
            is_stock_out: false,
        }
    }

    pub(super) fn stock_out(location: &str) -> Self {
        let message = format!(
            "Google Compute Engine: Not all instances running in IGM. Current errors: \
             [GCE_STOCKOUT]: Instance creation failed: '{location}' does not have enough \
             resources available to fulfill the request."
        );
        Self {
            message,
            is_stock_out: true,
        }
    }

    pub(super) fn as_condition(&self) -> Value {
        if self.is_stock_out {
            json!({
                "canonicalCode": "RESOURCE_EXHAUSTED",
                "code": "GCE_STOCKOUT",
                "message": self.message,
            })
        } else {
            json!({"canonicalCode": "INTERNAL", "message": self.message})
        }
    }

    /// As an operation's `error`, with a gRPC code.
    pub(super) fn as_error(&self) -> Value {
        let code = if self.is_stock_out { 8 } else { 13 };
        json!({"code": code, "message": self.message})
    }
}

#[derive(Debug)]
pub(super) struct Cluster {
    pub(super) serial: u64,
    pub(super) project: String,
    pub(super) location: String,
    pub(super) name: String,
    pub(super) life: Life,
    pub(super) created: Duration,
    pub(super) is_seeded: bool,
    /// The control plane's.
    pub(super) version: String,
    /// The fields of `clusters.get` that a client can set, with their defaults.
    pub(super) settings: Value,
    /// Oldest first.
    pub(super) pools: Vec<Pool>,
    pub(super) pools_made: u64,
    /// The numbers of its unfinished operations.
    pub(super) running: Vec<usize>,
    /// Counts the changes that give it a new `etag`.
    pub(super) revision: u64,
}

impl Cluster {
    pub(super) fn id(&self) -> String {
        places::cluster_id(&self.project, &self.location, &self.name)
    }

    pub(super) fn is_autopilot(&self) -> bool {
        self.settings["autopilot"]["enabled"].is_on()
    }

    /// Empty if it has none.
    pub(super) fn channel(&self) -> &str {
        self.settings["releaseChannel"]["channel"].text()
    }

    /// Where its pools have nodes unless they say otherwise.
    pub(super) fn zones(&self) -> Vec<String> {
        self.settings["locations"]
            .texts()
            .map(String::from)
            .collect()
    }

    pub(super) fn pool(&self, name: &str) -> Outcome<&Pool> {
        let found = self.pools.iter().find(|pool| pool.name == name);
        found.ok_or_else(|| Failure::no_pool(name))
    }

    pub(super) fn pool_mut(&mut self, name: &str) -> Outcome<&mut Pool> {
        let found = self.pools.iter_mut().find(|pool| pool.name == name);
        found.ok_or_else(|| Failure::no_pool(name))
    }

    pub(super) fn etag(&self) -> String {
        uuid(&format!("cluster {} {}", self.serial, self.revision))
    }

    pub(super) fn label_fingerprint(&self) -> String {
        let labels = self.settings["resourceLabels"].fields();
        let pairs: Vec<String> = labels
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        fingerprint(&pairs.join(","))
    }

    /// The maintenance policy's `resourceVersion`.
    pub(super) fn policy_version(&self) -> String {
        let mut policy = self.settings["maintenancePolicy"].clone();
        policy.discard(&["resourceVersion"]);
        omit_blanks(&mut policy);
        fingerprint(&policy.to_string())
    }
}
