//! Runs many templates through one Helm process.
//!
//! `helm template` stops at the first error, but `helm lint` reports on each chart that it is given. It prints no
//! output, so each chart ends by including a template whose name is the output, and the error reveals that name.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use bstr::{BString, ByteSlice};
use fastrand::Rng;
use gotemplate::{Engine, ErrorKind, Options};
use testbed::Tool;

use crate::{DATA, Seeded, data};

const CHARTS_PER_RUN: usize = 2000;
const CASES_PER_CHART: usize = 100;

/// The output, or the error.
type Outcome = Result<BString, String>;

/// How the cases ended.
#[derive(Debug, Default)]
pub struct Counts {
    pub same_output: usize,
    pub both_failed: usize,
    /// Both gave the text of a syntax error in YAML or TOML, each in its own words.
    pub both_reported: usize,
    /// These passed one of our limits, so Helm, which has none, was spared them.
    pub skipped: usize,
}

/// Fails the test unless each template gives the same bytes as in Helm, or fails in both.
#[track_caller]
pub fn compare(cases: &[String]) -> Counts {
    let ours: Vec<_> =
        cases.iter().zip(render_all(cases)).filter_map(|(case, ours)| Some((case, ours?))).collect();
    let (passing, mut alone): (Vec<_>, Vec<_>) = ours.iter().partition(|(_, ours)| ours.is_ok());
    let mut counts = Counts { skipped: cases.len() - ours.len(), ..Counts::default() };

    // Cases that should pass share a chart. If that fails, they are tried one by one.
    let mut results = Vec::new();
    let groups: Vec<_> = passing.chunks(CASES_PER_CHART).collect();
    let charts: Vec<_> =
        groups.iter().map(|group| group.iter().map(|(case, _)| case.as_str()).collect()).collect();
    for (group, outputs) in groups.into_iter().zip(lint(&charts)) {
        match outputs {
            Ok(outputs) => results.extend(group.iter().copied().zip(outputs.into_iter().map(Ok))),
            Err(_) => alone.extend(group),
        }
    }
    let charts: Vec<_> = alone.iter().map(|(case, _)| vec![case.as_str()]).collect();
    results.extend(
        alone.into_iter().zip(lint(&charts).into_iter().map(|outputs| outputs.map(|mut all| all.remove(0)))),
    );
    assert_eq!(results.len(), ours.len());

    let mut differences = Vec::new();
    for ((case, ours), helm) in results {
        match (ours, helm) {
            (Ok(ours), Ok(helm)) if *ours == helm => counts.same_output += 1,
            (Ok(ours), Ok(helm)) if reports_bad_syntax(ours) && reports_bad_syntax(&helm) => {
                counts.both_reported += 1
            }
            (Err(_), Err(_)) => counts.both_failed += 1,
            (ours, helm) => differences.push(format!("{case}\n  ours: {ours:?}\n  Helm: {helm:?}")),
        }
    }
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
    eprintln!("{counts:?}");
    counts
}

fn reports_bad_syntax(output: &[u8]) -> bool {
    output.contains_str("error converting YAML to JSON: ") || output.contains_str("toml: line ")
}

/// `None` for a case that passes a limit.
fn render_all(cases: &[String]) -> Vec<Option<Outcome>> {
    let mut options = Options::default();
    (options.limits.output_bytes, options.limits.list_items) = (1 << 17, 10_000);
    let render = |case: &String| {
        let output = Engine::run(&mut Seeded(Rng::with_seed(1)), options.clone(), |engine| {
            engine.parse("case", case.as_bytes())?;
            engine.render("case", &data())
        });
        match output.unwrap() {
            Err(error) if error.kind == ErrorKind::Limit => None,
            output => Some(output.map(BString::from).map_err(|error| error.to_string())),
        }
    };
    cases.iter().map(render).collect()
}

/// For each chart, the output of its cases or its first error.
fn lint(charts: &[Vec<&str>]) -> Vec<Result<Vec<BString>, String>> {
    let mut results = Vec::new();
    for charts in charts.chunks(CHARTS_PER_RUN) {
        let folder = tempfile::tempdir().unwrap();
        let names: Vec<_> = (0..charts.len()).map(|index| format!("c{index}")).collect();
        for (name, cases) in names.iter().zip(charts) {
            write_chart(&folder.path().join(name), &revealing_template(cases));
        }
        let output = helm(folder.path(), &[&["lint".to_owned()], &names[..]].concat());
        let reports: Vec<_> = output.stdout.split_str("\n==> Linting ").collect();
        assert_eq!(
            reports.len(),
            charts.len(),
            "{}",
            output.stderr[..output.stderr.len().min(3000)].as_bstr()
        );
        results.extend(reports.into_iter().map(|report| read_report(&report.to_str_lossy())));
    }
    results
}

fn revealing_template(cases: &[&str]) -> String {
    let mut template = format!("{{{{ $data := `{DATA}` }}}}{{{{ $out := `` }}}}");
    for case in cases {
        let case = BASE64_STANDARD.encode(case);
        template += "{{ $values := deepCopy .Values }}{{ $_ := merge $values (fromJson $data) }}";
        template += &format!(
            "{{{{ $out = print $out (tpl (b64dec `{case}`) (set (fromJson $data) `Values` $values) | b64enc) `,` }}}}"
        );
    }
    template + "{{ include (print `OUTPUT:` $out) . }}"
}

fn read_report(report: &str) -> Result<Vec<BString>, String> {
    let Some((_, rest)) = report.split_once("no template \"OUTPUT:") else {
        let (_, error) = report.split_once("error calling tpl: ").unwrap_or_else(|| panic!("{report}"));
        return Err(error.rsplit(">: ").next().unwrap().trim().into());
    };
    let outputs = rest.split('"').next().unwrap().split_terminator(',');
    Ok(outputs.map(|output| BASE64_STANDARD.decode(output).unwrap().into()).collect())
}

fn write_chart(folder: &Path, template: &str) {
    fs::create_dir_all(folder.join("templates")).unwrap();
    fs::write(folder.join("Chart.yaml"), "apiVersion: v2\nname: c\nversion: 1.0.0\n").unwrap();
    fs::write(folder.join("templates/case.txt"), template).unwrap();
}

fn helm(home: &Path, arguments: &[String]) -> Output {
    let mut command = Command::new(Tool::HELM.path());
    command
        .args(arguments)
        .current_dir(home)
        .env_clear()
        .env("HOME", home)
        .env("TZ", "UTC")
        .env("GOGC", "400");
    command.output().unwrap()
}

/// What `helm template` makes of a template that gives YAML. Unlike `lint`, it obeys `fail` and `required`.
pub fn template(template: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    write_chart(&folder.path().join("c"), template);
    let Output { status, stdout, stderr } = helm(folder.path(), &["template".into(), "c".into()]);
    let text = String::from_utf8(if status.success() { stdout } else { stderr }).unwrap();
    if status.success() { Ok(text.splitn(3, '\n').last().unwrap().trim_end().into()) } else { Err(text) }
}
