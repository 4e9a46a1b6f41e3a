//! A command of the provider's program, for work that the CLIs have no call for.

use std::process::ExitCode;

use async_trait::async_trait;
use clap::{ArgMatches, Args, FromArgMatches};

use crate::{Call, Diagnostic, Provider, Value};

/// A subcommand beside `install`. `C` is the provider's client.
///
/// It prints its own output. Diagnostics, whether returned or given to [`Call::report`], go to stderr, and an
/// error among them fails the program. Ctrl-C cancels the call.
#[async_trait]
pub trait Subcommand<C: Send + Sync>: Send + Sync {
    /// Its flags and operands.
    type Arguments: Args + Send;

    /// One line for `--help`.
    const SUMMARY: &'static str;

    /// Does the work, and returns the program's exit code.
    async fn run(
        &self,
        call: &Call,
        provider: &dyn Configure<C>,
        arguments: Self::Arguments,
    ) -> Result<ExitCode, Diagnostic>;
}

/// A provider that a subcommand can configure, as the CLI would.
#[async_trait]
pub trait Configure<C>: Send + Sync {
    /// Makes a client from a provider block. What the block leaves out comes from the environment.
    async fn client(&self, call: &Call, block: Value) -> Result<C, Diagnostic>;
}

#[async_trait]
impl<P: Provider> Configure<P::Client> for P {
    async fn client(&self, call: &Call, block: Value) -> Result<P::Client, Diagnostic> {
        self.validate(call, &block);
        self.configure(call, block).await
    }
}

/// A [`Subcommand`] apart from the type of its arguments, so that a catalog can hold several.
#[async_trait]
pub(crate) trait AnySubcommand<C>: Send + Sync {
    fn definition(&self, name: &str) -> clap::Command;

    async fn parse_and_run(
        &self,
        call: &Call,
        provider: &dyn Configure<C>,
        matches: &ArgMatches,
    ) -> Result<ExitCode, Diagnostic>;
}

#[async_trait]
impl<C: Send + Sync, S: Subcommand<C>> AnySubcommand<C> for S {
    fn definition(&self, name: &str) -> clap::Command {
        S::Arguments::augment_args(clap::Command::new(name.to_owned())).about(S::SUMMARY).long_about(None)
    }

    async fn parse_and_run(
        &self,
        call: &Call,
        provider: &dyn Configure<C>,
        matches: &ArgMatches,
    ) -> Result<ExitCode, Diagnostic> {
        let arguments = S::Arguments::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
        self.run(call, provider, arguments).await
    }
}
