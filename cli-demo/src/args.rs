//! The command line.

mod access;
mod account;
mod calls;
mod command;
mod destroy;
mod fleet;
mod reads;
mod rollout;
mod selection;
mod sim;
mod status;
mod time;

use std::time::Duration;

use anykube::{Error, Result};
use clap::{ArgAction, Args, Parser, ValueEnum, value_parser};

pub(crate) use self::access::Access;
pub(crate) use self::account::{Account, Place, Target};
pub(crate) use self::calls::{Call, DeletePool, Node, Scale};
pub(crate) use self::command::{Command, NodeCommand, PoolCommand};
pub(crate) use self::destroy::Destroy;
pub(crate) use self::fleet::{Apply, Files, Plan, Planning};
pub(crate) use self::reads::{Credentials, Describe, Export, Get, Kubeconfig, Listing};
pub(crate) use self::rollout::Rollout;
pub(crate) use self::sim::Sim;
pub(crate) use self::status::Status;
use self::time::duration;

const GETTING_STARTED: &str = "Examples:
  anykube demo
  anykube init --provider digitalocean > prod.yaml
  anykube apply -f prod.yaml

Exit status: 0 success, 1 error, 2 changes (with --detailed-exitcode),
130 interrupted.";

/// Create, scale, upgrade and delete managed Kubernetes clusters from manifests.
#[derive(Debug, Parser)]
#[command(name = "anykube", version, after_help = GETTING_STARTED, max_term_width = 80)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) global: Global,
}

impl Cli {
    /// Refuses a flag that the command would ignore, so that a later release is free to give it a
    /// meaning.
    pub(crate) fn check(&self) -> Result<()> {
        let has_markdown = matches!(self.command, Command::Plan(_) | Command::Show { .. });
        if self.global.output == Format::Markdown && !has_markdown {
            let message = "only `plan` and `show` have a Markdown form";
            return Err(Error::invalid(message).with_hint("leave out `-o markdown`"));
        }
        let no_json = |name: &str| match self.global.output {
            Format::Text | Format::Markdown => Ok(()),
            Format::Json => Err(Error::invalid(format!("`{name}` has no JSON form"))
                .with_hint("leave out `-o json`")),
        };
        match &self.command {
            Command::Demo { .. } => no_json("demo"),
            Command::Sim(_) => no_json("sim"),
            Command::Completions { .. } => no_json("completions"),
            Command::Plan(plan) => Access::default().check(&[("--drain", plan.planning.drain)]),
            Command::Apply(apply) => apply.access.check(&[
                ("--drain", apply.planning.drain),
                ("--check-nodes", apply.rollout.check_nodes),
            ]),
            Command::Pool(PoolCommand::Delete(delete)) => {
                delete.access.check(&[("--drain", delete.drain)])
            }
            Command::Get(get) if get.available && get.what != Listing::Addons => {
                Err(Error::invalid("`--available` is only for `get addons`")
                    .with_hint("leave it out"))
            }
            Command::Get(get) if get.cluster.is_none() && !get.account.files.is_empty() => {
                let error = Error::invalid("`get` takes `-f` only with `--cluster NAME`");
                Err(error.with_hint("name a cluster, or give `--provider CLOUD` in place of `-f`"))
            }
            _ => Ok(()),
        }
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The output format; markdown is for plan and show
    #[arg(
        short,
        long,
        global = true,
        value_name = "FORMAT",
        default_value = "text"
    )]
    pub(crate) output: Format,
    /// The time limit for each step or wait, such as 30m; 0 is unlimited [default: 1h, or the
    /// cloud's own]
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
    /// How many clusters are changed at once, and read at once in each account
    #[arg(long, global = true, value_name = "N", default_value_t = 32)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub(crate) parallel: u32,
    /// Log each request
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub(crate) verbose: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Markdown,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_help_has_an_example_that_parses_and_fits() {
        let mut commands = vec![Cli::command()];
        while let Some(command) = commands.pop() {
            commands.extend(command.get_subcommands().cloned());
            let help = command.term_width(80).render_long_help().to_string();
            assert!(
                help.lines().all(|line| line.chars().count() <= 80),
                "{help}"
            );
            let (_, examples) = help.split_once("Examples:").unwrap();
            for (_, example) in examples
                .lines()
                .filter_map(|line| line.split_once("anykube "))
            {
                let words = example
                    .split(['>', '#', ')'])
                    .next()
                    .unwrap()
                    .split_whitespace();
                Cli::try_parse_from(["anykube"].into_iter().chain(words)).unwrap();
            }
        }
    }
}
