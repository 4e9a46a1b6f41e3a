//! Rewrites a pattern from Go's syntax in that of the `regex` crate.
//!
//! In Go, `\d`, `\s`, `\w` and `\b` are ASCII, a brace that starts no count is literal, and classes do not nest.

use std::fmt::Write;

type Result<T> = std::result::Result<T, &'static str>;

pub(super) const MAX_BYTES: usize = 1 << 16;
const MAX_REPEAT: usize = 1000;

#[derive(Default)]
pub(super) struct Translation {
    pub pattern: String,
    /// About how many states it has.
    pub size: usize,
    /// The named groups, which become plain ones. Go allows more names, and the same one twice.
    pub names: Vec<(String, usize)>,
}

pub(super) fn translate(source: &str) -> Result<Translation> {
    if source.len() > MAX_BYTES {
        return Err("it is longer than 64 KiB");
    }
    let mut reader = Reader { rest: source, ..Reader::default() };
    while !reader.rest.is_empty() {
        reader.item()?;
    }
    Ok(Translation { size: reader.current.size + 1, ..reader.output })
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    output: Translation,
    groups: usize,
    /// Flags such as `(?i)` wait here, since in Go a `*` after them repeats what came before.
    flags: String,
    /// The cost of the innermost open group so far, and of those around it.
    current: Cost,
    outer: Vec<Cost>,
    /// The cost of what came last, if that can be repeated.
    last: Option<Cost>,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    size: usize,
    /// The largest product of nested counts.
    repeats: usize,
}

enum Escape {
    Character(char),
    /// Already translated, and valid both inside and outside brackets.
    Class(String),
}

impl Reader<'_> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|character| self.rest = &self.rest[character.len_utf8()..])
    }

    fn push(&mut self, text: &str) {
        self.output.pattern.extend([&std::mem::take(&mut self.flags), text]);
    }

    fn atom(&mut self, text: &str) {
        self.push(text);
        self.count(Cost { size: 1, repeats: 1 });
    }

    fn count(&mut self, cost: Cost) {
        self.current =
            Cost { size: self.current.size + cost.size, repeats: self.current.repeats.max(cost.repeats) };
        self.last = Some(cost);
    }

    fn item(&mut self) -> Result<()> {
        match self.next().unwrap_or_default() {
            '(' => self.open_group()?,
            ')' => {
                let inner = std::mem::replace(&mut self.current, self.outer.pop().ok_or("unexpected )")?);
                self.push(")");
                self.count(inner);
            }
            '|' => {
                self.push("|");
                self.last = None;
            }
            '[' => self.class().map(|class| self.atom(&class))?,
            operator @ ('*' | '+' | '?') => self.repeat(&operator.to_string(), 1)?,
            '{' if let Some((bounds, count)) = self.bounds() => self.repeat(&bounds, count)?,
            special @ ('.' | '^' | '$') => self.atom(&special.to_string()),
            '\\' if self.eat("A") => self.atom(r"\A"),
            '\\' if self.eat("z") => self.atom(r"\z"),
            '\\' if self.eat("b") => self.atom(r"(?-u:\b)"),
            '\\' if self.eat("B") => self.atom(r"(?-u:\B)"),
            '\\' if self.eat("Q") => {
                let quoted;
                (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                quoted.chars().for_each(|character| self.atom(&literal(character)));
            }
            '\\' => match self.escape()? {
                Escape::Character(character) => self.atom(&literal(character)),
                Escape::Class(class) => self.atom(&class),
            },
            character => self.atom(&literal(character)),
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<()> {
        if self.eat("?P<") || self.eat("?<") {
            let is_name =
                |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
            let name;
            (name, self.rest) = self
                .rest
                .split_once('>')
                .filter(|(name, _)| is_name(name))
                .ok_or("invalid name of a group")?;
            self.output.names.push((name.into(), self.groups + 1));
        } else if self.eat("?") {
            let flags;
            (flags, self.rest) =
                self.rest.split_at(self.rest.bytes().take_while(|byte| b"imsU-".contains(byte)).count());
            match self.next() {
                Some(')') if flags.is_empty() => {}
                Some(')') => self.flags += &format!("(?{flags})"),
                Some(':') => self.enter(&format!("(?{flags}:")),
                _ => return Err("unsupported Perl syntax after (?"),
            }
            return Ok(());
        }
        self.groups += 1;
        self.enter("(");
        Ok(())
    }

    fn enter(&mut self, opening: &str) {
        self.push(opening);
        self.last = None;
        self.outer.push(std::mem::take(&mut self.current));
    }

    /// Takes the rest of `{2,5}`, and gives it whole with its largest count.
    fn bounds(&mut self) -> Option<(String, usize)> {
        let (bounds, rest) =
            self.rest.split_at(self.rest.bytes().take_while(|b| b.is_ascii_digit() || *b == b',').count());
        let number = |digits: &str| {
            let is_number =
                !digits.is_empty() && !digits.contains(',') && (digits == "0" || !digits.starts_with('0'));
            is_number.then(|| digits.parse().unwrap_or(usize::MAX))
        };
        let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
        let count = number(least)?.max(if most.is_empty() { 0 } else { number(most)? });
        self.rest = rest.strip_prefix('}')?;
        Some((format!("{{{bounds}}}"), count))
    }

    fn repeat(&mut self, operator: &str, count: usize) -> Result<()> {
        let Cost { size, repeats } = self.last.ok_or("nothing to repeat")?;
        let repeats = Some(repeats.max(1).saturating_mul(count)).filter(|repeats| *repeats <= MAX_REPEAT);
        self.count(Cost {
            repeats: repeats.ok_or("a count is over 1000")?,
            size: size * count.saturating_sub(1),
        });
        self.output.pattern += operator;
        if self.eat("?") {
            self.output.pattern.push('?');
        }
        self.last = None;
        Ok(())
    }

    /// What follows a `[`.
    fn class(&mut self) -> Result<String> {
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let start = class.len();
        while class.len() == start || !self.eat("]") {
            if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
                const NAMES: &str =
                    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                NAMES
                    .split(' ')
                    .find(|known| *known == name.strip_prefix('^').unwrap_or(name))
                    .ok_or("unknown class")?;
                let _ = write!(class, "[:{name}:]");
                self.rest = rest;
                continue;
            }
            match self.member()? {
                Escape::Class(inner) => class += &inner,
                Escape::Character(first) => {
                    class += &literal(first);
                    if !self.rest.starts_with("-]") && self.eat("-") {
                        let Escape::Character(last) = self.member()? else {
                            return Err("a range ends in a class");
                        };
                        let _ = write!(class, "-{}", literal(last));
                    }
                }
            }
        }
        Ok(class + "]")
    }

    fn member(&mut self) -> Result<Escape> {
        match self.next().ok_or("missing closing ]")? {
            '\\' => self.escape(),
            character => Ok(Escape::Character(character)),
        }
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Result<Escape> {
        const INVALID: &str = "invalid escape sequence";
        let start = self.rest;
        let letter = self.next().ok_or("a backslash at the end")?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let code = |digits: &str, radix| {
            let code = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
            code.and_then(char::from_u32).ok_or(INVALID)
        };
        Ok(Escape::Character(match letter {
            'd' | 'D' => return Ok(Escape::Class(format!("[{negation}0-9]"))),
            'w' | 'W' => return Ok(Escape::Class(format!("[{negation}0-9A-Za-z_]"))),
            's' | 'S' => return Ok(Escape::Class(format!(r"[{negation}\t\n\f\r ]"))),
            'p' | 'P' => {
                let name = self.argument(1).ok_or(INVALID)?;
                let (flips, name) = (name.starts_with('^'), name.strip_prefix('^').unwrap_or(name));
                let letter = if flips == (letter == 'p') { 'P' } else { 'p' };
                let is_name = name.starts_with(|first: char| first.is_ascii_uppercase());
                return is_name
                    .then(|| Escape::Class(format!(r"\{letter}{{{name}}}")))
                    .ok_or("unknown class");
            }
            'x' => code(self.argument(2).ok_or(INVALID)?, 16)?,
            '0'..='7' => {
                let length = start.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                self.rest = &start[length..];
                if length == 1 && letter != '0' {
                    return Err("back references are not supported");
                } else {
                    code(&start[..length], 8)?
                }
            }
            'a' => '\x07',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => letter,
            _ => return Err(INVALID),
        }))
    }
}

impl<'a> Reader<'a> {
    /// Takes what is in braces, or else that many bytes.
    fn argument(&mut self, length: usize) -> Option<&'a str> {
        let argument;
        (argument, self.rest) =
            if self.eat("{") { self.rest.split_once('}')? } else { self.rest.split_at_checked(length)? };
        Some(argument)
    }
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}
