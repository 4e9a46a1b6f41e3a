//! Writes that must not take effect twice. MRS has no idempotency keys.

use std::time::Duration;

use jiff::Timestamp;
use operation::Deadline;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Api, Error, GRACE, Request, polling};

/// How long the service may take to show a write.
pub const SETTLING_TIME: Duration = Duration::from_secs(30);
/// How often a write is sent in all, when each one is lost and has no effect.
pub const MOST_SENDS: usize = 3;

/// When a write was sent, in Unix seconds. It is kept in state, so that a later run knows whether the
/// service has had time to show the write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentAt(i64);

impl SentAt {
    pub fn now() -> Self {
        Self(Timestamp::now().as_second())
    }

    /// What is left of [`SETTLING_TIME`]. It is all of it if this machine's clock is behind the sender's.
    fn time_to_settle(self) -> Duration {
        let elapsed = u64::try_from(Self::now().0.saturating_sub(self.0)).unwrap_or(0);
        SETTLING_TIME.saturating_sub(Duration::from_secs(elapsed))
    }
}

impl Api<'_> {
    /// Makes a call that is sent again only after a clear refusal. [`Error::is_ambiguous`] tells whether a
    /// failed one may have been carried out.
    pub(super) async fn call_once(&self, request: Request) -> Result<Json, Error> {
        self.retry(false, || async {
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

    /// Polls with `look` for the effect of a write, until the service has had time to show it.
    /// `None` means that the write had no effect. After an error it is still in doubt.
    pub async fn find_write<T, F>(&self, sent_at: SentAt, look: impl Fn() -> F) -> Result<Option<T>, Error>
    where
        F: Future<Output = Result<Option<T>, Error>>,
    {
        let settling = Deadline::grace(sent_at.time_to_settle());
        let mut pauses = polling();
        loop {
            let is_last = settling.check().is_err();
            let found = match look().await {
                Err(error) if error.is_inconclusive() && !is_last => None,
                other => other?,
            };
            if found.is_some() || is_last {
                return Ok(found);
            }
            self.deadline.sleep(pauses.pause().min(settling.remaining())).await?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_settles_in_bounded_time_whatever_the_clocks_say() {
        assert_eq!(SentAt(i64::MIN).time_to_settle(), Duration::ZERO);
        assert_eq!(SentAt(SentAt::now().0 - 31).time_to_settle(), Duration::ZERO);
        assert_eq!(SentAt(i64::MAX).time_to_settle(), SETTLING_TIME);
    }
}
