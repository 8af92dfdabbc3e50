//! Which of an owner's clusters a sweep takes.

use std::collections::HashMap;
use std::time::Duration;

use super::age::time_since;
use super::diff::has_tag;
use super::ownership::refusal;
use super::protection::Protection;
use crate::model::{Swept, marks};
use crate::provider::Rules;
use crate::{Cluster, ClusterSpec, Error, ErrorKind, Feature, Result, SweepFilter};

/// What a sweep does with one of its owner's clusters.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Take,
    /// The filter does not mean it.
    Leave,
    /// The filter may mean it, but it stays for this reason.
    PassOver(String),
}

/// `Ok` if this cloud can be swept by this filter.
pub(crate) fn check(rules: &dyn Rules, filter: &SweepFilter) -> Result<()> {
    check_filter(filter)?;
    let can = rules.capabilities();
    if !can.has(Feature::MarkExisting) {
        let message = "this cloud cannot rewrite an ownership mark, so a cluster that was handed \
                       over still has its former owner's, and a sweep could take it";
        return Err(refusal(
            message.into(),
            "destroy its clusters by name, or by their manifests",
        ));
    }
    if !filter.tags.is_empty() {
        can.require(Feature::ClusterTags)?;
    }
    Ok(())
}

fn check_filter(filter: &SweepFilter) -> Result<()> {
    if filter.older_than.is_none() && filter.tags.is_empty() {
        let error = Error::invalid("a sweep needs a filter");
        return Err(error.with_hint("give `--older-than TIME`, `--tag KEY=VALUE` or both"));
    }
    if filter.older_than == Some(Duration::ZERO) {
        return Err(Error::invalid("a sweep's age must be more than zero"));
    }
    let mut values = HashMap::new();
    for (key, value) in &filter.tags {
        if key.is_empty() {
            return Err(Error::invalid("a tag's key must not be empty"));
        }
        if marks::is_mark(key) {
            let message = format!("tags that begin `{}` are reserved", marks::PREFIX);
            return Err(Error::invalid(message));
        }
        if *values.entry(key).or_insert(value) != value {
            let message = format!("no cluster can have two values for the tag `{key}`");
            return Err(Error::invalid(message).with_hint("sweep once for each value"));
        }
    }
    Ok(())
}

/// Whether the filter means the cluster, or `None` if that hangs on an age that is not known.
fn is_meant(rules: &dyn Rules, swept: &Swept, cluster: &Cluster) -> Option<bool> {
    for (key, value) in &swept.filter.tags {
        if !has_tag(rules, cluster, key, value) {
            return Some(false);
        }
    }
    let created = match swept.uid.as_ref().zip(cluster.uid.as_ref()) {
        Some((chosen, seen)) if chosen != seen => return Some(false),
        // The listing's date holds only for what is known to be the same cluster.
        Some(_) => cluster.created.or(swept.created)?,
        None => cluster.created?,
    };
    let least = swept.filter.older_than.unwrap_or_default();
    Some(time_since(created, swept.listed)? >= least)
}

/// The choice for a cluster that has the mark of the sweep's owner.
pub(crate) fn choose(rules: &dyn Rules, swept: &Swept, cluster: &Cluster) -> Choice {
    match is_meant(rules, swept, cluster) {
        Some(true) => {}
        Some(false) => return Choice::Leave,
        None => return Choice::PassOver(unknown_age(cluster)),
    }
    if let Some(reason) = &cluster.read_only_reason {
        return Choice::PassOver(format!("it cannot be managed: {reason}"));
    }
    match Protection::of(cluster) {
        Protection::Off => Choice::Take,
        Protection::On => Choice::PassOver("it is protected".into()),
        Protection::Unknown(reason) => {
            Choice::PassOver(format!("its protection is unknown: {reason}"))
        }
    }
}

fn unknown_age(cluster: &Cluster) -> String {
    match cluster.created {
        Some(date) => format!("its age is unknown, as the cloud dates it {date}"),
        None => "its age is unknown".into(),
    }
}

/// `Ok` unless a sweep chose the spec's cluster, and a later read no longer fits its filter.
pub(crate) fn check_still_meant(
    rules: &dyn Rules,
    spec: &ClusterSpec,
    cluster: &Cluster,
) -> Result<()> {
    let Some(swept) = &spec.swept else {
        return Ok(());
    };
    if is_meant(rules, swept, cluster) == Some(true) {
        return Ok(());
    }
    let message = format!(
        "cluster {} no longer has the tags or the age for which the sweep chose it",
        cluster.id
    );
    Err(Error::new(ErrorKind::OutOfDate, message).with_hint("sweep again"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Capabilities, Impact, Pools, State, Timestamp};

    struct AnyCloud;

    impl Rules for AnyCloud {
        fn capabilities(&self) -> &Capabilities {
            const ALL: Capabilities = Capabilities::new(Pools::Any, Impact::InPlace, Feature::ALL);
            &ALL
        }
    }

    const DAY: Duration = Duration::from_secs(24 * 60 * 60);

    fn date(text: &str) -> Timestamp {
        text.parse().unwrap()
    }

    fn swept(filter: &SweepFilter) -> Swept {
        Swept::new(filter, date("2026-03-10T00:00:00Z"), &cluster())
    }

    /// It is exactly a day old.
    fn cluster() -> Cluster {
        let mut cluster = Cluster::new("c-1", "pr-1", "here", State::default());
        cluster.created = Some(date("2026-03-09T00:00:00Z"));
        cluster.tags.insert("env".into(), "ci".into());
        cluster
    }

    #[test]
    fn all_of_the_filter_must_hold() {
        let choice = |filter: SweepFilter| choose(&AnyCloud, &swept(&filter), &cluster());
        let old = SweepFilter::default().older_than(DAY);
        assert_eq!(choice(old.clone()), Choice::Take);
        assert_eq!(choice(old.clone().tag("env", "ci")), Choice::Take);
        assert_eq!(choice(old.clone().tag("env", "prod")), Choice::Leave);
        assert_eq!(choice(old.clone().tag("env", "CI")), Choice::Leave);
        assert_eq!(choice(old.clone().tag("team", "")), Choice::Leave);
        assert_eq!(choice(old.older_than(Duration::MAX)), Choice::Leave);
    }

    #[test]
    fn what_is_protected_or_in_doubt_is_passed_over_by_any_filter() {
        let changes: [fn(&mut Cluster); 7] = [
            |it| it.created = None,
            |it| it.created = Some(Timestamp::UNIX_EPOCH),
            |it| it.created = Some(date("0001-01-01T00:00:00Z")),
            |it| it.created = Some(date("2026-03-11T00:00:00Z")),
            |it| it.protected = true,
            |it| it.protection_unknown = Some("denied".into()),
            |it| it.read_only_reason = Some("another system runs it".into()),
        ];
        let none = SweepFilter::default;
        for filter in [none().older_than(DAY), none().tag("env", "ci")] {
            for change in changes {
                let mut cluster = cluster();
                change(&mut cluster);
                let choice = choose(&AnyCloud, &swept(&filter), &cluster);
                assert!(matches!(choice, Choice::PassOver(_)), "{cluster:?}");
            }
        }
    }

    #[test]
    fn a_later_cluster_with_the_same_id_is_not_meant() {
        let mut spec = ClusterSpec::new("pr-1", "here", "1.35".parse().unwrap());
        spec.swept = Some(swept(&SweepFilter::default().tag("env", "ci")).into());
        let mut cluster = cluster();
        assert_eq!(check_still_meant(&AnyCloud, &spec, &cluster), Ok(()));

        cluster.created = Some(date("2026-03-10T00:01:00Z"));
        let error = check_still_meant(&AnyCloud, &spec, &cluster).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfDate);
    }

    #[test]
    fn a_read_without_a_date_is_meant_only_with_the_chosen_uid() {
        let mut chosen = swept(&SweepFilter::default().older_than(DAY));
        chosen.uid = Some("first".into());
        for (uid, expected) in [
            (Some("first"), Some(true)),
            (Some("second"), Some(false)),
            (None, None),
        ] {
            let mut cluster = cluster();
            cluster.created = None;
            cluster.uid = uid.map(Into::into);
            assert_eq!(is_meant(&AnyCloud, &chosen, &cluster), expected);
        }
    }

    #[test]
    fn a_filter_that_takes_all_or_can_take_nothing_is_refused() {
        let none = SweepFilter::default;
        for filter in [
            none(),
            none().older_than(Duration::ZERO),
            none().tag("", "ci"),
            none().tag(format!("{}owner", marks::PREFIX), "ci"),
            none().tag("env", "ci").tag("env", "test"),
        ] {
            assert!(check_filter(&filter).is_err(), "{filter:?}");
        }
        assert_eq!(check_filter(&none().tag("a", "").tag("a", "")), Ok(()));
    }
}
