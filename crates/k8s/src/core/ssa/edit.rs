//! A change to an object's configured fields, and who makes it.

use serde_json::Value as Json;

use crate::core::field_set::FieldSet;
use crate::core::managers;

/// One change to one object.
#[derive(Clone, Copy, Debug)]
pub struct Edit<'a> {
    /// The fields that were configured, with any drift that the plan showed.
    pub before: &'a Json,
    /// The fields that are wanted.
    pub after: &'a Json,
    /// Those of `before` that someone else added. They go whoever owns them, and nothing around them does.
    pub additions: &'a FieldSet,
    /// Who writes.
    pub writer: Writer<'a>,
    /// What becomes of fields that are no longer wanted.
    pub removal: Removal,
}

/// A field manager, and how it treats the others.
#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    /// Its name.
    pub manager: &'a str,
    /// Managers whose ownership of the configured fields passes to this one.
    pub predecessors: &'a [&'a str],
    /// What to do when another manager owns a field that changes.
    pub conflicts: Conflicts,
}

/// What to do when another manager owns a field that changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflicts {
    /// Take it.
    Force,
    /// Take it only from a person's tool and from predecessors. Anyone else's field fails a change, and survives
    /// a removal.
    Refuse,
}

/// What becomes of a field that is no longer wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// It leaves the object, even if others own it, but what they added inside it stays. Only ownership through a
    /// subresource, an autoscaler's, keeps it.
    Delete,
    /// The same, with all that others added inside it. For a block whose remainder the server refuses.
    DeleteWhole,
    /// Our ownership ends, and it leaves only if it has no other owner. This suits a part of someone else's object.
    Release,
}

impl<'a> Edit<'a> {
    /// An edit that deletes the fields that are no longer wanted, and knows of no additions.
    pub fn new(before: &'a Json, after: &'a Json, writer: Writer<'a>) -> Self {
        Self { before, after, additions: FieldSet::EMPTY, writer, removal: Removal::Delete }
    }
}

impl Writer<'_> {
    /// Whether `manager` is this one, or a predecessor.
    pub fn succeeds(&self, manager: &str) -> bool {
        manager == self.manager || self.predecessors.contains(&manager)
    }

    pub(crate) fn may_take_from(&self, manager: &str) -> bool {
        // The server credits `before-first-apply` with whatever it finds in an object that has no managers.
        self.conflicts == Conflicts::Force
            || managers::is_manual(manager)
            || manager == "before-first-apply"
            || self.succeeds(manager)
    }
}
