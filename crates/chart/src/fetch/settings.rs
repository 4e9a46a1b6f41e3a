//! Where Helm keeps its files, and how to reach one repository.

use std::collections::BTreeMap;
use std::env::consts::OS;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::FetchError;

/// What holds for every chart. A path that is `None` is not used.
#[derive(Clone, Default)]
pub struct Settings {
    /// The `repositories.yaml` that `helm repo add` writes.
    pub repository_config: Option<PathBuf>,
    /// Helm's cache. Charts are kept in its folder `by-digest`.
    pub repository_cache: Option<PathBuf>,
    /// The `config.json` that `helm registry login` writes.
    pub registry_config: Option<PathBuf>,
    /// Docker's `config.json`, which is read after Helm's.
    pub docker_config: Option<PathBuf>,
    /// Logins for OCI registries, by host and port. They come before both files.
    pub logins: BTreeMap<String, Credentials>,
}

impl Settings {
    /// The paths that Helm would use, given these environment variables.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let path = |name: &str| lookup(name).filter(|text| !text.is_empty()).map(PathBuf::from);
        let home =
            |folder: &str| Some(path(if OS == "windows" { "USERPROFILE" } else { "HOME" })?.join(folder));
        let (config, cache) = match OS {
            "windows" => (path("APPDATA"), path("TEMP")),
            "macos" => (home("Library/Preferences"), home("Library/Caches")),
            _ => (home(".config"), home(".cache")),
        };
        let config =
            path("HELM_CONFIG_HOME").or_else(|| Some(path("XDG_CONFIG_HOME").or(config)?.join("helm")));
        let cache = path("HELM_CACHE_HOME").or_else(|| Some(path("XDG_CACHE_HOME").or(cache)?.join("helm")));
        let in_config = |file: &str| config.as_ref().map(|folder| folder.join(file));
        Self {
            repository_config: path("HELM_REPOSITORY_CONFIG").or_else(|| in_config("repositories.yaml")),
            repository_cache: path("HELM_REPOSITORY_CACHE").or_else(|| Some(cache?.join("repository"))),
            registry_config: path("HELM_REGISTRY_CONFIG").or_else(|| in_config("registry/config.json")),
            docker_config: path("DOCKER_CONFIG")
                .or_else(|| home(".docker"))
                .map(|folder| folder.join("config.json")),
            logins: BTreeMap::new(),
        }
    }

    /// Adds a login for the registry in `url`, which may have a scheme and a path.
    pub fn add_login(&mut self, url: &str, credentials: Credentials) {
        self.logins.insert(super::oci::host_of(url), credentials);
    }

    pub(super) fn cache_folder(&self) -> Option<PathBuf> {
        Some(self.repository_cache.as_ref()?.join("by-digest"))
    }
}

/// How to reach one repository or registry.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// A user and a password.
    pub credentials: Option<Credentials>,
    /// Whether they also go to another host that the repository's index names.
    pub passes_credentials: bool,
    /// Certificates.
    pub tls: Tls,
}

/// A user and a password. It has no `Debug`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Credentials {
    username: String,
    password: String,
}

impl Credentials {
    /// `None` if both are empty.
    pub fn new(username: &str, password: &str) -> Option<Self> {
        (!username.is_empty() || !password.is_empty())
            .then(|| Self { username: username.into(), password: password.into() })
    }

    /// The value of an `Authorization` header.
    pub(super) fn basic(&self) -> String {
        format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", self.username, self.password)))
    }
}

/// PEM files for TLS.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tls {
    /// The authorities to trust, in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// A client certificate.
    pub cert_file: Option<PathBuf>,
    /// Its key.
    pub key_file: Option<PathBuf>,
    /// Trusts any server, as `helm repo add --insecure-skip-tls-verify` asks.
    pub is_insecure: bool,
}

/// The content of a file of settings, or `None` if there is no such file.
pub(super) async fn read_if_present(path: &Path) -> Result<Option<String>, FetchError> {
    let invalid = |problem: String| FetchError::file(path, problem);
    match tokio::fs::read(path).await {
        Ok(bytes) => {
            Ok(Some(kubeyaml::text(&bytes).map_err(|error| invalid(error.to_string()))?.into_owned()))
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(invalid(error.to_string())),
    }
}
