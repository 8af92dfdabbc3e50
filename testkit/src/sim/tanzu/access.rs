//! Kubeconfigs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::call::Input;
use super::error::Answer;
use super::{TanzuSim, inventory};
use crate::sim::common::{Credentials, Kubeconfig, Layout, encoded_pem};

/// Part of every kubeconfig, so that a test can tell when one is printed.
pub(super) const KUBECONFIG_SECRET: &str = "simulated-tanzu-kubeconfig-secret-0123456789";

pub(super) fn kubeconfig(sim: &mut TanzuSim, input: &Input) -> Answer {
    let cluster = inventory::find(sim, input)?;
    let now = input.now();
    match cluster.work.phase(now) {
        "ERROR" | "DELETING" => {
            return Ok(json!({"status": "UNAVAILABLE", "msg": "the cluster cannot be reached"}));
        }
        "CREATING" => {
            return Ok(json!({"status": "CREATING", "msg": "the cluster is being created"}));
        }
        _ if now < cluster.kubeconfig_from => {
            return Ok(json!({"status": "PENDING", "msg": "authentication is being set up"}));
        }
        _ => {}
    }
    let command = if input.request.param("cli").as_deref() == Some("TANZU_CLI") {
        "tanzu"
    } else {
        "tmc"
    };
    let endpoint = format!("https://cluster-{}.tanzu.example:6443", cluster.serial);
    let kubeconfig = Kubeconfig {
        cluster: &cluster.name,
        user: &cluster.name,
        context: &cluster.name,
        server: &endpoint,
        authority: &encoded_pem("CERTIFICATE", "c2ltdWxhdGVkIGF1dGhvcml0eQ=="),
        credentials: Credentials::Plugin {
            command,
            args: vec!["cluster", "generate-token-v2"],
            env: vec![("CLUSTER_SECRET", KUBECONFIG_SECRET)],
        },
    };
    let kubeconfig = kubeconfig.leading_to(input.context.api_access(&cluster.id()));
    let encoded = BASE64_STANDARD.encode(kubeconfig.to_yaml(Layout::NamesFirst));
    sim.kubeconfigs.insert(encoded.clone());
    Ok(json!({"status": "READY", "endpoint": endpoint, "kubeconfig": encoded}))
}
