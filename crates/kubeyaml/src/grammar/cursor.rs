//! A place in the text.

use super::Dialect;

/// Every character that the grammar cares about is ASCII, so it moves by bytes.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    pub dialect: Dialect,
    pub offset: usize,
    pub line: usize,
    line_start: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { text, dialect, offset: 0, line: 1, line_start: 0 }
    }

    /// The byte that many places on. Past the end it is a line break, as kubectl ends its last line.
    pub fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.offset + ahead).copied().unwrap_or(b'\n')
    }

    pub fn is_at_end(&self) -> bool {
        self.offset >= self.text.len()
    }

    /// Whether the line break that was last passed is not in the text, and does not count.
    pub fn passed_missing_break(&self) -> bool {
        self.dialect == Dialect::Helm && self.offset > self.text.len()
    }

    pub fn is_whitespace(&self, ahead: usize) -> bool {
        matches!(self.byte(ahead), b' ' | b'\t' | b'\n')
    }

    pub fn column(&self) -> usize {
        self.offset - self.line_start
    }

    /// Whether this line starts here with `---` or `...`.
    pub fn is_at_document_marker(&self) -> bool {
        self.column() == 0
            && matches!([self.byte(0), self.byte(1), self.byte(2)], [b'-', b'-', b'-'] | [b'.', b'.', b'.'])
            && self.is_whitespace(3)
    }

    /// Passes the directives, comments and `---` that may start a document. Says whether there was a `---`.
    pub fn skip_document_start(&mut self) -> bool {
        let mut ahead = *self;
        while !ahead.is_at_end() {
            if ahead.byte(0) == b'-' && ahead.is_at_document_marker() {
                *self = Self { offset: ahead.offset + 3, ..ahead };
                return true;
            }
            let line = ahead.take_while(|_| true);
            if !line.starts_with('%') && line.trim_start_matches(' ').starts_with(|first| first != '#') {
                break;
            }
            ahead.advance();
        }
        false
    }

    pub fn advance(&mut self) {
        if self.byte(0) == b'\n' {
            self.line += 1;
            self.line_start = self.offset + 1;
        }
        self.offset += 1;
    }

    /// Passes the bytes of this line for which `keep` holds, and returns them.
    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let start = self.offset;
        while self.byte(0) != b'\n' && keep(self.byte(0)) {
            self.offset += 1;
        }
        self.since(start)
    }

    pub fn take_blanks(&mut self) -> &'a str {
        self.take_while(|byte| matches!(byte, b' ' | b'\t'))
    }

    pub fn skip_comment(&mut self) {
        if self.byte(0) == b'#' {
            self.take_while(|_| true);
        }
    }

    pub fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.offset).unwrap_or_default()
    }
}
