//! The tags that a spec leaves to someone else, such as a policy of the account.

use crate::provider::Rules;
use crate::{Options, Tags};

/// Which tags one cluster's spec ignores, on the cluster and on its pools.
#[derive(Clone, Copy)]
pub(crate) struct IgnoredTags<'a> {
    rules: &'a dyn Rules,
    spec_options: &'a Options,
}

impl<'a> IgnoredTags<'a> {
    pub(crate) fn new(rules: &'a dyn Rules, spec_options: &'a Options) -> Self {
        Self {
            rules,
            spec_options,
        }
    }

    fn covers(self, key: &str) -> bool {
        self.rules.ignores_tag(self.spec_options, key)
    }

    /// The tags that are compared. A plan holds only these, so the others cannot outdate it.
    pub(crate) fn others(self, tags: &Tags) -> Tags {
        let mut others = tags.clone();
        others.retain(|key, _| !self.covers(key));
        others
    }

    /// Makes an update's `tags`, if it has any, leave the ignored ones as they were `seen`.
    pub(crate) fn keep(self, tags: &mut Option<Tags>, seen: &Tags) {
        let Some(tags) = tags else {
            return;
        };
        tags.retain(|key, _| !self.covers(key));
        for (key, value) in seen {
            if self.covers(key) {
                tags.insert(key.clone(), value.clone());
            }
        }
    }
}
