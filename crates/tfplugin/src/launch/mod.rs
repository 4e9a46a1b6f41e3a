//! The provider as a program: started by a CLI it serves, started by a person it installs itself.

mod install;
mod listener;
mod logging;
mod serve;
mod tls;

use std::{env, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};

pub use self::tls::crypto_provider;
use crate::{About, Provider};

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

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
}

/// The whole of a provider's `main`.
pub fn main<P: Provider>(provider: P) -> ExitCode {
    let started_by_cli =
        env::args_os().len() == 1 && env::var("TF_PLUGIN_MAGIC_COOKIE").as_deref() == Ok(COOKIE);
    let outcome = if started_by_cli {
        logging::start();
        serve::run(provider).map_err(|error| error.to_string())
    } else {
        obey(&P::ABOUT).map(|report| print!("{report}")).map_err(|error| error.to_string())
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn obey(about: &About) -> Result<String, install::Error> {
    let name = format!("terraform-provider-{}", about.name);
    let matches = Command::command().name(name).version(about.version).about(about.summary).get_matches();
    match Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()) {
        Command::Install(options) => install::install(about, &options),
        Command::Uninstall(place) => install::uninstall(about, &place),
    }
}
