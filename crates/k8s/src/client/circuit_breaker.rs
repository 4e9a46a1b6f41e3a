//! Tracks outages across requests, so that one is waited out once, and not once for each resource.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::error::Failure;
use super::request::RequestClass;
use super::retry_policy::READ_RETRY;

/// For how long a cluster that has never answered is tried. Its address is most likely wrong.
const FIRST_CONTACT_RETRY: Duration = Duration::from_secs(4);

/// For how long after its last failure an outage is taken to go on.
const COOLDOWN: Duration = Duration::from_secs(10);

/// Shared by all requests to one cluster.
#[derive(Default)]
pub(super) struct CircuitBreaker(Mutex<State>);

#[derive(Default)]
struct State {
    has_answered: bool,
    outage: Option<Outage>,
}

struct Outage {
    began: Instant,
    last_seen: Instant,
    /// The last failure, or `None` if that was a 5xx reply.
    no_reply: Option<Failure>,
}

impl State {
    fn prolong_outage(&mut self, began: Instant, no_reply: Option<Failure>) {
        let ongoing = self.outage.take().filter(|outage| began < outage.last_seen + COOLDOWN);
        let began = ongoing.map_or(began, |outage| outage.began);
        self.outage = Some(Outage { began, last_seen: Instant::now(), no_reply });
    }

    fn long_outage(&self, class: RequestClass) -> Option<&Outage> {
        let limit = match class {
            _ if !self.has_answered => FIRST_CONTACT_RETRY,
            RequestClass::BestEffort | RequestClass::Read | RequestClass::DryRun => READ_RETRY,
            RequestClass::RequiredRead | RequestClass::Write => return None,
        };
        self.outage.as_ref().filter(|outage| {
            outage.last_seen - outage.began >= limit && outage.last_seen.elapsed() < COOLDOWN
        })
    }
}

impl CircuitBreaker {
    /// A 5xx reply counts as an outage, since a gateway whose cluster is away gives one for every request.
    pub(super) fn record_reply(&self, began: Instant, code: u16) {
        let mut state = self.state();
        state.has_answered = true;
        if matches!(code, 500 | 502..=504) { state.prolong_outage(began, None) } else { state.outage = None }
    }

    /// Notes an attempt, begun at `began`, that got no answer of any kind.
    pub(super) fn record_no_reply(&self, began: Instant, failure: &Failure) {
        self.state().prolong_outage(began, Some(failure.clone()));
    }

    /// Whether an outage has gone on too long for such a request to be retried.
    pub(super) fn is_open(&self, class: RequestClass) -> bool {
        self.state().long_outage(class).is_some()
    }

    /// The failure to give without sending anything, if the cluster has long given no reply at all. A run of 5xx
    /// replies still allows one attempt, since the fault may lie with one API only.
    pub(super) fn fail_fast(&self, class: RequestClass) -> Option<Failure> {
        self.state().long_outage(class)?.no_reply.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    async fn fail_for(breaker: &CircuitBreaker, seconds: u64) {
        for _ in 0..seconds {
            let began = Instant::now();
            sleep(Duration::from_secs(1)).await;
            breaker.record_no_reply(began, &Failure::Unreachable { peer: "a".into(), cause: "b".into() });
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_cluster_that_never_answered_is_given_up_for_all_requests_and_later_tried_again() {
        let breaker = CircuitBreaker::default();
        fail_for(&breaker, 3).await;
        assert!(breaker.fail_fast(RequestClass::Write).is_none());
        fail_for(&breaker, 1).await;
        assert!(breaker.fail_fast(RequestClass::Write).is_some());
        sleep(COOLDOWN).await;
        assert!(breaker.fail_fast(RequestClass::Write).is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_outage_ends_reads_but_not_writes() {
        let breaker = CircuitBreaker::default();
        breaker.record_reply(Instant::now(), 200);
        fail_for(&breaker, 39).await;
        assert!(breaker.fail_fast(RequestClass::Read).is_none());
        fail_for(&breaker, 1).await;
        assert!(breaker.fail_fast(RequestClass::Read).is_some());
        assert!(breaker.fail_fast(RequestClass::Write).is_none());
        breaker.record_reply(Instant::now(), 200);
        assert!(breaker.fail_fast(RequestClass::Read).is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn after_a_long_run_of_503s_a_read_gets_one_attempt() {
        let breaker = CircuitBreaker::default();
        for _ in 0..=40 {
            breaker.record_reply(Instant::now(), 503);
            sleep(Duration::from_secs(1)).await;
        }
        assert!(breaker.is_open(RequestClass::Read) && breaker.fail_fast(RequestClass::Read).is_none());
    }
}
