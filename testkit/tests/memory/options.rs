//! The settings of the cloud that keeps its clusters in groups.

use anykube_core::{OptionSet, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wire::NAME;

/// The first is the usual one.
pub(crate) const GROUPS: [&str; 2] = ["shop", "lab"];

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ClusterOptions {
    pub(crate) group: Option<String>,
    /// It never reaches the cloud.
    pub(crate) ignored_tag: Option<String>,
}

impl OptionSet for ClusterOptions {
    const CLOUD: &'static str = NAME;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PoolOptions {
    /// Every cluster needs such a pool.
    pub(crate) system: Option<bool>,
}

impl OptionSet for PoolOptions {
    const CLOUD: &'static str = NAME;
}

pub(crate) fn in_group(group: &str) -> Options {
    Options::new(&ClusterOptions {
        group: Some(group.into()),
        ignored_tag: None,
    })
}

pub(crate) fn group_of(options: &Options) -> Option<&str> {
    options.values().get("group")?.as_str()
}

pub(crate) fn system(is_system: bool) -> Options {
    Options::new(&PoolOptions {
        system: Some(is_system),
    })
}

pub(crate) fn is_system(options: &Options) -> Option<bool> {
    options.values().get("system")?.as_bool()
}
