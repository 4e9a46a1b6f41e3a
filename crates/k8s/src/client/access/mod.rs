//! Works out where the cluster is and how to sign in, from the provider's options and the user's files.

mod in_cluster;
mod kubeconfig;
mod material;

use std::path::PathBuf;
use std::time::Duration;

use http::Uri;
use kube::config::AuthInfo;

pub(super) use self::kubeconfig::saved_auth_provider;
pub(super) use self::material::Material;
use super::login::{Cloud, Login, Plugin, Problem};

/// The provider block's connection settings, with the environment's defaults filled in.
#[derive(Clone, Default)]
#[allow(missing_docs, reason = "each is an argument of the provider block, and is described there")]
pub struct Options {
    pub host: Option<String>,
    pub insecure: bool,
    pub tls_server_name: Option<String>,
    pub cluster_ca_certificate: Option<String>,
    pub proxy_url: Option<String>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub token: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub exec: Option<Plugin>,
    /// With this, no other credential and no kubeconfig is used.
    pub cloud: Option<Cloud>,
    /// How long a credential may take to come.
    pub login_timeout: Duration,
    pub config_paths: Vec<PathBuf>,
    pub config_context: Option<String>,
    pub config_context_auth_info: Option<String>,
    pub config_context_cluster: Option<String>,
}

/// Why there is no way in. The texts are whole sentences, and hold no secret.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum AccessError {
    #[error(
        "The provider has no cluster to talk to. Set `config_path` (or KUBE_CONFIG_PATH), `host`, or a `gke` or \
         `eks` block. KUBECONFIG and ~/.kube/config are read only if you name them there."
    )]
    NoCluster,
    #[error("Cannot use {what}: {problem}.")]
    Unusable { what: String, problem: String },
    #[error("Cannot get {what}: {problem}")]
    Login { what: String, problem: Problem },
}

impl AccessError {
    /// Whether a service that signs us in is having an outage.
    pub(super) fn may_pass(&self) -> bool {
        matches!(self, Self::Login { problem, .. } if problem.may_pass)
    }

    pub(super) fn unusable(what: impl ToString, problem: impl ToString) -> Self {
        Self::Unusable { what: what.to_string(), problem: problem.to_string() }
    }
}

/// How to reach and recognise the API server.
#[derive(Clone, Default)]
pub(super) struct Route {
    /// `None` until a cloud has said where its cluster is.
    pub server: Option<Uri>,
    /// `None` trusts the system's roots.
    pub authority: Option<Material>,
    pub insecure: bool,
    pub server_name: Option<String>,
    pub proxy: Option<String>,
}

/// All that is needed to open a session.
#[derive(Default)]
pub(super) struct Access {
    pub route: Route,
    pub login: Login,
    pub certificate: Option<Material>,
    pub key: Option<Material>,
    /// Only the `as` fields are set.
    pub impersonation: AuthInfo,
    pub namespace: Option<String>,
}

impl Access {
    /// Reads local files only. The options override the kubeconfig; with neither, the pod's own
    /// service account is used.
    pub(super) fn resolve(options: &Options) -> Result<Self, AccessError> {
        if let Some(cloud) = &options.cloud {
            let mut access = Self { login: Login::Cloud(cloud.clone()), ..Self::default() };
            access.override_route(options)?;
            return Ok(access);
        }
        let mut access = kubeconfig::load(options)?;
        if access.route.server.is_none() && options.host.is_none() {
            access = in_cluster::load()?.ok_or_else(|| match options.config_paths.as_slice() {
                [] => AccessError::NoCluster,
                paths => kubeconfig::unusable(paths, "it gives no server for the chosen context"),
            })?;
        }
        access.override_credentials(options);
        access.override_route(options)?;
        Ok(access)
    }

    fn override_credentials(&mut self, options: &Options) {
        if let Some(token) = &options.token {
            self.login = Login::Token {
                token: token.clone(),
                origin: "the provider's `token` (or KUBE_TOKEN)".into(),
            };
        } else if let Some(username) = &options.username {
            let password = options.password.clone().unwrap_or_default();
            self.login = Login::Password { username: username.clone(), password };
        } else if let Some(plugin) = &options.exec {
            self.login = Login::Plugin(plugin.clone());
            // The server would go by the kubeconfig's certificate and never look at the plugin's token.
            (self.certificate, self.key) = (None, None);
        }
        if let Some(certificate) = &options.client_certificate {
            self.certificate = Some(Material::text("`client_certificate`", certificate));
        }
        if let Some(key) = &options.client_key {
            self.key = Some(Material::text("`client_key`", key));
        }
        // As in kubectl, a plugin is not run for a user who has a certificate.
        if self.certificate.is_some() && matches!(self.login, Login::Plugin(_) | Login::Retired { .. }) {
            self.login = Login::None;
        }
    }

    fn override_route(&mut self, options: &Options) -> Result<(), AccessError> {
        let route = &mut self.route;
        if let Some(authority) = &options.cluster_ca_certificate {
            route.authority = Some(Material::text("`cluster_ca_certificate`", authority));
            route.insecure = false;
        }
        route.insecure |= options.insecure;
        if let Some(host) = &options.host {
            let has_credentials = self.certificate.is_some() || !matches!(self.login, Login::None);
            route.server = Some(server_url("`host`", host, has_credentials || route.authority.is_some())?);
            route.server_name = None;
        }
        route.server_name = options.tls_server_name.clone().or(route.server_name.take());
        route.proxy = options.proxy_url.clone().or(route.proxy.take());
        Ok(())
    }
}

/// Reads a URL or a bare `host:port`, which is HTTPS if `secure`.
pub(super) fn server_url(what: &str, text: &str, secure: bool) -> Result<Uri, AccessError> {
    let text = text.trim();
    if text.contains('@') {
        return Err(AccessError::unusable(what, "it holds a user name, which belongs in `username`"));
    }
    let scheme = match (text.contains("://"), secure) {
        (true, _) => "",
        (false, true) => "https://",
        (false, false) => "http://",
    };
    let has_valid_port =
        |url: &Uri| url.port().is_some() || url.authority().map(|a| a.as_str()) == url.host();
    let url = format!("{scheme}{text}").parse::<Uri>().ok();
    url.filter(|url| matches!(url.scheme_str(), Some("http" | "https")) && url.query().is_none())
        .filter(|url| url.host().is_some_and(|host| !host.is_empty()) && has_valid_port(url))
        .ok_or_else(|| {
            AccessError::unusable(what, format!("{text:?} is not an address like https://example.com:6443"))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_host_gets_a_scheme() {
        let url = |text, secure| server_url("host", text, secure).unwrap().to_string();
        assert_eq!(url("10.0.0.1", true), "https://10.0.0.1/");
        assert_eq!(url("localhost:8001", false), "http://localhost:8001/");
        assert_eq!(
            url(" https://[::1]:6443/k8s/clusters/c-1\n", false),
            "https://[::1]:6443/k8s/clusters/c-1"
        );
    }

    #[test]
    fn a_malformed_host_is_refused_without_its_password() {
        for text in
            ["https://", "ftp://a", "https://a b", "https://a:port", "https://a?b", "https://u:hunter2@a"]
        {
            let error = server_url("host", text, true).unwrap_err().to_string();
            assert!(error.starts_with("Cannot use host") && !error.contains("hunter2"), "{error}");
        }
    }
}
