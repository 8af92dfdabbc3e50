//! The checks that refuse a lifecycle request before anything is written.

use crate::model::marks;
use crate::policy::diff::Diff;
use crate::policy::in_place::{Resource, in_place_fault};
use crate::provider::Rules;
use crate::{
    AddonSpec, Cluster, ClusterSpec, ClusterUpdate, CreateCluster, CreateNodePool, DeleteCluster,
    Error, ErrorKind, Fault, Feature, KubeconfigRequest, NodePool, NodePoolSpec, NodePoolUpdate,
    Options, Pools, RemoveNode, Result, Scaling,
};

const PLACEHOLDER: &str = "any";

impl CreateCluster {
    /// `Ok` if a cloud with these rules can take this request.
    ///
    /// # Errors
    /// `Invalid` for a bad owner, for the spec's [faults](crate::ClusterSpec::faults), and for a
    /// pool, size or machine type that a new cluster needs and lacks.
    pub(crate) fn check(&self, rules: &dyn Rules) -> Result<()> {
        marks::check_owner(&self.owner)?;
        let mut faults = self.spec.faults(rules);
        faults.extend(rules.constraints().owner_fault(&self.owner));
        faults.extend(cluster_omissions(rules, &self.spec));
        faults.extend(self.spec.ambiguities());
        Error::check(faults)
    }
}

impl ClusterUpdate {
    /// `Ok` if a cloud with these rules can make this change to `cluster` in place.
    ///
    /// # Errors
    /// `Unsupported` or `Invalid`, naming what cannot be done.
    pub(crate) fn check(&self, rules: &dyn Rules, cluster: &Cluster) -> Result<()> {
        self.owner.as_deref().map_or(Ok(()), marks::check_owner)?;
        require(
            rules,
            [
                (
                    self.name.as_ref().is_some_and(|name| *name != cluster.name),
                    Feature::RenameCluster,
                ),
                (
                    self.owner.is_some() && self.owner != cluster.owner,
                    Feature::MarkExisting,
                ),
                (self.protect == Some(true), Feature::StoredProtection),
            ],
        )?;
        let mut asked = placeholder_spec()?;
        asked.name = self.name.clone().unwrap_or(asked.name);
        asked.tags = self.tags.clone();
        asked.options = self.options.clone();
        // An option may need another that this update leaves as it is.
        if !asked.options.is_empty() {
            asked.options = cluster.options.overlaid(&self.options);
        }
        let stated = |fault: &Fault| match fault.path.split(['.', '[']).next() {
            Some("name") => self.name.is_some(),
            Some("tags") => true,
            Some("options") => !about_other_option(&fault.path, &self.options),
            _ => false,
        };
        Error::check(
            asked
                .setting_faults(rules)
                .into_iter()
                .chain(asked.ambiguities())
                .filter(stated)
                .collect(),
        )?;
        check_in_place(rules, Resource::Cluster, &self.diff(rules, cluster))
    }
}

impl DeleteCluster {
    /// `Ok` if a cloud with these rules can delete in this way.
    ///
    /// # Errors
    /// `Unsupported`, naming what it cannot do.
    pub(crate) fn check(&self, rules: &dyn Rules) -> Result<()> {
        require(
            rules,
            [
                (
                    self.delete_associated || !self.retain.is_empty(),
                    Feature::AssociatedResources,
                ),
                (self.force, Feature::ForceDelete),
            ],
        )
    }
}

impl KubeconfigRequest {
    /// `Ok` if a cloud with these rules can give such a kubeconfig.
    ///
    /// # Errors
    /// `Invalid` for two endpoints, and `Unsupported`, naming what it cannot do.
    pub(crate) fn check(&self, rules: &dyn Rules) -> Result<()> {
        if self.private && self.dns {
            return Err(Error::invalid(
                "a kubeconfig points at the private endpoint or at the DNS endpoint, not both",
            ));
        }
        require(
            rules,
            [
                (self.lifetime.is_some(), Feature::KubeconfigLifetime),
                (self.private, Feature::PrivateKubeconfig),
                (self.dns, Feature::DnsKubeconfig),
                (self.credentials.is_some(), Feature::KubeconfigCredentials),
                (self.admin, Feature::AdminKubeconfig),
            ],
        )
    }
}

impl CreateNodePool {
    /// `Ok` if a cloud with these rules can create this pool.
    ///
    /// # Errors
    /// `Invalid` for a bad owner, for what the cloud cannot do, and for a missing size or machine
    /// type.
    pub(crate) fn check(&self, rules: &dyn Rules) -> Result<()> {
        self.marks
            .owner
            .as_deref()
            .map_or(Ok(()), marks::check_owner)?;
        let mut faults = pool_faults(rules, self.spec.clone())?;
        faults.extend(omissions(rules, "pool", &self.spec));
        Error::check(faults)
    }
}

impl NodePoolUpdate {
    /// `Ok` if a cloud with these rules can make this change to `pool` in place. Its `cluster` is
    /// only passed on to [`Rules::effect`]. This is for [`Rules::split_pool_update`], whose parts
    /// must not drop what the whole would be refused for.
    ///
    /// # Errors
    /// `Unsupported` or `Invalid`, naming what cannot be done.
    pub fn check(
        &self,
        rules: &dyn Rules,
        cluster: Option<&Cluster>,
        pool: &NodePool,
    ) -> Result<()> {
        self.marks
            .iter()
            .filter_map(|marks| marks.owner.as_deref())
            .try_for_each(marks::check_owner)?;
        let asked = NodePoolSpec {
            name: self.name.clone().unwrap_or_else(|| PLACEHOLDER.into()),
            machine_types: self.machine_types.clone().unwrap_or_default(),
            scaling: self.scaling.or(self.count.map(Scaling::Fixed)),
            labels: self.labels.clone(),
            taints: self.taints.clone(),
            tags: self.tags.clone(),
            options: if self.options.is_empty() {
                self.options.clone()
            } else {
                pool.options.overlaid(&self.options)
            },
        };
        require(
            rules,
            [(
                self.name.as_ref().is_some_and(|name| *name != pool.name),
                Feature::RenamePool,
            )],
        )?;
        let mut faults = pool_faults(rules, asked)?;
        faults.retain(|fault| !about_other_option(&fault.path, &self.options));
        Error::check(faults)?;
        check_in_place(rules, Resource::Pool, &self.diff(rules, cluster, pool))
    }
}

impl RemoveNode {
    /// `Ok` if a cloud with these rules can take a node out in this way. It sends no request.
    ///
    /// # Errors
    /// `Unsupported`, naming what it cannot do.
    pub fn check(&self, rules: &dyn Rules) -> Result<()> {
        rules.capabilities().require(if self.replace {
            Feature::ReplaceNode
        } else {
            Feature::RemoveNode
        })?;
        if rules.constraints().removes_nodes_without_drain && !self.skip_drain {
            let error = Error::unsupported("drain a node that it removes");
            return Err(error.with_hint("drain it with `kubectl drain`, and give `--skip-drain`"));
        }
        Ok(())
    }
}

impl AddonSpec {
    /// `Ok` if a cloud with these rules can take this add-on.
    ///
    /// # Errors
    /// `Invalid`, with the faults that a plan would find offline.
    pub(crate) fn check(&self, rules: &dyn Rules) -> Result<()> {
        rules.capabilities().require(Feature::Addons)?;
        Error::check(faults_within(
            rules,
            &placeholder_spec()?.addon(self.clone()),
            "addons[0]",
            "addon",
        ))
    }
}

/// A cloud's rules judge whole specs, so a part is put into this one, and only its own faults are
/// kept.
fn placeholder_spec() -> Result<ClusterSpec> {
    Ok(ClusterSpec::new(PLACEHOLDER, PLACEHOLDER, "1.0".parse()?))
}

fn pool_faults(rules: &dyn Rules, pool: NodePoolSpec) -> Result<Vec<Fault>> {
    Ok(faults_within(
        rules,
        &placeholder_spec()?.node_pool(pool),
        "nodePools[0]",
        "pool",
    ))
}

fn faults_within(rules: &dyn Rules, spec: &ClusterSpec, part: &str, name: &str) -> Vec<Fault> {
    let own = |fault: Fault| {
        Some(Fault {
            path: format!("{name}{}", fault.path.strip_prefix(part)?),
            ..fault
        })
    };
    spec.setting_faults(rules)
        .into_iter()
        .chain(spec.ambiguities())
        .filter_map(own)
        .collect()
}

/// Whether a fault is in an option that the update does not state, which is the cloud's business.
fn about_other_option(path: &str, stated: &Options) -> bool {
    let key = path
        .split_once("options.")
        .and_then(|(_, rest)| rest.split(['.', '[']).next());
    key.is_some_and(|key| !stated.values().contains_key(key))
}

fn require(rules: &dyn Rules, needs: impl IntoIterator<Item = (bool, Feature)>) -> Result<()> {
    let mut asked = needs.into_iter().filter(|(asked, _)| *asked);
    asked.try_for_each(|(_, feature)| rules.capabilities().require(feature))
}

/// What a new cluster needs beyond a valid spec.
pub(crate) fn cluster_omissions(rules: &dyn Rules, spec: &ClusterSpec) -> Vec<Fault> {
    if spec.node_pools.is_empty() && rules.capabilities().pools != Pools::Any {
        return vec![Fault::new(
            "nodePools",
            "a new cluster on this cloud needs a pool",
        )];
    }
    let pools = spec.node_pools.iter().enumerate();
    pools
        .flat_map(|(index, pool)| omissions(rules, &format!("nodePools[{index}]"), pool))
        .collect()
}

/// What a new pool needs beyond a valid spec.
pub(crate) fn omissions(rules: &dyn Rules, at: &str, pool: &NodePoolSpec) -> Vec<Fault> {
    let mut faults = Vec::new();
    if pool.machine_types.is_empty() && !rules.capabilities().has(Feature::OptionalMachineType) {
        faults.push(Fault::new(
            format!("{at}.machineType"),
            "a new pool needs a machine type",
        ));
    }
    if pool.scaling.is_none() {
        faults.push(Fault::new(at, "a new pool needs `count` or `autoscale`"));
    }
    faults
}

fn check_in_place(rules: &dyn Rules, resource: Resource, diff: &Diff) -> Result<()> {
    let mut faults = Vec::new();
    for (edit, effect) in &diff.changes {
        faults.extend(in_place_fault(rules, resource, edit, effect));
    }
    if faults.is_empty() {
        return Ok(());
    }
    Err(Error::from_faults(ErrorKind::Unsupported, faults))
}
