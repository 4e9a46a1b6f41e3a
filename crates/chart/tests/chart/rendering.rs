//! Hand-made charts, with Helm as the oracle.

use chart::{Capabilities, Chart, Cluster, Entropy, Event, File, Release, Request};
use serde_json::{Value as Json, json};

use crate::support::{Scratch, WEB, assert_refused};

#[test]
fn built_in_objects_print_as_in_helm() {
    let metadata = "\u{feff}apiVersion: v2\r\nName: web\r\nversion: 1.2\r\nappVersion: 1.10\r\ndescription: \"a\\tb\\n\"\r\n\
                    keywords: [1, yes, 1234567.5]\r\nannotations: {a: 1}\r\nmaintainers: [{name: Ann}]\r\nkubeVersion: '>=1.30'\r\n";
    let template = r#"
a: {{ toJson .Chart }}
b: {{ toYaml .Release | nindent 2 }}
c: {{ printf "%T %T %T %T %T %T" . .Values .Chart .Files .Template .Capabilities | quote }}
d: {{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.GitVersion }} {{ .Capabilities.KubeVersion.Minor }}
e: {{ toJson .Capabilities.APIVersions }}
f: {{ .Capabilities.APIVersions.Has "apps/v1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}
g: {{ .Chart.Annotations.absent | quote }}
h: {{ (index .Chart.Maintainers 0).Name }} {{ .Template.BasePath }} {{ lookup "v1" "Secret" "a" "b" }}
i: {{ regexMatch "{(v[0-9])*[^}]*}}$" (toString .Capabilities) }} {{ has "v1" .Capabilities.APIVersions }}
j: {{ list .Chart.Sources .Chart.Dependencies .Chart.Keywords | toJson }}
"#;
    Scratch::with_chart(&[("Chart.yaml", metadata), ("templates/a.yaml", template)]).assert_like_helm("");
}

#[test]
fn files_and_helmignore_work_as_in_helm() {
    let template = r#"
all: {{ range $name, $_ := .Files }}{{ $name }} {{ end }}
{{- range $pattern := list "*" "**" "conf/*" "conf/**" "**.ini" "{conf,docs}/?.*" "conf/[!a].ini" "absent" "[" "conf/**/*" "conf/**/a.ini" "conf/[-a].ini" }}
{{ quote $pattern }}: x {{ range $name, $_ := $.Files.Glob $pattern }}{{ $name }} {{ end }}
{{- end }}
config: {{ (.Files.Glob "conf/*").AsConfig | nindent 2 }}
secrets: {{ (.Files.Glob "conf/*").AsSecrets | nindent 2 }}
none: {{ (.Files.Glob "absent").AsConfig }}
read: {{ list (.Files.Get "conf/a.ini") (.Files.Get "absent") (.Files.Lines "conf/a.ini") (.Files.Lines "absent") (.Files.GetBytes "conf/b.ini") | toJson }}
binary: {{ .Files.Get "logo.bin" | b64enc }}
"#;
    let ignore = "# a comment\r\n*.bak\r\n/top.txt\r\nbuild/\r\ndocs/*.md\r\n  [x-z].log  \r\n";
    let mut files: Vec<(&str, &[u8])> = vec![
        (WEB.0, WEB.1.as_bytes()),
        (".helmignore", ignore.as_bytes()),
        ("templates/a.yaml", template.as_bytes()),
        ("templates/.a.yaml.swp", b"{{"),
        ("conf/a.ini", b"\xef\xbb\xbfa = 1\r\n\nb = 2\n"),
        ("logo.bin", b"\xff\x00\xfe"),
    ];
    let others = "conf/b.ini conf/deep/c.ini conf/a.bak top.txt conf/top.txt build/a conf/build docs/a.md docs/b.txt docs/deep/c.md \
                  x.log a.log values.yaml Chart.lock charts/_off/a charts/a.tgz.prov";
    files.extend(others.split(' ').map(|name| (name, &b"a: 1"[..])));
    let scratch = Scratch::with_chart(&files);
    scratch.assert_like_helm("");

    scratch.helm(&["package", "chart"]).assert_success();
    let names = |path| {
        let mut names: Vec<_> = Chart::load(&scratch.0.dir().join(path))
            .unwrap()
            .files
            .into_iter()
            .map(|file| file.name)
            .collect();
        names.sort();
        names
    };
    assert_eq!(names("web-1.0.0.tgz"), names("chart"));
}

#[test]
fn documents_hooks_and_crds_are_ordered_as_in_helm() {
    let kinds = "Zebra APIService Ingress IngressClass CronJob Job StatefulSet HorizontalPodAutoscaler Deployment ReplicaSet \
                 ReplicationController Pod DaemonSet Service RoleBindingList RoleBinding RoleList Role ClusterRoleBindingList \
                 ClusterRoleBinding ClusterRoleList ClusterRole CustomResourceDefinition PersistentVolumeClaim PersistentVolume \
                 StorageClass ConfigMap SecretList Secret ServiceAccount PodDisruptionBudget PodSecurityPolicy LimitRange \
                 ResourceQuota NetworkPolicy Namespace PriorityClass ValidatingWebhookConfiguration MutatingWebhookConfiguration Ant";
    let all: String = kinds.split(' ').map(|kind| format!("---\nkind: {kind}\n")).collect();
    let hook = |kind: &str, annotations: &str| {
        format!("---\nkind: {kind}\nmetadata: {{name: h, annotations: {{{annotations}}}}}\n")
    };
    let hooks = [
        hook(
            "Job",
            "helm.sh/hook: ' Pre-Install,post-upgrade', helm.sh/hook-weight: -5, helm.sh/hook-delete-policy: 'hook-failed, hook-succeeded'",
        ),
        hook("Secret", "helm.sh/hook: test-success, helm.sh/hook-weight: soon"),
        hook("Pod", "helm.sh/hook: 'pre-install,crd-install'"),
    ];
    let scratch = Scratch::with_chart(&[
        WEB,
        ("templates/b.yaml", &all),
        ("templates/a.yaml", "\n---\n---\nkind: Pod\r\n--- # a comment\r\n\r\n---kind: Pod\n---\n\n---\n\n"),
        ("templates/z/hooks.txt", &hooks.concat()),
        ("templates/blank.yaml", " \n"),
        ("templates/NOTES.txt", "Hello, {{ .Release.Name }}: [\n"),
        ("crds/b.YML", "a: {{ 1 }}\n---\nb: 2\n"),
        ("crds/README.md", "Not one."),
        ("charts/old/Chart.yaml", "{name: old, version: 1.0.0}"),
        ("charts/old/crds/deep/a.json", "{}"),
        ("charts/old/templates/NOTES.txt", "Not shown."),
    ]);
    scratch.assert_like_helm("");
    let rendered = scratch.render("").unwrap();
    assert_eq!(rendered.notes, "Hello, shop: [\n");
    let [test, job] = &rendered.hooks[..] else { panic!("{:?}", rendered.hooks) };
    assert_eq!((&test.events[..], test.weight), (&[Event::Test][..], 0));
    assert_eq!((&job.events[..], job.weight), (&[Event::PreInstall, Event::PostUpgrade][..], -5));
    assert_eq!(job.delete_policies, ["hook-failed", "hook-succeeded"]);
}

#[test]
fn an_old_chart_lists_its_packed_subcharts_in_requirements() {
    let scratch = Scratch::with_chart(&[
        ("Chart.yaml", "{name: web, version: 1.0.0}"),
        (
            "requirements.yaml",
            "dependencies: [{name: db, version: ~1, alias: main}, {name: db, version: ~1, condition: spare}]",
        ),
        (
            "templates/a.yaml",
            "# {{ keys .Subcharts }} {{ .Files.Get `requirements.yaml` | len }} {{ .Chart.APIVersion }}",
        ),
    ]);
    scratch.0.write("source/db/templates/a.yaml", "# {{ .Chart.Name }} {{ .Values.size }}");
    scratch.0.write("chart/charts/db-1.1.0.tgz", std::fs::read(scratch.package("db", "1.1.0")).unwrap());
    scratch.assert_like_helm("{spare: false, main: {size: 1000000}}");
}

#[test]
fn what_helm_refuses_is_refused_with_its_cause() {
    let with = |rest: &str| format!("{{apiVersion: v2, name: web, version: 1.0.0, {rest}}}");
    for (file, content, words) in [
        ("Chart.yaml", "{name: web}", "`version` must be a semantic version"),
        ("Chart.yaml", "{version: 1.0.0}", "`name` is required"),
        ("Chart.yaml", &with("keywords: web"), "`keywords` must be a list"),
        ("Chart.yaml", &with("type: library"), "library chart"),
        ("Chart.yaml", &with("type: other"), "`type` must be"),
        ("Chart.yaml", &with("kubeVersion: <1.30"), "needs Kubernetes <1.30, and this is v1.34.3"),
        ("Chart.yaml", &with("dependencies: [{name: db}]"), "missing from charts/: db"),
        ("Chart.yaml", &with("dependencies: [{name: db}, {name: db}]"), "two dependencies"),
        (".helmignore", "a/**", "**"),
        ("charts/README.md", "", "in charts/README.md: it has no Chart.yaml"),
        ("values.yaml", "[1]", "web/values.yaml: it is not a YAML map"),
        ("values.schema.json", "{", "web/values.schema.json"),
        ("values.schema.json", r#"{"$ref": "other.json"}"#, "other.json"),
        ("templates/a.yaml", "a: 1\n---\nb: [", "document 2 that web/templates/a.yaml renders"),
        ("templates/a.yaml", "some words", "not a YAML map"),
        ("templates/a.yaml", "metadata: {annotations: {a: {b: 1}}}", "`a` in `annotations` must be a string"),
        ("templates/_a.tpl", "\n{{ if }}", "web/templates/_a.tpl:2"),
        ("templates/NOTES.txt", "{{ required `Set a.` .Values.a }}", "Set a."),
    ] {
        let scratch = Scratch::with_chart(&[WEB, (file, content)]);
        assert_refused(scratch.template(""), words);
        scratch.helm_template("").assert_failure();
    }
}

#[test]
fn schemas_are_read_in_the_dialect_of_helms_validator() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "definitions": {"List<a b>": {"pattern": r"^{{.*}}$"}},
        "patternProperties": {r"^[\w-.]+\.name$": {"type": "string"}},
        "properties": {
            "enum": {"$ref": "#/definitions/List<a b>"},
            "fixed": {"const": {"pattern": r"\d"}},
            "share": {"multipleOf": 0.1},
            "url": {"format": "uri"},
        },
    });
    let scratch = Scratch::with_chart(&[WEB, ("values.schema.json", &schema.to_string())]);
    scratch.assert_like_helm(
        r"{enum: '{{ . }}', a-b.name: c, fixed: {pattern: '\d'}, share: 0.3, url: 'https://a.test/{b}|c'}",
    );
    for (values, words) in [
        ("enum: plain", "must match the pattern ^{{.*}}$"),
        ("a-b.name: 1", "want string"),
        ("share: 0.35", "multipleOf"),
        ("url: /relative", "format uri"),
    ] {
        assert_refused(scratch.template(values), words);
        scratch.helm_template(values).assert_failure();
    }
}

#[test]
fn schemas_judge_as_in_helm_and_quote_no_value() {
    let schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "required": ["port"], "properties": {
        "port": {"$ref": "#/definitions/port"}, "key": {"pattern": r"^\d+$"}, "host": {"format": "ipv4"},
    }, "definitions": {"port": {"type": "integer", "maximum": 65535}}});
    let scratch = Scratch::with_chart(&[
        (
            "Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: '*', condition: db.used}]}",
        ),
        ("values.yaml", "port: 80"),
        ("values.schema.json", &schema.to_string()),
        ("charts/db/Chart.yaml", "{name: db, version: 1.0.0}"),
        (
            "charts/db/values.schema.json",
            r#"{"properties": {"sizes": {"items": {"enum": [1, 2]}}, "host": {"format": "ipv4"}}}"#,
        ),
    ]);
    for values in ["", "{port: 8.0, key: '12', db: {sizes: [2], host: x}}", "db: {used: false, sizes: [3]}"] {
        scratch.assert_like_helm(values);
    }
    for (values, words) in [
        ("port: null", "the top level: missing properties 'port'"),
        ("port: 1.5", "port: want integer"),
        ("key: hunter2", r"key: must match the pattern"),
        ("host: hunter2", "host: must have the format ipv4"),
        ("db: {sizes: [1, hunter2]}", "db.sizes[1]: value must be one of 1, 2"),
    ] {
        assert!(!assert_refused(scratch.template(values), words).contains("hunter2"));
        scratch.helm_template(values).assert_failure();
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    let scratch = Scratch::with_chart(&[WEB]);
    scratch.0.write("common/a.yaml", "kind: Pod");
    std::os::unix::fs::symlink("../common", scratch.0.dir().join("chart/templates")).unwrap();
    scratch.assert_like_helm("");
    std::os::unix::fs::symlink(".", scratch.0.dir().join("chart/again")).unwrap();
    assert_refused(scratch.template(""), "a link to a folder that holds it");
}

#[test]
fn a_tree_that_has_no_end_is_refused() {
    let imports = "[{child: a, parent: b}, {child: a, parent: b.c}]";
    let scratch = Scratch::with_chart(&[
        (
            "Chart.yaml",
            &*format!(
                "{{name: web, version: 1.0.0, dependencies: [{{name: db, import-values: {imports}}}]}}"
            ),
        ),
        ("charts/db/Chart.yaml", "{name: db, version: 1.0.0}"),
        ("charts/db/values.yaml", "a: {k: 1}"),
    ]);
    assert_refused(scratch.template(""), "cannot be merged");

    let aliases: Json = (0..3000)
        .map(|number| json!({"name": "db", "version": "*", "alias": format!("a{number}")}))
        .collect();
    scratch.0.write(
        "chart/Chart.yaml",
        json!({"name": "web", "version": "1.0.0", "dependencies": aliases}).to_string(),
    );
    assert_refused(scratch.template(""), "more than 2000 subcharts");
}

#[test]
fn the_caller_decides_lookups_randomness_and_the_time() {
    struct OneSecret;
    impl Cluster for OneSecret {
        fn capabilities(&mut self) -> Result<Capabilities, String> {
            Ok(Capabilities::default())
        }

        fn lookup(
            &mut self,
            chart::Lookup { kind, namespace, name, .. }: chart::Lookup,
        ) -> Result<Option<Json>, String> {
            Ok(Some(json!({"found": format!("{kind}/{namespace}/{name}")})))
        }
    }
    let notes = r#"{{ (lookup "v1" "Secret" .Release.Namespace "db").found }} {{ now | unixEpoch }} {{ randAlpha 20 }}"#;
    let chart =
        Chart::from_files(vec![File::new(WEB.0, WEB.1), File::new("templates/NOTES.txt", notes)]).unwrap();
    let render = |entropy| {
        let request = Request { entropy, ..Request::new(Release::install("shop", "team"), &[]) };
        chart::render(&chart, &request, &mut OneSecret).unwrap().notes
    };
    let fixed = |seed| render(Entropy::Fixed { seed, now: jiff::Timestamp::UNIX_EPOCH });
    assert!(fixed(1).starts_with("Secret/team/db 0 "));
    assert_eq!(fixed(1), fixed(1));
    assert_ne!(fixed(1), fixed(2));
    assert_ne!(render(Entropy::System), render(Entropy::System));
}
