//! Replies as models.

pub(crate) mod addon;
pub(crate) mod cluster;
pub(crate) mod export;
pub(crate) mod pool;

use anykube_core::{Phase, State};
use serde_json::Value;

use crate::error::of_operation;

/// The state of a cluster or pool. `error` is its `status.provisioningError`, or null.
///
/// `Failed` and `Canceled` describe the last operation: the resource may well be serving.
pub(crate) fn state(provisioning_state: &str, power_state: &str, error: &Value) -> State {
    let phase = match provisioning_state.to_ascii_lowercase().as_str() {
        "succeeded" if power_state.eq_ignore_ascii_case("Stopped") => {
            return State::new(Phase::Stopped, "Stopped");
        }
        "succeeded" => Phase::Ready,
        "creating" => Phase::Creating,
        "updating"
        | "upgrading"
        | "scaling"
        | "starting"
        | "stopping"
        | "canceling"
        | "upgradingnodeimageversion" => Phase::Updating,
        "deleting" => Phase::Deleting,
        "failed" | "canceled" => Phase::Failed,
        _ => Phase::Unknown,
    };
    let state = State::new(phase, provisioning_state);
    if phase == Phase::Failed && error["message"].is_string() {
        return state.message(of_operation(error).message());
    }
    state
}
