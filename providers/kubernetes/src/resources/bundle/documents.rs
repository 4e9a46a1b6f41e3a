//! From text to the objects that it describes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use k8s::core::body::writable;
use k8s::core::compare::decoded;
use k8s::core::field_path::pointer;
use k8s::core::json::{put, text};
use k8s::core::ordering::Placement;
use k8s::core::quirks::LAST_APPLIED;
use k8s::core::{GroupKind, ObjectId};
use kubeyaml::Node;
use serde_json::Value as Json;

use super::digest::digest;
use super::key::Key;
use super::owner::Owner;
use super::selector::ca_bundles;
use super::source::Text;
use crate::resources::shared::yaml_objects::{self, NotAnObject, flatten};

const MAX_OBJECTS: usize = 10_000;
/// The API server reads no larger request.
const MAX_OBJECT_BYTES: usize = 3 << 20;

/// One object as it was written.
pub(super) struct Document {
    /// Its file, document and line.
    pub place: String,
    pub id: ObjectId,
    pub placement: Placement,
    /// Its fields as JSON text, which takes a fraction of a tree's memory.
    pub json: String,
    /// For a CRD, the group and kind that it defines, and whether that is namespaced.
    pub defines: Option<((String, String), bool)>,
}

impl From<NotAnObject> for String {
    fn from(error: NotAnObject) -> Self {
        format!("{error}.")
    }
}

/// Every object that an apply may write. The error says where the first mistake is.
pub(super) fn parse(texts: Vec<Text>) -> Result<Vec<Document>, String> {
    let mut documents = Vec::new();
    for Text { origin, bytes } in texts {
        let invalid = |error| format!("{origin}: {error}.");
        for document in kubeyaml::documents(&kubeyaml::text(&bytes).map_err(invalid)?).map_err(invalid)? {
            let kubeyaml::Document { position, value } = document.map_err(invalid)?;
            let place = format!("{origin}, {position}");
            if yaml_objects::is_empty(&value) {
                continue;
            }
            if value
                .get("apiVersion")
                .and_then(Node::as_str)
                .is_some_and(|it| it.starts_with("kustomize.config.k8s.io/"))
            {
                return Err(format!(
                    "{place} is a kustomization. To build it, give its own folder as `path`."
                ));
            }
            flatten::<String>(&place, &value, &mut |place, object| {
                documents.extend(
                    Some(Document::new(place, object)?).filter(|found| found.placement.is_ever_written()),
                );
                if documents.len() > MAX_OBJECTS {
                    return Err(format!(
                        "It has more than {MAX_OBJECTS} objects. Split it into several bundles."
                    ));
                }
                Ok(())
            })?;
        }
    }
    if documents.is_empty() {
        return Err("It has no objects. To delete all of a bundle's objects, destroy the bundle.".into());
    }
    Ok(documents)
}

/// Stands for the objects, whatever their order, files and comments.
pub(super) fn fingerprint(documents: &[Document]) -> String {
    let mut digests: Vec<_> = documents.iter().map(|document| digest(&[&document.json])).collect();
    digests.sort();
    digest(&[&digests.concat()])
}

impl Document {
    fn new(place: &str, object: &Node) -> Result<Self, String> {
        if object.min_json_len() > MAX_OBJECT_BYTES {
            return Err(format!("{place}: the object is over 3 MiB, which Kubernetes does not accept."));
        }
        let mut body = writable(&with_empty_entries(object.to_json()));
        let placement = Placement::of(&body).map_err(|error| format!("{place}: {error}."))?;
        // A hook's last run is deleted before its next, so one name serves them all.
        if placement.hook.is_some() && body["metadata"]["name"].is_null() {
            let name = text(&body["metadata"]["generateName"]).trim_end_matches(['-', '.']).to_owned();
            put(&mut body, &["metadata", "name"], name.into());
        }
        if let Some(problem) = problem(&body).filter(|_| placement.is_ever_written()) {
            return Err(format!("{place}: {problem}."));
        }
        let (id, spec) = (ObjectId::of(&body), &body["spec"]);
        let defines = (id.group_kind() == GroupKind::CRD).then(|| {
            ((text(&spec["group"]).into(), text(&spec["names"]["kind"]).into()), spec["scope"] != "Cluster")
        });
        normalize(&Key::of(&id), &mut body);
        Ok(Self { place: place.into(), id, placement, json: body.to_string(), defines })
    }
}

/// The server reads `key:` with no value as an empty text. To Terraform's other resources a null is no entry.
fn with_empty_entries(mut object: Json) -> Json {
    if matches!(GroupKind::of(&object), GroupKind::SECRET | GroupKind("", "ConfigMap")) {
        for name in ["binaryData", "data", "stringData"] {
            let entries = object
                .get_mut(name)
                .and_then(Json::as_object_mut)
                .into_iter()
                .flat_map(|map| map.values_mut());
            entries.filter(|value| value.is_null()).for_each(|value| *value = "".into());
        }
    }
    object
}

fn problem(body: &Json) -> Option<String> {
    let metadata = &body["metadata"];
    if text(&metadata["name"]).is_empty() && metadata["generateName"].is_string() {
        return Some("only a hook may have `generateName` in place of `metadata.name`".into());
    }
    let namespace = Some(("metadata.namespace", &metadata["namespace"]));
    let names =
        [("apiVersion", &body["apiVersion"]), ("kind", &body["kind"]), ("metadata.name", &metadata["name"])];
    for (field, value) in
        names.into_iter().chain(namespace.filter(|(_, value)| !value.is_null() && *value != ""))
    {
        let forbidden: &[char] = match field {
            "apiVersion" => &[],
            "kind" => &['/', '.'],
            _ => &['/', '%'],
        };
        match value {
            Json::String(text) if text.contains(forbidden) => {
                return Some(format!("`{field}` may not contain any of {forbidden:?}"));
            }
            Json::String(text) if !text.is_empty() => {}
            Json::String(_) | Json::Null => return Some(format!("it needs `{field}`")),
            _ => return Some(format!("`{field}` must be text, so put it in quotes")),
        }
    }
    let is_no_map = |name: &&str| !metadata[*name].is_null() && !metadata[*name].is_object();
    ["labels", "annotations"]
        .into_iter()
        .find(is_no_map)
        .map(|name| format!("`metadata.{name}` must be a map"))
}

/// Takes out what a tool or a controller writes, which would otherwise be drift in every plan.
fn normalize(key: &Key, body: &mut Json) {
    Owner::unmark(body);
    if let Some(Json::Object(annotations)) = body.pointer_mut("/metadata/annotations") {
        annotations.remove(LAST_APPLIED);
    }
    match key.group_kind() {
        GroupKind("rbac.authorization.k8s.io", "ClusterRole") if body["aggregationRule"].is_object() => {
            body["rules"] = Json::Null;
        }
        // The server stores the bytes, and so drops the line breaks that `base64` adds.
        GroupKind::SECRET => {
            for value in body
                .get_mut("data")
                .and_then(Json::as_object_mut)
                .into_iter()
                .flat_map(|data| data.values_mut())
            {
                if let Some(bytes) = decoded(value) {
                    *value = BASE64_STANDARD.encode(bytes).into();
                }
            }
            return;
        }
        GroupKind::CRD | GroupKind("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => {
            // Vendors leave nothing there, or a line break in base64.
            for path in ca_bundles(key, body) {
                if let Some(bundle) = body.pointer_mut(&pointer(path)).filter(|ca| *ca == "Cg==" || *ca == "")
                {
                    *bundle = Json::Null;
                }
            }
        }
        _ => return,
    }
    *body = writable(body);
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn parsed(yaml: &str) -> Result<Vec<Document>, String> {
        parse(vec![Text { origin: "a.yaml".into(), bytes: yaml.into() }])
    }

    const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";

    #[test]
    fn a_mistake_is_placed_by_file_document_and_line() {
        for (second, expected) in [
            ("a: b: c", "a.yaml: document 2, line 3: "),
            ("just text", "a.yaml, document 2, line 3 is not a Kubernetes manifest"),
            ("{apiVersion: v1, kind: Pod, metadata: {}}", "line 3: it needs `metadata.name`"),
            ("{apiVersion: v1, kind: Pod, metadata: 3}", "line 3: it needs `metadata.name`"),
            ("{apiVersion: v1, kind: Pod, metadata: {generateName: a-}}", "only a hook"),
            (
                "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: no}}",
                "`metadata.namespace` must be text",
            ),
            ("{apiVersion: v1, kind: Pod, metadata: {name: a/b}}", "may not contain"),
            (
                "{apiVersion: v1, kind: Pod, metadata: {name: a, labels: [b]}}",
                "`metadata.labels` must be a map",
            ),
            (
                "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: 7, metadata: {}}]}",
                "items[0]: `kind`",
            ),
            ("{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}", "give its own folder"),
        ] {
            let error = parsed(&format!("{MAP}\n---\n{second}")).err().unwrap();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn nothing_to_apply_and_too_much_are_both_refused() {
        let test = "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: test}}}";
        for yaml in ["", "# nothing\n---\n{}", test] {
            assert!(parsed(yaml).err().unwrap().starts_with("It has no objects"));
        }
        assert!(
            parsed(&format!("{MAP}\n---\n").repeat(MAX_OBJECTS + 1))
                .err()
                .unwrap()
                .contains("more than 10000")
        );
        let large = MAP.replace("}}", &format!("}}, data: {{a: {}}}}}", "x".repeat(MAX_OBJECT_BYTES)));
        assert!(parsed(&large).err().unwrap().contains("line 1: the object is over 3 MiB"));
    }

    #[test]
    fn the_fingerprint_ignores_how_the_file_was_saved() {
        let other = MAP.replace("name: a", "name: b");
        let of = |yaml: String| fingerprint(&parsed(&yaml).unwrap());
        assert_eq!(
            of(format!("{MAP}\n---\n{other}")),
            of(format!("\u{feff}# b\r\n{other}\r\n---\r\n{MAP}\r\n---\r\n"))
        );
        assert_ne!(of(MAP.into()), of(other));
    }

    #[test]
    fn a_key_with_no_value_is_an_empty_entry() {
        let documents =
            parsed("apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  password:\n").unwrap();
        assert!(documents[0].json.contains(r#""data":{"password":""}"#));
    }

    #[test]
    fn placeholders_for_controllers_are_not_written() {
        let yaml = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}, \
                    aggregationRule: {}, rules: []}\n---\n{apiVersion: admissionregistration.k8s.io/v1, kind: \
                    MutatingWebhookConfiguration, metadata: {name: a}, webhooks: [{clientConfig: {caBundle: Cg==}}, \
                    {clientConfig: {caBundle: YQ==}}]}";
        let documents = parsed(yaml).unwrap();
        assert!(!documents[0].json.contains("rules"));
        assert!(documents[1].json.contains(r#"[{"clientConfig":{}},{"clientConfig":{"caBundle":"YQ=="}}]"#));
    }
}
