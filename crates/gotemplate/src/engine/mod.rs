//! A set of templates, and the calls between them.

mod expression;
mod statement;

use std::collections::HashMap;
use std::rc::Rc;
use std::thread;

use bstr::ByteSlice;

use self::statement::Frame;
use crate::error::{Error, Result};
use crate::functions;
use crate::host::Host;
use crate::limits::{self, Limits, MAX_DEPTH};
use crate::syntax::{self, Template};
use crate::value::{Str, Value};

/// How many blocks and parentheses may be open across all calls.
const MAX_NESTING: usize = 10_000;
/// Enough for [`MAX_NESTING`] in an unoptimised build. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// What Go prints for a missing value, and Helm then erases.
const NO_VALUE: &[u8] = b"<no value>";
/// The name of the text that is given to `tpl`.
const TPL: &str = "<tpl>";

/// How templates are rendered.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether it is an error to read a key that a map lacks.
    pub strict: bool,
    /// What the run may use.
    pub limits: Limits,
}

type Templates = HashMap<Str, Rc<Template>>;

/// Parses and renders templates that can include one another.
pub struct Engine<'h> {
    pub(crate) host: &'h mut dyn Host,
    pub(crate) regexes: functions::Regexes,
    is_strict: bool,
    templates: Templates,
    /// What each `tpl` in progress has defined, outermost first.
    local_templates: Vec<Templates>,
    /// The output of all calls in progress, so that one limit covers them. `include` takes its part off the end.
    output: Vec<u8>,
    calls: usize,
    nesting: usize,
}

impl Engine<'_> {
    /// Gives `job` an engine, on a thread whose stack is large enough for any template, and waits for it.
    ///
    /// It fails only if the thread cannot start.
    pub fn run<T: Send>(
        host: &mut (dyn Host + Send),
        options: Options,
        job: impl FnOnce(&mut Engine<'_>) -> T + Send,
    ) -> Result<T> {
        let work = move || {
            limits::start(options.limits);
            job(&mut Engine {
                host,
                regexes: functions::Regexes::default(),
                is_strict: options.strict,
                templates: Templates::new(),
                local_templates: Vec::new(),
                output: Vec::new(),
                calls: 0,
                nesting: 0,
            })
        };
        thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            let thread = thread.map_err(|error| Error::limit(format!("cannot start a thread: {error}")))?;
            Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// Adds the template `name`, and those that it defines. Each replaces any other of its name, unless it is blank.
    pub fn parse(&mut self, name: &str, source: &[u8]) -> Result<()> {
        for (name, template) in syntax::parse(name, source.into())? {
            if !template.is_blank || !self.templates.contains_key(&name) {
                self.templates.insert(name, template.into());
            }
        }
        Ok(())
    }

    /// Renders a template. As in Helm, a missing value leaves no trace.
    pub fn render(&mut self, name: &str, data: &Value) -> Result<Vec<u8>> {
        let template = self.find(name.as_bytes())?;
        self.capture(&template, data.clone()).map(|output| output.replace(NO_VALUE, ""))
    }

    pub(crate) fn include(&mut self, name: &[u8], data: Value) -> Result<Vec<u8>> {
        let template = self.find(name)?;
        self.capture(&template, data)
    }

    /// Renders text as a template. What it defines is forgotten afterwards.
    pub(crate) fn tpl(&mut self, text: Str, data: Value) -> Result<Vec<u8>> {
        if !text.contains_str("{{") {
            return Ok(text.replace(NO_VALUE, ""));
        }
        let parsed = syntax::parse(TPL, text)?.into_iter();
        let is_kept = |(name, template): &(Str, Template)| {
            !template.is_blank || **name == *TPL.as_bytes() || self.find(name).is_err()
        };
        let kept = parsed.filter(is_kept).map(|(name, template)| (name, template.into())).collect();
        self.local_templates.push(kept);
        let output = self.include(TPL.as_bytes(), data);
        self.local_templates.pop();
        Ok(output?.replace(NO_VALUE, ""))
    }

    fn find(&self, name: &[u8]) -> Result<Rc<Template>> {
        let mut sets = self.local_templates.iter().rev().chain([&self.templates]);
        let found = sets.find_map(|templates| templates.get(name)).cloned();
        found.ok_or_else(|| format!("no template {:?} is defined", name.as_bstr()).into())
    }

    fn capture(&mut self, template: &Template, data: Value) -> Result<Vec<u8>> {
        let start = self.output.len();
        let result = self.execute(template, Some(data).filter(|data| !data.is_nil()));
        let output = self.output[start..].to_vec();
        self.output.truncate(start);
        result.map(|()| output)
    }

    fn execute(&mut self, template: &Template, data: Option<Value>) -> Result<()> {
        if self.calls > MAX_DEPTH {
            let message = format!("templates include one another more than {MAX_DEPTH} levels deep");
            return Err(Error::limit(message));
        }
        limits::spend(1 + template.body.len())?;
        self.calls += 1;
        let result = Frame::new(self, &template.source, data.clone()).nodes(&template.body, &data);
        self.calls -= 1;
        result.map(drop)
    }
}
