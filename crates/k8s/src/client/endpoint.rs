//! Where the API server is.

use std::time::Duration;

use http::Uri;

use super::config_error::ConfigError;
use super::secret_source::SecretSource;

/// Covers the name lookup, any proxy and the TLS handshake.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

/// How to reach and recognise the API server.
#[derive(Clone, Default)]
pub(super) struct Endpoint {
    /// `None` until a cloud has said where its cluster is.
    pub server: Option<Uri>,
    /// `None` trusts the system's roots.
    pub authority: Option<SecretSource>,
    pub insecure: bool,
    pub server_name: Option<String>,
    pub proxy: Option<String>,
    pub disable_compression: bool,
}

/// Reads a URL or a bare `host:port`, which is HTTPS if `secure`.
pub(super) fn server_url(what: &str, text: &str, secure: bool) -> Result<Uri, ConfigError> {
    let text = text.trim();
    if text.contains('@') {
        return Err(ConfigError::unusable(what, "it holds a user name, which belongs in `username`"));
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
            ConfigError::unusable(what, format!("{text:?} is not an address like https://example.com:6443"))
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
