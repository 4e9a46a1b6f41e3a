//! Calls to MRS, IAM and VPC, and when they may be repeated.

mod client;
pub mod clusters;
mod error;
mod identity;
pub mod jobs;
pub mod json;
mod refusal;
mod secrets;
pub mod signer;
mod tls;
mod users;

use std::time::Duration;

use reqwest::Method;
use runs::{Backoff, Deadline};
use serde_json::Value as Json;

pub use self::client::Client;
pub use self::error::Error;
use self::json::Lenient;
pub use self::refusal::Meaning;
use self::secrets::Secrets;
use crate::settings::Service;

/// How long the service may take to show a write whose reply was lost.
pub const SETTLING_TIME: Duration = Duration::from_secs(30);
/// How often a write is sent in all, when each one is lost without trace.
pub const MOST_SENDS: usize = 3;

/// How long an outage is borne outside a wait, so that a mistyped address fails soon.
const PATIENCE: Duration = Duration::from_secs(45);
/// How long a write that is under way may outlast its deadline or Ctrl-C.
const GRACE: Duration = Duration::from_secs(20);
const PAGE_SIZE: usize = 100;
/// Stands for the project's id in a path.
const PROJECT: &str = "{project}";

/// The pauses between looks at something slow.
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
    patience: Duration,
    secrets: Secrets,
}

impl Api<'_> {
    /// Keeps these values out of every error.
    pub fn hiding<S: AsRef<str>>(mut self, secrets: impl IntoIterator<Item = S>) -> Self {
        secrets.into_iter().for_each(|secret| self.secrets.add(secret.as_ref()));
        self
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask(text)
    }

    /// Bears outages until the deadline, as a wait must.
    pub fn patient(&self) -> Self {
        Self { patience: Duration::MAX, ..self.clone() }
    }

    /// Goes on a little after a timeout or Ctrl-C, to find out what became of a write.
    pub fn in_grace(&self) -> Self {
        Self { deadline: Deadline::grace(GRACE), ..self.clone() }
    }

    /// Pauses between two looks. If the wait ends meanwhile, the error tells of the `last` one.
    pub async fn pause(&self, pauses: &mut Backoff, last: Option<Error>) -> Result<(), Error> {
        let slept = self.deadline.sleep(pauses.pause()).await;
        slept.map_err(|stop| Error::Stopped { stop, last: last.map(Box::new) })
    }

    /// Looks for the effect of a write whose reply was lost, until the service has had time to show it.
    /// `None` means that it had none. Ctrl-C does not cut the settling time short.
    pub async fn trace<T, F>(&self, look: impl Fn(Self) -> F) -> Result<Option<T>, Error>
    where
        F: Future<Output = Result<Option<T>, Error>>,
    {
        let settling = Deadline::grace(SETTLING_TIME);
        let mut pauses = polling();
        loop {
            let is_last = settling.check().is_err();
            let found = match look(self.patient()).await {
                Err(Error::Stopped { .. }) => look(self.in_grace()).await?,
                Err(error) if error.is_stray() && !is_last => None,
                other => other?,
            };
            if found.is_some() || is_last {
                return Ok(found);
            }
            settling.sleep(pauses.pause()).await.ok();
        }
    }

    /// Makes a call that does no harm if it is made twice.
    async fn call(&self, request: Request) -> Result<Json, Error> {
        self.persist(true, || async { self.deadline.bound(self.client.send(self, &request)).await? }).await
    }

    /// Makes a call that must not take effect twice. It is sent again only after a clear refusal, and
    /// [`Error::is_ambiguous`] tells whether it may have been carried out.
    async fn call_once(&self, request: Request) -> Result<Json, Error> {
        self.persist(false, || async {
            self.deadline.check()?;
            let mut sending = std::pin::pin!(self.client.send(self, &request));
            match self.deadline.bound(&mut sending).await {
                Ok(answer) => answer,
                Err(stop) => Deadline::grace(GRACE)
                    .bound(sending)
                    .await
                    .unwrap_or_else(|_| Err(Error::Lost { host: "MRS".to_owned(), cause: stop.to_string() })),
            }
        })
        .await
    }

    async fn persist<F>(&self, may_repeat: bool, attempt: impl Fn() -> F) -> Result<Json, Error>
    where
        F: Future<Output = Result<Json, Error>>,
    {
        let mut patience = Deadline::grace(self.patience);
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
                patience = Deadline::grace(self.patience);
            } else if !is_outage || patience.check().is_err() {
                return Err(error);
            }
            let asked =
                if let Error::Refused(refusal) = cause { refusal.retry_after } else { Duration::ZERO };
            log::debug!("trying again: {error}");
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
