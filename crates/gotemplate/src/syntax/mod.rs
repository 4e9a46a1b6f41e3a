//! The tree of a parsed template.

mod lexer;
mod literal;
mod parser;

use std::rc::Rc;

pub(crate) use self::literal::Number;
pub(crate) use self::parser::parse;
use crate::error::{Error, Location};
use crate::functions::Function;
use crate::limits::Allocation;
use crate::text;
use crate::value::Str;

/// The text that was parsed. The tree refers to it for names and for output.
pub(crate) struct Source {
    name: String,
    text: Str,
    /// What the tree takes.
    _memory: Allocation,
}

impl Source {
    pub fn get(&self, span: Span) -> &[u8] {
        &self.text[span.start as usize..span.end as usize]
    }

    pub fn locate(&self, error: Error, offset: u32) -> Error {
        locate(error, &self.name, &self.text, offset)
    }
}

/// Adds a place in `source` to the error's trace.
fn locate(mut error: Error, name: &str, source: &[u8], offset: u32) -> Error {
    let before = &source[..offset as usize];
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    let line = 1 + memchr::memchr_iter(b'\n', before).count();
    error.trace.push(Location {
        template: name.into(),
        line,
        column: 1 + text::chars(&before[line_start..]).count(),
    });
    error
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// A file's own content, or one of its `define`s.
pub(crate) struct Template {
    pub source: Rc<Source>,
    pub body: Vec<Node>,
    /// It has nothing but spaces and comments, so it replaces no other template of its name.
    pub is_blank: bool,
}

pub(crate) enum Node {
    Text(Span),
    Action(Pipeline),
    If(Block),
    With(Block),
    Range(Block),
    Template { offset: u32, name: Str, data: Option<Pipeline> },
    Break,
    Continue,
}

pub(crate) struct Block {
    pub subject: Pipeline,
    pub body: Vec<Node>,
    pub otherwise: Vec<Node>,
}

/// `$a := command | command`
pub(crate) struct Pipeline {
    pub offset: u32,
    pub variables: Vec<Span>,
    /// `=` rather than `:=`.
    pub is_assignment: bool,
    pub commands: Vec<Command>,
}

pub(crate) struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
}

pub(crate) struct Operand {
    pub offset: u32,
    pub term: Term,
    /// The fields that follow the term, as in `.a.b`.
    pub fields: Span,
}

pub(crate) enum Term {
    Dot,
    Nil,
    Bool(bool),
    Number(Number),
    String(Str),
    Variable(Span),
    Function(&'static Function),
    Pipeline(Box<Pipeline>),
}
