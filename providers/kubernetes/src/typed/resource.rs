//! The one resource behind every generated type.

use std::time::Duration;

use runs::{Deadline, Operation, Timeouts, parse_duration};
use serde_json::Value as Json;
use shape::Record;
use tfplugin::{
    Attribute, Block, Call, Change, Diagnostic, Failure, IdentitySchema, Import, Moved, Plan, PlanRequest,
    Resource, Schema, State, Type, Value, async_trait,
};

use super::{
    behaviour::{self, Behaviour, Context},
    conventions::Habits,
    identity, stored,
    tables::Row,
    write::Write,
};
use crate::{cluster::ObjectRef, provider::Connection};

const USUAL_TIMEOUT: Duration = Duration::from_secs(20 * 60);

pub(super) struct Typed {
    pub name: &'static str,
    pub row: &'static Row,
    pub behaviour: &'static dyn Behaviour,
}

impl Typed {
    pub fn new(name: &'static str, row: &'static Row) -> Self {
        Self { name, row, behaviour: behaviour::of(name, row.kind) }
    }

    pub fn object(&self, value: &Value) -> ObjectRef {
        self.row.object(self.behaviour.api_version(value).unwrap_or(self.row.api_version), value)
    }

    pub fn deadline(&self, call: &Call, value: &Value, operation: Operation) -> Deadline {
        Timeouts(&self.timeouts()).deadline(call, value, operation)
    }

    fn timeouts(&self) -> Vec<(Operation, Duration)> {
        let limit = self.row.timeout.and_then(|text| parse_duration(text).ok()).unwrap_or(USUAL_TIMEOUT);
        let read = self.row.read_timeout.then_some(Operation::Read);
        [Operation::Create, Operation::Update, Operation::Delete]
            .into_iter()
            .chain(read)
            .map(|operation| (operation, limit))
            .collect()
    }

    /// The state as `live` has it.
    pub fn project(&self, connection: Option<&Connection>, mut state: State, live: &Json) -> State {
        let habits = Habits::new(self.row, connection);
        let (mut value, record) = habits.mapping().refresh(&state.value, &Record::load(&state.private), live);
        self.behaviour.tidy(&state.value, &mut value);
        record.store(&mut state.private);
        State { value, ..state }
    }

    /// State that only names an object, for the refresh that follows an import to fill.
    pub fn skeleton(&self, object: &ObjectRef) -> State {
        let mut state = State::from(Value::object([("id", identity::id(object))]));
        Record::importing().store(&mut state.private);
        state
    }

    async fn write(
        &self,
        call: &Call,
        connection: &Connection,
        change: Change,
        operation: Operation,
    ) -> Result<State, Failure> {
        let (deadline, object) =
            (self.deadline(call, &change.planned, operation), self.object(&change.planned));
        let context = Context { connection, call, deadline: &deadline, object: &object };
        self.behaviour.apply(&Write::new(self, context, change)).await
    }
}

#[async_trait]
impl Resource<Connection> for Typed {
    fn schema(&self) -> Schema {
        let id = if self.row.namespaced { "The namespace and name, joined by `/`." } else { "The name." };
        let block = Block {
            description: format!("A {} of {}.", self.row.kind, self.row.api_version).into(),
            deprecated: self.row.successor.is_some(),
            ..Habits::new(self.row, None).block()
        };
        let block = block.attribute("id", Attribute::optional_computed(Type::String, id));
        Schema {
            version: self.row.version,
            block: self.behaviour.extend(block.block("timeouts", Timeouts(&self.timeouts()).block())),
        }
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(self.row.identity_schema())
    }

    fn identity(&self, state: &Value) -> Value {
        self.row.identity(state)
    }

    fn validate(&self, call: &Call, config: &Value) {
        let faults = Habits::new(self.row, None).mapping().validate(config);
        faults
            .into_iter()
            .chain(self.row.deprecation(self.name))
            .for_each(|diagnostic| call.report(diagnostic));
        Timeouts(&self.timeouts()).validate(call, config);
        self.behaviour.validate(call, config);

        let metadata = identity::metadata(config);
        let lacks = |name: &str| metadata[name].is_null() || metadata[name].as_str() == Some("");
        if !config["metadata"].is_unknown()
            && !metadata.is_unknown()
            && lacks("name")
            && lacks("generate_name")
            && !self.behaviour.has_default_name()
        {
            call.report(
                Diagnostic::error("Missing name", "Set `name` or `generate_name` in `metadata`.")
                    .at("metadata"),
            );
        }
    }

    fn upgrade(&self, version: i64, mut stored: Json) -> Result<Json, Diagnostic> {
        if version < self.row.version {
            stored::upgrade_from_version_0(&mut stored);
        }
        Ok(stored)
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        state: State,
    ) -> Result<Option<State>, Diagnostic> {
        let Some(cluster) = connection.known_cluster().filter(|_| self.behaviour.is_stored()) else {
            return Ok(Some(state));
        };
        let (deadline, object) =
            (self.deadline(call, &state.value, Operation::Read), self.object(&state.value));
        let live = cluster.get(call, &deadline, &object).await?;
        let state = match &live {
            Some(live) => self.project(Some(connection), state, live),
            None if Record::load(&state.private).is_importing() => return Ok(None),
            None => state,
        };
        let context = Context { connection, call, deadline: &deadline, object: &object };
        self.behaviour.refreshed(context, state, live.as_ref()).await
    }

    async fn plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        self.make_plan(call, connection, request).await
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.write(call, connection, change, Operation::Create).await
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.write(call, connection, change, Operation::Update).await
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        if !self.behaviour.is_stored() {
            return Ok(());
        }
        let (deadline, object) =
            (self.deadline(call, &state.value, Operation::Delete), self.object(&state.value));
        let options = crate::cluster::Delete {
            uid: identity::metadata(&state.value)["uid"].as_text(),
            propagation: self.behaviour.propagation(),
        };
        let terminating = connection.cluster()?.delete(call, &deadline, &object, options).await?;
        Context { connection, call, deadline: &deadline, object: &object }.until_gone(terminating).await
    }

    async fn import(
        &self,
        _call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        if !self.behaviour.is_stored() {
            let detail =
                "What it holds is given out once and not kept by the cluster. Declare it and apply instead.";
            return Err(Diagnostic::error(format!("{} cannot be imported", self.name), detail));
        }
        connection.cluster()?;
        Ok(self.skeleton(&self.row.imported(&import)?))
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        self.take_over(source)
    }
}
