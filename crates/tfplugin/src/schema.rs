//! The arguments and blocks that a type has.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use crate::{Step, Type, Value};

/// A resource's root block, and the version of its state.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// The CLI refuses state of a higher version.
    pub version: i64,
    /// The root block.
    pub block: Block,
}

impl From<Block> for Schema {
    fn from(block: Block) -> Self {
        Self { version: 0, block }
    }
}

/// Who gives an attribute its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The user, always.
    Required,
    /// The user, or nobody.
    Optional,
    /// The user, or else the provider.
    OptionalComputed,
    /// The provider, always.
    Computed,
}

/// An argument or an output.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Its type.
    pub ty: Type,
    /// Who sets it.
    pub mode: Mode,
    /// Hover text.
    pub description: Cow<'static, str>,
    /// Hidden in plans.
    pub sensitive: bool,
    /// Present in the configuration only; it is nulled in every plan and state.
    pub write_only: bool,
    /// Struck through by editors. Warning about it is up to `validate`.
    pub deprecated: bool,
    /// For objects whose parts have modes of their own, their attributes. `ty` is then its implied type.
    pub nested: Option<Nested>,
}

impl Attribute {
    /// An attribute with no description and no marks.
    pub fn new(ty: Type, mode: Mode) -> Self {
        Self {
            ty,
            mode,
            description: "".into(),
            sensitive: false,
            write_only: false,
            deprecated: false,
            nested: None,
        }
    }

    /// See [`Mode::Required`].
    pub fn required(ty: Type, description: impl Into<Cow<'static, str>>) -> Self {
        Self { description: description.into(), ..Self::new(ty, Mode::Required) }
    }

    /// See [`Mode::Optional`].
    pub fn optional(ty: Type, description: impl Into<Cow<'static, str>>) -> Self {
        Self { mode: Mode::Optional, ..Self::required(ty, description) }
    }

    /// See [`Mode::OptionalComputed`].
    pub fn optional_computed(ty: Type, description: impl Into<Cow<'static, str>>) -> Self {
        Self { mode: Mode::OptionalComputed, ..Self::required(ty, description) }
    }

    /// See [`Mode::Computed`].
    pub fn computed(ty: Type, description: impl Into<Cow<'static, str>>) -> Self {
        Self { mode: Mode::Computed, ..Self::required(ty, description) }
    }

    /// Hides it in plans.
    #[must_use]
    pub fn sensitive(self) -> Self {
        Self { sensitive: true, ..self }
    }

    /// Keeps it out of plans and state.
    #[must_use]
    pub fn write_only(self) -> Self {
        Self { write_only: true, ..self }
    }

    /// Marks it as deprecated.
    #[must_use]
    pub fn deprecated(self) -> Self {
        Self { deprecated: true, ..self }
    }

    /// Whether the provider may set it.
    pub fn is_computed(&self) -> bool {
        matches!(self.mode, Mode::Computed | Mode::OptionalComputed)
    }
}

/// What a block type's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// An object, or null.
    Single,
    /// A list of objects.
    List,
    /// A set of objects.
    Set,
}

/// A block type inside another block.
#[derive(Clone, Debug)]
pub struct Nested {
    /// Its contents, shared since one block may appear in many places.
    pub block: Arc<Block>,
    /// What its value is.
    pub nesting: Nesting,
    /// How many must be written.
    pub min_items: u32,
    /// How many may be written; 0 is no limit.
    pub max_items: u32,
    /// Hover text for this use of the block, if it differs from the block's own.
    pub description: &'static str,
}

impl Nested {
    /// At most one block, whose value is an object.
    pub fn single(block: Block) -> Self {
        Self { block: Arc::new(block), nesting: Nesting::Single, min_items: 0, max_items: 0, description: "" }
    }

    /// Any number of blocks, in order.
    pub fn list(block: Block) -> Self {
        Self { nesting: Nesting::List, ..Self::single(block) }
    }

    /// Any number of blocks, in no order.
    pub fn set(block: Block) -> Self {
        Self { nesting: Nesting::Set, ..Self::single(block) }
    }

    /// At most one block, whose value is a list.
    pub fn at_most_one(block: Block) -> Self {
        Self { max_items: 1, ..Self::list(block) }
    }

    /// Demands at least one block of a list or set.
    #[must_use]
    pub fn required(self) -> Self {
        Self { min_items: 1, ..self }
    }

    /// The type of its value.
    pub fn implied_type(&self) -> Type {
        let object = self.block.implied_type();
        match self.nesting {
            Nesting::Single => object,
            Nesting::List => Type::list(object),
            Nesting::Set => Type::set(object),
        }
    }
}

/// Attributes and nested block types, by name.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Its attributes.
    pub attributes: BTreeMap<String, Attribute>,
    /// Its block types.
    pub blocks: BTreeMap<String, Nested>,
    /// Hover text.
    pub description: Cow<'static, str>,
    /// Struck through by editors. Warning about it is up to `validate`.
    pub deprecated: bool,
}

impl Block {
    /// An empty block.
    pub fn new(description: impl Into<Cow<'static, str>>) -> Self {
        Self { description: description.into(), ..Self::default() }
    }

    /// Adds an attribute.
    #[must_use]
    pub fn attribute(mut self, name: impl Into<String>, attribute: Attribute) -> Self {
        self.attributes.insert(name.into(), attribute);
        self
    }

    /// Adds a block type.
    #[must_use]
    pub fn block(mut self, name: impl Into<String>, nested: Nested) -> Self {
        self.blocks.insert(name.into(), nested);
        self
    }

    /// The type of its value.
    pub fn implied_type(&self) -> Type {
        let attributes = self.attributes.iter().map(|(name, attribute)| (name, attribute.ty.clone()));
        Type::object(attributes.chain(self.blocks.iter().map(|(name, nested)| (name, nested.implied_type()))))
    }

    /// Makes each null computed attribute unknown, at every level: the plan for a new object.
    pub fn mark_computed_unknown(&self, value: &mut Value) {
        self.visit(value, &mut |block, entries| {
            for (name, _) in block.attributes.iter().filter(|(_, attribute)| attribute.is_computed()) {
                if entries.get(name).is_none_or(Value::is_null) {
                    entries.insert(name.clone(), Value::Unknown);
                }
            }
        });
    }

    /// Gives a value the form that the CLI expects in a plan or state: absent list and set
    /// blocks are empty, and write-only attributes are null.
    pub fn complete(&self, value: &mut Value) {
        self.visit(value, &mut |block, entries| {
            for (name, _) in block.attributes.iter().filter(|(_, attribute)| attribute.write_only) {
                entries.insert(name.clone(), Value::Null);
            }
            for (name, _) in block.blocks.iter().filter(|(_, nested)| nested.nesting != Nesting::Single) {
                if entries.get(name).is_none_or(Value::is_null) {
                    entries.insert(name.clone(), Value::List(Vec::new()));
                }
            }
        });
    }

    /// Leaves of a state what a configuration can hold, as the CLI does for a provider that generates none.
    pub(crate) fn retain_arguments(&self, state: &mut Value) {
        if self.attributes.get("id").is_some_and(Attribute::is_computed) {
            state.set("id", Value::Null);
        }
        self.visit(state, &mut |block, entries| {
            entries.retain(|name, value| {
                block.attributes.get(name).is_none_or(|attribute| match attribute.mode {
                    Mode::Required => true,
                    Mode::Computed => false,
                    _ => value.as_str() != Some(""),
                })
            });
        });
    }

    /// Whether a path leads to or into a sensitive or write-only attribute.
    pub(crate) fn is_secret(&self, path: &[Step]) -> bool {
        let (name, rest) = match path {
            [] => return false,
            [Step::Attribute(name), rest @ ..] => (name, rest),
            [_, rest @ ..] => return self.is_secret(rest),
        };
        let nested = match self.attributes.get(name) {
            Some(attribute) if attribute.sensitive || attribute.write_only => return true,
            Some(attribute) => attribute.nested.as_ref(),
            None => self.blocks.get(name),
        };
        nested.is_some_and(|nested| nested.block.is_secret(rest))
    }

    fn visit(&self, value: &mut Value, edit: &mut impl FnMut(&Block, &mut BTreeMap<String, Value>)) {
        match value {
            Value::List(items) => items.iter_mut().for_each(|item| self.visit(item, edit)),
            Value::Object(entries) => {
                edit(self, entries);
                for (name, nested) in &self.blocks {
                    if let Some(inner) = entries.get_mut(name) {
                        nested.block.visit(inner, edit);
                    }
                }
            }
            _ => {}
        }
    }
}
