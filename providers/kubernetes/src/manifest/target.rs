//! Which object a manifest or a state stands for.

use serde_json::{Value as Json, json};
use tfplugin::{Diagnostic, Value};

use super::Context;
use crate::cluster::ObjectRef;

/// An object's name in full. A part that is absent or unknown is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Target {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Target {
    pub fn of(object: &Value) -> Self {
        let text = |value: &Value| match value.as_number() {
            Some(number) => number.to_string(),
            None => value.as_str().unwrap_or_default().to_owned(),
        };
        Self {
            api_version: text(&object["apiVersion"]),
            kind: text(&object["kind"]),
            namespace: text(&object["metadata"]["namespace"]),
            name: text(&object["metadata"]["name"]),
        }
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group() == group && self.kind == kind
    }

    pub fn is_secret(&self) -> bool {
        self.is("", "Secret")
    }

    /// An object with nothing but its name.
    pub fn stub(&self) -> Json {
        let mut stub =
            json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": {"name": self.name}});
        if !self.namespace.is_empty() {
            stub["metadata"]["namespace"] = self.namespace.as_str().into();
        }
        stub
    }

    pub fn identity(&self) -> Value {
        let Self { api_version, kind, namespace, name } = self;
        let parts = [("api_version", api_version), ("kind", kind), ("namespace", namespace), ("name", name)];
        Value::object(parts.map(|(part, text)| (part, Some(text.as_str()).filter(|text| !text.is_empty()))))
    }

    /// Points a diagnostic at the manifest. Not at a Secret's, since the CLI would print its source.
    pub fn blame(&self, diagnostic: Diagnostic) -> Diagnostic {
        if self.is_secret() { diagnostic } else { diagnostic.at("manifest") }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.namespace.as_str(), self.name.as_str()) {
            (_, "") => write!(f, "the {}", self.kind),
            ("", name) => write!(f, "{} {name:?}", self.kind),
            (namespace, name) => write!(f, "{} {:?}", self.kind, format!("{namespace}/{name}")),
        }
    }
}

impl Context<'_> {
    /// Where the object is, in another API version if its own is served no more. `None` if the kind is gone.
    pub(super) async fn locate(&self, target: &Target) -> Result<Option<ObjectRef>, Diagnostic> {
        let (cluster, call, deadline) = (self.connection.cluster()?, self.call, &self.deadline);
        let kind = match cluster.resolve(call, deadline, &target.api_version, &target.kind).await? {
            Some(kind) => Some(kind),
            None => cluster.resolve_any_version(call, deadline, target.group(), &target.kind).await?,
        };
        Ok(match kind {
            Some(kind) => Some(kind.object(&self.namespace(target).await?, &target.name)),
            None => None,
        })
    }

    /// The object as it is now, if it exists.
    pub(super) async fn fetch(&self, target: &Target) -> Result<Option<Json>, Diagnostic> {
        let Some(object) = self.locate(target).await? else { return Ok(None) };
        Ok(self.connection.cluster()?.get(self.call, &self.deadline, &object).await?)
    }

    /// The target's namespace, or else the context's.
    pub(super) async fn namespace(&self, target: &Target) -> Result<String, Diagnostic> {
        match target.namespace.as_str() {
            "" => Ok(self.connection.cluster()?.default_namespace().await?),
            namespace => Ok(namespace.to_owned()),
        }
    }
}
