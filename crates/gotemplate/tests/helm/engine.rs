//! What Helm cannot judge: the wording of errors, the limits, and what a caller supplies.

use std::time::Duration;

use fastrand::Rng;
use gotemplate::{Data, Engine, ErrorKind, Host, Limits, List, Map, Object, Options, Param, Struct, Value};
use jiff::Timestamp;
use jiff::tz::{self, TimeZone};

use crate::{Seeded, render, render_with};

/// Renders the last of the files.
fn render_files(files: &[(&str, &str)], data: fn() -> Value) -> Result<String, String> {
    let output = Engine::run(&mut Seeded(Rng::with_seed(1)), Options::default(), |engine| {
        files.iter().try_for_each(|(name, text)| engine.parse(name, text.as_bytes()))?;
        engine.render(files[files.len() - 1].0, &data())
    });
    output.unwrap().map(|output| String::from_utf8(output).unwrap()).map_err(|error| error.to_string())
}

#[test]
fn an_error_gives_its_place_and_every_caller() {
    let helpers = "{{ define `inner` }}\né {{ .m.z.deep }}{{ end }}\n{{ define `outer` }}{{ template `inner` . }}{{ end }}";
    let files =
        [("_helpers.tpl", helpers), ("a.yaml", "a:\n  b: {{ tpl `\n{{ include \"outer\" . }}` . | quote }}")];
    assert_eq!(
        render_files(&files, crate::data).unwrap_err(),
        "_helpers.tpl:2:6: nil pointer evaluating interface {}.deep, in .m.z.deep\n  \
         included from _helpers.tpl:3:24\n  included from <tpl>:2:4\n  included from a.yaml:2:9"
    );
}

#[test]
fn errors_name_the_cause() {
    for (template, expected) in [
        ("\n {{ nope }}", "test:2:5: function \"nope\" not defined"),
        ("{{ if 1 }}", "test:1:4: this block has no `end`"),
        (
            "{{ upper .n }}",
            "test:1:10: error calling upper: wrong type for value; expected string; got float64",
        ),
        ("{{ trunc 1 }}", "test:1:4: wrong number of arguments for trunc: expected 2, got 1"),
        ("{{ include `x` . }}", "test:1:4: error calling include: no template \"x\" is defined"),
        ("{{ 1i }}", "test:1:4: complex numbers are not supported"),
    ] {
        assert_eq!(render(template).unwrap_err().to_string(), expected);
    }
}

#[test]
fn errors_do_not_quote_values() {
    let calls = [
        "semver",
        "regexFind (print . `(`)",
        "mustToDate `2006`",
        "urlParse (print `:` .) | print",
        "first",
        "tpl (print . `{{`)",
    ];
    for call in calls {
        let error = render(&format!("{{{{ with `hunter2` }}}}{{{{ {call} . }}}}{{{{ end }}}}")).unwrap_err();
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}

#[test]
fn a_later_file_replaces_a_definition_unless_its_own_is_blank() {
    let files = [
        ("a", "{{ define `x` }}1{{ end }}{{ define `y` }}1{{ end }}"),
        ("b", "{{ define `x` }}2{{ end }}{{ define `y` }} {{ end }}{{ template `x` }}{{ template `y` }}"),
    ];
    assert_eq!(render_files(&files, Value::default).unwrap(), "21");
}

#[test]
fn strict_refuses_a_missing_key_but_not_a_null() {
    let strict = |template| render_with(1, Options { strict: true, ..Options::default() }, template);
    assert_eq!(strict("[{{ .null }}{{ index . `nope` }}]").unwrap(), "[]");
    for template in ["{{ .nope }}", "{{ (.null).a }}", "{{ tpl `{{ .nope }}` . }}"] {
        assert!(strict(template).unwrap_err().message.starts_with("map has no entry for key"), "{template}");
    }
}

#[test]
fn what_passes_a_limit_gets_a_clear_error() {
    let doubled = "{{ $l := list 1 }}{{ range 80 }}{{ $l = list $l $l }}{{ end }}";
    let cyclic = "{{ $m := dict }}{{ $_ := set $m `m` $m }}";
    let recursive = |body: String| format!("{{{{ define `x` }}}}{body}{{{{ end }}}}{{{{ template `x` }}}}");
    let mut cases = vec![
        ("{{ until 1000000000 }}".into(), "items"),
        ("{{ seq 9223372036854775806 }}".into(), "items"),
        ("{{ repeat 900000 `a` | splitList `` }}".into(), "items"),
        ("{{ $l := list 1 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}".into(), "items"),
        ("{{ repeat 9223372036854775807 `ab` }}".into(), "longer"),
        ("{{ indent 9999999999 `` }}".into(), "longer"),
        ("{{ randAlpha 9999999999 }}".into(), "longer"),
        ("{{ $s := repeat 99999 `a` }}{{ replace `` $s $s }}".into(), "longer"),
        ("{{ $s := `a` }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}".into(), "longer"),
        ("{{ range 9999999999 }}{{ repeat 9999 `a` }}{{ end }}".into(), "longer"),
        (
            "{{ $m := dict }}{{ range 9999 }}{{ $_ := set $m (print .) (repeat 99999 `a`) }}{{ end }}".into(),
            "memory",
        ),
        (format!("{doubled}{{{{ deepCopy $l }}}}"), "memory"),
        (format!("{doubled}{{{{ toYaml $l }}}}"), "memory"),
        (format!("{doubled}{{{{ toJson $l }}}}"), "longer"),
        (recursive("{{ template `x` }}".into()), "levels deep"),
        (recursive("{{ include `x` . }}".into()), "levels deep"),
        ("{{ $t := `{{ tpl . . }}` }}{{ tpl $t $t }}".into(), "levels deep"),
        (
            recursive(format!("{{{{ {}include `x` .{} }}}}", "print (".repeat(900), ")".repeat(900))),
            "open at once",
        ),
        (
            recursive("{{ range 1 }}".repeat(900) + "{{ template `x` }}" + &"{{ end }}".repeat(900)),
            "open at once",
        ),
        (format!("{{{{ {} }}}}", "(".repeat(100_000)), "nested"),
        ("{{ if 1 }}".repeat(50_000), "nested"),
        ("{{ repeat 99999 `[` | fromJson }}".into(), "nested"),
        ("{{ repeat 99999 `[` | fromYaml }}".into(), "nested"),
        ("{{ regexMatch (repeat 99 `a{1000}`) (repeat 99999 `a`) }}".into(), "too large"),
    ];
    for function in ["print", "toJson", "toYaml", "toToml", "deepCopy", "merge $m"] {
        cases.push((format!("{cyclic}{{{{ {function} $m }}}}"), "holds itself"));
    }
    let limits =
        Limits { output_bytes: 2 << 20, list_items: 100_000, memory_bytes: 32 << 20, ..Limits::default() };
    for (template, expected) in cases {
        let error = render_with(1, Options { limits, ..Options::default() }, &template).unwrap_err();
        assert!(
            error.kind == ErrorKind::Limit && error.message.contains(expected),
            "{template:.200}: {error}"
        );
        assert!(error.to_string().lines().count() < 20);
    }
}

#[test]
fn endless_work_stops_at_the_time_limit() {
    let limits = Limits { run_time: Duration::from_millis(50), ..Limits::default() };
    for template in [
        "{{ range 9223372036854775807 }}{{ end }}",
        "{{ until 999999 | uniq }}",
        "{{ printf (repeat 9999999 `%[x`) }}",
        "{{ $l := list }}{{ range 80 }}{{ $l = list $l $l }}{{ end }}{{ deepEqual $l $l }}",
        "{{ define `x` }}{{ if . }}{{ template `x` rest . }}{{ template `x` rest . }}{{ end }}{{ end }}{{ template `x` until 99 }}",
        "{{ range 9999 }}{{ $_ := genCA `a` 1 }}{{ end }}",
    ] {
        let error = render_with(1, Options { limits, ..Options::default() }, template).unwrap_err();
        assert!(error.message.ends_with("rendering takes more than 50ms of CPU time"), "{template}: {error}");
    }
}

#[test]
fn values_of_any_depth_are_freed() {
    let value = (0..200_000).fold(Value::Nil, |inner, _| vec![Map::from_iter([("k", inner)]).into()].into());
    assert!(value.as_list().is_some_and(|list| list.len() == 1));
}

#[test]
fn memory_that_was_freed_does_not_count() {
    let limits = Limits { memory_bytes: 1 << 20, ..Limits::default() };
    let template = "{{ range 5000 }}{{ $_ := dict `a` (list (repeat 999 `a`)) | toYaml }}{{ end }}done";
    assert_eq!(render_with(1, Options { limits, ..Options::default() }, template).unwrap(), "done");
}

struct Cluster;

impl Host for Cluster {
    fn fill_random(&mut self, _: &mut [u8]) {}

    fn now(&mut self) -> Timestamp {
        Timestamp::constant(86_400, 0)
    }

    fn time_zone(&self) -> TimeZone {
        TimeZone::fixed(tz::offset(2))
    }

    fn lookup(
        &mut self,
        version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<serde_json::Value>, String> {
        match name {
            "denied" => Err("forbidden".into()),
            "absent" => Ok(None),
            "slow" => {
                std::thread::sleep(Duration::from_millis(600));
                Ok(None)
            }
            _ => Ok(Some(serde_json::json!({"asked": [version, kind, namespace, name], "port": 1_000_000}))),
        }
    }
}

#[test]
fn the_host_supplies_the_clock_the_zone_and_lookups() {
    let render = |template: &str| {
        let output = Engine::run(&mut Cluster, Options::default(), |engine| {
            engine.parse("t", template.as_bytes()).and_then(|()| engine.render("t", &Value::Nil))
        });
        output.unwrap().map_or_else(|error| error.message, |output| String::from_utf8(output).unwrap())
    };
    assert_eq!(
        render("{{ now | date `Jan 2 15:04` }} {{ now.UTC.Hour }} {{ ago 0 }}"),
        "Jan 2 02:00 0 24h0m0s"
    );
    assert_eq!(render("{{ lookup `v1` `Secret` `ns` `a` }}"), "map[asked:[v1 Secret ns a] port:1000000]");
    assert_eq!(render("{{ lookup `v1` `Secret` `ns` `absent` }}"), "map[]");
    assert_eq!(render("{{ lookup `v1` `Secret` `ns` `denied` }}"), "error calling lookup: forbidden");
    assert_eq!(
        render("{{ genPrivateKey `ecdsa` }}"),
        "error calling genPrivateKey: the source of randomness repeats itself"
    );
}

#[test]
fn waiting_does_not_count_against_the_time_limit() {
    let limits = Limits { run_time: Duration::from_millis(500), ..Limits::default() };
    let output = Engine::run(&mut Cluster, Options { limits, ..Options::default() }, |engine| {
        engine.parse("t", b"{{ lookup `v1` `Pod` `` `slow` }}{{ range 9999 }}{{ end }}")?;
        engine.render("t", &Value::Nil)
    });
    assert_eq!(output.unwrap().unwrap(), b"map[]");
}

#[test]
fn bytes_print_as_numbers_unless_text_is_asked_for() {
    let data = || Value::from(vec![Value::Bytes((&b"\0\nA\xff"[..]).into()), Value::Bytes("".into())]);
    let output =
        render_files(&[("t", "{{ . }} {{ printf `%d %x` . . }} {{ toJson . }} {{ index . 0 2 }}")], data);
    assert_eq!(output.unwrap(), r#"[[0 10 65 255] []] [[0 10 65 255] []] [000a41ff ] ["AApB/w==",""] 65"#);
}

/// A list with a method of its own.
struct Route(Value);

impl Object for Route {
    fn type_name(&self) -> &str {
        "test.Route"
    }

    fn data(&self) -> Data<'_> {
        Data::Value(&self.0)
    }

    fn method(&self, name: &str) -> Option<&'static [Param]> {
        matches!(name, "To" | "From").then_some(&[Param::String])
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        Ok(format!("{name} {}", String::from_utf8_lossy(arguments[0].as_bytes().unwrap())).into())
    }
}

#[test]
fn a_caller_s_objects_have_fields_and_methods() {
    let data = || {
        let label = Struct::new("test.Label").field("Name", "name", "web").omit_empty("Home", "home", "");
        let route = Value::object(Route(List::strings(["a", "b"]).into()));
        Struct::new("*top").embed("Label", label).field("Route", "route", route).into()
    };
    let render = |template| render_files(&[("t", template)], data);
    assert_eq!(
        render("{{ .Name }} {{ .Label.Name }} {{ . }} {{ print . }}").unwrap(),
        "web web {{web } [a b]} &{{web } [a b]}"
    );
    assert_eq!(render("{{ toJson . }}").unwrap(), r#"{"name":"web","route":["a","b"]}"#);
    assert_eq!(
        render("{{ `c` | .Route.To }}, {{ .Route.From `d` }}, {{ len .Route }} {{ last .Route }}").unwrap(),
        "To c, From d, 2 b"
    );
    assert!(render("{{ .Route.To 1 }}").unwrap_err().contains("expected string; got int"));
    assert!(render("{{ .Nope }}").unwrap_err().contains("can't evaluate field Nope in type *top"));
}
