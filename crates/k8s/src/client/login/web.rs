//! Calls to the services that hand out credentials and describe clusters.

use std::net::IpAddr;
use std::time::Duration;

use http::{StatusCode, Uri};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, RequestBuilder};
use serde_json::Value as Json;

use super::Problem;
use crate::client::access::Material;
use crate::client::redact::Secrets;
use crate::client::transport::{CONNECT_TIMEOUT, tls_config};

/// Trusts the authority, or without one the system's roots.
pub(super) fn client(url: &str, authority: Option<&Material>) -> Result<Client, Problem> {
    builder(url, authority, CONNECT_TIMEOUT)?.build().map_err(Problem::lasting)
}

pub(super) fn builder(
    url: &str,
    authority: Option<&Material>,
    connect: Duration,
) -> Result<ClientBuilder, Problem> {
    let url: Uri = url.parse().map_err(|_| Problem::lasting(format!("{url:?} is not a URL.")))?;
    let tls = tls_config(authority, url.scheme_str() == Some("http"), None).map_err(Problem::lasting)?;
    let builder =
        Client::builder().tls_backend_preconfigured(tls).redirect(Policy::none()).connect_timeout(connect);
    Ok(if url.host().is_some_and(is_out_of_a_proxys_reach) { builder.no_proxy() } else { builder })
}

/// This machine, or the link on which a cloud keeps its metadata servers.
fn is_out_of_a_proxys_reach(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse() {
        Ok(IpAddr::V4(address)) => address.is_loopback() || address.is_link_local(),
        Ok(IpAddr::V6(address)) => address.is_loopback() || address.segments().starts_with(&[0xfd00, 0xec2]),
        Err(_) => host == "localhost",
    }
}

/// A service's answer, good or bad.
pub(super) struct Answer {
    pub status: StatusCode,
    origin: String,
    body: Json,
    secrets: Secrets,
}

/// `sent` are the secrets in the request, which a refusal might quote.
pub(super) async fn send(request: RequestBuilder, sent: &[&str]) -> Result<Answer, Problem> {
    let (client, request) = request.build_split();
    let request =
        request.map_err(|error| Problem::lasting(format!("{}.", google_auth::root_cause(&error))))?;
    let origin = request.url().origin().ascii_serialization();
    let unreachable =
        |error| Problem::passing(format!("no answer from {origin}: {}.", google_auth::root_cause(&error)));
    let response = client.execute(request).await.map_err(unreachable)?;
    let status = response.status();
    let body = serde_json::from_slice(&response.bytes().await.map_err(unreachable)?).unwrap_or_default();
    let mut secrets = Secrets::default();
    sent.iter().for_each(|secret| secrets.add(secret));
    Ok(Answer { status, origin, body, secrets })
}

impl Answer {
    /// The body of a success. `advice` follows the service's reason for anything else.
    pub fn accept(self, advice: &str) -> Result<Json, Problem> {
        let Self { status, origin, body, secrets } = self;
        if status.is_success() {
            return Ok(body);
        }
        // OAuth, Google and AWS each have their own place for it.
        let places =
            [&body["error"], &body["error_description"], &body["error"]["message"], &body["message"]];
        let reason: String =
            places.into_iter().filter_map(Json::as_str).flat_map(|part| [": ", part]).collect();
        let text =
            format!("{origin} answered {status}{}. {advice}", secrets.redact(reason.trim_end_matches('.')));
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(Problem { text: text.trim_end().into(), may_pass })
    }
}
