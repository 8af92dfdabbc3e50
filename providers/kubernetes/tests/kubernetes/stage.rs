//! Running each case on a server that an earlier one has left.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anykube_testkit::kubernetes::{ApiServer, is_installed};
use anykube_testkit::suite::{Harness, TestResult};
use libtest_mimic::{Failed, Trial};
use tokio::runtime::Runtime;

use crate::scene::Scene;

const CASE_LIMIT: Duration = Duration::from_secs(180);

/// All cases share one runtime, as the providers share their connections.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime starts"));
static IDLE_SERVERS: Mutex<Vec<ApiServer>> = Mutex::new(Vec::new());

fn idle_servers() -> MutexGuard<'static, Vec<ApiServer>> {
    IDLE_SERVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A static is never dropped.
pub(crate) fn end_servers() {
    idle_servers().clear();
}

pub(crate) fn block_on(case: impl Future<Output = TestResult>) -> Result<(), Failed> {
    let limited = async { tokio::time::timeout(CASE_LIMIT, case).await };
    match RUNTIME.block_on(limited) {
        Ok(Ok(())) => Ok(()),
        Ok(Err(failure)) => Err(format!("{failure:?}").into()),
        Err(_) => Err("the case did not end".into()),
    }
}

/// Under `--include-ignored` it fails if the programs are absent.
pub(crate) fn trial(
    name: &str,
    harness: fn() -> Harness,
    case: impl AsyncFnOnce(&Scene) -> TestResult + Send + 'static,
) -> Trial {
    let name = name.trim_start_matches("kubernetes::");
    Trial::test(name, move || block_on(play(harness(), case))).with_ignored_flag(!is_installed())
}

/// A case that fails takes its server with it.
async fn play(harness: Harness, case: impl AsyncFnOnce(&Scene) -> TestResult) -> TestResult {
    let idle = idle_servers().pop();
    let server = match idle {
        Some(server) => server,
        None => ApiServer::start().await?,
    };
    let scene = Scene::new(harness, server).await?;
    case(&scene).await?;

    scene.cluster.detach().await;
    scene.server.clear().await?;
    idle_servers().push(scene.server);
    Ok(())
}
