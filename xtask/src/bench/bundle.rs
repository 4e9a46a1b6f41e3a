//! A bundle beside kubectl, on the same YAML and the same cluster.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use serde_json::Value as Json;
use testbed::{Cluster, Outcome, Tool};

use super::{
    contender::Contender,
    report::{Sample, median},
};

/// The kinds that kubectl has to be given first, since it puts nothing in order.
const FIRST: [&str; 2] = ["Namespace", "CustomResourceDefinition"];

struct Round {
    apply: Sample,
    plan: Sample,
    state_bytes: u64,
    kubectl_apply_seconds: f64,
    kubectl_diff_seconds: f64,
}

/// A figure's name, its decimal places, and how to read it.
type Figure = (&'static str, usize, fn(&Round) -> f64);

const FIGURES: [Figure; 12] = [
    ("apply, s", 2, |round| round.apply.wall_seconds),
    ("`kubectl apply --server-side`, s", 2, |round| round.kubectl_apply_seconds),
    ("no-change plan, s", 2, |round| round.plan.wall_seconds),
    ("`kubectl diff`, s", 2, |round| round.kubectl_diff_seconds),
    ("apply over kubectl's", 2, |round| round.apply.wall_seconds / round.kubectl_apply_seconds),
    ("no-change plan over kubectl's diff", 2, |round| round.plan.wall_seconds / round.kubectl_diff_seconds),
    ("provider's CPU in apply, s", 2, |round| round.apply.provider.cpu_seconds),
    ("provider's peak in apply, MiB", 1, |round| round.apply.provider.peak_mib),
    ("API requests in apply", 0, |round| round.apply.requests as f64),
    ("API requests in a no-change plan", 0, |round| round.plan.requests as f64),
    ("lines printed by apply", 0, |round| round.apply.lines as f64),
    ("state, kB", 1, |round| round.state_bytes as f64 / 1e3),
];

/// The medians of some rounds, as a Markdown table.
pub fn compare(
    ours: &mut Contender,
    cluster: &Cluster,
    kubeconfig: &Path,
    yaml: &Path,
    rounds: u32,
) -> Result<String> {
    let texts = files(yaml)?.into_iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let documents = texts.iter().map(|text| kubeyaml::read_bytes(text)).collect::<Result<Vec<_>, _>>()?;
    let objects = documents.into_iter().flatten().map(|document| document.value);
    let (first, rest): (Vec<_>, Vec<_>) =
        objects.partition(|object| FIRST.iter().any(|kind| object["kind"] == *kind));
    let needs_namespace = rest.iter().all(|object| object["metadata"]["namespace"].is_null());
    for (file, objects) in [("first.yaml", first), ("rest.yaml", rest)] {
        let document = |object: &Json| format!("---\n{}", kubeyaml::write(object));
        ours.workspace.write(file, objects.iter().map(document).collect::<String>());
    }
    ours.workspace.env("KUBE_CONFIG_PATH", kubeconfig).env("KUBECONFIG", kubeconfig).var("yaml", yaml);

    let mut measured = Vec::new();
    for number in 1..=rounds {
        eprintln!("A bundle and kubectl, round {number} of {rounds}");
        measured.push(round(ours, cluster, needs_namespace)?);
    }
    let row = |(name, places, read): Figure| {
        format!("| {name} | {:.places$} |\n", median(measured.iter().map(read)))
    };
    let kilobytes = texts.iter().map(Vec::len).sum::<usize>() as f64 / 1e3;
    Ok(format!("| Median of | |\n|---|--:|\n{}| YAML, kB | {kilobytes:.1} |\n", FIGURES.map(row).concat()))
}

/// kubectl refuses `--namespace` if an object names another, so that is given only where it is needed.
fn round(ours: &mut Contender, cluster: &Cluster, needs_namespace: bool) -> Result<Round> {
    let namespace = cluster.namespace();
    ours.workspace.var("namespace", namespace.name());
    let apply = ours.measure(cluster, &["apply", "-auto-approve"])?;
    let state_bytes = fs::metadata(ours.workspace.dir().join("terraform.tfstate"))?.len();
    let plan = ours.measure(cluster, &["plan", "-detailed-exitcode"])?;
    ours.measure(cluster, &["destroy", "-auto-approve"])?;

    let kubectl = |arguments: &str| {
        let mut command = ours.workspace.command(Tool::KUBECTL.find()?);
        command
            .args(arguments.split(' '))
            .args(needs_namespace.then(|| format!("--namespace={}", namespace.name())));
        let start = Instant::now();
        let outcome = Outcome::of(&mut command)?;
        // `diff` exits with 1 if it finds a difference.
        ensure!(
            outcome.succeeded() || (arguments.starts_with("diff") && outcome.code == Some(1)),
            "{outcome}"
        );
        Ok(start.elapsed().as_secs_f64())
    };
    let first_seconds = kubectl("apply --server-side -f first.yaml")?;
    // kubectl fails on a kind that is not yet served. The wait is left out of its time, though ours includes one.
    // `kubectl wait` itself fails on a CRD that has no conditions yet.
    let wait = "wait --for=condition=Established --all customresourcedefinitions";
    testbed::eventually("the CRDs are established", || kubectl(wait).is_ok());
    let kubectl_apply_seconds = first_seconds + kubectl("apply --server-side -f rest.yaml")?;
    let kubectl_diff_seconds = kubectl("diff --server-side -f first.yaml -f rest.yaml")?;
    kubectl("delete -f rest.yaml -f first.yaml")?;
    Ok(Round { apply, plan, state_bytes, kubectl_apply_seconds, kubectl_diff_seconds })
}

fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut found = Vec::new();
    for entry in path.read_dir()? {
        found.extend(files(&entry?.path())?);
    }
    found.retain(|file| file.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json"));
    found.sort();
    Ok(found)
}
