//! Waits: what ends them, and what a failed one says.

mod deletions;
mod jobs;
mod reports;
mod rollouts;

use testbed::Outcome;

/// The one error whose title names this object, as an outcome of its own.
#[track_caller]
fn error_about(outcome: &Outcome, name: &str) -> Outcome {
    let is_about =
        |error: &&str| error.lines().next().is_some_and(|title| title.contains(&format!("{name}\"")));
    let error = outcome.stderr.split("\nError: ").find(is_about);
    let error = error.unwrap_or_else(|| panic!("no error is about {name}: {outcome}"));
    Outcome { stdout: String::new(), stderr: error.into(), ..outcome.clone() }
}
