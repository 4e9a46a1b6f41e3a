//! Go's `fmt`: values as text.

mod number;
mod printer;
mod quote;
mod verbs;

pub(crate) use self::number::shortest;
use self::printer::Printer;
pub(crate) use self::quote::{quote, quote_char};
pub(crate) use self::verbs::printf;
use crate::error::Result;
use crate::limits::Depth;
use crate::value::{Str, Value};

/// One `%` directive.
#[derive(Clone, Copy, Default, PartialEq)]
struct Spec {
    verb: char,
    width: usize,
    precision: Option<usize>,
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%#v`
    is_go_syntax: bool,
    /// `%+v`
    names_fields: bool,
}

impl Spec {
    fn plain() -> Self {
        Self { verb: 'v', ..Self::default() }
    }
}

/// What `%v` gives.
pub(crate) fn display(value: &Value) -> Result<Str> {
    match value {
        Value::String(text) => Ok(text.clone()),
        _ => print(std::slice::from_ref(value)).map(Str::from),
    }
}

/// What Sprig makes of a value where it wants a string. Unlike `%v`, it takes bytes for text.
pub(crate) fn to_string(value: &Value) -> Result<Str> {
    if let Value::Bytes(bytes) = value { Ok(bytes.clone()) } else { display(value) }
}

/// What `{{ . }}` gives. Unlike `%v`, it follows a pointer.
pub(crate) fn output(value: &Value) -> Result<Str> {
    let Value::Object(object) = value else { return display(value) };
    if let Some(text) = object.string() {
        return Ok(text);
    }
    let mut printer = Printer::default();
    printer.data(&**object, Spec::plain(), Depth::TOP.inner()?)?;
    Ok(printer.text.into())
}

/// `fmt.Sprint`, which puts a space between two values if neither is a string.
pub(crate) fn print(values: &[Value]) -> Result<Vec<u8>> {
    let mut printer = Printer::default();
    for (index, value) in values.iter().enumerate() {
        if index > 0 && values[index - 1].kind() != "string" && value.kind() != "string" {
            printer.push(" ");
        }
        printer.argument(value, Spec::plain())?;
    }
    Ok(printer.text)
}

/// `fmt.Sprintln`
pub(crate) fn println(values: &[Value]) -> Result<Vec<u8>> {
    let mut printer = Printer::default();
    printer.separated(values, " ", |printer, value| printer.argument(value, Spec::plain()))?;
    printer.push("\n");
    Ok(printer.text)
}
