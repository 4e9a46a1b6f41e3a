//! `cargo xtask reference`: each provider's `docs` folder, in the layout that the registries publish.

mod example;
mod hcl;
mod layout;
mod page;
mod rows;
mod subject;
mod upstream;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use serde_json::Value as Json;
use shape::Table;
use testbed::{Cli, Outcome, Provider};

use self::{example::Examples, layout::Layout, page::Pages, subject::Subject};
use crate::{binaries, root};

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
    for binary in options.from.as_deref().map_or_else(binaries::build_all, binaries::find_all)? {
        let provider = Provider::built(binary);
        let folder = root().join("providers").join(provider.name());
        let pages = pages(&provider, &folder.join("tables"))?;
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
fn pages(provider: &Provider, tables: &Path) -> Result<BTreeMap<PathBuf, String>> {
    let (schema, (table, types)) = (provider.schema(), tables_of(provider.name(), tables)?);
    let subjects = Subject::all(&schema, &types);
    let pages = Pages {
        provider: provider.name(),
        layout: Layout::new(&table, &subjects),
        examples: Examples::read(provider.name())?,
        notes: &notes(provider)?,
    };
    let mut texts: BTreeMap<_, _> =
        subjects.iter().map(|subject| (PathBuf::from(&subject.page), pages.of(subject))).collect();
    for (name, function) in entries(&schema["functions"]) {
        texts.insert(format!("functions/{name}.md").into(), pages.function(name, function));
    }
    texts.extend(pages.shared_blocks().map(|text| (layout::SHARED.into(), text)));
    texts.insert("index.md".into(), pages.index(&schema, &subjects));
    Ok(texts)
}

/// What only the provider's code knows, such as which changes replace an object.
fn notes(provider: &Provider) -> Result<Json> {
    if provider.name() != "kubernetes" {
        return Ok(Json::Null);
    }
    let outcome = Outcome::of(Command::new(provider.binary()).args(["explain", "--reference-notes"]))?;
    ensure!(outcome.succeeded(), "{outcome}");
    Ok(serde_json::from_str(&outcome.stdout)?)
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
