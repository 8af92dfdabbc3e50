//! Whether a live cluster or pool is ours to change or delete. Every such question is asked here.

use crate::model::marks;
use crate::provider::Rules;
use crate::{Cluster, ClusterSpec, Error, ErrorKind, Fault, Feature, Phase, Result};

/// Whose a cluster or pool is, by its mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ownership<'a> {
    Ours,
    Unmarked,
    /// This other owner's.
    Others(&'a str),
}

impl<'a> Ownership<'a> {
    pub(crate) fn of(mark: Option<&'a str>, our_owner: &str) -> Self {
        match mark {
            Some(owner) if owner == our_owner => Self::Ours,
            Some(owner) => Self::Others(owner),
            None => Self::Unmarked,
        }
    }

    /// Whether we may change it. Consent reaches only what is unmarked, never another owner's.
    pub(crate) fn allows_change(self, may_adopt: bool) -> bool {
        match self {
            Self::Ours => true,
            Self::Unmarked => may_adopt,
            Self::Others(_) => false,
        }
    }
}

/// Whether the cluster has the spec's name, or the one that it is to be renamed from.
pub(crate) fn has_name_of(cluster: &Cluster, spec: &ClusterSpec) -> bool {
    cluster.name == spec.name || spec.former_name.as_ref() == Some(&cluster.name)
}

/// The cluster's identity and the one that the spec gives its name, if they differ.
fn other_identity(
    rules: &dyn Rules,
    spec: &ClusterSpec,
    cluster: &Cluster,
) -> Option<(String, String)> {
    let wanted = rules.identity(&cluster.name, &spec.options)?;
    let actual = rules.identity(&cluster.name, &cluster.options)?;
    (actual != wanted).then_some((actual, wanted))
}

/// Whether the cluster stands where the spec puts it, whatever its name.
pub(crate) fn is_in_place(rules: &dyn Rules, spec: &ClusterSpec, cluster: &Cluster) -> bool {
    cluster.is_in(&spec.location) && other_identity(rules, spec, cluster).is_none()
}

/// Whether this is the mark of the owner that a spec names as the former one.
pub(crate) fn is_former(mark: Option<&str>, former_owner: Option<&str>) -> bool {
    mark.is_some() && mark == former_owner
}

/// What is wrong with the former owner in a spec of `owner`.
pub(crate) fn former_owner_fault(spec: &ClusterSpec, owner: &str) -> Option<Fault> {
    let former = spec.former_owner.as_deref()?;
    if let Err(error) = marks::check_owner(former) {
        return Some(Fault::from_error("formerOwner", &error));
    }
    if former != owner {
        return None;
    }
    let fault = Fault::new("formerOwner", format!("`{former}` is the present owner"));
    Some(fault.hint("name the owner that the cluster had before, or remove this"))
}

pub(crate) fn refusal(message: String, way_out: impl ToString) -> Error {
    Error::new(ErrorKind::Refused, message).with_hint(way_out)
}

/// `Ok` if the cluster carries our mark, or there is consent to take it over and it has no mark or
/// the former owner's.
pub(crate) fn check(
    rules: &dyn Rules,
    spec: &ClusterSpec,
    our_owner: &str,
    cluster: &Cluster,
    adopt: bool,
) -> Result<()> {
    let id = &cluster.id;
    if let Some(reason) = &cluster.read_only_reason {
        return Err(refusal(
            format!("cluster {id} cannot be managed: {reason}"),
            "remove it from the manifests",
        ));
    }
    // A copied manifest that kept its id must not rename or delete the original.
    if !has_name_of(cluster, spec) {
        let name = &cluster.name;
        let can_rename = rules.capabilities().has(Feature::RenameCluster);
        let way_out = if name.eq_ignore_ascii_case(&spec.name) && !can_rename {
            format!("write the name as the cloud has it: `name: {name}`")
        } else {
            format!("correct the `id`, or set `formerName: {name}` to rename it")
        };
        return Err(refusal(
            format!(
                "cluster {id} is named `{}`, not `{}`",
                cluster.name, spec.name
            ),
            way_out,
        ));
    }
    if !is_in_place(rules, spec, cluster) {
        return Err(moved(rules, spec, cluster).into_error(ErrorKind::Refused));
    }
    // Where no mark can be added, a pinned id is the consent.
    let can_be_marked = rules.capabilities().has(Feature::MarkExisting);
    let may_adopt = if can_be_marked {
        adopt
    } else {
        spec.id.is_some()
    };
    let mark = cluster.owner.as_deref();
    let is_formers = is_former(mark, spec.former_owner.as_deref());
    match Ownership::of(mark, our_owner) {
        ownership if ownership.allows_change(may_adopt) => Ok(()),
        _ if is_formers && may_adopt => Ok(()),
        Ownership::Others(owner) if is_formers && can_be_marked => Err(refusal(
            format!("cluster {id} still belongs to `{owner}`"),
            way_to_take_over(cluster, owner),
        )),
        Ownership::Others(owner) if is_formers => Err(refusal(
            format!("cluster {id} has the mark of `{owner}`, and this cloud cannot rewrite it"),
            format!("take it over by pinning `id: {id}` in the manifest"),
        )),
        Ownership::Others(owner) => Err(refusal(
            format!("cluster {id} belongs to `{owner}`, not to `{our_owner}`"),
            way_past(owner),
        )),
        _ if can_be_marked => Err(refusal(
            format!("cluster {id} exists, but has no ownership mark"),
            "adopt it with `apply --adopt`, or choose another name",
        )),
        _ => Err(refusal(
            format!("cluster {id} exists without an ownership mark, and this cloud cannot add one"),
            format!("adopt it by pinning `id: {id}` in the manifest, or choose another name"),
        )),
    }
}

/// A cloud may refuse any tag on a failed cluster, so there is a second way for one.
fn way_to_take_over(cluster: &Cluster, former_owner: &str) -> String {
    let mut hint = "take it over with `apply --adopt` first".to_string();
    if cluster.state.phase == Phase::Failed {
        hint += &format!("; if the cloud refuses that, `{former_owner}` can still destroy it");
    }
    hint
}

/// What to do about a cluster of this other owner.
fn way_past(owner: &str) -> String {
    let mut hint = String::from(
        "if it is theirs now, remove your manifest; for a cluster of your own, choose another name",
    );
    if marks::check_owner(owner).is_ok() {
        hint += &format!("; only if they have agreed to hand it over, set `formerOwner: {owner}`");
    }
    hint
}

/// The fault in a spec whose location, project or identity is not that of the cluster that it
/// means.
pub(crate) fn moved(rules: &dyn Rules, want: &ClusterSpec, cluster: &Cluster) -> Fault {
    if let Some((actual, wanted)) = other_identity(rules, want, cluster) {
        let message = format!("the cluster is `{actual}`, and `{wanted}` would need a new cluster");
        let hint = "undo the edit; for a second cluster, choose another name, or give the \
                    manifests of both";
        return Fault::new("options", message).hint(hint);
    }
    let (path, what) = if cluster.is_in(&want.location) {
        ("options", "project")
    } else {
        ("location", "location")
    };
    let place = cluster.place();
    Fault::new(
        path,
        format!("the cluster is in {place}, and another {what} would need a new cluster"),
    )
    .hint("undo the edit, or give the new cluster another name")
}
