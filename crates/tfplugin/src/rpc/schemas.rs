//! Schemas as protobuf messages. Every command asks for all of them, so this is most of a small plan's work.

use std::{collections::HashMap, sync::Arc};

use prost::Message;

use super::proto;
use crate::{Attribute, Block, Mode, Nested, Nesting, Schema};

/// Remembers the blocks that it has encoded, by address. Holding each keeps its address from being reused.
#[derive(Default)]
pub struct Encoder(HashMap<usize, (Arc<Block>, Vec<u8>)>);

impl Encoder {
    pub fn schema(&mut self, schema: &Schema) -> proto::Schema {
        proto::Schema { version: schema.version, block: Some(self.block(&schema.block)) }
    }

    fn block(&mut self, block: &Block) -> proto::Block {
        proto::Block {
            attributes: block.attributes.iter().map(attribute).collect(),
            blocks: block.blocks.iter().map(|(name, nested)| self.nested(name, nested)).collect(),
            description: block.description.to_string(),
            deprecated: block.deprecated,
        }
    }

    fn nested(&mut self, name: &str, nested: &Nested) -> proto::NestedBlock {
        let address = Arc::as_ptr(&nested.block).addr();
        if !self.0.contains_key(&address) {
            let encoded = self.block(&nested.block).encode_to_vec();
            self.0.insert(address, (nested.block.clone(), encoded));
        }
        // Two messages in a row read as one, in which the later description counts.
        let description =
            proto::Block { description: nested.description.to_owned(), ..proto::Block::default() };
        proto::NestedBlock {
            name: name.to_owned(),
            block: Some([&self.0[&address].1[..], &description.encode_to_vec()].concat()),
            nesting: nesting(nested.nesting),
            min_items: nested.min_items.into(),
            max_items: nested.max_items.into(),
        }
    }
}

fn attribute((name, attribute): (&String, &Attribute)) -> proto::Attribute {
    let nested_type = attribute.nested.as_ref().map(|nested| proto::NestedType {
        attributes: nested.block.attributes.iter().map(self::attribute).collect(),
        nesting: nesting(nested.nesting),
    });
    proto::Attribute {
        name: name.clone(),
        r#type: if nested_type.is_some() { Vec::new() } else { attribute.ty.to_bytes() },
        nested_type,
        description: attribute.description.to_string(),
        required: attribute.mode == Mode::Required,
        optional: matches!(attribute.mode, Mode::Optional | Mode::OptionalComputed),
        computed: attribute.is_computed(),
        sensitive: attribute.sensitive,
        deprecated: attribute.deprecated,
        write_only: attribute.write_only,
    }
}

fn nesting(nesting: Nesting) -> i32 {
    i32::from(match nesting {
        Nesting::Single => proto::nested_block::Nesting::Single,
        Nesting::List => proto::nested_block::Nesting::List,
        Nesting::Set => proto::nested_block::Nesting::Set,
    })
}
