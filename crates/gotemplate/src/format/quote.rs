//! Strings as Go's source spells them.

use crate::text;

/// What `%q` gives.
pub(crate) fn quote(text: &[u8]) -> String {
    quote_with(text, '"', false)
}

pub(crate) fn quote_char(character: char) -> String {
    quote_with(character.to_string().as_bytes(), '\'', false)
}

pub(super) fn quote_with(text: &[u8], quote: char, is_ascii_only: bool) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push(quote);
    for (character, bytes) in text::spelled_chars(text) {
        match character {
            _ if character == quote || character == '\\' => quoted.extend(['\\', character]),
            ' '..='~' => quoted.push(character),
            '\x07' => quoted += "\\a",
            '\x08' => quoted += "\\b",
            '\x0c' => quoted += "\\f",
            '\n' => quoted += "\\n",
            '\r' => quoted += "\\r",
            '\t' => quoted += "\\t",
            '\x0b' => quoted += "\\v",
            _ if bytes.len() == 1 => quoted += &format!("\\x{:02x}", bytes[0]),
            _ if !is_ascii_only && text::is_printable(character) => quoted.push(character),
            ..='\u{ffff}' => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted += &format!("\\U{:08x}", u32::from(character)),
        }
    }
    quoted.push(quote);
    quoted
}

pub(super) fn fits_backquotes(text: &[u8]) -> bool {
    let needs_escape =
        |character| matches!(character, '\0'..='\x08' | '\n'..='\x1f' | '`' | '\x7f' | '\u{feff}');
    str::from_utf8(text).is_ok_and(|text| !text.contains(needs_escape))
}
