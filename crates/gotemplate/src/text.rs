//! Go's view of bytes as text and as numbers.

use std::num::IntErrorKind;

use unicode_general_category::{GeneralCategory as Category, get_general_category as category};

/// The first character and its length. A byte that is not UTF-8 counts as one U+FFFD.
pub(crate) fn first_char(text: &[u8]) -> Option<(char, usize)> {
    match *text.first()? {
        byte if byte.is_ascii() => Some((byte.into(), 1)),
        _ => match bstr::decode_utf8(text) {
            (Some(character), length) => Some((character, length)),
            (None, _) => Some((char::REPLACEMENT_CHARACTER, 1)),
        },
    }
}

/// Each character, with the bytes that spell it.
pub(crate) fn spelled_chars(mut text: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    std::iter::from_fn(move || {
        let (character, length) = first_char(text)?;
        Some((character, text.split_off(..length)?))
    })
}

pub(crate) fn chars(text: &[u8]) -> impl Iterator<Item = char> {
    spelled_chars(text).map(|(character, _)| character)
}

/// Whether an item of [`spelled_chars`] stands for a byte that is not UTF-8.
pub(crate) fn is_invalid(character: char, bytes: &[u8]) -> bool {
    character == char::REPLACEMENT_CHARACTER && bytes.len() == 1
}

/// The text with U+FFFD for each byte that is not UTF-8.
pub(crate) fn to_utf8(text: &[u8]) -> String {
    str::from_utf8(text).map_or_else(|_| chars(text).collect(), str::to_owned)
}

pub(crate) fn push_char(text: &mut Vec<u8>, character: char) {
    text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

/// The first letter of the Unicode category, such as `L` for letters.
fn major_category(character: char) -> u8 {
    category(character).abbreviation().as_bytes()[0]
}

pub(crate) fn is_letter(character: char) -> bool {
    major_category(character) == b'L'
}

pub(crate) fn is_punctuation(character: char) -> bool {
    major_category(character) == b'P'
}

pub(crate) fn is_upper(character: char) -> bool {
    category(character) == Category::UppercaseLetter
}

pub(crate) fn is_lower(character: char) -> bool {
    category(character) == Category::LowercaseLetter
}

/// A letter, a digit or an underscore.
pub(crate) fn is_word(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric() || character == '_';
    }
    is_letter(character) || category(character) == Category::DecimalNumber
}

/// The length of the run of [`is_word`] characters at the start.
pub(crate) fn word_length(text: &[u8]) -> usize {
    let ascii = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    let rest = spelled_chars(&text[ascii..]).take_while(|(character, _)| is_word(*character));
    ascii + rest.map(|(_, bytes)| bytes.len()).sum::<usize>()
}

pub(crate) fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~') || !b"CZ".contains(&major_category(character))
}

/// Go maps one character to one, so `ß` stays as it is.
pub(crate) fn to_upper(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

pub(crate) fn to_lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// Whether the text starts with a minus, and what follows its sign.
pub(crate) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// An integer as Go's source spells it, such as `-12`, `0x1f`, `0644` or `1_000`.
pub(crate) fn parse_integer(text: &str) -> Option<i128> {
    let (is_negative, unsigned) = split_sign(text);
    let unsigned = without_underscores(unsigned)?;
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, &*unsigned),
        _ => (10, &*unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if is_negative { -magnitude } else { magnitude })
}

/// A decimal integer as Sprig reads it: the nearest that fits, or 0 if it is none.
pub(crate) fn parse_clamped(text: &str) -> i64 {
    text.parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow => i64::MAX,
        IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

/// A number as Go's `ParseFloat` reads it. One that is too large is none.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    let (is_negative, unsigned) = split_sign(text);
    let digits = without_underscores(unsigned)?.to_ascii_lowercase();
    let magnitude = match digits.as_str() {
        "inf" | "infinity" => f64::INFINITY,
        "nan" if unsigned == text => f64::NAN,
        _ if digits.starts_with(['+', '-']) => return None,
        _ => digits
            .strip_prefix("0x")
            .map_or(digits.parse().ok(), parse_hex_float)
            .filter(|x| x.is_finite())?,
    };
    Some(if is_negative { -magnitude } else { magnitude })
}

fn parse_hex_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits =
        u128::from_str_radix(&[whole, fraction].concat(), 16).ok().filter(|_| !text.starts_with('+'))?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(i32::try_from(4 * fraction.len()).ok()?)?;
    Some(digits as f64 * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2))
}

/// An underscore may stand between two digits, or between the base and a digit.
fn without_underscores(text: &str) -> Option<std::borrow::Cow<'_, str>> {
    if !text.contains('_') {
        return Some(text.into());
    }
    let bytes = text.as_bytes();
    let base = if let [b'0', base, ..] = bytes { base.to_ascii_lowercase() } else { 0 };
    let is_digit = |byte: &u8| byte.is_ascii_digit() || (base == b'x' && byte.is_ascii_hexdigit());
    let is_well_placed = |at: usize| {
        let follows_base = at == 2 && b"box".contains(&base);
        (follows_base || bytes[..at].last().is_some_and(is_digit)) && bytes.get(at + 1).is_some_and(is_digit)
    };
    text.match_indices('_').all(|(at, _)| is_well_placed(at)).then(|| text.replace('_', "").into())
}
