//! Decides which failures are retried, and for how long.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::error::Failure;
use super::request::Purpose;

/// For a cluster that has never answered, whose address is most likely wrong.
const FIRST_CONTACT: Duration = Duration::from_secs(4);

/// For faults that are usually lasting, but may be a gateway or a controller catching up.
pub(super) const BRIEF: Duration = Duration::from_secs(8);

/// For reads. With the last pause and attempt, that is under a minute.
const READ: Duration = Duration::from_secs(40);
const READ_WITH_LAST_ATTEMPT: Duration = Duration::from_secs(52);

/// How long the server may stay silent in one attempt.
const FIRST_SILENCE: Duration = Duration::from_secs(10);
const READ_SILENCE: Duration = Duration::from_secs(25);
/// The server itself gives up a write after 34 seconds.
const WRITE_SILENCE: Duration = Duration::from_secs(40);

/// For how long after its last failure an outage is taken to go on.
const MEMORY: Duration = Duration::from_secs(10);

/// A pod or a quota in a new namespace must wait for a controller.
const NAMESPACE_NOT_READY: [&str; 2] = ["error looking up service account", "status unknown for quota"];

/// How long a request may go on failing so. `None` is until its deadline.
pub(super) fn limit(failure: &Failure, purpose: Purpose, login_may_recover: bool) -> Option<Duration> {
    let for_outage = match purpose {
        Purpose::Extra => Some(Duration::from_secs(1)),
        Purpose::Read | Purpose::DryRun => Some(READ),
        Purpose::Follow | Purpose::Write => None,
    };
    let never = Some(Duration::ZERO);
    match failure {
        Failure::Unreachable { .. } | Failure::Unanswered { .. } => for_outage,
        Failure::Access(error) if error.may_pass() => for_outage,
        Failure::Access(_) | Failure::Unauthorized(_) if login_may_recover => Some(BRIEF),
        Failure::Refused { status, .. } if status.is_lasting_fault() => never,
        // A plan is no reason to wait for a webhook, which the apply may be about to start.
        Failure::Refused { status, .. } if purpose == Purpose::DryRun && status.mentions(&["webhook"]) => {
            never
        }
        Failure::Refused { status, .. }
            if purpose == Purpose::Write && status.mentions(&NAMESPACE_NOT_READY) =>
        {
            Some(BRIEF)
        }
        _ if matches!(failure.code(), Some(408 | 429 | 500 | 502..=504 | 520..=599)) => for_outage,
        _ => never,
    }
}

/// What all requests have learnt of the cluster, so that an outage is waited out once, not once per resource.
#[derive(Default)]
pub(super) struct Health(Mutex<Record>);

#[derive(Default)]
struct Record {
    has_answered: bool,
    outage: Option<Outage>,
}

struct Outage {
    began: Instant,
    last_seen: Instant,
    /// The last failure, unless that was an answer.
    silence: Option<Failure>,
}

impl Record {
    fn prolong_outage(&mut self, began: Instant, silence: Option<Failure>) {
        let ongoing = self.outage.take().filter(|outage| began < outage.last_seen + MEMORY);
        let began = ongoing.map_or(began, |outage| outage.began);
        self.outage = Some(Outage { began, last_seen: Instant::now(), silence });
    }

    fn long_outage(&self, purpose: Purpose) -> Option<&Outage> {
        let limit = match purpose {
            _ if !self.has_answered => FIRST_CONTACT,
            Purpose::Extra | Purpose::Read | Purpose::DryRun => READ,
            Purpose::Follow | Purpose::Write => return None,
        };
        self.outage
            .as_ref()
            .filter(|outage| outage.last_seen - outage.began >= limit && outage.last_seen.elapsed() < MEMORY)
    }
}

impl Health {
    /// A gateway whose cluster is away answers every request with one of these codes.
    pub(super) fn note_answer(&self, began: Instant, code: u16) {
        let mut record = self.record();
        record.has_answered = true;
        if matches!(code, 500 | 502..=504) {
            record.prolong_outage(began, None)
        } else {
            record.outage = None
        }
    }

    /// Notes an attempt, begun at `began`, that got no answer of any kind.
    pub(super) fn note_silence(&self, began: Instant, failure: &Failure) {
        if !matches!(failure, Failure::Untrusted { .. }) {
            self.record().prolong_outage(began, Some(failure.clone()));
        }
    }

    /// Whether an outage has gone on too long for such a request to be retried.
    pub(super) fn is_hopeless(&self, purpose: Purpose) -> bool {
        self.record().long_outage(purpose).is_some()
    }

    /// The outage's failure, if the request is not worth even one attempt. After an answer it always is,
    /// since the fault may lie with one API only.
    pub(super) fn foregone_failure(&self, purpose: Purpose) -> Option<Failure> {
        self.record().long_outage(purpose)?.silence.clone()
    }

    /// How long the next attempt may go without a byte, when the request has taken `elapsed` so far.
    pub(super) fn silence(&self, purpose: Purpose, elapsed: Duration) -> Duration {
        match purpose {
            Purpose::Write => WRITE_SILENCE,
            _ if !self.record().has_answered => FIRST_SILENCE,
            Purpose::Extra => FIRST_SILENCE,
            Purpose::Follow => READ_SILENCE,
            Purpose::Read | Purpose::DryRun => {
                READ_WITH_LAST_ATTEMPT.saturating_sub(elapsed).clamp(Duration::from_secs(2), READ_SILENCE)
            }
        }
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::client::Status;

    fn refused(code: u16, message: &str) -> Failure {
        Failure::Refused {
            status: Status { code, message: message.into(), ..Status::default() }.into(),
            note: String::new(),
        }
    }

    async fn fail_for(health: &Health, seconds: u64) {
        for _ in 0..seconds {
            let began = Instant::now();
            sleep(Duration::from_secs(1)).await;
            health.note_silence(began, &Failure::Unreachable { peer: "a".into(), cause: "b".into() });
        }
    }

    #[test]
    fn passing_faults_hold_up_a_write_until_its_deadline_and_a_read_for_under_a_minute() {
        for code in [429, 500, 502, 503, 504] {
            assert_eq!(limit(&refused(code, ""), Purpose::Write, false), None);
            assert!(
                limit(&refused(code, ""), Purpose::Read, false).is_some_and(|limit| limit.as_secs() < 60)
            );
        }
    }

    #[test]
    fn lasting_faults_are_not_retried() {
        let malformed = refused(500, "failed to create typed patch object");
        for failure in [refused(403, ""), refused(409, ""), refused(422, ""), refused(501, ""), malformed] {
            assert_eq!(limit(&failure, Purpose::Write, true), Some(Duration::ZERO), "{failure}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_cluster_that_never_answered_is_given_up_for_all_requests_and_later_tried_again() {
        let health = Health::default();
        fail_for(&health, 3).await;
        assert!(health.foregone_failure(Purpose::Write).is_none());
        fail_for(&health, 1).await;
        assert!(health.foregone_failure(Purpose::Write).is_some());
        sleep(MEMORY).await;
        assert!(health.foregone_failure(Purpose::Write).is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_outage_ends_reads_but_not_writes() {
        let health = Health::default();
        health.note_answer(Instant::now(), 200);
        fail_for(&health, 39).await;
        assert!(health.foregone_failure(Purpose::Read).is_none());
        fail_for(&health, 1).await;
        assert!(health.foregone_failure(Purpose::Read).is_some());
        assert!(health.foregone_failure(Purpose::Write).is_none());
        health.note_answer(Instant::now(), 200);
        assert!(health.foregone_failure(Purpose::Read).is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn after_a_long_run_of_503s_a_read_gets_one_attempt() {
        let health = Health::default();
        for _ in 0..=40 {
            health.note_answer(Instant::now(), 503);
            sleep(Duration::from_secs(1)).await;
        }
        assert!(health.is_hopeless(Purpose::Read) && health.foregone_failure(Purpose::Read).is_none());
    }
}
