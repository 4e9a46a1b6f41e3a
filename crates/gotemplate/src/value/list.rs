//! Go's slices.

use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;
use std::{fmt, mem};

use super::{Str, Value};
use crate::limits::Allocation;

/// A shared list. Only `sortAlpha` changes one.
#[derive(Clone)]
pub struct List(Rc<Items>);

struct Items {
    type_name: &'static str,
    /// `None` in a nil slice.
    values: Option<Vec<Value>>,
    /// What stands for the values once they are sorted. A cell that is set only once can still lend them out.
    sorted: OnceCell<List>,
    _memory: Allocation,
}

impl List {
    pub(crate) const ANY: &'static str = "[]interface {}";
    pub(crate) const STRINGS: &'static str = "[]string";

    /// A `[]string`.
    pub fn strings(items: impl IntoIterator<Item = impl Into<Str>>) -> Self {
        Self::typed(Self::STRINGS, items.into_iter().map(|item| Value::String(item.into())).collect())
    }

    /// A slice of the given Go type, such as `[]int`.
    pub fn typed(type_name: &'static str, items: Vec<Value>) -> Self {
        let memory = Allocation::new(size_of::<Items>() + items.capacity() * size_of::<Value>());
        Self(Rc::new(Items { type_name, values: Some(items), sorted: OnceCell::new(), _memory: memory }))
    }

    /// A nil slice, which is empty but `null` in JSON.
    pub fn nil(type_name: &'static str) -> Self {
        Self(Rc::new(Items {
            type_name,
            values: None,
            sorted: OnceCell::new(),
            _memory: Allocation::new(size_of::<Items>()),
        }))
    }

    /// Puts the same items, sorted, in place of its own, for all who share the list.
    pub(crate) fn set_sorted(&self, sorted: Self) {
        self.0.sorted.get_or_init(|| sorted);
    }

    pub(crate) fn is_nil(&self) -> bool {
        self.0.values.is_none()
    }

    pub(crate) fn type_name(&self) -> &'static str {
        self.0.type_name
    }

    /// Moves the items out, if nothing else refers to them.
    pub(super) fn give_up_items(mut self, to: &mut Vec<Value>) {
        to.extend(Rc::get_mut(&mut self.0).and_then(|items| items.values.take()).unwrap_or_default());
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        super::drop_all(mem::take(&mut self.values).unwrap_or_default());
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.0.sorted.get().map_or(self.0.values.as_deref().unwrap_or_default(), |sorted| sorted)
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        Self::typed(Self::ANY, items)
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::List(self.clone()).fmt(f)
    }
}
