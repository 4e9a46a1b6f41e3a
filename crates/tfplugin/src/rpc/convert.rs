//! Our types as protobuf messages.

use super::proto;
use crate::{
    Call, DecodeError, Diagnostic, IdentitySchema, Path, Severity, Signature, Step, Type, Value,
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

/// Takes all that the call has reported so far.
pub fn diagnostics(call: &Call) -> Vec<proto::Diagnostic> {
    call.take_diagnostics().into_iter().map(diagnostic).collect()
}

fn diagnostic(diagnostic: Diagnostic) -> proto::Diagnostic {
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
