//! Prints one value under one directive.

use std::iter::repeat_n;
use std::sync::LazyLock;

use super::{Spec, number, quote};
use crate::error::Result;
use crate::limits::{self, Depth};
use crate::text;
use crate::value::{Data, List, Map, Object, Value};

/// What stands for any address. Helm's change with every run.
const ADDRESS: &str = "0xc000000000";

#[derive(Default)]
pub(super) struct Printer {
    pub text: Vec<u8>,
    /// It is describing a value that does not fit its verb, and Go calls no `String` method then.
    is_reporting: bool,
}

impl Printer {
    pub fn push(&mut self, text: impl AsRef<[u8]>) {
        self.text.extend_from_slice(text.as_ref());
    }

    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut print: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        for (index, item) in items.into_iter().enumerate() {
            self.push(if index > 0 { separator } else { "" });
            print(self, item)?;
        }
        Ok(())
    }

    fn pad(&mut self, text: impl AsRef<[u8]>, spec: Spec) {
        let text = text.as_ref();
        let padding = spec.width - text::chars(text).take(spec.width).count();
        if spec.minus {
            self.push(text);
            self.text.extend(repeat_n(b' ', padding));
        } else {
            self.text.extend(repeat_n(if spec.zero { b'0' } else { b' ' }, padding));
            self.push(text);
        }
    }

    /// Prints a value that is not inside another.
    pub fn argument(&mut self, value: &Value, spec: Spec) -> Result<()> {
        match (value, spec.verb) {
            (Value::Nil, 'v' | 'T') => self.pad("<nil>", spec),
            (_, 'T') => self.pad(truncated(value.type_name().as_bytes(), spec), spec),
            (_, 'p') if matches!(value.kind(), "map" | "slice" | "ptr") => self.pad(ADDRESS, spec),
            (Value::Nil, _) | (_, 'p' | 'w') => self.wrong_verb(value, spec)?,
            _ => self.value(value, spec, Depth::TOP)?,
        }
        Ok(())
    }

    /// `type=value`
    pub fn typed(&mut self, value: &Value, spec: Spec) -> Result<()> {
        self.push(value.type_name());
        if value.is_nil() {
            return Ok(());
        }
        self.push("=");
        self.argument(value, Spec { verb: 'v', ..spec })
    }

    fn wrong_verb(&mut self, value: &Value, spec: Spec) -> Result<()> {
        self.push(format!("%!{}(", spec.verb));
        self.is_reporting = true;
        self.typed(value, spec)?;
        self.is_reporting = false;
        self.push(")");
        Ok(())
    }

    fn value(&mut self, value: &Value, spec: Spec, depth: Depth) -> Result<()> {
        let inner = depth.inner()?;
        match value {
            Value::Nil => self.push(if spec.is_go_syntax { "interface {}(nil)" } else { "<nil>" }),
            Value::Object(object) => self.object(value, &**object, spec, depth)?,
            Value::Bytes(bytes) if depth == Depth::TOP => self.bytes(bytes, "[]byte", spec, inner)?,
            _ => self.content(value, value, spec, inner)?,
        }
        limits::check_bytes(self.text.len())
    }

    /// Prints `value`, which is `named` or the value that underlies it.
    fn content(&mut self, value: &Value, named: &Value, spec: Spec, depth: Depth) -> Result<()> {
        let fits = match value {
            Value::Bytes(bytes) => return self.bytes(bytes, named.type_name(), spec, depth),
            Value::List(list) => return self.list(list, named.type_name(), spec, depth),
            Value::Map(map) => return self.map(map, named.type_name(), spec, depth),
            Value::String(text) => self.string(text, spec),
            Value::Bool(flag) => matches!(spec.verb, 't' | 'v').then(|| self.pad(flag.to_string(), spec)),
            Value::Float(number) => number::float(*number, spec).map(|text| self.number(text, spec)),
            _ => value.as_integer().and_then(|number| self.integer(number, value, spec)),
        };
        if fits.is_some() { Ok(()) } else { self.wrong_verb(named, spec) }
    }

    fn object(&mut self, value: &Value, object: &dyn Object, spec: Spec, depth: Depth) -> Result<()> {
        let uses_string = "vsqxX".contains(spec.verb) && !spec.is_go_syntax && !self.is_reporting;
        if uses_string
            && !object.has_pointer_methods()
            && let Some(text) = object.string()
        {
            self.string(&text, spec);
            return Ok(());
        }
        if value.is_pointer() {
            if depth != Depth::TOP {
                self.pad(ADDRESS, spec);
                return Ok(());
            }
            self.push("&");
        }
        match object.data() {
            Data::Value(underlying) => self.content(underlying, value, spec, depth.inner()?),
            Data::Struct(_) => self.data(object, spec, depth.inner()?),
        }
    }

    /// Prints what an object holds, without regard to its methods.
    pub fn data(&mut self, object: &dyn Object, spec: Spec, depth: Depth) -> Result<()> {
        let fields = match object.data() {
            Data::Struct(fields) => fields,
            Data::Value(value) => return self.value(value, spec, depth),
        };
        self.push(if spec.is_go_syntax { object.type_name().trim_start_matches('*') } else { "" });
        self.push("{");
        self.separated(fields.fields(), separator(spec), |printer, (name, value)| {
            if spec.is_go_syntax || spec.names_fields {
                printer.push(format!("{name}:"));
            }
            printer.value(value, spec, depth)
        })?;
        self.push("}");
        Ok(())
    }

    fn list(&mut self, list: &List, type_name: &str, spec: Spec, depth: Depth) -> Result<()> {
        self.bracketed(type_name, list.is_nil(), "[", spec, |printer| {
            printer.separated(list.iter(), separator(spec), |printer, item| printer.value(item, spec, depth))
        })
    }

    fn map(&mut self, map: &Map, type_name: &str, spec: Spec, depth: Depth) -> Result<()> {
        self.bracketed(type_name, map.is_nil(), "map[", spec, |printer| {
            printer.separated(map.entries(), separator(spec), |printer, (key, item)| {
                printer.value(&key.into(), spec, depth)?;
                printer.push(":");
                printer.value(&item, spec, depth)
            })
        })
    }

    fn bytes(&mut self, bytes: &[u8], type_name: &str, spec: Spec, depth: Depth) -> Result<()> {
        if "sqxX".contains(spec.verb) {
            self.string(bytes, spec);
            return Ok(());
        }
        self.bracketed(type_name, false, "[", spec, |printer| {
            if spec == Spec::plain() {
                return printer.decimal_bytes(bytes);
            }
            let print = |printer: &mut Self, byte: &u8| printer.value(&Value::Uint8(*byte), spec, depth);
            printer.separated(bytes, separator(spec), print)
        })
    }

    /// The quick way for `%v`. Some charts print their whole context by mistake, with megabytes of `.Files` in it.
    fn decimal_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        static SPELLINGS: LazyLock<[([u8; 4], usize); 256]> = LazyLock::new(|| {
            std::array::from_fn(|byte| {
                let (text, mut padded) = (format!("{byte} "), [0; 4]);
                padded[..text.len()].copy_from_slice(text.as_bytes());
                (padded, text.len())
            })
        });
        limits::spend(bytes.len() / limits::BYTES_PER_STEP)?;
        let (spellings, mut end) = (&*SPELLINGS, self.text.len());
        self.text.resize(end + 4 * bytes.len(), 0);
        for byte in bytes {
            let (padded, length) = &spellings[usize::from(*byte)];
            self.text[end..end + 4].copy_from_slice(padded);
            end += length;
        }
        self.text.truncate(end - usize::from(!bytes.is_empty()));
        Ok(())
    }

    fn bracketed(
        &mut self,
        type_name: &str,
        is_nil: bool,
        opening: &str,
        spec: Spec,
        items: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (name, opening, closing) = match (spec.is_go_syntax, is_nil) {
            (false, _) => ("", opening, "]"),
            (true, false) => (type_name, "{", "}"),
            (true, true) => (type_name, "(nil", ")"),
        };
        self.push(name);
        self.push(opening);
        items(self)?;
        self.push(closing);
        Ok(())
    }

    /// `None` if the verb is not for strings.
    fn string(&mut self, text: &[u8], spec: Spec) -> Option<()> {
        let short = truncated(text, spec);
        match spec.verb {
            'v' if spec.is_go_syntax => self.pad(quote::quote(short), spec),
            'v' | 's' => self.pad(short, spec),
            'q' if spec.sharp && quote::fits_backquotes(short) => {
                self.pad([b"`", short, b"`"].concat(), spec)
            }
            'q' => self.pad(quote::quote_with(short, '"', spec.plus), spec),
            'x' | 'X' => self.pad(hexadecimal(text, spec), spec),
            _ => return None,
        }
        Some(())
    }

    /// `None` if the verb is not for integers.
    fn integer(&mut self, number: i128, value: &Value, spec: Spec) -> Option<()> {
        let character = u32::try_from(number).ok().and_then(char::from_u32);
        let printed = character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let unpadded = Spec { zero: false, ..spec };
        match spec.verb {
            'c' => self.pad(printed, spec),
            'q' => self.pad(quote::quote_with(printed.as_bytes(), '\'', spec.plus), spec),
            'U' => {
                let digits = format!("{:X}", number as u64);
                let mut text =
                    format!("U+{}", number::zero_padded(&digits, spec.precision.unwrap_or(0).max(4)));
                if spec.sharp && character.is_some_and(text::is_printable) {
                    text += &format!(" '{printed}'");
                }
                self.pad(text, unpadded);
            }
            'v' if spec.is_go_syntax && matches!(value, Value::Uint8(_) | Value::Uint64(_)) => {
                self.pad(number::integer(number, Spec { verb: 'x', sharp: true, ..spec })?, unpadded);
            }
            _ => self.pad(number::integer(number, spec)?, unpadded),
        }
        Some(())
    }

    /// Prints a number that already has its zeros.
    fn number(&mut self, text: String, spec: Spec) {
        self.pad(text, Spec { zero: false, ..spec });
    }
}

fn separator(spec: Spec) -> &'static str {
    if spec.is_go_syntax { ", " } else { " " }
}

/// As many characters as the precision allows.
fn truncated(text: &[u8], spec: Spec) -> &[u8] {
    let Some(precision) = spec.precision else { return text };
    &text[..text::spelled_chars(text).take(precision).map(|(_, bytes)| bytes.len()).sum()]
}

fn hexadecimal(bytes: &[u8], spec: Spec) -> String {
    let mut text = String::new();
    for (index, byte) in bytes.iter().take(spec.precision.unwrap_or(usize::MAX)).enumerate() {
        text += if spec.space && index > 0 { " " } else { "" };
        text += if spec.sharp && (spec.space || index == 0) { "0x" } else { "" };
        text.extend(
            [byte >> 4, byte & 15].into_iter().filter_map(|digit| char::from_digit(digit.into(), 16)),
        );
    }
    if spec.verb == 'X' { text.to_ascii_uppercase() } else { text }
}
