//! `cargo xtask generate-cloudrun`: every writable field of the v2 API's Job, then the exceptions.

use anyhow::{Context, Result, bail, ensure};
use k8s_tables::names::snake_case;
use serde_json::Value as Json;
use shape::{Cardinality, Field, Mode, Shape, Table, ValueType};

use super::{read, read_or_default, released};

const TABLE: &str = "providers/cloudrun/tables/job.json";
const EXCEPTIONS: &str = "providers/cloudrun/tables/exceptions.json";
const PREFIX: &str = "GoogleCloudRunV2";

pub fn run() -> Result<()> {
    let (path, table) = (crate::root().join(TABLE), table()?);
    let faults = released::breaks("cloudrun_job", (&read_or_default(&path)?, "Job"), (&table, "Job"));
    ensure!(faults.is_empty(), "nothing was written:\n  {}", faults.join("\n  "));
    std::fs::write(path, table.to_text()?)?;
    println!("{} shapes", table.0.len());
    Ok(())
}

fn table() -> Result<Table> {
    let mut table = Table::default();
    add_shape(&mut table, &testbed::google_discovery("run", "v2")["schemas"], &format!("{PREFIX}Job"))?;
    let exceptions: Vec<Json> = read(&crate::root().join(EXCEPTIONS))?;
    for exception in &exceptions {
        for field in exception["fields"].as_array().into_iter().flatten().filter_map(Json::as_str) {
            except(&mut table, field, &exception["set"])
                .with_context(|| format!("{field} in {EXCEPTIONS}"))?;
        }
    }
    Ok(table)
}

/// Adds a type and all that it refers to, and gives its name in the table.
fn add_shape(table: &mut Table, schemas: &Json, api: &str) -> Result<String> {
    let name = api.trim_start_matches(PREFIX).to_owned();
    if !table.0.contains_key(&name) {
        let properties = schemas[api]["properties"].as_object().into_iter().flatten();
        let mut fields = (properties.filter(|(_, property)| property["readOnly"] != true))
            .map(|(key, property)| {
                field(table, schemas, key, property).with_context(|| format!("{api}.{key}"))
            })
            .collect::<Result<Vec<_>>>()?;
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        table.0.insert(name.clone(), Shape { api: api.to_owned(), fields });
    }
    Ok(name)
}

fn field(table: &mut Table, schemas: &Json, key: &str, property: &Json) -> Result<Field> {
    let (cardinality, element) = match (property.get("items"), property.get("additionalProperties")) {
        (Some(item), _) => (Cardinality::List, item),
        (_, Some(value)) => (Cardinality::Map, value),
        _ => (Cardinality::One, property),
    };
    let value_type = match (element["$ref"].as_str(), element["type"].as_str(), element["format"].as_str()) {
        (Some(api), _, _) => ValueType::Shape(add_shape(table, schemas, api)?),
        (_, Some("string"), None) => ValueType::String,
        (_, Some("string"), Some("int64")) => ValueType::QuotedInt64,
        (_, Some("string"), Some("google-duration")) => ValueType::Seconds,
        (_, Some("integer"), Some("int32")) => ValueType::Int32,
        (_, Some("boolean"), None) => ValueType::Bool,
        _ => bail!("no mapping for {element}"),
    };
    // The first name of an enum stands for unset.
    let names = element["enum"].as_array().map(|names| names.iter().skip(1).filter_map(Json::as_str));
    let is_required = property["description"].as_str().is_some_and(|text| text.starts_with("Required."));
    Ok(Field {
        name: snake_case(key),
        json: Some(key.to_owned()),
        // Protobuf's JSON cannot tell a zero from unset.
        omit_zero: cardinality == Cardinality::One && !matches!(value_type, ValueType::Shape(_)),
        value_type,
        cardinality,
        mode: if is_required { Mode::Required } else { Mode::Optional },
        check: names.map(|names| format!("one of {}", names.collect::<Vec<_>>().join(", "))),
        deprecated: property["deprecated"] == true,
        ..Field::default()
    })
}

/// Lays `changes` over the row of `Shape.jsonKey`. Null removes the row.
fn except(table: &mut Table, path: &str, changes: &Json) -> Result<()> {
    let (shape, key) = path.split_once('.').context("write Shape.field")?;
    let fields = &mut table.0.get_mut(shape).context("no such shape")?.fields;
    let index =
        fields.iter().position(|field| field.json.as_deref() == Some(key)).context("no such field")?;
    let mut row = serde_json::to_value(fields.remove(index))?;
    if let Some(changes) = changes.as_object() {
        changes.iter().for_each(|(name, value)| row[name] = value.clone());
        fields.insert(index, serde_json::from_value(row)?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_table_is_the_generated_one() {
        let committed: Table = read(&crate::root().join(TABLE)).unwrap();
        assert!(committed == table().unwrap(), "run `cargo xtask generate-cloudrun`");
    }
}
