//! What hashicorp/kubernetes' partial resources have in common.

use k8s::core::ObjectId;
use k8s::core::json::quantity;
use k8s::core::managers::MANIFEST as MANAGER;
use k8s::manager::OwnedFields;
use k8s_terraform::connection::Connection;
use operation::Operation;
use serde_json::Value as Json;
use tfplugin::{
    Attribute, Block, Call, Change, Diagnostic, Failure, Import, Nested, Path, Plan, PlanRequest, Resource,
    Schema, State, Type, Value, async_trait,
};

use super::address::{text, with_default_namespace};
use super::owned::{self, DISPLACED};
use crate::resources::shared::hidden_json;

/// What sets one of these resources apart. Each `value` is its configuration, plan or state.
pub(super) trait Part: Send + Sync {
    /// Its arguments, apart from `id`, `displaced`, `force` and `field_manager`.
    fn block(&self) -> Block;

    fn validate(&self, _call: &Call, _config: &Value) {}

    /// Writes in the defaults of its own arguments.
    fn fill_defaults(&self, _value: &mut Value) {}

    fn address(&self, value: &Value) -> ObjectId;

    fn id(&self, value: &Value) -> String {
        self.address(value).import_id()
    }

    /// The partial object that it stands for.
    fn fields(&self, value: &Value) -> Json;

    /// Fails if the object has no place for the fields.
    fn check(&self, _value: &Value, _live: &Json) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// The value with the live state of its fields; `None` if it has ceased to exist.
    fn refreshed(&self, value: &Value, live: &Json) -> Option<Value>;

    fn is_importable(&self) -> bool {
        false
    }
}

pub(super) struct Inherited<P>(pub P);

#[async_trait]
impl<P: Part> Resource<Connection> for Inherited<P> {
    fn schema(&self) -> Schema {
        let id = Attribute::optional_computed(Type::String, "The object's name in full.");
        let block = self.0.block().attribute("id", id).attribute(DISPLACED, owned::displaced_attribute());
        with_writer_arguments(block, MANAGER).into()
    }

    /// Their schemas have defaults, and their state has zero values, in attributes that are not computed.
    fn legacy_type_system(&self) -> bool {
        true
    }

    fn validate(&self, call: &Call, config: &Value) {
        refuse_blank(call, config, "field_manager");
        self.0.validate(call, config);
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        let Ok(manager) = owned::manager(call, connection, Operation::Read) else { return Ok(Some(state)) };
        let address = with_default_namespace(self.0.address(&state.value));
        let Some(found) = manager.find(&address).await? else { return Ok(None) };
        owned::note_found(call, &found, &mut state.private);
        let refreshed = self.0.refreshed(&state.value, &found.1);
        Ok(refreshed.map(|value| State {
            value: with_prior_spelling(&self.schema().block, value, &state.value),
            ..state
        }))
    }

    async fn plan(
        &self,
        _: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        let mut value = request.config;
        default(&mut value, "field_manager", MANAGER);
        self.0.fill_defaults(&mut value);
        let Some(State { value: prior, .. }) = request.prior else {
            return Ok(value.with("id", Value::Unknown).with(DISPLACED, Value::Unknown).into());
        };

        let value = value.with("id", &prior["id"]).with(DISPLACED, &prior[DISPLACED]);
        let mut value = with_prior_spelling(&self.schema().block, value, &prior);
        // An object that this run replaces comes back without the fields.
        if value != prior || connection.run.creates.contains(&with_default_namespace(self.0.address(&value)))
        {
            value.set(DISPLACED, Value::Unknown);
        }
        if self.0.id(&value) != self.0.id(&prior) {
            value.set("id", Value::Unknown);
        }
        // Only `kubernetes_env` can be imported, and only its kind can change without a replacement.
        let kind = ["api_version", "kind"].into_iter().filter(|_| !self.0.is_importable()).map(Path::new);
        let metadata = ["name", "namespace"].map(|name| Path::new("metadata").index(0).attribute(name));
        let replace = kind.chain(metadata).filter(|path| value.at(path) != prior.at(path)).collect();
        Ok(Plan { value, replace, private: None })
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.update(call, connection, change).await
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let Change { prior, mut planned, mut private, .. } = change;
        let (manager, new) =
            (owned::manager(call, connection, Operation::Update)?, self.owned_fields(&planned));
        let found = owned::require(&manager, &new.id).await?;
        self.0.check(&planned, &found.1)?;
        let old = (!prior.is_null()).then(|| self.owned_fields(&prior));
        let old = owned::unless_recreated(call, connection, old, &found, &mut private);
        let displaced = hidden_json::encode(&new.displaced_after(old.as_ref(), &found));
        planned.set(DISPLACED, &displaced);
        if planned["id"].is_unknown() {
            planned.set("id", self.0.id(&planned));
        }
        let Err(error) = owned::take(&manager, &found, old.as_ref(), &new).await else {
            return Ok(State { value: planned, private });
        };
        let diagnostic = owned::failure(&ObjectId::from(&found.0), &error);
        if !error.is_in_doubt() || new.restores(old.as_ref(), &found) {
            return Err(diagnostic.into());
        }
        // If the write has arrived, the values that it displaced are nowhere else.
        let value = if prior.is_null() { planned } else { prior.with(DISPLACED, displaced) };
        Err(Failure::keeping(State { value, private }, diagnostic))
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        owned::release(
            &owned::manager(call, connection, Operation::Delete)?,
            &self.owned_fields(&state.value),
        )
        .await
    }

    async fn import(
        &self,
        call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        let (true, Import::Id(id)) = (self.0.is_importable(), import) else {
            let detail =
                "Declare it and apply. Fields that already have the configured values do not change.";
            return Err(Diagnostic::error("This resource cannot be imported", detail));
        };
        let address = ObjectId::parse(&id)
            .map_err(|error| Diagnostic::error("Invalid import id", error.to_string()))?;
        owned::require(
            &owned::manager(call, connection, Operation::Read)?,
            &with_default_namespace(address.clone()),
        )
        .await?;
        let namespace = Some(address.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        let metadata = Value::object([("name", address.name.as_str())]).with("namespace", namespace);
        let value = Value::object([
            ("id", address.import_id()),
            ("api_version", address.api_version),
            ("kind", address.kind),
        ]);
        Ok(value.with("metadata", Value::list([metadata])).with("field_manager", MANAGER).into())
    }
}

impl<P: Part> Inherited<P> {
    pub fn owned_fields(&self, value: &Value) -> OwnedFields {
        let displaced = hidden_json::decode(&value[DISPLACED]);
        OwnedFields {
            id: with_default_namespace(self.0.address(value)),
            fields: self.0.fields(value),
            displaced,
            manager: value["field_manager"].as_text().unwrap_or(MANAGER).into(),
            force: value["force"].as_bool() == Some(true),
        }
    }
}

/// `value`, in the spelling of `prior` wherever the two mean the same.
fn with_prior_spelling(block: &Block, mut value: Value, prior: &Value) -> Value {
    if value.is_unknown() {
        return value;
    }
    for name in block.attributes.keys().map(String::as_str) {
        let (new, old) = (&value[name], &prior[name]);
        let amount = |value: &Value| quantity(&value.to_json());
        let is_same = (is_zero(new) && is_zero(old) && !prior.is_null())
            || (!new.entries().is_empty() && set_entries(new).eq(set_entries(old)))
            || (name == "divisor" && amount(new).is_some() && amount(new) == amount(old));
        if is_same {
            value.set(name, old);
        }
    }
    for (name, nested) in &block.blocks {
        if let Some(Value::List(items)) = value.at_mut(&Path::new(name)) {
            for (index, item) in items.iter_mut().enumerate() {
                *item =
                    with_prior_spelling(&nested.block, std::mem::take(item), &prior[name.as_str()][index]);
            }
        }
    }
    value
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(_) => set_entries(value).next().is_none(),
        _ => value.is_null() || value.as_str() == Some("") || value.as_bool() == Some(false),
    }
}

fn set_entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.entries().iter().filter(|(_, entry)| !entry.is_null())
}

/// Gives an attribute of a known block its default.
pub(super) fn default(block: &mut Value, name: &str, default: &str) {
    if !block.is_unknown() && block[name].is_null() {
        block.set(name, default);
    }
}

pub(super) fn refuse_blank(call: &Call, config: &Value, name: &str) {
    if config[name].as_str().is_some_and(|text| text.trim().is_empty()) {
        call.report(Diagnostic::error(format!("Invalid {name}"), "It cannot be blank.").at(name));
    }
}

/// Reports each block in the list `name` whose `keys` an earlier one has.
pub(super) fn refuse_duplicates(call: &Call, config: &Value, name: &str, keys: &[&str]) {
    let blocks = config[name].items();
    for (index, block) in blocks.iter().enumerate() {
        let is_same = |other: &Value| {
            keys.iter().all(|key| block[*key].as_str().is_some() && other[*key] == block[*key])
        };
        if blocks[..index].iter().any(is_same) {
            let values: Vec<_> =
                keys.iter().map(|key| format!("the {key} {:?}", text(&block[*key]))).collect();
            let detail = format!("Two {name} blocks have {}. Each must be unique.", values.join(" and "));
            let key = keys.first().copied().unwrap_or_default();
            call.report(
                Diagnostic::error(format!("Duplicate {name} {key}"), detail)
                    .at(Path::new(name).index(index).attribute(key)),
            );
        }
    }
}

pub(super) fn with_writer_arguments(block: Block, manager: &str) -> Block {
    let manager = format!("The name of the field manager. The default is `{manager}`.");
    block
        .attribute("force", Attribute::optional(Type::Bool, "Takes fields that other field managers own."))
        .attribute("field_manager", Attribute::optional(Type::String, manager))
}

/// A resource with a `metadata` block.
pub(super) fn about_object(description: &'static str, is_namespaced: bool) -> Block {
    let mut metadata =
        Block::new("Names the object.").attribute("name", Attribute::required(Type::String, "Its name."));
    if is_namespaced {
        metadata = metadata
            .attribute("namespace", Attribute::optional(Type::String, "Its namespace, if not `default`."));
    }
    Block::new(description).block("metadata", Nested::at_most_one(metadata).required())
}

/// The same, for an object of any kind.
pub(super) fn about_any_kind(description: &'static str) -> Block {
    about_object(description, true)
        .attribute("api_version", Attribute::required(Type::String, "The object's API version."))
        .attribute("kind", Attribute::required(Type::String, "The object's kind."))
}
