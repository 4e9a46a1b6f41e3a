//! What a program costs. `cargo xtask meter` stands between it and its parent, and logs its use of the machine.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(clap::Args)]
pub struct Options {
    log: PathBuf,
    program: PathBuf,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// The cost of a program and of every process that it waited for.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Usage {
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let status = Command::new(&options.program).args(&options.arguments).status()?;
    let line = serde_json::to_string(&of_children()?)? + "\n";
    File::options().create(true).append(true).open(&options.log)?.write_all(line.as_bytes())?;
    ensure!(status.success(), "{} ended with {status}", options.program.display());
    Ok(())
}

/// Empties a log, and gives the CPU time of all its runs with the peak of the largest.
pub fn take(log: &Path) -> Result<Usage> {
    let text = fs::read_to_string(log).unwrap_or_default();
    fs::write(log, "")?;
    text.lines().try_fold(Usage::default(), |sum, line| {
        let run: Usage = serde_json::from_str(line)?;
        Ok(Usage { cpu_seconds: sum.cpu_seconds + run.cpu_seconds, peak_mib: sum.peak_mib.max(run.peak_mib) })
    })
}

#[cfg(unix)]
fn of_children() -> Result<Usage> {
    use nix::sys::{
        resource::{UsageWho, getrusage},
        time::TimeValLike,
    };
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let units_per_mib = if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 };
    Ok(Usage {
        cpu_seconds: (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6,
        peak_mib: usage.max_rss() as f64 / units_per_mib,
    })
}

#[cfg(not(unix))]
fn of_children() -> Result<Usage> {
    anyhow::bail!("the benchmark needs Linux or macOS")
}
