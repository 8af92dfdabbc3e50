//! A simulated cluster that has an API server behind it.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use tokio::sync::Mutex;
use tokio::task::AbortHandle;

use super::ApiServer;
use super::mirror::{Hold, Mirror};
use super::rights::ALL_RIGHTS;
use crate::sim::Simulator;
use crate::sim::server::runtime;

const MIRROR_PAUSE: Duration = Duration::from_millis(20);

/// A simulated cluster whose kubeconfig leads to an [`ApiServer`], until this is dropped.
///
/// Its pools' nodes are mirrored in the background, with the cloud's own pool label, the pool's
/// labels, taints and version, and `Ready` for as many as the cloud has ready. They are named
/// `node-1` and so on. Cordons are left alone. A node that goes leaves its pods behind, so a test
/// can see which were never evicted.
pub struct AttachedCluster {
    server: ApiServer,
    sim: Simulator,
    id: String,
    mirror: Arc<Mutex<Mirror>>,
    task: AbortHandle,
}

impl ApiServer {
    /// Puts this server behind the simulated cluster with this id, and mirrors its nodes. The
    /// cloud's kubeconfig logs in as [`CLOUD_USER`](super::CLOUD_USER), who may do anything. One
    /// that names a program still does so.
    ///
    /// # Errors
    /// If there is no such cluster, another one is attached, or the server refuses.
    pub async fn attach(&self, sim: &Simulator, id: &str) -> io::Result<AttachedCluster> {
        let clusters = sim.contents().clusters;
        if !clusters.iter().any(|cluster| cluster.id == id) {
            let message = format!("the simulator has no cluster with the id {id}");
            return Err(io::Error::new(io::ErrorKind::NotFound, message));
        }
        let runtime = runtime()?;
        self.token_review().attach(sim, id)?;
        let mirror = Mirror::new(self.client.clone(), sim.clone(), id.into());
        let mirror = Arc::new(Mutex::new(mirror));
        let cluster = AttachedCluster {
            server: self.clone(),
            sim: sim.clone(),
            id: id.into(),
            task: runtime.spawn(keep_in_step(mirror.clone())).abort_handle(),
            mirror,
        };
        self.bind_cloud_user(&[ALL_RIGHTS]).await?;
        cluster.sync().await?;
        sim.set_api_access(id, Some(self.cloud_access()));
        Ok(cluster)
    }
}

async fn keep_in_step(mirror: Arc<Mutex<Mirror>>) {
    loop {
        tokio::time::sleep(MIRROR_PAUSE).await;
        // The next round tries again, and `AttachedCluster::sync` reports a fault that lasts.
        mirror.lock().await.sync().await.ok();
    }
}

impl AttachedCluster {
    /// Returns once the nodes match what the cloud holds now.
    ///
    /// # Errors
    /// If the server refuses a node.
    pub async fn sync(&self) -> io::Result<()> {
        self.mirror.lock().await.sync().await
    }

    /// The names of the nodes that the pool with this id has now, oldest first.
    ///
    /// # Errors
    /// If there is no such pool, or as for [`sync`](Self::sync).
    pub async fn nodes_of(&self, pool: &str) -> io::Result<Vec<String>> {
        let mut mirror = self.mirror.lock().await;
        mirror.sync().await?;
        mirror.names_in(pool).ok_or_else(|| {
            let message = format!("the cluster has no pool with the id {pool}");
            io::Error::new(io::ErrorKind::NotFound, message)
        })
    }

    /// Keeps each node whose name `is_held` accepts `NotReady`, whatever the cloud says. That goes
    /// for later nodes too, and replaces an earlier hold.
    ///
    /// # Errors
    /// As for [`sync`](Self::sync).
    pub async fn hold_not_ready(
        &self,
        is_held: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> io::Result<()> {
        let hold: Hold = Box::new(is_held);
        self.mirror.lock().await.set_hold(Some(hold));
        self.sync().await
    }

    /// Ends the [hold](Self::hold_not_ready).
    ///
    /// # Errors
    /// As for [`sync`](Self::sync).
    pub async fn release_nodes(&self) -> io::Result<()> {
        self.mirror.lock().await.set_hold(None);
        self.sync().await
    }

    /// Leaves the cloud's user with only the rights of these cluster roles.
    ///
    /// # Errors
    /// If the server refuses.
    pub async fn limit_rights(&self, cluster_roles: &[&str]) -> io::Result<()> {
        // The loss of all rights is what shows that the server has learnt of the change.
        self.server.bind_cloud_user(&[ALL_RIGHTS]).await?;
        self.server.bind_cloud_user(cluster_roles).await
    }

    /// Like dropping it, and also waits for a write that is under way. The nodes stay.
    pub async fn detach(self) {
        let idle = self.mirror.lock().await;
        self.task.abort();
        drop(idle);
    }
}

impl Drop for AttachedCluster {
    fn drop(&mut self) {
        self.task.abort();
        self.sim.set_api_access(&self.id, None);
        self.server.token_review().detach();
    }
}

impl fmt::Debug for AttachedCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AttachedCluster")
            .field("id", &self.id)
            .field("server", &self.server)
            .finish_non_exhaustive()
    }
}
