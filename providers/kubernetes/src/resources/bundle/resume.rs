//! Going on from a first apply that failed.
//!
//! The CLI taints such a bundle, and the next apply replaces it. The delete half of that replacement deletes nothing,
//! and leaves its inventory for the create half. It tells a replacement from a destroy by its private data, which
//! the CLI takes from the plan for the successor.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use tfplugin::Private;

use super::inventory::Inventory;
use super::owner::Owner;

const SUCCESSOR: &str = "windlass_successor";

/// The inventories that delete halves have left.
#[derive(Default)]
pub(super) struct Unfinished(Mutex<BTreeMap<Owner, Inventory>>);

/// The private data of the plan for a new bundle.
pub(super) fn mark_successor(owner: &Owner) -> Private {
    let mut private = Private::default();
    private.set(SUCCESSOR, owner);
    private
}

/// Whether a delete is the first half of a replacement that goes on with the same bundle.
pub(super) fn is_resumed(owner: &Owner, inventory: &Inventory, private: &Private) -> bool {
    !inventory.is_created && private.get::<Owner>(SUCCESSOR).as_ref() == Some(owner)
}

impl Unfinished {
    /// The create was planned as if nothing existed, so each object has to be compared with the cluster.
    pub fn leave(&self, owner: Owner, mut inventory: Inventory) {
        for record in inventory.records.values_mut() {
            record.is_in_doubt = true;
            record.revisions.clear();
        }
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(owner, inventory);
    }

    pub fn take(&self, owner: &Owner) -> Option<Inventory> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(owner)
    }
}
