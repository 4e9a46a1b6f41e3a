//! Carrying out the plan of a create or an update.

use runs::Phase;
use serde_json::Value as Json;
use shape::Record;
use tfplugin::{Change, Failure, State, Value};

use super::{behaviour::Context, conventions::Habits, identity, plan::Handover, resource::Typed};
use crate::{
    cluster::ObjectRef,
    update::{self, Conflicts, Removal, Writer},
};

/// The field manager of typed resources.
pub(super) const MANAGER: &str = "Windlass";
/// The managers of hashicorp/kubernetes' typed resources, and of manifests.
pub(super) const PREDECESSORS: [&str; 2] = ["HashiCorp", "Terraform"];

/// One create or update. A behaviour sends it, does what else it must, and asks it for the state.
pub(super) struct Write<'a> {
    typed: &'a Typed,
    /// For a generated name, its object has no name yet: see [`Write::object`].
    pub context: Context<'a>,
    pub change: Change,
    handover: Handover,
}

/// The fields that were configured, and those that are wanted.
pub(super) struct Bodies {
    pub before: Json,
    pub after: Json,
}

impl<'a> Write<'a> {
    pub fn new(typed: &'a Typed, context: Context<'a>, mut change: Change) -> Self {
        Self { typed, context, handover: Handover::take(&mut change.private), change }
    }

    pub fn phase(&self) -> Phase {
        if self.change.prior.is_null() { Phase::Create } else { Phase::Update }
    }

    /// False for an update that changes only what Terraform alone knows.
    pub fn changes_object(&self) -> bool {
        self.phase() == Phase::Create || self.handover.changes_object
    }

    /// Writes, and gives the object. If there is nothing to write it only reads, and gives null
    /// for an object that is gone.
    pub async fn send(&self) -> Result<Json, Failure> {
        let written = match self.phase() {
            Phase::Create => self.create().await?,
            Phase::Update => self.update().await?,
        };
        let habits = self.habits();
        let dropped = habits.mapping().settle(&self.change.planned, &self.record(), &written).dropped;
        if dropped.is_empty() || !self.changes_object() {
            return Ok(written);
        }
        Err(Failure::keeping(self.state(&written), self.dropped(&dropped).await))
    }

    /// The plan, with its unknowns filled from the object.
    pub fn state(&self, live: &Json) -> State {
        let habits = self.habits();
        let settled = habits.mapping().settle(&self.change.planned, &self.record(), live);
        let mut state = State { value: settled.value, private: self.change.private.clone() };
        settled.record.store(&mut state.private);
        self.typed.behaviour.tidy(&self.change.planned, &mut state.value);
        if self.phase() == Phase::Create {
            state.value.set("id", identity::id(&self.object(live)));
        }
        state
    }

    /// The object that was written, with its name even if that was generated.
    pub fn object(&self, live: &Json) -> ObjectRef {
        let name = live["metadata"]["name"].as_str().unwrap_or(&self.context.object.name);
        ObjectRef { name: name.to_owned(), ..self.context.object.clone() }
    }

    /// What to send, given the object as it is; null for a new one.
    pub fn bodies(&self, live: &Json) -> Bodies {
        let habits = self.habits();
        let encode = |value: &Value, record: &Record| {
            let mut body = habits.mapping().encode(value, record, live);
            body["apiVersion"] = self.context.object.kind.api_version().into();
            body["kind"] = self.typed.row.kind.into();
            body
        };
        let mut bodies = Bodies {
            before: encode(&self.change.prior, &self.handover.prior_record),
            after: encode(&self.change.planned, &self.record()),
        };
        self.typed.behaviour.amend(&self.change, live, &mut bodies);
        bodies
    }

    /// Changes an object that exists.
    pub async fn revise(&self, bodies: &Bodies) -> Result<Json, Failure> {
        let Context { connection, call, deadline, object } = self.context;
        let writer = Writer { manager: MANAGER, predecessors: &PREDECESSORS, conflicts: Conflicts::Take };
        let change = update::Change {
            object,
            before: &bodies.before,
            after: &bodies.after,
            writer,
            removal: Removal::Delete,
        };
        match update::update(connection.cluster()?, call, deadline, change).await {
            Ok(written) => Ok(written),
            Err(update::Error::Cluster(error)) => Err(self.refusal(&error).await.into()),
            Err(error) => Err(error.diagnostic(format!("Cannot update {object}")).into()),
        }
    }

    async fn create(&self) -> Result<Json, Failure> {
        let Context { connection, call, deadline, object } = self.context;
        let body = self.bodies(&Json::Null).after;
        match connection.cluster()?.create(call, deadline, &object.kind, &body, MANAGER).await {
            Ok(created) => Ok(created),
            Err(error) => {
                let maybe_made =
                    |object: &ObjectRef| self.state(&serde_json::json!({"metadata": {"name": object.name}}));
                Err(Failure {
                    state: error.unconfirmed().map(maybe_made).map(Box::new),
                    diagnostic: self.refusal(&error).await,
                })
            }
        }
    }

    async fn update(&self) -> Result<Json, Failure> {
        let Context { connection, call, deadline, object } = self.context;
        let attempt = async {
            let live = connection.cluster()?.get(call, deadline, object).await?.unwrap_or_default();
            if self.changes_object() { self.revise(&self.bodies(&live)).await } else { Ok(live) }
        };
        attempt.await.map_err(|failure: Failure| {
            let mut unchanged =
                State { value: self.change.prior.clone(), private: self.change.private.clone() };
            self.handover.prior_record.store(&mut unchanged.private);
            Failure::keeping(unchanged, failure.diagnostic)
        })
    }

    fn record(&self) -> Record {
        Record::load(&self.change.private)
    }

    pub(super) fn habits(&self) -> Habits<'a> {
        Habits::new(self.typed.row, Some(self.context.connection))
    }
}
