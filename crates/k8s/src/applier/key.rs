//! The name of an object within a set.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::core::{GroupKind, ObjectId};

/// `Kind[.group]/[namespace/]name`. It has no version, since an object is the same in all of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(String);

impl Key {
    /// The key of an object.
    pub fn of(id: &ObjectId) -> Self {
        let GroupKind(group, kind) = id.group_kind();
        let kind = if group.is_empty() { kind.into() } else { format!("{kind}.{group}") };
        match id.namespace.as_str() {
            "" => Self(format!("{kind}/{}", id.name)),
            namespace => Self(format!("{kind}/{namespace}/{}", id.name)),
        }
    }

    /// The key of a Namespace.
    pub fn namespace_named(name: &str) -> Self {
        Self(format!("Namespace/{name}"))
    }

    /// The key of the same kind and name in another namespace, or in none.
    #[must_use]
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self::of(&ObjectId { namespace: namespace.into(), ..self.id(&format!("{}/", self.group_kind().0)) })
    }

    /// As it is written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The object's kind.
    pub fn group_kind(&self) -> GroupKind<'_> {
        let kind = self.0.split('/').next().unwrap_or_default();
        let (kind, group) = kind.split_once('.').unwrap_or((kind, ""));
        GroupKind(group, kind)
    }

    /// Empty for a cluster-wide kind.
    pub fn namespace(&self) -> &str {
        self.0
            .rsplit_once('/')
            .and_then(|(rest, _)| rest.split_once('/'))
            .map_or("", |(_, namespace)| namespace)
    }

    /// The object's name.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The object in one version of its group.
    pub fn id(&self, api_version: &str) -> ObjectId {
        ObjectId {
            api_version: api_version.into(),
            kind: self.group_kind().1.into(),
            namespace: self.namespace().into(),
            name: self.name().into(),
        }
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id("").fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_leads_back_to_its_object() {
        for (id, text) in [
            ("apiVersion=v1,kind=Secret,namespace=a,name=b.c", "Secret/a/b.c"),
            ("apiVersion=x.test/v2,kind=Role,name=system:b", "Role.x.test/system:b"),
        ] {
            let id = ObjectId::parse(id).unwrap();
            let key = Key::of(&id);
            assert_eq!((key.as_str(), key.group_kind()), (text, id.group_kind()));
            assert_eq!(key.id(&id.api_version), id);
        }
    }
}
