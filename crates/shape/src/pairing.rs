//! Which item of one list is which item of another.

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value as Json;
use tfplugin::Value;

use crate::{Field, Shape, meaning::is_zero};

/// For each item of one list, its partner in another.
pub struct Pairs {
    partners: Vec<Option<usize>>,
    /// The reverse: for each item of the other list, its partner in this one.
    holders: Vec<Option<usize>>,
}

impl Pairs {
    /// Pairs items that `belong` together, preferring those in the same position.
    pub fn find(ours: usize, theirs: usize, belong: impl FnMut(usize, usize) -> bool) -> Self {
        let mut pairs = Self::none(ours, theirs);
        pairs.find_more(belong);
        pairs
    }

    fn none(ours: usize, theirs: usize) -> Self {
        Self { partners: vec![None; ours], holders: vec![None; theirs] }
    }

    /// Pairs the items of a list with keys, each by one look-up.
    pub fn by_key(ours: &[Key], theirs: &[Key]) -> Self {
        let mut pairs = Self::none(ours.len(), theirs.len());
        pairs.join_equal(|index| Some(&ours[index].0[0]), |other| &theirs[other].0[0]);
        let fallback = |index: usize| {
            Some(&ours[index].0[1])
                .filter(|key| !key.iter().all(Value::is_null) && !ours[index].has_unknown())
        };
        pairs.join_equal(fallback, |other| &theirs[other].0[1]);
        pairs
    }

    /// Pairs the items that are left and have equal keys, preferring those in the same position.
    fn join_equal<'k>(
        &mut self,
        ours: impl Fn(usize) -> Option<&'k Vec<Value>>,
        theirs: impl Fn(usize) -> &'k Vec<Value>,
    ) {
        for index in self.single().collect::<Vec<_>>() {
            if self.holders.get(index) == Some(&None) && ours(index) == Some(theirs(index)) {
                self.join(index, index);
            }
        }
        let mut waiting = BTreeMap::<_, VecDeque<_>>::new();
        self.left_over().for_each(|other| waiting.entry(theirs(other)).or_default().push_back(other));
        for index in self.single().collect::<Vec<_>>() {
            if let Some(other) = ours(index).and_then(|key| waiting.get_mut(key)?.pop_front()) {
                self.join(index, other);
            }
        }
    }

    /// The same as [`Pairs::find`], among the items that are left.
    pub fn find_more(&mut self, mut belong: impl FnMut(usize, usize) -> bool) {
        for index in self.single().collect::<Vec<_>>() {
            if self.holders.get(index) == Some(&None) && belong(index, index) {
                self.join(index, index);
            }
        }
        let mut left_over: VecDeque<_> = self.left_over().collect();
        for index in self.single().collect::<Vec<_>>() {
            let found = left_over.iter().position(|&other| other != index && belong(index, other));
            if let Some(other) = found.and_then(|at| left_over.remove(at)) {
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
        self.holders.get(other).copied().flatten()
    }

    /// Our items without a partner.
    pub fn single(&self) -> impl Iterator<Item = usize> {
        (0..self.partners.len()).filter(|&index| self.partners[index].is_none())
    }

    /// Their items without a partner.
    pub fn left_over(&self) -> impl Iterator<Item = usize> {
        (0..self.holders.len()).filter(|&other| self.holders[other].is_none())
    }

    fn join(&mut self, index: usize, other: usize) {
        self.partners[index] = Some(other);
        self.holders[other] = Some(index);
    }
}

/// A list item's values for [`Field::keys`], and for [`Field::other_keys`].
pub struct Key([Vec<Value>; 2]);

impl Key {
    pub fn of_value(list: &Field, shape: &Shape, item: &Value) -> Self {
        Self::read(list, shape, |field| item[field.name.as_str()].clone())
    }

    pub fn of_json(list: &Field, shape: &Shape, item: &Json) -> Self {
        Self::read(list, shape, |field| field.value_type.decode(field.read(item)))
    }

    pub fn has_unknown(&self) -> bool {
        self.0.iter().flatten().any(Value::is_unknown)
    }

    fn read(list: &Field, shape: &Shape, read: impl Fn(&Field) -> Value) -> Self {
        let effective = |field: &Field| {
            [read(field), field.default_value(), field.server_default_value()]
                .into_iter()
                .find(|value| if field.verbatim { !value.is_null() } else { !is_zero(value) })
        };
        Self([&list.keys, &list.other_keys].map(|keys| {
            let fields = keys
                .iter()
                .filter_map(|key| shape.fields.iter().find(|field| field.json.as_ref() == Some(key)));
            fields.map(|field| effective(field).unwrap_or_default()).collect()
        }))
    }
}
