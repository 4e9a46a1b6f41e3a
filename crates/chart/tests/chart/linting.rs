//! `lint` against `helm lint`, which is run once for all the charts of a test.

use chart::{Chart, Values};
use serde_json::json;

use crate::support::Scratch;

const GIVEN: &str = "{given: 1, dropped: null}";

/// A chart's files. It gets a valid `Chart.yaml` unless they have one.
type Files = Vec<(&'static str, String)>;

fn metadata(more: &str) -> (&'static str, String) {
    ("Chart.yaml", format!("name: web\nversion: 1.0.0\napiVersion: v2\n{more}"))
}

fn file(name: &'static str, text: &str) -> (&'static str, String) {
    (name, text.into())
}

/// Asserts that each chart fails for both or for neither, and gives our findings.
fn compare(charts: &[Files]) -> Vec<String> {
    let scratch = Scratch::new();
    let folders: Vec<_> = (0..charts.len()).map(|index| format!("chart-{index}")).collect();
    for (folder, files) in folders.iter().zip(charts) {
        for (name, text) in [metadata("")].iter().chain(files) {
            scratch.0.write(format!("{folder}/{name}"), text);
        }
    }
    scratch.0.write("given.yaml", GIVEN);
    let mut arguments = vec!["lint", "--kube-version=1.20.0", "--namespace=shop", "--values=given.yaml"];
    arguments.extend(folders.iter().map(String::as_str));
    let said = scratch.helm(&arguments).stdout;
    let reports: Vec<_> = said.split("==> Linting").skip(1).collect();
    assert_eq!(reports.len(), charts.len());

    let (mut all, mut differences) = (Vec::new(), String::new());
    for ((folder, files), theirs) in folders.iter().zip(charts).zip(reports) {
        let chart = Chart::load(&scratch.0.dir().join(folder)).unwrap();
        let findings = chart::lint(&chart, &[Values::Yaml(GIVEN.into())], "shop");
        let ours: String = findings.iter().map(|finding| format!("{finding}\n")).collect();
        if ours.is_empty() == theirs.contains("[ERROR]") {
            differences += &format!("{files:?}\nours: {ours}\ntheirs: {theirs}");
        }
        all.push(ours);
    }
    assert!(differences.is_empty(), "{differences}");
    all
}

/// Each case has the words of its finding, or none if it passes.
fn assert_findings(cases: Vec<(Files, &str)>) {
    let (charts, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for (found, words) in compare(&charts).iter().zip(expected) {
        assert!(
            found.contains(words) && found.is_empty() == words.is_empty(),
            "expected {words:?} in {found:?}"
        );
    }
}

#[test]
fn metadata_and_values_are_judged_as_helm_judges_them() {
    let whole = |text| vec![file("Chart.yaml", text)];
    let subchart = || file("charts/db/Chart.yaml", "{name: db, version: 1.0.0}");
    let requires = |key: &str| file("values.schema.json", &json!({"required": [key]}).to_string());
    let nested = json!({"required": ["db"]}).to_string();
    assert_findings(vec![
        (vec![], ""),
        (whole("\u{feff}name: web\r\nversion: 1.0.0\r\napiVersion: v1\r\n"), ""),
        (whole("{name: web, version: 1.0.0}"), "Chart.yaml: `apiVersion` must be"),
        (whole("{name: web, version: 1.0.0, apiVersion: v3}"), "not \"v3\""),
        (whole("{name: web, version: 1.5, apiVersion: v2}"), "`version` must be a string"),
        (whole("{name: web, version: 0.0.0, apiVersion: v2}"), ""),
        (whole("{name: web, version: 0.0.0-0, apiVersion: v2}"), "must be above"),
        (whole("{name: web, version: 1.0.0, apiVersion: v1, type: application}"), "`type` needs"),
        (
            whole("{name: web, version: 1.0.0, apiVersion: v1, dependencies: [{name: a}]}"),
            "`dependencies` needs",
        ),
        (vec![metadata("appVersion: 1.5")], "`appVersion` must be a string"),
        (vec![metadata("appVersion:")], "`appVersion` must be a string"),
        (vec![metadata("AppVersion: 1.5")], ""),
        (vec![metadata("maintainers: [{email: a@example.com}]")], "needs a `name`"),
        (vec![metadata("sources: ['']")], "the source \"\""),
        (vec![metadata("icon: logo.png")], "the icon"),
        (vec![metadata("kubeVersion: '>=1.30'\ndependencies: [{name: absent}]")], ""),
        (vec![subchart()], "does not list the subchart db"),
        (vec![subchart(), metadata("dependencies: [{name: db, alias: other}]")], ""),
        (vec![subchart(), file("requirements.yaml", "dependencies: [{name: db}]")], ""),
        (vec![file("values.yaml", "- a")], "values.yaml: "),
        (vec![file("values.yaml", "a: 1"), requires("given")], ""),
        (vec![file("values.yaml", "dropped: 1"), requires("dropped")], "values.yaml: the values do not meet"),
        (vec![requires("absent")], "templates/: the values do not meet"),
        (
            vec![
                subchart(),
                metadata("dependencies: [{name: db}]"),
                file("values.yaml", "a: 1"),
                ("values.schema.json", nested),
            ],
            "values.yaml: the values do not meet",
        ),
    ]);
}

#[test]
fn templates_are_judged_as_helm_judges_them() {
    let template = |text| vec![file("templates/a.yaml", text)];
    let in_subchart = |name, text| {
        let subchart = file("charts/db/Chart.yaml", "{name: db, version: 1.0.0}");
        vec![metadata("dependencies: [{name: db}]"), subchart, file(name, text)]
    };
    assert_findings(vec![
        (vec![file("templates/a.json", "{}")], "templates/a.json: a template's name"),
        (vec![file("templates/_a.tpl", "{{/* .Release.Time */}}")], "use `now`"),
        (vec![file("templates/a.yml", "kind: Deployment")], ""),
        (vec![file("templates/a.yml", "a: [")], ""),
        (template("a: ["), "templates/a.yaml: it renders invalid YAML"),
        (template("- a"), "invalid YAML"),
        (template("metadata: {namespace: [a]}"), "`namespace` must be"),
        (template("{{ .Values.no.such }}"), "nil pointer"),
        (template("{{ nope }}"), "not defined"),
        (template("{{ fail `no` }}"), ""),
        (template("a: {{ required `no` .Values.absent }}"), ""),
        (template("{kind: Pod, metadata: {name: Not_A_Name}}"), ""),
        (
            template(
                "{{ if ne (print .Release.Name .Release.Namespace .Values.given) `test-releaseshop1` }}[{{ end }}",
            ),
            "",
        ),
        (template("kind: StatefulSet"), "a StatefulSet needs a selector"),
        (template("kind: DaemonSet\nmetadata: {annotations: {helm.sh/hook: test}}"), "needs a selector"),
        (template("kind: Deployment\n---\nspec: {matchExpressions: []}"), ""),
        (
            template("kind: List\nitems: [{metadata: {annotations: {helm.sh/resource-policy: keep}}}]"),
            "item of a List",
        ),
        (template("kind: List\nitems: [{metadata: {annotations: {a: b}}}]"), ""),
        (vec![metadata("type: library"), file("templates/a.yaml", "{{ nope }}")], ""),
        (vec![metadata("type: library"), file("templates/_a.tpl", "{{ nope }}")], "not defined"),
        (in_subchart("charts/db/templates/a.json", "kind: Deployment"), ""),
        (in_subchart("charts/db/templates/a.yaml", "a: ["), ""),
        (in_subchart("charts/db/templates/a.yaml", "{{ nope }}"), "not defined"),
    ]);
}

#[test]
fn addresses_are_judged_as_helm_judges_them() {
    const EMAILS: &str = "a@example.com|A.b+c@x.example.co|a@example|a|@example.com|a@|a b@example.com|a..b@example.com|\
        .a@example.com|\"a b\"@example.com|\"a(b)\"@example.com|a@example.com.|a@example.c1|a@-example.com|a@example-.com|é@exämple.com|\
        a@1.2.3.4|A <a@example.com>|a@b@example.com|a@ex_ample.com|a@example.com |a@a..com|1+a[bot]@example.com";
    const URLS: &str = "https://example.com|http://example.com:8080/a?b#c|example.com/a|example|a.b|https://example|\
        https://|https://exa mple.com|https://example.com/a b|git://example.com|git@example.com:a/b.git|www.example.com|\
        mailto:a@example.com|a@example.com|https://.example.com|https://example..com|https://-a.com|https://[::1]:80/|\
        https://1.2.3.4|https://example.com:123456|https://example.com:x|HTTPS://example.com|/a/b.png|localhost:80|\
        https://exämple.com|https://a_b.example.com|https://example.com#a|file:///a.png|data:image/png;base64,AA==|\
        https://example.com/%zz|https://u:p@example.com|@example|https://example.com.|//example.com";
    let maintainer = |key: &str, text: &str| format!("maintainers: {}", json!([{"name": "a", key: text}]));
    let emails = EMAILS.split('|').map(|email| maintainer("email", email));
    let urls = URLS.split('|').flat_map(|url| [maintainer("url", url), format!("sources: {}", json!([url]))]);
    let found = compare(&emails.chain(urls).map(|more| vec![metadata(&more)]).collect::<Vec<_>>());
    assert!((30..60).contains(&found.iter().filter(|findings| findings.is_empty()).count()));
}
