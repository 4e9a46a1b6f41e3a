//! Sprig's checksums, base64 and base32. A decoder that fails returns Go's error as its result.

use aws_lc_rs::digest::{self, Algorithm};
use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;
use data_encoding::{BASE32, HEXLOWER};

use super::Table;
use crate::value::Str;

pub(super) fn add_to(table: &mut Table) {
    table.add("sha1sum", |text: Str| checksum(&digest::SHA1_FOR_LEGACY_USE_ONLY, &text));
    table.add("sha256sum", |text: Str| checksum(&digest::SHA256, &text));
    table.add("sha512sum", |text: Str| checksum(&digest::SHA512, &text));
    table.add("adler32sum", |text: Str| adler2::adler32_slice(&text).to_string());
    table.add("b64enc", |text: Str| BASE64_STANDARD.encode(text));
    table.add("b64dec", |text: Str| decode_base64(&text).unwrap_or_else(String::into_bytes));
    table.add("b32enc", |text: Str| BASE32.encode(&text));
    table.add("b32dec", |text: Str| {
        decode_base32(&without_line_breaks(&text))
            .unwrap_or_else(|at| format!("illegal base32 data at input byte {at}").into_bytes())
    });
}

fn checksum(algorithm: &'static Algorithm, text: &[u8]) -> String {
    HEXLOWER.encode(digest::digest(algorithm, text).as_ref())
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn without_line_breaks(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !is_line_break(*byte)).collect()
}

pub(super) fn decode_base64(text: &[u8]) -> Result<Vec<u8>, String> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let decoded = LENIENT.decode(without_line_breaks(text));
    decoded.map_err(|_| format!("illegal base64 data at input byte {}", base64_fault(text)))
}

/// The offset that Go blames in text that is not base64.
fn base64_fault(text: &[u8]) -> usize {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    let mut bytes = text.iter().copied().enumerate().filter(|(_, byte)| !is_line_break(*byte)).peekable();
    let in_last_group = std::iter::from_fn(|| bytes.next_if(|(_, byte)| is_digit(*byte))).count() % 4;
    match (in_last_group, bytes.next(), bytes.next(), bytes.next()) {
        (_, None, ..) => text.len() - in_last_group,
        (2, Some((_, b'=')), None, _) => text.len(),
        (2, Some((_, b'=')), Some((_, b'=')), Some((at, _))) | (3, Some((_, b'=')), Some((at, _)), _) => at,
        (2, Some((_, b'=')), Some((at, _)), _) => at - 1,
        (_, Some((at, _)), ..) => at,
    }
}

/// The error is the offset that Go blames. Go ignores a few bytes after the padding.
fn decode_base32(text: &[u8]) -> Result<Vec<u8>, usize> {
    let digits = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count();
    let (in_last_group, rest) = (digits % 8, &text[digits..]);
    let padding = rest.iter().take_while(|byte| **byte == b'=').count();
    match (in_last_group, padding) {
        (0, _) if rest.is_empty() => {}
        _ if rest.is_empty() => return Err(digits - in_last_group),
        (0 | 1, _) | (_, 0) => return Err(digits),
        _ if rest.len() > 8 => return Err(digits),
        _ if in_last_group + rest.len() < 8 => return Err(text.len()),
        _ if in_last_group + padding < 8 => return Err(digits + padding - 1),
        (3 | 6, _) => return Err(digits),
        _ => {}
    }
    // Zeros in place of the padding fill the last group, whatever its spare bits are.
    let mut whole = text[..digits].to_vec();
    whole.resize(digits.next_multiple_of(8), b'A');
    let mut decoded = BASE32.decode(&whole).map_err(|error| error.position)?;
    decoded.truncate(digits * 5 / 8);
    Ok(decoded)
}
