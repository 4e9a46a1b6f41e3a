//! The folder in a mirror that holds one version of one provider, for this machine.

use std::{
    env::{self, consts},
    fs, io,
    path::{Path, PathBuf},
};

use super::{Error, children, package::NOTICE};
use crate::About;

pub(super) struct Slot(pub PathBuf);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Nothing,
    Windlass,
    OtherProvider,
}

impl Slot {
    /// `provider` is the folder of a source address.
    pub fn new(provider: &Path, version: &str) -> Self {
        Self(provider.join(version).join(platform()))
    }

    /// One for each version that the provider has.
    pub fn all(provider: &Path) -> impl Iterator<Item = Self> + use<> {
        children(provider).into_iter().map(|version| Self(version.join(platform())))
    }

    pub fn content(&self) -> Content {
        if fs::read_to_string(self.0.join(NOTICE.0)).is_ok_and(|text| text.starts_with(NOTICE.1)) {
            Content::Windlass
        } else if children(&self.0).is_empty() {
            Content::Nothing
        } else {
            Content::OtherProvider
        }
    }

    pub fn program(&self, about: &About) -> PathBuf {
        self.0.join(about.program_name(consts::OS))
    }

    /// Makes it hold the running program's package and nothing else. Says whether that replaced another build.
    ///
    /// The program is a hard link to the one in `original`, if that is given.
    pub fn fill(&self, about: &About, original: Option<&Self>) -> Result<bool, Error> {
        self.write_package(about, original).map_err(|source| Error::Io { path: self.0.clone(), source })
    }

    fn write_package(&self, about: &About, original: Option<&Self>) -> io::Result<bool> {
        let (running, program) = (env::current_exe()?, self.program(about));
        let mut stale = children(&self.0);
        let is_same = program.exists() && fs::read(&program)? == fs::read(&running)?;
        let replaces_a_build = !stale.is_empty() && !is_same;
        fs::create_dir_all(&self.0)?;
        for (name, text) in about.package_documents() {
            fs::write(self.0.join(name), text)?;
            stale.retain(|file| !file.ends_with(name));
        }
        // Renaming into place neither disturbs a running copy nor leaves half of one.
        let partial = tempfile::Builder::new().make_in(&self.0, |path| {
            // Some file systems, such as FAT and a virtual machine's shared folders, have no hard links.
            match original.map(|original| fs::hard_link(original.program(about), path)) {
                Some(Ok(())) => Ok(()),
                _ => fs::copy(&running, path).map(drop),
            }
        })?;
        partial.into_temp_path().persist(&program)?;
        stale.iter().filter(|file| **file != program).try_for_each(fs::remove_file)?;
        Ok(replaces_a_build)
    }

    /// Removes the package, and the folders up to `mirror` that it leaves empty.
    pub fn clear(&self, mirror: &Path) -> Result<(), Error> {
        for path in children(&self.0) {
            fs::remove_file(&path).map_err(|source| Error::Io { path, source })?;
        }
        // An empty folder would still hide the registry's versions. A folder in use stays.
        _ = self.0.ancestors().take_while(|folder| *folder != mirror).try_for_each(fs::remove_dir);
        Ok(())
    }
}

/// This machine as Go names it.
fn platform() -> String {
    let os = if consts::OS == "macos" { "darwin" } else { consts::OS };
    let architecture = match consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{os}_{architecture}")
}
