//! The ways to get a credential.

mod expiry;
mod plugin;

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

pub(super) use self::expiry::of_certificate as certificate_expiry;
pub(crate) use self::plugin::Plugin;
use super::access::{AccessError, Material, Route};

/// How often a token file is read again. The kubelet replaces one minutes before it expires.
const TOKEN_FILE_INTERVAL: Duration = Duration::from_secs(60);

/// Where credentials come from.
#[derive(Default)]
pub(super) enum Login {
    #[default]
    None,
    Token {
        token: String,
        origin: String,
    },
    TokenFile(Material),
    Password {
        username: String,
        password: String,
    },
    Plugin(Plugin),
    /// An `auth-provider` that Kubernetes has removed. It is an error only if nothing overrides it.
    Retired {
        provider: String,
        owner: String,
    },
}

/// What one sign-in gave.
#[derive(Default)]
pub(super) struct Credential {
    /// The value of the `Authorization` header.
    pub authorization: Option<String>,
    /// A client certificate and its key.
    pub identity: Option<(Material, Material)>,
    pub expires: Option<SystemTime>,
}

impl Credential {
    fn bearer(token: &str, expires: Option<SystemTime>) -> Self {
        let token = token.trim();
        let expires = expires.or_else(|| expiry::of_token(token));
        Self { authorization: Some(format!("Bearer {token}")), identity: None, expires }
    }
}

impl Login {
    /// Gets a new credential, never a remembered one.
    pub(super) async fn sign_in(&self, route: &Route, limit: Duration) -> Result<Credential, AccessError> {
        match self {
            Self::None => Ok(Credential::default()),
            Self::Token { token, .. } => Ok(Credential::bearer(token, None)),
            Self::TokenFile(file) => match file.read()?.trim() {
                "" => Err(AccessError::unusable(file, "it is empty")),
                token => Ok(Credential::bearer(token, None)),
            },
            Self::Password { username, password } => {
                let pair = BASE64_STANDARD.encode(format!("{username}:{password}"));
                Ok(Credential { authorization: Some(format!("Basic {pair}")), ..Credential::default() })
            }
            Self::Plugin(plugin) => plugin.run(route, limit).await.map_err(|problem| self.failed(problem)),
            Self::Retired { provider, owner } => Err(AccessError::unusable(
                owner,
                format!(
                    "Kubernetes has removed its auth-provider {provider:?}. Use the provider's `gke` block, or an \
                     exec plugin such as gke-gcloud-auth-plugin or kubelogin"
                ),
            )),
        }
    }

    pub(super) fn failed(&self, problem: impl ToString) -> AccessError {
        AccessError::Login { what: self.describe().unwrap_or_default(), problem: problem.to_string() }
    }

    /// Whether signing in again can give another credential.
    pub(super) fn is_renewable(&self) -> bool {
        matches!(self, Self::TokenFile(_) | Self::Plugin(_))
    }

    /// The longest that a credential is kept, whatever its expiry.
    pub(super) fn longest_use(&self) -> Option<Duration> {
        matches!(self, Self::TokenFile(_)).then_some(TOKEN_FILE_INTERVAL)
    }

    /// Names the credential for a message.
    pub(super) fn describe(&self) -> Option<String> {
        match self {
            Self::None | Self::Retired { .. } => None,
            Self::Token { origin, .. } => Some(origin.clone()),
            Self::TokenFile(file) => Some(file.to_string()),
            Self::Password { username, .. } => Some(format!("the password of user {username:?}")),
            Self::Plugin(plugin) => Some(format!("the credential from the exec plugin {:?}", plugin.command)),
        }
    }

    /// What to do when the server refuses the credential.
    pub(super) fn advice(&self) -> &'static str {
        match self {
            Self::None | Self::Retired { .. } => {
                "Get a new certificate for this cluster, or use a `gke`, `eks` or `exec` block."
            }
            Self::Token { .. } => {
                "A literal token cannot be renewed, and one from a data source is as old as the last refresh. Use a \
                 `gke`, `eks` or `exec` block instead: the provider then gets and renews its own tokens."
            }
            Self::TokenFile(_) => "Reading the file again did not help. Check whatever keeps it up to date.",
            Self::Password { .. } => {
                "Kubernetes itself no longer takes passwords. Use a token or an `exec` block."
            }
            Self::Plugin(_) => {
                "Running the plugin again did not help. Check that it signs in to this cluster, as a user it knows."
            }
        }
    }
}
