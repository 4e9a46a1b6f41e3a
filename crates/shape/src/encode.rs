//! From Terraform's values to the API's JSON.

use serde_json::{Map, Value as Json};
use tfplugin::{UNKNOWN, Value};

use crate::{
    Cardinality, Field, Mapping, Mode, Record, Shape,
    record::{Marks, Provenance, Stage},
};

impl Mapping<'_> {
    /// The JSON to send: what the user wrote and the defaults that we give, but nothing that the
    /// server chose. An unknown becomes [`UNKNOWN`].
    ///
    /// Sets take their order from `live` (null for a new object) where it has the same items,
    /// since reordering a list in a pod template would restart its pods.
    pub fn encode(&self, value: &Value, record: &Record, live: &Json) -> Json {
        Encoder { mapping: *self, live, defaults: Defaults::Ours }
            .object(self.root, value, &record.marks)
            .into()
    }

    /// Like [`Mapping::encode`], with the server's known defaults filled in. Two of these differ
    /// only where the object would.
    pub fn encode_with_defaults(&self, value: &Value, record: &Record) -> Json {
        Encoder { mapping: *self, live: &Json::Null, defaults: Defaults::All }
            .object(self.root, value, &record.marks)
            .into()
    }

    /// Like [`Mapping::encode`], without the defaults that we give to attributes.
    pub fn encode_written(&self, value: &Value, record: &Record) -> Json {
        Encoder { mapping: *self, live: &Json::Null, defaults: Defaults::None }
            .object(self.root, value, &record.marks)
            .into()
    }
}

/// Whose defaults stand in for unset attributes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Defaults {
    None,
    Ours,
    /// The server's too.
    All,
}

struct Encoder<'a> {
    mapping: Mapping<'a>,
    live: &'a Json,
    defaults: Defaults,
}

impl Encoder<'_> {
    fn object(&self, shape: &Shape, value: &Value, marks: &Marks) -> Map<String, Json> {
        let mut object = Map::new();
        for field in shape.fields.iter().filter(|field| field.mode != Mode::Computed && field.applies(value))
        {
            let inner = self.mapping.shape_of(field);
            let is_ours = match marks.provenance(&field.name, Stage::Written) {
                Provenance::Absent => false,
                Provenance::Kept if self.defaults == Defaults::None => false,
                Provenance::Kept => inner.is_none() && (!field.is_computed() || field.default.is_some()),
                Provenance::Written | Provenance::Unsure => true,
            };
            let value = if is_ours { &value[field.name.as_str()] } else { &Value::Null };
            let json = match inner {
                _ if value.is_unknown() => Some(UNKNOWN.into()),
                Some(inner) => self.blocks(field, inner, value, marks),
                None if self.defaults == Defaults::All && field.is_unset(value) => {
                    self.attribute(field, &field.server_default_value(), marks)
                }
                None => self.attribute(field, value, marks),
            };
            if let (Some(mirror), Some(json)) = (&field.mirror, &json) {
                insert(&mut object, mirror, json.clone());
            }
            match (&field.json, json) {
                (Some(key), Some(json)) if field.has_dotted_key => _ = object.insert(key.clone(), json),
                (Some(path), Some(json)) => insert(&mut object, path, json),
                (None, Some(Json::Object(level))) if inner.is_some() => object.extend(level),
                _ => {}
            }
        }
        object
    }

    fn blocks(&self, field: &Field, shape: &Shape, value: &Value, marks: &Marks) -> Option<Json> {
        let mut items = field.items(value).iter().enumerate().map(|(index, item)| {
            if item.is_unknown() {
                UNKNOWN.into()
            } else {
                Json::from(self.object(shape, item, marks.item(field, index)))
            }
        });
        if field.verbatim
            && self.defaults == Defaults::All
            && field.server_default.is_some()
            && items.len() == 0
        {
            field.server_default.clone()
        } else if field.is_array() {
            let items: Vec<_> = items.collect();
            (!items.is_empty() || field.default.is_some()).then(|| self.array(field, items))
        } else {
            let is_server_default =
                field.default.is_some() || self.defaults == Defaults::All && field.server_default.is_some();
            items.next().or_else(|| {
                is_server_default.then(|| self.object(shape, &Value::Null, &Marks::default()).into())
            })
        }
    }

    fn attribute(&self, field: &Field, value: &Value, marks: &Marks) -> Option<Json> {
        // Validation has reported what cannot be encoded; the server gets it as written.
        let scalar = |value: &Value| field.value_type.encode(value).unwrap_or_else(|_| value.to_json());
        match value {
            _ if field.is_unset(value) => None,
            Value::List(items) => Some(self.array(field, items.iter().map(scalar).collect())),
            Value::Object(entries) => {
                let ours =
                    entries.iter().filter(|(key, value)| !value.is_null() && !marks.keeps_key(field, key));
                let entries: Map<_, _> = ours.map(|(key, value)| (key.clone(), scalar(value))).collect();
                (!entries.is_empty() || field.verbatim).then(|| entries.into())
            }
            _ => Some(scalar(value)),
        }
    }

    fn array(&self, field: &Field, mut items: Vec<Json>) -> Json {
        if let (Cardinality::Set, Some(key)) = (field.cardinality, &field.json) {
            items.sort_by_cached_key(|item| (sdk_hash(field, item), item.to_string()));
            if let Some(ordered) = find_array(self.live, key, &items).filter(|_| items.len() > 1) {
                return ordered.clone();
            }
        }
        items.into()
    }
}

/// What Terraform's SDK sorts a set by, so that a provider built on it makes the same object.
fn sdk_hash(field: &Field, item: &Json) -> Option<String> {
    let pattern = field.set_hash.as_deref().or(field.inherited.then_some("{}"))?;
    let item = item.get("name").unwrap_or(item);
    let text = pattern.replace("{}", &item.as_str().map_or_else(|| item.to_string(), str::to_owned));
    Some(crc32fast::hash(text.as_bytes()).to_string())
}

/// An array of exactly these items, under this key anywhere in `json`.
fn find_array<'j>(json: &'j Json, key: &str, items: &[Json]) -> Option<&'j Json> {
    let has_the_items = |found: &&Json| {
        found
            .as_array()
            .is_some_and(|found| found.len() == items.len() && items.iter().all(|item| found.contains(item)))
    };
    match json {
        Json::Array(inner) => inner.iter().find_map(|inner| find_array(inner, key, items)),
        Json::Object(entries) => entries
            .get(key)
            .filter(has_the_items)
            .or_else(|| entries.values().find_map(|inner| find_array(inner, key, items))),
        _ => None,
    }
}

/// Sets a dotted path. Two fields that share one JSON map both go into it.
fn insert(object: &mut Map<String, Json>, path: &str, json: Json) {
    let (key, json) = match path.split_once('.') {
        Some((key, rest)) => {
            let mut inner = Map::new();
            insert(&mut inner, rest, json);
            (key, inner.into())
        }
        None => (path, json),
    };
    match (object.get_mut(key), json) {
        (Some(Json::Object(shared)), Json::Object(more)) => shared.extend(more),
        (_, json) => _ = object.insert(key.to_owned(), json),
    }
}
