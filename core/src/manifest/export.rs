//! Live clusters as manifests.

mod hidden;
mod read;
mod spec;

use std::collections::HashSet;
use std::hash::Hash;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::claims::identity_or_name;
use crate::calls::listing;
use crate::model::marks;
use crate::policy::ownership::is_former;
use crate::{Cluster, ClusterSpec, Feature, Manifest, Phase, Provider, ProviderExt, Result, Scope};

const CLUSTERS_AT_ONCE: usize = 16;
const NAMESAKE: &str = "another cluster has its name; export it by id";

/// A request for live clusters as manifests, so that an existing estate can be adopted. It only
/// reads.
///
/// ```no_run
/// # async fn example(cloud: &dyn anykube_core::Provider) -> anykube_core::Result<()> {
/// let exported = anykube_core::Export::all("platform").run(cloud).await?;
/// for warning in &exported.warnings {
///     eprintln!("{warning}");
/// }
/// print!("{}", exported.to_yaml()?);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Export {
    owner: String,
    former_owner: Option<String>,
    name_or_id: Option<String>,
    scope: Scope,
    profile: Option<String>,
    addon_values: bool,
    show_values: bool,
}

/// What an [`Export`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exported {
    /// The manifests, by name and location.
    pub manifests: Vec<Manifest>,
    /// What was left out, and why. Each begins with the cluster's name and id.
    pub warnings: Vec<String>,
}

impl Exported {
    /// The manifests as one YAML file.
    ///
    /// # Errors
    /// As for [`Manifest::to_yaml`].
    pub fn to_yaml(&self) -> Result<String> {
        let documents: Result<Vec<_>> = self.manifests.iter().map(Manifest::to_yaml).collect();
        Ok(documents?.join("---\n"))
    }
}

/// What became of one cluster.
struct Outcome<'c> {
    cluster: &'c Cluster,
    manifest: Option<Manifest>,
    notes: Vec<String>,
}

impl<'c> Outcome<'c> {
    fn skipped(cluster: &'c Cluster, why: &str) -> Self {
        Self {
            cluster,
            manifest: None,
            notes: vec![format!("skipped, as {why}")],
        }
    }
}

impl Export {
    /// Every cluster that is `owner`'s or nobody's.
    pub fn all(owner: impl Into<String>) -> Self {
        Self {
            owner: owner.into(),
            former_owner: None,
            name_or_id: None,
            scope: Scope::all(),
            profile: None,
            addon_values: false,
            show_values: false,
        }
    }

    /// The cluster with this name or id. One that has a namesake is chosen by id, and its manifest
    /// pins that.
    pub fn one(owner: impl Into<String>, name_or_id: impl Into<String>) -> Self {
        Self {
            name_or_id: Some(name_or_id.into()),
            ..Self::all(owner)
        }
    }

    /// Looks only in this part of the account.
    pub fn scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
    }

    /// Also exports the clusters and pools that still have this owner's mark. Their manifests name
    /// it as the [former owner](ClusterSpec::former_owner()) and, where the cloud cannot rewrite a
    /// mark, pin the cluster's id.
    pub fn former_owner(mut self, owner: impl Into<String>) -> Self {
        self.former_owner = Some(owner.into());
        self
    }

    /// Names this profile in the manifests.
    pub fn profile(mut self, profile: impl Into<String>) -> Self {
        self.profile = Some(profile.into());
        self
    }

    /// Whether add-ons' values are written as their `config`. They may hold secrets, so the default
    /// is no.
    pub fn addon_values(mut self, wanted: bool) -> Self {
        self.addon_values = wanted;
        self
    }

    /// Whether all that [may be secret](crate::provider::secrets) is written, add-ons' values
    /// included.
    ///
    /// The default is no. Such settings are then left out, and so unmanaged, and a warning names
    /// them.
    pub fn show_values(mut self, wanted: bool) -> Self {
        self.show_values = wanted;
        self
    }

    /// Reads the clusters. One that cannot be managed gives a warning in place of a manifest.
    ///
    /// # Errors
    /// If the owner is invalid, if the one cluster is `NotFound` or `Ambiguous`, or if any read
    /// fails. A location that does not answer is an error if it could hold a wanted cluster.
    pub async fn run(&self, provider: &dyn Provider) -> Result<Exported> {
        marks::check_owner(&self.owner)?;
        let (chosen, neighbours) = match &self.name_or_id {
            Some(wanted) => {
                let cluster = provider.find_cluster(&self.scope, wanted).await?;
                let clusters = provider.clusters();
                // Only those in its own location count, and the look-up has seen that.
                let namesakes = listing::named(clusters, &cluster.scope, &cluster.name).await?;
                (vec![cluster], Some(namesakes.clusters))
            }
            None => (provider.list_clusters(&self.scope).await?, None),
        };

        let standing = neighbours.as_ref().unwrap_or(&chosen).iter();
        let standing = standing.filter(|cluster| cluster.state.phase != Phase::Deleting);
        let address = |cluster: &Cluster| {
            let identity = provider.rules().identity(&cluster.name, &cluster.options);
            (identity, cluster.name.clone(), cluster.location.clone())
        };
        let shared = repeated(standing.map(address));

        let mut reads = Vec::new();
        for cluster in &chosen {
            let has_namesake = shared.contains(&address(cluster));
            reads.push(self.outcome(provider, cluster, has_namesake));
        }
        let reads = stream::iter(reads).buffered(CLUSTERS_AT_ONCE);
        let mut outcomes: Vec<_> = reads.try_collect().await?;
        skip_clashes(provider, &mut outcomes);

        let mut exported = Exported::default();
        for outcome in outcomes {
            let Cluster { name, id, .. } = outcome.cluster;
            exported.manifests.extend(outcome.manifest);
            for note in outcome.notes {
                exported.warnings.push(format!("{name} ({id}): {note}"));
            }
        }
        Ok(exported)
    }

    /// Whether this is the mark of neither the owner nor the former one.
    fn is_anothers(&self, mark: &str) -> bool {
        mark != self.owner && !is_former(Some(mark), self.former_owner.as_deref())
    }

    /// Why `cluster` cannot be exported, if so.
    fn obstacle(&self, cluster: &Cluster, has_namesake: bool) -> Option<String> {
        match (&cluster.owner, &cluster.read_only_reason) {
            _ if cluster.state.phase == Phase::Deleting => Some("it is being deleted".into()),
            (Some(owner), _) if self.is_anothers(owner) => Some(format!("it belongs to `{owner}`")),
            (_, Some(reason)) => Some(format!("it cannot be managed: {reason}")),
            _ if has_namesake && self.name_or_id.is_none() => Some(NAMESAKE.into()),
            _ => None,
        }
    }

    async fn outcome<'c>(
        &self,
        provider: &dyn Provider,
        listed: &'c Cluster,
        has_namesake: bool,
    ) -> Result<Outcome<'c>> {
        if let Some(why) = self.obstacle(listed, has_namesake) {
            return Ok(Outcome::skipped(listed, &why));
        }
        let with_values = self.addon_values || self.show_values;
        let Some(cluster) = read::in_full(provider, listed, with_values).await? else {
            return Ok(Outcome::skipped(listed, "it is gone"));
        };
        if let Some(why) = self.obstacle(&cluster, has_namesake) {
            return Ok(Outcome::skipped(listed, &why));
        }
        let mut notes = Vec::new();
        let capabilities = provider.rules().capabilities();
        let Some(mut spec) = spec::of(&cluster, self, capabilities, &mut notes) else {
            return Ok(Outcome::skipped(listed, "its version cannot be read"));
        };
        provider.refine_export(&cluster, &mut spec).await?;

        let left_out = self.leave_out_values(provider, &mut spec);
        if !left_out.is_empty() {
            let settings = left_out.join(", ");
            notes.push(format!(
                "possible secrets are left out ({settings}); `--show-values` includes them"
            ));
        }
        for fault in spec.faults(provider.rules()) {
            notes.push(format!("its manifest needs an edit: {fault}"));
        }
        let mut manifest = self.manifest(provider, cluster, spec, has_namesake);
        manifest.left_out = left_out;
        Ok(Outcome {
            cluster: listed,
            manifest: Some(manifest),
            notes,
        })
    }

    /// Takes out what may be secret, and gives the paths of all that the spec lacks for that
    /// reason.
    fn leave_out_values(&self, provider: &dyn Provider, spec: &mut ClusterSpec) -> Vec<String> {
        if self.show_values {
            return Vec::new();
        }
        let mut left_out = hidden::leave_out(spec);
        // They were not read, as that can take a request for each add-on.
        let rules = provider.rules();
        let may_have_values = rules.capabilities().has(Feature::AddonConfig)
            && spec.addons.iter().any(|it| rules.addon(it).takes_values);
        if may_have_values && !self.addon_values {
            left_out.push("addons[*].config".into());
        }
        left_out
    }

    fn manifest(
        &self,
        provider: &dyn Provider,
        cluster: Cluster,
        spec: ClusterSpec,
        pin: bool,
    ) -> Manifest {
        let mut manifest = Manifest::new(&self.owner, &provider.account().provider, spec);
        manifest.profile.clone_from(&self.profile);
        let marks_stay = !provider.rules().capabilities().has(Feature::MarkExisting);
        if marks_stay && cluster.owner.is_none() {
            manifest.offered_id = Some(cluster.id);
        } else if pin || (marks_stay && manifest.spec.former_owner.is_some()) {
            manifest.spec.id = Some(cluster.id);
        }
        manifest
    }
}

/// Two clusters of one name in one listing cannot be loaded together, unless their identities
/// differ.
fn skip_clashes(provider: &dyn Provider, outcomes: &mut [Outcome<'_>]) {
    let claim = |outcome: &Outcome<'_>| {
        let spec = &outcome.manifest.as_ref()?.spec;
        let rules = provider.rules();
        Some((identity_or_name(rules, spec), rules.scope(spec)))
    };
    let shared = repeated(outcomes.iter().filter_map(claim));
    for outcome in outcomes {
        if claim(outcome).is_some_and(|claim| shared.contains(&claim)) {
            *outcome = Outcome::skipped(outcome.cluster, NAMESAKE);
        }
    }
}

/// The keys that come more than once.
fn repeated<K: Eq + Hash>(keys: impl Iterator<Item = K>) -> HashSet<K> {
    let mut seen = HashSet::new();
    keys.filter_map(|key| seen.replace(key)).collect()
}
