//! Writing JSON as a configuration. A schema says which entries are blocks.

use serde_json::Value as Json;

use super::entries;

/// A block, laid out as `terraform fmt` would. `schema` is the CLI's JSON for its contents.
pub fn block(header: &str, schema: &Json, value: &Json) -> String {
    let is_block = |name: &str| schema["block_types"].get(name).is_some();
    let (mut blocks, mut attributes): (Vec<_>, Vec<_>) = entries(value).partition(|(name, _)| is_block(name));
    attributes.sort_by_key(|(name, _)| *name != "name");
    blocks.sort_by_key(|(name, _)| *name != "metadata");

    let mut parts = vec![assignments(attributes)];
    for (name, value) in blocks {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        parts.extend(items.iter().map(|item| block(name, &schema["block_types"][name]["block"], item)));
    }
    if value.get("metadata").is_some() && is_block("metadata") {
        parts.swap(0, 1);
    }
    parts.retain(|part| !part.is_empty());
    format!("{header} {}", braces(&parts.join("\n\n")))
}

pub fn braces(body: &str) -> String {
    let indented = body.lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n");
    if body.is_empty() { "{}".to_owned() } else { format!("{{\n{}}}", indented.collect::<String>()) }
}

/// The values of one line come first, with their `=` aligned.
fn assignments(entries: Vec<(&String, &Json)>) -> String {
    let pairs = entries.into_iter().map(|(name, value)| (key(name), expression(value)));
    let (long, short): (Vec<_>, Vec<_>) = pairs.partition(|(_, text)| text.contains('\n'));
    let width = short.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    let short = short.iter().map(|(name, text)| format!("{name:width$} = {text}"));
    short.chain(long.iter().map(|(name, text)| format!("{name} = {text}"))).collect::<Vec<_>>().join("\n")
}

/// A string that is one interpolation, `${...}`, stands for the expression in it.
fn expression(value: &Json) -> String {
    match value {
        Json::String(text) => {
            let inner = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            inner.map_or_else(|| value.to_string(), str::to_owned)
        }
        Json::Array(items) => format!("[{}]", items.iter().map(expression).collect::<Vec<_>>().join(", ")),
        Json::Object(entries) => {
            let body = assignments(entries.iter().collect());
            if body.is_empty() || body.contains('\n') { braces(&body) } else { format!("{{ {body} }}") }
        }
        _ => value.to_string(),
    }
}

fn key(name: &str) -> String {
    let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_plain { name.to_owned() } else { Json::from(name).to_string() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_schema_tells_blocks_from_maps() {
        let schema = json!({"block_types": {"port": {"block": {}}}});
        let value = json!({"labels": {"a/b": "${var.c}"}, "name": "web", "port": [{"number": 80}, {}]});
        let expected = "it {\n  name   = \"web\"\n  labels = { \"a/b\" = var.c }\n\n  port {\n    number = 80\n  }\n\n  port {}\n}";
        assert_eq!(block("it", &schema, &value), expected);
    }
}
