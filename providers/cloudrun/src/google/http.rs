//! Requests to Google: tokens, quota, retries and paging.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use google_auth::{Token, Tokens};
use net::BodyError;
use operation::{Backoff, Deadline, Transient};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value as Json;
use tfplugin::Diagnostic;

use super::error::Error;
use crate::json::items;
use crate::secrets;

/// How long a read is retried.
pub const READ_LIMIT: Duration = Duration::from_secs(60);
/// How long the work that must follow a timeout or Ctrl-C may take.
pub const GRACE: Duration = Duration::from_secs(20);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// Far more than the largest page that is asked for.
const MAX_ANSWER_BYTES: usize = 256 << 20;

/// How long to keep trying to connect when Google has never answered.
const FIRST_CONTACT_LIMIT: Duration = Duration::from_secs(5);

pub struct Endpoints {
    pub run: Url,
    pub scheduler: Url,
    pub logging: Url,
}

/// Whose quota a call uses.
pub enum Quota {
    /// The credential's `quota_project_id`, or without one whichever project Google picks.
    Credential,
    /// The project of the object that the call is about.
    OwningProject,
    Project(String),
}

pub struct Google {
    http: reqwest::Client,
    tokens: Tokens,
    pub(super) endpoints: Endpoints,
    quota: Quota,
    first_attempt: OnceLock<Instant>,
    has_answered: AtomicBool,
}

#[derive(Clone)]
pub(super) struct Request {
    method: Method,
    url: Url,
    body: Option<Json>,
    pub project: String,
}

impl Request {
    /// `path` starts with `projects/PROJECT`.
    pub fn new(method: Method, base: &Url, path: &str) -> Self {
        let mut url = base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/'));
        }
        Self { method, url, body: None, project: path.split('/').nth(1).unwrap_or_default().to_owned() }
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    pub fn body(self, body: Json) -> Self {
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

    pub(super) fn run(&self, method: Method, path: &str) -> Request {
        Request::new(method, &self.endpoints.run, path)
    }

    /// Sends a request that is safe to repeat, until it is answered or the deadline ends.
    pub(super) async fn send(&self, deadline: &Deadline, request: &Request) -> Result<Json, Error> {
        Ok(operation::retry(deadline, || self.send_once(request)).await?)
    }

    /// `None` only when Google itself says that there is no such thing.
    pub(super) async fn find(&self, deadline: &Deadline, request: &Request) -> Result<Option<Json>, Error> {
        match self.send(deadline, request).await {
            Err(error) if error.is_not_found() => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// A read during a wait. It also retries a stray page from a proxy, since giving up would taint a healthy object.
    pub(super) async fn poll(&self, deadline: &Deadline, request: &Request) -> Result<Option<Json>, Error> {
        let mut backoff = Backoff::default();
        loop {
            match self.find(deadline, request).await {
                Err(error @ Error::NotGoogle { .. }) => {
                    error.pause_regardless(deadline, &mut backoff).await?
                }
                answer => return answer,
            }
        }
    }

    /// The first item of a paged list for which `wanted` holds, looking through at most `pages` pages.
    pub(super) async fn search(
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

    /// One attempt at a write. Neither Ctrl-C nor a timeout cuts it short, since its reply is the surest record of
    /// what it did.
    pub(super) async fn write_once(&self, request: &Request) -> Result<Json, Error> {
        Deadline::grace(REQUEST_TIMEOUT * 2).bound(self.send_once(request)).await?
    }

    async fn send_once(&self, request: &Request) -> Result<Json, Error> {
        let first_attempt = self.first_attempt.get_or_init(Instant::now);
        self.send_with_token(request).await.map_err(|error| {
            let was_never_reached = error.is_failure_to_connect()
                && !self.has_answered.load(Ordering::Relaxed)
                && (first_attempt.elapsed() > FIRST_CONTACT_LIMIT || error.retry_after().is_none());
            if was_never_reached { Error::NeverReached(Box::new(error)) } else { error }
        })
    }

    /// A request that got a 401 had no effect, so any request may be repeated with a new token.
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
        let quota_project = match &self.quota {
            Quota::Credential => token.quota_project(),
            Quota::OwningProject => Some(request.project.as_str()),
            Quota::Project(project) => Some(project.as_str()),
        };
        if let Some(project) = quota_project {
            builder = builder.header("x-goog-user-project", project);
        }
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        let host = request.url.origin().ascii_serialization();
        let no_answer = |error| Error::no_answer(&host, &error);
        let response =
            builder.bearer_auth(token.secret()).timeout(REQUEST_TIMEOUT).send().await.map_err(no_answer)?;
        self.has_answered.store(true, Ordering::Relaxed);
        let (status, retry_after) = (response.status(), net::retry_after(response.headers()));
        log::debug!("{} {}: {status}", request.method, request.url.path());
        let body: Json = match net::read_body(response, MAX_ANSWER_BYTES).await {
            Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
            Err(BodyError::TooLarge(_)) => Json::Null,
            Err(BodyError::Transport(error)) => return Err(no_answer(error)),
        };
        if status.is_success() && body.is_object() {
            return Ok(body);
        }
        // Only a complaint about the request quotes its values.
        let quotable = request.body.as_ref().filter(|_| status == StatusCode::BAD_REQUEST);
        let secrets = quotable.map(secrets::of).unwrap_or_default();
        Err(Error::answered(host, status.as_u16(), &body, retry_after.unwrap_or_default(), token, secrets))
    }
}

/// The pace of asking whether something has finished.
pub(super) fn polling() -> Backoff {
    Backoff::new(Duration::from_millis(100), Duration::from_secs(5))
}
