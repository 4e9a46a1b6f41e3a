//! A table's shapes as Terraform's schema.

use std::{collections::HashMap, sync::Arc};

use tfplugin::{Attribute, Block, Nested, Nesting, Type};

use crate::{Cardinality, Field, Mapping, Mode, Shape};

/// The blocks of one table that have been built, for its types to share: by the name of their shape,
/// and whether they are part of an output.
#[derive(Default)]
pub struct Blocks(HashMap<(String, bool), Arc<Block>>);

impl Mapping<'_> {
    /// The root block.
    pub fn block(&self, built: &mut Blocks) -> Block {
        self.block_of(self.root, built)
    }

    fn block_of(&self, shape: &Shape, built: &mut Blocks) -> Block {
        let mut block = Block::default();
        for field in &shape.fields {
            let description = self.conventions.describe(shape, field);
            let nested =
                field.shape().map(|name| self.nested(field, name, field.mode == Mode::Computed, built));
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

    /// A shape inside an output, where every field is an output too.
    fn outputs_of(&self, shape: &Shape, built: &mut Blocks) -> Block {
        shape.fields.iter().fold(Block::default(), |block, field| {
            let nested = field.shape().map(|name| self.nested(field, name, true, built));
            let output = Field { mode: Mode::Computed, inherited: false, ..field.clone() };
            block.attribute(&field.name, attribute(&output, nested, ""))
        })
    }

    fn nested(&self, field: &Field, name: &str, is_output: bool, built: &mut Blocks) -> Nested {
        let key = (name.to_owned(), is_output);
        let block = built.0.get(&key).cloned().unwrap_or_else(|| {
            let build = if is_output { Self::outputs_of } else { Self::block_of };
            let block = Arc::new(build(self, self.table.shape(name), built));
            built.0.insert(key, block.clone());
            block
        });
        let nesting = match field.cardinality {
            Cardinality::Object => Nesting::Single,
            Cardinality::Set => Nesting::Set,
            _ => Nesting::List,
        };
        let min_items = u32::from(field.mode == Mode::Required);
        Nested {
            block,
            nesting,
            min_items,
            max_items: u32::from(field.cardinality == Cardinality::One),
            description: "",
        }
    }
}

fn attribute(field: &Field, nested: Option<Nested>, description: &'static str) -> Attribute {
    let scalar = field.value_type.scalar_type();
    let ty = match (&nested, field.cardinality) {
        (Some(nested), _) => nested.implied_type(),
        (None, Cardinality::List) => Type::list(scalar),
        (None, Cardinality::Set) => Type::set(scalar),
        (None, Cardinality::Map) => Type::map(scalar),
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
        // An inherited output stays a bare type. The CLI reads a deep one several times slower than a schema.
        nested: nested.filter(|_| field.mode != Mode::Computed || !field.inherited),
        ..Attribute::new(ty, mode)
    }
}
