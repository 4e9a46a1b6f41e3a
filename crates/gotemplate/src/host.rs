//! What templates take from the world outside.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// The source of all that a template cannot work out from its data.
pub trait Host {
    /// Supplies all randomness, that of passwords and private keys included.
    fn fill_random(&mut self, bytes: &mut [u8]);

    /// Whether the same bytes from [`Host::fill_random`] must give the same output.
    ///
    /// Such a host gets an ECDSA key where a template asks for an RSA one. aws-lc makes those only from its own
    /// randomness, and slowly, and a seeded key is never used.
    fn is_seeded(&self) -> bool {
        false
    }

    /// The current time.
    fn now(&mut self) -> Timestamp;

    /// The zone that Go calls `Local`.
    fn time_zone(&self) -> TimeZone {
        TimeZone::UTC
    }

    /// Reads an object from the cluster, or a list if `name` is empty. `None` means that there is none.
    fn lookup(
        &mut self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<serde_json::Value>, String> {
        let _ = (api_version, kind, namespace, name);
        Ok(None)
    }
}

impl dyn Host + '_ {
    pub(crate) fn random_bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill_random(&mut bytes);
        bytes
    }

    /// A number in `0..bound`, with a bias below 2⁻⁶⁴.
    pub(crate) fn random_below(&mut self, bound: u64) -> u64 {
        (u128::from_le_bytes(self.random_bytes()) % u128::from(bound.max(1))) as u64
    }
}
