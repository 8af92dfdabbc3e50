//! The `anykube` command. Each subcommand parses its arguments, calls the library and renders the
//! result.

mod args;
mod clouds;
mod commands;
mod console;
mod json;
#[cfg(feature = "kubernetes")]
mod kubernetes;
mod logging;
mod parts;
mod progress;
mod session;
mod table;

use std::process::ExitCode;

use anykube::{ErrorKind, Result};
use clap::Parser;

use crate::args::{Cli, Command};
use crate::commands::{
    calls, demo, describe, destroy, export, fleet, get, kubeconfig, offline, show, sim, status,
};
use crate::console::Console;
use crate::session::Session;

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Success = 0,
    /// What went wrong has been shown.
    Failure = 1,
    Changes = 2,
    Interrupted = 130,
}

fn main() -> ExitCode {
    let status = match Cli::try_parse() {
        Ok(cli) => run_and_report(&cli),
        Err(usage) => {
            usage.print().ok();
            // clap's own status for a usage error is 2, which here means "there are changes".
            if usage.use_stderr() {
                Status::Failure
            } else {
                Status::Success
            }
        }
    };
    ExitCode::from(status as u8)
}

fn run_and_report(cli: &Cli) -> Status {
    let console = Console::new(cli.global.output);
    logging::start(&console, cli.global.verbose);
    match run(cli, &console) {
        Ok(status) => status,
        Err(error) => {
            console.error(&error);
            match error.kind() {
                ErrorKind::Interrupted => Status::Interrupted,
                _ => Status::Failure,
            }
        }
    }
}

fn run(cli: &Cli, console: &Console) -> Result<Status> {
    cli.check()?;
    let session = Session::new(console, &cli.global);
    match &cli.command {
        Command::Validate(manifests) => offline::validate(console, &manifests.files),
        Command::Render(manifests) => commands::render::print(console, &manifests.files),
        Command::Init { provider } => offline::init(console, provider),
        Command::Schema => offline::schema(console),
        Command::Completions { shell } => offline::completions(console, *shell),
        Command::Demo { files } => demo::run(&session, files),
        Command::Sim(args) => session.run(sim::serve(&session, args)),
        Command::Plan(args) => fleet::plan(&session, args),
        Command::Show { file } => show::saved_plan(console, file),
        Command::Apply(args) => fleet::apply(&session, args),
        Command::Status(args) => status::show(&session, args),
        Command::Destroy(args) => destroy::run(&session, args),
        Command::Get(args) => get::list(&session, args),
        Command::Describe(args) => describe::show(&session, args),
        Command::Kubeconfig(args) => kubeconfig::fetch(&session, args),
        Command::Export(args) => export::print(&session, args),
        Command::Scale(args) => calls::scale(&session, args),
        Command::Node(command) => calls::node(&session, command),
        Command::Pool(command) => calls::pool(&session, command),
        Command::Stop(call) => calls::stop(&session, call),
        Command::Start(call) => calls::start(&session, call),
    }
}
