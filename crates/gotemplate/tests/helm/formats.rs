//! `printf`, YAML, JSON and TOML on generated input.

use fastrand::Rng;

use crate::functions::argument;
use crate::{jumble, oracle, pick, quoted, rng, setting};

fn cases(per_call: u64, mut make: impl FnMut(&mut Rng) -> String) -> Vec<String> {
    let mut rng = rng();
    (0..setting("WINDLASS_CALLS", 32) * per_call).map(|_| format!("{{{{ {} }}}}", make(&mut rng))).collect()
}

#[test]
fn printf_agrees_with_helm() {
    oracle::compare(&cases(100, |rng| {
        let flags = jumble(rng, &["+", "-", "#", " ", "0"], 2);
        let width = pick(rng, &["", "", "", "1", "7", "12"]);
        let precision = pick(rng, &["", "", "", ".", ".0", ".2", ".9", ".20"]);
        let verb = rng.choice("vvvsdqtTxXobOcUeEfFgGwz".as_bytes()).copied().map(char::from).unwrap();
        let kind = pick(rng, &["any", "float", "int", "number"]);
        format!("printf `%{flags}{width}{precision}{verb}|` {}", argument(rng, kind))
    }));
}

#[test]
fn mistakes_in_a_format_agree_with_helm() {
    let pieces =
        ["%", "%", "%", "d", "s", "v", "[1]", "[2]", "[9]", "[", "]", "*", ".", "3", "-", "é", "99999999"];
    oracle::compare(&cases(30, |rng| {
        format!("printf `{}` {}", jumble(rng, &pieces, 7), jumble(rng, &["4 ", "-3 ", "`s` ", "nil "], 3))
    }));
}

const SCALAR_PIECES: &[&str] = &[
    "a",
    "b",
    "Z",
    "1",
    "0",
    "12",
    "e",
    ".",
    "-",
    "_",
    " ",
    " ",
    ":",
    "#",
    "\n",
    "\n",
    "\t",
    "'",
    "\"",
    "é",
    "😀",
    "yes",
    "null",
    "~",
    "<<",
    "=",
    "*",
    "[",
    ",",
    "?",
    "%",
    "0x",
    "2020-01-02",
    "-13",
    "T10:20:30",
    "Z",
    "\\",
    "\r",
    "\u{a0}",
    "\u{1}",
    "some words that make the line long enough to fold",
];

fn tree(rng: &mut Rng, depth: u8) -> String {
    let children = |rng: &mut Rng, key: fn(&mut Rng) -> String| {
        (0..rng.usize(..4)).map(|_| format!(" {} {}", key(rng), tree(rng, depth - 1))).collect::<String>()
    };
    match rng.u8(..if depth == 0 { 4 } else { 9 }) {
        0..3 => quoted(&jumble(rng, SCALAR_PIECES, 5)),
        3 => {
            let kind = pick(rng, &["float", "computed", "bool"]);
            argument(rng, kind)
        }
        4 | 5 => format!("(list{})", children(rng, |_| String::new())),
        _ => format!("(dict{})", children(rng, |rng| quoted(&jumble(rng, SCALAR_PIECES, 3)))),
    }
}

#[test]
fn encoders_agree_with_helm() {
    let encoders = [
        "toYaml",
        "toYaml",
        "toYaml | fromYaml | toJson",
        "toYamlPretty",
        "toJson",
        "toPrettyJson",
        "toToml",
    ];
    oracle::compare(&cases(60, |rng| format!("{} | {}", tree(rng, 3), pick(rng, &encoders))));
}

#[test]
fn the_order_of_two_yaml_keys_agrees_with_helm() {
    let key = |rng: &mut Rng| jumble(rng, &["a", "B", "0", "0", "1", "2", "10", "-", "_", "é"], 4);
    oracle::compare(&cases(30, |rng| {
        format!("dict `{}` 1 `{}` 2 | {}", key(rng), key(rng), pick(rng, &["toYaml", "toYamlPretty"]))
    }));
}

#[test]
fn reading_yaml_agrees_with_helm() {
    let pieces = [
        "a: ",
        "b: ",
        "c:",
        "\n",
        "\n",
        "\n  ",
        "\n  ",
        " ",
        "- ",
        "1",
        "0x1f",
        "1e3",
        "010",
        "x",
        "on",
        "~",
        "'q'",
        "\"\\n\"",
        "|",
        "|+",
        ">-",
        "[",
        "]",
        "{",
        "}",
        ", ",
        "&r ",
        "*r",
        "<<: ",
        "# c",
        "---",
        "...",
        "? ",
        "!!str ",
        "2020-01-02",
        "\t",
        "\r\n",
    ];

    oracle::compare(&cases(100, |rng| {
        let (function, start) = pick(rng, &[("fromYaml", "k: "), ("fromYaml", ""), ("fromYamlArray", "- ")]);
        format!("{function} {} | toJson", quoted(&(start.to_owned() + &jumble(rng, &pieces, 7))))
    }));
}

#[test]
fn reading_json_agrees_with_helm() {
    let pieces = [
        "{", "}", "[", "]", ",", ":", "\"a\"", "{\"k\":", "\"", "\\", "\\ud83d", "\\ude00", "\\u0", "1", "0",
        "-", ".", "e", "true", "nul", " ", "\n", "é", "'",
    ];
    oracle::compare(&cases(30, |rng| {
        format!("{} {}", pick(rng, &["fromJson", "fromJsonArray"]), quoted(&jumble(rng, &pieces, 6)))
    }));
}
