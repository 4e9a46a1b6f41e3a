//! Sprig's functions for the case of letters, and for the words of a name.

use super::Table;
use crate::text::{self, is_lower, is_upper, to_lower, to_upper};
use crate::value::Str;

pub(super) fn add_to(table: &mut Table) {
    table.add("upper", |text: Str| text::chars(&text).map(to_upper).collect::<String>());
    table.add("lower", |text: Str| text::chars(&text).map(to_lower).collect::<String>());
    table.add("title", |text: Str| {
        let is_separator = |c: char| if c.is_ascii() { !text::is_word(c) } else { c.is_whitespace() };
        let title =
            |(previous, character)| if is_separator(previous) { to_upper(character) } else { character };
        with_previous(text::chars(&text)).map(title).collect::<String>()
    });
    table.add("untitle", |text: Str| {
        let untitle = |(previous, c): (char, char)| if previous.is_whitespace() { to_lower(c) } else { c };
        with_previous(text::chars(&text)).map(untitle).collect::<String>()
    });
    table.add("swapcase", |text: Str| {
        text::chars(&text)
            .map(|c| if is_lower(c) { to_upper(c) } else { swap_to_lower(c) })
            .collect::<String>()
    });
    // These two take each byte for a character, and so garble any text that is not ASCII.
    table.add("initials", |text: Str| {
        let is_initial = |(previous, c): &(char, char)| previous.is_whitespace() && !c.is_whitespace();
        with_previous(latin1(&text)).filter(is_initial).map(|(_, character)| character).collect::<String>()
    });
    table.add("nospace", |text: Str| match text.iter().any(|byte| char::from(*byte).is_whitespace()) {
        true => latin1(&text).filter(|character| !character.is_whitespace()).collect::<String>().into(),
        false => text,
    });
    table.add("camelcase", |text: Str| pascal_case(&text::to_utf8(&text)));
    table.add("snakecase", |text: Str| lower_case(&text::to_utf8(&text), '_'));
    table.add("kebabcase", |text: Str| lower_case(&text::to_utf8(&text), '-'));
}

fn swap_to_lower(character: char) -> char {
    if text::is_letter(character) { to_lower(character) } else { character }
}

fn latin1(text: &[u8]) -> impl Iterator<Item = char> {
    text.iter().copied().map(char::from)
}

/// Each character with the one before it, which for the first is a space.
fn with_previous(characters: impl Iterator<Item = char>) -> impl Iterator<Item = (char, char)> {
    characters.scan(' ', |previous, character| Some((std::mem::replace(previous, character), character)))
}

fn is_connector(character: char) -> bool {
    matches!(character, '-' | '_') || character.is_whitespace()
}

/// Capitalises each word, and drops the one connector before it. Capitals that open a word become small.
fn pascal_case(text: &str) -> String {
    let words = text.trim_start_matches(is_connector);
    let mut result = text[..text.len() - words.len()].to_owned();
    if words.is_empty() {
        // xstrings writes the last connector twice.
        result.extend(text.chars().last());
    }
    let mut is_in_capitals = false;
    for (index, (previous, character)) in with_previous(words.chars()).enumerate() {
        if is_connector(previous) && !is_connector(character) {
            if index > 0 {
                result.pop();
            }
            is_in_capitals = is_upper(character);
            result.push(to_upper(character));
        } else {
            is_in_capitals &= is_upper(character);
            result.push(if is_in_capitals { to_lower(character) } else { character });
        }
    }

    result
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Upper,
    Lower,
    Number,
    Other,
}

fn class(character: char) -> Class {
    let is_ideograph =
        matches!(character, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
    match character {
        _ if is_connector(character) => Class::Connector,
        _ if text::is_punctuation(character) => Class::Punctuation,
        _ if is_upper(character) => Class::Upper,
        _ if text::is_letter(character) && !is_ideograph => Class::Lower,
        _ if character.is_numeric() => Class::Number,
        _ => Class::Other,
    }
}

/// Splits `HTTPServer_v2` into `HTTP`, `Server`, `_`, `v` and `2`, each with the class of its first character.
fn words(mut text: &str) -> impl Iterator<Item = (Class, &str)> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let after = |from: usize, is_kept: &dyn Fn(char) -> bool| {
            text.len() - text[from..].trim_start_matches(is_kept).len()
        };
        let mut end = match class(first) {
            Class::Punctuation => after(0, &text::is_punctuation),
            first => after(0, &|character| class(character) == first),
        };
        let lower_end = after(end, &|character| class(character) == Class::Lower);
        if class(first) == Class::Upper && lower_end > end {
            // The last of several capitals starts the next word.
            end = if end == first.len_utf8() { lower_end } else { text.floor_char_boundary(end - 1) };
        }
        let (word, rest) = text.split_at(end);
        text = rest;
        Some((class(first), word))
    })
}

fn lower_case(text: &str, connector: char) -> String {
    let mut result = String::with_capacity(text.len());
    let mut words = words(text).peekable();
    // A word that starts with a number runs on through small letters and further numbers, as in `2m3s`.
    let (mut previous, mut is_in_number) = (Class::Connector, false);
    while let Some((class, word)) = words.next() {
        let is_set_apart =
            [previous, class].iter().any(|class| matches!(class, Class::Connector | Class::Punctuation));
        let continues_number = is_in_number && matches!(class, Class::Lower | Class::Number);
        let is_suffix = class == Class::Number && words.peek().is_none_or(|(next, _)| *next != Class::Lower);
        if !is_set_apart && !continues_number && !is_suffix {
            result.push(connector);
        }
        result.extend(word.chars().map(|character| match class {
            Class::Connector => connector,
            Class::Upper if is_upper(character) => to_lower(character),
            _ => character,
        }));
        (previous, is_in_number) = (class, continues_number || class == Class::Number);
    }
    result
}
