//! One authenticated exchange with a service.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use net::{BodyError, Redactor};
use operation::Deadline;
use reqwest::Url;
use serde_json::Value as Json;
use tfplugin::Diagnostic;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::identity::{Session, Sessions};
use super::refusal::Refusal;
use super::signer::{self, Form, Signable};
use super::{Api, Error, Meaning, PROJECT, RETRY_LIMIT, Request, tls};
use crate::settings::{Credentials, Settings};

/// How often a refused token is renewed for one request.
const RENEWALS: usize = 2;
/// A page of 100 jobs, each with the longest arguments that MRS takes, is about half of this.
const LARGEST_REPLY: usize = 32 << 20;

pub struct Client {
    http: reqwest::Client,
    pub(super) settings: Settings,
    pub(super) sessions: Sessions,
    signs_scoped: AtomicBool,
    locks: Mutex<BTreeMap<String, Arc<Mutex<()>>>>,
}

pub(super) struct Answer {
    pub body: Json,
    pub token: Option<String>,
}

impl Client {
    /// Reads the certificate files, and calls nobody.
    pub fn new(settings: Settings) -> Result<Self, Diagnostic> {
        Ok(Self {
            http: tls::client(&settings.tls)?,
            settings,
            sessions: Sessions::default(),
            signs_scoped: AtomicBool::new(false),
            locks: Mutex::default(),
        })
    }

    pub fn region(&self) -> &str {
        &self.settings.region
    }

    pub fn api(&self, region: Option<&str>, deadline: Deadline) -> Api<'_> {
        let region = region.unwrap_or(&self.settings.region).to_owned();
        Api { client: self, region, deadline, retry_limit: RETRY_LIMIT, secrets: Redactor::default() }
            .hiding(self.settings.credentials.secrets())
    }

    /// Waits until nobody else in this process holds `key`.
    pub(super) async fn lock(&self, key: String) -> OwnedMutexGuard<()> {
        let lock = Arc::clone(self.locks.lock().await.entry(key).or_default());
        lock.lock_owned().await
    }

    pub(super) async fn send(&self, api: &Api<'_>, request: &Request) -> Result<Json, Error> {
        let mut refused = None;
        let mut renewals = 0;
        loop {
            let session = self.session(api, refused.as_ref()).await?;
            let answer = self.send_as(api, &session, request).await;
            let can_renew =
                matches!(self.settings.credentials, Credentials::Password(_)) && renewals < RENEWALS;
            if !(can_renew && is_unauthenticated(&answer)) {
                return answer.map(|answer| answer.body);
            }
            (refused, renewals) = (Some(session), renewals + 1);
        }
    }

    /// No document says whether Open Telekom Cloud takes the plain signature, so a refused one is
    /// tried in the other form, and the form that works is kept.
    pub(super) async fn send_as(
        &self,
        api: &Api<'_>,
        session: &Session,
        request: &Request,
    ) -> Result<Answer, Error> {
        let scoped = self.signs_scoped.load(Ordering::Relaxed);
        let form = |scoped| if scoped { Form::Scoped } else { Form::Plain };
        let first = self.exchange(api, session, request, form(scoped)).await;
        if !(matches!(self.settings.credentials, Credentials::Keys(_)) && is_unauthenticated(&first)) {
            return first;
        }
        let second = self.exchange(api, session, request, form(!scoped)).await;
        if is_unauthenticated(&second) {
            return first;
        }
        self.signs_scoped.store(!scoped, Ordering::Relaxed);
        second
    }

    pub(super) async fn exchange(
        &self,
        api: &Api<'_>,
        session: &Session,
        request: &Request,
        form: Form,
    ) -> Result<Answer, Error> {
        let url = self.url(&api.region, &session.project_id, request)?;
        let (host, path) = (url.authority().to_owned(), url.path().to_owned());
        let failed = |error: reqwest::Error| {
            let (host, cause) = (host.clone(), net::root_cause(&error));
            match error.is_connect() || error.is_builder() {
                true if net::tls_error(&error).is_some() => Error::Untrusted { host, cause },
                true => Error::Unreachable { host, cause },
                false => Error::Lost { host, cause },
            }
        };
        let response = self.authenticated(session, request, url, form).send().await.map_err(failed)?;
        let status = response.status();
        log::debug!("{} {host}{}: {status}", request.method, api.mask(&path));
        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let (token, request_id) = (header("x-subject-token"), header("x-request-id"));
        let retry_after = net::retry_after(response.headers()).unwrap_or_default();
        let body = net::read_body(response, LARGEST_REPLY).await.map_err(|error| match error {
            BodyError::Transport(error) => failed(error),
            BodyError::TooLarge(_) => Error::Lost { host: host.clone(), cause: error.to_string() },
        })?;

        if status.is_success() {
            return Ok(Answer { body: serde_json::from_slice(&body).unwrap_or_default(), token });
        }
        let secrets = api.clone().hiding(&session.token).secrets;
        Err(Error::Refused(Refusal {
            retry_after,
            ..Refusal::parse(status.as_u16(), request_id.as_deref(), &body, &secrets)
        }))
    }

    fn authenticated(
        &self,
        session: &Session,
        request: &Request,
        url: Url,
        form: Form,
    ) -> reqwest::RequestBuilder {
        let body = request.body.as_ref().map(Json::to_string).unwrap_or_default();
        let date = Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
        let mut headers = vec![("Content-Type", "application/json")];
        if request.path.iter().any(|segment| segment == PROJECT) {
            headers.push(("X-Project-Id", &session.project_id));
        }
        if let Some(token) = &session.token {
            headers.push(("X-Auth-Token", token));
            // This is how IAM is asked about a token.
            headers
                .extend((request.path == ["v3", "auth", "tokens"]).then_some(("X-Subject-Token", &**token)));
        }

        let mut builder = self.http.request(request.method.clone(), url.clone());
        if let Credentials::Keys(keys) = &self.settings.credentials {
            headers.extend(keys.security_token.as_deref().map(|token| ("X-Security-Token", token)));
            let method = request.method.as_str();
            let signable =
                Signable { method, url: &url, date: &date, headers: &headers, body: body.as_bytes() };
            let authorization = signable.authorization(&keys.access_key, &keys.secret_key, form);
            builder = builder.header("X-Sdk-Date", &date).header("Authorization", authorization);
        }
        if request.method == reqwest::Method::POST {
            // Without a length, gateways refuse a POST that has no body.
            builder = builder.header("Content-Length", body.len());
        }
        headers.into_iter().fold(builder, |builder, (name, value)| builder.header(name, value)).body(body)
    }

    fn url(&self, region: &str, project_id: &str, request: &Request) -> Result<Url, Error> {
        let mut address = self.settings.endpoints.of(request.service, region);
        for segment in &request.path {
            let segment = if segment == PROJECT { project_id } else { segment };
            // Any of these would address something else, however it was encoded.
            if matches!(segment, "" | "." | "..") || segment.contains('/') {
                return Err(Error::BadId(segment.to_owned()));
            }
            address = format!("{address}/{}", signer::encode(segment));
        }
        let mut url = Url::parse(&address).map_err(|_| Error::BadId(region.to_owned()))?;
        let query = signer::query_string(request.query.iter().map(|(name, value)| (*name, value.as_str())));
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Ok(url)
    }
}

fn is_unauthenticated(answer: &Result<Answer, Error>) -> bool {
    answer.as_ref().is_err_and(|error| error.means(Meaning::Unauthenticated))
}
