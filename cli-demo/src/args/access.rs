//! The arguments that say how a cluster's own API is reached.

use anykube::{Error, Result};
use clap::Args;

#[derive(Debug, Default, Args)]
pub(crate) struct Access {
    /// Let a cluster's kubeconfig run this credential plugin; may be repeated
    #[arg(long, value_name = "NAME")]
    pub(crate) allow_program: Vec<String>,
    /// Reach a cluster's API by its private endpoint, on a cloud that has one
    #[arg(long)]
    pub(crate) private_endpoint: bool,
    /// Reach a cluster's API by its DNS endpoint, on a cloud that has a separate one
    #[arg(long, conflicts_with = "private_endpoint")]
    pub(crate) dns_endpoint: bool,
    /// Sign in to a cluster's API as its administrator, on a cloud that has one
    #[arg(long)]
    pub(crate) admin: bool,
}

impl Access {
    /// Refuses what would have no effect. `uses` are the command's flags that reach a cluster's
    /// API, each with whether it was given.
    pub(super) fn check(&self, uses: &[(&str, bool)]) -> Result<()> {
        if let Some(flag) = first_given(uses) {
            if cfg!(feature = "kubernetes") {
                return Ok(());
            }
            let message = format!("`{flag}` needs a Kubernetes client, which this build lacks");
            let hint = "build it with the cargo feature `kubernetes`";
            return Err(Error::invalid(message).with_hint(hint));
        }
        let own = [
            ("--allow-program", !self.allow_program.is_empty()),
            ("--private-endpoint", self.private_endpoint),
            ("--dns-endpoint", self.dns_endpoint),
            ("--admin", self.admin),
        ];
        let Some(flag) = first_given(&own) else {
            return Ok(());
        };
        let names: Vec<&str> = uses.iter().map(|(name, _)| *name).collect();
        let message = format!("`{flag}` is only for `{}`", names.join("` and `"));
        Err(Error::invalid(message).with_hint("leave it out"))
    }
}

fn first_given<'a>(flags: &[(&'a str, bool)]) -> Option<&'a str> {
    let given = flags.iter().find(|(_, is_given)| *is_given);
    given.map(|(name, _)| *name)
}
