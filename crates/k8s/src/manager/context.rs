//! What an operation works with.

use std::time::Duration;

use base::{Call, Deadline};

use super::AdmissionChanges;
use crate::client::Api;
use crate::core::drift::Policy;

/// Carries out the operations of one call from the CLI, within one deadline.
#[derive(Clone)]
pub struct Manager<'a> {
    /// The cluster.
    pub cluster: &'a dyn Api,
    /// Tells of Ctrl-C, and takes the server's warnings.
    pub call: &'a Call,
    /// When to give up.
    pub deadline: Deadline,
    /// Whether the user chose that deadline, and so means it for a webhook that is down too.
    pub has_timeout: bool,
    /// The provider block's choices.
    pub settings: &'a Settings,
    /// What else this run changes.
    pub admission_changes: &'a AdmissionChanges,
    /// Is told each change in the state of a wait, besides the log.
    pub on_progress: Option<&'a (dyn Fn(&str) + Sync)>,
}

/// A provider block's choices.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Whose additions are drift.
    pub drift: Policy,
    /// Whether a failure report may quote a container's log.
    pub shows_logs: bool,
    /// Whether a plan stops at a mistake that something else in the same run might cure.
    pub is_strict: bool,
    /// After how many restarts or failed pulls of a container a wait fails.
    pub max_container_failures: Option<u32>,
}

/// Whether a body's values have the types that the API gives their fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Types {
    /// They do, as a typed resource's do.
    Exact,
    /// They may need converting by the kind's schema, as `"3"` does in a manifest.
    Loose,
    /// They do, and a null is sent wherever the kind's schema takes one, as kubectl sends it.
    Verbatim,
}

impl Manager<'_> {
    /// The same with another deadline.
    #[must_use]
    pub fn until(&self, deadline: Deadline) -> Self {
        Self { deadline, ..self.clone() }
    }

    /// The same, giving up after `limit` at the latest.
    #[must_use]
    pub fn capped(&self, limit: Duration) -> Self {
        self.until(self.deadline.capped(limit))
    }

    /// For looking into a failure, which may be that the operation's own time has run out.
    pub(super) fn for_diagnosis(&self) -> Self {
        self.until(Deadline::new(self.call, Duration::from_secs(10)))
    }

    /// Pauses between two attempts. If the deadline passes meanwhile, the next request says so.
    pub(crate) async fn pause(&self, pause: Duration) {
        let _ = self.deadline.sleep(pause).await;
    }

    pub(crate) fn report_progress(&self, message: &str) {
        log::info!("{message}");
        self.on_progress.inspect(|on_progress| on_progress(message));
    }
}
