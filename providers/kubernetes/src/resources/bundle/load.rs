//! From a configuration to its set of objects, each in its namespace and with the default labels.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use k8s::applier::parallel::{self, REQUESTS};
use k8s::applier::{Key, Object, Record, SecretStorage, Set};
use k8s::core::body::writable;
use k8s::core::json::put;
use k8s::core::ordering::Event;
use k8s::core::{GroupKind, ObjectId, deep_json};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use k8s_terraform::outcome::UNFINISHED;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};

use super::dialect::Name;
use super::documents::{self, Document, fingerprint};
use super::source;
use super::state::{Inventory, Settings};

/// Whether each kind is namespaced, by group and kind.
type Scopes = HashMap<(String, String), bool>;

/// A configuration's objects.
#[derive(Default)]
pub(super) struct Loaded {
    pub set: Set,
    /// The namespace of objects that name none. It is empty while the cluster is unknown and nothing else says.
    pub namespace: String,
    /// Whether the keys are certain. Not while the cluster is unknown, or lacks a kind that the bundle does not define.
    pub is_placed: bool,
    /// For a legacy bundle, the fingerprint that release 0.2.0 would have made.
    pub legacy_fingerprint: String,
    /// Each hook annotation that names no event, with where it is.
    pub unknown_hooks: Vec<String>,
}

/// All that goes into a set.
#[derive(Clone, Copy)]
pub(super) struct Loader<'a> {
    pub call: &'a Call,
    pub connection: &'a Connection,
    pub manager: Option<&'a Manager<'a>>,
    pub config: &'a Value,
    /// The state; null for a new bundle.
    pub prior: &'a Value,
    pub inventory: &'a Inventory,
}

impl Loader<'_> {
    /// Whether the arguments that decide the objects are known.
    pub fn is_known(self) -> bool {
        let arguments = [
            "name",
            "namespace",
            "record_namespace",
            "path",
            "yaml",
            "yaml_wo_revision",
            "show_values",
            "sensitive_fields",
        ];
        !self.connection.default_labels().has_unknown()
            && arguments.iter().all(|name| !self.config[*name].has_unknown())
            && (self.uses_record() || !self.config["yaml_wo"].has_unknown())
    }

    /// Whether the objects are those that were last applied, whatever `yaml_wo` now holds. An ephemeral value in it may
    /// differ each time.
    pub fn uses_record(self) -> bool {
        let Self { config, prior, .. } = self;
        !config["yaml_wo_revision"].is_null()
            && prior[UNFINISHED].is_null()
            && ["yaml_wo_revision", "namespace"].iter().all(|name| config[*name] == prior[*name])
    }

    /// The set. `record` is the bundle's, if it has one.
    pub async fn load(self, record: Option<&Record>, is_legacy: bool) -> Result<Loaded, Diagnostic> {
        let mut loaded = match record.filter(|_| self.uses_record()) {
            Some(record) => self.recorded(record),
            None => self.read(is_legacy).await?,
        };
        let is_used = loaded.set.all().any(|object| object.key.namespace() == loaded.namespace);
        loaded.set.creates_namespace = self.config["create_namespace"].as_bool() == Some(true);
        loaded.set.namespace = (is_used || loaded.set.creates_namespace).then(|| loaded.namespace.clone());
        Ok(loaded)
    }

    /// Where the record is to be, given the namespace of objects that name none.
    pub fn storage(self, namespace: &str) -> SecretStorage {
        Name::of_resource(self.config).storage(self.config["record_namespace"].as_text().unwrap_or(namespace))
    }

    pub fn default_labels(self) -> BTreeMap<String, String> {
        self.connection
            .default_labels()
            .string_entries()
            .map(|(key, value)| (key.into(), value.into()))
            .collect()
    }

    fn recorded(self, Record { progress, content }: &Record) -> Loaded {
        let (settings, default_labels) = (Settings::of(progress), self.default_labels());
        let relabelled = |object: &Object| {
            let mut body = object.body();
            if let Some(Json::Object(labels)) =
                body.pointer_mut("/metadata/labels").filter(|_| settings.default_labels != default_labels)
            {
                labels.retain(|key, value| {
                    settings.default_labels.get(key).is_none_or(|default| value != default)
                });
            }
            let mut relabelled = object.clone();
            relabelled.json = labelled(body, &default_labels).to_string().into();
            relabelled
        };
        let set = Set {
            objects: content
                .objects
                .iter()
                .map(|(key, applied)| (key.clone(), relabelled(&applied.object)))
                .collect(),
            hooks: content.hooks.iter().map(relabelled).collect(),
            digest: progress.digest.clone(),
            ..Set::default()
        };
        Loaded { set, namespace: settings.namespace.clone(), is_placed: true, ..Loaded::default() }
    }

    async fn read(self, is_legacy: bool) -> Result<Loaded, Diagnostic> {
        let invalid = |detail| {
            Diagnostic::error("The bundle's YAML is invalid", detail).at(source::argument(self.config))
        };
        let mut documents = documents::parse(source::read(self.call, self.config).await?).map_err(invalid)?;
        let unknown = documents.iter().filter_map(|document| {
            Some(format!("{:?}, in {}", document.unknown_hook.as_ref()?, document.origin))
        });
        let unknown_hooks = unknown.collect();
        documents.retain(|document| document.is_written() || document.is_skipped);

        let scopes = self.scopes(&documents).await;
        let namespace = self.namespace(&documents).await?;
        let is_placed =
            documents.iter().all(|document| match scopes.get(&kind_of(document.id.group_kind())) {
                Some(true) => !namespace.is_empty() || !document.id.namespace.is_empty(),
                scope => scope.is_some(),
            });
        let legacy_fingerprint = if is_legacy { legacy_fingerprint(&documents) } else { String::new() };
        let set = assemble(documents, &scopes, &namespace, &self.default_labels()).map_err(invalid)?;
        Ok(Loaded { set, namespace, is_placed, legacy_fingerprint, unknown_hooks })
    }

    /// From the bundle's own CRDs, what it has written, and the cluster. A kind that cannot be found now is left out.
    async fn scopes(self, documents: &[Document]) -> Scopes {
        let written = self.inventory.objects.iter().filter(|(_, object)| object.1.is_some());
        let written = written.map(|(key, _)| (kind_of(key.group_kind()), !key.namespace().is_empty()));
        let mut scopes: Scopes =
            written.chain(documents.iter().filter_map(|document| document.defines.clone())).collect();
        let Some(manager) = self.manager else { return scopes };
        let unknown = documents
            .iter()
            .map(|document| &document.id)
            .filter(|id| !scopes.contains_key(&kind_of(id.group_kind())));
        let kinds: BTreeSet<_> = unknown
            .map(|id| ObjectId { name: String::new(), namespace: String::new(), ..id.clone() })
            .collect();
        let locate = |id: ObjectId| async move { manager.locate_for_dry_run(&id).await.ok().flatten() };
        for found in parallel::each(REQUESTS, kinds.into_iter().collect(), locate).await.into_iter().flatten()
        {
            scopes.insert(kind_of(found.kind.group_kind()), found.kind.namespaced);
        }
        scopes
    }

    /// Without an argument, a bundle stays where it is whatever the kubeconfig's context names later.
    async fn namespace(self, documents: &[Document]) -> Result<String, Diagnostic> {
        let named: BTreeSet<_> = documents.iter().map(|document| Key::of(&document.id)).collect();
        let was_implied = |key: &&Key| {
            !key.namespace().is_empty() && !named.contains(key) && named.contains(&key.in_namespace(""))
        };
        let known = self.config["namespace"]
            .as_text()
            .or(Some(self.inventory.namespace.as_str()).filter(|known| !known.is_empty()));
        Ok(
            match (
                known.or_else(|| self.inventory.objects.keys().find(was_implied).map(Key::namespace)),
                self.manager,
            ) {
                (Some(namespace), _) => namespace.into(),
                (None, Some(manager)) => manager.cluster.default_namespace().await?,
                (None, None) => String::new(),
            },
        )
    }
}

fn kind_of(GroupKind(group, kind): GroupKind<'_>) -> (String, String) {
    (group.into(), kind.into())
}

/// Release 0.2.0 dropped nulls, and hooks for deletion.
fn legacy_fingerprint(documents: &[Document]) -> String {
    let was_written = |document: &&Document| {
        document
            .placement
            .hook
            .as_ref()
            .is_none_or(|hook| hook.runs_on(Event::Install) || hook.runs_on(Event::Upgrade))
    };
    fingerprint(
        documents.iter().filter(was_written).map(|document| writable(&parse(&document.json)).to_string()),
    )
}

fn parse(json: &str) -> Json {
    deep_json::parse(json.as_bytes()).unwrap_or_default()
}

/// The error names two copies of one object. A kind without a scope is taken to be namespaced.
fn assemble(
    documents: Vec<Document>,
    scopes: &Scopes,
    namespace: &str,
    default_labels: &BTreeMap<String, String>,
) -> Result<Set, String> {
    let mut set =
        Set { digest: fingerprint(documents.iter().map(|document| &document.json)), ..Set::default() };
    for Document { origin, mut id, placement, generate_name, json, is_skipped, .. } in documents {
        let is_as_written =
            id.namespace.is_empty() && default_labels.is_empty() && !json.contains(r#""namespace":"#);
        match scopes.get(&kind_of(id.group_kind())) {
            Some(false) => id.namespace.clear(),
            _ if id.namespace.is_empty() => id.namespace = namespace.into(),
            _ => {}
        }
        let json = if is_as_written { json } else { labelled(parse(&json), default_labels).to_string() };
        let object = Object {
            key: Key::of(&id),
            api_version: id.api_version,
            placement,
            generate_name,
            origin,
            json: json.into(),
        };
        if is_skipped {
            set.skipped.insert(object.key);
        } else if object.hook().is_some() {
            set.hooks.push(object);
        } else if let Some(first) = set.objects.insert(object.key.clone(), object.clone()) {
            return Err(twice(&first, &object));
        }
    }
    set.hooks.sort_by(|one, other| (&one.key, &one.json).cmp(&(&other.key, &other.json)));
    // As in Helm, a hook may have another object's name. But two runs cannot both be the one Job that is kept.
    let is_ambiguous = |hook: &&Object| hook.is_run() && hook.generate_name.is_none();
    let shared =
        set.hooks.iter().filter(is_ambiguous).find_map(|hook| Some((set.objects.get(&hook.key)?, hook)));
    let copies = set
        .hooks
        .windows(2)
        .map(|pair| (&pair[0], &pair[1]))
        .find(|(one, other)| one.key == other.key && one.json == other.json);
    match shared.or(copies) {
        Some((first, second)) => Err(twice(first, second)),
        None => Ok(set),
    }
}

fn twice(first: &Object, second: &Object) -> String {
    format!("{} is in it twice:\n\n  {}\n  {}", first.key, first.origin, second.origin)
}

/// The namespace is left out, since the key has it and the manager puts it in.
fn labelled(mut body: Json, default_labels: &BTreeMap<String, String>) -> Json {
    if let Some(Json::Object(metadata)) = body.get_mut("metadata") {
        metadata.remove("namespace");
    }
    for (key, value) in default_labels {
        if body["metadata"]["labels"][key].is_null() {
            put(&mut body, &["metadata", "labels", key], value.as_str().into());
        }
    }
    body
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::documents::tests::parsed;
    use super::*;

    fn set(yaml: &str) -> Result<Set, String> {
        let documents = parsed(yaml)?;
        let scopes = documents.iter().filter_map(|document| document.defines.clone()).collect();
        assemble(documents, &scopes, "home", &[("team".into(), "a".into())].into())
    }

    #[test]
    fn an_object_gets_the_bundles_namespace_and_labels_unless_it_has_its_own() {
        let yaml = "{apiVersion: v1, kind: Pod, metadata: {name: a}}\n---\n\
                    {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: away, labels: {team: b}}}\n---\n\
                    {apiVersion: x.test/v1, kind: Zone, metadata: {name: a, namespace: ignored}}\n---\n\
                    {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: z}, \
                     spec: {group: x.test, names: {kind: Zone}, scope: Cluster}}";
        let found: Vec<_> = set(yaml).unwrap().objects.into_values().collect();
        let keys: Vec<_> = found[1..].iter().map(|object| object.key.as_str()).collect();
        assert_eq!(keys, ["Pod/away/a", "Pod/home/a", "Zone.x.test/a"]);
        assert_eq!(found[1].body()["metadata"], json!({"name": "a", "labels": {"team": "b"}}));
        assert_eq!(found[2].body()["metadata"]["labels"]["team"], "a");
    }

    #[test]
    fn two_copies_are_found_whatever_their_versions_and_spelling() {
        let yaml = "{apiVersion: x.test/v1, kind: A, metadata: {name: a}}\n---\n\
                    {apiVersion: x.test/v2, kind: A, metadata: {name: a, namespace: home}}";
        assert_eq!(
            set(yaml).err().unwrap(),
            "A \"home/a\" is in it twice:\n\n  a.yaml, document 1, line 1\n  a.yaml, document 2, line 3"
        );
        let with_hook = yaml.replace("namespace: home", "annotations: {helm.sh/hook: pre-install}");
        assert_eq!(set(&with_hook).unwrap().all().count(), 2);
    }
}
