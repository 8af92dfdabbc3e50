//! What a user needs in order to spawn calls as tasks. These are checked by the compiler.

use anykube_core::{ClusterRef, PoolId, Scope};
use anykube_tanzu::{Credentials, PackageRepositorySpec, Tanzu, TanzuBuilder};

const fn shareable<T: Clone + Send + Sync + 'static>() {}

fn sendable(_: impl Future + Send) {}

const _: () = {
    shareable::<Tanzu>();
    shareable::<TanzuBuilder>();
    shareable::<Credentials>();
};

const _: fn(&Tanzu, &Scope, &ClusterRef, &PoolId, &PackageRepositorySpec) =
    |cloud, scope, cluster, pool, spec| {
        sendable(cloud.cluster_classes(scope));
        sendable(cloud.cluster_class(scope, "name"));
        sendable(cloud.remove_variable(cluster, "name"));
        sendable(cloud.remove_override(cluster, pool, "name"));
        sendable(cloud.package_repositories(cluster));
        sendable(cloud.add_package_repository(cluster, spec));
        sendable(cloud.remove_package_repository(cluster, "name"));
    };
