//! The configuration for an imported object: its state, less all that a plan would leave alone anyway and that
//! nobody wrote.

use shape::{Author, Cardinality, Conventions, Field, Mapping, Mode, Shape, Table, is_zero};
use tfplugin::Value;

pub(super) struct Generator<'a> {
    pub table: &'a Table,
    pub mapping: Mapping<'a>,
    pub conventions: &'a dyn Conventions,
}

impl Generator<'_> {
    /// One block. `imported` is read from the whole object, and `written` from the fields that people wrote.
    pub fn block(&self, shape: &Shape, imported: &Value, written: &Value) -> Value {
        let arguments = shape.fields.iter().filter(|field| field.mode != Mode::Computed && !field.sensitive);
        let values = arguments.map(|field| {
            let default = field.default_in(shape, imported);
            let (imported, written) = (&imported[field.name.as_str()], &written[field.name.as_str()]);
            let value = match field.shape() {
                Some(name) => self.blocks(field, self.table.shape(name), imported, written),
                None => self.attribute(field, &default, imported, written),
            };
            (&field.name, value)
        });
        Value::object(values.filter(|(_, value)| !value.is_null()))
    }

    fn attribute(&self, field: &Field, default: &Value, imported: &Value, written: &Value) -> Value {
        let is = |value: &serde_json::Value| Value::from_json(value) == *imported;
        // A default of ours is sent for a replacement, whatever the server would have chosen.
        let is_implied = match Some(default).filter(|default| !default.is_null()) {
            _ if field.mode == Mode::Required || field.required_by_api => false,
            Some(default) => default == imported && field.name != "namespace",
            None if field.is_computed() || field.keep_on_removal => is_zero(written),
            None if field.inherited && is_zero(imported) && written.is_null() => true,
            None => field.server_default.as_ref().is_some_and(is),
        };
        if is_implied {
            return Value::Null;
        }
        if field.cardinality != Cardinality::Map || field.mode == Mode::Required || field.verbatim {
            return imported.clone();
        }
        let stays =
            |key: &str| !written[key].is_null() || self.conventions.author(field, key) == Author::User;
        let entries = Value::object(imported.entries().iter().filter(|(key, _)| stays(key)));
        if is_zero(&entries) { Value::Null } else { entries }
    }

    fn blocks(&self, field: &Field, shape: &Shape, imported: &Value, written: &Value) -> Value {
        let (all, by_people) = (field.items(imported), field.items(written));
        let is_optional = field.mode != Mode::Required && !field.required_by_api;
        if all.is_empty()
            || field.verbatim && self.mapping.are_default_blocks(field, imported)
            || (is_optional && (field.is_computed() || field.keep_on_removal) && by_people.is_empty())
        {
            return Value::Null;
        }
        // Where admission added an item, positions no longer tell which is which, so everything stays.
        let is_aligned = all.len() == by_people.len() || !field.is_array();
        let block = |(index, item): (usize, &Value)| {
            self.block(
                shape,
                item,
                if is_aligned { by_people.get(index).unwrap_or(&Value::Null) } else { item },
            )
        };
        let mut blocks: Vec<_> = all.iter().enumerate().map(block).collect();
        let is_made_unasked = field.is_computed() || field.server_default.is_some() && !field.verbatim;
        match field.cardinality {
            _ if is_optional && is_made_unasked && !field.is_array() && blocks.iter().all(is_zero) => {
                Value::Null
            }
            Cardinality::Object => blocks.pop().unwrap_or_default(),
            _ => Value::List(blocks),
        }
    }
}
