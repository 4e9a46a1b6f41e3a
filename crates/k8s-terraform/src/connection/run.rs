//! What one process learns as the CLI goes through a plan or an apply. Each of the two has a process of its own.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use k8s::core::ObjectId;
use k8s::manager::AdmissionChanges;

/// What the resources of one process share.
#[derive(Default)]
pub struct Run {
    /// The CRDs and policies that are written.
    pub admission_changes: AdmissionChanges,
    /// The objects whose creation is planned, which includes the successors in replacements.
    pub creates: Objects,
    /// The Secrets in state that were imported.
    pub imported_secrets: Objects,
    has_refreshed: AtomicBool,
    is_applying: AtomicBool,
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
}

/// A set of objects: the namespaces in which each kind and name occurs.
#[derive(Default)]
pub struct Objects(Mutex<HashMap<(String, String), HashSet<String>>>);

impl Objects {
    /// Adds one.
    pub fn insert(&self, id: &ObjectId) {
        let mut objects = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        objects.entry((id.kind.clone(), id.name.clone())).or_default().insert(id.namespace.clone());
    }

    /// Whether it has this one. A plan cannot always tell which namespace an empty one means, so that matches any.
    pub fn contains(&self, id: &ObjectId) -> bool {
        let objects = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        objects.get(&(id.kind.clone(), id.name.clone())).is_some_and(|namespaces| {
            id.namespace.is_empty() || namespaces.contains("") || namespaces.contains(&id.namespace)
        })
    }
}
