//! Go's own functions, apart from the comparisons.

use super::{Body, Function, Table, url};
use crate::error::Result;
use crate::value::{Param, Str, Value};
use crate::{format, text};

pub(super) fn add_to(table: &mut Table) {
    for (name, stop_at) in [("and", false), ("or", true)] {
        let body = Body::ShortCircuit { stop_at };
        table.insert(Function { name, params: vec![Param::Any; 2], is_variadic: true, body });
    }
    table.add("not", |value: Value| !value.is_true());
    table.add("len", |value: Value| -> Result<i64> {
        Ok(value.len().ok_or_else(|| format!("len of type {}", value.type_name()))? as i64)
    });
    table.add("index", index);
    // No value in a chart is a function.
    table.add("call", |value: Value, _: Vec<Value>| -> Result<Value> {
        Err(format!("non-function of type {}", value.type_name()).into())
    });
    table.add("print", |values: Vec<Value>| format::print(&values));
    table.add("println", |values: Vec<Value>| format::println(&values));
    table.add("printf", |format: Str, values: Vec<Value>| format::printf(&format, &values));
    table.add("html", |values: Vec<Value>| printed(values).map(|text| escape_html(&text)));
    table.add("js", |values: Vec<Value>| printed(values).map(|text| escape_js(&text)));
    table.add("urlquery", |values: Vec<Value>| printed(values).map(|text| url::escape_query(&text)));
}

fn index(collection: Value, keys: Vec<Value>) -> Result<Value> {
    if collection.is_nil() {
        return Err("index of untyped nil".into());
    }
    keys.iter().try_fold(collection, |collection, key| {
        let position = |length: usize| -> Result<usize> {
            let number = key
                .as_integer()
                .ok_or_else(|| format!("cannot index a list with type {}", key.type_name()))?;
            let position = usize::try_from(number).ok().filter(|position| *position < length);
            Ok(position.ok_or_else(|| format!("index out of range: {number}"))?)
        };
        match (collection.underlying(), key) {
            (Value::List(list), _) => Ok(list[position(list.len())?].clone()),
            (Value::String(bytes) | Value::Bytes(bytes), _) => {
                Ok(Value::Uint8(bytes[position(bytes.len())?]))
            }
            (Value::Map(map), Value::String(key)) => {
                Ok(map.get(key).unwrap_or_else(|| map.map_type().zero()))
            }
            (Value::Map(_), _) => {
                Err(format!("the key has type {}; should be string", key.type_name()).into())
            }
            _ => Err(format!("can't index item of type {}", collection.type_name()).into()),
        }
    })
}

/// The arguments of an escaping function, as `{{ }}` would print them.
fn printed(values: Vec<Value>) -> Result<Vec<u8>> {
    let shown = |value: Value| if value.is_nil() { "<no value>".into() } else { value };
    format::print(&values.into_iter().map(shown).collect::<Vec<_>>())
}

fn escape_html(text: &[u8]) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len());
    for byte in text {
        escaped.extend_from_slice(match byte {
            0 => "\u{fffd}".as_bytes(),
            b'"' => b"&#34;",
            b'\'' => b"&#39;",
            b'&' => b"&amp;",
            b'<' => b"&lt;",
            b'>' => b"&gt;",
            _ => std::slice::from_ref(byte),
        });
    }
    escaped
}

fn escape_js(text: &[u8]) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len());
    for (character, bytes) in text::spelled_chars(text) {
        match character {
            '\\' | '\'' | '"' => escaped.extend([b'\\', bytes[0]]),
            _ if "<>&=".contains(character) || !(text::is_printable(character) || character == '\x7f') => {
                escaped.extend(format!("\\u{:04X}", u32::from(character)).bytes());
            }
            _ => escaped.extend_from_slice(bytes),
        }
    }
    escaped
}
