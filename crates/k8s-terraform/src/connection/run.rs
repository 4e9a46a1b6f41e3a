//! What one process learns as the CLI goes through a plan or an apply. Each of the two has a process of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use k8s::manager::AdmissionChanges;
use serde_json::Value as Json;

/// What the resources of one process share.
#[derive(Default)]
pub struct Run {
    /// The CRDs and policies that are written.
    pub admission_changes: AdmissionChanges,
    has_refreshed: AtomicBool,
    is_applying: AtomicBool,
    /// Objects that the first half of a replacement left for the second, by the fingerprint of their configuration.
    spared: Mutex<Vec<(String, Json)>>,
}

impl Run {
    /// Takes note that a resource was refreshed.
    pub fn note_refresh(&self) {
        self.has_refreshed.store(true, Ordering::Relaxed);
    }

    /// Whether a resource was refreshed, which marks a plan: an apply refreshes nothing.
    pub fn has_refreshed(&self) -> bool {
        self.has_refreshed.load(Ordering::Relaxed)
    }

    /// Takes note that a resource is about to be written.
    pub fn note_apply(&self) {
        self.is_applying.store(true, Ordering::Relaxed);
    }

    /// Whether this run is an apply. False until its first write.
    pub fn is_applying(&self) -> bool {
        self.is_applying.load(Ordering::Relaxed)
    }

    /// Leaves an object for the create that has this fingerprint.
    pub fn spare(&self, fingerprint: String, live: Json) {
        self.spared.lock().unwrap_or_else(PoisonError::into_inner).push((fingerprint, live));
    }

    /// The object that was left for the create with this fingerprint.
    pub fn take_spared(&self, fingerprint: &str) -> Option<Json> {
        let mut spared = self.spared.lock().unwrap_or_else(PoisonError::into_inner);
        let index = spared.iter().position(|(each, _)| each == fingerprint)?;
        Some(spared.swap_remove(index).1)
    }
}
