//! One case's cluster, and what cases do to it and ask of it.

use std::fmt::Display;
use std::time::Duration;

use anykube_core::{ClusterRef, ClusterSpec, Fleet};
use anykube_kubernetes::{CORDON_ANNOTATION, Drain};
use anykube_testkit::kubernetes::{ApiRequest, ApiServer, AttachedCluster, Pod};
use anykube_testkit::sim::common::Document;
use anykube_testkit::suite::{Harness, TestResult, World};

pub(crate) const BUDGET: &str = "keep-api";
/// The time limit of a step that is meant to run into it.
pub(crate) const SHORT_LIMIT: Duration = Duration::from_secs(4);

/// The cluster `prod`, whose pool `main` has two nodes, with an API server behind it.
pub(crate) struct Scene {
    pub(crate) world: World,
    pub(crate) server: ApiServer,
    pub(crate) cluster: AttachedCluster,
    pub(crate) spec: ClusterSpec,
    pub(crate) id: String,
    pub(crate) main: Pool,
}

pub(crate) struct Pool {
    pub(crate) id: String,
    /// In order of name.
    pub(crate) nodes: Vec<String>,
}

impl Pool {
    async fn read(cluster: &AttachedCluster, id: String) -> TestResult<Self> {
        let mut nodes = cluster.nodes_of(&id).await?;
        nodes.sort();
        Ok(Self { id, nodes })
    }
}

#[track_caller]
pub(crate) fn assert_mentions(text: &impl Display, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "`{word}` is missing from: {text}");
    }
}

/// The names of the pods whose eviction was accepted, in order.
pub(crate) fn evicted(requests: &[ApiRequest]) -> Vec<&str> {
    let mut names = Vec::new();
    for request in requests {
        if request.resource == "pods/eviction" && request.status < 300 {
            names.push(request.name.as_str());
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

impl Scene {
    pub(crate) async fn new(harness: Harness, server: ApiServer) -> TestResult<Self> {
        let world = World::new(harness);
        let spec = world.spec("prod");
        let id = world.given(&spec).await?.id;
        let cluster = server.attach(world.sim(), &id).await?;
        let main = Pool::read(&cluster, world.pool_view("prod", "main").id).await?;
        Ok(Self {
            world,
            server,
            cluster,
            spec,
            id,
            main,
        })
    }

    pub(crate) fn reference(&self) -> ClusterRef {
        ClusterRef::new(self.id.as_str(), self.world.scope())
    }

    /// The spec with a second pool, `extra`.
    pub(crate) fn with_extra_pool(&self) -> ClusterSpec {
        self.spec.clone().node_pool(self.world.pool("extra"))
    }

    pub(crate) async fn add_extra_pool(&self) -> TestResult<Pool> {
        self.world.given(&self.with_extra_pool()).await?;
        self.other_pool().await
    }

    /// The pool that stands beside `main`, or has taken its place.
    pub(crate) async fn other_pool(&self) -> TestResult<Pool> {
        let mut pools = self.world.view("prod").pools;
        pools.retain(|pool| pool.id != self.main.id);
        let pool = pools.pop().ok_or("there is no other pool")?;
        Pool::read(&self.cluster, pool.id).await
    }

    /// A fleet as a new process would build it: it drains, and may replace and prune.
    pub(crate) fn draining(&self, spec: &ClusterSpec) -> Fleet {
        let fleet = self.world.fleet([spec]).allow_replace(true).prune(true);
        fleet.gate(Drain::default())
    }

    /// The spec after an edit that needs a new pool on DigitalOcean.
    pub(crate) fn edited(&self) -> ClusterSpec {
        let mut spec = self.spec.clone();
        spec.node_pools[0].machine_types = vec![self.world.machine_types()[1].clone()];
        spec
    }

    pub(crate) fn replacing(&self) -> Fleet {
        self.draining(&self.edited())
    }

    pub(crate) async fn run_pod(&self, name: &str, node: &str) -> TestResult {
        Ok(self.server.run_pod(&Pod::new("shop", name, node)).await?)
    }

    /// Runs a pod that [`BUDGET`] keeps from being evicted.
    pub(crate) async fn run_held_pod(&self, name: &str, node: &str) -> TestResult {
        let pod = Pod::new("shop", name, node).label("app", "api");
        self.server.run_pod(&pod).await?;
        self.allow_evictions(0).await
    }

    pub(crate) async fn allow_evictions(&self, count: u16) -> TestResult {
        let label = ("app", "api");
        Ok(self.server.set_budget("shop", BUDGET, label, count).await?)
    }

    /// Checks that exactly these nodes are cordoned with our annotation, and those without.
    pub(crate) async fn assert_cordons(&self, ours: &[String], others: &[String]) -> TestResult {
        let mut found_ours = Vec::new();
        let mut found_others = Vec::new();
        self.cluster.sync().await?;
        let nodes = self.server.get("/api/v1/nodes").await?;
        for node in nodes["items"].items() {
            let name = node["metadata"]["name"].text().to_owned();
            let is_marked = node["metadata"]["annotations"][CORDON_ANNOTATION].is_string();
            match (node["spec"]["unschedulable"].is_on(), is_marked) {
                (true, true) => found_ours.push(name),
                (true, false) => found_others.push(name),
                (false, true) => return Err(format!("{name} is marked but not cordoned").into()),
                (false, false) => {}
            }
        }
        assert_eq!(found_ours, ours, "the nodes that we cordoned");
        assert_eq!(found_others, others, "the nodes that others cordoned");
        Ok(())
    }

    /// Checks that the pool stands, and that the cloud was sent no write for it.
    #[track_caller]
    pub(crate) fn assert_untouched(&self, pool: &Pool) {
        assert!(self.has(pool), "the pool is gone");
        for write in self.world.writes() {
            let call = write.call;
            assert_ne!(call.pool.as_ref(), Some(&pool.id), "{}", call.operation);
        }
    }

    /// Checks that the API server was sent no write since its requests were last taken.
    pub(crate) fn assert_only_read(&self) -> TestResult {
        let mut writes = self.server.take_requests()?;
        writes.retain(ApiRequest::is_write);
        assert!(writes.is_empty(), "{writes:#?}");
        Ok(())
    }

    /// Checks that the pool is gone, that just these pods were evicted, and that no node is left
    /// cordoned. Gives the requests.
    pub(crate) async fn assert_drained(
        &self,
        pool: &Pool,
        pods: &[&str],
    ) -> TestResult<Vec<ApiRequest>> {
        assert!(!self.has(pool), "the pool still stands");
        let requests = self.server.take_requests()?;
        assert_eq!(evicted(&requests), pods);
        for request in &requests {
            assert!(!request.verb.starts_with("delete"), "{request:?}");
            let is_paged = request.verb != "list" || request.uri.contains("limit=");
            assert!(is_paged, "{request:?}");
        }
        let left = self.server.pods().await?;
        for pod in pods {
            assert!(!left.contains(&format!("shop/{pod}")), "{pod} is left");
        }
        self.assert_cordons(&[], &[]).await?;
        Ok(requests)
    }

    fn has(&self, pool: &Pool) -> bool {
        let pools = self.world.view("prod").pools;
        pools.iter().any(|found| found.id == pool.id)
    }
}
