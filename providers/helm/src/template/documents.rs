//! `manifest` and `manifests`, byte for byte as hashicorp/helm gives them.

use std::collections::BTreeMap;

use chart::{Glob, split_documents};
use tfplugin::{Diagnostic, Path, Value};

pub struct Documents {
    pub manifest: String,
    pub by_template: BTreeMap<String, String>,
}

/// The documents in `text` that `show_only` chooses.
pub fn choose(text: &str, show_only: &Value) -> Result<Documents, Diagnostic> {
    let all: Vec<_> =
        split_documents(text).into_iter().map(|document| (template_of(document), document)).collect();
    let mut chosen = Vec::new();
    for (index, pattern) in show_only.items().iter().enumerate() {
        let Some(pattern) = pattern.as_text() else { continue };
        let (glob, before) = (Glob::parse(&pattern.replace(std::path::MAIN_SEPARATOR, "/")), chosen.len());
        let matches =
            |template: &str| !template.is_empty() && glob.as_ref().is_some_and(|glob| glob.matches(template));
        chosen.extend((0..all.len()).filter(|at| matches(all[*at].0)));
        if chosen.len() == before {
            let detail = format!(
                "No template that renders a document matches {pattern:?}. Paths start like `templates/`."
            );
            return Err(
                Diagnostic::error("Template not found", detail).at(Path::new("show_only").index(index))
            );
        }
    }
    if chosen.is_empty() {
        chosen.extend(0..all.len());
    }
    // hashicorp/helm sorts the positions as text, so the eleventh document comes third.
    chosen.sort_by_cached_key(usize::to_string);

    let mut documents = Documents { manifest: String::new(), by_template: BTreeMap::new() };
    for (template, document) in chosen.into_iter().map(|at| all[at]) {
        documents.manifest.extend(["---\n", document, "\n"]);
        documents.by_template.entry(template.into()).or_default().extend(["---\n", document, "\n"]);
    }
    Ok(documents)
}

/// The path in a document's `# Source:` comment, less the chart's name. It is empty if there is no such comment.
fn template_of(document: &str) -> &str {
    let path = document.split_once("# Source: ").and_then(|(_, source)| source.split_once('/'));
    path.and_then(|(_, path)| path.split('\n').next()).unwrap_or_default()
}
