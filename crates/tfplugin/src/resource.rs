//! A managed resource, and what passes through its life.

use async_trait::async_trait;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value as Json};

use crate::{Call, Diagnostic, Path, Schema, Value};

/// A `resource` block's type. `C` is the provider's client.
///
/// Warnings, and errors besides the one returned, go to [`Call::report`].
#[async_trait]
pub trait Resource<C: Send + Sync>: Send + Sync {
    /// Its arguments and outputs.
    fn schema(&self) -> Schema;

    /// Whether the CLI should tolerate plans that depart from the configuration.
    fn legacy_type_system(&self) -> bool {
        false
    }

    /// The parts of its identity, if it has one.
    fn identity_schema(&self) -> Option<IdentitySchema> {
        None
    }

    /// The identity of the object in `state`; null if it has none.
    fn identity(&self, _state: &Value) -> Value {
        Value::Null
    }

    /// Reports what is wrong with a configuration, whose values may be unknown.
    fn validate(&self, _call: &Call, _config: &Value) {}

    /// Rewrites stored state for today's schema, with no I/O. It runs at every load, even of the
    /// current version. Afterwards missing attributes become null, and unknown ones are dropped.
    fn upgrade(&self, _version: i64, stored: Json) -> Result<Json, Diagnostic> {
        Ok(stored)
    }

    /// Refreshes the state. `None` means that the object is gone for certain.
    async fn read(&self, call: &Call, client: &C, state: State) -> Result<Option<State>, Diagnostic>;

    /// Plans a create or an update. It must give the same answer when asked again during apply.
    /// After a plan that demands a replacement, it is asked once more with no prior state.
    async fn plan(&self, call: &Call, client: &C, request: PlanRequest) -> Result<Plan, Diagnostic>;

    /// Reports what a user should know before the object is destroyed. An error stops the plan.
    fn plan_destroy(&self, _call: &Call, _state: &State) {}

    /// Makes the object. State returned with a failure is saved, tainted.
    async fn create(&self, call: &Call, client: &C, change: Change) -> Result<State, Failure>;

    /// Changes the object. A failure without state keeps the prior one.
    async fn update(&self, call: &Call, client: &C, change: Change) -> Result<State, Failure>;

    /// Removes the object. An error keeps it in state. In a replacement, the private data is that of the plan
    /// for the successor.
    async fn delete(&self, call: &Call, client: &C, state: State) -> Result<(), Diagnostic>;

    /// Returns enough state for [`Resource::read`], which follows.
    async fn import(&self, _call: &Call, _client: &C, _import: Import) -> Result<State, Diagnostic> {
        Err(Diagnostic::error("This resource cannot be imported", "Declare it and apply instead."))
    }

    /// Takes over another type's state for a `moved` block, with no I/O. A refresh follows, unless
    /// the user turned it off.
    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        Err(source.refusal())
    }
}

/// What is stored of one object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// Its attributes.
    pub value: Value,
    /// The provider's own record.
    pub private: Private,
}

impl From<Value> for State {
    fn from(value: Value) -> Self {
        Self { value, private: Private::default() }
    }
}

/// Bytes kept in state for the provider alone, unencrypted. The methods treat them as a JSON
/// object and keep the keys of others, which is how Go providers use them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Private(pub Vec<u8>);

impl Private {
    /// The record under `key`, if there is one of that shape.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_value(self.entries().remove(key)?).ok()
    }

    /// Stores a record under `key`. One that serialises as null, such as `None`, removes the key.
    pub fn set(&mut self, key: &str, record: impl Serialize) {
        let mut entries = self.entries();
        match serde_json::to_value(record) {
            Ok(Json::Null) | Err(_) => entries.remove(key),
            Ok(record) => entries.insert(key.to_owned(), record),
        };
        self.0 = if entries.is_empty() { Vec::new() } else { Json::Object(entries).to_string().into_bytes() };
    }

    fn entries(&self) -> Map<String, Json> {
        serde_json::from_slice(&self.0).unwrap_or_default()
    }
}

/// What a plan is made from.
#[derive(Clone, Debug)]
pub struct PlanRequest {
    /// The refreshed state; `None` for a new object.
    pub prior: Option<State>,
    /// What the user wrote, with prior values in place of those under `ignore_changes`.
    pub config: Value,
    /// The configuration with null computed attributes filled from the prior state. List blocks
    /// are paired by index, so it suits flat resources only.
    pub proposed: Value,
}

/// A plan for one object.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The state that apply will give, with unknowns. Equal to the prior one, it means no change.
    pub value: Value,
    /// Attributes that force a replacement. Each counts only if its value changes.
    pub replace: Vec<Path>,
    /// What apply gets as private data; `None` passes on the prior state's. A no-op saves none.
    pub private: Option<Private>,
}

impl From<Value> for Plan {
    fn from(value: Value) -> Self {
        Self { value, ..Self::default() }
    }
}

/// A planned change to carry out.
#[derive(Clone, Debug)]
pub struct Change {
    /// The state before; null for a create.
    pub prior: Value,
    /// The plan, whose unknowns are all ours to fill.
    pub planned: Value,
    /// The configuration, which alone holds write-only values.
    pub config: Value,
    /// The private data from the plan.
    pub private: Private,
}

/// A create or update that failed, and what exists in spite of it.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The error.
    pub diagnostic: Diagnostic,
    /// What to save. Unknowns left in it become null.
    pub state: Option<Box<State>>,
}

impl Failure {
    /// A failure after which `state` must not be lost.
    pub fn keeping(state: State, diagnostic: impl Into<Diagnostic>) -> Self {
        Self { diagnostic: diagnostic.into(), state: Some(Box::new(state)) }
    }
}

impl<E: Into<Diagnostic>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { diagnostic: error.into(), state: None }
    }
}

/// How the user named an object to import.
#[derive(Clone, Debug)]
pub enum Import {
    /// By an id.
    Id(String),
    /// By the parts of its identity.
    Identity(Value),
}

/// The strings that identify an object.
#[derive(Clone, Debug, Default)]
pub struct IdentitySchema {
    /// The CLI refuses a stored identity of a higher version.
    pub version: i64,
    /// Parts that an import must give.
    pub required: Vec<&'static str>,
    /// Parts that an import may leave out.
    pub optional: Vec<&'static str>,
}

/// The state on the `from` side of a `moved` block.
#[derive(Clone, Debug)]
pub struct Moved {
    /// The full source address of its provider.
    pub provider: String,
    /// Its resource type.
    pub type_name: String,
    /// The version of that type's schema that wrote it.
    pub version: i64,
    /// Its attributes as stored; [`Value::from_stored`] reads them.
    pub stored: Json,
    /// Its private data.
    pub private: Private,
}

impl Moved {
    /// The error for a source that the target cannot take.
    pub fn refusal(&self) -> Diagnostic {
        Diagnostic::error(
            format!("Cannot move from {}", self.type_name),
            "The two types do not describe the same kind of object. To adopt an object, use a `removed` \
             block with `destroy = false` and an `import` block.",
        )
    }
}
