//! The expected values are what kubectl 1.34 reads and prints.
#![cfg(test)]

use fastrand::Rng;
use kubeyaml::{Error, Layout, Position, Problem, read, read_as_helm, read_bytes, write, write_as};
use serde_json::{Value, json};

fn values(text: &str) -> Vec<Value> {
    read(text)
        .unwrap_or_else(|error| panic!("{error} in:\n{text}"))
        .into_iter()
        .map(|document| document.value)
        .collect()
}

fn problem(text: &str) -> (usize, usize, Problem) {
    match read(text) {
        Err(Error::Invalid(Position { document, line }, problem)) => (document, line, problem),
        other => panic!("{other:?}"),
    }
}

#[test]
fn scalars_follow_yaml_1_1() {
    let text = "[0644, 0o17, 0x1F, -0b11, 1_000, 089, +5, 1.0, 1e3, .5, 1.10, 18446744073709551615,
        yes, N, Off, yEs, 'on', ~, Null, 12:30, 2024-01-02, 1.2.3, 1e999, 500m, 0x, '-', +inf, =,
        !!str 1, !!int '7', !!float 2, !!binary aGk=, !custom 3]";
    let expected = json!([
        420,
        15,
        31,
        -3,
        1000,
        89,
        5,
        1,
        1000,
        0.5,
        1.1,
        u64::MAX,
        true,
        false,
        false,
        "yEs",
        "on",
        null,
        null,
        "12:30",
        "2024-01-02",
        "1.2.3",
        "1e999",
        "500m",
        "0x",
        "-",
        "+inf",
        "=",
        "1",
        7,
        2,
        "hi",
        "3"
    ]);
    assert_eq!(values(text), [expected]);
}

#[test]
fn keys_become_strings_and_the_last_one_wins() {
    assert_eq!(
        values("80: a\nyes: b\nk: 1\nk:\n'<<': c"),
        [json!({"80": "a", "true": "b", "k": null, "<<": "c"})]
    );
}

#[test]
fn anchors_and_merges_expand() {
    let text = "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc:\n  p: 0\n  <<: [*a, *b]\n  r: 3\nd: *b";
    let value = &values(text)[0];
    assert_eq!((&value["c"], &value["d"]), (&json!({"p": 1, "q": 1, "r": 3}), &value["b"]));
}

#[test]
fn empty_documents_are_skipped_but_counted() {
    let documents =
        read("# top\n---\n---\n# none\n--- # one\n\na: |\n  ---\n  x\n...\n---\nnull\n---\nb: |\n  y")
            .unwrap();
    let found: Vec<_> = documents.iter().map(|d| (d.position.document, d.position.line, &d.value)).collect();
    assert_eq!(found, [(3, 7, &json!({"a": "---\nx\n"})), (5, 14, &json!({"b": "y\n"}))]);
}

#[test]
fn loose_indentation_and_json_streams_are_taken() {
    assert_eq!(values("a:\n  b: [\n  1,\n]\n  c: \"x\n  y\"\n"), [json!({"a": {"b": [1], "c": "x y"}})]);
    assert_eq!(values("{\n\t\"a\": 1\n}\n{\"b\": 2}\n"), [json!({"a": 1}), json!({"b": 2})]);
    assert_eq!(values("a: 1\n---\n\u{feff}b: 2\n"), [json!({"a": 1}), json!({"b": 2})]);
}

#[test]
fn what_only_kubectls_grammar_allows_is_read() {
    for (text, expected) in [
        ("a: [kubectl, apply, -f, -]", json!(["kubectl", "apply", "-f", "-"])),
        ("a: [echo, Note:]", json!(["echo", "Note:"])),
        (r##"a: "it\'s"#why"##, json!("it's")),
        ("a: |#why\n  x\n---#why\n", json!("x\n")),
        ("a: [\n\t80,\n\t443\n]", json!([80, 443])),
        ("b: &k colour\na:\n  *k: teal", json!({"colour": "teal"})),
        ("b: &b {c: 1}\na:\n  !!merge <<: *b", json!({"c": 1})),
    ] {
        assert_eq!(values(text).remove(0)["a"], expected, "{text}");
    }
}

#[test]
fn what_only_yaml_1_2_allows_is_read() {
    for (text, expected) in [
        ("%YAML 1.2\n# why\n---\na: 1", json!(1)),
        ("--- {a: 1}", json!(1)),
        ("a: 1\n...\n", json!(1)),
        (r#"a: "\/\ud83d\ude00""#, json!("/😀")),
        ("a: [http://b/?c, ?d, :e, !!str, f]", json!(["http://b/?c", "?d", ":e", "", "f"])),
        ("a: {c:, d:}", json!({"c": null, "d": null})),
        ("b: &c.d 1\n\t\na: *c.d", json!(1)),
    ] {
        // Each document may need another grammar.
        let documents =
            read(&format!("{text}\n---\nz: [-]\n")).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(documents[0].value["a"], expected, "{text}");
        assert_eq!(documents[1].position, Position { document: 2, line: text.split('\n').count() + 2 });
    }
}

#[test]
fn every_way_of_saving_gives_the_same_values() {
    let clean = "a: é😀\nb: |\n  one\n  two\n---\nc: \"x\n  y\"\n";
    for text in [clean.to_owned(), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")] {
        let marked = format!("\u{feff}{text}");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(read_bytes(bytes), read(clean), "{text:?}");
        }
    }
    assert!(read_bytes(b"a\0:\0 \x001\0").unwrap_err().to_string().ends_with("save it as UTF-8"));
    assert_eq!(read_bytes(b"a: 1\nb: \xE9\n"), Err(Error::Encoding { encoding: "UTF-8", line: 2 }));
}

#[test]
fn errors_give_the_document_and_line() {
    assert!(matches!(problem("a: 1\n---\nb: 1\n c: 2\n"), (2, 4, Problem::Syntax(_))));
    assert!(matches!(problem("a: 1\n---\n\"b\n"), (2, 3.., Problem::Syntax(_))));
    assert!(matches!(problem("a: &x 1\n---\nb: *x\n"), (2, 3, _)));
    assert!(matches!(problem("a: [-]\nb: 1\nc\nd: 1\n"), (1, 3, Problem::Syntax(_))));
    assert!(matches!(problem("a: [:b]\nb: 1\n c: 2\n"), (1, 3, Problem::Syntax(_))));
    // kubectl would drop the second line.
    assert!(matches!(problem(" a: 1\nb: 2\n"), (1, 2, Problem::Syntax(_))));
    assert_eq!(problem("a: &x [*x]"), (1, 1, Problem::Alias));
    assert_eq!(problem("a: 1\nb: {{ .Values.b }}"), (1, 2, Problem::Key));
    assert_eq!(problem("<<: 1"), (1, 1, Problem::Merge));
    assert_eq!(problem("a: -.inf"), (1, 1, Problem::NotFinite));
    assert_eq!(problem("a: !!int x"), (1, 1, Problem::Tag("int".into())));
}

#[test]
fn size_depth_and_expansion_are_bounded() {
    let nested = |depth: usize, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(values(&nested(200, "1")).len(), 1);
    for text in [nested(201, "1"), nested(100_000, ""), "- ".repeat(100_000), "{\"a\":".repeat(100_000)] {
        assert_eq!(problem(&text).2, Problem::TooDeep);
    }
    assert_eq!(problem(&format!("a: &a {}\nb: {}", nested(150, "1"), nested(150, "*a"))).2, Problem::TooDeep);

    let laughs: String =
        (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    assert_eq!(problem(&format!("a0: &a0 ha\n{laughs}")).2, Problem::TooManyAliases);
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(1000));
    assert_eq!(problem(&wide).2, Problem::TooManyAliases);
    assert_eq!(read(&" ".repeat(kubeyaml::MAX_BYTES + 1)), Err(Error::TooLarge(kubeyaml::MAX_BYTES + 1)));
}

#[test]
fn writing_follows_kubectl() {
    let value = json!({
        "a10": [{"b": [], "c": {}}, [1, 2]], "a9": {"on": "0644", "s": "a: b", "t": "12:30", "u": "2024-01-02"},
        "_": null, "Z": "one\ntwo\n", "long": "word ".repeat(19) + "end", "tab": "a\tb",
    });
    let expected = r#"_: null
Z: |
  one
  two
a9:
  "on": "0644"
  s: 'a: b'
  t: "12:30"
  u: "2024-01-02"
a10:
- b: []
  c: {}
- - 1
  - 2
long: word word word word word word word word word word word word word word word word
  word word word end
tab: "a\tb"
"#;
    assert_eq!(write(&value), expected);
}

fn awkward_text(rng: &mut Rng) -> String {
    const PIECES: &[&str] = &[
        " ",
        " ",
        " ",
        "\n",
        "\n",
        "\t",
        "\r",
        "a",
        "word",
        "a-rather-long-word-to-reach-the-margin",
        "é",
        "😀",
        "\u{85}",
        "\u{feff}",
        "\0",
        "0",
        "7",
        "1e3",
        ".",
        "_",
        "yes",
        "~",
        "-",
        "---",
        "...",
        ":",
        "?",
        "#",
        "'",
        "\"",
        "\\",
        "[",
        "]",
        "{",
        "}",
        ",",
        "&a",
        "*a",
        "!",
        "|",
        ">",
        "%",
        "<<",
    ];
    let longest = if rng.bool() { 4 } else { 30 };
    (0..rng.usize(..longest)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn any_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 6 } else { 10 }) {
        0 => [json!(null), json!(true), json!(false), json!(-0.25)][rng.usize(..4)].clone(),
        1 => rng.i64(..).into(),
        2..6 => awkward_text(rng).into(),
        6..8 => (0..rng.usize(..4)).map(|_| any_value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (awkward_text(rng), any_value(rng, depth - 1))).collect(),
    }
}

#[test]
fn what_is_written_reads_back() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let value = json!({"root": any_value(&mut rng, 3)});
        let text = write(&value);
        assert_eq!(values(&format!("{text}---\n{text}")), [value.clone(), value], "{text}");
    }
}

/// A written document with some of its text replaced by noise, or by the parts of YAML that the writer never uses.
fn damaged_document(rng: &mut Rng) -> String {
    const SYNTAX: &str = "&a ,*a ,<<: *a,? ,: ,- ,!!str ,!!int ,!!binary ,!x ,|+2\n,>-\n,\n  ,\n---\n,\r\n,%YAML 1.1\n,\\u,\\x";
    let syntax: Vec<_> = SYNTAX.split(',').collect();
    let value = json!({"a": any_value(rng, 2), "b": [any_value(rng, 1)]});
    let mut text = if rng.u8(..4) == 0 { value.to_string() } else { write(&value) };
    for _ in 0..rng.usize(1..4) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.ceil_char_boundary(start + rng.usize(..3));
        let noise =
            if rng.u8(..4) == 0 { awkward_text(rng) } else { rng.choice(&syntax).unwrap().to_string() };
        text.replace_range(start..end, &noise);
    }
    text
}

/// `WINDLASS_FUZZ_ROUNDS` and `WINDLASS_SEED` ask for more texts, and for others.
#[test]
fn noise_is_refused_or_read_to_something_writable() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let mut rng = Rng::with_seed(setting("WINDLASS_SEED", 2));
    for round in 0..setting("WINDLASS_FUZZ_ROUNDS", 10_000) {
        let text = if round % 2 == 0 { awkward_text(&mut rng) } else { damaged_document(&mut rng) };
        for document in read(&text).unwrap_or_default() {
            let value = json!([document.value]);
            assert_eq!(values(&write(&value)), [value], "{text:?}");
        }
        if let Ok(node) = read_as_helm(&text) {
            let value = json!([node.to_json()]);
            let (plain, pretty) = (write_as(&value, Layout::Helm), write_as(&value, Layout::HelmPretty));
            // Helm cannot read back its own unquoted key `<<`, nor a block of toYamlPretty that starts with a tab.
            assert!(read_as_helm(&plain).is_ok() || plain.contains("<<:"), "{text:?} gave {plain:?}");
            assert!(
                read_as_helm(&pretty).is_ok() || pretty.contains("<<:") || pretty.contains('\t'),
                "{text:?} gave {pretty:?}"
            );
        }
    }
}

#[test]
fn helm_reads_only_the_first_value_and_ends_no_line_for_it() {
    let read = |text| read_as_helm(text).map(|node| node.to_json().to_string());
    assert_eq!(read("a: |\n  x").unwrap(), r#"{"a":"x"}"#);
    assert_eq!(read("--- {a: 1}\n---\nb: [").unwrap(), r#"{"a":1}"#);
    assert!(read("a: [b?]").is_err());
}

#[test]
fn each_layout_has_its_own_quotes_order_and_indentation() {
    let write = |layout| write_as(&serde_json::json!({"a12": "2020-13-01", "a1b": [1]}), layout);
    assert_eq!(write(Layout::Kubectl), "a1b:\n- 1\na12: \"2020-13-01\"\n");
    assert_eq!(write(Layout::Helm), "a12: 2020-13-01\na1b:\n- 1\n");
    assert_eq!(write(Layout::HelmPretty), "a1b:\n  - 1\na12: 2020-13-01\n");
}
