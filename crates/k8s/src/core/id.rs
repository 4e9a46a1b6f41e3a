//! An object's name as a user writes it, before the cluster has been asked about its kind.

use std::fmt;

use base::UNKNOWN;
use serde_json::{Value as Json, json};

use super::json::to_text;
use super::{GroupKind, ObjectRef};

/// An object's name in full. A part that is absent or unknown is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId {
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// Empty for the default one, or for a cluster-wide kind.
    pub namespace: String,
    /// Empty until it is generated.
    pub name: String,
}

/// Why text is no import id.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0}. Write it as apiVersion=apps/v1,kind=Deployment,namespace=shop,name=web, and leave the namespace out for \
     a cluster-wide kind."
)]
pub struct BadId(String);

impl ObjectId {
    /// The name that an object or a manifest gives itself.
    pub fn of(object: &Json) -> Self {
        let part = |value: &Json| match value {
            Json::String(_) | Json::Number(_) if value != UNKNOWN => to_text(value),
            _ => String::new(),
        };
        Self {
            api_version: part(&object["apiVersion"]),
            kind: part(&object["kind"]),
            namespace: part(&object["metadata"]["namespace"]),
            name: part(&object["metadata"]["name"]),
        }
    }

    /// Reads an [`ObjectId::import_id`], whose parts may come in any order.
    pub fn parse(id: &str) -> Result<Self, BadId> {
        let parts = id.split(',').map(|part| {
            part.split_once('=').ok_or_else(|| BadId(format!("{part:?} is not a key and a value")))
        });
        Self::from_parts(parts.collect::<Result<Vec<_>, _>>()?)
    }

    /// From the keys and values of an import id or an identity.
    pub fn from_parts<'a>(parts: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, BadId> {
        let mut id = Self::default();
        for (key, value) in parts {
            let part = match key.trim() {
                "apiVersion" | "api_version" => &mut id.api_version,
                "kind" => &mut id.kind,
                "namespace" => &mut id.namespace,
                "name" => &mut id.name,
                other => return Err(BadId(format!("The key {other:?} is unknown"))),
            };
            *part = value.trim().into();
        }
        let needed = [("apiVersion", &id.api_version), ("kind", &id.kind), ("name", &id.name)];
        match needed.iter().find(|(_, value)| value.is_empty()) {
            Some((key, _)) => Err(BadId(format!("It has no {key}"))),
            None => Ok(id),
        }
    }

    /// As hashicorp/kubernetes spells it in the ids of its partial resources.
    pub fn import_id(&self) -> String {
        let Self { api_version, kind, namespace, name } = self;
        let id = format!("apiVersion={api_version},kind={kind},name={name}");
        if namespace.is_empty() { id } else { format!("{id},namespace={namespace}") }
    }

    /// Its kind, in any version.
    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind::new(&self.api_version, &self.kind)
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
}

impl From<&ObjectRef> for ObjectId {
    fn from(object: &ObjectRef) -> Self {
        Self {
            api_version: object.kind.api_version(),
            kind: object.kind.kind.clone(),
            namespace: object.namespace.clone().unwrap_or_default(),
            name: object.name.clone(),
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.namespace.as_str(), self.name.as_str()) {
            (_, "") => write!(f, "the {}", self.kind),
            ("", name) => write!(f, "{} {name:?}", self.kind),
            (namespace, name) => write!(f, "{} {:?}", self.kind, format!("{namespace}/{name}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_read_in_any_order_and_a_bad_one_is_explained() {
        let parse = |id: &str| ObjectId::parse(id).map_err(|error| error.to_string());
        let found = parse("name=a:b=c, kind=ClusterRole,apiVersion=rbac.authorization.k8s.io/v1").unwrap();
        assert_eq!((found.name.as_str(), found.group_kind().0), ("a:b=c", "rbac.authorization.k8s.io"));
        assert_eq!(parse(&found.import_id()).unwrap(), found);
        assert!(parse("shop/web").unwrap_err().starts_with("\"shop/web\" is not a key and a value"));
        assert!(parse("apiVersion=v1,name=a").unwrap_err().starts_with("It has no kind"));
        assert!(parse("ns=a").unwrap_err().starts_with("The key \"ns\" is unknown"));
    }
}
