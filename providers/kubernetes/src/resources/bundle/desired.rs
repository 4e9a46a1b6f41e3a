//! The objects that a configuration asks for, each in its namespace, with its labels and its view.

use std::collections::{BTreeMap, HashMap};

use k8s::core::json::put;
use k8s::core::ordering::Placement;
use k8s::core::{GroupKind, ObjectId};
use serde_json::Value as Json;
use tfplugin::{Value, nfc};

use super::arguments::Options;
use super::digest::digest;
use super::documents::Document;
use super::inventory::{Inventory, Record, Run};
use super::key::Key;
use super::view::{Revisions, Viewer};

/// Whether each kind is namespaced, by group and kind.
pub(super) type Scopes = HashMap<(String, String), bool>;

/// One object as it should be.
pub(super) struct Object {
    pub key: Key,
    pub id: ObjectId,
    /// Its file, document and line.
    pub place: String,
    pub placement: Placement,
    /// Its record once it is written, less what only the cluster can tell.
    pub record: Record,
    json: String,
}

impl Object {
    /// The fields to write.
    pub fn body(&self) -> Json {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    pub fn size(&self) -> usize {
        self.json.len()
    }

    pub fn is_hook(&self) -> bool {
        self.placement.hook.is_some()
    }
}

/// All that goes into an object besides its document.
pub(super) struct Context<'a> {
    pub options: &'a Options,
    pub inventory: &'a Inventory,
    /// A kind that is not in it is taken to be namespaced.
    pub scopes: &'a Scopes,
    /// For objects that name none.
    pub namespace: &'a str,
    pub default_labels: &'a Value,
}

pub(super) fn kind_of(GroupKind(group, kind): GroupKind<'_>) -> (String, String) {
    (group.into(), kind.into())
}

/// The scopes that are known without the cluster: from what was written before, and from the bundle's own CRDs.
pub(super) fn known_scopes(documents: &[Document], inventory: &Inventory) -> Scopes {
    let written = inventory.records.iter().filter(|(_, record)| record.uid.is_some());
    let written = written.map(|(key, _)| (kind_of(key.group_kind()), !key.namespace().is_empty()));
    written.chain(documents.iter().filter_map(|document| document.defines.clone())).collect()
}

impl Context<'_> {
    /// The objects by key. The error names two copies of one.
    pub fn objects(&self, documents: Vec<Document>) -> Result<BTreeMap<Key, Object>, String> {
        let mut objects = BTreeMap::<Key, Object>::new();
        for object in documents.into_iter().map(|document| self.object(document)) {
            if let Some(first) = objects.get(&object.key) {
                return Err(format!(
                    "{} is in it twice:\n\n  {}\n  {}",
                    object.key, first.place, object.place
                ));
            }
            objects.insert(object.key.clone(), object);
        }
        Ok(objects)
    }

    fn object(&self, Document { place, mut id, placement, json, .. }: Document) -> Object {
        match self.scopes.get(&kind_of(id.group_kind())) {
            Some(false) => id.namespace.clear(),
            _ if id.namespace.is_empty() => id.namespace = self.namespace.into(),
            _ => {}
        }
        let (key, body) = (Key::of(&id), self.labelled(&json));
        let (json, salt) = (body.to_string(), &self.inventory.salt);
        let pod = match key.group_kind() {
            GroupKind::JOB => Some(&body["spec"]["template"]),
            GroupKind::POD if placement.hook.is_some() => Some(&body["spec"]),
            _ => None,
        };
        let run = pod.map(|pod| Run {
            pod: digest(&[salt, &pod.to_string()]),
            has_ttl: !body["spec"]["ttlSecondsAfterFinished"].is_null(),
            occasion: None,
        });
        let none = Revisions::new();
        let earlier = self.inventory.records.get(&key).map_or(&none, |record| &record.revisions);
        let (view, revisions) =
            Viewer { key: &key, sensitive: &self.options.sensitive, salt }.of_configured(body, earlier);
        let record = Record {
            // The CLI normalises every string, and the plan has to equal what it stores.
            view: nfc(&view.to_string()).into_owned(),
            api_version: id.api_version.clone(),
            digest: digest(&[salt, &json]),
            wave: placement.wave,
            is_hook: placement.hook.is_some(),
            run,
            revisions,
            ..Record::default()
        };
        Object { key, id, place, placement, record, json }
    }

    /// The namespace is left out, since the key has it and the manager puts it in.
    fn labelled(&self, json: &str) -> Json {
        let mut body: Json = serde_json::from_str(json).unwrap_or_default();
        if let Some(Json::Object(metadata)) = body.get_mut("metadata") {
            metadata.remove("namespace");
        }
        for (key, value) in self.default_labels.string_entries() {
            if body["metadata"]["labels"][key].is_null() {
                put(&mut body, &["metadata", "labels", key], value.into());
            }
        }
        self.options.owner.mark(&mut body);
        body
    }
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::super::documents::tests::parsed;
    use super::*;

    pub fn options(mut arguments: Json) -> Options {
        arguments["name"] = "shop".into();
        Options::of(&Value::from_json(&arguments))
    }

    pub fn objects(yaml: &str, options: &Options, inventory: &Inventory) -> Result<Vec<Object>, String> {
        let documents = parsed(yaml)?;
        let (scopes, default_labels) =
            (&known_scopes(&documents, inventory), &Value::object([("team", "a")]));
        let objects =
            Context { options, inventory, scopes, namespace: "home", default_labels }.objects(documents)?;
        Ok(objects.into_values().collect())
    }

    #[test]
    fn an_object_gets_the_bundles_namespace_and_labels_unless_it_has_its_own() {
        let yaml = "{apiVersion: v1, kind: Pod, metadata: {name: a}}\n---\n\
                    {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: away, labels: {team: b}}}\n---\n\
                    {apiVersion: x.test/v1, kind: Zone, metadata: {name: a, namespace: ignored}}\n---\n\
                    {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: z}, \
                     spec: {group: x.test, names: {kind: Zone}, scope: Cluster}}";
        let found = objects(yaml, &options(json!({})), &Inventory::default()).unwrap();
        let keys: Vec<_> = found[1..].iter().map(|object| object.key.as_str()).collect();
        assert_eq!(keys, ["Pod/away/a", "Pod/home/a", "Zone.x.test/a"]);
        assert_eq!(found[1].body()["metadata"]["labels"], json!({"team": "b", "windlass/bundle": "shop"}));
        assert_eq!(found[2].body()["metadata"]["labels"]["team"], "a");
    }

    #[test]
    fn two_copies_are_found_whatever_their_versions_and_spelling() {
        let yaml = "{apiVersion: x.test/v1, kind: A, metadata: {name: a}}\n---\n\
                    {apiVersion: x.test/v2, kind: A, metadata: {name: a, namespace: home}}";
        assert_eq!(
            objects(yaml, &options(json!({})), &Inventory::default()).err().unwrap(),
            "A \"home/a\" is in it twice:\n\n  a.yaml, document 1, line 1\n  a.yaml, document 2, line 3"
        );
    }
}
