//! Go's `json.Unmarshal`.
//!
//! Helm's `fromJson` returns the text of its error, so that must be Go's to the letter. Go also reads strings that
//! serde_json refuses.

use crate::error::{Error, Result};
use crate::limits::{self, Depth};
use crate::value::{Map, Str, Value};
use crate::{format, text};

pub(crate) fn read(text: &[u8]) -> Result<Value> {
    let mut reader = Reader { rest: text };
    let value = reader.value(Depth::TOP)?;
    if reader.peek().is_some() { Err(reader.unexpected("after top-level value")) } else { Ok(value) }
}

struct Reader<'a> {
    rest: &'a [u8],
}

impl Reader<'_> {
    /// The next byte that is not a space.
    fn peek(&mut self) -> Option<u8> {
        while self.eat(b" \t\r\n") {}
        self.rest.first().copied()
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        self.rest.first().is_some_and(|byte| any_of.contains(byte)) && self.rest.split_off_first().is_some()
    }

    fn eat_token(&mut self, token: u8) -> bool {
        self.peek().is_some() && self.eat(&[token])
    }

    fn unexpected(&self, context: &str) -> Error {
        if self.rest.is_empty() { "unexpected end of JSON input".into() } else { self.invalid(context) }
    }

    /// Inside a number, a word or an escape, Go takes the end of the input for a space.
    fn invalid(&self, context: &str) -> Error {
        let character = self.rest.first().map_or(' ', |byte| char::from(*byte));
        format!("invalid character {} {context}", format::quote_char(character)).into()
    }

    fn value(&mut self, depth: Depth) -> Result<Value> {
        let inner = depth.inner()?;
        match self.peek() {
            Some(b'{') => self.object(inner),
            Some(b'[') => self.array(inner),
            Some(b'"') => self.string().map(Value::String),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.word("true", Value::Bool(true)),
            Some(b'f') => self.word("false", Value::Bool(false)),
            Some(b'n') => self.word("null", Value::Nil),
            _ => Err(self.unexpected("looking for beginning of value")),
        }
    }

    fn entries(
        &mut self,
        end: u8,
        context: &str,
        mut entry: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.rest.split_off_first();
        if self.eat_token(end) {
            return Ok(());
        }
        entry(self)?;
        while self.eat_token(b',') {
            entry(self)?;
        }
        if self.eat_token(end) { Ok(()) } else { Err(self.unexpected(context)) }
    }

    fn object(&mut self, depth: Depth) -> Result<Value> {
        let map = Map::new();
        self.entries(b'}', "after object key:value pair", |reader| {
            if reader.peek() != Some(b'"') {
                return Err(reader.unexpected("looking for beginning of object key string"));
            }
            let key = reader.string()?;
            if !reader.eat_token(b':') {
                return Err(reader.unexpected("after object key"));
            }
            reader.value(depth).map(|value| map.insert(key, value))
        })?;
        Ok(map.into())
    }

    fn array(&mut self, depth: Depth) -> Result<Value> {
        let mut items = Vec::new();
        self.entries(b']', "after array element", |reader| {
            items.push(reader.value(depth)?);
            limits::check_items(items.len())
        })?;
        Ok(items.into())
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value> {
        match word.bytes().find(|letter| !self.eat(&[*letter])) {
            Some(letter) => {
                Err(self.invalid(&format!("in literal {word} (expecting '{}')", char::from(letter))))
            }
            None => Ok(value),
        }
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.rest;
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits("in numeric literal")?;
        }
        if self.eat(b".") {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits("in exponent of numeric literal")?;
        }
        let text = String::from_utf8_lossy(&start[..start.len() - self.rest.len()]);
        let number = text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float);
        number.ok_or_else(|| {
            format!("json: cannot unmarshal number {text} into Go value of type float64").into()
        })
    }

    fn digits(&mut self, context: &str) -> Result<()> {
        let count = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.rest = &self.rest[count..];
        if count == 0 { Err(self.invalid(context)) } else { Ok(()) }
    }

    fn string(&mut self) -> Result<Str> {
        self.rest.split_off_first();
        let mut text = String::new();
        loop {
            let length = self.rest.iter().take_while(|byte| !matches!(byte, ..b' ' | b'"' | b'\\')).count();
            text += &text::to_utf8(self.rest.split_off(..length).unwrap_or_default());
            if self.eat(b"\"") {
                return Ok(text.into());
            }
            if !self.eat(b"\\") {
                return Err(self.unexpected("in string literal"));
            }
            text.push(self.escape()?);
        }
    }

    fn escape(&mut self) -> Result<char> {
        if !self.eat(b"u") {
            let mut escapes = b"\"\\/bfnrt".iter().zip("\"\\/\x08\x0c\n\r\t".chars());
            let found = escapes.find(|(letter, _)| self.eat(&[**letter])).map(|(_, character)| character);
            return found.ok_or_else(|| self.invalid("in string escape code"));
        }
        let first = self.code_unit()?;
        let mut ahead = Reader { rest: self.rest };
        if (0xd800..0xdc00).contains(&first)
            && ahead.eat(b"\\")
            && ahead.eat(b"u")
            && let Some(Ok(character)) = char::decode_utf16([first, ahead.code_unit()?]).next()
        {
            self.rest = ahead.rest;
            return Ok(character);
        }
        Ok(char::from_u32(first.into()).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn code_unit(&mut self) -> Result<u16> {
        (0..4).try_fold(0, |sum, _| {
            let digit = self.rest.first().and_then(|byte| char::from(*byte).to_digit(16));
            let digit = digit.ok_or_else(|| self.invalid("in \\u hexadecimal character escape"))?;
            self.rest.split_off_first();
            Ok(sum << 4 | digit as u16)
        })
    }
}
