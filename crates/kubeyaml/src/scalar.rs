//! What a scalar means under the YAML 1.1 rules of kubectl's Go library.

use base64::Engine;
use serde_json::{Number, Value};

use crate::{Layout, Problem};

/// The value of an unquoted scalar with no tag.
pub(crate) fn plain(text: &str) -> Result<Value, Problem> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        ".nan" | ".NaN" | ".NAN" => return Err(Problem::NotFinite),
        _ if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => return Err(Problem::NotFinite),
        _ => number(text).map_or_else(|| text.into(), Value::Number),
    })
}

/// The value of a scalar tagged `!!tag`. Tags that kubectl does not know leave it as text.
pub(crate) fn tagged(tag: &str, text: &str) -> Result<Value, Problem> {
    let value = match tag {
        "null" => Some(plain(text)?).filter(Value::is_null),
        "bool" => Some(plain(text)?).filter(Value::is_boolean),
        "int" => integer(&text.replace('_', "")).map(Value::Number),
        "float" => Some(plain(text)?).filter(Value::is_number),
        "binary" => {
            let encoded: String = text.split_whitespace().collect();
            let bytes = base64::engine::general_purpose::STANDARD.decode(encoded).ok();
            bytes.map(|bytes| String::from_utf8_lossy(&bytes).into())
        }
        _ => Some(text.into()),
    };
    value.ok_or_else(|| Problem::Tag(tag.to_owned()))
}

/// Whether `text` needs quotes, lest it be taken for anything but a string.
pub(crate) fn is_ambiguous(text: &str, layout: Layout) -> bool {
    !matches!(plain(text), Ok(Value::String(_)))
        || is_base_60(text)
        || match layout {
            Layout::Kubectl => text == "<<" || is_timestamp(text),
            Layout::Helm | Layout::HelmPretty => is_go_timestamp(text).unwrap_or(false),
        }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn number(text: &str) -> Option<Number> {
    match text.bytes().next()? {
        b'.' => float(text),
        b'0'..=b'9' | b'+' | b'-' => {
            let text = text.replace('_', "");
            integer(&text).or_else(|| float(&text))
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<Number> {
    let digits = unsigned(text);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if text.starts_with('-') {
        0_i64.checked_sub_unsigned(magnitude).map(Number::from)
    } else {
        Some(magnitude.into())
    }
}

/// kubectl passes these through a 64-bit float, which also makes `1.0` and `1e3` whole numbers.
fn float(text: &str) -> Option<Number> {
    let value = text.parse::<f64>().ok().filter(|value| value.is_finite())?;
    if value == 0.0 { Some(0.into()) } else { value.to_string().parse().ok() }
}

fn is_digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `12:30` and the like, which kubectl reads as text but other readers as a number.
fn is_base_60(text: &str) -> bool {
    let (whole, fraction) = unsigned(text).split_once('.').unwrap_or((unsigned(text), ""));
    let Some((first, rest)) = whole.split_once(':') else { return false };
    let is_decimal = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    first.starts_with(|c: char| c.is_ascii_digit())
        && is_decimal(first)
        && is_decimal(fraction)
        && rest.split(':').all(|part| is_digits(part, 1..=2) && (part.len() == 1 || part < "60"))
}

/// A date, perhaps with a time.
fn is_timestamp(text: &str) -> bool {
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, "0:0:0"));
    let mut parts = date.split('-');
    [4..=4, 1..=2, 1..=2].into_iter().all(|lengths| parts.next().is_some_and(|part| is_digits(part, lengths)))
        && parts.next().is_none()
        && time.matches(':').count() >= 2
        && time.bytes().all(|byte| byte.is_ascii_digit() || b":.Z+-".contains(&byte))
}

/// Whether Go reads it as a date: one that exists, with a zone after a `T` and none after a space.
fn is_go_timestamp(text: &str) -> Option<bool> {
    let number = |digits: &str, lengths| digits.parse::<u32>().ok().filter(|_| is_digits(digits, lengths));
    let year = number(text.get(..4)?, 4..=4)?;
    let (month, rest) = text[4..].strip_prefix('-')?.split_once('-')?;
    let (day, time) = rest.split_at(rest.find(['T', 't', ' ']).unwrap_or(rest.len()));
    let days = match number(month, 1..=2)? {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    let clock = match time.strip_prefix(['T', 't']) {
        Some(time) if let Some(clock) = time.strip_suffix('Z') => clock,
        Some(time) => {
            let (clock, zone) = time.split_once(['+', '-'])?;
            let (hours, minutes) = zone.split_once(':')?;
            (number(hours, 2..=2)? <= 24 && number(minutes, 2..=2)? <= 60).then_some(clock)?
        }
        None if time.is_empty() => "0:0:0",
        None => time.trim_start_matches(' '),
    };
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let (hour, rest) = clock.split_once(':')?;
    let (minute, second) = rest.split_once(':')?;
    let is_clock = number(hour, 1..=2)? < 24 && number(minute, 1..=2)? < 60 && number(second, 1..=2)? < 60;
    Some((1..=days).contains(&number(day, 1..=2)?) && is_clock && is_digits(fraction, 1..=usize::MAX))
}
