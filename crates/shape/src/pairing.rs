//! Which item of one list is which item of another.

use serde_json::Value as Json;
use tfplugin::Value;

use crate::{Field, Shape, meaning::is_zero};

/// For each item of one list, its partner in another.
pub struct Pairs {
    partners: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairs {
    /// Pairs items that `belong` together, preferring those in the same position.
    pub fn find(ours: usize, theirs: usize, belong: impl FnMut(usize, usize) -> bool) -> Self {
        let mut pairs = Self { partners: vec![None; ours], taken: vec![false; theirs] };
        pairs.find_more(belong);
        pairs
    }

    /// Pairs the items of a list with keys.
    pub fn by_key(ours: &[Key], theirs: &[Key]) -> Self {
        let mut pairs =
            Self::find(ours.len(), theirs.len(), |index, other| ours[index].0[0] == theirs[other].0[0]);
        pairs.find_more(|index, other| {
            let Key([_, fallback]) = &ours[index];
            !fallback.is_empty() && !ours[index].has_unknown() && *fallback == theirs[other].0[1]
        });
        pairs
    }

    /// The same as [`Pairs::find`], among the items that are left.
    pub fn find_more(&mut self, mut belong: impl FnMut(usize, usize) -> bool) {
        let (ours, theirs) = (self.partners.len(), self.taken.len());
        let in_place = (0..ours.min(theirs)).map(|index| (index, index));
        let moved = (0..ours).flat_map(|index| (0..theirs).map(move |other| (index, other)));
        for (index, other) in in_place.chain(moved.filter(|(index, other)| index != other)) {
            if self.partners[index].is_none() && !self.taken[other] && belong(index, other) {
                self.join(index, other);
            }
        }
    }

    /// Pairs what is left in order, if both lists have as many left: those items were edited.
    pub fn join_edited(&mut self) {
        let ours: Vec<_> = self.single().collect();
        let theirs: Vec<_> = self.left_over().collect();
        if ours.len() == theirs.len() {
            ours.into_iter().zip(theirs).for_each(|(index, other)| self.join(index, other));
        }
    }

    pub fn partner(&self, index: usize) -> Option<usize> {
        self.partners.get(index).copied().flatten()
    }

    /// The item of ours that has `other` as its partner.
    pub fn holder(&self, other: usize) -> Option<usize> {
        self.partners.iter().position(|partner| *partner == Some(other))
    }

    /// Our items without a partner.
    pub fn single(&self) -> impl Iterator<Item = usize> {
        (0..self.partners.len()).filter(|&index| self.partners[index].is_none())
    }

    /// Their items without a partner.
    pub fn left_over(&self) -> impl Iterator<Item = usize> {
        (0..self.taken.len()).filter(|&other| !self.taken[other])
    }

    fn join(&mut self, index: usize, other: usize) {
        self.partners[index] = Some(other);
        self.taken[other] = true;
    }
}

/// A list item's values for [`Field::keys`], and for [`Field::other_keys`].
pub struct Key([Vec<Value>; 2]);

impl Key {
    pub fn of_value(list: &Field, shape: &Shape, item: &Value) -> Self {
        Self::read(list, shape, |field| item[field.name.as_str()].clone())
    }

    pub fn of_json(list: &Field, shape: &Shape, item: &Json) -> Self {
        Self::read(list, shape, |field| field.holds.decode(field.read(item)))
    }

    pub fn has_unknown(&self) -> bool {
        self.0.iter().flatten().any(Value::is_unknown)
    }

    fn read(list: &Field, shape: &Shape, read: impl Fn(&Field) -> Value) -> Self {
        let effective = |field: &Field| {
            [read(field), field.default_value(), field.assumed_value()]
                .into_iter()
                .find(|value| !is_zero(value))
        };
        Self([&list.keys, &list.other_keys].map(|keys| {
            let fields = keys
                .iter()
                .filter_map(|key| shape.fields.iter().find(|field| field.json.as_ref() == Some(key)));
            fields.map(|field| effective(field).unwrap_or_default()).collect()
        }))
    }
}
