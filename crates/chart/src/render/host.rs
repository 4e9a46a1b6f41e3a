//! What templates can ask of the world: the cluster, random numbers and the time.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value as Json;

use super::{Capabilities, RenderError};

/// The cluster that a chart is rendered for. The methods may block. [`Capabilities`] alone are a cluster with no objects.
pub trait Cluster: Send {
    /// `.Capabilities`. It is asked once.
    fn capabilities(&mut self) -> Result<Capabilities, String>;

    /// The function `lookup`: an object, or a list if `name` is empty. `None` if there is no such object.
    fn lookup(
        &mut self,
        _api_version: &str,
        _kind: &str,
        _namespace: &str,
        _name: &str,
    ) -> Result<Option<Json>, String> {
        Ok(None)
    }
}

impl Cluster for Capabilities {
    fn capabilities(&mut self) -> Result<Capabilities, String> {
        Ok(self.clone())
    }
}

/// Where random values and the time come from.
#[derive(Clone, Copy, Debug)]
pub enum Entropy {
    /// The operating system.
    System,
    /// The same output each time, to find out what a chart generates. Such passwords and keys must never be used.
    Fixed {
        /// Decides every random value.
        seed: u64,
        /// What `now` gives.
        now: Timestamp,
    },
}

pub(super) struct Host<'a> {
    cluster: &'a mut dyn Cluster,
    fixed: Option<(fastrand::Rng, Timestamp)>,
    has_failed: bool,
}

impl<'a> Host<'a> {
    pub fn new(cluster: &'a mut dyn Cluster, entropy: Entropy) -> Self {
        let fixed = match entropy {
            Entropy::System => None,
            Entropy::Fixed { seed, now } => Some((fastrand::Rng::with_seed(seed), now)),
        };
        Self { cluster, fixed, has_failed: false }
    }

    /// Fails if any value that was handed out as random is not.
    pub fn finish(self) -> Result<(), RenderError> {
        if self.has_failed { Err(RenderError::Random) } else { Ok(()) }
    }
}

impl gotemplate::Host for Host<'_> {
    fn fill_random(&mut self, bytes: &mut [u8]) {
        if let Some((rng, _)) = &mut self.fixed {
            rng.fill(bytes);
        } else if aws_lc_rs::rand::fill(bytes).is_err() {
            self.has_failed = true;
            // The output is thrown away, but a search for a prime would never end on constant bytes.
            fastrand::fill(bytes);
        }
    }

    fn is_seeded(&self) -> bool {
        self.fixed.is_some()
    }

    fn now(&mut self) -> Timestamp {
        self.fixed.as_ref().map_or_else(Timestamp::now, |(_, now)| *now)
    }

    fn time_zone(&self) -> TimeZone {
        TimeZone::try_system().unwrap_or(TimeZone::UTC)
    }

    fn lookup(
        &mut self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Json>, String> {
        self.cluster.lookup(api_version, kind, namespace, name)
    }
}
