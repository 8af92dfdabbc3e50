//! Add-ons. Each is a part of its cluster, so each change is a write of the whole cluster.

use std::sync::atomic::{AtomicBool, Ordering};

use anykube_core::provider::{AddonDriver, Fingerprint, async_trait, if_present};
use anykube_core::{
    Addon, AddonSpec, ClusterRef, Error, ErrorKind, Operation, OperationKind, Phase, Result,
};
use serde_json::Value;

use crate::client::Client;
use crate::convert::addon::{addons, comparable, config, holds};
use crate::draft::addon::{switch_off, switch_on, wanted_values};
use crate::poll::addon::Evidence;
use crate::poll::operation;
use crate::rules::addon::kind_of;
use crate::wire::addon::Kind;
use crate::{convert, wire};

#[async_trait]
impl AddonDriver for Client {
    async fn list_addons(&self, cluster: &ClusterRef) -> Result<Vec<Addon>> {
        Ok(addons(&self.existing_cluster(cluster).await?))
    }

    async fn install_addon(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        self.change_addon(OperationKind::Create, cluster, spec)
            .await
    }

    async fn update_addon(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        self.change_addon(OperationKind::Update, cluster, spec)
            .await
    }

    async fn uninstall_addon(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        let work = OperationKind::Delete;
        let changed = if_present(self.change_addon(work, cluster, spec).await)?;
        let gone = || {
            operation(work, cluster, None)
                .addon(spec.name.as_str())
                .finished()
        };
        Ok(changed.unwrap_or_else(gone))
    }
}

impl Client {
    /// With nothing to send, the handle waits for an earlier write that may still be at work.
    async fn change_addon(
        &self,
        work: OperationKind,
        cluster: &ClusterRef,
        spec: &AddonSpec,
    ) -> Result<Operation> {
        let kind = kind_of(spec)?;
        let removes = work == OperationKind::Delete;
        let values = if removes {
            Value::Null
        } else {
            wanted_values(kind, spec)?
        };
        let failed_before = AtomicBool::new(false);
        let edit = |present: &wire::Cluster, body: &mut Value| -> Result<bool> {
            let phase = convert::cluster::state(present).phase;
            failed_before.store(phase == Phase::Failed, Ordering::Relaxed);
            if !needs_write(work, kind, &values, present)? {
                return Ok(false);
            }
            if removes {
                switch_off(kind, body);
            } else {
                switch_on(kind, &values, body);
            }
            Ok(true)
        };
        let accepted = self.edit_cluster(cluster, &edit).await?;
        let evidence = Evidence {
            values: (!removes).then(|| Fingerprint::of(&comparable(&values))),
            failed_before: failed_before.load(Ordering::Relaxed),
        };
        let handle = operation(work, cluster, accepted.as_ref());
        Ok(handle.addon(spec.name.as_str()).with_payload(&evidence))
    }
}

fn needs_write(
    work: OperationKind,
    kind: &Kind,
    values: &Value,
    present: &wire::Cluster,
) -> Result<bool> {
    let entry = kind.entry(present);
    let is_on = kind.is_on_in(present);
    let differs = !holds(&config(kind, entry), values);
    match work {
        OperationKind::Delete => Ok(is_on),
        OperationKind::Create if is_on && differs => Err(Error::new(
            ErrorKind::AlreadyExists,
            "it is installed, with other values",
        )),
        OperationKind::Create => Ok(!is_on),
        _ if is_on => Ok(differs),
        _ => Err(Error::not_found(format!(
            "cluster {} lacks this add-on",
            present.name
        ))),
    }
}
