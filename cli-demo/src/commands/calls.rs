//! The commands that make one lifecycle call: `scale`, `node`, `pool delete`, `stop` and `start`.

use anykube::{Cluster, Feature, Phase, ProviderExt, RemoveNode, Result, Scaling};
use serde_json::json;

use crate::args::{Call, NodeCommand, PoolCommand};
use crate::session::Session;
use crate::{Status, progress};

pub(crate) async fn scale(session: &Session<'_>, call: &Call, pool: &str, count: u32) -> Result<Status> {
    let (provider, cluster) = session.find(&call.target).await?;
    let reference = cluster.reference();
    let pool = provider.find_pool(&reference, pool).await?;
    pool.check_fixed_size()?;
    let from = pool.scaling.map(|size| format!(" from {size}")).unwrap_or_default();
    let change = Change {
        session,
        call,
        cluster: &cluster,
        what: format!("scale pool {}{from} to {count}", pool.name),
    };
    if pool.scaling == Some(Scaling::Fixed(count)) && pool.state.is_ready() {
        return change.report(false);
    }
    change.make(provider.scale(&reference, pool.id.as_str(), count)).await
}

pub(crate) async fn node(session: &Session<'_>, command: &NodeCommand) -> Result<Status> {
    let (args, verb, feature) = match command {
        NodeCommand::Replace(args) => (args, "replace", Feature::ReplaceNode),
        NodeCommand::Remove(args) => (args, "remove", Feature::RemoveNode),
    };
    let (provider, cluster) = session.find(&args.call.target).await?;
    provider.rules().capabilities().require(feature)?;
    let reference = cluster.reference();
    let (pool, node) = provider.find_node(&reference, &args.node).await?;
    let request = RemoveNode::default().replace(feature == Feature::ReplaceNode).skip_drain(args.skip_drain);
    let change =
        Change { session, call: &args.call, cluster: &cluster, what: format!("{verb} node {}", node.name) };
    change
        .make(provider.carry_out(|| provider.node_pools().remove_node(&reference, &pool, &node.id, &request)))
        .await
}

pub(crate) async fn pool(
    session: &Session<'_>,
    PoolCommand::Delete { call, pool }: &PoolCommand,
) -> Result<Status> {
    let (provider, cluster) = session.find(&call.target).await?;
    let reference = cluster.reference();
    let pool = provider.find_pool(&reference, pool).await?;
    provider.check_spare(&reference, &pool.id).await?;
    let change = Change { session, call, cluster: &cluster, what: format!("delete pool {}", pool.name) };
    change.make(provider.delete_pool(&reference, &pool.id)).await
}

pub(crate) async fn stop(session: &Session<'_>, call: &Call) -> Result<Status> {
    switch(session, call, false).await
}

pub(crate) async fn start(session: &Session<'_>, call: &Call) -> Result<Status> {
    switch(session, call, true).await
}

async fn switch(session: &Session<'_>, call: &Call, on: bool) -> Result<Status> {
    let (provider, cluster) = session.find(&call.target).await?;
    provider.rules().capabilities().require(Feature::StopCluster)?;
    let (verb, goal) = if on { ("start", Phase::Ready) } else { ("stop", Phase::Stopped) };
    let change = Change { session, call, cluster: &cluster, what: format!("{verb} cluster") };
    if cluster.state.phase == goal {
        return change.report(false);
    }
    let (clusters, reference) = (provider.clusters(), cluster.reference());
    change
        .make(provider.carry_out(|| if on { clusters.start(&reference) } else { clusters.stop(&reference) }))
        .await
}

struct Change<'a> {
    session: &'a Session<'a>,
    call: &'a Call,
    cluster: &'a Cluster,
    what: String,
}

impl Change<'_> {
    /// Warns, asks, and only then starts `work`.
    async fn make(&self, work: impl Future<Output = Result<()>>) -> Result<Status> {
        let (console, cluster) = (self.session.console, self.cluster);
        console.warn("the next apply may undo this, unless you edit the manifest too");
        console
            .confirm(&format!("{} ({}): {}?", cluster.name, cluster.location, self.what), self.call.yes)
            .await?;
        progress::call(console, &format!("{}: {}", cluster.name, self.what), work).await?;
        self.report(true)
    }

    fn report(&self, changed: bool) -> Result<Status> {
        let Cluster { name, id, .. } = self.cluster;
        let result = json!({"cluster": name, "id": id, "action": self.what, "changed": changed});
        self.session
            .console
            .result(&result, || if changed { "Complete.\n" } else { "No changes.\n" }.into())?;
        Ok(Status::Success)
    }
}
