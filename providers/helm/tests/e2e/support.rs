//! The two providers, and a chart that shows what it is given.

use serde_json::{Value as Json, json};
use testbed::{Cli, Peer, Provider, Workspace, dead_end};

const CHART: [(&str, &str); 10] = [
    ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: '*'}]}"),
    ("values.yaml", "{count: 1, kept: {a: 1, b: 2}}"),
    (
        "templates/maps.yaml",
        "{{ range until (int .Values.count) }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: web-{{ . }}}\n{{ end }}",
    ),
    (
        "templates/hooks.yaml",
        "{kind: Pod, metadata: {annotations: {helm.sh/hook: test}}}\n---\n{kind: Job, metadata: {annotations: {helm.sh/hook: pre-install}}}",
    ),
    (
        "templates/NOTES.txt",
        "{{ tpl (.Values.say | default ``) . }}{{ if not .Values.say }}{{ printf `%#v` .Values.AsMap }} {{ .Release }} \
         {{ .Capabilities.KubeVersion }} {{ .Capabilities.HelmVersion.Version }} {{ .Capabilities.APIVersions }}{{ end }}",
    ),
    ("crds/a.yaml", "# one\n---\n# two\n"),
    ("charts/db/Chart.yaml", "{name: db, version: 1.0.0}"),
    ("charts/db/crds/b.yaml", "# three"),
    (
        "charts/db/templates/account.yaml",
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: db} # e\u{301}",
    ),
    ("charts/db/templates/NOTES.txt", "From db."),
];

pub fn provider() -> Provider {
    Provider::built(env!("CARGO_BIN_EXE_terraform-provider-helm"))
}

pub fn peer() -> Provider {
    Provider::peer(Peer::Helm)
}

pub fn write_chart(workspace: &mut Workspace) {
    workspace.env("HTTPS_PROXY", format!("http://{}", dead_end()));
    CHART.iter().for_each(|(name, text)| _ = workspace.write(format!("chart/{name}"), text));
}

/// A workspace with the chart in its folder `chart`.
pub fn workspace(cli: Cli, provider: &Provider) -> Workspace {
    let mut workspace = Workspace::new(cli, provider);
    write_chart(workspace.deny_warnings());
    workspace
}

/// Writes the data sources `case_0`, `case_1` and so on, which render the chart unless they name another.
pub fn write_cases(workspace: &Workspace, cases: &[Json]) {
    let block = |(index, case): (usize, &Json)| {
        let mut block = json!({"name": "shop", "chart": "./chart"});
        block.as_object_mut().unwrap().extend(case.as_object().unwrap().clone());
        (format!("case_{index}"), block)
    };
    let blocks: Json = cases.iter().enumerate().map(block).collect();
    workspace.write("main.tf.json", json!({"data": {"helm_template": blocks}}).to_string());
}

pub fn case(workspace: &Workspace, index: usize) -> Json {
    workspace.attributes(&format!("data.helm_template.case_{index}"))
}

/// The `values` that make the chart's notes this template.
pub fn say(template: &str) -> Json {
    json!([json!({"say": template}).to_string()])
}
