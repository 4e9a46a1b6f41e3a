//! How long an operation may take, and the user's right to cut it short.

use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{Call, format_duration};

/// Why something ended before it was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The user pressed Ctrl-C.
    #[error("interrupted")]
    Interrupted,
    /// This much time was allowed, and has passed.
    #[error("timed out after {}", format_duration(*.0))]
    TimedOut(Duration),
}

/// A time limit that Ctrl-C also ends.
#[derive(Clone, Debug)]
pub struct Deadline {
    interrupt: CancellationToken,
    started: Instant,
    limit: Duration,
}

impl Deadline {
    /// Ends `limit` from now, or when `call` is interrupted.
    pub fn new(call: &Call, limit: Duration) -> Self {
        Self { interrupt: call.cancellation().clone(), started: Instant::now(), limit }
    }

    /// Ends `limit` from now, whatever the user presses. For the short work that must follow a
    /// timeout or Ctrl-C, such as finding out whether a write arrived.
    pub fn grace(limit: Duration) -> Self {
        Self::new(&Call::default(), limit)
    }

    /// This deadline, or `limit` from now if that is sooner.
    #[must_use]
    pub fn capped(&self, limit: Duration) -> Self {
        if limit < self.remaining() {
            Self { started: Instant::now(), limit, ..self.clone() }
        } else {
            self.clone()
        }
    }

    /// The time left.
    pub fn remaining(&self) -> Duration {
        self.limit.saturating_sub(self.started.elapsed())
    }

    /// Fails if it has ended.
    pub fn check(&self) -> Result<(), Stop> {
        if self.interrupt.is_cancelled() {
            Err(Stop::Interrupted)
        } else if self.remaining().is_zero() {
            Err(Stop::TimedOut(self.limit))
        } else {
            Ok(())
        }
    }

    /// Runs `work`, and drops it if the deadline ends first. It is not begun after the end.
    pub async fn bound<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        self.check()?;
        tokio::select! {
            biased;
            done = work => Ok(done),
            () = self.interrupt.cancelled() => Err(Stop::Interrupted),
            () = tokio::time::sleep(self.remaining()) => Err(Stop::TimedOut(self.limit)),
        }
    }

    /// Pauses, no longer than the deadline allows.
    pub async fn sleep(&self, pause: Duration) -> Result<(), Stop> {
        self.bound(tokio::time::sleep(pause)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[tokio::test(start_paused = true)]
    async fn the_sooner_limit_ends_it() {
        let deadline = Deadline::new(&Call::default(), 2 * MINUTE);
        assert_eq!(deadline.capped(MINUTE).sleep(5 * MINUTE).await, Err(Stop::TimedOut(MINUTE)));
        assert_eq!(deadline.capped(9 * MINUTE).sleep(5 * MINUTE).await, Err(Stop::TimedOut(2 * MINUTE)));
    }

    #[tokio::test(start_paused = true)]
    async fn ctrl_c_ends_it_and_begins_nothing_more() {
        let call = Call::default();
        let deadline = Deadline::new(&call, Duration::MAX);
        let (slept, ()) = tokio::join!(deadline.sleep(MINUTE), async { call.cancellation().cancel() });
        assert_eq!(slept, Err(Stop::Interrupted));
        assert_eq!(deadline.bound(async {}).await, Err(Stop::Interrupted));
    }
}
