//! The text of plain, quoted and block scalars. `indent` is the column of the enclosing block, if any.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::cursor::Cursor;
use super::{Dialect, syntax};
use crate::Fault;

pub(super) const TAB_AS_INDENT: &str = "a tab cannot indent; use spaces";

/// The whitespace between two words of a plain or quoted scalar.
struct Gap<'a> {
    blanks: &'a str,
    breaks: usize,
    /// The column of the leftmost tab that indents a line.
    tab_column: Option<usize>,
}

impl<'a> Gap<'a> {
    fn take(cursor: &mut Cursor<'a>) -> Self {
        let mut gap = Self { blanks: cursor.take_blanks(), breaks: 0, tab_column: None };
        while cursor.byte(0) == b'\n' && !cursor.is_at_end() {
            cursor.advance();
            gap.breaks += 1;
            gap.tab_column = cursor.take_blanks().find('\t').into_iter().chain(gap.tab_column).min();
        }
        gap
    }

    /// One line break becomes a space, and of several the first is dropped.
    fn fold_into(&self, text: &mut String) {
        match self.breaks {
            0 => text.push_str(self.blanks),
            1 => text.push(' '),
            breaks => text.extend(repeat_n('\n', breaks - 1)),
        }
    }
}

/// Also says whether the cursor has moved on to a new line after the last word.
pub(super) fn plain<'a>(
    cursor: &mut Cursor<'a>,
    indent: Option<usize>,
    is_in_flow: bool,
) -> Result<(Cow<'a, str>, bool), Fault> {
    let mut text = Cow::Borrowed(plain_word(cursor, is_in_flow));
    loop {
        let gap = Gap::take(cursor);
        let is_outside = |column| !is_in_flow && Some(column) <= indent;
        if gap.tab_column.is_some_and(is_outside) {
            return Err(syntax(cursor.line, TAB_AS_INDENT));
        }
        let has_ended =
            is_outside(cursor.column()) || cursor.byte(0) == b'#' || cursor.is_at_document_marker();
        let word = if has_ended { "" } else { plain_word(cursor, is_in_flow) };
        if word.is_empty() {
            return Ok((text, gap.breaks > 0));
        }
        gap.fold_into(text.to_mut());
        text.to_mut().push_str(word);
    }
}

fn plain_word<'a>(cursor: &mut Cursor<'a>, is_in_flow: bool) -> &'a str {
    let start = cursor.offset;
    loop {
        match cursor.byte(0) {
            b' ' | b'\t' | b'\n' => break,
            b':' if cursor.is_whitespace(1) => break,
            b',' | b'[' | b']' | b'{' | b'}' if is_in_flow => break,
            b'?' if is_in_flow && cursor.dialect == Dialect::Helm => break,
            _ => cursor.offset += 1,
        }
    }
    cursor.since(start)
}

pub(super) fn quoted(cursor: &mut Cursor<'_>) -> Result<String, Fault> {
    let (quote, first_line) = (cursor.byte(0), cursor.line);
    let has_escapes = quote == b'"';
    let mut text = String::new();
    cursor.advance();
    while !cursor.is_at_end() && !cursor.is_at_document_marker() {
        text += cursor.take_while(|byte| byte != quote && byte > b' ' && !(byte == b'\\' && has_escapes));
        match (cursor.byte(0), cursor.byte(1)) {
            (b'\'', b'\'') => {
                text.push('\'');
                cursor.offset += 2;
            }
            (b'\'' | b'"', _) => {
                cursor.advance();
                return Ok(text);
            }
            (b'\\', b'\n') => {
                cursor.advance();
                text.extend(repeat_n('\n', Gap::take(cursor).breaks.saturating_sub(1)));
            }
            (b'\\', _) => text.push(escape(cursor)?),
            _ => Gap::take(cursor).fold_into(&mut text),
        }
    }
    Err(syntax(first_line, "a quote is never closed"))
}

fn escape(cursor: &mut Cursor<'_>) -> Result<char, Fault> {
    let letter = cursor.byte(1);
    cursor.offset += 2;
    let mut code = |digits| {
        let value =
            (0..digits).try_fold(0, |sum, at| Some(sum << 4 | char::from(cursor.byte(at)).to_digit(16)?));
        cursor.offset += digits;
        char::from_u32(value?)
    };
    let character = match letter {
        b'0' => Some('\0'),
        b'a' => Some('\x07'),
        b'b' => Some('\x08'),
        b't' => Some('\t'),
        b'n' => Some('\n'),
        b'v' => Some('\x0b'),
        b'f' => Some('\x0c'),
        b'r' => Some('\r'),
        b'e' => Some('\x1b'),
        b'N' => Some('\u{85}'),
        b'_' => Some('\u{a0}'),
        b'L' => Some('\u{2028}'),
        b'P' => Some('\u{2029}'),
        b'\t' | b' ' | b'"' | b'\'' | b'/' | b'\\' => Some(char::from(letter)),
        b'x' => code(2),
        b'u' => code(4),
        b'U' => code(8),
        _ => None,
    };
    character.ok_or_else(|| syntax(cursor.line, "unknown escape; double the backslash, or use single quotes"))
}

/// What follows `|` or `>` on its line.
#[derive(Default)]
struct Header {
    /// `+` keeps all the line breaks at the end, and `-` none.
    chomping: Option<u8>,
    extra_indent: Option<usize>,
}

fn header(cursor: &mut Cursor<'_>) -> Result<Header, Fault> {
    let mut header = Header::default();
    loop {
        cursor.advance();
        match cursor.byte(0) {
            sign @ (b'+' | b'-') if header.chomping.is_none() => header.chomping = Some(sign),
            digit @ b'1'..=b'9' if header.extra_indent.is_none() => {
                header.extra_indent = Some(usize::from(digit - b'0'));
            }
            _ => break,
        }
    }
    cursor.take_blanks();
    cursor.skip_comment();
    if cursor.byte(0) != b'\n' {
        return Err(syntax(cursor.line, "the text after `|` or `>` must start on the next line"));
    }
    cursor.advance();
    Ok(header)
}

pub(super) fn block(cursor: &mut Cursor<'_>, indent: Option<usize>) -> Result<String, Fault> {
    let is_folded = cursor.byte(0) == b'>';
    let Header { chomping, extra_indent } = header(cursor)?;
    let stated = extra_indent.map(|extra| indent.unwrap_or(0) + extra);
    let (mut empty_lines, widest) = skip_empty_lines(cursor, stated)?;
    let margin = stated.unwrap_or(widest.max(indent.unwrap_or(0) + 1));

    let mut text = String::new();
    // Whether the previous line, if there is one, starts at the margin. Only two such lines are folded.
    let mut previous_is_flush = None;
    while cursor.column() == margin && !cursor.is_at_end() {
        let is_flush = !cursor.is_whitespace(0);
        match previous_is_flush {
            Some(true) if is_folded && is_flush => text.extend((empty_lines == 0).then_some(' ')),
            Some(_) => text.push('\n'),
            None => {}
        }
        text.extend(repeat_n('\n', empty_lines));
        text += cursor.take_while(|_| true);
        cursor.advance();
        previous_is_flush = Some(is_flush);
        (empty_lines, _) = skip_empty_lines(cursor, Some(margin))?;
    }
    let last_break = usize::from(previous_is_flush.is_some());
    let all_breaks = (last_break + empty_lines).saturating_sub(usize::from(cursor.passed_missing_break()));
    let breaks = match chomping {
        Some(b'-') => 0,
        Some(_) => all_breaks,
        None => last_break.min(all_breaks),
    };
    text.extend(repeat_n('\n', breaks));
    Ok(text)
}

/// Moves to the margin of the next line with content. Gives the number of empty lines, and the widest indent.
fn skip_empty_lines(cursor: &mut Cursor<'_>, margin: Option<usize>) -> Result<(usize, usize), Fault> {
    let is_in_margin = |cursor: &Cursor<'_>| margin.is_none_or(|margin| cursor.column() < margin);
    let (mut count, mut widest) = (0, 0);
    while !cursor.is_at_end() {
        while cursor.byte(0) == b' ' && is_in_margin(cursor) {
            cursor.advance();
        }
        widest = widest.max(cursor.column());
        match cursor.byte(0) {
            b'\t' if is_in_margin(cursor) => return Err(syntax(cursor.line, TAB_AS_INDENT)),
            b'\n' => cursor.advance(),
            _ => break,
        }
        count += 1;
    }
    Ok((count, widest))
}
