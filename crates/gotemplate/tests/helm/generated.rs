//! Whole templates, generated from a seed.

use fastrand::Rng;

use crate::functions::{SIGNATURES, argument, arguments};
use crate::{oracle, pick, render, rng, setting};

/// Functions that may be given any result: those that do not read the clock or randomness.
fn is_composable((names, _, filter): &&(&str, &str, &str)) -> bool {
    let is_avoided = ["ate", "duration", "slice", "include", "fromYaml", "toYamlPretty"];
    filter.is_empty() && !is_avoided.iter().any(|part| names.contains(part))
}

/// For each kind of argument, functions that give one.
const PRODUCERS: [(&str, &str); 6] = [
    ("text", "upper trim quote toString toYaml toJson printf replace trunc indent b64enc join cat print"),
    ("number", "add sub mul max len int float64 addf floor"),
    ("list", "list append concat compact uniq without rest splitList until reverse"),
    ("map", "dict set unset merge mergeOverwrite pick omit"),
    ("bool", "not empty hasKey contains has kindIs eq lt regexMatch"),
    ("any", "and or default coalesce ternary get first index dig pluck"),
];

struct Generator {
    rng: Rng,
    variables: Vec<&'static str>,
    templates: usize,
    open_ranges: usize,
}

impl Generator {
    fn call(&mut self, kind: &str, depth: u8) -> String {
        let producers =
            PRODUCERS.iter().find(|(produced, _)| *produced == kind).filter(|_| self.rng.u8(..4) > 0);
        let rows: Vec<_> = SIGNATURES.iter().filter(is_composable).collect();
        let names = producers.map_or_else(|| pick(&mut self.rng, &rows).0, |(_, names)| names);
        let name = pick(&mut self.rng, &names.split(' ').collect::<Vec<_>>());
        let rows: Vec<_> =
            SIGNATURES.iter().filter(|(names, ..)| names.split(' ').any(|other| other == name)).collect();
        let kinds = pick(&mut self.rng, &rows).1;
        let mut given = arguments(&mut self.rng.fork(), kinds, |_, kind| self.operand(kind, depth));
        match given.pop_if(|last| *last != "nil" && self.rng.bool()) {
            Some(last) => format!("{last} | {name} {}", given.join(" ")),
            None => format!("{name} {}", given.join(" ")),
        }
    }

    fn operand(&mut self, kind: &str, depth: u8) -> String {
        match self.rng.u8(..10) {
            0..4 if depth > 0 && PRODUCERS.iter().any(|(produced, _)| *produced == kind) => {
                format!("({})", self.call(kind, depth - 1))
            }
            4..7 if kind == "any" => {
                let start = pick(
                    &mut self.rng,
                    &[&self.variables[..], &["$.m", "($.missing)", "$.Values.m.c", "."]].concat(),
                );
                let field = pick(&mut self.rng, &["", "", "", "", "", "", ".a", ".c.d"]);
                if start == "." && !field.is_empty() { field.into() } else { [start, field].concat() }
            }
            _ => argument(&mut self.rng, kind),
        }
    }

    fn pipeline(&mut self, kind: &str) -> String {
        if self.rng.bool() { self.call(kind, 2) } else { self.operand(kind, 2) }
    }

    fn action(&mut self, content: &str) -> String {
        let opening = pick(&mut self.rng, &["{{ ", "{{ ", "{{", "{{- ", "{{-\n  "]);
        format!("{opening}{content}{}", pick(&mut self.rng, &[" }}", " }}", "}}", " -}}", "\n-}}"]))
    }

    fn nodes(&mut self, depth: u8) -> String {
        let outer = self.variables.len();
        let nodes = (0..self.rng.usize(1..4)).map(|_| self.node(depth)).collect();
        self.variables.truncate(outer);
        nodes
    }

    fn node(&mut self, depth: u8) -> String {
        let kind = pick(&mut self.rng, &PRODUCERS).0;
        let content = match self.rng.u8(..if depth == 0 { 9 } else { 15 }) {
            0 | 1 => {
                return pick(&mut self.rng, &["a", " b ", "\n", "\n  key: ", "\t}} { ", " \r\n "]).into();
            }
            2 => return pick(&mut self.rng, &["{{/* c */}}", "{{- /* }} */ -}}", "{{- /*\n*/}}"]).into(),
            3 => {
                let (name, value) = (pick(&mut self.rng, &["$x", "$y"]), self.pipeline(kind));
                let is_assigned = self.variables.contains(&name) && self.rng.bool();
                self.variables.push(name);
                format!("{name} {} {value}", if is_assigned { "=" } else { ":=" })
            }
            4 if self.open_ranges > 0 => pick(&mut self.rng, &["break", "continue"]).into(),
            5 if self.templates > 0 => {
                let call = pick(&mut self.rng, &["template", "include"]);
                format!(
                    "{call} \"t{}\" {}",
                    self.rng.usize(..self.templates),
                    pick(&mut self.rng, &["$", "(deepCopy $)"])
                )
            }
            ..9 => self.pipeline(kind),
            9..13 => {
                let keyword = pick(&mut self.rng, &["if", "with"]);
                return self.condition(keyword, depth - 1);
            }
            _ => return self.range(depth - 1),
        };
        self.action(&content)
    }

    fn condition(&mut self, keyword: &str, depth: u8) -> String {
        let mut text = String::new();
        for prefix in ["", "else "].into_iter().take(self.rng.usize(1..3)) {
            let kind = pick(&mut self.rng, &["bool", "any"]);
            let header = format!("{prefix}{keyword} {}", self.pipeline(kind));
            text += &(self.action(&header) + &self.nodes(depth));
        }
        text + &self.ending(depth)
    }

    fn range(&mut self, depth: u8) -> String {
        let (kind, outer) = (pick(&mut self.rng, &["list", "map"]), self.variables.len());
        let (declaration, declared): (_, &[_]) =
            pick(&mut self.rng, &[("", &[][..]), ("$v := ", &["$v"]), ("$k, $v := ", &["$k", "$v"])]);
        let header = format!("range {declaration}{}", self.pipeline(kind));
        self.variables.extend(declared);
        self.open_ranges += 1;
        let text = self.action(&header) + &self.nodes(depth);
        self.open_ranges -= 1;
        let text = text + &self.ending(depth);
        self.variables.truncate(outer);
        text
    }

    fn ending(&mut self, depth: u8) -> String {
        let otherwise =
            if self.rng.bool() { self.action("else") + &self.nodes(depth) } else { String::new() };
        otherwise + &self.action("end")
    }
}

fn template(rng: &mut Rng) -> String {
    let mut generator = Generator { rng: rng.fork(), variables: Vec::new(), templates: 0, open_ranges: 0 };
    let mut text = String::new();
    for index in 0..rng.usize(..3) {
        text += &format!("{{{{ define \"t{index}\" }}}}{}{{{{ end }}}}", generator.nodes(1));
        generator.templates += 1;
    }
    text + &generator.nodes(2) + "{{ $.m }}"
}

/// The text with a few characters dropped or added.
fn damaged(rng: &mut Rng, text: &str) -> String {
    let at = text.floor_char_boundary(rng.usize(..text.len()));
    let rest = &text[text.ceil_char_boundary((at + rng.usize(..3)).min(text.len()))..];
    let pieces = [
        "", "", " ", "(", ")", "|", ".", "$", "-", "\"", "`", "'", ",", "=", ":=", "{{", "}}", "\\", "\n",
        "é",
    ];
    [&text[..at], pick(rng, &pieces), rest].concat()
}

#[test]
fn generated_templates_agree_with_helm() {
    let mut rng = rng();
    let mut case = |index: u64| {
        let text = template(&mut rng);
        if index.is_multiple_of(8) { damaged(&mut rng, &text) } else { text }
    };
    let cases: Vec<_> = (0..setting("WINDLASS_TEMPLATES", 1000)).map(&mut case).collect();
    let counts = oracle::compare(&cases);
    assert!(counts.same_output > counts.both_failed && counts.skipped * 50 < cases.len(), "{counts:?}");
}

#[test]
fn a_damaged_template_renders_or_fails_at_a_place_in_it() {
    let mut rng = rng();
    for _ in 0..setting("WINDLASS_TEMPLATES", 1000) {
        let text = template(&mut rng);
        let text = (0..rng.usize(1..4)).fold(text, |text, _| damaged(&mut rng, &text));
        if let Err(error) = render(&text) {
            let place = error.trace.last().unwrap_or_else(|| panic!("{text}: {error}"));
            assert!(place.template == "test" && place.line <= text.split('\n').count(), "{text}: {error}");
        }
    }
}
