//! The provider as a program: started by a CLI it serves, started by a person it runs a subcommand.

mod install;
mod listener;
mod logging;
mod serve;
mod subcommand;
mod tls;

use std::{env, error::Error, io, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};
use tokio::runtime::{Builder, Runtime};

pub use self::install::mirror::{Mirror, sha256};
use crate::Provider;

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// Values are walked recursively. Untouched stack costs no memory.
const STACK_BYTES: usize = 64 << 20;
/// The work is mostly waiting, and a second thread would spend more on being woken than it saves.
const WORKERS: usize = 1;

#[derive(Parser)]
#[command(
    arg_required_else_help = true,
    after_help = "Terraform and OpenTofu start the provider themselves."
)]
enum Command {
    /// Put this program where Terraform and OpenTofu find it
    Install(install::Options),
    /// Remove everything that `install` added
    Uninstall(install::Place),
    /// Write a network mirror for a team, from this release's archives
    Mirror(install::mirror::Options),
}

/// The whole of a provider's `main`.
pub fn main<P: Provider>(provider: P) -> ExitCode {
    let started_by_cli =
        env::args_os().len() == 1 && env::var("TF_PLUGIN_MAGIC_COOKIE").as_deref() == Ok(COOKIE);
    let outcome = if started_by_cli {
        logging::start();
        serve::run(provider).map(|()| ExitCode::SUCCESS).map_err(Into::into)
    } else {
        run_command(provider)
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run_command<P: Provider>(provider: P) -> Result<ExitCode, Box<dyn Error>> {
    let about = &P::ABOUT;
    let mut subcommands = provider.catalog().subcommands;
    let matches = Command::command()
        .name(format!("terraform-provider-{}", about.name))
        .version(about.version)
        .about(about.summary)
        .subcommands(subcommands.iter().map(|(name, subcommand)| subcommand.definition(name)))
        .get_matches();
    if let Some((name, matches)) = matches.subcommand()
        && let Some(subcommand) = subcommands.remove(name)
    {
        return Ok(subcommand::run(provider, subcommand, matches.clone())?);
    }
    let report = match Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()) {
        Command::Install(options) => install::install(about, &options)?,
        Command::Uninstall(place) => install::uninstall(about, &place)?,
        Command::Mirror(options) => install::mirror::run(about, &options)?,
    };
    print!("{report}");
    Ok(ExitCode::SUCCESS)
}

/// What a provider's code runs on, whoever started the program.
fn runtime() -> io::Result<Runtime> {
    Builder::new_multi_thread().worker_threads(WORKERS).thread_stack_size(STACK_BYTES).enable_all().build()
}
