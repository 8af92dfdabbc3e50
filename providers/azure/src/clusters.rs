//! The life of a cluster.

mod changes;
mod create;
mod windows;

use anykube_core::provider::{
    ClusterDriver, ClusterListing, GetCluster, ListClusters, UpdateCluster, UpgradeCluster,
    async_trait, if_present,
};
use anykube_core::{
    AssociatedResource, Cluster, ClusterRef, CreateCluster, DeleteCluster, Error, ErrorKind,
    Kubeconfig, KubeconfigRequest, Operation, OperationKind, Phase, Result,
};
use anykube_http::Method;

use crate::client::{Accepted, Client};
use crate::names::{region, usual_node_group};
use crate::options::fields::WINDOWS;
use crate::poll::cluster::Evidence;
use crate::poll::operation;
use crate::{convert, draft};

#[async_trait]
impl ClusterDriver for Client {
    async fn list_clusters(&self, request: &ListClusters<'_>) -> Result<ClusterListing> {
        self.listing(request).await
    }

    async fn get_cluster(&self, request: &GetCluster<'_>) -> Result<Option<Cluster>> {
        let Some(found) = self.read_cluster(request.cluster).await? else {
            return Ok(None);
        };
        let mut cluster = convert::cluster::cluster(&found)?;
        let stated = request.spec_options.values();
        if WINDOWS.iter().any(|window| stated.contains_key(*window)) {
            let windows = self.windows(&cluster.reference()).await?;
            cluster.options = cluster.options.overlaid(&windows);
        }
        Ok(Some(cluster))
    }

    async fn create_cluster(&self, request: &CreateCluster) -> Result<Operation> {
        self.create(request).await
    }

    async fn update_cluster(&self, request: &UpdateCluster<'_>) -> Result<Operation> {
        self.change_cluster(request).await
    }

    async fn upgrade_cluster(&self, request: &UpgradeCluster<'_>) -> Result<Operation> {
        self.upgrade_control_plane(request).await
    }

    /// AKS takes up its failed work again when the cluster is written back unchanged.
    async fn repair_cluster(&self, cluster: &ClusterRef) -> Result<Operation> {
        let (present, whole) = self.whole_cluster(cluster).await?;
        let accepted = if convert::cluster::state(&present).phase != Phase::Failed {
            None
        } else if present.is_stopped() {
            let error = Error::new(ErrorKind::Refused, "a stopped cluster cannot be repaired");
            return Err(error.with_hint("start it, or stop it again"));
        } else {
            Some(
                self.put_cluster(&present, &draft::cluster::unchanged(whole))
                    .await?,
            )
        };
        let handle = operation(OperationKind::Update, cluster, accepted.as_ref());
        Ok(handle.with_payload(&Evidence::about(&present)))
    }

    /// A deletion pre-empts any other work, so nothing can block it.
    async fn delete_cluster(&self, cluster: &ClusterRef, _: &DeleteCluster) -> Result<Operation> {
        let handle = operation(OperationKind::Delete, cluster, None);
        let mut found = self.read_cluster(cluster).await?;
        if found.is_none() {
            // One read does not prove absence.
            found = self.read_cluster(cluster).await?;
        }
        let Some(present) = found else {
            return Ok(handle.finished());
        };
        let evidence = Evidence::about(&present);
        if convert::cluster::state(&present).phase == Phase::Deleting {
            return Ok(handle.with_payload(&evidence));
        }
        let segments = self.locate(cluster)?.segments();
        let request = self.request("managed_clusters_delete", Method::DELETE, &segments);
        match if_present(self.write(region(cluster), request).await)? {
            Some(accepted) if accepted.status != 204 => {
                let handle = operation(OperationKind::Delete, cluster, Some(&accepted));
                Ok(handle.with_payload(&evidence))
            }
            _ => Ok(handle.finished()),
        }
    }

    async fn start_cluster(&self, cluster: &ClusterRef) -> Result<Operation> {
        self.switch(cluster, OperationKind::Start).await
    }

    async fn stop_cluster(&self, cluster: &ClusterRef) -> Result<Operation> {
        self.switch(cluster, OperationKind::Stop).await
    }

    async fn kubeconfig(
        &self,
        cluster: &ClusterRef,
        request: &KubeconfigRequest,
    ) -> Result<Kubeconfig> {
        let found = self.existing_cluster(cluster).await?;
        self.kubeconfig_of(cluster, &found, request).await
    }

    /// Nothing outlives a cluster, but a destroy's plan should say that its volumes go too.
    async fn associated(&self, cluster: &ClusterRef) -> Result<Vec<AssociatedResource>> {
        let found = self.existing_cluster(cluster).await?;
        let mut group = found.properties.node_resource_group.clone();
        if group.is_empty() {
            group = usual_node_group(self.locate(cluster)?.group, &found.name, &found.region());
        }
        let kind = "the disks and all else in resource group";
        let mut resource = AssociatedResource::new(kind, &group, &group);
        resource.goes_with_cluster = Some(true);
        Ok(vec![resource])
    }

    async fn messages(&self, cluster: &ClusterRef) -> Result<Vec<String>> {
        let found = self.existing_cluster(cluster).await?;
        Ok(Vec::from_iter(convert::cluster::state(&found).message))
    }
}

impl Client {
    /// AKS refuses a repeated stop or start, so the cluster is read first.
    async fn switch(&self, cluster: &ClusterRef, kind: OperationKind) -> Result<Operation> {
        let stops = kind == OperationKind::Stop;
        let present = self.existing_cluster(cluster).await?;
        let mut accepted = None;
        if present.is_stopped() != stops || convert::cluster::is_failed_and_stopped(&present) {
            accepted = Some(self.send_power(cluster, stops).await?);
        }
        let handle = operation(kind, cluster, accepted.as_ref());
        Ok(handle.with_payload(&Evidence::about(&present)))
    }

    async fn send_power(&self, cluster: &ClusterRef, stops: bool) -> Result<Accepted> {
        let (name, verb) = if stops {
            ("managed_clusters_stop", "stop")
        } else {
            ("managed_clusters_start", "start")
        };
        let mut segments = self.locate(cluster)?.segments();
        segments.push(verb);
        let request = self.request(name, Method::POST, &segments);
        self.write(region(cluster), request).await
    }
}
