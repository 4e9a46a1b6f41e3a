//! `values.schema.json`.

use std::collections::HashMap;
use std::error::Error;

use boon::{
    Compiler, ErrorKind, Format, InstanceToken, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError,
};
use gotemplate::{Map, Value};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Number, Value as Json};

use crate::RenderError;
use crate::subcharts::Node;

const LOCATION: &str = "file:///values.schema.json";
/// What Go's parser takes in a URL's fragment although the standard does not.
const NOT_IN_A_FRAGMENT: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Checks the values of a chart and of each enabled subchart against its own schema.
pub fn validate(chart: &Node<'_>, values: &Map) -> Result<(), RenderError> {
    let mut violations = violations(chart, values, "")?;
    violations.sort();
    violations.dedup();
    if violations.is_empty() { Ok(()) } else { Err(RenderError::Schema(violations)) }
}

/// `prefix` leads to the chart's values, as in `.redis`.
fn violations(chart: &Node<'_>, values: &Map, prefix: &str) -> Result<Vec<String>, RenderError> {
    let mut found = Vec::new();
    if let Some(text) = &chart.chart.schema {
        let file = format!("{}/values.schema.json", chart.path());
        let schema = Schema::compile(text).map_err(|problem| RenderError::File { file, problem })?;
        let json = Value::from(values.clone()).to_json().map_err(RenderError::Merge)?;
        if let Err(error) = schema.compiled.validate(&json, schema.root) {
            found = schema.describe(&error, prefix);
        }
    }
    for child in &chart.children {
        let own = values.get(&child.name).and_then(|own| own.as_map().cloned()).unwrap_or_default();
        found.extend(violations(child, &own, &format!("{prefix}.{}", child.name))?);
    }
    Ok(found)
}

struct Schema {
    compiled: Schemas,
    root: SchemaIndex,
    dialect: Dialect,
}

impl Schema {
    fn compile(text: &[u8]) -> Result<Self, String> {
        let mut json = serde_json::from_slice(text).map_err(|error| error.to_string())?;
        let (mut dialect, mut compiler, mut compiled) = (Dialect::default(), Compiler::new(), Schemas::new());
        dialect.rewrite(&mut json);
        // With no scheme registered, a `$ref` reaches neither the network nor this machine's files.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.register_format(Format { name: "uri", func: check_uri });
        compiler.add_resource(LOCATION, json).map_err(|error| format!("{error:#}"))?;
        let root = compiler.compile(LOCATION, &mut compiled).map_err(|error| format!("{error:#}"))?;
        Ok(Self { compiled, root, dialect })
    }

    /// A line for each innermost cause. No line quotes a text, since it may be a secret.
    fn describe(&self, error: &ValidationError<'_, '_>, prefix: &str) -> Vec<String> {
        let problem = match &error.kind {
            _ if !error.causes.is_empty() => {
                return error.causes.iter().flat_map(|cause| self.describe(cause, prefix)).collect();
            }
            ErrorKind::MultipleOf { got, want } if is_decimal_multiple(got, want) => return Vec::new(),
            ErrorKind::Pattern { want, .. } => {
                format!(
                    "must match the pattern {}",
                    self.dialect.patterns.get(*want).map_or(*want, String::as_str)
                )
            }
            ErrorKind::Format { want, .. } => format!("must have the format {want}"),
            other => other.to_string(),
        };
        let steps = error.instance_location.tokens.iter().map(|token| match token {
            InstanceToken::Prop(key) => format!(".{key}"),
            InstanceToken::Item(index) => format!("[{index}]"),
        });
        let path: String = std::iter::once(prefix.to_owned()).chain(steps).collect();
        vec![format!("{}: {problem}", path.strip_prefix('.').unwrap_or("the top level"))]
    }
}

/// Helm reads a schema's patterns and references with Go's parsers, which take more than our validator's.
#[derive(Default)]
struct Dialect {
    /// Each pattern as the chart has it, by its translation.
    patterns: HashMap<String, String>,
}

impl Dialect {
    fn rewrite(&mut self, schema: &mut Json) {
        let keywords = match schema {
            Json::Object(keywords) => keywords,
            Json::Array(schemas) => return schemas.iter_mut().for_each(|schema| self.rewrite(schema)),
            _ => return,
        };
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("const" | "default" | "enum" | "examples", _) => {}
                ("pattern", Json::String(pattern)) => *pattern = self.translate(pattern),
                ("$ref", Json::String(target)) if target.starts_with('#') => {
                    *target = utf8_percent_encode(target, NOT_IN_A_FRAGMENT).to_string();
                }
                ("patternProperties", Json::Object(schemas)) => {
                    for (pattern, mut schema) in std::mem::take(schemas) {
                        self.rewrite(&mut schema);
                        schemas.insert(self.translate(&pattern), schema);
                    }
                }
                (
                    "properties" | "definitions" | "$defs" | "dependencies" | "dependentSchemas",
                    Json::Object(schemas),
                ) => {
                    schemas.values_mut().for_each(|schema| self.rewrite(schema));
                }
                (_, value) => self.rewrite(value),
            }
        }
    }

    /// A pattern that Go refuses is left for the validator, which minds it only if it is part of a schema.
    fn translate(&mut self, pattern: &str) -> String {
        let translation = gotemplate::translate_regex(pattern).unwrap_or_else(|_| pattern.into());
        self.patterns.insert(translation.clone(), pattern.into());
        translation
    }
}

/// As in Go, a URI needs a scheme but may have characters that the standard forbids.
fn check_uri(value: &Json) -> Result<(), Box<dyn Error>> {
    value.as_str().map(reqwest::Url::parse).transpose()?;
    Ok(())
}

/// The validator divides binary fractions, and so denies that 0.3 is a multiple of 0.1.
fn is_decimal_multiple(number: &Number, factor: &Number) -> bool {
    let quotient = number.as_f64().zip(factor.as_f64()).map(|(number, factor)| number / factor);
    quotient
        .is_some_and(|quotient| (quotient - quotient.round()).abs() <= 4.0 * f64::EPSILON * quotient.abs())
}
