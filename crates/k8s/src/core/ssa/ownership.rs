//! `metadata.managedFields`: who owns which field, and moving fields from one owner to another.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::edit::Writer;
use crate::core::field_set::FieldSet;
use crate::core::json::text;
use crate::core::managers;

static WHOLE: FieldSet = FieldSet { is_member: true, children: BTreeMap::new() };

/// What a manager is to the one that is writing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Us,
    /// Its ownership of configured fields passes to us.
    Predecessor,
    /// A field that we change or remove is taken from it.
    Overridable,
    /// A field that we remove stays, if it owns that field.
    Protected,
}

struct Entry {
    original: Json,
    role: Role,
    fields: FieldSet,
}

/// All of an object's managers.
pub(super) struct ManagedFields(Vec<Entry>);

/// Fields that have to be ours before an apply, because an apply removes only what nobody else owns.
#[derive(Debug, Default)]
pub(super) struct Claims {
    pub from_everyone: Vec<Vec<String>>,
    pub from_predecessors: Vec<Vec<String>>,
}

impl ManagedFields {
    pub fn of(live: &Json, writer: &Writer<'_>) -> Self {
        let entries = managers::entries(live).iter();
        let entry = |original: &Json| Entry {
            original: original.clone(),
            role: role(original, writer),
            fields: FieldSet::of_entry(original),
        };
        Self(entries.map(entry).collect())
    }

    pub fn owners(&self) -> Owners<'_> {
        let owners = self.0.iter().map(|entry| Owner {
            name: text(&entry.original["manager"]),
            role: entry.role,
            fields: &entry.fields,
        });
        Owners { owners: owners.collect(), is_part_of_whole: false }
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
    let name = text(&entry["manager"]);
    if managers::is_of_subresource(entry) {
        // Taking `replicas` from an autoscaler in order to remove it would scale the workload to 1.
        Role::Protected
    } else if name == writer.manager && entry["operation"] == "Apply" {
        Role::Us
    } else if writer.succeeds(name) {
        Role::Predecessor
    } else if writer.may_take_from(name) {
        Role::Overridable
    } else {
        Role::Protected
    }
}

#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub name: &'a str,
    pub role: Role,
    pub fields: &'a FieldSet,
}

/// The managers that own one field, or something below it.
pub(super) struct Owners<'a> {
    owners: Vec<Owner<'a>>,
    /// The field is inside a map that is written as a whole, so all of it has to be sent.
    pub is_part_of_whole: bool,
}

impl<'a> Owners<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &Owner<'a>> {
        self.owners.iter()
    }

    pub fn include(&self, role: Role) -> bool {
        self.iter().any(|owner| owner.role == role)
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    /// Whether the field is owned, but nothing below it is: an atomic map, or one that was written empty.
    pub fn own_it_whole(&self) -> bool {
        !self.is_empty() && self.iter().all(|owner| owner.fields.children.is_empty())
    }

    pub fn below(&self, step: &str) -> Self {
        if self.own_it_whole() {
            return Self {
                owners: vec![Owner { name: "", role: Role::Us, fields: &WHOLE }],
                is_part_of_whole: true,
            };
        }
        let below = |owner: &Owner<'a>| Some(Owner { fields: owner.fields.children.get(step)?, ..*owner });
        Self { owners: self.iter().filter_map(below).collect(), is_part_of_whole: false }
    }

    /// The fields that tell a list's items apart: none for a set, and `None` for an atomic list.
    pub fn list_keys(&self) -> Option<BTreeSet<String>> {
        self.iter().filter_map(|owner| owner.fields.list_keys()).reduce(|all, more| &all | &more)
    }
}
