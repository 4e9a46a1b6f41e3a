//! HTTP to one server, with one TLS identity: connections, proxies, redirects and compression.

mod body;
mod fault;
mod pool;
mod proxy;
mod redirect;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Response, Uri, header};
use http_body_util::Full;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use rustls::pki_types::ServerName;
use tokio::time::timeout;
use tower::ServiceBuilder;

pub(super) use self::body::Body;
use self::pool::{Connector, Pool};
use self::redirect::{MAX_REDIRECTS, Redirect};
use super::config_error::ConfigError;
use super::endpoint::{CONNECT_TIMEOUT, Endpoint};
use super::error::Failure;
use super::tls::{self, Identity, Trust};

/// The server takes the part before the slash as the field manager of a write that names none.
const USER_AGENT: &str = concat!("terraform-provider-kubernetes/", env!("CARGO_PKG_VERSION"), " (Windlass)");

/// One attempt at a request.
#[derive(Clone, Copy)]
pub(super) struct Outgoing<'a> {
    pub method: &'a Method,
    /// The path and the query, below the server's own path.
    pub target: &'a str,
    pub content_type: &'static str,
    pub body: &'a Bytes,
    pub accept: &'static str,
    /// A stream is never compressed, since a gateway would hold its events back to do so.
    pub is_stream: bool,
    pub authorization: Option<&'a HeaderValue>,
    /// How long the reply may take to begin.
    pub timeout: Duration,
}

#[derive(Clone)]
pub(super) struct Transport {
    pool: Arc<Pool>,
    endpoint: Endpoint,
    /// The server's URL, without a final slash.
    base: String,
    impersonation: HeaderMap,
    /// The server, and the proxy if there is one, for messages.
    pub peer: String,
}

impl Transport {
    pub(super) fn new(
        server: &Uri,
        endpoint: &Endpoint,
        identity: Option<&Identity>,
        impersonation: &[(String, String)],
    ) -> Result<Self, ConfigError> {
        let proxy = proxy::choose(server, endpoint.proxy.as_deref())?;
        let base = server.to_string().trim_end_matches('/').to_owned();
        let peer = match proxy.as_ref().and_then(|proxy| proxy.uri().authority()) {
            Some(authority) => format!("{base} (through the proxy {authority})"),
            None => base.clone(),
        };

        // Plain HTTP must not fail for want of root certificates.
        let needs_no_roots = endpoint.insecure || server.scheme_str() == Some("http");
        let trust = if needs_no_roots { Trust::Anyone } else { Trust::Only(endpoint.authority.as_ref()) };
        let mut https = HttpsConnectorBuilder::new()
            .with_tls_config(tls::client_config(trust, identity)?)
            .https_or_http();
        if let Some(name) = &endpoint.server_name {
            let name = ServerName::try_from(name.clone()).map_err(|_| {
                ConfigError::unusable(format!("the TLS server name {name:?}"), "it is not a host name")
            })?;
            https = https.with_server_name_resolver(FixedServerNameResolver::new(name));
        }
        let connector = https.enable_all_versions().wrap_connector(proxy::connector(proxy, endpoint)?);
        let pool =
            Pool::new(Connector::new(ServiceBuilder::new().timeout(CONNECT_TIMEOUT).service(connector)));

        let header = |(name, value): &(String, String)| {
            Some((HeaderName::try_from(name).ok()?, HeaderValue::from_bytes(value.as_bytes()).ok()?))
        };
        let impersonation = impersonation.iter().map(header).collect::<Option<_>>();
        let impersonation = impersonation
            .ok_or_else(|| ConfigError::unusable("the user's `as`", "it holds a control character"))?;
        Ok(Self { pool: pool.into(), endpoint: endpoint.clone(), base, impersonation, peer })
    }

    /// Gives the reply as soon as it begins, after any redirects.
    pub(super) async fn send(&self, outgoing: Outgoing<'_>) -> Result<Response<Body>, Failure> {
        let mut url: Uri = (format!("{}{}", self.base, outgoing.target).parse())
            .map_err(|error| Failure::BadName(format!("Its URL is invalid: {error}.")))?;
        let mut redirects = 0;
        loop {
            let response = self.send_to(&url, outgoing).await?;
            let code = response.status().as_u16();
            let not_followed = |answer| Failure::foreign(&self.peer, code, answer);
            let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
            match location.and_then(|to| redirect::decide(outgoing.method, &url, response.status(), to)) {
                None => return Ok(response),
                Some(_) if redirects == MAX_REDIRECTS => {
                    return Err(not_followed(format!("more than {MAX_REDIRECTS} redirects.")));
                }
                Some(Redirect::SameOrigin(next)) => (url, redirects) = (next, redirects + 1),
                Some(Redirect::OtherOrigin(next)) => {
                    return self.send_anonymously(&next, outgoing).await.map_err(not_followed);
                }
                Some(Redirect::Refused(origin)) => {
                    return Err(not_followed(format!(
                        "a redirect ({code}) to {origin}, which is not followed."
                    )));
                }
            }
        }
    }

    /// Only a success counts, since a refusal may just be for want of the credentials.
    async fn send_anonymously(&self, url: &Uri, outgoing: Outgoing<'_>) -> Result<Response<Body>, String> {
        let mut origin = url.clone().into_parts();
        origin.path_and_query = Some(http::uri::PathAndQuery::from_static("/"));
        let origin = Uri::from_parts(origin).unwrap_or_default();
        let endpoint = Endpoint { server_name: None, ..self.endpoint.clone() };
        let outcome = match Self::new(&origin, &endpoint, None, &[]) {
            Ok(other) => other.send_to(url, Outgoing { authorization: None, ..outgoing }).await,
            Err(error) => Err(error.into()),
        };
        let outcome = match outcome {
            Ok(response) if response.status().is_success() => return Ok(response),
            Ok(response) => format!("It answered {}.", response.status()),
            Err(error) => error.to_string(),
        };
        Err(format!(
            "a redirect to {origin}, which gets no credentials since it is another host. {outcome} If that is the \
             cluster, use its address."
        ))
    }

    async fn send_to(&self, url: &Uri, outgoing: Outgoing<'_>) -> Result<Response<Body>, Failure> {
        let mut request = http::Request::new(Full::new(outgoing.body.clone()));
        (*request.method_mut(), *request.uri_mut()) = (outgoing.method.clone(), url.clone());
        *request.headers_mut() = self.headers(outgoing);
        let lease = self.pool.lease();
        let Ok(outcome) = timeout(outgoing.timeout, lease.request(request)).await else {
            // A NAT gateway may have forgotten these connections, or a load balancer tied them to a dead server.
            self.pool.retire(&lease);
            return Err(fault::timed_out(&self.peer, outgoing.timeout));
        };
        let response = outcome.map_err(|error| fault::classify(&self.peer, &error))?;
        let encoding = response.headers().get(header::CONTENT_ENCODING);
        let is_gzip = encoding.is_some_and(|encoding| encoding.as_bytes().eq_ignore_ascii_case(b"gzip"));
        Ok(response.map(|incoming| Body { incoming, is_gzip, peer: self.peer.clone(), _lease: lease }))
    }

    fn headers(&self, outgoing: Outgoing<'_>) -> HeaderMap {
        let wants_gzip = !outgoing.is_stream && !self.endpoint.disable_compression;
        let fixed = [
            (header::USER_AGENT, Some(USER_AGENT)),
            (header::ACCEPT, Some(outgoing.accept)),
            (header::ACCEPT_ENCODING, wants_gzip.then_some("gzip")),
            (header::CONTENT_TYPE, (!outgoing.body.is_empty()).then_some(outgoing.content_type)),
        ];
        let mut headers = self.impersonation.clone();
        headers.extend(
            fixed.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::from_static(value?)))),
        );
        headers.extend(outgoing.authorization.map(|value| (header::AUTHORIZATION, value.clone())));
        headers
    }
}
