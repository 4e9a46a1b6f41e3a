//! Opens a byte stream to the server, directly or through an HTTP, HTTPS or SOCKS5 proxy.

use std::env;
use std::net::IpAddr;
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

use super::tls;
use crate::client::access::{AccessError, Route};

type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

/// Lets a quiet watch notice a dead peer, and keeps NAT gateways from forgetting it.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// The configured proxy, else the environment's.
pub(super) fn choose(server: &Uri, configured: Option<&str>) -> Result<Option<Intercept>, AccessError> {
    let Some(url) = configured else {
        return Ok(from_environment(server, |name| env::var(name).ok()));
    };
    let proxy = Matcher::builder().all(url.trim()).build().intercept(server);
    let is_supported =
        |proxy: &Intercept| matches!(proxy.uri().scheme_str(), Some("http" | "https" | "socks5" | "socks5h"));
    // The URL is not quoted, since it may hold a password.
    let malformed =
        || AccessError::unusable("the proxy URL", "it is not an http://, https:// or socks5:// address");
    proxy.filter(is_supported).ok_or_else(malformed).map(Some)
}

/// As in kubectl, the variables do not apply to this machine's own addresses.
fn from_environment(server: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<Intercept> {
    let host = server.host()?.trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        return None;
    }
    let either_case = |name: &str| {
        let upper = variable(name).filter(|value| !value.is_empty());
        upper.or_else(|| variable(&name.to_lowercase())).unwrap_or_default()
    };
    let matcher = Matcher::builder().http(either_case("HTTP_PROXY")).https(either_case("HTTPS_PROXY"));
    matcher.no(either_case("NO_PROXY")).build().intercept(server)
}

pub(super) fn connector(proxy: Option<Intercept>, route: &Route) -> Result<Connector, AccessError> {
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
    let tls = tls::proxy_config(route.authority.as_ref(), route.insecure || is_plain)?;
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
    fn the_environment_proxies_all_but_loopback_and_its_exceptions() {
        let variable = |name: &str| match name {
            "https_proxy" => Some("proxy.test:3128".to_owned()),
            "NO_PROXY" => Some(".inside.test, 10.0.0.0/8".to_owned()),
            _ => None,
        };
        let proxy =
            |server: &str| from_environment(&server.parse().unwrap(), variable).map(|p| p.uri().to_string());
        assert_eq!(proxy("https://a.test").unwrap(), "http://proxy.test:3128/");
        for direct in [
            "https://a.inside.test",
            "https://10.1.2.3",
            "https://127.0.0.1",
            "https://[::1]",
            "http://a.test",
        ] {
            assert_eq!(proxy(direct), None, "{direct}");
        }
    }

    #[test]
    fn a_malformed_proxy_is_refused_rather_than_bypassed() {
        for url in ["ftp://ann:hunter2@proxy.test", "socks4://proxy.test", "not a url"] {
            let error = choose(&"https://a.test".parse().unwrap(), Some(url)).unwrap_err().to_string();
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
