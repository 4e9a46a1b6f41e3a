//! Python programs that tests use as oracles, such as a cloud's own SDK.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{OrFail, cache, process};

/// A cached virtual environment.
#[derive(Clone, Debug)]
pub struct Python {
    folder: PathBuf,
}

impl Python {
    /// An environment with these pinned packages (`name==version`), installed the first time.
    #[track_caller]
    pub fn with(packages: &[&str]) -> Self {
        assert!(packages.iter().all(|package| package.contains("==")), "pin every version: {packages:?}");
        Self::install(packages).or_fail()
    }

    /// The path of `python` or of a package's program.
    pub fn program(&self, name: &str) -> PathBuf {
        let programs = self.folder.join(if cfg!(windows) { "Scripts" } else { "bin" });
        programs.join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
    }

    fn install(packages: &[&str]) -> Result<Self> {
        let name = format!("python-{}", packages.join("+").replace("==", "-"));
        let folder = cache::folder(&name, |folder| {
            let python = which::which("python3").or_else(|_| which::which("python"));
            let python = python.ok().context("install Python 3 with its venv module")?;
            cache::announce(&packages.join(", "))?;
            process::run(Command::new(python).args(["-m", "venv"]).arg(folder))?;
            let python = Self { folder: folder.into() }.program("python");
            process::run(Command::new(python).args(["-m", "pip", "install", "--quiet"]).args(packages))?;
            Ok(())
        })?;
        Ok(Self { folder })
    }
}
