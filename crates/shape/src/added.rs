//! The parts of a live object that others added, and that a refresh takes into state so that a plan removes them.

use std::collections::BTreeMap;

use crate::{Field, JsonStep};

/// A set of places in an object's JSON, as a tree.
#[derive(Debug, Default)]
pub struct Added {
    is_whole: bool,
    parts: BTreeMap<String, Added>,
    /// For a whole place, those within it that were added before it.
    earlier: Option<Box<Added>>,
}

impl Added {
    /// No place.
    pub const NONE: &Self = &Self { is_whole: false, parts: BTreeMap::new(), earlier: None };

    /// Stands for each part of a whole place.
    const WHOLE: &Self = &Self { is_whole: true, parts: BTreeMap::new(), earlier: None };

    /// Adds a place, with all that is in it.
    pub fn insert(&mut self, steps: &[JsonStep]) {
        let name = |step: &JsonStep| match step {
            JsonStep::Key(key) => key.clone(),
            JsonStep::Index(index) => index.to_string(),
        };
        let place = steps.iter().fold(self, |added, step| added.parts.entry(name(step)).or_default());
        if !place.is_whole {
            *place =
                Self { is_whole: true, parts: BTreeMap::new(), earlier: Some(std::mem::take(place).into()) };
        }
    }

    /// Only the places within this one that were added by themselves.
    pub(crate) fn without_whole(&self) -> &Self {
        if self.is_whole { self.earlier.as_deref().unwrap_or(Self::NONE) } else { self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.is_whole && self.parts.is_empty()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(crate) fn key(&self, key: &str) -> &Self {
        if self.is_whole { Self::WHOLE } else { self.parts.get(key).unwrap_or(Self::NONE) }
    }

    /// The part in a field of this object.
    pub(crate) fn field(&self, field: &Field) -> &Self {
        field.json_keys().fold(self, Self::key)
    }

    /// The part in one of the blocks of `field`, which this stands for.
    pub(crate) fn item(&self, field: &Field, index: usize) -> &Self {
        if field.is_array() && !self.is_empty() { self.key(&index.to_string()) } else { self }
    }
}
