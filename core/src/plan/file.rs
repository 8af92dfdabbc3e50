//! A plan as a file.

use std::path::Path;

use super::Plan;
use crate::provider::text;
use crate::{Error, Result};

impl Plan {
    /// Writes the plan to a file as JSON, atomically, for [`load`](Self::load).
    ///
    /// # Errors
    /// `Invalid`, naming the file, if it cannot be written or holds something other than a plan.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) && Self::load(path).is_err() {
            return Err(Error::invalid(format!("{} exists, and is not a saved plan", path.display()))
                .with_hint("choose another file, or delete that one"));
        }
        let json = serde_json::to_string_pretty(self).map_err(|error| Error::invalid(error.to_string()))?;
        text::write(path, &(json + "\n"))
    }

    /// Reads a plan that was [saved](Self::save), for [`Fleet::plan_within`](crate::Fleet::plan_within).
    ///
    /// # Errors
    /// `Invalid`, naming the file, if it is unreadable, is not a plan, or is in a newer format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        serde_json::from_str(&text::read(path)?).map_err(|error| {
            // A mismatch quotes the value, and a file that was named by mistake may hold secrets.
            let cause = match error.to_string() {
                quoting if quoting.starts_with("invalid ") => {
                    format!("unexpected value at line {} column {}", error.line(), error.column())
                }
                cause => cause,
            };
            Error::invalid(format!("{} cannot be used as a saved plan: {cause}", path.display()))
                .with_hint("make one with `plan --out`")
        })
    }
}
