//! From text to the objects that it describes.

use k8s::applier::digest;
use k8s::core::ordering::{Event, Placement, is_skipped, unknown_hook};
use k8s::core::yaml_objects::{self, flatten};
use k8s::core::{ObjectId, document};
use kubeyaml::{MAX_BYTES, Node};

use super::dialect::unmark;
use super::source::Text;

const MAX_OBJECTS: usize = 10_000;

/// One object as it was written.
pub(super) struct Document {
    /// Its file, document and line.
    pub origin: String,
    pub id: ObjectId,
    pub placement: Placement,
    /// For a hook without a name, its `generateName`. Its id has that as its name.
    pub generate_name: Option<String>,
    /// Its fields as JSON text, which takes a fraction of a tree's memory.
    pub json: String,
    /// For a CRD, the group and kind that it defines, and whether that is namespaced.
    pub defines: Option<((String, String), bool)>,
    /// Whether it has Argo CD's `Skip`.
    pub is_skipped: bool,
    /// A name in its hook annotation that no event has.
    pub unknown_hook: Option<String>,
}

/// Every object. The error says where the first mistake is.
pub(super) fn parse(texts: Vec<Text>) -> Result<Vec<Document>, String> {
    let (mut documents, mut size) = (Vec::new(), 0);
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
                size += object.min_json_len();
                if size > MAX_BYTES {
                    return Err("With its aliases expanded, it is larger than the limit of 64 MiB.".into());
                }
                documents.push(Document::new(place, object)?);
                if documents.len() > MAX_OBJECTS {
                    return Err(format!(
                        "It has more than {MAX_OBJECTS} objects. Split it into several bundles."
                    ));
                }
                Ok(())
            })?;
        }
    }
    if !documents.iter().any(|document| document.is_written() || document.is_skipped) {
        return Err("It has no objects. To delete all of a bundle's objects, destroy the bundle.".into());
    }
    Ok(documents)
}

/// Stands for some objects, whatever their order, files and comments.
pub(super) fn fingerprint(jsons: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut digests: Vec<_> = jsons.map(|json| digest(&[json.as_ref()])).collect();
    digests.sort();
    digest(&[&digests.concat()])
}

impl Document {
    fn new(origin: &str, object: &Node) -> Result<Self, String> {
        let invalid = |problem: String| format!("{origin}: {problem}.");
        let mut body = document::body(object).map_err(invalid)?;
        let placement = Placement::of(&body).map_err(|error| invalid(error.to_string()))?;
        let generate_name = placement.hook.as_ref().and_then(|_| document::name_by_prefix(&mut body));
        let id = ObjectId::of(&body);
        let (is_skipped, unknown_hook, problem) =
            (is_skipped(&body), unknown_hook(&body).map(Into::into), document::problem(&body));
        unmark(&mut body);
        document::normalize(&mut body);
        let (origin, defines, json) = (origin.into(), document::defined_kind(&body), body.to_string());
        let document = Self { origin, id, placement, generate_name, json, defines, is_skipped, unknown_hook };
        match problem.filter(|_| document.is_written()) {
            Some(problem) => Err(invalid(problem)),
            None => Ok(document),
        }
    }

    /// Whether a bundle ever writes it. It runs no tests, and does not roll back.
    pub fn is_written(&self) -> bool {
        let events = [Event::Install, Event::Upgrade, Event::Delete];
        self.placement.hook.as_ref().is_none_or(|hook| events.into_iter().any(|event| hook.runs_on(event)))
    }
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
        let large = MAP.replace("}}", &format!("}}, data: {{a: {}}}}}", "x".repeat(3 << 20)));
        assert!(parsed(&large).err().unwrap().contains("line 1: the object is over 3 MiB"));
    }

    #[test]
    fn the_limit_on_aliases_is_for_all_texts_together() {
        let keys: String = (0..900).map(|index| format!(", k{index}: *a")).collect();
        let map = MAP.replace("}}", &format!("}}, data: {{a: &a {}{keys}}}}}\n---\n", "x".repeat(3000)));
        let text = || Text { origin: "a.yaml".into(), bytes: map.repeat(13).into() };
        assert!(parse(vec![text()]).is_ok());
        assert!(parse(vec![text(), text()]).err().unwrap().contains("aliases expanded"));
    }

    #[test]
    fn the_fingerprint_ignores_how_the_file_was_saved() {
        let other = MAP.replace("name: a", "name: b");
        let of = |yaml: String| fingerprint(parsed(&yaml).unwrap().iter().map(|document| &document.json));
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
