//! Calls to the services that hand out credentials and describe clusters.

use std::net::IpAddr;
use std::time::Duration;

use http::{StatusCode, Uri};
use net::{BodyError, Redactor};
use reqwest::{Client, ClientBuilder, RequestBuilder};
use serde_json::Value as Json;

use crate::client::config_error::AuthError;
use crate::client::endpoint::CONNECT_TIMEOUT;
use crate::client::secret_source::SecretSource;
use crate::client::tls::{self, Trust};
use crate::core::reference::escape;

/// Far more than any token or description of a cluster.
pub(super) const MAX_REPLY_BYTES: usize = 16 << 20;

/// Trusts the authority, or without one the system's roots.
pub(super) fn client(url: &str, authority: Option<&SecretSource>) -> Result<Client, AuthError> {
    builder(url, authority, CONNECT_TIMEOUT)?.build().map_err(AuthError::permanent)
}

pub(super) fn builder(
    url: &str,
    authority: Option<&SecretSource>,
    connect: Duration,
) -> Result<ClientBuilder, AuthError> {
    let url: Uri = url.parse().map_err(|_| AuthError::permanent(format!("{url:?} is not a URL.")))?;
    // Plain HTTP must not fail for want of root certificates.
    let trust = if url.scheme_str() == Some("http") { Trust::Anyone } else { Trust::Only(authority) };
    let tls = tls::client_config(trust, None).map_err(AuthError::permanent)?;
    let builder = net::client_builder().tls_backend_preconfigured(tls).connect_timeout(connect);
    Ok(if url.host().is_some_and(is_link_local) { builder.no_proxy() } else { builder })
}

/// Clouds keep their metadata servers on such addresses, which no proxy can reach.
fn is_link_local(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse() {
        Ok(IpAddr::V4(address)) => address.is_link_local(),
        Ok(IpAddr::V6(address)) => address.segments().starts_with(&[0xfd00, 0xec2]),
        Err(_) => false,
    }
}

/// A service's answer, good or bad.
pub(super) struct Answer {
    pub status: StatusCode,
    origin: String,
    body: Json,
    secrets: Redactor,
}

/// `sent` are the secrets in the request, which a refusal might quote.
pub(super) async fn send(request: RequestBuilder, sent: &[&str]) -> Result<Answer, AuthError> {
    let (client, request) = request.build_split();
    let request = request.map_err(|error| AuthError::permanent(format!("{}.", net::root_cause(&error))))?;
    let origin = request.url().origin().ascii_serialization();
    let failed = |error: BodyError| {
        let is_transient = matches!(&error, BodyError::Transport(error) if net::tls_error(error).is_none());
        AuthError { text: format!("no answer from {origin}: {error}."), is_transient }
    };
    let response = client.execute(request).await.map_err(|error| failed(error.into()))?;
    let status = response.status();
    let body = net::read_body(response, MAX_REPLY_BYTES).await.map_err(failed)?;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    // A form carries them percent-encoded.
    let spellings = sent.iter().flat_map(|secret| [(*secret).to_owned(), escape(secret).to_string()]);
    Ok(Answer { status, origin, body, secrets: spellings.collect() })
}

impl Answer {
    /// The body of a success. `advice` follows the service's reason for anything else.
    pub fn accept(self, advice: &str) -> Result<Json, AuthError> {
        let Self { status, origin, body, secrets } = self;
        if status.is_success() {
            return Ok(body);
        }
        // OAuth, Google and AWS each have their own place for it.
        let places =
            [&body["error"], &body["error_description"], &body["error"]["message"], &body["message"]];
        let reason: String =
            places.into_iter().filter_map(Json::as_str).flat_map(|part| [": ", part]).collect();
        let text = format!(
            "{origin} answered {status}{}. {advice}",
            net::excerpt(&secrets.redact(reason.trim_end_matches('.')))
        );
        let is_transient = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(AuthError { text: text.trim_end().into(), is_transient })
    }
}
