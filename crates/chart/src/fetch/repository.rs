//! HTTP repositories, by URL or by the name that `helm repo add` gave them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use tokio::io::AsyncWriteExt;

use super::index::{self, Index};
use super::settings::read_if_present;
use super::signature::Signature;
use super::{Access, Credentials, Download, FetchError, Fetcher, Tls, blocking, http, oci};
use crate::digest::Digest;
use crate::fields::Fields;
use crate::load::base_name;
use crate::provenance::MAX_PROVENANCE_BYTES;
use crate::{Chart, MAX_CHART_BYTES};

const MAX_INDEX_BYTES: usize = 512 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Repository {
    /// It has no user or password.
    pub url: Url,
    access: Access,
}

impl Repository {
    /// Credentials in the URL count unless `access` has others.
    fn new(mut url: Url, mut access: Access) -> Self {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let in_url = Credentials::new(&decode(url.username()), &decode(url.password().unwrap_or_default()));
        access.credentials = access.credentials.or(in_url);
        _ = url.set_username("").and(url.set_password(None));
        Self { url, access }
    }

    /// A URL in the index may be relative to the repository. It then gets the repository's query, which may be a token.
    fn resolve(&self, reference: &str) -> Result<Url, FetchError> {
        if reference.contains("://") {
            return http::parse_url(reference);
        }
        let mut folder = self.url.clone();
        folder.set_path(&format!("{}/", self.url.path().trim_end_matches('/')));
        let mut url = folder.join(reference).map_err(|error| FetchError::Url(error.to_string()))?;
        if url.query().is_none() && url.origin() == self.url.origin() {
            url.set_query(self.url.query());
        }
        Ok(url)
    }

    fn authorization(&self, url: &Url) -> Option<String> {
        let is_allowed = self.access.passes_credentials || http::shares_credentials(&self.url, url);
        self.access.credentials.as_ref().filter(|_| is_allowed).map(Credentials::basic)
    }
}

/// An entry of `repositories.yaml`.
struct Added {
    name: String,
    url: String,
    access: Access,
}

impl Added {
    fn read(fields: &Fields) -> Result<Self, String> {
        let path = |key| {
            fields.text(key).map(|text| Some(PathBuf::from(text)).filter(|path| !path.as_os_str().is_empty()))
        };
        let tls = Tls {
            ca_file: path("caFile")?,
            cert_file: path("certFile")?,
            key_file: path("keyFile")?,
            is_insecure: fields.flag("insecure_skip_tls_verify")?,
        };
        let credentials = Credentials::new(&fields.text("username")?, &fields.text("password")?);
        let access = Access { credentials, passes_credentials: fields.flag("pass_credentials_all")?, tls };
        Ok(Self { name: fields.text("name")?, url: fields.text("url")?, access })
    }

    fn holds(&self, url: &Url) -> bool {
        let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
        Url::parse(&self.url)
            .is_ok_and(|own| own.origin() == url.origin() && folder(url).starts_with(&folder(&own)))
    }

    /// What the caller gives comes first.
    fn access_with(self, given: &Access) -> Access {
        let Access { credentials, passes_credentials, tls } = self.access;
        Access {
            passes_credentials: given.passes_credentials
                || (passes_credentials && given.credentials.is_none()),
            credentials: given.credentials.clone().or(credentials),
            tls: if given.tls == Tls::default() { tls } else { given.tls.clone() },
        }
    }
}

impl Fetcher {
    /// The repository or archive at a URL, with the settings of the closest added repository that holds it.
    pub(super) async fn repository_at(&self, url: Url, access: &Access) -> Result<Repository, FetchError> {
        let Repository { url, access } = Repository::new(url, access.clone());
        let added = self
            .added()
            .await?
            .into_iter()
            .filter(|added| added.holds(&url))
            .max_by_key(|added| added.url.len());
        Ok(Repository {
            url,
            access: added.map_or_else(|| access.clone(), |added| added.access_with(&access)),
        })
    }

    pub(super) async fn repository_named(
        &self,
        name: &str,
        access: &Access,
    ) -> Result<Repository, FetchError> {
        let added = self.added().await?.into_iter().find(|added| added.name == name).ok_or_else(|| {
            let file = self.settings.repository_config.clone().unwrap_or("repositories.yaml".into());
            FetchError::NoRepository { name: name.into(), file: file.display().to_string() }
        })?;
        Ok(Repository::new(http::parse_url(&added.url)?, added.access_with(access)))
    }

    async fn added(&self) -> Result<Vec<Added>, FetchError> {
        let Some(path) = &self.settings.repository_config else { return Ok(Vec::new()) };
        let text = read_if_present(path).await?.unwrap_or_default();
        let added = Fields::parse(text.as_bytes()).and_then(|file| file.maps("repositories", Added::read));
        added.map_err(|problem| FetchError::file(path, problem))
    }

    pub(super) async fn fetch_from(
        &self,
        repository: &Repository,
        name: &str,
        version: &str,
        keyring: Option<&Path>,
    ) -> Result<Arc<Chart>, FetchError> {
        let index_url = repository.resolve("index.yaml")?;
        let index =
            self.indices.get(repository.clone(), http::retry(|| self.index(repository, &index_url))).await?;
        let (wanted, url) = (name.to_owned(), index_url.clone());
        let entries =
            blocking(move || index.entries(&wanted).map_err(|problem| not_an_index(&url, &problem))).await?;
        let entries = entries.ok_or_else(|| FetchError::NoChart {
            repository: http::shown(&repository.url),
            name: name.into(),
        })?;
        let entry =
            &entries[index::choose(name, entries.iter().map(|entry| entry.version.as_str()), version)?];

        let address = entry.urls.iter().flatten().next();
        let address = address
            .ok_or_else(|| http::reply(&index_url, format!("has no URL for {name} {}", entry.version)))?;
        // Bitnami's index, for one, points into a registry.
        if let Some(reference) = address.strip_prefix(oci::SCHEME) {
            let registry = http::parse_url(&format!("https://{reference}"))?;
            let credentials = repository.authorization(&registry).and(repository.access.credentials.clone());
            let version = if oci::has_tag_or_digest(reference) { "" } else { &entry.version };
            let access = Access { credentials, ..repository.access.clone() };
            return self.pull(reference, version, &access, keyring).await;
        }
        let digest = entry.digest.as_deref().and_then(Digest::parse);
        self.download(repository, repository.resolve(address)?, digest, keyring).await
    }

    async fn index(&self, repository: &Repository, url: &Url) -> Result<Arc<Index>, FetchError> {
        let client = self.http(&repository.access.tls).await?;
        let mut response =
            http::require_success(client.get(url, "*/*", repository.authorization(url).as_deref()).await?)?;
        let unwritable = |error| FetchError::file(&std::env::temp_dir(), error);
        let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(unwritable)?);
        let mut length = 0;
        while let Some(chunk) = response.chunk().await.map_err(|error| http::transport(url, &error))? {
            length += chunk.len();
            if length > MAX_INDEX_BYTES {
                return Err(http::too_large(url, MAX_INDEX_BYTES));
            }
            file.write_all(&chunk).await.map_err(unwritable)?;
        }
        file.flush().await.map_err(unwritable)?;
        let (file, url) = (file.into_std().await, url.clone());
        blocking(move || Index::read(file).map(Arc::new).map_err(|problem| not_an_index(&url, &problem)))
            .await
    }

    pub(super) async fn download(
        &self,
        repository: &Repository,
        url: Url,
        digest: Option<Digest>,
        keyring: Option<&Path>,
    ) -> Result<Arc<Chart>, FetchError> {
        let key = Download {
            source: url.to_string(),
            selector: digest.as_ref().map(Digest::to_string).unwrap_or_default(),
            access: repository.access.clone(),
            keyring: keyring.map(Into::into),
        };
        let download = async {
            let signature = match keyring {
                Some(keyring) => Some(self.signature(repository, &url, keyring).await?),
                None => None,
            };
            let accept = "application/gzip,application/octet-stream";
            self.unpack(&url, digest, signature, self.get(repository, &url, accept, MAX_CHART_BYTES)).await
        };
        self.downloads.get(key, download).await
    }

    /// The provenance file lies beside the archive. The URL's query may be a token, so it stays.
    async fn signature(
        &self,
        repository: &Repository,
        archive: &Url,
        keyring: &Path,
    ) -> Result<Signature, FetchError> {
        let mut url = archive.clone();
        url.set_path(&format!("{}.prov", archive.path()));
        let provenance = match self.get(repository, &url, "*/*", MAX_PROVENANCE_BYTES).await {
            Err(error) if error.has_status(&[404]) => None,
            other => Some(other?),
        };
        let file_name = percent_decode_str(base_name(archive.path())).decode_utf8_lossy();
        Ok(Signature { keyring: keyring.into(), file_name: Some(file_name.into()), provenance })
    }

    async fn get(
        &self,
        repository: &Repository,
        url: &Url,
        accept: &str,
        limit: usize,
    ) -> Result<Vec<u8>, FetchError> {
        let attempt = || async {
            let client = self.http(&repository.access.tls).await?;
            http::read(client.get(url, accept, repository.authorization(url).as_deref()).await?, limit).await
        };
        http::retry(attempt).await
    }
}

fn not_an_index(url: &Url, problem: &str) -> FetchError {
    http::reply(url, format!("is not the index of a chart repository: {problem}"))
}
