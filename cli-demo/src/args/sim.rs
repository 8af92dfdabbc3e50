//! The arguments of `sim`.

use std::path::PathBuf;

use clap::{Args, value_parser};

#[derive(Debug, Args)]
pub(crate) struct Sim {
    /// Where to write the `export` lines, once the clouds are ready
    #[arg(long, value_name = "FILE")]
    pub(crate) env_file: PathBuf,
    /// Append each exchange to this file, without its secrets
    #[arg(long, value_name = "FILE.jsonl")]
    pub(crate) record: Option<PathBuf>,
    /// Delay each request by this long
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u64).range(..=3_600_000))]
    pub(crate) latency_ms: u64,
    /// How long a cluster takes to create
    #[arg(long, value_name = "N", default_value_t = 2_000, value_parser = value_parser!(u64).range(..=3_600_000))]
    pub(crate) provision_ms: u64,
}
