//! What can go wrong with a request, in the words that the user reads.

use base::{Diagnostic, Stop};

use super::Status;
use super::config_error::ConfigError;

/// A request that failed for good. It displays as an explanation, and holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("Cannot {action}. {failure}")]
pub struct Error {
    /// Such as `read ConfigMap "a/b"`.
    pub(super) action: String,
    pub(super) failure: Box<Failure>,
    /// Whether an attempt at a write may have been carried out without our hearing of it.
    pub(super) in_doubt: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{0}")]
    BadName(String),
    #[error("No connection to {peer}: {cause}.")]
    Unreachable { peer: String, cause: String },
    #[error("No secure connection to {peer}: {cause}.")]
    Tls { peer: String, cause: String },
    #[error("No reply from {peer}: {cause}.")]
    NoReply { peer: String, cause: String },
    #[error("The server's answer {excess}, which is past the provider's limits.")]
    OverLimit { excess: String },
    #[error("{0}")]
    Unauthorized(String),
    #[error("The API server answered {} {}: {}{note}", status.code, status.reason, status.message)]
    Refused { status: Box<Status>, note: String },
    #[error(
        "The answer from {peer} did not come from the Kubernetes API: {answer}\n\nCheck the address, and any gateway \
         or proxy in front of the cluster.{note}"
    )]
    Foreign { peer: String, code: u16, answer: String, note: String },
    #[error("The cluster does not serve {kind} in {api_version}. {}", match other_version {
        Some(other) => format!("Move to {other}, which it does serve."),
        None => "Check the spelling. If it is a custom resource, install its definition first, or depend on \
                 the resource that does.".into(),
    })]
    NotServed { api_version: String, kind: String, other_version: Option<String> },
    #[error("The operation {}.{}", match stop {
        Stop::Interrupted => "was interrupted".into(),
        Stop::TimedOut(_) => stop.to_string(),
    }, last.as_ref().map(|last| format!(" {last}")).unwrap_or_default())]
    Stopped { stop: Stop, last: Option<Box<Failure>> },
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped { stop, last: None }
    }
}

impl Failure {
    pub(super) fn foreign(peer: &str, code: u16, answer: String) -> Self {
        Self::Foreign { peer: peer.into(), code, answer, note: String::new() }
    }

    /// The HTTP status code, whoever answered.
    pub(super) fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(status.code),
            Self::Foreign { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// A 404 that is about the path: the kind is not served, or a gateway answered.
    pub(super) fn is_unknown_path(&self) -> bool {
        self.code() == Some(404) && !matches!(self, Self::Refused { status, .. } if status.names_an_object)
    }

    /// Whether a write that failed in this way may have been carried out all the same.
    pub(super) fn may_have_been_applied(&self) -> bool {
        match self {
            Self::Refused { status, .. } => status.code >= 500 && !status.is_permanent(),
            Self::Foreign { code, .. } => !(300..500).contains(code) || *code == 408,
            other => matches!(other, Self::NoReply { .. } | Self::OverLimit { .. }),
        }
    }
}

impl Error {
    pub(super) fn new(action: impl Into<String>, failure: impl Into<Failure>) -> Self {
        Self { action: action.into(), failure: Box::new(failure.into()), in_doubt: false }
    }

    /// The error for a `Status` that a fake cluster answers with.
    #[cfg(test)]
    pub(crate) fn refused(code: u16, status: &serde_json::Value) -> Self {
        let status = Status::parse(code, status, &net::Redactor::default()).unwrap();
        Self::new("ask", Failure::Refused { status: status.into(), note: String::new() })
    }

    /// The error for a request to a fake cluster that its deadline ends.
    #[cfg(test)]
    pub(crate) fn stopped(stop: Stop) -> Self {
        Self::new("ask", stop)
    }

    /// The error under a summary of the caller's.
    pub fn diagnostic(&self, summary: impl Into<String>) -> Diagnostic {
        Diagnostic::error(summary, self.failure.to_string())
    }

    /// The API server's refusal, if that is what this is.
    pub fn status(&self) -> Option<&Status> {
        match &*self.failure {
            Failure::Refused { status, .. } => Some(status),
            _ => None,
        }
    }

    /// Whether Kubernetes says that the object, or the namespace to write it in, does not exist.
    pub fn is_not_found(&self) -> bool {
        self.status().is_some_and(Status::is_not_found)
    }

    /// Whether another manager owns a field, or the object has changed since it was read.
    pub fn is_conflict(&self) -> bool {
        self.failure.code() == Some(409)
    }

    /// Whether the user lacks the right, or a policy forbids it.
    pub fn is_forbidden(&self) -> bool {
        self.failure.code() == Some(403)
    }

    /// Whether the server finds fault with the object itself.
    pub fn is_invalid(&self) -> bool {
        self.status().is_some_and(Status::is_invalid)
    }

    /// Whether nothing says which cluster to talk to.
    pub fn is_without_cluster(&self) -> bool {
        matches!(*self.failure, Failure::Config(ConfigError::NoCluster))
    }

    /// Whether the credentials were refused.
    pub fn is_unauthorized(&self) -> bool {
        matches!(*self.failure, Failure::Unauthorized(_))
    }

    /// Whether the answer was a 404, whoever gave it and whatever it was about.
    pub fn is_path_missing(&self) -> bool {
        self.failure.code() == Some(404)
    }

    /// Whether the cluster lacks the kind in this version.
    pub fn is_not_served(&self) -> bool {
        matches!(*self.failure, Failure::NotServed { .. })
    }

    /// Whether the cluster lacks the kind in every version, and so has no such objects.
    pub(super) fn is_kind_gone(&self) -> bool {
        matches!(*self.failure, Failure::NotServed { other_version: None, .. })
    }

    /// The timeout or Ctrl-C that ended the request, if one did.
    pub fn stop(&self) -> Option<Stop> {
        match *self.failure {
            Failure::Stopped { stop, .. } => Some(stop),
            _ => None,
        }
    }

    /// Whether an attempt at a write may have been carried out without our hearing of it.
    pub fn is_in_doubt(&self) -> bool {
        self.in_doubt
    }

    /// The same error, in doubt also if an earlier request of the same write was.
    pub(crate) fn with_doubt(self, was_in_doubt: bool) -> Self {
        Self { in_doubt: self.in_doubt || was_in_doubt, ..self }
    }

    /// What went wrong, without what was being done.
    pub fn explanation(&self) -> String {
        self.failure.to_string()
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        match &*error.failure {
            Failure::Unauthorized(_) => {
                error.diagnostic(format!("Cannot {}: the credentials were refused", error.action))
            }
            _ => error.diagnostic(format!("Cannot {}", error.action)),
        }
    }
}
