//! A JSON value in little memory.

use compact_str::CompactString;
use serde_json::{Number, Value};

/// What a document holds. A map costs over 600 bytes as a [`Value`], however small, and 48 an entry here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Node {
    /// Nothing.
    #[default]
    Null,
    /// A boolean.
    Bool(bool),
    /// A whole number of 64 bits.
    Integer(i64),
    /// Any other number.
    Number(Box<Number>),
    /// Text.
    String(CompactString),
    /// A list.
    List(Box<[Node]>),
    /// A map, sorted by key, with no key twice.
    Map(Box<[(CompactString, Node)]>),
}

impl Node {
    /// A map of these entries. Of two with one key, the last wins.
    pub fn map(mut entries: Vec<(CompactString, Self)>) -> Self {
        entries.reverse();
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        entries.dedup_by(|(one, _), (other, _)| one == other);
        Self::Map(exact(entries))
    }

    /// A map's entry.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// The text, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// How many bytes it takes as JSON, at the least.
    pub fn min_json_len(&self) -> usize {
        match self {
            Self::String(text) => text.len() + 2,
            Self::List(items) => 1 + items.iter().map(|item| item.min_json_len() + 1).sum::<usize>(),
            Self::Map(entries) => {
                1 + entries.iter().map(|(key, item)| key.len() + item.min_json_len() + 4).sum::<usize>()
            }
            _ => 1,
        }
    }

    /// The same value as JSON.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Integer(number) => (*number).into(),
            Self::Number(number) => Value::Number((**number).clone()),
            Self::String(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(entries) => entries.iter().map(|(key, item)| (key.as_str(), item.to_json())).collect(),
        }
    }
}

/// The items in an allocation of their own size. Shrinking in place would leave a hole beside each small list.
pub(crate) fn exact<T>(mut items: Vec<T>) -> Box<[T]> {
    if items.len() > 64 {
        return items.into();
    }
    let mut copy = Vec::with_capacity(items.len());
    copy.append(&mut items);
    copy.into()
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Number(number) => {
                number.as_i64().map_or_else(|| Self::Number(number.into()), Self::Integer)
            }
            Value::String(text) => Self::String(text.into()),
            Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Value::Object(map) => {
                Self::map(map.into_iter().map(|(key, item)| (key.into(), item.into())).collect())
            }
        }
    }
}
