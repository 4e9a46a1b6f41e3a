//! What state alone cannot say: which of its values the user wrote.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tfplugin::Private;

use crate::{Cardinality, Field};

const KEY: &str = "windlass_fields";

/// Where each value in a state came from. It lives in the resource's private data.
///
/// Import and refresh never see the configuration, and a plan without changes saves nothing, so
/// until our first write "never written" and "just removed" look alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub(crate) stage: Stage,
    #[serde(default, skip_serializing_if = "Marks::is_empty")]
    pub(crate) marks: Marks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    /// Another provider wrote the state, and we have not compared it with the object yet.
    #[default]
    Foreign,
    /// Another provider wrote the state.
    Switched,
    /// The next refresh takes the whole object.
    Importing,
    /// The state holds the whole object.
    Imported,
    /// We wrote it, and the marks are complete.
    Written,
}

/// Where one value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    Written,
    /// A default, or the server's choice.
    Kept,
    /// A zero or an empty block that is in state only. Sending it would change the object.
    Absent,
    /// Nobody knows yet.
    Unsure,
}

/// The exceptions in one block, and in those below it. Unmarked values are written or unsure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Marks {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    kept: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    absent: BTreeSet<String>,
    /// Values that a plan has to take as written, though the rest are unsure.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    written: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", rename = "in")]
    inside: BTreeMap<String, Vec<Marks>>,
}

pub(crate) static NO_MARKS: Marks = Marks {
    kept: BTreeSet::new(),
    absent: BTreeSet::new(),
    written: BTreeSet::new(),
    inside: BTreeMap::new(),
};

impl Record {
    /// The record of an import or a move: the next refresh takes the whole object.
    pub fn importing() -> Self {
        Self { stage: Stage::Importing, marks: Marks::default() }
    }

    /// The record in a resource's private data. State without one is another provider's.
    pub fn load(private: &Private) -> Self {
        private.get(KEY).unwrap_or_default()
    }

    /// Puts it into a resource's private data.
    pub fn store(&self, private: &mut Private) {
        private.set(KEY, self);
    }

    /// Whether the next refresh takes the whole object.
    pub fn is_importing(&self) -> bool {
        self.stage == Stage::Importing
    }

    /// Whether the state came from an import, and has not been written since.
    pub fn is_imported(&self) -> bool {
        self.stage == Stage::Imported
    }

    /// Whether we have written the object, so that state tells what is configured.
    pub fn is_written(&self) -> bool {
        self.stage == Stage::Written
    }

    /// Whether the state is another provider's and was never refreshed by us.
    pub fn is_foreign(&self) -> bool {
        self.stage == Stage::Foreign
    }

    pub(crate) fn written(marks: Marks) -> Self {
        Self { stage: Stage::Written, marks }
    }
}

impl Marks {
    pub fn provenance(&self, name: &str, stage: Stage) -> Provenance {
        if self.absent.contains(name) {
            Provenance::Absent
        } else if self.kept.contains(name) {
            Provenance::Kept
        } else if stage == Stage::Written || self.written.contains(name) {
            Provenance::Written
        } else {
            Provenance::Unsure
        }
    }

    pub fn mark(&mut self, name: &str, provenance: Provenance) {
        match provenance {
            Provenance::Kept => _ = self.kept.insert(name.to_owned()),
            Provenance::Absent => _ = self.absent.insert(name.to_owned()),
            Provenance::Written | Provenance::Unsure => {}
        }
    }

    pub fn mark_written(&mut self, name: &str) {
        self.written.insert(name.to_owned());
    }

    /// Whether a map's key is in state without being ours.
    pub fn keeps_key(&self, field: &Field, key: &str) -> bool {
        self.kept.contains(&key_name(field, key))
    }

    pub fn keep_key(&mut self, field: &Field, key: &str) {
        self.kept.insert(key_name(field, key));
    }

    pub fn item(&self, field: &Field, index: usize) -> &Marks {
        self.inside.get(&field.name).and_then(|items| items.get(index)).unwrap_or(&NO_MARKS)
    }

    /// The CLI reorders sets, so their items can have no marks.
    pub fn set_items(&mut self, field: &Field, items: Vec<Marks>) {
        if field.cardinality != Cardinality::Set && !items.iter().all(Marks::is_empty) {
            self.inside.insert(field.name.clone(), items);
        }
    }

    fn is_empty(&self) -> bool {
        *self == NO_MARKS
    }
}

fn key_name(field: &Field, key: &str) -> String {
    format!("{}[{key}]", field.name)
}
