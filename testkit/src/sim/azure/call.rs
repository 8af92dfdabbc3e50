//! One call, as its handler sees it.

use std::time::Duration;

use serde_json::Value;

use super::AzureSim;
use super::errors::{Failure, Outcome};
use super::state::{Cluster, Pool, cluster_id};
use crate::sim::{Context, Request};

/// What a request's path names, as it spells it. What it lacks is empty.
#[derive(Debug, Default)]
pub(super) struct Address {
    pub(super) subscription: String,
    pub(super) group: String,
    pub(super) cluster: String,
    pub(super) pool: String,
    pub(super) location: String,
    /// A tenant, an operation or a maintenance window.
    pub(super) name: String,
}

impl Address {
    /// The cluster's id in lower case.
    pub(super) fn key(&self) -> String {
        cluster_id(&self.group, &self.cluster).to_lowercase()
    }
}

pub(super) struct Input<'a> {
    pub(super) request: &'a Request,
    pub(super) context: &'a Context,
    pub(super) at: Address,
    /// Checked, and without its nulls.
    pub(super) body: Value,
}

impl Input<'_> {
    /// How long all work takes but a cluster's creation.
    pub(super) fn usual_time(&self) -> Duration {
        self.context.settings.provision / 2
    }

    /// How long a change that is under way does not show.
    pub(super) fn lag(&self) -> Duration {
        self.context.settings.provision / 4
    }

    /// The scheme and host at which the client reached the simulator.
    pub(super) fn origin(&self) -> String {
        let scheme = self.request.header("x-forwarded-proto").unwrap_or("http");
        let host = self.request.header("host").unwrap_or("127.0.0.1");
        format!("{scheme}://{host}")
    }

    /// Refuses a write whose `If-None-Match` finds its target.
    pub(super) fn check_none_match(&self, sim: &AzureSim, exists: bool) -> Outcome<()> {
        if self.request.header("if-none-match").is_none() {
            return Ok(());
        }
        if self.request.header("if-match").is_some() {
            let message = "If-Match and If-None-Match cannot be sent together.";
            return Err(Failure::bad_request(message));
        }
        if exists && sim.switches.honours_if_none_match {
            let message = "The resource exists, and If-None-Match forbids that.";
            return Err(Failure::aks(412, "PreconditionFailed", message));
        }
        Ok(())
    }

    /// Refuses a write whose `If-Match` does not find its target with this entity tag.
    pub(super) fn check_match(
        &self,
        sim: &AzureSim,
        exists: bool,
        etag: Option<String>,
    ) -> Outcome<()> {
        let Some(sent) = self.request.header("if-match") else {
            return Ok(());
        };
        let sent = sent.trim_matches('"');
        let is_current = sim.switches.gives_etags && etag.as_deref() == Some(sent);
        if exists && (sent == "*" || is_current) {
            return Ok(());
        }
        let message = "The resource does not match If-Match. Read it and try again.";
        Err(Failure::aks(412, "PreconditionFailed", message))
    }
}

impl AzureSim {
    /// The cluster that a call addresses.
    pub(super) fn addressed(&self, input: &Input<'_>) -> Outcome<&Cluster> {
        let key = input.at.key();
        match self.clusters.get(&key) {
            Some(cluster) => Ok(cluster),
            None if self.deleted.contains(&key) => {
                Err(Failure::not_found("managed cluster", &input.at.cluster))
            }
            None => Err(Failure::no_cluster(&input.at)),
        }
    }

    /// The cluster that holds what a call addresses.
    pub(super) fn parent(&self, input: &Input<'_>) -> Outcome<&Cluster> {
        self.clusters.get(&input.at.key()).ok_or_else(|| {
            let message = format!("The parent resource '{}' was not found.", input.at.cluster);
            Failure::arm(404, "ParentResourceNotFound", message)
        })
    }

    pub(super) fn addressed_pool(&self, input: &Input<'_>) -> Outcome<(&Cluster, &Pool)> {
        let cluster = self.parent(input)?;
        match cluster.pool(&input.at.pool) {
            Some(pool) => Ok((cluster, pool)),
            None => Err(Failure::not_found("agentpool", &input.at.pool)),
        }
    }

    /// The URL of a path, for a reply.
    pub(super) fn link(&self, input: &Input<'_>, path: &str) -> String {
        let origin = self.hazards.link_origin.clone();
        origin.unwrap_or_else(|| input.origin()) + path
    }
}
