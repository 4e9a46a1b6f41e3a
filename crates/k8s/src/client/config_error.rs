//! Why the client cannot be set up or cannot sign in.

/// The texts are whole sentences, and hold no secret.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum ConfigError {
    #[error(
        "The provider has no cluster to talk to. Set `config_path` (or KUBE_CONFIG_PATH), `host`, `gke` or \
         `eks`. KUBECONFIG and ~/.kube/config are read only if you name them there."
    )]
    NoCluster,
    #[error("Cannot use {what}: {problem}.")]
    Unusable { what: String, problem: String },
    #[error("Cannot get {what}: {error}")]
    Auth { what: String, error: AuthError },
}

impl ConfigError {
    pub fn unusable(what: impl ToString, problem: impl ToString) -> Self {
        Self::Unusable { what: what.to_string(), problem: problem.to_string() }
    }

    /// Whether a service that signs us in is having an outage.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Auth { error, .. } if error.is_transient)
    }
}

/// Why a sign-in failed, in words that follow a colon and hold no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub(super) struct AuthError {
    pub text: String,
    /// Whether it is an outage, rather than a refusal.
    pub is_transient: bool,
}

impl AuthError {
    pub fn permanent(text: impl ToString) -> Self {
        Self { text: text.to_string(), is_transient: false }
    }

    pub fn transient(text: impl ToString) -> Self {
        Self { text: text.to_string(), is_transient: true }
    }
}
