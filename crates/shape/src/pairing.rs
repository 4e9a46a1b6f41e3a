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

    /// The same among the items that are left.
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

/// The keys of a list item in Terraform's form.
pub fn key_of_value(list: &Field, shape: &Shape, item: &Value) -> Vec<Value> {
    key(list, shape, |field| item[field.name.as_str()].clone())
}

/// The keys of a list item in the API's form, comparable with [`key_of_value`].
pub fn key_of_json(list: &Field, shape: &Shape, item: &Json) -> Vec<Value> {
    key(list, shape, |field| field.holds.decode(field.read(item)))
}

fn key(list: &Field, shape: &Shape, read: impl Fn(&Field) -> Value) -> Vec<Value> {
    let fields =
        list.keys.iter().filter_map(|key| shape.fields.iter().find(|field| field.json.as_ref() == Some(key)));
    let effective = |field: &Field| {
        [read(field), field.default_value(), field.assumed_value()].into_iter().find(|value| !is_zero(value))
    };
    fields.map(|field| effective(field).unwrap_or_default()).collect()
}
