//! Finds a chart: in a folder, at a URL, in a repository or in an OCI registry.

mod cache;
mod dependencies;
mod error;
mod http;
mod index;
mod oci;
mod repository;
mod settings;
mod signature;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::Url;

use self::cache::Memo;
pub use self::error::FetchError;
use self::http::Http;
use self::index::Index;
use self::repository::Repository;
pub use self::settings::{Access, Credentials, Settings, Tls};
use self::signature::Signature;
use crate::Chart;
use crate::digest::Digest;

/// Which chart is wanted, in the terms of hashicorp/helm's arguments.
#[derive(Clone, Default)]
pub struct Reference {
    /// A name in `repository`, or else a path, a URL, an `oci://` reference or `REPOSITORY/NAME`.
    pub chart: String,
    /// A URL, an `oci://` prefix, a name from `helm repo add`, a folder, or nothing.
    pub repository: String,
    /// A version or a range. Nothing means the newest release.
    pub version: String,
    /// How to reach the repository.
    pub access: Access,
    /// Whether a chart's folder gets the dependencies that it lacks. The folder itself is not changed.
    pub updates_dependencies: bool,
    /// A keyring's file. If there is one, the chart must be an archive that one of its keys has signed.
    pub keyring: Option<PathBuf>,
}

/// Where a [`Reference`] leads.
enum Location {
    Local(PathBuf),
    Archive(Url),
    Repository(Url, String),
    NamedRepository(String, String),
    Registry(String),
}

impl Reference {
    /// A local chart that hashicorp/helm would take instead of the repository's, because it has the same name.
    pub fn local_namesake(&self) -> Option<&Path> {
        let path = Path::new(self.chart.trim());
        Some(path).filter(|_| {
            matches!(self.locate(), Ok(Location::Repository(..))) && path.join("Chart.yaml").exists()
        })
    }

    /// Whether `version` chooses the chart, as it does in a repository or a registry.
    pub fn has_versions(&self) -> bool {
        !matches!(self.locate(), Ok(Location::Local(_) | Location::Archive(_)))
    }

    fn locate(&self) -> Result<Location, FetchError> {
        let (chart, repository) = (self.chart.trim(), self.repository.trim());
        let is_path = chart.contains(['/', '\\']) || chart.starts_with('.') || chart.ends_with(".tgz");
        match (repository.contains("://"), chart.contains("://")) {
            // The repository's credentials would go to the chart's host.
            (true, true) => {
                Err(FetchError::Reference("`chart` is a URL, so `repository` must not be one".into()))
            }
            (false, true) => match chart.strip_prefix(oci::SCHEME) {
                Some(reference) => Ok(Location::Registry(reference.into())),
                None => http::parse_url(chart).map(Location::Archive),
            },
            (true, false) => match repository.strip_prefix(oci::SCHEME) {
                Some(prefix) => Ok(Location::Registry(oci::join(prefix, chart))),
                None if is_path && Path::new(chart).exists() => Ok(Location::Local(chart.into())),
                None => Ok(Location::Repository(http::parse_url(repository)?, chart.into())),
            },
            _ if repository.is_empty() || chart.contains('/') => Location::of_path(chart),
            _ => Location::of_path(&format!("{repository}/{chart}")),
        }
    }
}

impl Location {
    /// A path that does not exist may be `REPOSITORY/NAME`.
    fn of_path(path: &str) -> Result<Self, FetchError> {
        if Path::new(path).exists() {
            return Ok(Self::Local(path.into()));
        }
        let is_name = |name: &str| !name.is_empty() && !name.starts_with('.') && !name.ends_with(':');
        match path.split_once('/') {
            Some((name, chart)) if is_name(name) => Ok(Self::NamedRepository(name.into(), chart.into())),
            _ => Err(FetchError::NoPath(path.into())),
        }
    }
}

/// Fetches each index and chart once, however many callers want it. Dropping a future cancels its work.
pub struct Fetcher {
    settings: Settings,
    clients: Memo<Tls, Http>,
    indices: Memo<Repository, Arc<Index>>,
    downloads: Memo<Download, Arc<Chart>>,
}

/// What makes two downloads the same.
#[derive(PartialEq, Eq, Hash)]
struct Download {
    /// A URL or an OCI reference.
    source: String,
    /// The digest in the index, or the version that a registry was asked for.
    selector: String,
    access: Access,
    keyring: Option<PathBuf>,
}

impl Fetcher {
    /// Does no I/O.
    pub fn new(settings: Settings) -> Self {
        Self { settings, clients: Memo::default(), indices: Memo::default(), downloads: Memo::default() }
    }

    /// The chart. A local one is read anew each time, since the same run may write it.
    pub async fn fetch(&self, reference: &Reference) -> Result<Arc<Chart>, FetchError> {
        let (version, access) = (reference.version.trim(), &reference.access);
        let keyring = reference.keyring.as_deref();
        match reference.locate()? {
            Location::Local(path) => {
                let mut chart = match keyring {
                    Some(keyring) => signature::load_verified(path.clone(), keyring.into()).await?,
                    None => load(path.clone()).await?,
                };
                if reference.updates_dependencies && path.is_dir() {
                    self.add_dependencies(&mut chart, &path).await?;
                }
                Ok(chart.into())
            }
            Location::Archive(url) => {
                let repository = self.repository_at(url.clone(), access).await?;
                self.download(&repository, repository.url.clone(), None, keyring).await
            }
            Location::Repository(url, name) => {
                self.fetch_from(&self.repository_at(url, access).await?, &name, version, keyring).await
            }
            Location::NamedRepository(repository, name) => {
                let repository = self.repository_named(&repository, access).await?;
                self.fetch_from(&repository, &name, version, keyring).await
            }
            Location::Registry(reference) => self.pull(&reference, version, access, keyring).await,
        }
    }

    async fn http(&self, tls: &Tls) -> Result<Http, FetchError> {
        self.clients.get(tls.clone(), Http::new(tls)).await
    }

    /// The chart from the disk cache, or else from `download`, whose bytes must have the digest if there is one.
    async fn unpack(
        &self,
        source: &Url,
        digest: Option<Digest>,
        signature: Option<Signature>,
        download: impl Future<Output = Result<Vec<u8>, FetchError>>,
    ) -> Result<Arc<Chart>, FetchError> {
        let (folder, origin) = (self.settings.cache_folder(), http::shown(source));
        let cached = match folder.as_ref().zip(digest.as_ref()) {
            Some((folder, digest)) => cache::read(folder, digest).await,
            None => None,
        };
        let is_cached = cached.is_some();
        let archive = match cached {
            Some(archive) => archive,
            None => download.await?,
        };
        blocking(move || {
            if let Some(digest) = digest.filter(|_| !is_cached) {
                check_digest(&digest, &archive, &origin)?;
                folder.inspect(|folder| cache::write(folder, &digest, &archive));
            }
            signature.map_or(Ok(()), |signature| signature.verify(&archive, &origin))?;
            Chart::from_archive(&archive).map(Arc::new).map_err(|source| FetchError::Load { origin, source })
        })
        .await
    }
}

fn check_digest(expected: &Digest, bytes: &[u8], origin: &str) -> Result<(), FetchError> {
    let found = Digest::of(bytes);
    if found == *expected {
        return Ok(());
    }
    Err(FetchError::Digest {
        origin: origin.into(),
        expected: expected.to_string(),
        found: found.to_string(),
    })
}

async fn load(path: PathBuf) -> Result<Chart, FetchError> {
    blocking(move || {
        Chart::load(&path).map_err(|source| FetchError::Load { origin: path.display().to_string(), source })
    })
    .await
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, FetchError> + Send + 'static,
) -> Result<T, FetchError> {
    tokio::task::spawn_blocking(work).await?
}
