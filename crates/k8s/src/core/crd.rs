//! Judging a custom resource by a CRD that the cluster may not have yet.

use serde_json::Value as Json;

use super::GroupKind;
use super::body::writable;
use super::conform::faults;
use super::json::{items, text};
use super::schema::KindSchema;

/// The schema of each version that a CRD serves.
pub struct Crd {
    group: String,
    kind: String,
    versions: Vec<(String, KindSchema)>,
}

impl Crd {
    /// From a CustomResourceDefinition.
    pub fn new(definition: &Json) -> Self {
        let spec = &definition["spec"];
        let kind = GroupKind(text(&spec["group"]), text(&spec["names"]["kind"]));
        let version = |version: &Json| {
            let schema = KindSchema::with_rules(kind, &version["schema"]["openAPIV3Schema"]);
            (format!("{}/{}", kind.0, text(&version["name"])), schema)
        };
        let served = items(&spec["versions"]).iter().filter(|version| version["served"] != false);
        Self { group: kind.0.into(), kind: kind.1.into(), versions: served.map(version).collect() }
    }

    /// The kind that it defines.
    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind(&self.group, &self.kind)
    }

    /// Each part of an object of its kind that it would refuse or drop. None quotes a value.
    pub fn faults(&self, object: &Json) -> Vec<String> {
        let Some((_, schema)) = self.versions.iter().find(|(version, _)| object["apiVersion"] == **version)
        else {
            let served: Vec<_> = self.versions.iter().map(|(version, _)| version.as_str()).collect();
            return vec![format!("apiVersion: it serves only [{}]", served.join(", "))];
        };
        let mut fields = writable(object);
        if let Some(fields) = fields.as_object_mut() {
            fields.retain(|name, _| !matches!(name.as_str(), "apiVersion" | "kind" | "metadata"));
        }
        faults(&mut fields, schema.root())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_object_is_held_to_the_schema_of_its_version() {
        let spec = json!({"type": "object", "properties": {
            "email": {"type": "string"},
            "port": {"x-kubernetes-int-or-string": true},
            "size": {"type": "integer"},
            "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"a": {}}},
            "pod": {"type": "object", "x-kubernetes-embedded-resource": true, "properties": {"spec": {}}},
        }});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        let versions = json!([{"name": "v1", "schema": schema}, {"name": "v0", "served": false}]);
        let crd =
            Crd::new(&json!({"spec": {"group": "a.test", "names": {"kind": "A"}, "versions": versions}}));
        let faults = |version: &str, spec: Json| {
            crd.faults(&json!({"apiVersion": version, "kind": "A", "metadata": {"name": "a"}, "spec": spec}))
        };
        let good =
            json!({"port": "80", "extra": {"b": 1}, "pod": {"kind": "Pod", "metadata": {}}, "gone": null});
        assert_eq!(faults("a.test/v1", good), [""; 0]);
        assert_eq!(
            faults("a.test/v1", json!({"emial": "a", "size": "3"})),
            [
                "spec.emial: unknown field; did you mean email?",
                "spec.size: expected an integer, but got a string"
            ]
        );
        assert_eq!(faults("a.test/v0", json!({})), ["apiVersion: it serves only [a.test/v1]"]);
    }
}
