//! Runs the nodes of one template.

use bstr::ByteSlice;

use super::{Engine, MAX_NESTING, NO_VALUE};
use crate::error::{Error, Result};
use crate::syntax::{Block, Node, Pipeline, Source, Span};
use crate::value::Value;
use crate::{format, limits};

/// A value, or `None` for what Go calls an invalid one.
///
/// A nil that comes straight from a map or a list is a value, and has no fields. The result of a pipeline is `None`
/// instead, and so is each of its fields. That is why `(.a).b` works where `.a.b` fails.
pub(super) type Slot = Option<Value>;

/// One call of a template.
pub(super) struct Frame<'a, 'h> {
    pub engine: &'a mut Engine<'h>,
    pub source: &'a Source,
    variables: Vec<(&'a [u8], Slot)>,
}

/// How a run of nodes ended.
#[derive(PartialEq)]
pub(super) enum Flow {
    Done,
    Break,
    Continue,
}

impl<'a, 'h> Frame<'a, 'h> {
    pub fn new(engine: &'a mut Engine<'h>, source: &'a Source, data: Slot) -> Self {
        Self { engine, source, variables: vec![(b"$", data)] }
    }

    pub fn error(&self, offset: u32, error: impl Into<Error>) -> Error {
        self.source.locate(error.into(), offset)
    }

    /// Runs `work` one level of recursion further down.
    pub fn nested<T>(&mut self, offset: u32, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.engine.nesting >= MAX_NESTING {
            let message = format!("more than {MAX_NESTING} blocks and parentheses are open at once");
            return Err(self.error(offset, Error::limit(message)));
        }
        self.engine.nesting += 1;
        let result = work(self);
        self.engine.nesting -= 1;
        result
    }

    pub fn nodes(&mut self, nodes: &[Node], dot: &Slot) -> Result<Flow> {
        for node in nodes {
            match node {
                Node::Text(span) => self.write(self.source.get(*span), span.start)?,
                Node::Action(pipeline) => self.action(pipeline, dot)?,
                Node::Template { offset, name, data } => self.template(*offset, name, data.as_ref(), dot)?,
                Node::Break => return Ok(Flow::Break),
                Node::Continue => return Ok(Flow::Continue),
                Node::If(block) | Node::With(block) | Node::Range(block) => {
                    let outer_variables = self.variables.len();
                    let flow = self.nested(block.subject.offset, |frame| frame.block(node, block, dot))?;
                    self.variables.truncate(outer_variables);
                    if flow != Flow::Done {
                        return Ok(flow);
                    }
                }
            }
        }
        Ok(Flow::Done)
    }

    fn write(&mut self, text: &[u8], offset: u32) -> Result<()> {
        limits::check_bytes(self.engine.output.len() + text.len())
            .and_then(|()| limits::spend(1 + text.len() / limits::BYTES_PER_STEP))
            .map_err(|error| self.error(offset, error))?;
        self.engine.output.extend_from_slice(text);
        Ok(())
    }

    fn action(&mut self, pipeline: &Pipeline, dot: &Slot) -> Result<()> {
        match self.pipeline(pipeline, dot)? {
            _ if !pipeline.variables.is_empty() => Ok(()),
            None => self.write(NO_VALUE, pipeline.offset),
            Some(Value::String(text)) => self.write(&text, pipeline.offset),
            Some(value) => {
                let text = format::output(&value).map_err(|error| self.error(pipeline.offset, error))?;
                self.write(&text, pipeline.offset)
            }
        }
    }

    fn template(&mut self, offset: u32, name: &[u8], data: Option<&Pipeline>, dot: &Slot) -> Result<()> {
        let template = self.engine.find(name).map_err(|error| self.error(offset, error))?;
        let data = data.map(|pipeline| self.pipeline(pipeline, dot)).transpose()?.flatten();
        self.engine.execute(&template, data).map_err(|error| self.error(offset, error))
    }

    fn block(&mut self, node: &Node, block: &Block, dot: &Slot) -> Result<Flow> {
        let subject = self.pipeline(&block.subject, dot)?;
        match node {
            Node::Range(_) => self.range(block, subject.unwrap_or_default(), dot),
            _ if !subject.as_ref().is_some_and(Value::is_true) => self.nodes(&block.otherwise, dot),
            Node::With(_) => self.nodes(&block.body, &subject),
            _ => self.nodes(&block.body, dot),
        }
    }

    fn range(&mut self, block: &Block, subject: Value, dot: &Slot) -> Result<Flow> {
        let Pipeline { offset, variables, is_assignment, .. } = &block.subject;
        let mut entries =
            entries(&subject, variables.len()).map_err(|error| self.error(*offset, error))?.peekable();
        if entries.peek().is_none() {
            // In Go, a `break` here ends this range, and a `continue` goes to the one around it.
            return self
                .nodes(&block.otherwise, dot)
                .map(|flow| if flow == Flow::Break { Flow::Done } else { flow });
        }
        let declared = self.variables.len();
        for (key, item) in entries {
            limits::spend(1).map_err(|error| self.error(*offset, error))?;
            for (index, (name, value)) in variables.iter().rev().zip([item.clone(), key]).enumerate() {
                if *is_assignment {
                    *self.variable(*name)? = Some(value);
                } else {
                    self.variables[declared - 1 - index].1 = Some(value);
                }
            }
            if self.nodes(&block.body, &Some(item))? == Flow::Break {
                break;
            }
            self.variables.truncate(declared);
        }
        Ok(Flow::Done)
    }

    pub fn declare(&mut self, name: Span, value: Slot) -> Result<()> {
        self.variables.push((self.source.get(name), value));
        limits::spend(1).map_err(|error| self.error(name.start, error))
    }

    pub fn variable(&mut self, name: Span) -> Result<&mut Slot> {
        let (source, wanted) = (self.source, self.source.get(name));
        limits::spend(self.variables.len() / 8).map_err(|error| self.error(name.start, error))?;
        match self.variables.iter_mut().rfind(|(name, _)| *name == wanted) {
            Some((_, slot)) => Ok(slot),
            None => Err(source.locate(format!("undefined variable {}", wanted.as_bstr()).into(), name.start)),
        }
    }
}

/// The keys and items that `range` visits.
fn entries(subject: &Value, variables: usize) -> Result<Box<dyn Iterator<Item = (Value, Value)>>> {
    fn indexed(length: usize, item: impl Fn(usize) -> Value) -> impl Iterator<Item = (Value, Value)> {
        (0..length).map(move |index| (Value::Int(index as i64), item(index)))
    }
    let count = |end: i64| usize::try_from(end).unwrap_or(0);
    Ok(match subject.underlying().clone() {
        Value::Nil => Box::new(std::iter::empty()),
        Value::List(list) => Box::new(indexed(list.len(), move |index| list[index].clone())),
        Value::Bytes(bytes) => Box::new(indexed(bytes.len(), move |index| Value::Uint8(bytes[index]))),
        Value::Map(map) => {
            limits::spend(map.len())?;
            let memory = limits::Allocation::new(map.len() * size_of::<[Value; 2]>());
            Box::new(map.entries().into_iter().map(move |(key, item)| {
                let _held = &memory;
                (key.into(), item)
            }))
        }
        _ if subject.as_integer().is_some() && variables > 1 => {
            return Err("range over a number gives one variable, not two".into());
        }
        Value::Int(end) => Box::new(indexed(count(end), |index| Value::Int(index as i64))),
        Value::Int64(end) => Box::new(indexed(count(end), |index| Value::Int64(index as i64))),
        Value::Uint8(end) => Box::new(indexed(end.into(), |index| Value::Uint8(index as u8))),
        Value::Uint64(end) => Box::new(indexed(end as usize, |index| Value::Uint64(index as u64))),
        _ => return Err(format!("range can't iterate over a value of type {}", subject.type_name()).into()),
    })
}
