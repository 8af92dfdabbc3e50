//! Where the API server asks about tokens that it does not know, as a cloud's own does.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io};

use serde_json::json;

use super::CLOUD_USER;
use crate::sim::common::Document;
use crate::sim::server::{Answer, Server};
use crate::sim::{Reply, Request, Simulator};

/// A simulator, and the id of its cluster that is attached.
type Attached = Option<(Simulator, String)>;

pub(super) struct TokenReview {
    server: Server,
    attached: Arc<Mutex<Attached>>,
}

impl TokenReview {
    pub(super) fn start() -> io::Result<Self> {
        let attached = Arc::new(Mutex::new(None));
        let asked = attached.clone();
        let handler =
            move |request: Request, _: u16| Answer::Now(Some(review(&lock(&asked), &request)));
        let server = Server::start(Duration::ZERO, Arc::new(handler))?;
        Ok(Self { server, attached })
    }

    /// Writes the file that tells the API server where to ask.
    pub(super) fn write(&self, folder: &Path) -> io::Result<()> {
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "review", "cluster": {"server": self.server.url()}}],
            "contexts": [{"name": "review", "context": {"cluster": "review"}}],
            "current-context": "review",
        });
        fs::write(folder.join("review.json"), config.to_string())
    }

    /// From now on this cluster's cloud judges the tokens.
    pub(super) fn attach(&self, sim: &Simulator, cluster: &str) -> io::Result<()> {
        let mut attached = lock(&self.attached);
        if attached.is_some() {
            return Err(io::Error::other("the server has a cluster attached"));
        }
        *attached = Some((sim.clone(), cluster.into()));
        Ok(())
    }

    pub(super) fn detach(&self) {
        *lock(&self.attached) = None;
    }
}

fn lock(attached: &Mutex<Attached>) -> MutexGuard<'_, Attached> {
    attached.lock().unwrap_or_else(PoisonError::into_inner)
}

fn review(attached: &Attached, request: &Request) -> Reply {
    let body = request.json().unwrap_or_default();
    let token = body["spec"]["token"].text();
    let is_valid = attached
        .as_ref()
        .is_some_and(|(sim, id)| is_cluster_token(sim, id, token));
    let reply = json!({
        "apiVersion": "authentication.k8s.io/v1",
        "kind": "TokenReview",
        "status": {"authenticated": is_valid, "user": {"username": CLOUD_USER}},
    });
    Reply::json(200, &reply)
}

fn is_cluster_token(sim: &Simulator, id: &str, token: &str) -> bool {
    let clusters = sim.contents().clusters;
    let Some(cluster) = clusters.iter().find(|cluster| cluster.id == id) else {
        return false;
    };
    sim.act(|simulation, context| simulation.is_cluster_token(cluster, token, context))
}
