//! Running a program and judging what it printed.

use std::fmt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{OrFail, Warnings};

/// How a program ended and what it printed. A failed assertion shows all of it.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The program and its arguments.
    pub command: String,
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    /// Standard output, where a CLI prints plans and warnings.
    pub stdout: String,
    /// Standard error, where a CLI prints errors.
    pub stderr: String,
    /// The workspace's warnings. A warning becomes expected when a test asserts words in it.
    pub warnings: Warnings,
}

impl Outcome {
    /// Runs `command` to its end. Fails only if it cannot start.
    pub fn of(command: &mut Command) -> Result<Self> {
        let output = command.output().with_context(|| format!("cannot run {}", describe(command)))?;
        Ok(Self {
            command: describe(command),
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            warnings: Warnings::default(),
        })
    }

    /// Whether it exited with 0.
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Both streams on one line with single spaces, which undoes a CLI's word wrapping.
    pub fn text(&self) -> String {
        unwrap_lines(&format!("{} {}", self.stdout, self.stderr))
    }

    /// Whether either stream holds `words`, however they were wrapped.
    pub fn says(&self, words: &str) -> bool {
        self.text().contains(&unwrap_lines(words))
    }

    /// Standard output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).with_context(|| self.to_string()).or_fail()
    }

    /// Asserts that it exited with 0.
    #[track_caller]
    pub fn assert_success(self) -> Self {
        assert!(self.succeeded(), "{self}");
        self
    }

    /// Asserts that it exited with 1, as an error does and a crash does not.
    #[track_caller]
    pub fn assert_failure(self) -> Self {
        assert!(self.code == Some(1), "expected a failure, but {self}");
        self
    }

    /// Asserts that either stream holds `words`, however they were wrapped.
    #[track_caller]
    pub fn assert_says(&self, words: &str) -> &Self {
        assert!(self.says(words), "expected {words:?}, but {self}");
        self.warnings.expect(words);
        self
    }

    /// Asserts that neither stream holds `words`.
    #[track_caller]
    pub fn assert_lacks(&self, words: &str) -> &Self {
        assert!(!self.says(words), "did not expect {words:?}, but {self}");
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => writeln!(f, "`{}` exited with {code}:", self.command)?,
            None => writeln!(f, "`{}` was killed:", self.command)?,
        }
        write!(f, "{}{}", self.stdout, self.stderr)
    }
}

/// Runs a step of the set-up, which has to succeed.
pub(crate) fn run(command: &mut Command) -> Result<Outcome> {
    let outcome = Outcome::of(command.stdin(Stdio::null()))?;
    ensure!(outcome.succeeded(), "{outcome}");
    Ok(outcome)
}

/// Whether `holds` became true within `limit`.
pub(crate) fn poll(limit: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > limit {
            return false;
        }
        std::thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(20), Duration::from_millis(500)),
        );
    }
    true
}

/// Puts the program in a process group of its own, out of reach of the terminal's Ctrl-C.
pub(crate) fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

pub(crate) fn describe(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = std::iter::once(program).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn unwrap_lines(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
