//! Getting this program to the CLIs: `install` and `uninstall` for a folder that both search unasked, and `mirror`.

mod constraint;
mod in_place;
pub mod mirror;
mod modules;
mod package;
mod place;
mod slot;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

pub use self::place::Place;
use self::{
    in_place::InPlace,
    slot::{Content, Slot},
};
use crate::{About, Replaces};

const OWN_NAMESPACE: &str = "terraform.local/windlass";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    in_place: in_place::Options,
    #[command(flatten)]
    place: Place,
}

/// Why nothing was installed or published.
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
    #[error("{0}")]
    Unmet(String),
    #[error("cannot publish {path}: {problem}")]
    Archive { path: PathBuf, problem: String },
    #[error("the site has another build than {0}. Lock files hold its checksum, so it cannot be replaced")]
    OtherBuild(PathBuf),
    #[error("cannot change {path}: {source}")]
    Io { path: PathBuf, source: io::Error },
}

/// Installs, and returns what to tell the user.
pub fn install(about: &About, options: &Options) -> Result<String, Error> {
    let mirror = options.place.mirrors()?.into_iter().next().ok_or(Error::NoHome)?;
    let in_place = InPlace::new(about, &options.in_place)?;
    let (others, advice) = match &in_place {
        Some(in_place) => (free_slots(in_place, &mirror)?, in_place_steps(about, in_place, &options.place)?),
        None => (Vec::new(), next_steps(about)),
    };
    let own = Slot::new(&mirror.join(OWN_NAMESPACE).join(about.name), about.version);
    let mut replaced_a_build = own.fill(about, None)?;
    for slot in &others {
        replaced_a_build |= slot.fill(about, Some(&own))?;
    }
    let mut report = format!("Installed {}\n{advice}", own.program(about).display());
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

fn free_slots(in_place: &InPlace, mirror: &Path) -> Result<Vec<Slot>, Error> {
    let slots_of = |version: &String| {
        Replaces::HOSTS.map(|host| Slot::new(&mirror.join(host).join(&in_place.address), version))
    };
    let slots: Vec<_> = in_place.versions.iter().flat_map(slots_of).collect();
    match slots.iter().find(|slot| slot.content() == Content::OtherProvider) {
        Some(occupied) => Err(Error::Occupied(occupied.0.clone())),
        None => Ok(slots),
    }
}

/// It fails if the install would be of no use: it is for one project, which allows none of the default versions.
fn in_place_steps(about: &About, in_place: &InPlace, place: &Place) -> Result<String, Error> {
    let unmet = match in_place.unmet_constraints(place.project().unwrap_or(Path::new("."))) {
        Some(unmet) if place.project().is_some() && !in_place.is_chosen => return Err(Error::Unmet(unmet)),
        unmet => unmet.map(|unmet| format!("\nwarning: {unmet}\n")),
    };
    Ok(format!(
        "\n{}, {} now means Windlass {}, served as\n{}.\n\
         Next, run `terraform init -upgrade` or `tofu init -upgrade` in each configuration.\n\
         That puts such a version in the lock file, so teammates and CI then need this same build.\n\
         `terraform-provider-{} uninstall{}` undoes it.\n{}",
        place.scope(),
        in_place.address,
        about.version,
        in_place.versions.join(", "),
        about.name,
        place.flag(),
        unmet.unwrap_or_default()
    ))
}

fn without_host(address: &str) -> &str {
    Replaces::HOSTS.iter().find_map(|host| address.strip_prefix(host)?.strip_prefix('/')).unwrap_or(address)
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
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
                if slot.content() == Content::Windlass {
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
