//! Text to tokens, with indentation turned into brackets and a marker before each key.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::cursor::Cursor;
use super::{Dialect, scalars, syntax};
use crate::Fault;

/// How far past its start a key's colon may be. kubectl allows 1024 characters.
const MAX_KEY_BYTES: usize = 4096;

#[derive(PartialEq)]
pub(super) enum Token<'a> {
    BlockList,
    BlockMap,
    BlockEnd,
    FlowList,
    FlowListEnd,
    FlowMap,
    FlowMapEnd,
    Dash,
    Comma,
    Key,
    Colon,
    Anchor(&'a str),
    Alias(&'a str),
    Tag(&'a str),
    Scalar { text: Cow<'a, str>, is_plain: bool },
    End,
}

impl Token<'_> {
    pub fn starts_content(&self) -> bool {
        matches!(
            self,
            Self::BlockList | Self::BlockMap | Self::FlowList | Self::FlowMap | Self::Scalar { .. }
        )
    }

    pub fn starts_node(&self) -> bool {
        self.starts_content() || matches!(self, Self::Anchor(_) | Self::Alias(_) | Self::Tag(_))
    }
}

/// A token that turns out to start a key if a colon follows on its line.
struct Candidate<'a> {
    token_number: usize,
    start: Cursor<'a>,
    flow_depth: usize,
    /// It stands where nothing but a key can.
    is_required: bool,
}

pub(super) struct Tokens<'a> {
    cursor: Cursor<'a>,
    /// Tokens with their lines. They wait here while a [`Token::Key`] may still go before them.
    queue: VecDeque<(Token<'a>, usize)>,
    taken: usize,
    last_line: usize,
    /// Oldest first, and at most one for each depth of brackets.
    candidates: VecDeque<Candidate<'a>>,
    /// The column of each block map or list that is open.
    indents: Vec<usize>,
    flow_depth: usize,
    key_may_start: bool,
    has_start_marker: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        let mut cursor = Cursor::new(text, dialect);
        let has_start_marker = dialect == Dialect::Helm && cursor.skip_document_start();
        Self {
            cursor,
            queue: VecDeque::new(),
            taken: 0,
            last_line: 1,
            candidates: VecDeque::new(),
            indents: Vec::new(),
            flow_depth: 0,
            key_may_start: !has_start_marker,
            has_start_marker,
        }
    }

    pub fn peek(&mut self) -> Result<&Token<'a>, Fault> {
        while self.queue.is_empty() || self.candidates.front().is_some_and(|c| c.token_number == self.taken) {
            self.scan()?;
        }
        Ok(self.queue.front().map_or(&Token::End, |(token, _)| token))
    }

    pub fn next(&mut self) -> Result<Token<'a>, Fault> {
        self.peek()?;
        let (token, line) = self.queue.pop_front().unwrap_or((Token::End, self.last_line));
        self.taken += 1;
        self.last_line = line;
        Ok(token)
    }

    /// The line of the token that was last peeked at.
    pub fn line(&self) -> usize {
        self.queue.front().map_or(self.last_line, |(_, line)| *line)
    }

    /// The line of the token that was last taken.
    pub fn last_line(&self) -> usize {
        self.last_line
    }

    fn scan(&mut self) -> Result<(), Fault> {
        let previous_line = self.cursor.line;
        self.skip_to_token();
        self.expire_candidates()?;
        let is_in_document = self.has_start_marker || self.taken + self.queue.len() > 0;
        let stops_at_marker = self.cursor.dialect == Dialect::Helm && is_in_document;
        if self.cursor.is_at_end() || (stops_at_marker && self.cursor.is_at_document_marker()) {
            self.drop_candidate()?;
            self.candidates.clear();
            self.close_blocks(None);
            self.queue.push_back((Token::End, previous_line));
            return Ok(());
        }
        let line = self.cursor.line;
        self.close_blocks(Some(self.cursor.column()));
        if self.cursor.is_at_document_marker() {
            return Err(syntax(line, "a document must start with `---` on a line of its own"));
        }
        let token = match self.punctuation()? {
            Some(token) => {
                self.cursor.advance();
                token
            }
            None => self.word()?,
        };
        self.queue.push_back((token, line));
        // Helm ignores what follows the first value, so it matters that no more of that is scanned than Helm scans.
        if self.cursor.dialect == Dialect::Helm { self.expire_candidates() } else { Ok(()) }
    }

    fn skip_to_token(&mut self) {
        loop {
            // A tab may separate tokens, but not indent them.
            let allows_tabs = self.flow_depth > 0 || !self.key_may_start;
            self.cursor.take_while(|byte| byte == b' ' || (byte == b'\t' && allows_tabs));
            self.cursor.skip_comment();
            if self.cursor.is_at_end() || self.cursor.byte(0) != b'\n' {
                return;
            }
            self.cursor.advance();
            self.key_may_start |= self.flow_depth == 0;
        }
    }

    /// The token at the cursor, if it is a single character.
    fn punctuation(&mut self) -> Result<Option<Token<'a>>, Fault> {
        let stands_alone = self.cursor.is_whitespace(1);
        Ok(Some(match self.cursor.byte(0) {
            bracket @ (b'[' | b'{') => {
                self.add_candidate()?;
                self.flow_depth += 1;
                self.key_may_start = true;
                if bracket == b'[' { Token::FlowList } else { Token::FlowMap }
            }
            bracket @ (b']' | b'}') => {
                self.drop_candidate()?;
                self.flow_depth = self.flow_depth.saturating_sub(1);
                self.key_may_start = false;
                if bracket == b']' { Token::FlowListEnd } else { Token::FlowMapEnd }
            }
            b',' => {
                self.drop_candidate()?;
                self.key_may_start = true;
                Token::Comma
            }
            b'-' if stands_alone => {
                self.start_entry(Token::BlockList, "a list item must start its own line")?;
                Token::Dash
            }
            b'?' if stands_alone || (self.flow_depth > 0 && self.cursor.dialect == Dialect::Helm) => {
                self.start_entry(Token::BlockMap, "a value that starts with `? ` needs quotes")?;
                Token::Key
            }
            b':' if stands_alone || self.flow_depth > 0 => {
                self.mark_key()?;
                Token::Colon
            }
            _ => return Ok(None),
        }))
    }

    fn start_entry(&mut self, block: Token<'a>, message: &str) -> Result<(), Fault> {
        if self.flow_depth == 0 && !self.key_may_start {
            return Err(syntax(self.cursor.line, message));
        }
        self.open_block(block, self.cursor, self.queue.len());
        self.key_may_start = self.flow_depth == 0;
        self.drop_candidate()
    }

    /// At a colon, goes back to say where its key began.
    fn mark_key(&mut self) -> Result<(), Fault> {
        let Some(key) = self.take_candidate() else {
            let message = "a key cannot start here; check the indentation, or quote a value that holds `: `";
            return self.start_entry(Token::BlockMap, message);
        };
        let index = key.token_number - self.taken;
        self.queue.insert(index, (Token::Key, key.start.line));
        self.open_block(Token::BlockMap, key.start, index);
        self.key_may_start = false;
        Ok(())
    }

    /// The scalar, anchor, alias or tag at the cursor.
    fn word(&mut self) -> Result<Token<'a>, Fault> {
        let (line, is_in_flow) = (self.cursor.line, self.flow_depth > 0);
        let indent = self.indents.last().copied();
        if matches!(self.cursor.byte(0), b'|' | b'>') && !is_in_flow {
            self.drop_candidate()?;
            self.key_may_start = true;
            let text = scalars::block(&mut self.cursor, indent)?.into();
            return Ok(Token::Scalar { text, is_plain: false });
        }
        self.add_candidate()?;
        self.key_may_start = false;
        let needs_quotes = |first| syntax(line, &format!("a value that starts with {first:?} needs quotes"));
        Ok(match self.cursor.byte(0) {
            b'&' => Token::Anchor(self.anchor_name()?),
            b'*' => Token::Alias(self.anchor_name()?),
            b'!' => Token::Tag(self.tag()?),
            b'"' | b'\'' => {
                Token::Scalar { text: scalars::quoted(&mut self.cursor)?.into(), is_plain: false }
            }
            b'\t' => return Err(syntax(line, scalars::TAB_AS_INDENT)),
            first @ (b'|' | b'>' | b'%' | b'@' | b'`') => return Err(needs_quotes(char::from(first))),
            // To kubectl `[?a]` is a list with a map in it. Nobody means that, so it is left to YAML 1.2.
            b'?' if is_in_flow => return Err(needs_quotes('?')),
            _ => {
                let (text, ended_line) = scalars::plain(&mut self.cursor, indent, is_in_flow)?;
                self.key_may_start = ended_line;
                Token::Scalar { text, is_plain: true }
            }
        })
    }

    fn anchor_name(&mut self) -> Result<&'a str, Fault> {
        self.cursor.advance();
        let name = self.cursor.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if name.is_empty() || !b" \t\n?:,]}%@`".contains(&self.cursor.byte(0)) {
            let message = "an anchor's name has only letters, digits, `_` and `-`; quote a value that starts \
                           with `*` or `&`";
            return Err(syntax(self.cursor.line, message));
        }
        Ok(name)
    }

    fn tag(&mut self) -> Result<&'a str, Fault> {
        // kubectl takes the comma of `[!!str, a]` into the tag, and so loses an item.
        let ends_at_flow_marks = self.flow_depth > 0 && self.cursor.byte(1) != b'<';
        let tag = self.cursor.take_while(|byte| {
            byte.is_ascii_alphanumeric()
                || b"_-;/?:@&=+$.!~*'()<>[".contains(&byte)
                || (b",]".contains(&byte) && !ends_at_flow_marks)
        });
        if !self.cursor.is_whitespace(0) {
            return Err(syntax(self.cursor.line, "a value that starts with `!` needs quotes"));
        }
        Ok(tag)
    }

    fn open_block(&mut self, block: Token<'a>, start: Cursor<'a>, index: usize) {
        if self.flow_depth == 0 && self.indents.last().is_none_or(|indent| *indent < start.column()) {
            self.indents.push(start.column());
            self.queue.insert(index, (block, start.line));
        }
    }

    /// Closes the blocks that are indented past `column`, or without one all of them.
    fn close_blocks(&mut self, column: Option<usize>) {
        while self.flow_depth == 0 && self.indents.pop_if(|indent| Some(*indent) > column).is_some() {
            self.queue.push_back((Token::BlockEnd, self.cursor.line));
        }
    }

    fn add_candidate(&mut self) -> Result<(), Fault> {
        if self.key_may_start {
            self.drop_candidate()?;
            self.candidates.push_back(Candidate {
                token_number: self.taken + self.queue.len(),
                start: self.cursor,
                flow_depth: self.flow_depth,
                is_required: self.flow_depth == 0 && self.indents.last() == Some(&self.cursor.column()),
            });
        }
        Ok(())
    }

    fn take_candidate(&mut self) -> Option<Candidate<'a>> {
        self.candidates.pop_back_if(|candidate| candidate.flow_depth == self.flow_depth)
    }

    fn drop_candidate(&mut self) -> Result<(), Fault> {
        self.take_candidate().map_or(Ok(()), Candidate::reject)
    }

    fn expire_candidates(&mut self) -> Result<(), Fault> {
        let Cursor { line, offset, .. } = self.cursor;
        let is_too_far =
            |key: &mut Candidate<'_>| key.start.line < line || key.start.offset + MAX_KEY_BYTES < offset;
        while let Some(candidate) = self.candidates.pop_front_if(is_too_far) {
            candidate.reject()?;
        }
        Ok(())
    }
}

impl Candidate<'_> {
    fn reject(self) -> Result<(), Fault> {
        if self.is_required { Err(syntax(self.start.line, "expected `: ` after the key")) } else { Ok(()) }
    }
}
