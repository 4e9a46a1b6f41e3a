//! Go's `json.Marshal`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::error::Result;
use crate::limits::{self, Depth};
use crate::value::Value;
use crate::{format, text};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Compact,
    /// Indented by two spaces.
    Pretty,
    /// Compact, and with `<`, `>` and `&` as they are.
    Raw,
}

pub(crate) fn write(value: &Value, style: Style) -> Result<String> {
    let mut writer = Writer { text: String::new(), style, indent: 0 };
    writer.value(value, Depth::TOP)?;
    Ok(writer.text)
}

pub(super) fn float(number: f64) -> Result<String> {
    match number.abs() {
        0.0 | 1e-6..1e21 => Ok(number.to_string()),
        _ if number.is_finite() => Ok(format::shortest(number).replace("e-0", "e-")),
        _ => Err(format!("json: unsupported value: {}", format::shortest(number)).into()),
    }
}

struct Writer {
    text: String,
    style: Style,
    indent: usize,
}

impl Writer {
    fn value(&mut self, value: &Value, depth: Depth) -> Result<()> {
        let inner = depth.inner()?;
        match value.marshaled() {
            value if value.is_null() => self.text += "null",
            Value::Float(number) => self.text += &float(number)?,
            Value::String(text) => self.string(&text),
            Value::Bytes(bytes) => self.string(BASE64_STANDARD.encode(bytes).as_bytes()),
            Value::List(list) => self.items(['[', ']'], &list, |writer, item| writer.value(item, inner))?,
            value if let Some(entries) = value.json_entries() => {
                self.items(['{', '}'], &entries, |writer, (key, item)| {
                    writer.string(key);
                    writer.text += if writer.style == Style::Pretty { ": " } else { ":" };
                    writer.value(item, inner)
                })?;
            }
            value => self.text += &format::display(&value)?.to_text(),
        }
        limits::check_bytes(self.text.len())
    }

    fn items<T>(
        &mut self,
        [opening, closing]: [char; 2],
        items: &[T],
        write: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.text.push(opening);
        self.indent += 1;
        for (index, item) in items.iter().enumerate() {
            self.text += if index > 0 { "," } else { "" };
            self.new_line();
            write(self, item)?;
        }
        self.indent -= 1;
        if !items.is_empty() {
            self.new_line();
        }
        self.text.push(closing);
        Ok(())
    }

    fn new_line(&mut self) {
        if self.style == Style::Pretty {
            self.text.push('\n');
            self.text.extend(std::iter::repeat_n("  ", self.indent));
        }
    }

    fn string(&mut self, text: &[u8]) {
        self.text.push('"');
        for (character, bytes) in text::spelled_chars(text) {
            let needs_code = match character {
                '<' | '>' | '&' => self.style != Style::Raw,
                ..' ' | '\u{2028}' | '\u{2029}' => true,
                _ => text::is_invalid(character, bytes),
            };
            push_escaped(&mut self.text, character, needs_code);
        }
        self.text.push('"');
    }
}

/// Adds a character of a JSON or TOML string: by its short escape if it has one, or else perhaps by its code.
pub(super) fn push_escaped(text: &mut String, character: char, needs_code: bool) {
    match character {
        '"' | '\\' => text.extend(['\\', character]),
        '\x08' => *text += "\\b",
        '\x0c' => *text += "\\f",
        '\n' => *text += "\\n",
        '\r' => *text += "\\r",
        '\t' => *text += "\\t",
        _ if needs_code => *text += &format!("\\u{:04x}", u32::from(character)),
        _ => text.push(character),
    }
}
