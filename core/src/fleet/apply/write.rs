//! The calls with which a step changes a cloud.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::calls::ext::{addons_of, nothing_to_do};
use crate::model::secrets::{self, Source};
use crate::{
    AddonSpec, Cluster, ClusterRef, ClusterUpdate, CreateCluster, CreateNodePool, DeleteCluster,
    NodePool, NodePoolUpdate, Operation, Options, PoolId, Provider, Result, Version,
};

/// One call that changes a cloud.
pub(super) enum Write {
    CreateCluster(Box<CreateCluster>),
    On(ClusterRef, Box<Change>),
}

/// A [`Write`] to a cluster that exists.
pub(super) enum Change {
    UpdateCluster(ClusterUpdate),
    UpgradeCluster(Version),
    RepairCluster,
    Start,
    Stop,
    UnblockDelete,
    /// Lifts the protection of a twin that is to be withdrawn.
    LiftProtection,
    DeleteCluster(DeleteCluster),
    CreatePool(CreateNodePool),
    RepairPool(PoolId),
    UpdatePool(PoolId, Box<NodePoolUpdate>),
    /// With the options of the pool's spec. A cluster's upgrade in hops sends this for each pool.
    UpgradePool(PoolId, Version, Options),
    /// The update that the cloud needs before it deletes a pool. That may cost nodes already.
    PreparePoolDeletion(Box<NodePool>, Box<NodePoolUpdate>),
    DeletePool(Box<NodePool>),
    InstallAddon(AddonSpec),
    UpdateAddon(AddonSpec),
    UninstallAddon(AddonSpec),
}

impl Change {
    pub(super) fn update_pool(pool: &NodePool, update: NodePoolUpdate) -> Self {
        Self::UpdatePool(pool.id.clone(), Box::new(update))
    }
}

/// What the spec says of a step's cluster, and of its pool if it has one.
#[derive(Clone, Copy)]
pub(super) struct SpecOptions<'a> {
    pub(super) cluster: &'a Options,
    pub(super) pool: Option<&'a Options>,
}

impl SpecOptions<'_> {
    fn added_to(self, update: &NodePoolUpdate) -> NodePoolUpdate {
        update
            .clone()
            .spec_options(self.pool.cloned().unwrap_or_default())
            .cluster_spec_options(self.cluster.clone())
    }
}

impl Write {
    pub(super) fn to(cluster: &Cluster, change: Change) -> Self {
        Self::On(cluster.reference(), Box::new(change))
    }

    /// Equal for a write and its repeat, in any release, as checkpoints store it.
    /// A create goes by name alone, so that no other difference can get a second
    /// one sent.
    pub(super) fn key(&self) -> String {
        let Self::On(_, change) = self else {
            return "create-cluster".into();
        };
        match change.as_ref() {
            Change::UpdateCluster(update) => format!("update-cluster {}", digest(json!(update))),
            Change::UpgradeCluster(to) => format!("upgrade-cluster {to}"),
            Change::RepairCluster => "repair-cluster".into(),
            Change::Start => "start".into(),
            Change::Stop => "stop".into(),
            Change::UnblockDelete => "unblock-delete".into(),
            Change::LiftProtection => "lift-protection".into(),
            Change::DeleteCluster(_) => "delete-cluster".into(),
            Change::CreatePool(request) => format!("create-pool {}", request.spec.name),
            Change::RepairPool(pool) => format!("repair-pool {pool}"),
            Change::UpdatePool(pool, update) => update_key(pool, update),
            Change::PreparePoolDeletion(pool, update) => update_key(&pool.id, update),
            Change::UpgradePool(pool, to, _) => format!("upgrade-pool {pool} {to}"),
            Change::DeletePool(pool) => format!("delete-pool {}", pool.id),
            Change::InstallAddon(_) => "install-addon".into(),
            Change::UpdateAddon(_) => "update-addon".into(),
            Change::UninstallAddon(_) => "uninstall-addon".into(),
        }
    }

    /// Whether it makes something that a listing will show.
    pub(super) fn creates(&self) -> bool {
        matches!(self, Self::CreateCluster(_))
            || matches!(
                self.change(),
                Some(Change::CreatePool(_) | Change::InstallAddon(_))
            )
    }

    pub(super) fn deletes(&self) -> bool {
        matches!(
            self.change(),
            Some(Change::DeleteCluster(_) | Change::DeletePool(_) | Change::UninstallAddon(_))
        )
    }

    pub(super) fn removed_pool(&self) -> Option<&NodePool> {
        match self.change()? {
            Change::PreparePoolDeletion(pool, _) | Change::DeletePool(pool) => Some(pool),
            _ => None,
        }
    }

    /// Whether it only tries to speed up another write, so that its failure does not matter.
    pub(super) fn is_optional(&self) -> bool {
        matches!(self.change(), Some(Change::UnblockDelete))
    }

    /// Whether its work is waited for. A twin has to go while it is being created, and a wait would
    /// outlast that.
    pub(super) fn is_awaited(&self) -> bool {
        !matches!(self.change(), Some(Change::LiftProtection))
    }

    fn change(&self) -> Option<&Change> {
        match self {
            Self::CreateCluster(_) => None,
            Self::On(_, change) => Some(change),
        }
    }

    /// The spec's options join the request only here, so they are no part of its [key](Self::key).
    pub(super) async fn send(
        &self,
        provider: &dyn Provider,
        spec: SpecOptions<'_>,
    ) -> Result<Operation> {
        let clusters = provider.clusters();
        let pools = provider.node_pools();
        let (cluster, change) = match self {
            Self::CreateCluster(request) => return clusters.create(request).await,
            Self::On(cluster, change) => (cluster, change.as_ref()),
        };
        match change {
            Change::UpdateCluster(update) => {
                let update = update.clone().spec_options(spec.cluster.clone());
                clusters.update(cluster, &update).await
            }
            Change::UpgradeCluster(to) => clusters.upgrade_for(cluster, to, spec.cluster).await,
            Change::RepairCluster => clusters.repair(cluster).await,
            Change::Start => clusters.start(cluster).await,
            Change::Stop => clusters.stop(cluster).await,
            Change::UnblockDelete => {
                let operation = clusters.unblock_delete(cluster).await?;
                Ok(operation.unwrap_or_else(|| nothing_to_do(provider, cluster)))
            }
            Change::LiftProtection => {
                let update = ClusterUpdate::default()
                    .protect(false)
                    .spec_options(spec.cluster.clone());
                clusters.update(cluster, &update).await
            }
            Change::DeleteCluster(request) => clusters.delete(cluster, request).await,
            Change::CreatePool(request) => pools.create(cluster, request).await,
            Change::RepairPool(pool) => pools.repair(cluster, pool).await,
            Change::UpdatePool(pool, update) => {
                pools.update(cluster, pool, &spec.added_to(update)).await
            }
            Change::PreparePoolDeletion(pool, update) => {
                pools
                    .update(cluster, &pool.id, &spec.added_to(update))
                    .await
            }
            Change::UpgradePool(pool, to, want) => pools.upgrade_for(cluster, pool, to, want).await,
            Change::DeletePool(pool) => pools.delete(cluster, &pool.id).await,
            Change::InstallAddon(spec) => addons_of(provider)?.install(cluster, spec).await,
            Change::UpdateAddon(spec) => addons_of(provider)?.update(cluster, spec).await,
            Change::UninstallAddon(spec) => addons_of(provider)?.uninstall(cluster, spec).await,
        }
    }
}

fn update_key(pool: &PoolId, update: &NodePoolUpdate) -> String {
    format!("update-pool {pool} {}", digest(json!(update)))
}

/// What is unset counts for nothing, so a field that an update gains later leaves stored keys as
/// they are. Nor do secret values, which could be guessed from a digest.
fn digest(mut update: Value) -> String {
    for (path, pointer) in [
        ("options", "/options/values"),
        ("tags", "/tags"),
        ("labels", "/labels"),
    ] {
        if let Some(values) = update.pointer_mut(pointer) {
            *values = secrets::hide(path, values, Source::Spec);
        }
    }
    if let Value::Object(fields) = &mut update {
        fields.retain(|_, value| !value.is_null());
    }
    update.sort_all_objects();
    hex::encode(&Sha256::digest(update.to_string())[..8])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scaling, Scope};

    #[test]
    fn the_key_of_an_update_does_not_depend_on_its_secrets() {
        let key = |name: &str, value: &str| digest(json!({"options": {"values": {name: value}}}));
        assert_eq!(key("password", "one"), key("password", "two"));
        assert_ne!(key("password", "one"), key("userData", "one"));
        assert_ne!(key("size", "one"), key("size", "two"));
    }

    #[test]
    fn the_key_of_an_update_is_as_version_1_stores_it() {
        let options: Options =
            serde_json::from_value(json!({"cloud": "a", "values": {"b": 1}})).unwrap();
        let of_spec = NodePoolUpdate::default()
            .spec_options(options.clone())
            .cluster_spec_options(options);
        assert!(of_spec.is_empty());
        let update = of_spec.name("web").scaling(Scaling::Fixed(3));
        let change = Box::new(Change::UpdatePool("p1".into(), update.into()));
        assert_eq!(
            Write::On(ClusterRef::new("c1", Scope::all()), change).key(),
            "update-pool p1 b451bff9f3cbecab"
        );
    }
}
