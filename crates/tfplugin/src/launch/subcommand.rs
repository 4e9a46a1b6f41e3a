//! Running one of the catalog's subcommands, and printing its diagnostics.

use std::{io, process::ExitCode, sync::Arc};

use clap::ArgMatches;

use super::runtime;
use crate::{Call, Diagnostic, Provider, Severity, subcommand::AnySubcommand};

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

pub fn run<P: Provider>(
    provider: P,
    subcommand: Box<dyn AnySubcommand<P::Client>>,
    matches: ArgMatches,
) -> io::Result<ExitCode> {
    let call = Arc::new(Call::default());
    let runtime = runtime()?;
    runtime.spawn(cancel_at_ctrl_c(call.clone()));
    // Only a worker has the stack that walking a deep value needs.
    let work = runtime.spawn({
        let call = call.clone();
        async move { subcommand.parse_and_run(&call, &provider, &matches).await }
    });
    let outcome = runtime.block_on(work).unwrap_or_else(|_| Err(Diagnostic::bug("The command panicked.")));
    runtime.shutdown_background();

    let code = outcome.map_err(|diagnostic| call.report(diagnostic)).ok().filter(|_| !call.has_failed());
    call.take_diagnostics().iter().for_each(print);
    Ok(if call.cancellation().is_cancelled() {
        INTERRUPTED.into()
    } else {
        code.unwrap_or(ExitCode::FAILURE)
    })
}

/// The second Ctrl-C ends a command that does not heed the first, such as one that is reading stdin.
async fn cancel_at_ctrl_c(call: Arc<Call>) -> io::Result<()> {
    tokio::signal::ctrl_c().await?;
    call.cancellation().cancel();
    tokio::signal::ctrl_c().await?;
    std::process::exit(INTERRUPTED.into())
}

fn print(diagnostic: &Diagnostic) {
    let label = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    eprintln!("{}", format!("{label}: {}\n\n{}", diagnostic.summary, diagnostic.detail).trim_end());
}
