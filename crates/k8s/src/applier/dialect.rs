//! What the caller decides about a set.

use std::time::Duration;

use serde_json::Value as Json;

use super::Key;
use crate::core::readiness::Goal;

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

    /// Whether the fields of another field manager count as the set's own, since that program wrote the set before.
    fn succeeds(&self, _manager: &str) -> bool {
        false
    }

    /// The choices that are the same for all objects.
    fn conventions(&self) -> Conventions {
        Conventions::default()
    }
}

/// Where a set follows Helm. The default is never to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    /// Whether what hooks make is left unmarked, and is deleted only by its own policies.
    pub leaves_hooks: bool,
    /// Whether the pods of each workload that exists are deleted just after its write.
    pub recreates_pods: bool,
    /// Whether a deletion counts as done once it is sent.
    pub skips_deletion_waits: bool,
    /// How long each hook, each wave and each stage of a removal is waited for.
    pub wait_limit: Option<Duration>,
    /// What becomes of a field that its kind does not have.
    pub unknown_fields: UnknownFields,
}

/// What becomes of a configured field that its kind does not have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnknownFields {
    /// The server refuses it.
    #[default]
    Refuse,
    /// The server refuses a new one. One that an earlier writer sent, and the server dropped, is not drift.
    RefuseNew,
    /// It is not sent.
    Drop,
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
