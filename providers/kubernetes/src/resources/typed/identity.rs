//! The ways that an object is named: its metadata, its id and its identity.

use tfplugin::{Diagnostic, IdentitySchema, Import, Path, Value};

use super::tables::Row;
use k8s::core::ObjectRef;

/// Where a value's metadata is. One inherited type has it as an object, not a list of one.
pub(super) fn metadata_path(value: &Value) -> Path {
    let path = Path::new("metadata");
    if matches!(value["metadata"], Value::Object(_)) { path } else { path.index(0) }
}

pub(super) fn metadata(value: &Value) -> &Value {
    value.at(&metadata_path(value))
}

/// `namespace/name`, or the name alone for a cluster-wide kind.
pub(super) fn id(object: &ObjectRef) -> String {
    object
        .namespace
        .as_ref()
        .map_or_else(|| object.name.clone(), |namespace| format!("{namespace}/{}", object.name))
}

impl Row {
    /// The object that a plan or state is about. Its name is empty until one is generated.
    pub fn object(&self, api_version: &str, value: &Value) -> ObjectRef {
        let id = value["id"].as_str().unwrap_or_default();
        let (namespace, name) = id.split_once('/').unwrap_or(("default", id));
        let part = |name: &str| metadata(value)[name].as_text();
        self.api_kind(api_version)
            .object(part("namespace").unwrap_or(namespace), part("name").unwrap_or(name))
    }

    pub fn identity_schema(&self) -> IdentitySchema {
        IdentitySchema {
            version: self.identity_version.unwrap_or_default(),
            required: vec!["api_version", "kind", "name"],
            optional: self.namespaced.then_some("namespace").into_iter().collect(),
        }
    }

    pub fn identity(&self, state: &Value) -> Value {
        let object = self.object(self.api_version, state);
        let parts = [("api_version", self.api_version), ("kind", self.kind), ("name", &object.name)];
        Value::object(
            parts.into_iter().chain(object.namespace.as_deref().map(|namespace| ("namespace", namespace))),
        )
    }

    /// The object that an import names.
    pub fn imported(&self, import: &Import) -> Result<ObjectRef, Diagnostic> {
        let (namespace, name) = match import {
            Import::Identity(identity) if identity["kind"].as_str() != Some(self.kind) => {
                let detail =
                    format!("This resource type is for the kind {} in {}.", self.kind, self.api_version);
                return Err(Diagnostic::error("The identity is of another kind", detail));
            }
            Import::Identity(identity) => (
                identity["namespace"].as_text().unwrap_or("default"),
                identity["name"].as_str().unwrap_or_default(),
            ),
            Import::Id(id) if self.namespaced => id.trim().split_once('/').unwrap_or_default(),
            Import::Id(id) => ("default", id.trim()),
        };
        if namespace.is_empty() || name.is_empty() || name.contains('/') {
            let form =
                if self.namespaced { "its namespace and name, such as shop/web" } else { "its name alone" };
            return Err(Diagnostic::error(
                "Invalid import id",
                format!("The id of a {} is {form}.", self.kind),
            ));
        }
        Ok(self.api_kind(self.api_version).object(namespace, name))
    }
}
