//! Pure judgement on specs and on what a cloud has reported. Nothing here sends a request.

pub(crate) mod admit;
pub(crate) mod age;
pub(crate) mod capacity;
pub(crate) mod diff;
pub(crate) mod elsewhere;
pub(crate) mod health;
pub(crate) mod ignored_tags;
pub(crate) mod in_place;
pub(crate) mod numbers;
pub(crate) mod ownership;
pub(crate) mod pool_view;
pub(crate) mod protection;
pub(crate) mod required;
pub(crate) mod successor;
pub(crate) mod sweep;
pub(crate) mod takeover;
mod validate;
