use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Addon, ClusterId, JsonMap, NodePool, Options, State, Tags, Version};

/// The part of an account that a call looks at. The default is all of it, where the cloud allows
/// that.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Scope {
    /// A region, zone or other placement.
    pub location: Option<String>,
    /// A project, on clouds that have them.
    pub project: Option<String>,
    /// Whatever else one cloud needs, under keys that its crate documents.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub qualifiers: BTreeMap<String, String>,
}

impl Scope {
    /// The whole account.
    pub fn all() -> Self {
        Self::default()
    }

    /// One location.
    pub fn at(location: impl Into<String>) -> Self {
        Self {
            location: Some(location.into()),
            ..Self::default()
        }
    }

    /// Narrows this to a project.
    #[must_use]
    pub fn project(mut self, project: impl Into<String>) -> Self {
        self.project = Some(project.into());
        self
    }
}

/// Names the place, such as `nyc1` or `project shop, zone1`.
impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (key, value) in &self.qualifiers {
            write!(f, "{key} {value}, ")?;
        }
        if let Some(project) = &self.project {
            write!(f, "project {project}, ")?;
        }
        f.write_str(self.location.as_deref().unwrap_or("any location"))
    }
}

/// All that is needed to address one cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClusterRef {
    /// Its id.
    pub id: ClusterId,
    /// Where to ask for it.
    pub scope: Scope,
}

impl ClusterRef {
    /// The cluster with this id in this scope.
    pub fn new(id: impl Into<ClusterId>, scope: Scope) -> Self {
        Self {
            id: id.into(),
            scope,
        }
    }
}

impl fmt::Display for ClusterRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

/// A cluster as its cloud reports it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cluster {
    /// Its id.
    pub id: ClusterId,
    /// Its name.
    pub name: String,
    /// Its region, zone or other placement, as a manifest writes it.
    pub location: String,
    /// Another way to write the location, on clouds that take a name or an id.
    pub location_id: Option<String>,
    /// Where to ask for it.
    pub scope: Scope,
    /// Its control plane's version, if that can be read.
    pub version: Option<Version>,
    /// Its state.
    pub state: State,
    /// Whether it is failed and its cloud also has it as stopped, as after a failed stop or start.
    /// It then gets no repair, but the start or stop that its spec's `state` asks for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed_and_stopped: bool,
    /// The URL of its Kubernetes API, once there is one.
    pub endpoint: Option<String>,
    /// When it was created.
    pub created: Option<Timestamp>,
    /// What tells it from a later cluster with the same id, on a cloud that gives such a value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// The value of its ownership mark.
    pub owner: Option<String>,
    /// Whether the cloud records that it must not be destroyed.
    pub protected: bool,
    /// Why its protection could not be read. It is then not destroyed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protection_unknown: Option<String>,
    /// What is amiss with it, though no step would mend that. Each of its plans says so.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Why it can be read but not managed, such as being run by another system.
    pub read_only_reason: Option<String>,
    /// Its tags, without the cloud's own and the ownership marks.
    pub tags: Tags,
    /// Its cloud's own settings, as far as they read back, in a form that a spec accepts.
    pub options: Options,
    /// Other facts from the cloud, for display. They are never compared.
    pub details: JsonMap,
    /// Its pools, if they have been read.
    pub node_pools: Option<Vec<NodePool>>,
    /// Its installed add-ons, if they have been read.
    pub addons: Option<Vec<Addon>>,
}

impl Cluster {
    /// A cluster about which nothing else is known yet. Its scope is its location.
    pub fn new(
        id: impl Into<ClusterId>,
        name: impl Into<String>,
        location: impl Into<String>,
        state: State,
    ) -> Self {
        let location = location.into();
        Self {
            id: id.into(),
            name: name.into(),
            scope: Scope::at(&location),
            location,
            location_id: None,
            version: None,
            state,
            failed_and_stopped: false,
            endpoint: None,
            created: None,
            uid: None,
            owner: None,
            protected: false,
            protection_unknown: None,
            warnings: Vec::new(),
            read_only_reason: None,
            tags: Tags::new(),
            options: Options::default(),
            details: JsonMap::new(),
            node_pools: None,
            addons: None,
        }
    }

    /// What the lifecycle traits need to address it.
    pub fn reference(&self) -> ClusterRef {
        ClusterRef::new(self.id.clone(), self.scope.clone())
    }

    /// Its scope, with the location as a manifest writes it.
    pub(crate) fn place(&self) -> Scope {
        Scope {
            location: Some(self.location.clone()),
            ..self.scope.clone()
        }
    }

    /// Whether it is at `location`, given by name or id.
    pub fn is_in(&self, location: &str) -> bool {
        self.location == location || self.location_id.as_deref() == Some(location)
    }

    /// Its pools, or none if they have not been read.
    pub fn pools(&self) -> &[NodePool] {
        self.node_pools.as_deref().unwrap_or_default()
    }
}

/// Something billed that belongs to a cluster. Most outlive it unless their deletion is asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AssociatedResource {
    /// What it is, such as `load balancer`.
    pub kind: String,
    /// Its id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// Set where the cloud gives no choice: whether it is deleted with its cluster, or left behind.
    #[serde(default, rename = "goesWithCluster")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goes_with_cluster: Option<bool>,
}

impl AssociatedResource {
    /// A resource of this kind.
    pub fn new(kind: impl Into<String>, id: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            kind: kind.into(),
            id: id.into(),
            name: name.into(),
            goes_with_cluster: None,
        }
    }
}
