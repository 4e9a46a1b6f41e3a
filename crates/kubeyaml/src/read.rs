//! Splits text into documents as kubectl does, and finds the grammar that reads each.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde_json::{Map, Value};

use crate::builder::Builder;
use crate::grammar::Dialect;
use crate::{Document, Error, Fault, MAX_BYTES, Node, Position, Problem, grammar, yaml12};

/// Reads every document that is not empty. JSON objects that follow one another count as documents too.
///
/// As in kubectl, the last of two equal keys wins.
pub fn read(text: &str) -> Result<Vec<Document>, Error> {
    let as_json =
        |Document { position, value }: Document<Node>| Document { position, value: value.to_json() };
    documents(text)?.map(|document| document.map(as_json)).collect()
}

/// Like [`read`], but one document at a time, and in a fraction of the memory.
pub fn documents(text: &str) -> Result<Documents<'_>, Error> {
    let (text, next) = (normalized(text)?, Position { document: 1, line: 1 });
    Ok(Documents { text, offset: 0, next, builder: Builder::default(), ready: VecDeque::new() })
}

/// Reads the first value of the text as Helm does, and ignores what follows. There is no second try as YAML 1.2.
pub fn read_as_helm(text: &str) -> Result<Node, Error> {
    let mut builder = Builder::default();
    match grammar::parse(&normalized(text)?, Dialect::Helm, &mut builder) {
        Ok(_) => Ok(builder.take_document()),
        Err(Fault { line, problem }) => Err(Error::Invalid(Position { document: 1, line }, problem)),
    }
}

/// The text without byte-order marks, and with lines that end in `\n`.
fn normalized(text: &str) -> Result<Cow<'_, str>, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::TooLarge(text.len()));
    }
    let mut text = Cow::Borrowed(text.trim_start_matches('\u{feff}'));
    // Files that were joined together each bring their own byte-order mark.
    for line_break in ["\r\n", "\r", "\n\u{feff}"] {
        if text.contains(line_break) {
            text = text.replace(line_break, "\n").into();
        }
    }
    Ok(text)
}

/// The documents of a text that are not empty. It ends after an error.
pub struct Documents<'a> {
    text: Cow<'a, str>,
    offset: usize,
    /// The place at `offset`.
    next: Position,
    builder: Builder,
    ready: VecDeque<Document<Node>>,
}

impl Iterator for Documents<'_> {
    type Item = Result<Document<Node>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && self.offset < self.text.len() {
            if let Err(error) = self.read_section() {
                self.offset = self.text.len();
                return Some(Err(error));
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

impl Documents<'_> {
    fn read_section(&mut self) -> Result<(), Error> {
        let section = first_section(&self.text[self.offset..]);
        let start = self.next;
        let absolute = |Position { document, line }| Position {
            document: start.document + document - 1,
            line: start.line + line - 1,
        };
        let found = parse(section, &mut self.builder)
            .map_err(|(position, problem)| Error::Invalid(absolute(position), problem))?;
        self.offset += section.len();
        self.next.document += found.len();
        self.next.line += section.matches('\n').count();
        let filled = found.into_iter().filter(|document| document.value != Node::Null);
        self.ready.extend(filled.map(|found| Document { position: absolute(found.position), ..found }));
        Ok(())
    }
}

/// kubectl cuts its input at these lines before it parses anything.
fn is_separator(line: &str) -> bool {
    line.strip_prefix("---").map(str::trim).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
}

/// The text up to the next separator. A `%directive` stays with the document that it belongs to.
fn first_section(text: &str) -> &str {
    let (mut length, mut follows_directive) = (0, false);
    for line in text.split_inclusive('\n') {
        if length > 0 && !follows_directive && is_separator(line) {
            break;
        }
        if !line.trim_start().starts_with('#') && !line.trim_start().is_empty() {
            follows_directive = line.starts_with('%');
        }
        length += line.len();
    }
    &text[..length]
}

/// The documents of a section, empty ones too, with positions that count from its start.
fn parse(section: &str, builder: &mut Builder) -> Result<Vec<Document<Node>>, (Position, Problem)> {
    let (first_line, rest) = section.split_once('\n').unwrap_or((section, ""));
    let is_explicit = is_separator(first_line);
    let (lines_before, body) = if is_explicit { (1, rest) } else { (0, section) };
    let position = |line| Position { document: 1, line: lines_before + line };

    let mut second_builder = builder.fork();
    let Fault { line, problem } = match grammar::parse(body, Dialect::Kubectl, builder) {
        Ok(None) if !is_explicit => return Ok(Vec::new()),
        Ok(line) => {
            return Ok(vec![Document {
                position: position(line.unwrap_or(1)),
                value: builder.take_document(),
            }]);
        }
        Err(fault) => fault,
    };
    // YAML 1.2 would take a NUL for the end of the input, and drop the rest.
    if matches!(problem, Problem::TooDeep | Problem::TooManyAliases) || body.contains('\0') {
        return Err((position(line), problem));
    }
    let section = if is_explicit { Cow::Owned(format!("---\n{body}")) } else { Cow::Borrowed(body) };
    let second = yaml12::parse(&section, &mut second_builder);
    *builder = second_builder;
    second.or_else(|second| {
        // The grammar that got further is the one that the author meant.
        let error = if second.0.line > position(line).line { second } else { (position(line), problem) };
        json_objects(body, lines_before + 1).ok_or(error)
    })
}

fn json_objects(text: &str, first_line: usize) -> Option<Vec<Document<Node>>> {
    let mut documents = Vec::new();
    let mut objects = serde_json::Deserializer::from_str(text).into_iter::<Map<String, Value>>();
    let (mut counted, mut line) = (0, first_line);
    loop {
        let start = text.len() - text[objects.byte_offset()..].trim_start().len();
        let Some(object) = objects.next() else { return Some(documents) };
        line += text[counted..start].matches('\n').count();
        counted = start;
        let position = Position { document: documents.len() + 1, line };
        documents.push(Document { position, value: Value::Object(object.ok()?).into() });
    }
}
