//! A provider, and the types that it serves besides managed resources.

use std::collections::BTreeMap;

use async_trait::async_trait;

use crate::{
    Action, Block, Call, Diagnostic, ListResource, Literal, Resource, Subcommand, Type, Value,
    subcommand::AnySubcommand,
};

/// What the command line says of a provider.
#[derive(Clone, Copy, Debug)]
pub struct About {
    /// The last part of its source address, such as `kubernetes`.
    pub name: &'static str,
    /// Its version.
    pub version: &'static str,
    /// One line for `--help`.
    pub summary: &'static str,
    /// The provider that `install --in-place-of` can stand in for.
    pub replaces: Option<Replaces>,
}

/// A published provider that ours is a drop-in replacement for.
#[derive(Clone, Copy, Debug)]
pub struct Replaces {
    /// Its registry namespace, such as `hashicorp`.
    pub namespace: &'static str,
    /// Its minor versions, such as `3.5`. Each of our releases is served in all of them, under a patch number that it
    /// never had, since reusing one fails the lock file's checksum.
    pub minor_versions: &'static [&'static str],
}

/// A provider: its block, and the types that it serves.
#[async_trait]
pub trait Provider: Send + Sync + 'static {
    /// What a configured provider hands to its resources.
    type Client: Send + Sync + 'static;

    /// Its name and version.
    const ABOUT: About;

    /// The provider block.
    fn schema(&self) -> Block;

    /// Reports what is wrong with the block, whose values may be unknown.
    fn validate(&self, _call: &Call, _config: &Value) {}

    /// Makes the client. While planning, the block may still hold unknown values.
    async fn configure(&self, call: &Call, config: Value) -> Result<Self::Client, Diagnostic>;

    /// Its types. This runs at every start, so leave building schemas until they are asked for.
    fn catalog(&self) -> Catalog<Self::Client>;
}

/// A provider's types, by their full names.
pub struct Catalog<C> {
    /// Managed resources.
    pub resources: BTreeMap<String, Box<dyn Resource<C>>>,
    /// Data sources.
    pub data_sources: BTreeMap<String, Box<dyn DataSource<C>>>,
    /// Ephemeral resources.
    pub ephemerals: BTreeMap<String, Box<dyn Ephemeral<C>>>,
    /// List resources, each named after the managed resource that it lists.
    pub lists: BTreeMap<String, Box<dyn ListResource<C>>>,
    /// Actions.
    pub actions: BTreeMap<String, Box<dyn Action<C>>>,
    /// Functions, whose names have no prefix.
    pub functions: BTreeMap<String, Box<dyn Function>>,
    pub(crate) subcommands: BTreeMap<String, Box<dyn AnySubcommand<C>>>,
    /// Why some of its types are missing.
    pub(crate) error: Option<Diagnostic>,
}

impl<C> Default for Catalog<C> {
    fn default() -> Self {
        Self {
            resources: BTreeMap::new(),
            data_sources: BTreeMap::new(),
            ephemerals: BTreeMap::new(),
            lists: BTreeMap::new(),
            actions: BTreeMap::new(),
            functions: BTreeMap::new(),
            subcommands: BTreeMap::new(),
            error: None,
        }
    }
}

impl<C: Send + Sync> Catalog<C> {
    /// Adds a managed resource.
    #[must_use]
    pub fn resource(mut self, name: impl Into<String>, resource: impl Resource<C> + 'static) -> Self {
        self.resources.insert(name.into(), Box::new(resource));
        self
    }

    /// Adds a data source.
    #[must_use]
    pub fn data_source(mut self, name: impl Into<String>, source: impl DataSource<C> + 'static) -> Self {
        self.data_sources.insert(name.into(), Box::new(source));
        self
    }

    /// Adds an ephemeral resource.
    #[must_use]
    pub fn ephemeral(mut self, name: impl Into<String>, ephemeral: impl Ephemeral<C> + 'static) -> Self {
        self.ephemerals.insert(name.into(), Box::new(ephemeral));
        self
    }

    /// Adds a list resource for the managed resource `name`, which must have an identity.
    #[must_use]
    pub fn list(mut self, name: impl Into<String>, list: impl ListResource<C> + 'static) -> Self {
        self.lists.insert(name.into(), Box::new(list));
        self
    }

    /// Adds an action.
    #[must_use]
    pub fn action(mut self, name: impl Into<String>, action: impl Action<C> + 'static) -> Self {
        self.actions.insert(name.into(), Box::new(action));
        self
    }

    /// Adds a function.
    #[must_use]
    pub fn function(mut self, name: impl Into<String>, function: impl Function + 'static) -> Self {
        self.functions.insert(name.into(), Box::new(function));
        self
    }

    /// Adds a subcommand to the program.
    #[must_use]
    pub fn subcommand(mut self, name: impl Into<String>, subcommand: impl Subcommand<C> + 'static) -> Self {
        self.subcommands.insert(name.into(), Box::new(subcommand));
        self
    }

    /// Says why some types could not be loaded, if any could not. The CLI then gets that error instead of a schema.
    #[must_use]
    pub fn failing(self, error: Option<Diagnostic>) -> Self {
        Self { error: self.error.or(error), ..self }
    }

    /// Itself, unless it is [failing](Self::failing).
    pub fn checked(mut self) -> Result<Self, Diagnostic> {
        self.error.take().map_or(Ok(self), Err)
    }

    /// Adds all the types of another catalog.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.resources.extend(other.resources);
        self.data_sources.extend(other.data_sources);
        self.ephemerals.extend(other.ephemerals);
        self.lists.extend(other.lists);
        self.actions.extend(other.actions);
        self.functions.extend(other.functions);
        self.subcommands.extend(other.subcommands);
        self.failing(other.error)
    }
}

/// A `data` block's type.
#[async_trait]
pub trait DataSource<C: Send + Sync>: Send + Sync {
    /// Its arguments and outputs.
    fn schema(&self) -> Block;

    /// Reports what is wrong with a configuration, whose values may be unknown.
    fn validate(&self, _call: &Call, _config: &Value) {}

    /// Returns the configuration with its outputs filled in.
    async fn read(&self, call: &Call, client: &C, config: Value) -> Result<Value, Diagnostic>;
}

/// An `ephemeral` block's type, for values that need no renewing or closing.
#[async_trait]
pub trait Ephemeral<C: Send + Sync>: Send + Sync {
    /// Its arguments and outputs.
    fn schema(&self) -> Block;

    /// Reports what is wrong with a configuration, whose values may be unknown.
    fn validate(&self, _call: &Call, _config: &Value) {}

    /// Returns the configuration with its outputs filled in. Plan and apply each open it anew, and a plan may
    /// be given unknown outputs.
    async fn open(&self, call: &Call, client: &C, config: Value) -> Result<Value, Diagnostic>;
}

/// A pure function, which runs without a configured provider.
pub trait Function: Send + Sync {
    /// Its parameters and result.
    fn signature(&self) -> Signature;

    /// Gets one argument per parameter, neither null nor unknown, though a dynamic one may hold
    /// unknowns inside.
    fn call(&self, arguments: &[Value]) -> Result<Literal, FunctionError>;
}

/// What a function takes and gives.
#[derive(Clone, Debug)]
pub struct Signature {
    /// What it does, in one line.
    pub summary: &'static str,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// The type of its result.
    pub returns: Type,
}

/// One parameter of a function.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name in errors.
    pub name: &'static str,
    /// Its type.
    pub ty: Type,
    /// Hover text.
    pub description: &'static str,
}

/// Why a function gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionError {
    /// The reason, which the CLI puts into a sentence of its own.
    pub text: String,
    /// The position of the argument at fault.
    pub argument: Option<usize>,
}
