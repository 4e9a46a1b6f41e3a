//! `--in-place-of`: the address of another provider, and the versions that ours is served as there.

use std::path::Path;

use super::{
    Error,
    constraint::{self, Version},
    modules::{self, Requirement},
    without_host,
};
use crate::{About, Replaces};

#[derive(clap::Args)]
#[group(id = "in_place")]
pub struct Options {
    /// Also serve the address of the provider that this one replaces, for modules that pin it
    #[arg(long, value_name = "NAMESPACE/TYPE")]
    in_place_of: Option<String>,
    /// The version to serve it as, in place of one in each of its minor versions; repeat for several
    #[arg(long, value_name = "VERSION", requires = "in_place_of", value_parser = Replaces::parse_version)]
    as_version: Vec<String>,
}

pub(super) struct InPlace {
    /// It has no host.
    pub address: String,
    pub versions: Vec<String>,
    /// Whether the user gave the versions.
    pub is_chosen: bool,
    pub replaces: Replaces,
    release: &'static str,
}

impl InPlace {
    pub fn new(about: &About, options: &Options) -> Result<Option<Self>, Error> {
        let Some(asked) = &options.in_place_of else { return Ok(None) };
        match about.replaces.map(|replaces| (replaces, format!("{}/{}", replaces.namespace, about.name))) {
            Some((replaces, address)) if address == without_host(asked) => Ok(Some(Self {
                address,
                versions: replaces.served_versions(about.version, &options.as_version),
                is_chosen: !options.as_version.is_empty(),
                replaces,
                release: about.version,
            })),
            other => Err(Error::NotAReplacement { asked: asked.clone(), only: other.map(|(_, only)| only) }),
        }
    }

    /// What to tell the user if the modules in `root` allow none of the versions.
    pub fn unmet_constraints(&self, root: &Path) -> Option<String> {
        let requirements = modules::requirements(root, &self.address);
        let is_allowed = |version: Version| requirements.iter().all(|each| each.constraint.allows(version));
        if self.versions.iter().filter_map(|version| constraint::numbers(version)).any(is_allowed) {
            return None;
        }
        let listing: String =
            requirements.iter().map(|each| format!("  {}: {}\n", each.module, each.text)).collect();
        Some(format!(
            "the modules allow none of {} as a version of {}:\n{listing}{}",
            self.versions.join(", "),
            self.address,
            self.advice(&requirements, is_allowed)
        ))
    }

    fn advice(&self, requirements: &[Requirement], is_allowed: impl Fn(Version) -> bool) -> String {
        let defaults = self.replaces.served_versions(self.release, &[]);
        let defaults: Vec<_> = defaults.iter().filter_map(|version| constraint::numbers(version)).collect();
        let [own_major, _, own_patch] = defaults.last().copied().unwrap_or_default();
        let bounds: Vec<_> = requirements.iter().flat_map(|each| each.constraint.bounds()).collect();
        // A version with our own patch number comes first, since no lock file has another checksum for it.
        let beside = bounds.iter().map(|&[major, minor, _]| [major, minor, own_patch]);
        let below = bounds.iter().filter_map(|&[major, minor, _]| match minor.checked_sub(1) {
            Some(minor) => Some([major, minor, own_patch]),
            None => Some([major.checked_sub(1)?, 99, own_patch]),
        });
        let mut candidates =
            defaults.iter().rev().copied().chain(beside).chain(below).chain(bounds.iter().copied());
        match candidates.find(|version| is_allowed(*version)) {
            None => "No version meets them all.".to_owned(),
            Some([major, ..]) if major > own_major => {
                format!(
                    "Windlass has the syntax of version {own_major}, so it cannot stand in for version {major}."
                )
            }
            Some([major, minor, patch]) => {
                let mut advice = format!("`--as-version {major}.{minor}.{patch}` meets them.");
                if patch != own_patch {
                    advice += " Delete the provider's block from .terraform.lock.hcl too, since it has the\n\
                               checksums of the published version.";
                }
                if major < own_major {
                    advice += &format!(
                        " The modules must be valid for version {own_major}, whose syntax Windlass has."
                    );
                }
                advice
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constraint_is_met_or_gets_the_version_that_meets_it() {
        let replaces = Replaces { namespace: "hashicorp", minor_versions: &["3.0", "3.1", "3.2"] };
        let about = About { name: "helm", version: "0.3.1", summary: "", replaces: Some(replaces) };
        let options = Options { in_place_of: Some("hashicorp/helm".into()), as_version: Vec::new() };
        let (in_place, root) =
            (InPlace::new(&about, &options).unwrap().unwrap(), tempfile::tempdir().unwrap());
        for (constraint, advice) in [
            ("~> 3.2.0", None),
            (">= 2.0, < 3.1", None),
            ("~> 3.4.0", Some("`--as-version 3.4.3001` meets them.")),
            ("~> 2.17", Some("`--as-version 2.17.3001` meets them. The modules must be valid for version 3")),
            ("< 3", Some("`--as-version 2.99.3001`")),
            ("3.1.2", Some("`--as-version 3.1.2` meets them. Delete the provider's block")),
            (">= 4", Some("cannot stand in for version 4")),
            ("> 3, < 2", Some("No version meets them all")),
        ] {
            let configuration =
                serde_json::json!({"terraform": {"required_providers": {"helm": constraint}}});
            std::fs::write(root.path().join("main.tf.json"), configuration.to_string()).unwrap();
            match (in_place.unmet_constraints(root.path()), advice) {
                (Some(said), Some(advice)) => {
                    assert!(said.contains(advice) && said.contains(constraint), "{said}")
                }
                (said, advice) => assert_eq!(said.as_deref(), advice, "{constraint}"),
            }
        }
    }
}
