//! What a poll sees of an add-on. Its work is the cluster's.

use anykube_core::provider::{Fingerprint, Job, Observation};
use anykube_core::{Cluster, Error, ErrorKind, Operation, OperationKind, Phase, Result};
use serde::{Deserialize, Serialize};

use crate::convert::addon::comparable;

/// What a handle holds of the change. This is a stored format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Evidence {
    /// Of the [`comparable`] form of the wanted values.
    pub(crate) values: Option<Fingerprint>,
    pub(crate) failed_before: bool,
}

pub(crate) fn observe(
    operation: &Operation,
    cluster: Option<&Cluster>,
    job: Job,
) -> Result<Observation> {
    let evidence: Evidence = operation.payload()?;
    let mut seen = Observation::new(cluster.map(|cluster| cluster.state.clone()));
    seen.job = job;
    seen.failed_before = evidence.failed_before;
    let Some(cluster) = cluster else {
        return Ok(seen);
    };
    let mut addons = cluster.addons.iter().flatten();
    let addon = addons.find(|addon| Some(&addon.id) == operation.addon.as_ref());
    let may_be_absent = matches!(
        operation.kind,
        OperationKind::Delete | OperationKind::Settle
    );
    match (addon, cluster.state.phase) {
        (Some(addon), _) => {
            if let (Some(wanted), Some(actual)) = (&evidence.values, &addon.config) {
                let reads_back = wanted.is_subset_of(&comparable(actual.expose()));
                seen.require("its `config`", reads_back);
            }
        }
        (None, _) if !may_be_absent => seen.require("the add-on", false),
        // An add-on reads as off from the moment that the write is accepted.
        (None, Phase::Ready | Phase::Stopped) => seen.state = None,
        (None, Phase::Failed) => {
            let message = format!("its cluster is in the state {}", cluster.state);
            seen.suspected_failure = Some(Error::new(ErrorKind::Failed, message));
        }
        (None, _) => {}
    }
    Ok(seen)
}
