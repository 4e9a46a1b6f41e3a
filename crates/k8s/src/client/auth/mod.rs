//! The ways to get a credential.

mod eks;
mod exec;
mod expiry;
mod gke;
mod oidc;
mod web;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base::format_duration;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio::time::timeout;

pub use self::eks::Eks;
pub use self::exec::Plugin;
pub use self::gke::{Gke, GkeEndpoint};
pub(super) use self::oidc::Oidc;
use super::config_error::{AuthError, ConfigError};
use super::endpoint::{Endpoint, server_url};
use super::secret_source::SecretSource;

/// How often a token file is read again. The kubelet replaces one minutes before it expires.
const TOKEN_FILE_INTERVAL: Duration = Duration::from_secs(60);

/// Where credentials come from.
#[derive(Default)]
pub(super) enum Auth {
    #[default]
    None,
    Token {
        token: String,
        origin: String,
    },
    TokenFile {
        file: SecretSource,
        /// The `token` beside a `tokenFile`, which kubectl sends while the file is missing or empty.
        fallback: Option<String>,
    },
    Password {
        username: String,
        password: String,
    },
    Plugin(Plugin),
    Oidc(Oidc),
    Cloud(Cloud),
    /// An `auth-provider` that Kubernetes has removed. It is an error only if nothing overrides it.
    RemovedProvider {
        provider: String,
        owner: String,
    },
}

/// A cloud that mints tokens, and knows where its clusters are.
#[derive(Clone)]
pub enum Cloud {
    /// Google Kubernetes Engine.
    Gke(Arc<Gke>),
    /// Amazon EKS.
    Eks(Arc<Eks>),
}

/// What one sign-in gave.
#[derive(Default)]
pub(super) struct Credential {
    /// The value of the `Authorization` header.
    pub authorization: Option<String>,
    /// A client certificate and its key.
    pub identity: Option<(SecretSource, SecretSource)>,
    pub expires: Option<SystemTime>,
}

/// Where a cloud says that a cluster is.
struct Location {
    host: String,
    /// PEM, in base64.
    authority: Option<String>,
}

impl Credential {
    fn bearer(token: &str, expires: Option<SystemTime>) -> Self {
        let token = token.trim();
        let expires = expires.or_else(|| expiry::of_token(token));
        Self { authorization: Some(format!("Bearer {token}")), identity: None, expires }
    }
}

impl Auth {
    /// Gets a credential, within `limit`.
    pub(super) async fn sign_in(
        &self,
        endpoint: &Endpoint,
        limit: Duration,
        after_refusal: bool,
    ) -> Result<Credential, ConfigError> {
        let outcome = match self {
            Self::None => Ok(Credential::default()),
            Self::Token { token, .. } => Ok(Credential::bearer(token, None)),
            Self::TokenFile { file, fallback } => {
                let token = read_token(file).or_else(|error| fallback.clone().ok_or(error))?;
                Ok(Credential::bearer(&token, None))
            }
            Self::Password { username, password } => {
                let pair = BASE64_STANDARD.encode(format!("{username}:{password}"));
                Ok(Credential { authorization: Some(format!("Basic {pair}")), ..Credential::default() })
            }
            Self::Plugin(plugin) => plugin.run(endpoint, limit).await.map_err(AuthError::permanent),
            Self::Oidc(oidc) => within(limit, oidc.sign_in()).await,
            Self::Cloud(Cloud::Gke(gke)) => within(limit, gke.sign_in(after_refusal)).await,
            Self::Cloud(Cloud::Eks(eks)) => within(limit, eks.sign_in()).await,
            Self::RemovedProvider { provider, owner } => {
                let problem = format!(
                    "Kubernetes has removed its auth-provider {provider:?}. Use the provider's `gke`, or an \
                     exec plugin such as gke-gcloud-auth-plugin or kubelogin"
                );
                return Err(ConfigError::unusable(owner, problem));
            }
        };
        outcome.map_err(|error| ConfigError::Auth { what: self.describe().unwrap_or_default(), error })
    }

    /// The endpoint, completed by the cloud if it lacks a server.
    pub(super) async fn locate(&self, endpoint: &Endpoint, limit: Duration) -> Result<Endpoint, ConfigError> {
        let (what, location) = match self {
            Self::Cloud(Cloud::Gke(gke)) if endpoint.server.is_none() => {
                ("the GKE cluster's address", within(limit, gke.locate()).await)
            }
            Self::Cloud(Cloud::Eks(eks)) if endpoint.server.is_none() => {
                ("the EKS cluster's address", within(limit, eks.locate()).await)
            }
            _ => return Ok(endpoint.clone()),
        };
        let location = location.map_err(|error| ConfigError::Auth { what: what.into(), error })?;
        let authority =
            location.authority.map(|pem| SecretSource::base64("the cluster's certificate authority", &pem));
        Ok(Endpoint {
            server: Some(server_url(what, &location.host, true)?),
            authority: endpoint.authority.clone().or(authority),
            ..endpoint.clone()
        })
    }

    /// Whether signing in again can give another credential.
    pub(super) fn is_renewable(&self) -> bool {
        matches!(self, Self::TokenFile { .. } | Self::Plugin(_) | Self::Oidc(_) | Self::Cloud(_))
    }

    /// The longest that a credential is kept, whatever its expiry.
    pub(super) fn max_age(&self) -> Option<Duration> {
        matches!(self, Self::TokenFile { .. }).then_some(TOKEN_FILE_INTERVAL)
    }

    /// Names the credential for a message.
    pub(super) fn describe(&self) -> Option<String> {
        Some(match self {
            Self::None | Self::RemovedProvider { .. } => return None,
            Self::Token { origin, .. } => origin.clone(),
            Self::TokenFile { file, fallback: None } => file.to_string(),
            Self::TokenFile { file, .. } => format!("{file} (or the token beside it)"),
            Self::Password { username, .. } => format!("the password of user {username:?}"),
            Self::Plugin(plugin) => format!("the credential from the exec plugin {:?}", plugin.command),
            Self::Oidc(oidc) => format!("the OIDC token of the kubeconfig's user {:?}", oidc.user),
            Self::Cloud(Cloud::Gke(gke)) => gke.describe(),
            Self::Cloud(Cloud::Eks(eks)) => eks.describe(),
        })
    }

    /// What to do when the server refuses the credential.
    pub(super) fn advice(&self) -> &'static str {
        match self {
            Self::None | Self::RemovedProvider { .. } => {
                "Get a new certificate for this cluster, or use `gke`, `eks` or `exec`."
            }
            Self::Token { .. } => {
                "A literal token cannot be renewed, and one from a data source is as old as the last refresh. Use \
                 `gke`, `eks` or `exec` instead: the provider then gets and renews its own tokens."
            }
            Self::TokenFile { .. } => {
                "Reading the file again did not help. Check whatever keeps it up to date."
            }
            Self::Password { .. } => "Kubernetes itself no longer takes passwords. Use a token or `exec`.",
            Self::Plugin(_) => {
                "Running the plugin again did not help. Check that it signs in to this cluster, as a user it knows."
            }
            Self::Oidc(_) => "Sign in again, and check that the cluster trusts this issuer and client-id.",
            Self::Cloud(Cloud::Gke(_)) => {
                "A new token did not help. Check that the account is enabled, and has access to this cluster."
            }
            Self::Cloud(Cloud::Eks(_)) => {
                "A new token did not help. Check that the AWS identity has an access entry (or a line in aws-auth) \
                 for this cluster, that `cluster` is its name, and that this machine's clock is right."
            }
        }
    }
}

fn read_token(file: &SecretSource) -> Result<String, ConfigError> {
    let token = file.read()?;
    if token.trim().is_empty() { Err(ConfigError::unusable(file, "it is empty")) } else { Ok(token) }
}

async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, AuthError>>,
) -> Result<T, AuthError> {
    let late = |_| {
        AuthError::transient(format!("it timed out after {}; see `login_timeout`.", format_duration(limit)))
    };
    timeout(limit, work).await.map_err(late)?
}
