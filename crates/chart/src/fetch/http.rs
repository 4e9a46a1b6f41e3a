//! Requests, with redirects that leak no credentials, and retries.

use std::path::Path;
use std::time::Duration;

use base::Backoff;
use net::BodyError;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue, LOCATION};
use reqwest::{Certificate, Client, Identity, RequestBuilder, Response, Url};

use super::{FetchError, Tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a server may send nothing. A slow download that makes progress has the caller's deadline.
const READ_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_REDIRECTS: usize = 10;
const ATTEMPTS: usize = 5;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Http(Client);

impl Http {
    pub async fn new(tls: &Tls) -> Result<Self, FetchError> {
        let mut builder = net::client_builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT)
            .tls_danger_accept_invalid_certs(tls.is_insecure);
        if let Some(path) = &tls.ca_file {
            let roots =
                Certificate::from_pem_bundle(&read_pem(path).await?).ok().filter(|roots| !roots.is_empty());
            builder = builder
                .tls_certs_only(roots.ok_or_else(|| FetchError::file(path, "it holds no PEM certificate"))?);
        }
        match (&tls.cert_file, &tls.key_file) {
            (Some(certificate), Some(key)) => {
                let both = [read_pem(certificate).await?, read_pem(key).await?].join(&b'\n');
                let problem =
                    format!("it and {} must hold a PEM certificate and an unencrypted key", key.display());
                builder = builder
                    .identity(Identity::from_pem(&both).map_err(|_| FetchError::file(certificate, problem))?);
            }
            (None, None) => {}
            _ => {
                return Err(FetchError::Tls("a client certificate needs both its file and its key's".into()));
            }
        }
        builder.build().map(Self).map_err(|error| FetchError::Tls(net::root_cause(&error)))
    }

    /// The reply after any redirects, whatever its status. `authorization` goes only to the origin of `url`.
    pub async fn get(
        &self,
        url: &Url,
        accept: &str,
        authorization: Option<&str>,
    ) -> Result<Response, FetchError> {
        let mut current = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.0.get(current.clone()).header(ACCEPT, accept);
            if let Some(authorization) = authorization.filter(|_| shares_credentials(url, &current)) {
                let mut header = HeaderValue::from_str(authorization)
                    .map_err(|_| reply(url, "issued a token that is not valid"))?;
                header.set_sensitive(true);
                request = request.header(AUTHORIZATION, header);
            }
            let response = send(request, &current).await?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location else { return Ok(response) };
            let next = location.to_str().ok().and_then(|text| current.join(text).ok());
            current = next
                .filter(|next| next.scheme() == "https" || next.scheme() == current.scheme())
                .ok_or_else(|| reply(&current, "redirects to an address that is not an HTTPS URL"))?;
        }
        Err(reply(url, format!("redirects more than {MAX_REDIRECTS} times")))
    }

    pub async fn post_form(&self, url: &Url, form: &[(&str, &str)]) -> Result<Response, FetchError> {
        send(self.0.post(url.clone()).form(form), url).await
    }

    /// Whether the port answers a TLS handshake with something that is not TLS.
    pub async fn is_plain(&self, url: &Url) -> bool {
        let error = self.0.get(url.clone()).send().await.err();
        error.is_some_and(|error| matches!(net::tls_error(&error), Some(rustls::Error::InvalidMessage(_))))
    }
}

async fn read_pem(path: &Path) -> Result<Vec<u8>, FetchError> {
    let bytes = tokio::fs::read(path).await.map_err(|error| FetchError::file(path, error))?;
    Ok(kubeyaml::text(&bytes).map_err(|error| FetchError::file(path, error))?.as_bytes().into())
}

async fn send(request: RequestBuilder, url: &Url) -> Result<Response, FetchError> {
    log::debug!("requesting {}", shown(url));
    request.send().await.map_err(|error| transport(url, &error))
}

/// Whether credentials for `own` may go to `other`: the same origin, or the same host moving from HTTP to HTTPS.
pub fn shares_credentials(own: &Url, other: &Url) -> bool {
    let is_upgrade =
        other.scheme() == "https" && own.host() == other.host() && own.port().or(other.port()).is_none();
    own.origin() == other.origin() || is_upgrade
}

pub fn require_success(response: Response) -> Result<Response, FetchError> {
    let (status, retry_after) = (response.status(), net::retry_after(response.headers()));
    if status.is_success() {
        Ok(response)
    } else {
        Err(FetchError::Status { url: shown(response.url()), status, retry_after })
    }
}

/// The body of a successful reply.
pub async fn read(response: Response, limit: usize) -> Result<Vec<u8>, FetchError> {
    let url = response.url().clone();
    net::read_body(require_success(response)?, limit).await.map_err(|error| match error {
        BodyError::Transport(error) => transport(&url, &error),
        BodyError::TooLarge(_) => too_large(&url, limit),
    })
}

/// Repeats `attempt` a few times while it fails in a way that may pass.
pub async fn retry<T, F: Future<Output = Result<T, FetchError>>>(
    mut attempt: impl FnMut() -> F,
) -> Result<T, FetchError> {
    let mut backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(8));
    for _ in 1..ATTEMPTS {
        let error = match attempt().await {
            Err(error) => error,
            done => return done,
        };
        let Some(least) = error.retry_after().filter(|least| *least <= MAX_RETRY_AFTER) else {
            return Err(error);
        };
        log::debug!("trying again after: {error}");
        tokio::time::sleep(backoff.pause().max(least)).await;
    }
    attempt().await
}

pub fn parse_url(text: &str) -> Result<Url, FetchError> {
    let url = Url::parse(text).map_err(|error| FetchError::Url(error.to_string()))?;
    if matches!(url.scheme(), "http" | "https") {
        Ok(url)
    } else {
        Err(FetchError::Scheme(url.scheme().into()))
    }
}

/// A URL without its user, password and query, any of which may be a secret.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub fn transport(url: &Url, error: &reqwest::Error) -> FetchError {
    let is_transient = net::tls_error(error).is_none() && !error.is_builder();
    FetchError::Transport { url: shown(url), cause: net::root_cause(error), is_transient }
}

pub fn reply(url: &Url, problem: impl Into<String>) -> FetchError {
    FetchError::Reply { url: shown(url), problem: problem.into() }
}

pub fn too_large(url: &Url, limit: usize) -> FetchError {
    reply(url, format!("is larger than {} MiB", limit >> 20))
}
