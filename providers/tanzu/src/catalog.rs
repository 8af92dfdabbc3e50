//! What an organisation offers: places, releases, VM classes and packages.

use std::collections::BTreeMap;
use std::sync::Arc;

use anykube_core::provider::{Memo, async_trait, if_present};
use anykube_core::{
    AddonInfo, Catalog, Cluster, ClusterRef, Error, ErrorKind, Fault, Location, MachineType, Result, Scope,
    Version,
};
use anykube_http::Method;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::client::{Client, READS_AT_ONCE};
use crate::error::is_not_served;
use crate::names::{ClusterName, Place};
use crate::{ClusterClass, convert, wire};

/// Entries in the list of management clusters that stand for clusters from elsewhere.
const PSEUDO_MANAGEMENT_CLUSTERS: [&str; 3] = ["attached", "eks", "aks"];

#[derive(Default)]
pub(crate) struct Catalogs {
    places: Memo<(), Vec<Place>>,
    offers: Memo<Place, wire::Offer>,
    global_namespaces: Memo<ClusterName, String>,
    pub(crate) classes: Memo<Place, Vec<ClusterClass>>,
}

impl Catalogs {
    pub(crate) fn clear(&self) {
        self.places.clear();
        self.offers.clear();
        self.global_namespaces.clear();
        self.classes.clear();
    }
}

impl Client {
    /// The place that a scope names, if it names one.
    fn place_in(&self, scope: &Scope) -> Result<Option<Place>> {
        if scope.project.is_some() && scope.project != self.project {
            return Err(Error::invalid("this cloud takes its project with the credentials")
                .with_hint("set PROJECT_ID"));
        }
        scope.location.as_deref().map(Place::parse).transpose()
    }

    pub(crate) fn required_place(&self, scope: &Scope) -> Result<Place> {
        self.place_in(scope)?.ok_or_else(|| {
            Error::invalid("this list depends on the location")
                .with_hint("give one as management-cluster/provisioner")
        })
    }

    pub(crate) async fn places_in(&self, scope: &Scope) -> Result<Vec<Place>> {
        match self.place_in(scope)? {
            Some(place) => Ok(vec![place]),
            None => Ok(self.places().await?.to_vec()),
        }
    }

    async fn places(&self) -> Result<Arc<Vec<Place>>> {
        let read = async {
            let request = self.request("ManagementClusterResourceService_List", Method::Get);
            let all = self.read_all::<wire::Unread>(request.path("/managementclusters", &[])).await?;
            let names = all.into_iter().map(|found| found.full_name.name);
            let real: Vec<_> =
                names.filter(|name| !PSEUDO_MANAGEMENT_CLUSTERS.contains(&name.as_str())).collect();
            stream::iter(real).map(|name| self.places_of(name)).buffered(READS_AT_ONCE).try_concat().await
        };
        self.catalogs.places.get((), read).await
    }

    async fn places_of(&self, management_cluster: String) -> Result<Vec<Place>> {
        let request = self
            .request("ProvisionerResourceService_List", Method::Get)
            .path("/managementclusters/{}/provisioners", &[&management_cluster]);
        let place = |found: wire::Object<wire::Unread>| Place {
            management_cluster: management_cluster.clone(),
            provisioner: found.full_name.name,
        };
        Ok(self.read_all(request).await?.into_iter().map(place).collect())
    }

    /// Turns a listing's "not found" into the fault of a wrong location, so that it is not taken for a cluster's.
    pub(crate) async fn in_place<T>(&self, place: &Place, listing: Result<T>) -> Result<T> {
        if let Some(listing) = if_present(listing).map_err(|error| error.with_resource(place))? {
            return Ok(listing);
        }
        let known = self.places().await.unwrap_or_default();
        let fault =
            Fault::unknown("location", "location", &place.to_string(), known.iter().map(Place::to_string));
        Err(fault.into_error(ErrorKind::Invalid))
    }

    /// Empty where the server has no such list, or keeps it from this user.
    pub(crate) async fn offer(&self, place: &Place) -> Result<Arc<wire::Offer>> {
        let read = async {
            let request = self
                .request("Cluster_GetOptions", Method::Get)
                .path("/clusters:options", &[])
                .query("managementClusterName", &place.management_cluster)
                .query("provisionerName", &place.provisioner);
            match self.json::<wire::OptionsReply>(request).await {
                Ok(reply) => Ok(reply.tkg_service_vsphere_options),
                Err(error) if is_not_served(&error) || error.kind() == ErrorKind::Permission => {
                    Ok(wire::Offer::default())
                }
                Err(error) => Err(error.with_resource(place)),
            }
        };
        self.catalogs.offers.get(place.clone(), read).await
    }

    /// The release to send for a wanted version. Where there is no list, the platform judges what was written.
    pub(crate) async fn release(&self, place: &Place, wanted: &Version) -> Result<String> {
        let version = self.resolve_version(&Scope::at(place.to_string()), wanted).await?;
        Ok(format!("v{}", version.as_str().trim_start_matches(['v', 'V'])))
    }

    /// The namespace whose packages every other namespace can install.
    pub(crate) async fn global_namespace(&self, cluster: &ClusterName) -> Result<String> {
        let read = async {
            let request = self.search_inventory("TanzuPackageResourceService_List", cluster);
            let listed = if_present(self.read_all::<wire::Unread>(request.path("/tanzupackage", &[])).await)?;
            let ours = listed.into_iter().flatten().find(|item| cluster.place.holds(&item.full_name));
            match ours.map(|item| item.status.package_repository_global_namespace) {
                Some(namespace) if !namespace.is_empty() => Ok(namespace),
                _ => Err(self.packages_not_ready(cluster).await?),
            }
        };
        Ok(self.catalogs.global_namespaces.get(cluster.clone(), read).await?.to_string())
    }

    async fn packages(
        &self,
        cluster: &ClusterName,
        namespace: &str,
        package: &str,
    ) -> Result<Vec<wire::Package>> {
        let request = self
            .search_inventory("PackageResourceService_List", cluster)
            .path("/namespaces/{}/tanzupackage/metadatas/{}/packages", &[namespace, package]);
        let mut packages: Vec<wire::Package> = self.read_all(request).await?;
        packages.retain(|found| cluster.place.holds(&found.full_name));
        packages.sort_by_cached_key(|found| precedence(found.name()));
        Ok(packages)
    }

    /// The versions of a package that an install in `namespace` can have, oldest first.
    pub(crate) async fn package_versions(
        &self,
        cluster: &ClusterName,
        package: &str,
        namespace: &str,
    ) -> Result<Vec<String>> {
        let global = self.global_namespace(cluster).await?;
        let mut packages = if_present(self.packages(cluster, &global, package).await)?.unwrap_or_default();
        if packages.is_empty() && namespace != global {
            packages = if_present(self.packages(cluster, namespace, package).await)?.unwrap_or_default();
        }
        Ok(packages.into_iter().map(|found| found.full_name.name).collect())
    }
}

/// Orders package versions so that the last is the newest that is no pre-release, if there is one.
fn precedence(text: &str) -> (bool, Option<Version>) {
    (!text.split('+').next().unwrap_or(text).contains('-'), text.parse().ok())
}

fn listed<T>(items: Vec<T>, what: &str) -> Result<Vec<T>> {
    if items.is_empty() {
        Err(Error::unsupported(&format!("list the {what} of this location")))
    } else {
        Ok(items)
    }
}

#[async_trait]
impl Catalog for Client {
    async fn locations(&self) -> Result<Vec<Location>> {
        Ok(self.places().await?.iter().map(|place| Location::new(place.to_string())).collect())
    }

    async fn versions(&self, scope: &Scope) -> Result<Vec<Version>> {
        let offer = self.offer(&self.required_place(scope)?).await?;
        let mut versions: Vec<_> =
            offer.virtual_machine_images.iter().filter_map(|image| convert::version(&image.name)).collect();
        versions.sort();
        versions.dedup();
        listed(versions, "versions")
    }

    async fn upgrades(&self, cluster: &Cluster, from: &Version) -> Result<Option<Vec<Version>>> {
        let mut versions = self.versions(&Scope::at(&cluster.location)).await?;
        versions.retain(|to| from.is_one_hop_to(to));
        Ok(Some(versions))
    }

    async fn machine_types(&self, scope: &Scope) -> Result<Vec<MachineType>> {
        let offer = self.offer(&self.required_place(scope)?).await?;
        listed(
            offer.virtual_machine_classes.iter().map(|class| MachineType::new(&class.name)).collect(),
            "VM classes",
        )
    }

    /// The packages in a cluster's global repositories, by their full names.
    async fn addons(&self, _: &Scope, cluster: Option<&ClusterRef>) -> Result<Vec<AddonInfo>> {
        let cluster =
            ClusterName::of(cluster.ok_or_else(|| Error::unsupported("list packages without a cluster"))?)?;
        let packages = match self.packages(&cluster, &self.global_namespace(&cluster).await?, "*").await {
            Err(error) if is_not_served(&error) => Vec::new(),
            other => other?,
        };
        let newest: BTreeMap<_, _> =
            packages.iter().map(|found| (&found.full_name.metadata_name, found)).collect();
        let info = |(name, package): (&String, &wire::Package)| {
            let mut info = AddonInfo::new(name);
            (info.version, info.config_schema) =
                (Some(package.name().into()), package.spec.values_schema.decode());
            info
        };
        listed(newest.into_iter().map(info).collect(), "packages")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_package_is_no_pre_release() {
        let sorted = ["3.0.0-rc.1", "1.9.5+vmware.1-tkg.1", "1.10.0+vmware.1-tkg.1", "1.10.0+vmware.1-tkg.2"];
        assert!(sorted.is_sorted_by_key(|text| precedence(text)));
    }
}
