//! The version constraints that a configuration's modules put on a provider.
//!
//! What cannot be read is passed over, since `init` reports it better.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value as Json;

use super::{children, constraint::Constraint, without_host};

/// One module's constraint.
pub(super) struct Requirement {
    /// Such as `module.network`.
    pub module: String,
    pub text: String,
    pub constraint: Constraint,
}

/// Those of the root module, and of each module that it calls which is local or has been downloaded.
pub(super) fn requirements(root: &Path, address: &str) -> Vec<Requirement> {
    let downloaded = read(&root.join(".terraform/modules/modules.json")).unwrap_or_default();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(String::new(), root.to_owned())];
    while let Some((key, folder)) = pending.pop() {
        if !folder.canonicalize().is_ok_and(|real| seen.insert(real)) {
            continue;
        }
        let module = Module::read(&folder);
        let name = match key.as_str() {
            "" => "the root module".to_owned(),
            key => format!("module.{}", key.replace('.', ".module.")),
        };
        found.extend(module.constraints(address).filter_map(|text| {
            Some(Requirement {
                module: name.clone(),
                text: text.to_owned(),
                constraint: Constraint::parse(text)?,
            })
        }));
        for (call, source) in &module.calls {
            let key = if key.is_empty() { call.clone() } else { format!("{key}.{call}") };
            let record = objects(&downloaded["Modules"]).into_iter().find(|record| record["Key"] == *key);
            if source.starts_with("./") || source.starts_with("../") {
                pending.push((key, folder.join(source)));
            } else if let Some(folder) = record.and_then(|record| record["Dir"].as_str()) {
                pending.push((key, root.join(folder)));
            }
        }
    }
    found
}

/// The files of one folder.
#[derive(Default)]
struct Module {
    /// The entries of `required_providers`, by local name.
    required: BTreeMap<String, Json>,
    /// The deprecated `version` in a provider block, with the provider's local name.
    block_versions: Vec<(String, String)>,
    /// The `source` of each module block, by name.
    calls: BTreeMap<String, String>,
}

impl Module {
    fn read(folder: &Path) -> Self {
        let mut files: Vec<_> =
            children(folder).into_iter().filter_map(|path| Some((stem(&path)?, path))).collect();
        // An override file replaces what the others say.
        files.sort_by_key(|(stem, path): &(String, PathBuf)| {
            (format!("_{stem}").ends_with("_override"), path.clone())
        });
        let mut module = Self::default();
        files.iter().filter_map(|(_, path)| read(path)).for_each(|file| module.add(&file));
        module
    }

    fn add(&mut self, file: &Json) {
        for settings in objects(&file["terraform"]) {
            let entries = entries(&settings["required_providers"]);
            self.required.extend(entries.map(|(name, entry)| (name.clone(), entry.clone())));
        }
        let argument = |kind: &str, argument: &str| -> Vec<(String, String)> {
            let blocks = entries(&file[kind])
                .flat_map(|(name, blocks)| objects(blocks).into_iter().map(move |block| (name, block)));
            blocks
                .filter_map(|(name, block)| Some((name.clone(), block[argument].as_str()?.to_owned())))
                .collect()
        };
        self.block_versions.extend(argument("provider", "version"));
        self.calls.extend(argument("module", "source"));
    }

    fn constraints(&self, address: &str) -> impl Iterator<Item = &str> {
        // Without a source, the CLI takes HashiCorp's provider of that name.
        let is_meant =
            move |name: &String| match self.required.get(name).and_then(|entry| entry["source"].as_str()) {
                Some(source) => without_host(&source.to_lowercase()) == address,
                None => format!("hashicorp/{name}") == address,
            };
        let required = self.required.iter().filter(move |(name, _)| is_meant(name));
        let in_blocks = self.block_versions.iter().filter(move |(name, _)| is_meant(name));
        (required.filter_map(|(_, entry)| entry.as_str().or(entry["version"].as_str())))
            .chain(in_blocks.map(|(_, version)| version.as_str()))
    }
}

/// The name of a configuration file without its ending, or `None` for any other file.
fn stem(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
    let name = name.strip_suffix(".json").unwrap_or(name);
    name.strip_suffix(".tf").or(name.strip_suffix(".tofu")).map(Into::into)
}

/// A file of either syntax, in the shape of the JSON syntax.
fn read(path: &Path) -> Option<Json> {
    let text = fs::read_to_string(path).ok()?;
    let text = text.trim_start_matches('\u{feff}');
    if path.extension()? == "json" { serde_json::from_str(text).ok() } else { hcl::from_str(text).ok() }
}

/// A block that is repeated is a list.
fn objects(blocks: &Json) -> Vec<&Json> {
    blocks.as_array().map_or(vec![blocks], |blocks| blocks.iter().collect())
}

fn entries(blocks: &Json) -> impl Iterator<Item = (&String, &Json)> {
    objects(blocks).into_iter().filter_map(Json::as_object).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_are_found_in_every_syntax_and_in_every_module_that_is_called() {
        let root = tempfile::tempdir().unwrap();
        let requires =
            |entry: &str| format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n");
        let calls = "module \"a\" { source = \"./a\" }\nmodule \"far\" { source = \"example/far/aws\" }\n\
                     locals {\n  n = [for x in var.y : 1.5 * x]\n  t = <<-E\n    ${local.n[0]}\n  E\n}\n";
        for (name, text) in [
            (
                "main.tf",
                requires("k = { source = \"Registry.Terraform.io/HashiCorp/kubernetes\", version = \"1\" }")
                    + calls,
            ),
            ("old.tf", format!("/*\n{}*/\nterraform {{}}\n", requires("kubernetes = \"9\""))),
            ("other.tf", requires("kubernetes = { source = \"other/kubernetes\", version = \"9\" }")),
            ("broken.tf", "terraform {".into()),
            ("a/versions.tf", requires("kubernetes = \"9\"") + "module \"again\" { source = \"../\" }\n"),
            ("a/override.tf", format!("\u{feff}{}", requires("kubernetes = \"2\"").replace('\n', "\r\n"))),
            ("unused/main.tf", requires("kubernetes = \"9\"")),
            (
                ".terraform/modules/modules.json",
                r#"{"Modules": [{"Key": "far", "Dir": ".terraform/modules/far"}]}"#.into(),
            ),
            (".terraform/modules/far/main.tf.json", r#"{"module": [{"in": {"source": "./in"}}]}"#.into()),
            (".terraform/modules/far/in/main.tofu", "provider \"kubernetes\" { version = \"3\" }\n".into()),
        ] {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        let found = requirements(root.path(), "hashicorp/kubernetes");
        let found: Vec<_> = found.iter().map(|each| format!("{} {}", each.module, each.text)).collect();
        assert_eq!(found, ["the root module 1", "module.far.module.in 3", "module.a 2"]);
    }
}
