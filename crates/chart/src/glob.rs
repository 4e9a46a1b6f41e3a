//! The two kinds of path pattern that Helm has. Matching takes time in proportion to pattern times path.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

const MAX_NESTED_BRACES: usize = 20;

/// A pattern for paths with forward slashes.
#[derive(Debug)]
pub struct Glob(Vec<Token>);

#[derive(Debug)]
enum Token {
    Literal(char),
    /// `?`
    Any,
    /// `[a-z]`
    Class {
        is_negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
    /// `*`, or `**`, which crosses slashes.
    Star {
        crosses_slashes: bool,
    },
    /// `{a,b}`
    Either(Vec<Vec<Token>>),
    /// A whole pattern of the form `a/**/b`. Helm lets its two ends overlap, so that it matches `a/b`.
    Ends(Vec<char>, Vec<char>),
}

impl Glob {
    /// Go's `filepath.Match`, as in `.helmignore`: `*`, `?`, `[a-z]`, `[^a]` and `\`. `None` if it is malformed.
    pub fn parse(pattern: &str) -> Option<Self> {
        Parser { rest: pattern.chars().peekable(), is_extended: false }.sequence(0).map(Self)
    }

    /// As in `.Files.Glob`, which adds `**` and `{a,b}`, and negates with `[!a]`.
    pub(crate) fn parse_extended(pattern: &str) -> Option<Self> {
        let is_literal = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
        if let Some((start, end)) =
            pattern.split_once("**").filter(|(start, end)| is_literal(start) && is_literal(end))
        {
            return Some(Self(vec![Token::Ends(start.chars().collect(), end.chars().collect())]));
        }
        Parser { rest: pattern.chars().peekable(), is_extended: true }.sequence(0).map(Self)
    }

    /// Whether it matches the whole path.
    pub fn matches(&self, path: &str) -> bool {
        let path: Vec<_> = path.chars().collect();
        advance(&self.0, &path, vec![0]).last() == Some(&path.len())
    }
}

/// The offsets in `path` at which `tokens` can end, having started at one of `offsets`. Both lists ascend.
fn advance(tokens: &[Token], path: &[char], mut offsets: Vec<usize>) -> Vec<usize> {
    for token in tokens {
        let mut step = |accepts: &dyn Fn(char) -> bool| {
            offsets.retain(|at| path.get(*at).is_some_and(|letter| accepts(*letter)));
            offsets.iter_mut().for_each(|at| *at += 1);
        };
        match token {
            Token::Literal(wanted) => step(&|letter| letter == *wanted),
            Token::Any => step(&|letter| letter != '/'),
            Token::Class { is_negated, ranges } => {
                step(&|letter| ranges.iter().any(|range| range.contains(&letter)) != *is_negated);
            }
            Token::Star { crosses_slashes } => {
                let mut is_open = false;
                let reached = (0..=path.len()).filter(|at| {
                    let is_reached = is_open || offsets.binary_search(at).is_ok();
                    is_open = is_reached && (*crosses_slashes || path.get(*at) != Some(&'/'));
                    is_reached
                });
                offsets = reached.collect();
            }
            Token::Ends(start, end) => {
                offsets =
                    Vec::from_iter((path.starts_with(start) && path.ends_with(end)).then_some(path.len()));
            }
            Token::Either(choices) => {
                offsets = choices.iter().flat_map(|choice| advance(choice, path, offsets.clone())).collect();
                offsets.sort_unstable();
                offsets.dedup();
            }
        }
        if offsets.is_empty() {
            break;
        }
    }
    offsets
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    is_extended: bool,
}

impl Parser<'_> {
    /// `depth` counts the open braces, inside which a comma or a closing brace ends the sequence.
    fn sequence(&mut self, depth: usize) -> Option<Vec<Token>> {
        let mut tokens = Vec::new();
        while let Some(letter) = self.rest.next_if(|letter| depth == 0 || !matches!(letter, ',' | '}')) {
            tokens.push(match letter {
                '*' => Token::Star { crosses_slashes: self.is_extended && self.skip('*') },
                '?' => Token::Any,
                '[' => self.class()?,
                '{' if self.is_extended => self.choices(depth + 1)?,
                '\\' => Token::Literal(self.rest.next()?),
                _ => Token::Literal(letter),
            });
        }
        Some(tokens)
    }

    fn choices(&mut self, depth: usize) -> Option<Token> {
        if depth > MAX_NESTED_BRACES {
            return None;
        }
        let mut choices = vec![self.sequence(depth)?];
        while self.rest.next() == Some(',') {
            choices.push(self.sequence(depth)?);
        }
        Some(Token::Either(choices))
    }

    fn class(&mut self) -> Option<Token> {
        let is_negated = self.skip(if self.is_extended { '!' } else { '^' });
        let mut ranges = Vec::new();
        while ranges.is_empty() || !self.skip(']') {
            let first = self.class_member()?;
            ranges.push(first..=if self.skip('-') { self.class_member()? } else { first });
        }
        Some(Token::Class { is_negated, ranges })
    }

    fn class_member(&mut self) -> Option<char> {
        match self.rest.next()? {
            '\\' => self.rest.next(),
            '-' if self.is_extended => Some('-'),
            '-' | ']' => None,
            letter => Some(letter),
        }
    }

    fn skip(&mut self, letter: char) -> bool {
        self.rest.next_if_eq(&letter).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dialect_has_its_own_operators() {
        for (pattern, path, plain, extended) in [
            ("*.yaml", "a.yaml", true, true),
            ("*.yaml", "a/b.yaml", false, false),
            ("**.yaml", "a/b.yaml", false, true),
            ("a?c", "a/c", false, false),
            ("[a-cé]x", "éx", true, true),
            ("[^a]", "b", true, false),
            ("[!a]", "b", false, true),
            ("{a,b/{c,d}}.txt", "b/d.txt", false, true),
            (r"a\*", "a*", true, true),
        ] {
            assert_eq!(Glob::parse(pattern).unwrap().matches(path), plain, "{pattern}");
            assert_eq!(Glob::parse_extended(pattern).unwrap().matches(path), extended, "{pattern}");
        }
    }

    #[test]
    fn a_malformed_pattern_is_refused() {
        for pattern in ["[", "[]", "[a-]", "a\\"] {
            assert!(Glob::parse(pattern).is_none(), "{pattern}");
        }
        assert!(Glob::parse_extended(&"{".repeat(100_000)).is_none());
    }

    #[test]
    fn many_stars_do_not_backtrack() {
        assert!(!Glob::parse(&format!("{}b", "*a".repeat(200))).unwrap().matches(&"a".repeat(400)));
    }
}
