//! Our YAML reader beside the real kubectl, on generated files.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use fastrand::Rng;
use serde_json::Value as Json;
use testbed::Tool;

#[rustfmt::skip]
const SCALARS: &[&str] = &[
    "a", "two words", "é😀", "-", "-f", "--a=b:", "http://a/b#c", "a:b", "a,b", "1", "0644", "1.50", "1e3", "yes", "~",
    "", "2024-01-02", "12:30", "'it''s'", r#""it\'s""#, r#""\t\x41\u00e9\ \N\"""#, "\"a\\\n  b\"", "'a \n\n  b'",
    "\"a\n\tb \"", "!!str 1", "!!int '2'", "! 3", "!own 4", "*x", "&x b", "a\n    b", "a\n\n    b",
];
#[rustfmt::skip]
const KEYS: &[&str] = &["k", "l", "m n", "80", "on", "'q'", "\"r\"", "*x", "*x ", "&y s", "!!str 7", "t\t", "-u", "<v"];
#[rustfmt::skip]
const NOISE: &[&str] = &[
    " ", " ", "  ", "\n", "\n ", "\n  ", "\t", "#c", " #c", "-", "- ", ": ", "? ", ",", "[", "]", "{", "}", "'", "\"", "\\",
    "|", ">", "+", "2", "z", "&x ", "*x", "!!str ", "<<: *m\n",
];

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

fn flow(random: &mut Rng, depth: usize) -> String {
    let (open, close) = match random.usize(..if depth == 0 { 1 } else { 4 }) {
        0 | 1 => return pick(random, SCALARS).into(),
        2 => ("[", "]"),
        _ => ("{", "}"),
    };
    let mut text = open.to_owned();
    for remaining in (0..random.usize(..4)).rev() {
        text += pick(random, &["", "", " ", "\n", "\n\t", "\t", " #c\n  "]);
        if open == "{" || random.usize(..6) == 0 {
            text += &format!("{}: ", pick(random, KEYS));
        }
        text += &flow(random, depth - 1);
        text += if remaining > 0 { "," } else { pick(random, &["", "", ",", "\n", " "]) };
    }
    text + close
}

/// What follows a colon or a dash, to the end of its last line.
fn block(random: &mut Rng, depth: usize, indent: usize) -> String {
    let inner = indent + random.usize(1..4);
    let margin = " ".repeat(inner);
    let comment = pick(random, &["", "", "", " # c", "#c", " ", "\t"]);
    let count = random.usize(1..4);
    match random.usize(..if depth == 0 { 3 } else { 6 }) {
        0 | 1 => format!(" {}{comment}\n", flow(random, 2)),
        2 => {
            let header = pick(random, &["|", ">", "|-", ">-", "|+", ">+", "|1", ">1-"]);
            let lines = ["text", "more text ", "", " ", "  deeper", "\ttab", "# not a comment", "---"];
            let body: String = (0..=count).map(|_| format!("{margin}{}\n", pick(random, &lines))).collect();
            format!(" {header}{comment}\n{body}{}", pick(random, &["", "\n"]))
        }
        3 => {
            let (column, margin) =
                if random.bool() { (inner, &*margin) } else { (indent, &margin[..indent]) };
            (0..count)
                .fold("\n".into(), |text, _| format!("{text}{margin}-{}", block(random, depth - 1, column)))
        }
        _ => (0..count).fold(pick(random, &["\n", "\n", " &m\n", "\n\n"]).into(), |text, _| {
            format!("{text}{margin}{}:{}", pick(random, KEYS), block(random, depth - 1, inner))
        }),
    }
}

/// One or two objects named after `number`, which may have had a few slips of the hand.
fn file(random: &mut Rng, number: usize) -> String {
    let mut objects = Vec::new();
    for _ in 0..random.usize(1..3) {
        let mut value: Vec<_> = block(random, 3, 0).chars().collect();
        for _ in 0..random.usize(..5).saturating_sub(1) {
            let at = random.usize(..value.len());
            value.splice(at..at + random.usize(..2), pick(random, NOISE).chars());
        }
        let head = format!("apiVersion: v1\nkind: &x Sample\nmetadata: &m {{name: n{number}}}");
        objects.push(format!("{head}\nvalue:{}", String::from_iter(value)));
    }
    let text = objects.join(pick(random, &["\n---\n", "\n---#c\n", "\n--- # c\n---\n"]));
    match random.usize(..8) {
        0 => text.replace('\n', "\r\n"),
        1 => text.trim_end_matches('\n').into(),
        _ => text,
    }
}

/// The objects in each file that kubectl accepts.
fn read_with_kubectl(files: &[String]) -> BTreeMap<usize, Vec<Json>> {
    let dir = tempfile::tempdir().unwrap();
    for (number, text) in files.iter().enumerate() {
        fs::write(dir.path().join(format!("n{number}.yaml")), text).unwrap();
    }
    // `--local` calls no server, and goes on after a bad file.
    let output = Command::new(Tool::KUBECTL.path())
        .env_clear()
        .env("HOME", dir.path())
        .args(["patch", "--local", "--type=merge", "--patch={}", "--output=json", "--filename"])
        .arg(dir.path())
        .output()
        .unwrap();
    let mut read = BTreeMap::<usize, Vec<Json>>::new();
    for object in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>() {
        let object = object.unwrap();
        read.entry(object["metadata"]["name"].as_str().unwrap()[1..].parse().unwrap())
            .or_default()
            .push(object);
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    read.retain(|number, _| !errors.contains(&format!("/n{number}.yaml")));
    read
}

/// kubectl prints large and small numbers with exponents.
fn with_floats(value: &Json) -> Json {
    match value {
        Json::Number(number) => number.as_f64().into(),
        Json::Array(items) => items.iter().map(with_floats).collect(),
        Json::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), with_floats(value))).collect(),
        other => other.clone(),
    }
}

#[test]
fn yaml_that_kubectl_reads_is_read_alike() {
    let mut random = Rng::with_seed(1);
    let files: Vec<_> = (0..3000).map(|number| file(&mut random, number)).collect();
    let accepted = read_with_kubectl(&files);
    assert!(accepted.len() > files.len() / 5, "kubectl accepted only {}", accepted.len());
    for (number, theirs) in accepted {
        // A slip can make `{a:}`, which the manual lists as a difference.
        if theirs.iter().any(|object| object.to_string().contains(r#":":null"#)) {
            continue;
        }
        let text = &files[number];
        let ours = kubeyaml::read(text).unwrap_or_else(|error| panic!("{error} in:\n{text}"));
        let ours: Json = ours.into_iter().map(|document| document.value).collect();
        assert_eq!(with_floats(&ours), with_floats(&theirs.into()), "in:\n{text}");
    }
}
