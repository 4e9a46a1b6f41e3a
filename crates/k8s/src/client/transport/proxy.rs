//! Opens a byte stream to the server, directly or through an HTTP, HTTPS or SOCKS5 proxy.

use std::time::Duration;

use http::Uri;
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use crate::client::config_error::ConfigError;
use crate::client::endpoint::Endpoint;
use crate::client::tls::{self, Trust};

/// It is TLS if it leads through an HTTPS proxy.
pub(super) type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;
type Connector = BoxCloneSyncService<Uri, Stream, BoxError>;

/// Lets a quiet watch notice a dead peer, and keeps NAT gateways from forgetting it.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// The configured proxy, else the environment's.
pub(super) fn choose(server: &Uri, configured: Option<&str>) -> Result<Option<Intercept>, ConfigError> {
    // The URL is not quoted, since it may hold a password.
    let malformed =
        || ConfigError::unusable("the proxy URL", "it is not an http://, https:// or socks5:// address");
    let url = match configured {
        Some(url) => Some(net::parse_proxy(url).ok_or_else(malformed)?),
        None => {
            server.to_string().parse().ok().and_then(|url| net::Proxies::from_env().for_url(&url).cloned())
        }
    };
    // The matcher splits the credentials off the URL.
    url.map(|url| Matcher::builder().all(url.as_str()).build().intercept(server).ok_or_else(malformed))
        .transpose()
}

pub(super) fn connector(proxy: Option<Intercept>, endpoint: &Endpoint) -> Result<Connector, ConfigError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp.set_keepalive_interval(Some(KEEPALIVE));
    let Some(proxy) = proxy else {
        return Ok(Connector::new(tcp.map_response(MaybeHttpsStream::Http).map_err(BoxError::from)));
    };
    if proxy.uri().scheme_str().is_some_and(|scheme| scheme.starts_with("socks")) {
        let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.into(), password.into());
        }
        return Ok(Connector::new(socks.map_response(MaybeHttpsStream::Http).map_err(BoxError::from)));
    }
    let is_plain = proxy.uri().scheme_str() == Some("http");
    let trust = if endpoint.insecure || is_plain {
        Trust::Anyone
    } else {
        Trust::SystemAnd(endpoint.authority.as_ref())
    };
    let tls = tls::client_config(trust, None)?;
    let to_proxy =
        HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1().wrap_connector(tcp);
    let mut tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
    if let Some(authorization) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(authorization.clone());
    }
    Ok(Connector::new(tunnel.map_err(BoxError::from)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_malformed_proxy_is_refused_rather_than_bypassed() {
        for url in ["ftp://ann:hunter2@proxy.test", "socks4://proxy.test", "not a url"] {
            let error = choose(&"https://a.test".parse().unwrap(), Some(url)).unwrap_err().to_string();
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
