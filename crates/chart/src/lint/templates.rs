//! What `helm lint` demands of a chart's own templates, and of what they render. Those of subcharts only have to run.

use std::collections::BTreeMap;

use gotemplate::ErrorKind;

use super::Finding;
use crate::fields::Fields;
use crate::metadata::is_in_range;
use crate::{Capabilities, Chart, File, Release, RenderError, Request, Values, split_documents};

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".tpl", ".txt"];
const KINDS_WITH_A_SELECTOR: [&str; 4] = ["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"];

pub fn findings(chart: &Chart, values: &[Values], namespace: &str) -> Vec<Finding> {
    let outputs = match render(chart, values, namespace) {
        Ok(outputs) => outputs,
        Err(finding) => return vec![finding],
    };
    let mut findings = Vec::new();
    for file in &chart.templates {
        let output = outputs.get(&format!("{}/{}", chart.metadata.name, file.name));
        let output = output.filter(|_| file.name.ends_with(".yaml"));
        let problems = source_problems(file).chain(output.and_then(|text| check_output(text).err()));
        findings.extend(problems.map(|problem| Finding::new(&file.name, problem)));
    }
    findings
}

/// The text of each template, by its full name. There is none once `fail` or `required` has stopped the chart.
fn render(chart: &Chart, values: &[Values], namespace: &str) -> Result<BTreeMap<String, String>, Finding> {
    let release = Release { revision: 0, ..Release::install("test-release", namespace) };
    let mut capabilities = Capabilities::default();
    let installable = installable(chart, &capabilities);
    let mut outputs = BTreeMap::<_, String>::new();
    match crate::render(&installable, &Request::new(release, values), &mut capabilities) {
        Ok(rendered) => {
            for manifest in rendered.manifests.iter().chain(rendered.hooks.iter().map(|hook| &hook.manifest))
            {
                *outputs.entry(manifest.source.clone()).or_default() += &format!("---\n{}\n", manifest.text);
            }
        }
        Err(RenderError::Output { file, problem, .. }) => {
            let own = file.split_once('/').map(|(_, path)| path);
            if let Some(own) = own.filter(|path| path.starts_with("templates/") && path.ends_with(".yaml")) {
                return Err(Finding::new(own, format!("it renders invalid YAML: {problem}")));
            }
        }
        Err(RenderError::Template(error)) if error.kind == ErrorKind::Fail => {}
        Err(RenderError::Merge(_) | RenderError::Values(_)) => {}
        Err(error) => return Err(Finding::new("templates/", error)),
    }
    Ok(outputs)
}

/// The chart without what stops an install but not `helm lint`.
fn installable(chart: &Chart, capabilities: &Capabilities) -> Chart {
    let mut copy = chart.clone();
    if chart.metadata.is_library() {
        copy.metadata.chart_type.clear();
        copy.templates.retain(|file| file.base_name().starts_with('_'));
    }
    if !is_in_range(&capabilities.kube_version.version, &chart.metadata.kube_version) {
        copy.metadata.kube_version = "*".into();
    }
    if let Some(dependencies) = &mut copy.metadata.dependencies {
        dependencies.retain(|each| chart.missing_dependencies().all(|missing| missing != each));
    }
    copy
}

fn source_problems(file: &File) -> impl Iterator<Item = String> {
    let has_extension = EXTENSIONS.iter().any(|extension| file.name.ends_with(extension));
    let uses_time = String::from_utf8_lossy(&file.data).contains(".Release.Time");
    [
        (!has_extension).then(|| format!("a template's name must end in one of {}", EXTENSIONS.join(", "))),
        uses_time.then(|| "Helm 3 has no .Release.Time, so use `now`".into()),
    ]
    .into_iter()
    .flatten()
}

/// Helm looks for a selector in the whole file, and for a list's items in its first document.
fn check_output(text: &str) -> Result<(), String> {
    for document in split_documents(text) {
        let object = Fields::parse(document.as_bytes())?;
        let (kind, metadata) = (object.text("kind")?, object.map("metadata")?);
        metadata.text("namespace")?;
        let has_selector = text.contains("matchLabels") || text.contains("matchExpressions");
        if KINDS_WITH_A_SELECTOR.contains(&kind.as_str()) && !has_selector {
            return Err(format!("a {kind} needs a selector with `matchLabels` or `matchExpressions`"));
        }
        if kind == "List" && has_item_with_policy(&Fields::parse(text.as_bytes())?)? {
            return Err("Helm ignores the annotation helm.sh/resource-policy on an item of a List".into());
        }
    }
    Ok(())
}

fn has_item_with_policy(list: &Fields) -> Result<bool, String> {
    let annotations = list.maps("items", |item| item.map("metadata")?.text_map("annotations"))?;
    Ok(annotations.iter().any(|annotations| annotations.contains_key("helm.sh/resource-policy")))
}
