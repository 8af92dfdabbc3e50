//! The network settings that AKS refuses together, or in one update.

use anykube_core::{Cluster, ClusterSpec, Fault};
use serde_json::{Value, json};

use crate::convert::cluster::ARTIFACT_SOURCE;
use crate::names::is_same;

/// `before` and `after` are the cluster's option `network`.
pub(super) fn faults(
    want: &ClusterSpec,
    seen: Option<&Cluster>,
    before: &Value,
    after: &Value,
) -> Vec<Fault> {
    let becomes = |key: &str, word: &str| after[key] == word && before[key] != word;
    let mut faults = Vec::new();
    let stated = json!(want.options.values());
    let is_new_pair = before["dataplane"] != "cilium" || before["policy"] != after["policy"];
    if after["dataplane"] == "cilium" && has_own_engine(&stated["network"]) && is_new_pair {
        let fault = Fault::new(
            "options.network.policy",
            "the dataplane cilium enforces policies itself",
        );
        faults.push(fault.hint("write `policy: cilium`"));
    }
    let Some(seen) = seen else {
        return faults;
    };
    if becomes("pluginMode", "overlay") {
        let path = "options.network.pluginMode";
        if has_own_engine(before) || has_own_engine(after) {
            let fault = Fault::new(
                path,
                "AKS moves no cluster to overlay with a policy engine on",
            );
            faults.push(fault.hint("apply in turn: `policy: none`, then overlay, then the policy"));
        } else if becomes("dataplane", "cilium") {
            let fault = Fault::new(path, "AKS cannot move to overlay and to cilium at once");
            faults.push(fault.hint("apply in turn: overlay, then the dataplane"));
        }
    }
    // Nodes that still pull their images directly would be cut off from them.
    let source = seen.details.get(ARTIFACT_SOURCE).and_then(Value::as_str);
    if becomes("outboundType", "none") && !source.is_some_and(|it| is_same(it, "Cache")) {
        let message = "this needs a cluster whose artifact source is `Cache`";
        let hint = "run `az aks update --bootstrap-artifact-source Cache`, and re-image every pool";
        faults.push(Fault::new("options.network.outboundType", message).hint(hint));
    }
    faults
}

/// Whether policies are enforced by something other than the dataplane.
fn has_own_engine(network: &Value) -> bool {
    network["policy"] == "azure" || network["policy"] == "calico"
}
