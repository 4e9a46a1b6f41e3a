//! Calls to token services.

use std::time::Duration;

use net::{BodyError, Redactor, root_cause};
use reqwest::{Client, ClientBuilder, RequestBuilder};
use serde_json::Value;

use crate::{Problem, text};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 1 << 20;

/// A client for Google's APIs. It trusts the system's roots, honours `HTTPS_PROXY` and follows no redirect.
pub fn http_client() -> Result<Client, Problem> {
    build(net::client_builder().connect_timeout(Duration::from_secs(10)))
}

/// A client for metadata servers, which no proxy can reach and which answer at once if they exist.
pub(crate) fn link_local_client() -> Result<Client, Problem> {
    build(net::client_builder().no_proxy().connect_timeout(Duration::from_secs(3)))
}

fn build(builder: ClientBuilder) -> Result<Client, Problem> {
    builder.build().map_err(|error| Problem::Tls(root_cause(&error)))
}

/// Sends a request and returns the body of a successful answer. A refusal that quotes one of `secrets` is masked.
pub(crate) async fn send(request: RequestBuilder, secrets: &[&str]) -> Result<String, Problem> {
    let (client, request) = request.timeout(REQUEST_TIMEOUT).build_split();
    let request = request
        .map_err(|error| Problem::Malformed(format!("a URL or header is invalid: {}", root_cause(&error))))?;
    let host = request.url().origin().ascii_serialization();
    let unreachable = |error: reqwest::Error| match net::tls_error(&error) {
        Some(cause) => Problem::Tls(format!("{host}: {cause}")),
        None => Problem::Unreachable { host: host.clone(), cause: root_cause(&error) },
    };
    let response = client.execute(request).await.map_err(unreachable)?;
    let status = response.status();
    let body =
        text::decode(net::read_body(response, MAX_ANSWER_BYTES).await.map_err(|error| match error {
            BodyError::Transport(error) => unreachable(error),
            too_large => Problem::Malformed(format!("{host} is no token service: {too_large}")),
        })?);
    if status.is_success() {
        return Ok(body);
    }
    let message = explanation(&body).unwrap_or_else(|| status.canonical_reason().unwrap_or_default().into());
    let message = net::excerpt(&Redactor::from_iter(secrets).redact(&message));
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
