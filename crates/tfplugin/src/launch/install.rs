//! `install` and `uninstall`: copies of this program in the mirror that both CLIs search unasked.

use std::{
    env::{self, consts},
    fs, io,
    path::{Path, PathBuf},
};

use crate::About;

const OWN_SOURCE: &str = "terraform.local/windlass";
/// What a source address without a host means to Terraform and to OpenTofu.
const DEFAULT_HOSTS: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];
/// Ends the name of each copy, so that `uninstall` tells ours from any other provider's.
const MARK: &str = "_windlass";

#[derive(clap::Args)]
pub struct Place {
    /// A mirror folder to use in place of the one that both CLIs search by default
    #[arg(long, value_name = "FOLDER")]
    mirror: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Options {
    /// Also serve the address of the provider that this one replaces, for modules that pin it
    #[arg(long, value_name = "NAMESPACE/TYPE")]
    in_place_of: Option<String>,
    /// The version to serve it as, one that it never had; repeat for several
    #[arg(long, value_name = "VERSION", requires = "in_place_of", value_parser = version)]
    as_version: Vec<String>,
    #[command(flatten)]
    place: Place,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no home folder to install into; give one with --mirror")]
    NoHome,
    #[error("this provider cannot stand in for {asked}{}", .only.as_ref().map(|only| format!(", only for {only}")).unwrap_or_default())]
    NotAReplacement { asked: String, only: Option<String> },
    #[error("{0} holds another provider; choose a version that it never had with --as-version")]
    Occupied(PathBuf),
    #[error("cannot change {path}: {source}")]
    Io { path: PathBuf, source: io::Error },
}

fn version(text: &str) -> Result<String, &'static str> {
    let numbers: Vec<_> =
        text.split('.').map(|part| part.parse::<u32>().map(|number| number.to_string())).collect();
    match &numbers[..] {
        [Ok(major), Ok(minor), Ok(patch)] => Ok(format!("{major}.{minor}.{patch}")),
        _ => Err("a version is three numbers, such as 2.38.99"),
    }
}

/// Installs, and returns what to tell the user.
pub fn install(about: &About, options: &Options) -> Result<String, Error> {
    let (mirror, name) = (options.place.folder()?, about.name);
    let replaced = options
        .in_place_of
        .as_deref()
        .map(|asked| replaced(about, asked, &options.as_version))
        .transpose()?;
    let own = copy_self(about, &mirror.join(OWN_SOURCE), about.version)?;
    let mut report = format!("Installed {}\n", own.display());

    if let Some((namespace, versions)) = replaced {
        for host in DEFAULT_HOSTS {
            for version in &versions {
                report += &format!(
                    "Installed {}\n",
                    copy_self(about, &mirror.join(host).join(namespace), version)?.display()
                );
            }
        }
        report += &format!(
            "\nOn this machine, {namespace}/{name} now means Windlass, as version {}.\n\
             Next, run `terraform init -upgrade` or `tofu init -upgrade` in each configuration.\n\
             That puts this version in the lock file, so teammates and CI then need this install too.\n\
             `terraform-provider-{name} uninstall` undoes it.\n",
            versions.join(" and ")
        );
    } else {
        report += &format!(
            "\nPaste this into your configuration, then run `terraform init` or `tofu init`:\n\n\
             terraform {{\n  required_providers {{\n    {name} = {{\n      source = \"{OWN_SOURCE}/{name}\"\n    }}\n  }}\n}}\n"
        );
    }
    Ok(report
        + &format!(
            "\nIf your CLI configuration has a provider_installation block, it needs a filesystem_mirror\nfor {}\n",
            mirror.display()
        ))
}

/// The namespace and versions to serve for `--in-place-of`.
fn replaced(about: &About, asked: &str, versions: &[String]) -> Result<(&'static str, Vec<String>), Error> {
    let only = about.replaces.map(|replaces| format!("{}/{}", replaces.namespace, about.name));
    let address =
        DEFAULT_HOSTS.iter().find_map(|host| asked.strip_prefix(host)?.strip_prefix('/')).unwrap_or(asked);
    match about.replaces.filter(|_| only.as_deref() == Some(address)) {
        Some(replaces) if versions.is_empty() => Ok((replaces.namespace, vec![replaces.version.to_owned()])),
        Some(replaces) => Ok((replaces.namespace, versions.to_vec())),
        None => Err(Error::NotAReplacement { asked: asked.to_owned(), only }),
    }
}

/// Removes every copy, and returns what to tell the user.
pub fn uninstall(about: &About, place: &Place) -> Result<String, Error> {
    let mirror = place.folder()?;
    let replaced = about
        .replaces
        .iter()
        .flat_map(|replaces| DEFAULT_HOSTS.map(|host| mirror.join(host).join(replaces.namespace)));
    let copies = (replaced.chain([mirror.join(OWN_SOURCE)]))
        .flat_map(|namespace| children(&namespace.join(about.name)))
        .flat_map(|version| children(&version.join(platform())))
        .filter(|file| is_ours(file));
    let mut report = String::new();
    for copy in copies {
        fs::remove_file(&copy).map_err(|source| Error::Io { path: copy.clone(), source })?;
        // An empty folder would still hide the registry's versions. A folder in use stays.
        _ = copy.ancestors().skip(1).take_while(|folder| *folder != mirror).try_for_each(fs::remove_dir);
        report += &format!("Removed {}\n", copy.display());
    }
    Ok(if report.is_empty() {
        format!("Nothing is installed in {}\n", mirror.display())
    } else {
        report
            + "\nRun `terraform init -upgrade` or `tofu init -upgrade` where a lock file names these versions.\n"
    })
}

impl Place {
    fn folder(&self) -> Result<PathBuf, Error> {
        let default = || {
            if cfg!(windows) {
                Some(PathBuf::from(env::var_os("APPDATA")?).join("terraform.d").join("plugins"))
            } else {
                Some(env::home_dir()?.join(".terraform.d").join("plugins"))
            }
        };
        self.mirror.clone().or_else(default).ok_or(Error::NoHome)
    }
}

fn copy_self(about: &About, namespace: &Path, version: &str) -> Result<PathBuf, Error> {
    let folder = namespace.join(about.name).join(version).join(platform());
    if !children(&folder).iter().all(|file| is_ours(file)) && !namespace.ends_with(OWN_SOURCE) {
        return Err(Error::Occupied(folder));
    }
    let target =
        folder.join(format!("terraform-provider-{}_v{version}{MARK}{}", about.name, consts::EXE_SUFFIX));
    // Renaming into place neither disturbs a running copy nor leaves half of one.
    let copy = || {
        fs::create_dir_all(&folder)?;
        let partial = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
        fs::copy(env::current_exe()?, &partial)?;
        Ok(partial.persist(&target)?)
    };
    copy().map_err(|source| Error::Io { path: target.clone(), source })?;
    Ok(target)
}

fn is_ours(file: &Path) -> bool {
    file.to_string_lossy().ends_with(&format!("{MARK}{}", consts::EXE_SUFFIX))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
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
