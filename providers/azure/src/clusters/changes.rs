//! Changing and upgrading a cluster: read it, edit that reply, and write it back.

use anykube_core::provider::{UpdateCluster, UpgradeCluster, secrets};
use anykube_core::{
    Catalog, Cluster, ClusterRef, ClusterUpdate, Error, ErrorKind, Operation, OperationKind, Phase,
    Result, Retry, Version,
};
use anykube_http::Method;
use serde_json::{Value, json};

use crate::catalog::support_plan;
use crate::client::{Accepted, Client};
use crate::options::fields::{WINDOWS, at, set};
use crate::poll::cluster::Evidence;
use crate::poll::operation;
use crate::rules::AzureRules;
use crate::rules::cluster::{contradictions, split};
use crate::rules::pool::CLUSTER_IS_STOPPED;
use crate::{convert, draft, marks, wire};

const POOLS: &str = "properties.agentPoolProfiles";

/// Changes a cluster's JSON, and says whether there is anything to send.
type ClusterEdit<'a> = dyn Fn(&wire::Cluster, &mut Value) -> Result<bool> + Sync + 'a;

impl Client {
    /// Reads a cluster and writes it back with an edit, which neither sees nor touches its pools.
    pub(crate) async fn edit_cluster(
        &self,
        cluster: &ClusterRef,
        edit: &ClusterEdit<'_>,
    ) -> Result<Option<Accepted>> {
        let (present, whole) = self.whole_cluster(cluster).await?;
        let mut body = draft::cluster::unchanged(whole);
        if !edit(&present, &mut body)? {
            return Ok(None);
        }
        self.put_cluster(&present, &body).await.map(Some)
    }

    pub(super) async fn put_cluster(
        &self,
        present: &wire::Cluster,
        body: &Value,
    ) -> Result<Accepted> {
        if convert::cluster::state(present).phase == Phase::Stopped {
            return Err(Error::new(ErrorKind::Refused, CLUSTER_IS_STOPPED));
        }
        self.rewrite(
            "managed_clusters_create_or_update",
            Method::PUT,
            present,
            body,
        )
        .await
    }

    /// It is refused as busy if the cluster has changed since `present` was read.
    async fn rewrite(
        &self,
        name: &'static str,
        method: Method,
        present: &wire::Cluster,
        body: &Value,
    ) -> Result<Accepted> {
        // ARM takes a resource's letter case from its latest write, so our id will not do.
        let (_, located) = convert::cluster::place(present)?;
        let request = self
            .request(name, method, &located.segments())
            .header("If-Match", present.precondition())
            .json(body)
            .conceal_json(&secrets::texts_in("cluster", body));
        self.write(Some(&present.region()), request).await
    }

    pub(super) async fn change_cluster(&self, request: &UpdateCluster<'_>) -> Result<Operation> {
        let cluster = request.cluster;
        let (present, whole) = self.whole_cluster(cluster).await?;
        let seen = convert::cluster::cluster(&present)?;
        let update = request.check(&seen)?;
        Error::check(contradictions(&update.options))?;
        let mut parts = split(update.clone(), &seen);
        if parts.len() > 1 {
            let message = format!("this update takes {} writes", parts.len());
            let hint = "use `ProviderExt::update_cluster`, which sends them in turn";
            return Err(Error::invalid(message).with_hint(hint));
        }
        // With nothing to send, the handle waits for an earlier run's write to end.
        let mut accepted = None;
        if let Some(part) = parts.pop() {
            let stated = part.options.values();
            if let Some(index) = WINDOWS.iter().position(|it| stated.contains_key(*it)) {
                self.put_window(cluster, index, &stated[WINDOWS[index]])
                    .await?;
                return Ok(operation(OperationKind::Update, cluster, None).finished());
            }
            accepted = Some(self.send_update(&present, whole, &seen, &part).await?);
        }
        let handle = operation(OperationKind::Update, cluster, accepted.as_ref());
        Ok(handle.with_payload(&Evidence::of_update(&present, update)))
    }

    /// Tags alone go by a PATCH, but a failed cluster is known to take only a PUT.
    async fn send_update(
        &self,
        present: &wire::Cluster,
        whole: Value,
        seen: &Cluster,
        update: &ClusterUpdate,
    ) -> Result<Accepted> {
        let tags = json!(marks::after(&present.tags(), update));
        let differs = |key: &str| {
            let one = ClusterUpdate::default().options(update.options.filter(|it| it == key));
            !one.reads_back(&AzureRules, seen)
        };
        let changed = update.options.filter(differs);
        let needs_put = seen.state.phase == Phase::Failed && !present.is_stopped();
        if changed.is_empty() && !needs_put {
            return self.patch_tags(present, tags).await;
        }
        let mut body = draft::cluster::unchanged(whole);
        body["tags"] = tags;
        draft::cluster::lay_options(&changed, &mut body);
        self.put_cluster(present, &body).await
    }

    async fn patch_tags(&self, present: &wire::Cluster, tags: Value) -> Result<Accepted> {
        let body = json!({"tags": tags});
        match self
            .rewrite(
                "managed_clusters_update_tags",
                Method::PATCH,
                present,
                &body,
            )
            .await
        {
            Err(error) if present.is_stopped() && error.retry() == Retry::No => {
                Err(error.with_hint(CLUSTER_IS_STOPPED))
            }
            sent => sent,
        }
    }

    pub(super) async fn upgrade_control_plane(
        &self,
        request: &UpgradeCluster<'_>,
    ) -> Result<Operation> {
        let UpgradeCluster { cluster, to, .. } = *request;
        let (present, whole) = self.whole_cluster(cluster).await?;
        let seen = convert::cluster::cluster(&present)?;
        let Some(running) = &seen.version else {
            return Err(Error::invalid("its version cannot be read"));
        };
        let is_there = running.minor() == to.minor() && running.reaches(to);
        let mut accepted = None;
        // A failed upgrade shows its target, and sending that again takes it up.
        if !is_there || seen.state.phase == Phase::Failed {
            let mut body = draft::cluster::unchanged(whole.clone());
            if !is_there {
                let next = self.next_version(&seen, running, to).await?;
                set(&mut body, "properties.kubernetesVersion", json!(next));
                let plan = support_plan(&seen.scope, &seen.options);
                let offer = self.offer(&seen.scope).await?;
                if offer.is_some_and(|offer| offer.is_retired(plan, running)) {
                    set(&mut body, POOLS, pools_at(at(&whole, POOLS), &next));
                }
            }
            accepted = Some(self.put_cluster(&present, &body).await?);
        }
        let evidence = Evidence {
            version: Some(to.clone()),
            ..Evidence::about(&present)
        };
        let handle = operation(OperationKind::Upgrade, cluster, accepted.as_ref());
        Ok(handle.with_payload(&evidence))
    }

    /// The full version to send, as AKS upgrades nothing for the running minor version alone.
    async fn next_version(
        &self,
        seen: &Cluster,
        running: &Version,
        to: &Version,
    ) -> Result<Version> {
        let offered = self.upgrades(seen, running).await?.unwrap_or_default();
        let found = to.newest_in(&offered);
        if found.is_err() && !running.is_one_hop_to(to) {
            let message = format!("it runs {running}, and cannot go straight to {to}");
            return Err(Error::invalid(message).with_hint("go up one minor version at a time"));
        }
        found.cloned()
    }
}

/// From a version that is out of support, the control plane cannot go without its pools.
fn pools_at(pools: &Value, version: &Version) -> Value {
    let mut pools = pools.clone();
    for pool in pools.as_array_mut().into_iter().flatten() {
        set(pool, "orchestratorVersion", json!(version));
    }
    pools
}
