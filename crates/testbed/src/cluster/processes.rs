//! The cluster's processes and folder, which are cleaned up however this process ends.

use std::fs::{self, File};
use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::process;

/// Servers that share a scratch folder.
///
/// A static is never dropped and a killed process drops nothing, so the cleaning is left to a janitor process,
/// which acts when our end of its pipe closes.
#[derive(Debug)]
pub(crate) struct Processes {
    dir: PathBuf,
    janitor: Child,
    servers: Vec<(&'static str, Child)>,
}

impl Processes {
    pub fn new() -> Result<Self> {
        let mut dir = tempfile::TempDir::with_prefix("windlass-cluster-")?;
        let mut janitor = Command::new("sh");
        janitor.args(["-c", include_str!("janitor.sh"), "janitor"]).arg(dir.path());
        janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let janitor = process::in_own_group(&mut janitor).spawn().context("the test cluster needs `sh`")?;
        dir.disable_cleanup(true);
        Ok(Self { dir: dir.path().into(), janitor, servers: Vec::new() })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.dir.join(file), content).with_context(|| format!("cannot write {file}"))
    }

    /// Starts a server in the folder, with its output in `NAME.log`.
    pub fn start(&mut self, name: &'static str, command: &mut Command) -> Result<()> {
        let log = File::create(self.log(name))?;
        // A proxy or a kubeconfig in the user's environment must not reach it.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.current_dir(&self.dir).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let server =
            process::in_own_group(command).spawn().with_context(|| format!("cannot start {name}"))?;
        writeln!(self.janitor.stdin.as_ref().context("the janitor has gone")?, "{}", server.id())?;
        self.servers.push((name, server));
        Ok(())
    }

    /// Waits for a server to be of use. If it ends or takes too long, the error quotes its log.
    pub fn await_ready(&mut self, name: &str, mut is_ready: impl FnMut() -> bool) -> Result<()> {
        let (_, server) = self.servers.iter_mut().find(|each| each.0 == name).context("no such server")?;
        let mut ready = false;
        process::poll(Duration::from_secs(180), || {
            ready = is_ready();
            ready || !matches!(server.try_wait(), Ok(None))
        });
        if ready {
            return Ok(());
        }
        let log = fs::read_to_string(self.log(name)).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        bail!("{name} did not come up. Its log ends:\n{}", lines[lines.len().saturating_sub(10)..].join("\n"))
    }

    fn log(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.log"))
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        // Waiting closes the janitor's pipe first.
        let _ = self.janitor.wait();
        for (_, server) in &mut self.servers {
            let _ = server.kill().and_then(|()| server.wait());
        }
    }
}

/// A port that is free now, from below the range that the system hands to other programs' connections.
pub(crate) fn free_port() -> Result<u16> {
    let mut candidates = std::iter::repeat_with(|| fastrand::u16(20_000..32_000)).take(100);
    candidates
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .context("no loopback port is free")
}
