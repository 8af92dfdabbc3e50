use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One field that differs, with its old and new value. Null stands for "not set".
///
/// | Path | Values |
/// |---|---|
/// | `name`, `location`, `version`, `owner`, `state` | strings |
/// | `replaces` | the id of the pool that a successor is marked to replace |
/// | `configFrom` | none, as they are secret |
/// | `protect`, `enabled` | booleans |
/// | `tags`, `labels` | the whole map |
/// | `taints` | sorted `key=value:Effect` strings |
/// | `machineType` | a list of strings |
/// | `scaling` | a count, or `{"min", "max"}` |
/// | `options.a.b`, `config.a.b` | the value at that key; a list counts as one value |
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// In a step that creates a cluster: the pool that has this field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// In a step that creates a cluster: the add-on that has this field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub addon: Option<String>,
    /// The field, within its cluster, pool or add-on.
    pub path: String,
    /// Its value in the cloud.
    pub from: Value,
    /// Its wanted value.
    pub to: Value,
    /// Whether the values are secret. Both are then null.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
}

impl Edit {
    pub(crate) fn new(path: impl Into<String>, from: impl Serialize, to: impl Serialize) -> Self {
        let (from, to) = (serde_json::to_value(from), serde_json::to_value(to));
        Self {
            pool: None,
            addon: None,
            path: path.into(),
            from: from.unwrap_or_default(),
            to: to.unwrap_or_default(),
            secret: false,
        }
    }

    /// The first part of the path.
    pub fn field(&self) -> &str {
        self.path.split('.').next().unwrap_or_default()
    }

    /// For a path under `options`, the option's top-level key.
    pub fn option(&self) -> Option<&str> {
        self.path.strip_prefix("options.")?.split('.').next()
    }
}
