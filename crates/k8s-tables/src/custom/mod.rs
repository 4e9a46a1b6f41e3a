//! Types that a user adds, and the file that holds them.

mod changes;
mod columns;
mod file;
mod source;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use shape::{Field, Mode, Shape, Table, ValueType};

pub use self::changes::changes;
pub(crate) use self::columns::complete_field;
pub use self::file::TypesFile;
pub use self::source::Source;
use crate::inherited::Block;
use crate::{Api, Builder, Exceptions};

/// The name of the root's `metadata` in a complete table. No shape of a file has a space in front.
const METADATA: &str = " metadata";

/// One resource type, with its data source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CustomType {
    /// Such as `cert-manager.io/v1`.
    pub api_version: String,
    /// Such as `Certificate`. It is also the name of the root shape.
    pub kind: String,
    /// The kind in a URL.
    pub plural: String,
    /// Whether its objects are in namespaces.
    pub namespaced: bool,
    /// Whether the API server keeps the kind in Go types, which drop empty values.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub built_in: bool,
    /// What its definition says of the kind.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Each shape's fields. The root lacks `metadata`, which is the provider's own.
    #[serde(skip_serializing)]
    pub shapes: BTreeMap<String, Vec<Field>>,
}

/// The table of one type, ready for the engine.
pub struct Tables {
    /// Every shape. Each has its own name as its `api`, apart from the metadata and the data source's root.
    pub shapes: Table,
    /// The name of the data source's root. The resource's is the kind.
    pub data_source: String,
}

impl CustomType {
    /// The type for one version of a kind. A field that `earlier` has keeps its name.
    pub fn new(source: &Source<'_>, earlier: Option<&Self>) -> Result<Self> {
        let api = Api::of_one_kind(&source.kind, source.schema, source.definitions, !source.is_built_in);
        let nested_metadata = json!({
            "why": "Controllers write the rest.",
            "skip": ["ObjectMeta.*"],
            "add": ["ObjectMeta.annotations", "ObjectMeta.labels", "ObjectMeta.name"],
        });
        let rows = if source.is_built_in { vec![nested_metadata] } else { Vec::new() };
        let exceptions = Exceptions::new(json!({"types": [], "fields": rows}))?;
        let (earlier, nothing) = (earlier.map(|earlier| table_of(earlier.shapes.clone())), Block::new());
        let earlier = earlier.unwrap_or_default();
        let mut builder = Builder::new(&api, &exceptions).for_user(&earlier, !source.is_built_in);
        builder.resource("", &source.kind, &nothing, true)?;
        let shapes = builder.table.0.into_iter().map(|(name, shape)| (name, shape.fields));
        Ok(Self {
            api_version: source.api_version(),
            kind: source.kind.clone(),
            plural: source.plural.clone(),
            namespaced: source.namespaced,
            built_in: source.is_built_in,
            description: source.schema["description"].as_str().unwrap_or_default().trim().to_owned(),
            shapes: shapes.collect(),
        })
    }

    /// Its API group and version.
    pub fn group_version(&self) -> (&str, &str) {
        self.api_version.split_once('/').unwrap_or(("", &self.api_version))
    }

    /// Moves its shapes into a table, with the `metadata` block of a built-in type of the same scope.
    pub fn take_tables(&mut self, metadata: &Shape) -> Result<Tables> {
        let mut shapes = std::mem::take(&mut self.shapes);
        shapes.values_mut().flatten().for_each(|field| field.verbatim = !self.built_in);
        shapes.entry(self.kind.clone()).or_default().push(Field {
            name: "metadata".into(),
            json: Some("metadata".into()),
            value_type: ValueType::Shape(METADATA.into()),
            mode: Mode::Required,
            ..Field::default()
        });
        let (api, exceptions) = (Api::default(), Exceptions::default());
        let mut builder = Builder::new(&api, &exceptions);
        builder.table = table_of(shapes);
        builder.table.0.insert(METADATA.into(), metadata.clone());
        let data_source = builder.data_source(&self.kind, None)?;
        Ok(Tables { shapes: builder.table, data_source })
    }
}

fn table_of(shapes: BTreeMap<String, Vec<Field>>) -> Table {
    Table(shapes.into_iter().map(|(api, fields)| (api.clone(), Shape { api, fields })).collect())
}
