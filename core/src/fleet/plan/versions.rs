//! The way from one version to another.

use crate::provider::catalog::listed;
use crate::{
    Catalog, Cluster, ClusterSpec, Error, ErrorKind, Fault, Phase, Result, Scope, Version,
};

/// One upgrade of a control plane.
#[derive(Clone, Debug)]
pub(crate) struct Upgrade {
    pub(crate) to: Version,
    /// Whether it may go through intermediate versions, which the cloud does not offer yet.
    pub(crate) is_indirect: bool,
}

/// Whether the cluster is known to run an older version than the spec asks for.
pub(super) fn needs_upgrade(cluster: &Cluster, want: &ClusterSpec) -> bool {
    cluster
        .version
        .as_ref()
        .is_some_and(|running| !running.reaches(&want.version))
}

/// All the upgrading that a cluster lacks, as one hop. It is only to be named, and never sent.
pub(super) fn outstanding_upgrade(cluster: &Cluster, want: &ClusterSpec) -> Option<Upgrade> {
    needs_upgrade(cluster, want).then(|| Upgrade {
        to: want.version.clone(),
        is_indirect: false,
    })
}

/// The upgrades from `from` to `wanted`, each as far as the cloud allows. An error with faults says
/// why there are none.
pub(crate) async fn path(
    catalog: &dyn Catalog,
    scope: &Scope,
    cluster: &Cluster,
    from: &Version,
    wanted: &Version,
) -> Result<Vec<Upgrade>> {
    let mut upgrades = Vec::new();
    let mut reached = from.clone();
    let mut offered_now = Vec::new();
    while !reached.reaches(wanted) {
        let Some(answer) = listed(catalog.upgrades_in(scope, cluster, &reached).await)? else {
            let to = catalog.resolve_version(scope, wanted).await?;
            if to.major() != reached.major() || to.minor() > reached.minor().saturating_add(1) {
                let hint =
                    "this cloud does not list its upgrades, so go one minor version at a time";
                return Err(no_path(from, wanted, hint));
            }
            upgrades.push(Upgrade {
                to,
                is_indirect: false,
            });
            break;
        };
        let offered = answer.as_deref().unwrap_or_default();
        if upgrades.is_empty() {
            offered_now = offered.to_vec();
        }
        let is_on_the_way =
            |version: &&Version| **version > reached && !version.is_ahead_of(wanted);
        if let Some(next) = offered.iter().filter(is_on_the_way).max() {
            reached = next.clone();
            upgrades.push(Upgrade {
                to: next.clone(),
                is_indirect: false,
            });
            continue;
        }
        // While a cluster is changing or awaits its repair, the cloud may offer it nothing.
        let is_unsettled = cluster.state.is_changing() || cluster.state.phase == Phase::Failed;
        if answer.is_some() && !is_unsettled {
            return Err(no_path(from, wanted, choices(&offered_now)));
        }
        let to = catalog.resolve_version(scope, wanted).await?;
        upgrades.push(Upgrade {
            to,
            is_indirect: true,
        });
        break;
    }
    Ok(upgrades)
}

fn choices(offered: &[Version]) -> String {
    if offered.is_empty() {
        return "the cloud offers this cluster no upgrade".into();
    }
    let versions: Vec<&str> = offered.iter().map(Version::as_str).collect();
    format!("reachable now: {}", versions.join(", "))
}

fn no_path(from: &Version, wanted: &Version, hint: impl Into<String>) -> Error {
    let message = format!("there is no upgrade from {from} to {wanted}");
    Fault::new("version", message)
        .hint(hint)
        .into_error(ErrorKind::Invalid)
}
