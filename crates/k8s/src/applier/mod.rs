//! A set of objects, written in order with its hooks, waited for, pruned and destroyed.
//!
//! All that the applier knows of a set is in its [`Record`], which it saves in the cluster before each stage. So any
//! run can go on from where another stopped. The caller gives it the event, the [`Dialect`] and the record's
//! [`Storage`], and gets a [`ChangeSet`] back.
//!
//! | Step | File | Writes |
//! |---|---|---|
//! | [`Applier::inspect`]: how the objects have drifted | `drift` | No |
//! | [`Applier::plan`]: what each object needs | `plan` | No |
//! | [`Applier::apply`]: the stages in order, then pruning | `apply`, with `write`, `entries`, `hooks`, `runs` and `evict` | Yes |
//! | [`Applier::destroy`] | `destroy`, with `remove`, which also prunes | Yes |

mod apply;
mod change_set;
mod destroy;
mod drift;
mod entries;
mod evict;
mod hooks;
mod key;
mod lease;
mod lookup;
pub mod parallel;
mod plan;
mod record;
mod remove;
mod runs;
mod set;
mod storage;
#[cfg(test)]
mod tests;
mod transfers;
mod write;

use serde_json::Value as Json;

pub use self::change_set::{Change, ChangeSet, Error, Notice};
pub use self::drift::Drift;
pub use self::key::Key;
pub use self::lookup::Found;
pub use self::plan::{Action, Plan, Step};
pub use self::record::{Applied, Content, Entry, Outcome, Pending, Progress, Record, Run, digest, random_id};
pub use self::remove::{Disposition, Reason};
pub use self::set::{Object, Set, Task};
pub use self::storage::{SecretStorage, Storage, StorageError};
pub use self::transfers::Transfers;
use crate::core::compare::contains;
use crate::core::controllers::controlled_paths;
use crate::core::json::uid;
use crate::core::readiness::Goal;
use crate::core::ssa::{Conflicts, Writer};
use crate::manager::Manager;

/// Works on one set.
#[derive(Clone, Copy)]
pub struct Applier<'a> {
    /// Works on each of its objects.
    pub manager: &'a Manager<'a>,
    /// The caller's rules.
    pub dialect: &'a dyn Dialect,
    /// What the other sets of this run want and give up.
    pub transfers: &'a Transfers,
}

/// What differs between kinds of set, and between their users' wishes. Which hooks exist is in each object's
/// [`Placement`](crate::core::ordering::Placement).
pub trait Dialect: Sync {
    /// The name under which objects are written.
    fn field_manager(&self) -> &str;

    /// The labels and annotations, as a partial object, that say that an object is this set's. `id` is the record's,
    /// and is `None` while there is no record.
    fn marks(&self, id: Option<&str>) -> Json;

    /// Those for an object that the set leaves behind.
    fn orphan_marks(&self) -> Json;

    /// A label selector that finds the marked objects.
    fn selector(&self) -> String;

    /// Whose an object is, by its marks. `id` is the record's.
    fn owner(&self, live: &Json, id: &str) -> Owner;

    /// Whether objects that nobody has marked may be taken over.
    fn adopts(&self) -> bool;

    /// Whether an ordinary object is waited for. CRDs, and hooks that run, always are.
    fn waits_for(&self, key: &Key) -> bool;

    /// The conditions and fields that the user waits for in an object, whatever [`Self::waits_for`] says.
    fn goal(&self, _key: &Key) -> Goal {
        Goal::default()
    }

    /// Whether that goal is new, so that the object is waited for even if it has not changed.
    fn has_new_goal(&self, _key: &Key) -> bool {
        false
    }

    /// Whether the user, or the object itself, asks that it never be deleted.
    fn keeps(&self, key: &Key, object: &Json) -> bool;

    /// Whether an upgrade may delete the object although it holds data.
    fn allows_data_loss(&self, key: &Key) -> bool;

    /// The configured paths that the user lets others change.
    fn computed_fields(&self, key: &Key, configured: &Json) -> Vec<Vec<String>>;
}

/// Whose an object is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// It has this set's id.
    This,
    /// It has this set's name and no id, as one has that another set has handed over.
    Namesake,
    /// A set of this name has left it behind.
    Orphan,
    /// It has no marks.
    Nobody,
    /// It is another set's.
    Other {
        /// What to call that set.
        name: String,
        /// Its id, or nothing.
        id: String,
        /// Whether it has this set's name.
        is_namesake: bool,
    },
}

impl<'a> Applier<'a> {
    /// A set writes only what its plan showed, so it may take those fields from anyone.
    fn writer<'w>(self, predecessors: &'w [&'w str]) -> Writer<'w>
    where
        'a: 'w,
    {
        Writer { manager: self.dialect.field_manager(), predecessors, conflicts: Conflicts::Force }
    }

    /// The configured paths that others may change.
    fn computed(self, key: &Key, configured: &Json, live: &Json) -> Vec<Vec<String>> {
        [self.dialect.computed_fields(key, configured), controlled_paths(configured, live)].concat()
    }

    /// Whether the object that has the name of one of the record's entries is that entry's.
    fn is_recorded(self, progress: &Progress, key: &Key, live: &Json) -> bool {
        let Some(entry) = progress.entries.get(key) else { return false };
        let has_uid = entry.uid.as_deref() == uid(live);
        match self.dialect.owner(live, &progress.id) {
            Owner::This => true,
            Owner::Namesake => has_uid || entry.is_in_doubt || entry.is_hook,
            Owner::Nobody => has_uid,
            // The set is being renamed, and has not written the object since it got its record.
            Owner::Other { id, .. } if id.is_empty() => {
                has_uid && contains(&progress.marks, &drift::marks_of(live, &[&progress.marks]))
            }
            Owner::Orphan | Owner::Other { .. } => false,
        }
    }
}
