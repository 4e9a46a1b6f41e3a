//! Which object a partial resource is about, and where in it things are.

use serde_json::{Value as Json, json};
use tfplugin::Value;

/// An object's name as it was written. The namespace may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Address {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Address {
    pub fn new(api_version: &str, kind: &str, metadata: &Value) -> Self {
        let (namespace, name) = (text(&metadata["namespace"]).into(), text(&metadata["name"]).into());
        Self { api_version: api_version.into(), kind: kind.into(), namespace, name }
    }

    /// From the arguments `api_version`, `kind` and `metadata`.
    pub fn of(resource: &Value) -> Self {
        Self::new(text(&resource["api_version"]), text(&resource["kind"]), &resource["metadata"][0])
    }

    /// Reads an [`Address::id`], whose parts may come in any order.
    pub fn parse(id: &str) -> Option<Self> {
        let part = |key| id.split(',').find_map(|part| part.trim().strip_prefix(key)).map(str::to_owned);
        Some(Self {
            api_version: part("apiVersion=")?,
            kind: part("kind=")?,
            namespace: part("namespace=").unwrap_or_default(),
            name: part("name=")?,
        })
    }

    pub fn id(&self) -> String {
        let Self { api_version, kind, namespace, name } = self;
        let id = format!("apiVersion={api_version},kind={kind},name={name}");
        if namespace.is_empty() { id } else { format!("{id},namespace={namespace}") }
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The path to its pod template.
    pub fn template(&self) -> &'static [&'static str] {
        match self.kind.as_str() {
            "CronJob" => &["spec", "jobTemplate", "spec", "template"],
            _ => &["spec", "template"],
        }
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn at<'a>(object: &'a Json, path: &[&str]) -> &'a Json {
    path.iter().fold(object, |object, name| &object[name])
}

/// Sets the field at `path`, with a map for each step on the way.
pub(super) fn put(object: &mut Json, path: &[&str], value: Json) {
    let field = path.iter().fold(object, |object, name| {
        if !object.is_object() {
            *object = json!({});
        }
        &mut object[name]
    });
    *field = value;
}
