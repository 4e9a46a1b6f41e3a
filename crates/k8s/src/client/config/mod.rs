//! Works out where the cluster is and how to sign in, from the provider's options and the user's files.

mod context;
mod in_cluster;

use std::path::PathBuf;
use std::time::Duration;

use super::auth::{Auth, Cloud, Plugin};
use super::config_error::ConfigError;
use super::endpoint::{Endpoint, server_url};
use super::kubeconfig;
use super::secret_source::SecretSource;

/// The provider block's connection settings, with the environment's defaults filled in.
#[derive(Clone, Default)]
pub struct Options {
    /// The API server's URL, or its host and port.
    pub host: Option<String>,
    /// Accepts any server certificate.
    pub insecure: bool,
    /// The name to ask for and expect in TLS.
    pub tls_server_name: Option<String>,
    /// The roots to trust, in PEM.
    pub cluster_ca_certificate: Option<String>,
    /// Beats the kubeconfig's proxy and the environment's.
    pub proxy_url: Option<String>,
    /// In PEM.
    pub client_certificate: Option<String>,
    /// In PEM.
    pub client_key: Option<String>,
    /// A bearer token.
    pub token: Option<String>,
    /// For basic authentication.
    pub username: Option<String>,
    /// For basic authentication.
    pub password: Option<String>,
    /// A program that gives credentials.
    pub exec: Option<Plugin>,
    /// With this, no other credential and no kubeconfig is used.
    pub cloud: Option<Cloud>,
    /// How long a credential may take to come.
    pub login_timeout: Duration,
    /// Kubeconfig files, the first of which wins.
    pub config_paths: Vec<PathBuf>,
    /// Replaces the kubeconfig's current context.
    pub config_context: Option<String>,
    /// Replaces the context's user.
    pub config_context_auth_info: Option<String>,
    /// Replaces the context's cluster.
    pub config_context_cluster: Option<String>,
}

/// All that is needed to open a session.
#[derive(Default)]
pub(super) struct Config {
    pub endpoint: Endpoint,
    pub auth: Auth,
    pub certificate: Option<SecretSource>,
    pub key: Option<SecretSource>,
    /// The headers for a kubeconfig's `as` fields.
    pub impersonation: Vec<(String, String)>,
    pub namespace: Option<String>,
}

impl Config {
    /// Reads local files only. The options override the kubeconfig; with neither, the pod's own
    /// service account is used.
    pub(super) fn resolve(options: &Options) -> Result<Self, ConfigError> {
        if let Some(cloud) = &options.cloud {
            let mut config = Self { auth: Auth::Cloud(cloud.clone()), ..Self::default() };
            config.override_endpoint(options)?;
            return Ok(config);
        }
        let mut config = context::load(options)?;
        if config.endpoint.server.is_none() && options.host.is_none() {
            config = in_cluster::load()?.ok_or_else(|| match options.config_paths.as_slice() {
                [] => ConfigError::NoCluster,
                paths => kubeconfig::unusable(paths, "it gives no server for the chosen context"),
            })?;
        }
        config.override_credentials(options);
        config.override_endpoint(options)?;
        Ok(config)
    }

    fn override_credentials(&mut self, options: &Options) {
        if let Some(token) = &options.token {
            self.auth =
                Auth::Token { token: token.clone(), origin: "the provider's `token` (or KUBE_TOKEN)".into() };
        } else if let Some(username) = &options.username {
            let password = options.password.clone().unwrap_or_default();
            self.auth = Auth::Password { username: username.clone(), password };
        } else if let Some(plugin) = &options.exec {
            self.auth = Auth::Plugin(plugin.clone());
            // The server would go by the kubeconfig's certificate and never look at the plugin's token.
            (self.certificate, self.key) = (None, None);
        }
        if let Some(certificate) = &options.client_certificate {
            self.certificate = Some(SecretSource::text("`client_certificate`", certificate));
        }
        if let Some(key) = &options.client_key {
            self.key = Some(SecretSource::text("`client_key`", key));
        }
        // As in kubectl, a plugin is not run for a user who has a certificate.
        if self.certificate.is_some() && matches!(self.auth, Auth::Plugin(_) | Auth::RemovedProvider { .. }) {
            self.auth = Auth::None;
        }
    }

    /// As kubectl does, refuses an authority beside a switch that would turn its check off. The options may
    /// still override what the kubeconfig says with either one.
    fn check_trust(&self, options: &Options) -> Result<(), ConfigError> {
        let is_plain =
            self.endpoint.server.as_ref().is_some_and(|server| server.scheme_str() == Some("http"));
        let kubeconfig_has_both = self.endpoint.insecure && self.endpoint.authority.is_some() && !is_plain;
        let (authority, switch) = match (options.cluster_ca_certificate.is_some(), options.insecure) {
            (true, true) => ("`cluster_ca_certificate`", "`insecure` (or KUBE_INSECURE)"),
            (false, false) if kubeconfig_has_both => {
                ("the kubeconfig's certificate-authority", "insecure-skip-tls-verify")
            }
            _ => return Ok(()),
        };
        let problem =
            format!("{switch} is set too, so the server would not be checked. Remove one of the two");
        Err(ConfigError::unusable(authority, problem))
    }

    fn override_endpoint(&mut self, options: &Options) -> Result<(), ConfigError> {
        self.check_trust(options)?;
        let endpoint = &mut self.endpoint;
        if let Some(authority) = &options.cluster_ca_certificate {
            endpoint.authority = Some(SecretSource::text("`cluster_ca_certificate`", authority));
            endpoint.insecure = false;
        }
        endpoint.insecure |= options.insecure;
        if let Some(host) = &options.host {
            let has_credentials = self.certificate.is_some() || !matches!(self.auth, Auth::None);
            endpoint.server =
                Some(server_url("`host`", host, has_credentials || endpoint.authority.is_some())?);
            endpoint.server_name = None;
        }
        endpoint.server_name = options.tls_server_name.clone().or(endpoint.server_name.take());
        endpoint.proxy = options.proxy_url.clone().or(endpoint.proxy.take());
        Ok(())
    }
}
