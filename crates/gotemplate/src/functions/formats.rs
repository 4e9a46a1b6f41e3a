//! The functions for JSON, YAML and TOML. Most hide a failure: they return nothing, or the error as data.

use kubeyaml::Layout;

use super::Table;
use crate::encoding::json_writer::{self, Style};
use crate::encoding::{json_reader, toml, yaml};
use crate::error::Result;
use crate::value::{List, Map, Str, Value};

pub(super) fn add_to(table: &mut Table) {
    table.add("toJson", |value: Value| or_empty(json_writer::write(&value, Style::Compact)));
    table.add("toPrettyJson", |value: Value| or_empty(json_writer::write(&value, Style::Pretty)));
    table.add("mustToJson", |value: Value| json_writer::write(&value, Style::Compact));
    table.add("mustToPrettyJson", |value: Value| json_writer::write(&value, Style::Pretty));
    table.add("toRawJson mustToRawJson", |value: Value| json_writer::write(&value, Style::Raw));
    table.add("toYaml", |value: Value| to_yaml(&value, Layout::Helm));
    table.add("toYamlPretty", |value: Value| to_yaml(&value, Layout::HelmPretty));
    table.add("toToml", |value: Value| match value {
        Value::Nil => Err("cannot encode nil".into()),
        _ => toml::write(&value).or_else(|error| error.recover(|message| message)),
    });

    const THROUGH_JSON: &str = "error unmarshaling JSON: while decoding JSON: ";
    table.add("mustFromJson", |text: Str| json_reader::read(&text));
    table.add("fromJson", |text: Str| to_map(json_reader::read(&text), Map::nil(), ""));
    table.add("fromYaml", |text: Str| to_map(yaml::read(&text), Map::new(), THROUGH_JSON));
    table.add("fromToml", |text: Str| to_map(toml::read(&text), Map::new(), ""));
    table.add("fromJsonArray", |text: Str| to_list(json_reader::read(&text), List::nil(List::ANY), ""));
    table.add("fromYamlArray", |text: Str| to_list(yaml::read(&text), Vec::new().into(), THROUGH_JSON));
}

fn or_empty(text: Result<String>) -> Result<String> {
    text.or_else(|error| error.recover(|_| String::new()))
}

fn to_yaml(value: &Value, layout: Layout) -> Result<Str> {
    let text = or_empty(yaml::write(value, layout))?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

fn to_map(read: Result<Value>, for_null: Map, context: &str) -> Result<Value> {
    let map = read.and_then(|value| expect(value, for_null.into(), context));
    map.or_else(|error| error.recover(|message| Map::from_iter([("Error", message.into())]).into()))
}

fn to_list(read: Result<Value>, for_null: List, context: &str) -> Result<Value> {
    let list = read.and_then(|value| expect(value, for_null.into(), context));
    list.or_else(|error| error.recover(|message| vec![message.into()].into()))
}

/// The value, if it is of the same kind as `for_null`.
fn expect(value: Value, for_null: Value, context: &str) -> Result<Value> {
    let found = match value {
        Value::Nil => return Ok(for_null),
        _ if value.kind() == for_null.kind() => return Ok(value),
        Value::Map(_) => "object",
        Value::List(_) => "array",
        Value::Float(_) => "number",
        _ => value.kind(),
    };
    Err(format!("{context}json: cannot unmarshal {found} into Go value of type {}", for_null.type_name())
        .into())
}
