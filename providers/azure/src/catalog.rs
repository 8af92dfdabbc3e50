//! What Azure offers: regions, versions by support plan, machine types and add-ons.

pub(crate) mod versions;

use std::sync::Arc;

use anykube_core::provider::names::is_dns_label;
use anykube_core::provider::reply::unless_default;
use anykube_core::provider::{Memo, async_trait};
use anykube_core::{
    AddonInfo, Catalog, Cluster, ClusterRef, Error, ErrorKind, Fault, Location, MachineType,
    Options, Result, Scope, Version,
};
use anykube_http::Method;

use self::versions::Offer;
use crate::client::Client;
use crate::listing::ListingCost;
use crate::names::{PROVIDER, region};
use crate::poll::job::Pauses;
use crate::rules::stated;
use crate::wire::catalog::{Region, Sku, UpgradeProfile, Versions};
use crate::{SupportPlan, rules};

/// The option, and the qualifier of a scope, that names a support plan.
pub(crate) const SUPPORT_PLAN: &str = "supportPlan";

/// A machine type in one region.
struct Size {
    kind: MachineType,
    /// The zones that have it, unless the listing does not say.
    zones: Option<Vec<String>>,
}

/// What a client's copies share.
#[derive(Debug, Default)]
pub(crate) struct Caches {
    locations: Memo<(), Vec<Location>>,
    offers: Memo<String, Offer>,
    /// By region, running version, and whether the cluster has long-term support.
    upgrade_profiles: Memo<(String, Version, bool), Vec<Version>>,
    machine_types: Memo<String, Vec<Size>>,
    /// Whether each resource group is known to be missing.
    pub missing_groups: Memo<String, bool>,
    pub listing_cost: ListingCost,
    pub job_pauses: Pauses,
}

impl Caches {
    pub(crate) fn clear(&self) {
        self.locations.clear();
        self.offers.clear();
        self.upgrade_profiles.clear();
        self.machine_types.clear();
        self.missing_groups.clear();
    }
}

/// The scope's support plan, or else that in a cluster's options.
pub(crate) fn support_plan(scope: &Scope, options: &Options) -> SupportPlan {
    let qualifier = scope.qualifiers.get(SUPPORT_PLAN).map(String::as_str);
    match qualifier.or(stated(options, SUPPORT_PLAN)) {
        Some("AKSLongTermSupport") => SupportPlan::LongTermSupport,
        _ => SupportPlan::KubernetesOfficial,
    }
}

fn region_of(scope: &Scope) -> Result<&str> {
    let message = match scope.location.as_deref() {
        Some(region) if is_dns_label(region) => return Ok(region),
        Some(other) => format!("unknown location `{other}`"),
        None => "what AKS offers depends on the region".to_owned(),
    };
    Err(Error::invalid(message).with_hint("name a region, such as eastus"))
}

/// Credentials whose rights end at a resource group can still plan, and leave these checks to AKS.
fn unsupported_if_forbidden(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Permission => error.with_kind(ErrorKind::Unsupported),
        _ => error,
    }
}

/// `None` for anything but a size of machine that the subscription can have in the region.
fn size(sku: &Sku, region: &str) -> Option<Size> {
    for restriction in &sku.restrictions {
        let is_here = restriction
            .values
            .iter()
            .any(|it| it.eq_ignore_ascii_case(region));
        if is_here && restriction.kind.eq_ignore_ascii_case("Location") {
            return None;
        }
    }
    if !sku.resource_type.eq_ignore_ascii_case("virtualMachines") {
        return None;
    }
    let mut found = MachineType::new(&sku.name);
    // Azure takes any letter case, and many people write lower case.
    found.id = Some(sku.name.to_lowercase());
    for capability in &sku.capabilities {
        match capability.name.as_str() {
            "vCPUs" => found.cpus = capability.value.parse().ok(),
            "MemoryGB" => {
                let gib = capability.value.parse::<f64>().ok();
                found.memory_mib = gib.map(|gib| (gib * 1024.0) as u64);
            }
            _ => {}
        }
    }
    let mut places = sku.location_info.iter();
    let here = places.find(|place| place.location.eq_ignore_ascii_case(region));
    Some(Size {
        kind: found,
        zones: here.map(|place| place.zones.clone()),
    })
}

impl Client {
    /// The versions of the scope's region, or `None` without the right to list them.
    pub(crate) async fn offer(&self, scope: &Scope) -> Result<Option<Arc<Offer>>> {
        let region = region_of(scope)?;
        let segments = [
            "providers",
            PROVIDER,
            "locations",
            region,
            "kubernetesVersions",
        ];
        let read = async {
            let operation = "managed_clusters_list_kubernetes_versions";
            let request = self.request(operation, Method::GET, &segments);
            Ok(Offer::from(
                self.json::<Versions>(Some(region), request).await?,
            ))
        };
        match self.caches.offers.get(region.into(), read).await {
            Err(error) if error.kind() == ErrorKind::Permission => Ok(None),
            found => found.map(Some),
        }
    }

    /// The next versions of a cluster whose own is not listed. Its like share the answer.
    async fn profile_upgrades(&self, cluster: &Cluster, running: &Version) -> Result<Vec<Version>> {
        let reference = cluster.reference();
        let read = async {
            let mut segments = self.locate(&reference)?.segments();
            segments.extend(["upgradeProfiles", "default"]);
            let operation = "managed_clusters_get_upgrade_profile";
            let request = self.request(operation, Method::GET, &segments);
            let profile: UpgradeProfile = self.json(region(&reference), request).await?;
            let mut versions = Vec::new();
            for upgrade in profile.properties.control_plane_profile.upgrades {
                if !upgrade.is_preview {
                    versions.extend(upgrade.kubernetes_version.parse::<Version>().ok());
                }
            }
            Ok(versions)
        };
        let plan = support_plan(&cluster.scope, &cluster.options);
        let is_long_term = plan == SupportPlan::LongTermSupport;
        let key = (cluster.location.clone(), running.clone(), is_long_term);
        Ok(self.caches.upgrade_profiles.get(key, read).await?.to_vec())
    }

    async fn read_locations(&self) -> Result<Vec<Location>> {
        let first = self.request("subscriptions_list_locations", Method::GET, &["locations"]);
        let mut locations = Vec::new();
        for found in self
            .pages(None, first, |it: &Region| it.name.clone())
            .await?
        {
            // These are geographies, such as `europe`.
            if !found.metadata.region_type.eq_ignore_ascii_case("Logical") {
                let mut location = Location::new(found.name);
                location.description = unless_default(found.display_name);
                locations.push(location);
            }
        }
        locations.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(locations)
    }

    /// The region's zones that have a machine type, or `None` if that cannot be told.
    pub(crate) async fn zones_with(&self, name: &str, region: &str) -> Result<Option<Vec<String>>> {
        let sizes = match self.sizes(region).await {
            Err(error) if error.kind() == ErrorKind::Permission => return Ok(None),
            found => found?,
        };
        let size = sizes
            .iter()
            .find(|it| it.kind.name.eq_ignore_ascii_case(name));
        Ok(size.and_then(|size| size.zones.clone()))
    }

    async fn sizes(&self, region: &str) -> Result<Arc<Vec<Size>>> {
        let read = self.read_sizes(region);
        self.caches.machine_types.get(region.into(), read).await
    }

    async fn read_sizes(&self, region: &str) -> Result<Vec<Size>> {
        let segments = ["providers", "Microsoft.Compute", "skus"];
        let first = self
            .request("resource_skus_list", Method::GET, &segments)
            .query("$filter", format!("location eq '{region}'"));
        let id = |sku: &Sku| format!("{}/{}", sku.resource_type, sku.name);
        let skus = self.pages(None, first, id).await?;
        Ok(skus.iter().filter_map(|sku| size(sku, region)).collect())
    }
}

#[async_trait]
impl Catalog for Client {
    async fn locations(&self) -> Result<Vec<Location>> {
        let found = self.caches.locations.get((), self.read_locations()).await;
        Ok(found.map_err(unsupported_if_forbidden)?.to_vec())
    }

    async fn versions(&self, scope: &Scope) -> Result<Vec<Version>> {
        let Some(offer) = self.offer(scope).await? else {
            let message = "these credentials may not list the region's versions";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        Ok(offer.versions(support_plan(scope, &Options::default())))
    }

    async fn resolve_version(&self, scope: &Scope, wanted: &Version) -> Result<Version> {
        let Some(offer) = self.offer(scope).await? else {
            return Ok(wanted.clone());
        };
        let newest = |plan| wanted.newest_in(&offer.versions(plan)).cloned();
        let found = newest(support_plan(scope, &Options::default()));
        if found.is_ok() || newest(SupportPlan::LongTermSupport).is_err() {
            return found;
        }
        let message = format!("version {wanted} is not on offer without long-term support");
        let hint = "choose a newer one, or set the options `tier: Premium` and \
                    `supportPlan: AKSLongTermSupport`";
        Err(Fault::new("version", message)
            .hint(hint)
            .into_error(ErrorKind::Invalid))
    }

    async fn upgrades(&self, cluster: &Cluster, from: &Version) -> Result<Option<Vec<Version>>> {
        self.upgrades_in(&cluster.scope, cluster, from).await
    }

    async fn upgrades_in(
        &self,
        scope: &Scope,
        cluster: &Cluster,
        from: &Version,
    ) -> Result<Option<Vec<Version>>> {
        let offer = self.offer(&cluster.scope).await?.unwrap_or_default();
        let candidates = match offer.listed_upgrades(from) {
            Some(listed) => listed.to_vec(),
            None if cluster.version.as_ref() == Some(from) => {
                self.profile_upgrades(cluster, from).await?
            }
            None => return Ok(None),
        };
        let plan = support_plan(scope, &cluster.options);
        Ok(Some(offer.hops(plan, from, &candidates)))
    }

    async fn machine_types(&self, scope: &Scope) -> Result<Vec<MachineType>> {
        let found = self.sizes(region_of(scope)?).await;
        let sizes = found.map_err(unsupported_if_forbidden)?;
        Ok(sizes.iter().map(|size| size.kind.clone()).collect())
    }

    async fn addons(&self, _: &Scope, _: Option<&ClusterRef>) -> Result<Vec<AddonInfo>> {
        Ok(rules::addon::catalog())
    }
}
