//! JSON values to YAML in kubectl's layout.
//!
//! Key order, quoting and folding follow it closely, because the text often ends up in a ConfigMap or a
//! checksum, where any other spelling would show as a change.

use serde_json::{Map, Value};

use crate::{key_order, scalar};

const FOLD_AFTER_COLUMN: usize = 80;
const LONGEST_SIMPLE_KEY: usize = 128;

/// Whose output to match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// kubectl's, with quotes also around text that only other YAML readers would take for something else.
    #[default]
    Kubectl,
    /// That of Helm's `toYaml`.
    Helm,
    /// That of Helm's `toYamlPretty`, which indents lists and folds no line.
    HelmPretty,
}

/// Writes one document, with no `---` before it.
pub fn write(value: &Value) -> String {
    write_as(value, Layout::Kubectl)
}

/// Like [`write`], in the given layout.
pub fn write_as(value: &Value, layout: Layout) -> String {
    let mut writer = Writer { layout, ..Writer::default() };
    writer.value(value, 0);
    writer.start_line(0);
    writer.text
}

#[derive(Default)]
struct Writer {
    layout: Layout,
    text: String,
    column: usize,
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.column = match text.rsplit_once('\n') {
            Some((_, last_line)) => last_line.chars().count(),
            None => self.column + text.chars().count(),
        };
    }

    fn push_char(&mut self, character: char) {
        self.text.push(character);
        self.column = if character == '\n' { 0 } else { self.column + 1 };
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.push_char('\n');
        }
        (0..indent).for_each(|_| self.push_char(' '));
    }

    /// Writes from the current column. Further lines start at `indent`.
    fn value(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Object(map) if !map.is_empty() => self.map(map, indent),
            Value::Array(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent);
                    }
                    self.push("- ");
                    self.value(item, indent + 2);
                }
            }
            Value::String(text) => self.string(text, Some(indent.max(2))),
            _ => self.push(&value.to_string()),
        }
    }

    fn map(&mut self, map: &Map<String, Value>, indent: usize) {
        let mut entries: Vec<_> = map.iter().collect();
        key_order::sort(&mut entries, self.layout);
        for (index, (key, value)) in entries.into_iter().enumerate() {
            if index > 0 {
                self.start_line(indent);
            }
            let has_break = key.contains('\n') || (key.contains('\r') && self.layout != Layout::Kubectl);
            if key.len() > LONGEST_SIMPLE_KEY || has_break {
                self.push("? ");
                self.string(key, Some(indent + 2));
                self.start_line(indent);
                self.push(": ");
                self.value(value, indent + 2);
                continue;
            }
            self.string(key, None);
            self.push(":");
            let is_list = value.as_array().is_some_and(|items| !items.is_empty());
            let inner = if is_list && self.layout != Layout::HelmPretty { indent } else { indent + 2 };
            if is_list || value.as_object().is_some_and(|map| !map.is_empty()) {
                self.start_line(inner);
            } else {
                self.push(" ");
            }
            self.value(value, inner);
        }
    }

    /// With no `indent` for further lines, the string stays on one.
    fn string(&mut self, text: &str, indent: Option<usize>) {
        let keeps_tabs = self.layout == Layout::HelmPretty && text.contains('\n');
        let needs_escapes = text.contains(" \n")
            || !text.chars().all(|character| is_printable(character) || (keeps_tabs && character == '\t'));
        match indent {
            Some(indent) if text.contains('\n') && !needs_escapes && !text.ends_with(' ') => {
                self.literal(text, indent)
            }
            _ if needs_escapes || text.contains('\n') || scalar::is_ambiguous(text, self.layout) => {
                self.folded(text, Some('"'), indent)
            }
            _ if looks_like_syntax(text) => self.folded(text, Some('\''), indent),
            _ => self.folded(text, None, indent),
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.push(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        if !text.ends_with('\n') {
            self.push("-");
        } else if text == "\n" || text.ends_with("\n\n") {
            self.push("+");
        }
        self.push("\n");
        for line in text.split_inclusive('\n') {
            self.start_line(if line == "\n" { 0 } else { indent });
            self.push(line);
        }
    }

    fn folded(&mut self, text: &str, quote: Option<char>, indent: Option<usize>) {
        let indent = indent.filter(|_| self.layout != Layout::HelmPretty);
        if quote.is_none() && (indent.is_none() || !text.contains(' ')) {
            return self.push(text);
        }
        quote.into_iter().for_each(|quote| self.push_char(quote));
        for (at, character) in text.char_indices() {
            let rest = &text[at + character.len_utf8()..];
            let may_fold = character == ' '
                && self.column > FOLD_AFTER_COLUMN
                && at > 0
                && !rest.is_empty()
                && !text[..at].ends_with(' ')
                && (quote == Some('"') || !rest.starts_with(' '));
            match (indent, quote) {
                (Some(indent), _) if may_fold => {
                    self.start_line(indent);
                    self.push(if rest.starts_with(' ') { "\\" } else { "" });
                }
                (_, Some('"')) => self.escaped(character),
                (_, Some('\'')) if character == '\'' => self.push("''"),
                _ => self.push_char(character),
            }
        }
        quote.into_iter().for_each(|quote| self.push_char(quote));
    }

    fn escaped(&mut self, character: char) {
        if matches!(character, ' ' | '!' | '#'..='[' | ']'..='~') {
            return self.push_char(character);
        }
        const RAW: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
        const ESCAPED: &str = "0abtnvfre\"\\NLP";
        match (RAW.chars().zip(ESCAPED.chars()).find(|(raw, _)| *raw == character), u32::from(character)) {
            (Some((_, letter)), _) => self.push(&format!("\\{letter}")),
            _ if is_printable(character) => self.push_char(character),
            (_, code @ ..=0xFF) => self.push(&format!("\\x{code:02X}")),
            (_, code @ ..=0xFFFF) => self.push(&format!("\\u{code:04X}")),
            (_, code) => self.push(&format!("\\U{code:08X}")),
        }
    }
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn looks_like_syntax(text: &str) -> bool {
    text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}
