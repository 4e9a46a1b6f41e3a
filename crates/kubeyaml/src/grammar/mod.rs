//! The grammar of kubectl's YAML library, go-yaml 2, for the text between two `---` lines.
//!
//! That grammar is libyaml's with changes, such as `"\'"` and `[a:]`. No crate has it, and the ports of
//! libyaml either need `unsafe` or panic on some input.

mod cursor;
mod scalars;
mod tokens;

use std::collections::HashMap;

use self::tokens::{Token, Tokens};
use crate::builder::{Anchor, Builder, NO_ANCHOR, STANDARD_TAGS, Style};
use crate::{Fault, Problem};

/// Whose use of the library to follow.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// The text is one document, and its last line counts as ended. Readings that nobody means are corrected.
    Kubectl,
    /// The library as it is, since a chart must render as it does in Helm.
    Helm,
}

/// Gives one document to the builder, and returns the line on which it starts if it has any content.
/// Lines must end in `\n` alone.
pub(crate) fn parse(text: &str, dialect: Dialect, builder: &mut Builder) -> Result<Option<usize>, Fault> {
    let control = match dialect {
        Dialect::Kubectl => text.bytes().position(|byte| byte < b' ' && !matches!(byte, b'\n' | b'\t')),
        Dialect::Helm => text.find(|c: char| c.is_control() && !matches!(c, '\n' | '\t' | '\u{85}')),
    };
    if let Some(at) = control {
        let message = "control characters are not allowed; if the file is UTF-16, save it as UTF-8";
        return Err(syntax(text[..at].split('\n').count(), message));
    }
    let tokens = Tokens::new(text, dialect);
    let mut parser = Parser { tokens, dialect, builder, anchors: HashMap::new(), anchor_count: 0 };
    if parser.eat(&Token::End)? {
        return Ok(None);
    }
    let line = parser.tokens.line();
    parser.node()?;
    // kubectl drops whatever follows the first value without a word.
    match dialect {
        Dialect::Kubectl => parser
            .expect(&Token::End, "this line is not part of the value above it; check its indentation")?,
        Dialect::Helm => drop(parser.tokens.peek()?),
    }
    Ok(Some(line))
}

fn syntax(line: usize, message: &str) -> Fault {
    Fault { line, problem: Problem::Syntax(message.into()) }
}

/// It recurses no deeper than the builder's limit on nesting.
struct Parser<'a, 'b> {
    tokens: Tokens<'a>,
    dialect: Dialect,
    builder: &'b mut Builder,
    anchors: HashMap<&'a str, Anchor>,
    anchor_count: usize,
}

impl<'a> Parser<'a, '_> {
    fn eat(&mut self, wanted: &Token<'a>) -> Result<bool, Fault> {
        let is_next = self.tokens.peek()? == wanted;
        if is_next {
            self.tokens.next()?;
        }
        Ok(is_next)
    }

    fn expect(&mut self, wanted: &Token<'a>, message: &str) -> Result<(), Fault> {
        if self.eat(wanted)? { Ok(()) } else { Err(syntax(self.tokens.line(), message)) }
    }

    fn build(&mut self, step: impl FnOnce(&mut Builder) -> Result<(), Problem>) -> Result<(), Fault> {
        step(self.builder).map_err(|problem| Fault { line: self.tokens.last_line(), problem })
    }

    fn node(&mut self) -> Result<(), Fault> {
        if !self.tokens.peek()?.starts_node() {
            return Err(syntax(self.tokens.line(), "a value is missing"));
        }
        self.optional_node(false)
    }

    /// Where no node follows, the value is null. Under a key, a list's dashes need not be indented.
    fn optional_node(&mut self, is_in_block_map: bool) -> Result<(), Fault> {
        let (anchor, tag) = self.properties()?;
        let style = |is_plain| match tag {
            Some(tag) => standard_name(tag).map_or(Style::Text, Style::Tagged),
            None if is_plain => Style::Plain,
            None => Style::Text,
        };
        match *self.tokens.peek()? {
            Token::Dash if is_in_block_map => return self.block_list(anchor),
            Token::Alias(name) if anchor == NO_ANCHOR && tag.is_none() => {
                self.tokens.next()?;
                let anchor = self.anchors.get(name).copied().unwrap_or(NO_ANCHOR);
                return self.build(|builder| builder.alias(anchor));
            }
            ref token if !token.starts_content() => {
                return self.build(|builder| builder.scalar("", style(true), anchor));
            }
            _ => {}
        }
        match self.tokens.next()? {
            Token::Scalar { text, is_plain } => {
                self.build(|builder| builder.scalar(&text, style(is_plain), anchor))
            }
            Token::BlockList => {
                self.block_list(anchor)?;
                self.expect(&Token::BlockEnd, "expected a list item (`- `); check the indentation")
            }
            Token::BlockMap => self.block_map(anchor),
            Token::FlowList => self.flow_list(anchor),
            _ => self.flow_map(anchor),
        }
    }

    /// An anchor and a tag, in either order.
    fn properties(&mut self) -> Result<(Anchor, Option<&'a str>), Fault> {
        let (mut anchor, mut tag) = (NO_ANCHOR, None);
        loop {
            match *self.tokens.peek()? {
                Token::Anchor(name) if anchor == NO_ANCHOR => {
                    self.anchor_count += 1;
                    anchor = self.anchor_count;
                    self.anchors.insert(name, anchor);
                }
                Token::Tag(name) if tag.is_none() => tag = Some(name),
                _ => return Ok((anchor, tag)),
            }
            self.tokens.next()?;
        }
    }

    fn block_list(&mut self, anchor: Anchor) -> Result<(), Fault> {
        self.build(|builder| builder.start_list(anchor))?;
        while self.eat(&Token::Dash)? {
            self.optional_node(false)?;
        }
        self.build(Builder::end)
    }

    fn block_map(&mut self, anchor: Anchor) -> Result<(), Fault> {
        self.build(|builder| builder.start_map(anchor))?;
        while self.eat(&Token::Key)? {
            self.pair(true)?;
        }
        self.expect(&Token::BlockEnd, "expected a key; check the indentation and the quotes")?;
        self.build(Builder::end)
    }

    fn pair(&mut self, is_in_block_map: bool) -> Result<(), Fault> {
        self.optional_node(is_in_block_map)?;
        if self.eat(&Token::Colon)? { self.optional_node(is_in_block_map) } else { self.null() }
    }

    fn null(&mut self) -> Result<(), Fault> {
        self.build(|builder| builder.scalar("", Style::Plain, NO_ANCHOR))
    }

    fn flow_list(&mut self, anchor: Anchor) -> Result<(), Fault> {
        self.build(|builder| builder.start_list(anchor))?;
        self.flow_entries(&Token::FlowListEnd, "expected `,` or `]`", |parser| {
            if !parser.eat(&Token::Key)? {
                return parser.node();
            }
            parser.build(|builder| builder.start_map(NO_ANCHOR))?;
            parser.pair(false)?;
            parser.build(Builder::end)
        })
    }

    fn flow_map(&mut self, anchor: Anchor) -> Result<(), Fault> {
        self.build(|builder| builder.start_map(anchor))?;
        self.flow_entries(&Token::FlowMapEnd, "expected `,` or `}`", |parser| {
            if parser.eat(&Token::Key)? {
                return parser.pair(false);
            }
            // To kubectl the key of `{a:}` is "a:". Nobody means that, so this follows YAML 1.2.
            if parser.dialect == Dialect::Kubectl
                && let Token::Scalar { text, is_plain: true } = parser.tokens.peek()?
                && let Some(key) = text.strip_suffix(':').map(|key| key.trim_end().to_owned())
            {
                parser.tokens.next()?;
                parser.build(|builder| builder.scalar(&key, Style::Plain, NO_ANCHOR))?;
                return parser.null();
            }
            parser.node()?;
            parser.null()
        })
    }

    fn flow_entries(
        &mut self,
        end: &Token<'a>,
        message: &str,
        entry: impl Fn(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        while !self.eat(end)? {
            entry(self)?;
            if self.tokens.peek()? != end {
                self.expect(&Token::Comma, message)?;
            }
        }
        self.build(Builder::end)
    }
}

/// `int` for `!!int` or its long form.
fn standard_name(tag: &str) -> Option<&str> {
    tag.strip_prefix("!!").or_else(|| tag.strip_prefix("!<")?.strip_prefix(STANDARD_TAGS)?.strip_suffix('>'))
}
