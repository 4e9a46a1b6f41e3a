//! Go's comparisons. Integers of all types compare with one another, but not with floats.

use super::Table;
use crate::error::{Error, Result};
use crate::limits::Depth;
use crate::value::Value;

pub(super) fn add_to(table: &mut Table) {
    table.add("eq", |one: Value, others: Vec<Value>| {
        if others.is_empty() {
            return Err("missing argument for comparison".into());
        }
        let mut results = others.iter().map(|other| is_equal(&one, other));
        results.find(|result| *result != Ok(false)).unwrap_or(Ok(false))
    });
    table.add("ne", |one: Value, other: Value| is_equal(&one, &other).map(|is| !is));
    table.add("lt", |one: Value, other: Value| is_less(&one, &other));
    table.add("ge", |one: Value, other: Value| is_less(&one, &other).map(|is| !is));
    table.add("le", |one: Value, other: Value| is_at_most(&one, &other));
    table.add("gt", |one: Value, other: Value| is_at_most(&one, &other).map(|is| !is));
}

fn is_equal(one: &Value, other: &Value) -> Result<bool> {
    match (one, other) {
        (Value::String(one), Value::String(other)) => Ok(one == other),
        (Value::Bool(one), Value::Bool(other)) => Ok(one == other),
        (Value::Float(one), Value::Float(other)) => Ok(one == other),
        (Value::Nil, _) | (_, Value::Nil) => Ok(one.is_null() == other.is_null()),
        _ if let (Some(one), Some(other)) = (one.as_integer(), other.as_integer()) => Ok(one == other),
        _ if one.kind() != other.kind() => Err(incompatible(one, other)),
        _ if one.is_null() || other.is_null() => Ok(one.is_null() == other.is_null()),
        (Value::Object(first), Value::Object(second)) if one.is_pointer() => {
            Ok(std::rc::Rc::ptr_eq(first, second))
        }
        _ if one.kind() == "struct" => one.deep_equal(other, Depth::TOP),
        _ => Err(format!("non-comparable type {}", other.type_name()).into()),
    }
}

fn is_less(one: &Value, other: &Value) -> Result<bool> {
    match (one, other) {
        (Value::String(one), Value::String(other)) => Ok(one < other),
        (Value::Float(one), Value::Float(other)) => Ok(one < other),
        _ if let (Some(one), Some(other)) = (one.as_integer(), other.as_integer()) => Ok(one < other),
        _ => Err(incompatible(one, other)),
    }
}

fn is_at_most(one: &Value, other: &Value) -> Result<bool> {
    Ok(is_less(one, other)? || is_equal(one, other)?)
}

fn incompatible(one: &Value, other: &Value) -> Error {
    format!("incompatible types for comparison: {} and {}", one.type_name(), other.type_name()).into()
}
