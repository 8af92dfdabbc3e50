//! The documented token buckets of the Resource Manager and of AKS.

use std::collections::BTreeMap;
use std::time::Duration;

use super::call::Input;
use super::errors::{Failure, Outcome};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Buckets {
    /// When each bucket is full again.
    full_at: BTreeMap<String, Duration>,
    pub(super) refusals: usize,
}

impl Buckets {
    /// Charges a call to the Resource Manager.
    pub(super) fn charge_arm(&mut self, input: &Input<'_>) -> Outcome<()> {
        let (name, size, refill) = match input.request.method.as_str() {
            "GET" => ("reads", 250, SECOND / 25),
            "DELETE" => ("deletes", 200, SECOND / 10),
            _ => ("writes", 200, SECOND / 10),
        };
        self.take(name.into(), size, refill, input.context.now)
    }

    /// Charges a call to AKS in this region.
    pub(super) fn charge_aks(
        &mut self,
        operation: &str,
        region: &str,
        input: &Input<'_>,
    ) -> Outcome<()> {
        let at = &input.at;
        let (name, size, refill) = match operation {
            "managed_clusters_list" => ("list".to_owned(), 500, SECOND),
            "managed_clusters_list_by_resource_group" => (format!("list {}", at.group), 60, SECOND),
            "managed_clusters_get" => (format!("get {}", at.key()), 60, SECOND),
            "managed_clusters_create_or_update" | "agent_pools_create_or_update" => {
                (format!("put {} {}", at.key(), at.pool), 20, SECOND * 60)
            }
            "operation_status_get" => (format!("operations {region}"), 200, SECOND / 2),
            _ => (format!("others {region}"), 60, SECOND),
        };
        self.take(name.to_lowercase(), size, refill, input.context.now)
    }

    /// Takes a token from a bucket that gains one in each `refill`.
    fn take(&mut self, name: String, size: u32, refill: Duration, now: Duration) -> Outcome<()> {
        let full_at = self.full_at.entry(name).or_default();
        let owed = full_at.saturating_sub(now) + refill;
        if owed > refill * size {
            self.refusals += 1;
            return Err(Failure::throttled(owed - refill * size));
        }
        *full_at = now + owed;
        Ok(())
    }
}
