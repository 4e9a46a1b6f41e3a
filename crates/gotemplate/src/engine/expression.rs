//! Evaluates pipelines, fields and calls.

use bstr::ByteSlice;

use super::statement::{Frame, Slot};
use crate::error::{Error, Result};
use crate::functions::{Body, Function, values_methods};
use crate::limits;
use crate::syntax::{Number, Operand, Pipeline, Term};
use crate::time::Duration;
use crate::value::{Data, List, Map, MapType, Param, Value};

/// What a function or a method is given.
#[derive(Default)]
struct Arguments<'a> {
    written: &'a [Operand],
    /// The result of the command before the `|`.
    piped: Option<Slot>,
}

impl Arguments<'_> {
    fn len(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
}

impl Frame<'_, '_> {
    pub fn pipeline(&mut self, pipeline: &Pipeline, dot: &Slot) -> Result<Slot> {
        let mut piped = None;
        for command in &pipeline.commands {
            let result =
                self.operand(&command.head, Arguments { written: &command.arguments, piped }, dot)?;
            piped = Some(result.filter(|value| !value.is_nil()));
        }
        let result = piped.flatten();
        for name in &pipeline.variables {
            if pipeline.is_assignment {
                *self.variable(*name)? = result.clone();
            } else {
                self.declare(*name, result.clone())?;
            }
        }
        Ok(result)
    }

    /// The arguments go to the last field, or without fields to the term.
    fn operand(&mut self, operand: &Operand, arguments: Arguments<'_>, dot: &Slot) -> Result<Slot> {
        let Some(fields) = self.source.get(operand.fields).strip_prefix(b".") else {
            return self.term(operand, arguments, dot);
        };
        let mut receiver = match operand.term {
            // Unlike a pipeline, a function that returns nil leaves a value.
            Term::Function(function) => {
                Some(self.call(function, operand.offset, Arguments::default(), dot)?)
            }
            _ => self.term(operand, Arguments::default(), dot)?,
        };
        let mut names = fields.split(|byte| *byte == b'.');
        let last = names.next_back().unwrap_or_default();
        for name in names {
            receiver = self.field(receiver, name, operand, Arguments::default(), dot)?;
        }
        self.field(receiver, last, operand, arguments, dot)
    }

    fn term(&mut self, operand: &Operand, arguments: Arguments<'_>, dot: &Slot) -> Result<Slot> {
        let offset = operand.offset;
        Ok(match &operand.term {
            Term::Function(function) => {
                Some(self.call(function, offset, arguments, dot)?).filter(|value| !value.is_nil())
            }
            _ if arguments.len() > 0 => {
                return Err(self.error(offset, "this is not a function, so it takes no arguments"));
            }
            Term::Nil => return Err(self.error(offset, "nil is not a command")),
            Term::Dot => dot.clone(),
            Term::Bool(flag) => Some(Value::Bool(*flag)),
            Term::String(text) => Some(Value::String(text.clone())),
            Term::Number(number) => {
                Some(constant(*number, Param::Any).map_err(|error| self.error(offset, error))?)
            }
            Term::Variable(name) => self.variable(*name)?.clone(),
            Term::Pipeline(pipeline) => self.nested(offset, |frame| frame.pipeline(pipeline, dot))?,
        })
    }

    fn field(
        &mut self,
        receiver: Slot,
        name: &[u8],
        operand: &Operand,
        arguments: Arguments<'_>,
        dot: &Slot,
    ) -> Result<Slot> {
        let offset = operand.offset;
        if let Some(receiver) = &receiver
            && let Some((name, params)) = method(receiver, name)
        {
            let values = self.arguments(name, params, false, offset, arguments, dot)?;
            let result = call_method(receiver, name, &values).and_then(checked);
            return result.map(Some).map_err(|error| self.error(offset, error.in_function(name)));
        }
        let result = match read_field(receiver.as_ref(), name, self.engine.is_strict) {
            Ok(Some(_)) if arguments.len() > 0 => {
                Err(format!("{} is not a method, so it takes no arguments", name.as_bstr()))
            }
            result => result,
        };
        result.map_err(|message| {
            let path = self.source.get(operand.fields).as_bstr();
            self.error(offset, format!("{message}, in {path}"))
        })
    }

    fn call(
        &mut self,
        function: &Function,
        offset: u32,
        arguments: Arguments<'_>,
        dot: &Slot,
    ) -> Result<Value> {
        let Function { name, params, is_variadic, body } = function;
        match body {
            Body::Call(call) => {
                let values = self.arguments(name, params, *is_variadic, offset, arguments, dot)?;
                let steps = 1 + values.iter().map(Value::steps).sum::<usize>();
                let result = limits::spend(steps).and_then(|()| call(self.engine, values)).and_then(checked);
                result.map_err(|error| self.error(offset, error.in_function(name)))
            }
            Body::ShortCircuit { stop_at } => {
                check_count(name, params, true, arguments.len())
                    .map_err(|error| self.error(offset, error))?;
                let mut last = Value::Nil;
                for operand in arguments.written {
                    last = self.argument(operand, Param::Any, name, dot)?;
                    if last.is_true() == *stop_at {
                        return Ok(last);
                    }
                }
                Ok(arguments.piped.map_or(last, Option::unwrap_or_default))
            }
        }
    }

    fn arguments(
        &mut self,
        callee: &str,
        params: &[Param],
        is_variadic: bool,
        offset: u32,
        arguments: Arguments<'_>,
        dot: &Slot,
    ) -> Result<Vec<Value>> {
        check_count(callee, params, is_variadic, arguments.len())
            .map_err(|error| self.error(offset, error))?;
        let param = |index: usize| params[index.min(params.len() - 1)];
        let mut values = Vec::with_capacity(arguments.len());
        for operand in arguments.written {
            values.push(self.argument(operand, param(values.len()), callee, dot)?);
        }
        if let Some(piped) = arguments.piped {
            let value = convert(piped, param(values.len()));
            values.push(value.map_err(|error| self.error(offset, error.in_function(callee)))?);
        }
        Ok(values)
    }

    fn argument(&mut self, operand: &Operand, param: Param, callee: &str, dot: &Slot) -> Result<Value> {
        let value = match operand.term {
            Term::Nil => convert(None, param),
            Term::Number(number) => constant(number, param),
            _ => convert(self.operand(operand, Arguments::default(), dot)?, param),
        };
        value.map_err(|error| self.error(operand.offset, error.in_function(callee)))
    }
}

fn method<'a>(receiver: &Value, name: &'a [u8]) -> Option<(&'a str, &'static [Param])> {
    let params = match receiver {
        Value::Object(object) => object.method(str::from_utf8(name).ok()?),
        Value::Map(map) if map.map_type() == MapType::Values => values_methods::params(name),
        _ => None,
    };
    params.and_then(|params| Some((str::from_utf8(name).ok()?, params)))
}

fn call_method(receiver: &Value, name: &str, arguments: &[Value]) -> Result<Value> {
    limits::spend(receiver.steps() + arguments.iter().map(Value::steps).sum::<usize>())?;
    match receiver {
        Value::Object(object) => Ok(object.call(name, arguments)?),
        Value::Map(map) => values_methods::call(map, name, arguments),
        _ => Ok(Value::Nil),
    }
}

fn read_field(receiver: Option<&Value>, name: &[u8], is_strict: bool) -> Result<Slot, String> {
    let name = name.as_bstr();
    let missing = || format!("map has no entry for key {name:?}");
    let Some(receiver) = receiver else { return if is_strict { Err(missing()) } else { Ok(None) } };
    let found = match receiver.underlying() {
        Value::Nil => return Err(format!("nil pointer evaluating interface {{}}.{name}")),
        Value::Map(map) => match map.get(name) {
            None if is_strict => return Err(missing()),
            found => found.or_else(|| Some(map.map_type().zero())),
        },
        Value::Object(object) if let Data::Struct(fields) = object.data() => fields.get(name).cloned(),
        _ => None,
    };
    found.map(Some).ok_or_else(|| format!("can't evaluate field {name} in type {}", receiver.type_name()))
}

fn check_count(callee: &str, params: &[Param], is_variadic: bool, count: usize) -> Result<()> {
    let required = params.len() - usize::from(is_variadic);
    if count == required || (is_variadic && count > required) {
        return Ok(());
    }
    let at_least = if is_variadic { "at least " } else { "" };
    Err(format!("wrong number of arguments for {callee}: expected {at_least}{required}, got {count}").into())
}

/// Holds a function's result to the limits.
fn checked(value: Value) -> Result<Value> {
    match &value {
        Value::String(text) => limits::check_bytes(text.len())?,
        Value::List(list) => limits::check_items(list.len())?,
        _ => {}
    }
    Ok(value)
}

/// The value for a parameter, if its type fits.
fn convert(slot: Slot, param: Param) -> Result<Value> {
    match (slot, param) {
        (Some(value), _) if param.accepts(&value) => Ok(value),
        (None, Param::Any) => Ok(Value::Nil),
        (None, Param::Map) => Ok(Map::nil().into()),
        (None, Param::List) => Ok(List::nil(List::ANY).into()),
        (slot, _) => Err(wrong_type(param, slot.unwrap_or_default().type_name())),
    }
}

/// A number from the template's text, as the type that a parameter has.
fn constant(number: Number, param: Param) -> Result<Value> {
    let value = match (param, number) {
        (Param::Any, Number::Large(_)) => return Err("the number overflows int".into()),
        (Param::Float, _) | (Param::Any, Number::Float(_)) => Some(Value::Float(number.to_float())),
        (Param::Any | Param::Int, _) => number.to_integer().map(Value::Int),
        (Param::Duration, _) => number.to_integer().map(|nanoseconds| Duration(nanoseconds).into()),
        (Param::Uint32, _) => {
            number.to_integer().and_then(|number| number.try_into().ok()).map(Value::Uint64)
        }
        _ => None,
    };
    value.ok_or_else(|| wrong_type(param, if let Number::Float(_) = number { "float64" } else { "int" }))
}

fn wrong_type(param: Param, found: &str) -> Error {
    format!("wrong type for value; expected {}; got {found}", param.type_name()).into()
}
