//! The `reqwest` client, and what is read from its responses.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, Proxy, Response, redirect};

use crate::{Proxies, root_cause};

/// Starts a client that trusts the system's roots, takes its proxy from the environment and follows no
/// redirect, which could carry a credential to another host. The caller sets the timeouts.
///
/// Besides Go's variables it reads `ALL_PROXY`, as curl does. Call `no_proxy` on the builder for a
/// metadata server, which no proxy can reach.
pub fn client_builder() -> ClientBuilder {
    builder_with(Proxies::from_env_or_all_proxy())
}

fn builder_with(proxies: Proxies) -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("windlass/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .proxy(Proxy::custom(move |url| proxies.for_url(url).cloned()))
}

/// Why a body was not read.
#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    /// The connection broke, or the request's timeout passed.
    #[error("{}", root_cause(.0))]
    Transport(#[from] reqwest::Error),
    /// It has more than this many bytes.
    #[error("the reply is larger than {} MiB", .0.div_ceil(1 << 20))]
    TooLarge(usize),
}

/// Reads a body of at most `limit` bytes.
pub async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Err(BodyError::TooLarge(limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The pause that `Retry-After` asks for, as a number of seconds or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse::<u32>().map(|seconds| Duration::from_secs(seconds.into())).ok().or_else(|| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        SystemTime::try_from(time).ok()?.duration_since(SystemTime::now()).ok()
    })
}

#[cfg(test)]
mod tests {
    use std::net::SocketAddr;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;
    use crate::tls_error;

    /// A server that answers each request with a redirect, whose body is the request.
    async fn echo() -> SocketAddr {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let mut request = [0; 8192];
                let length = stream.read(&mut request).await.unwrap();
                let head = b"HTTP/1.1 307 Moved\r\nLocation: /next\r\nConnection: close\r\n\r\n";
                stream.write_all(&[head, &request[..length]].concat()).await.unwrap();
            }
        });
        address
    }

    /// A client for which `server` is both the proxy and `a.direct.test`.
    fn client(server: SocketAddr) -> Client {
        let proxies = Proxies::from_variables(|name| match name {
            "HTTP_PROXY" => Some(format!("ann:p%40ss@{server}")),
            "NO_PROXY" => Some("*.direct.test".into()),
            _ => None,
        });
        builder_with(proxies).resolve("a.direct.test", server).build().unwrap()
    }

    #[tokio::test]
    async fn requests_go_by_no_proxy_and_follow_no_redirect() {
        let server = echo().await;
        let get = async |url: &str| client(server).get(url).send().await.unwrap().text().await.unwrap();
        let proxied = get("http://other.test/a").await;
        assert!(proxied.starts_with("GET http://other.test/a "), "{proxied}");
        assert!(proxied.contains("proxy-authorization: Basic YW5uOnBAc3M="), "{proxied}");
        let direct = get(&format!("http://a.direct.test:{}/a", server.port())).await;
        assert!(direct.starts_with("GET /a ") && !direct.contains("proxy-authorization"), "{direct}");
    }

    #[tokio::test]
    async fn a_body_past_the_limit_is_refused() {
        let server = echo().await;
        let get = async || client(server).get(format!("http://{server}/")).send().await.unwrap();
        let length = read_body(get().await, 8192).await.unwrap().len();
        assert!(read_body(get().await, length).await.is_ok());
        assert!(matches!(read_body(get().await, length - 1).await, Err(BodyError::TooLarge(_))));
    }

    #[tokio::test]
    async fn a_port_without_tls_is_a_tls_fault_whose_cause_omits_the_url() {
        let server = echo().await;
        let error = client(server).get(format!("https://{server}/hunter2")).send().await.unwrap_err();
        assert!(tls_error(&error).is_some(), "{error:?}");
        assert!(!root_cause(&error).contains("hunter2"));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let after = |text: &str| retry_after(&HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]));
        assert_eq!(after("7"), Some(Duration::from_secs(7)));
        assert!(after("Fri, 01 Jan 2100 00:00:00 GMT").is_some());
        for useless in ["Thu, 01 Jan 1970 00:00:00 GMT", "soon", "-1", "18446744073709551615"] {
            assert_eq!(after(useless), None, "{useless}");
        }
    }
}
