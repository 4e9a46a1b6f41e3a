//! Our types as protobuf messages.

use super::proto;
use crate::{
    Attribute, Block, DecodeError, Diagnostic, IdentitySchema, Mode, Nested, Nesting, Path, Schema, Severity,
    Signature, Step, Type, Value,
    wire::{msgpack, stored},
};

pub fn decode(encoded: &proto::Encoded, ty: &Type) -> Result<Value, DecodeError> {
    match (&encoded.msgpack[..], &encoded.json[..]) {
        ([], []) => Ok(Value::Null),
        ([], json) => Value::from_stored(&stored::parse(json)?, ty),
        (bytes, _) => msgpack::decode(bytes, ty),
    }
}

pub fn encode(value: &Value, ty: &Type) -> Result<proto::Encoded, DecodeError> {
    Ok(proto::Encoded { msgpack: msgpack::encode(value, ty)?, json: Vec::new() })
}

pub fn path(path: &Path) -> proto::Path {
    use proto::path::step::Selector;
    let selector = |step: &Step| match step {
        Step::Attribute(name) => Selector::Attribute(name.clone()),
        Step::Key(key) => Selector::Key(key.clone()),
        Step::Index(index) => Selector::Index(*index as i64),
    };
    proto::Path {
        steps: path.steps().iter().map(|step| proto::path::Step { selector: Some(selector(step)) }).collect(),
    }
}

pub fn diagnostic(diagnostic: Diagnostic) -> proto::Diagnostic {
    let severity = match diagnostic.severity {
        Severity::Error => proto::diagnostic::Severity::Error,
        Severity::Warning => proto::diagnostic::Severity::Warning,
    };
    proto::Diagnostic {
        severity: severity.into(),
        summary: diagnostic.summary,
        detail: diagnostic.detail,
        path: (!diagnostic.path.steps().is_empty()).then(|| path(&diagnostic.path)),
    }
}

pub fn schema(schema: &Schema) -> proto::Schema {
    proto::Schema { version: schema.version, block: Some(block(&schema.block)) }
}

fn block(block: &Block) -> proto::Block {
    proto::Block {
        attributes: block.attributes.iter().map(attribute).collect(),
        blocks: block.blocks.iter().map(nested).collect(),
        description: block.description.to_string(),
        deprecated: block.deprecated,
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

fn nested((name, nested): (&String, &Nested)) -> proto::NestedBlock {
    let mut inner = block(&nested.block);
    if !nested.description.is_empty() {
        nested.description.clone_into(&mut inner.description);
    }
    proto::NestedBlock {
        name: name.clone(),
        block: Some(inner),
        nesting: nesting(nested.nesting),
        min_items: nested.min_items.into(),
        max_items: nested.max_items.into(),
    }
}

fn nesting(nesting: Nesting) -> i32 {
    i32::from(match nesting {
        Nesting::Single => proto::nested_block::Nesting::Single,
        Nesting::List => proto::nested_block::Nesting::List,
        Nesting::Set => proto::nested_block::Nesting::Set,
    })
}

pub fn identity_type(schema: &IdentitySchema) -> Type {
    Type::object(schema.required.iter().chain(&schema.optional).map(|name| (*name, Type::String)))
}

pub fn identity_schema(schema: &IdentitySchema) -> proto::IdentitySchema {
    let part = |name: &&str| proto::identity_schema::Part {
        name: (*name).to_owned(),
        r#type: Type::String.to_bytes(),
        required_for_import: schema.required.contains(name),
        optional_for_import: schema.optional.contains(name),
    };
    proto::IdentitySchema {
        version: schema.version,
        parts: schema.required.iter().chain(&schema.optional).map(part).collect(),
    }
}

pub fn function(signature: Signature) -> proto::Function {
    let parameters = signature.parameters.iter().map(|parameter| proto::function::Parameter {
        name: parameter.name.to_owned(),
        r#type: parameter.ty.to_bytes(),
        description: parameter.description.to_owned(),
    });
    proto::Function {
        parameters: parameters.collect(),
        returns: Some(proto::function::Returns { r#type: signature.returns.to_bytes() }),
        summary: signature.summary.to_owned(),
        description: signature.summary.to_owned(),
    }
}
