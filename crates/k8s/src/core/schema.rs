//! What is known of a kind's fields: from its OpenAPI document, and from the [quirks](super::quirks) of built-in
//! kinds that no document tells.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::json::{entries, items, text};
use super::{GroupKind, quirks};

const DEFINITION: &str = "kind";

/// One kind among the definitions of its API version.
#[derive(Clone, Debug, Default)]
pub struct KindSchema {
    group: String,
    kind: String,
    definitions: Arc<Json>,
    /// The name of the kind's definition; empty if there is none.
    name: String,
}

impl KindSchema {
    /// A kind of which only the quirks are known.
    pub fn unpublished(GroupKind(group, kind): GroupKind<'_>) -> Self {
        Self { group: group.into(), kind: kind.into(), ..Self::default() }
    }

    /// A kind among the `components.schemas` of an OpenAPI document.
    pub fn find(definitions: Arc<Json>, kind: GroupKind<'_>) -> Self {
        let found = find_definition(&definitions, kind);
        Self {
            name: found.map(|(name, _)| name.clone()).unwrap_or_default(),
            definitions,
            ..Self::unpublished(kind)
        }
    }

    /// A kind with a CRD's schema, or only the part of it that [`KindSchema::immutability_rules`] gave.
    pub fn with_rules(kind: GroupKind<'_>, rules: &Json) -> Self {
        if rules.is_null() {
            return Self::unpublished(kind);
        }
        Self {
            definitions: json!({DEFINITION: rules}).into(),
            name: DEFINITION.into(),
            ..Self::unpublished(kind)
        }
    }

    /// The part of a CRD's schema that says which fields of `live` cannot change; null if none.
    pub fn immutability_rules(&self, live: &Json) -> Json {
        self.root().rules(&[live], false).unwrap_or_default()
    }

    /// Whether the cluster has a document for the kind.
    pub fn is_published(&self) -> bool {
        !self.name.is_empty()
    }

    /// The schema of a whole object.
    pub fn root(&self) -> FieldSchema<'_> {
        FieldSchema {
            schema: self,
            node: &self.definitions[&self.name],
            definition: "",
            name: "",
            parent: "",
            is_within_atomic: false,
        }
    }
}

/// The schema of one field. Where nothing is declared, anything goes.
#[derive(Clone, Copy)]
pub struct FieldSchema<'a> {
    schema: &'a KindSchema,
    node: &'a Json,
    /// The name of the definition that the field refers to, if it does.
    definition: &'a str,
    /// The field's name. A list's items go by the list's.
    name: &'a str,
    /// The same for the field around it.
    parent: &'a str,
    is_within_atomic: bool,
}

impl<'a> FieldSchema<'a> {
    fn at(self, node: &'a Json) -> Self {
        let reference = node["$ref"].as_str().or_else(|| node["allOf"][0]["$ref"].as_str());
        match reference.and_then(|reference| reference.rsplit('/').next()) {
            Some(definition) => Self { node: &self.schema.definitions[definition], definition, ..self },
            None => Self { node, definition: "", ..self },
        }
    }

    /// The schema of a field, or of a map's entry.
    pub fn field(self, name: &'a str) -> Self {
        let node = self.node["properties"].get(name).unwrap_or(&self.node["additionalProperties"]);
        let is_within_atomic = self.is_within_atomic || self.node["x-kubernetes-map-type"] == "atomic";
        Self { name, parent: self.name, is_within_atomic, ..self.at(node) }
    }

    /// The schema of a list's items.
    pub fn item(self) -> Self {
        let is_within_atomic = self.is_within_atomic || self.list_keys().is_none();
        Self { is_within_atomic, ..self.at(&self.node["items"]) }
    }

    /// Whether it is inside a list or map that has one owner.
    pub(crate) fn is_within_atomic(self) -> bool {
        self.is_within_atomic
    }

    pub(crate) fn name(self) -> &'a str {
        self.name
    }

    pub(crate) fn group_kind(self) -> GroupKind<'a> {
        GroupKind(&self.schema.group, &self.schema.kind)
    }

    pub(crate) fn is_built_in(self) -> bool {
        self.group_kind().is_built_in()
    }

    pub(crate) fn is_published(self) -> bool {
        self.schema.is_published()
    }

    /// `string`, `integer`, `number`, `boolean`, `array` or `object`; empty if several would do.
    pub(crate) fn json_type(self) -> &'a str {
        self.node["type"]
            .as_str()
            .filter(|_| !self.is_quantity() && !self.is_int_or_string())
            .unwrap_or_default()
    }

    pub(crate) fn field_names(self) -> impl Iterator<Item = &'a str> {
        entries(&self.node["properties"]).map(|(name, _)| name.as_str())
    }

    pub(crate) fn refuses(self, name: &str) -> bool {
        self.is_struct()
            && self.node["properties"].get(name).is_none()
            && self.node["x-kubernetes-preserve-unknown-fields"] != true
            && !(self.node["x-kubernetes-embedded-resource"] == true
                && matches!(name, "apiVersion" | "kind" | "metadata"))
    }

    /// Whether null is one of its values.
    pub(crate) fn takes_null(self) -> bool {
        self.node["nullable"] == true || (self.node["type"].is_null() && !self.is_int_or_string())
    }

    pub(crate) fn is_struct(self) -> bool {
        // The one struct that has no fields.
        self.definition.ends_with(".CustomResourceSubresourceStatus")
            || self.node["properties"].is_object() && self.node["additionalProperties"].is_null()
    }

    /// Whether its keys are the user's own, as those of labels are.
    pub(crate) fn is_map(self) -> bool {
        self.node["additionalProperties"].is_object() || (!self.is_struct() && quirks::is_user_map(self.name))
    }

    pub(crate) fn is_quantity(self) -> bool {
        self.definition.ends_with(".resource.Quantity")
    }

    /// A CRD can only spell a quantity as a number or a string with a pattern.
    pub(crate) fn may_be_quantity(self) -> bool {
        self.is_quantity()
            || (self.is_int_or_string() && self.node["pattern"].is_string())
            || (!self.is_published() && quirks::is_quantity(self.parent, self.name))
    }

    pub(crate) fn is_int_or_string(self) -> bool {
        self.node["format"] == "int-or-string" || self.node["x-kubernetes-int-or-string"] == true
    }

    pub(crate) fn is_base64(self) -> bool {
        self.node["format"] == "byte"
    }

    /// Whether the server stores this block even when it is empty.
    pub(crate) fn is_kept_when_empty(self) -> bool {
        !self.is_built_in() || quirks::is_kept_when_empty(&self.schema.kind, self.parent, self.name)
    }

    /// Whether the server takes this value of the field as unset.
    pub(crate) fn is_dropped(self, value: &Json) -> bool {
        self.is_built_in() && !quirks::is_user_map(self.parent) && quirks::is_dropped(self.name, value)
    }

    /// What the server fills in for a field that `map`, a value of this schema, lacks.
    pub(crate) fn default_of(self, name: &str, map: &Json) -> Option<Json> {
        match self.is_built_in() {
            true if quirks::is_user_map(self.name) => None,
            true => quirks::default_of(&self.schema.kind, self.name, name, map),
            false => self.node["properties"][name].get("default").cloned(),
        }
    }

    /// The fields that tell a list's items apart: none for a set, and `None` for an atomic list.
    pub(crate) fn list_keys(self) -> Option<BTreeSet<String>> {
        let names = |names: &[Json]| names.iter().filter_map(Json::as_str).map(str::to_owned).collect();
        match self.node["x-kubernetes-list-type"].as_str() {
            Some("map") => Some(names(items(&self.node["x-kubernetes-list-map-keys"]))),
            Some("set") => Some(BTreeSet::new()),
            // Older servers mark some lists only for strategic merge.
            None if text(&self.node["x-kubernetes-patch-strategy"]).contains("merge") => {
                Some(names(std::slice::from_ref(&self.node["x-kubernetes-patch-merge-key"])))
            }
            _ => None,
        }
    }

    pub(crate) fn is_immutable(self) -> bool {
        forbids_changes(self.node)
    }

    /// The immutable fields among `values`, and the defaults inside them. Such a rule binds only a field that is set.
    fn rules(self, values: &[&Json], is_within_immutable: bool) -> Option<Json> {
        let is_immutable = self.is_immutable() && !values.is_empty();
        let is_within = is_within_immutable || is_immutable;
        if values.is_empty() && !is_within {
            return None;
        }
        let property = |name: &'a str| {
            let values: Vec<_> = values.iter().filter_map(|value| value.get(name)).collect();
            Some((name.to_owned(), self.field(name).rules(&values, is_within)?))
        };
        let properties: Map<_, _> = self.field_names().filter_map(property).collect();
        let list_items: Vec<_> = values.iter().flat_map(|value| items(value)).collect();
        let item = self.node.get("items").and_then(|_| self.item().rules(&list_items, is_within));

        let mut rules = Map::new();
        let mut keep = |key: &str, value: Option<Json>| rules.extend(value.map(|value| (key.into(), value)));
        keep("x-kubernetes-validations", is_immutable.then(|| json!([{"rule": "self == oldSelf"}])));
        keep("default", self.node.get("default").cloned());
        if item.is_some() || is_within {
            for key in ["x-kubernetes-list-type", "x-kubernetes-list-map-keys"] {
                keep(key, self.node.get(key).cloned());
            }
        }
        let leads_to_a_rule = is_immutable || item.is_some() || !properties.is_empty();
        keep("items", item);
        keep("properties", (!properties.is_empty()).then(|| properties.into()));
        (leads_to_a_rule || (is_within && !rules.is_empty())).then(|| rules.into())
    }
}

/// A kind's definition among the `components.schemas` of an OpenAPI document, with its name.
pub fn find_definition<'a>(definitions: &'a Json, kind: GroupKind<'_>) -> Option<(&'a String, &'a Json)> {
    entries(definitions).find(|(_, definition)| {
        items(&definition["x-kubernetes-group-version-kind"])
            .iter()
            .any(|each| GroupKind(text(&each["group"]), text(&each["kind"])) == kind)
    })
}

/// Whether a field's schema in a CRD forbids any change with the usual rule.
pub fn forbids_changes(schema: &Json) -> bool {
    items(&schema["x-kubernetes-validations"]).iter().any(|rule| {
        let rule: String = text(&rule["rule"]).split_whitespace().collect();
        rule == "self==oldSelf" || rule == "oldSelf==self"
    })
}

/// Takes the definitions out of an OpenAPI document, less their descriptions, which are most of its size.
pub(crate) fn take_definitions(document: &mut Json) -> Option<Json> {
    fn drop_descriptions(node: &mut Json) {
        if let Some(fields) = node.as_object_mut() {
            fields.retain(|name, value| !(name == "description" && value.is_string()));
            let schemas = fields.iter_mut().filter(|(name, _)| *name != "default");
            schemas.for_each(|(_, value)| drop_descriptions(value));
        }
    }
    let mut definitions = document.pointer_mut("/components/schemas")?.take();
    drop_descriptions(&mut definitions);
    Some(definitions)
}
