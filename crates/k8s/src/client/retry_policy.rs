//! Decides which failures are retried, and for how long.

use std::time::Duration;

use super::error::Failure;
use super::request::RequestClass;

/// For faults that are usually permanent, but may be a gateway or a controller catching up.
pub(super) const BRIEF_RETRY: Duration = Duration::from_secs(8);

/// For reads. With the last pause and attempt, that is under a minute.
pub(super) const READ_RETRY: Duration = Duration::from_secs(40);
const READ_WITH_LAST_ATTEMPT: Duration = Duration::from_secs(52);

/// How long the server may stay silent in one attempt. It may queue any request for 15 seconds.
const BEST_EFFORT_TIMEOUT: Duration = Duration::from_secs(20);
const READ_TIMEOUT: Duration = Duration::from_secs(25);
/// The server itself gives up a write after 34 seconds.
const WRITE_TIMEOUT: Duration = Duration::from_secs(40);

/// A pod or a quota in a new namespace must wait for a controller.
const NAMESPACE_NOT_READY: [&str; 2] = ["error looking up service account", "status unknown for quota"];

/// For how long a request that fails in this way is retried. `None` is until its deadline.
pub(super) fn limit(failure: &Failure, class: RequestClass, auth_may_recover: bool) -> Option<Duration> {
    let for_outage = match class {
        RequestClass::BestEffort => Some(Duration::from_secs(1)),
        RequestClass::Read | RequestClass::DryRun => Some(READ_RETRY),
        RequestClass::RequiredRead | RequestClass::Write => None,
    };
    let never = Some(Duration::ZERO);
    match failure {
        Failure::Unreachable { .. } | Failure::NoReply { .. } => for_outage,
        Failure::Config(error) if error.is_transient() => for_outage,
        Failure::Config(_) | Failure::Unauthorized(_) if auth_may_recover => Some(BRIEF_RETRY),
        Failure::Refused { status, .. } if status.is_permanent() => never,
        // A plan is no reason to wait for a webhook, which the apply may be about to start.
        Failure::Refused { status, .. } if class == RequestClass::DryRun && status.mentions(&["webhook"]) => {
            never
        }
        // Nor is a refresh, where the webhook converts the object.
        Failure::Refused { status, .. }
            if class == RequestClass::Read && status.mentions(&["conversion webhook for"]) =>
        {
            Some(BRIEF_RETRY)
        }
        Failure::Refused { status, .. }
            if class == RequestClass::Write && status.mentions(&NAMESPACE_NOT_READY) =>
        {
            Some(BRIEF_RETRY)
        }
        _ if matches!(failure.code(), Some(408 | 429 | 500 | 502..=504 | 520..=599)) => for_outage,
        _ => never,
    }
}

/// How long the next attempt may go without a byte, when the request has taken `elapsed` so far.
pub(super) fn idle_timeout(class: RequestClass, elapsed: Duration) -> Duration {
    match class {
        RequestClass::Write => WRITE_TIMEOUT,
        RequestClass::BestEffort => BEST_EFFORT_TIMEOUT,
        RequestClass::RequiredRead => READ_TIMEOUT,
        RequestClass::Read | RequestClass::DryRun => {
            READ_WITH_LAST_ATTEMPT.saturating_sub(elapsed).clamp(Duration::from_secs(2), READ_TIMEOUT)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::Status;

    fn refused(code: u16, message: &str) -> Failure {
        Failure::Refused {
            status: Status::parse(code, &json!({"kind": "Status", "message": message}), &Default::default())
                .unwrap()
                .into(),
            note: String::new(),
        }
    }

    #[test]
    fn transient_faults_hold_up_a_write_until_its_deadline_and_a_read_for_under_a_minute() {
        for code in [429, 500, 502, 503, 504] {
            assert_eq!(limit(&refused(code, ""), RequestClass::Write, false), None);
            assert!(
                limit(&refused(code, ""), RequestClass::Read, false)
                    .is_some_and(|limit| limit.as_secs() < 60)
            );
        }
    }

    #[test]
    fn permanent_faults_are_not_retried() {
        let malformed = refused(500, "failed to create typed patch object");
        for failure in [refused(403, ""), refused(409, ""), refused(422, ""), refused(501, ""), malformed] {
            assert_eq!(limit(&failure, RequestClass::Write, true), Some(Duration::ZERO), "{failure}");
        }
    }
}
