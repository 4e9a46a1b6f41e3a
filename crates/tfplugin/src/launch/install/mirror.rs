//! `mirror`: a network mirror as a folder of static files, written from a release's archives.
//!
//! Every link is relative, so the folder can be served at any URL.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
};

use aws_lc_rs::digest::{SHA256, digest};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value as Json, json};
use zip::ZipArchive;

use super::{Error, OWN_NAMESPACE, children, in_place, in_place::InPlace};
use crate::{About, Replaces};

/// Far more than any of our packages unpacks to.
const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Options {
    /// The folder to serve. Releases that it already holds are kept
    #[arg(long, value_name = "FOLDER")]
    site: PathBuf,
    #[command(flatten)]
    in_place: in_place::Options,
    /// This release's archives, one for each platform that the team uses
    #[arg(value_name = "ARCHIVE", required = true)]
    archives: Vec<PathBuf>,
}

/// Writes the mirror, and returns what to tell the user.
pub fn run(about: &About, options: &Options) -> Result<String, Error> {
    let in_place = InPlace::new(about, &options.in_place)?;
    let versions = in_place.as_ref().map_or(&[][..], |in_place| &in_place.versions);
    let platforms = Mirror { site: &options.site, about: *about }.add(&options.archives, versions)?;
    let own = format!("{OWN_NAMESPACE}/{}", about.name);
    let mut report = format!("The mirror has {own} {} for {}.\n", about.version, platforms.join(", "));
    let mut addresses = format!("\"{OWN_NAMESPACE}/*\"");
    if let Some(InPlace { address, .. }) = &in_place {
        report += &format!("It also serves that as {address} {}.\n", versions.join(", "));
        addresses += &format!(", \"{address}\"");
    }
    Ok(format!(
        "{report}\nServe {} over HTTPS, and have everyone put this in ~/.terraformrc, with your URL:\n\n\
         provider_installation {{\n  network_mirror {{\n    url     = \"https://providers.example.com/mirror/\"\n    \
         include = [{addresses}]\n  }}\n  direct {{\n    exclude = [{addresses}]\n  }}\n}}\n",
        options.site.display()
    ))
}

/// One release of one provider in a site's network mirror.
pub struct Mirror<'a> {
    /// The site's folder.
    pub site: &'a Path,
    /// The provider and its version.
    pub about: About,
}

impl Mirror<'_> {
    /// Where the release's files are, from the top of the site.
    pub fn files_folder(&self) -> String {
        format!("releases/{}/{}", self.about.name, self.about.version)
    }

    /// Adds archives, and gives every platform that the release then has. The provider that it replaces is served
    /// as `in_place_versions`. An archive that is refused leaves the site as it was.
    pub fn add(&self, archives: &[PathBuf], in_place_versions: &[String]) -> Result<Vec<String>, Error> {
        let folder = self.site.join(self.files_folder());
        let published =
            children(&folder).into_iter().filter(|path| path.extension().is_some_and(|end| end == "zip"));
        let mut all = BTreeMap::new();
        for path in published.chain(archives.iter().cloned()) {
            let archive = Archive::read(&path, &self.about)?;
            match all.get(&archive.platform) {
                Some(Archive { bytes, .. }) if *bytes != archive.bytes => {
                    return Err(Error::OtherBuild(path));
                }
                _ => all.insert(archive.platform.clone(), archive),
            };
        }
        let mut listing = Map::new();
        for (platform, archive) in &all {
            write(&folder.join(&archive.name), &archive.bytes)?;
            // From mirror/HOST/NAMESPACE/NAME.
            let url = format!("../../../../{}/{}", self.files_folder(), archive.name);
            let hashes = [archive.contents_hash.clone(), format!("zh:{}", sha256(&archive.bytes))];
            listing.insert(platform.clone(), json!({"url": url, "hashes": hashes}));
        }
        let listing = json!({"archives": listing});
        self.list(OWN_NAMESPACE, self.about.version, &listing)?;
        for (replaces, host) in
            self.about.replaces.iter().flat_map(|each| Replaces::HOSTS.map(|host| (each, host)))
        {
            let namespace = format!("{host}/{}", replaces.namespace);
            in_place_versions.iter().try_for_each(|version| self.list(&namespace, version, &listing))?;
        }
        Ok(all.into_keys().collect())
    }

    /// The index is made from the files beside it, so it keeps the earlier releases.
    fn list(&self, namespace: &str, version: &str, listing: &Json) -> Result<(), Error> {
        let folder = self.site.join("mirror").join(namespace).join(self.about.name);
        write(&folder.join(format!("{version}.json")), format!("{listing:#}\n").as_bytes())?;
        let names = children(&folder);
        let versions = names.iter().filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".json"));
        let versions: Json = versions.filter(|name| *name != "index").map(|name| (name, json!({}))).collect();
        write(&folder.join("index.json"), format!("{:#}\n", json!({"versions": versions})).as_bytes())
    }
}

struct Archive {
    name: String,
    platform: String,
    bytes: Vec<u8>,
    /// The `h1:` checksum, which is of the files inside and so holds for them unpacked too. It is Go's `dirhash`.
    contents_hash: String,
}

impl Archive {
    fn read(path: &Path, about: &About) -> Result<Self, Error> {
        let invalid = |problem: String| Error::Archive { path: path.to_owned(), problem };
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let start = format!("terraform-provider-{}_{}_", about.name, about.version);
        let is_word = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let platform = name.strip_prefix(&start).and_then(|rest| rest.strip_suffix(".zip")?.split_once('_'));
        let (os, architecture) =
            platform
                .filter(|(os, architecture)| is_word(os) && is_word(architecture))
                .ok_or_else(|| invalid(format!("this program publishes only {start}OS_ARCH.zip")))?;
        let bytes = fs::read(path).map_err(|error| invalid(error.to_string()))?;
        let sums = file_sums(&bytes)
            .map_err(|error| invalid(format!("it is damaged ({error}); download it again")))?;
        if !sums.contains_key(&about.program_name(os)) {
            return Err(invalid(format!("it does not hold {}", about.program_name(os))));
        }
        let lines: String = sums.iter().map(|(name, sum)| format!("{sum}  {name}\n")).collect();
        let contents_hash = format!("h1:{}", BASE64_STANDARD.encode(digest(&SHA256, lines.as_bytes())));
        Ok(Self { platform: format!("{os}_{architecture}"), name, bytes, contents_hash })
    }
}

fn file_sums(archive: &[u8]) -> io::Result<BTreeMap<String, String>> {
    let (mut zip, mut sums) = (ZipArchive::new(Cursor::new(archive))?, BTreeMap::new());
    for index in 0..zip.len() {
        let (mut file, mut bytes) = (zip.by_index(index)?, Vec::new());
        if (&mut file).take(MAX_FILE_BYTES).read_to_end(&mut bytes)? as u64 == MAX_FILE_BYTES {
            return Err(io::Error::other("a file in it has 1 GiB or more"));
        }
        sums.insert(file.name().to_owned(), sha256(&bytes));
    }
    Ok(sums)
}

/// In hexadecimal, as lock files and `SHA256SUMS` have it.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

/// The folder may be served meanwhile, so a file is whole or absent.
fn write(path: &Path, content: &[u8]) -> Result<(), Error> {
    let partial = path.with_added_extension("partial");
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(&partial, content))
        .and_then(|()| fs::rename(&partial, path))
        .map_err(|source| Error::Io { path: path.to_owned(), source })
}
