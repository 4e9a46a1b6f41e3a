//! YAML 1.2's grammar, for what kubectl refuses but other tools write: directives, `--- {a: 1}`, `[:a]`,
//! surrogate pairs and the like. Scalars still mean what they mean to kubectl.

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle};

use crate::builder::{Builder, STANDARD_TAGS, Style};
use crate::{Document, Node, Position, Problem};

/// Every document, empty ones too.
pub(crate) fn parse(text: &str, builder: &mut Builder) -> Result<Vec<Document<Node>>, (Position, Problem)> {
    let mut documents = Vec::new();
    let mut first_line = None;
    for event in Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false }) {
        let at = |line| Position { document: documents.len() + 1, line };
        let (event, span) = event.map_err(|error| match error.kind() {
            ErrorKind::RecursionLimitExceeded => (at(error.marker().line()), Problem::TooDeep),
            _ => (at(error.marker().line()), Problem::Syntax(error.info())),
        })?;
        let line = span.start.line();
        if event.is_node() {
            first_line.get_or_insert(line);
        }
        if event == Event::DocumentEnd {
            let position = at(first_line.take().unwrap_or(line));
            documents.push(Document { position, value: builder.take_document() });
        } else {
            build(event, builder).map_err(|problem| (at(line), problem))?;
        }
    }
    Ok(documents)
}

fn build(event: Event<'_>, builder: &mut Builder) -> Result<(), Problem> {
    match event {
        Event::Scalar(text, style, anchor, tag) => {
            let standard_tag = tag.as_ref().and_then(|tag| tag.suffix_in_namespace(STANDARD_TAGS));
            let style = match &standard_tag {
                Some(tag) => Style::Tagged(tag),
                None if style == ScalarStyle::Plain && tag.is_none() => Style::Plain,
                None => Style::Text,
            };
            builder.scalar(&text, style, anchor)
        }
        Event::SequenceStart(_, anchor, _) => builder.start_list(anchor),
        Event::MappingStart(_, anchor, _) => builder.start_map(anchor),
        Event::SequenceEnd | Event::MappingEnd => builder.end(),
        Event::Alias(anchor) => builder.alias(anchor),
        _ => Ok(()),
    }
}
