//! Sends a request until it is answered, or is no longer worth sending.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use http::{HeaderMap, StatusCode, header};
use runs::{Backoff, Deadline, Stop};
use tfplugin::{Call, Diagnostic};
use tokio::time::{Instant, timeout};

use super::error::Failure;
use super::redact::Secrets;
use super::reply::{self, Reply};
use super::request::{Expect, Purpose, Request};
use super::session::Session;
use super::{Cluster, Error, patience, status};

/// How long a write that is under way may still take after Ctrl-C or a timeout, so that its result reaches state.
pub(crate) const GRACE: Duration = Duration::from_secs(5);

/// The attempts at one request.
struct Exchange<'a> {
    cluster: &'a Cluster,
    call: &'a Call,
    deadline: &'a Deadline,
    request: &'a Request<'a>,
    began: Instant,
    /// The session in which it last got a 401.
    refused: Option<Arc<Session>>,
    /// The pause that the last answer asked for.
    retry_after: Option<Duration>,
    in_doubt: bool,
}

impl Cluster {
    pub(super) async fn send(
        &self,
        call: &Call,
        deadline: &Deadline,
        request: &Request<'_>,
    ) -> Result<Reply, Error> {
        let began = Instant::now();
        let mut exchange = Exchange {
            cluster: self,
            call,
            deadline,
            request,
            began,
            refused: None,
            retry_after: None,
            in_doubt: false,
        };
        let outcome = exchange.run().boxed().await;
        outcome
            .map_err(|failure| Error { in_doubt: exchange.in_doubt, ..Error::new(&request.action, failure) })
    }
}

impl Exchange<'_> {
    async fn run(&mut self) -> Result<Reply, Failure> {
        self.request.check()?;
        let (health, purpose) = (&self.cluster.health, self.request.purpose);
        let mut backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(4));
        let mut last = None;
        loop {
            if let Some(failure) = health.foregone_failure(purpose) {
                return Err(failure);
            }
            let was_refused = self.refused.is_some();
            let failure = match self.attempt().await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(failure)) => failure,
                Err(stop) => return Err(Failure::Stopped { stop, last }),
            };
            self.in_doubt |= purpose == Purpose::Write && failure.leaves_doubt();
            if matches!(failure, Failure::Unauthorized(_)) && !was_refused {
                continue;
            }
            if self.in_doubt && !self.request.may_resend {
                return Err(failure);
            }
            let pause = backoff.pause().max(self.retry_after.take().unwrap_or_default());
            let limit = patience::limit(&failure, purpose, self.cluster.sessions.may_recover());
            if limit.is_some_and(|limit| self.began.elapsed() + pause > limit) || health.is_hopeless(purpose)
            {
                return Err(failure);
            }
            log::debug!("{}: trying again in {pause:.1?}", self.request);
            last = Some(Box::new(failure));
            if let Err(stop) = self.deadline.sleep(pause).await {
                return Err(Failure::Stopped { stop, last });
            }
        }
    }

    async fn attempt(&mut self) -> Result<Result<Reply, Failure>, Stop> {
        let (deadline, began) = (self.deadline, Instant::now());
        let session = match deadline.bound(self.cluster.sessions.current(self.refused.as_ref())).await? {
            Ok(session) => session,
            Err(error) => {
                if error.may_pass() {
                    self.cluster.health.note_silence(began, &error.clone().into());
                }
                return Ok(Err(error.into()));
            }
        };
        self.refused = None;
        deadline.check()?;
        let is_write = self.request.purpose == Purpose::Write;
        let outcome = {
            let mut round_trip = pin!(self.round_trip(&session));
            match deadline.bound(&mut round_trip).await {
                Err(stop) if is_write => timeout(GRACE, round_trip).await.map_err(|_| stop),
                outcome => outcome,
            }
        };
        self.in_doubt |= is_write && outcome.is_err();
        outcome
    }

    async fn round_trip(&mut self, session: &Arc<Session>) -> Result<Reply, Failure> {
        let (Cluster { health, sessions, .. }, request) = (self.cluster, self.request);
        let (peer, sent) = (&session.transport.peer, Instant::now());
        let silence = health.silence(request.purpose, self.began.elapsed());
        let sending = session.transport.client.send(request.to_http(session.authorization.as_ref())?);
        let answer = match timeout(silence, sending).await {
            Ok(answer) => answer.map_err(|error| reply::broken(peer, &error)),
            Err(_) => Err(reply::silent(peer, silence)),
        };
        let answer = answer.inspect_err(|failure| {
            log::debug!("{request}: {failure}");
            health.note_silence(sent, failure);
        });
        let (head, body) = answer?.into_parts();
        log::debug!("{request}: {} in {:.1?}", head.status, sent.elapsed());
        health.note_answer(sent, head.status.as_u16());

        if head.status == StatusCode::UNAUTHORIZED {
            self.refused = Some(session.clone());
            return Err(Failure::Unauthorized(sessions.explain_refusal(session)));
        }
        sessions.note_accepted(session);
        self.retry_after = reply::retry_after(&head.headers);
        self.report_warnings(&head.headers, session);
        if head.status.is_success() && request.expect == Expect::Stream {
            return Ok(Reply { stream: Some(body), ..Reply::default() });
        }
        let bytes = reply::collect(body, peer, silence).await?;
        reply::interpret(peer, head.status, &bytes, request.expect, || self.secrets(session))
            .map_err(|failure| self.with_rights(failure))
    }

    fn secrets(&self, session: &Session) -> Secrets {
        let mut secrets = session.secrets();
        self.request.secret.into_iter().for_each(|secret| secrets.add_values_of(secret));
        secrets
    }

    fn report_warnings(&self, headers: &HeaderMap, session: &Session) {
        for header in headers.get_all(header::WARNING) {
            for text in status::warnings(&String::from_utf8_lossy(header.as_bytes())) {
                self.call.report(Diagnostic::warning(
                    "Warning from Kubernetes",
                    self.secrets(session).redact(&text),
                ));
            }
        }
    }

    /// RBAC's own 403 names the user, the verb and the resource. A policy's or a gateway's may not.
    fn with_rights(&self, mut failure: Failure) -> Failure {
        let is_from_rbac =
            matches!(&failure, Failure::Refused { status, .. } if status.mentions(&["User \""]));
        if failure.code() == Some(403)
            && let Failure::Refused { note, .. } | Failure::Foreign { note, .. } = &mut failure
        {
            let (right, credential) = (self.request.right(), self.cluster.sessions.describe());
            *note = match is_from_rbac {
                true => format!(
                    "\n\nThe provider signed in with {credential}. Grant that right, or sign in as someone who has it."
                ),
                false => format!("\n\nThe request was to {right}, with {credential}."),
            };
        }
        failure
    }
}
