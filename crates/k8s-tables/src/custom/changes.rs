//! What a newer definition changes in a type.

use shape::{Cardinality, Field, Mode, Type, ValueType};

use super::CustomType;

/// A line for each field that is added (`+`), removed (`-`) or changed (`~`), by its path in Terraform.
pub fn changes(old: &CustomType, new: &CustomType) -> Vec<String> {
    let mut lines = Vec::new();
    if old.namespaced != new.namespaced {
        lines.push(format!("{} metadata.namespace", if new.namespaced { '+' } else { '-' }));
    }
    compare([old, new], [&old.kind, &new.kind], "", &mut lines);
    lines
}

fn compare(types: [&CustomType; 2], shapes: [&str; 2], prefix: &str, lines: &mut Vec<String>) {
    let [old, new] = [0, 1].map(|side| types[side].shapes.get(shapes[side]).map_or(&[][..], Vec::as_slice));
    let is_gone = |field: &&Field| new.iter().all(|other| other.json != field.json);
    lines.extend(old.iter().filter(is_gone).map(|field| format!("- {prefix}{}", field.name)));
    for field in new {
        let path = format!("{prefix}{}", field.name);
        let Some(earlier) = old.iter().find(|other| other.json == field.json) else {
            lines.push(format!("+ {path} ({})", outline(field)));
            continue;
        };
        if outline(earlier) != outline(field) {
            lines.push(format!("~ {path} ({}, was {})", outline(field), outline(earlier)));
        } else if earlier.server_default != field.server_default {
            lines.push(format!("~ {path} (another default)"));
        } else if earlier.schema != field.schema || earlier.keys != field.keys {
            lines.push(format!("~ {path} (other rules for its value)"));
        }
        if let (Some(before), Some(after)) = (earlier.shape(), field.shape()) {
            compare(types, [before, after], &format!("{path}."), lines);
        }
    }
}

/// Such as `required list of string`.
fn outline(field: &Field) -> String {
    let value = match (&field.value_type, field.value_type.scalar_type()) {
        (ValueType::Shape(_), _) => "block",
        (ValueType::Json, _) => "JSON",
        (ValueType::IntOrString, _) => "number or string",
        (ValueType::Int32 | ValueType::Int64, _) => "whole number",
        (_, Type::Bool) => "bool",
        (_, Type::Number) => "number",
        _ => "string",
    };
    let collection = match field.cardinality {
        Cardinality::List | Cardinality::Set => "list of ",
        Cardinality::Map => "map of ",
        _ => "",
    };
    format!("{}{collection}{value}", if field.mode == Mode::Required { "required " } else { "" })
}
