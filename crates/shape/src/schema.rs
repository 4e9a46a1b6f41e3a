//! A table's shapes as Terraform's schema.

use std::{collections::HashMap, sync::Arc};

use tfplugin::{Attribute, Block, Nested, Nesting, Type};

use crate::{Field, Form, Mapping, Mode, Shape};

/// Blocks already built, by the name of their shape.
type Built<'a> = HashMap<&'a str, Arc<Block>>;

impl<'a> Mapping<'a> {
    /// The root block.
    pub fn block(&self) -> Block {
        self.block_of(self.root, &mut Built::new())
    }

    fn block_of(&self, shape: &'a Shape, built: &mut Built<'a>) -> Block {
        let mut block = Block::default();
        for field in &shape.fields {
            let description = self.conventions.describe(shape, field);
            let nested = field.shape().map(|name| self.nested(field, name, built));
            match nested {
                Some(nested) if !field.attribute => {
                    _ = block.blocks.insert(field.name.clone(), Nested { description, ..nested })
                }
                nested => {
                    _ = block.attributes.insert(field.name.clone(), attribute(field, nested, description))
                }
            }
        }
        block
    }

    fn nested(&self, field: &Field, name: &'a str, built: &mut Built<'a>) -> Nested {
        let block = built
            .get(name)
            .cloned()
            .unwrap_or_else(|| Arc::new(self.block_of(self.table.shape(name), built)));
        built.insert(name, block.clone());
        let nesting = match field.form {
            Form::Object => Nesting::Single,
            Form::Set => Nesting::Set,
            _ => Nesting::List,
        };
        let min_items = u32::from(field.mode == Mode::Required);
        Nested { block, nesting, min_items, max_items: u32::from(field.form == Form::One), description: "" }
    }
}

fn attribute(field: &Field, nested: Option<Nested>, description: &'static str) -> Attribute {
    let scalar = field.holds.scalar_type();
    let ty = match (&nested, field.form) {
        (Some(nested), _) => nested.implied_type(),
        (None, Form::List) => Type::list(scalar),
        (None, Form::Set) => Type::set(scalar),
        (None, Form::Map) => Type::map(scalar),
        (None, _) => scalar,
    };
    let mode = match field.mode {
        Mode::Required => tfplugin::Mode::Required,
        Mode::Optional => tfplugin::Mode::Optional,
        Mode::OptionalComputed => tfplugin::Mode::OptionalComputed,
        Mode::Computed => tfplugin::Mode::Computed,
    };
    Attribute {
        description: description.into(),
        sensitive: field.sensitive,
        write_only: field.write_only,
        deprecated: field.deprecated,
        // An output needs only its type. An argument needs a schema, or none of its parts could be left out.
        nested: nested.filter(|_| field.mode != Mode::Computed),
        ..Attribute::new(ty, mode)
    }
}
