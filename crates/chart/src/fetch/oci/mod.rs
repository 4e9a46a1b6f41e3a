//! Charts in an OCI registry.

mod logins;
mod registry;

use std::path::Path;
use std::sync::Arc;

use gotemplate::semver::Version;
use serde::Deserialize;

use self::registry::Registry;
use super::signature::Signature;
use super::{Access, Download, FetchError, Fetcher, check_digest, http, index};
use crate::digest::Digest;
use crate::load::base_name;
use crate::provenance::MAX_PROVENANCE_BYTES;
use crate::{Chart, MAX_CHART_BYTES};

pub const SCHEME: &str = "oci://";
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
                              application/vnd.docker.distribution.manifest.v2+json";
/// The second is what Helm wrote before 3.7.
const CHART_TYPES: [&str; 2] =
    ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const PROVENANCE_TYPE: &str = "application/vnd.cncf.helm.chart.provenance.v1.prov";
const MAX_JSON_BYTES: usize = 16 << 20;
const MAX_TAG_PAGES: usize = 1000;

/// `HOST/REPOSITORY[:TAG][@DIGEST]`
#[derive(Debug, PartialEq, Eq)]
struct Name<'a> {
    host: &'a str,
    repository: &'a str,
    tag: Option<&'a str>,
    digest: Option<Digest>,
}

impl<'a> Name<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (host, rest) = text.split_once('/')?;
        let (rest, digest) = match rest.split_once('@') {
            Some((rest, digest)) => (rest, Some(Digest::parse(digest)?)),
            None => (rest, None),
        };
        let (repository, tag) =
            rest.split_once(':').map_or((rest, None), |(repository, tag)| (repository, Some(tag)));
        let is_valid = is_made_of(host, ".-:[]_") && tag.is_none_or(|tag| is_made_of(tag, "._-+"));
        (is_valid && repository.split('/').all(|part| is_made_of(part, "._-"))).then_some(Self {
            host,
            repository,
            tag,
            digest,
        })
    }
}

/// Nothing that passes can change the meaning of a URL that it is put into.
fn is_made_of(text: &str, punctuation: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || punctuation.contains(letter);
    !text.is_empty() && !text.starts_with('.') && text.chars().all(is_allowed)
}

pub fn join(prefix: &str, chart: &str) -> String {
    format!("{}/{}", prefix.trim_end_matches('/'), chart.trim_start_matches('/'))
}

pub fn has_tag_or_digest(reference: &str) -> bool {
    Name::parse(reference).is_some_and(|name| name.tag.is_some() || name.digest.is_some())
}

/// The host and port in an address, with one spelling for Docker Hub's several.
pub fn host_of(address: &str) -> String {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    match rest.split('/').next().unwrap_or_default().to_lowercase() {
        host if matches!(host.as_str(), "docker.io" | "index.docker.io") => logins::DOCKER_HUB.into(),
        host => host,
    }
}

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
}

impl Fetcher {
    /// `reference` has no scheme.
    pub(super) async fn pull(
        &self,
        reference: &str,
        version: &str,
        access: &Access,
        keyring: Option<&Path>,
    ) -> Result<Arc<Chart>, FetchError> {
        let pull = async {
            let name = Name::parse(reference).ok_or_else(|| {
                FetchError::Reference(
                    "an OCI reference must be oci://HOST/PATH, perhaps with :TAG or @sha256:DIGEST".into(),
                )
            })?;
            let registry =
                Registry::connect(self.http(&access.tls).await?, &name, &self.settings, access).await?;
            let artifact = Artifact::find(&registry, &name, version).await?;
            let signature = match keyring {
                Some(keyring) => Some(artifact.signature(&registry, keyring).await?),
                None => None,
            };
            let url = registry.url(&format!("blobs/{}", artifact.chart))?;
            self.unpack(&url, Some(artifact.chart), signature, async {
                Ok(registry.get(&url, "*/*", MAX_CHART_BYTES).await?.body)
            })
            .await
        };
        let key = Download {
            source: format!("{SCHEME}{reference}"),
            selector: version.into(),
            access: access.clone(),
            keyring: keyring.map(Into::into),
        };
        self.downloads.get(key, pull).await
    }
}

/// The layers of a chart's manifest.
struct Artifact {
    chart: Digest,
    provenance: Option<Digest>,
    /// What `helm package` named the archive. `None` if the manifest was asked for by its digest.
    file_name: Option<String>,
}

impl Artifact {
    async fn find(registry: &Registry<'_>, name: &Name<'_>, version: &str) -> Result<Self, FetchError> {
        let target = tag_or_digest(registry, name, version).await?;
        let url = registry.url(&format!("manifests/{target}"))?;
        let body = registry.get(&url, MANIFEST_TYPES, MAX_JSON_BYTES).await?.body;
        if let Some(digest) = &name.digest {
            check_digest(digest, &body, &http::shown(&url))?;
        }
        let layers = serde_json::from_slice::<Manifest>(&body)
            .map_err(|_| http::reply(&url, "is not an OCI manifest"))?
            .layers;
        let layer = |types: &[&str]| layers.iter().find(|layer| types.contains(&layer.media_type.as_str()));
        let chart = layer(&CHART_TYPES)
            .ok_or_else(|| http::reply(&url, "is not a Helm chart; it may be a container image"))?;
        let file_name = format!("{}-{}.tgz", base_name(name.repository), target.replace('_', "+"));
        Ok(Self {
            chart: Digest::parse(&chart.digest)
                .ok_or_else(|| http::reply(&url, "has a digest that is not SHA-256"))?,
            provenance: layer(&[PROVENANCE_TYPE]).and_then(|layer| Digest::parse(&layer.digest)),
            file_name: name.digest.is_none().then_some(file_name),
        })
    }

    async fn signature(&self, registry: &Registry<'_>, keyring: &Path) -> Result<Signature, FetchError> {
        let mut provenance = None;
        if let Some(digest) = &self.provenance {
            let url = registry.url(&format!("blobs/{digest}"))?;
            provenance = Some(registry.get(&url, "*/*", MAX_PROVENANCE_BYTES).await?.body);
        }
        Ok(Signature { keyring: keyring.into(), file_name: self.file_name.clone(), provenance })
    }
}

/// Which manifest the name and the version lead to.
async fn tag_or_digest(
    registry: &Registry<'_>,
    name: &Name<'_>,
    version: &str,
) -> Result<String, FetchError> {
    // A tag cannot hold the "+" of a version.
    let as_tag = |version: &str| version.replace('+', "_");
    Ok(match (name.tag, &name.digest) {
        (Some(tag), _) if !version.is_empty() && as_tag(tag) != as_tag(version) => {
            return Err(FetchError::Reference(format!(
                "the reference has the tag {tag}, but the version is {version:?}"
            )));
        }
        (_, Some(digest)) if version.is_empty() => digest.to_string(),
        (Some(tag), _) => as_tag(tag),
        _ if Version::parse(version).is_ok() => as_tag(version),
        _ => as_tag(&newest_tag(registry, name, version).await?),
    })
}

async fn newest_tag(registry: &Registry<'_>, name: &Name<'_>, range: &str) -> Result<String, FetchError> {
    #[derive(Deserialize)]
    struct Page {
        tags: Option<Vec<String>>,
    }
    let (mut versions, mut url) = (Vec::new(), registry.url("tags/list")?);
    for _ in 0..MAX_TAG_PAGES {
        let reply = registry.get(&url, "application/json", MAX_JSON_BYTES).await?;
        let page: Page =
            serde_json::from_slice(&reply.body).map_err(|_| http::reply(&url, "is not a list of tags"))?;
        let tags = page.tags.into_iter().flatten().map(|tag| tag.replace('_', "+"));
        versions.extend(tags.filter(|tag| Version::parse_strict(tag).is_ok()));
        match reply.next_page {
            Some(next) => url = next,
            None => {
                let chosen = index::choose(name.repository, versions.iter().map(String::as_str), range)?;
                return Ok(versions.swap_remove(chosen));
            }
        }
    }
    Err(http::reply(&url, format!("has more than {MAX_TAG_PAGES} pages; give an exact version")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_cannot_reshape_a_url() {
        let name = Name { host: "a.test:5000", repository: "b/c", tag: Some("1.0+x"), digest: None };
        assert_eq!(Name::parse("a.test:5000/b/c:1.0+x"), Some(name));
        for text in [
            "a.test",
            "a.test/",
            "u:p@a.test/b",
            "a.test/../b",
            "a.test/b?c",
            "a.test/b:c/d",
            "a.test/b@md5:1",
        ] {
            assert_eq!(Name::parse(text), None, "{text}");
        }
    }

    #[test]
    fn docker_hub_has_one_name() {
        for address in ["https://index.docker.io/v1/", "oci://docker.io/a", "Registry-1.docker.io"] {
            assert_eq!(host_of(address), "registry-1.docker.io");
        }
    }
}
