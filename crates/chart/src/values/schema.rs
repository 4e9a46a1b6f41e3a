//! `values.schema.json`.

use boon::{Compiler, ErrorKind, InstanceToken, Schemas, SchemeUrlLoader, ValidationError};
use gotemplate::{Map, Value};

use crate::RenderError;
use crate::subcharts::Node;

const LOCATION: &str = "file:///values.schema.json";

/// Checks the values of a chart and of each enabled subchart against its own schema.
pub fn validate(chart: &Node<'_>, values: &Map) -> Result<(), RenderError> {
    let mut violations = Vec::new();
    check(chart, values, "", &mut violations)?;
    violations.sort();
    violations.dedup();
    if violations.is_empty() { Ok(()) } else { Err(RenderError::Schema(violations)) }
}

/// `prefix` leads to the chart's values, as in `.redis`.
fn check(
    chart: &Node<'_>,
    values: &Map,
    prefix: &str,
    violations: &mut Vec<String>,
) -> Result<(), RenderError> {
    if let Some(schema) = &chart.chart.schema {
        let invalid =
            |problem| RenderError::File { file: format!("{}/values.schema.json", chart.path()), problem };
        let mut schemas = Schemas::new();
        let root = compile(schema, &mut schemas).map_err(invalid)?;
        let json = Value::from(values.clone()).to_json().map_err(RenderError::Merge)?;
        if let Err(error) = schemas.validate(&json, root) {
            describe(&error, prefix, violations);
        }
    }
    for child in &chart.children {
        let own = values.get(&child.name).and_then(|own| own.as_map().cloned()).unwrap_or_default();
        check(child, &own, &format!("{prefix}.{}", child.name), violations)?;
    }
    Ok(())
}

fn compile(schema: &[u8], schemas: &mut Schemas) -> Result<boon::SchemaIndex, String> {
    let json = serde_json::from_slice(schema).map_err(|error| error.to_string())?;
    let mut compiler = Compiler::new();
    // With no scheme registered, a `$ref` reaches neither the network nor this machine's files.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource(LOCATION, json).map_err(|error| format!("{error:#}"))?;
    compiler.compile(LOCATION, schemas).map_err(|error| format!("{error:#}"))
}

/// Adds a line for each innermost cause. No line quotes a value, since it may be a secret.
fn describe(error: &ValidationError<'_, '_>, prefix: &str, violations: &mut Vec<String>) {
    if !error.causes.is_empty() {
        return error.causes.iter().for_each(|cause| describe(cause, prefix, violations));
    }
    let steps = error.instance_location.tokens.iter().map(|token| match token {
        InstanceToken::Prop(key) => format!(".{key}"),
        InstanceToken::Item(index) => format!("[{index}]"),
    });
    let path: String = std::iter::once(prefix.to_owned()).chain(steps).collect();
    let problem = match &error.kind {
        ErrorKind::Pattern { want, .. } => format!("must match the pattern {want}"),
        ErrorKind::Format { want, .. } => format!("must have the format {want}"),
        other => other.to_string(),
    };
    violations.push(format!("{}: {problem}", path.strip_prefix('.').unwrap_or("the top level")));
}
