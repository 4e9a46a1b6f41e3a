//! Names for kinds and objects, and the URL paths that they stand for.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use super::GroupKind;
use super::group_kind::split_api_version;

/// Everything but the unreserved characters of a URL, and the colon of names like `system:node`.
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

/// One kind of object in one version of its API group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ApiKind {
    /// Empty for the core group.
    pub group: String,
    /// Such as `v1`.
    pub version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// The kind's name in URLs and in RBAC rules, such as `deployments`.
    pub plural: String,
    /// Whether its objects live in a namespace.
    pub namespaced: bool,
}

impl ApiKind {
    /// A kind whose facts are known without asking the cluster.
    pub fn new(api_version: &str, kind: &str, plural: &str, namespaced: bool) -> Self {
        let (group, version) = split_api_version(api_version);
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            plural: plural.into(),
            namespaced,
        }
    }

    /// The value of an object's `apiVersion`.
    pub fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.clone(),
            group => format!("{group}/{}", self.version),
        }
    }

    /// Names an object of this kind. A cluster-wide kind ignores the namespace.
    pub fn object(&self, namespace: &str, name: &str) -> ObjectRef {
        ObjectRef {
            kind: self.clone(),
            namespace: self.namespaced.then(|| namespace.into()),
            name: name.into(),
        }
    }

    /// The path of the objects in one namespace, or in all.
    pub(crate) fn path(&self, namespace: Option<&str>) -> String {
        let (root, plural) = (group_version_path(&self.group, &self.version), escape(&self.plural));
        match namespace.filter(|_| self.namespaced) {
            Some(namespace) => format!("{root}/namespaces/{}/{plural}", escape(namespace)),
            None => format!("{root}/{plural}"),
        }
    }

    /// The objects in a list of this kind, with the `apiVersion` and `kind` that a list leaves out.
    pub(crate) fn take_items(&self, list: &mut Json) -> Vec<Json> {
        let Json::Array(mut items) = list["items"].take() else { return Vec::new() };
        items.retain(Json::is_object);
        for item in &mut items {
            item["apiVersion"] = self.api_version().into();
            item["kind"] = self.kind.as_str().into();
        }
        items
    }

    /// The kind in any version.
    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind(&self.group, &self.kind)
    }

    /// Pods, which every cluster serves.
    pub fn pods() -> Self {
        Self::new("v1", "Pod", "pods", true)
    }

    /// Service accounts, likewise.
    pub fn service_accounts() -> Self {
        Self::new("v1", "ServiceAccount", "serviceaccounts", true)
    }

    /// CRDs.
    pub fn definitions() -> Self {
        Self::new("apiextensions.k8s.io/v1", GroupKind::CRD.1, "customresourcedefinitions", false)
    }

    /// Events.
    pub fn events() -> Self {
        Self::new("v1", "Event", "events", true)
    }

    /// Namespaces.
    pub fn namespaces() -> Self {
        Self::new("v1", "Namespace", "namespaces", false)
    }

    /// Secrets.
    pub fn secrets() -> Self {
        Self::new("v1", "Secret", "secrets", true)
    }
}

/// One object, which may or may not exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectRef {
    /// Its kind, in the version to read and write it in.
    pub kind: ApiKind,
    /// `None` for a cluster-wide kind.
    pub namespace: Option<String>,
    /// Its `metadata.name`.
    pub name: String,
}

impl ObjectRef {
    /// The same object under the name that `live` has, which may have been generated.
    #[must_use]
    pub fn named_as(&self, live: &Json) -> Self {
        Self { name: live["metadata"]["name"].as_str().unwrap_or(&self.name).into(), ..self.clone() }
    }

    pub(crate) fn path(&self) -> String {
        format!("{}/{}", self.kind.path(self.namespace.as_deref()), escape(&self.name))
    }

    /// Says why no object can have this name. Such a name must not be sent, since its path would
    /// address something else: an empty one stands for every object of the kind.
    pub(crate) fn name_error(&self) -> Option<String> {
        let namespace = self.kind.namespaced.then(|| ("namespace", self.namespace.as_deref().unwrap_or("")));
        let mut parts = namespace.into_iter().chain([("name", self.name.as_str())]);
        parts.find_map(|(part, text)| match text {
            "" => Some(format!("Its {part} is empty.")),
            "." | ".." => Some(format!("Its {part} may not be {text:?}.")),
            _ if text.contains(['/', '%']) => Some(format!("Its {part} may not contain \"/\" or \"%\".")),
            _ => None,
        })
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} \"{namespace}/{}\"", self.kind.kind, self.name),
            None => write!(f, "{} \"{}\"", self.kind.kind, self.name),
        }
    }
}

pub(crate) fn group_version_path(group: &str, version: &str) -> String {
    match group {
        "" => format!("/api/{}", escape(version)),
        group => format!("/apis/{}/{}", escape(group), escape(version)),
    }
}

/// Makes any text safe as one path segment or one query value.
pub(crate) fn escape(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, RESERVED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_follow_group_and_scope() {
        let deployments = ApiKind::new("apps/v1", "Deployment", "deployments", true);
        assert_eq!(deployments.object("shop", "web").path(), "/apis/apps/v1/namespaces/shop/deployments/web");
        assert_eq!(deployments.path(None), "/apis/apps/v1/deployments");
        let nodes = ApiKind::new("v1", "Node", "nodes", false);
        assert_eq!(nodes.object("ignored", "a").path(), "/api/v1/nodes/a");
    }

    #[test]
    fn a_name_stays_one_path_segment() {
        let roles = ApiKind::new("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", false);
        assert!(roles.object("", "system:a b?c#é").path().ends_with("/system:a%20b%3Fc%23%C3%A9"));
    }

    #[test]
    fn names_that_would_address_something_else_are_refused() {
        let secrets = ApiKind::new("v1", "Secret", "secrets", true);
        for (namespace, name) in [("a", ""), ("", "b"), ("a", ".."), ("a/secrets/b", "c"), ("a", "%2F")] {
            assert!(secrets.object(namespace, name).name_error().is_some(), "{namespace} {name}");
        }
        assert_eq!(secrets.object("a", "b.c").name_error(), None);
    }
}
