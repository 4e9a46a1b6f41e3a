//! Why a chart was not found.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::StatusCode;

use crate::{LoadError, VerifyError};

/// No message holds a password, a token or the query of a URL.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum FetchError {
    #[error("there is no file or folder {0}; for a chart in a repository, set `repository` too")]
    NoPath(String),
    #[error(
        "{name:?} is neither a folder nor a repository that `helm repo add` has put in {file}; give the repository's URL"
    )]
    NoRepository { name: String, file: String },
    #[error("a URL is not valid: {0}")]
    Url(String),
    #[error("{0}:// needs one of Helm's downloader plugins, which are not supported; use https:// or oci://")]
    Scheme(String),
    #[error("{0}")]
    Reference(String),
    #[error("{0:?} is neither a version nor a range of versions")]
    Range(String),
    #[error("{repository} has no chart named {name:?}")]
    NoChart { repository: String, name: String },
    #[error("{chart} has no version that matches {wanted:?}; {}", newest(.versions))]
    NoVersion { chart: String, wanted: String, versions: Vec<String> },
    #[error("cannot get {url}: {cause}")]
    Transport { url: String, cause: String, is_transient: bool },
    #[error("{url} answered {status}{}", advice(*.status))]
    Status { url: String, status: StatusCode, retry_after: Option<Duration> },
    #[error("{url} {problem}")]
    Reply { url: String, problem: String },
    #[error(
        "{origin} has the digest {found}, but {expected} was promised; it is damaged, or was replaced after it was published"
    )]
    Digest { origin: String, expected: String, found: String },
    #[error("cannot use the keyring {}: {problem}", .path.display())]
    Keyring { path: PathBuf, problem: String },
    #[error("{origin} cannot be verified: {source}")]
    Unverified { origin: String, source: VerifyError },
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    #[error("cannot use {path}: {problem}")]
    File { path: String, problem: String },
    #[error("the credential helper {program} failed: {problem}")]
    CredentialHelper { program: String, problem: String },
    #[error("{origin} is not a valid chart: {source}")]
    Load { origin: String, source: LoadError },
    #[error("the dependency {name}: {source}")]
    Dependency { name: String, source: Box<FetchError> },
    #[error(transparent)]
    Task(#[from] tokio::task::JoinError),
}

impl FetchError {
    pub(super) fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.display().to_string(), problem: problem.to_string() }
    }

    /// The least pause before another attempt, or `None` if that is useless.
    pub(super) fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Transport { is_transient: true, .. } => Some(Duration::ZERO),
            Self::Status { status, retry_after, .. }
                if matches!(status.as_u16(), 408 | 429 | 500 | 502..=504) =>
            {
                Some(retry_after.unwrap_or_default())
            }
            _ => None,
        }
    }

    pub(super) fn has_status(&self, codes: &[u16]) -> bool {
        matches!(self, Self::Status { status, .. } if codes.contains(&status.as_u16()))
    }
}

fn newest(versions: &[String]) -> String {
    match &versions[..versions.len().min(5)] {
        [] => "it has none at all".into(),
        shown => format!("the newest are {}", net::excerpt(&shown.join(", "))),
    }
}

fn advice(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => {
            "; check the address and the credentials, which go to another host only with `pass_credentials`"
        }
        404 => "; check the repository, the chart's name and its version",
        _ => "",
    }
}
