//! The parts of a live object that others added, and that a refresh takes into state so that a plan removes them.

use std::collections::BTreeMap;

use crate::{Field, JsonStep};

/// A set of places in an object's JSON, as a tree.
#[derive(Debug, Default)]
pub struct Added {
    is_whole: bool,
    parts: BTreeMap<String, Added>,
}

impl Added {
    /// No place.
    pub const NONE: &Self = &Self { is_whole: false, parts: BTreeMap::new() };

    /// Adds a place, with all that is in it.
    pub fn insert(&mut self, steps: &[JsonStep]) {
        let name = |step: &JsonStep| match step {
            JsonStep::Key(key) => key.clone(),
            JsonStep::Index(index) => index.to_string(),
        };
        steps.iter().fold(self, |added, step| added.parts.entry(name(step)).or_default()).is_whole = true;
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.is_whole && self.parts.is_empty()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(crate) fn key(&self, key: &str) -> &Self {
        if self.is_whole { self } else { self.parts.get(key).unwrap_or(Self::NONE) }
    }

    /// The part in a field of this object.
    pub(crate) fn field(&self, field: &Field) -> &Self {
        field.json.iter().flat_map(|path| path.split('.')).fold(self, Self::key)
    }

    /// The part in one of the blocks of `field`, which this stands for.
    pub(crate) fn item(&self, field: &Field, index: usize) -> &Self {
        if field.is_array() && !self.is_empty() { self.key(&index.to_string()) } else { self }
    }
}
