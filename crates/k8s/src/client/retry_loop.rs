//! Sends a request until it is answered, or is no longer worth sending.

use std::cell::LazyCell;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use base::{Backoff, Call, Deadline, Diagnostic, Stop};
use futures_util::FutureExt;
use http::{HeaderMap, StatusCode, header};
use net::Redactor;
use tokio::time::{Instant, timeout};

use super::error::Failure;
use super::reply::{self, Reply};
use super::request::{Expect, Request, RequestClass};
use super::session::Session;
use super::{Cluster, Error, retry_policy, secret_values, status};

/// How long a write that is under way may still take after Ctrl-C or a timeout, so that its result reaches state.
pub(crate) const GRACE: Duration = Duration::from_secs(5);

/// For one reply.
const MAX_WARNINGS: usize = 100;

/// The attempts at one request.
struct RetryLoop<'a> {
    cluster: &'a Cluster,
    call: &'a Call,
    deadline: &'a Deadline,
    request: &'a Request<'a>,
    began: Instant,
    /// The session in which the request last got a 401.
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
        let mut retry_loop = RetryLoop {
            cluster: self,
            call,
            deadline,
            request,
            began,
            refused: None,
            retry_after: None,
            in_doubt: false,
        };
        let outcome = retry_loop.run().boxed().await;
        outcome.map_err(|failure| Error {
            in_doubt: retry_loop.in_doubt,
            ..Error::new(&request.action, failure)
        })
    }
}

impl RetryLoop<'_> {
    async fn run(&mut self) -> Result<Reply, Failure> {
        self.request.check()?;
        let (breaker, class) = (&self.cluster.breaker, self.request.class);
        let mut backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(4));
        let mut last = None;
        loop {
            if let Some(failure) = breaker.fail_fast(class) {
                return Err(failure);
            }
            let was_refused = self.refused.is_some();
            let failure = match self.attempt().await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(failure)) => failure,
                Err(stop) => return Err(Failure::Stopped { stop, last }),
            };
            self.in_doubt |= class == RequestClass::Write && failure.may_have_been_applied();
            if matches!(failure, Failure::Unauthorized(_)) && !was_refused {
                continue;
            }
            if self.in_doubt && !self.request.may_resend {
                return Err(failure);
            }
            let pause = backoff.pause().max(self.retry_after.take().unwrap_or_default());
            let limit = retry_policy::limit(&failure, class, self.cluster.sessions.may_recover());
            if limit.is_some_and(|limit| self.began.elapsed() + pause > limit) || breaker.is_open(class) {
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
                if error.is_transient() {
                    self.cluster.breaker.record_no_reply(began, &error.clone().into());
                }
                return Ok(Err(error.into()));
            }
        };
        self.refused = None;
        deadline.check()?;
        let is_write = self.request.class == RequestClass::Write;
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
        let (Cluster { breaker, sessions, .. }, request) = (self.cluster, self.request);
        let (peer, sent) = (&session.transport.peer, Instant::now());
        let idle_timeout = retry_policy::idle_timeout(request.class, self.began.elapsed());
        let answer =
            session.transport.send(request.outgoing(session.authorization.as_ref(), idle_timeout)).await;
        let answer = answer.inspect_err(|failure| {
            log::debug!("{request}: {failure}");
            if matches!(failure, Failure::Unreachable { .. } | Failure::NoReply { .. }) {
                breaker.record_no_reply(sent, failure);
            }
        });
        let (head, body) = answer?.into_parts();
        log::debug!("{request}: {} in {:.1?}", head.status, sent.elapsed());
        breaker.record_reply(sent, head.status.as_u16());

        if head.status == StatusCode::UNAUTHORIZED {
            self.refused = Some(session.clone());
            return Err(Failure::Unauthorized(sessions.explain_refusal(session)));
        }
        sessions.record_accepted(session);
        self.retry_after = net::retry_after(&head.headers);
        self.report_warnings(&head.headers, session);
        if head.status.is_success() && request.expect == Expect::Stream {
            return Ok(Reply { stream: Some(body), ..Reply::default() });
        }
        let bytes = body.read(reply::max_bytes(head.status, request.expect), idle_timeout).await?;
        reply::interpret(peer, head.status, &bytes, request, || self.redactor(session))
            .map_err(|failure| self.explain_forbidden(failure))
    }

    fn redactor(&self, session: &Session) -> Redactor {
        let mut redactor = session.redactor();
        self.request.secret.into_iter().for_each(|secret| secret_values::add(&mut redactor, secret));
        redactor
    }

    fn report_warnings(&self, headers: &HeaderMap, session: &Session) {
        let redactor = LazyCell::new(|| self.redactor(session));
        let headers = headers.get_all(header::WARNING).into_iter();
        let texts = headers.flat_map(|header| status::warnings(&String::from_utf8_lossy(header.as_bytes())));
        for text in texts.take(MAX_WARNINGS) {
            self.call.report(Diagnostic::warning(
                "Warning from Kubernetes",
                net::excerpt(&redactor.redact(&text)),
            ));
        }
    }

    /// RBAC's own 403 names the user, the verb and the resource. A policy's or a gateway's may not.
    fn explain_forbidden(&self, mut failure: Failure) -> Failure {
        let is_from_rbac =
            matches!(&failure, Failure::Refused { status, .. } if status.mentions(&["User \""]));
        if failure.code() == Some(403)
            && let Failure::Refused { note, .. } | Failure::Foreign { note, .. } = &mut failure
        {
            let (permission, credential) = (self.request.permission(), self.cluster.sessions.describe());
            *note = match is_from_rbac {
                true => format!(
                    "\n\nThe provider signed in with {credential}. Grant that right, or sign in as someone who has it."
                ),
                false => format!("\n\nThe request was to {permission}, with {credential}."),
            };
        }
        failure
    }
}
