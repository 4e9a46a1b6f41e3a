//! The grammar of `set`, as hashicorp/helm 3 has it from Helm 2.
//!
//! ```text
//! assignments = path "=" value { "," path "=" value } [ "," ]
//! path        = key { "." key | "[" index "]" }
//! value       = "{" text { "," text } "}" | text
//! ```
//!
//! A backslash takes the next character literally.

use std::iter::Peekable;
use std::str::Chars;

use gotemplate::{Map, Value};

use super::SetType;

const MAX_INDEX: usize = 65_536;
const MAX_STEPS: usize = 100;
/// How many nulls the indices of one text may pad lists with.
const MAX_PADDING: usize = 2 * MAX_INDEX;

/// No message quotes the text: after a stray comma, what looks like a name is part of a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(
        r#"a comma starts another NAME=VALUE, and this one has no "="; write a comma in a value as "\\,""#
    )]
    NoValue,
    #[error("a part of the name is empty")]
    EmptyKey,
    #[error("an index must be a number from 0 to {MAX_INDEX}, in square brackets")]
    Index,
    #[error(r#"an index must be followed by ".", "[" or the end of the name"#)]
    AfterIndex,
    #[error(r#"a value that starts with "{{" is a list, which must end with "}}"; write a brace as "\\{{""#)]
    OpenList,
    #[error("the name has more than {MAX_STEPS} parts")]
    TooDeep,
    #[error("part {part} of the name needs a {needed}, but an earlier value made that something else")]
    Conflict { part: usize, needed: &'static str },
}

enum Step {
    Key(String),
    Index(usize),
}

pub fn apply(values: &Map, text: &str, set_type: SetType) -> Result<(), Error> {
    let mut parser = Parser { rest: text.chars().peekable(), set_type };
    let mut padding = MAX_PADDING;
    while let Some(path) = parser.path()? {
        let value = parser.value()?;
        // Helm passes over an assignment with no name.
        if !matches!(&path[..], [Step::Key(key)] if key.is_empty()) {
            assign(values.clone().into(), &path, 0, value, &mut padding)?;
        }
    }
    Ok(())
}

/// Gives `target` with `value` at `path[at..]`. Maps change in place.
fn assign(
    target: Value,
    path: &[Step],
    at: usize,
    value: Value,
    padding: &mut usize,
) -> Result<Value, Error> {
    let conflict = |needed| Err(Error::Conflict { part: at, needed });
    match path.get(at) {
        None => Ok(value),
        Some(Step::Key(key)) if key.is_empty() => Err(Error::EmptyKey),
        Some(Step::Key(key)) => {
            let map = match target {
                Value::Map(map) => map,
                // A list's item gives way to a map, whatever it was.
                _ if target.is_nil() || matches!(path[..at], [.., Step::Index(_)]) => Map::new(),
                _ => return conflict("map"),
            };
            map.insert(key.as_str(), assign(map.get(key).unwrap_or_default(), path, at + 1, value, padding)?);
            Ok(map.into())
        }
        Some(&Step::Index(index)) => {
            let mut items = match target {
                Value::List(items) => items.to_vec(),
                Value::Nil => Vec::new(),
                _ => return conflict("list"),
            };
            *padding = padding.checked_sub(index.saturating_sub(items.len())).ok_or(Error::Index)?;
            items.resize(items.len().max(index + 1), Value::Nil);
            items[index] = assign(std::mem::take(&mut items[index]), path, at + 1, value, padding)?;
            Ok(items.into())
        }
    }
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    set_type: SetType,
}

impl Parser<'_> {
    /// Reads past the next `=`. `None` at the end of the text.
    fn path(&mut self) -> Result<Option<Vec<Step>>, Error> {
        let (key, mut stop) = self.until("=[,.");
        if key.is_empty() && stop.is_none() {
            return Ok(None);
        }
        let mut path = vec![Step::Key(key)];
        while path.len() <= MAX_STEPS {
            let step;
            (step, stop) = match stop {
                Some('=') => return Ok(Some(path)),
                Some('.') => {
                    let (key, stop) = self.until("=[,.");
                    (Step::Key(key), stop)
                }
                Some('[') => self.index()?,
                _ => return Err(Error::NoValue),
            };
            path.push(step);
        }
        Err(Error::TooDeep)
    }

    /// An index, and the character after its closing bracket.
    fn index(&mut self) -> Result<(Step, Option<char>), Error> {
        let (digits, bracket) = self.until("]");
        let index = digits
            .parse()
            .ok()
            .filter(|index| *index <= MAX_INDEX && bracket.is_some())
            .ok_or(Error::Index)?;
        match self.until("=[.") {
            (extra, stop) if extra.is_empty() => Ok((Step::Index(index), stop)),
            _ => Err(Error::AfterIndex),
        }
    }

    /// Reads past the comma that ends the value.
    fn value(&mut self) -> Result<Value, Error> {
        if self.rest.next_if_eq(&'{').is_none() {
            let (text, _) = self.until(",");
            return Ok(self.typed(text));
        }
        let mut items = Vec::new();
        loop {
            let (text, stop) = self.until(",}");
            items.push(self.typed(text));
            if stop.ok_or(Error::OpenList)? == '}' {
                self.rest.next_if_eq(&',');
                return Ok(items.into());
            }
        }
    }

    fn typed(&self, text: String) -> Value {
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        match text.parse() {
            _ if self.set_type == SetType::String => text.into(),
            _ if is("true") || is("false") => is("true").into(),
            _ if is("null") => Value::Nil,
            Ok(number) if text == "0" || !text.starts_with('0') => Value::Int64(number),
            _ => text.into(),
        }
    }

    /// The text before the next of `stops` that is not escaped, and that stop.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let mut text = String::new();
        loop {
            match self.rest.next() {
                Some('\\') => text.extend(self.rest.next()),
                Some(letter) if !stops.contains(letter) => text.push(letter),
                stop => return (text, stop),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;

    fn parsed(text: &str) -> Result<String, Error> {
        let values = Map::new();
        apply(&values, text, SetType::Auto).map(|()| Value::from(values).to_json_text().unwrap())
    }

    #[test]
    fn paths_nest_and_values_are_typed() {
        for (text, json) in [
            ("a.b=TRUE,a.c=null,", r#"{"a":{"b":true,"c":null}}"#),
            ("a=007,b=1.5,c=-3,d=0,e=", r#"{"a":"007","b":"1.5","c":-3,"d":0,"e":""}"#),
            (r"a\.b=x\,y=z", r#"{"a.b":"x,y=z"}"#),
            ("a={x,2},b={}", r#"{"a":["x",2],"b":[""]}"#),
            ("a[1].b=1,a[0][1]=2", r#"{"a":[[null,2],{"b":1}]}"#),
            ("a=null,a.b=1", r#"{"a":{"b":1}}"#),
        ] {
            assert_eq!(parsed(text).as_deref(), Ok(json), "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, error) in [
            ("a=x,y", Error::NoValue),
            ("a..b=1", Error::EmptyKey),
            ("a[-1]=1", Error::Index),
            ("a[99999999999]=1", Error::Index),
            ("a[65536][65536][65536]=1", Error::Index),
            ("a[0]b=1", Error::AfterIndex),
            ("a={1", Error::OpenList),
            ("a=1,a.b=2", Error::Conflict { part: 1, needed: "map" }),
            (&format!("{}a=1", "a.".repeat(100_000)), Error::TooDeep),
        ] {
            assert_eq!(parsed(text), Err(error), "{text:.40}");
        }
    }

    /// `WINDLASS_FUZZ_SECONDS` makes it go on for that long.
    #[test]
    fn any_text_parses_or_is_refused_and_escaped_text_comes_back() {
        const PIECES: [&str; 22] = [
            "a",
            "b",
            ".",
            ".",
            "=",
            "=",
            ",",
            "[",
            "]",
            "[0]",
            "[2]",
            "{",
            "}",
            "\\",
            "null",
            "true",
            "0",
            "-1",
            "é",
            "\0",
            "[300]",
            "99999999999999999999",
        ];
        let seconds = std::env::var("WINDLASS_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
        let (end, mut rng) = (Instant::now() + Duration::from_secs(seconds), fastrand::Rng::with_seed(1));
        let (mut rounds, mut accepted) = (0, 0);
        while rounds < 5000 || Instant::now() < end {
            let text: String = (0..rng.usize(..16)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
            accepted += u64::from(parsed(&text).is_ok());
            let escaped: String = text.chars().flat_map(|letter| ['\\', letter]).collect();
            let values = Map::new();
            apply(&values, &format!("k{escaped}={escaped}"), SetType::String).unwrap();
            assert_eq!(values.get(format!("k{text}")), Some(text.into()));
            rounds += 1;
        }
        println!("{accepted} of {rounds} texts were accepted");
        assert!(accepted > rounds / 20 && accepted < rounds);
    }
}
