//! A set of objects, written in order with its hooks, waited for, pruned and destroyed.
//!
//! All that the applier knows of a set is in its [`Record`], which it saves in the cluster before each stage. So any
//! run can go on from where another stopped. The caller gives it the event, the [`Dialect`] and the record's
//! [`Storage`], and gets a [`ChangeSet`] back.
//!
//! | Step | File | Writes |
//! |---|---|---|
//! | [`Applier::inspect`]: how the objects have drifted | `drift`, with `inherited` | No |
//! | [`Applier::plan`]: what each object needs | `plan` | No |
//! | [`Applier::apply`]: the stages in order, then pruning | `apply`, with `write`, `entries`, `hooks`, `runs` and `early_pruning` | Yes |
//! | [`Applier::destroy`] | `destroy`, with `remove`, which also prunes | Yes |

mod apply;
mod change_set;
mod destroy;
mod dialect;
mod drift;
mod early_pruning;
mod entries;
mod hooks;
mod inherited;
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

use std::time::Duration;

use serde_json::Value as Json;

pub use self::change_set::{Change, ChangeSet, Error, Notice};
pub use self::dialect::{Conventions, Dialect, Owner, UnknownFields};
pub use self::drift::Drift;
pub use self::key::Key;
pub use self::lookup::Found;
pub use self::plan::{Action, Plan, Step};
pub use self::record::{Applied, Content, Entry, Outcome, Pending, Progress, Record, Run, digest, random_id};
pub use self::remove::{Disposition, Reason};
pub use self::set::{Object, Set, Task};
pub use self::storage::{SecretStorage, Storage, StorageError, pack, save_object, unpack};
pub use self::transfers::Transfers;
use crate::core::compare::contains;
use crate::core::controllers::controlled_paths;
use crate::core::json::uid;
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

impl<'a> Applier<'a> {
    /// A set writes only what its plan showed, so it may take those fields from anyone.
    fn writer<'w>(self, predecessors: &'w [&'w str]) -> Writer<'w>
    where
        'a: 'w,
    {
        Writer { manager: self.dialect.field_manager(), predecessors, conflicts: Conflicts::Force }
    }

    /// The marks that an object is written with.
    fn marks_for(self, object: &Object, id: &str) -> Json {
        match object.hook().is_some() && self.dialect.conventions().leaves_hooks {
            true => Json::Null,
            false => self.dialect.marks(Some(id)),
        }
    }

    /// The manager for one wait.
    fn for_wait(self) -> Manager<'a> {
        self.manager.capped(self.dialect.conventions().wait_limit.unwrap_or(Duration::MAX))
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
