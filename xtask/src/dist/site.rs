//! A folder of static files that is both a provider registry and a network mirror.
//!
//! Only the discovery file holds the base URL. Every other link is relative, so a site can move.

use std::{
    fs, io,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, ensure};
use http::Uri;
use serde_json::{Value as Json, json};
use tfplugin::{About, Mirror, Replaces};

use super::release::{PROTOCOLS, PublicKey, Release, checksum};

const NAMESPACE: &str = "windlass";

/// Where a site is served.
#[derive(Clone, Debug)]
pub struct BaseUrl {
    host: String,
    /// Empty, or with a slash at its start and none at its end.
    path: String,
}

impl FromStr for BaseUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = text.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("https"));
        let url =
            url.ok_or("both CLIs install only from an HTTPS URL, such as https://providers.example.com")?;
        let host = url.authority().map(|host| host.as_str().to_lowercase()).unwrap_or_default();
        if host.contains('@') || text.contains(['?', '#']) {
            return Err("a base URL has no user, query or fragment");
        }
        Ok(Self { host, path: url.path().trim_end_matches('/').to_owned() })
    }
}

impl BaseUrl {
    fn of(&self, folder: &str) -> String {
        format!("https://{}{}/{folder}/", self.host, self.path)
    }
}

pub struct Site<'a> {
    pub folder: &'a Path,
    pub base_url: &'a BaseUrl,
}

impl Site<'_> {
    /// Refuses to change what was published of a version, since lock files hold its checksums.
    pub fn check_unpublished(&self, release: &Release, is_signed: bool) -> Result<()> {
        let earlier = self.copy_of(release);
        for platform in earlier.platforms() {
            let archive = release.archive(platform);
            ensure!(
                archive.exists() && checksum(&archive)? == checksum(&earlier.archive(platform))?,
                "the site already has {}, and this release has another build or none. Lock files hold its \
                 checksum, so raise the version, or put that archive in {} and use --sums-only",
                earlier.archive(platform).display(),
                release.folder.display()
            );
        }
        ensure!(
            is_signed || !earlier.signature().exists(),
            "the site's registry already has version {}, so it needs --sign",
            release.version
        );
        Ok(())
    }

    /// Adds a release to the mirror and, if it is signed, to the registry. Terraform refuses an unsigned one there.
    /// The mirror also serves it as these `versions` of the provider that it `replaces`.
    pub fn add(
        &self,
        release: &Release,
        key: Option<&PublicKey>,
        replaces: Option<Replaces>,
        versions: &[String],
    ) -> Result<()> {
        let copy = self.copy_of(release);
        fs::create_dir_all(&copy.folder)
            .with_context(|| format!("cannot create {}", copy.folder.display()))?;
        for entry in fs::read_dir(&release.folder)? {
            let name = entry?.file_name();
            if name.to_string_lossy().starts_with(&release.file_name("")) {
                fs::copy(release.folder.join(&name), copy.folder.join(name))?;
            }
        }
        // GitHub Pages would otherwise leave out `.well-known`.
        fs::write(self.folder.join(".nojekyll"), "")?;

        self.mirror(release, replaces).add(&[], versions)?;
        key.map_or(Ok(()), |key| self.add_to_registry(&copy, key))
    }

    /// What to tell the person who publishes the site.
    pub fn instructions(&self, has_registry: bool) -> String {
        let BaseUrl { host, path } = self.base_url;
        let registry = match (has_registry, path.is_empty()) {
            (false, _) => "none, since a registry needs --sign".to_owned(),
            (true, true) => {
                format!("{}, or source = \"{host}/{NAMESPACE}/kubernetes\"", self.base_url.of("registry"))
            }
            (true, false) => self.base_url.of("registry"),
        };
        format!(
            "Serve {} at https://{host}{path}/. docs/installing.md says how to use it.\n  Registry: {registry}\n  Mirror: {}\n",
            self.folder.display(),
            self.base_url.of("mirror")
        )
    }

    fn copy_of(&self, release: &Release) -> Release {
        Release { folder: self.folder.join(self.mirror(release, None).files_folder()), ..*release }
    }

    fn mirror(&self, release: &Release, replaces: Option<Replaces>) -> Mirror<'_> {
        Mirror { site: self.folder, about: About { replaces, ..release.about() } }
    }

    fn add_to_registry(&self, release: &Release, key: &PublicKey) -> Result<()> {
        let folder = self.folder.join("registry").join(NAMESPACE).join(release.name);
        // From registry/NAMESPACE/NAME/VERSION/download/OS.
        let link =
            |file: String| format!("{}{}/{file}", "../".repeat(6), self.mirror(release, None).files_folder());
        for platform in release.platforms() {
            let download = json!({
                "protocols": PROTOCOLS,
                "os": platform.os,
                "arch": platform.architecture,
                "filename": release.archive_name(platform),
                "download_url": link(release.archive_name(platform)),
                "shasum": checksum(&release.archive(platform))?,
                "shasums_url": link(release.file_name("SHA256SUMS")),
                "shasums_signature_url": link(release.file_name("SHA256SUMS.sig")),
                "signing_keys": {"gpg_public_keys": [key]},
            });
            let path = [release.version, "download", platform.os, platform.architecture];
            write(&folder.join(PathBuf::from_iter(path)), &download)?;
        }
        let platforms: Json =
            release.platforms().map(|each| json!({"os": each.os, "arch": each.architecture})).collect();
        let mut versions =
            read(&folder.join("versions"))?["versions"].as_array().cloned().unwrap_or_default();
        versions.retain(|earlier| earlier["version"] != release.version);
        versions.push(json!({"version": release.version, "protocols": PROTOCOLS, "platforms": platforms}));
        write(&folder.join("versions"), &json!({"versions": versions}))?;
        write(
            &self.folder.join(".well-known/terraform.json"),
            &json!({"providers.v1": self.base_url.of("registry")}),
        )
    }
}

/// A file's JSON, or null if there is no such file.
fn read(path: &Path) -> Result<Json> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Json::Null),
        bytes => serde_json::from_slice(&bytes?).with_context(|| format!("{} is damaged", path.display())),
    }
}

fn write(path: &Path, content: &Json) -> Result<()> {
    let written = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, format!("{content:#}\n")));
    written.with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dist::{KUBERNETES, Platform};

    #[test]
    fn a_base_url_is_https_and_may_have_a_path() {
        for (text, mirror) in [
            ("https://Example.com", "https://example.com/mirror/"),
            ("https://example.com:8443/a/b/", "https://example.com:8443/a/b/mirror/"),
        ] {
            assert_eq!(text.parse::<BaseUrl>().unwrap().of("mirror"), mirror);
        }
        for text in [
            "",
            "example.com",
            "http://example.com",
            "https://",
            "https://a:b@example.com",
            "https://a.com/?b",
        ] {
            assert!(text.parse::<BaseUrl>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_new_release_leaves_the_earlier_ones_as_they_are() {
        let scratch = tempfile::tempdir().unwrap();
        let site =
            Site { folder: &scratch.path().join("site"), base_url: &"https://a.test".parse().unwrap() };
        let key = PublicKey { key_id: String::new(), ascii_armor: String::new() };
        let publish = |version, program: &str| {
            let release = Release { name: "kubernetes", version, folder: scratch.path().join("out") };
            fs::write(scratch.path().join("program"), program)?;
            release.pack(&scratch.path().join("program"), Platform::host()?)?;
            site.check_unpublished(&release, true)?;
            site.add(&release, Some(&key), Some(KUBERNETES), &KUBERNETES.served_versions(version, &[]))
        };
        publish("0.2.0", "first").unwrap();
        publish("0.3.0", "second").unwrap();
        assert!(publish("0.2.0", "another build").unwrap_err().to_string().contains("raise the version"));
        publish("0.3.0", "second").unwrap();

        let file = |path: &str| read(&site.folder.join(path)).unwrap();
        let in_place =
            |name: &str| file(&format!("mirror/registry.opentofu.org/hashicorp/kubernetes/{name}.json"));
        assert_eq!(in_place("3.1.2000"), in_place("3.5.2000"));
        assert_ne!(in_place("3.5.2000"), in_place("3.5.3000"));
        assert_eq!(
            in_place("index")["versions"].as_object().unwrap().len(),
            2 * KUBERNETES.minor_versions.len()
        );
        let versions = &file("registry/windlass/kubernetes/versions")["versions"];
        assert_eq!(
            [&versions[0]["version"], &versions[1]["version"], &versions[2]],
            [&json!("0.2.0"), &json!("0.3.0"), &Json::Null]
        );
    }
}
