//! Reads a format string. A mistake in it is no error: as in Go, the output describes it.

use bstr::ByteSlice;

use super::{Printer, Spec};
use crate::error::Result;
use crate::value::Value;
use crate::{limits, text};

const MAX_WIDTH: usize = 1_000_000;

/// `fmt.Sprintf`
pub(crate) fn printf(format: &[u8], values: &[Value]) -> Result<Vec<u8>> {
    let mut reader = Reader { rest: format, values, ..Reader::default() };
    while let Some(at) = reader.rest.find_byte(b'%') {
        reader.printer.push(&reader.rest[..at]);
        reader.rest = &reader.rest[at + 1..];
        reader.directive()?;
    }
    let Reader { rest, next, is_reordered, mut printer, .. } = reader;
    printer.push(rest);
    if !is_reordered && next < values.len() {
        printer.push("%!(EXTRA ");
        printer.separated(&values[next..], ", ", |printer, value| printer.typed(value, Spec::plain()))?;
        printer.push(")");
    }
    Ok(printer.text)
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    values: &'a [Value],
    /// The index of the value to print next.
    next: usize,
    /// Some directive has an index, as in `%[2]d`, so values may go unused.
    is_reordered: bool,
    has_bad_index: bool,
    printer: Printer,
}

impl Reader<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// Reads and prints what follows a `%`.
    fn directive(&mut self) -> Result<()> {
        self.has_bad_index = false;
        let mut spec = self.flags();
        let mut follows_index = self.width(&mut spec);
        if self.rest.len() > 1 && self.eat(b'.') {
            self.has_bad_index |= follows_index;
            follows_index = self.precision(&mut spec);
        }
        if !follows_index {
            self.index();
        }
        let Some((verb, length)) = text::first_char(self.rest) else {
            self.printer.push("%!(NOVERB)");
            return Ok(());
        };
        self.rest = &self.rest[length..];
        spec.verb = verb;
        if matches!(verb, 'v' | 'w') {
            spec =
                Spec { is_go_syntax: spec.sharp, names_fields: spec.plus, sharp: false, plus: false, ..spec };
        }
        match self.values.get(self.next) {
            _ if verb == '%' => self.printer.push("%"),
            _ if self.has_bad_index => self.printer.push(format!("%!{verb}(BADINDEX)")),
            None => self.printer.push(format!("%!{verb}(MISSING)")),
            Some(value) => {
                self.next += 1;
                self.printer.argument(value, spec)?;
            }
        }
        // A `[` that is never closed makes each directive read all the rest.
        limits::spend(1 + self.rest.len() / limits::BYTES_PER_STEP)?;
        limits::check_bytes(self.printer.text.len())
    }

    fn flags(&mut self) -> Spec {
        let mut spec = Spec::default();
        loop {
            match self.rest.first() {
                Some(b'#') => spec.sharp = true,
                Some(b'0') => spec.zero = true,
                Some(b'+') => spec.plus = true,
                Some(b'-') => spec.minus = true,
                Some(b' ') => spec.space = true,
                _ => return spec,
            }
            self.rest = &self.rest[1..];
        }
    }

    /// Says whether an index is still waiting to be used.
    fn width(&mut self, spec: &mut Spec) -> bool {
        let follows_index = self.index();
        if !self.eat(b'*') {
            let width = self.number();
            self.has_bad_index |= follows_index && width.is_some();
            spec.width = width.unwrap_or(0);
            return follows_index;
        }
        match self.star() {
            Some(width) => {
                spec.width = width.unsigned_abs() as usize;
                spec.minus |= width < 0;
            }
            None => self.printer.push("%!(BADWIDTH)"),
        }
        false
    }

    /// Says whether an index is still waiting to be used.
    fn precision(&mut self, spec: &mut Spec) -> bool {
        let follows_index = self.index();
        if !self.eat(b'*') {
            spec.precision = self.number().or(Some(0));
            return follows_index;
        }
        spec.precision = self.star().and_then(|precision| precision.try_into().ok());
        if spec.precision.is_none() {
            self.printer.push("%!(BADPREC)");
        }
        false
    }

    /// Takes a width or a precision from the values.
    fn star(&mut self) -> Option<i128> {
        let value = self.values.get(self.next)?;
        self.next += 1;
        value.as_integer().filter(|number| number.unsigned_abs() <= MAX_WIDTH as u128)
    }

    /// A number that is far too large swallows the rest of the format.
    fn number(&mut self) -> Option<usize> {
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = decimal(self.rest.split_off(..length).filter(|digits| !digits.is_empty())?);
        if number.is_none() {
            self.rest = &[];
        }
        number
    }

    /// Reads `[n]`, and says whether there was one with a number in it.
    fn index(&mut self) -> bool {
        if !self.eat(b'[') {
            return false;
        }
        self.is_reordered = true;
        let end = self.rest.find_byte(b']').filter(|_| self.rest.len() > 1);
        let number = end.filter(|end| *end > 0).and_then(|end| decimal(&self.rest[..end]));
        self.rest = &self.rest[end.map_or(0, |end| end + 1)..];
        match number {
            Some(number) if (1..=self.values.len()).contains(&number) => self.next = number - 1,
            _ => self.has_bad_index = true,
        }
        number.is_some()
    }
}

fn decimal(digits: &[u8]) -> Option<usize> {
    digits.iter().try_fold(0, |sum, digit| {
        (digit.is_ascii_digit() && sum <= MAX_WIDTH).then(|| sum * 10 + usize::from(digit - b'0'))
    })
}
