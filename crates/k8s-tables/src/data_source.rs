//! A data source's shape, made from its resource's.

use anyhow::{Context, Result};
use shape::{Cardinality, Field, Mode, Shape, ValueType};

use crate::{Builder, api::short_name, exceptions::Place, inherited::Block};

impl Builder<'_> {
    /// Turns a resource's fields into outputs, apart from what `inherited` has as arguments or
    /// blocks and what names the object.
    pub fn data_source(&mut self, resource: &str, inherited: Option<&Block>) -> Result<String> {
        let shape = self.table.shape(resource).clone();
        let is_metadata = shape.api.ends_with(".ObjectMeta");
        let mut fields = Vec::new();
        for field in &shape.fields {
            let part = inherited.and_then(|block| block.get(&field.name));
            let mut field = Field { required_by_api: false, check: None, ..field.clone() };
            let is_block =
                part.map_or(field.name == "metadata", |part| part.inner.is_some() && !part.field.attribute);
            field.mode = match (part, field.name.as_str()) {
                (Some(part), _) => part.field.mode,
                (None, _) if field.json.is_none() && field.shape().is_none() => continue,
                (None, "name") if is_metadata => Mode::Required,
                (None, "namespace") if is_metadata => Mode::OptionalComputed,
                (None, _) if is_block => Mode::Required,
                (None, _) => Mode::Computed,
            };
            // The CLI plans an unset argument of a read that is put off as null, unless it is computed.
            if field.mode == Mode::Optional
                && !is_block
                && field.json.is_some()
                && !(is_metadata && is_name(&field))
            {
                field.mode = Mode::OptionalComputed;
            }
            if let Some(inner) = field.shape().map(str::to_owned) {
                (field.attribute, field.inherited) = (!is_block, !is_block && part.is_some());
                field.cardinality = match (field.cardinality, part.map(|part| part.field.cardinality)) {
                    (Cardinality::Set, Some(Cardinality::List)) => Cardinality::List,
                    (Cardinality::One, Some(Cardinality::List)) => Cardinality::First,
                    (Cardinality::Object, _) if is_block => Cardinality::One,
                    (cardinality, _) => cardinality,
                };
                if is_block {
                    field.value_type = ValueType::Shape(
                        self.data_source(&inner, part.and_then(|part| part.inner.as_ref()))?,
                    );
                }
            }
            fields.push(field);
        }

        let parts = inherited.into_iter().flat_map(Block::values);
        for part in parts.filter(|part| part.field.name != "id" && shape.field(&part.field.name).is_none()) {
            let place = Place {
                context: &["data".to_owned()],
                owner: short_name(&shape.api),
                names: [&part.field.name; 2],
            };
            let json = self.exceptions.of_field("json", &place).and_then(|json| json.as_str());
            let json = json.with_context(|| {
                format!("{} has no field for the inherited `{}`", shape.api, part.field.name)
            })?;
            fields.push(Field { json: Some(json.to_owned()), inherited: true, ..part.field.clone() });
        }
        Ok(self.intern(Shape { fields, ..shape }))
    }
}

fn is_name(field: &Field) -> bool {
    matches!(field.name.as_str(), "name" | "namespace")
}
