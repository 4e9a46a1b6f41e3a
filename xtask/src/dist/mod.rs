//! `cargo xtask dist`: the files of a release, and a static site that Terraform and OpenTofu install them from.

mod platform;
mod release;
mod site;

use std::path::{Path, PathBuf};

use anyhow::Result;
use testbed::Provider;
use tfplugin::Replaces;

pub use self::platform::Platform;
use self::{
    release::Release,
    site::{BaseUrl, Site},
};
use crate::{binaries, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");

// What the providers say of themselves. A test holds the site to what their `install` serves.
const KUBERNETES: Replaces =
    Replaces { namespace: "hashicorp", minor_versions: &["3.0", "3.1", "3.2", "3.3", "3.4", "3.5"] };
const HELM: Replaces = Replaces { minor_versions: &["3.0", "3.1", "3.2", "3.3"], ..KUBERNETES };

#[derive(clap::Args)]
pub struct Options {
    /// Where to put the files, in a folder for each provider [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The Rust target to build for, if it is not this machine's
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The target's standard library, from xtask/sysroot.sh, if rustup has not installed it
    #[arg(long, value_name = "FOLDER", requires = "target", conflicts_with = "from")]
    sysroot: Option<PathBuf>,
    /// Pack the binaries in this folder, and build none
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// Pack nothing; use the archives that are there, such as those of several machines
    #[arg(long, conflicts_with_all = ["target", "from"])]
    sums_only: bool,
    /// Sign the sums with this key from gpg's keyring
    #[arg(long, value_name = "FINGERPRINT")]
    sign: Option<String>,
    /// Also write a site to serve at this URL: a network mirror and, with --sign, a provider registry
    #[arg(long, value_name = "URL")]
    base_url: Option<BaseUrl>,
    /// The site's folder. Releases that it already holds are kept [default: `site` in the --out folder]
    #[arg(long, value_name = "FOLDER", requires = "base_url")]
    site: Option<PathBuf>,
    /// Let the mirror serve this address too, for modules that pin it; repeat for both
    #[arg(long, value_name = "NAMESPACE/TYPE", requires = "base_url", value_parser = ["hashicorp/kubernetes", "hashicorp/helm"])]
    in_place_of: Vec<String>,
    /// The version to serve it as, one that it never had; repeat for several
    #[arg(long, value_name = "VERSION", requires = "in_place_of", value_parser = Replaces::parse_version)]
    as_version: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let out = options.out.clone().unwrap_or_else(|| root().join("target/dist"));
    let releases = binaries::PROVIDERS.map(|name| Release { name, version: VERSION, folder: out.join(name) });
    if !options.sums_only {
        pack(options, &releases)?;
    }
    for release in &releases {
        release.sum()?;
        release.sign(options.sign.as_deref())?;
        println!("{}", release.sums().display());
    }
    match &options.base_url {
        Some(base_url) => {
            publish(options, &releases, &options.site.clone().unwrap_or(out.join("site")), base_url)
        }
        None => Ok(()),
    }
}

fn pack(options: &Options, releases: &[Release]) -> Result<()> {
    let platform = options.target.as_deref().map_or_else(Platform::host, Platform::of_target)?;
    let binaries = match &options.from {
        Some(folder) => binaries::find_all(folder)?,
        None => binaries::build_for_archives(options.target.as_deref(), options.sysroot.as_deref())?,
    };
    for provider in binaries.into_iter().map(Provider::built) {
        for release in releases.iter().filter(|release| release.name == provider.name()) {
            release.pack(provider.binary(), platform)?;
        }
    }
    Ok(())
}

fn publish(options: &Options, releases: &[Release], folder: &Path, base_url: &BaseUrl) -> Result<()> {
    let site = Site { folder, base_url };
    let key = options.sign.as_deref().map(release::public_key).transpose()?;
    releases.iter().try_for_each(|release| site.check_unpublished(release, key.is_some()))?;
    for release in releases {
        let address = format!("hashicorp/{}", release.name);
        let replaces = if release.name == "helm" { HELM } else { KUBERNETES };
        let replaces = options.in_place_of.contains(&address).then_some(replaces);
        let versions =
            replaces.map_or(Vec::new(), |each| each.served_versions(release.version, &options.as_version));
        site.add(release, key.as_ref(), replaces, &versions)?;
        if replaces.is_some() {
            println!("The mirror serves it as {address} {}.", versions.join(", "));
        }
    }
    print!("{}", site.instructions(key.is_some()));
    Ok(())
}
