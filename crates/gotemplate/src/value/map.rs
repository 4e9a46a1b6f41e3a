//! Go's maps.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::{fmt, mem};

use super::{Str, Value};
use crate::limits::Allocation;

/// About what a B-tree takes for its first node, and for each entry.
const BASE_BYTES: usize = 512;
const ENTRY_BYTES: usize = 64;

/// A shared, mutable map, sorted by key. One that is made to hold itself is never freed.
#[derive(Clone)]
pub struct Map {
    shared: Rc<RefCell<Entries>>,
    map_type: MapType,
    is_nil: bool,
}

/// The Go type of a [`Map`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapType {
    /// `map[string]interface {}`
    Any,
    /// `map[string]string`, where a missing key gives `""`.
    Strings,
    /// Helm's `chartutil.Values`, which has the methods `AsMap`, `PathValue`, `Table` and `YAML`.
    Values,
}

impl MapType {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Any => "map[string]interface {}",
            Self::Strings => "map[string]string",
            Self::Values => "chartutil.Values",
        }
    }

    /// What a missing key gives.
    pub(crate) fn zero(self) -> Value {
        if self == Self::Strings { "".into() } else { Value::Nil }
    }
}

struct Entries {
    by_key: BTreeMap<Str, Value>,
    memory: Allocation,
}

impl Map {
    /// An empty `map[string]interface {}`.
    pub fn new() -> Self {
        Self::of(BTreeMap::new())
    }

    /// A nil map, which is empty, `null` in JSON, and refused by `set`.
    pub fn nil() -> Self {
        Self { is_nil: true, ..Self::new() }
    }

    fn of(by_key: BTreeMap<Str, Value>) -> Self {
        let memory = Allocation::new(BASE_BYTES + ENTRY_BYTES * by_key.len());
        Self { shared: Rc::new(Entries { by_key, memory }.into()), map_type: MapType::Any, is_nil: false }
    }

    /// The same entries under another type.
    pub fn with_type(&self, map_type: MapType) -> Self {
        Self { map_type, ..self.clone() }
    }

    /// The value of a key.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.borrow().get(key.as_ref()).cloned()
    }

    /// Whether it has the key.
    pub fn contains_key(&self, key: impl AsRef<[u8]>) -> bool {
        self.borrow().contains_key(key.as_ref())
    }

    /// Sets a key, for all who share the map.
    pub fn insert(&self, key: impl Into<Str>, value: impl Into<Value>) {
        let mut entries = self.shared.borrow_mut();
        if entries.by_key.insert(key.into(), value.into()).is_none() {
            entries.memory.grow(ENTRY_BYTES);
        }
    }

    /// Removes a key, for all who share the map.
    pub fn remove(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        let mut entries = self.shared.borrow_mut();
        entries.by_key.remove(key.as_ref()).inspect(|_| entries.memory.shrink(ENTRY_BYTES))
    }

    /// A snapshot of the entries, in order.
    pub fn entries(&self) -> Vec<(Str, Value)> {
        self.borrow().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// How many entries it has.
    pub fn len(&self) -> usize {
        self.borrow().len()
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether a change to one shows in the other.
    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.shared, &other.shared)
    }

    /// The entries. No map may be changed while they are held.
    pub(crate) fn borrow(&self) -> Ref<'_, BTreeMap<Str, Value>> {
        Ref::map(self.shared.borrow(), |entries| &entries.by_key)
    }

    pub(crate) fn map_type(&self) -> MapType {
        self.map_type
    }

    pub(crate) fn is_nil(&self) -> bool {
        self.is_nil
    }

    /// Moves the values out, if nothing else refers to them.
    pub(super) fn give_up_items(mut self, to: &mut Vec<Value>) {
        if let Some(entries) = Rc::get_mut(&mut self.shared) {
            to.extend(entries.get_mut().take_collections());
        }
    }
}

impl Entries {
    fn take_collections(&mut self) -> impl Iterator<Item = Value> {
        mem::take(&mut self.by_key)
            .into_values()
            .filter(|item| matches!(item, Value::List(_) | Value::Map(_)))
    }
}

impl Drop for Entries {
    fn drop(&mut self) {
        super::drop_all(self.take_collections().collect());
    }
}

impl Default for Map {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Into<Str>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        Self::of(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::Map(self.clone()).fmt(f)
    }
}
