//! Tokens to trees.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

use bstr::ByteSlice;

use super::lexer::{self, Kind, Token};
use super::{Block, Command, Node, Number, Operand, Pipeline, Source, Span, Template, Term, literal, locate};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{self, Allocation, MAX_DEPTH};
use crate::value::Str;
use crate::{functions, text};

/// About what a token takes once it is part of a tree.
const BYTES_PER_TOKEN: usize = 48;

/// The template called `name`, and those that it defines.
pub(crate) fn parse(name: &str, text: Str) -> Result<Vec<(Str, Template)>> {
    let at_start = |error| locate(error, name, &text, 0);
    limits::check_bytes(text.len()).map_err(at_start)?;
    u32::try_from(text.len()).map_err(|_| at_start(Error::limit("the template is longer than 4 GiB")))?;
    let tokens = lexer::tokens(&text)
        .map_err(|(offset, message)| locate(Error::new(ErrorKind::Parse, message), name, &text, offset))?;
    let memory = Allocation::new(tokens.len() * BYTES_PER_TOKEN);
    limits::spend(1).map_err(at_start)?;

    let source = Rc::new(Source { name: name.into(), text, _memory: memory });
    let mut parser = Parser {
        source: &source,
        tokens: &tokens,
        scope: Scope::default(),
        depth: 0,
        templates: BTreeMap::new(),
    };
    let (body, ending) = parser.nodes()?;
    if let Ending::Else(offset) | Ending::End(offset) = ending {
        return Err(parser.error(offset, "no block is open here"));
    }
    parser.define(name.into(), body, 0)?;
    Ok(parser.templates.into_iter().collect())
}

struct Parser<'a> {
    source: &'a Rc<Source>,
    /// Those that are left. The last is never taken.
    tokens: &'a [Token],
    scope: Scope<'a>,
    depth: usize,
    templates: BTreeMap<Str, Template>,
}

/// What a `define` or `block` does not inherit.
#[derive(Default)]
struct Scope<'a> {
    variables: Vec<&'a [u8]>,
    open_ranges: usize,
}

/// What stopped a run of nodes, with its offset.
enum Ending {
    /// `{{ else`, whose action is still open.
    Else(u32),
    End(u32),
    Source,
}

#[derive(Clone, Copy, PartialEq)]
enum BlockKind {
    If,
    With,
    Range,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token {
        self.tokens[0]
    }

    fn next(&mut self) -> Token {
        let token = self.peek();
        if token.kind != Kind::End {
            self.tokens = &self.tokens[1..];
        }
        token
    }

    fn eat(&mut self, kind: Kind) -> bool {
        (self.peek().kind == kind).then(|| self.next()).is_some()
    }

    fn text(&self, token: Token) -> &'a [u8] {
        self.source.get(token.span)
    }

    fn error(&self, offset: u32, message: impl Into<String>) -> Error {
        self.source.locate(Error::new(ErrorKind::Parse, message), offset)
    }

    fn unexpected(&self, token: Token) -> Error {
        let what = match token.kind {
            Kind::String | Kind::Char => "string".into(),
            Kind::Number => "number".into(),
            _ => format!("`{}`", self.text(token).trim_ascii().as_bstr()),
        };
        self.error(token.span.start, format!("unexpected {what}"))
    }

    fn close(&mut self) -> Result<()> {
        if self.eat(Kind::Close) { Ok(()) } else { Err(self.unexpected(self.peek())) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            let error = Error::limit(format!("blocks or parentheses are nested more than {MAX_DEPTH} deep"));
            return Err(self.source.locate(error, self.peek().span.start));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn nodes(&mut self) -> Result<(Vec<Node>, Ending)> {
        let mut nodes = Vec::new();
        loop {
            let token = self.next();
            match token.kind {
                Kind::End => return Ok((nodes, Ending::Source)),
                Kind::Text => nodes.push(Node::Text(token.span)),
                _ => match self.text(self.peek()) {
                    b"else" => return Ok((nodes, Ending::Else(self.next().span.start))),
                    b"end" => {
                        let offset = self.next().span.start;
                        return self.close().map(|()| (nodes, Ending::End(offset)));
                    }
                    b"define" if self.depth == 0 => {
                        let offset = self.next().span.start;
                        let name = self.template_name()?;
                        self.close()?;
                        self.definition(name, offset)?;
                    }
                    _ => nodes.push(self.action()?),
                },
            }
        }
    }

    /// The nodes up to the `end` of the block that starts at `offset`.
    fn nodes_to_end(&mut self, offset: u32) -> Result<Vec<Node>> {
        match self.nested(Self::nodes)? {
            (nodes, Ending::End(_)) => Ok(nodes),
            (_, Ending::Else(offset)) => Err(self.error(offset, "expected `end`, not `else`")),
            (_, Ending::Source) => Err(self.error(offset, "this block has no `end`")),
        }
    }

    fn action(&mut self) -> Result<Node> {
        let keyword = self.text(self.peek());
        if !matches!(keyword, b"if" | b"with" | b"range" | b"template" | b"block" | b"break" | b"continue") {
            return self.pipeline(Kind::Close, 1).map(Node::Action);
        }
        let offset = self.next().span.start;
        match keyword {
            b"if" => self.block(BlockKind::If, offset),
            b"with" => self.block(BlockKind::With, offset),
            b"range" => self.block(BlockKind::Range, offset),
            b"template" => {
                let name = self.template_name()?;
                let data = if self.eat(Kind::Close) { None } else { Some(self.pipeline(Kind::Close, 1)?) };
                Ok(Node::Template { offset, name, data })
            }
            b"block" => {
                let name = self.template_name()?;
                let data = Some(self.pipeline(Kind::Close, 1)?);
                self.definition(name.clone(), offset)?;
                Ok(Node::Template { offset, name, data })
            }
            _ if self.scope.open_ranges == 0 => {
                Err(self.error(offset, format!("`{}` is outside any `range`", keyword.as_bstr())))
            }
            _ => self.close().map(|()| if keyword == b"break" { Node::Break } else { Node::Continue }),
        }
    }

    fn block(&mut self, kind: BlockKind, offset: u32) -> Result<Node> {
        let (outer_variables, is_range) = (self.scope.variables.len(), usize::from(kind == BlockKind::Range));
        let subject = self.pipeline(Kind::Close, 1 + is_range)?;
        self.scope.open_ranges += is_range;
        let (body, ending) = self.nested(Self::nodes)?;
        self.scope.open_ranges -= is_range;
        let otherwise = match (ending, kind, self.text(self.peek())) {
            (Ending::Source, ..) => return Err(self.error(offset, "this block has no `end`")),
            (Ending::End(_), ..) => Vec::new(),
            (Ending::Else(_), BlockKind::If, b"if") | (Ending::Else(_), BlockKind::With, b"with") => {
                vec![self.nested(Self::action)?]
            }
            (Ending::Else(_), ..) => {
                self.close()?;
                self.nodes_to_end(offset)?
            }
        };
        self.scope.variables.truncate(outer_variables);
        let block = Block { subject, body, otherwise };
        Ok(match kind {
            BlockKind::If => Node::If(block),
            BlockKind::With => Node::With(block),
            BlockKind::Range => Node::Range(block),
        })
    }

    fn template_name(&mut self) -> Result<Str> {
        match self.next() {
            token if token.kind == Kind::String => self.string(token),
            token => Err(self.error(token.span.start, "expected a template's name in quotes")),
        }
    }

    fn definition(&mut self, name: Str, offset: u32) -> Result<()> {
        let outer = mem::take(&mut self.scope);
        let body = self.nodes_to_end(offset)?;
        self.scope = outer;
        self.define(name, body, offset)
    }

    fn define(&mut self, name: Str, body: Vec<Node>, offset: u32) -> Result<()> {
        let is_blank = body.iter().all(|node| {
            matches!(node, Node::Text(span) if text::chars(self.source.get(*span)).all(char::is_whitespace))
        });
        if self.templates.get(&name).is_none_or(|earlier| earlier.is_blank) {
            self.templates.insert(name, Template { source: self.source.clone(), body, is_blank });
        } else if !is_blank {
            return Err(self.error(offset, format!("the template {name:?} is defined twice")));
        }
        Ok(())
    }

    /// Reads up to and including the token `end`.
    fn pipeline(&mut self, end: Kind, max_variables: usize) -> Result<Pipeline> {
        let offset = self.peek().span.start;
        let (variables, is_assignment) = self.declaration(max_variables)?;
        let mut commands = Vec::with_capacity(1);
        while !self.eat(end) {
            let command = self.command()?;
            let Operand { term, fields, offset } = &command.head;
            let is_constant = !matches!(term, Term::Variable(_) | Term::Function(_) | Term::Pipeline(_));
            if is_constant && fields.is_empty() && !commands.is_empty() {
                return Err(self.error(*offset, "a function must follow `|`"));
            }
            commands.push(command);
        }
        if commands.is_empty() {
            return Err(self.error(offset, "a value is missing"));
        }
        Ok(Pipeline { offset, variables, is_assignment, commands })
    }

    /// The variables before `:=` or `=`, and whether it is the latter.
    fn declaration(&mut self, max_variables: usize) -> Result<(Vec<Span>, bool)> {
        let mut variables = Vec::new();
        while let [variable @ Token { kind: Kind::Variable, .. }, after, rest @ ..] = self.tokens
            && matches!(after.kind, Kind::Declare | Kind::Assign | Kind::Comma)
        {
            self.tokens = rest;
            variables.push(variable.span);
            self.scope.variables.push(self.text(*variable));
            if after.kind != Kind::Comma {
                return Ok((variables, after.kind == Kind::Assign));
            }
            if variables.len() == max_variables || self.peek().kind != Kind::Variable {
                return Err(self.unexpected(*after));
            }
        }
        Ok((variables, false))
    }

    /// Also takes the `|` that follows it.
    fn command(&mut self) -> Result<Command> {
        let (head, mut arguments) = (self.operand()?, Vec::new());
        while !self.eat(Kind::Pipe) && !matches!(self.peek().kind, Kind::Close | Kind::RightParen) {
            if !self.peek().follows_space {
                return Err(self.unexpected(self.peek()));
            }
            arguments.push(self.operand()?);
        }
        Ok(Command { head, arguments })
    }

    fn operand(&mut self) -> Result<Operand> {
        let token = self.next();
        let offset = token.span.start;
        if token.kind == Kind::Fields {
            return Ok(Operand { offset, term: Term::Dot, fields: token.span });
        }
        let term = self.term(token)?;
        let has_fields = matches!(term, Term::Variable(_) | Term::Function(_) | Term::Pipeline(_))
            && matches!(self.peek(), Token { kind: Kind::Fields, follows_space: false, .. });
        let fields = if has_fields { self.next().span } else { Span { start: offset, end: offset } };
        Ok(Operand { offset, term, fields })
    }

    fn term(&mut self, token: Token) -> Result<Term> {
        let (text, offset) = (self.text(token), token.span.start);
        let number =
            |number: Option<Number>| number.ok_or_else(|| self.error(offset, "this is not a number"));
        Ok(match (token.kind, text) {
            (Kind::Dot, _) => Term::Dot,
            (Kind::Word, b"nil") => Term::Nil,
            (Kind::Word, b"true" | b"false") => Term::Bool(text == b"true"),
            (Kind::Word, _) => {
                Term::Function(functions::find(text).ok_or_else(|| {
                    self.error(offset, format!("function {:?} not defined", text.as_bstr()))
                })?)
            }
            (Kind::Variable, _) => {
                limits::spend(self.scope.variables.len())
                    .map_err(|error| self.source.locate(error, offset))?;
                if text != b"$" && !self.scope.variables.contains(&text) {
                    return Err(self.error(offset, format!("undefined variable {}", text.as_bstr())));
                }
                Term::Variable(token.span)
            }
            (Kind::Number, _) => Term::Number(number(Number::parse(text))?),
            (Kind::Char, _) => Term::Number(number(literal::character(text))?),
            (Kind::String, _) => Term::String(self.string(token)?),
            (Kind::LeftParen, _) => {
                Term::Pipeline(self.nested(|parser| parser.pipeline(Kind::RightParen, 1))?.into())
            }
            _ => return Err(self.unexpected(token)),
        })
    }

    fn string(&self, token: Token) -> Result<Str> {
        let value = literal::string(self.text(token));
        value.map(Str::from).ok_or_else(|| self.error(token.span.start, "this string has an unknown escape"))
    }
}
