//! Trying again, politely, until a deadline.

use std::{fmt, time::Duration};

use crate::{Deadline, Stop};

/// Pauses that double up to a ceiling, with jitter so that parallel resources do not march in step.
#[derive(Clone, Debug)]
pub struct Backoff {
    next: Duration,
    ceiling: Duration,
}

impl Default for Backoff {
    fn default() -> Self {
        Self::new(Duration::from_millis(200), Duration::from_secs(8))
    }
}

impl Backoff {
    /// Pauses of about `first`, then twice that, and so on up to `ceiling`.
    pub fn new(first: Duration, ceiling: Duration) -> Self {
        Self { next: first, ceiling }
    }

    /// The next pause: from half its nominal length to all of it.
    pub fn pause(&mut self) -> Duration {
        let nominal = self.next;
        self.next = nominal.saturating_mul(2).min(self.ceiling);
        nominal.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}

/// An error that may pass.
pub trait Transient: fmt::Display {
    /// The least to wait before trying again (zero unless the service asked for more), or `None`
    /// if trying again is useless or unsafe.
    fn retry_after(&self) -> Option<Duration>;
}

/// Why [`retry`] has no result.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum GaveUp<E: fmt::Display> {
    /// An error that will not pass.
    #[error("{0}")]
    Failed(E),
    /// The deadline ended, perhaps with an attempt under way.
    #[error("{stop}{}", .last.as_ref().map(|last| format!("; the last error was: {last}")).unwrap_or_default())]
    Stopped {
        /// What ended it.
        stop: Stop,
        /// The latest passing error.
        last: Option<E>,
    },
}

/// Repeats `attempt` while it fails in a way that may pass. Errors are logged, so they must hold
/// no secret.
pub async fn retry<T, E: Transient, F: Future<Output = Result<T, E>>>(
    deadline: &Deadline,
    mut attempt: impl FnMut() -> F,
) -> Result<T, GaveUp<E>> {
    let mut backoff = Backoff::default();
    let mut last = None;
    loop {
        let error = match deadline.bound(attempt()).await {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(error)) => error,
            Err(stop) => return Err(GaveUp::Stopped { stop, last }),
        };
        let Some(least) = error.retry_after() else { return Err(GaveUp::Failed(error)) };
        let pause = backoff.pause().max(least);
        log::debug!("trying again in {pause:.1?} after: {error}");
        last = Some(error);
        if let Err(stop) = deadline.sleep(pause).await {
            return Err(GaveUp::Stopped { stop, last });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use tokio::time::Instant;

    use super::*;

    #[derive(Debug, PartialEq, thiserror::Error)]
    #[error("status {0}")]
    struct Status(u16);

    impl Transient for Status {
        fn retry_after(&self) -> Option<Duration> {
            match self.0 {
                429 => Some(Duration::from_secs(20)),
                503 => Some(Duration::ZERO),
                _ => None,
            }
        }
    }

    async fn outcome(answers: &[u16]) -> Result<(), GaveUp<Status>> {
        let mut answers =
            answers.iter().cycle().map(|&code| if code == 200 { Ok(()) } else { Err(Status(code)) });
        retry(&Deadline::grace(Duration::from_secs(60)), || ready(answers.next().unwrap())).await
    }

    #[tokio::test(start_paused = true)]
    async fn passing_errors_are_waited_out_as_long_as_the_service_asks() {
        let started = Instant::now();
        assert_eq!(outcome(&[503, 429, 200]).await, Ok(()));
        assert_eq!(started.elapsed().as_secs(), 20);
    }

    #[tokio::test(start_paused = true)]
    async fn a_lasting_error_ends_it_at_once() {
        assert_eq!(outcome(&[403, 200]).await, Err(GaveUp::Failed(Status(403))));
    }

    #[tokio::test(start_paused = true)]
    async fn a_timeout_names_the_last_error() {
        let error = outcome(&[503]).await.unwrap_err();
        assert_eq!(error.to_string(), "timed out after 1m; the last error was: status 503");
    }
}
