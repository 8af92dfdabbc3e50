//! Creating a cluster. The call is also the one that updates, so it must never meet a namesake.

use anykube_core::provider::{Rules, secrets};
use anykube_core::{
    Catalog, ClusterRef, CreateCluster, Error, ErrorKind, Operation, OperationKind, Phase, Result,
};
use anykube_http::Method;

use crate::client::Client;
use crate::error::is_precondition;
use crate::listing::explain_missing_group;
use crate::names::Located;
use crate::options::fields::WINDOWS;
use crate::poll::cluster::Evidence;
use crate::poll::operation;
use crate::rules::{AzureRules, RESOURCE_GROUP, stated};
use crate::{convert, draft, review};

impl Client {
    pub(super) async fn create(&self, request: &CreateCluster) -> Result<Operation> {
        let spec = &request.spec;
        Error::check(review::cluster::faults(spec, None))?;
        if WINDOWS
            .iter()
            .any(|window| spec.options.values().contains_key(*window))
        {
            let error = Error::invalid("the create call carries no maintenance window");
            return Err(error.with_hint("set it by an update, as an apply does"));
        }
        let version = self
            .resolve_version(&AzureRules.catalog_scope(spec), &spec.version)
            .await?;
        let body = draft::cluster::creation(request, &version)?;
        let located = Located {
            group: stated(&spec.options, RESOURCE_GROUP).unwrap_or_default(),
            name: &spec.name,
        };
        let cluster = located.reference(self.subscription(), &spec.location);

        // The header is documented, but no recording shows it at work. So both guards stay.
        self.check_name_is_free(&cluster).await?;
        let put = self
            .request(
                "managed_clusters_create_or_update",
                Method::PUT,
                &located.segments(),
            )
            .header("If-None-Match", "*")
            .json(&body)
            .conceal_json(&secrets::texts_in("cluster", &body));
        match self.write(Some(&spec.location), put).await {
            Ok(accepted) => {
                let handle = operation(OperationKind::Create, &cluster, Some(&accepted));
                Ok(handle.with_payload(&Evidence::of_creation(&accepted.body)))
            }
            Err(error) if is_precondition(&error) => Err(name_is_taken(&cluster)),
            Err(error) if error.kind() == ErrorKind::Busy => {
                // It may be busy with its own creation.
                self.check_name_is_free(&cluster).await?;
                Err(error)
            }
            Err(error) => Err(explain_missing_group(error)),
        }
    }

    async fn check_name_is_free(&self, cluster: &ClusterRef) -> Result<()> {
        match self.read_cluster(cluster).await? {
            None => Ok(()),
            Some(found) if convert::cluster::state(&found).phase == Phase::Deleting => {
                let message = "a cluster of this name is still being deleted";
                Err(Error::new(ErrorKind::Busy, message))
            }
            Some(_) => Err(name_is_taken(cluster)),
        }
    }
}

fn name_is_taken(cluster: &ClusterRef) -> Error {
    let message = format!("the resource group already has a cluster of this name, {cluster}");
    Error::new(ErrorKind::AlreadyExists, message)
}
