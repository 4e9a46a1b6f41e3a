//! Builds the HTTP client for one route and one TLS identity.
//!
//! `kube`'s default stack would also run plugins, retry and check keys in its own way, so the client is
//! put together here from its layers.

mod p521;
mod proxy;
mod tls;

use std::time::Duration;

use http::{HeaderValue, Uri, header};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use kube::config::AuthInfo;
use rustls::pki_types::ServerName;
use tower::ServiceBuilder;
use tower::util::BoxCloneSyncService;

pub(super) use self::tls::{Identity, client_config as tls_config, explain as explain_tls};
use super::access::{AccessError, Route};

/// Covers the name lookup, any proxy and the TLS handshake.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

/// Shorter than the time after which load balancers silently forget an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(50);

/// The server takes the part before the slash as the field manager of a write that names none.
const USER_AGENT: &str = concat!("terraform-provider-kubernetes/", env!("CARGO_PKG_VERSION"), " (Windlass)");

/// A pool of connections to one server.
#[derive(Clone)]
pub(super) struct Transport {
    pub client: kube::Client,
    /// The server, and the proxy if there is one, for messages.
    pub peer: String,
}

impl Transport {
    pub(super) fn new(
        server: &Uri,
        route: &Route,
        identity: Option<&Identity>,
        impersonation: &AuthInfo,
    ) -> Result<Self, AccessError> {
        let proxy = proxy::choose(server, route.proxy.as_deref())?;
        let mut peer = server.to_string().trim_end_matches('/').to_owned();
        if let Some(authority) = proxy.as_ref().and_then(|proxy| proxy.uri().authority()) {
            peer = format!("{peer} (through the proxy {authority})");
        }

        let is_plain = server.scheme_str() == Some("http");
        let tls = tls::client_config(route.authority.as_ref(), route.insecure || is_plain, identity)?;
        let mut https = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        if let Some(name) = &route.server_name {
            let name = ServerName::try_from(name.clone()).map_err(|_| {
                AccessError::unusable(format!("the TLS server name {name:?}"), "it is not a host name")
            })?;
            https = https.with_server_name_resolver(FixedServerNameResolver::new(name));
        }
        let connector = https.enable_http1().wrap_connector(proxy::connector(proxy, route)?);
        let connector =
            BoxCloneSyncService::new(ServiceBuilder::new().timeout(CONNECT_TIMEOUT).service(connector));
        let pool = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build::<_, kube::client::Body>(connector);

        let mut config = kube::Config::new(server.clone());
        config.auth_info = impersonation.clone();
        config.headers.push((header::USER_AGENT, HeaderValue::from_static(USER_AGENT)));
        let headers =
            config.extra_headers_layer().map_err(|error| AccessError::unusable("the user's `as`", error))?;
        let service = ServiceBuilder::new().layer(config.base_uri_layer()).layer(headers).service(pool);
        Ok(Self { client: kube::Client::new(service, config.default_namespace), peer })
    }
}
