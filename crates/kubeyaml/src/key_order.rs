//! The order of a map's keys, in which runs of digits count as numbers.

use crate::Layout;

pub(crate) fn sort<T: Copy>(entries: &mut [(&String, T)], layout: Layout) {
    match layout {
        Layout::Kubectl => entries.sort_by_cached_key(|(key, _)| natural_order(key)),
        Layout::Helm | Layout::HelmPretty => merge_sort(entries, layout, &mut Vec::new()),
    }
}

/// Sorts by [`precedes`]. That is no total order, so the standard library's sort may panic on it.
fn merge_sort<'a, T: Copy>(entries: &mut [(&'a String, T)], layout: Layout, left: &mut Vec<(&'a String, T)>) {
    let middle = entries.len() / 2;
    if middle == 0 {
        return;
    }
    merge_sort(&mut entries[..middle], layout, left);
    merge_sort(&mut entries[middle..], layout, left);
    left.extend_from_slice(&entries[..middle]);
    let (mut to, mut right) = (0, middle);
    for entry in left.drain(..) {
        while right < entries.len() && precedes(entries[right].0, entry.0, layout) {
            entries[to] = entries[right];
            (to, right) = (to + 1, right + 1);
        }
        entries[to] = entry;
        to += 1;
    }
}

/// go-yaml looks only at where two keys first differ. Letters come last, so `a12` precedes `a1b`, except that
/// `toYamlPretty` puts them first after a digit.
fn precedes(one: &str, other: &str, layout: Layout) -> bool {
    let Some(((at, first), second)) = one.char_indices().zip(other.chars()).find(|((_, a), b)| a != b) else {
        return one.len() < other.len();
    };
    let start = one[..at].trim_end_matches(|character: char| character.is_ascii_digit()).len();
    if first.is_alphabetic() || second.is_alphabetic() {
        let rank = |c: char| (c.is_alphabetic() != (layout == Layout::HelmPretty && start < at), c);
        return rank(first) < rank(second);
    }
    let number = |key: &str| {
        let digits = key[start..].bytes().take_while(u8::is_ascii_digit);
        let add = |sum: i64, digit: u8| sum.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        (digits.clone().fold(0, add), digits.count())
    };
    (number(one), first) < (number(other), second)
}

/// A piece of a key. Punctuation sorts first, then numbers by value, then letters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    Punctuation(&'a str),
    Number { significant_digits: usize, digits: &'a str, length: usize },
    Letter(&'a str),
}

fn natural_order(key: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = key;
    while let Some(first) = rest.chars().next() {
        let digit_count = rest.bytes().take_while(u8::is_ascii_digit).count();
        let (piece, after) = rest.split_at(digit_count.max(first.len_utf8()));
        let digits = piece.trim_start_matches('0');
        pieces.push(match digit_count {
            0 if first.is_alphabetic() => Piece::Letter(piece),
            0 => Piece::Punctuation(piece),
            length => Piece::Number { significant_digits: digits.len(), digits, length },
        });
        rest = after;
    }
    pieces
}
