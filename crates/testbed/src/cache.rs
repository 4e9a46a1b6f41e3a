//! Downloads, kept in the user's cache folder from one run to the next.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The cached folder `name`, which `fill` creates the first time. Other threads and processes wait their turn.
pub(crate) fn folder(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let root = root()?;
    fs::create_dir_all(&root).with_context(|| format!("cannot create {}", root.display()))?;
    let lock = File::create(root.join(format!("{name}.lock")))?;
    lock.lock()?;

    // Environments cannot be moved, so one is built in place and marked when it is whole.
    let folder = root.join(name);
    let marker = folder.join(".complete");
    if !marker.exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fill(&folder)?;
        File::create(marker)?;
    }
    Ok(folder)
}

/// Explains a pause, even while the test harness captures output.
pub(crate) fn announce(download: &str) -> Result<()> {
    Ok(writeln!(std::io::stderr(), "Fetching {download} (only this once)")?)
}

fn root() -> Result<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(base.context("there is no home folder to keep downloads in; set XDG_CACHE_HOME")?.join("windlass"))
}
