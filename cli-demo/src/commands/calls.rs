//! The commands that make one lifecycle call: `scale`, `node`, `pool delete`, `stop` and `start`.

#[cfg(feature = "kubernetes")]
mod drain;
mod subject;

use anykube::{
    Feature, ManualChange, MoveBounds, NodePool, Phase, Provider, ProviderExt, RemoveNode, Result,
    RunState, Scaling, Watched,
};

use self::subject::Subject;
use crate::Status;
use crate::args::{Call, Node, NodeCommand, PoolCommand, Scale};
use crate::json::{Action, NodeAction};
use crate::session::Session;

pub(crate) fn scale(session: &Session<'_>, args: &Scale) -> Result<Status> {
    Subject::run(session, &args.call, async |subject| {
        let pool = subject.find_pool(&args.pool).await?;
        match args.count {
            Some(count) => set_count(subject, &pool, count).await,
            None => {
                let request = MoveBounds::default().min(args.min).max(args.max);
                move_bounds(subject, &pool, request).await
            }
        }
    })
}

async fn set_count(subject: &Subject<'_>, pool: &NodePool, count: u32) -> Result<Status> {
    let cluster = subject.cluster().reference();
    let update = pool.scale_update(subject.provider().rules(), count)?;
    let bounds = update.count.and(update.scaling);
    let mut from = pool.scaling.map(Scaling::least);
    let mut change = ManualChange::Resize(pool, Scaling::Fixed(count));
    if bounds.is_some() {
        // A listing's count may lag behind an autoscaler.
        let read = subject.provider().node_pools().get(&cluster, &pool.id);
        let live = subject.session.look_up(read).await?;
        from = live.and_then(|live| live.count);
        change = ManualChange::SetCount(pool, count);
    }
    let action = Action::ScalePool {
        name: &pool.name,
        id: pool.id.as_str(),
        from,
        to: count,
        bounds,
    };
    if from == Some(count) && pool.state.is_ready() && subject.is_settled(pool).await? {
        return subject.leave(&action, change);
    }
    let work = async |provider: &Watched| provider.scale(&cluster, pool.id.as_str(), count).await;
    subject.change(&action, Some(change), work).await
}

async fn move_bounds(
    subject: &Subject<'_>,
    pool: &NodePool,
    request: MoveBounds,
) -> Result<Status> {
    let preview = request.preview(subject.provider().rules(), subject.cluster(), pool)?;
    let action = Action::MoveBounds {
        name: &pool.name,
        id: pool.id.as_str(),
        from: preview.from,
        to: preview.to,
        nodes: preview.nodes,
    };
    let change = ManualChange::Resize(pool, preview.to);
    if preview.from == preview.to {
        let mut note = format!("pool {} has {} already", pool.name, preview.to);
        if !pool.state.is_ready() {
            note += &format!(", and is {}", pool.state);
        }
        if subject.is_settled(pool).await? {
            subject.console().note(&note);
            return subject.leave(&action, change);
        }
        note += ", but work in flight may move these bounds";
        subject.console().note(&note);
    }
    let cluster = subject.cluster().reference();
    let id = pool.id.as_str();
    let work = async |provider: &Watched| provider.move_bounds(&cluster, id, request).await;
    subject.change(&action, Some(change), work).await
}

pub(crate) fn node(session: &Session<'_>, command: &NodeCommand) -> Result<Status> {
    let (args, replace) = match command {
        NodeCommand::Replace(args) => (args, true),
        NodeCommand::Remove(args) => (args, false),
    };
    Subject::run(session, &args.call, async |subject| {
        remove_node(subject, args, replace).await
    })
}

async fn remove_node(subject: &Subject<'_>, args: &Node, replace: bool) -> Result<Status> {
    let skip_drain = args.skip_drain;
    let request = RemoveNode::default()
        .replace(replace)
        .skip_drain(skip_drain);
    request.check(subject.provider().rules())?;
    let cluster = subject.cluster().reference();
    let search = subject.provider().find_node(&cluster, &args.node);
    let (pool, node) = subject.session.look_up(search).await?;
    let pool = subject.find_pool(pool.as_str()).await?;

    let action = NodeAction {
        name: &node.name,
        id: node.id.as_str(),
        pool: (&pool).into(),
        skip_drain,
    };
    let action = if replace {
        Action::ReplaceNode(action)
    } else {
        Action::RemoveNode(action)
    };
    // An autoscaled pool's count is not the manifest's business.
    let change = match pool.scaling {
        Some(Scaling::Fixed(count)) if !replace => {
            let size = Scaling::Fixed(count.saturating_sub(1));
            Some(ManualChange::Resize(&pool, size))
        }
        _ => None,
    };
    let work = async |provider: &Watched| {
        let pools = provider.node_pools();
        let remove = || pools.remove_node(&cluster, &pool.id, &node.id, &request);
        provider.carry_out(remove).await
    };
    subject.change(&action, change, work).await
}

pub(crate) fn pool(session: &Session<'_>, command: &PoolCommand) -> Result<Status> {
    let PoolCommand::Delete(args) = command;
    #[cfg(feature = "kubernetes")]
    if args.drain {
        return drain::delete_pool(session, args);
    }
    Subject::run(session, &args.call, async |subject| {
        delete_pool(subject, &args.pool).await
    })
}

async fn delete_pool(subject: &Subject<'_>, name_or_id: &str) -> Result<Status> {
    let cluster = subject.cluster().reference();
    let pool = subject.find_spare_pool(name_or_id).await?;
    let action = Action::DeletePool {
        name: &pool.name,
        id: pool.id.as_str(),
    };
    let change = ManualChange::DeletePool(&pool);
    let work = async |provider: &Watched| provider.delete_pool(&cluster, &pool.id).await;
    subject.change(&action, Some(change), work).await
}

pub(crate) fn stop(session: &Session<'_>, call: &Call) -> Result<Status> {
    Subject::run(session, call, async |subject| stop_cluster(subject).await)
}

async fn stop_cluster(subject: &Subject<'_>) -> Result<Status> {
    subject.require(Feature::StopCluster)?;
    let action = Action::StopCluster;
    let change = ManualChange::Switch(RunState::Stopped);
    if subject.cluster().state.phase == Phase::Stopped {
        return subject.leave(&action, change);
    }
    let cluster = subject.cluster().reference();
    let work = async |provider: &Watched| {
        let clusters = provider.clusters();
        provider.carry_out(|| clusters.stop(&cluster)).await
    };
    subject.change(&action, Some(change), work).await
}

pub(crate) fn start(session: &Session<'_>, call: &Call) -> Result<Status> {
    Subject::run(session, call, async |subject| start_cluster(subject).await)
}

async fn start_cluster(subject: &Subject<'_>) -> Result<Status> {
    subject.require(Feature::StopCluster)?;
    let action = Action::StartCluster;
    let change = ManualChange::Switch(RunState::Running);
    if subject.cluster().state.phase == Phase::Ready {
        return subject.leave(&action, change);
    }
    let cluster = subject.cluster().reference();
    let work = async |provider: &Watched| {
        let clusters = provider.clusters();
        provider.carry_out(|| clusters.start(&cluster)).await
    };
    subject.change(&action, Some(change), work).await
}
