//! Bytes to text.

use std::borrow::Cow;

use crate::{Error, MAX_BYTES};

/// Decodes UTF-8, or UTF-16 with a byte-order mark, and drops the mark.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::TooLarge(bytes.len()));
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let valid = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        return Err(Error::Encoding { encoding: encoding.name(), line: valid.split('\n').count() });
    }
    Ok(text)
}
