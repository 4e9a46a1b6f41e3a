//! Sprig's random values, all drawn from the host.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use data_encoding::HEXLOWER;

use super::Table;
use crate::engine::Engine;
use crate::error::Result;
use crate::value::Str;
use crate::{limits, text};

pub(super) fn add_to(table: &mut Table) {
    table.add("randAlphaNum", |engine: &mut Engine<'_>, count: i64| {
        pick(engine, count, u8::is_ascii_alphanumeric)
    });
    table
        .add("randAlpha", |engine: &mut Engine<'_>, count: i64| pick(engine, count, u8::is_ascii_alphabetic));
    table.add("randNumeric", |engine: &mut Engine<'_>, count: i64| pick(engine, count, u8::is_ascii_digit));
    table.add("randAscii", |engine: &mut Engine<'_>, count: i64| {
        pick(engine, count, |byte| (b' '..=b'~').contains(byte))
    });
    table.add("randInt", |engine: &mut Engine<'_>, start: i64, end: i64| -> Result<i64> {
        let count =
            end.checked_sub(start).filter(|count| *count > 0).ok_or("the range is empty or too wide")?;
        Ok(start + engine.host.random_below(count as u64) as i64)
    });
    table.add("randBytes", |engine: &mut Engine<'_>, count: i64| -> Result<String> {
        let count = usize::try_from(count).map_err(|_| "the count is negative")?;
        limits::check_bytes(count)?;
        let mut bytes = vec![0; count];
        engine.host.fill_random(&mut bytes);
        Ok(BASE64_STANDARD.encode(bytes))
    });
    table.add("shuffle", |engine: &mut Engine<'_>, text: Str| -> Result<String> {
        let mut characters: Vec<_> = text::chars(&text).collect();
        for last in (1..characters.len()).rev() {
            limits::spend(1)?;
            characters.swap(last, engine.host.random_below(last as u64 + 1) as usize);
        }
        Ok(characters.into_iter().collect())
    });
    table.add("uuidv4", |engine: &mut Engine<'_>| {
        let mut bytes: [u8; 16] = engine.host.random_bytes();
        bytes[6] = bytes[6] & 0x0f | 0x40;
        bytes[8] = bytes[8] & 0x3f | 0x80;
        [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| HEXLOWER.encode(&bytes[group])).join("-")
    });
}

fn pick(engine: &mut Engine<'_>, count: i64, is_allowed: fn(&u8) -> bool) -> Result<Vec<u8>> {
    let count = usize::try_from(count).unwrap_or(0);
    limits::check_bytes(count)?;
    let alphabet: Vec<u8> = (0..128).filter(is_allowed).collect();
    let character =
        |_| limits::spend(1).map(|()| alphabet[engine.host.random_below(alphabet.len() as u64) as usize]);
    (0..count).map(character).collect()
}
