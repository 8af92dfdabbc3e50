//! A live cluster together with its spec: which pool a name means, and what an apply would undo.

use std::fmt;
use std::sync::Arc;

use super::query::position;
use crate::calls::absence::list_pools;
use crate::calls::lookup::only_pool;
use crate::error::ambiguous;
use crate::fleet::member::Member;
use crate::policy::ownership::{Ownership, is_former, refusal};
use crate::policy::pool_view::PoolView;
use crate::policy::takeover::Takeover;
use crate::{
    Cluster, ClusterSpec, Error, Fault, NodePool, Position, Provider, Result, RunState, Scaling,
};

/// What [`Fleet::find`](crate::Fleet::find) found: one of the owner's clusters, and the provider
/// through which to call it.
#[derive(Clone)]
#[non_exhaustive]
pub struct FoundCluster {
    /// The provider of its account.
    pub provider: Arc<dyn Provider>,
    /// The cluster as it was read.
    pub cluster: Cluster,
    member: Member,
}

/// A change that is made by a single call, and not by an apply.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ManualChange<'a> {
    /// The pool gets this size.
    Resize(&'a NodePool, Scaling),
    /// The pool gets this count, and keeps its bounds.
    SetCount(&'a NodePool, u32),
    /// The pool is deleted.
    DeletePool(&'a NodePool),
    /// The cluster is stopped or started.
    Switch(RunState),
}

impl FoundCluster {
    pub(super) fn new(member: Member, provider: Arc<dyn Provider>, cluster: Cluster) -> Self {
        Self {
            provider,
            cluster,
            member,
        }
    }

    /// The spec that means this cluster.
    pub fn spec(&self) -> &ClusterSpec {
        &self.member.spec
    }

    /// The spec's owner. A cluster that is pinned by its id may lack that mark.
    pub fn owner(&self) -> &str {
        &self.member.owner
    }

    /// The profile with which the provider was made from a manifest.
    pub fn profile(&self) -> Option<&str> {
        self.member.profile.as_deref()
    }

    /// The pool that the spec knows by this name or, if the spec has no such name, the pool with
    /// this name or id in the cloud. A pool that still has the former owner's mark counts as ours,
    /// since the cluster is.
    ///
    /// # Errors
    /// `NotFound`, `Ambiguous` with the ids, or `Refused` for another owner's pool.
    pub async fn find_pool(&self, name_or_id: &str) -> Result<NodePool> {
        let mut cluster = self.cluster.clone();
        let pools = list_pools(self.provider.as_ref(), &cluster.reference()).await?;
        cluster.node_pools = Some(pools);
        let taken_over = Takeover::assumed(self.view(&cluster), self.spec());
        let view = self.view(&taken_over);
        let specs = &self.spec().node_pools;
        let pool = if specs.iter().any(|spec| spec.name == name_or_id) {
            pool_of_spec(view, name_or_id)?
        } else {
            only_pool(view.cluster.pools().to_vec(), name_or_id)?
        };
        if let Ownership::Others(other) = view.ownership(&pool) {
            let owner = self.owner();
            return Err(refusal(
                format!("pool {} belongs to `{other}`, not to `{owner}`", pool.name),
                "ask that owner to change it",
            ));
        }
        // With the mark that it really has.
        Ok(self.view(&cluster).pool(&pool.id).cloned().unwrap_or(pool))
    }

    /// The field of the spec that contradicts `change`, so that the next apply undoes it. The hint
    /// says what to edit in order to keep the change.
    pub fn contradiction(&self, change: ManualChange<'_>) -> Option<Fault> {
        let (path, edit) = match change {
            ManualChange::Resize(pool, size) => self.size_edit(pool, size)?,
            ManualChange::SetCount(pool, count) => self.count_edit(pool, count)?,
            ManualChange::DeletePool(pool) => self.deletion_edit(pool)?,
            ManualChange::Switch(state) => self.state_edit(state)?,
        };
        let fault = Fault::new(path, "the next `apply` undoes this");
        let fault = fault.hint(format!("to keep it, {edit}"));
        self.member.locate(vec![fault]).pop()
    }

    fn size_edit(&self, pool: &NodePool, size: Scaling) -> Option<(String, String)> {
        let index = self.index_of(pool)?;
        let want = &self.spec().node_pools[index];
        let field = match want.scaling? {
            wanted if wanted == size => return None,
            Scaling::Fixed(_) => "count",
            Scaling::Auto { .. } => "autoscale",
        };
        let setting = match size {
            Scaling::Fixed(count) => format!("count: {count}"),
            Scaling::Auto { min, max } => format!("autoscale: {{min: {min}, max: {max}}}"),
        };
        let path = format!("nodePools[{index}].{field}");
        let place = self.where_to_set(&path);
        let edit = format!(
            "put `{{name: {}, {setting}}}` under `nodePools` in {place}",
            want.name
        );
        Some((path, edit))
    }

    /// An apply leaves any count that the spec's size allows.
    fn count_edit(&self, pool: &NodePool, count: u32) -> Option<(String, String)> {
        let wanted = self.spec().node_pools[self.index_of(pool)?].scaling?;
        if wanted.clamp(count) == count {
            return None;
        }
        self.size_edit(pool, pool.scaling?)
    }

    fn deletion_edit(&self, pool: &NodePool) -> Option<(String, String)> {
        let index = self.index_of(pool)?;
        let name = &self.spec().node_pools[index].name;
        let path = format!("nodePools[{index}].name");
        let manifest = self.member.manifest.as_ref();
        let edit = match manifest.and_then(|manifest| manifest.pool_in_template(name)) {
            None => {
                let place = shown(position(&self.member, &path));
                format!("take pool {name} out of {place}")
            }
            template => format!(
                "give this cluster a template without pool {name}; leave {} as it is, since that \
                 template is shared by every cluster that extends it",
                shown(template)
            ),
        };
        Some((path, edit))
    }

    fn state_edit(&self, state: RunState) -> Option<(String, String)> {
        if self.spec().state? == state {
            return None;
        }
        let word = match state {
            RunState::Running => "running",
            RunState::Stopped => "stopped",
        };
        let place = self.where_to_set("state");
        Some(("state".into(), format!("set `state: {word}` in {place}")))
    }

    /// The field's own line, unless that is in a template: an edit there would reach other clusters
    /// too, so the cluster's own file is named.
    fn where_to_set(&self, path: &str) -> String {
        let cluster = position(&self.member, "name");
        let own_file = cluster.as_ref().map(|at| &at.file);
        let field = position(&self.member, path).filter(|at| Some(&at.file) == own_file);
        shown(field.or(cluster))
    }

    /// The pool's place among the spec's.
    fn index_of(&self, pool: &NodePool) -> Option<usize> {
        let mut pool = pool.clone();
        if is_former(
            pool.marks.owner.as_deref(),
            self.spec().former_owner.as_deref(),
        ) {
            pool.marks.owner = Some(self.owner().into());
        }
        let view = self.view(&self.cluster);
        let mut specs = self.spec().node_pools.iter();
        specs.position(|spec| view.answers_to(&pool, &spec.name))
    }

    fn view<'a>(&'a self, cluster: &'a Cluster) -> PoolView<'a> {
        PoolView {
            rules: self.member.rules,
            cluster,
            owner: self.owner(),
            spec_options: &self.spec().options,
        }
    }
}

impl fmt::Debug for FoundCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FoundCluster")
            .field("name", &self.cluster.name)
            .field("id", &self.cluster.id)
            .field("owner", &self.owner())
            .finish_non_exhaustive()
    }
}

/// The one pool that specs know by `name`. One that is being deleted gives way to a standing one.
fn pool_of_spec(view: PoolView<'_>, name: &str) -> Result<NodePool> {
    let by_name = view.by_name();
    let mut pools = by_name.standing(name);
    if pools.is_empty() {
        pools = by_name.all(name);
    }
    match pools[..] {
        [only] => Ok(only.clone()),
        [] => {
            let message = format!("pool `{name}` is in the manifest, but not in the cluster");
            Err(Error::not_found(message).with_hint("`apply` creates it"))
        }
        _ => {
            let ids = pools.iter().map(|pool| pool.id.as_str());
            Err(ambiguous("pool", name, ids).with_hint("give the id instead"))
        }
    }
}

fn shown(position: Option<Position>) -> String {
    match position {
        Some(at) => format!("{}:{}", at.file, at.line),
        None => "the spec".into(),
    }
}
