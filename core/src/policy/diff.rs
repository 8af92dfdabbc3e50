//! The differences between what is wanted and what a cloud reports, as the cloud's rules judge
//! them.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::ignored_tags::IgnoredTags;
use crate::provider::{Change, Effect, Rules};
use crate::support::json;
use crate::{
    Addon, AddonSpec, Cluster, ClusterSpec, ClusterUpdate, Edit, Feature, Field, Impact, JsonMap,
    NodePool, NodePoolSpec, NodePoolUpdate, Options, PoolMarks, Result, Tags, Taint,
};

/// What differs between a spec and the cloud.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diff {
    /// Edits with their effects. None has [`Effect::Nothing`] or [`Effect::NotCompared`].
    pub(crate) changes: Vec<(Edit, Effect)>,
    /// The paths of the wanted settings that the cloud does not read back.
    pub(crate) not_compared: Vec<String>,
}

impl Diff {
    pub(crate) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub(crate) fn edits(&self) -> Vec<Edit> {
        self.changes.iter().map(|(edit, _)| edit.clone()).collect()
    }

    pub(crate) fn needs_replacement(&self) -> bool {
        self.changes
            .iter()
            .any(|(_, effect)| *effect == Effect::Replace)
    }

    pub(crate) fn impact(&self) -> Impact {
        let has = |wanted: Effect| self.changes.iter().any(|(_, effect)| *effect == wanted);
        if has(Effect::Destructive) {
            Impact::Destructive
        } else if has(Effect::Rolling) {
            Impact::Rolling
        } else {
            Impact::InPlace
        }
    }

    /// `value` if the diff has an edit of this field.
    fn pick<T: Clone>(&self, field: Field, value: &Option<T>) -> Option<T> {
        let differs = self.changes.iter().any(|(edit, _)| edit.kind() == field);
        if differs { value.clone() } else { None }
    }

    fn pick_options(&self, options: &Options) -> Options {
        let changed: BTreeSet<_> = self
            .changes
            .iter()
            .filter_map(|(edit, _)| edit.option())
            .collect();
        if changed.is_empty() {
            Options::default()
        } else {
            options.filter(|key| changed.contains(key))
        }
    }
}

/// Collects the raw edits of one cluster, pool or add-on.
#[derive(Default)]
struct Edits(Vec<Edit>);

impl Edits {
    fn field<T: PartialEq + Serialize>(&mut self, field: Field, seen: Option<T>, want: Option<T>) {
        if want.is_some() && want != seen {
            self.0.push(Edit::new(field, seen, want));
        }
    }

    fn tags(&mut self, ignored: IgnoredTags<'_>, seen: &Tags, want: Option<&Tags>) {
        if let Some(want) = want.filter(|want| *want != seen) {
            let seen = ignored.others(seen);
            self.field(Field::Tags, Some(seen), Some(ignored.others(want)));
        }
    }

    fn object(&mut self, path: &str, seen: Option<&JsonMap>, want: &JsonMap) {
        for (key, wanted) in want {
            self.value(
                format!("{path}.{key}"),
                seen.and_then(|seen| seen.get(key)).unwrap_or(&Value::Null),
                wanted,
            );
        }
    }

    fn value(&mut self, path: String, seen: &Value, want: &Value) {
        match want {
            Value::Object(fields) => self.object(&path, seen.as_object(), fields),
            _ if json::is_subset(want, seen) => {}
            _ => self.0.push(Edit::new(path, seen, want)),
        }
    }

    fn judge(
        self,
        rules: &dyn Rules,
        cluster: Option<&Cluster>,
        pool: Option<&NodePool>,
        addon: Option<&Addon>,
    ) -> Diff {
        let mut diff = Diff::default();
        for edit in self.0 {
            let change = Change {
                edit: &edit.revealed(),
                cluster,
                pool,
                addon,
            };
            match rules
                .effect(&change)
                .unwrap_or_else(|| default_effect(rules, &change))
            {
                Effect::Nothing => {}
                Effect::NotCompared => diff.not_compared.push(edit.path),
                effect => diff.changes.push((edit, effect)),
            }
        }
        diff
    }
}

fn default_effect(rules: &dyn Rules, change: &Change<'_>) -> Effect {
    let can = rules.capabilities();
    match change.edit.kind() {
        Field::Name if change.pool.is_none() && !can.has(Feature::RenameCluster) => Effect::Replace,
        Field::Protect if !can.has(Feature::StoredProtection) => Effect::NotCompared,
        Field::MachineType => match can.machine_type_change {
            Impact::InPlace => Effect::InPlace,
            Impact::Rolling => Effect::Rolling,
            Impact::Destructive => Effect::Replace,
        },
        _ => Effect::InPlace,
    }
}

/// Whether one of the cluster's tags means the same as this one. They are judged one by one, so a
/// tag that the cloud hides or ignores is on no cluster.
pub(crate) fn has_tag(rules: &dyn Rules, cluster: &Cluster, key: &str, value: &str) -> bool {
    let wanted = Tags::from([(key.to_owned(), value.to_owned())]);
    cluster.tags.iter().any(|(key, value)| {
        let seen = Tags::from([(key.clone(), value.clone())]);
        let mut edits = Edits::default();
        edits.field(Field::Tags, Some(&seen), Some(&wanted));
        let diff = edits.judge(rules, Some(cluster), None, None);
        diff.is_empty() && diff.not_compared.is_empty()
    })
}

fn taint_texts(taints: &[Taint]) -> BTreeSet<String> {
    taints.iter().map(Taint::to_string).collect()
}

impl ClusterUpdate {
    /// Whether `cluster` already shows all of this update.
    pub fn reads_back(&self, rules: &dyn Rules, cluster: &Cluster) -> bool {
        self.diff(rules, cluster).is_empty()
    }

    /// The update that would make any cluster match `spec`.
    pub(crate) fn toward(spec: &ClusterSpec, owner: Option<&str>) -> Self {
        Self {
            name: Some(spec.name.clone()),
            tags: spec.tags.clone(),
            owner: owner.map(Into::into),
            protect: spec.protect,
            options: spec.options.clone(),
            spec_options: spec.options.clone(),
        }
    }

    pub(crate) fn diff(&self, rules: &dyn Rules, seen: &Cluster) -> Diff {
        let mut edits = Edits::default();
        edits.field(Field::Owner, seen.owner.as_ref(), self.owner.as_ref());
        edits.field(Field::Name, Some(&seen.name), self.name.as_ref());
        edits.field(Field::Protect, Some(seen.protected), self.protect);
        let ignored = IgnoredTags::new(rules, &self.spec_options);
        edits.tags(ignored, &seen.tags, self.tags.as_ref());
        edits.object(
            "options",
            Some(seen.options.values()),
            self.options.values(),
        );
        edits.judge(rules, Some(seen), None, None)
    }

    /// The part of this update that settles `diff`.
    pub(crate) fn limited_to(&self, diff: &Diff) -> Self {
        Self {
            name: diff.pick(Field::Name, &self.name),
            tags: diff.pick(Field::Tags, &self.tags),
            owner: diff.pick(Field::Owner, &self.owner),
            protect: diff.pick(Field::Protect, &self.protect),
            options: diff.pick_options(&self.options),
            spec_options: self.spec_options.clone(),
        }
    }
}

impl NodePoolUpdate {
    /// Whether `pool` already shows all of this update. Its `count` is left out, as the autoscaler
    /// moves that.
    pub fn reads_back(
        &self,
        rules: &dyn Rules,
        cluster: Option<&Cluster>,
        pool: &NodePool,
    ) -> bool {
        self.diff(rules, cluster, pool).is_empty()
    }

    /// The update that would make any pool match `spec`, its name and marks aside.
    pub(crate) fn toward(spec: &NodePoolSpec) -> Self {
        Self {
            machine_types: Some(spec.machine_types.clone()).filter(|types| !types.is_empty()),
            scaling: spec.scaling,
            labels: spec.labels.clone(),
            taints: spec.taints.clone(),
            tags: spec.tags.clone(),
            options: spec.options.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn diff(
        &self,
        rules: &dyn Rules,
        cluster: Option<&Cluster>,
        seen: &NodePool,
    ) -> Diff {
        let mut edits = Edits::default();
        if let Some(marks) = &self.marks {
            edits.field(Field::Owner, Some(&seen.marks.owner), Some(&marks.owner));
            let predecessor =
                |marks: &PoolMarks| Some(marks.succession.as_ref()?.predecessor.clone());
            edits.field(
                Field::Replaces,
                Some(predecessor(&seen.marks)),
                Some(predecessor(marks)),
            );
        }
        edits.field(Field::Name, Some(&seen.name), self.name.as_ref());
        edits.field(
            Field::MachineType,
            Some(&seen.machine_types),
            self.machine_types.as_ref(),
        );
        edits.field(Field::Scaling, seen.scaling, self.scaling);
        edits.field(Field::Labels, Some(&seen.labels), self.labels.as_ref());
        edits.field(
            Field::Taints,
            Some(taint_texts(&seen.taints)),
            self.taints.as_deref().map(taint_texts),
        );
        let ignored = IgnoredTags::new(rules, &self.cluster_spec_options);
        edits.tags(ignored, &seen.tags, self.tags.as_ref());
        edits.object(
            "options",
            Some(seen.options.values()),
            self.options.values(),
        );
        edits.judge(rules, cluster, Some(seen), None)
    }

    /// The part of this update that settles `diff`.
    pub(crate) fn limited_to(&self, diff: &Diff) -> Self {
        Self {
            name: diff.pick(Field::Name, &self.name),
            machine_types: diff.pick(Field::MachineType, &self.machine_types),
            scaling: diff.pick(Field::Scaling, &self.scaling),
            count: diff.pick(Field::Scaling, &self.count),
            labels: diff.pick(Field::Labels, &self.labels),
            taints: diff.pick(Field::Taints, &self.taints),
            tags: diff.pick(Field::Tags, &self.tags),
            marks: diff
                .pick(Field::Owner, &self.marks)
                .or_else(|| diff.pick(Field::Replaces, &self.marks)),
            options: diff.pick_options(&self.options),
            spec_options: self.spec_options.clone(),
            cluster_spec_options: self.cluster_spec_options.clone(),
        }
    }
}

impl AddonSpec {
    /// Values from the secret file are compared, and then dropped: not even a request for values
    /// shows them.
    pub(crate) fn diff(&self, rules: &dyn Rules, cluster: &Cluster, seen: &Addon) -> Result<Diff> {
        let mut edits = Edits::default();
        edits.field(Field::Version, seen.version.as_ref(), self.version.as_ref());
        edits.object(
            "options",
            Some(seen.options.values()),
            self.options.values(),
        );
        if let Some(wanted) = self.resolved_config()? {
            let actual = seen
                .config
                .as_ref()
                .map_or(&Value::Null, |config| config.expose());
            edits.value("config".into(), actual, wanted.expose());
        }
        let mut diff = edits.judge(rules, Some(cluster), None, Some(seen));

        let mut secret_paths = BTreeSet::new();
        leaf_paths(
            "config".into(),
            &self.secret_values()?.unwrap_or_default(),
            &mut secret_paths,
        );
        for (edit, _) in diff
            .changes
            .iter_mut()
            .filter(|(edit, _)| secret_paths.contains(&edit.path))
        {
            *edit = Edit {
                secret: true,
                ..Edit::new(&edit.path, (), ())
            };
        }
        Ok(diff)
    }
}

fn leaf_paths(path: String, value: &Value, paths: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            for (key, inner) in fields {
                leaf_paths(format!("{path}.{key}"), inner, paths);
            }
        }
        Value::Null => {}
        _ => {
            paths.insert(path);
        }
    }
}

/// Every value in `values`, as an edit from nothing.
pub(crate) fn flatten(path: &str, values: &JsonMap) -> Vec<Edit> {
    let mut edits = Edits::default();
    edits.object(path, None, values);
    edits.0
}

impl NodePoolSpec {
    /// What creating this pool sets.
    pub(crate) fn creation_edits(&self) -> Vec<Edit> {
        let mut edits = Edits::default();
        edits.field(
            Field::MachineType,
            None,
            Some(&self.machine_types).filter(|types| !types.is_empty()),
        );
        edits.field(Field::Scaling, None, self.scaling);
        edits.field(
            Field::Labels,
            None,
            self.labels.as_ref().filter(|labels| !labels.is_empty()),
        );
        edits.field(
            Field::Taints,
            None,
            self.taints
                .as_deref()
                .map(taint_texts)
                .filter(|taints| !taints.is_empty()),
        );
        edits.field(
            Field::Tags,
            None,
            self.tags.as_ref().filter(|tags| !tags.is_empty()),
        );
        edits.object("options", None, self.options.values());
        edits.0
    }
}

impl AddonSpec {
    /// What installing this add-on sets. Of the secret file, only its use is shown.
    pub(crate) fn creation_edits(&self) -> Vec<Edit> {
        let mut edits = Edits(vec![Edit::new(Field::Enabled, (), self.enabled)]);
        edits.field(Field::Version, None, self.version.as_ref());
        edits.object("options", None, self.options.values());
        edits.value(
            "config".into(),
            &Value::Null,
            self.config.as_ref().unwrap_or(&Value::Null),
        );
        if self.config_from.is_some() {
            edits.0.push(Edit {
                secret: true,
                ..Edit::new(Field::ConfigFrom, (), ())
            });
        }
        edits.0
    }
}
