//! State that an older schema or another resource type stored.

use serde_json::{Value as Json, json};
use tfplugin::{Diagnostic, Moved, State, Type, Value};

use super::{conventions::KubernetesConventions, model::Typed, user_types::rows};
use k8s::core::{ApiKind, GroupKind, ObjectRef};
use shape::{Cardinality, Record, Table, ValueType};

/// Version 0 of the workloads had a container's limits and requests as blocks, not maps.
pub(super) fn upgrade_from_version_0(stored: &mut Json) {
    match stored {
        Json::Array(items) => items.iter_mut().for_each(upgrade_from_version_0),
        Json::Object(entries) => {
            for (name, value) in entries {
                if let ("limits" | "requests", Json::Array(blocks)) = (name.as_str(), &*value) {
                    let amounts = blocks.first().and_then(Json::as_object).into_iter().flatten();
                    *value = amounts
                        .filter(|(_, amount)| *amount != "")
                        .map(|(name, amount)| (name, amount.clone()))
                        .collect();
                } else {
                    upgrade_from_version_0(value);
                }
            }
        }
        _ => {}
    }
}

/// Clears each value in a block that its field can no longer hold, since a newer CRD has given the field another
/// type. The next plan writes the configured value.
pub(super) fn forget_retyped(table: &Table, shape: &str, block: &mut Json) {
    for field in &table.shape(shape).fields {
        let Some(value) = block.get_mut(&field.name).filter(|value| !value.is_null()) else { continue };
        let fits = match (field.shape(), &mut *value) {
            (Some(inner), Json::Array(items)) if items.iter().all(Json::is_object) => {
                items.iter_mut().for_each(|item| forget_retyped(table, inner, item));
                field.is_array() || items.len() <= 1
            }
            (Some(_), _) => false,
            (None, value) => holds(field.cardinality, &field.value_type, value),
        };
        if !fits {
            *value = Json::Null;
        }
    }
}

fn holds(cardinality: Cardinality, value_type: &ValueType, stored: &Json) -> bool {
    let is_scalar = |value: &Json| match value_type.scalar_type() {
        _ if value.is_null() => true,
        Type::Bool => value.is_boolean(),
        Type::Number => value.is_number(),
        _ => value.is_string(),
    };
    match (cardinality, stored) {
        (Cardinality::List | Cardinality::Set, Json::Array(items)) => items.iter().all(is_scalar),
        (Cardinality::Map, Json::Object(entries)) => entries.values().all(is_scalar),
        (Cardinality::One, value) => is_scalar(value),
        _ => false,
    }
}

/// The object of a `kubectl_manifest`, which gavinbunney's and alekc's providers store alike.
///
/// Only its id has the namespace if the YAML names none. The plural in that id is a guess, so it is not kept.
fn kubectl_object(Moved { type_name, stored, .. }: &Moved) -> Option<ObjectRef> {
    let text = |name: &str| stored[name].as_str().filter(|_| type_name == "kubectl_manifest");
    let namespace = match text("id")?.rsplit('/').collect::<Vec<_>>()[..] {
        [_, _, namespace, "namespaces", ..] => Some(namespace),
        _ => None,
    };
    let kind = ApiKind::new(text("api_version")?, text("kind")?, "", namespace.is_some());
    Some(kind.object(namespace.unwrap_or_default(), text("name")?))
}

/// The object that a typed resource or a `kubectl_manifest` on the `from` side of a `moved` block stands for.
pub(crate) fn moved_object(source: &Moved) -> Option<ObjectRef> {
    if let Some(object) = kubectl_object(source) {
        return Some(object);
    }
    let (name, row) = rows().resources.get_key_value(source.type_name.as_str())?;
    let typed = Typed::new(name, row);
    typed.behaviour.is_stored().then(|| typed.object(&Value::from_json(&source.stored)))
}

impl Typed {
    /// The state of a type of the same kind, or of a manifest, as ours.
    pub fn take_over(&self, source: Moved) -> Result<State, Diagnostic> {
        if source.type_name == "kubernetes_manifest" {
            return self.take_over_manifest(&source);
        }
        if let Some(object) = kubectl_object(&source) {
            let is_same_kind =
                self.behaviour.is_stored() && object.kind.group_kind() == self.row.group_kind();
            let named = json!({"metadata": {"name": object.name, "namespace": object.namespace}});
            let state = is_same_kind.then(|| self.skeleton(&self.object(&Value::from_json(&named))));
            return state.ok_or_else(|| source.refusal());
        }
        let row = rows().resources.get(source.type_name.as_str());
        let Some(row) = row.filter(|row| row.group_kind() == self.row.group_kind()) else {
            return Err(source.refusal());
        };
        // Where the arguments differ, the object is imported anew.
        if row.read_only || row.api_version != self.row.api_version {
            let mut state =
                self.skeleton(&row.object(self.row.api_version, &Value::from_json(&source.stored)));
            let kept = ["metadata", "timeouts", "wait", "wait_for_load_balancer"];
            let stored: Json = kept.iter().map(|name| (*name, source.stored[name].clone())).collect();
            state.value = Value::from_stored(&stored, &self.ty())?.with("id", &state.value["id"]);
            return Ok(state);
        }
        let mut stored = source.stored;
        if source.version < row.version {
            upgrade_from_version_0(&mut stored);
        }
        Ok(State { value: Value::from_stored(&stored, &self.ty())?, private: source.private })
    }

    fn take_over_manifest(&self, source: &Moved) -> Result<State, Diagnostic> {
        let read = |name: &str| {
            Value::from_stored(&source.stored[name], &Type::Dynamic).map(|value| value.to_json())
        };
        let live = match read("object")? {
            Json::Null => read("manifest")?,
            object => object,
        };
        if !self.behaviour.is_stored() || GroupKind::of(&live) != self.row.group_kind() {
            return Err(source.refusal());
        }
        let skeleton = self.skeleton(&self.object(&Value::from_json(&json!({"metadata": live["metadata"]}))));
        // What the manifest knew serves a plan without a refresh. A refresh still takes the whole object.
        let conventions = KubernetesConventions::new(self.row, None);
        let (mut value, _) = conventions.mapping().refresh(&skeleton.value, &Record::importing(), &live);
        self.behaviour.tidy(&skeleton.value, &mut value);
        Ok(State { value, ..skeleton })
    }

    fn ty(&self) -> Type {
        self.block().implied_type()
    }
}
