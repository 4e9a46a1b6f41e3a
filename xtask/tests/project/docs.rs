//! The README, docs/, examples/ and the generated reference.

use std::{
    fs,
    path::{Path, PathBuf},
};

use testbed::{Cli, Peer, Provider, Workspace, on_both_clis};

use crate::{PROVIDERS, binaries, children, name, provider, root, succeed, xtask};

fn markdown_under(folder: &Path) -> Vec<PathBuf> {
    let all = children(folder)
        .into_iter()
        .flat_map(|path| if path.is_dir() { markdown_under(&path) } else { vec![path] });
    all.filter(|path| name(path).ends_with(".md")).collect()
}

fn manual() -> Vec<PathBuf> {
    [vec![root().join("README.md"), root().join("CONTRIBUTING.md")], markdown_under(&root().join("docs"))]
        .concat()
}

fn reference() -> Vec<PathBuf> {
    PROVIDERS
        .iter()
        .flat_map(|name| markdown_under(&root().join("providers").join(name).join("docs")))
        .collect()
}

fn examples_in(pages: &[PathBuf]) -> Vec<String> {
    let in_page = |page: &PathBuf| -> Vec<String> {
        let text = fs::read_to_string(page).unwrap();
        text.split("```hcl\n").skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
    };
    pages.iter().flat_map(in_page).collect()
}

#[track_caller]
fn assert_valid(cli: Cli, file: &str, text: &str) {
    let mut workspace = Workspace::bare(cli);
    for used in PROVIDERS.iter().filter(|name| text.contains(*name)) {
        workspace.require(&provider(used));
    }
    if text.contains("hashicorp/google") {
        workspace.require(&Provider::peer(Peer::Google));
    }
    if text.contains("required_providers") {
        workspace.remove(Workspace::REQUIRED_PROVIDERS);
    }
    if text.contains("kubernetes_certificate_v1") {
        workspace.write("crd.yaml", include_str!("certificates.yaml"));
        succeed(workspace.command(provider("kubernetes").binary()).args(["types", "add", "crd.yaml"]));
    }
    workspace.write(file, text);
    let outcome = workspace.run(&["validate"]);
    assert!(outcome.succeeded() && !outcome.says("Warning"), "{text}\n{outcome}");
}

#[test]
fn every_example_in_the_manual_is_valid() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    let examples = examples_in(&manual());
    assert!(examples.len() > 10);
    // The CLIs take turns.
    for (example, cli) in examples.into_iter().zip(Cli::BOTH.into_iter().cycle()) {
        assert_valid(cli, "main.tf", &example);
    }
}

#[test]
fn every_example_folder_is_valid() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    for example in children(&root().join("examples")) {
        let main = children(&example).into_iter().find(|file| name(file).starts_with("main.tf")).unwrap();
        on_both_clis(|cli| assert_valid(cli, name(&main), &fs::read_to_string(&main).unwrap()));
    }
}

#[test]
fn the_reference_is_fresh() {
    // Older CLIs leave parts of a schema out.
    if testbed::needs_clis(12, 0) {
        succeed(xtask(&["reference", "--check", "--from"]).arg(binaries()));
    }
}

#[test]
fn every_example_in_the_reference_is_valid_and_formatted() {
    if !testbed::needs_clis(14, 0) {
        return;
    }
    let mut workspace = Workspace::bare(Cli::Terraform);
    PROVIDERS.iter().for_each(|name| _ = workspace.require(&provider(name)));
    let (lists, others): (Vec<_>, Vec<_>) =
        examples_in(&reference()).into_iter().partition(|text| text.starts_with("list "));
    assert!(others.len() > 150);
    workspace.write("main.tf", others.join("\n"));
    workspace.write("main.tfquery.hcl", lists.join("\n"));
    // The files that examples read.
    workspace.write("web.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}");
    workspace.write("request.pem", "-----BEGIN CERTIFICATE REQUEST-----");
    workspace.write("ca.pem", "-----BEGIN CERTIFICATE-----");

    let report = workspace.run(&["validate", "-query", "-json"]).json();
    let is_expected = |title: &str| title.contains("Deprecated") || title.contains("development overrides");
    let mut diagnostics = report["diagnostics"].as_array().unwrap().clone();
    diagnostics.retain(|each| each["severity"] == "error" || !is_expected(each["summary"].as_str().unwrap()));
    let faults = diagnostics
        .iter()
        .map(|each| format!("{}: {} {}\n", each["snippet"]["context"], each["summary"], each["detail"]));
    assert!(diagnostics.is_empty(), "{}", faults.collect::<String>());
    workspace.run(&["fmt", "-check", "-diff"]).assert_success();
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in [manual(), reference()].concat() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !file.exists() || !anchor.is_empty() && !has_heading(&file, anchor) {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let is_it = |heading: &str| {
        let letters = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        letters.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).eq(anchor.chars())
    };
    fs::read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).any(is_it)
}
