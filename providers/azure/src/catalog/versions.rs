//! Which of a region's versions a cluster can have.

use std::collections::{BTreeMap, BTreeSet};

use anykube_core::Version;

use crate::SupportPlan;
use crate::wire::catalog::Versions;

/// The versions of one region, without previews.
#[derive(Debug, Default)]
pub(crate) struct Offer {
    /// Each patch, with those that it can be upgraded to.
    upgrades: BTreeMap<Version, Vec<Version>>,
    /// The minor versions that need long-term support.
    long_term: BTreeSet<u32>,
    previews: BTreeSet<u32>,
}

impl From<Versions> for Offer {
    fn from(reply: Versions) -> Self {
        let mut offer = Self::default();
        for minor in reply.values {
            let plans = &minor.capabilities.support_plan;
            let is_official = plans
                .iter()
                .any(|it| it.eq_ignore_ascii_case("KubernetesOfficial"));
            for (text, patch) in minor.patch_versions {
                let Ok(version) = text.parse::<Version>() else {
                    continue;
                };
                if minor.is_preview {
                    offer.previews.insert(version.minor());
                    continue;
                }
                if !is_official && !plans.is_empty() {
                    offer.long_term.insert(version.minor());
                }
                let texts = patch.unwrap_or_default().upgrades;
                let upgrades = texts.iter().filter_map(|it| it.parse().ok()).collect();
                offer.upgrades.insert(version, upgrades);
            }
        }
        offer
    }
}

impl Offer {
    fn allows(&self, plan: SupportPlan, version: &Version) -> bool {
        let minor = version.minor();
        let is_covered = plan == SupportPlan::LongTermSupport || !self.long_term.contains(&minor);
        is_covered && !self.previews.contains(&minor)
    }

    /// The versions of a new cluster, newest first.
    pub(crate) fn versions(&self, plan: SupportPlan) -> Vec<Version> {
        let all = self.upgrades.keys().rev();
        all.filter(|it| self.allows(plan, it)).cloned().collect()
    }

    /// Whether this minor version has dropped out of the plan's support.
    pub(crate) fn is_retired(&self, plan: SupportPlan, running: &Version) -> bool {
        let offered = self.versions(plan);
        offered
            .last()
            .is_some_and(|oldest| running.minor() < oldest.minor())
    }

    /// What AKS lists as the upgrades of a patch, unless it has withdrawn that.
    pub(crate) fn listed_upgrades(&self, from: &Version) -> Option<&[Version]> {
        self.upgrades.get(from).map(Vec::as_slice)
    }

    /// Those `candidates` that make one hop, newest first. AKS lets some clusters skip minor
    /// versions, which could leave their pools too far behind, so a hop goes to the nearest.
    pub(crate) fn hops(
        &self,
        plan: SupportPlan,
        from: &Version,
        candidates: &[Version],
    ) -> Vec<Version> {
        let mut hops = candidates.to_vec();
        hops.retain(|to| to > from && self.allows(plan, to));
        let later_minors = hops
            .iter()
            .map(Version::minor)
            .filter(|it| *it > from.minor());
        if let Some(nearest) = later_minors.min() {
            hops.retain(|to| to.minor() <= nearest);
        }
        hops.sort_by(|a, b| b.cmp(a));
        hops
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::SupportPlan::{KubernetesOfficial, LongTermSupport};

    fn texts(versions: &[Version]) -> Vec<&str> {
        versions.iter().map(Version::as_str).collect()
    }

    #[test]
    fn previews_and_other_plans_versions_are_neither_offered_nor_hopped_to() {
        let long_term = json!({"supportPlan": ["AKSLongTermSupport"]});
        let upgrades = ["1.32.0", "1.30.103", "1.31.2", "1.33.0"];
        let reply = json!({"values": [
            {"patchVersions": {"1.31.2": null, "1.32.0": {}}},
            {"isPreview": true, "patchVersions": {"1.33.0": {}}},
            {"capabilities": long_term, "patchVersions": {
                "1.29.9": {"upgrades": upgrades},
                "1.30.103": {},
            }},
        ]});
        let offer = Offer::from(serde_json::from_value::<Versions>(reply).unwrap());
        let old: Version = "1.29.9".parse().unwrap();
        let hops = |plan| offer.hops(plan, &old, offer.listed_upgrades(&old).unwrap());

        assert_eq!(
            texts(&offer.versions(KubernetesOfficial)),
            ["1.32.0", "1.31.2"]
        );
        assert_eq!(texts(&hops(KubernetesOfficial)), ["1.31.2"]);
        assert_eq!(texts(&hops(LongTermSupport)), ["1.30.103"]);
        assert!(offer.is_retired(KubernetesOfficial, &old));
        assert!(!offer.is_retired(LongTermSupport, &old));
    }
}
