//! A value of Terraform's language.

use std::{collections::BTreeMap, ops::Index};

use serde_json::Value as Json;

use crate::{Number, Path, Step, Type, UNKNOWN, nfc};

/// A value, apart from its type, which the schema holds.
///
/// Accessors never fail: indexing a value that lacks the entry gives `Null`, and all of them
/// look through [`Value::Dynamic`]. A provider may leave null attributes and empty blocks out
/// of the objects that it returns.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// Unset.
    #[default]
    Null,
    /// Known after apply. Refinements are read and dropped, which the protocol always allows.
    Unknown,
    /// A bool.
    Bool(bool),
    /// An exact decimal.
    Number(Number),
    /// A string.
    String(String),
    /// A list, set or tuple.
    List(Vec<Value>),
    /// A map or object.
    Object(BTreeMap<String, Value>),
    /// What a `dynamic` attribute holds: a value and the type that it must keep. A plain value
    /// in such an attribute gets [`Type::of`] it.
    Dynamic(Box<Type>, Box<Value>),
}

static NULL: Value = Value::Null;
static NO_ENTRIES: BTreeMap<String, Value> = BTreeMap::new();

impl Value {
    /// An object or map of these entries.
    pub fn object<K: Into<String>, V: Into<Value>>(entries: impl IntoIterator<Item = (K, V)>) -> Self {
        Self::Object(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// A list, set or tuple of these items.
    pub fn list<V: Into<Value>>(items: impl IntoIterator<Item = V>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// The value without the type that a `dynamic` attribute wraps it in.
    pub fn untyped(&self) -> &Value {
        match self {
            Self::Dynamic(_, value) => value.untyped(),
            value => value,
        }
    }

    /// Whether it is unset.
    pub fn is_null(&self) -> bool {
        matches!(self.untyped(), Self::Null)
    }

    /// Whether it is unknown as a whole.
    pub fn is_unknown(&self) -> bool {
        matches!(self.untyped(), Self::Unknown)
    }

    /// Whether it, or anything in it, is unknown.
    pub fn has_unknown(&self) -> bool {
        self.is_unknown() || self.items().iter().chain(self.entries().values()).any(Self::has_unknown)
    }

    /// The bool, if it is a known one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self.untyped() { Some(*flag) } else { None }
    }

    /// The number, if it is a known one.
    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self.untyped() { Some(number) } else { None }
    }

    /// The number, if it is a known whole one in range.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    /// The string, if it is a known one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self.untyped() { Some(text) } else { None }
    }

    /// The string, if it is known and not empty. Older providers store `""` for unset.
    pub fn as_text(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// The items of a sequence; none for anything else.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self.untyped() { items } else { &[] }
    }

    /// The entries of a map or object; none for anything else.
    pub fn entries(&self) -> &BTreeMap<String, Value> {
        if let Self::Object(entries) = self.untyped() { entries } else { &NO_ENTRIES }
    }

    /// The known strings of a sequence.
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Self::as_str)
    }

    /// The entries of a map whose values are known strings.
    pub fn string_entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries().iter().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
    }

    /// What stands at `path`.
    pub fn at(&self, path: &Path) -> &Value {
        path.steps().iter().fold(self, |value, step| match step {
            Step::Attribute(key) | Step::Key(key) => &value[key.as_str()],
            Step::Index(index) => &value[*index],
        })
    }

    /// What stands at `path`, if anything does, to be changed.
    pub fn at_mut(&mut self, path: &Path) -> Option<&mut Value> {
        path.steps().iter().try_fold(self, |value, step| match (value, step) {
            (Self::Object(entries), Step::Attribute(key) | Step::Key(key)) => entries.get_mut(key),
            (Self::List(items), Step::Index(index)) => items.get_mut(*index),
            _ => None,
        })
    }

    /// Sets an entry. Anything that is not an object becomes one.
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        match self {
            Self::Object(entries) => drop(entries.insert(key.into(), value.into())),
            other => *other = Self::object([(key, value)]),
        }
    }

    /// [`Value::set`], for chaining.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    /// Turns every unknown into null, for state saved after a failure.
    pub fn forget_unknowns(&mut self) {
        self.fill_unknowns(&Self::Null);
    }

    /// Gives every unknown the value that `other` has in the same place.
    pub fn fill_unknowns(&mut self, other: &Self) {
        match self {
            Self::Unknown => self.clone_from(other),
            Self::List(items) => {
                items.iter_mut().enumerate().for_each(|(at, item)| item.fill_unknowns(&other[at]))
            }
            Self::Object(entries) => {
                entries.iter_mut().for_each(|(key, item)| item.fill_unknowns(&other[key.as_str()]))
            }
            Self::Dynamic(_, value) => value.fill_unknowns(other),
            _ => {}
        }
    }

    pub(crate) fn replace_unknowns(&mut self, replacement: &Self) {
        match self {
            Self::Unknown => self.clone_from(replacement),
            Self::List(items) => items.iter_mut().for_each(|item| item.replace_unknowns(replacement)),
            Self::Object(entries) => entries.values_mut().for_each(|item| item.replace_unknowns(replacement)),
            Self::Dynamic(_, value) => value.replace_unknowns(replacement),
            _ => {}
        }
    }

    /// As plain JSON, with [`UNKNOWN`] for each unknown.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Unknown => UNKNOWN.into(),
            Self::Bool(flag) => (*flag).into(),
            Self::Number(number) => number.as_str().parse().map_or(Json::Null, Json::Number),
            Self::String(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Object(entries) => entries.iter().map(|(key, value)| (key, value.to_json())).collect(),
            Self::Dynamic(_, value) => value.to_json(),
        }
    }

    /// From plain JSON: the reverse of [`Value::to_json`], with text put into NFC.
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            // Only an exponent past 2^31 fails to parse, and its text loses nothing.
            Json::Number(number) => {
                number.as_str().parse().map_or_else(|_| number.as_str().into(), Self::Number)
            }
            Json::String(text) if text == UNKNOWN => Self::Unknown,
            Json::String(text) => Self::String(nfc(text).into_owned()),
            Json::Array(items) => Self::list(items.iter().map(Self::from_json)),
            Json::Object(entries) => {
                Self::object(entries.iter().map(|(key, item)| (nfc(key), Self::from_json(item))))
            }
        }
    }
}

impl Index<&str> for Value {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.entries().get(key).unwrap_or(&NULL)
    }
}

impl Index<usize> for Value {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.items().get(index).unwrap_or(&NULL)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl From<&Value> for Value {
    fn from(value: &Value) -> Self {
        value.clone()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
