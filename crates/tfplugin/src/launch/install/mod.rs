//! `install` and `uninstall`: copies of this program in a mirror that both CLIs search unasked.

mod package;
mod place;
mod slot;

use std::{
    io,
    path::{Path, PathBuf},
};

pub use self::place::Place;
use self::slot::{Content, Slot};
use crate::{About, Replaces};

const OWN_NAMESPACE: &str = "terraform.local/windlass";

#[derive(clap::Args)]
pub struct Options {
    /// Also serve the address of the provider that this one replaces, for modules that pin it
    #[arg(long, value_name = "NAMESPACE/TYPE")]
    in_place_of: Option<String>,
    /// The version to serve it as, one that it never had; repeat for several
    #[arg(long, value_name = "VERSION", requires = "in_place_of", value_parser = Replaces::parse_version)]
    as_version: Vec<String>,
    #[command(flatten)]
    place: Place,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no home folder to install into; give one with --mirror")]
    NoHome,
    #[error("{0} is not a folder; give --project the folder of a root module")]
    NoProject(PathBuf),
    #[error("this provider cannot stand in for {asked}{}", .only.as_ref().map(|only| format!(", only for {only}")).unwrap_or_default())]
    NotAReplacement { asked: String, only: Option<String> },
    #[error("{0} holds another provider; choose a version that it never had with --as-version")]
    Occupied(PathBuf),
    #[error("cannot change {path}: {source}")]
    Io { path: PathBuf, source: io::Error },
}

/// What `--in-place-of` is going to serve.
struct StandIn {
    address: String,
    versions: Vec<String>,
    slots: Vec<Slot>,
    /// A version that stays with the earlier release that has it, since lock files hold that one's checksum.
    kept: Option<&'static str>,
}

/// Installs, and returns what to tell the user.
pub fn install(about: &About, options: &Options) -> Result<String, Error> {
    let mirror = options.place.mirrors()?.into_iter().next().ok_or(Error::NoHome)?;
    let stand_in = options.in_place_of.as_deref();
    let stand_in =
        stand_in.map(|asked| StandIn::new(about, &mirror, asked, &options.as_version)).transpose()?;
    let own = Slot::new(&mirror.join(OWN_NAMESPACE).join(about.name), about.version);

    let (mut report, mut replaced_a_build) = (String::new(), false);
    for slot in [&own].into_iter().chain(stand_in.iter().flat_map(|stand_in| &stand_in.slots)) {
        replaced_a_build |= slot.fill(about)?;
        report += &format!("Installed {}\n", slot.program(about).display());
    }
    report +=
        &stand_in.map_or_else(|| next_steps(about), |stand_in| stand_in.next_steps(about, &options.place));
    if replaced_a_build {
        report += "\nThis replaced another build under the same version. If `init` now reports a checksum that does\n\
                   not match, delete this provider's block from .terraform.lock.hcl and run `init` again.\n";
    }
    Ok(report
        + &format!(
            "\nIf your CLI configuration has a provider_installation block, it needs a filesystem_mirror\nfor {}\n",
            mirror.display()
        ))
}

fn next_steps(About { name, .. }: &About) -> String {
    format!(
        "\nPaste this into your configuration, then run `terraform init` or `tofu init`:\n\n\
         terraform {{\n  required_providers {{\n    {name} = {{\n      source = \"{OWN_NAMESPACE}/{name}\"\n    }}\n  }}\n}}\n"
    )
}

impl StandIn {
    fn new(about: &About, mirror: &Path, asked: &str, chosen: &[String]) -> Result<Self, Error> {
        let (replaces, address) = replaced(about, asked)?;
        let slots_of =
            |version: &str| Replaces::HOSTS.map(|host| Slot::new(&mirror.join(host).join(&address), version));
        let (mut versions, mut kept) = (chosen.to_vec(), None);
        if chosen.is_empty() {
            if slots_of(replaces.version).iter().any(|slot| slot.content(about) == Content::OtherRelease) {
                kept = Some(replaces.version);
            } else {
                versions.push(replaces.version.to_owned());
            }
            versions.extend(replaces.versions_of(about.version));
        }
        let slots: Vec<_> = versions.iter().flat_map(|version| slots_of(version)).collect();
        match slots.iter().find(|slot| slot.content(about) == Content::OtherProvider) {
            Some(occupied) => Err(Error::Occupied(occupied.0.clone())),
            None => Ok(Self { address, versions, slots, kept }),
        }
    }

    fn next_steps(&self, about: &About, place: &Place) -> String {
        let kept = self.kept.map(|version| {
            format!(
                "\nVersion {version} is still the release of Windlass that you installed earlier, so lock files that\n\
                 name it go on working. To replace it, install again with `--as-version {version}`.\n"
            )
        });
        let lacking = about.replaces.iter().flat_map(|replaces| replaces.lacks).map(|name| {
            format!(
                "\nWindlass has no {name} yet. Where a configuration or its state has one, plan and apply fail\n\
                 and change nothing. Keep {} for those, and do not remove them from the state.\n",
                self.address
            )
        });
        format!(
            "\n{}, {} now means Windlass {}, served as {}.\n\
             Next, run `terraform init -upgrade` or `tofu init -upgrade` in each configuration.\n\
             That puts such a version in the lock file, so teammates and CI then need this same build.\n\
             `terraform-provider-{} uninstall{}` undoes it.\n{}",
            place.scope(),
            self.address,
            about.version,
            self.versions.join(", "),
            about.name,
            place.flag(),
            kept.into_iter().chain(lacking).collect::<String>()
        )
    }
}

/// The provider that `--in-place-of` names, and its address without a host.
fn replaced(about: &About, asked: &str) -> Result<(Replaces, String), Error> {
    let address =
        Replaces::HOSTS.iter().find_map(|host| asked.strip_prefix(host)?.strip_prefix('/')).unwrap_or(asked);
    match about.replaces.map(|replaces| (replaces, format!("{}/{}", replaces.namespace, about.name))) {
        Some((replaces, only)) if only == address => Ok((replaces, only)),
        other => Err(Error::NotAReplacement { asked: asked.to_owned(), only: other.map(|(_, only)| only) }),
    }
}

/// Removes every copy, and returns what to tell the user.
pub fn uninstall(about: &About, place: &Place) -> Result<String, Error> {
    let mirrors = place.mirrors()?;
    let replaced = about
        .replaces
        .iter()
        .flat_map(|replaces| Replaces::HOSTS.map(|host| Path::new(host).join(replaces.namespace)));
    let mut report = String::new();
    for namespace in replaced.chain([OWN_NAMESPACE.into()]) {
        for mirror in &mirrors {
            for slot in Slot::all(&mirror.join(&namespace).join(about.name)) {
                if matches!(slot.content(about), Content::ThisRelease | Content::OtherRelease) {
                    slot.clear(mirror)?;
                    report += &format!("Removed {}\n", slot.0.display());
                }
            }
        }
    }
    Ok(if report.is_empty() {
        mirrors.iter().map(|mirror| format!("Nothing is installed in {}\n", mirror.display())).collect()
    } else {
        report
            + "\nRun `terraform init -upgrade` or `tofu init -upgrade` where a lock file names these versions.\n"
    })
}
