//! What templates can ask of the world: the cluster, random numbers and the time.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value as Json;

use super::{Capabilities, RenderError};

/// The cluster that a chart is rendered for. The methods may block. [`Capabilities`] alone are a cluster with no objects.
pub trait Cluster: Send {
    /// `.Capabilities`. It is asked once.
    fn capabilities(&mut self) -> Result<Capabilities, String>;

    /// The function `lookup`: an object, or a list. `None` if there is no such object.
    fn lookup(&mut self, _lookup: Lookup) -> Result<Option<Json>, String> {
        Ok(None)
    }

    /// Is told which APIs the templates asked about, even if they failed.
    fn note_asked_apis(&mut self, _apis: BTreeSet<String>) {}
}

/// One call of the function `lookup`.
#[derive(Clone, Debug)]
pub struct Lookup {
    /// The file that is being rendered.
    pub template: String,
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// Empty for all namespaces, or for a cluster-wide kind.
    pub namespace: String,
    /// Empty for a list.
    pub name: String,
}

/// What one rendering has come to, for the parts of it that the engine keeps apart.
#[derive(Clone, Default)]
pub(super) struct Trace(Arc<Mutex<Traced>>);

#[derive(Default)]
pub(super) struct Traced {
    pub template: String,
    pub asked_apis: BTreeSet<String>,
}

impl Trace {
    pub fn lock(&self) -> MutexGuard<'_, Traced> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
    trace: Trace,
}

impl<'a> Host<'a> {
    pub fn new(cluster: &'a mut dyn Cluster, entropy: Entropy, trace: Trace) -> Self {
        let fixed = match entropy {
            Entropy::System => None,
            Entropy::Fixed { seed, now } => Some((fastrand::Rng::with_seed(seed), now)),
        };
        Self { cluster, fixed, has_failed: false, trace }
    }

    /// Fails if any value that was handed out as random is not.
    pub fn finish(self) -> Result<(), RenderError> {
        self.cluster.note_asked_apis(std::mem::take(&mut self.trace.lock().asked_apis));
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
        let [api_version, kind, namespace, name] = [api_version, kind, namespace, name].map(Into::into);
        let template = self.trace.lock().template.clone();
        self.cluster.lookup(Lookup { template, api_version, kind, namespace, name })
    }
}
