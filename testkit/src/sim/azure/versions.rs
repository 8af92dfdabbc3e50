//! The versions on offer, and the upgrades between them.

use serde_json::{Value, json};

use super::call::Input;
use super::errors::{Failure, Outcome};
use super::state::AKS;
use super::{AzureSim, catalog, render};
use crate::sim::Reply;
use crate::sim::common::Version;

pub(super) const USUAL_VERSION: &str = "1.32.9";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Support {
    Usual,
    LongTermOnly,
    Preview,
}

#[derive(Debug)]
pub(super) struct Versions {
    /// Full versions, in no order, as AKS lists them.
    offers: Vec<(String, Support)>,
    pub(super) default_minor: String,
}

impl Default for Versions {
    fn default() -> Self {
        let usual = [
            "1.35.5",
            "1.33.8",
            "1.33.5",
            "1.36.1",
            USUAL_VERSION,
            "1.34.4",
            "1.34.7",
        ];
        let mut versions = Self::only(&usual);
        versions.offers.extend([
            ("1.31.13".to_owned(), Support::LongTermOnly),
            ("1.37.0".to_owned(), Support::Preview),
            ("1.30.100".to_owned(), Support::LongTermOnly),
        ]);
        versions
    }
}

fn minor_of(version: &str) -> &str {
    match version.match_indices('.').nth(1) {
        Some((end, _)) => &version[..end],
        None => version,
    }
}

/// Whether what a request sent leaves this full version as it is. Its own minor does.
pub(super) fn names_version(sent: &str, running: &str) -> bool {
    sent.is_empty() || sent == running || sent == minor_of(running)
}

impl Versions {
    pub(super) fn only(versions: &[&str]) -> Self {
        let offers = versions
            .iter()
            .map(|&version| (version.to_owned(), Support::Usual));
        Self {
            offers: offers.collect(),
            default_minor: minor_of(versions.first().copied().unwrap_or_default()).into(),
        }
    }

    pub(super) fn offer(&mut self, version: &str) {
        if self.all().all(|own| own != version) {
            let support = self.support(version).unwrap_or(Support::Usual);
            self.offers.push((version.into(), support));
        }
    }

    fn all(&self) -> impl Iterator<Item = &str> {
        self.offers.iter().map(|(version, _)| version.as_str())
    }

    /// How this version's minor is supported, if it is.
    pub(super) fn support(&self, version: &str) -> Option<Support> {
        let mut offers = self.offers.iter();
        let found = offers.find(|(own, _)| minor_of(own) == minor_of(version));
        found.map(|(_, support)| *support)
    }

    /// The full version that a request means. A minor means its newest patch.
    pub(super) fn resolve(&self, sent: &str) -> Outcome<String> {
        let meant = self.all().filter(|own| names_version(sent, own));
        let newest = meant.max_by_key(|own| Version::parse(own));
        newest.map(String::from).ok_or_else(|| {
            let message = format!("Version {sent} is not supported in this region.");
            Failure::aks(400, "K8sVersionNotSupported", message)
        })
    }

    /// The next hops: later patches and the next minor or, without support, the next one on offer.
    fn upgrades(&self, from: &str) -> Vec<&str> {
        let running = Version::parse(from);
        let mut later: Vec<&str> = self.all().collect();
        later.retain(|own| Version::parse(own) > running);
        let nearest = later.iter().map(|own| Version::parse(own).minor()).min();
        let last_minor = match nearest {
            Some(minor) if self.support(from).is_none() => minor,
            _ => running.minor() + 1,
        };
        later.retain(|own| Version::parse(own).minor() <= last_minor);
        later
    }

    fn render_minor(&self, minor: &str) -> Value {
        let support = self.support(minor);
        let plans = match support {
            Some(Support::LongTermOnly) => json!(["AKSLongTermSupport"]),
            _ => json!(["KubernetesOfficial", "AKSLongTermSupport"]),
        };
        let mut entry = json!({"version": minor, "capabilities": {"supportPlan": plans}});
        for patch in self.all().filter(|own| minor_of(own) == minor) {
            entry["patchVersions"][patch] = json!({"upgrades": self.upgrades(patch)});
        }
        if minor == self.default_minor {
            entry["isDefault"] = true.into();
        }
        if support == Some(Support::Preview) {
            entry["isPreview"] = true.into();
        }
        entry
    }

    /// Without a hop there is no `upgrades`.
    fn render_profile(&self, version: &str, hops: &[&str]) -> Value {
        let mut profile = json!({"kubernetesVersion": version, "osType": "Linux"});
        let mut upgrades = Vec::new();
        for hop in hops {
            let mut upgrade = json!({"kubernetesVersion": hop});
            if self.support(hop) == Some(Support::Preview) {
                upgrade["isPreview"] = true.into();
            }
            upgrades.push(upgrade);
        }
        if !upgrades.is_empty() {
            profile["upgrades"] = upgrades.into();
        }
        profile
    }
}

pub(super) fn list(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    catalog::aks_region(&input.at.location)?;
    let mut minors = Vec::new();
    for minor in sim.versions.all().map(minor_of) {
        if !minors.contains(&minor) {
            minors.push(minor);
        }
    }
    let values: Value = minors
        .into_iter()
        .map(|it| sim.versions.render_minor(it))
        .collect();
    Ok(Reply::json(200, &json!({"values": values})))
}

pub(super) fn cluster_profile(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let cluster = sim.addressed(input)?;
    let hops = sim.versions.upgrades(&cluster.version);
    let profile = sim.versions.render_profile(&cluster.version, &hops);
    let body = json!({
        "id": format!("{}/upgradeprofiles/default", cluster.id()),
        "name": "default",
        "type": format!("{AKS}/managedClusters/upgradeprofiles"),
        "properties": {"controlPlaneProfile": profile, "agentPoolProfiles": null},
    });
    Ok(Reply::json(200, &body))
}

pub(super) fn pool_profile(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let (cluster, pool) = sim.addressed_pool(input)?;
    let mut hops = sim.versions.upgrades(&pool.version);
    hops.retain(|hop| Version::parse(hop) <= Version::parse(&cluster.version));
    let mut profile = sim.versions.render_profile(&pool.version, &hops);
    profile["osType"] = pool.settings["osType"].clone();
    profile["latestNodeImageVersion"] = render::node_image(pool).into();
    let body = json!({
        "id": format!("{}/agentPools/{}/upgradeProfiles/default", cluster.id(), pool.name),
        "name": "default",
        "type": format!("{AKS}/managedClusters/agentPools/upgradeProfiles"),
        "properties": profile,
    });
    Ok(Reply::json(200, &body))
}
