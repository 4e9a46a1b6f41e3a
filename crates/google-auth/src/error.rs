//! Why there is no token.

/// A failure to get a token. It names the credential and holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{origin}: {problem}")]
pub struct Error {
    /// Which credential this is about, and where it came from.
    pub origin: String,
    /// What went wrong with it.
    pub problem: Problem,
}

/// What went wrong with a credential.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Problem {
    #[error(
        "none were found ({metadata}). Set `credentials` or GOOGLE_APPLICATION_CREDENTIALS, or run \
         `gcloud auth application-default login`"
    )]
    NotFound { metadata: String },
    #[error("cannot read {file}: {cause}")]
    Unreadable { file: String, cause: String },
    #[error("{0}")]
    Malformed(String),
    #[error(
        "it belongs to the universe {credential}, but the APIs of {configured} would be called. Set \
         GOOGLE_CLOUD_UNIVERSE_DOMAIN, or the cloudrun provider's `universe_domain`, to match"
    )]
    OtherUniverse { credential: String, configured: String },
    #[error("cannot set up HTTPS: {0}")]
    Tls(String),
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("{host} answered {status}: {message}{advice}")]
    Refused { host: String, status: u16, message: String, advice: &'static str },
    #[error("the program {program} {failure}")]
    Program { program: String, failure: String },
    #[error(
        "it was refused, and a bare access token cannot be renewed (they last an hour by default). Use \
         `credentials` or application default credentials, which renew themselves"
    )]
    NotRenewable,
}

impl Error {
    /// Whether asking again later may succeed.
    pub fn is_transient(&self) -> bool {
        matches!(
            self.problem,
            Problem::Unreachable { .. } | Problem::Refused { status: 408 | 429 | 500 | 502..=504, .. }
        )
    }
}

impl Problem {
    /// Adds what to do next to a refusal with one of these statuses.
    pub(crate) fn advise(mut self, statuses: &[u16], next_step: &'static str) -> Self {
        if let Self::Refused { status, advice, .. } = &mut self
            && statuses.contains(status)
        {
            *advice = next_step;
        }
        self
    }
}
