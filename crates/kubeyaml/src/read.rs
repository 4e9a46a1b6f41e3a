//! Parser events to JSON values, within limits.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, Tag};
use serde_json::{Map, Value};

use crate::{Document, Error, MAX_BYTES, MAX_COPIED_VALUES, MAX_DEPTH, Position, Problem, scalar};

/// Reads every document that is not empty. JSON objects that follow one another count as documents too.
///
/// As in kubectl, the last of two equal keys wins.
pub fn read(text: &str) -> Result<Vec<Document>, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::TooLarge(text.len()));
    }
    // Files that were joined together each bring their own byte-order mark.
    let text = text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n");
    read_yaml(&text).or_else(|error| read_json_objects(&text).ok_or(error))
}

fn read_yaml(text: &str) -> Result<Vec<Document>, Error> {
    let mut documents = Vec::new();
    let mut builder = Builder::default();
    let mut number = 1;
    let mut first_line = None;
    for event in Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false }) {
        let invalid = |line, problem| Error::Invalid(Position { document: number, line }, problem);
        let (event, span) = event.map_err(|error| match error.kind() {
            ErrorKind::RecursionLimitExceeded => invalid(error.marker().line(), Problem::TooDeep),
            _ => invalid(error.marker().line(), Problem::Syntax(error.info())),
        })?;
        let line = span.start.line();
        if event.is_node() {
            first_line.get_or_insert(line);
        }
        if event == Event::DocumentEnd {
            let position = Position { document: number, line: first_line.take().unwrap_or(line) };
            documents.extend(builder.finish_document().map(|value| Document { position, value }));
            number += 1;
        } else {
            builder.take(event).map_err(|problem| invalid(line, problem))?;
        }
    }
    Ok(documents)
}

fn read_json_objects(text: &str) -> Option<Vec<Document>> {
    let mut documents = Vec::new();
    let mut objects = serde_json::Deserializer::from_str(text).into_iter::<Map<String, Value>>();
    let (mut counted, mut line) = (0, 1);
    loop {
        let start = text.len() - text[objects.byte_offset()..].trim_start().len();
        let Some(object) = objects.next() else { return Some(documents) };
        line += text[counted..start].matches('\n').count();
        counted = start;
        let position = Position { document: documents.len() + 1, line };
        documents.push(Document { position, value: Value::Object(object.ok()?) });
    }
}

/// What it costs to copy a value.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

/// A map or list whose end has not been seen yet.
struct Open {
    value: Value,
    size: Size,
    anchor: usize,
    key: Option<Key>,
}

enum Key {
    Name(String),
    Merge,
}

/// Builds values on an explicit stack, so that no input can exhaust the real one.
#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    root: Value,
    anchors: HashMap<usize, (Value, Size)>,
    copied: Size,
}

impl Builder {
    fn take(&mut self, event: Event<'_>) -> Result<(), Problem> {
        match event {
            Event::Scalar(text, style, anchor, tag) => self.scalar(&text, style, anchor, tag.as_deref()),
            Event::SequenceStart(_, anchor, _) => self.start(Value::Array(Vec::new()), anchor),
            Event::MappingStart(_, anchor, _) => self.start(Value::Object(Map::new()), anchor),
            Event::SequenceEnd | Event::MappingEnd => match self.open.pop() {
                Some(open) => self.add(open.value, open.size, open.anchor),
                None => Ok(()),
            },
            Event::Alias(anchor) => {
                let (value, size) = self.anchors.get(&anchor).ok_or(Problem::Alias)?.clone();
                self.count_copy(size)?;
                self.add(value, size, 0)
            }
            _ => Ok(()),
        }
    }

    fn finish_document(&mut self) -> Option<Value> {
        self.anchors.clear();
        Some(self.root.take()).filter(|value| !value.is_null())
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        anchor: usize,
        tag: Option<&Tag>,
    ) -> Result<(), Problem> {
        let is_plain = style == ScalarStyle::Plain && tag.is_none();
        if let Some(Open { value: Value::Object(_), key: key @ None, .. }) = self.open.last_mut()
            && is_plain
            && text == "<<"
        {
            *key = Some(Key::Merge);
            return Ok(());
        }
        let value = match tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
            Some(tag) => scalar::tagged(&tag, text)?,
            None if is_plain => scalar::plain(text)?,
            None => text.into(),
        };
        self.add(value, Size { values: 1, bytes: text.len(), depth: 0 }, anchor)
    }

    fn start(&mut self, value: Value, anchor: usize) -> Result<(), Problem> {
        if self.open.len() >= MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        self.open.push(Open { value, size: Size { values: 1, bytes: 0, depth: 1 }, anchor, key: None });
        Ok(())
    }

    fn count_copy(&mut self, size: Size) -> Result<(), Problem> {
        self.copied.values += size.values;
        self.copied.bytes += size.bytes;
        let fits = self.copied.values <= MAX_COPIED_VALUES && self.copied.bytes <= MAX_BYTES;
        if fits { Ok(()) } else { Err(Problem::TooManyAliases) }
    }

    /// Gives a finished value to its parent. The parser's anchor 0 means none.
    fn add(&mut self, value: Value, size: Size, anchor: usize) -> Result<(), Problem> {
        if self.open.len() + size.depth > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        if anchor != 0 {
            self.count_copy(size)?;
            self.anchors.insert(anchor, (value.clone(), size));
        }
        let Some(parent) = self.open.last_mut() else {
            self.root = value;
            return Ok(());
        };
        parent.size.values += size.values;
        parent.size.bytes += size.bytes;
        parent.size.depth = parent.size.depth.max(size.depth + 1);
        match (&mut parent.value, parent.key.take()) {
            (Value::Array(items), _) => items.push(value),
            (Value::Object(map), Some(Key::Name(name))) => drop(map.insert(name, value)),
            (Value::Object(map), Some(Key::Merge)) => merge(map, value)?,
            _ => parent.key = Some(Key::Name(key_name(value)?)),
        }
        Ok(())
    }
}

fn key_name(key: Value) -> Result<String, Problem> {
    match key {
        Value::String(name) => Ok(name),
        Value::Bool(_) | Value::Number(_) => Ok(key.to_string()),
        _ => Err(Problem::Key),
    }
}

/// In kubectl a merge overrides the keys above it, and the first map of a list overrides the others.
fn merge(into: &mut Map<String, Value>, value: Value) -> Result<(), Problem> {
    let maps = match value {
        Value::Array(maps) => maps,
        map => vec![map],
    };
    for map in maps.into_iter().rev() {
        let Value::Object(map) = map else { return Err(Problem::Merge) };
        into.extend(map);
    }
    Ok(())
}
