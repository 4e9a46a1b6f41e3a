//! One line of a table for each attribute or block type.

use std::fmt;

use serde_json::Value as Json;
use shape::{Cardinality, Field, Mode, ValueType};

use super::entries;

pub struct Row {
    pub name: String,
    ty: String,
    mode: Mode,
    notes: String,
}

impl Row {
    /// A generated field. `target` is where its shape is written.
    pub fn of_field(field: &Field, target: Option<String>) -> Self {
        let is_block = target.is_some() && !field.attribute;
        let word = if !is_block {
            "object"
        } else if field.is_array() {
            "blocks"
        } else {
            "block"
        };
        let item = target
            .map_or_else(|| scalar(&field.value_type).to_owned(), |target| format!("[{word}]({target})"));
        let ty = match field.cardinality {
            _ if is_block => item,
            Cardinality::Set => format!("set of {item}"),
            Cardinality::Map => format!("map of {item}"),
            Cardinality::List => format!("list of {item}"),
            Cardinality::One | Cardinality::First if field.shape().is_some() => format!("list of one {item}"),
            _ => item,
        };
        let is_renamed = |key: &&String| !key.eq_ignore_ascii_case(&field.name.replace('_', ""));
        let is_optional = matches!(field.mode, Mode::Optional | Mode::OptionalComputed);
        let sentences = [
            field.json.as_ref().filter(is_renamed).map(|key| format!("Named `{key}` in the API.")),
            (field.json.is_none() && field.shape().is_none()).then(|| "Not sent.".to_owned()),
            default(field),
            field.only_if.as_ref().map(|only| format!("Sent only if `{}` is `{}`.", only.0, only.1)),
            (field.keep_on_removal && is_optional).then(|| "Keeps its value when removed.".to_owned()),
            field.sensitive.then(|| "Sensitive.".to_owned()),
        ];
        let mode = if field.required_by_api { Mode::Required } else { field.mode };
        Self { name: field.name.clone(), ty, mode, notes: join(sentences) }
    }

    /// An attribute or block type in the CLI's JSON. `target` is where its contents are written.
    pub fn of_schema(name: &str, schema: &Json, target: Option<String>) -> Self {
        let is = |mark: &str| schema[mark] == true || schema["block"][mark] == true;
        let nesting = schema["nesting_mode"].as_str().or(schema["nested_type"]["nesting_mode"].as_str());
        let ty = match (target, nesting) {
            (Some(target), Some("single")) if schema["block"].is_null() => format!("[object]({target})"),
            (Some(target), Some(collection)) if schema["block"].is_null() => {
                format!("{collection} of [object]({target})")
            }
            (Some(target), _) if nesting == Some("single") || schema["max_items"] == 1 => {
                format!("[block]({target})")
            }
            (Some(target), _) => format!("[blocks]({target})"),
            (None, _) => type_name(&schema["type"]),
        };
        let mode = match (
            is("required") || schema["min_items"].as_i64() > Some(0),
            is("optional"),
            is("computed"),
        ) {
            (true, ..) => Mode::Required,
            (_, true, true) => Mode::OptionalComputed,
            (_, false, true) => Mode::Computed,
            _ => Mode::Optional,
        };
        let description = schema["description"].as_str().or(schema["block"]["description"].as_str());
        let marks =
            [("sensitive", "Sensitive."), ("write_only", "Write-only."), ("deprecated", "Deprecated.")];
        let marks = marks.map(|(mark, sentence)| is(mark).then(|| sentence.to_owned()));
        Self {
            name: name.to_owned(),
            ty,
            mode,
            notes: join([description.map(str::to_owned)].into_iter().chain(marks)),
        }
    }

    /// Adds the default of an argument that steers the provider.
    pub fn with_default_of(self, field: Option<&Field>) -> Self {
        self.with_note(field.and_then(default))
    }

    pub fn with_note(self, sentence: Option<String>) -> Self {
        Self { notes: join([Some(self.notes), sentence]), ..self }
    }

    /// Shows it as the schema has it, where a data source has made an output of an argument.
    pub fn with_mode_of(self, other: &Self) -> Self {
        Self { mode: other.mode, ..self }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = match self.mode {
            Mode::Required => "required",
            Mode::Optional => "optional",
            Mode::OptionalComputed => "optional, computed",
            Mode::Computed => "read-only",
        };
        write!(f, "| `{}` | {} | {mode} | {} |", self.name, self.ty, self.notes.replace('|', "\\|"))
    }
}

pub fn table(rows: &[Row]) -> String {
    if rows.is_empty() {
        return "It has no arguments.\n".to_owned();
    }
    let lines: Vec<_> = rows.iter().map(Row::to_string).collect();
    format!("| Name | Type | Use | Notes |\n|---|---|---|---|\n{}\n", lines.join("\n"))
}

pub fn type_name(ty: &Json) -> String {
    match ty.as_str().or(ty[0].as_str()).unwrap_or_default() {
        "dynamic" => "any".to_owned(),
        "object" => {
            let names: Vec<_> = entries(&ty[1]).map(|(name, _)| format!("`{name}`")).collect();
            format!("object with {}", names.join(", "))
        }
        collection if ty.is_array() => format!("{collection} of {}", type_name(&ty[1])),
        scalar => scalar.to_owned(),
    }
}

fn default(field: &Field) -> Option<String> {
    let is_shown = |value: &&Json| !value.is_object() && **value != "";
    let condition = field.default_condition();
    let sent =
        field.default.as_ref().filter(is_shown).map(|value| format!("The default is `{value}`{condition}."));
    sent.or_else(|| {
        Some(format!("The server's default is `{}`.", field.server_default.as_ref().filter(is_shown)?))
    })
}

fn scalar(value_type: &ValueType) -> &'static str {
    match value_type {
        ValueType::Bool => "bool",
        ValueType::Int32 | ValueType::Int64 | ValueType::QuotedInt64 | ValueType::Float => "number",
        ValueType::IntText => "string (a number)",
        ValueType::Octal => "string (octal)",
        ValueType::IntOrString => "string (a number or not)",
        ValueType::Quantity => "string (a quantity)",
        ValueType::Bytes => "string (base64)",
        ValueType::Json => "string (JSON)",
        ValueType::Time | ValueType::MicroTime => "string (RFC 3339)",
        ValueType::Seconds => "string (such as `1.5s`)",
        ValueType::String | ValueType::Base64 | ValueType::Shape(_) => "string",
    }
}

fn join(sentences: impl IntoIterator<Item = Option<String>>) -> String {
    sentences.into_iter().flatten().filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join(" ")
}
