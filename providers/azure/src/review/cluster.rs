//! What AKS would refuse in a cluster, new or existing, and what a change brings with it.

use anykube_core::provider::{Review, ReviewRequest, Rules};
use anykube_core::{Cluster, ClusterSpec, ErrorKind, Fault, NodePool, Result, Version};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{addon, network};
use crate::catalog::support_plan;
use crate::client::Client;
use crate::error::is_missing_group;
use crate::names::{LONGEST_NODE_GROUP, is_same, usual_node_group};
use crate::options::fields::at;
use crate::rules::cluster::contradictions;
use crate::rules::{AzureRules, RESOURCE_GROUP, stated};

/// How many minor versions a pool may be behind its control plane.
const MOST_SKEW: u32 = 3;

/// A setting, and the one that it needs, each as an option's path and value.
const NEEDS: [[(&str, &str); 2]; 6] = [
    [("supportPlan", "AKSLongTermSupport"), ("tier", "Premium")],
    [("disableLocalAccounts", "true"), ("entra.enabled", "true")],
    [
        ("apiServer.publicFqdn", "true"),
        ("apiServer.private", "true"),
    ],
    [
        ("network.pluginMode", "overlay"),
        ("network.plugin", "azure"),
    ],
    [("network.dataplane", "cilium"), ("network.plugin", "azure")],
    [
        ("network.policy", "cilium"),
        ("network.dataplane", "cilium"),
    ],
];

/// The faults in the settings that the cluster would have afterwards.
pub(crate) fn faults(want: &ClusterSpec, seen: Option<&Cluster>) -> Vec<Fault> {
    let present = seen.map(|it| it.options.clone()).unwrap_or_default();
    let before = json!(present.values());
    let after = json!(present.overlaid(&want.options).values());
    let has = |options: &Value, (path, value): (&str, &str)| {
        at(options, path).to_string().trim_matches('"') == value
    };
    let mut faults = contradictions(&want.options);
    for [setting, needed] in NEEDS {
        let breaks = |options: &Value| has(options, setting) && !has(options, needed);
        // What AKS has let a cluster have is not for us to refuse.
        if breaks(&after) && !breaks(&before) {
            let message = format!("this needs `{}` to be {}", needed.0, needed.1);
            faults.push(Fault::new(format!("options.{}", setting.0), message));
        }
    }
    let leaves_kubenet =
        has(&before, ("network.plugin", "kubenet")) && has(&after, ("network.plugin", "azure"));
    if leaves_kubenet && !has(&after, ("network.pluginMode", "overlay")) {
        let message = "kubenet can only become Azure CNI with `pluginMode: overlay`";
        faults.push(Fault::new("options.network.plugin", message));
    }
    faults.extend(network::faults(
        want,
        seen,
        &before["network"],
        &after["network"],
    ));
    faults.extend(addon::faults(want, seen, &before, &after));
    let linux = &after["linux"];
    if linux["adminUsername"].is_string() && linux["sshPublicKeys"].is_null() {
        faults.push(Fault::new("options.linux", "this needs `sshPublicKeys`"));
    }
    if seen.is_none() {
        faults.extend(creation_faults(want, &after));
    }
    faults
}

fn creation_faults(want: &ClusterSpec, options: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    let group = options[RESOURCE_GROUP].as_str().unwrap_or_default();
    let node_group = usual_node_group(group, &want.name, &want.location);
    if options["nodeResourceGroup"].is_null() && node_group.chars().count() > LONGEST_NODE_GROUP {
        let message = format!(
            "the nodes' resource group {node_group} would have over {LONGEST_NODE_GROUP} characters"
        );
        let hint = "shorten the name, or set `options.nodeResourceGroup`";
        faults.push(Fault::new("name", message).hint(hint));
    }
    if options["windows"]
        .as_object()
        .is_some_and(|fields| fields.len() < 2)
    {
        let message = "a new cluster needs both `adminUsername` and `passwordFrom`";
        faults.push(Fault::new("options.windows", message));
    }
    let has_own_identity = options["identity"]
        .as_str()
        .is_some_and(|it| it.starts_with('/'));
    if options["kubeletIdentity"].is_object() && !has_own_identity {
        let message = "this needs a user-assigned `identity`";
        faults.push(Fault::new("options.kubeletIdentity", message));
    }
    faults
}

impl Client {
    pub(super) async fn review_cluster(&self, request: &ReviewRequest<'_>) -> Result<Review> {
        let want = request.want;
        let mut review = Review::from(faults(want, request.seen));
        let Some(seen) = request.seen else {
            review.faults.extend(self.missing_group_fault(want).await?);
            return Ok(review);
        };
        review.warnings = egress_warning(want, seen).into_iter().collect();
        let Some(running) = seen
            .version
            .as_ref()
            .filter(|it| !it.reaches(&want.version))
        else {
            return Ok(review);
        };
        let plan = support_plan(&AzureRules.catalog_scope(want), &seen.options);
        let offer = self.offer(&seen.scope).await?;
        if offer.is_some_and(|offer| offer.is_retired(plan, running)) {
            review.faults.extend(retired_fault(want, seen, running));
            review.warnings.push(format!(
                "{running} is out of support, so AKS upgrades every pool with the control plane"
            ));
        } else {
            review.warnings.extend(pools_left_behind(want, seen));
        }
        Ok(review)
    }

    /// Listing a group's clusters tells whether it exists, and needs no further right.
    async fn missing_group_fault(&self, want: &ClusterSpec) -> Result<Option<Fault>> {
        let Some(group) = stated(&want.options, RESOURCE_GROUP) else {
            return Ok(None);
        };
        let read = async {
            match self
                .json::<IgnoredAny>(None, self.group_listing(group)?)
                .await
            {
                Err(error) if is_missing_group(&error) => Ok(true),
                Err(error) if error.kind() == ErrorKind::Permission || error.is_not_found() => {
                    Ok(false)
                }
                listed => listed.map(|_| false),
            }
        };
        let is_missing = self
            .caches
            .missing_groups
            .get(group.to_lowercase(), read)
            .await?;
        let message = format!("the subscription has no resource group `{group}`");
        let fault = Fault::new("options.resourceGroup", message);
        Ok(is_missing.then(|| fault.hint("create it first, with `az group create`")))
    }
}

fn egress_warning(want: &ClusterSpec, seen: &Cluster) -> Option<String> {
    let wanted = want.options.values().get("network")?["outboundType"].as_str()?;
    let present = seen.options.values().get("network")?["outboundType"].as_str()?;
    let warning = "a new outbound type cuts open connections, and changes the outbound addresses";
    (!is_same(wanted, present)).then(|| warning.to_owned())
}

fn is_named(want: &ClusterSpec, pool: &NodePool) -> bool {
    want.node_pools.iter().any(|it| it.name == pool.spec_name())
}

/// From a version that is out of support, every pool has to go along.
fn retired_fault(want: &ClusterSpec, seen: &Cluster, running: &Version) -> Option<Fault> {
    for pool in seen.pools() {
        let (problem, hint) = if pool.options.values().get("spot") == Some(&json!(true)) {
            (
                "is a spot pool, which cannot",
                "delete it, and add it again after the upgrade",
            )
        } else if !is_named(want, pool) {
            (
                "is not in the manifest",
                "add it to the manifest, or upgrade with `az aks upgrade`",
            )
        } else {
            continue;
        };
        let message = format!(
            "{running} is out of support, so every pool has to be upgraded with the control \
             plane, but pool {} {problem}",
            pool.name
        );
        return Some(Fault::new("version", message).hint(hint));
    }
    None
}

/// The manifest's pools follow each hop of an upgrade, and the others do not.
fn pools_left_behind(want: &ClusterSpec, seen: &Cluster) -> Vec<String> {
    let mut warnings = Vec::new();
    for pool in seen.pools() {
        if let Some(version) = &pool.version
            && want.version.minor().saturating_sub(version.minor()) > MOST_SKEW
            && !is_named(want, pool)
        {
            warnings.push(format!(
                "pool {} runs {version} and is not in the manifest; AKS lets no pool fall more \
                 than {MOST_SKEW} minor versions behind, so upgrade it first",
                pool.name
            ));
        }
    }
    warnings
}
