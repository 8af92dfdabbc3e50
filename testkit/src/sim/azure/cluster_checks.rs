//! What AKS refuses in a cluster.

use std::collections::BTreeSet;
use std::net::IpAddr;

use serde_json::Value;

use super::errors::{Failure, Outcome, require};
use super::json::{at, is_same};
use super::state::Cluster;
use super::versions::Support;
use super::{AzureSim, pool_checks};
use crate::sim::common::{Document, Version, is_cidr, is_label_part};

const LONG_TERM: &str = "AKSLongTermSupport";
const IMMUTABLE: [&str; 9] = [
    "apiServerAccessProfile.enablePrivateCluster",
    "apiServerAccessProfile.privateDNSZone",
    "diskEncryptionSetID",
    "dnsPrefix",
    "enableRBAC",
    "networkProfile.dnsServiceIP",
    "networkProfile.serviceCidr",
    "nodeResourceGroup",
    "windowsProfile.adminUsername",
];
/// Fields that cannot leave these values.
const ONE_WAY: [(&str, &str); 3] = [
    ("networkProfile.networkDataplane", "cilium"),
    ("networkProfile.networkPlugin", "azure"),
    ("networkProfile.networkPolicy", "cilium"),
];

pub(super) fn check_tags(tags: &Value) -> Outcome<()> {
    let mut keys = BTreeSet::new();
    for (key, value) in tags.fields() {
        let is_sound = (1..=512).contains(&key.chars().count())
            && !key.contains(['<', '>', '%', '&', '\\', '?', '/'])
            && value.text().chars().count() <= 256;
        if !is_sound || !keys.insert(key.to_lowercase()) {
            let message = format!("The tag '{key}' is invalid, too long or given twice.");
            return Err(Failure::arm(400, "InvalidTag", message));
        }
    }
    if keys.len() > 50 {
        return Err(Failure::arm(
            400,
            "InvalidTag",
            "A resource takes at most 50 tags.",
        ));
    }
    Ok(())
}

pub(super) fn check_identities(body: &Value) -> Outcome<()> {
    for (id, ids) in body["identity"]["userAssignedIdentities"].fields() {
        if ids.fields().next().is_some() {
            let message = format!("The value of the identity '{id}' must be an empty object.");
            return Err(Failure::arm(400, "InvalidIdentityValues", message));
        }
    }
    Ok(())
}

pub(super) fn check_new(draft: &Cluster, body: &Value) -> Outcome<()> {
    let properties = draft.properties();
    require(
        is_label_part(&draft.name, "-_"),
        "A cluster's name has 1 to 63 letters, digits and inner hyphens or underscores.",
    )?;
    let prefix = draft.dns_prefix();
    require(
        prefix.len() <= 54 && is_label_part(prefix, "-"),
        "The dnsPrefix needs 1 to 54 letters, digits and inner hyphens.",
    )?;
    require(
        properties["nodeResourceGroup"].text().len() <= 80,
        "The name of the node resource group is longer than 80 characters.",
    )?;
    require(
        draft.has_identity() || properties["servicePrincipalProfile"].is_object(),
        "A cluster needs an identity or a servicePrincipalProfile.",
    )?;
    let windows = &body["properties"]["windowsProfile"];
    require(
        windows.is_null() || !windows["adminPassword"].text().is_empty(),
        "Required parameter windowsProfile.adminPassword is missing.",
    )
}

pub(super) fn check_settings(draft: &Cluster, body: &Value) -> Outcome<()> {
    let properties = draft.properties();
    check_tags(&draft.settings["tags"])?;
    let principal = &body["properties"]["servicePrincipalProfile"];
    require(
        principal.is_null() || !principal["secret"].text().is_empty(),
        "Required parameter servicePrincipalProfile.secret is missing.",
    )?;
    let identity = &draft.settings["identity"];
    let assigned = identity["userAssignedIdentities"].fields().count();
    require(
        assigned == usize::from(identity["type"] == "UserAssigned"),
        "An identity of type UserAssigned names one identity, and another names none.",
    )?;
    require(
        properties["supportPlan"] != LONG_TERM || draft.settings["sku"]["tier"] == "Premium",
        "Long-term support needs the tier Premium.",
    )?;
    require(
        !properties["disableLocalAccounts"].is_on() || draft.has_entra(),
        "Local accounts can only be disabled with Entra ID.",
    )?;
    for field in ["podCidr", "serviceCidr"] {
        let block = properties["networkProfile"][field].as_str();
        require(
            block.is_none_or(is_cidr),
            format!("The {field} is not a CIDR block."),
        )?;
    }
    for range in properties["apiServerAccessProfile"]["authorizedIPRanges"].texts() {
        require(
            is_cidr(range) || range.parse::<IpAddr>().is_ok(),
            format!("The authorized range {range} is not an address or a CIDR block."),
        )?;
    }
    Ok(())
}

pub(super) fn check_change(old: &Cluster, draft: &Cluster) -> Outcome<()> {
    let was = |path: &str| at(old.properties(), path);
    let mut fixed = Vec::from(IMMUTABLE);
    for (path, last) in ONE_WAY {
        if was(path) == last {
            fixed.push(path);
        }
    }
    if was("oidcIssuerProfile.enabled").is_on() {
        fixed.push("oidcIssuerProfile.enabled");
    }
    // A cluster gains one when it moves to the overlay.
    if was("networkProfile.podCidr").is_string() {
        fixed.push("networkProfile.podCidr");
    }
    for path in fixed {
        if !is_same(was(path), at(draft.properties(), path)) {
            return Err(Failure::immutable(path));
        }
    }
    Ok(())
}

pub(super) fn check_support(sim: &AzureSim, draft: &Cluster) -> Outcome<()> {
    let version = &draft.version;
    if sim.versions.support(version) == Some(Support::LongTermOnly)
        && draft.properties()["supportPlan"] != LONG_TERM
    {
        let message = format!("Version {version} needs the support plan {LONG_TERM}.");
        return Err(Failure::aks(400, "K8sVersionNotSupported", message));
    }
    Ok(())
}

pub(super) fn check_upgrade(
    sim: &AzureSim,
    old: &Cluster,
    draft: &Cluster,
    pools_sent: usize,
) -> Outcome<()> {
    check_support(sim, draft)?;
    let support = sim.versions.support(&old.version);
    let from = Version::parse(&old.version);
    let to = Version::parse(&draft.version);
    let may_skip = matches!(support, None | Some(Support::LongTermOnly));
    if to < from || (to.skips_a_minor_from(&from) && !may_skip) {
        let message = format!(
            "Upgrading from {} to {} is not allowed.",
            old.version, draft.version
        );
        return Err(Failure::not_allowed(400, message));
    }
    require(
        pools_sent == 0 || pools_sent == draft.pools.len(),
        "An upgrade's agentPoolProfiles must hold every pool, or none.",
    )?;
    for (before, pool) in old.pools.iter().zip(&draft.pools) {
        pool_checks::check_skew(draft, pool)?;
        if support.is_some() {
            continue;
        }
        if pool.is_spot() {
            require(
                pool.version == before.version,
                "A spot pool cannot join an upgrade from an unsupported version.",
            )?;
        } else {
            require(
                pool.version == draft.version,
                "From an unsupported version, the control plane cannot be upgraded alone.",
            )?;
        }
    }
    Ok(())
}
