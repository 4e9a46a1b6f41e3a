//! Defaults, and questions about a value's type.

use super::Table;
use crate::error::Result;
use crate::limits::Depth;
use crate::value::{Str, Value};

pub(super) fn add_to(table: &mut Table) {
    table.add("default", |fallback: Value, given: Vec<Value>| {
        given.into_iter().next().filter(Value::is_true).unwrap_or(fallback)
    });
    table.add("empty", |value: Value| !value.is_true());
    table.add("coalesce", |values: Vec<Value>| values.into_iter().find(Value::is_true).unwrap_or_default());
    table.add("all", |values: Vec<Value>| values.iter().all(Value::is_true));
    table.add("any", |values: Vec<Value>| values.iter().any(Value::is_true));
    table.add("ternary", |yes: Value, no: Value, condition: bool| if condition { yes } else { no });

    table.add("typeOf", |value: Value| Str::from(value.type_name()));
    table.add("typeIs", |name: Str, value: Value| *name == *value.type_name().as_bytes());
    table.add("typeIsLike", |name: Str, value: Value| {
        [value.type_name(), value.type_name().trim_start_matches('*')].contains(&&*name.to_text())
    });
    table.add("kindOf", |value: Value| value.kind());
    table.add("kindIs", |name: Str, value: Value| *name == *value.kind().as_bytes());
    table.add("deepEqual", |one: Value, other: Value| one.deep_equal(&other, Depth::TOP));
    table.add("deepCopy mustDeepCopy", |value: Value| -> Result<Value> {
        if value.is_nil() { Err("cannot copy nil".into()) } else { value.copy(Depth::TOP) }
    });
}
