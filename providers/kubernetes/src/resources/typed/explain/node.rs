//! A type, block or argument, as its schema and the tables describe it.

use std::sync::Arc;

use shape::{Field, Shape, Table};
use tfplugin::{Attribute, Block, Mode, Nested, Nesting, Type};

use crate::resources::typed::{hover, tables::Row};

pub struct Node {
    pub name: String,
    /// Such as `list of string` or `block`. Empty for a resource or another whole type.
    pub ty: String,
    /// Such as `required` and `sensitive`.
    pub marks: Vec<&'static str>,
    /// One sentence.
    pub summary: String,
    /// Its row in the tables, and the shape that has the row.
    pub field: Option<(&'static Shape, &'static Field)>,
    block: Option<Arc<Block>>,
    shape: Option<&'static Shape>,
    table: Option<&'static Table>,
}

impl Node {
    /// A whole type. It has a `row` if it is generated.
    pub fn root(name: String, block: Block, row: Option<&Row>) -> Self {
        Self {
            name,
            ty: String::new(),
            marks: block.deprecated.then_some("deprecated").into_iter().collect(),
            summary: format!("{} {}", block.description, row.map_or("", |row| row.description))
                .trim_end()
                .to_owned(),
            field: None,
            block: Some(block.into()),
            shape: row.map(|row| row.table().shape(row.shape)),
            table: row.map(Row::table),
        }
    }

    /// What is inside it, by name.
    pub fn children(&self) -> Vec<Self> {
        let Some(block) = &self.block else { return Vec::new() };
        let attributes = block.attributes.iter().map(|(name, attribute)| self.attribute(name, attribute));
        let mut all: Vec<_> =
            attributes.chain(block.blocks.iter().map(|(name, nested)| self.nested(name, nested))).collect();
        all.sort_by(|one, other| one.name.cmp(&other.name));
        all
    }

    fn attribute(&self, name: &str, attribute: &Attribute) -> Self {
        let marks = [
            (attribute.sensitive, "sensitive"),
            (attribute.write_only, "write-only"),
            (attribute.deprecated, "deprecated"),
        ];
        let block = attribute.nested.as_ref().map(|nested| nested.block.clone());
        let mut node = self.child(name, attribute.mode, &attribute.description);
        node.marks.extend(marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)));
        Self {
            ty: type_name(&attribute.ty),
            block: block.or_else(|| parts(&attribute.ty, attribute.mode)),
            ..node
        }
    }

    fn nested(&self, name: &str, nested: &Nested) -> Self {
        let mode = if nested.min_items > 0 { Mode::Required } else { Mode::Optional };
        let description =
            if nested.description.is_empty() { &nested.block.description } else { nested.description };
        let ty = if nested.nesting == Nesting::Single || nested.max_items == 1 { "block" } else { "blocks" };
        Self { ty: ty.to_owned(), block: Some(nested.block.clone()), ..self.child(name, mode, description) }
    }

    fn child(&self, name: &str, mode: Mode, description: &str) -> Self {
        let field = self.shape.and_then(|shape| Some((shape, shape.field(name)?)));
        let mode = match mode {
            Mode::Computed => "read-only",
            Mode::Required => "required",
            _ if field.is_some_and(|(_, field)| field.required_by_api) => "required",
            Mode::Optional => "optional",
            Mode::OptionalComputed => "optional, computed",
        };
        // The schema leaves out the sentences inside an output, to stay small.
        let fallback =
            field.filter(|_| description.is_empty()).map(|(shape, field)| hover::text(shape, field));
        Self {
            name: name.to_owned(),
            ty: String::new(),
            marks: vec![mode],
            summary: fallback.unwrap_or(description).to_owned(),
            field,
            block: None,
            shape: field
                .and_then(|(_, field)| field.shape())
                .zip(self.table)
                .map(|(name, table)| table.shape(name)),
            table: self.table,
        }
    }
}

/// The attributes of the objects in a value whose schema is only a type.
fn parts(ty: &Type, mode: Mode) -> Option<Arc<Block>> {
    match ty {
        Type::List(item) | Type::Set(item) | Type::Map(item) => parts(item, mode),
        Type::Object(parts) => {
            let add = |block: Block, (name, ty): (&String, &Type)| {
                block.attribute(name, Attribute::new(ty.clone(), mode))
            };
            Some(parts.iter().fold(Block::default(), add).into())
        }
        _ => None,
    }
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".to_owned(),
        Type::Number => "number".to_owned(),
        Type::String => "string".to_owned(),
        Type::Dynamic => "any".to_owned(),
        Type::List(item) => format!("list of {}", type_name(item)),
        Type::Set(item) => format!("set of {}", type_name(item)),
        Type::Map(item) => format!("map of {}", type_name(item)),
        Type::Tuple(_) => "tuple".to_owned(),
        Type::Object(_) => "object".to_owned(),
    }
}
