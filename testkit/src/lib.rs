//! Test anykube providers, and programs that use them, without a cloud account.
//!
//! - [`sim`] has the simulated clouds, one cargo feature each.
//! - The feature `suite` adds the tests that every provider must pass, and recorded fixtures. The
//!   module of that name shows how a provider wires them up.
//! - The feature `tls` adds HTTPS with a private CA in front of a simulator.
//! - The feature `kubernetes` adds a real API server, alone or behind a simulated cluster.
//!
//! A later release may add cases to the suite, and may correct how a simulated cloud answers.

#[cfg(feature = "kubernetes")]
pub mod kubernetes;
pub mod sim;
#[cfg(feature = "suite")]
pub mod suite;
#[cfg(feature = "tls")]
pub mod tls;
