//! What `explain` prints.

use serde_json::Value as Json;
use shape::{Field, ValueType};

use super::{allowed, lookup::Found, node::Node};
use crate::resources::typed::hover;

const WIDTH: usize = 100;

pub fn describe(found: &Found) -> String {
    let node = &found.node;
    let field = node.field.map(|(_, field)| field);
    let facts = [
        ("Type", Some(node.ty.clone())),
        (
            "Written as",
            field.and_then(|field| match field.value_type {
                ValueType::Json => Some("`jsonencode(...)`, with the API's own names".to_owned()),
                _ => None,
            }),
        ),
        ("Use", Some(node.marks.join(", "))),
        ("Default", field.and_then(default)),
        ("Allowed", field.and_then(allowed::of_field)),
        (
            "Sent if",
            field
                .and_then(|field| field.only_if.as_ref())
                .map(|only| format!("`{}` is `{}`", only.0, only.1)),
        ),
        ("In the API", field.and_then(|field| field.json.clone())),
        ("Successor", found.successor.map(str::to_owned)),
    ];
    let facts = facts.into_iter().filter_map(|(label, value)| {
        value.filter(|value| !value.is_empty()).map(|value| format!("{:<12}{value}", format!("{label}:")))
    });
    let mut description =
        node.field.map(|(shape, field)| hover::paragraphs(shape, field)).unwrap_or_default();
    if description.is_empty() {
        description.push(&node.summary);
    }
    description.extend(found.replacement.as_deref());

    let mut parts = vec![found.path.clone(), facts.collect::<Vec<_>>().join("\n")];
    parts.extend(description.iter().map(|paragraph| wrap(paragraph, "")));
    parts.push(fields(&node.children()));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// What we send when the field is unset, or else what the server then fills in.
fn default(field: &Field) -> Option<String> {
    let is_shown = |value: &&Json| !value.is_object() && **value != "";
    let sent =
        field.default.as_ref().filter(is_shown).map(|value| format!("{value}{}", field.default_condition()));
    sent.or_else(|| Some(format!("{}, from the server", field.server_default.as_ref().filter(is_shown)?)))
}

fn fields(children: &[Node]) -> String {
    let entries = children.iter().map(|child| {
        let heading = format!("  {} ({}, {})", child.name, child.ty, child.marks.join(", "));
        format!("{heading}\n{}", wrap(&child.summary, "      ")).trim_end().to_owned()
    });
    let entries: Vec<_> = entries.collect();
    if entries.is_empty() { String::new() } else { format!("Fields:\n{}", entries.join("\n")) }
}

fn wrap(text: &str, indent: &str) -> String {
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n")
}
