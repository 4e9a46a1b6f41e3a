//! What a release consists of, and the versions that it is served as.
//!
//! A lock file's checksum covers the name and content of every file in a package. So `install` and the archives
//! both take their files from here.

use std::collections::HashSet;

use crate::{About, Replaces};

/// The file that tells our packages from any other provider's, and how it begins.
pub(super) const NOTICE: (&str, &str) = ("NOTICE", "Windlass");

impl About {
    /// The name of the program in a package for `os`. It is the same under every address and served version.
    pub fn program_name(&self, os: &str) -> String {
        let suffix = if os == "windows" { ".exe" } else { "" };
        format!("terraform-provider-{}_v{}{suffix}", self.name, self.version)
    }

    /// The names and contents of the other files in a package.
    pub fn package_documents(&self) -> [(&'static str, String); 2] {
        [
            ("LICENSE", include_str!("../../../../../LICENSE").to_owned()),
            (NOTICE.0, format!("{} {} provider {}\n", NOTICE.1, self.name, self.version)),
        ]
    }
}

impl Replaces {
    /// What a source address without a host means to Terraform and to OpenTofu.
    pub const HOSTS: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

    /// The versions that our `release` is served as: those `chosen`, or else one in each minor version. Its numbers make
    /// the patch number, three digits each, so 0.2.1 is 3.5.2001 and a later release is always the higher version.
    pub fn served_versions(&self, release: &str, chosen: &[String]) -> Vec<String> {
        if !chosen.is_empty() {
            let mut seen = HashSet::new();
            return chosen.iter().filter(|version| seen.insert(*version)).cloned().collect();
        }
        let (numbers, label) = release.split_at(release.find(['-', '+']).unwrap_or(release.len()));
        let numbers = numbers.split('.').filter_map(|number| number.parse::<u64>().ok());
        let patch = numbers.fold(0, |patch, number| patch * 1000 + number);
        self.minor_versions.iter().map(|minor| format!("{minor}.{patch}{label}")).collect()
    }

    /// Reads a version that a user asks to have served.
    pub fn parse_version(text: &str) -> Result<String, &'static str> {
        match text.split('.').map(str::parse::<u32>).collect::<Vec<_>>()[..] {
            [Ok(major), Ok(minor), Ok(patch)] => Ok(format!("{major}.{minor}.{patch}")),
            _ => Err("a version is three numbers, such as 2.38.99"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_has_versions_of_its_own() {
        let replaces = Replaces { namespace: "a", minor_versions: &["3.1", "3.5"] };
        for (release, patch) in
            [("0.2.0", "2000"), ("0.2.11", "2011"), ("0.21.1", "21001"), ("1.0.0-rc.1", "1000000-rc.1")]
        {
            assert_eq!(
                replaces.served_versions(release, &[]),
                [format!("3.1.{patch}"), format!("3.5.{patch}")]
            );
        }
    }

    #[test]
    fn a_version_that_is_chosen_twice_is_served_once() {
        let replaces = Replaces { namespace: "a", minor_versions: &["3.1"] };
        let chosen = ["2.38.99", "2.9.99", "2.38.99"].map(str::to_owned);
        assert_eq!(replaces.served_versions("0.2.0", &chosen), ["2.38.99", "2.9.99"]);
    }
}
