//! `metadata.managedFields`: who holds which field, and moving fields from one holder to another.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value as Json, json};

use super::Writer;

/// A set of fields, as a tree. A step is `f:name`, `k:{"key":…}` for a list item or `v:…` for a set's member.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct FieldSet {
    /// Whether this field itself is in the set, apart from what is below it.
    pub is_member: bool,
    pub children: BTreeMap<String, FieldSet>,
}

static WHOLE: FieldSet = FieldSet { is_member: true, children: BTreeMap::new() };

impl FieldSet {
    fn parse(fields: &Json) -> Self {
        let steps = fields.as_object().into_iter().flatten().filter(|(step, _)| *step != ".");
        let children: BTreeMap<_, _> =
            steps.map(|(step, below)| (respelt(step), Self::parse(below))).collect();
        Self { is_member: children.is_empty() || fields.get(".").is_some(), children }
    }

    fn to_json(&self) -> Json {
        let mut steps: Map<_, _> =
            self.children.iter().map(|(step, below)| (step.clone(), below.to_json())).collect();
        if self.is_member && !steps.is_empty() {
            steps.insert(".".into(), json!({}));
        }
        steps.into()
    }

    fn insert(&mut self, path: &[String]) {
        path.iter().fold(self, |set, step| set.children.entry(step.clone()).or_default()).is_member = true;
    }

    /// Removes a field and everything below it.
    fn remove(&mut self, path: &[String]) {
        let Some((step, rest)) = path.split_first() else {
            *self = Self::default();
            return;
        };
        if let Some(child) = self.children.get_mut(step) {
            child.remove(rest);
            if *child == Self::default() {
                self.children.remove(step);
            }
        }
    }
}

/// The step to a list's item. With no `keys`, the list is a set.
pub(super) fn item_step(item: &Json, keys: &BTreeSet<String>) -> String {
    if keys.is_empty() {
        return format!("v:{item}");
    }
    let key: BTreeMap<_, _> = keys.iter().filter_map(|name| Some((name, item.get(name)?))).collect();
    format!("k:{}", json!(key))
}

/// Go escapes characters that serde_json does not, and steps are compared as text.
fn respelt(step: &str) -> String {
    match step.split_at_checked(2) {
        Some((prefix @ ("k:" | "v:"), text)) if text.contains('\\') => serde_json::from_str::<Json>(text)
            .map_or_else(|_| step.to_owned(), |value| format!("{prefix}{value}")),
        _ => step.to_owned(),
    }
}

/// What a manager is to the one that is writing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Us,
    /// Its hold on configured fields passes to us.
    Predecessor,
    /// A field that we change or remove is taken from it.
    Yields,
    /// A field that we remove stays, if it holds that field.
    Keeps,
}

struct Entry {
    original: Json,
    role: Role,
    fields: FieldSet,
}

/// All of an object's managers.
pub(super) struct Managers(Vec<Entry>);

/// Fields that have to be ours before an apply, because an apply removes only what nobody else holds.
#[derive(Debug, Default)]
pub(super) struct Claims {
    pub from_everyone: Vec<Vec<String>>,
    pub from_predecessors: Vec<Vec<String>>,
}

impl Managers {
    pub fn of(live: &Json, writer: &Writer<'_>) -> Self {
        let entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
        let entry = |original: &Json| Entry {
            original: original.clone(),
            role: role(original, writer),
            fields: FieldSet::parse(&original["fieldsV1"]),
        };
        Self(entries.map(entry).collect())
    }

    pub fn holders(&self) -> Holders<'_> {
        let holders = self.0.iter().map(|entry| Holder {
            name: entry.original["manager"].as_str().unwrap_or_default(),
            role: entry.role,
            fields: &entry.fields,
        });
        Holders { holders: holders.collect(), is_part_of_whole: false }
    }

    /// The new `managedFields`, if anything is claimed.
    pub fn after(mut self, claims: &Claims, manager: &str, api_version: &Json) -> Option<Json> {
        if claims.from_everyone.is_empty() && claims.from_predecessors.is_empty() {
            return None;
        }
        if self.0.iter().all(|entry| entry.role != Role::Us) {
            let original = json!({"manager": manager, "operation": "Apply", "apiVersion": api_version, "fieldsType": "FieldsV1"});
            self.0.push(Entry { original, role: Role::Us, fields: FieldSet::default() });
        }
        let rewrite = |Entry { mut original, role, mut fields }| {
            let inherited =
                claims.from_predecessors.iter().filter(|_| matches!(role, Role::Us | Role::Predecessor));
            for path in claims.from_everyone.iter().chain(inherited) {
                if role == Role::Us { fields.insert(path) } else { fields.remove(path) }
            }
            original.as_object_mut()?.insert("fieldsV1".into(), fields.to_json());
            (!fields.children.is_empty()).then_some(original)
        };
        Some(self.0.into_iter().filter_map(rewrite).collect())
    }
}

fn role(entry: &Json, writer: &Writer<'_>) -> Role {
    let name = entry["manager"].as_str().unwrap_or_default();
    if entry["subresource"].as_str().is_some_and(|subresource| !subresource.is_empty()) {
        // Taking `replicas` from an autoscaler in order to remove it would scale the workload to 1.
        Role::Keeps
    } else if name == writer.manager && entry["operation"] == "Apply" {
        Role::Us
    } else if writer.succeeds(name) {
        Role::Predecessor
    } else if writer.may_take_from(name) {
        Role::Yields
    } else {
        Role::Keeps
    }
}

#[derive(Clone, Copy)]
pub(super) struct Holder<'a> {
    pub name: &'a str,
    pub role: Role,
    pub fields: &'a FieldSet,
}

/// The managers that hold one field, or something below it.
pub(super) struct Holders<'a> {
    holders: Vec<Holder<'a>>,
    /// The field is inside a map that is written as a whole, so all of it has to be sent.
    pub is_part_of_whole: bool,
}

impl<'a> Holders<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &Holder<'a>> {
        self.holders.iter()
    }

    pub fn include(&self, role: Role) -> bool {
        self.iter().any(|holder| holder.role == role)
    }

    pub fn is_empty(&self) -> bool {
        self.holders.is_empty()
    }

    /// Whether the field is held, but nothing below it is: an atomic map, or one that was written empty.
    pub fn hold_it_whole(&self) -> bool {
        !self.is_empty() && self.iter().all(|holder| holder.fields.children.is_empty())
    }

    pub fn below(&self, step: &str) -> Self {
        if self.hold_it_whole() {
            return Self {
                holders: vec![Holder { name: "", role: Role::Us, fields: &WHOLE }],
                is_part_of_whole: true,
            };
        }
        let below =
            |holder: &Holder<'a>| Some(Holder { fields: holder.fields.children.get(step)?, ..*holder });
        Self { holders: self.iter().filter_map(below).collect(), is_part_of_whole: false }
    }

    /// The fields that tell a list's items apart: none for a set, and `None` for an atomic list.
    pub fn list_keys(&self) -> Option<BTreeSet<String>> {
        let mut steps = self.iter().flat_map(|holder| holder.fields.children.keys()).peekable();
        steps.peek()?;
        let keys =
            steps.filter_map(|step| serde_json::from_str::<Map<String, Json>>(step.strip_prefix("k:")?).ok());
        Some(keys.flatten().map(|(name, _)| name).collect())
    }
}
