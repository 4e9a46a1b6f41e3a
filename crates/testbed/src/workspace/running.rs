//! A CLI in the background.

use std::fs;
use std::process::{Child, Command, Stdio};

use anyhow::Result;
use tempfile::NamedTempFile;

use super::provider::{with_warnings, without_override_warning};
use crate::{OrFail, Outcome, Warnings, eventually, process};

/// A CLI that is still at work. Dropping it kills the CLI and its providers.
#[derive(Debug)]
pub struct Running {
    command: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    warnings: Warnings,
}

impl Running {
    pub(super) fn start(mut command: Command, warnings: Warnings) -> Result<Self> {
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
        let child = process::in_own_group(&mut command).spawn()?;
        Ok(Self { command: process::describe(&command), child, stdout, stderr, warnings })
    }

    /// What it has printed until now.
    #[track_caller]
    pub fn so_far(&mut self) -> Outcome {
        let code = self.child.try_wait().or_fail().and_then(|status| status.code());
        let read = |file: &NamedTempFile| String::from_utf8_lossy(&fs::read(file).or_fail()).into_owned();
        let (stdout, stderr) = (read(&self.stdout), read(&self.stderr));
        without_override_warning(Outcome {
            command: self.command.clone(),
            code,
            stdout,
            stderr,
            warnings: Warnings::default(),
        })
    }

    /// Waits until `holds` is true, and fails if the CLI ends first.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut() -> bool) {
        eventually(what, || {
            let ended = self.has_ended();
            let held = holds();
            assert!(held || !ended, "while waiting until {what}, {}", self.so_far());
            held
        });
    }

    /// Presses Ctrl-C, which reaches the providers as well as the CLI, and waits for the end.
    #[track_caller]
    pub fn interrupt(mut self) -> Outcome {
        assert!(!self.has_ended(), "too late to interrupt: {}", self.so_far());
        self.signal("INT").or_fail();
        self.finish()
    }

    /// Sends SIGTERM to them all, as when a CI job is cancelled, and waits for the end. The CLI may have ended already.
    #[track_caller]
    pub fn terminate(self) -> Outcome {
        self.signal("TERM").or_fail();
        self.finish()
    }

    /// Waits for the end.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        eventually("the CLI ends", || self.has_ended());
        with_warnings(self.so_far(), &self.warnings)
    }

    /// Whether the CLI has exited.
    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    fn signal(&self, name: &str) -> Result<Outcome> {
        process::run(Command::new("sh").arg("-c").arg(format!("kill -s {name} -- -{}", self.child.id())))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.has_ended() && (self.signal("KILL").is_ok() || self.child.kill().is_ok()) {
            let _ = self.child.wait();
        }
    }
}
