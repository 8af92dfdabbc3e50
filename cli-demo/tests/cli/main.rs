//! The real binary, with a cleared environment, against simulated clouds on loopback.
#![allow(clippy::unwrap_used, reason = "a helper's panic is a test's failure")]

mod absence;
mod azure;
mod calls;
mod credentials;
mod demo;
mod draining;
mod errors;
#[cfg(unix)]
mod every_cloud;
mod exports;
mod gcp;
#[cfg(unix)]
mod guides;
mod json;
mod kubeconfig;
mod lives;
mod numbers;
mod offline;
mod on_call;
mod plans;
#[cfg(unix)]
mod real_api;
mod reviews;
#[cfg(unix)]
mod rollouts;
mod secrets;
#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod simulated;
mod stalls;
mod status;
mod sweeps;
mod templates;
mod timeouts;
mod uncompared;
mod values;
mod world;
