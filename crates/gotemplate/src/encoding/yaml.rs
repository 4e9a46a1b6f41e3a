//! Values to and from the trees that `kubeyaml` works on.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeyaml::{Layout, Node, Problem};
use serde_json::Value as Json;

use super::json_writer;
use crate::error::{Error, Result};
use crate::limits::{self, Allocation, Depth};
use crate::value::{Map, Value};
use crate::{format, text};

/// What a JSON map takes, however small.
const BYTES_PER_MAP: usize = 640;

pub(crate) fn read(text: &[u8]) -> Result<Value> {
    let node = kubeyaml::text(text).and_then(|text| kubeyaml::read_as_helm(&text)).map_err(|error| {
        let (is_limit, detail) = match error {
            kubeyaml::Error::Invalid(position, problem) => {
                let is_limit = matches!(problem, Problem::TooDeep | Problem::TooManyAliases);
                (is_limit, format!("line {}: {problem}", position.line))
            }
            _ => (matches!(error, kubeyaml::Error::TooLarge(_)), error.to_string()),
        };
        let message = format!("error converting YAML to JSON: yaml: {detail}");
        if is_limit { Error::limit(message) } else { message.into() }
    })?;
    from_node(&node)
}

fn from_node(node: &Node) -> Result<Value> {
    limits::spend(1)?;
    Ok(match node {
        Node::Null => Value::Nil,
        Node::Bool(flag) => Value::Bool(*flag),
        Node::Integer(number) => Value::Float(*number as f64),
        Node::Number(number) => Value::Float(number.as_f64().unwrap_or(f64::INFINITY)),
        Node::String(text) => text.as_str().into(),
        Node::List(items) => Value::List(items.iter().map(from_node).collect::<Result<_>>()?),
        Node::Map(entries) => {
            let entries = entries.iter().map(|(key, item)| Ok((key.as_str(), from_node(item)?)));
            Value::Map(entries.collect::<Result<Map>>()?)
        }
    })
}

pub(crate) fn write(value: &Value, layout: Layout) -> Result<String> {
    Ok(kubeyaml::write_as(&Tree::build(value, Some(layout))?, layout))
}

/// Makes a JSON tree, whose numbers are spelled as they will be written.
pub(super) struct Tree {
    /// `None` if the tree is not for YAML.
    layout: Option<Layout>,
    indent: usize,
    /// The most that the tree and its text can take.
    memory: Allocation,
}

impl Tree {
    pub fn build(value: &Value, layout: Option<Layout>) -> Result<Json> {
        Self { layout, indent: 0, memory: Allocation::default() }.node(value, Depth::TOP)
    }

    /// `toYamlPretty` encodes Go's values as they are. `toYaml` takes them through JSON first.
    fn is_direct(&self) -> bool {
        self.layout == Some(Layout::HelmPretty)
    }

    fn node(&mut self, value: &Value, depth: Depth) -> Result<Json> {
        let inner = depth.inner()?;
        self.memory.grow(size_of::<Json>() + self.indent);
        self.indent += 2;
        let node = match value.marshaled() {
            value if value.is_nil() || (value.is_null() && !self.is_direct()) => Json::Null,
            Value::Bool(flag) => flag.into(),
            Value::Float(number) => Json::Number(self.float(number)?),
            Value::String(text) => self.string(&text)?.into(),
            Value::Bytes(bytes) if !self.is_direct() => {
                self.string(BASE64_STANDARD.encode(bytes).as_bytes())?.into()
            }
            value if let Some(number) = value.as_integer() => serde_json::Number::from_i128(number).into(),
            value if let Some(list) = value.items()? => {
                list.iter().map(|item| self.node(item, inner)).collect::<Result<_>>()?
            }
            value => {
                self.memory.grow(BYTES_PER_MAP);
                let entries = if self.is_direct() {
                    value.named_entries(str::to_lowercase)
                } else {
                    value.json_entries()
                };
                let entry =
                    |(key, item): &(crate::Str, Value)| Ok((self.string(key)?, self.node(item, inner)?));
                Json::Object(entries.iter().flatten().map(entry).collect::<Result<_>>()?)
            }
        };
        self.indent -= 2;
        Ok(node)
    }

    fn float(&self, number: f64) -> Result<serde_json::Number> {
        let json = json_writer::float(number)?;
        let text = match (self.layout, json.parse::<i128>()) {
            (None, _) => json,
            // go-yaml reads the JSON again, and takes what fits in 64 bits for an integer.
            (Some(Layout::Helm), Ok(integer)) if (i64::MIN.into()..=u64::MAX.into()).contains(&integer) => {
                integer.to_string()
            }
            _ => format::shortest(number),
        };
        text.parse().map_err(|error: serde_json::Error| error.to_string().into())
    }

    fn string(&mut self, text: &[u8]) -> Result<String> {
        let breaks = memchr::memchr2_iter(b' ', b'\n', text).count();
        self.memory.grow(2 * text.len() + breaks * self.indent);
        limits::spend(1)?;
        let text = text::to_utf8(text);
        // JSON leaves these unescaped, and go-yaml then refuses to read them.
        let is_refused = |character| matches!(character, '\x7f'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
        if self.layout == Some(Layout::Helm) && text.contains(is_refused) {
            return Err("yaml: control characters are not allowed".into());
        }
        Ok(text)
    }
}
