//! Calls to token services.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, RequestBuilder};
use serde_json::Value;

use crate::{Problem, text};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// A client for Google's APIs. It trusts the system's roots, honours `HTTPS_PROXY` and follows no redirect.
pub fn http_client() -> Result<Client, Problem> {
    build(builder().connect_timeout(Duration::from_secs(10)))
}

/// A client for metadata servers, which no proxy can reach and which answer at once if they exist.
pub(crate) fn link_local_client() -> Result<Client, Problem> {
    build(builder().no_proxy().connect_timeout(Duration::from_secs(3)))
}

fn builder() -> ClientBuilder {
    // This fails only if a provider is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds everywhere without cmake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("windlass/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
}

fn build(builder: ClientBuilder) -> Result<Client, Problem> {
    builder.build().map_err(|error| Problem::Tls(root_cause(&error)))
}

/// The innermost cause of a failed request, such as "Connection refused". It never holds the URL.
pub fn root_cause(error: &reqwest::Error) -> String {
    std::iter::successors(std::error::Error::source(error), |cause| cause.source())
        .last()
        .map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}

/// Sends a request and returns the body of a successful answer. A refusal that quotes one of `secrets` is masked.
pub(crate) async fn send(request: RequestBuilder, secrets: &[&str]) -> Result<String, Problem> {
    let (client, request) = request.timeout(REQUEST_TIMEOUT).build_split();
    let request = request
        .map_err(|error| Problem::Malformed(format!("a URL or header is invalid: {}", root_cause(&error))))?;
    let host = request.url().origin().ascii_serialization();
    let unreachable = |error| Problem::Unreachable { host: host.clone(), cause: root_cause(&error) };
    let response = client.execute(request).await.map_err(unreachable)?;
    let status = response.status();
    let body = response.text().await.map_err(unreachable)?;
    if status.is_success() {
        return Ok(body);
    }
    let message = explanation(&body).unwrap_or_else(|| status.canonical_reason().unwrap_or_default().into());
    let message = secrets
        .iter()
        .filter(|secret| !secret.is_empty())
        .fold(message, |message, secret| message.replace(secret, "(hidden)"));
    Err(Problem::Refused { host, status: status.as_u16(), message, advice: "" })
}

pub(crate) async fn send_for_json(request: RequestBuilder, secrets: &[&str]) -> Result<Value, Problem> {
    text::json(&send(request, secrets).await?, "the token service's answer")
}

/// OAuth endpoints fail with a flat object, and Google's APIs with a nested one.
fn explanation(body: &str) -> Option<String> {
    let body: Value = serde_json::from_str(body).ok()?;
    let error = &body["error"];
    let parts = [error, &body["error_description"], &error["status"], &error["message"]];
    let parts: Vec<_> = parts.into_iter().filter_map(Value::as_str).collect();
    (!parts.is_empty()).then(|| parts.join(": ").trim_end_matches('.').to_owned())
}
