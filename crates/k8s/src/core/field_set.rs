//! A set of fields, in the `FieldsV1` form of `metadata.managedFields`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::json::entries;
use super::managers;

/// A set of fields, as a tree. A step is `f:name`, `k:{"key":…}` for a list item or `v:…` for a set's member.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Json", into = "Json")]
pub struct FieldSet {
    /// Whether this field itself is in the set, apart from what is below it.
    pub(crate) is_member: bool,
    pub(crate) children: BTreeMap<String, FieldSet>,
}

impl FieldSet {
    /// The set with nothing in it.
    pub const EMPTY: &Self = &Self { is_member: false, children: BTreeMap::new() };

    /// The fields of one entry of `managedFields`.
    pub fn of_entry(entry: &Json) -> Self {
        Self::parse_root(&entry["fieldsV1"])
    }

    /// The fields of `live` that have any owner.
    pub fn of_all(live: &Json) -> Self {
        let mut all = Self::default();
        managers::entries(live).iter().for_each(|entry| all.extend(&Self::of_entry(entry)));
        all
    }

    fn parse_root(fields: &Json) -> Self {
        Self { is_member: false, ..Self::parse(fields) }
    }

    fn parse(fields: &Json) -> Self {
        let steps = entries(fields).filter(|(step, _)| *step != ".");
        let children: BTreeMap<_, _> =
            steps.map(|(step, below)| (normalize(step), Self::parse(below))).collect();
        Self { is_member: children.is_empty() || fields.get(".").is_some(), children }
    }

    pub(crate) fn to_json(&self) -> Json {
        let mut steps: Map<_, _> =
            self.children.iter().map(|(step, below)| (step.clone(), below.to_json())).collect();
        if self.is_member && !steps.is_empty() {
            steps.insert(".".into(), json!({}));
        }
        steps.into()
    }

    /// Whether it has no field.
    pub fn is_empty(&self) -> bool {
        !self.is_member && self.children.is_empty()
    }

    /// Whether it has this field as one value: a scalar, an atomic list or map, or a map that was written empty.
    pub(crate) fn is_leaf(&self) -> bool {
        self.is_member && self.children.is_empty()
    }

    /// The steps to each of its leaves.
    pub(crate) fn leaves(&self) -> Vec<Vec<String>> {
        if self.is_leaf() {
            return vec![Vec::new()];
        }
        let below = |(step, set): (&String, &Self)| {
            set.leaves().into_iter().map(|rest| [vec![step.clone()], rest].concat()).collect::<Vec<_>>()
        };
        self.children.iter().flat_map(below).collect()
    }

    /// The part at and below `path`.
    pub(crate) fn at(&self, path: &[impl AsRef<str>]) -> &Self {
        path.iter().fold(self, |set, step| set.children.get(step.as_ref()).unwrap_or(Self::EMPTY))
    }

    fn entry(&mut self, path: &[String]) -> &mut Self {
        path.iter().fold(self, |set, step| set.children.entry(step.clone()).or_default())
    }

    pub(crate) fn insert(&mut self, path: &[String]) {
        self.entry(path).is_member = true;
    }

    /// Adds `fields` below `path`.
    pub(crate) fn insert_all(&mut self, path: &[String], fields: &Self) {
        if !fields.is_empty() {
            self.entry(path).extend(fields);
        }
    }

    /// Adds every field of `other`.
    pub(crate) fn extend(&mut self, other: &Self) {
        self.is_member |= other.is_member;
        for (step, below) in &other.children {
            self.children.entry(step.clone()).or_default().extend(below);
        }
    }

    /// Removes a field and everything below it.
    pub(crate) fn remove(&mut self, path: &[String]) {
        let Some((step, rest)) = path.split_first() else {
            *self = Self::default();
            return;
        };
        if let Some(child) = self.children.get_mut(step) {
            child.remove(rest);
            if child.is_empty() {
                self.children.remove(step);
            }
        }
    }

    /// Its fields that `other` lacks.
    pub(crate) fn difference(&self, other: &Self) -> Self {
        self.filtered(other, false)
    }

    /// Its fields that `other` has too.
    pub(crate) fn intersection(&self, other: &Self) -> Self {
        self.filtered(other, true)
    }

    fn filtered(&self, other: &Self, is_in_other: bool) -> Self {
        let children = self
            .children
            .iter()
            .map(|(step, below)| (step.clone(), below.filtered(other.at(&[step]), is_in_other)));
        Self {
            is_member: self.is_member && other.is_member == is_in_other,
            children: children.filter(|(_, below)| !below.is_empty()).collect(),
        }
    }

    /// The set without the maps and lists that it has none of the content of, by `all` that is owned. They would
    /// look atomic.
    pub(crate) fn without_hollow_parents(&self, all: &Self) -> Self {
        let children = self
            .children
            .iter()
            .map(|(step, below)| (step.clone(), below.without_hollow_parents(all.at(&[step]))));
        let children: BTreeMap<_, _> = children.filter(|(_, below)| !below.is_empty()).collect();
        Self { is_member: self.is_member && children.is_empty() == all.children.is_empty(), children }
    }

    /// The fields that tell a list's items apart: none for a set, and `None` where it has no item.
    pub(crate) fn list_keys(&self) -> Option<BTreeSet<String>> {
        let keys = (self.children.keys())
            .filter_map(|step| serde_json::from_str::<Map<String, Json>>(step.strip_prefix("k:")?).ok());
        (!self.children.is_empty()).then(|| keys.flatten().map(|(name, _)| name).collect())
    }
}

impl From<Json> for FieldSet {
    fn from(fields: Json) -> Self {
        Self::parse_root(&fields)
    }
}

impl From<FieldSet> for Json {
    fn from(fields: FieldSet) -> Self {
        fields.to_json()
    }
}

/// The step to a map's field.
pub(crate) fn field_step(name: &str) -> String {
    format!("f:{name}")
}

/// The step to a list's item. With no `keys`, the list is a set.
pub(crate) fn item_step(item: &Json, keys: &BTreeSet<String>) -> String {
    if keys.is_empty() {
        return format!("v:{item}");
    }
    let key: BTreeMap<_, _> = keys.iter().filter_map(|name| Some((name, item.get(name)?))).collect();
    format!("k:{}", json!(key))
}

/// What stands at these steps in an object, to be changed. A missing last field is made.
pub(crate) fn at_steps<'a>(object: &'a mut Json, steps: &[String]) -> Option<&'a mut Json> {
    steps.iter().try_fold(object, |value, step| match step.strip_prefix("f:") {
        Some(name) => Some(value.as_object_mut()?.entry(name).or_insert(Json::Null)),
        None => {
            let key: Map<String, Json> = serde_json::from_str(step.strip_prefix("k:")?).ok()?;
            value.as_array_mut()?.iter_mut().find(|item| key.iter().all(|(name, part)| item[name] == *part))
        }
    })
}

/// Steps as the server writes them in a conflict, such as `.spec.replicas`.
pub(crate) fn display(path: &[String]) -> String {
    let step = |step: &String| match step.strip_prefix("f:") {
        Some(name) => format!(".{name}"),
        None => format!("[{}]", step.get(2..).unwrap_or_default()),
    };
    path.iter().map(step).collect()
}

/// Go escapes characters that serde_json does not, and steps are compared as text.
fn normalize(step: &str) -> String {
    match step.split_at_checked(2) {
        Some((prefix @ ("k:" | "v:"), text)) if text.contains('\\') => serde_json::from_str::<Json>(text)
            .map_or_else(|_| step.to_owned(), |value| format!("{prefix}{value}")),
        _ => step.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random(rng: &mut fastrand::Rng) -> FieldSet {
        let mut set = FieldSet::default();
        for _ in 0..rng.usize(..8) {
            let path: Vec<_> = (0..rng.usize(1..4)).map(|_| format!("f:{}", rng.u8(..3))).collect();
            set.insert(&path);
        }
        set
    }

    #[test]
    fn a_set_survives_json_and_is_the_sum_of_its_parts() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let (one, other) = (random(&mut rng), random(&mut rng));
            assert_eq!(FieldSet::from(one.to_json()), one);
            let (mut outside, inside) = (one.difference(&other), one.intersection(&other));
            assert!(outside.intersection(&other).is_empty() && inside.difference(&other).is_empty());
            outside.extend(&inside);
            assert_eq!(outside, one);
        }
    }
}
