//! Random changes to an object. The server is left to say which of them are valid.

use fastrand::Rng;
use k8s::core::json::{entries, items};
use serde_json::{Value as Json, json};

use super::openapi::Node;
use super::seeds::{Kind, Seeds};

pub struct Mutator<'a> {
    pub seeds: &'a Seeds,
    pub rng: Rng,
}

/// What to do to a field.
#[derive(Clone, Copy)]
pub enum Mutation {
    /// Gives it a new value, and the fields around it the values that go with it.
    Set,
    /// Gives it a new value, and leaves all else.
    Change,
    /// Gives it `""`, `0`, `false` or no items.
    Zero,
    Remove,
    /// Turns a list round.
    Reverse,
    /// Adds an item to the front of a list.
    Prepend,
}

impl Mutator<'_> {
    /// The kind's seed, with its required fields.
    pub fn seed(&mut self, kind: &Kind) -> Json {
        self.finish(kind, kind.seed.clone())
    }

    pub fn mutate(&mut self, kind: &Kind, object: &Json, path: &[&str], mutation: Mutation) -> Json {
        let mut object = object.clone();
        self.descend(&kind.root(), &mut object, path, mutation);
        self.finish(kind, object)
    }

    fn finish(&mut self, kind: &Kind, mut object: Json) -> Json {
        self.complete(&kind.root(), &mut object);
        restore(&mut object, &kind.guard);
        object
    }

    fn descend(&mut self, node: &Node<'_>, value: &mut Json, path: &[&str], mutation: Mutation) {
        if node.is_list() {
            if items(value).is_empty() {
                *value = json!([null]);
            }
            return self.descend(&node.item(), &mut value[0], path, mutation);
        }
        if value.is_null() || matches!(mutation, Mutation::Set) {
            self.take_example(node, value, path);
        }
        let (name, field) = (path[0], node.field(path[0]));
        if path.len() > 1 {
            return self.descend(&field, &mut value[name], &path[1..], mutation);
        }
        let old = value.as_object_mut().unwrap().remove(name).unwrap_or_default();
        let new = match mutation {
            Mutation::Remove => return,
            Mutation::Zero => zero(&field),
            // The seed or an example knows better what is valid here.
            Mutation::Set if field.item().is_struct() && !old.is_null() && self.rng.bool() => old,
            Mutation::Reverse if old.is_array() => items(&old).iter().rev().cloned().collect(),
            Mutation::Prepend if old.is_array() => {
                [self.item(node, name)].into_iter().chain(items(&old).iter().cloned()).collect()
            }
            _ => self.value(node, name),
        };
        value[name] = new;
    }

    /// Switches a struct to the example that has most of `path`, unless it has as much itself.
    fn take_example(&mut self, node: &Node<'_>, value: &mut Json, path: &[&str]) {
        let examples = self.seeds.examples(node);
        let most = examples.iter().map(|example| depth(example, path)).max().unwrap_or(0);
        let fitting: Vec<_> = examples.iter().filter(|example| depth(example, path) == most).collect();
        let is_new = value.is_null();
        if is_new {
            *value = json!({});
        }
        let is_due =
            is_new || most > depth(value, path) || (most == depth(value, path) && self.rng.u8(..4) == 0);
        let Some(example) = self.rng.choice(fitting).filter(|_| is_due) else { return };
        let fields = value.as_object_mut().unwrap();
        let is_required = |name: &str| {
            matches!(name, "metadata" | "ports") || node.required().any(|required| required == name)
        };
        fields.retain(|name, _| is_required(name) || examples.iter().all(|other| other[name].is_null()));
        for (name, field) in entries(example) {
            // An object keeps its own name.
            if name != "metadata" || !fields.contains_key(name) {
                fields.insert(name.clone(), field.clone());
            }
        }
    }

    fn complete(&mut self, node: &Node<'_>, value: &mut Json) {
        if let Json::Array(list) = value {
            let item = node.item();
            list.iter_mut().for_each(|each| self.complete(&item, each));
        } else if node.is_struct() && value.is_object() {
            for name in node.required() {
                if value[name].is_null() {
                    let item = self.item(node, name);
                    value[name] = if node.field(name).is_list() { json!([item]) } else { item };
                }
            }
            for (name, field) in value.as_object_mut().unwrap() {
                self.complete(&node.field(name), field);
            }
        }
    }

    fn value(&mut self, parent: &Node<'_>, name: &str) -> Json {
        if !parent.field(name).is_list() {
            return self.item(parent, name);
        }
        let mut list: Vec<_> = (0..self.rng.usize(1..=3)).map(|_| self.item(parent, name)).collect();
        list.dedup();
        list.into()
    }

    /// A value of a field, or an item if it is a list.
    fn item(&mut self, parent: &Node<'_>, name: &str) -> Json {
        let node = parent.field(name).item();
        // A name may stand for a scalar in one type and for a struct in another.
        let is_map = node.schema["type"] == "object";
        let fits = |value: &&Json| value.is_object() == is_map && !(node.is_struct() && name != "versions");
        let listed: Vec<_> = self.seeds.values(&parent.qualified(name)).iter().filter(fits).collect();
        match self.rng.choice(listed) {
            Some(value) => value.clone(),
            None if node.is_struct() => {
                self.rng.choice(self.seeds.examples(&node)).cloned().unwrap_or(json!({}))
            }
            None => self.any(&node),
        }
    }

    fn any(&mut self, node: &Node<'_>) -> Json {
        let choices = match node.schema["type"].as_str() {
            _ if node.schema["enum"].is_array() => node.schema["enum"].clone(),
            _ if node.name.ends_with(".Quantity") => json!(["1", "2", "1500m", "0.5"]),
            // The free-form parts of a CRD, and the entries in its maps of objects.
            Some("object") if node.schema["x-kubernetes-preserve-unknown-fields"] == true => {
                json!([{}, {"a": false}, {"a": {"b": [1, "c"]}, "d": ""}])
            }
            Some("object") if node.is_struct() && !node.name.starts_with("io.k8s.") => {
                let name = self.rng.choice(node.fields().collect::<Vec<_>>()).unwrap();
                let mut entry = json!({name: self.value(node, name)});
                self.complete(node, &mut entry);
                json!([{}, entry])
            }
            Some("object") if node.schema["additionalProperties"].is_null() => json!([{}]),
            Some("object") => {
                let [a, b] = [(); 2].map(|()| self.any(&node.entry()));
                json!([{"a": a}, {"b": b}, {"a": a, "b": b}])
            }
            Some("boolean") => json!([true, true, false]),
            Some("integer") => json!([1, 2]),
            Some("number") => json!([1, 0.1]),
            Some("string") => json!(["a", "b"]),
            _ => json!([1, 2, 1, 2, "a", "50%"]),
        };
        self.rng.choice(items(&choices)).unwrap().clone()
    }
}

fn zero(node: &Node<'_>) -> Json {
    match node.schema["type"].as_str() {
        Some("array") => json!([]),
        Some("boolean") => json!(false),
        Some("object") => json!({}),
        Some("string") => json!(""),
        _ => json!(0),
    }
}

/// The value at a path of field names, which goes through the first item of each list.
pub fn at<'a>(value: &'a Json, path: &[&str]) -> &'a Json {
    path.iter().fold(value, |value, name| if value.is_array() { &value[0][name] } else { &value[name] })
}

/// How much of a path a value has.
fn depth(value: &Json, path: &[&str]) -> usize {
    (1..=path.len()).take_while(|length| !at(value, &path[..*length]).is_null()).count()
}

/// Puts back the parts of a guard that are missing or empty.
fn restore(value: &mut Json, guard: &Json) {
    for (name, field) in entries(guard) {
        if field.is_object() {
            restore(&mut value[name], field);
        } else if value[name].is_null() || value[name] == "" {
            value[name] = field.clone();
        }
    }
}
