//! Builds a document from a parser's nodes, within limits.

use std::collections::HashMap;

use compact_str::CompactString;

use crate::node::exact;
use crate::{MAX_BYTES, MAX_COPIED_VALUES, MAX_DEPTH, Node, Problem, scalar};

/// The number that a parser gives to an `&anchor`.
pub(crate) type Anchor = usize;
pub(crate) const NO_ANCHOR: Anchor = 0;

/// The namespace that `!!` stands for.
pub(crate) const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

/// What decides a scalar's type.
#[derive(Clone, Copy)]
pub(crate) enum Style<'a> {
    /// Its spelling, since it has no quotes and no tag.
    Plain,
    /// A standard tag, such as `int` for `!!int`.
    Tagged(&'a str),
    /// Nothing: it is a string.
    Text,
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
    content: Content,
    size: Size,
    anchor: Anchor,
}

enum Content {
    List(Vec<Node>),
    /// The entries so far, and the key that waits for its value.
    Map(Vec<(CompactString, Node)>, Option<Key>),
}

enum Key {
    Name(CompactString),
    Merge,
}

/// Takes a document's nodes in order. In a map, keys and values alternate.
#[derive(Default)]
pub(crate) struct Builder {
    open: Vec<Open>,
    root: Node,
    anchors: HashMap<Anchor, (Node, Size)>,
    copied: Size,
}

impl Builder {
    /// Forgets the document, finished or not, but not what its aliases cost.
    pub fn take_document(&mut self) -> Node {
        self.open.clear();
        self.anchors.clear();
        std::mem::take(&mut self.root)
    }

    /// A builder for another attempt at the next document.
    pub fn fork(&self) -> Self {
        Self { copied: self.copied, ..Self::default() }
    }

    pub fn scalar(&mut self, text: &str, style: Style<'_>, anchor: Anchor) -> Result<(), Problem> {
        if let Some(Open { content: Content::Map(_, key @ None), .. }) = self.open.last_mut()
            && matches!(style, Style::Plain | Style::Tagged("merge"))
            && text == "<<"
        {
            *key = Some(Key::Merge);
            return Ok(());
        }
        let value = match style {
            Style::Plain => scalar::plain(text)?,
            Style::Tagged(tag) => scalar::tagged(tag, text)?,
            Style::Text => text.into(),
        };
        self.add(value.into(), Size { values: 1, bytes: text.len(), depth: 0 }, anchor)
    }

    pub fn alias(&mut self, anchor: Anchor) -> Result<(), Problem> {
        let (value, size) = self.anchors.get(&anchor).ok_or(Problem::Alias)?.clone();
        self.count_copy(size)?;
        self.add(value, size, NO_ANCHOR)
    }

    pub fn start_list(&mut self, anchor: Anchor) -> Result<(), Problem> {
        self.start(Content::List(Vec::new()), anchor)
    }

    pub fn start_map(&mut self, anchor: Anchor) -> Result<(), Problem> {
        self.start(Content::Map(Vec::new(), None), anchor)
    }

    /// Ends the innermost list or map.
    pub fn end(&mut self) -> Result<(), Problem> {
        let Some(Open { content, size, anchor }) = self.open.pop() else { return Ok(()) };
        let value = match content {
            Content::List(items) => Node::List(exact(items)),
            Content::Map(entries, _) => Node::map(entries),
        };
        self.add(value, size, anchor)
    }

    fn start(&mut self, content: Content, anchor: Anchor) -> Result<(), Problem> {
        if self.open.len() >= MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        self.open.push(Open { content, size: Size { values: 1, bytes: 0, depth: 1 }, anchor });
        Ok(())
    }

    fn count_copy(&mut self, size: Size) -> Result<(), Problem> {
        self.copied.values += size.values;
        self.copied.bytes += size.bytes;
        let fits = self.copied.values <= MAX_COPIED_VALUES && self.copied.bytes <= MAX_BYTES;
        if fits { Ok(()) } else { Err(Problem::TooManyAliases) }
    }

    /// Gives a finished value to its parent.
    fn add(&mut self, value: Node, size: Size, anchor: Anchor) -> Result<(), Problem> {
        if self.open.len() + size.depth > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        if anchor != NO_ANCHOR {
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
        match &mut parent.content {
            Content::List(items) => items.push(value),
            Content::Map(entries, key) => match key.take() {
                Some(Key::Name(name)) => entries.push((name, value)),
                Some(Key::Merge) => merge(entries, value)?,
                None => *key = Some(Key::Name(key_name(value)?)),
            },
        }
        Ok(())
    }
}

fn key_name(key: Node) -> Result<CompactString, Problem> {
    match key {
        Node::String(name) => Ok(name),
        Node::Bool(_) | Node::Integer(_) | Node::Number(_) => Ok(key.to_json().to_string().into()),
        _ => Err(Problem::Key),
    }
}

/// In kubectl a merge overrides the keys above it, and the first map of a list overrides the others.
fn merge(into: &mut Vec<(CompactString, Node)>, value: Node) -> Result<(), Problem> {
    let maps = match value {
        Node::List(maps) => maps.into_vec(),
        map => vec![map],
    };
    for map in maps.into_iter().rev() {
        let Node::Map(entries) = map else { return Err(Problem::Merge) };
        into.extend(entries);
    }
    Ok(())
}
