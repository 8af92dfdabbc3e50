//! What the one-call commands share: finding the cluster, asking, and reporting.

use std::sync::Arc;

use anykube::{Cluster, Feature, ManualChange, NodePool, Provider, ProviderExt, Result, Watched};
use tokio::sync::Notify;

use crate::Status;
use crate::args::Call;
use crate::commands::lookup::{Lookup, Named};
use crate::console::Console;
use crate::json::{self, Action};
use crate::progress::CallLine;
use crate::session::Session;

/// Takes what a change is waiting for, where that is not the cloud.
pub(super) type Tell<'a> = &'a (dyn Fn(&str) + Send + Sync);

/// The cluster that a call is about.
pub(super) struct Subject<'a> {
    pub(super) session: &'a Session<'a>,
    named: Named,
    yes: bool,
}

impl<'a> Subject<'a> {
    /// Finds the cluster, and runs `command` on it.
    pub(super) fn run(
        session: &'a Session<'a>,
        call: &'a Call,
        command: impl AsyncFnOnce(&Subject<'a>) -> Result<Status>,
    ) -> Result<Status> {
        let lookup = Lookup::new(session, &call.target.account)?;
        session.write(async {
            let subject = Self::find(session, call, &lookup).await?;
            command(&subject).await
        })
    }

    pub(super) async fn find(
        session: &'a Session<'a>,
        call: &Call,
        lookup: &Lookup<'_>,
    ) -> Result<Self> {
        Ok(Self {
            session,
            named: session.look_up(lookup.find(&call.target.name)).await?,
            yes: call.yes,
        })
    }

    pub(super) fn console(&self) -> &Console {
        self.session.console
    }

    pub(super) fn provider(&self) -> &Arc<dyn Provider> {
        &self.named.provider
    }

    pub(super) fn cluster(&self) -> &Cluster {
        &self.named.cluster
    }

    pub(super) async fn find_pool(&self, name_or_id: &str) -> Result<NodePool> {
        self.session.look_up(self.named.find_pool(name_or_id)).await
    }

    /// The pool, if the cluster can do without it.
    pub(super) async fn find_spare_pool(&self, name_or_id: &str) -> Result<NodePool> {
        let cluster = self.cluster().reference();
        let pool = self.find_pool(name_or_id).await?;
        let check = self.provider().check_spare(&cluster, &pool.id);
        self.session.look_up(check).await?;
        Ok(pool)
    }

    /// Whether no work is in flight that may yet change `pool`.
    pub(super) async fn is_settled(&self, pool: &NodePool) -> Result<bool> {
        let cluster = self.cluster().reference();
        let look = self.provider().pending_work(&cluster, pool);
        Ok(self.session.look_up(look).await?.is_none())
    }

    pub(super) fn require(&self, feature: Feature) -> Result<()> {
        self.provider().rules().capabilities().require(feature)
    }

    /// Asks, and only then starts `work`. `change` is the part of it that a manifest can state.
    pub(super) async fn change(
        &self,
        action: &Action<'_>,
        change: Option<ManualChange<'_>>,
        work: impl AsyncFnOnce(&Watched) -> Result<()>,
    ) -> Result<Status> {
        let constraints = self.provider().rules().constraints();
        if constraints.ends_nodes_without_drain && may_end_nodes(action) {
            let mut warning =
                "this cloud ends nodes without regard to disruption budgets".to_string();
            if let Action::DeletePool { .. } = action {
                warning += "; `--drain` empties the pool first (see docs/draining.md)";
            }
            self.console().warn(&warning);
        }
        let work = async |provider: &Watched, _: Tell<'_>| work(provider).await;
        self.change_and_tell(action, change, work).await
    }

    /// Like [`change`](Self::change), for `work` that looks after the pods itself.
    pub(super) async fn change_and_tell(
        &self,
        action: &Action<'_>,
        change: Option<ManualChange<'_>>,
        work: impl AsyncFnOnce(&Watched, Tell<'_>) -> Result<()>,
    ) -> Result<Status> {
        let console = self.console();
        let what = describe(action);
        if let Some(ManualChange::SetCount(..)) = change {
            console.note("the bounds stay, so an autoscaler may move the count again");
        } else if self.named.in_fleet.is_none() {
            console.warn("the next apply may undo this, unless you edit the manifest too");
        }
        let question = question(self.cluster(), &what);
        console.confirm(&question, self.yes).await?;

        let line = CallLine::start(console, &format!("{}: {what}", self.cluster().name));
        let answered = Arc::new(Notify::new());
        let tell = |reason: &str| {
            answered.notify_one();
            line.show(reason);
        };
        let provider = Arc::new(line.watch(self.provider().clone()));
        let work = async |provider: &Watched| work(provider, &tell).await;
        line.follow(self.session.change(provider, &answered, work))
            .await?;
        if let Some(change) = change {
            self.note_contradiction(change);
        }
        self.report(action, true)
    }

    /// Reports a change that has been made already.
    pub(super) fn leave(&self, action: &Action<'_>, change: ManualChange<'_>) -> Result<Status> {
        self.note_contradiction(change);
        self.report(action, false)
    }

    fn note_contradiction(&self, change: ManualChange<'_>) {
        if let Some(found) = &self.named.in_fleet
            && let Some(fault) = found.contradiction(change)
        {
            let hint = fault.hint.unwrap_or_default();
            self.console().note(&format!("{}; {hint}", fault.message));
        }
    }

    fn report(&self, action: &Action<'_>, changed: bool) -> Result<Status> {
        let result = json::Change {
            cluster: self.cluster().into(),
            action,
            changed,
        };
        let text = if changed {
            "Complete.\n"
        } else {
            "No changes.\n"
        };
        self.console().result(&result, || text.into())?;
        Ok(Status::Success)
    }
}

fn may_end_nodes(action: &Action<'_>) -> bool {
    match action {
        Action::ScalePool { from, to, .. } => from.is_none_or(|from| *to < from),
        Action::MoveBounds { nodes, .. } => nodes.after < nodes.before,
        Action::DeletePool { .. } => true,
        _ => false,
    }
}

fn question(cluster: &Cluster, what: &str) -> String {
    let Cluster { name, location, .. } = cluster;
    match &cluster.owner {
        Some(owner) => format!("{name} ({location}, owner {owner}): {what}?"),
        None => format!("{name} ({location}, no owner): {what}?"),
    }
}

fn describe(action: &Action<'_>) -> String {
    match action {
        Action::ScalePool {
            name,
            from,
            to,
            bounds,
            ..
        } => {
            let mut text = match from {
                Some(from) => format!("scale pool {name} from {from} to {to}"),
                None => format!("scale pool {name} to {to}"),
            };
            if let Some(bounds) = bounds {
                text += &format!(", keeping {bounds}");
            }
            text
        }
        Action::MoveBounds { name, from, to, .. } if from == to => {
            format!("keep pool {name} at {to}")
        }
        Action::MoveBounds {
            name,
            from,
            to,
            nodes,
            ..
        } => {
            let mut text = format!("change pool {name} from {from} to {to}");
            if nodes.before != nodes.after {
                text += &format!(", nodes: {nodes}");
            }
            text
        }
        Action::ReplaceNode(node) => format!("replace node {}", node.name),
        Action::RemoveNode(node) => format!("remove node {}", node.name),
        Action::DeletePool { name, .. } => format!("delete pool {name}"),
        Action::StopCluster => "stop cluster".into(),
        Action::StartCluster => "start cluster".into(),
    }
}
