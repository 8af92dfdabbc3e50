//! `pool delete --drain`, which has to uncordon even after Ctrl-C.

use std::cell::Cell;

use anykube::kubernetes::Drain;
use anykube::{Error, ErrorKind, ManualChange, NodePool, Provider, Result, Watched};
use tokio::time::timeout;

use super::subject::{Subject, Tell};
use crate::args::DeletePool;
use crate::commands::lookup::Lookup;
use crate::json::Action;
use crate::session::{NOTHING_CHANGED, Session};
use crate::{Status, kubernetes};

pub(super) fn delete_pool(session: &Session<'_>, args: &DeletePool) -> Result<Status> {
    let lookup = Lookup::new(session, &args.call.target.account)?;
    let drain = kubernetes::drain(&args.access);
    session.run(async {
        let finding = Subject::find(session, &args.call, &lookup);
        let subject = session.guard(NOTHING_CHANGED, finding).await?;
        let finding = subject.find_spare_pool(&args.pool);
        let pool = session.guard(NOTHING_CHANGED, finding).await?;
        drain_and_delete(&subject, &drain, &pool).await
    })
}

async fn drain_and_delete(subject: &Subject<'_>, drain: &Drain, pool: &NodePool) -> Result<Status> {
    let cluster = subject.cluster().reference();
    let action = Action::DeletePool {
        name: &pool.name,
        id: pool.id.as_str(),
    };
    let has_begun = Cell::new(false);
    let work = async |provider: &Watched, tell: Tell<'_>| {
        has_begun.set(true);
        drain.delete_pool(provider, &cluster, &pool.id, tell).await
    };
    let change = subject.change_and_tell(&action, Some(ManualChange::DeletePool(pool)), work);
    let aftermath = "evicted pods stay evicted, and a deletion that was sent goes on in the cloud";
    let end = subject.session.guard(aftermath, change).await;

    // The drain tidies up after any failure that it sees, but these may have dropped it.
    let is_cut_off = |error: &Error| {
        let kind = error.kind();
        kind == ErrorKind::Interrupted || kind == ErrorKind::Timeout
    };
    if has_begun.get() && end.as_ref().is_err_and(is_cut_off) {
        uncordon(subject, drain, pool).await;
    }
    end
}

/// `--timeout` has run out or may be short, so this has a limit of its own.
async fn uncordon(subject: &Subject<'_>, drain: &Drain, pool: &NodePool) {
    let provider: &dyn Provider = &**subject.provider();
    let cluster = subject.cluster().reference();
    let uncordoning = drain.uncordon(provider, &cluster, &pool.id);
    let reason = match timeout(provider.timing().request_timeout, uncordoning).await {
        Ok(Ok(())) => return,
        Ok(Err(error)) => error.message().to_string(),
        Err(_) => "the cluster did not answer in time".to_string(),
    };
    subject.console().warn(&format!(
        "nodes of pool {} may still be cordoned: {reason}",
        pool.name
    ));
}
