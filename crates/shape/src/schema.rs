//! A table's shapes as Terraform's schema.

use std::{collections::HashMap, sync::Arc};

use tfplugin::{Attribute, Block, Nested, Nesting, Type};

use crate::{Field, Form, Mapping, Mode, Shape};

/// The blocks of one table that have been built, by the name of their shape, for its types to share.
#[derive(Default)]
pub struct Blocks(HashMap<String, Arc<Block>>);

impl Mapping<'_> {
    /// The root block.
    pub fn block(&self, built: &mut Blocks) -> Block {
        self.block_of(self.root, built)
    }

    fn block_of(&self, shape: &Shape, built: &mut Blocks) -> Block {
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

    fn nested(&self, field: &Field, name: &str, built: &mut Blocks) -> Nested {
        let block = built.0.get(name).cloned().unwrap_or_else(|| {
            let block = Arc::new(self.block_of(self.table.shape(name), built));
            built.0.insert(name.to_owned(), block.clone());
            block
        });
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
