//! Takes the description of each field from the sources of the k8s-openapi dependency,
//! so that the repository holds facts only.
//!
//! Reading its doc comments takes no time, where compiling it would take half a minute.
//! Cargo says where the sources of the locked version are.

use std::{
    env, fs, io, mem,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value as Json;

const SHAPES: &str = "tables/shapes.json";
const LONGEST: usize = 200;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SHAPES}");
    println!("cargo::rerun-if-changed=../../Cargo.lock");
    let mut fields = Vec::new();
    match newest_definitions() {
        Some(folder) => collect(&folder, &fs::read_to_string(SHAPES)?, &mut fields)?,
        None => {
            println!("cargo::warning=the sources of k8s-openapi were not found, so fields have no hover text")
        }
    }
    let write = |file: &str, text: fn(&[String]) -> String| {
        let lines: String =
            fields.iter().map(|(key, paragraphs)| format!("{key}\t{}\n", text(paragraphs))).collect();
        fs::write(PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join(file), lines)
    };
    write("sentences.tsv", |paragraphs| first_sentence(&paragraphs[0]))?;
    write("paragraphs.tsv", |paragraphs| paragraphs.join("\t"))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    found.sort();
    found
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The folder of the newest Kubernetes version, such as `src/v1_37`.
fn newest_definitions() -> Option<PathBuf> {
    // Without the filter, Cargo would download the packages of every platform.
    let mut cargo = Command::new(env::var_os("CARGO")?);
    cargo.args([
        "metadata",
        "--format-version=1",
        "--all-features",
        "--filter-platform",
        &env::var("TARGET").ok()?,
    ]);
    let metadata: Json = serde_json::from_slice(&cargo.output().ok()?.stdout).ok()?;
    let package = metadata["packages"].as_array()?.iter().find(|package| package["name"] == "k8s-openapi")?;
    children(&Path::new(package["manifest_path"].as_str()?).with_file_name("src"))
        .into_iter()
        .filter_map(|folder| Some((name(&folder).strip_prefix("v1_")?.parse::<u32>().ok()?, folder)))
        .max()
        .map(|(_, folder)| folder)
}

/// Adds a key such as `core.v1.PodSpec.hostipc`, with its paragraphs, for the fields of each type in `shapes`.
fn collect(folder: &Path, shapes: &str, fields: &mut Vec<(String, Vec<String>)>) -> io::Result<()> {
    for path in children(folder) {
        if path.is_dir() {
            collect(&path, shapes, fields)?;
            continue;
        }
        let source = fs::read_to_string(&path)?;
        let Some((type_name, rest)) =
            source.split_once("\npub struct ").and_then(|(_, rest)| rest.split_once(" {\n"))
        else {
            continue;
        };
        let owner = format!("{}.{}.{type_name}", folder.parent().map_or("", name), name(folder));
        if !shapes.contains(&format!(".{owner}\"")) {
            continue;
        }
        let mut comment = Vec::new();
        for line in rest.lines().take_while(|line| *line != "}").map(str::trim) {
            if let Some(text) = line.strip_prefix("/// ") {
                comment.push(text.replace('\\', "").replace('\t', " "));
            } else if let Some((field, _)) = line.strip_prefix("pub ").and_then(|rest| rest.split_once(':'))
                && !comment.is_empty()
            {
                fields.push((format!("{owner}.{}", field.replace('_', "")), mem::take(&mut comment)));
            }
        }
    }
    Ok(())
}

fn first_sentence(paragraph: &str) -> String {
    let text = paragraph.trim_start_matches("Optional: ").trim_start_matches("Required: ");
    let is_the_end =
        |at: &usize| !["e.g", "i.e", "etc", "Required"].iter().any(|word| text[..*at].ends_with(word));
    let end = text.match_indices(". ").map(|(at, _)| at).find(is_the_end).map_or(text.len(), |at| at + 1);
    match text[..end].char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text[..end].to_owned(),
    }
}
