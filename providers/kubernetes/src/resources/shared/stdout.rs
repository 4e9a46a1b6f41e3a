//! The output of a subcommand.

use std::io::{self, Write};
use std::process::ExitCode;

use tfplugin::Diagnostic;

/// A reader such as `head` may stop early, which is no failure.
pub fn print_lines(lines: impl IntoIterator<Item = String>) -> Result<ExitCode, Diagnostic> {
    match lines.into_iter().try_for_each(|line| writeln!(io::stdout(), "{line}")) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error("Cannot print", error.to_string()))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
