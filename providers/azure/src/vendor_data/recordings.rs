//! Serves the real service's recorded replies to the provider. Each recorded write is made by the
//! provider's own call, and polled through every status that its operation had.

use anykube_core::{
    ClusterRef, ClusterSpec, ClusterUpdate, CreateCluster, CreateNodePool, DeleteCluster,
    NodePoolSpec, NodePoolUpdate, Operation, PoolId, Progress, Provider, Result, Tags,
};
use serde_json::{Value, json};

use super::server::Server;
use super::{cluster, decode, folder, pool, profile};
use crate::ClusterOptions;

#[tokio::test]
#[ignore = "needs the vendor's recordings in ANYKUBE_VENDOR_DATA"]
async fn a_clusters_recorded_life_is_read_to_the_end_of_each_operation() {
    assert_eq!(replay("cluster-life").await, 7);
}

#[tokio::test]
#[ignore = "needs the vendor's recordings in ANYKUBE_VENDOR_DATA"]
async fn a_pools_recorded_life_is_read_to_the_end_of_each_operation() {
    assert_eq!(replay("pool-life").await, 7);
}

#[tokio::test]
#[ignore = "needs the vendor's recordings in ANYKUBE_VENDOR_DATA"]
async fn a_recorded_upgrade_is_read_to_the_end_of_each_operation() {
    // The recording stops as the cluster's deletion begins.
    assert_eq!(replay("upgrade").await, 4);
}

/// One line of a recording.
struct Exchange {
    method: String,
    /// In lower case.
    path: String,
    query: String,
    reply: Value,
}

impl Exchange {
    fn parse(line: &str) -> Self {
        let whole: Value = serde_json::from_str(line).unwrap();
        let url = whole["request"]["url"].as_str().unwrap();
        let (path, query) = url.split_once('?').unwrap();
        Self {
            method: decode(&whole["request"]["method"]),
            path: path.to_lowercase(),
            query: query.into(),
            reply: whole["response"].clone(),
        }
    }

    /// The name at the end of its path, if that is of one item in this collection.
    fn item_of(&self, collection: &str) -> Option<&str> {
        let (rest, name) = self.path.rsplit_once('/')?;
        rest.ends_with(collection).then_some(name)
    }

    fn body(&self) -> &Value {
        &self.reply["body"]
    }

    fn line(&self) -> String {
        format!("{} {}?{}", self.method, self.path, self.query)
    }
}

/// Gives the number of operations that were followed to their end.
async fn replay(name: &str) -> usize {
    let text = std::fs::read_to_string(folder("recordings").join(format!("{name}.jsonl"))).unwrap();
    let exchanges: Vec<Exchange> = text.lines().map(Exchange::parse).collect();
    let server = Server::start().await;
    let mut ended = 0;
    for (index, exchange) in exchanges.iter().enumerate() {
        println!("{index}: {}", exchange.line());
        match exchange.method.as_str() {
            "GET" => show(&server, exchange),
            "PUT" | "DELETE" => ended += follow(&server, exchange, &exchanges[index + 1..]).await,
            // The recorded kubeconfigs are blanked.
            _ => {}
        }
    }
    ended
}

/// Makes the server show what this reply says of the cluster, one of its pools or the versions.
fn show(server: &Server, exchange: &Exchange) {
    let mut state = server.state();
    let exists = exchange.method != "DELETE" && exchange.reply["status"] != 404;
    let body = exists.then(|| exchange.body());
    if exchange.item_of("/managedclusters").is_some() {
        state.cluster = json!(body);
    } else if let Some(name) = exchange.item_of("/agentpools") {
        // The provider reads pools from their cluster, where they have the same fields.
        let pools = state.cluster["properties"]["agentPoolProfiles"]
            .as_array_mut()
            .unwrap();
        pools.retain(|pool| pool["name"] != name);
        pools.extend(body.map(profile));
    } else if exchange.path.ends_with("/kubernetesversions") {
        state.versions = json!(body);
    }
}

/// Makes a recorded write and polls it. Gives 1 if the `later` exchanges hold its end, else 0.
async fn follow(server: &Server, write: &Exchange, later: &[Exchange]) -> usize {
    server.state().reply = write.reply.clone();
    let mut operation = make(server, write).await.unwrap();
    assert_eq!(take_requests(server), [write.line()]);
    assert!(operation.job.is_some() && !operation.done);

    // The write's own reply shows all of the change, and the work as under way.
    if write.method == "PUT" {
        show(server, write);
        let progress = server.cloud.poll(&mut operation).await.unwrap();
        assert!(matches!(progress, Progress::Pending(_)), "{progress:?}");
        assert_eq!(take_requests(server), [""; 0]);
    }

    // With the target as it is in the end, only the operation's words hold the wait.
    let count = later
        .iter()
        .take_while(|it| it.item_of("/operations").is_some())
        .count();
    show(
        server,
        if write.method == "PUT" {
            &later[count]
        } else {
            write
        },
    );
    for (index, status) in later[..count].iter().enumerate() {
        server.state().reply = status.reply.clone();
        let progress = server.cloud.poll(&mut operation).await.unwrap();
        assert_eq!(take_requests(server), [status.line()]);
        if index + 1 == count {
            assert_eq!(progress, Progress::Done);
        } else {
            assert!(matches!(progress, Progress::Pending(_)), "{progress:?}");
        }
    }
    count.min(1)
}

fn take_requests(server: &Server) -> Vec<String> {
    std::mem::take(&mut server.state().asked)
}

/// The provider's call that asks for what the write's reply shows.
async fn make(server: &Server, write: &Exchange) -> Result<Operation> {
    let clusters = server.cloud.clusters();
    let before = server.state().cluster.clone();
    if before.is_null() {
        return clusters.create(&creation(write.body())).await;
    }
    let before = cluster(&before);
    let reference = before.reference();
    if let Some(name) = write.item_of("/agentpools") {
        let present = before.pools().iter().find(|it| it.name == name);
        let labels = present.map(|it| &it.labels);
        return make_on_pool(server, write, &reference, name.into(), labels).await;
    }
    if write.method == "DELETE" {
        return clusters.delete(&reference, &DeleteCluster::default()).await;
    }
    let after = cluster(write.body());
    if after.version != before.version {
        return clusters.upgrade(&reference, &after.version.unwrap()).await;
    }
    let update = ClusterUpdate::default().options(after.options.filter(|key| key == "tier"));
    if update.options.values()["tier"] != before.options.values()["tier"] {
        return clusters.update(&reference, &update).await;
    }
    // Only a repair writes without changing anything.
    server.state().cluster["properties"]["provisioningState"] = "Failed".into();
    clusters.repair(&reference).await
}

/// `labels` are the pool's present ones, if it exists.
async fn make_on_pool(
    server: &Server,
    write: &Exchange,
    cluster: &ClusterRef,
    id: PoolId,
    labels: Option<&Tags>,
) -> Result<Operation> {
    let pools = server.cloud.node_pools();
    if write.method == "DELETE" {
        return pools.delete(cluster, &id).await;
    }
    let after = pool(write.body());
    let Some(labels) = labels else {
        let mut spec = NodePoolSpec::new(&after.name, &after.machine_types[0]).count(1);
        spec.options = after.options.filter(|key| key == "mode" || key == "osType");
        return pools
            .create(cluster, &CreateNodePool::new(spec, "platform"))
            .await;
    };
    if *labels != after.labels {
        return pools
            .update(
                cluster,
                &id,
                &NodePoolUpdate::default().labels(after.labels),
            )
            .await;
    }
    // Only a repair writes without changing anything. The recordings change only a second pool.
    let last = "/properties/agentPoolProfiles/1/provisioningState";
    *server.state().cluster.pointer_mut(last).unwrap() = "Failed".into();
    pools.repair(cluster, &id).await
}

fn creation(reply: &Value) -> CreateCluster {
    let made = cluster(reply);
    let first = &made.pools()[0];
    let options = ClusterOptions::default().resource_group(made.scope.project.clone().unwrap());
    let spec = ClusterSpec::new(&made.name, &made.location, made.version.clone().unwrap())
        .node_pool(NodePoolSpec::new(&first.name, &first.machine_types[0]).count(1))
        .options(options);
    CreateCluster::new(spec, "platform")
}
