//! The schema of hashicorp/kubernetes, which ours must contain.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use k8s_tables::inherited::{Block, Part};
use serde_json::Value as Json;
use shape::{Cardinality, Field, Mode, ValueType};
use testbed::{Cli, Peer, Provider};

pub struct Type {
    pub version: i64,
    pub identity_version: Option<i64>,
    pub block: Block,
}

/// Its types, by their names less `kubernetes_`.
pub struct Schemas {
    pub resources: BTreeMap<String, Type>,
    pub data_sources: BTreeMap<String, Type>,
}

impl Schemas {
    pub fn of_the_real_provider() -> Result<Self> {
        Cli::Terraform.tool().find()?;
        Peer::Kubernetes.find()?;
        let schemas = Provider::peer(Peer::Kubernetes).schema();
        let types = |section: &str| {
            entries(&schemas[section])
                .map(|(name, schema)| {
                    let ty = Type {
                        version: schema["version"].as_i64().unwrap_or_default(),
                        identity_version: schemas["resource_identity_schemas"][name]["version"].as_i64(),
                        block: block(&schema["block"])?,
                    };
                    Ok((name.trim_start_matches("kubernetes_").to_owned(), ty))
                })
                .collect::<Result<_>>()
        };
        Ok(Self { resources: types("resource_schemas")?, data_sources: types("data_source_schemas")? })
    }
}

fn entries(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

fn block(schema: &Json) -> Result<Block> {
    let attributes = entries(&schema["attributes"]).map(|(name, schema)| attribute(name, schema));
    let blocks = entries(&schema["block_types"]).map(|(name, schema)| {
        let mode = if schema["min_items"].as_i64() > Some(0) { Mode::Required } else { Mode::Optional };
        let cardinality = if schema["max_items"] == 1 && schema["nesting_mode"] == "list" {
            Cardinality::One
        } else {
            nesting(schema)
        };
        Ok(Part {
            field: Field { name: name.clone(), cardinality, mode, ..Field::default() },
            inner: Some(block(&schema["block"])?),
        })
    });
    attributes.chain(blocks).map(|part| part.map(|part| (part.field.name.clone(), part))).collect()
}

fn nesting(schema: &Json) -> Cardinality {
    match schema["nesting_mode"].as_str() {
        Some("single") => Cardinality::Object,
        Some("set") => Cardinality::Set,
        _ => Cardinality::List,
    }
}

fn attribute(name: &str, schema: &Json) -> Result<Part> {
    let is = |mark: &str| schema[mark] == true;
    let mut part = match schema.get("nested_type") {
        Some(nested) => Part {
            field: Field { cardinality: nesting(nested), ..Field::default() },
            inner: Some(block(nested)?),
        },
        None => typed(&schema["type"])?,
    };
    let mode = match (is("required"), is("optional"), is("computed")) {
        (true, ..) => Mode::Required,
        (_, true, true) => Mode::OptionalComputed,
        (_, true, false) => Mode::Optional,
        _ => Mode::Computed,
    };
    part.field = Field {
        name: name.to_owned(),
        mode,
        attribute: part.inner.is_some(),
        sensitive: is("sensitive"),
        write_only: is("write_only"),
        deprecated: is("deprecated"),
        ..part.field
    };
    Ok(part)
}

fn typed(ty: &Json) -> Result<Part> {
    let scalar = |value_type| Part { field: Field { value_type, ..Field::default() }, inner: None };
    let collection =
        |cardinality| typed(&ty[1]).map(|part| Part { field: Field { cardinality, ..part.field }, ..part });
    Ok(match ty.as_str().or(ty[0].as_str()) {
        Some("string") => scalar(ValueType::String),
        Some("number") => scalar(ValueType::Int64),
        Some("bool") => scalar(ValueType::Bool),
        Some("dynamic") => scalar(ValueType::Json),
        Some("list") => collection(Cardinality::List)?,
        Some("set") => collection(Cardinality::Set)?,
        Some("map") => collection(Cardinality::Map)?,
        Some("object") => {
            let part =
                |(name, ty)| Ok((String::clone(name), attribute(name, &serde_json::json!({"type": ty}))?));
            let inner = entries(&ty[1]).map(part).collect::<Result<_>>()?;
            Part { field: Field { cardinality: Cardinality::Object, ..Field::default() }, inner: Some(inner) }
        }
        _ => bail!("hashicorp/kubernetes has an unknown type, {ty}"),
    })
}
