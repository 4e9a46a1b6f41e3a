//! `cargo xtask generate`: the Kubernetes provider's tables, from the API's definitions, GKE's CRDs,
//! the schema of hashicorp/kubernetes and the exceptions. docs/generating.md is the manual.

pub mod cloudrun;
mod peer;
pub mod released;
mod types;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use k8s_tables::{Api, Exceptions};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value as Json;
use shape::Table;

use self::types::Rows;

#[derive(clap::Args)]
pub struct Options {
    /// Kubernetes' OpenAPI v2 document, or its definitions as JSON Schema
    definitions: PathBuf,
    /// A CustomResourceDefinition to add or bring up to date; repeat for several
    #[arg(long, value_name = "FILE")]
    crd: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let tables = crate::root().join("providers/kubernetes/tables");
    let (custom_path, scopes_path) = (tables.join("inputs/custom.json"), tables.join("inputs/scopes.json"));
    let (shapes_path, types_path) = (tables.join("shapes.json"), tables.join("types.json"));

    let mut api = Api::new(
        read(&options.definitions)?,
        read_or_default(&custom_path)?,
        read_or_default(&scopes_path)?,
    )?;
    for path in &options.crd {
        for crd in read_yaml(path)? {
            api.add_crd(&crd).with_context(|| format!("cannot use {}", path.display()))?;
        }
    }
    let exceptions = Exceptions::new(read_yaml(&tables.join("exceptions.yaml"))?.pop().unwrap_or_default())?;
    let (table, rows) = types::generate(&api, &peer::Schemas::of_the_real_provider()?, &exceptions)?;

    let mut faults = exceptions.unused();
    let (old_table, old_rows): (Table, Rows) =
        (read_or_default(&shapes_path)?, read_or_default(&types_path)?);
    let new_roots = rows.roots();
    for (name, old_root) in old_rows.roots() {
        match new_roots.get(&name) {
            Some(root) => faults.extend(released::breaks(&name, (&old_table, old_root), (&table, root))),
            None => faults.push(format!("{name} is released, and would be dropped")),
        }
    }
    ensure!(faults.is_empty(), "nothing was written:\n  {}", faults.join("\n  "));

    fs::write(shapes_path, table.to_text()?)?;
    let sections = [("resources", lines(&rows.resources)?), ("data_sources", lines(&rows.data_sources)?)];
    let sections = sections.map(|(name, rows)| format!("\"{name}\": {}", rows.trim_end()));
    fs::write(types_path, format!("{{\n{}\n}}\n", sections.join(",\n")))?;
    fs::write(custom_path, lines(&api.custom)?)?;
    fs::write(scopes_path, lines(&api.scopes)?)?;
    println!(
        "{} resources, {} data sources, {} shapes",
        rows.resources.len(),
        rows.data_sources.len(),
        table.0.len()
    );
    Ok(())
}

/// A JSON object with one entry to a line.
fn lines<'a, T: Serialize + 'a>(entries: impl IntoIterator<Item = (&'a String, &'a T)>) -> Result<String> {
    let line = |(key, value): (&String, &T)| {
        Ok(format!("  {}: {}", Json::from(&**key), serde_json::to_string(value)?))
    };
    Ok(format!("{{\n{}\n}}\n", entries.into_iter().map(line).collect::<Result<Vec<_>>>()?.join(",\n")))
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let parse = || anyhow::Ok(serde_json::from_str(&kubeyaml::text(&fs::read(path)?)?)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}

fn read_or_default<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if path.exists() { read(path) } else { Ok(T::default()) }
}

fn read_yaml(path: &Path) -> Result<Vec<Json>> {
    let parse = || {
        anyhow::Ok(
            kubeyaml::read_bytes(&fs::read(path)?)?.into_iter().map(|document| document.value).collect(),
        )
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}
