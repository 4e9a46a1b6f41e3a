//! Sprig's functions for regular expressions.

mod syntax;

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use bstr::ByteSlice;
use regex::bytes::{CaptureLocations, Regex, RegexBuilder};

use super::Table;
use super::strings::append;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::value::{List, Str};
use crate::{limits, text};

const MAX_CACHED: usize = 64;

/// A search cannot be interrupted, so the size of the pattern times that of the text is limited.
const MAX_SEARCH_COST: usize = 2_000_000_000;

pub(super) fn add_to(table: &mut Table) {
    table.add("mustRegexMatch", is_match);
    table.add("regexMatch", |engine: &mut Engine<'_>, pattern: Str, text: Str| {
        is_match(engine, pattern, text).or_else(|error| error.recover(|_| false))
    });
    table.add("regexFind mustRegexFind", |engine: &mut Engine<'_>, pattern: Str, text: Str| -> Result<Str> {
        Ok(engine
            .regexes
            .get(pattern, &text)?
            .regex
            .find(&text)
            .map_or(&[][..], |found| found.as_bytes())
            .into())
    });
    table.add("regexFindAll mustRegexFindAll", find_all);
    table.add("regexSplit mustRegexSplit", split);
    table.add(
        "regexReplaceAll mustRegexReplaceAll",
        |engine: &mut Engine<'_>, pattern: Str, text: Str, new: Str| {
            let pattern = engine.regexes.get(pattern, &text)?;
            pattern.replace(&text, |output, groups| pattern.expand(&new, &text, groups, output))
        },
    );
    table.add(
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        |engine: &mut Engine<'_>, pattern: Str, text: Str, new: Str| {
            engine.regexes.get(pattern, &text)?.replace(&text, |output, _| append(output, &new))
        },
    );
    table.add("regexQuoteMeta", |text: Str| -> Vec<u8> {
        text.iter()
            .flat_map(|byte| br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte]))
            .collect()
    });
}

/// Rewrites a regular expression from Go's syntax in that of the `regex` crate, with the names of groups left out.
///
/// ```
/// assert_eq!(gotemplate::translate_regex(r"^{\d}$").unwrap(), r"^\{[0-9]\}$");
/// ```
pub fn translate_regex(pattern: &str) -> Result<String, String> {
    Ok(syntax::translate(pattern)?.pattern)
}

/// The patterns that a run has compiled.
#[derive(Default)]
pub(crate) struct Regexes(HashMap<Str, Rc<Pattern>>);

impl Regexes {
    /// The pattern, if it may be used on this text.
    fn get(&mut self, source: Str, text: &[u8]) -> Result<Rc<Pattern>> {
        if !self.0.contains_key(&source) {
            if self.0.len() >= MAX_CACHED {
                self.0.clear();
            }
            self.0.insert(source.clone(), Pattern::compile(&source)?.into());
        }
        let pattern = self.0[&source].clone();
        if pattern.size.saturating_mul(text.len()) > MAX_SEARCH_COST {
            return Err(Error::limit("the regular expression is too large for a text of this length"));
        }
        limits::spend(pattern.size * text.len() / limits::BYTES_PER_STEP).map(|()| pattern)
    }
}

struct Pattern {
    regex: Regex,
    /// About how many states it has.
    size: usize,
    /// Each named group, with its number.
    names: Vec<(String, usize)>,
}

impl Pattern {
    fn compile(source: &[u8]) -> Result<Self> {
        let too_large = || Error::limit("the regular expression is too large");
        let invalid = |problem: &str| Error::from(format!("invalid regular expression: {problem}"));
        if source.len() > syntax::MAX_BYTES {
            return Err(too_large());
        }
        let source = str::from_utf8(source).map_err(|_| invalid("it is not UTF-8"))?;
        let syntax::Translation { pattern, size, names } = syntax::translate(source).map_err(invalid)?;
        let regex = RegexBuilder::new(&pattern).nest_limit(1000).build().map_err(|error| match error {
            // The lines before the last quote the pattern.
            regex::Error::Syntax(text) => {
                invalid(text.lines().last().unwrap_or_default().trim_start_matches("error: "))
            }
            _ => too_large(),
        })?;
        limits::check().map(|()| Self { regex, size, names })
    }

    /// Visits up to `count` matches, or all if that is negative. An empty match right after another does not count.
    fn each_match(
        &self,
        text: &[u8],
        count: i64,
        mut visit: impl FnMut(Range<usize>, &CaptureLocations) -> Result<()>,
    ) -> Result<()> {
        let mut groups = self.regex.capture_locations();
        let (mut at, mut previous_end, mut left) = (0, None, usize::try_from(count).unwrap_or(usize::MAX));
        while left > 0
            && at <= text.len()
            && let Some(found) = self.regex.captures_read_at(&mut groups, text, at)
        {
            // A search may read all the rest of the text, however near its match is.
            limits::spend(1 + (text.len() - at) / limits::BYTES_PER_STEP)?;
            if !found.is_empty()
                || (previous_end != Some(found.end()) && !is_inside_character(text, found.end()))
            {
                visit(found.range(), &groups)?;
                (previous_end, left) = (Some(found.end()), left - 1);
            }
            at = found.end() + usize::from(found.is_empty());
        }
        Ok(())
    }

    fn replace(
        &self,
        text: &[u8],
        insert: impl Fn(&mut Vec<u8>, &CaptureLocations) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let (mut output, mut copied) = (Vec::new(), 0);
        self.each_match(text, -1, |found, groups| {
            append(&mut output, &text[copied..found.start])?;
            copied = found.end;
            insert(&mut output, groups)
        })?;
        append(&mut output, &text[copied..]).map(|()| output)
    }

    /// Appends `template`, with a group for each `$1`, `$name` or `${name}` in it.
    fn expand(
        &self,
        mut template: &[u8],
        text: &[u8],
        groups: &CaptureLocations,
        output: &mut Vec<u8>,
    ) -> Result<()> {
        limits::spend(template.len())?;
        while let Some((before, after)) = template.split_once_str("$") {
            append(output, before)?;
            let Some((name, rest)) = split_name(after) else {
                output.push(b'$');
                template = after.strip_prefix(b"$").unwrap_or(after);
                continue;
            };
            let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
            let named = self
                .names
                .iter()
                .filter(|(other, _)| other == name && number.is_none())
                .map(|(_, index)| *index);
            let group = number.into_iter().chain(named).find_map(|index| groups.get(index));
            append(output, group.map_or(b"", |(start, end)| &text[start..end]))?;
            template = rest;
        }
        append(output, template)
    }
}

/// The name that follows a `$`, and the rest.
fn split_name(text: &[u8]) -> Option<(&str, &[u8])> {
    let braced = text.strip_prefix(b"{");
    let (name, rest) = braced.unwrap_or(text).split_at(text::word_length(braced.unwrap_or(text)));
    let rest = if braced.is_some() { rest.strip_prefix(b"}")? } else { rest };
    str::from_utf8(name).ok().filter(|name| !name.is_empty()).map(|name| (name, rest))
}

fn is_inside_character(text: &[u8], at: usize) -> bool {
    (at.saturating_sub(3)..at)
        .any(|start| text::first_char(&text[start..]).is_some_and(|(_, length)| start + length > at))
}

fn is_match(engine: &mut Engine<'_>, pattern: Str, text: Str) -> Result<bool> {
    Ok(engine.regexes.get(pattern, &text)?.regex.is_match(&text))
}

fn find_all(engine: &mut Engine<'_>, pattern: Str, text: Str, count: i64) -> Result<List> {
    let mut all = Vec::new();
    engine.regexes.get(pattern, &text)?.each_match(&text, count, |found, _| {
        all.push(&text[found]);
        limits::check_items(all.len())
    })?;
    Ok(if all.is_empty() { List::nil(List::STRINGS) } else { List::strings(all) })
}

fn split(engine: &mut Engine<'_>, source: Str, text: Str, count: i64) -> Result<List> {
    let pattern = engine.regexes.get(source.clone(), &text)?;
    if count == 0 {
        return Ok(List::nil(List::STRINGS));
    }
    if text.is_empty() && !source.is_empty() {
        return Ok(List::strings([""]));
    }
    // An empty match at either end of the text separates nothing.
    let (mut parts, mut separator) = (Vec::new(), 0..0);
    pattern.each_match(&text, count, |found, _| {
        if parts.len() as i64 + 1 != count {
            parts.extend((found.end > 0).then(|| &text[separator.end..found.start]));
            separator = found;
        }
        limits::check_items(parts.len())
    })?;
    parts.extend((separator.start < text.len()).then(|| &text[separator.end..]));
    Ok(List::strings(parts))
}
