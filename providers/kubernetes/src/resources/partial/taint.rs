//! `kubernetes_node_taint`. It plans as the other inherited resources do, but its writes merge the list themselves.

use k8s::core::ObjectId;
use k8s::core::json::items;
use k8s::core::taints::{TaintChange, counterpart};
use k8s::manager::{Error, OwnedFields};
use k8s_terraform::connection::Connection;
use operation::Operation;
use serde_json::{Value as Json, json};
use tfplugin::{
    Attribute, Block, Call, Change, Diagnostic, Failure, Nested, Plan, PlanRequest, Resource, Schema, State,
    Type, Value, async_trait,
};

use super::address::{self, text};
use super::inherited::{Inherited, Part, about_object, refuse_duplicates};
use super::owned::{self, DISPLACED};
use crate::resources::shared::hidden_json;

const FIELDS: [(&str, &str); 3] =
    [("key", "Its key."), ("value", "Its value."), ("effect", "NoSchedule, PreferNoSchedule or NoExecute.")];

const INHERITED: Inherited<Taints> = Inherited(Taints);

pub(super) struct NodeTaint;

#[async_trait]
impl Resource<Connection> for NodeTaint {
    fn schema(&self) -> Schema {
        INHERITED.schema()
    }

    fn legacy_type_system(&self) -> bool {
        INHERITED.legacy_type_system()
    }

    fn validate(&self, call: &Call, config: &Value) {
        INHERITED.validate(call, config);
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        state: State,
    ) -> Result<Option<State>, Diagnostic> {
        INHERITED.read(call, connection, state).await
    }

    async fn plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        INHERITED.plan(call, connection, request).await
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.update(call, connection, change).await
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let Change { prior, planned, mut private, .. } = change;
        let (manager, new) =
            (owned::manager(call, connection, Operation::Update)?, INHERITED.owned_fields(&planned));
        let _guard = owned::lock(&new.id).await;
        let found = owned::require(&manager, &new.id).await?;
        let old = (!prior.is_null()).then(|| INHERITED.owned_fields(&prior));
        let old = owned::unless_recreated(call, connection, old, &found, &mut private);
        let change = change_from(old.as_ref(), taints(&new.fields));
        let displaced = change.displaced_after(taints(&found.1));
        let displaced = json!((!displaced.is_empty()).then(|| json!({"spec": {"taints": displaced}})));
        let id = if planned["id"].is_unknown() { Taints.id(&planned).into() } else { planned["id"].clone() };
        let state =
            State { value: planned.with("id", id).with(DISPLACED, hidden_json::encode(&displaced)), private };
        match manager.change_taints(&found, change, new.writer(&[])).await {
            Ok(()) => Ok(state),
            // If the write has arrived, only state can tell which taints are ours. A refresh drops those that are not there.
            Err(error) if error.is_in_doubt() => {
                Err(Failure::keeping(with_old_taints(state, &prior), owned::failure(&new.id, &error)))
            }
            Err(error) => Err(owned::failure(&new.id, &error).into()),
        }
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let (manager, old) =
            (owned::manager(call, connection, Operation::Delete)?, INHERITED.owned_fields(&state.value));
        let _guard = owned::lock(&old.id).await;
        let Some(found) = manager.find(&old.id).await? else { return Ok(()) };
        match manager.change_taints(&found, change_from(Some(&old), &[]), old.writer(&[])).await {
            Ok(()) | Err(Error::Gone(_) | Error::Recreated(_)) => Ok(()),
            Err(error) => Err(owned::failure(&old.id, &error)),
        }
    }
}

/// The taints of a node, or of a partial one.
fn taints(node: &Json) -> &[Json] {
    items(&node["spec"]["taints"])
}

fn change_from<'a>(old: Option<&'a OwnedFields>, new: &'a [Json]) -> TaintChange<'a> {
    let [old, displaced] = old.map(|old| [&old.fields, &old.displaced].map(taints)).unwrap_or_default();
    TaintChange { old, new, displaced }
}

/// Adds the taints that only `prior` has, and what they displaced.
fn with_old_taints(mut state: State, prior: &Value) -> State {
    let [new, old] = [&state.value, prior].map(|value| INHERITED.owned_fields(value));
    let both = |new: &Json, old: &Json| {
        let dropped = taints(old).iter().filter(|taint| counterpart(taints(new), taint).is_none());
        taints(new).iter().chain(dropped).cloned().collect::<Json>()
    };
    state.value.set("taint", Value::from_json(&both(&new.fields, &old.fields)));
    let displaced = json!({"spec": {"taints": both(&new.displaced, &old.displaced)}});
    state.value.set(DISPLACED, hidden_json::encode(&displaced));
    state
}

struct Taints;

impl Part for Taints {
    fn block(&self) -> Block {
        let taint = FIELDS.iter().fold(Block::new("A taint."), |block, (name, description)| {
            block.attribute(*name, Attribute::required(Type::String, *description))
        });
        about_object("Some taints of an existing node. Its other taints stay.", false)
            .block("taint", Nested::list(taint).required())
    }

    fn validate(&self, call: &Call, config: &Value) {
        refuse_duplicates(call, config, "taint", &["key", "effect"]);
    }

    fn address(&self, value: &Value) -> ObjectId {
        address::named("v1", "Node", &value["metadata"][0])
    }

    fn id(&self, value: &Value) -> String {
        value["taint"].items().iter().fold(self.address(value).name, |id, taint| {
            format!("{id},{}={}:{}", text(&taint["key"]), text(&taint["value"]), text(&taint["effect"]))
        })
    }

    fn fields(&self, value: &Value) -> Json {
        json!({"spec": {"taints": value["taint"].to_json()}})
    }

    fn refreshed(&self, value: &Value, live: &Json) -> Option<Value> {
        let ours =
            value["taint"].items().iter().filter_map(|taint| counterpart(taints(live), &taint.to_json()));
        let block = |taint: &Json| {
            Value::object(FIELDS.map(|(name, _)| (name, taint[name].as_str().unwrap_or_default())))
        };
        let blocks: Vec<_> = ours.map(block).collect();
        (!blocks.is_empty()).then(|| value.clone().with("taint", Value::List(blocks)))
    }
}
