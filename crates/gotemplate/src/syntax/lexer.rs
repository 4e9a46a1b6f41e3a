//! Source to tokens. Comments and trimmed spaces end here.

use memchr::memmem::{self, Finder};

use super::Span;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Text,
    /// `{{`
    Open,
    /// `}}`
    Close,
    /// A keyword, a function's name, `true`, `false` or `nil`.
    Word,
    /// `.name`, or several in a row.
    Fields,
    Variable,
    Dot,
    Number,
    Char,
    String,
    LeftParen,
    RightParen,
    Pipe,
    Comma,
    Declare,
    Assign,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
    pub follows_space: bool,
}

/// What is wrong, and at which offset.
pub(super) type Fault = (u32, &'static str);

/// The last token is [`Kind::End`]. The source must be shorter than 4 GiB.
pub(super) fn tokens(source: &[u8]) -> Result<Vec<Token>, Fault> {
    let mut lexer = Lexer { source, at: 0, tokens: Vec::with_capacity(source.len() / 8) };
    let opening = Finder::new("{{");
    while let Some(length) = opening.find(lexer.rest()) {
        let trims = matches!(lexer.rest()[length + 2..], [b'-', next, ..] if is_space(next));
        let text = &lexer.rest()[..length];
        let trimmed = if trims { text.iter().rev().take_while(|byte| is_space(**byte)).count() } else { 0 };
        lexer.text(length - trimmed);
        lexer.at += trimmed;
        lexer.action(if trims { 4 } else { 2 })?;
    }
    lexer.text(lexer.rest().len());
    lexer.push(Kind::End, 0, false);
    Ok(lexer.tokens)
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
    tokens: Vec<Token>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source[self.at..]
    }

    fn push(&mut self, kind: Kind, length: usize, follows_space: bool) {
        let span = Span { start: self.at as u32, end: (self.at + length) as u32 };
        self.tokens.push(Token { kind, span, follows_space });
        self.at += length;
    }

    fn text(&mut self, length: usize) {
        if length > 0 {
            self.push(Kind::Text, length, false);
        }
    }

    fn action(&mut self, opening_length: usize) -> Result<(), Fault> {
        let start = self.at as u32;
        if let Some(comment) = self.rest()[opening_length..].strip_prefix(b"/*") {
            let length = memmem::find(comment, b"*/").ok_or((start, "this comment is never closed"))?;
            self.at += opening_length + length + 4;
            self.at +=
                self.closing_length().ok_or((self.at as u32, "expected }} right after the comment"))?;
            return Ok(());
        }
        self.push(Kind::Open, opening_length, false);
        let mut follows_space = false;
        loop {
            if let Some(length) = self.closing_length() {
                self.push(Kind::Close, length, follows_space);
                return Ok(());
            }
            follows_space = if is_space(*self.rest().first().ok_or((start, "this {{ is never closed"))?) {
                self.at += 1;
                true
            } else {
                let (kind, length) = token(self.rest()).map_err(|message| (self.at as u32, message))?;
                self.push(kind, length, follows_space);
                false
            };
        }
    }

    /// The length of the `}}` that comes next, with the spaces that it trims.
    fn closing_length(&self) -> Option<usize> {
        match self.rest() {
            [b'}', b'}', ..] => Some(2),
            [space, b'-', b'}', b'}', after @ ..] if is_space(*space) => {
                Some(4 + after.iter().take_while(|byte| is_space(**byte)).count())
            }
            _ => None,
        }
    }
}

/// The kind and length of the token at the start.
fn token(text: &[u8]) -> Result<(Kind, usize), &'static str> {
    let (kind, length) = match text {
        [b'(', ..] => return Ok((Kind::LeftParen, 1)),
        [b')', ..] => return Ok((Kind::RightParen, 1)),
        [b'|', ..] => return Ok((Kind::Pipe, 1)),
        [b',', ..] => return Ok((Kind::Comma, 1)),
        [b'=', ..] => return Ok((Kind::Assign, 1)),
        [b':', b'=', ..] => return Ok((Kind::Declare, 2)),
        [b'"' | b'`', ..] => return Ok((Kind::String, quoted_length(text)?)),
        [b'\'', ..] => return Ok((Kind::Char, quoted_length(text)?)),
        [b'.', b'0'..=b'9', ..] | [b'+' | b'-' | b'0'..=b'9', ..] => {
            return Ok((Kind::Number, number_length(text)?));
        }
        [b'$', name @ ..] => (Kind::Variable, 1 + text::word_length(name)),
        [b'.', ..] => match fields_length(text) {
            0 => (Kind::Dot, 1),
            length => (Kind::Fields, length),
        },
        _ => (Kind::Word, text::word_length(text)),
    };
    match text[length..] {
        _ if length == 0 => Err("this character cannot stand in an action"),
        [] | [b'.' | b',' | b'|' | b':' | b'(' | b')', ..] | [b'}', b'}', ..] => Ok((kind, length)),
        [next, ..] if is_space(next) => Ok((kind, length)),
        [b'-', ..] => Err("a name cannot hold `-`; use index for such a key, and put a space before `-}}`"),
        _ => Err("a name has only letters, digits and `_`, and needs a space after it"),
    }
}

fn fields_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let [b'.', name @ ..] = &text[length..]
        && !name.first().is_some_and(u8::is_ascii_digit)
        && let name_length @ 1.. = text::word_length(name)
    {
        length += 1 + name_length;
    }
    length
}

fn quoted_length(text: &[u8]) -> Result<usize, &'static str> {
    let (quote, mut at) = (text[0], 1);
    while let Some(&byte) = text.get(at) {
        match byte {
            _ if byte == quote => return Ok(at + 1),
            b'\n' if quote != b'`' => break,
            b'\\' if quote != b'`' => at += 2,
            _ => at += 1,
        }
    }
    Err("this quote is never closed")
}

fn number_length(text: &[u8]) -> Result<usize, &'static str> {
    let after = |at: usize, set: &[u8]| text.get(at).filter(|byte| set.contains(byte)).map(|_| at + 1);
    let after_all =
        |at: usize, set: &[u8]| at + text[at..].iter().take_while(|byte| set.contains(byte)).count();
    const DECIMAL: &[u8] = b"0123456789_";
    let start = after(0, b"+-").unwrap_or(0);
    let (start, digits, exponent): (_, &[u8], &[u8]) = match text[start..] {
        [b'0', b'x' | b'X', ..] => (start + 2, b"0123456789abcdefABCDEF_", b"pP"),
        [b'0', b'o' | b'O' | b'b' | b'B', ..] => (start + 2, DECIMAL, b""),
        _ => (start, DECIMAL, b"eE"),
    };
    let mut end = after_all(start, digits);
    if let Some(fraction) = after(end, b".") {
        end = after_all(fraction, digits);
    }
    if let Some(power) = after(end, exponent) {
        end = after_all(after(power, b"+-").unwrap_or(power), DECIMAL);
    }
    match text[end..] {
        [b'i', ..] => Err("complex numbers are not supported"),
        [b'+' | b'-', ..] => Err("this is not a number"),
        _ if text::word_length(&text[end..]) > 0 => Err("this is not a number"),
        _ => Ok(end),
    }
}
