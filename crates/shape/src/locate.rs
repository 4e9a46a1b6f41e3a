//! From a place in the API's JSON to the attribute that fills it.

use tfplugin::{Path, Value};

use crate::{Cardinality, Field, Mapping, Shape};

/// One step down into JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JsonStep {
    /// An object's key.
    Key(String),
    /// An array's index.
    Index(usize),
}

/// Reads a path as servers write them: `spec.containers[0].resources.limits[cpu]`. A list item
/// that is named by its keys, `[name="web"]`, comes out as a key.
pub fn parse_json_path(text: &str) -> Vec<JsonStep> {
    let mut steps = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']').unwrap_or((inside, "")),
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        match step.parse() {
            Ok(index) if rest.starts_with('[') => steps.push(JsonStep::Index(index)),
            _ if step.is_empty() => {}
            _ => steps.push(JsonStep::Key(step.to_owned())),
        }
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    steps
}

impl Mapping<'_> {
    /// The attribute of `value` that stands for a place in its JSON, or the nearest block around
    /// it that `value` has.
    pub fn locate(&self, value: &Value, steps: &[JsonStep]) -> Path {
        self.descend(self.root, value, steps, Path::default())
    }

    /// Whether the provider that a field was [inherited](Field::inherited) from shows a change at this place in
    /// the JSON though the configuration lacks it.
    pub fn is_inherited(&self, steps: &[JsonStep]) -> bool {
        let (mut shape, mut steps) = (self.root, steps);
        while let [JsonStep::Key(key), rest @ ..] = steps {
            let Some(field) =
                self.field_for(shape, &Value::Null, key, rest).filter(|field| !field.is_computed())
            else {
                return false;
            };
            let Some(inner) = self.shape_of(field) else { return field.inherited };
            steps = match rest {
                _ if field.json.is_none() => steps,
                [JsonStep::Index(_), rest @ ..] | rest => rest,
            };
            shape = inner;
        }
        shape.fields.iter().any(|field| field.inherited)
    }

    fn descend(&self, shape: &Shape, block: &Value, steps: &[JsonStep], at: Path) -> Path {
        let [JsonStep::Key(key), rest @ ..] = steps else { return at };
        let Some(field) = self.field_for(shape, block, key, rest) else { return at };
        let (value, at) = (&block[field.name.as_str()], at.attribute(&field.name));
        let rest = if field.json.is_none() { steps } else { rest };
        let (index, rest) = match (field.cardinality, rest) {
            (Cardinality::Map, [JsonStep::Key(key), ..]) if value.entries().contains_key(key) => {
                return at.key(key);
            }
            (Cardinality::Object, _) => {
                return self.shape_of(field).map_or(at.clone(), |inner| self.descend(inner, value, rest, at));
            }
            (Cardinality::One | Cardinality::First, [_, ..]) => (Some(0), rest),
            (Cardinality::List, [JsonStep::Index(index), rest @ ..]) => (Some(*index), rest),
            (Cardinality::List, [JsonStep::Key(selector), rest @ ..]) => {
                (self.selected(field, value, selector), rest)
            }
            _ => (None, rest),
        };
        match (index.filter(|index| *index < value.items().len()), self.shape_of(field)) {
            (Some(index), Some(inner)) => self.descend(inner, &value[index], rest, at.index(index)),
            (Some(index), None) => at.index(index),
            (None, _) => at,
        }
    }

    /// Of two fields that share a JSON map, the one that holds the key asked for.
    fn field_for<'s>(
        &self,
        shape: &'s Shape,
        block: &Value,
        key: &str,
        rest: &[JsonStep],
    ) -> Option<&'s Field> {
        let is_named =
            |field: &&Field| field.json.as_deref().is_some_and(|json| json.eq_ignore_ascii_case(key));
        let holds_the_rest = |field: &&Field| matches!(rest, [JsonStep::Key(key), ..] if block[field.name.as_str()].entries().contains_key(key));
        let is_a_level_above = |field: &&Field| {
            field.json.is_none()
                && self.shape_of(field).is_some_and(|inner| inner.fields.iter().any(|field| is_named(&field)))
        };
        let named = || shape.fields.iter().filter(is_named);
        (named().find(holds_the_rest))
            .or_else(|| named().max_by_key(|field| !block[field.name.as_str()].is_null()))
            .or_else(|| shape.fields.iter().find(is_a_level_above))
    }

    /// The position of the item that `name="web"` or `port=80,protocol="TCP"` selects.
    fn selected(&self, list: &Field, value: &Value, selector: &str) -> Option<usize> {
        let shape = self.shape_of(list)?;
        let matches = |item: &Value, term: &str| {
            let (key, wanted) = term.split_once('=')?;
            let field = shape.fields.iter().find(|field| field.json.as_deref() == Some(key))?;
            let json = field.value_type.encode(&item[field.name.as_str()]).ok()?.to_string();
            Some(json == wanted)
        };
        value
            .items()
            .iter()
            .position(|item| selector.split(',').all(|term| matches(item, term) == Some(true)))
    }
}
