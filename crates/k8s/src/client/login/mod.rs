//! The ways to get a credential.

mod eks;
mod expiry;
mod gke;
mod oidc;
mod plugin;
mod web;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use runs::format_duration;
use tokio::time::timeout;

pub use self::eks::Eks;
pub(super) use self::expiry::of_certificate as certificate_expiry;
pub use self::gke::{Gke, GkeEndpoint};
pub(super) use self::oidc::Oidc;
pub use self::plugin::Plugin;
use super::access::{AccessError, Material, Route, server_url};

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
    Oidc(Oidc),
    Cloud(Cloud),
    /// An `auth-provider` that Kubernetes has removed. It is an error only if nothing overrides it.
    Retired {
        provider: String,
        owner: String,
    },
}

/// A cloud that mints tokens, and knows where its clusters are.
#[derive(Clone)]
#[allow(missing_docs, reason = "each is an argument of the provider block, and is described there")]
pub enum Cloud {
    Gke(Arc<Gke>),
    Eks(Arc<Eks>),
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

/// Where a cloud says that a cluster is.
struct Location {
    host: String,
    /// PEM, in base64.
    authority: Option<String>,
}

/// Why a sign-in failed, in words that follow a colon and hold no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub(super) struct Problem {
    text: String,
    /// Whether it is an outage, rather than a refusal.
    pub may_pass: bool,
}

impl Problem {
    fn lasting(text: impl ToString) -> Self {
        Self { text: text.to_string(), may_pass: false }
    }

    fn passing(text: impl ToString) -> Self {
        Self { text: text.to_string(), may_pass: true }
    }
}

impl Credential {
    fn bearer(token: &str, expires: Option<SystemTime>) -> Self {
        let token = token.trim();
        let expires = expires.or_else(|| expiry::of_token(token));
        Self { authorization: Some(format!("Bearer {token}")), identity: None, expires }
    }
}

impl Login {
    /// Gets a credential, within `limit`.
    pub(super) async fn sign_in(
        &self,
        route: &Route,
        limit: Duration,
        after_refusal: bool,
    ) -> Result<Credential, AccessError> {
        let outcome = match self {
            Self::None => Ok(Credential::default()),
            Self::Token { token, .. } => Ok(Credential::bearer(token, None)),
            Self::TokenFile(file) => match file.read()?.trim() {
                "" => return Err(AccessError::unusable(file, "it is empty")),
                token => Ok(Credential::bearer(token, None)),
            },
            Self::Password { username, password } => {
                let pair = BASE64_STANDARD.encode(format!("{username}:{password}"));
                Ok(Credential { authorization: Some(format!("Basic {pair}")), ..Credential::default() })
            }
            Self::Plugin(plugin) => plugin.run(route, limit).await.map_err(Problem::lasting),
            Self::Oidc(oidc) => within(limit, oidc.sign_in()).await,
            Self::Cloud(Cloud::Gke(gke)) => within(limit, gke.sign_in(after_refusal)).await,
            Self::Cloud(Cloud::Eks(eks)) => within(limit, eks.sign_in()).await,
            Self::Retired { provider, owner } => {
                let problem = format!(
                    "Kubernetes has removed its auth-provider {provider:?}. Use the provider's `gke` block, or an \
                     exec plugin such as gke-gcloud-auth-plugin or kubelogin"
                );
                return Err(AccessError::unusable(owner, problem));
            }
        };
        outcome.map_err(|problem| AccessError::Login { what: self.describe().unwrap_or_default(), problem })
    }

    /// The route, completed by the cloud if it lacks a server.
    pub(super) async fn locate(&self, route: &Route, limit: Duration) -> Result<Route, AccessError> {
        let (what, location) = match self {
            Self::Cloud(Cloud::Gke(gke)) if route.server.is_none() => {
                ("the GKE cluster's address", within(limit, gke.locate()).await)
            }
            Self::Cloud(Cloud::Eks(eks)) if route.server.is_none() => {
                ("the EKS cluster's address", within(limit, eks.locate()).await)
            }
            _ => return Ok(route.clone()),
        };
        let location = location.map_err(|problem| AccessError::Login { what: what.into(), problem })?;
        let authority =
            location.authority.map(|pem| Material::base64("the cluster's certificate authority", &pem));
        Ok(Route {
            server: Some(server_url(what, &location.host, true)?),
            authority: route.authority.clone().or(authority),
            ..route.clone()
        })
    }

    /// Whether signing in again can give another credential.
    pub(super) fn is_renewable(&self) -> bool {
        matches!(self, Self::TokenFile(_) | Self::Plugin(_) | Self::Oidc(_) | Self::Cloud(_))
    }

    /// The longest that a credential is kept, whatever its expiry.
    pub(super) fn longest_use(&self) -> Option<Duration> {
        matches!(self, Self::TokenFile(_)).then_some(TOKEN_FILE_INTERVAL)
    }

    /// Names the credential for a message.
    pub(super) fn describe(&self) -> Option<String> {
        Some(match self {
            Self::None | Self::Retired { .. } => return None,
            Self::Token { origin, .. } => origin.clone(),
            Self::TokenFile(file) => file.to_string(),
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

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Problem>>) -> Result<T, Problem> {
    let late =
        |_| Problem::passing(format!("it timed out after {}; see `login_timeout`.", format_duration(limit)));
    timeout(limit, work).await.map_err(late)?
}
