//! What a provider can know of a replacement, which the CLI presents as an unrelated delete and create.
//!
//! The CLI taints whatever a failed create leaves, even a run that was only slow. To keep such an object, the
//! delete learns from [`Successor`] that the same object is wanted again, and marks it as unclaimed in the cloud.
//! The create looks for that mark. Nothing passes in memory, since the create may come in a later apply.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use aws_lc_rs::digest::SHA256;
use serde::{Serialize, de::DeserializeOwned};
use tfplugin::{Diagnostic, Private};

/// A note from the plan of a new object to the delete of the object that it replaces.
///
/// The CLI gives that delete the private data of its successor's plan. A plain destroy has no note.
pub struct Successor;

impl Successor {
    const KEY: &str = "windlass_successor";

    /// Puts the note into the private data of a plan to create.
    pub fn announce(private: &mut Private, note: impl Serialize) {
        private.set(Self::KEY, note);
    }

    /// The note, if a delete is half of a replacement.
    pub fn of<T: DeserializeOwned>(private: &Private) -> Option<T> {
        private.get(Self::KEY)
    }

    /// Drops the note. A refresh must do so, since the CLI saves the private data of a delete that failed.
    pub fn forget(private: &mut Private) {
        private.set(Self::KEY, None::<bool>);
    }
}

/// The unclaimed objects that this process has taken, so that two like resources never take the same one.
#[derive(Default)]
pub struct Claims(Mutex<HashSet<String>>);

impl Claims {
    /// Takes the object with this id. False if another resource has it.
    pub fn take(&self, id: &str) -> bool {
        lock(&self.0).insert(id.to_owned())
    }

    /// Whether a resource has taken it. With `create_before_destroy`, its old resource is deleted afterwards.
    pub fn is_taken(&self, id: &str) -> bool {
        lock(&self.0).contains(id)
    }
}

/// The objects in state that may not be deleted, by the name that makes them unique.
///
/// The CLI plans `-replace` and a taint as a plain create. A create of a name that is in state can only be a
/// replacement, so this lets the plan refuse it before any dependent is destroyed.
#[derive(Default)]
pub struct Protections(Mutex<HashMap<String, Diagnostic>>);

impl Protections {
    /// Records why the object may not be deleted or, with `None`, that it may.
    pub fn set(&self, name: String, refusal: Option<Diagnostic>) {
        match refusal {
            Some(refusal) => lock(&self.0).insert(name, refusal),
            None => lock(&self.0).remove(&name),
        };
    }

    /// Fails if a new object of this name would replace a protected one.
    pub fn check_create(&self, name: &str) -> Result<(), Diagnostic> {
        lock(&self.0).get(name).cloned().map_or(Ok(()), Err)
    }
}

/// 24 hex digits that tie a mark to one object and to the configuration that may claim it.
pub fn digest(id: &str, configuration: &str) -> String {
    let hash = aws_lc_rs::digest::digest(&SHA256, format!("{id}\n{configuration}").as_bytes());
    hex::encode(&hash.as_ref()[..12])
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Marks outlive the release that wrote them. The value is from `printf 'a\nb' | sha256sum`.
    #[test]
    fn the_digest_is_stable() {
        assert_eq!(digest("a", "b"), "7e18f737311b2dc3b2f269dd");
    }
}
