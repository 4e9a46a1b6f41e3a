//! The project's chores: `cargo xtask --help`.

mod bench;
mod binaries;
mod cluster;
mod demo;
mod dist;
mod generate;
mod reference;
mod test;

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Windlass's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure our release build beside HashiCorp's providers, kubectl and Helm
    Bench(bench::Options),
    /// Apply the examples to a throw-away cluster, show the result and clean up
    Demo,
    /// Build the archives of a release, and a site to install them from
    Dist(dist::Options),
    /// Make the Kubernetes provider's tables from the API's definitions
    Generate(generate::Options),
    /// Make the Cloud Run provider's table from Google's discovery document
    GenerateCloudrun,
    /// Run a program for the benchmark, and log what it cost
    #[command(hide = true)]
    Meter(bench::meter::Options),
    /// Write each provider's reference pages
    Reference(reference::Options),
    /// Run every test, against real CLIs and a throw-away cluster
    Test(test::Options),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Demo => demo::run(),
        Task::Dist(options) => dist::run(&options),
        Task::Meter(options) => bench::meter::run(&options),
        Task::Reference(options) => reference::run(&options),
        Task::Generate(options) => generate::run(&options),
        Task::GenerateCloudrun => generate::cloudrun::run(),
        Task::Test(options) => test::run(&options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// The top of the checkout.
fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Cargo, at the top of the checkout.
fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    // Cargo describes this package in these. Build scripts that watch them would run again, and rebuild much.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Runs a program on our own terminal. `step` names it in an error.
fn run(step: &str, command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("{step} could not start"))?;
    ensure!(status.success(), "{step} failed");
    Ok(())
}
