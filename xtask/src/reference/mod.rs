//! `cargo xtask reference`: each provider's `docs` folder, in the layout that the registries publish.

mod homes;
mod page;
mod rows;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use serde_json::Value as Json;
use shape::Table;
use testbed::{Cli, Provider};

use self::{homes::Homes, page::Subject};
use crate::{binaries, root};

/// Each section of a schema, its folder, and what its entries are called.
const SECTIONS: [(&str, &str, &str); 3] = [
    ("resource_schemas", "resources", "Resource"),
    ("data_source_schemas", "data-sources", "Data Source"),
    ("ephemeral_resource_schemas", "ephemeral-resources", "Ephemeral Resource"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Write nothing, and fail if a page is stale
    #[arg(long)]
    check: bool,
    /// Ask the binaries in this folder, and build none
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    Cli::Terraform.tool().find()?;
    let mut stale = Vec::new();
    for binary in binaries::all(options.from.as_ref(), &[])? {
        let provider = Provider::built(binary);
        let folder = root().join("providers").join(provider.name());
        let pages = pages(provider.name(), &provider.schema(), &folder.join("tables"))?;
        let docs = folder.join("docs");
        let paths: BTreeSet<_> =
            files(&docs).into_iter().chain(pages.keys().map(|page| docs.join(page))).collect();
        for path in paths {
            let wanted = pages.get(path.strip_prefix(&docs)?);
            if fs::read_to_string(&path).ok().as_ref() == wanted {
                continue;
            }
            match wanted {
                _ if options.check => stale.push(path.strip_prefix(root())?.display().to_string()),
                Some(text) => path.parent().map_or(Ok(()), fs::create_dir_all).and(fs::write(&path, text))?,
                None => fs::remove_file(&path)?,
            }
        }
    }
    ensure!(
        stale.is_empty(),
        "run `cargo xtask reference`, since these are stale:\n  {}",
        stale.join("\n  ")
    );
    Ok(())
}

/// The text of each page, by its path in `docs`.
fn pages(provider: &str, schema: &Json, tables: &Path) -> Result<BTreeMap<PathBuf, String>> {
    let (table, types) = tables_of(provider, tables)?;
    let mut subjects = Vec::new();
    for (section, folder, sort) in SECTIONS {
        for (name, ty) in entries(&schema[section]) {
            let row = &types[folder.replace('-', "_")][name];
            let path = format!("{folder}/{}.md", name.trim_start_matches(&format!("{provider}_")));
            subjects.push(Subject { name, sort, path, block: &ty["block"], row });
        }
    }
    let homes = Homes::new(&table, &subjects);
    let mut pages: BTreeMap<_, _> =
        subjects.iter().map(|subject| (PathBuf::from(&subject.path), subject.page(&homes))).collect();
    for (name, function) in entries(&schema["functions"]) {
        pages.insert(format!("functions/{name}.md").into(), page::function(provider, name, function));
    }
    pages.extend(page::shared_blocks(&homes).map(|text| (homes::SHARED.into(), text)));
    pages.insert("index.md".into(), page::index(provider, schema, &subjects, &homes));
    Ok(pages)
}

/// A provider's shapes, and its types in the form of the Kubernetes provider's types.json.
fn tables_of(provider: &str, tables: &Path) -> Result<(Table, Json)> {
    let read = |file: &str| fs::read_to_string(tables.join(file));
    Ok(match provider {
        "kubernetes" => {
            (serde_json::from_str(&read("shapes.json")?)?, serde_json::from_str(&read("types.json")?)?)
        }
        "cloudrun" => {
            let job = serde_json::json!({"cloudrun_job": {"shape": "Job"}});
            (
                serde_json::from_str(&read("job.json")?)?,
                serde_json::json!({"resources": job, "data_sources": job}),
            )
        }
        _ => Default::default(),
    })
}

fn entries(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    children.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
