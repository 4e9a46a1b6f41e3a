//! The functions through which Helm lets a template reach other templates, the user and the cluster.

use super::Table;
use crate::encoding::Numbers;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};

use crate::value::{Map, Str, Value};

pub(super) fn add_to(table: &mut Table) {
    table.add("include", |engine: &mut Engine<'_>, name: Str, data: Value| engine.include(&name, data));
    table.add("tpl", |engine: &mut Engine<'_>, text: Str, data: Value| engine.tpl(text, data));
    table.add("fail", |message: Str| fail(&message));
    table.add("required", |message: Str, value: Value| match &value {
        Value::Nil => fail(&message),
        Value::String(text) if text.is_empty() => fail(&message),
        _ => Ok(value),
    });
    table.add("lookup", lookup);
    // Helm resolves no names unless it is told to, since a chart could leak values through them.
    table.add("getHostByName", |_: Str| "");
}

fn fail(message: &Str) -> Result<Value> {
    Err(Error::new(ErrorKind::Fail, message.to_text()))
}

fn lookup(engine: &mut Engine<'_>, api_version: Str, kind: Str, namespace: Str, name: Str) -> Result<Value> {
    let found =
        engine.host.lookup(&api_version.to_text(), &kind.to_text(), &namespace.to_text(), &name.to_text());
    Ok(found?.map_or_else(|| Map::new().into(), |object| Value::from_json(&object, Numbers::Int64)))
}
