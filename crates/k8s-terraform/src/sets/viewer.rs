//! The views of all the objects of a set, by their names in a plan.

use std::collections::BTreeMap;

use k8s::applier::{Content, Drift, Key, Object, Record};
use serde_json::{Value as Json, json};

use super::{Earlier, Masking, OnChange, Views};

/// Gives objects their names in a plan. Those in this namespace are named without it.
#[derive(Clone, Copy, Default)]
pub struct Names<'a>(pub &'a str);

impl Names<'_> {
    /// The name of an ordinary object.
    pub fn of(self, key: &Key) -> Key {
        if key.namespace() == self.0 { key.in_namespace("") } else { key.clone() }
    }

    /// The name of each object. A hook that has the key of another object is told apart by a number.
    pub fn all<'o>(
        self,
        objects: impl IntoIterator<Item = &'o Object>,
        hooks: &'o [Object],
    ) -> BTreeMap<String, &'o Object> {
        let name = |object: &Object| self.of(&object.key).as_str().to_owned();
        let mut named: BTreeMap<_, _> = objects.into_iter().map(|object| (name(object), object)).collect();
        for hook in hooks {
            let key = name(hook);
            let mut names =
                std::iter::once(key.clone()).chain((1..).map(|number| format!("{key} (hook {number})")));
            let name = names.find(|name| !named.contains_key(name)).unwrap_or_default();
            named.insert(name, hook);
        }
        named
    }

    /// The same for what a record has.
    pub fn recorded(self, content: &Content) -> BTreeMap<String, &Object> {
        self.all(content.objects.values().map(|applied| &applied.object), &content.hooks)
    }
}

/// Makes views, in which a masked value keeps its revision for as long as it stays the recorded one.
#[derive(Clone, Copy)]
pub struct Viewer<'a> {
    /// What the views are called.
    pub names: Names<'a>,
    /// What they hide.
    pub masking: &'a Masking,
    /// The views in state.
    pub prior: &'a Views,
    /// The fields that those stand for.
    pub recorded: &'a Content,
}

impl Viewer<'_> {
    /// The views of objects that are to be written, or have just been.
    pub fn of_objects<'o>(self, objects: impl IntoIterator<Item = &'o Object>, hooks: &'o [Object]) -> Views {
        let recorded = self.names.recorded(self.recorded);
        let view = |(name, object): (String, &Object)| {
            let body = object.body();
            let earlier =
                recorded.get(&name).map(|earlier| (earlier.json != object.json).then(|| earlier.body()));
            let earlier = earlier.as_ref().map_or(&Json::Null, |changed| changed.as_ref().unwrap_or(&body));
            let earlier = Earlier { body: earlier, view: self.prior.get(&name) };
            (name, self.masking.view(&object.key, &body, earlier, OnChange::NextRevision))
        };
        Views(self.names.all(objects, hooks).into_iter().map(view).collect())
    }

    /// The views of all that a record has. An object whose fields it lacks keeps its view, or shows only its name.
    pub fn of_record(self, Record { progress, content }: &Record) -> Views {
        let mut views =
            self.of_objects(content.objects.values().map(|applied| &applied.object), &content.hooks);
        for (key, entry) in progress.entries.iter().filter(|(_, entry)| !entry.is_hook) {
            let stub = || json!({"apiVersion": entry.api_version, "kind": key.group_kind().1, "metadata": {"name": key.name()}});
            let name = self.names.of(key);
            views
                .0
                .entry(name.as_str().into())
                .or_insert_with(|| self.prior.0.get(name.as_str()).cloned().unwrap_or_else(stub));
        }
        views
    }

    /// Puts drift into views, so that the plan shows its repair.
    pub fn add_drift(self, views: &mut Views, drifted: &BTreeMap<Key, Drift>) {
        for (key, drift) in drifted {
            let name = self.names.of(key);
            let view = views.0.remove(name.as_str()).unwrap_or_default();
            if let (Drift::Changed(fields), Some(applied)) = (drift, self.recorded.objects.get(key)) {
                let earlier = Earlier { body: &applied.object.body(), view: &view };
                views.0.insert(
                    name.as_str().into(),
                    self.masking.view(key, fields, earlier, OnChange::MarkAsDrift),
                );
            }
        }
    }
}
