//! What a binary runs on.

use std::{env::consts, fmt};

use anyhow::{Result, bail};

const SYSTEMS: [&str; 4] = ["darwin", "freebsd", "linux", "windows"];

/// A system and a processor, as Go names them.
#[derive(Clone, Copy)]
pub struct Platform {
    pub os: &'static str,
    pub architecture: &'static str,
}

impl Platform {
    /// Every platform that a release may have.
    pub fn all() -> impl Iterator<Item = Self> {
        SYSTEMS.into_iter().flat_map(|os| ["amd64", "arm64"].map(|architecture| Self { os, architecture }))
    }

    pub fn host() -> Result<Self> {
        Self::of_target(&format!("{}-{}", consts::ARCH, consts::OS.replace("macos", "darwin")))
    }

    pub fn of_target(triple: &str) -> Result<Self> {
        let os = SYSTEMS.into_iter().find(|os| triple.contains(os));
        match (triple.split('-').next(), os) {
            (Some("x86_64"), Some(os)) => Ok(Self { os, architecture: "amd64" }),
            (Some("aarch64"), Some(os)) => Ok(Self { os, architecture: "arm64" }),
            _ => bail!("{triple} is not x86_64 or aarch64 on Linux, macOS, Windows or FreeBSD"),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.os, self.architecture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_get_the_names_that_registries_use() {
        for (triple, name) in [
            ("x86_64-unknown-linux-musl", "linux_amd64"),
            ("aarch64-apple-darwin", "darwin_arm64"),
            ("x86_64-pc-windows-msvc", "windows_amd64"),
        ] {
            assert_eq!(Platform::of_target(triple).unwrap().to_string(), name);
        }
        assert!(Platform::of_target("wasm32-wasip2").is_err());
    }
}
