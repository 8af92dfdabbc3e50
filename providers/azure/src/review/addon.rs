//! What add-ons need of their cluster's options.

use anykube_core::{Cluster, ClusterSpec, Fault};
use serde_json::Value;

const COST_ANALYSIS: &str = "costAnalysis";
const WORKLOAD_IDENTITY: &str = "workloadIdentity";
/// From this minor version on, a new cluster has an OIDC issuer by default.
const FIRST_WITH_ISSUER: u32 = 34;

/// `before` and `after` are the cluster's options.
pub(super) fn faults(
    want: &ClusterSpec,
    seen: Option<&Cluster>,
    before: &Value,
    after: &Value,
) -> Vec<Fault> {
    let installed = seen.and_then(|it| it.addons.as_deref()).unwrap_or_default();
    let is_on = |name: &str| installed.iter().any(|addon| addon.name == name);
    let to_install = |name: &str| {
        let index = want
            .addons
            .iter()
            .position(|it| it.enabled && it.name == name)?;
        (!is_on(name)).then(|| format!("addons[{index}]"))
    };
    let is_free = |options: &Value| options["tier"].is_null() || options["tier"] == "Free";

    let mut faults = Vec::new();
    if is_free(after) {
        let message = "`costAnalysis` needs the tier Standard or Premium";
        if let Some(path) = to_install(COST_ANALYSIS) {
            faults.push(Fault::new(path, message).hint("set `options.tier`"));
        } else if is_on(COST_ANALYSIS) && !is_free(before) {
            // The tier is written before any add-on.
            let hint = "give the add-on `enabled: false` in an earlier apply";
            faults.push(Fault::new("options.tier", message).hint(hint));
        }
    }
    let by_default = seen.is_none() && want.version.minor() >= FIRST_WITH_ISSUER;
    if !after["oidcIssuer"].as_bool().unwrap_or(by_default)
        && let Some(path) = to_install(WORKLOAD_IDENTITY)
    {
        let fault = Fault::new(path, "`workloadIdentity` needs an OIDC issuer");
        faults.push(fault.hint("set `options.oidcIssuer: true`"));
    }
    faults
}
