//! Calls to MRS, IAM and VPC, and when they may be repeated.

mod client;
pub mod clusters;
mod error;
mod identity;
pub mod jobs;
pub mod json;
mod refusal;
pub mod scaling;
mod secrets;
pub mod signer;
mod tls;
mod users;
mod writes;

use std::time::Duration;

use net::Redactor;
use operation::{Backoff, Deadline, Stop, WaitLog};
use reqwest::Method;
use serde_json::Value as Json;

pub use self::client::Client;
pub use self::error::Error;
use self::json::Lenient;
pub use self::refusal::Meaning;
pub use self::writes::{MOST_SENDS, SETTLING_TIME, SentAt};
use crate::settings::Service;

/// How long a call is retried outside a wait, so that a mistyped address fails soon.
const RETRY_LIMIT: Duration = Duration::from_secs(45);
/// How long a call may outlast its deadline or an interruption. It is short, since a CI runner soon
/// follows SIGTERM with SIGKILL, and state must be saved by then.
const GRACE: Duration = Duration::from_secs(5);
const PAGE_SIZE: usize = 100;
/// Stands for the project's id in a path.
const PROJECT: &str = "{project}";

/// The pauses between the polls of a wait.
pub fn polling() -> Backoff {
    Backoff::new(Duration::from_millis(250), Duration::from_secs(10))
}

#[derive(Clone)]
struct Request {
    method: Method,
    service: Service,
    path: Vec<String>,
    query: Vec<(&'static str, String)>,
    body: Option<Json>,
}

impl Request {
    fn new(method: Method, service: Service, path: &[&str]) -> Self {
        let path = path.iter().map(|&segment| segment.to_owned()).collect();
        Self { method, service, path, query: Vec::new(), body: None }
    }

    fn mrs(method: Method, version: &str, path: &[&str]) -> Self {
        Self::new(method, Service::Mrs, &[&[version, PROJECT], path].concat())
    }

    fn query(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    fn body(self, body: Json) -> Self {
        Self { body: Some(body), ..self }
    }
}

/// The names that one listing uses. Every listing counts pages from 1.
struct Paging {
    number: &'static str,
    size: &'static str,
    items: &'static str,
    total: &'static str,
}

/// The services of one region, for one operation.
#[derive(Clone)]
pub struct Api<'a> {
    client: &'a Client,
    pub region: String,
    pub deadline: Deadline,
    retry_limit: Duration,
    secrets: Redactor,
}

impl Api<'_> {
    /// Keeps these values out of every error.
    pub fn hiding<S: AsRef<str>>(mut self, values: impl IntoIterator<Item = S>) -> Self {
        values.into_iter().for_each(|value| secrets::add(&mut self.secrets, value.as_ref()));
        self
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.redact(text)
    }

    /// Retries through an outage until the deadline, as a wait must.
    pub fn retrying_until_deadline(&self) -> Self {
        Self { retry_limit: Duration::MAX, ..self.clone() }
    }

    /// Takes the first failure as the answer. Throttled calls are still repeated.
    pub fn without_retries(&self) -> Self {
        Self { retry_limit: Duration::ZERO, ..self.clone() }
    }

    /// Goes on for a moment after a timeout or an interruption, to read what must be saved.
    pub fn in_grace(&self) -> Self {
        Self { deadline: Deadline::grace(GRACE), ..self.clone() }
    }

    /// Has time of its own to tidy up after a wait, which may have used all of the operation's.
    pub fn after_wait(&self) -> Self {
        let limit = if self.is_interrupted() { GRACE } else { RETRY_LIMIT };
        Self { deadline: Deadline::grace(limit), ..self.clone() }
    }

    /// Whether the user has interrupted the operation, whichever error that led to.
    pub fn is_interrupted(&self) -> bool {
        self.deadline.check() == Err(Stop::Interrupted)
    }

    /// Pauses between two polls. If the wait ends meanwhile, its error includes that of the `last` poll.
    pub async fn pause(&self, pauses: &mut Backoff, last: Option<Error>) -> Result<(), Error> {
        let slept = self.deadline.sleep(pauses.pause()).await;
        slept.map_err(|stop| Error::Stopped { stop, last: last.map(Box::new) })
    }

    /// Makes a call that does no harm if it is made twice.
    async fn call(&self, request: Request) -> Result<Json, Error> {
        self.retry(true, || async { self.deadline.bound(self.client.send(self, &request)).await? }).await
    }

    async fn retry<F>(&self, may_repeat: bool, attempt: impl Fn() -> F) -> Result<Json, Error>
    where
        F: Future<Output = Result<Json, Error>>,
    {
        let mut limit = Deadline::grace(self.retry_limit);
        let mut log = WaitLog::default();
        let mut pauses = Backoff::default();
        let mut last = None;
        loop {
            let error = match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(Error::Stopped { stop, .. }) => return Err(Error::Stopped { stop, last }),
                Err(error) => error,
            };
            let (cause, may_repeat) = match &error {
                Error::SignIn(cause) => (&**cause, true),
                other => (other, may_repeat),
            };
            let is_outage =
                matches!(cause, Error::Unreachable { .. }) || (may_repeat && cause.is_ambiguous());
            if matches!(cause.meaning(), Some(Meaning::Throttled | Meaning::AtCapacity)) {
                limit = Deadline::grace(self.retry_limit);
            } else if !is_outage || limit.check().is_err() {
                return Err(error);
            }
            let asked =
                if let Error::Refused(refusal) = cause { refusal.retry_after } else { Duration::ZERO };
            log.report(&format!("Trying again, because {}", error.without_request_id()));
            last = Some(Box::new(error));
            if let Err(stop) = self.deadline.sleep(pauses.pause().max(asked)).await {
                return Err(Error::Stopped { stop, last });
            }
        }
    }

    /// Every item of a listing. The service may cap the page size, so its total outranks a short page.
    async fn list(&self, request: Request, paging: &Paging) -> Result<Vec<Json>, Error> {
        let mut all: Vec<Json> = Vec::new();
        for number in 1.. {
            let reply =
                self.call(request.clone().query(paging.size, PAGE_SIZE).query(paging.number, number)).await?;
            if !reply.is_object() {
                return Err(Error::Malformed(paging.items));
            }
            let page = reply.items(paging.items);
            // A server that ignores the page number would never end.
            if page.is_empty() || all.ends_with(page) {
                break;
            }
            all.extend_from_slice(page);
            let total = reply.number(paging.total).and_then(|total| usize::try_from(total).ok());
            if page.len() < PAGE_SIZE && total.is_none_or(|total| all.len() >= total) {
                break;
            }
        }
        Ok(all)
    }
}
