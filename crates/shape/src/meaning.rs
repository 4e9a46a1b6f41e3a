//! What a field's value means, apart from how it is spelt.

use std::slice;

use tfplugin::{Type, Value};

use crate::scalar::same_but_for;
use crate::{Cardinality, Condition, Field, Shape, ValueType, fill_defaults};

/// Whether it is null, `""`, `0`, `false` or an empty collection.
pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        Value::Unknown | Value::Dynamic(..) => false,
    }
}

/// Whether it is null, `""` or an empty collection.
fn is_empty(value: &Value) -> bool {
    is_zero(value) && !matches!(value, Value::Bool(_) | Value::Number(_))
}

impl Field {
    /// Whether the value is as good as unset, and so is not sent.
    pub(crate) fn is_unset(&self, value: &Value) -> bool {
        // The server fills in its default for an empty string too.
        let is_filled =
            || value.as_str().is_some() && self.server_default.is_some() && self.default.is_none();
        value.is_null()
            || !self.verbatim
                && is_zero(value)
                && (self.omit_zero || self.cardinality != Cardinality::One || is_filled())
    }

    /// Whether the object may lack a field that was sent with this value.
    pub(crate) fn may_vanish(&self, value: &Value) -> bool {
        // A controller's own update drops a custom resource's empty values.
        self.is_unset(value) || value.as_str() == Some("") || self.verbatim && is_empty(value)
    }

    /// Whether a configuration with this value leaves the choice to a default or the server.
    pub(crate) fn is_left_open(&self, configured: &Value) -> bool {
        let is_filled = || self.is_computed() || self.default.is_some() || self.server_default.is_some();
        configured.is_null() || self.is_unset(configured) && is_filled()
    }

    /// Whether two values of a field of scalars mean the same.
    pub(crate) fn same(&self, one: &Value, other: &Value) -> bool {
        self.compare(one, other, |one, other| {
            self.value_type.same(one, other)
                || self.stored_json(one).is_some_and(|it| Some(it) == self.stored_json(other))
        })
    }

    /// Whether `live` is what a server makes of `sent`.
    pub(crate) fn matches_stored(&self, sent: &Value, live: &Value) -> bool {
        if self.verbatim {
            let is_stored = |(sent, live)| same_but_for(is_empty, &sent, &live);
            return self.compare(sent, live, |sent, live| {
                self.value_type.same(sent, live)
                    || self.stored_json(sent).zip(self.stored_json(live)).is_some_and(is_stored)
            });
        }
        self.compare(sent, live, |sent, live| self.value_type.matches_stored(sent, live))
    }

    /// What a server stores of a verbatim value that is JSON.
    fn stored_json(&self, value: &Value) -> Option<Value> {
        let text = value.as_str().filter(|_| self.verbatim && self.value_type == ValueType::Json)?;
        let mut json = serde_json::from_str(text).ok()?;
        fill_defaults(&mut json, self.schema.as_ref().unwrap_or(&serde_json::Value::Null));
        Some(Value::from_json(&json))
    }

    fn compare(&self, one: &Value, other: &Value, same: impl Fn(&Value, &Value) -> bool) -> bool {
        if self.is_unset(one) || self.is_unset(other) {
            return self.is_unset(one) && self.is_unset(other);
        }
        // A null in a list of strings is sent as "".
        let same = |one: &Value, other: &Value| same(one, other) || is_zero(one) && is_zero(other);
        match (self.cardinality, one, other) {
            (Cardinality::List, Value::List(one), Value::List(other)) => {
                one.len() == other.len() && one.iter().zip(other).all(|(one, other)| same(one, other))
            }
            (Cardinality::Set, Value::List(one), Value::List(other)) => {
                let covers = |all: &[Value], some: &[Value]| {
                    some.iter().all(|item| all.iter().any(|it| same(it, item)))
                };
                covers(one, other) && covers(other, one)
            }
            (Cardinality::Map, Value::Object(one), Value::Object(other)) => {
                one.keys().eq(other.keys())
                    && one.values().zip(other.values()).all(|(one, other)| same(one, other))
            }
            _ => same(one, other),
        }
    }

    /// What an output reads as when the object has nothing there.
    pub(crate) fn nothing(&self) -> Value {
        match (self.cardinality, self.value_type.scalar_type()) {
            _ if !self.inherited => Value::Null,
            (Cardinality::Map, _) => Value::Object(Default::default()),
            (Cardinality::List | Cardinality::Set, _) => Value::List(Vec::new()),
            (_, Type::Bool) => false.into(),
            (_, Type::Number) => 0.into(),
            _ => "".into(),
        }
    }

    pub(crate) fn default_value(&self) -> Value {
        self.default.as_ref().map_or(Value::Null, Value::from_json)
    }

    /// The default in a block of `shape` that is configured like this. Unknown while what it depends on is.
    pub fn default_in(&self, shape: &Shape, config: &Value) -> Value {
        let Some(name) = &self.default_unless else { return self.default_value() };
        let value = &config[name.as_str()];
        let is_set = |sibling: &Self| {
            !value.is_null() && *value != sibling.default_value() && !sibling.is_ruled_out(shape, config)
        };
        match value {
            Value::Unknown => Value::Unknown,
            _ if shape.field(name).is_some_and(is_set) => Value::Null,
            _ => self.default_value(),
        }
    }

    /// Whether an object may have this value though nobody wrote it.
    pub(crate) fn may_be_unasked(&self, value: &Value) -> bool {
        let mut defaults = self.default.iter().chain(&self.former_default);
        defaults.any(|default| self.same(value, &Value::from_json(default)))
            || self.inherited && is_zero(value) && is_zero(&self.default_value())
    }

    pub(crate) fn server_default_value(&self) -> Value {
        self.server_default.as_ref().map_or(Value::Null, Value::from_json)
    }

    /// Whether it counts at all, given the block that it is in.
    pub(crate) fn applies(&self, block: &Value) -> bool {
        self.only_if
            .as_ref()
            .is_none_or(|Condition(sibling, wanted)| block[sibling.as_str()].as_str() == Some(wanted))
    }

    /// Whether a configuration is known to give the sibling another value than [`Field::only_if`] wants.
    pub(crate) fn is_ruled_out(&self, shape: &Shape, config: &Value) -> bool {
        self.only_if.as_ref().is_some_and(|Condition(name, wanted)| {
            let sibling = match &config[name.as_str()] {
                Value::Null => shape.field(name).map(Field::default_value).unwrap_or_default(),
                written => written.clone(),
            };
            !sibling.is_unknown() && sibling.as_str() != Some(wanted)
        })
    }

    /// The objects in the value of a field that holds a shape.
    pub fn items<'v>(&self, value: &'v Value) -> &'v [Value] {
        if matches!(value, Value::Object(_)) { slice::from_ref(value) } else { value.items() }
    }

    /// The reverse of [`Field::items`]. Gives `previous` itself where that means the same, so that
    /// neither a set's order nor null against empty is a change.
    pub(crate) fn assemble(&self, mut items: Vec<Value>, previous: &Value) -> Value {
        let before = self.items(previous);
        let is_reordering = || items.len() == before.len() && items.iter().all(|item| before.contains(item));
        match self.cardinality {
            Cardinality::Object => items.pop().unwrap_or_default(),
            _ if self.attribute && items.is_empty() && previous.is_null() => Value::Null,
            Cardinality::Set if !items.is_empty() && is_reordering() => previous.clone(),
            _ => Value::List(items),
        }
    }
}
