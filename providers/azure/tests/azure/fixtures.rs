use anykube_core::{
    ClusterRef, ClusterUpdate, CreateCluster, CreateNodePool, DeleteCluster, NodePoolUpdate,
    PoolId, RemoveNode, Scaling, Tags,
};
use anykube_testkit::sim::azure::{CLIENT_ID, CLIENT_SECRET, SUBSCRIPTION, TENANT};
use anykube_testkit::suite::{Fixtures, Tape, TestResult};
use serde_json::json;
use wiremock::matchers::method;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::clusters::prod;
use crate::switched;

/// Logins are never recorded, so a replay gets its token from this server.
async fn authority() -> MockServer {
    let server = MockServer::start().await;
    let granted = ResponseTemplate::new(200).set_body_json(json!({"access_token": "dummy-token"}));
    Mock::given(method("POST"))
        .respond_with(granted)
        .mount(&server)
        .await;
    server
}

fn fixtures(authority: &MockServer) -> Fixtures {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testkit/fixtures/azure");
    let authority = authority.uri();
    // Signatures of the real length would fill the snapshots.
    let harness = switched(|switches| switches.signature_length = 16);
    // A wait reads the add-on's values back, and these are no secret.
    let fixtures = Fixtures::new(harness, folder)
        .secret_fields(["!enableSecretRotation", "!rotationPollInterval"]);
    fixtures.variables(move |url| {
        let variables = [
            ("AZURE_TENANT_ID", TENANT),
            ("AZURE_CLIENT_ID", CLIENT_ID),
            ("AZURE_CLIENT_SECRET", CLIENT_SECRET),
            ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION),
            ("AZURE_AUTHORITY_HOST", authority.as_str()),
            ("AZURE_RESOURCE_MANAGER_ENDPOINT", url),
        ];
        variables
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .to_vec()
    })
}

pub(crate) async fn the_life_of_a_cluster_replays() -> TestResult {
    let authority = authority().await;
    let transcript = fixtures(&authority).cluster_life().await?;
    insta::assert_snapshot!("cluster_life", transcript);
    Ok(())
}

pub(crate) async fn the_calls_that_only_this_cloud_has_replay() -> TestResult {
    let authority = authority().await;
    let transcript = fixtures(&authority).play("own-calls", own_calls).await?;
    insta::assert_snapshot!("own_calls", transcript);
    Ok(())
}

async fn own_calls(tape: &Tape) -> TestResult {
    let world = tape.world();
    let clusters = world.provider().clusters();
    let request = CreateCluster::new(world.spec("recorded"), world.owner());
    let cluster = tape
        .finish("create the cluster", async || {
            clusters.create(&request).await
        })
        .await?
        .cluster;

    let none = ClusterUpdate::default;
    let tier = prod(world, json!({"tier": "Standard"})).options;
    for (name, update) in [
        ("protect it", none().protect(true)),
        ("change its tier", none().options(tier)),
        ("lift its protection", none().protect(false)),
    ] {
        let _ = tape
            .finish(name, async || clusters.update(&cluster, &update).await)
            .await?;
    }
    change_a_pool(tape, &cluster).await?;
    let _ = tape
        .finish("stop the cluster", async || clusters.stop(&cluster).await)
        .await?;
    let _ = tape
        .finish("start it", async || clusters.start(&cluster).await)
        .await?;

    let request = DeleteCluster::default();
    let _ = tape
        .finish("delete the cluster", async || {
            clusters.delete(&cluster, &request).await
        })
        .await?;
    Ok(())
}

async fn change_a_pool(tape: &Tape, cluster: &ClusterRef) -> TestResult {
    let world = tape.world();
    let pools = world.provider().node_pools();
    let id = PoolId::from("batch");
    let request = CreateNodePool::new(world.pool("batch"), world.owner());
    let _ = tape
        .finish("add a pool", async || pools.create(cluster, &request).await)
        .await?;

    let nodes = tape
        .step("list its nodes", pools.nodes(cluster, &id))
        .await?;
    assert_eq!(nodes.len(), 2);
    let removal = RemoveNode::default().skip_drain(true);
    let remove = async || {
        pools
            .remove_node(cluster, &id, &nodes[0].id, &removal)
            .await
    };
    let _ = tape.finish("remove a node", remove).await?;

    let labels = Tags::from([("tier".into(), "batch".into())]);
    let none = NodePoolUpdate::default;
    for (name, update) in [
        ("label the pool", none().labels(labels)),
        (
            "let it autoscale",
            none().scaling(Scaling::Auto { min: 1, max: 3 }),
        ),
    ] {
        let _ = tape
            .finish(name, async || pools.update(cluster, &id, &update).await)
            .await?;
    }
    Ok(())
}
