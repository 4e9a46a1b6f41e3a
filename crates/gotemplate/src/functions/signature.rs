//! Turns a Rust function into a template's function.

use std::vec::IntoIter;

use super::{Body, Function};
use crate::engine::Engine;
use crate::error::Result;
use crate::time::Time;
use crate::value::{List, Map, MapType, Param, Str, Value};

/// A Rust type that stands for a Go parameter. `i64` is `int`, and `Vec` takes all remaining arguments.
pub(super) trait Argument: Sized {
    const PARAM: Param;
    const IS_VARIADIC: bool = false;

    /// The engine has checked the arguments against [`Self::PARAM`], so this finds what it needs.
    fn take(arguments: &mut IntoIter<Value>) -> Option<Self>;
}

macro_rules! arguments {
    ($($rust:ty: $param:expr, $pattern:pat => $value:expr;)*) => {$(
        impl Argument for $rust {
            const PARAM: Param = $param;

            fn take(arguments: &mut IntoIter<Value>) -> Option<Self> {
                if let Some($pattern) = arguments.next() { Some($value) } else { None }
            }
        }
    )*};
}

arguments! {
    Value: Param::Any, value => value;
    bool: Param::Bool, Value::Bool(flag) => flag;
    i64: Param::Int, Value::Int(number) => number;
    u32: Param::Uint32, Value::Uint64(number) => number as u32;
    f64: Param::Float, Value::Float(number) => number;
    Str: Param::String, Value::String(text) => text;
    List: Param::List, Value::List(list) => list;
    Map: Param::Map, Value::Map(map) => map.with_type(MapType::Any);
    Time: Param::Object(Time::TYPE), value => value.downcast::<Time>()?.clone();
}

impl<T: Argument> Argument for Vec<T> {
    const PARAM: Param = T::PARAM;
    const IS_VARIADIC: bool = true;

    fn take(arguments: &mut IntoIter<Value>) -> Option<Self> {
        (0..arguments.len()).map(|_| T::take(arguments)).collect()
    }
}

/// What a function can return. `i64` is `int`, and `Vec<u8>` is a string.
pub(super) trait Output {
    fn into_value(self) -> Result<Value>;
}

macro_rules! outputs {
    ($($rust:ty),*) => {$(
        impl Output for $rust {
            fn into_value(self) -> Result<Value> {
                Ok(self.into())
            }
        }
    )*};
}

outputs!(Value, bool, f64, &'static str, String, Str, List, Map, Time);

impl Output for i64 {
    fn into_value(self) -> Result<Value> {
        Ok(Value::Int(self))
    }
}

impl Output for Vec<u8> {
    fn into_value(self) -> Result<Value> {
        Ok(Value::String(self.into()))
    }
}

impl<T: Output> Output for Result<T> {
    fn into_value(self) -> Result<Value> {
        self?.into_value()
    }
}

/// A function of [`Argument`]s, which may take the engine first.
pub(super) trait Callable<Signature>: Copy {
    fn named(self, name: &'static str) -> Function;
}

/// Marks the signature of a function that takes the engine.
pub(super) struct WithEngine;

fn function(name: &'static str, params: &[(Param, bool)], call: Box<super::Call>) -> Function {
    let is_variadic = params.last().is_some_and(|(_, is_variadic)| *is_variadic);
    Function {
        name,
        params: params.iter().map(|(param, _)| *param).collect(),
        is_variadic,
        body: Body::Call(call),
    }
}

macro_rules! callable {
    ($($argument:ident)*) => {
        callable!(@for ($($argument,)*), (), _engine, (), $($argument)*);
        callable!(@for (WithEngine, ($($argument,)*)), (&mut Engine<'_>,), engine, (engine,), $($argument)*);
    };
    (@for $signature:ty, ($($first_type:tt)*), $engine:ident, ($($first:tt)*), $($argument:ident)*) => {
        impl<Body, Out: Output, $($argument: Argument),*> Callable<$signature> for Body
        where
            Body: Fn($($first_type)* $($argument),*) -> Out + Copy + Send + Sync + 'static,
        {
            fn named(self, name: &'static str) -> Function {
                function(name, &[$(($argument::PARAM, $argument::IS_VARIADIC)),*], Box::new(move |$engine, values| {
                    let _values = &mut values.into_iter();
                    self($($first)* $($argument::take(_values).ok_or("an argument is missing")?),*).into_value()
                }))
            }
        }
    };
}

callable!();
callable!(A);
callable!(A B);
callable!(A B C);
callable!(A B C D);
callable!(A B C D E);
callable!(A B C D E F);
