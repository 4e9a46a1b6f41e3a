//! All I/O: Cloud Run, Cloud Scheduler and Cloud Logging, as plain JSON calls.

mod error;
mod executions;
mod iam;
mod jobs;
mod logging;
mod scheduler;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use google_auth::{Token, Tokens, root_cause};
use reqwest::{Method, Url};
use runs::{Backoff, Deadline};
use serde_json::Value as Json;
use tfplugin::Diagnostic;

pub use error::Error;
pub use executions::Start;
pub use iam::Grant;
pub use jobs::is_ready;

/// How long a read is retried.
pub const READ_LIMIT: Duration = Duration::from_secs(60);
/// How long the work that must follow a timeout or Ctrl-C may take.
pub const GRACE: Duration = Duration::from_secs(20);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// How long to keep trying to connect when Google has never answered.
const FIRST_CONTACT_LIMIT: Duration = Duration::from_secs(5);

pub struct Endpoints {
    pub run: Url,
    pub scheduler: Url,
    pub logging: Url,
}

/// Whose quota a call uses.
pub enum Quota {
    Caller,
    OwningProject,
    Project(String),
}

pub struct Google {
    http: reqwest::Client,
    tokens: Tokens,
    endpoints: Endpoints,
    quota: Quota,
    first_attempt: OnceLock<Instant>,
    has_answered: AtomicBool,
}

#[derive(Clone)]
struct Request {
    method: Method,
    url: Url,
    body: Option<Json>,
    project: String,
}

impl Request {
    /// `path` starts with `projects/PROJECT`.
    fn new(method: Method, base: &Url, path: &str) -> Self {
        let mut url = base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/'));
        }
        Self { method, url, body: None, project: path.split('/').nth(1).unwrap_or_default().to_owned() }
    }

    fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    fn body(self, body: Json) -> Self {
        Self { body: Some(body), ..self }
    }
}

pub fn parse_endpoint(text: &str) -> Result<Url, Diagnostic> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        let detail =
            format!("{text:?} is not a URL with the API's version, such as https://run.googleapis.com/v2/.");
        Diagnostic::error("Invalid custom endpoint", detail)
    })
}

impl Google {
    pub fn new(tokens: Tokens, endpoints: Endpoints, quota: Quota) -> Result<Self, Diagnostic> {
        let http = google_auth::http_client()
            .map_err(|problem| Diagnostic::error("Cannot connect to Google", problem.to_string()))?;
        Ok(Self {
            http,
            tokens,
            endpoints,
            quota,
            first_attempt: OnceLock::new(),
            has_answered: false.into(),
        })
    }

    fn run(&self, method: Method, path: &str) -> Request {
        Request::new(method, &self.endpoints.run, path)
    }

    /// Sends a request that is safe to repeat, until it is answered or the deadline ends.
    async fn send(&self, deadline: &Deadline, request: &Request) -> Result<Json, Error> {
        Ok(runs::retry(deadline, || self.send_once(request)).await?)
    }

    /// `None` only when Google itself says that there is no such thing.
    async fn find(&self, deadline: &Deadline, request: &Request) -> Result<Option<Json>, Error> {
        match self.send(deadline, request).await {
            Err(error) if error.is_not_found() => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// A look during a wait. It bears a stray answer from a proxy, since giving up would taint what is going well.
    async fn poll(&self, deadline: &Deadline, request: &Request) -> Result<Option<Json>, Error> {
        let mut backoff = Backoff::default();
        loop {
            match self.find(deadline, request).await {
                Err(error @ Error::Foreign { .. }) => error.pause_regardless(deadline, &mut backoff).await?,
                answer => return answer,
            }
        }
    }

    /// The first item of a paged list for which `wanted` holds, looking through at most `pages` pages.
    async fn search(
        &self,
        deadline: &Deadline,
        request: Request,
        (field, pages): (&str, usize),
        mut wanted: impl FnMut(&Json) -> bool,
    ) -> Result<Option<Json>, Error> {
        let mut next = request.clone();
        for _ in 0..pages {
            let page = self.send(deadline, &next).await?;
            if let Some(item) = items(&page[field]).iter().find(|item| wanted(item)) {
                return Ok(Some(item.clone()));
            }
            let Some(token) = page["nextPageToken"].as_str().filter(|token| !token.is_empty()) else { break };
            match &mut next.body {
                Some(body) => body["pageToken"] = token.into(),
                None => next = request.clone().query("pageToken", token),
            }
        }
        Ok(None)
    }

    /// One attempt.
    async fn send_once(&self, request: &Request) -> Result<Json, Error> {
        let first_attempt = self.first_attempt.get_or_init(Instant::now);
        self.send_with_token(request).await.map_err(|error| {
            let is_hopeless = error.is_failure_to_connect()
                && !self.has_answered.load(Ordering::Relaxed)
                && first_attempt.elapsed() > FIRST_CONTACT_LIMIT;
            if is_hopeless { Error::NeverReached(Box::new(error)) } else { error }
        })
    }

    /// A 401 did nothing, so it is safe to follow with a new token, whatever the request.
    async fn send_with_token(&self, request: &Request) -> Result<Json, Error> {
        let token = self.tokens.token().await?;
        match self.exchange(request, &token).await {
            Err(error) if error.code() == Some(401) => {
                self.exchange(request, &self.tokens.renew(&token).await?).await
            }
            answer => answer,
        }
    }

    async fn exchange(&self, request: &Request, token: &Token) -> Result<Json, Error> {
        let mut builder = self.http.request(request.method.clone(), request.url.clone());
        builder = match &self.quota {
            Quota::Caller => builder,
            Quota::OwningProject => builder.header("x-goog-user-project", &request.project),
            Quota::Project(project) => builder.header("x-goog-user-project", project),
        };
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        let host = request.url.origin().ascii_serialization();
        let cut = |error: reqwest::Error| Error::Connection {
            host: host.clone(),
            cause: root_cause(&error),
            was_sent: !error.is_connect() && !error.is_builder(),
        };
        let response =
            builder.bearer_auth(token.secret()).timeout(REQUEST_TIMEOUT).send().await.map_err(cut)?;
        self.has_answered.store(true, Ordering::Relaxed);
        let status = response.status();
        let retry_after =
            response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        log::debug!("{} {}: {status}", request.method, request.url.path());
        let body: Json = serde_json::from_slice(&response.bytes().await.map_err(cut)?).unwrap_or_default();
        if status.is_success() && body.is_object() {
            return Ok(body);
        }
        Err(Error::answered(
            host,
            status.as_u16(),
            &body,
            Duration::from_secs(retry_after.unwrap_or(0)),
            token,
        ))
    }
}

/// The pace of asking whether something has finished.
fn polling() -> Backoff {
    Backoff::new(Duration::from_millis(100), Duration::from_secs(5))
}

/// A list that Google leaves out when it is empty.
pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A string that Google leaves out when it is empty.
pub fn text(string: &Json) -> &str {
    string.as_str().unwrap_or_default()
}
