//! One generated type: its row in the tables, and its behaviour.

use std::time::Duration;

use k8s::core::ObjectRef;
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use k8s_terraform::outcome;
use operation::{Operation, Timeouts, parse_duration};
use serde_json::Value as Json;
use shape::Record;
use tfplugin::{Attribute, Block, Call, Change, Diagnostic, State, Type, Value};

use super::behaviour::{self, Behaviour};
use super::bodies::Bodies;
use super::conventions::KubernetesConventions;
use super::identity;
use super::tables::Row;
use super::write::Conversion;
use crate::resources::shared::default_labels;

const USUAL_TIMEOUT: Duration = Duration::from_secs(20 * 60);

pub(super) struct Typed {
    pub name: &'static str,
    pub row: &'static Row,
    pub behaviour: &'static dyn Behaviour,
}

impl Typed {
    pub fn new(name: &'static str, row: &'static Row) -> Self {
        Self { name, row, behaviour: behaviour::of(name, row) }
    }

    pub fn block(&self) -> Block {
        let id = if self.row.namespaced { "The namespace and name, joined by `/`." } else { "The name." };
        let mut block = Block {
            description: format!("A {} of {}.", self.row.kind, self.row.api_version).into(),
            deprecated: self.row.successor.is_some(),
            ..KubernetesConventions::new(self.row, None).block()
        };
        if self.behaviour.is_stored() {
            block = block
                .attribute(default_labels::ATTRIBUTE, default_labels::attribute())
                .attribute(outcome::UNFINISHED, outcome::unfinished_attribute());
        }
        let block = block.attribute("id", Attribute::optional_computed(Type::String, id));
        self.behaviour.extend(block.block("timeouts", Timeouts(&self.timeouts()).block()))
    }

    /// The object that a plan or a state is about.
    pub fn object(&self, value: &Value) -> ObjectRef {
        self.row.object(self.api_version(value), value)
    }

    pub fn manager<'a>(
        &self,
        call: &'a Call,
        connection: &'a Connection,
        value: &Value,
        operation: Operation,
    ) -> Result<Manager<'a>, Diagnostic> {
        connection.manager_for(call, Timeouts(&self.timeouts()), value, operation)
    }

    pub fn timeouts(&self) -> Vec<(Operation, Duration)> {
        let limit = self.row.timeout.and_then(|text| parse_duration(text).ok()).unwrap_or(USUAL_TIMEOUT);
        let read = self.row.read_timeout.then_some(Operation::Read);
        let operations = [Operation::Create, Operation::Update, Operation::Delete].into_iter().chain(read);
        operations.map(|operation| (operation, limit)).collect()
    }

    /// State that only names an object, for the refresh that follows an import to fill.
    pub fn skeleton(&self, object: &ObjectRef) -> State {
        let mut state = State::from(Value::object([("id", identity::id(object))]));
        Record::importing().store(&mut state.private);
        state
    }
}

impl Conversion for Typed {
    fn api_version(&self, value: &Value) -> &'static str {
        self.behaviour.api_version(value).unwrap_or(self.row.api_version)
    }

    fn amend(&self, change: &Change, live: &Json, bodies: &mut Bodies) {
        self.behaviour.amend(change, live, bodies);
    }

    fn tidy(&self, guide: &Value, value: &mut Value) {
        self.behaviour.tidy(guide, value);
    }
}
