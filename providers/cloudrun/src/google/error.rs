//! What can go wrong with a call, and what may be done about it.

use std::time::Duration;

use google_auth::Token;
use net::Redactor;
use operation::{Backoff, Deadline, GaveUp, Report, Stop, Transient};
use serde_json::Value as Json;
use tfplugin::Diagnostic;

use crate::json::{items, text};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("No token from {0}")]
    Credentials(#[from] google_auth::Error),
    #[error("No answer from {host}: {cause}")]
    Connection { host: String, cause: String, was_sent: bool, is_tls_fault: bool },
    /// Google's own refusal.
    #[error("Google answered {code} {status}: {explanation}")]
    Refused { code: u16, status: String, explanation: String, retry_after: Duration },
    /// An answer without Google's envelope, which says nothing of the object asked for.
    #[error("{host} answered {code}, and not as Google's API does. Check the custom endpoints and any proxy")]
    NotGoogle { host: String, code: u16, retry_after: Duration },
    /// A failure to connect when Google has never answered, which is a fault in the setup and not an outage.
    #[error("{0}. Check the network, any proxy and the custom endpoints")]
    NeverReached(Box<Error>),
    /// A change that Google accepted, and that then failed.
    #[error("{0}")]
    Failed(String),
    /// A write may have taken effect, and this error kept us from finding out.
    #[error("{0}")]
    InDoubt(Box<Error>),
    /// A schedule that must be paused is enabled, and this error kept us from pausing it.
    #[error("It should be paused, but IT IS ENABLED, and can start runs until it is paused. {0}")]
    NotPaused(Box<Error>),
    #[error("It exists already")]
    Exists,
    #[error("The wait {}{stop}{}", if *.stop == Stop::Interrupted { "was " } else { "" }, last_error(.last))]
    Stopped { stop: Stop, last: Option<Box<Error>> },
}

fn last_error(last: &Option<Box<Error>>) -> String {
    last.as_ref().map(|last| format!(". The last error was: {last}")).unwrap_or_default()
}

impl Error {
    pub(super) fn no_answer(host: &str, error: &reqwest::Error) -> Self {
        Self::Connection {
            host: host.to_owned(),
            cause: net::root_cause(error),
            was_sent: !error.is_connect() && !error.is_builder(),
            is_tls_fault: net::tls_error(error).is_some(),
        }
    }

    pub(super) fn answered(
        host: String,
        code: u16,
        body: &Json,
        retry_after: Duration,
        token: &Token,
        mut secrets: Redactor,
    ) -> Self {
        let error = &body["error"];
        if !error["status"].is_string() && !error["message"].is_string() {
            return Self::NotGoogle { host, code, retry_after };
        }
        secrets.add(token.secret());
        let mut explanation = secrets.redact(&explain(error));
        if matches!(code, 401 | 403) {
            explanation += &format!("\nThe request was made with {}", token.origin());
        }
        Self::Refused { code, status: text(&error["status"]).to_owned(), explanation, retry_after }
    }

    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } | Self::NotGoogle { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub fn has_status(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { status, .. } if status == wanted)
    }

    pub fn is_not_found(&self) -> bool {
        self.has_status("NOT_FOUND")
    }

    pub fn is_interruption(&self) -> bool {
        matches!(self, Self::Stopped { stop: Stop::Interrupted, .. })
    }

    pub(super) fn is_failure_to_connect(&self) -> bool {
        use google_auth::Problem::Unreachable;
        matches!(
            self,
            Self::Connection { was_sent: false, .. }
                | Self::Credentials(google_auth::Error { problem: Unreachable { .. }, .. })
        )
    }

    /// Whether the request may have taken effect all the same.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self, Self::Connection { was_sent: true, .. } | Self::InDoubt(_) | Self::Stopped { .. })
            || matches!(self.code(), Some(200..=299 | 408 | 499..))
    }

    /// Marks the error with which a write gives up, if one of its attempts may have arrived.
    pub(super) fn in_doubt_if(self, may_have_arrived: bool) -> Self {
        if may_have_arrived { Self::InDoubt(Box::new(self)) } else { self }
    }

    /// Pauses before another attempt, or gives up because of this error or the deadline.
    pub(super) async fn pause(self, deadline: &Deadline, backoff: &mut Backoff) -> Result<(), Self> {
        if self.retry_after().is_none() && !self.has_status("ABORTED") {
            return Err(self);
        }
        self.pause_regardless(deadline, backoff).await
    }

    /// Pauses after an error that the caller knows will pass.
    pub(super) async fn pause_regardless(
        self,
        deadline: &Deadline,
        backoff: &mut Backoff,
    ) -> Result<(), Self> {
        log::debug!("trying again after: {self}");
        let slept = deadline.sleep(backoff.pause().max(self.retry_after().unwrap_or_default())).await;
        slept.map_err(|stop| Self::Stopped { stop, last: Some(Box::new(self)) })
    }

    pub fn report(&self, summary: impl AsRef<str>) -> Report {
        let report = Report::new(summary, format!("{}.", self.to_string().trim_end_matches('.')));
        match self {
            Self::Refused { code: 403, .. } => report.advice(
                "Check that account's roles, that the API is enabled, and the spelling of the project and region.",
            ),
            _ => report,
        }
    }

    pub fn diagnostic(&self, summary: impl AsRef<str>) -> Diagnostic {
        self.report(summary).into()
    }
}

impl Transient for Error {
    fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Credentials(error) => error.is_transient().then_some(Duration::ZERO),
            Self::Connection { is_tls_fault, .. } => (!is_tls_fault).then_some(Duration::ZERO),
            Self::Refused { code: 403, explanation, retry_after, .. } => {
                (explanation.contains("Quota exceeded") && explanation.contains("per minute"))
                    .then_some(*retry_after)
            }
            Self::Refused { code, retry_after, .. } | Self::NotGoogle { code, retry_after, .. } => {
                matches!(code, 408 | 429 | 500 | 502..=504).then_some(*retry_after)
            }
            Self::NeverReached(_)
            | Self::Failed(_)
            | Self::InDoubt(_)
            | Self::NotPaused(_)
            | Self::Exists
            | Self::Stopped { .. } => None,
        }
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::Stopped { stop, last: None }
    }
}

impl From<GaveUp<Error>> for Error {
    fn from(gave_up: GaveUp<Error>) -> Self {
        match gave_up {
            GaveUp::Failed(error) => error,
            GaveUp::Stopped { stop, last } => Self::Stopped { stop, last: last.map(Box::new) },
        }
    }
}

/// A `google.rpc.Status` in words. Its message can be generic, so each detail follows on a line.
pub(super) fn explain(status: &Json) -> String {
    let mut lines = vec![text(&status["message"]).to_owned()];
    for detail in items(&status["details"]) {
        let pairs = |list: &str, first: &str, second: &str| -> Vec<String> {
            items(&detail[list])
                .iter()
                .map(|item| format!("  {}: {}", text(&item[first]), text(&item[second])))
                .collect()
        };
        match text(&detail["@type"]).rsplit('.').next() {
            Some("BadRequest") => lines.extend(pairs("fieldViolations", "field", "description")),
            Some("PreconditionFailure" | "QuotaFailure") => {
                lines.extend(pairs("violations", "subject", "description"))
            }
            Some("Help") => lines.extend(pairs("links", "description", "url")),
            Some("ErrorInfo") => {
                lines.push(format!("  reason: {}", text(&detail["reason"])));
                let metadata = detail["metadata"].as_object().into_iter().flatten();
                lines.extend(metadata.map(|(key, value)| format!("  {key}: {}", text(value))));
            }
            _ => {}
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refused(code: u16, explanation: &str) -> Error {
        Error::Refused {
            code,
            status: String::new(),
            explanation: explanation.into(),
            retry_after: Duration::ZERO,
        }
    }

    #[test]
    fn only_a_per_minute_quota_makes_a_403_worth_retrying() {
        assert!(
            refused(403, "Quota exceeded for metric 'Writes' and limit 'Writes per minute'")
                .retry_after()
                .is_some()
        );
        assert!(
            refused(403, "Quota exceeded for metric 'Writes' and limit 'Writes per day'")
                .retry_after()
                .is_none()
        );
        assert!(refused(403, "Permission denied").retry_after().is_none());
    }

    #[test]
    fn a_server_error_leaves_a_write_in_doubt_and_throttling_does_not() {
        let in_doubt: Vec<_> = [400, 408, 409, 429, 500, 503]
            .into_iter()
            .filter(|code| refused(*code, "").is_in_doubt())
            .collect();
        assert_eq!(in_doubt, [408, 500, 503]);
    }

    #[test]
    fn details_follow_the_message() {
        let status = json!({"message": "Invalid.", "details": [
            {"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": [{"field": "a.b", "description": "too long"}]},
            {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "SERVICE_DISABLED", "metadata": {"service": "run"}},
            7,
        ]});
        assert_eq!(explain(&status), "Invalid.\n  a.b: too long\n  reason: SERVICE_DISABLED\n  service: run");
    }
}
