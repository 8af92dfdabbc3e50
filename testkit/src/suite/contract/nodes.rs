use anykube_core::{Feature, RemoveNode, Scaling};

use super::{assert_not_found, assert_refused};
use crate::suite::case::{Case, case};
use crate::suite::{TestResult, World};

pub(super) fn cases() -> Vec<Case> {
    vec![
        case!(a_pools_nodes_are_listed).with(Feature::ListNodes),
        case!(a_removed_node_shrinks_its_pool).with(Feature::RemoveNode),
        case!(a_replaced_node_makes_way_for_a_new_one).with(Feature::ReplaceNode),
    ]
}

async fn a_pools_nodes_are_listed(world: &World) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;

    let nodes = world.provider().node_pools().nodes(&cluster, &pool).await?;

    assert_eq!(nodes.len(), 2, "{nodes:?}");
    assert_ne!(nodes[0].id, nodes[1].id);
    assert!(
        nodes
            .iter()
            .all(|node| node.state.is_ready() && !node.name.is_empty()),
        "{nodes:?}"
    );
    Ok(())
}

async fn a_removed_node_shrinks_its_pool(world: &World) -> TestResult {
    take_out_a_node(world, RemoveNode::default(), 1).await
}

async fn a_replaced_node_makes_way_for_a_new_one(world: &World) -> TestResult {
    take_out_a_node(world, RemoveNode::default().replace(true), 2).await
}

async fn take_out_a_node(world: &World, mut request: RemoveNode, left: u32) -> TestResult {
    let (cluster, pool) = world.create_sample().await?;
    let pools = world.provider().node_pools();
    let before = pools.nodes(&cluster, &pool).await?;
    let [leaving, staying] = before.as_slice() else {
        return Err(format!("the nodes are {before:?}").into());
    };
    if world
        .harness
        .rules
        .constraints()
        .removes_nodes_without_drain
    {
        assert_refused(
            pools
                .remove_node(&cluster, &pool, &leaving.id, &request)
                .await,
        );
        assert_eq!(pools.nodes(&cluster, &pool).await?, before);
        request.skip_drain = true;
    }
    let remove = async || {
        pools
            .remove_node(&cluster, &pool, &leaving.id, &request)
            .await
    };

    let _ = world.finish(remove).await?;

    let after = pools.nodes(&cluster, &pool).await?;
    assert_eq!(after.len(), left as usize, "{after:?}");
    assert!(
        after
            .iter()
            .all(|node| node.id != leaving.id && node.state.is_ready()),
        "{after:?}"
    );
    assert!(after.iter().any(|node| node.id == staying.id), "{after:?}");
    assert_eq!(
        world.read_pool(&cluster, &pool).await?.scaling,
        Some(Scaling::Fixed(left))
    );
    assert_not_found(world.finish(remove).await);
    Ok(())
}
