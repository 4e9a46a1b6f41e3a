//! The values of numbers, characters and strings in a template's text.

use crate::text;

/// A number, which takes its type from where it is used.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Integer(i64),
    /// An integer that only `uint64` can hold.
    Large(u64),
    Float(f64),
}

impl Number {
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?;
        // Go looks for these letters in all but unsigned hexadecimals, so `-0x1e` is a float.
        let looks_like_float = text.contains(['.', 'e', 'E', 'p', 'P']);
        let Some(integer) = text::parse_integer(text) else {
            return text::parse_float(text).filter(|_| looks_like_float).map(Self::Float);
        };
        let is_signed = text.starts_with(['+', '-']);
        match i64::try_from(integer) {
            Ok(integer) if looks_like_float && is_signed => Some(Self::Float(integer as f64)),
            Ok(integer) => Some(Self::Integer(integer)),
            Err(_) => u64::try_from(integer).ok().filter(|_| !is_signed).map(Self::Large),
        }
    }

    pub fn to_float(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Large(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    pub fn to_integer(self) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(number),
            Self::Float(number) if number.fract() == 0.0 => i64::try_from(number as i128).ok(),
            _ => None,
        }
    }
}

/// The value of `"text"` or `` `text` ``.
pub(super) fn string(quoted: &[u8]) -> Option<Vec<u8>> {
    let [quote, content @ .., _] = quoted else { return None };
    if *quote == b'`' {
        return Some(content.iter().copied().filter(|byte| *byte != b'\r').collect());
    }
    let (mut rest, mut value) = (content, Vec::with_capacity(content.len()));
    while !rest.is_empty() {
        match unit(&mut rest, b'"')? {
            Unit::Byte(byte) => value.push(byte),
            Unit::Char(character) => text::push_char(&mut value, character),
        }
    }
    Some(value)
}

/// The value of `'c'`.
pub(super) fn character(quoted: &[u8]) -> Option<Number> {
    let mut rest = quoted.get(1..)?;
    let code = match unit(&mut rest, b'\'')? {
        Unit::Byte(byte) => u32::from(byte),
        Unit::Char(character) => character.into(),
    };
    (rest == b"'").then_some(Number::Integer(code.into()))
}

enum Unit {
    Byte(u8),
    Char(char),
}

/// Takes one character or escape.
fn unit(rest: &mut &[u8], quote: u8) -> Option<Unit> {
    let [b'\\', letter, after @ ..] = *rest else {
        let (character, length) = text::first_char(rest).filter(|(character, _)| *character != '\n')?;
        *rest = &rest[length..];
        return Some(Unit::Char(character));
    };
    *rest = if letter.is_ascii_digit() { &rest[1..] } else { after };
    let mut code = |digits: usize, radix: u32| {
        let digits = rest.split_off(..digits)?;
        digits.iter().try_fold(0, |sum, digit| Some(sum * radix + char::from(*digit).to_digit(radix)?))
    };
    Some(match *letter {
        b'a' => Unit::Byte(0x07),
        b'b' => Unit::Byte(0x08),
        b'f' => Unit::Byte(0x0c),
        b'n' => Unit::Byte(b'\n'),
        b'r' => Unit::Byte(b'\r'),
        b't' => Unit::Byte(b'\t'),
        b'v' => Unit::Byte(0x0b),
        b'x' => Unit::Byte(code(2, 16)?.try_into().ok()?),
        b'0'..=b'7' => Unit::Byte(code(3, 8)?.try_into().ok()?),
        b'u' => Unit::Char(char::from_u32(code(4, 16)?)?),
        b'U' => Unit::Char(char::from_u32(code(8, 16)?)?),
        other if other == b'\\' || other == quote => Unit::Byte(other),
        _ => return None,
    })
}
