//! Every function that a template can call.
//!
//! Each module adds its own to the [`Table`] as plain Rust functions, whose parameters give the Go signature.

mod builtins;
mod case;
mod codecs;
mod compare;
mod dates;
mod dicts;
mod formats;
mod helm;
mod lists;
mod numbers;
mod paths;
mod random;
mod regex;
mod secrets;
mod signature;
mod strings;
mod types;
mod url;
pub(crate) mod values_methods;
mod versions;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(crate) use self::regex::Regexes;
pub use self::regex::translate_regex;
use self::signature::Callable;
pub use self::url::is_request_url;
use crate::engine::Engine;
use crate::error::Result;
use crate::value::{Param, Value};

pub(crate) struct Function {
    pub name: &'static str,
    pub params: Vec<Param>,
    /// The last parameter takes any number of arguments.
    pub is_variadic: bool,
    pub body: Body,
}

type Call = dyn Fn(&mut Engine<'_>, Vec<Value>) -> Result<Value> + Send + Sync;

pub(crate) enum Body {
    Call(Box<Call>),
    /// `and` and `or`, which evaluate their arguments only up to the first with this truth.
    ShortCircuit {
        stop_at: bool,
    },
}

#[derive(Default)]
struct Table(HashMap<&'static [u8], Function>);

impl Table {
    /// Adds a function under each of the space-separated names.
    fn add<Signature>(&mut self, names: &'static str, function: impl Callable<Signature>) {
        for name in names.split(' ') {
            self.insert(function.named(name));
        }
    }

    fn insert(&mut self, function: Function) {
        self.0.insert(function.name.as_bytes(), function);
    }
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    let modules = [
        builtins::add_to,
        case::add_to,
        codecs::add_to,
        compare::add_to,
        dates::add_to,
        dicts::add_to,
        formats::add_to,
        helm::add_to,
        lists::add_to,
        numbers::add_to,
        paths::add_to,
        random::add_to,
        regex::add_to,
        secrets::add_to,
        strings::add_to,
        types::add_to,
        url::add_to,
        versions::add_to,
    ];
    modules.into_iter().for_each(|add_to| add_to(&mut table));
    table
});

pub(crate) fn find(name: &[u8]) -> Option<&'static Function> {
    TABLE.0.get(name)
}

/// The names of all functions, sorted.
pub fn function_names() -> Vec<&'static str> {
    let mut names: Vec<_> = TABLE.0.values().map(|function| function.name).collect();
    names.sort_unstable();
    names
}
