//! Sprig's functions for strings. Lengths and positions count bytes.

use bstr::ByteSlice;

use super::Table;
use crate::error::Result;
use crate::value::{List, Map, MapType, Str, Value};
use crate::{format, limits, text};

pub(super) fn add_to(table: &mut Table) {
    table.add("hello", || "Hello!");
    table.add("toString", |value: Value| format::to_string(&value));
    table.add("contains", |part: Str, text: Str| text.contains_str(part));
    table.add("hasPrefix", |prefix: Str, text: Str| text.starts_with(&prefix));
    table.add("hasSuffix", |suffix: Str, text: Str| text.ends_with(&suffix));
    table.add("plural", |one: Str, many: Str, count: i64| if count == 1 { one } else { many });

    table.add("trim", |text: Str| Str::from(text.trim_with(char::is_whitespace)));
    table.add("trimAll trimall", |set: Str, text: Str| {
        let set: std::collections::BTreeSet<_> = text::chars(&set).collect();
        Str::from(text.trim_with(|character| set.contains(&character)))
    });
    table.add("trimPrefix", |prefix: Str, text: Str| {
        text.strip_prefix(&*prefix).map(Str::from).unwrap_or(text)
    });
    table.add("trimSuffix", |suffix: Str, text: Str| {
        text.strip_suffix(&*suffix).map(Str::from).unwrap_or(text)
    });
    table.add("trunc", trunc);
    table.add("substr", substr);
    table.add(
        "abbrev",
        |width: i64, text: Str| if width < 4 { text } else { abbreviate(&text, 0, width).into() },
    );
    table.add("abbrevboth", |start: i64, width: i64, text: Str| {
        if width < if start > 0 { 7 } else { 4 } { text } else { abbreviate(&text, start, width).into() }
    });

    table.add("repeat", |count: i64, text: Str| repeat(&text, count));
    table.add("replace", |old: Str, new: Str, text: Str| replace(&text, &old, &new));
    table.add("indent", |width: i64, text: Str| indent(b"", width, &text));
    table.add("nindent", |width: i64, text: Str| indent(b"\n", width, &text));
    table.add("wrap", |width: i64, text: Str| wrap(&text, width, b"\n", false));
    table.add("wrapWith", |width: i64, separator: Str, text: Str| {
        wrap(&text, width, if separator.is_empty() { b"\n" } else { &separator }, true)
    });

    table.add("cat", |values: Vec<Value>| join_present(&values, b" ", format::display));
    table.add("quote", |values: Vec<Value>| {
        join_present(&values, b" ", |value| Ok(format::quote(&format::to_string(value)?)))
    });
    table.add("squote", |values: Vec<Value>| {
        join_present(&values, b" ", |value| Ok([b"'", &*format::display(value)?, b"'"].concat()))
    });
    table.add("join", |separator: Str, list: Value| {
        join_present(&as_items(list)?, &separator, format::to_string)
    });
    table.add("toStrings", |list: Value| match as_strings(&list) {
        Some(strings) => Ok(strings.clone()),
        None => to_strings(&list).map(List::strings),
    });
    table.add("sortAlpha", sort);
    table.add("splitList", |separator: Str, text: Str| split(&text, &separator, -1).map(List::strings));
    table.add("split", |separator: Str, text: Str| split(&text, &separator, -1).map(numbered));
    table
        .add("splitn", |separator: Str, count: i64, text: Str| split(&text, &separator, count).map(numbered));
}

/// Adds to a string that must stay within the limit.
pub(super) fn append(text: &mut Vec<u8>, more: &[u8]) -> Result<()> {
    limits::check_bytes(text.len() + more.len()).map(|()| text.extend_from_slice(more))
}

fn trunc(count: i64, text: Str) -> Str {
    match usize::try_from(count.unsigned_abs()) {
        Ok(length) if length < text.len() && count < 0 => text[text.len() - length..].into(),
        Ok(length) if length < text.len() => text[..length].into(),
        _ => text,
    }
}

fn substr(start: i64, end: i64, text: Str) -> Result<Str> {
    let length = text.len() as i64;
    let end = if start >= 0 && !(0..=length).contains(&end) { length } else { end };
    let part = usize::try_from(end).ok().and_then(|end| text.get(start.max(0) as usize..end));
    Ok(part.ok_or_else(|| format!("{start} to {end} is out of range for {length} bytes"))?.into())
}

/// At most `width` bytes that show the text at `start`, with `...` for what is cut. The width is at least 4.
fn abbreviate(text: &[u8], start: i64, width: i64) -> Vec<u8> {
    if text.len() as i64 <= width {
        return text.into();
    }
    let kept = width as usize - 3;
    match (start.max(0) as usize).min(text.len() - kept) {
        ..=4 => [&text[..kept], b"..."].concat(),
        start => [b"...", &*abbreviate(&text[start..], 0, width - 3)].concat(),
    }
}

fn repeat(text: &[u8], count: i64) -> Result<Vec<u8>> {
    let count = usize::try_from(count).map_err(|_| "the count is negative")?;
    limits::check_bytes(text.len().saturating_mul(count)).map(|()| text.repeat(count))
}

fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let mut replaced = Vec::with_capacity(text.len());
    if old.is_empty() {
        for (_, bytes) in text::spelled_chars(text) {
            append(&mut replaced, new)?;
            append(&mut replaced, bytes)?;
        }
        return append(&mut replaced, new).map(|()| replaced);
    }
    for (index, part) in text.split_str(old).enumerate() {
        append(&mut replaced, if index > 0 { new } else { b"" })?;
        append(&mut replaced, part)?;
    }
    Ok(replaced)
}

fn indent(start: &[u8], width: i64, text: &[u8]) -> Result<Vec<u8>> {
    let margin = repeat(b" ", width)?;
    let mut indented = Vec::with_capacity(start.len() + margin.len() + text.len());
    let mut line_start = 0;
    indented.extend_from_slice(start);
    for line_end in memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]) {
        append(&mut indented, &margin)?;
        append(&mut indented, &text[line_start..line_end])?;
        line_start = line_end;
    }
    Ok(indented)
}

fn wrap(mut text: &[u8], width: i64, separator: &[u8], breaks_words: bool) -> Result<Vec<u8>> {
    let (width, mut wrapped) = (usize::try_from(width).unwrap_or(0).max(1), Vec::new());
    while text.len() > width {
        if let Some(rest) = text.strip_prefix(b" ") {
            text = rest;
            continue;
        }
        let (end, next) = match text[..=width].rfind_byte(b' ') {
            Some(space) => (space, space + 1),
            None if breaks_words => (width, width),
            None if let Some(space) = text.find_byte(b' ') => (space, space + 1),
            None => break,
        };
        append(&mut wrapped, &text[..end])?;
        append(&mut wrapped, separator)?;
        text = &text[next..];
    }
    append(&mut wrapped, text).map(|()| wrapped)
}

/// Joins the values that are not nil.
fn join_present<T: AsRef<[u8]>>(
    values: &[Value],
    separator: &[u8],
    show: impl Fn(&Value) -> Result<T>,
) -> Result<Vec<u8>> {
    let mut joined = Vec::new();
    for (index, value) in values.iter().filter(|value| !value.is_nil()).enumerate() {
        append(&mut joined, if index > 0 { separator } else { b"" })?;
        append(&mut joined, show(value)?.as_ref())?;
    }
    Ok(joined)
}

/// A value that is no list counts as a list of itself.
fn as_items(value: Value) -> Result<List> {
    Ok(value.items()?.unwrap_or_else(|| vec![value].into()))
}

fn as_strings(value: &Value) -> Option<&List> {
    value.as_list().filter(|list| list.type_name() == List::STRINGS)
}

/// A `[]string` is sorted in place, as in Sprig.
fn sort(list: Value) -> Result<List> {
    let mut strings = if list.is_nil() { vec![format::display(&list)?] } else { to_strings(&list)? };
    limits::check_bytes(strings.iter().map(|text| text.len()).sum())?;
    strings.sort();
    let Some(original) = as_strings(&list) else { return Ok(List::strings(strings)) };
    original.set_sorted(List::strings(strings));
    Ok(original.clone())
}

fn to_strings(list: &Value) -> Result<Vec<Str>> {
    let shown = |item: &Value| limits::spend(item.steps()).and_then(|()| format::to_string(item));
    as_items(list.clone())?.iter().filter(|item| !item.is_nil()).map(shown).collect()
}

/// At most `count` parts, unless that is negative. With no separator, each character is a part.
fn split<'a>(text: &'a [u8], separator: &[u8], count: i64) -> Result<Vec<&'a [u8]>> {
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    let mut parts = Vec::new();
    let mut add = |part| limits::check_items(parts.len() + 1).map(|()| parts.push(part));
    if !separator.is_empty() {
        return text.splitn_str(count, separator).try_for_each(add).map(|()| parts);
    }
    let mut rest = text;
    for left in (0..count).rev() {
        let Some((_, length)) = text::first_char(rest) else { break };
        add(rest.split_off(..if left == 0 { rest.len() } else { length }).unwrap_or_default())?;
    }
    Ok(parts)
}

fn numbered(parts: Vec<&[u8]>) -> Map {
    let entries =
        parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), Str::from(part).into()));
    entries.collect::<Map>().with_type(MapType::Strings)
}
