//! What a poll sees of an add-on.

use anykube_core::provider::{Fingerprint, Job, Observation, if_present};
use anykube_core::{AddonSpec, Error, ErrorKind, Operation, OperationKind, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::Client;
use crate::draft::addon::Setup;
use crate::wire::addon as wire;
use crate::{AddonOptions, convert};

/// What a handle holds of the change. This is a stored format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Evidence {
    /// Tells the add-on from an earlier or later one of its name.
    arn: String,
    version: Option<String>,
    config: Option<Fingerprint>,
    options: Option<Fingerprint>,
    reads_associations: bool,
    only_tags: bool,
    /// Whether the update has a second write to make.
    is_partial: bool,
    pub(crate) failed_before: bool,
}

impl Evidence {
    pub(crate) fn of(found: &wire::Addon) -> Self {
        Self {
            arn: found.addon_arn.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn of_setup(found: &wire::Addon, spec: &AddonSpec, setup: &Setup) -> Result<Self> {
        let roles = AddonOptions {
            service_account_role_arn: setup.options.service_account_role_arn.clone(),
            pod_identity_associations: setup.options.pod_identity_associations.clone(),
            ..AddonOptions::default()
        };
        let config = spec.wanted_config()?;
        Ok(Self {
            version: setup.version.clone(),
            config: config.map(|wanted| Fingerprint::of(wanted.expose())),
            options: Some(Fingerprint::of(&json!(roles))),
            reads_associations: roles.pod_identity_associations.is_some(),
            ..Self::of(found)
        })
    }

    pub(crate) fn of_tags(found: &wire::Addon, setup: &Setup, is_partial: bool) -> Self {
        Self {
            options: Some(Fingerprint::of(&json!({"tags": setup.options.tags}))),
            only_tags: true,
            is_partial,
            ..Self::of(found)
        }
    }
}

impl Client {
    pub(crate) async fn observe_addon(&self, operation: &Operation) -> Result<Observation> {
        let evidence: Evidence = operation.payload()?;
        let job = self.update_job(operation).await?;
        let cluster = &operation.cluster;
        let name = operation.addon.as_ref().map_or("", |addon| addon.as_str());
        let mut found = if_present(self.described_addon(cluster, name).await)?.flatten();
        found.take_if(|found| !evidence.arn.is_empty() && found.addon_arn != evidence.arn);
        let mut seen = Observation::new(found.as_ref().map(convert::addon::state));
        seen.job = job;
        let Some(found) = found else {
            return Ok(seen);
        };
        if operation.kind == OperationKind::Settle
            && seen.looks_ready()
            && let Some(state) = self.update_of(operation).await?
        {
            seen.state = Some(state);
        }
        seen.ignore_health = evidence.only_tags;
        seen.failed_before = evidence.failed_before;
        match found.status.as_str() {
            "CREATE_FAILED" => seen.hint = "mend the cause and apply again, which repairs it",
            // It is only a suspicion, as the state may be that of an earlier attempt.
            "DELETE_FAILED" if operation.kind == OperationKind::Delete => {
                let message = format!("it is {}", convert::addon::state(&found));
                seen.suspected_failure = Some(Error::new(ErrorKind::Failed, message));
            }
            _ => {}
        }

        if let Some(version) = &evidence.version {
            seen.require("the version", *version == found.addon_version);
        }
        if let Some(config) = &evidence.config {
            let values = convert::addon::values(&found).unwrap_or_default();
            seen.require("the configuration", config.is_subset_of(&values));
        }
        let is_at_work = seen.job == Job::Running || convert::addon::state(&found).is_changing();
        if let Some(options) = evidence.options.as_ref().filter(|_| !is_at_work) {
            let mut associations = Vec::new();
            if evidence.reads_associations {
                associations = self.associations(cluster, &found).await?;
            }
            let present = json!(convert::addon::options(&found, associations));
            seen.require("a setting", options.is_subset_of(&present));
        }
        // `Busy` has an apply, or `carry_out`, send the update again. `Done` would claim too much.
        if evidence.is_partial && !is_at_work && seen.missing.is_none() {
            let message = "its tags are set, and its other changes take another update";
            seen.failure = Some(Error::new(ErrorKind::Busy, message));
        }
        Ok(seen)
    }
}
