//! What a cloud does not declare is refused, and never dropped.

use std::time::Duration;

use anykube_core::{
    ClusterRef, ClusterUpdate, CreateNodePool, DeleteCluster, Feature, KubeconfigCredentials,
    KubeconfigRequest, NodePoolSpec, NodePoolUpdate, Options, PoolId, RemoveNode, Scaling, Taint,
    TaintEffect,
};
use serde_json::json;

use super::{assert_refused, tags};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    // No lifecycle call asks for these. They choose what core does.
    let of_core = [
        Feature::ConcurrentPoolChanges,
        Feature::CountWithinBounds,
        Feature::RepairAddon,
    ];
    let askable = Feature::ALL
        .iter()
        .copied()
        .filter(|feature| !of_core.contains(feature));
    let case = |feature: Feature| {
        let words = feature.what().replace('\'', "").replace([' ', '-'], "_");
        Case::new(format!("refuses_to_{words}"), move |world| {
            Box::pin(refuses(world, feature))
        })
        .without(feature)
    };
    askable
        .map(case)
        .chain([
            case!(refuses_a_second_pool).with_one_pool(),
            case!(refuses_another_clouds_options),
        ])
        .collect()
}

async fn refuses_a_second_pool(world: &World) -> TestResult {
    let (cluster, _) = world.create_sample().await?;
    let request = CreateNodePool::new(world.pool("second"), world.owner());

    assert_refused(
        world
            .provider()
            .node_pools()
            .create(&cluster, &request)
            .await,
    );

    assert_eq!(world.provider().node_pools().list(&cluster).await?.len(), 1);
    Ok(())
}

async fn refuses_another_clouds_options(world: &World) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;
    let provider = world.provider();
    let before = count_writes(world);
    let foreign: Options =
        serde_json::from_value(json!({"cloud": "another-cloud", "values": {"a": "b"}}))?;

    let create = world.create_request(&world.spec("other").options(foreign.clone()));
    assert_refused(provider.clusters().create(&create).await);
    assert_refused(
        provider
            .clusters()
            .update(&cluster, &ClusterUpdate::default().options(foreign.clone()))
            .await,
    );
    refuses_new_pool(
        world,
        &cluster,
        world.pool("other").options(foreign.clone()),
    )
    .await;
    let update = NodePoolUpdate::default().options(foreign.clone());
    assert_refused(provider.node_pools().update(&cluster, &pool, &update).await);
    if let Some((addons, addon)) = provider.addons().zip(world.addon()) {
        assert_refused(addons.install(&cluster, &addon.options(foreign)).await);
    }

    assert_eq!(count_writes(world), before, "a write was sent");
    Ok(())
}

fn count_writes(world: &World) -> Option<usize> {
    world.simulator().map(|_| world.writes().len())
}

async fn refuses(world: &World, feature: Feature) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;
    let before = count_writes(world);

    ask_for(world, feature, &cluster, &pool).await?;

    assert_eq!(count_writes(world), before, "a write was sent");
    Ok(())
}

async fn ask_for(
    world: &World,
    feature: Feature,
    cluster: &ClusterRef,
    pool: &PoolId,
) -> TestResult {
    let clusters = world.provider().clusters();
    let pools = world.provider().node_pools();
    let update =
        async |update: ClusterUpdate| assert_refused(clusters.update(cluster, &update).await);
    let delete =
        async |request: DeleteCluster| assert_refused(clusters.delete(cluster, &request).await);
    let kubeconfig = async |request| assert_refused(clusters.kubeconfig(cluster, &request).await);
    let update_pool = async |update| assert_refused(pools.update(cluster, pool, &update).await);
    let spec = world.pool("other");
    let change = NodePoolUpdate::default();
    let pairs = tags(&[("a", "b")]);
    let create_pool = async |spec| refuses_new_pool(world, cluster, spec).await;

    match feature {
        Feature::RenameCluster => {
            update(ClusterUpdate::default().name(world.spec("renamed").name)).await
        }
        Feature::ClusterTags => update(ClusterUpdate::default().tags(pairs)).await,
        Feature::StoredProtection => update(ClusterUpdate::default().protect(true)).await,
        Feature::MarkExisting => {
            let mut mark = ClusterUpdate::default();
            mark.owner = Some(format!("{}-b", world.owner()));
            update(mark).await;
        }
        Feature::StopCluster => {
            assert_refused(clusters.stop(cluster).await);
            assert_refused(clusters.start(cluster).await);
        }
        Feature::AssociatedResources => {
            delete(DeleteCluster::default().delete_associated(true)).await;
            delete(DeleteCluster::default().retain("a-load-balancer")).await;
        }
        Feature::ForceDelete => delete(DeleteCluster::default().force(true)).await,
        Feature::KubeconfigLifetime => {
            kubeconfig(KubeconfigRequest::default().lifetime(Duration::from_hours(1))).await;
        }
        Feature::PrivateKubeconfig => kubeconfig(KubeconfigRequest::default().private(true)).await,
        Feature::DnsKubeconfig => kubeconfig(KubeconfigRequest::default().dns(true)).await,
        Feature::AdminKubeconfig => kubeconfig(KubeconfigRequest::default().admin(true)).await,
        Feature::Repair => {
            assert_refused(clusters.repair(cluster).await);
            assert_refused(pools.repair(cluster, pool).await);
        }
        Feature::KubeconfigCredentials => {
            for credentials in [KubeconfigCredentials::Plugin, KubeconfigCredentials::Token] {
                kubeconfig(KubeconfigRequest::default().credentials(credentials)).await;
            }
        }
        Feature::RenamePool => update_pool(change.name("renamed")).await,
        Feature::SeveralMachineTypes => {
            let mut change = change;
            change.machine_types = Some(world.machine_types().into());
            update_pool(change).await;
            create_pool(spec.machine_type(&world.machine_types()[1])).await;
        }
        Feature::OptionalMachineType => {
            create_pool(NodePoolSpec::named("other").count(1).options(spec.options)).await
        }
        Feature::Autoscaling => {
            update_pool(change.scaling(Scaling::Auto { min: 1, max: 3 })).await;
            create_pool(spec.autoscale(1..=3)).await;
        }
        Feature::ScaleToZero => {
            update_pool(change.scaling(Scaling::Fixed(0))).await;
            create_pool(spec.count(0)).await;
        }
        Feature::Labels => {
            update_pool(change.labels(pairs)).await;
            create_pool(spec.label("a", "b")).await;
        }
        Feature::Taints => {
            let taint = Taint::new("a", "b", TaintEffect::NoSchedule);
            update_pool(change.taints(vec![taint.clone()])).await;
            create_pool(spec.taint(taint)).await;
        }
        Feature::PoolTags => {
            update_pool(change.tags(pairs)).await;
            create_pool(spec.tag("a", "b")).await;
        }
        Feature::PoolVersions => assert_refused(
            pools
                .upgrade(cluster, pool, &world.full_version(1).await?)
                .await,
        ),
        Feature::ListNodes => assert_refused(pools.nodes(cluster, pool).await),
        Feature::RemoveNode | Feature::ReplaceNode => {
            let nodes = pools.nodes(cluster, pool).await.unwrap_or_default();
            let node = nodes.first().map_or("any".into(), |node| node.id.clone());
            let request = RemoveNode::default()
                .replace(feature == Feature::ReplaceNode)
                .skip_drain(true);
            assert_refused(pools.remove_node(cluster, pool, &node, &request).await);
        }
        Feature::Addons | Feature::AddonVersions | Feature::AddonConfig => {
            assert_eq!(
                world.provider().addons().is_some(),
                world.harness.has(Feature::Addons)
            );
            if let Some((addons, addon)) = world.provider().addons().zip(world.addon()) {
                let versioned = feature == Feature::AddonVersions;
                let addon = if versioned {
                    addon.version("1.0.0")
                } else {
                    addon.config(json!({"a": "b"}))
                };
                assert_refused(addons.install(cluster, &addon).await);
            }
        }
        other => return Err(format!("the suite cannot ask for {other:?} yet").into()),
    }
    Ok(())
}

/// Asks for the pool in each call that can create one.
async fn refuses_new_pool(world: &World, cluster: &ClusterRef, pool: NodePoolSpec) {
    let mut request = world.create_request(&world.spec("other"));
    if let Some(first) = request.spec.node_pools.first_mut() {
        first.clone_from(&pool);
        assert_refused(world.provider().clusters().create(&request).await);
    }
    let request = CreateNodePool::new(pool, world.owner());
    assert_refused(
        world
            .provider()
            .node_pools()
            .create(cluster, &request)
            .await,
    );
}
