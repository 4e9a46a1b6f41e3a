//! The fields of a kind, as the server's OpenAPI document has them.

use std::collections::BTreeSet;

use k8s::core::json::{entries, items, text};
use serde_json::Value as Json;

/// The type of one value.
#[derive(Clone)]
pub struct Node<'a> {
    definitions: &'a Json,
    pub schema: &'a Json,
    /// The name of its definition, or else of the field that has it, such as `io.k8s.api.core.v1.Container.image`.
    pub name: String,
}

impl<'a> Node<'a> {
    pub fn definition(definitions: &'a Json, name: &str) -> Self {
        Self { definitions, schema: &definitions[name], name: name.into() }
    }

    fn resolve(&self, schema: &'a Json, name: String) -> Self {
        match schema["$ref"].as_str().or_else(|| schema["allOf"][0]["$ref"].as_str()) {
            Some(reference) => Self::definition(self.definitions, reference.rsplit('/').next().unwrap()),
            None => Self { schema, name, ..*self },
        }
    }

    /// A field's name with that of this type.
    pub fn qualified(&self, field: &str) -> String {
        format!("{}.{field}", self.name)
    }

    pub fn field(&self, name: &str) -> Self {
        self.resolve(&self.schema["properties"][name], self.qualified(name))
    }

    /// The type of a list's items. Any other type stands for itself.
    pub fn item(&self) -> Self {
        if self.is_list() { self.resolve(&self.schema["items"], self.name.clone()) } else { self.clone() }
    }

    /// The type of a map's values.
    pub fn entry(&self) -> Self {
        self.resolve(&self.schema["additionalProperties"], self.name.clone())
    }

    pub fn is_list(&self) -> bool {
        self.schema["type"] == "array"
    }

    /// A CRD's own schema is recursive, and counts as one value.
    pub fn is_struct(&self) -> bool {
        self.schema["properties"].is_object() && !self.name.ends_with("JSONSchemaProps")
    }

    /// The fields that a user may write. Of metadata, those are labels and annotations.
    pub fn fields(&self) -> impl Iterator<Item = &'a str> {
        let is_metadata = self.name.ends_with(".ObjectMeta");
        let is_object = self.schema["x-kubernetes-group-version-kind"].is_array();
        let is_struct = self.is_struct();
        entries(&self.schema["properties"]).map(|(name, _)| name.as_str()).filter(move |name| match *name {
            "labels" | "annotations" if is_metadata => true,
            "apiVersion" | "kind" | "status" if is_object => false,
            _ => is_struct && !is_metadata,
        })
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        items(&self.schema["required"]).iter().map(text)
    }

    /// Adds the qualified name of each field in which two values of this type differ.
    pub fn find_changes(&self, one: &Json, other: &Json, found: &mut BTreeSet<String>) {
        if self.is_list() {
            let item = self.item();
            for index in 0..items(one).len().max(items(other).len()) {
                item.find_changes(&one[index], &other[index], found);
            }
        }
        for name in self.fields().filter(|name| one[name] != other[name]) {
            found.insert(self.qualified(name));
            self.field(name).find_changes(&one[name], &other[name], found);
        }
    }
}
