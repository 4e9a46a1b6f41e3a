//! Values as HCL, laid out as `terraform fmt` would. Unlike the CLIs' generators, it prints no nulls.

use tfplugin::{Block, Value};

/// Fields that a reader looks for first, in this order. The others follow by name.
const FIRST: [&str; 5] = ["apiVersion", "kind", "metadata", "name", "namespace"];

/// Bare words that an object's key cannot be.
const KEYWORDS: [&str; 4] = ["false", "for", "null", "true"];

pub(super) fn import(type_name: &str, name: &str, id: &str) -> String {
    format!("import {{\n  to = {type_name}.{name}\n  id = {}\n}}\n", quoted(id))
}

pub(super) fn resource(type_name: &str, name: &str, schema: &Block, config: &Value) -> String {
    format!("resource \"{type_name}\" \"{name}\" {}\n", block(schema, config, ""))
}

/// Any text as a name in snake case.
pub(super) fn identifier(text: &str) -> String {
    let name = text.to_ascii_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|letter: char| letter.is_ascii_digit()) { format!("_{name}") } else { name }
}

fn block(schema: &Block, value: &Value, indent: &str) -> String {
    let inner = format!("{indent}  ");
    let attributes = fields(value).filter(|(name, _)| !schema.blocks.contains_key(*name));
    let mut body = assignments(attributes.map(|(name, value)| (name.into(), value)), &inner);
    for (name, value) in fields(value) {
        let Some(nested) = schema.blocks.get(name) else { continue };
        let items =
            if matches!(value, Value::Object(_)) { std::slice::from_ref(value) } else { value.items() };
        let blocks: String = items
            .iter()
            .map(|item| format!("{inner}{name} {}\n", block(&nested.block, item, &inner)))
            .collect();
        body.insert_str(if name == "metadata" { 0 } else { body.len() }, &blocks);
    }
    braced(&body, indent)
}

fn fields(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let set = value.entries().iter().filter(|(_, value)| !value.is_null());
    let mut fields: Vec<_> = set.map(|(name, value)| (name.as_str(), value)).collect();
    fields.sort_by_key(|(name, _)| FIRST.iter().position(|first| first == name).unwrap_or(FIRST.len()));
    fields.into_iter()
}

/// The `=` signs of neighbouring lines are aligned. A bracket that stays open ends such a group.
fn assignments<'v>(entries: impl Iterator<Item = (String, &'v Value)>, indent: &str) -> String {
    let line = |(key, value): (String, &Value)| {
        (
            key,
            value
                .as_str()
                .and_then(|text| heredoc(text, indent))
                .unwrap_or_else(|| expression(value, indent)),
        )
    };
    let lines: Vec<_> = entries.map(line).collect();
    let is_aligned = |(_, text): &(String, String)| !text.contains('\n') || text.starts_with("<<");
    let groups = lines.chunk_by(|one, next| is_aligned(one) && is_aligned(next));
    let aligned = groups.flat_map(|group| {
        let width = group.iter().map(|(key, _)| key.chars().count()).max().unwrap_or_default();
        group.iter().map(move |(key, text)| format!("{indent}{key:width$} = {text}\n"))
    });
    aligned.collect()
}

fn expression(value: &Value, indent: &str) -> String {
    let inner = format!("{indent}  ");
    match value.untyped() {
        Value::String(text) => quoted(text),
        Value::Object(_) => {
            braced(&assignments(fields(value).map(|(name, value)| (key(name), value)), &inner), indent)
        }
        Value::List(items) => {
            let items: Vec<_> = items.iter().map(|item| expression(item, &inner)).collect();
            if items.iter().any(|item| item.contains('\n')) {
                let lines: String = items.iter().map(|item| format!("{inner}{item},\n")).collect();
                format!("[\n{lines}{indent}]")
            } else {
                format!("[{}]", items.join(", "))
            }
        }
        scalar => scalar.to_json().to_string(),
    }
}

fn braced(body: &str, indent: &str) -> String {
    if body.is_empty() { "{}".into() } else { format!("{{\n{body}{indent}}}") }
}

fn key(name: &str) -> String {
    let is_bare = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !KEYWORDS.contains(&name);
    if is_bare { name.into() } else { quoted(name) }
}

fn quoted(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => escaped.extend(letter.escape_default()),
            // In a longer run of these, HCL would not find the doubled sign that stands for a literal one.
            '$' | '%' if letters.peek() == Some(&letter) => {
                escaped += &format!("\\u{:04x}", u32::from(letter))
            }
            '$' | '%' if letters.peek() == Some(&'{') => escaped.extend([letter; 2]),
            _ if letter.is_control() => escaped += &format!("\\u{:04x}", u32::from(letter)),
            _ => escaped.push(letter),
        }
    }
    format!("\"{escaped}\"")
}

/// A file's lines as they are, if HCL gives exactly that text back after removing the indentation.
fn heredoc(text: &str, indent: &str) -> Option<String> {
    let is_plain = |line: &str| line.is_empty() || !matches!(line.trim(), "" | "EOT");
    let fits = text.ends_with('\n')
        && text.starts_with(|letter: char| letter.is_ascii_graphic())
        && !text.contains(|letter: char| letter.is_control() && letter != '\n' && letter != '\t')
        && !text.contains("${")
        && !text.contains("%{")
        && text.lines().all(is_plain);
    let line = |line: &str| if line.is_empty() { "\n".into() } else { format!("{indent}  {line}\n") };
    fits.then(|| format!("<<-EOT\n{}{indent}EOT", text.lines().map(line).collect::<String>()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tfplugin::Nested;

    use super::*;

    #[test]
    fn names_come_first_and_nulls_are_left_out() {
        let schema = Block::default().block("metadata", Nested::list(Block::default()));
        let config =
            json!({"metadata": [{"labels": {"for": "${x}"}, "name": "a", "namespace": "b", "uid": null}]});
        let expected = "resource \"t\" \"n\" {\n  metadata {\n    name      = \"a\"\n    namespace = \"b\"\n    \
                        labels = {\n      \"for\" = \"$${x}\"\n    }\n  }\n}\n";
        assert_eq!(resource("t", "n", &schema, &Value::from_json(&config)), expected);
    }

    #[test]
    fn any_name_becomes_an_identifier() {
        assert_eq!(["system:Node", "1.a-b"].map(identifier), ["system_node", "_1_a_b"]);
    }
}
