//! When clusters were created. AKS's replies lack that, and Resource Manager's own listing has it.

use std::collections::HashMap;

use anykube_core::{Cluster, Result};
use anykube_http::Method;

use crate::client::Client;
use crate::names::PROVIDER;
use crate::wire::Resource;

impl Client {
    /// Dates those of `clusters` that the subscription or `group` lists. They have to be read
    /// first, so that a cluster which is made again meanwhile does not get its predecessor's age.
    pub(crate) async fn add_dates(
        &self,
        group: Option<&str>,
        clusters: &mut [Cluster],
    ) -> Result<()> {
        if clusters.iter().all(|cluster| cluster.created.is_some()) {
            return Ok(());
        }
        let request = match group {
            Some(group) => {
                let segments = ["resourceGroups", group, "resources"];
                self.request("resources_list_by_resource_group", Method::GET, &segments)
            }
            None => self.request("resources_list", Method::GET, &["resources"]),
        };
        let filter = format!("resourceType eq '{PROVIDER}/managedClusters'");
        let request = request
            .query("$filter", filter)
            .query("$expand", "createdTime");
        let mut dates = HashMap::new();
        for resource in self.pages(None, request, lower_id).await? {
            dates.insert(lower_id(&resource), resource.created_time);
        }
        for cluster in clusters {
            if cluster.created.is_none()
                && let Some(date) = dates.get(cluster.id.as_str())
            {
                cluster.created = date.parse().ok();
            }
        }
        Ok(())
    }
}

fn lower_id(resource: &Resource) -> String {
    resource.id.to_lowercase()
}
