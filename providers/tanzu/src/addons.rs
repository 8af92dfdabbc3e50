//! Add-ons, which here are package installs.

use std::collections::BTreeSet;

use anykube_core::provider::Fingerprint;
use anykube_core::provider::async_trait;
use anykube_core::provider::if_present;
use anykube_core::{
    Addon, AddonConfig, AddonId, AddonLifecycle, AddonSpec, ClusterRef, Error, ErrorKind, Fault, Operation,
    OperationKind, Phase, Result,
};
use anykube_http::{Method, Request};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::client::{Client, conceal};
use crate::error::{is_not_served, unless_gone};
use crate::names::{ClusterName, Namespaced};
use crate::poll::Evidence;
use crate::rules::check_addon;
use crate::{AddonOptions, RoleBindingScope, convert, variables, wire};

const DEFAULT_NAMESPACE: &str = "default";

pub(crate) fn install_name(name: &str, options: &AddonOptions) -> Namespaced {
    Namespaced {
        namespace: options.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE).into(),
        name: name.into(),
    }
}

pub(crate) fn package_name(name: &str, options: &AddonOptions) -> String {
    let usual = || if name.contains('.') { name.into() } else { format!("{name}.tanzu.vmware.com") };
    options.package.clone().unwrap_or_else(usual)
}

pub(crate) fn unknown_package(path: &str, package: &str) -> Fault {
    Fault::new(path, format!("no repository of the cluster offers the package `{package}`"))
        .hint("check the name, or add its package repository first")
}

/// Whether a constraint names one version, and not a range.
pub(crate) fn is_exact(constraint: &str) -> bool {
    let numbers: Vec<_> = constraint.split(['+', '-']).next().unwrap_or_default().split('.').collect();
    numbers.len() == 3
        && numbers.iter().all(|part| part.parse::<u64>().is_ok())
        && !constraint.contains([' ', '|'])
}

/// Whether `version` meets an exact constraint, which may leave out the build after the `+`.
pub(crate) fn satisfies(version: &str, constraint: &str) -> bool {
    version.strip_prefix(constraint).is_some_and(|rest| rest.is_empty() || rest.starts_with('+'))
}

#[async_trait]
impl AddonLifecycle for Client {
    async fn list(&self, cluster: &ClusterRef) -> Result<Vec<Addon>> {
        let installs = self
            .in_all_namespaces("InstallResourceService_List", "installs", &ClusterName::of(cluster)?)
            .await?;
        Ok(installs.iter().map(convert::addon).collect())
    }

    async fn get(&self, cluster: &ClusterRef, addon: &AddonId) -> Result<Option<Addon>> {
        let install = self.install_view(&ClusterName::of(cluster)?, &Namespaced::parse(addon)?).await?;
        Ok(install.as_ref().map(convert::addon))
    }

    async fn install(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        let wanted = Wanted::new(cluster, spec)?;
        let Wanted { cluster, name, options, .. } = &wanted;
        let package = package_name(&spec.name, options);
        let mut install = wire::Install::new(name.full_name(cluster), wire::InstallSpec::default());
        if spec.version.is_none() {
            // An open range would upgrade by itself later, so the newest version is pinned.
            let newest = self.package_versions(cluster, &package, &name.namespace).await?.pop();
            install.spec.package_ref.version_selection.constraints = newest.ok_or_else(|| {
                Error::from_faults(ErrorKind::Invalid, vec![unknown_package("options.package", &package)])
            })?;
        }
        install.spec.package_ref.package_metadata_name = package;
        install.spec.role_binding_scope = RoleBindingScope::Cluster.word().into();
        wanted.write(&mut install.spec);

        let post = self
            .at_inventory("InstallResourceService_Create", Method::Post, cluster)
            .path("/namespaces/{}/tanzupackage/installs", &[&name.namespace]);
        self.create_packaged(cluster, name, with_install(post, &install)).await?;
        Ok(wanted.operation(OperationKind::Create).with_payload(&wanted.evidence()))
    }

    async fn update(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        let wanted = Wanted::new(cluster, spec)?;
        let Wanted { cluster, name, options, .. } = &wanted;
        let change = |install: &mut wire::Install| {
            refuse_if_platforms(&install.status)?;
            if options
                .package
                .as_ref()
                .is_some_and(|package| *package != install.spec.package_ref.package_metadata_name)
            {
                return Err(
                    Error::unsupported("change the package of an install").with_hint("uninstall it first")
                );
            }
            wanted.write(&mut install.spec);
            Ok(())
        };
        let get = self.at_install("InstallResourceService_Get", Method::Get, cluster, name);
        let put = |_: &wire::Install, install| {
            with_install(
                self.at_install("InstallResourceService_Update", Method::Put, cluster, name),
                &install,
            )
        };
        let written = match self.rewrite(get, put, change).await {
            Ok(written) => written,
            Err(error) => return Err(self.judge_refusal(cluster, error.with_resource(name)).await),
        };
        let evidence = Evidence { disturbs: written.after.is_some(), ..wanted.evidence() };
        Ok(wanted.operation(OperationKind::Update).with_payload(&evidence))
    }

    async fn uninstall(&self, cluster: &ClusterRef, spec: &AddonSpec) -> Result<Operation> {
        let (cluster, name) = (ClusterName::of(cluster)?, install_name(&spec.name, &spec.options.get()?));
        let operation = cluster.operation(OperationKind::Delete).addon(name.to_string());
        let Some(install) = self.install_view(&cluster, &name).await? else {
            return Ok(operation.finished());
        };
        refuse_if_platforms(&install.status).map_err(|error| error.with_resource(&name))?;
        if convert::package_state(&install.status).phase != Phase::Deleting {
            let delete = self.at_install("InstallResourceService_Delete", Method::Delete, &cluster, &name);
            if let Err(error) = if_present(self.send(delete).await) {
                return Err(self.judge_refusal(&cluster, error.with_resource(&name)).await);
            }
        }
        Ok(operation.with_payload(&Evidence { uid: install.meta.uid, ..Evidence::default() }))
    }
}

/// An add-on's spec, checked and with its values read.
struct Wanted {
    cluster: ClusterName,
    name: Namespaced,
    options: AddonOptions,
    version: Option<String>,
    values: Option<AddonConfig>,
}

impl Wanted {
    fn new(cluster: &ClusterRef, spec: &AddonSpec) -> Result<Self> {
        let cluster = ClusterName::of(cluster)?;
        check_addon(&cluster, spec)?;
        let options = spec.options.get()?;
        let (name, version) = (install_name(&spec.name, &options), spec.version.clone());
        Ok(Self { cluster, name, options, version, values: spec.wanted_config()? })
    }

    fn write(&self, spec: &mut wire::InstallSpec) {
        if let Some(version) = &self.version {
            spec.package_ref.version_selection.constraints = version.clone();
        }
        if let Some(scope) = self.options.role_binding_scope {
            spec.role_binding_scope = scope.word().into();
        }
        if let Some(values) = &self.values {
            variables::merge_changes(&mut spec.inline_values, values.expose());
        }
    }

    fn operation(&self, kind: OperationKind) -> Operation {
        self.cluster.operation(kind).addon(self.name.to_string())
    }

    fn evidence(&self) -> Evidence {
        let values = self.values.as_ref().map(|values| Fingerprint::of(values.expose()));
        Evidence { constraint: self.version.clone(), values, ..Evidence::default() }
    }
}

/// Any of an install's values may be a secret, so none may come back in an error.
fn with_install(request: Request, install: &wire::Install) -> Request {
    conceal(request.json(&json!({"install": install})), &install.spec.inline_values)
}

pub(crate) fn refuse_if_platforms(status: &wire::Status) -> Result<()> {
    if convert::is_platform_owned(status) {
        return Err(Error::new(
            ErrorKind::Refused,
            "Tanzu Mission Control owns or uses this, so it is left alone",
        ));
    }
    Ok(())
}

impl Client {
    fn at_install(
        &self,
        operation: &'static str,
        method: Method,
        cluster: &ClusterName,
        name: &Namespaced,
    ) -> Request {
        self.at_inventory(operation, method, cluster)
            .path("/namespaces/{}/tanzupackage/installs/{}", &[&name.namespace, &name.name])
    }

    pub(crate) async fn install_view(
        &self,
        cluster: &ClusterName,
        name: &Namespaced,
    ) -> Result<Option<wire::Install>> {
        let request = self.at_install("InstallResourceService_Get", Method::Get, cluster, name);
        let is_listed = self.lists_packaged("InstallResourceService_List", "installs", cluster, name);
        self.read(request, Box::pin(is_listed)).await.map_err(|error| error.with_resource(name))
    }

    /// Whether its namespace lists an install or repository.
    pub(crate) async fn lists_packaged(
        &self,
        operation: &'static str,
        kind: &str,
        cluster: &ClusterName,
        name: &Namespaced,
    ) -> Result<bool> {
        let listing = self
            .search_inventory(operation, cluster)
            .path("/namespaces/{}/tanzupackage/{}", &[&name.namespace, kind]);
        let listed = self.lists(listing, &cluster.place, &name.name).await;
        Ok(unless_gone(listed, Box::pin(self.is_in_inventory(cluster))).await?.unwrap_or(false))
    }

    /// Creates an install or repository. "Not found" may be about the inventory view, which comes late.
    pub(crate) async fn create_packaged(
        &self,
        cluster: &ClusterName,
        name: &Namespaced,
        post: Request,
    ) -> Result<()> {
        match self.send(post).await {
            Ok(_) => Ok(()),
            Err(error) if error.is_not_found() && self.inventory(cluster).await?.is_none() => {
                Err(self.packages_not_ready(cluster).await?)
            }
            Err(error) => Err(self.judge_refusal(cluster, error.with_resource(name)).await),
        }
    }

    /// A cluster's installs or repositories. Where the server takes no wildcard for the namespace, only the usual
    /// namespaces can be searched.
    pub(crate) async fn in_all_namespaces<S>(
        &self,
        operation: &'static str,
        kind: &str,
        cluster: &ClusterName,
    ) -> Result<Vec<wire::Object<S>>>
    where
        wire::Object<S>: DeserializeOwned,
    {
        let list = |namespace: &str| {
            let request = self.search_inventory(operation, cluster);
            self.read_all(request.path("/namespaces/{}/tanzupackage/{}", &[namespace, kind]))
        };
        let mut all = match list("*").await {
            Err(error) if is_not_served(&error) => Vec::new(),
            other => other.map_err(|error| error.with_resource(cluster))?,
        };
        if all.is_empty() {
            if self.inventory(cluster).await?.is_none() {
                return self.required_view(cluster).await.map(|_| all);
            }
            let global = self.global_namespace(cluster).await?;
            for namespace in BTreeSet::from([DEFAULT_NAMESPACE, "tanzu-system", &global]) {
                all.extend(if_present(list(namespace).await)?.into_iter().flatten());
            }
        }
        all.retain(|item| cluster.place.holds(&item.full_name));
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_told_from_exact_versions() {
        assert!(["1.2.0", "1.2.0+vmware.1-tkg.1", "3.0.0-rc.1"].into_iter().all(is_exact));
        assert!(
            ![">=1.2.0", "1.x", "1.2.x", "1.2.0 || 2.0.0", "1.2.0-a <2.0.0", ""].into_iter().any(is_exact)
        );
        assert!(satisfies("1.2.1+vmware.1", "1.2.1") && !satisfies("1.2.10", "1.2.1"));
    }
}
