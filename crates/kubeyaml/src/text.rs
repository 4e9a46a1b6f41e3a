//! Bytes to text, however an editor or PowerShell saved them.

use std::borrow::Cow;

use crate::{Error, MAX_BYTES};

/// Decodes UTF-8 or UTF-16 of either byte order, with or without a byte-order mark, and drops the mark.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::TooLarge(bytes.len()));
    }
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // Without a mark, the zero half of a first ASCII character gives UTF-16 away.
        [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => Ok(Cow::Borrowed(text)),
            Err(error) => Err(invalid_after(&rest[..error.valid_up_to()], "UTF-8")),
        },
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, Error> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| invalid_after(text.as_bytes(), "UTF-16"))?);
    }
    if odd_byte.is_empty() { Ok(Cow::Owned(text)) } else { Err(invalid_after(text.as_bytes(), "UTF-16")) }
}

fn invalid_after(valid: &[u8], encoding: &'static str) -> Error {
    Error::Encoding { encoding, line: valid.split(|byte| *byte == b'\n').count() }
}
