//! The body of a reply, read within bounds.

use std::io::Read;
use std::time::Duration;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::time::timeout;

use super::fault;
use super::pool::Lease;
use crate::client::error::Failure;

/// The API server itself ends any request but a watch after a minute.
const MAX_DURATION: Duration = Duration::from_secs(60);

pub(in crate::client) struct Body {
    pub(super) incoming: Incoming,
    pub(super) is_gzip: bool,
    pub(super) peer: String,
    pub(super) _lease: Lease,
}

impl Body {
    /// The next piece of a stream, or `None` once it has ended in whatever way. Dropping the future loses nothing.
    pub async fn chunk(&mut self) -> Option<Bytes> {
        Some(self.incoming.frame().await?.ok()?.into_data().unwrap_or_default())
    }

    /// All of it, decompressed. `max_bytes` holds both before and after decompression.
    pub async fn read(self, max_bytes: usize, idle_timeout: Duration) -> Result<Vec<u8>, Failure> {
        let limits = Limits { peer: &self.peer, max_bytes, idle_timeout };
        let bytes = limits.collect(self.incoming).await?;
        if self.is_gzip && !bytes.is_empty() { limits.gunzip(&bytes) } else { Ok(bytes) }
    }
}

struct Limits<'a> {
    peer: &'a str,
    max_bytes: usize,
    idle_timeout: Duration,
}

impl Limits<'_> {
    async fn collect(
        &self,
        mut body: impl hyper::body::Body<Data = Bytes, Error = hyper::Error> + Unpin,
    ) -> Result<Vec<u8>, Failure> {
        let reading = async {
            let mut bytes = Vec::new();
            let timed_out = |_| fault::timed_out(self.peer, self.idle_timeout);
            while let Some(frame) = timeout(self.idle_timeout, body.frame()).await.map_err(timed_out)? {
                let chunk = frame
                    .map_err(|error| fault::classify(self.peer, &error))?
                    .into_data()
                    .unwrap_or_default();
                self.check_size(bytes.len() + chunk.len())?;
                bytes.extend_from_slice(&chunk);
            }
            Ok(bytes)
        };
        let endless = |_| self.no_reply(format!("its answer did not end within {}s", MAX_DURATION.as_secs()));
        timeout(MAX_DURATION, reading).await.map_err(endless)?
    }

    fn gunzip(&self, compressed: &[u8]) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        let mut decoder = MultiGzDecoder::new(compressed).take(self.max_bytes as u64 + 1);
        decoder
            .read_to_end(&mut bytes)
            .map_err(|error| self.no_reply(format!("its gzip is damaged: {error}")))?;
        self.check_size(bytes.len()).map(|()| bytes)
    }

    fn check_size(&self, size: usize) -> Result<(), Failure> {
        if size <= self.max_bytes {
            return Ok(());
        }
        Err(Failure::OverLimit { excess: format!("is larger than {} MiB", self.max_bytes >> 20) })
    }

    fn no_reply(&self, cause: String) -> Failure {
        Failure::NoReply { peer: self.peer.into(), cause }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use futures_util::{StreamExt, stream};
    use http_body_util::StreamBody;
    use hyper::body::Frame;

    use super::*;

    const LIMITS: Limits =
        Limits { peer: "a.test", max_bytes: 1 << 20, idle_timeout: Duration::from_secs(25) };

    #[tokio::test(start_paused = true)]
    async fn a_body_that_floods_drips_or_stalls_is_given_up() {
        for (size, seconds, problem) in
            [(1 << 16, 0, "larger than 1 MiB"), (1, 1, "did not end within 60s"), (1, 26, "silent for 25s")]
        {
            let frames = stream::repeat(()).then(|()| async move {
                tokio::time::sleep(Duration::from_secs(seconds)).await;
                Ok(Frame::data(vec![b' '; size].into()))
            });
            let error = LIMITS.collect(StreamBody::new(frames.boxed())).await.unwrap_err().to_string();
            assert!(error.contains(problem), "{error}");
        }
    }

    #[test]
    fn the_size_limit_holds_after_decompression() {
        let gzip = |size| {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(&vec![b' '; size]).and_then(|()| encoder.finish()).unwrap()
        };
        assert_eq!(LIMITS.gunzip(&gzip(1 << 20)).unwrap().len(), 1 << 20);
        assert!(matches!(LIMITS.gunzip(&gzip((1 << 20) + 1)), Err(Failure::OverLimit { .. })));
        assert!(matches!(LIMITS.gunzip(&gzip(1000)[..15]), Err(Failure::NoReply { .. })));
    }
}
